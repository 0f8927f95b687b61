"""Follow the loss on rows that the trees do not see, and tell when more trees no longer help."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.model.boosting import Validation
from rfcli.model.trees import Trees
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.training.boosting.plan import Plan
from rfcli.training.holdout import shuffle_units

# One of so many parts is set aside. With few rows, several are in turn, since one tells little.
N_PARTS = 6
_FOLDS_BELOW_ROWS = {1500: 4, 6000: 2}
_PATIENCE = 50
# Between two looks at the loss, the learning rates add up to about this.
_RATE_PER_LOOK, _MOST_ROUNDS_PER_LOOK = 1.0, 10
_LOOKS_PER_WIDENING = 15  # in a long run, looks are a fifteenth of its length apart
# A fall is a reason to go on if it is the first share of the loss or of its whole fall so far, and
# the second share of that whole fall. Outliers can add a part to the loss that never falls.
_LEAST_FALL, _LEAST_OF_WHOLE_FALL = 1e-3, 3e-5


class Judge:
    """The loss of a growing model on some rows."""

    def __init__(self, plan: Plan, data: Dataset) -> None:
        assert plan.loss
        self._plan, self._loss, self._x, self._truth = plan, plan.loss, data.x, plan.truth_of(data)
        if not self._truth.weight.sum() > 0:
            raise DataError("The validation rows have no positive weight.")
        self.n_rows, self._tally = len(data.y), Tally(len(data.y), plan.n_outputs)
        self._units: NDArray[np.float64] | float = 1.0
        if plan.data.schema.n_targets > 1:  # each counts alike, whatever its scale
            at_start = self._means(self._tally.sums + plan.start)
            self._units = np.where(at_start > 0, at_start, 1.0)

    def loss_with(self, trees: Trees) -> float:
        """After adding these whole rounds."""
        if len(trees):
            output = self._plan.output(np.ones(len(trees)))
            Predictor(trees, self._plan.data.schema, output).add_to(self._tally, self._x, 1)
        return float((self._means(self._tally.sums) / self._units).mean())

    def _means(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        weight = self._truth.weight
        return np.einsum("r,ro->o", weight, self._loss.values(self._truth, scores)) / weight.sum()


class Curve:
    """The loss against the number of rounds."""

    def __init__(self, plan: Plan, n_rows: int, is_set_aside: bool) -> None:
        self._plan, self._n_rows, self._is_set_aside = plan, n_rows, is_set_aside
        self._points: dict[int, float] = {}
        self.best, self._patience = 0, plan.options.patience or _PATIENCE

    def looks(self, after: int = 0) -> Iterator[int]:
        """The numbers of rounds at which to `add` the loss. They end once the best is long past."""
        options, most = self._plan.options, self._plan.most_rounds
        step = int(min(max(_RATE_PER_LOOK / options.shrinkage, 1), _MOST_ROUNDS_PER_LOOK))
        step = min(step, options.patience or step)
        n_rounds = after
        while n_rounds < most:
            n_rounds = min(n_rounds + step * (1 + n_rounds // (_LOOKS_PER_WIDENING * step)), most)
            yield n_rounds
            if options.stops_early and n_rounds - self.best >= self._patience:
                return

    def add(self, n_rounds: int, loss: float) -> None:
        gap = n_rounds - next(reversed(self._points), 0)
        self._points[n_rounds] = loss
        least, first = self._points.get(self.best, np.inf), next(iter(self._points.values()))
        whole = max(0.0, first - loss)
        fall = max(_LEAST_FALL * min(abs(loss), whole), _LEAST_OF_WHOLE_FALL * whole)
        if not self.best or loss < least - fall * max(1.0, gap / self._patience):
            self.best = n_rounds

    @property
    def reason(self) -> str:
        """For stopping where it did."""
        rows = f"{self._n_rows} {'rows set aside' if self._is_set_aside else 'validation rows'}"
        if self.best == self._plan.most_rounds:
            return (
                f"no more were allowed, though the {self._plan.measure} of {rows} was still falling"
            )
        return f"the {self._plan.measure} of {rows} stopped falling at {self.best}"

    @property
    def validation(self) -> Validation:
        losses = tuple(float(f"{loss:.6g}") for loss in self._points.values())
        return Validation(
            self._n_rows,
            self._is_set_aside,
            self._plan.measure,
            tuple(self._points),
            losses,
            self.best,
        )


def rows_to_set_aside(
    data: Dataset, seed: int, twins: NDArray[np.uint64] | None
) -> list[NDArray[np.bool_]]:
    """For each trial run: a part of each class or, with groups, of those.

    Rows with the same hash in `twins` stay together, unless that is 0 or the data has groups.
    """
    if data.group is None and twins is not None:
        data = dataclasses.replace(
            data, group=np.where(twins, twins.view(np.intp), np.arange(len(twins)))
        )
    unit, rank, sizes = shuffle_units(data, seed)
    n_parts, weight = min(N_PARTS, sizes.max()), data.weight_or_ones
    n_folds = max([1, *(n for most, n in _FOLDS_BELOW_ROWS.items() if len(unit) < most)])
    # The last parts are taken, which a class of very few rows does not reach.
    part = np.where(sizes > 1, n_parts - 1 - rank % n_parts, -1)[unit]
    folds = (part == fold for fold in range(min(n_folds, n_parts)))
    return [is_aside for is_aside in folds if weight[is_aside].any() and weight[~is_aside].any()]
