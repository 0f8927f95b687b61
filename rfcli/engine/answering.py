"""A model's answers to rows that are already matched to its features."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import check_no_infinity
from rfcli.engine.predictor import Predictor, Tally
from rfcli.errors import OptionError, log
from rfcli.model.boosting import NO_RESPONSE
from rfcli.model.calibration import LEVELS
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.options import Voting

_NO_ROWS = np.empty(0, np.intp)


class Answers(NamedTuple):
    values: NDArray[np.float64]  # (rows, outputs): the classes' shares of the vote, or the targets
    half_widths: NDArray[np.float64] | None = None  # of the targets' intervals
    responses: NDArray[np.float64] | None = None  # of boosted trees


class Answerer:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest

    def answer(self, rows: NDArray[Any], jobs: int, level: float | None = None) -> Answers:
        """With a `level`, give intervals too."""
        calibration, n_trees = self.forest.calibration, len(self.forest.trees)
        if level is not None:
            self.check_interval(level)
        tally = self._tally(rows, jobs, calibration.centre if calibration and level else None)
        answers = self._from_sums(tally.sums, n_trees, self._unanswered(rows))
        if calibration and level:
            return Answers(
                answers.values, calibration.half_widths(tally.deviations(n_trees), level)
            )
        return answers

    def winners(self, rows: NDArray[Any], jobs: int) -> NDArray[np.intp]:
        """The place of each row's class. A forest's votes need no scaling for that."""
        votes = (
            self.answer(rows, jobs).values if self.forest.boosting else self._tally(rows, jobs).sums
        )
        return votes.argmax(axis=1)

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
            return np.where(rows >= 3.4028234e38, np.nan, rows)
        if forest.boosting and forest.boosting.transform is not None:
            check_no_infinity(rows)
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

    def _tally(
        self, rows: NDArray[Any], jobs: int, centre: NDArray[np.float64] | None = None
    ) -> Tally:
        tally = Tally(len(rows), self.forest.leaf_schema, centre)
        self.predictor.add_to(tally, self.as_seen(rows), jobs)
        return tally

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
            return Answers(sums / sums.sum(axis=1, keepdims=True))
        means = sums / n_trees
        return Answers(means.astype(np.float32).astype(float) if forest.single_precision else means)
