"""Turn feature values into codes: their ranks among the column's distinct values."""

import numpy as np

from rfcli.kernels.jit import kernel
from rfcli.kernels.memory import Floats, Ints, Longs
from rfcli.kernels.sampling import mix
from rfcli.kernels.state import Columns

# Whole numbers that span less than this are ranked by counting, with no sort.
COUNTING_SPAN = 1 << 16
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
def rank_by_counting(
    columns: Floats,
    n_rows: int,
    chosen: Longs,
    n_chosen: int,
    lowest: Floats,
    highest: Floats,
    table: Ints,
    codes: Ints,
    n_distinct: Longs,
) -> None:
    """Rank those of the chosen columns that hold whole steps from their lowest value.

    For each, set `n_distinct` and overwrite the column's start with its distinct values.
    """
    for pick in range(n_chosen):
        column = chosen[pick]
        values, steps, low = columns[column * n_rows :], codes[column * n_rows :], lowest[column]
        n_fractions = 0
        for row in range(n_rows):
            # Step 0 is for missing values.
            is_known = values[row] == values[row]
            steps[row] = whole = np.int32(values[row] - low + 1.0 if is_known else 0.0)
            n_fractions += is_known & (low + (whole - 1.0) != values[row])
        if n_fractions:
            continue
        span = int(highest[column] - low + 1.0) + 1
        for step in range(span):
            table[step] = 0
        for row in range(n_rows):
            table[steps[row]] = 1
        rank = 0
        for step in range(span):
            if table[step]:
                table[step], values[rank] = rank, low + (step - 1.0)
                rank += 1
        for row in range(n_rows):
            steps[row] = table[steps[row]]
        n_distinct[column] = rank


@kernel
def rank_by_order(
    columns: Floats,
    n_rows: int,
    chosen: Longs,
    n_chosen: int,
    unsorted: Floats,
    orders: Longs,
    codes: Ints,
    n_distinct: Longs,
) -> None:
    """Rank the chosen columns, given copies of them in `unsorted` and the orders that sort those.

    The results go where `rank_by_counting` puts them.
    """
    for pick in range(n_chosen):
        column = chosen[pick]
        values, order = unsorted[pick * n_rows :], orders[pick * n_rows :]
        distinct, ranks = columns[column * n_rows :], codes[column * n_rows :]
        rank, previous = 0, values[order[0]]
        for place in range(n_rows):
            value = values[order[place]]
            rank += value != previous
            distinct[rank], ranks[order[place]], previous = value, rank, value
        n_distinct[column] = rank + 1


@kernel
def copy_by_row(columns: Columns, first_row: int, end_row: int) -> None:
    """Fill in these rows of the second copy of the codes."""
    row_width = columns.row_width
    for first in range(first_row, end_row, 64):
        end = min(first + 64, end_row)
        for feature in range(columns.n_features):
            width = columns.width[feature]
            source = columns.codes[columns.column_start[feature] :]
            target = columns.codes[columns.row_start[feature] :]
            for byte in range(width):
                for row in range(first, end):
                    target[row * row_width + byte] = source[row * width + byte]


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
            # One form for both zeros, and one for every NaN.
            value = values[cell] + 0.0 if values[cell] == values[cell] else np.inf
            hashed = mix(np.float64(value).view(np.uint64) + np.uint64((column + 1) * _COLUMN_KEY))
            in_any_order += hashed
            in_order += hashed * np.uint64(2 * row + 1)
    return np.int64(in_any_order), np.int64(in_order)  # type: ignore[return-value]
