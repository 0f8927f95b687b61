"""Tables that arrive whole, as rows of cells: spreadsheets, and anything transposed."""

import io
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rfcli.data.heading import SAMPLE_ROWS, Expectation, find_heading
from rfcli.data.spelling import label_text
from rfcli.data.table import Table
from rfcli.errors import DataError, log, quoted, suggest
from rfcli.reading import Reading


def table_from_grid(
    grid: Sequence[Sequence[str]],
    source: str,
    transpose: bool,
    expected: Expectation,
    is_text: bool = False,
) -> Table:
    """Unless it `is_text` from a file, its numbers have been spelt by Python."""
    if transpose:
        width = max(map(len, grid), default=0)
        if uneven := [row for row in grid if 1 < len(row) < width - 1]:
            raise DataError(
                f"{source}: the row {quoted(uneven[0][0])} has {len(uneven[0])} cells, not {width}."
            )
        # Titles go, and a first row that is one short lacks the corner.
        rows = [row for row in grid if sum(map(bool, row)) > 1 or width < 3]
        if any(len(row) < width for row in rows[1:]):
            raise DataError(f"{source}: its rows differ in length.")
        grid = list(zip(*([""] * (width - len(row)) + list(row) for row in rows), strict=True))
    lines = [number for number, row in enumerate(grid, 1) if "".join(row).strip()]
    if not lines:
        raise DataError(f"{source} is empty.")
    heading = find_heading([grid[line - 1] for line in lines[:SAMPLE_ROWS]], expected)
    lines = lines[heading.n_rows :]
    cells = (
        zip(*(grid[line - 1] for line in lines), strict=True)
        if lines
        else [()] * len(heading.names)
    )
    return Table(
        source,
        heading.names,
        [pa.array([cell or None for cell in column], pa.string()) for column in cells],
        np.array(lines, np.int64),
        unit="column" if transpose else "row",
        is_named=heading.is_named,
        decimal_marks=heading.decimal_marks if is_text else frozenset(["."]),
        notes=heading.notes,
    )


def read_workbook(content: bytes, source: str, reading: Reading, expected: Expectation) -> Table:
    """One sheet of an Excel or OpenDocument workbook."""
    import python_calamine

    is_excel = b"opendocument" not in content[:100]
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        if reading.sheet is not None and reading.sheet not in names:
            raise DataError(
                f"{source} has no sheet {quoted(reading.sheet)}. {suggest(reading.sheet, names)}"
            )
        shown = [
            s.name
            for s in book.sheets_metadata
            if s.visible == python_calamine.SheetVisibleEnum.Visible
        ]
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=is_excel)
            for name in ([reading.sheet] if reading.sheet else shown)
        )
        filled = list(itertools.islice((sheet for sheet in sheets if sheet.height), 2))
        grid: list[list[Any]] = filled[0].to_python(skip_empty_area=False) if filled else []
        for (top, left), (bottom, _) in filled[0].merged_cell_ranges if filled and is_excel else ():
            for row in grid[top + 1 : bottom + 1]:  # a cell that spans rows belongs to each
                row[left : left + 1] = grid[top][left : left + 1]
    except python_calamine.CalamineError as error:
        raise DataError(f"{source} is not a usable workbook ({error}).") from None
    if len(filled) > 1:
        log.warning(
            f"{source} has several sheets. Reading {quoted(filled[0].name)}; --sheet names another."
        )
    # One stray cell far below the table makes a million empty rows.
    texts = [row if row.count("") == len(row) else list(map(label_text, row)) for row in grid]
    return table_from_grid(texts, source, reading.transpose, expected)
