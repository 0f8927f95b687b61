"""Follow the loss on rows that the trees do not see, and tell when more trees no longer help."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.model.boosting import Validation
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
        if not self._truth.weight.sum() > 0:
            raise DataError("The validation rows have no positive weight.")
        self._tally = Tally(len(data.y), plan.n_outputs)
        self.rounds_per_look = int(
            min(max(_RATE_PER_LOOK / plan.options.shrinkage, 1), _MOST_ROUNDS_PER_LOOK)
        )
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

    @property
    def reason(self) -> str:
        """For keeping the best number of trees."""
        loss = f"the {self._loss.title} of {len(self._x)} validation rows"
        if self.is_past_best:
            return f"{self.trees[-1] - self.best} more did not lower {loss}"
        return f"{loss} is lowest there, of the {self.trees[-1]} that were allowed"

    @property
    def validation(self) -> Validation:
        losses = tuple(float(f"{loss:.6g}") for loss in self.losses)
        return Validation(
            len(self._x),
            self._plan.is_left_out is not None,
            self._plan.measure,
            tuple(self.trees),
            losses,
        )

    def _means(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        weight = self._truth.weight
        return np.einsum("r,ro->o", weight, self._loss.values(self._truth, scores)) / weight.sum()


def set_aside(data: Dataset, seed: int, twins: NDArray[np.uint64] | None) -> NDArray[np.bool_]:
    """A share of each class or, with groups, of those."""
    if data.group is None and twins is not None:
        data = dataclasses.replace(
            data, group=np.where(twins, twins.view(np.intp), np.arange(len(twins)))
        )
    unit, rank, sizes = shuffle_units(data, seed)
    is_aside = (rank < np.minimum(np.rint(_SET_ASIDE_SHARE * sizes), sizes - 1))[unit]
    if not (data.weight_or_ones[is_aside].any() and data.weight_or_ones[~is_aside].any()):
        raise DataError("No rows can be set aside.")
    return is_aside
