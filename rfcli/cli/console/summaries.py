"""The text that the commands print. Lines that the original printed keep their exact form."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.api.model import pick_labels
from rfcli.data.dataset import Dataset
from rfcli.data.schema import Schema
from rfcli.model.task import SeveralLabels
from rfcli.settings.options import SETTINGS, Options
from rfcli.tables.spelling import as_cell, figure_text, label_text

if TYPE_CHECKING:
    from rfcli.training.forest.out_of_bag import BagScore

_RULE = "*" * 58
_ORIGINAL_SETTINGS = "max_depth", "trees", "split_variables", "min_samples_split", "randomness"
MOST_ROWS = 15
_CURVE_POINTS = 7
_MOST_CLASSES_IN_MATRIX = 40


def parameters(options: Options) -> Iterator[str]:
    shown = {name: value for name, value in options.shown().items() if name != "voting"}
    yield from (_RULE, "Parameters:", *setting_lines(shown), _RULE)


def original_parameters(options: Options, is_default: bool = False) -> Iterator[str]:
    if is_default:
        yield "Default parameters for Random Forests are used."
    values = (f"{SETTINGS[name].element}: {getattr(options, name)}" for name in _ORIGINAL_SETTINGS)
    yield from (_RULE, "Parameters:", *values, _RULE)


def data_block(schema: Schema, n_rows: int, role: str) -> Iterator[str]:
    if schema.classes:
        counts = {"variables": schema.n_features, "classes": schema.n_outputs}
    elif schema.label_classes:
        counts = {"variables": schema.n_features, "label columns": len(schema.label_classes)}
    else:
        counts = {"variables(x)": schema.n_features, "target(y) variables": schema.n_targets}
    yield from (_RULE, "Data set information:")
    for name, count in {f"{role} samples": n_rows, **counts}.items():
        yield f"Number of {name} =".ljust(29 if schema.n_classes else 32) + str(count)
    yield _RULE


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
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]).rstrip()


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


def trees_between_lines(n_trees: int) -> int:
    return 10 if n_trees <= 100 else 20 if n_trees < 500 else 50


def _percent(rate: float | None) -> str:
    return "undefined" if rate is None else f"{100 * rate:g}%"


def _per_target(values: Iterable[float | None] | None, gap: str) -> str:
    values = [None] if values is None else values
    return "".join(("undefined" if value is None else f"{value:g}") + gap for value in values)


def progress_line(n_trees: int, score: "BagScore") -> str:
    if score.error is not None:
        return f"Tree: {n_trees}\tOOB error rate: {_percent(score.error)}"
    return f"Tree: {n_trees} OOB mse: \t{_per_target(score.mse, ' ')}"


def tree_sizes(facts: dict[str, Any]) -> str:
    return (
        f"mean per tree: depth {facts['mean_depth']:.1f}, nodes {facts['mean_nodes']:.1f},"
        f" leaves {facts['mean_leaves']:.1f}"
    )


def training(summary: dict[str, Any]) -> Iterator[str]:
    """From the same figures as `--json` prints."""
    if reason := summary["stopped_because"]:
        yield f"Stopped at {tree_count(summary)}: {reason}."
    if "training" in summary:
        yield from _boosting(summary)
    elif "never_oob_share" in summary:
        yield from _bagging(summary)
    else:
        yield (
            f"Grew {summary['trees']} trees in {summary['seconds']['fit']:.0f} s;"
            f" {tree_sizes(summary)}"
        )
        yield "Shares give no out-of-bag error. Measure the model with rf-test."
    for key, title in (
        ("training", "training events" if "events" in summary else "training rows"),
        ("holdout", "held-out rows"),
    ):
        if found := summary.get(key):
            names = ["mse", "r2"] if "mse" in found else ["error_rate", "roc_auc"]
            yield f"on the {found['rows']} {title}:"
            yield from (f"  {line}" for line in _metric_lines(found, names))


def tree_count(summary: dict[str, Any]) -> str:
    if (per_round := summary["trees_per_round"]) == 1:
        return f"{summary['trees']} trees"
    outputs = "classes" if summary["classes"] else "targets"
    return f"{summary['trees'] // per_round} trees for each of {per_round} {outputs}"


def _boosting(summary: dict[str, Any]) -> Iterator[str]:
    if summary["validation"]:
        yield from (*_validation(summary), "")
    if "events" in summary:
        yield from (*events(summary["events"], "Training events"), "")
    if "ranking" in summary:
        yield from (*ranking(summary, "gain"), "")
    seconds = summary["seconds"]["fit"]
    yield f"Boosted {tree_count(summary)} in {seconds:.3g} s; {tree_sizes(summary)}"


def _validation(summary: dict[str, Any]) -> Iterator[str]:
    """Some points of the curve."""
    from rfcli.evaluation.study import stage_ends

    curve, best = summary["validation"], summary["validation"]["best"]
    points = list(zip(curve["trees"], curve["loss"], strict=True))
    shown = {points[end - 1][0] for end in stage_ends(len(points), _CURVE_POINTS)} | {best}
    rows = ([trees, loss, "best" * (trees == best)] for trees, loss in points if trees in shown)
    yield from aligned(["Trees", curve["measure"], ""], rows)
    if curve["is_set_aside"]:
        yield "The model was then trained again, on all rows."


def original_training(summary: dict[str, Any], label: str = "") -> Iterator[str]:
    """The original's closing lines. A model without out-of-bag rows has those figures undefined."""
    yield f"Train {summary['task'].title()} Forests Successfully."
    yield f"time consumption:{round(summary['seconds']['fit'] * 1e6):g}"
    if summary["task"] == "classification":
        yield f"error rate oob:    {_percent(summary.get('oob_error'))}{label}"
        yield f"error rate in-bag: {_percent(summary.get('in_bag_error'))}{label}"
    else:
        yield f"mean squared error on oob data:{label}"
        yield _per_target(summary.get("oob_mse"), " ")


