"""Follow the loss on rows that the trees do not see, and tell when more trees no longer help."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.metrics.judged import Judged
from rfcli.model.boosting import Validation
from rfcli.model.output import ON_ARRAYS
from rfcli.model.trees import Trees
from rfcli.prediction.answers import Answers
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.training.boosting.plan import Plan
from rfcli.training.folds import latest_rows
from rfcli.training.holdout import shuffle_units, with_twins_grouped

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
_TIE_BREAK, _UNDEFINED = 1e-7, 1e6


class Judge:
    """The loss of a growing model on some rows."""

    def __init__(self, plan: Plan, data: Dataset) -> None:
        assert plan.loss
        self._plan, self._loss, self._data, self._truth = plan, plan.loss, data, plan.truth_of(data)
        self._output = plan.output(np.ones(1))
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
            predictor = Predictor(trees, self._data.schema, self._output)
            predictor.add_to(self._tally, self._data.x, 1)
        loss = float((self._means(self._tally.sums) / self._units).mean())
        if (metric := self._plan.options.metric) == "auto":
            return loss
        # On rare events, a metric of the labels stands still until the first of them is found.
        of_metric = min(self.judged(self.scores()).loss(metric), _UNDEFINED)
        return of_metric * (1 + _TIE_BREAK * loss / (1 + abs(loss)))

    def scores(self) -> NDArray[np.float64]:
        """Of the rounds so far."""
        return self._tally.sums.copy()

    def judged(self, scores: NDArray[np.float64]) -> Judged:
        schema = self._data.schema
        answers = Answers.of(self._output.finish(scores, schema, 1, ON_ARRAYS), schema).values
        return Judged(self._data, answers, self._output, self._plan.options)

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
    """For each trial run: the latest rows, or a part of each class or, with groups, of those."""
    weight = data.weight_or_ones
    if data.time is not None:
        is_aside = latest_rows(data.time, 1 / N_PARTS)
        return [is_aside] if weight[is_aside].any() and weight[~is_aside].any() else []
    data = with_twins_grouped(data, twins)
    unit, rank, sizes = shuffle_units(data, seed)
    n_parts = min(N_PARTS, sizes.max())
    n_folds = max([1, *(n for most, n in _FOLDS_BELOW_ROWS.items() if len(unit) < most)])
    # The last parts are taken, which a class of very few rows does not reach.
    part = np.where(sizes > 1, n_parts - 1 - rank % n_parts, -1)[unit]
    folds = (part == fold for fold in range(min(n_folds, n_parts)))
    return [is_aside for is_aside in folds if weight[is_aside].any() and weight[~is_aside].any()]
