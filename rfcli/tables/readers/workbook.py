"""One sheet of an Excel or OpenDocument workbook."""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import python_calamine
from lxml import etree

from rfcli.errors import DataError, log, suggest
from rfcli.notes import Option, Part, Remark, listed, quoted
from rfcli.tables.columns import cell_text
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
    xml = _xlsx_parts(content, sheet.name)
    for line, column in _percent_cells(xml) if xml else ():
        cells = grid[line] if line < len(grid) else []
        if column < len(cells) and type(cells[column]) in (int, float):
            cells[column] = cell_text(round(100 * cells[column], 12)) + "%"
    if xml and (cell := _uncalculated_formula(xml)):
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


class _Xlsx(NamedTuple):
    """The parts of an xlsx file that say what the reading library passes over."""

    book: Any
    styles: Any
    read_sheet: Callable[[], bytes]


def _xlsx_parts(content: bytes, sheet_name: str) -> _Xlsx | None:
    """None for the other formats."""
    parser = etree.XMLParser(resolve_entities=False)
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        book, styles, links = (
            etree.fromstring(archive.read(f"xl/{name}"), parser)
            for name in ("workbook.xml", "styles.xml", "_rels/workbook.xml.rels")
        )
        [key] = book.xpath("//*[@sheetId][@name=$name]/@*[local-name()='id']", name=sheet_name)
        [file] = links.xpath("//*[@Id=$key]/@Target", key=key)
        sheet = archive.getinfo(posixpath.join("/xl", file)[1:])
    except zipfile.BadZipFile, KeyError, ValueError, etree.XMLSyntaxError:
        return None
    return _Xlsx(book, styles, lambda: archive.read(sheet))


def _percent_cells(xml: _Xlsx) -> Iterator[tuple[int, int]]:
    """The row and column of each cell that shows its number as a percentage."""
    formats = {"9", "10"}  # the built-in ones
    for own in xml.styles.iterfind("{*}numFmts/{*}numFmt"):
        if "%" in re.sub(r'"[^"]*"|\\.', "", own.get("formatCode", "")):
            formats.add(own.get("numFmtId"))
    styles = enumerate(xml.styles.iterfind("{*}cellXfs/{*}xf"))
    if not (numbers := [b"%d" % i for i, style in styles if style.get("numFmtId") in formats]):
        return
    pattern = rb'<c r="([A-Z]+)(\d+)"[^>]*? s="(?:%s)"' % b"|".join(numbers)
    for letters, row in re.findall(pattern, xml.read_sheet()):
        column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        yield int(row) - 1, column - 1


def _uncalculated_formula(xml: _Xlsx) -> str | None:
    """Libraries that write xlsx store 0 or nothing with a formula, and ask the spreadsheet to
    calculate it on opening. A spreadsheet that saves the file drops that request."""
    if not xml.book.xpath("//*[@fullCalcOnLoad='1' or @fullCalcOnLoad='true']"):
        return None
    cells = _FORMULA_CELL.findall(xml.read_sheet())
    calculated = {column for _, column, value in cells if value not in (b"", b"0")}
    return next((cell.decode() for cell, column, _ in cells if column not in calculated), None)
