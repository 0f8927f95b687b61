"""The metrics. Each is a function of a case and its rows' weights, and NaN where it is undefined.

Of two classes, precision, recall, F1 and the area under them are the positive one's. Of more, they
and the ROC AUC are the mean over the classes, each against the rest.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rfcli.metrics.cases import Amounts, Labels, Weight, mean
from rfcli.settings.options import MetricName, TaskName


class Metric(NamedTuple):
    title: str
    task: TaskName
    function: Callable[[Any, Weight], float]
    is_score: bool = False  # higher is better, and 1 is perfect; the others are losses
    lowest: float = 0.0
    highest: float = math.inf

    def of(self, case: Labels | Amounts, weight: Weight) -> float:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            value = float(self.function(case, weight))
        return value if math.isfinite(value) else math.nan

    def as_loss(self, value: Any) -> Any:
        return 1 - value if self.is_score else value

    @property
    def loss_title(self) -> str:
        return "1 - " * self.is_score + self.title


def _error_rate(case: Labels, weight: Weight) -> float:
    return mean(case.is_wrong, weight)


def _balanced_accuracy(case: Labels, weight: Weight) -> float:
    true, _, right = case.totals(weight)
    return (right / true)[true != 0].mean() if np.count_nonzero(true) > 1 else math.nan


def _over_classes(ratio: Callable[[Any, Any, Any], Any]) -> Callable[[Labels, Weight], float]:
    """From the weights that have a class, that get it, and that get it rightly."""

    def function(case: Labels, weight: Weight) -> float:
        true, predicted, right = case.totals(weight)
        values = ratio(true, predicted, right)
        if case.n_classes == 2:
            return values[case.positive]
        return np.nan_to_num(values[(true != 0) | (predicted != 0)]).mean()

    return function


def _over_curves(area: Callable[[Weight, Weight], float]) -> Callable[[Labels, Weight], float]:
    """From the weights of a class and of the others, by its probability from the highest down."""

    def function(case: Labels, weight: Weight) -> float:
        present = np.flatnonzero(case.totals(weight)[0])
        judged = [label for label in present.tolist() if label < case.n_classes]
        if case.n_classes == 2:
            judged = [case.positive] * (case.positive in judged)
        if len(present) < 2 or not judged:
            return math.nan
        return float(np.mean([area(*case.by_probability(label, weight)) for label in judged]))

    return function


def _roc_area(own: Weight, others: Weight) -> float:
    """The chance that a row of the class ranks above another. A tie counts as half."""
    return mean(np.cumsum(own) - own / 2, others) / own.sum()


def _average_precision(own: Weight, others: Weight) -> float:
    found = np.cumsum(own)
    return mean(np.where(own != 0, found / (found + np.cumsum(others)), 0.0), own)


def _mcc(case: Labels, weight: Weight) -> float:
    """Matthews' correlation, in Gorodkin's form (2004). A constant label has none."""
    true, predicted, right = (each / weight.sum() for each in case.totals(weight))
    if min(np.count_nonzero(true), np.count_nonzero(predicted)) < 2:
        return 0.0
    spread = np.sqrt((1 - np.square(true).sum()) * (1 - np.square(predicted).sum()))
    return (right.sum() - (true * predicted).sum()) / spread


def _mse(case: Amounts, weight: Weight) -> float:
    return mean(np.square(case.errors), weight)


def _r2(case: Amounts, weight: Weight) -> float:
    """In units of the span, the variance of tiny values does not underflow."""
    span = np.ptp(case.truth[weight > 0])
    variance = mean(np.square((case.truth - mean(case.truth, weight)) / span), weight)
    return 1 - mean(np.square(case.errors / span), weight) / variance


def _rmsle(case: Amounts, weight: Weight) -> float:
    return np.sqrt(mean(np.square(np.log1p(case.predicted) - np.log1p(case.truth)), weight))


def _poisson_deviance(case: Amounts, weight: Weight) -> float:
    logs = np.where(case.truth == 0, 0.0, np.log(case.truth / case.predicted))
    return 2 * mean(case.truth * logs + case.errors, weight)


def _of_labels(title: str, function: Callable[[Labels, Weight], float], **facts: Any) -> Metric:
    return Metric(title, "classification", function, **facts)


def _share(title: str, function: Callable[[Labels, Weight], float]) -> Metric:
    return _of_labels(title, function, is_score=True, highest=1.0)


def _of_amounts(title: str, function: Callable[[Amounts, Weight], float], **facts: Any) -> Metric:
    return Metric(title, "regression", function, **facts)


METRICS: dict[MetricName, Metric] = {
    "error_rate": _of_labels("error rate", _error_rate, highest=1.0),
    "accuracy": _share("accuracy", lambda case, weight: 1 - _error_rate(case, weight)),
    "balanced_accuracy": _share("balanced accuracy", _balanced_accuracy),
    "roc_auc": _share("ROC AUC", _over_curves(_roc_area)),
    "pr_auc": _share("PR AUC", _over_curves(_average_precision)),
    "log_loss": _of_labels("log loss", lambda case, weight: mean(case.log_losses, weight)),
    "brier": _of_labels("Brier score", lambda case, weight: mean(case.squared_errors, weight)),
    "precision": _share("precision", _over_classes(lambda true, got, right: right / got)),
    "recall": _share("recall", _over_classes(lambda true, got, right: right / true)),
    "f1": _share("F1", _over_classes(lambda true, got, right: 2 * right / (true + got))),
    "mcc": _of_labels("MCC", _mcc, is_score=True, lowest=-1.0, highest=1.0),
    "cost": _of_labels(
        "cost per row", lambda case, weight: mean(case.row_costs, weight), lowest=-math.inf
    ),
    "rmse": _of_amounts("RMSE", lambda case, weight: np.sqrt(_mse(case, weight))),
    "mse": _of_amounts("MSE", _mse),
    "mae": _of_amounts("MAE", lambda case, weight: mean(np.abs(case.errors), weight)),
    "r2": _of_amounts("R²", _r2, is_score=True, lowest=-math.inf, highest=1.0),
    "rmsle": _of_amounts("RMSLE", _rmsle),
    "pinball_loss": _of_amounts(
        "pinball loss", lambda case, weight: mean(case.pinball_losses.mean(axis=0), weight)
    ),
    "poisson_deviance": _of_amounts("Poisson deviance", _poisson_deviance),
}
