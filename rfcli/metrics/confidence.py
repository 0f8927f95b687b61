"""How far a metric would move on other rows of the same kind: the delete-a-part jackknife.

The rows are dealt into parts, and the metric is measured without each in turn. A group stays in one
part, and rows with a time form blocks, since neighbours in time have alike errors.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.events import effective_size
from rfcli.metrics.cases import Case, Labels, Weight
from rfcli.metrics.definitions import METRICS
from rfcli.settings.options import MetricName

_PARTS, _PARTS_IN_TIME, _FEWEST_PARTS = 40, 10, 5
_MOST_CELLS = 100_000  # of rows times classes or targets; of more, a sample tells the spread
_FEWEST_ROWS = 5000
_NORMAL = 1.959964  # 95% of a normal distribution lies within so many deviations


class Jackknife:
    def __init__(self, data: Dataset) -> None:
        n_rows, self._weight = len(data.y), data.weight_or_ones
        most_rows = max(_FEWEST_ROWS, _MOST_CELLS // data.schema.n_outputs)
        step = -(-n_rows // most_rows)
        if data.time is not None:  # every block stays, since their differences are what counts
            self._rows, self._share = np.arange(0, n_rows, step), 1.0
            earlier = np.searchsorted(np.sort(data.time), data.time[self._rows])
            part = earlier * _PARTS_IN_TIME // n_rows
        else:
            unit = np.arange(n_rows) if data.group is None else _renumbered(data.group)
            rank = np.argsort(np.random.PCG64(0).random_raw(unit.max() + 1))[unit]
            n_units = int(unit.max()) + 1
            n_taken = max(min(n_units, _PARTS), n_units // step)
            self._rows, self._share = np.flatnonzero(rank < n_taken), n_taken / n_units
            part = rank[self._rows] % _PARTS
        part = _renumbered(part)
        self._without = [self._weight[self._rows] * (part != p) for p in range(part.max() + 1)]

    def intervals(self, case: Case, values: dict[MetricName, float]) -> dict[str, list[float]]:
        """At 95%, around these values of the whole case. They are NaN where too little is known."""
        n_parts, sample = len(self._without), case.rows(self._rows)
        found: dict[str, list[float]] = {name: [math.nan, math.nan] for name in values}
        if n_parts < _FEWEST_PARTS or not all(weight.sum() > 0 for weight in self._without):
            return found
        for name, value in values.items():
            others = np.array([METRICS[name].of(sample, weight) for weight in self._without])
            if np.isfinite([value, *others]).all():
                deviations = (others - others.mean()) * math.sqrt((n_parts - 1) / n_parts)
                error = math.hypot(*deviations.tolist()) * math.sqrt(self._share)
                found[name] = self._around(name, value, error, _student(n_parts - 1), case)
        return found

    def _around(
        self, name: MetricName, value: float, error: float, factor: float, case: Case
    ) -> list[float]:
        metric = METRICS[name]
        if isinstance(case, Labels) and (metric.lowest, metric.highest) == (0, 1):
            if error > 1e-12 and 0 < value < 1:
                return _wilson(value, value * (1 - value) / error**2, factor)
            if 0 <= value <= 1:  # no error in n rows does not prove that there is none
                return _wilson(value, _rows_behind(name, case, self._weight), _NORMAL)
        loss = metric.as_loss(value)
        if name == "cost" or loss <= 0:
            return [value - factor * error, value + factor * error]
        # A loss is skewed, and its logarithm less so.
        ratio = math.exp(min(factor * error / loss, 50))
        ends = (metric.as_loss(loss / ratio), metric.as_loss(loss * ratio))
        return [max(min(ends), metric.lowest), max(ends)]


def _renumbered(values: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.unique(values, return_inverse=True)[1]


def _rows_behind(name: MetricName, case: Labels, weight: Weight) -> float:
    if name in ("error_rate", "accuracy"):
        return effective_size(weight)
    labels = case.predicted if name == "precision" else case.truth
    is_own = name in ("precision", "recall") and case.n_classes == 2
    chosen = [case.positive] if is_own else np.unique(labels).tolist()
    return max(1.0, min(effective_size(weight[labels == label]) for label in chosen))


def _student(degrees: int) -> float:
    """Student's factor for 95%, by the expansion of Cornish and Fisher."""
    z = _NORMAL
    return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)


def _wilson(share: float, n_rows: float, factor: float) -> list[float]:
    pull = factor**2 / n_rows
    middle, reach = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return [max(0.0, (middle - reach) / (1 + pull)), min(1.0, (middle + reach) / (1 + pull))]
