"""Read a sparse matrix by column, or cell by cell."""

import math

from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs
from rfcli.kernels.structs import SparseRows


@inline
def is_fill(matrix: SparseRows, value: float) -> bool:
    return value == matrix.fill or (math.isnan(value) and math.isnan(matrix.fill))


@inline
def cell(matrix: SparseRows, row: int, column: int) -> float:
    entry = matrix.row_start[row]
    span = matrix.row_start[row + 1] - entry
    if not span:
        return matrix.fill
    while span > 1:
        entry += (span >> 1) * (matrix.columns[entry + (span >> 1)] <= column)
        span -= span >> 1
    return float(matrix.values[entry] if matrix.columns[entry] == column else matrix.fill)


@kernel
def count_by_column(matrix: SparseRows, rows: Ints, n_rows: int, counts: Longs) -> None:
    """These rows' values that differ from the fill."""
    for place in range(n_rows):
        for entry in range(matrix.row_start[rows[place]], matrix.row_start[rows[place] + 1]):
            counts[matrix.columns[entry]] += not is_fill(matrix, matrix.values[entry])


@kernel
def list_by_column(
    matrix: SparseRows,
    rows: Ints,
    n_rows: int,
    is_wanted: Bytes,
    ends: Longs,
    places: Ints,
    values: Floats,
) -> None:
    """Append those values, and their places in `rows`, at their columns' `ends`."""
    for place in range(n_rows):
        for entry in range(matrix.row_start[rows[place]], matrix.row_start[rows[place] + 1]):
            column, value = matrix.columns[entry], matrix.values[entry]
            if is_wanted[column] and not is_fill(matrix, value):
                places[ends[column]], values[ends[column]] = place, value
                ends[column] += 1
