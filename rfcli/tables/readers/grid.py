"""Tables that arrive whole, as rows of cells: a workbook's sheet, or a transposed file."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rfcli.errors import DataError
from rfcli.notes import Part, quoted
from rfcli.tables.columns import Column, is_text, mixed_column, number_column
from rfcli.tables.heading import SAMPLE_ROWS, find_heading
from rfcli.tables.table import Names, Table
from rfcli.tables.wanted import Wanted

Grid = Sequence[Sequence[Any]]  # an empty cell is ""


def table_from_grid(
    grid: Grid, source: str, wanted: Wanted, first_row: int = 1, advice: Sequence[Part] = ()
) -> Table:
    reading, unit = wanted.reading, "row"
    if reading.transpose:
        grid, first_row, unit = _transposed(grid, source), 1, "column"
    # One stray cell far below the table makes a million empty rows, which `count` passes quickly.
    filled = [
        place
        for place, row in enumerate(grid)
        if row.count("") < len(row) and any(str(cell).strip() for cell in row)
    ]
    if not filled:
        raise DataError(f"{source} is empty.", *advice)
    sample = filled[:SAMPLE_ROWS]
    heading = find_heading(
        [mixed_column(grid[place]).fill_null("").to_pylist() for place in sample],
        [f"{unit} {first_row + place}" for place in sample],
        wanted,
    )
    filled = filled[heading.n_rows :]
    cells = zip(*(grid[i] for i in filled), strict=True) if filled else [()] * len(heading.names)
    columns = list(map(_column, cells))
    return Table(
        Names(source, heading.names, heading.is_named, reading.exact_spelling, advice),
        columns,
        [not is_text(column) for column in columns],
        np.array(filled, np.int64) + first_row,
        unit,
        conventions=heading.conventions,
        notes=tuple(heading.notes),
    )


def _transposed(grid: Grid, source: str) -> Grid:
    width = max(map(len, grid), default=0)
    if uneven := [row for row in grid if 1 < len(row) < width - 1]:
        raise DataError(
            f"{source}: the row {quoted(uneven[0][0])} has {len(uneven[0])} cells, not {width}."
        )
    # Titles go, and a first row that is one short lacks the corner.
    rows = [row for row in grid if len(row) - row.count("") > 1 or width < 3]
    if any(len(row) < width for row in rows[1:]):
        raise DataError(f"{source}: its rows differ in length.")
    return list(zip(*([""] * (width - len(row)) + list(row) for row in rows), strict=True))


def _column(cells: Sequence[Any]) -> Column:
    """Each cell of a workbook has its own type. Numbers or truth values throughout are declared."""
    known = [None if cell == "" else cell for cell in cells]
    types = set(map(type, known)) - {type(None)}
    if types and types <= {int, float}:
        return number_column(np.array(known, np.float64))
    if types == {bool}:
        return pa.array(known)
    if types == {datetime.date} or types == {datetime.datetime}:
        return pa.array(known)
    return mixed_column(known)
