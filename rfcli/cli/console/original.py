"""The lines that the original rf_train and rf_test printed, in their exact form."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from rfcli.data.schema import Schema
from rfcli.metrics.cases import Labels
from rfcli.metrics.judged import Judged
from rfcli.settings.options import SETTINGS, Options
from rfcli.tables.spelling import as_cell, label_text

if TYPE_CHECKING:
    from rfcli.training.forest.out_of_bag import BagScore

RULE = "*" * 58
_SETTINGS = "max_depth", "trees", "split_variables", "min_samples_split", "randomness"


def parameters(options: Options, is_default: bool = False) -> Iterator[str]:
    if is_default:
        yield "Default parameters for Random Forests are used."
    values = (f"{SETTINGS[name].element}: {getattr(options, name)}" for name in _SETTINGS)
    yield from (RULE, "Parameters:", *values, RULE)


def data_block(schema: Schema, n_rows: int, role: str) -> Iterator[str]:
    if schema.classes:
        counts = {"variables": schema.n_features, "classes": schema.n_outputs}
    elif schema.label_classes:
        counts = {"variables": schema.n_features, "label columns": len(schema.label_classes)}
    else:
        counts = {"variables(x)": schema.n_features, "target(y) variables": schema.n_targets}
    yield from (RULE, "Data set information:")
    for name, count in {f"{role} samples": n_rows, **counts}.items():
        yield f"Number of {name} =".ljust(29 if schema.n_classes else 32) + str(count)
    yield RULE


def trees_between_lines(n_trees: int) -> int:
    return 10 if n_trees <= 100 else 20 if n_trees < 500 else 50


def percent(rate: float | None) -> str:
    return "undefined" if rate is None else f"{100 * rate:g}%"


def per_target(values: Iterable[float | None] | None, gap: str) -> str:
    values = [None] if values is None else values
    return "".join(("undefined" if value is None else f"{value:g}") + gap for value in values)


def progress_line(n_trees: int, score: BagScore) -> str:
    if score.error is not None:
        return f"Tree: {n_trees}\tOOB error rate: {percent(score.error)}"
    return f"Tree: {n_trees} OOB mse: \t{per_target(score.mse, ' ')}"


def training(summary: dict[str, Any], label: str = "") -> Iterator[str]:
    """The original's closing lines. A model without out-of-bag rows has those figures undefined."""
    yield f"Train {summary['task'].title()} Forests Successfully."
    yield f"time consumption:{round(summary['seconds']['fit'] * 1e6):g}"
    if summary["task"] == "classification":
        yield f"error rate oob:    {percent(summary.get('oob_error'))}{label}"
        yield f"error rate in-bag: {percent(summary.get('in_bag_error'))}{label}"
    else:
        yield f"mean squared error on oob data:{label}"
        yield per_target(summary.get("oob_mse"), " ")


def testing(summary: dict[str, Any]) -> Iterator[str]:
    if summary["task"] == "classification":
        yield from class_errors(summary)
    else:
        yield f"mse: {per_target(summary['mse'], ', ')}"


def class_errors(summary: dict[str, Any]) -> Iterator[str]:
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


def prediction_lines(judged: Judged, is_rounded: bool) -> Iterator[str]:
    """The file that rf-test's -o writes. The original rounds amounts to six digits."""
    schema, cases = judged.data.schema, judged.cases
    truth: Any = np.column_stack([case.truth for case in cases])
    predicted: Any = np.column_stack([case.predicted for case in cases])
    if isinstance(cases[0], Labels):
        known = [(*own, "?") for own in schema.label_classes]
        known = known or [(*schema.classes, *judged.data.unknown_labels)]
        texts = [np.array([as_cell(label_text(label)) for label in own], object) for own in known]
        truth, predicted = (
            np.column_stack([own[chosen] for own, chosen in zip(texts, places.T, strict=True)])
            for places in (truth, predicted)
        )
    title = "label" if schema.classes else "labels" if schema.label_classes else "target"
    cells = ",".join(["%s" if schema.n_classes else "%g" if is_rounded else "%.15g"] * len(cases))
    form = "%s\t%s\n" if schema.classes else f"[{cells}]\t[{cells}]\n"
    yield f"{title}\t{title}(predicted)\n"
    for start in range(0, len(truth), 10_000):
        rows = np.column_stack([truth[start : start + 10_000], predicted[start : start + 10_000]])
        yield form * len(rows) % tuple(rows.ravel().tolist())
