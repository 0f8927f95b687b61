"""The text that the commands print. Lines that the original printed keep their exact form."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.analysis.metrics import ClassScores, TargetScores
from rfcli.data.dataset import Dataset
from rfcli.engine.training import BagScore
from rfcli.options import SETTINGS, Options

_RULE = "*" * 58
_ORIGINAL_SETTINGS = "max_depth", "trees", "split_variables", "min_samples_split", "randomness"
_MOST_CLASSES_IN_MATRIX = 40


def opening(data: Dataset, options: Options) -> Iterator[str]:
    schema = data.schema
    if schema.classes:
        counts = {"variables": schema.n_features, "classes": schema.n_outputs}
    else:
        counts = {"variables(x)": schema.n_features, "target(y) variables": schema.n_targets}
    yield _RULE
    yield "Data set information:"
    for name, count in {"training samples": len(data.y), **counts}.items():
        yield f"Number of {name} =".ljust(29 if schema.classes else 32) + str(count)
    yield from (_RULE, _RULE, "Parameters:")
    for name, setting in SETTINGS.items():
        value = getattr(options, name)
        is_changed = value != getattr(Options, name) and name != "voting"
        if name in _ORIGINAL_SETTINGS or is_changed:
            yield f"{setting.element}: {value}"
    yield _RULE


def trees_between_lines(n_trees: int) -> int:
    return 10 if n_trees <= 100 else 20 if n_trees < 500 else 50


def _percent(rate: float | None) -> str:
    return "undefined" if rate is None else f"{100 * rate:g}%"


def _per_target(values: Iterable[float | None] | None, gap: str) -> str:
    values = [None] if values is None else values
    return "".join(("undefined" if value is None else f"{value:g}") + gap for value in values)


def progress_line(n_trees: int, score: BagScore) -> str:
    if score.error is not None:
        return f"Tree: {n_trees}\tOOB error rate: {_percent(score.error)}"
    return f"Tree: {n_trees} OOB mse: \t{_per_target(score.mse, ' ')}"


def training(summary: dict[str, Any]) -> Iterator[str]:
    """From the same figures as `--json` prints."""
    yield f"Train {summary['task'].title()} Forests Successfully."
    yield f"time consumption:{round(summary['seconds']['fit'] * 1e6):g}"
    if summary["task"] == "classification":
        yield f"error rate oob:    {_percent(summary['oob_error'])}"
        yield f"error rate in-bag: {_percent(summary['in_bag_error'])}"
    else:
        yield from ("mean squared error on oob data:", _per_target(summary["oob_mse"], " "))
        yield f"in-bag mean squared error: {_per_target(summary['in_bag_mse'], ' ')}"
    if share := summary["never_oob_share"]:
        yield f"rows never out of bag, and left out of that figure: {_percent(share)}"
    yield (
        f"mean per tree: depth {summary['mean_depth']:.1f}, nodes {summary['mean_nodes']:.1f},"
        f" leaves {summary['mean_leaves']:.1f}"
    )


def class_scores(scores: ClassScores, voting: str) -> Iterator[str]:
    for label, (wrong, rows) in enumerate(zip(scores.wrong, scores.rows, strict=True)):
        if rows:
            yield f"class {label}: {wrong}/{rows:<10} \terror rate: {100 * wrong / rows:.5g}%"
    yield "_" * 48
    fraction = f"{scores.wrong.sum()}/{scores.rows.sum()}"
    yield f"       {fraction}\t\terror rate: {100 * scores.error_rate:.5g}%"
    n_classes = len(scores.confusion)
    if n_classes > _MOST_CLASSES_IN_MATRIX:
        yield "\nThe confusion matrix is too wide to show. --json has it."
        return
    yield f"\nConfusion matrix under {voting} voting (true down, predicted across):"
    table = [
        ["", *range(n_classes)],
        *([i, *row] for i, row in enumerate(scores.confusion.tolist())),
    ]
    width = 2 + max(len(str(cell)) for row in table for cell in row)
    for row in table:
        yield "".join(str(cell).rjust(width) for cell in row)


def target_scores(scores: TargetScores) -> Iterator[str]:
    for name, values in vars(scores).items():
        yield f"{name}: {_per_target(values, ', ')}"


def prediction_lines(truth: NDArray[Any], predicted: NDArray[Any]) -> Iterator[str]:
    """The file that rf-test's -o writes."""
    if truth.ndim == 1:
        yield "label\tlabel(predicted)\n"
        form = "%d\t%d\n"
    else:
        yield "target\ttarget(predicted)\n"
        form = "[{0}]\t[{0}]\n".format(",".join(["%g"] * truth.shape[1]))
    for start in range(0, len(truth), 10_000):
        rows = np.column_stack([truth[start : start + 10_000], predicted[start : start + 10_000]])
        yield form * len(rows) % tuple(rows.ravel().tolist())
