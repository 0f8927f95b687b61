"""Follow the loss on rows that the trees do not see, and tell when more trees no longer help."""

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.model.trees import Trees
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.training.boosting.plan import Plan
from rfcli.training.holdout import shuffle_units

_SET_ASIDE_SHARE = 0.15
_PATIENCE = 50
# Between two looks at the loss, the learning rates add up to about this.
_RATE_PER_LOOK, _MOST_ROUNDS_PER_LOOK = 0.5, 10
# A smaller fall is no reason to go on.
_LEAST_FALL = 1e-4


class Curve:
    def __init__(self, plan: Plan, data: Dataset) -> None:
        assert plan.loss
        self._plan, self._loss, self._x, self._truth = plan, plan.loss, data.x, plan.truth_of(data)
        self._tally = Tally(len(data.y), plan.n_outputs)
        self.rounds_per_look = int(min(max(_RATE_PER_LOOK / plan.options.shrinkage, 1), _MOST_ROUNDS_PER_LOOK))
        self.trees: list[int] = []
        self.losses: list[float] = []
        self.best, self._least = 0, np.inf
        self._units: NDArray[np.float64] | float = 1.0
        if plan.data.schema.n_targets > 1:  # each counts alike, whatever its scale
            at_start = self._means(self._tally.sums + plan.start)
            self._units = np.where(at_start > 0, at_start, 1.0)

    def add(self, trees: Trees) -> None:
        """Whole rounds."""
        plan = self._plan
        output = plan.output(np.ones(len(trees)))
        Predictor(trees, plan.data.schema, output).add_to(self._tally, self._x, 1)
        self.trees.append(len(trees) // plan.n_outputs + (self.trees[-1] if self.trees else 0))
        self.losses.append(loss := float((self._means(self._tally.sums) / self._units).mean()))
        if not self.best or loss < self._least - _LEAST_FALL * abs(self._least):
            self.best, self._least = self.trees[-1], loss

    @property
    def is_past_best(self) -> bool:
        return self.trees[-1] - self.best >= (self._plan.options.patience or _PATIENCE)

    def _means(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        weight = self._truth.weight
        return np.einsum("r,ro->o", weight, self._loss.values(self._truth, scores)) / weight.sum()


def set_aside(data: Dataset, seed: int) -> NDArray[np.bool_]:
    """A share of each class or, with groups, of those."""
    unit, rank, sizes = shuffle_units(data, seed)
    return (rank < np.minimum(np.rint(_SET_ASIDE_SHARE * sizes), sizes - 1))[unit]
