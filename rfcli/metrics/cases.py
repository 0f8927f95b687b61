"""One column's truths beside the answers to them. What a metric needs of each row is kept here, so
that measuring again under other weights costs little."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.model.output import Output
from rfcli.model.task import SeveralLabels
from rfcli.settings.options import Options

type Weight = NDArray[np.float64]
# A wrong answer given with certainty costs this probability's logarithm, not infinity.
_LEAST_PROBABILITY = 1e-15


def mean(values: Any, weight: Weight) -> float:
    return np.einsum("r,r->", values, weight) / weight.sum()


def _ranks(values: NDArray[np.float64]) -> NDArray[np.int32]:
    """Among the distinct values. `np.unique` takes twice the memory for that."""
    order, ranks = np.argsort(values), np.zeros(len(values), np.int32)
    values = values[order]
    ranks[order[1:]] = np.cumsum(values[1:] != values[:-1], dtype=np.int32)
    return ranks


@dataclass(frozen=True)
class Labels:
    truth: NDArray[Any]  # places among the classes; those past them, the model never predicts
    predicted: NDArray[Any]
    shares: NDArray[np.float64]  # (rows, classes)
    positive: int = 1  # if there are two classes
    costs: NDArray[np.float64] | None = None  # (true, predicted)

    @property
    def n_classes(self) -> int:
        return self.shares.shape[1]

    @functools.cached_property
    def is_wrong(self) -> NDArray[np.bool_]:
        return np.asarray(self.truth != self.predicted)

    @functools.cached_property
    def of_truth(self) -> NDArray[np.float64]:
        """The probability that each row's own class got."""
        own = self.shares[np.arange(len(self.truth)), self.truth % self.n_classes]
        return np.where(self.truth < self.n_classes, own, 0.0)

    @functools.cached_property
    def log_losses(self) -> NDArray[np.float64]:
        return np.abs(np.log(np.maximum(self.of_truth, _LEAST_PROBABILITY)))

    @functools.cached_property
    def squared_errors(self) -> NDArray[np.float64]:
        """Summed over the classes. Of two, one mirrors the other, and is not counted again."""
        squares = np.einsum("rc,rc->r", self.shares, self.shares) - 2 * self.of_truth + 1
        return np.maximum(squares, 0.0) / (2 if self.n_classes == 2 else 1)

    @functools.cached_property
    def row_costs(self) -> NDArray[np.float64]:
        """A label that the model lacks costs as much as its dearest error."""
        assert self.costs is not None
        known = self.costs[self.truth % self.n_classes, self.predicted]
        return np.where(self.truth < self.n_classes, known, self.costs.max())

    @functools.cached_property
    def _cells(self) -> dict[int, NDArray[np.int32]]:
        return {}

    def by_probability(self, label: int, weight: Weight) -> tuple[Weight, Weight]:
        """The weights of this class and of the others, at each of its probabilities from the
        highest down."""
        if label not in self._cells:
            ranks = _ranks(-self.shares[:, label])
            self._cells[label] = 2 * ranks + (self.truth != label)
        cells = self._cells[label]
        totals: Any = np.bincount(cells, weight, int(cells.max() | 1) + 1)
        return totals[::2], totals[1::2]

    @functools.cached_property
    def _last_totals(self) -> list[Any]:
        """Several metrics in a row ask for those of the same weights."""
        return [None, None]

    def totals(self, weight: Weight) -> tuple[Weight, Weight, Weight]:
        """For each class: the weight that has it, that gets it, and that gets it rightly."""
        if self._last_totals[0] is not weight:
            size = max(self.n_classes, int(self.truth.max()) + 1)
            right = np.bincount(self.truth, weight * ~self.is_wrong, size)
            true, got = (np.bincount(own, weight, size) for own in (self.truth, self.predicted))
            self._last_totals[:] = weight, (true, got, right)
        return self._last_totals[1]

    def guessed(self, weight: Weight) -> tuple[Labels, Weight]:
        """Without features: the classes' shares, and the commonest or else the cheapest label.

        All rows of a class then fare alike, so one with their total weight stands for them.
        """
        totals, truth = self.totals(weight)[0], np.flatnonzero(np.bincount(self.truth))
        shares = np.maximum(totals[: self.n_classes], 0) / np.maximum(totals, 0).sum()
        label = shares.argmax() if self.costs is None else (shares @ self.costs).argmin()
        answers = np.full(len(truth), label), np.broadcast_to(shares, (len(truth), self.n_classes))
        return Labels(truth, *answers, self.positive, self.costs), totals[truth]

    def rows(self, chosen: NDArray[Any]) -> Labels:
        parts = self.truth[chosen], self.predicted[chosen], self.shares[chosen]
        return Labels(*parts, self.positive, self.costs)


@dataclass(frozen=True)
class Amounts:
    truth: NDArray[np.float64]
    predicted: NDArray[np.float64]
    levels: NDArray[np.float64]  # of the quantiles
    quantiles: NDArray[np.float64]  # (levels, rows); the prediction, unless others were asked for

    @functools.cached_property
    def errors(self) -> NDArray[np.float64]:
        return self.predicted - self.truth

    @functools.cached_property
    def pinball_losses(self) -> NDArray[np.float64]:
        """As (levels, rows)."""
        excess = self.truth - self.quantiles
        return np.asarray(excess * (self.levels[:, None] - (excess < 0)))

    def guessed(self, weight: Weight) -> tuple[Amounts, Weight]:
        """Without features: the mean, and the quantiles of all rows."""
        means = np.full(len(self.truth), mean(self.truth, weight))
        weights = None if weight.min() == weight.max() else weight
        found = np.quantile(self.truth, self.levels, weights=weights, method="inverted_cdf")
        quantiles = np.broadcast_to(found[:, None], self.quantiles.shape)
        return replace(self, predicted=means, quantiles=quantiles), weight

    def rows(self, chosen: NDArray[Any]) -> Amounts:
        parts = self.truth[chosen], self.predicted[chosen]
        return Amounts(*parts, self.levels, self.quantiles[:, chosen])


type Case = Labels | Amounts


def cases_of(
    data: Dataset, answers: NDArray[np.float64], output: Output, options: Options, positive: int
) -> list[Case]:
    """One for each target or column of labels."""
    if data.schema.classes:
        return [Labels(data.y, output.winners(answers), answers, positive, output.costs)]
    if spans := data.schema.label_spans:
        task = SeveralLabels(spans)
        columns = zip(task.truths(data.y).T, task.winners(answers).T, spans, strict=True)
        return [Labels(truth, predicted, answers[:, span]) for truth, predicted, span in columns]
    level = np.array([options.quantile if options.loss == "quantile" else 0.5])
    targets = zip(data.y.T, answers.T, strict=True)
    return [Amounts(truth, predicted, level, predicted[None]) for truth, predicted in targets]
