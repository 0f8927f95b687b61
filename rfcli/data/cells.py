"""Turn a column's cells into numbers, dates or categories.

Text is examined once for each distinct spelling, not once for each cell.
"""

import contextlib
import itertools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.dates import to_date, to_time
from rfcli.data.schema import Kind, Layout
from rfcli.data.spelling import clean, decimal_mark, is_missing, label_text, to_number
from rfcli.data.table import Column, Table
from rfcli.errors import DataError, log, quoted
from rfcli.reading import DateOrder, DecimalMark, Reading


class Words(NamedTuple):
    spellings: list[str]  # cleaned, so they may repeat
    places: NDArray[np.intp]  # per row; -1 where missing

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.places + 1, minlength=len(self.spellings) + 1)[1:]

    def without(self, unit: str) -> "Words":
        return Words([word.removesuffix(unit).rstrip() for word in self.spellings], self.places)

    def spread(self, values: Sequence[float | None] | NDArray[np.float64]) -> NDArray[np.float64]:
        """From a value for each spelling to one for each row, with NaN for missing and None."""
        return np.append(np.array(values, np.float64), np.nan)[self.places]


class Values(NamedTuple):
    numbers: NDArray[np.float64]  # NaN where missing or stray
    stray_rows: NDArray[np.intp]  # rows that hold something else
    # If any cell is written with %, and has become hundredths: the rows of those.
    is_percent: NDArray[np.bool_] | None = None

    @property
    def are_percentages(self) -> bool:
        return self.is_percent is not None and 2 * int(self.is_percent.sum()) > self.n_read

    @property
    def n_read(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.numbers)))


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def native_kind(column: Column) -> Kind | None:
    """The kind that the column's type implies. None for text, and for types such as lists."""
    types, kind = pa.types, column.type
    if types.is_floating(kind):  # by far the most columns
        return "number"
    if types.is_timestamp(kind) or types.is_date(kind):
        return "date"
    if types.is_time(kind):
        return "time"
    if types.is_dictionary(kind) or types.is_boolean(kind):
        return "category"
    checks = types.is_integer, types.is_decimal, types.is_duration, types.is_null
    return "number" if any(check(kind) for check in checks) else None


def _native_numbers(column: Column) -> NDArray[np.float64]:
    if pa.types.is_float64(column.type):
        return column.to_numpy(zero_copy_only=False)
    if not pa.types.is_temporal(column.type):
        return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if pa.types.is_time(column.type):
        column = column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    moments = column.to_numpy(zero_copy_only=False)
    since = moments if moments.dtype.kind == "m" else moments - np.datetime64(0, "s")
    return since / np.timedelta64(1, "s")


