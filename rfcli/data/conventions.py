"""Which of its two readings a word such as 1,234 or 01/02/2024 has in a column.

What training saw decides. A later file's other cells can settle what training left open, or
contradict it, which is an error. They never change a reading that the row would have alone.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Feature
from rfcli.errors import DataError
from rfcli.notes import Option
from rfcli.settings.reading import DecimalMark, Reading
from rfcli.tables.cells import Cells
from rfcli.tables.table import Table
from rfcli.tables.values import Value, shown_convention

DECIMAL_MARKS: tuple[DecimalMark, DecimalMark] = ".", ","
DATE_ORDERS = "dmy", "mdy"


def file_convention(table: Table, choices: tuple[str, str]) -> str | None:
    """The one that the file's first rows show, unless they show both."""
    shown = table.conventions.intersection(choices)
    return min(shown) if len(shown) == 1 else None


def plain_marks(table: Table, feature: Feature, reading: Reading) -> frozenset[DecimalMark]:
    """The marks that stand for decimals in this column, whatever its cells are."""
    if reading.decimal:
        return frozenset([reading.decimal])
    shown = file_convention(table, DECIMAL_MARKS)
    return frozenset(
        mark
        for mark in DECIMAL_MARKS
        if {_known_mark(table, feature, mark), shown} - {None} == {mark}
    )


def _known_mark(table: Table, feature: Feature, character: DecimalMark) -> str | None:
    """The decimal mark of a word like 1.234 with this character, if the word stood alone."""
    if feature.decimal == character or feature.has_thousands:
        return feature.decimal
    # Files with semicolons come mostly from countries where the point marks thousands.
    return "." if character == "." and table.separator != ";" else None


class Convention:
    """Follows one column through the blocks of a source."""

    def __init__(self, feature: Feature, reading: Reading) -> None:
        self._feature, self._is_date = feature, feature.kind == "date"
        self._choices = DATE_ORDERS if self._is_date else DECIMAL_MARKS
        self._given = reading.date_order if self._is_date else reading.decimal
        self._shown: str | None = None
        self._used: dict[str, str] = {}  # each choice made so far, and the first word it was for

    def choose(self, cells: Cells, values: Sequence[Value]) -> NDArray[np.float64]:
        """One number for each of the column's words."""
        first = np.array([value.first for value in values], np.float64)
        second = np.array([value.second for value in values], np.float64)
        numbers: NDArray[np.float64] = np.where(np.isnan(first), second, first)
        self._shown = shown_convention(values, self._choices) or self._shown
        shown = self._shown or file_convention(cells.table, self._choices)
        open_words = np.flatnonzero((first < second) | (first > second))
        has_point = np.array(["." in cells.words[word] for word in open_words], bool)
        for character, words in zip(
            ".,", (open_words[has_point], open_words[~has_point]), strict=False
        ):
            if not len(words):
                continue
            is_mixed = cells.table.conventions.issuperset(self._choices)
            choice = self._given or self._known(cells.table, character)
            choice = choice or (None if is_mixed else shown)
            if choice is None:
                raise self._question(cells.word_place(words[0]))
            if choice not in self._used:
                self._used[choice] = cells.word_place(words[0])
            numbers[words] = (first if choice == self._choices[0] else second)[words]
        for choice, place in self._used.items():
            if not self._given and shown not in (None, choice):
                raise self._question(place)
        return numbers

    def _known(self, table: Table, character: str) -> str | None:
        if self._is_date:
            return self._feature.date_order
        return _known_mark(table, self._feature, "." if character == "." else ",")

    def _question(self, word_place: str) -> DataError:
        name, doubt = (
            ("date_order", "could have the day or the month first")
            if self._is_date
            else ("decimal", "has a mark that could stand for decimals or thousands")
        )
        first, second = (Option(name, choice) for choice in self._choices)
        return DataError(f"{word_place} {doubt}. Pass ", first, " or ", second, ".")
