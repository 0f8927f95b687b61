"""Features as a matrix: a NumPy array, or a sparse one that stores only some of its cells."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import DataError
from rfcli.kernels.sparse import count_by_column, list_by_column
from rfcli.kernels.structs import PADDING, SparseRows
from rfcli.parallel import memory_limit, starts_of

# With this share of its cells stored, a matrix is quicker dense, in under three times the room.
_DENSE_SHARE = 0.25
_ENTRIES_PER_BLOCK, _MOST_BLOCK_COLUMNS = 1 << 16, 1 << 16


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Row after row. `x[rows]` is sparse again, and `x[rows, columns]` is an array."""

    row_start: NDArray[np.int64]
    columns: NDArray[np.int32]  # per stored value; rising within a row
    values: NDArray[np.float64]
    n_columns: int
    fill: float = 0.0  # in all other cells: 0 or NaN

    ndim = 2
    dtype = np.dtype(np.float64)

    @staticmethod
    def of_scipy(x: Any) -> SparseMatrix:
        """It shares the arrays of a CSR matrix of float64, and changes none."""
        x = x.reshape(1, -1) if x.ndim == 1 else x
        if x.ndim != 2 or x.dtype.kind not in "biuf":
            raise DataError(f"A sparse x must be a table of real numbers, not {x.dtype} {x.shape}.")
        rows = x.tocsr()
        try:  # a new object forgets what an older one believes about the order of its indices
            rows = type(rows)((rows.data, rows.indices, rows.indptr), rows.shape, copy=False)
            rows.check_format(full_check=True)
        except ValueError as error:
            raise DataError(f"The sparse matrix is damaged: {error}.") from None
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        return SparseMatrix(
            rows.indptr.astype(np.int64),
            np.ascontiguousarray(rows.indices, np.int32),
            np.ascontiguousarray(rows.data, np.float64),
            rows.shape[1],
        )

    @staticmethod
    def of_entries(parts: Sequence[Entries], shape: tuple[int, int], fill: float) -> SparseMatrix:
        """In any order, but each cell once."""
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        is_ordered = (rows[1:] > rows[:-1]) | (rows[1:] == rows[:-1]) & (columns[1:] > columns[:-1])
        if not is_ordered.all():
            order = np.argsort(rows.astype(np.int64) * shape[1] + columns)
            columns, values = columns[order], values[order]
        return SparseMatrix(
            starts_of(np.bincount(rows, minlength=shape[0])),
            columns.astype(np.int32, copy=False),
            values.astype(np.float64, copy=False),
            shape[1],
            fill,
        )

    @staticmethod
    def of_array(x: NDArray[Any]) -> SparseMatrix:
        rows, columns = np.nonzero(x)
        return SparseMatrix.of_entries([Entries(rows, columns, x[rows, columns])], x.shape, 0.0)

    def __len__(self) -> int:
        return len(self.row_start) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.n_columns

    @property
    def size(self) -> int:
        return len(self) * self.n_columns

    @property
    def nbytes(self) -> int:
        return self.row_start.nbytes + self.columns.nbytes + self.values.nbytes

    def __getitem__(self, chosen: Any) -> Any:
        if isinstance(chosen, tuple):
            places = np.arange(self.n_columns)[chosen[1]]
            found = dense(self[chosen[0]].select(np.atleast_1d(places)))
            return found if places.ndim else found[:, 0]
        if isinstance(chosen, slice) and chosen.step is None:
            first, end, _ = chosen.indices(len(self))
            starts = self.row_start[first : max(first, end) + 1]
            entries: Any = slice(starts[0], starts[-1])
            starts = starts - starts[0]
        else:
            sizes = np.diff(self.row_start)[chosen]
            starts = starts_of(sizes)
            entries = np.repeat(self.row_start[:-1][chosen] - starts[:-1], sizes)
            entries += np.arange(starts[-1])
        return dataclasses.replace(
            self, row_start=starts, columns=self.columns[entries], values=self.values[entries]
        )

    def entries(self, new_place: NDArray[Any] | None = None) -> Entries:
        """The stored ones. With `new_place`, each column moves there, or goes if that is -1."""
        if new_place is None:
            rows = np.arange(len(self), dtype=np.int32).repeat(np.diff(self.row_start))
            return Entries(rows, self.columns, self.values)
        is_kept = (new_place >= 0)[self.columns]
        entries: Any = slice(None) if is_kept.all() else np.flatnonzero(is_kept)
        starts = self.row_start if is_kept.all() else np.searchsorted(entries, self.row_start)
        rows = np.arange(len(self), dtype=np.int32).repeat(np.diff(starts))
        return Entries(
            rows, new_place.astype(np.int32)[self.columns[entries]], self.values[entries]
        )

    def select(self, places: NDArray[Any]) -> SparseMatrix:
        """These columns, of which none may be named twice."""
        new_place = np.full(self.n_columns, -1, np.int32)
        new_place[places] = np.arange(len(places))
        return SparseMatrix.of_entries(
            [self.entries(new_place)], (len(self), len(places)), self.fill
        )

    def compact(self) -> Matrix:
        return dense(self) if len(self.values) >= _DENSE_SHARE * self.size else self

    def as_struct(self) -> SparseRows:
        return SparseRows(n_rows=len(self), **vars(self))

    def column_counts(self, rows: NDArray[np.int32]) -> NDArray[np.int64]:
        """How many of these rows have another value than the fill."""
        counts = np.zeros(self.n_columns, np.int64)
        count_by_column(self.as_struct(), rows, len(rows), counts)
        return counts

    def by_column(
        self, rows: NDArray[np.int32], is_wanted: NDArray[np.bool_], values: Any = None
    ) -> ColumnLists:
        """Those values, for the wanted columns. `values` may give the array that takes them."""
        starts = starts_of(self.column_counts(rows) * is_wanted)
        places = np.zeros(starts[-1] + PADDING, np.int32)
        values = np.empty(starts[-1]) if values is None else values
        wanted, ends = is_wanted.view(np.uint8), starts[:-1].copy()
        list_by_column(self.as_struct(), rows, len(rows), wanted, ends, places, values)
        return ColumnLists(np.append(starts[:-1][is_wanted], starts[-1]), places, values)


