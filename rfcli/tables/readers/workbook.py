"""One sheet of an Excel or OpenDocument workbook."""

import io
import posixpath
import re
import zipfile
from typing import Any

import python_calamine
from lxml import etree

from rfcli.errors import DataError, log, suggest
from rfcli.notes import Option, Part, Remark, listed, quoted
from rfcli.tables.readers.grid import table_from_grid
from rfcli.tables.table import Table
from rfcli.tables.wanted import Wanted

# A cell's address, and the value that is stored with its formula.
_FORMULA_CELL = re.compile(
    rb'<c r="(([A-Z]+)\d+)"[^>]*><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?'
)


def read_workbook(content: bytes, source: str, wanted: Wanted) -> Table:
    reading, is_excel = wanted.reading, b"opendocument" not in content[:100]
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if reading.sheet is not None and reading.sheet not in book.sheet_names:
            hint = suggest(reading.sheet, book.sheet_names)
            raise DataError(f"{source} has no sheet {quoted(reading.sheet)}. {hint}")
        visible = python_calamine.SheetVisibleEnum.Visible
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=is_excel)
            for name in ([reading.sheet] if reading.sheet else shown)
        )
        if (sheet := next((sheet for sheet in sheets if sheet.height), None)) is None:
            raise DataError(f"{source} is empty.")
        grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, _) in (is_excel and sheet.merged_cell_ranges) or ():
            for row in grid[top + 1 : bottom + 1]:  # a cell that spans rows belongs to each
                row[left : left + 1] = grid[top][left : left + 1]
        has_others = any(other.height for other in sheets)
    except python_calamine.CalamineError as error:
        raise DataError(f"{source} is not a usable workbook ({error}).") from None
    if cell := _uncalculated_formula(content, sheet.name):
        raise DataError(
            f"{source}: the formula in {cell} was never calculated, so the file has no value for"
            " it. Open the workbook in a spreadsheet, recalculate it, and save it."
        )
    advice: list[Part] = []
    if has_others:
        advice = [
            f" That is the sheet {quoted(sheet.name)} of {listed(list(map(quoted, shown)))}; "
        ]
        advice += [Option("sheet"), " names another."]
        several = f"{source} has several sheets. Reading {quoted(sheet.name)}; "
        log.warning(Remark(several, *advice[1:]))
    n_skipped = reading.skip_rows or 0
    return table_from_grid(grid[n_skipped:], source, wanted, 1 + n_skipped, advice)


def _uncalculated_formula(content: bytes, sheet_name: str) -> str | None:
    """Libraries that write xlsx store 0 or nothing with a formula, and ask the spreadsheet to
    calculate it on opening. A spreadsheet that saves the file drops that request."""
    parser = etree.XMLParser(resolve_entities=False)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            book = etree.fromstring(archive.read("xl/workbook.xml"), parser)
            if not book.xpath("//*[@fullCalcOnLoad='1' or @fullCalcOnLoad='true']"):
                return None
            [key] = book.xpath("//*[@sheetId][@name=$name]/@*[local-name()='id']", name=sheet_name)
            links = etree.fromstring(archive.read("xl/_rels/workbook.xml.rels"), parser)
            [file] = links.xpath("//*[@Id=$key]/@Target", key=key)
            cells = _FORMULA_CELL.findall(archive.read(posixpath.join("/xl", file)[1:]))
    except (zipfile.BadZipFile, KeyError, ValueError, etree.XMLSyntaxError):
        return None  # it is no xlsx file
    calculated = {column for _, column, value in cells if value not in (b"", b"0")}
    return next((cell.decode() for cell, column, _ in cells if column not in calculated), None)
