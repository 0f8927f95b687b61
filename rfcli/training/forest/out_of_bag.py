"""Scores on the training rows, and the rules that stop training on them."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.kernels.prediction.leaves import OUT_OF_BAG
from rfcli.metrics.definitions import METRICS
from rfcli.metrics.judged import Judged
from rfcli.model.decision import with_settings
from rfcli.model.intervals import Intervals
from rfcli.model.output import Output, plain_pooling, transformed_targets
from rfcli.model.task import task_of
from rfcli.model.trees import Trees
from rfcli.prediction.answers import Answers
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.settings.options import Options
from rfcli.training.forest.bagging import training_weights
from rfcli.training.forest.calibration import fit_calibration

# The rules are applied after every so many trees, whatever the jobs. By the first time, 99% of
# the rows have been out of bag.
TREES_PER_CHECK = 10
_WORTHWHILE_GAIN = 0.01
_FEWEST_WITHOUT_TWINS = 30


@dataclass(frozen=True)
class BagScore:
    """How the rows fare with only the trees that left them out, or only those that drew them."""

    error: float | None = None  # the error rate, if this is classification and any row had a vote
    mse: NDArray[np.float64] | None = None  # per target, likewise for regression
    unscored_share: float = 1.0  # of the rows; they had no such tree and are left out
    unweighted: BagScore | None = None  # if the figures above are weighted


class Scorer:
    """Adds up trees' votes on the training rows that are out of their bags, or else in them."""

    def __init__(
        self,
        data: Dataset,
        options: Options,
        which: int = OUT_OF_BAG,
        repeated: NDArray[np.bool_] | None = None,
    ) -> None:
        """A `repeated` row stands there twice, so its twin may be in a bag that it is out of."""
        self._data, self._options, self._which, self._repeated = data, options, which, repeated
        self._weight = training_weights(data, options)
        pooling = plain_pooling(data.schema, self._weight is not None and options.votes_by_weight)
        self.output = with_settings(Output(pooling), data.schema, options)
        self._task = task_of(data.schema, self.output)
        self._learned = transformed_targets(data.y, options.target_transform)
        centre = self._task.centre(self._learned) if which == OUT_OF_BAG else None
        self.tally = Tally(len(data.y), self.output.n_sums(data.schema), centre)

    def predictor(self, trees: Trees) -> Predictor:
        return Predictor(self.output.votes(trees, self._options), self._data.schema, self.output)

    def add(self, predictor: Predictor, bags: NDArray[np.uint8], jobs: int) -> None:
        predictor.add_to(self.tally, self._data.x, jobs, self._which, bags)

    def _scored_rows(self) -> NDArray[np.bool_]:
        return (self.tally.n_trees > 0) & (self._data.weight_or_ones > 0)

    def _unseen_rows(self) -> NDArray[np.bool_]:
        rows = self._scored_rows()
        return rows if self._repeated is None else rows & ~self._repeated

    def score(self, output: Output | None = None) -> BagScore:
        """A threshold or costs go by the probabilities of `output`, or else of the trees so far."""
        data, rows = self._data, self._scored_rows()
        if not rows.any():
            return BagScore()
        unscored_share = float(1 - rows.sum() / np.count_nonzero(data.weight_or_ones > 0))
        output = (output or self.calibrated_output()) if self.output.has_decision else self.output
        losses = self._task.losses(data.y, self.tally.finish(output, data.schema).values)[rows]

        def average(weights: NDArray[np.float64] | None) -> BagScore:
            mean = np.average(losses, axis=0, weights=weights)
            figure: dict[str, Any] = {self._task.loss_name: mean if mean.ndim else float(mean)}
            return BagScore(unscored_share=unscored_share, **figure)

        if data.weight is None:
            return average(None)
        return dataclasses.replace(average(data.weight[rows]), unweighted=average(None))

    def judged(self, output: Output | None = None) -> Judged | None:
        """The rows that some trees have seen neither themselves nor as a twin, if there are any."""
        if not (rows := self._unseen_rows()).any():
            return None
        output, schema = output or self.calibrated_output(), self._data.schema
        answers = Answers.of(self.tally.finish(output, schema), schema).values
        return Judged(
            self._data.without_features().rows(rows), answers[rows], output, self._options
        )

    def calibrated_output(self) -> Output:
        options, rows = self._options, self._unseen_rows()
        is_soft = self.output.pooling == "shares" and options.voting == "soft"
        if not (is_soft and options.calibrate and rows.any()):
            return self.output
        weight = np.ones(np.count_nonzero(rows)) if self._weight is None else self._weight[rows]
        shares = self.tally.finish(self.output, self._data.schema).shares
        found = fit_calibration(
            shares[rows], self._data.y[rows], weight, self.tally.n_trees[rows].mean()
        )
        return dataclasses.replace(self.output, calibration=found)

    def intervals(
        self, n_trees: int, limits: NDArray[np.float64] | None = None
    ) -> Intervals | None:
        """The `limits` are by default the lowest and the highest targets."""
        tally, rows, time = self.tally, self._unseen_rows(), self._data.time
        rows = rows if np.count_nonzero(rows) >= _FEWEST_WITHOUT_TWINS else self._scored_rows()
        if tally.centre is None or not rows.any():
            return None
        votes = np.maximum(tally.n_trees, 1)[:, None]
        return Intervals.fit(
            (self._learned - tally.finish(self.output, self._data.schema).shares)[rows],
            tally.deviations(votes)[rows],
            1 / votes[rows] - 1 / n_trees,
            tally.centre,
            target_range(self._data) if limits is None else limits,
            None if self._weight is None else self._weight[rows],
            None if time is None else time[rows],
        )


def target_range(data: Dataset) -> NDArray[np.float64]:
    """As (2, targets)."""
    y = data.y if data.weight is None else data.y[data.weight > 0]
    return np.array([y.min(axis=0), y.max(axis=0)])


class Stopper:
    """Decides whether more trees are wanted."""

    def __init__(self, options: Options, rows: str = "out-of-bag") -> None:
        self._options, self._rows = options, rows
        self.is_active = options.stop_error >= 0 or options.patience > 0
        self._best: NDArray[np.float64] | None = None
        self._last_gain = 0

    def reason(self, n_trees: int, scorer: Scorer) -> str | None:
        """Why to stop now, if there is a reason. With several targets, it must hold for all."""
        name, goal = self._options.metric, self._options.stop_error
        if name == "auto":
            score, title, least = scorer.score(), "error", goal
            losses = score.mse if score.error is None else np.array([score.error])
        else:
            metric, judged = METRICS[name], scorer.judged()
            title, least = metric.title, metric.as_loss(goal)
            losses = metric.as_loss(judged.values(name)) if judged else None
        if losses is None or np.isnan(losses).any():
            return None
        if goal >= 0 and (losses <= least).all():
            return f"the {self._rows} {title} reached {goal:g}"
        if self._best is None or (losses < self._best - _WORTHWHILE_GAIN * abs(self._best)).any():
            self._best = losses if self._best is None else np.minimum(losses, self._best)
            self._last_gain = n_trees
        if 0 < self._options.patience <= n_trees - self._last_gain:
            return f"the {self._rows} {title} has levelled off"
        return None
