"""Rows that are far from the others of their class, after Breiman and Cutler."""

import numpy as np
from numpy.typing import NDArray

from rfcli.analysis.proximity import Proximities
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import Study
from rfcli.kernels.analysis.proximity import Neighbours, square_large_leaf, square_small_leaves
from rfcli.parallel import map_threads
from rfcli.settings.options import ProximityKind

_GUARD = 1e-5  # the original's
# Above this many sources for each tree, a leaf costs less by pairs of trees than by pairs of rows.
LARGE_LEAF_PER_TREE = 3
_PARTS = 16  # fixed, so that the sums are the same for any number of threads


def outliers(study: Study) -> Result:
    data = study.data
    kind: ProximityKind = "gap" if study.basis == "out-of-bag" else "original"
    found = Proximities(study, kind)
    squares = _sums_of_squares(found) / np.square(np.where(found.divisors, found.divisors, np.nan))
    squares -= kind == "original"  # the row itself
    raw, score = len(squares) / (_GUARD + np.maximum(squares, 0)), np.full(len(squares), np.nan)
    _part_lone_rows(found, np.flatnonzero(squares <= 0), raw)
    labels = np.where(np.isnan(raw), -1, found.shared.labels)
    for label in np.unique(labels[labels >= 0]):
        rows = labels == label
        excess = raw[rows] - np.median(raw[rows])
        score[rows] = np.maximum(0, excess / (_GUARD + np.abs(excess).mean()))
    table = {"row": data.numbers, "score": score, "raw": raw}
    table |= {"label": data.labels} if data.schema.classes else {}
    return Result("outliers", study.facts() | {"kind": kind}, table)


def _part_lone_rows(found: Proximities, rows: NDArray[np.intp], raw: NDArray[np.float64]) -> None:
    """Rows that never meet their class would all tie at the highest value. That is raised, to at
    most twice itself, by the size of the leaves in which they meet only other classes."""
    sizes, asks = found.shared.sources.end - found.shared.sources.start, found.asks[:, rows].T
    mean_size = (sizes[found.leaves[rows]] * asks).sum(axis=1) / asks.sum(axis=1)
    raw[rows] *= 1 + np.log1p(mean_size) / np.log1p(len(raw))


def _sums_of_squares(found: Proximities) -> NDArray[np.float64]:
    """Of each row's proximities to its class, before they are divided by its trees."""
    shared = found.shared
    largest, squares = LARGE_LEAF_PER_TREE * shared.n_trees, np.empty(shared.n_rows)

    def square_small(job: Neighbours, block: slice) -> None:
        square_small_leaves(job, block.start, block.stop, found.order, largest, squares)

    found.in_blocks(square_small, shared.n_rows)
    is_large = shared.sources.end - shared.sources.start > largest
    if not is_large.any():
        return squares
    askers, factor = found.members(found.asks), shared.scale * (2 - is_large)

    def square_large(leaves: NDArray[np.intp]) -> NDArray[np.float64]:
        scratch, more = np.zeros(len(factor)), np.zeros(shared.n_rows)
        for leaf in leaves.tolist():
            square_large_leaf(shared, askers, leaf, factor, scratch, more)
        return more

    parts = np.array_split(np.flatnonzero(is_large), _PARTS)
    return sum(map_threads(square_large, parts, found.jobs), squares)
