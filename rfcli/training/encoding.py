"""Prepare a data set for the grower, once for all trees."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, with_infinities_nearby
from rfcli.kernels import encode, ranking
from rfcli.kernels.forest.state import Targets
from rfcli.kernels.runtime.memory import ELEMENT_TYPES
from rfcli.kernels.structs import PADDING, Columns
from rfcli.model.trees import starts_of
from rfcli.parallel import blocks, map_threads

# Columns are ranked in blocks of about this many cells.
_BLOCK_CELLS = 1 << 20
# Smaller jobs are over before a thread has started.
_CELLS_PER_JOB = 1 << 14
# Rough sizes of the cache that a core has to itself, and of its part of the shared one.
_CACHE_BYTES = 1 << 19
_SHARED_CACHE_BYTES = 1 << 23
_CACHE_LINE = 64
# A column is sparse if this share of its rows has the lowest value.
_SPARSE_SHARE = 0.4
_CODE_TYPES = {1: np.uint8, 2: np.uint16, 4: np.uint32}


class _Ranked(NamedTuple):
    """Some neighbouring columns."""

    codes: list[NDArray[np.uint8]]
    width: NDArray[np.int64]
    values: NDArray[np.float64]
    n_distinct: NDArray[np.int64]
    sparse: NDArray[np.bool_]
    has_missing: NDArray[np.bool_]


def encode_targets(data: Dataset, weight: NDArray[np.float64] | None, normalize: bool) -> Targets:
    n_rows, no_ints, no_floats = len(data.y), np.empty(0, np.int32), np.empty(0)
    if data.schema.classes:
        # NumPy's stable sort takes linear time on 16-bit numbers.
        order = np.argsort(data.y.astype(np.uint16), kind="stable").astype(np.int32)
        return Targets(
            source_row=order,
            is_weighted=weight is not None,
            weight=no_floats if weight is None else weight[order],
            n_targets=0,
            values=no_floats,
            scale=no_floats,
            labels=data.y[order],
            class_end=np.cumsum(np.bincount(data.y), dtype=np.int32),
        )
    values = np.ascontiguousarray(data.y.T)
    ranges = np.maximum(np.ptp(values if weight is None else values[:, weight > 0], axis=1), 1e-290)
    # A common power of two changes no comparison, and keeps squares clear of underflow.
    common = np.ldexp(1.0, -np.frexp(ranges.max())[1])
    return Targets(
        source_row=np.arange(n_rows, dtype=np.int32),
        is_weighted=weight is not None,
        weight=no_floats if weight is None else np.ascontiguousarray(weight),
        n_targets=len(values),
        values=values,
        scale=1 / ranges if normalize else np.full(len(values), common),
        labels=no_ints,
        class_end=no_ints,
    )


def encode_columns(
    x: NDArray[Any],
    is_categorical: NDArray[np.bool_],
    row_order: NDArray[np.int32],
    jobs: int,
    by_row_too: bool = True,
) -> Columns:
    n_rows, n_features = x.shape
    jobs = min(jobs, 1 + x.size // _CELLS_PER_JOB)
    per_block = max(1, min(_BLOCK_CELLS // n_rows, -(-n_features // (2 * jobs))))
    parts = map_threads(
        lambda block: _rank(x, block, row_order), blocks(n_features, per_block), jobs
    )
    has_missing = np.concatenate([part.has_missing for part in parts])
    # Cuts fall between known values, so a search can always leave out the missing ones.
    sparse = (np.concatenate([part.sparse for part in parts]) | has_missing) & ~is_categorical
    width = np.concatenate([part.width for part in parts])
    offsets = starts_of(width)
    row_width = int(offsets[-1])
    size = row_width * n_rows
    has_rows = by_row_too and size > _CACHE_BYTES
    codes = np.empty(size * (1 + has_rows) + 3, np.uint8)  # a code is read as four bytes
    np.concatenate([run for part in parts for run in part.codes], out=codes[:size])
    values = np.concatenate([part.values for part in parts])
    value_start = starts_of(np.concatenate([part.n_distinct for part in parts]))
    columns = Columns(
        n_rows=n_rows,
        n_features=n_features,
        codes=codes,
        width=width,
        column_start=offsets[:-1] * n_rows,
        row_start=offsets[:-1] + size,
        row_width=row_width,
        by_row_limit=_by_row_limit(n_rows, row_width) if has_rows else 0,
        values=values,
        value_start=value_start,
        sparse=sparse.view(np.uint8),
        has_missing=has_missing.view(np.uint8),
        is_categorical=is_categorical.view(np.uint8),
    )
    strips = blocks(n_rows, -(-n_rows // jobs)) if has_rows else []
    map_threads(lambda rows: encode.copy_by_row(columns, rows.start, rows.stop), strips, jobs)
    return columns


def no_columns() -> Columns:
    hints = Columns.__annotations__.items()
    empty: Any = {k: 0 if hint is int else np.empty(0, ELEMENT_TYPES[hint]) for k, hint in hints}
    return Columns(**empty)


def _by_row_limit(n_rows: int, row_width: int) -> int:
    """Rows pay once a node's rows are too far apart to share the cache lines of a column."""
    return min(n_rows // 32, _SHARED_CACHE_BYTES // max(row_width, _CACHE_LINE))


def _fetch(x: NDArray[Any], block: slice, row_order: NDArray[np.int32]) -> NDArray[np.float64]:
    """Some columns of `x`, one after another, and padding."""
    n_columns = block.stop - block.start
    if x.dtype != np.float64 or not x.flags.forc:
        x, block = x[:, block].astype(np.float64, order="A"), slice(0, n_columns)
    row_step, column_step = (x.shape[1], 1) if x.flags.c_contiguous else (1, len(x))
    cells = x.ravel(order="A")[block.start * column_step :]
    columns = np.empty(n_columns * len(x) + PADDING)
    encode.fetch_columns(cells, row_step, column_step, row_order, len(x), n_columns, columns)
    return columns


def _rank(x: NDArray[Any], block: slice, row_order: NDArray[np.int32]) -> _Ranked:
    n_rows, n_columns = shape = len(x), block.stop - block.start
    span = min(ranking.COUNTING_SPAN, 8 * n_rows)
    job = ranking.Ranking(
        n_rows=n_rows,
        row_bits=n_rows.bit_length(),
        values=_fetch(x, block, row_order),
        codes=np.empty(shape[::-1], np.int32),
        n_distinct=np.zeros(n_columns, np.int64),
        n_lowest=np.empty(n_columns, np.int64),
        has_missing=np.empty(n_columns, np.uint8),
        lowest=np.empty(n_columns),
        keys=np.empty(shape[::-1], np.int64),
        span=span,
        table=np.empty(span, np.int32),
        ordered=np.empty(n_rows),
    )
    if (n_keyed := ranking.count_or_key(job, n_columns)) < 0:
        return _rank(with_infinities_nearby(x[:, block]), slice(0, n_columns), row_order)
    job.keys[:n_keyed].sort()
    ranking.rank_by_keys(job, n_columns)
    if len(crowded := np.flatnonzero(job.n_distinct == 0)):
        for keys, column in zip(job.keys, crowded, strict=False):
            values = job.values[column * n_rows :][:n_rows]
            order = np.argsort(np.fmax(values, job.lowest[column]))
            keys[:] = np.where(values[order] > job.lowest[column], order + (1 << job.row_bits), 0)
        ranking.rank_by_keys(job, n_columns)

    width = np.where(job.n_distinct <= 1 << 8, 1, np.where(job.n_distinct <= 1 << 16, 2, 4))
    bounds = [0, *np.flatnonzero(np.diff(width)) + 1, n_columns]
    runs = (job.codes[a:b].astype(_CODE_TYPES[width[a]]) for a, b in itertools.pairwise(bounds))
    return _Ranked(
        [run.view(np.uint8).ravel() for run in runs],
        width,
        job.values[: ranking.gather_distinct(job, n_columns)].copy(),
        job.n_distinct,
        job.n_lowest >= _SPARSE_SHARE * n_rows,
        job.has_missing > 0,
    )
