"""Prepare a data set for the grower, once for all trees."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, check_no_infinity
from rfcli.kernels import encode
from rfcli.kernels.memory import ELEMENT_TYPES
from rfcli.kernels.state import Columns, Targets
from rfcli.model.trees import starts_of
from rfcli.parallel import blocks, map_threads

# Columns are ranked in blocks of about this many cells.
_BLOCK_CELLS = 1 << 21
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

    codes: NDArray[np.uint8]
    width: NDArray[np.int64]
    values: NDArray[np.float64]
    n_distinct: NDArray[np.int64]
    sparse: NDArray[np.bool_]
    has_missing: NDArray[np.bool_]
    has_infinity: bool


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
        lambda block: _rank(_fetch(x, block, row_order)), blocks(n_features, per_block), jobs
    )
    if any(part.has_infinity for part in parts):
        check_no_infinity(x)
    has_missing = np.concatenate([part.has_missing for part in parts])
    # Cuts fall between known values, so a search can always leave out the missing ones.
    sparse = (np.concatenate([part.sparse for part in parts]) | has_missing) & ~is_categorical
    width = np.concatenate([part.width for part in parts])
    offsets = starts_of(width)
    row_width = int(offsets[-1])
    size = row_width * n_rows
    has_rows = by_row_too and size > _CACHE_BYTES
    codes = np.empty(size * (1 + has_rows) + 3, np.uint8)  # a code is read as four bytes
    np.concatenate([part.codes for part in parts], out=codes[:size])
    values = np.concatenate([part.values for part in parts])
    value_start = starts_of(np.concatenate([part.n_distinct for part in parts]))
    values[value_start[:-1][has_missing]] = np.nan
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
    # An empty strip, so that the first run compiles every kernel.
    strips = blocks(n_rows, -(-n_rows // jobs)) if has_rows else [slice(0, 0)]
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
    """Some columns of `x` as (columns, rows)."""
    n_columns = block.stop - block.start
    if x.dtype != np.float64 or not x.flags.forc:
        x, block = x[:, block].astype(np.float64, order="A"), slice(0, n_columns)
    row_step, column_step = (x.shape[1], 1) if x.flags.c_contiguous else (1, len(x))
    cells = x.ravel(order="A")[block.start * column_step :]
    columns = np.empty((n_columns, len(x)))
    encode.fetch_columns(cells, row_step, column_step, row_order, len(x), n_columns, columns)
    return columns


def _rank(columns: NDArray[np.float64]) -> _Ranked:
    """Overwrites `columns`."""
    n_columns, n_rows = columns.shape
    codes, n_distinct = np.empty(columns.shape, np.int32), np.zeros(n_columns, np.int64)

    lowest, highest = columns.min(axis=1), columns.max(axis=1)
    has_missing = np.isnan(lowest)
    if has_missing.any():
        lowest, highest = np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)
    has_infinity = bool(np.isinf(lowest).any() or np.isinf(highest).any())
    span = min(encode.COUNTING_SPAN, 8 * n_rows)
    with np.errstate(invalid="ignore", over="ignore"):
        narrow = np.flatnonzero(highest - lowest < span - 2)
    table = np.empty(span, np.int32)
    encode.rank_by_counting(
        columns, n_rows, narrow, len(narrow), lowest, highest, table, codes, n_distinct
    )
    rest = np.flatnonzero(n_distinct == 0)
    unsorted = columns[rest]
    if has_missing[rest].any():
        unsorted[np.isnan(unsorted)] = -np.inf  # sorts first, and faster
    orders = np.argsort(unsorted, axis=1)
    encode.rank_by_order(columns, n_rows, rest, len(rest), unsorted, orders, codes, n_distinct)

    width = np.select([n_distinct <= 1 << 8, n_distinct <= 1 << 16], [1, 2], 4)
    runs = np.split(np.arange(n_columns), np.flatnonzero(np.diff(width)) + 1)
    narrowed = [codes[run[0] : run[-1] + 1].astype(_CODE_TYPES[width[run[0]]]) for run in runs]
    return _Ranked(
        np.concatenate([run.view(np.uint8).ravel() for run in narrowed]),
        width,
        columns[np.arange(n_rows) < n_distinct[:, None]],
        n_distinct,
        np.count_nonzero(codes, axis=1) <= (1 - _SPARSE_SHARE) * n_rows,
        has_missing,
        has_infinity,
    )
