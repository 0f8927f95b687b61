"""The pieces that several commands print."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rfcli.settings.options import SETTINGS
from rfcli.tables.spelling import figure_text, label_text

MOST_ROWS = 15


def setting_lines(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        yield f"{SETTINGS[name].element}: {value}{SETTINGS[name].unit}"


def aligned(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """A table with its first column to the left, and the others to the right."""

    def spell(value: Any) -> str:
        text = figure_text(value)
        return "".join(c if c.isprintable() else " " for c in text)

    lines = [list(map(spell, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        yield "  ".join(
            [first.ljust(widths[0]), *map(str.rjust, others, widths[1:], strict=True)]
        ).rstrip()


def events(table: dict[str, dict[str, Any]], title: str) -> Iterator[str]:
    rows = (
        [
            role,
            label_text(row["label"]),
            row["events"],
            f"{row['weight']:.7g}",
            f"{row['negative_share']:.1%}",
            f"{row['effective_size']:.1f}",
        ]
        for role, row in table.items()
    )
    return aligned([title, "label", "count", "weight sum", "negative", "effective size"], rows)


def ranking(summary: dict[str, Any], kind: str) -> Iterator[str]:
    """TMVA's ranking stands beside it, where the model has both."""
    entries, titles = summary["ranking"], ["Variable", kind]
    rows = [list(entry.values()) for entry in entries[:MOST_ROWS]]
    if kind == "gain" and "tmva_ranking" in summary and "events" in summary:
        by_tmva = {entry["feature"]: entry["importance"] for entry in summary["tmva_ranking"]}
        rows, titles = [[*row, by_tmva[row[0]]] for row in rows], [*titles, "TMVA's ranking"]
    yield from aligned(titles, rows)
    if len(entries) > MOST_ROWS:
        yield f"and {len(entries) - MOST_ROWS} more, which --json has"


def tree_sizes(facts: dict[str, Any]) -> str:
    return (
        f"mean per tree: depth {facts['mean_depth']:.1f}, nodes {facts['mean_nodes']:.1f},"
        f" leaves {facts['mean_leaves']:.1f}"
    )


def tree_count(summary: dict[str, Any]) -> str:
    if (per_round := summary["trees_per_round"]) == 1:
        return f"{summary['trees']} trees"
    outputs = "classes" if summary["classes"] else "targets"
    return f"{summary['trees'] // per_round} trees for each of {per_round} {outputs}"


def decision_lines(facts: dict[str, Any]) -> Iterator[str]:
    if (positive := facts.get("positive_class")) is not None:
        threshold = facts["threshold"]
        rule = f", predicted from a probability of {threshold:.4g}" if threshold else ""
        yield f"positive class: {label_text(positive)}{rule}"
