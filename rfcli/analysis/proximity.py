"""How often rows share a leaf, without ever holding all pairs."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import OptionError
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import Study, some_rows
from rfcli.kernels.analysis.proximity import Members, Neighbours, list_members, list_neighbours
from rfcli.parallel import blocks, map_threads, map_with_progress, starts_of
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import ProximityKind
from rfcli.training.forest.bagging import training_weights

MOST_PAIRS = 200_000_000
_MOST_MAPPED_ROWS = 1000
# Ctrl-C waits for a call to end. A row in large leaves has many neighbours to visit.
_MOST_ROWS_PER_CALL, _VISITS_PER_CALL = 2048, 50_000_000


class Proximities:
    """The leaves of a study's rows, and the rows of each leaf."""

    def __init__(self, study: Study, kind: ProximityKind) -> None:
        forest, data, self.jobs = study.forest, study.data, study.jobs
        if forest.boosting:
            raise OptionError(
                "Proximities need a random forest. Boosted trees' leaves are too large."
            )
        n_rows, n_trees = len(data.x), len(forest.trees)
        labels = data.y if data.schema.classes else np.zeros(n_rows, np.int32)
        self.leaves = Answerer(forest).leaves(data.x, self.jobs)
        self._by_tree = np.ascontiguousarray(self.leaves.T)
        self._roots = starts_of(forest.trees.tree_size)
        # Rows that follow each other in this order have much the same neighbours.
        self.order = np.lexsort((self._by_tree[0], labels)).astype(np.int32)
        copies = asks = np.ones((n_trees, n_rows), np.uint8)
        weight, scale = np.ones(n_rows), np.ones(self._roots[-1])
        if kind != "original":
            copies = asks = (study.copies == 0).view(np.uint8)
        self.asks, self.divisors = asks, asks.sum(axis=0, dtype=np.float64) * (kind != "oob")
        if kind == "gap":
            copies, trained = study.copies, training_weights(data, forest.options)
            weight = weight if trained is None else np.ascontiguousarray(trained)
            is_leaf, factors = forest.trees.feature < 0, np.ones(len(scale))
            factors[is_leaf] = forest.trees.leaf_factors()
            scale[is_leaf] = factors[is_leaf] / forest.trees.leaf_weight
            if forest.trees.is_weighted:  # as in a prediction, a tree counts by its leaf's factor
                pairs = zip(self._by_tree, asks, strict=True)
                self.divisors = np.sum([factors[nodes] * is_asked for nodes, is_asked in pairs], 0)
        self.shared = Neighbours(
            n_rows=n_rows,
            n_trees=n_trees,
            n_nodes=len(scale),
            leaves=self.leaves,
            copies=np.ascontiguousarray(copies.T),
            asks=np.ascontiguousarray(asks.T),
            weight=weight,
            labels=np.ascontiguousarray(labels),
            scale=scale,
            sources=self.members(copies),
            sums=np.empty(0),
            found=np.empty(0, np.int32),
        )

    def members(self, copies: NDArray[np.uint8]) -> Members:
        n_trees, n_rows = copies.shape
        found = Members(
            start=np.zeros(self._roots[-1], np.int64),
            end=np.zeros(self._roots[-1], np.int64),
            rows=np.empty(copies.size, np.int32),
            copies=np.empty(copies.size, np.uint8),
        )

        def list_tree(tree: int) -> None:
            list_members(
                self._by_tree[tree], copies[tree], self.order, n_rows, self._roots, tree, found
            )

        map_threads(list_tree, range(n_trees), self.jobs)
        return found

    def in_blocks[Part](self, work: Callable[[Neighbours, slice], Part], count: int) -> list[Part]:
        """Call `work` on all threads, with scratch of its own and a part of `range(count)`."""
        n_rows = self.shared.n_rows

        def call(block: slice) -> Part:
            scratch: dict[str, Any] = {
                "sums": np.zeros(n_rows),
                "found": np.empty(n_rows + 1, np.int32),
            }
            return work(dataclasses.replace(self.shared, **scratch), block)

        sizes = self.shared.sources.end - self.shared.sources.start
        most_visits = max(1, int(np.maximum.reduceat(sizes, self._roots[:-1]).sum()))
        size = min(_MOST_ROWS_PER_CALL, 1 + _VISITS_PER_CALL // most_visits)
        return list(map_with_progress("Comparing rows", call, blocks(count, size), self.jobs))

    def of_rows(self, rows: NDArray[np.intp], most: int) -> tuple[NDArray[Any], ...]:
        """Rows, others and their proximities: all above 0, or each row's `most` nearest."""
        n_pairs = 0

        def work(job: Neighbours, block: slice) -> tuple[NDArray[Any], ...]:
            nonlocal n_pairs
            others, values = np.empty(job.n_rows + 1, np.int32), np.empty(job.n_rows + 1)
            parts = []
            for row in rows[block].tolist():
                count = list_neighbours(job, row, self.divisors[row], most, others, values)
                kept = np.arange(count) if most else np.argsort(others[:count])
                parts.append((np.full(count, row, np.int32), others[kept], values[kept]))
                if (n_pairs := n_pairs + count) > MOST_PAIRS:
                    raise OptionError(
                        f"There are over {MOST_PAIRS:,} pairs. Ask for the nearest few."
                    )
            return tuple(map(np.concatenate, zip(*parts, strict=True)))

        # Each column's pieces are freed before the next is joined.
        columns = list(zip(*self.in_blocks(work, len(rows)), strict=True))
        return tuple(np.concatenate(columns.pop(0)) for _ in range(3))


def proximity(
    study: Study, kind: ProximityKind, pair: tuple[int, int] | None, nearest: int, dense: bool
) -> Result:
    """Without a `pair`, each row's `nearest`; 0 stands for all."""
    numbers, n_rows = study.data.numbers, len(study.data.x)
    if dense and n_rows**2 > MOST_PAIRS:
        raise OptionError(f"A dense matrix may have {int(MOST_PAIRS**0.5):,} rows at most.")
    if absent := [number for number in pair or () if number not in numbers]:
        raise OptionError(
            f"Row {absent[0]} is not in use: it is past the end, has no label, or is held out."
            " Rows count from 0."
        )
    found = Proximities(study, kind)
    summary: dict[str, Any] = {"kind": kind, "rows": n_rows}
    if pair:
        first, second = np.searchsorted(numbers, pair)
        _, others, values = found.of_rows(np.array([first]), 0)
        n_trees = (found.asks[:, first] & found.asks[:, second if kind == "oob" else first]).sum()
        summary["proximity"] = values[others == second].sum() if n_trees else np.nan
        rows = np.array([first])
        others = np.array([second])
        values = np.array([summary["proximity"]])
    else:
        rows, others, values = found.of_rows(np.arange(n_rows), min(nearest, n_rows))
    table: dict[str, Any] = {"row": rows, "other": others, "proximity": values}
    if study.data.row_numbers is not None:
        table |= {name: numbers.astype(np.int32)[table[name]] for name in ("row", "other")}
    if dense:
        matrix = np.zeros((n_rows, n_rows))
        matrix[rows, others] = values
        table = {"row": numbers} | dict(zip(map(str, numbers), matrix.T, strict=True))
    mapped = some_rows(n_rows, _MOST_MAPPED_ROWS)
    is_mapped = np.isin(np.arange(n_rows), mapped)
    return Result(
        "proximity",
        summary,
        table,
        {"leaves": found.leaves[mapped], "data": study.data.rows(is_mapped)},
    )


def scale_to_plane(leaves: NDArray[np.int32]) -> NDArray[np.float64]:
    """Classical scaling, with 1 - the original proximity as the squared distance."""
    shared = np.zeros((len(leaves), len(leaves)))
    for tree in leaves.T:
        shared += tree[:, None] == tree
    centred = shared - shared.mean(axis=0) - shared.mean(axis=1, keepdims=True) + shared.mean()
    sizes, axes = np.linalg.eigh(centred / (2 * leaves.shape[1]))
    return (axes * np.sqrt(np.maximum(sizes, 0)))[:, [-1, -min(2, len(sizes))]]
