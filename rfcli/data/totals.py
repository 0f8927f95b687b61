"""Find the rows that a spreadsheet has added below the data: totals, and notes under those.

A row is left out only if its numbers really are sums or means of those above it.
"""

import dataclasses
import re
from typing import Literal

import numpy as np

from rfcli.data.inference import Inference
from rfcli.errors import DataError
from rfcli.notes import Option, Remark, RowsLeftOut
from rfcli.settings.reading import Reading
from rfcli.tables.cells import Cells
from rfcli.tables.columns import as_texts, column_type, is_text
from rfcli.tables.limits import MAX_TARGET
from rfcli.tables.spelling import clean, is_missing
from rfcli.tables.table import Table
from rfcli.tables.values import is_number

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|合計|合计|总计):?", re.IGNORECASE)
_MEAN = re.compile(r"(average|avg\.?|mean|mittelwert):?", re.IGNORECASE)
_MOST_ROWS = 6
_FEWEST_TO_SUM = 10  # for a row that has no such word
_MOST_COLUMNS = 50  # that are looked at
# What a number is to those above it. A large sum is beyond the size of any one row.
_Match = Literal["large sum", "sum", "mean", None]


def without_totals(table: Table, reading: Reading) -> Table:
    """With a note, if any rows go."""
    is_typed_by_people = not all(table.is_declared) or any(map(is_text, table.columns[:3]))
    if reading.keeps_all_rows or not is_typed_by_people:
        return table
    last_rows = _last_rows(table)
    # Each is compared with the rows above the first, so the longest run is tried first.
    for start in sorted(last_rows):
        below = [row for row in last_rows if row >= start and not _is_note(last_rows[row])]
        if start in below and all(
            _is_summary(table, reading, start, r, last_rows[r]) for r in below
        ):
            keep, first = Option("all_rows", True), table.row_place(start)
            note = RowsLeftOut(len(table) - start, "of totals", first, keep)
            kept = table.rows(np.arange(len(table)) < start)
            return dataclasses.replace(kept, notes=(*table.notes, note))
    for row, cells in last_rows.items():
        if _TOTAL.fullmatch(_label(cells)):
            text = f"{table.row_place(row)} is kept as data, since its numbers are no totals"
            return dataclasses.replace(table, notes=(*table.notes, Remark(text)))
    return table


def _last_rows(table: Table) -> dict[int, list[str]]:
    """The cells of those that have a label of their own, or none, or are a note."""
    found: dict[int, list[str]] = {}
    columns = table.columns[:_MOST_COLUMNS]
    for row in range(len(table) - 1, max(1, len(table) - 1 - _MOST_ROWS), -1):
        cells = []
        for column in columns:
            text = (
                (as_texts(column[row : row + 1])[0] or "") if column_type(column) != "other" else ""
            )
            cells.append(word := "" if is_missing(clean(text)) else clean(text))
            is_word = word and is_text(column) and not is_number(word)
            if is_word and column.index(text).as_py() < row:  # a category, so a row of data
                return found
        found[row] = cells
        if not (
            _is_note(cells) or _TOTAL.fullmatch(_label(cells)) or _MEAN.fullmatch(_label(cells))
        ):
            break  # only the first of them may lack a word that marks it
    return found


def _label(cells: list[str]) -> str:
    return next(filter(None, cells), "")


def _is_note(cells: list[str]) -> bool:
    return sum(map(bool, cells)) <= 1 and not is_number(_label(cells))


def _is_summary(table: Table, reading: Reading, end: int, row: int, cells: list[str]) -> bool:
    """Whether the row sums up the rows before `end`."""
    label = _label(cells)
    places = [place for place, cell in enumerate(cells) if is_number(cell)]
    matches = (_match(table, reading, end, row, place, cells[place]) for place in places)
    if _MEAN.fullmatch(label):
        return bool(places) and all(match == "mean" for match in matches)
    if _TOTAL.fullmatch(label):  # rates and the like have no sum
        found = list(matches)
        return bool({"large sum", "sum"} & set(found)) and 2 * found.count(None) <= len(found)
    if end < _FEWEST_TO_SUM or next(matches, None) not in ("large sum", "sum"):
        return False  # the first column has settled it for nearly every table
    found = [_match(table, reading, end, row, place, cells[place]) for place in places]
    return "large sum" in found and set(found) <= {"large sum", "sum"}


def _match(table: Table, reading: Reading, end: int, row: int, place: int, cell: str) -> _Match:
    column = Cells(table, place, table.columns[place][: row + 1])
    try:
        numbers = Inference(table, reading).numbers(column, is_strict=True).numbers
    except DataError:  # it is reported if the column is used
        return None
    above, own = numbers[:end].clip(-MAX_TARGET, MAX_TARGET), numbers[row]
    if not len(above := above[~np.isnan(above)]):
        return None
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    n_decimals = (len(decimals[1]) if decimals else 0) + 2 * cell.endswith("%")
    rounding = min(0.5001 * 10.0**-n_decimals, 0.01 * abs(own))
    if abs(above.sum() - own) <= max(rounding, 1e-4 * np.abs(above).sum()):
        return "large sum" if abs(own) > 3 * np.abs(above).max() else "sum"
    return "mean" if abs(above.mean() - own) <= max(rounding, 1e-9 * abs(own)) else None
