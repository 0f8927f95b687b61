"""Find the rows that a spreadsheet has added below the data: totals, and notes under those."""

import dataclasses
import re

import numpy as np

from rfcli.data.cells import CellReader, is_text
from rfcli.data.dataset import MAX_TARGET
from rfcli.data.spelling import clean, is_number
from rfcli.data.table import Table
from rfcli.errors import DataError
from rfcli.reading import Reading

_TOTAL = re.compile(
    r"(grand )?(totals?|sum|summe|gesamt|average|mean|合計|合计|总计):?", re.IGNORECASE
)
_MOST_ROWS = 6
_FEWEST_TO_SUM = 10
_MOST_COLUMNS = 50  # that are looked at


def without_totals(table: Table, reading: Reading, notes: list[str]) -> Table:
    if reading.header or not any(map(is_text, table.columns[:3])):
        return table
    end = len(table)
    for row in range(len(table) - 1, max(1, len(table) - 1 - _MOST_ROWS), -1):
        cells = [clean(str(column[row].as_py() or "")) for column in table.columns[:_MOST_COLUMNS]]
        is_total = _is_named_total(cells) or _is_sum(table, reading, row, cells)
        if is_total and not _has_category(table, row):
            end = row
        elif sum(map(bool, cells)) > 1 or any(map(is_number, cells)):  # more than a note
            break
    if end == len(table):
        return table
    more = f", and the {len(table) - end - 1} below it" * (end < len(table) - 1)
    notes.append(f"left out: {table.unit} {table.lines[end]}, a row of totals{more}")
    return table.rows(np.arange(len(table)) < end)


def _is_named_total(cells: list[str]) -> bool:
    first, *others = list(filter(None, cells)) or [""]
    return bool(_TOTAL.fullmatch(first)) and all(map(is_number, others))


def _has_category(table: Table, row: int) -> bool:
    """Whether any word of the row also stands above it, which makes it a row of data."""
    words = ((c, c[row]) for c in table.columns if is_text(c) and c[row].is_valid)
    return any(
        (text := clean(word.as_py())) and not is_number(text) and column.index(word).as_py() < row
        for column, word in words
    )


def _is_sum(table: Table, reading: Reading, row: int, cells: list[str]) -> bool:
    """Whatever its label, each of its numbers is the sum of those above, and no row's own size."""
    above = dataclasses.replace(
        table, columns=[c[: row + 1] for c in table.columns[:_MOST_COLUMNS]]
    )
    is_beyond = False
    for place in (place for place, cell in enumerate(cells) if is_number(cell)):
        try:
            numbers = CellReader(reading).read(above, place, "number").numbers
        except DataError:  # it is reported if the column is used
            return False
        rest = np.nan_to_num(numbers[:-1]).clip(-MAX_TARGET, MAX_TARGET)
        if not abs(rest.sum() - numbers[-1]) <= 1e-4 * np.abs(rest).sum():
            return False
        is_beyond |= abs(numbers[-1]) > 3 * np.abs(rest).max()
    return is_beyond and row >= _FEWEST_TO_SUM
