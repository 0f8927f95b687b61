"""Draw the README's chart from the tables in docs/performance.md. `make docs` runs this."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parent
# Each table's title, its name in the chart, and the project's aim for its geometric mean.
PANELS = [("Fit, s", "Fit", 4), ("Predict, ms", "Batch prediction", 3)]


def ratios(title):
    """The first and last column of the first table with this title."""
    table = re.search(
        rf"(?m)^\| {title} \|.*\n.*\n((?:\|.*\n)+)", (DOCS / "performance.md").read_text()
    )
    rows = [line.strip("| ").split(" | ") for line in table[1].splitlines()]
    return {row[0]: float(row[-1]) for row in rows}


if __name__ == "__main__":
    figure = Figure((9, 5.2), layout="constrained")
    for axes, (title, name, aim) in zip(figure.subplots(1, 2, sharey=True), PANELS, strict=True):
        found = dict(reversed(ratios(title).items()))
        colours = ["#d1603d" if ratio < 2 else "#3d7ab8" for ratio in found.values()]
        axes.bar_label(axes.barh(list(found), found.values(), color=colours), fmt="%.1f", padding=2)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.axvline(aim, color="grey", linewidth=0.8, linestyle=":")
        axes.set(title=name, xlabel="Times as fast as the fastest peer; red is under 2")
        axes.margins(x=0.1, y=0.01)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images/speed.png", dpi=110)
