"""Prepare a data set for the grower, once for all trees."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, with_infinities_nearby
from rfcli.kernels import encode, ranking
from rfcli.kernels.forest.state import Targets
from rfcli.kernels.runtime import buffers
from rfcli.kernels.runtime.buffers import GrowingArray
from rfcli.kernels.runtime.memory import ELEMENT_TYPES
from rfcli.kernels.structs import PADDING, Columns
from rfcli.parallel import blocks, map_threads, results_in_order, starts_of
from rfcli.tables.matrix import ColumnLists, Matrix, SparseMatrix, interleaved, order_within_columns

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
# With at most one value in so many rows, it is nearly all zeros, and a sparse matrix's is listed.
_ROWS_PER_LISTED_VALUE = 16
# In the time that a feature's list takes to fetch, so many of a node's stored values can be marked.
_MARKS_PER_FETCH = 30
_READ_PAST_CODE = 3  # bytes, since every code is read as four
_CODE_TYPES = {1: np.uint8, 2: np.uint16, 4: np.uint32}


class _Ranked(NamedTuple):
    """Some neighbouring columns."""

    codes: list[NDArray[np.uint8]]
    values: NDArray[np.float64]  # the distinct ones
    width: NDArray[np.int64]
    n_distinct: NDArray[np.int64]
    sparse: NDArray[np.bool_]
    common: NDArray[np.int32]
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
            n_classes=len(data.schema.classes),
            values=no_floats,
            scale=no_floats,
            labels=data.y[order],
            class_end=np.cumsum(
                np.bincount(data.y, minlength=data.schema.n_classes), dtype=np.int32
            ),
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
        n_classes=0,
        values=values,
        scale=1 / ranges if normalize else np.full(len(values), common),
        labels=no_ints,
        class_end=no_ints,
    )


def encode_columns(
    x: Matrix,
    is_categorical: NDArray[np.bool_],
    row_order: NDArray[np.int32],
    jobs: int,
    by_row_too: bool = True,
) -> Columns:
    jobs = min(jobs, 1 + x.size // _CELLS_PER_JOB)
    if isinstance(x, SparseMatrix):
        return _encode_sparse(x, is_categorical, row_order, jobs)
    return _lay_out(
        lambda block: _rank(x, block, row_order), len(x), is_categorical, jobs, by_row_too
    )


def _lay_out(
    rank: Callable[[slice], _Ranked],
    n_rows: int,
    is_categorical: NDArray[np.bool_],
    jobs: int,
    by_row_too: bool = True,
) -> Columns:
    n_features = len(is_categorical)
    parts = blocks(n_features, max(1, min(_BLOCK_CELLS // n_rows, -(-n_features // (2 * jobs)))))
    codes, values, facts = GrowingArray(np.uint8), GrowingArray(np.float64), []
    # As an iterator, the blocks are ranked no faster than they are stored.
    with results_in_order(rank, iter(parts) if len(parts) > 1 else parts, jobs) as ranked:
        for block, (runs, distinct, *own_facts) in zip(parts, ranked, strict=True):
            for run in runs:
                codes.append(run, block.stop / n_features)
            values.append(distinct, block.stop / n_features)
            facts.append(own_facts)
    codes.append(np.zeros(_READ_PAST_CODE, np.uint8), 1.0)
    width, n_values, is_sparse, common, has_missing = map(np.concatenate, zip(*facts, strict=True))
    offsets = starts_of(width)
    row_width = int(offsets[-1])
    has_rows = by_row_too and row_width * n_rows > _CACHE_BYTES
    columns = _columns(
        n_rows=n_rows,
        n_features=n_features,
        codes=codes.filled,
        codes_by_row=buffers.codes(row_width * n_rows * has_rows),
        width=width,
        column_start=offsets[:-1] * n_rows,
        row_start=offsets[:-1],
        row_width=row_width,
        by_row_limit=_by_row_limit(n_rows, row_width) if has_rows else 0,
        values=values.filled,
        value_start=starts_of(n_values)[:-1],
        n_values=n_values,
        # Cuts fall between known values, so a search can always leave out the missing ones.
        sparse=((is_sparse | has_missing) & ~is_categorical).view(np.uint8),
        common=common * ~is_categorical,
        has_missing=has_missing.view(np.uint8),
        is_categorical=is_categorical.view(np.uint8),
    )
    if has_rows:
        copy_by_row(columns.codes, columns.column_start, width, n_rows, columns.codes_by_row, jobs)
    return columns


def copy_by_row(
    by_column: NDArray[np.uint8],
    column_start: NDArray[np.int64],
    width: NDArray[np.int64],
    n_rows: int,
    by_row: NDArray[np.uint8],
    jobs: int,
) -> None:
    layout = column_start, width, len(width), int(width.sum())
    map_threads(
        lambda rows: encode.copy_by_row(by_column, *layout, rows.start, rows.stop, by_row),
        blocks(n_rows, -(-n_rows // jobs)),
        jobs,
    )


def no_columns() -> Columns:
    return _columns()


def _columns(**fields: Any) -> Columns:
    """Those that are not given are empty."""
    hints = Columns.__annotations__.items()
    empty: Any = {
        k: np.empty(0, ELEMENT_TYPES[hint]) if hint in ELEMENT_TYPES else 0 for k, hint in hints
    }
    return Columns(**empty | fields)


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
        n_zeros=np.empty(n_columns, np.int64),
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
    common = np.zeros(n_columns, np.int32)
    is_mostly_zeros = (n_rows - job.n_zeros) * _ROWS_PER_LISTED_VALUE <= n_rows
    for column in np.flatnonzero(is_mostly_zeros & ((job.lowest < 0) | (job.has_missing > 0))):
        common[column] = (job.values[column * n_rows :][: job.n_distinct[column]] == 0).argmax()
    return _Ranked(
        [run.view(np.uint8).ravel() for run in runs],
        job.values[: ranking.gather_distinct(job, n_columns)],
        width,
        job.n_distinct,
        (job.n_lowest >= _SPARSE_SHARE * n_rows) | is_mostly_zeros,
        common,
        job.has_missing > 0,
    )


def _encode_sparse(
    x: SparseMatrix, is_categorical: NDArray[np.bool_], row_order: NDArray[np.int32], jobs: int
) -> Columns:
    """Columns with many values are encoded as an array's are, and the others are listed."""
    n_rows, n_features = x.shape
    counts = x.column_counts(row_order)
    is_listed = (counts * _ROWS_PER_LISTED_VALUE <= n_rows) & ~is_categorical
    is_listed[x.columns[np.isinf(x.values)]] = is_listed[0] = False  # an array needs a column
    full = _encode_full(x, x.by_column(row_order, ~is_listed), is_categorical[~is_listed], jobs)
    # The distinct values replace the listed ones, block by block. With a head start of one place
    # for each column's fill, they never reach a block that is still to be read.
    list_start, n_written = starts_of(counts * is_listed), len(full.values)
    values = np.empty(n_written + n_features + list_start[-1])
    values[:n_written] = full.values
    lists = x.by_column(row_order, is_listed, values[n_written + n_features :])
    codes, facts = np.zeros(len(lists.rows), np.int32), [np.empty((3, 0), np.int64)]
    with results_in_order(
        lambda b: _rank_lists(lists, b, x.fill, codes), lists.blocks(), jobs
    ) as parts:
        for distinct, own_facts in parts:
            values[n_written : (n_written := n_written + len(distinct))] = distinct
            facts.append(own_facts)
    n_values, common, has_missing = np.hstack(facts)
    merged = functools.partial(interleaved, is_marked=is_listed)
    return Columns(
        n_rows=n_rows,
        n_features=n_features,
        codes=full.codes,
        codes_by_row=full.codes_by_row,
        width=merged(full.width, 0),
        column_start=merged(full.column_start, 0),
        row_start=merged(full.row_start, 0),
        row_width=full.row_width,
        by_row_limit=full.by_row_limit,
        values=values[:n_written],
        value_start=merged(full.value_start, len(full.values) + starts_of(n_values)[:-1]),
        n_values=merged(full.n_values, n_values),
        sparse=merged(full.sparse, 1),
        common=merged(full.common, common),
        has_missing=merged(full.has_missing, has_missing),
        is_categorical=is_categorical.view(np.uint8),
        has_lists=True,
        list_start=list_start,
        listed_rows=lists.rows,
        listed_codes=codes,
        stored_start=x.row_start,
        stored_features=x.columns,
        rows_marked_per_draw=(_MARKS_PER_FETCH + len(x.values) / n_features)
        / (1 + len(x.values) / n_rows),
    )