class CellReader:
    """Reads one source. A date order that one block shows holds for the later ones."""

    def __init__(self, reading: Reading, trained: Layout | None = None) -> None:
        self._trained = trained or Layout(())
        given = (clean(label_text(marker)) for marker in reading.missing)
        self.missing = tuple(dict.fromkeys([*self._trained.missing, *given]))
        numbers = [to_number(word, decimal_mark([word]) or ".") for word in self.missing]
        self._missing_numbers = [number for number in numbers if number is not None]
        self._reading = reading
        self.date_order = reading.date_order or self._trained.date_order

    def decimal_marks(self, table: Table) -> frozenset[DecimalMark]:
        mark = self._reading.decimal or (
            None if table.shows_marks and table.decimal_marks else self._trained.decimal
        )
        return frozenset([mark]) if mark else table.decimal_marks

    def words(self, table: Table, index: int) -> Words:
        column = table.columns[index]
        try:
            encoded = pc.dictionary_encode(
                column.cast(pa.string()) if pa.types.is_null(column.type) else column
            )
        except pa.ArrowNotImplementedError:
            raise DataError(
                f"{table.source}: column {quoted(table.names[index])} holds {column.type}."
            ) from None
        spellings = encoded.dictionary.to_pylist()
        if not _are_single_words(encoded.dictionary):
            spellings = [clean(label_text(value)) for value in spellings]
        is_gap = self._is_missing if self.missing else is_missing
        is_known = ~np.array([*map(is_gap, spellings), True])
        renumbered = np.where(is_known, np.cumsum(is_known) - 1, -1)
        indices = encoded.indices.to_numpy(zero_copy_only=False)
        if encoded.null_count:  # they have become NaN
            indices = np.where(np.isnan(indices), -1, indices).astype(np.intp)
        places = renumbered[indices]
        return Words(list(itertools.compress(spellings, is_known.tolist())), places)

    def _is_missing(self, word: str) -> bool:
        if is_missing(word) or word in self.missing:
            return True
        return bool(self._missing_numbers) and to_number(word, ".") in self._missing_numbers

    def plain_numbers(self, table: Table, index: int) -> Values | None:
        """The quick way, for a column of nothing but numbers in their simplest spelling."""
        column = table.columns[index]
        if is_text(column):
            column = pc.ascii_trim_whitespace(column)
            if "," in (marks := self.decimal_marks(table)):
                if pc.any(pc.match_substring(column, ".")).as_py():
                    return None
                column = pc.replace_substring(column, ",", ".") if len(marks) == 1 else column
            with contextlib.suppress(pa.ArrowInvalid):
                if len(column) > 1000:
                    column[:64].cast(pa.float64())  # failing is slow, so fail early
                return self._finish(_native_numbers(column))
        elif native_kind(column) == "number" or pa.types.is_boolean(column.type):
            return self._finish(_native_numbers(column))
        return None

    def read(self, table: Table, index: int, kind: Kind, unit: str = "") -> Values:
        """The column as numbers, dates or times."""
        if kind == "number" and (plain := self.plain_numbers(table, index)):
            return plain
        if native_kind(table.columns[index]) == kind:
            return Values(_native_numbers(table.columns[index]), np.empty(0, np.intp))
        return self.read_words(table, index, self.words(table, index).without(unit), kind)

    def read_words(self, table: Table, index: int, words: Words, kind: Kind) -> Values:
        if kind == "number":
            numbers = self._spelt_numbers(table, index, words)
        elif kind == "date":
            numbers = self._spelt_dates(table, index, words)
        else:
            numbers = _each(words, to_time)
        # An infinity marks a stray until `_finish`.
        spread = words.spread(np.where(np.isnan(numbers), np.inf, numbers))
        if kind != "number":
            return _without_strays(spread)
        is_percent = words.spread(["%" in word for word in words.spellings]) == 1
        return self._finish(spread)._replace(is_percent=is_percent if is_percent.any() else None)

    def _finish(self, numbers: NDArray[np.float64]) -> Values:
        if self._missing_numbers:
            numbers = np.where(np.isin(numbers, self._missing_numbers), np.nan, numbers)
        return _without_strays(numbers)

    def _spelt_numbers(self, table: Table, index: int, words: Words) -> NDArray[np.float64]:
        # 1,234 and 1.234 fit both marks. The other cells decide, or else the other columns.
        marks, own = self.decimal_marks(table), decimal_mark(words.spellings)
        mark = self._reading.decimal or own or (min(marks) if len(marks) == 1 else None)
        numbers = _each(words, lambda word: to_number(word, mark or "."))
        if mark == "." and not (own or (table.shows_marks and table.decimal_marks)):
            # Training's points do not make this file's commas thousands.
            mark, marks = None, frozenset()
        if self._reading.decimal or mark == "." or not _is_mostly_read(numbers):
            return numbers
        for place, word in enumerate(words.spellings):
            is_open = ("." in word and "." in marks) if "," not in word else mark is None
            if is_open and to_number(word, ".") is not None and to_number(word, ",") is not None:
                raise DataError(
                    f"{table.place(int(np.argmax(words.places == place)), index)}: the mark in"
                    f" {quoted(word)} could stand for decimals or thousands. Give the decimal"
                    " mark: --decimal , or --decimal ."
                )
        return numbers

    def _spelt_dates(self, table: Table, index: int, words: Words) -> NDArray[np.float64]:
        by_order: dict[DateOrder, NDArray[np.float64]] = {
            "dmy": _each(words, lambda word: to_date(word, "dmy"))
        }
        if all(word[:4].isdigit() for word in words.spellings):
            return by_order["dmy"]
        _refuse_half_converted(table, index, words)
        by_order["mdy"] = _each(words, lambda word: to_date(word, "mdy"))
        dmy, mdy = by_order.values()
        if np.array_equal(dmy, mdy, equal_nan=True):
            return dmy
        lead = int(np.isnan(mdy).sum() - np.isnan(dmy).sum())
        if lead and not self._reading.date_order:
            shown: DateOrder = "dmy" if lead > 0 else "mdy"
            if self.date_order not in (None, shown):
                log.warning(
                    f"{table.source}: column {quoted(table.names[index])} is read as {shown},"
                    f" although earlier dates were {self.date_order}. --date-order fixes the"
                    " order."
                )
            self.date_order = shown
        if self.date_order is None and _is_mostly_read(dmy):
            place = int(np.argmax((dmy != mdy) & ~np.isnan(dmy)))
            raise DataError(
                f"{table.place(int(np.argmax(words.places == place)), index)}:"
                f" {quoted(words.spellings[place])} could have the day or the month first. Pass"
                " --date-order dmy or --date-order mdy."
            )
        return by_order[self.date_order or "dmy"]


