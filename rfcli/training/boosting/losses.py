"""The losses of gradient boosting: where each starts, and its value. The kernels have the rest."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError, OptionError
from rfcli.kernels.boosting import state
from rfcli.kernels.boosting.losses import LARGEST_EXPONENT
from rfcli.model.output import Pooling
from rfcli.notes import Option, quoted
from rfcli.settings.options import Options

_LEAST_SHARE = 1e-15  # of a class that no row has
_LEAST_MEAN = 1e-90


class Truth(NamedTuple):
    """What some rows' scores should fit."""

    y: NDArray[Any]  # labels, with 1 for signal under the logistic loss, or (rows, targets)
    weight: NDArray[np.float64]
    n_outputs: int
    quantile: float


class Loss(NamedTuple):
    code: int
    pooling: Pooling
    title: str
    start: Callable[[Truth], Any]  # the best constant score of each output
    values: Callable[[Truth, NDArray[np.float64]], Any]  # of (rows, outputs) scores, per row

    @property
    def is_for_classes(self) -> bool:
        return self.pooling in ("tanh", "softmax")


def _log_shares(truth: Truth) -> Any:
    totals = np.bincount(truth.y, truth.weight, max(2, truth.n_outputs))
    return np.log(np.maximum(totals / totals.sum(), _LEAST_SHARE))


def _mean(truth: Truth) -> Any:
    return np.array([np.average(column, weights=truth.weight) for column in truth.y.T])


def _quantile(y: NDArray[np.float64], weight: NDArray[np.float64], level: float) -> Any:
    y, weight = y[weight > 0], weight[weight > 0]
    weights = None if weight.min() == weight.max() else weight
    return np.quantile(y, level, axis=0, weights=weights, method="inverted_cdf")


def _logistic(truth: Truth, scores: NDArray[np.float64]) -> Any:
    against = scores * (2.0 - 4.0 * truth.y[:, None])
    return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))


def _softmax(truth: Truth, scores: NDArray[np.float64]) -> Any:
    against = scores - np.take_along_axis(scores, truth.y[:, None], 1)
    return np.log(np.exp(against.clip(-700, 690)).sum(axis=1, keepdims=True))


def _pinball(truth: Truth, scores: NDArray[np.float64]) -> Any:
    return (truth.y - scores) * (truth.quantile - (truth.y < scores))


def _poisson(truth: Truth, scores: NDArray[np.float64]) -> Any:
    logs = np.log(np.where(truth.y > 0, truth.y, 1.0))
    return 2 * (truth.y * (logs - scores - 1) + np.exp(np.minimum(scores, LARGEST_EXPONENT)))


def _absolute(truth: Truth, scores: NDArray[np.float64]) -> Any:
    return np.abs(truth.y - scores)


def _median(truth: Truth) -> Any:
    return _quantile(truth.y, truth.weight, 0.5)


LOSSES = {
    "logistic": Loss(
        state.LOGISTIC, "tanh", "log loss", lambda t: np.diff(_log_shares(t)) / 2, _logistic
    ),
    "softmax": Loss(state.SOFTMAX, "softmax", "log loss", _log_shares, _softmax),
    "squared": Loss(state.SQUARED, "sum", "MSE", _mean, lambda t, scores: np.square(t.y - scores)),
    # Huber's limit moves from round to round, so its own values could not be compared.
    "huber": Loss(state.HUBER, "sum", "MAE", _median, _absolute),
    "absolute": Loss(state.QUANTILE, "sum", "MAE", _median, _absolute),
    "quantile": Loss(
        state.QUANTILE,
        "sum",
        "pinball loss",
        lambda t: _quantile(t.y, t.weight, t.quantile),
        _pinball,
    ),
    "poisson": Loss(
        state.POISSON,
        "exp",
        "Poisson deviance",
        lambda t: np.log(np.maximum(_mean(t), _LEAST_MEAN)),
        _poisson,
    ),
}


def check_loss(data: Dataset, options: Options) -> None:
    schema, loss = data.schema, Option("loss", options.loss)
    if LOSSES[options.loss].is_for_classes != bool(schema.classes):
        other = "regression" if schema.classes else "classification"
        raise OptionError(
            loss,
            f" is for {other}, but this is {schema.task}. Choose another, or pass ",
            Option("task", other),
            ".",
        )
    if options.loss == "logistic" and len(schema.classes) > 2:
        raise OptionError(loss, f" is for two classes. For {len(schema.classes)}, take softmax.")
    if not schema.classes and options.shrinkage >= 2:
        raise OptionError(
            Option("shrinkage"),
            " must be below 2 in a regression, or each step overshoots further.",
        )
    if options.loss == "poisson" and data.y.min() < 0:
        row, target = np.argwhere(data.y < 0)[0]
        raise DataError(
            loss,
            f" is for counts and rates, but {quoted(schema.target_names[target])} is"
            f" {data.y[row, target]:g} in row {data.numbers[row]}, counted from 0.",
        )
