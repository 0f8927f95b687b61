"""Scores on the training rows, and the rules that stop training on them."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.kernels.prediction.leaves import OUT_OF_BAG
from rfcli.model.intervals import Intervals
from rfcli.model.output import Output, plain_pooling
from rfcli.model.task import task_of
from rfcli.model.trees import Trees
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.settings.options import Options
from rfcli.training.forest.bagging import training_weights
from rfcli.training.forest.calibration import fit_calibration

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


class Scorer:
    """Adds up trees' votes on the training rows that are out of their bags, or else in them."""

    def __init__(self, data: Dataset, options: Options, which: int = OUT_OF_BAG) -> None:
        self._data, self._options, self._which = data, options, which
        self._task, self._weight = task_of(data.schema), training_weights(data, options)
        self.output = Output(
            plain_pooling(data.schema, self._weight is not None and options.votes_by_weight)
        )
        centre = self._task.centre(data.y) if which == OUT_OF_BAG else None
        self.tally = Tally(len(data.y), self.output.n_sums(data.schema), centre)

    def predictor(self, trees: Trees) -> Predictor:
        return Predictor(self.output.votes(trees, self._options), self._data.schema, self.output)

    def add(self, predictor: Predictor, bags: NDArray[np.uint8], jobs: int) -> None:
        predictor.add_to(self.tally, self._data.x, jobs, self._which, bags)

    def _scored_rows(self) -> NDArray[np.bool_]:
        return (self.tally.n_trees > 0) & (self._data.weight_or_ones > 0)

    def _answers(self) -> NDArray[np.float64]:
        return np.asarray(self.tally.finish(self.output, self._data.schema).shares)

    def score(self) -> BagScore:
        data, rows = self._data, self._scored_rows()
        if not rows.any():
            return BagScore()
        unscored_share = float(1 - rows.sum() / np.count_nonzero(data.weight_or_ones > 0))
        losses = self._task.losses(data.y, self._answers())[rows]

        def average(weights: NDArray[np.float64] | None) -> BagScore:
            mean = np.average(losses, axis=0, weights=weights)
            figure: dict[str, Any] = {self._task.loss_name: mean if mean.ndim else float(mean)}
            return BagScore(unscored_share=unscored_share, **figure)

        if data.weight is None:
            return average(None)
        return dataclasses.replace(average(data.weight[rows]), unweighted=average(None))

    def calibrated_output(self, repeated: NDArray[np.bool_] | None) -> Output:
        options, rows = self._options, self._scored_rows()
        if repeated is not None:  # such a row is out of bag, but its twin may be in
            rows &= ~repeated
        is_soft = self.output.pooling == "shares" and options.voting == "soft"
        if not (is_soft and options.calibrate and rows.any()):
            return self.output
        weight = np.ones(np.count_nonzero(rows)) if self._weight is None else self._weight[rows]
        found = fit_calibration(
            self._answers()[rows], self._data.y[rows], weight, self.tally.n_trees[rows].mean()
        )
        return dataclasses.replace(self.output, calibration=found)

    def intervals(self, n_trees: int) -> Intervals | None:
        tally, rows = self.tally, self._scored_rows()
        if tally.centre is None or not rows.any():
            return None
        votes = np.maximum(tally.n_trees, 1)[:, None]
        return Intervals.fit(
            (self._answers() - self._data.y)[rows],
            tally.deviations(votes)[rows],
            1 / votes[rows] - 1 / n_trees,
            tally.centre,
            None if self._weight is None else self._weight[rows],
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
