"""A model's answers to rows that are already matched to its features."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import OptionError, log
from rfcli.model.boosting import NO_RESPONSE
from rfcli.model.forest import Forest
from rfcli.model.intervals import LEVELS
from rfcli.model.trees import Trees
from rfcli.parallel import count_jobs
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.settings.options import Voting

_NO_ROWS = np.empty(0, np.intp)


class Answers(NamedTuple):
    values: NDArray[np.float64]  # (rows, outputs): the classes' shares of the vote, or the targets
    half_widths: NDArray[np.float64] | None = None  # of the targets' intervals
    responses: NDArray[np.float64] | None = None  # of boosted trees


class Answerer:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest

    def answer(self, rows: NDArray[Any], jobs: int | None, level: float | None = None) -> Answers:
        """With a `level`, give intervals too."""
        calibration, n_trees = self.forest.calibration, self.predictor.packed.n_trees
        if level is None:
            sums = self.predictor.sums(self.as_seen(rows), jobs)
            return self._from_sums(sums, n_trees, self._unanswered(rows))
        self.check_interval(level)
        assert calibration
        tally = Tally(len(rows), self.forest.schema, calibration.centre)
        self.predictor.add_to(tally, self.as_seen(rows), count_jobs(jobs))
        means = self._from_sums(tally.sums, n_trees, _NO_ROWS).values
        return Answers(means, calibration.half_widths(tally.deviations(n_trees), level))

    def winners(self, rows: NDArray[Any], jobs: int | None) -> NDArray[Any]:
        """The place of each row's class."""
        if self.forest.boosting:
            return self.answer(rows, jobs).values.argmax(axis=1)
        return self.predictor.winners(self.as_seen(rows), jobs)

    def in_stages(
        self, rows: NDArray[Any], ends: Sequence[int], jobs: int, voting: Voting | None = None
    ) -> Iterator[Answers]:
        """The answers of the first few trees, for each of these rising numbers."""
        tally, seen = Tally(len(rows), self.forest.leaf_schema), self.as_seen(rows)
        unanswered = self._unanswered(rows)
        for end, trees in zip(ends, self.forest.weighted_trees.parts(ends), strict=True):
            self._predictor_of(trees, voting).add_to(tally, seen, jobs)
            yield self._from_sums(tally.sums, end, unanswered)

    def leaves(self, rows: NDArray[Any], jobs: int) -> NDArray[np.int32]:
        return self.predictor.leaves(self.as_seen(rows), jobs)

    def check_interval(self, level: float) -> None:
        if self.forest.calibration is None:
            raise OptionError(
                "Intervals need a regression forest that rfcli has trained with out-of-bag rows."
            )
        if not 0 < level <= LEVELS[-1]:
            raise OptionError(
                f"An interval's level must be above 0 and at most {LEVELS[-1]}, not {level}."
            )

    def as_seen(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The values that the trees test."""
        forest = self.forest
        if forest.float32_max_is_missing:
            (low, high), rows = forest.marker_range, rows.astype(np.float64, copy=False)
            is_marker = (rows >= low) & (rows <= high)
            if forest.nan_goes_right:
                rows = np.where(np.isnan(rows) & ~forest.schema.is_categorical(), np.inf, rows)
            return np.where(is_marker, np.nan, rows)
        if forest.boosting and forest.boosting.transform is not None:
            singles = rows.clip(-3.4e38, 3.4e38).astype(np.float32)  # as TMVA reads them
            return np.einsum("ij,kj->ik", singles.astype(np.float64), forest.boosting.transform)
        return rows

    def _predictor_of(self, trees: Trees, voting: Voting | None = None) -> Predictor:
        """For some of the model's `weighted_trees`."""
        forest = self.forest
        return Predictor(
            trees, forest.leaf_schema, voting or forest.options.voting, forest.single_precision
        )

    @functools.cached_property
    def predictor(self) -> Predictor:
        return self._predictor_of(self.forest.weighted_trees)

    def _unanswered(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        if self.forest.boosting is None or self.forest.boosting.answers_missing:
            return _NO_ROWS
        if len(found := np.flatnonzero(np.isnan(rows).any(axis=1))):
            log.warning(
                f"TMVA's trees have no side for a missing value, so {len(found)} row(s) get its"
                f" response of {NO_RESPONSE:g}, and count as background."
            )
        return found

    def _from_sums(
        self, sums: NDArray[np.float64], n_trees: int, unanswered: NDArray[np.intp]
    ) -> Answers:
        forest = self.forest
        if forest.boosting:
            responses = forest.boosting.responses(sums[:, 0], forest.options, n_trees)
            responses[unanswered] = NO_RESPONSE
            return Answers(forest.boosting.shares(responses, forest.options), None, responses)
        if forest.schema.classes:
            return Answers(sums / np.add.reduce(sums, 1, keepdims=True))
        means = sums / n_trees
        return Answers(means.astype(np.float32).astype(float) if forest.single_precision else means)
