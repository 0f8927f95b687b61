"""One column of a table, in the forms that interpreting it needs. Each is made once, on demand.

Text is examined once for each distinct spelling, not once for each cell.
"""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.errors import DataError
from rfcli.notes import quoted
from rfcli.settings.reading import DecimalMark
from rfcli.tables.columns import Column, as_floats, as_texts, column_type, is_text
from rfcli.tables.spelling import MISSING_WORDS, clean
from rfcli.tables.table import Table
from rfcli.tables.values import Value, to_date, to_number, to_time

type ValueKind = Literal["number", "date", "time", "duration"]

_TRUTH_VALUES = {"true": Value(1.0, 1.0), "false": Value(0.0, 0.0)}
PARSERS: dict[ValueKind, Callable[[str], Value]] = {
    "number": lambda word: _TRUTH_VALUES.get(word.lower()) or to_number(word),
    "date": to_date,
    "time": to_time,
    "duration": to_time,
}
_USUAL_GAPS = pa.array([None, *sorted({*MISSING_WORDS, *map(str.upper, MISSING_WORDS)})])
# A letter that is in no plain number, and in no word for infinity or for a missing cell.
_WORD = re.compile(r"(?i)[bcdghjkmopqrsvwxz]")
_FIRST_CELLS = 64


class Cells:
    def __init__(self, table: Table, index: int, column: Column | None = None) -> None:
        """A `column` stands in for the table's own."""
        self.table, self.index = table, index
        self.column = table.columns[index] if column is None else column
        self.type = column_type(self.column)
        self._values: dict[ValueKind, list[Value]] = {}
        self._plain: dict[frozenset[DecimalMark], NDArray[np.float64] | None] = {}

    def __len__(self) -> int:
        return len(self.column)

    @property
    def name(self) -> str:
        return self.table.names.all[self.index]

    @property
    def is_declared(self) -> bool:
        return self.table.is_declared[self.index]

    @property
    def title(self) -> str:
        return f"{self.table.source}: column {quoted(self.name)}"

    def rows(self, chosen: NDArray[np.bool_]) -> Cells:
        if chosen.all():
            return self
        lines, column = self.table.lines[chosen], self.column.filter(pa.array(chosen))
        return Cells(dataclasses.replace(self.table, lines=lines), self.index, column)

    def place(self, row: int) -> str:
        return self.table.place(row, self.index)

    def word_place(self, word: int) -> str:
        """Where this spelling first stands, and the spelling."""
        return f"{self.place(int(np.argmax(self.codes == word)))}: {quoted(self.words[word])}"

    @cached_property
    def _encoded(self) -> Any:
        column = self.column
        if self.type == "other":
            raise DataError(f"{self.title} holds {column.type}.")
        if pa.types.is_null(column.type):
            column = column.cast(pa.string())
        return pc.dictionary_encode(column)

    @cached_property
    def _known_levels(self) -> NDArray[np.bool_]:
        """A declared level may have no cell, and a float's NaN is a null."""
        encoded, levels = self._encoded, self._encoded.dictionary
        is_known = ~pc.is_null(levels, nan_is_null=True).to_numpy(zero_copy_only=False)
        if pa.types.is_dictionary(self.column.type):
            is_known &= np.bincount(encoded.indices.drop_null(), minlength=len(levels)) > 0
        return is_known

    @cached_property
    def levels(self) -> Column:
        """The distinct values that the cells have, in the column's own type."""
        is_known, levels = self._known_levels, self._encoded.dictionary
        return levels if is_known.all() else levels.filter(pa.array(is_known))

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        """For each row, the place of its value among `levels`; -1 for a null."""
        is_known, indices = self._known_levels, self._encoded.indices
        found = (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
        return np.append(np.where(is_known, np.cumsum(is_known) - 1, -1), -1)[found]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    @cached_property
    def spellings(self) -> list[str]:
        """The levels as text."""
        return [text or "" for text in as_texts(self.levels)]

    @cached_property
    def words(self) -> list[str]:
        """The same, cleaned. So they may repeat."""
        levels = self.levels
        is_many = len(levels) >= 100 and is_text(levels)
        if is_many and pc.all(pc.match_substring_regex(levels, "^[!-~]*$")).as_py():
            return self.spellings
        return list(map(clean, self.spellings))

    def values(self, kind: ValueKind) -> list[Value]:
        """What each word would be in a column of this kind."""
        if kind not in self._values:
            self._values[kind] = list(map(PARSERS[kind], self.words))
        return self._values[kind]

    def spread(self, values: Sequence[float | None] | NDArray[Any]) -> NDArray[np.float64]:
        """From a value for each level to one for each row, with NaN for nulls and None."""
        return np.append(np.array(values, np.float64), np.nan)[self.codes]

    def plain_numbers(self, marks: frozenset[DecimalMark]) -> NDArray[np.float64] | None:
        """The quick way, for text with nothing but digits, these decimal marks, and gaps."""
        if marks not in self._plain:
            self._plain[marks] = _plain_numbers(self.column, marks)
        return self._plain[marks]


def _plain_numbers(column: Column, marks: frozenset[DecimalMark]) -> NDArray[np.float64] | None:
    def convert(text: Column, effort: int) -> NDArray[np.float64]:
        text = pc.ascii_trim_whitespace(text) if effort > 1 else text
        text = _without_gaps(text) if effort > 0 else text
        return as_floats(pc.replace_substring(text, ",", ".") if marks == {","} else text)

    if "." not in marks and pc.any(pc.match_substring(column, ".")).as_py():
        return None
    first = column[:_FIRST_CELLS]
    for effort in range(3):
        with contextlib.suppress(pa.ArrowInvalid):
            if len(column) > 4 * _FIRST_CELLS:  # failing is slow, so fail early
                convert(first, effort)
            return convert(column, effort)
        if not effort and _WORD.search("\n".join(first[:8].drop_null().to_pylist())):
            break
    return None


def _without_gaps(text: Column) -> Column:
    """The same buffers, with a null for each usual word for a missing cell."""
    is_kept = pc.invert(pc.is_in(text, _USUAL_GAPS.cast(text.type)))
    if text.offset:
        return pc.if_else(is_kept, text, None)
    return pa.Array.from_buffers(text.type, len(text), [is_kept.buffers()[1], *text.buffers()[1:]])
