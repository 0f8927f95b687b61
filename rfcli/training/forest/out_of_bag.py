"""Scores on the training rows, and the rules that stop training on them."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.model.intervals import Calibration
from rfcli.prediction.predictor import Tally
from rfcli.settings.options import Options

# The rules are applied after every so many trees, whatever the jobs. By the first time, 99% of
# the rows have been out of bag.
TREES_PER_CHECK = 10
_WORTHWHILE_GAIN = 0.01


@dataclass(frozen=True)
class BagScore:
    """How the rows fare with only the trees that left them out, or only those that drew them."""

    error: float | None = None  # the error rate, if this is classification and any row had a vote
    mse: NDArray[np.float64] | None = None  # per target, likewise for regression
    unscored_share: float = 1.0  # of the rows; they had no such tree and are left out
    unweighted: "BagScore | None" = None  # if the figures above are weighted


def _scored_rows(tally: Tally, data: Dataset) -> tuple[NDArray[np.bool_], float]:
    counts = np.ones(len(data.y), bool) if data.weight is None else data.weight > 0
    is_scored = (tally.n_trees > 0) & counts
    return is_scored, float(1 - is_scored.sum() / counts.sum())


def score(tally: Tally, data: Dataset) -> BagScore:
    rows, unscored_share = _scored_rows(tally, data)
    if not rows.any():
        return BagScore()
    if data.schema.classes:
        losses = (tally.sums.argmax(axis=1) != data.y)[rows]
    else:
        losses = np.square(tally.sums[rows] / tally.n_trees[rows, None] - data.y[rows])

    def average(weights: NDArray[np.float64] | None) -> BagScore:
        mean = np.average(losses, axis=0, weights=weights)
        return (
            BagScore(float(mean), None, unscored_share)
            if data.schema.classes
            else BagScore(None, mean, unscored_share)
        )

    if data.weight is None:
        return average(None)
    return dataclasses.replace(average(data.weight[rows]), unweighted=average(None))


def calibrate(tally: Tally, data: Dataset, n_trees: int) -> Calibration | None:
    rows, _ = _scored_rows(tally, data)
    if tally.centre is None or not rows.any():
        return None
    votes = np.maximum(tally.n_trees, 1)[:, None]
    errors = tally.sums / votes - data.y
    return Calibration.fit(
        errors[rows], tally.deviations(votes)[rows], 1 / votes[rows] - 1 / n_trees, tally.centre
    )


class Stopper:
    """Decides whether more trees are wanted."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.is_active = options.stop_error >= 0 or options.patience > 0
        self._best: NDArray[np.float64] | None = None
        self._last_gain = 0

    def reason(self, n_trees: int, out_of_bag: BagScore) -> str | None:
        """Why to stop now, if there is a reason. With several targets, it must hold for all."""
        errors = out_of_bag.mse if out_of_bag.error is None else np.array([out_of_bag.error])
        if errors is None:
            return None
        if (errors <= self._options.stop_error).all():
            return f"the out-of-bag error reached {self._options.stop_error:g}"
        if self._best is None or (errors < (1 - _WORTHWHILE_GAIN) * self._best).any():
            self._best = errors if self._best is None else np.minimum(errors, self._best)
            self._last_gain = n_trees
        if 0 < self._options.patience <= n_trees - self._last_gain:
            return "the out-of-bag error has levelled off"
        return None