def _encode_full(
    x: SparseMatrix, lists: ColumnLists, is_categorical: NDArray[np.bool_], jobs: int
) -> Columns:
    in_order = np.arange(len(x), dtype=np.int32)

    def rank(block: slice) -> _Ranked:
        table = np.full((block.stop - block.start, len(x)), x.fill)
        entries, column = lists.of_block(block)
        table[column, lists.rows[entries]] = lists.values[entries]
        return _rank(table.T, slice(0, len(table)), in_order)

    return _lay_out(rank, len(x), is_categorical, jobs)


def _rank_lists(
    lists: ColumnLists, block: slice, fill: float, codes: NDArray[np.int32]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Write the block's codes. Return its distinct values and, per column, their number, the fill's
    code, and whether any is missing."""
    entries, column = lists.of_block(block)
    n_columns, n_entries = block.stop - block.start, len(column)
    column = np.append(column, np.arange(n_columns, dtype=column.dtype))
    values = np.append(lists.values[entries], np.full(n_columns, fill))
    values[np.isnan(values)] = -np.inf  # which sorts first, and is in no list
    order = order_within_columns(values, column)
    values, column = values[order], column[order]
    is_new = np.append(True, (values[1:] != values[:-1]) | (column[1:] != column[:-1]))
    distinct, n_distinct = values[is_new], np.bincount(column[is_new])
    first, found = starts_of(n_distinct)[:-1], np.empty(len(order), np.int32)
    found[order] = np.cumsum(is_new) - 1 - first[column]
    codes[entries], distinct[np.isinf(distinct)] = found[:n_entries], np.nan
    return distinct, np.array([n_distinct, found[n_entries:], np.isnan(distinct[first])])
