"""Scale AdaBoost's vote to log odds that hold for new events.

The vote estimates half the log odds, but its later trees fit noise, which makes it too sure, and
boosting has no out-of-bag events to tell by how much. That depends mostly on the trees per event.
So a small run, with a part of the events and the same part of the trees, is tested on the rest.
Each side of 0 gets a slope of its own, so that the labels stay and a rare class keeps its rate.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.model.forest import Forest
from rfcli.prediction.answers import Answerer
from rfcli.training.boosting.driver import train_boosted
from rfcli.training.forest.bagging import weights_or_ones
from rfcli.training.holdout import shuffle_units

_PARTS = 4  # so the small run has a sixteenth of the work
_LEAST_TREES, _LEAST_CLASS_EVENTS, _MOST_TESTED = 20, 20, 10_000
_SLOPES, _HALVINGS = (0.01, 100.0), 11


def calibrated(forest: Forest, data: Dataset, jobs: int) -> Forest:
    options = forest.options
    if forest.output.log_odds is None:
        return forest
    if options.trees < _LEAST_TREES or np.bincount(data.y).min() < _LEAST_CLASS_EVENTS:
        return forest
    unit, rank, _ = shuffle_units(data, options.seed)
    is_trained = rank[unit] % _PARTS == 0
    fewer = dataclasses.replace(
        options, trees=options.trees // _PARTS, min_events=-(-options.min_events // _PARTS)
    )
    try:
        small = train_boosted(data.rows(is_trained), fewer, jobs).forest
    except DataError:  # the part lacks a class, or is too small to learn from
        return forest
    weight = weights_or_ones(data, options)

    def votes_on(model: Forest, is_chosen: NDArray[np.bool_]) -> _Votes:
        rows = np.flatnonzero(is_chosen)
        rows, output = rows[:: 1 + len(rows) // _MOST_TESTED], model.output
        responses = np.asarray(Answerer(model).answer(data.x[rows], jobs).responses)
        votes = np.interp(responses, [output.lowest_response, 1], [-1, 1])
        return _Votes(
            votes * output.divisor(len(model.trees)), weight[rows], data.y[rows] == output.signal
        )

    tested, small_own = votes_on(small, ~is_trained), votes_on(small, is_trained)
    own, slopes = votes_on(forest, np.ones(len(data.y), bool)), []
    assert forest.output.log_odds
    for is_positive, steepest in zip((False, True), forest.output.log_odds, strict=True):
        error = tested.side(is_positive).error_rate()
        # The two runs' votes differ in size, by about as much as on their own events.
        sizes = [each.side(is_positive).slope_for(error) for each in (own, small_own)]
        slope = tested.side(is_positive).slope_for(error) * sizes[0] / sizes[1]
        slopes.append(float(f"{min(slope, steepest):.3g}"))
    below, above = slopes
    scaled = dataclasses.replace(forest.output, log_odds=(below, above))
    return dataclasses.replace(forest, output=scaled)


class _Votes(NamedTuple):
    vote: NDArray[np.float64]
    weight: NDArray[np.float64]
    is_signal: NDArray[np.bool_]

    def side(self, is_positive: bool) -> _Votes:
        chosen = (self.vote > 0) == is_positive
        return _Votes(self.vote[chosen], self.weight[chosen], self.is_signal[chosen])

    def error_rate(self) -> float:
        """Of the labels. Without any weight, nothing is known to be wrong."""
        total, is_wrong = self.weight.sum(), (self.vote > 0) != self.is_signal
        return float(self.weight[is_wrong].sum() / total) if total > 0 else 0.0

    def slope_for(self, error_rate: float) -> float:
        """That at which the probabilities foretell this share of wrong labels, by bisection."""
        low, high = _SLOPES
        for _ in range(_HALVINGS):
            slope = math.sqrt(low * high)
            foretold = (1 - np.tanh(slope * np.abs(self.vote) / 2)) / 2
            is_too_sure = (self.weight * (foretold - error_rate)).sum() < 0
            low, high = (low, slope) if is_too_sure else (slope, high)
        return slope