def _refuse_half_converted(table: Table, index: int, words: Words) -> None:
    """A spreadsheet that expects the other order swaps day and month wherever it can, and leaves
    the other cells as text."""
    days = [int(word[8:10]) for word in words.spellings if re.match(r"\d{4}-\d\d-\d\d", word)]
    texts = [word for word in words.spellings if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", word)]
    if texts and len(days) >= 10 and max(days) <= 12:
        raise DataError(
            f"{table.source}: column {quoted(table.names[index])} mixes dates up to the 12th with"
            f" text such as {quoted(texts[0])}, so a spreadsheet seems to have swapped days and"
            " months. Import the file again in its own date order."
        )


def _are_single_words(values: Column) -> bool:
    """Many, and all plain ASCII without spaces, which `clean` would leave as it is."""
    if len(values) < 100 or not is_text(values) or values.null_count:
        return False
    return bool(pc.all(pc.match_substring_regex(values, "^[!-~]*$")).as_py())


def _each(words: Words, convert: Callable[[str], float | None]) -> NDArray[np.float64]:
    return np.array([convert(word) for word in words.spellings], np.float64)


def _is_mostly_read(numbers: NDArray[np.float64]) -> bool:
    return bool(2 * np.isnan(numbers).sum() <= len(numbers))


def _without_strays(numbers: NDArray[np.float64]) -> Values:
    (stray_rows,) = np.isinf(numbers).nonzero()
    return Values(
        np.where(np.isinf(numbers), np.nan, numbers) if len(stray_rows) else numbers, stray_rows
    )


def describe_stray(table: Table, index: int, values: Values, kind: Kind) -> str:
    row, n_more = int(values.stray_rows[0]), len(values.stray_rows) - 1
    more = f", and {n_more} more like it" if n_more else ""
    return (
        f"{table.place(row, index)}: {quoted(str(table.columns[index][row]).strip())} is not a"
        f" {kind}{more}."
    )


def required_numbers(cells: CellReader, table: Table, index: int) -> NDArray[np.float64]:
    """For targets and weights, where a stray word must not pass as missing."""
    values = cells.read(table, index, "number")
    if len(values.stray_rows):
        problem = describe_stray(table, index, values, "number")
        raise DataError(f"{problem} Correct it, or declare it with --missing.")
    return values.numbers
