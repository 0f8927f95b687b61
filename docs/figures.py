"""Redraw the experiments of the original rf_train's article. `make figures` runs this.

It uses DataSet/, and MNIST and Tetouan where the folder of the published sets has them.
"""

from pathlib import Path

import click
from matplotlib.figure import Figure

import rfcli
from rfcli import analyze

OWN = Path(__file__).parents[1] / "DataSet"
RANDOMNESS = {1: "exact", 2: "grid", 3: "Extra-Trees"}


def first_at_hand(published, large, own):
    file = published / large if (published / large).exists() else OWN / own
    return file.name.partition(".")[0], rfcli.read_data(file)


def draw_split_variables(out):
    x, y = rfcli.read_data(OWN / "Classification/pendigits.tra")
    counts = range(1, x.shape[1] + 1)
    errors = [
        rfcli.train(x, y, task="classification", trees=500, split_variables=n).oob_error
        for n in counts
    ]
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(counts, [100 * error for error in errors], ".-")
    axes.set(xlabel="SplitVariables", ylabel="Out-of-bag error in %", title="pendigits, 500 trees")
    figure.savefig(out / "split_variables.png", dpi=130)
    print(
        f"pendigits: the lowest error is {min(errors):.2%}, with {errors.index(min(errors)) + 1}"
        " features"
    )


def draw_importance(out):
    file = OWN / "Classification/waveform.data"
    found = analyze.importance(rfcli.train(file), file)
    figure = Figure((6, 3), layout="constrained")
    axes = figure.subplots()
    axes.bar(range(1, 41), found["importance"], yerr=found["std_error"])
    axes.set(xlabel="Feature; the last 19 are noise", ylabel="Fall in accuracy", title="waveform")
    figure.savefig(out / "importance.png", dpi=130)
    print(
        "waveform: the noise has an importance of at most"
        f" {abs(found['importance'][21:]).max():.4f}"
    )


def draw_randomness(out, name, data):
    figure = Figure((10, 3.6), layout="constrained")
    errors, sizes = figure.subplots(1, 2, width_ratios=[3, 2])
    for randomness, label in RANDOMNESS.items():
        model = rfcli.train(*data, task="classification", randomness=randomness)
        found, trees = analyze.curve(model, data), model.forest.trees
        is_shown = found["trees"] >= 10
        errors.plot(
            found["trees"][is_shown],
            100 * found["error_rate"][is_shown],
            label=f"{randomness}: {label}",
        )
        facts = f"{trees.tree_size.mean():.0f} nodes\ndepth {trees.depths().mean():.1f}"
        sizes.bar_label(sizes.bar(label, trees.tree_size.mean()), [facts])
        print(f"{name}, {label}: error {model.oob_error:.2%}, {', '.join(facts.splitlines())}")
        if randomness == 1:
            analyze.plot(found, out / "error.png")
            analyze.plot(analyze.margin(model, data), out / "margin.png")
    errors.set(xlabel="Trees", ylabel="Out-of-bag error in %", title=name)
    errors.legend(title="Randomness")
    sizes.set(ylabel="Nodes per tree", title="Tree sizes")
    sizes.margins(y=0.2)
    figure.savefig(out / "randomness.png", dpi=130)


def draw_targets(out, name, data):
    model = rfcli.train(*data, trees=200, split_variables=3, max_depth=60, min_samples_split=2)
    found = analyze.curve(model, data)
    analyze.plot(found, out / "targets.png")
    deviations = [f"{found[f'relative_deviation_y{target}'][-1]:.2%}" for target in (1, 2, 3)]
    print(f"{name}: mean relative deviations of {', '.join(deviations)}")


@click.command(help=__doc__)
@click.option(
    "--data", "published", type=Path, default=OWN, help="The folder of the published sets."
)
@click.option("--out", type=Path, default="build/figures")
def main(published, out):
    out.mkdir(parents=True, exist_ok=True)
    draw_split_variables(out)
    draw_importance(out)
    draw_randomness(
        out,
        *first_at_hand(published, "Classification/mnist.tra.gz", "Classification/pendigits.tra"),
    )
    draw_targets(out, *first_at_hand(published, "Regression/tetouan.data.gz", "Regression/arm.tra"))
    print(f"The pictures are in {out}.")


if __name__ == "__main__":
    main()
