"""Passes over a whole table: into columns, back into rows, and into a hash."""

import numpy as np

from rfcli.kernels.random import mix
from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.lanes import load, store
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs
from rfcli.kernels.structs import SparseRows

_COLUMN_KEY = 0x5BE0CD19137E2179  # any odd number without a pattern


@kernel
def fetch_columns(
    cells: Floats,
    row_step: int,
    column_step: int,
    row_order: Ints,
    n_rows: int,
    n_columns: int,
    columns: Floats,
) -> None:
    """Copy columns out of a table. Working in strips of rows keeps both sides in the cache."""
    for first in range(0, n_rows, 64):
        for column in range(n_columns):
            source, target = cells[column * column_step :], columns[column * n_rows :]
            for row in range(first, min(first + 64, n_rows)):
                target[row] = source[row_order[row] * row_step]


@kernel
def copy_by_row(
    by_column: Bytes,
    column_start: Longs,
    width: Longs,
    n_columns: int,
    row_width: int,
    first_row: int,
    end_row: int,
    by_row: Bytes,
) -> None:
    """Lay these rows of the columns side by side. Each column has codes of `width` bytes."""
    for first in range(first_row, end_row, 128):
        end, target = min(first + 128, end_row), by_row
        for column in range(n_columns):
            source, size = by_column[column_start[column] :], width[column]
            if size == 4:
                for row in range(first, end):
                    store(target, row * row_width, load(source, 4 * row, 4))
            for byte in range(size & 3):
                for row in range(first, end):
                    target[row * row_width + byte] = source[row * size + byte]
            target = target[size:]


@inline
def _cell_hash(value: float, column: int) -> np.uint64:
    value = value + 0.0 if value == value else np.inf  # one form for both zeros, and for every NaN
    return mix(np.float64(value).view(np.uint64) + np.uint64((column + 1) * _COLUMN_KEY))


@kernel
def sum_hashes(
    cells: Floats, first_line: int, n_lines: int, line_length: int, lines_are_rows: bool
) -> tuple[int, int]:
    """Two sums, modulo 2^64, of a hash of each cell and its column. The second minds its row."""
    in_any_order = in_order = np.uint64(0)
    for line in range(first_line, first_line + n_lines):
        values = cells[(line - first_line) * line_length :]
        for cell in range(line_length):
            row, column = (line, cell) if lines_are_rows else (cell, line)
            hashed = _cell_hash(values[cell], column)
            in_any_order += hashed
            in_order += hashed * np.uint64(2 * row + 1)
    return np.int64(in_any_order), np.int64(in_order)  # type: ignore[return-value]


@kernel
def sum_sparse_hashes(matrix: SparseRows) -> tuple[int, int]:
    """What `sum_hashes` gives for the dense form."""
    of_empty_row = in_any_order = in_order = np.uint64(0)
    for column in range(matrix.n_columns):
        of_empty_row += _cell_hash(matrix.fill, column)
    for row in range(matrix.n_rows):
        hashed = of_empty_row
        for entry in range(matrix.row_start[row], matrix.row_start[row + 1]):
            column = matrix.columns[entry]
            hashed += _cell_hash(matrix.values[entry], column) - _cell_hash(matrix.fill, column)
        in_any_order += hashed
        in_order += hashed * np.uint64(2 * row + 1)
    return np.int64(in_any_order), np.int64(in_order)  # type: ignore[return-value]