type Matrix = NDArray[Any] | SparseMatrix


class Entries(NamedTuple):
    rows: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[Any]

    @staticmethod
    def of_column(numbers: NDArray[Any], place: int, fill: float) -> Entries:
        rows = np.flatnonzero(~np.isnan(numbers) if math.isnan(fill) else numbers)
        return Entries(rows.astype(np.int32), np.full(len(rows), place, np.int32), numbers[rows])


class ColumnLists(NamedTuple):
    """Stored values, column after column."""

    start: NDArray[np.int64]
    rows: NDArray[np.int32]  # rising within a column, and padded at the very end
    values: NDArray[np.float64]

    def blocks(self) -> Iterator[slice]:
        """Of the columns, small enough for `order_within_columns`."""
        first, n_columns = 0, len(self.start) - 1
        while first < n_columns:
            end = int(np.searchsorted(self.start, self.start[first] + _ENTRIES_PER_BLOCK))
            yield slice(first, first := min(end, first + _MOST_BLOCK_COLUMNS, n_columns))

    def of_block(self, block: slice) -> tuple[slice, NDArray[np.int32]]:
        """Its entries, and each one's column, counted within the block."""
        sizes = np.diff(self.start[block.start : block.stop + 1])
        entries = slice(self.start[block.start], self.start[block.stop])
        return entries, np.arange(len(sizes), dtype=np.int32).repeat(sizes)


def order_within_columns(
    values: NDArray[np.float64], column: NDArray[np.int32]
) -> NDArray[np.intp]:
    """By column and then by value. NumPy's stable sort takes linear time on 16-bit numbers."""
    order = np.argsort(values)
    return order[np.argsort(column.astype(np.uint16)[order], kind="stable")]


def dense(x: Matrix, purpose: str = "This") -> NDArray[Any]:
    if not isinstance(x, SparseMatrix):
        return x
    if x.size > 1 << 27 and 8 * x.size > memory_limit() / 2:
        raise DataError(
            f"{purpose} needs every cell of the sparse data, and {len(x):,} rows of"
            f" {x.n_columns:,} features would take {8 * x.size / 1e9:.1f} GB."
        )
    found, (rows, columns, values) = np.full(x.shape, x.fill), x.entries()
    found[rows, columns] = values
    return found


def stacked(parts: Sequence[Matrix]) -> Matrix:
    """The rows of all. Sparse ones that are narrower than others are filled up."""
    sparse = [part for part in parts if isinstance(part, SparseMatrix)]
    if len(parts) == 1 or not sparse:
        return parts[0] if len(parts) == 1 else np.concatenate(list(map(dense, parts)))
    sparse = [p if isinstance(p, SparseMatrix) else SparseMatrix.of_array(p) for p in parts]
    assert not any(part.fill for part in sparse)  # only frames have another, and they are one part
    return SparseMatrix(
        starts_of(np.concatenate([np.diff(part.row_start) for part in sparse])),
        np.concatenate([part.columns for part in sparse]),
        np.concatenate([part.values for part in sparse]),
        max(part.n_columns for part in sparse),
    )


def with_columns(x: Matrix, places: Sequence[int] | NDArray[Any], values: NDArray[Any]) -> Matrix:
    """A copy in which these columns have the `values`, which are (rows, places)."""
    if not isinstance(x, SparseMatrix):
        x = x.astype(np.result_type(x, values))
        x[:, places] = values
        return x
    new_place = np.arange(x.n_columns)
    new_place[places] = -1
    added = (Entries.of_column(c, place, x.fill) for c, place in zip(values.T, places, strict=True))
    return SparseMatrix.of_entries([x.entries(new_place), *added], x.shape, x.fill)


def without_empty_columns(x: Matrix, n_kept: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """A few rows as an array, and the places of its columns. The first `n_kept` always stay."""
    if not isinstance(x, SparseMatrix):
        return x, np.arange(x.shape[1])
    places = np.union1d(x.columns, np.arange(min(x.n_columns, n_kept)))
    return x[:, places], places


def interleaved(unmarked: NDArray[Any], marked: Any, is_marked: NDArray[np.bool_]) -> NDArray[Any]:
    """One array from two, such as facts on the full columns and on the listed ones."""
    found = np.empty(len(is_marked), unmarked.dtype)
    found[~is_marked], found[is_marked] = unmarked, marked
    return found


def has_missing_value(x: Matrix) -> NDArray[np.bool_]:
    """For each row."""
    if not isinstance(x, SparseMatrix):
        return np.asarray(np.isnan(x).any(axis=1))
    n_known = np.diff(starts_of(~np.isnan(x.values))[x.row_start])
    return np.asarray(n_known < (x.n_columns if x.fill else np.diff(x.row_start)))


def stored_values(x: Matrix) -> NDArray[Any]:
    """As an array of rows, for questions that neither the order nor the fill can change."""
    return x.values[:, None] if isinstance(x, SparseMatrix) else x


def without_last_column(x: Matrix) -> Matrix:
    return x.select(np.arange(x.n_columns - 1)) if isinstance(x, SparseMatrix) else x[:, :-1]