def _bagging(summary: dict[str, Any]) -> Iterator[str]:
    unweighted = summary.get("unweighted", {})
    label = " (weighted)" if unweighted else ""
    yield from original_training(summary, label)
    if summary["task"] == "regression":
        yield f"in-bag mean squared error:{label} {_per_target(summary['in_bag_mse'], ' ')}"
        if unweighted:
            yield f"unweighted out-of-bag MSE: {_per_target(unweighted.get('oob_mse'), ' ')}"
    elif unweighted:
        yield f"unweighted out-of-bag error rate: {_percent(unweighted.get('oob_error'))}"
    if share := summary["never_oob_share"]:
        yield f"rows never out of bag, and left out of that figure: {_percent(share)}"
    if calibration := summary["calibration"]:
        yield "probabilities calibrated out of bag: (share + {floor:g})^{power:g}".format(
            **calibration
        )
    yield tree_sizes(summary)


def testing(summary: dict[str, Any]) -> Iterator[str]:
    """From the same figures as `--json` prints."""
    unweighted = summary.get("unweighted")
    if summary["basis"] != "held-out":
        yield f"These figures are {summary['basis']}."
    if "events" in summary:
        yield from events(summary["events"], "Events")
    if "exact_match" in summary:
        names = ["error_rate", "balanced_accuracy", "roc_auc", "log_loss"]
        yield from aligned(
            ["Label", *names], zip(summary["targets"], *map(summary.get, names), strict=True)
        )
        yield from _metric_lines(summary, ["exact_match"])
        return
    if summary["task"] == "classification":
        yield from _class_errors(summary, "unweighted counts:" if unweighted else None)
        names = ["balanced_accuracy", "roc_auc", "log_loss"]
        names[:0] = ["error_rate"] if unweighted else []
    else:
        names = ["mse", "mae", "r2"]
    yield from _metric_lines(summary, names)
    if summary["task"] == "classification":
        yield from _confusion_matrix(summary)


def original_testing(summary: dict[str, Any]) -> Iterator[str]:
    if "exact_match" in summary:
        yield from testing(summary)
    elif summary["task"] == "classification":
        yield from _class_errors(summary, None)
    else:
        yield f"mse: {_per_target(summary['mse'], ', ')}"


def _metric_lines(summary: dict[str, Any], names: list[str]) -> Iterator[str]:
    unweighted, gap = summary.get("unweighted"), ", " * isinstance(summary[names[0]], list)
    for name in names:
        ours, plain = (
            _per_target(v if gap else [v], gap)
            for v in (summary[name], (unweighted or summary)[name])
        )
        yield f"{name}: {ours}" + (f" (weighted)  {plain} (unweighted)" if unweighted else "")
    for name in filter(summary.__contains__, ("pinball_loss", "share_below", "poisson_deviance")):
        yield f"{name}: {_per_target(summary[name], gap)}"


def _class_errors(summary: dict[str, Any], title: str | None) -> Iterator[str]:
    yield from [title] if title else []
    n_wrong = 0
    for place, (label, row) in enumerate(
        zip(summary["classes"], summary["confusion"], strict=True)
    ):
        if n_rows := sum(row):
            n_wrong += (wrong := n_rows - row[place])
            yield (
                f"class {label_text(label)}: {wrong}/{n_rows:<10} \terror rate:"
                f" {100 * wrong / n_rows:.5g}%"
            )
    yield "_" * 48
    yield (
        f"       {n_wrong}/{summary['rows']}\t\terror rate: {100 * n_wrong / summary['rows']:.5g}%"
    )


def _confusion_matrix(summary: dict[str, Any]) -> Iterator[str]:
    labels = list(map(label_text, summary["classes"]))
    if len(labels) > _MOST_CLASSES_IN_MATRIX:
        yield "\nThe confusion matrix is too wide to show. --json has it."
        return
    rule = f" under {summary['voting']} voting" if "voting" in summary else ""
    yield f"\nConfusion matrix{rule} (true down, predicted across):"
    table = [
        ["", *labels],
        *([label, *map(str, row)] for label, row in zip(labels, summary["confusion"], strict=True)),
    ]
    widths = [2 + max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        yield "".join(map(str.rjust, row, widths))


def prediction_lines(data: Dataset, answers: NDArray[np.float64]) -> Iterator[str]:
    """The file that rf-test's -o writes."""
    truth, predicted = data.y, answers
    if data.schema.classes:
        yield "label\tlabel(predicted)\n"
        labels = np.array(
            [as_cell(label_text(c)) for c in (*data.schema.classes, *data.unknown_labels)], object
        )
        truth, predicted, form = labels[truth], labels[answers.argmax(axis=1)], "%s\t%s\n"
    elif data.schema.label_classes:
        yield "labels\tlabels(predicted)\n"
        task = SeveralLabels(data.schema.label_spans)
        texts = [np.array([*map(label_text, own), "?"]) for own in data.schema.label_classes]
        truth, predicted = (
            pick_labels(texts, task.truths(truth)),
            pick_labels(texts, task.winners(answers)),
        )
        form = "[{0}]\t[{0}]\n".format(",".join(["%s"] * truth.shape[1]))
    else:
        yield "target\ttarget(predicted)\n"
        form = "[{0}]\t[{0}]\n".format(",".join(["%g"] * truth.shape[1]))
    for start in range(0, len(truth), 10_000):
        rows = np.column_stack([truth[start : start + 10_000], predicted[start : start + 10_000]])
        yield form * len(rows) % tuple(rows.ravel().tolist())
