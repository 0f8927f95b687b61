"""How well predictions match the truth. Rows count by their weight, if they have one."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.evaluation.separation import Roc, Sample
from rfcli.model.task import SeveralLabels
from rfcli.settings.options import Options, TaskName

Weights: TypeAlias = NDArray[np.float64] | None
# A wrong answer given with certainty costs this probability's logarithm, not infinity.
_LEAST_PROBABILITY = 1e-15


def measure(data: Dataset, answers: NDArray[np.float64]) -> dict[str, Any]:
    """All the figures of rf-test."""
    metrics = _BY_TASK[data.schema.task]
    if data.schema.label_classes:
        metrics = functools.partial(label_metrics, SeveralLabels(data.schema.label_spans))
    summary: dict[str, Any] = {**metrics(data.y, answers, data.weight)}
    if data.weight is not None:
        summary["unweighted"] = metrics(data.y, answers, None)
    if data.schema.classes:
        labels = [*data.schema.classes, *data.unknown_labels]
        counts = confusion(data.y, answers.argmax(axis=1), len(labels)).tolist()
        rates = [1 - row[i] / sum(row) if any(row) else None for i, row in enumerate(counts)]
        summary |= {"classes": labels, "class_error_rates": rates, "confusion": counts}
    return summary


def own_metrics(options: Options, data: Dataset, answers: NDArray[np.float64]) -> dict[str, Any]:
    """Per target, for a model whose loss the usual figures would misjudge."""
    if options.loss not in ("quantile", "poisson") or (
        options.loss == "poisson" and data.y.min() < 0
    ):
        return {}
    from rfcli.training.boosting.losses import LOSSES, Truth

    truth = Truth(data.y, data.weight_or_ones, data.schema.n_targets, options.quantile)
    losses = LOSSES[options.loss].values(
        truth, np.log(answers) if options.loss == "poisson" else answers
    )
    found = {"poisson_deviance": losses}
    if options.loss == "quantile":
        found = {"pinball_loss": losses, "share_below": data.y <= answers}
    return {name: np.average(values, 0, data.weight).tolist() for name, values in found.items()}


def confusion(
    truth: NDArray[Any], predicted: NDArray[Any], n_labels: int, weight: Weights = None
) -> NDArray[Any]:
    """By true label (down) and predicted label (across)."""
    cells = np.bincount(truth.astype(np.int64) * n_labels + predicted, weight, n_labels**2)
    return cells.reshape(n_labels, n_labels)


def class_metrics(
    truth: NDArray[Any], shares: NDArray[np.float64], weight: Weights
) -> dict[str, float | None]:
    """`truth` may hold labels past the columns of `shares`, which the model never predicts."""
    n_rows, n_classes = shares.shape
    weight = np.ones(n_rows) if weight is None else weight
    is_wrong = shares.argmax(axis=1) != truth
    totals, wrong = np.bincount(truth, weight), np.bincount(truth, weight * is_wrong)
    present = np.flatnonzero(totals)
    of_truth = np.where(truth < n_classes, shares[np.arange(n_rows), truth % n_classes], 0)
    # One class against the rest, averaged. With two classes, both give the same area.
    judged = present[present < n_classes] if len(present) > 1 else []
    areas = [roc_auc(truth == label, shares[:, label], weight) for label in judged]
    return {
        "error_rate": float(wrong.sum() / totals.sum()),
        "accuracy": float(1 - wrong.sum() / totals.sum()),
        "balanced_accuracy": float(1 - (wrong[present] / totals[present]).mean()),
        "roc_auc": float(np.mean(areas)) if areas else None,
        "log_loss": abs(
            float(np.average(np.log(np.maximum(of_truth, _LEAST_PROBABILITY)), weights=weight))
        ),
    }


def label_metrics(
    task: SeveralLabels, y: NDArray[np.float64], shares: NDArray[np.float64], weight: Weights
) -> dict[str, Any]:
    """One value per column of labels, and the share of the rows that have all of them right."""
    truths = task.truths(y).T
    found = [
        class_metrics(t, shares[:, s], weight) for t, s in zip(truths, task.spans, strict=True)
    ]
    all_right = float(np.average(task.losses(y, shares) == 0, weights=weight))
    return {name: [own[name] for own in found] for name in found[0]} | {"exact_match": all_right}


def roc_auc(
    is_positive: NDArray[np.bool_], score: NDArray[np.float64], weight: NDArray[np.float64]
) -> float:
    sides = is_positive, ~is_positive
    return Roc.of(*(Sample(score[side], weight[side]) for side in sides)).integral()


def target_metrics(
    truth: NDArray[np.float64], predicted: NDArray[np.float64], weight: Weights
) -> dict[str, list[float | None]]:
    """One value per target. R² is undefined for a constant target."""

    def mean(values: NDArray[np.float64]) -> Any:
        return np.average(values, axis=0, weights=weight)

    errors = predicted - truth
    spans = np.ptp(truth if weight is None else truth[weight > 0], axis=0)
    # In units of the span, the variance of tiny values does not underflow.
    units = np.where(spans, spans, 1)
    missed = mean(np.square(errors / units))
    variances = mean(np.square((truth - mean(truth)) / units))
    return {
        "mse": mean(np.square(errors)).tolist(),
        "mae": mean(np.abs(errors)).tolist(),
        "r2": [
            float(1 - m / v) if span else None
            for m, v, span in zip(missed, variances, spans, strict=True)
        ],
    }


_BY_TASK: dict[TaskName, Callable[[Any, Any, Weights], dict[str, Any]]] = {
    "classification": class_metrics,
    "regression": target_metrics,
}
