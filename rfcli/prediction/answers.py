"""A model's answers to rows that are already matched to its features."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import DataError, OptionError, log
from rfcli.kernels.marks import LEAF
from rfcli.model.forest import Forest
from rfcli.model.intervals import LEVELS, Intervals
from rfcli.model.output import NO_RESPONSE, ON_ARRAYS, ArraySteps, Finished, first_largest
from rfcli.notes import listed, quoted
from rfcli.parallel import blocks, count_jobs, map_threads, results_in_order
from rfcli.prediction.predictor import Predictor, Tally
from rfcli.tables.matrix import Matrix, dense, has_missing_value, without_last_column
from rfcli.tables.spelling import label_text

_WALKS_PER_BLOCK = 1 << 19
_SUMS_PER_BLOCK = 1 << 15
_TREES_FOR_BOUNDS = 30


class Answers(NamedTuple):
    values: NDArray[np.float64]  # (rows, outputs): the classes' probabilities, or the targets
    bounds: NDArray[np.float64] | None = None  # (ends, rows, targets), if any were asked for
    responses: NDArray[np.float64] | None = None  # of boosted trees

    @staticmethod
    def of(finished: Finished, schema: Schema) -> Answers:
        values, shares, response = finished
        if values is not shares and schema.classes:
            # Rounding can make two probabilities equal whose shares were not. The class must stay.
            winners = first_largest(shares)
            if len(tied := (first_largest(values) != winners).nonzero()[0]):
                values[tied, winners[tied]] = np.nextafter(values[tied].max(axis=1), 2.0)
        return Answers(values, None, None if response is None else response[:, 0])


def _interleaved(parts: Sequence[tuple[NDArray[np.bool_], Answers]]) -> Answers:
    """From the answers to each of these sets of rows."""
    order = np.argsort(np.concatenate([np.flatnonzero(is_own) for is_own, _ in parts]))
    values, bounds, responses = zip(*(answers for _, answers in parts), strict=True)
    return Answers(
        np.concatenate(values)[order],
        None if bounds[0] is None else np.concatenate(bounds, axis=1)[:, order],
        None if responses[0] is None else np.concatenate(responses)[order],
    )


class Answerer:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest

    def answer(self, rows: Matrix, jobs: int | None, ends: Sequence[float] = ()) -> Answers:
        """With the `ends` of an interval or of quantiles, give those bounds too."""
        if self.forest.folds:
            parts = [(own, model.answer(x, jobs, ends)) for model, own, x in self._by_fold(rows)]
            return _interleaved(parts)
        forest, n_trees = self.forest, self.predictor.packed.n_trees
        if not ends:
            if forest.output.pooling == "median":
                return self._weighted_medians(rows, n_trees, count_jobs(jobs))
            sums = self.predictor.sums(self.as_seen(rows), jobs)
            return self._finish(sums, n_trees, self._unanswered(rows), jobs)
        assert forest.intervals
        tally = Tally(len(rows), forest.output.n_sums(forest.schema), forest.intervals.centre)
        self.predictor.add_to(tally, self.as_seen(rows), count_jobs(jobs))
        means, learned, _ = forest.output.finish(tally.sums, forest.schema, n_trees, ON_ARRAYS)
        offsets = forest.intervals.offsets(tally.deviations(n_trees), ends)
        bounds = forest.output.in_own_units(learned + offsets, ON_ARRAYS)
        limits = forest.intervals.limits
        return Answers(means, bounds if limits is None else bounds.clip(*limits))

    def winners(self, rows: Matrix, jobs: int | None) -> NDArray[Any]:
        """The place of each row's class."""
        if self.forest.boosting or self.forest.output.has_decision or self.forest.folds:
            return self.forest.output.winners(self.answer(rows, jobs).values)
        return self.predictor.winners(self.as_seen(rows), jobs)

    def in_stages(self, rows: Matrix, ends: Sequence[int], jobs: int) -> Iterator[Answers]:
        """The answers of the first few trees, for each of these rising numbers of rounds."""
        if self.forest.folds:
            folds = list(self._by_fold(rows))
            for end in ends:
                stages = (m.in_stages(x, [min(end, m.forest.n_rounds)], jobs) for m, _, x in folds)
                yield _interleaved([(f[1], next(s)) for f, s in zip(folds, stages, strict=True)])
            return
        ends = [end * self.forest.trees_per_round for end in ends]
        schema, output = self.forest.schema, self.forest.output
        if output.pooling == "median":
            yield from (self._weighted_medians(rows, end, jobs) for end in ends)
            return
        tally, seen = Tally(len(rows), output.n_sums(schema)), self.as_seen(rows)
        is_unanswered = self._unanswered(rows)
        for end, trees in zip(ends, self.forest.votes.parts(ends), strict=True):
            Predictor(trees, schema, output).add_to(tally, seen, jobs)
            yield self._finish(tally.sums, end, is_unanswered, jobs)

    def leaves(self, rows: Matrix, jobs: int) -> NDArray[np.int32]:
        return self.predictor.leaves(self.as_seen(rows), jobs)

    def leaf_counts(self, rows: Matrix, jobs: int) -> NDArray[np.float64]:
        """For each leaf, the number of rows that reach it."""
        trees = self.forest.trees

        def add_block(block: slice) -> NDArray[np.float64]:
            nodes = self.leaves(rows[block], 1).ravel()
            return np.bincount(nodes, minlength=len(trees.feature)).astype(np.float64)

        size = 1 + max(_WALKS_PER_BLOCK, len(trees.feature)) // len(trees)
        with results_in_order(add_block, blocks(len(rows), size), jobs) as parts:
            return functools.reduce(np.add, parts)[trees.feature == LEAF]

    def interval_ends(self, level: float) -> list[float]:
        self._intervals("Intervals")
        if not 0 < level <= LEVELS[-1]:
            raise OptionError(
                f"An interval's level must be above 0 and at most {LEVELS[-1]}, not {level}."
            )
        return [-level, level]

    def quantile_ends(self, quantiles: Sequence[float]) -> list[float]:
        if self._intervals("Quantiles").limits is None:
            raise OptionError("This model is from before rfcli had quantiles. Train it again.")
        least = (1 - LEVELS[-1]) / 2
        for quantile in (q for q in quantiles if not abs(2 * q - 1) <= LEVELS[-1] + 1e-12):
            raise OptionError(
                f"A quantile must be from {least:g} to {1 - least:g}, not {quantile:g}."
            )
        return [round(2 * quantile - 1, 12) for quantile in quantiles]

    def _intervals(self, purpose: str) -> Intervals:
        if self.forest.intervals is None:
            raise OptionError(
                f"{purpose} need a regression forest that rfcli has trained with out-of-bag rows."
            )
        if (n_trees := self.forest.n_rounds) < _TREES_FOR_BOUNDS:
            log.warning(
                f"With only {n_trees} trees, the bounds are wider than their levels say. Train"
                f" {_TREES_FOR_BOUNDS} or more."
            )
        return self.forest.intervals

    def as_seen(self, rows: Matrix) -> Matrix:
        """The values that the trees test."""
        output = self.forest.output
        if output.missing_range:
            (low, high), rows = output.missing_range, dense(rows).astype(np.float64, copy=False)
            is_marker = (rows >= low) & (rows <= high)
            if output.nan_goes_right:
                rows = np.where(np.isnan(rows) & ~self.forest.schema.is_categorical(), np.inf, rows)
            return np.where(is_marker, np.nan, rows)
        if output.transforms:
            with np.errstate(over="ignore"):
                return output.transformed(dense(rows).astype(np.float64), ON_ARRAYS)
        return rows

    @functools.cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.forest.votes, self.forest.schema, self.forest.output)

    @functools.cached_property
    def _fold_answerers(self) -> dict[int, Answerer]:
        assert self.forest.folds
        return dict(
            zip(self.forest.folds.values, map(Answerer, self.forest.folds.models), strict=True)
        )

    def _by_fold(self, rows: Matrix) -> Iterator[tuple[Answerer, NDArray[np.bool_], Matrix]]:
        """Each model, which rows are its own, and their features."""
        fold, x = np.asarray(rows[:, rows.shape[1] - 1]), without_last_column(rows)
        for value in fold[~np.isin(fold, list(self._fold_answerers))][:1]:
            raise DataError(
                f"The fold {quoted(self.forest.schema.features[-1].name)} is"
                f" {'missing' if np.isnan(value) else label_text(float(value))} in a row, and"
                f" the model has the folds {listed(list(map(str, self._fold_answerers)))}."
            )
        for value, answerer in self._fold_answerers.items():
            if (is_own := fold == value).any() or not len(fold):
                yield answerer, is_own, x[is_own]

    def _weighted_medians(self, rows: Matrix, n_trees: int, jobs: int) -> Answers:
        """As TMVA's AdaBoostR2 has them, from the first trees."""
        trees, weight = self.forest.trees, self.forest.output.tree_weight
        assert weight is not None
        of_node, medians = np.zeros(len(trees.feature)), np.empty((len(rows), 1))
        of_node[trees.feature == LEAF], places = trees.entry_value, np.arange(n_trees)
        for block in blocks(len(rows), 1 + _WALKS_PER_BLOCK // len(trees)):
            values = of_node[self.leaves(rows[block], jobs)[:, :n_trees]]
            order = np.argsort(values, kind="stable")
            is_below = np.cumsum(weight[order], axis=1) <= weight[:n_trees].sum() / 2
            middle = np.minimum(is_below.sum(axis=1, keepdims=True), n_trees - 1)
            is_near = np.abs(places - middle) <= n_trees // 6
            medians[block, 0] = np.take_along_axis(values, order, 1).mean(axis=1, where=is_near)
        return Answers(self.forest.output.in_own_units(medians, ON_ARRAYS))

    def _unanswered(self, rows: Matrix) -> NDArray[np.bool_] | None:
        if self.forest.output.answers_missing:
            return None
        has_missing = has_missing_value(rows)
        if count := np.count_nonzero(has_missing):
            log.warning(
                f"TMVA's trees have no side for a missing value, so {count} row(s) get its"
                f" response of {NO_RESPONSE:g}, and count as background."
            )
        return has_missing

    def _finish(
        self,
        sums: NDArray[np.float64],
        n_trees: int,
        is_unanswered: NDArray[np.bool_] | None,
        jobs: int | None,
    ) -> Answers:
        schema, output = self.forest.schema, self.forest.output
        if sums.size <= _SUMS_PER_BLOCK or not schema.classes:  # amounts need hardly any work
            steps = ON_ARRAYS if is_unanswered is None else ArraySteps(is_unanswered)
            return Answers.of(output.finish(sums, schema, n_trees, steps), schema)
        return self._finish_in_blocks(sums, n_trees, is_unanswered, count_jobs(jobs))

    def _finish_in_blocks(
        self, sums: NDArray[Any], n_trees: int, is_unanswered: NDArray[np.bool_] | None, jobs: int
    ) -> Answers:
        schema, output = self.forest.schema, self.forest.output
        values = np.empty((len(sums), schema.n_outputs))
        responses = np.empty(len(sums)) if output.has_response else None

        def fill(rows: slice) -> None:
            own = None if is_unanswered is None else is_unanswered[rows]
            values[rows], _, own_responses = self._finish(sums[rows], n_trees, own, 1)
            if responses is not None:
                responses[rows] = own_responses

        map_threads(fill, blocks(len(sums), _SUMS_PER_BLOCK // sums.shape[1]), jobs)
        return Answers(values, None, responses)
