"""Turn a column's cells into numbers, as its `Feature` says. Training and later data both do so.

A cell's number depends on that cell and the feature alone. The other cells can only lead to an
error or a warning.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.conventions import Convention, plain_marks
from rfcli.data.schema import Feature
from rfcli.errors import DataError
from rfcli.notes import Option, Part, listed, quoted
from rfcli.settings.reading import Reading
from rfcli.tables.cells import PARSERS, Cells, ValueKind
from rfcli.tables.columns import as_floats
from rfcli.tables.spelling import Vocabulary, clean, is_missing, label_text, plain_number
from rfcli.tables.values import CURRENCIES, NO_VALUE, PERCENT, SECONDS_PER_DAY, ZONED, Value

# What people and spreadsheets put where a value is missing: a dash, a dot, #DIV/0! and the like.
PLACEHOLDER = re.compile(r"[-\u2013\u2014.*_?/\u2026]+|#[A-Z/0]+[!?]")
_STARTS_LIKE_VALUE = re.compile(rf"[-+<>=≤≥(.~ {CURRENCIES}]*\d")
_SECONDS = {"days": SECONDS_PER_DAY, "hours": 3600, "minutes": 60, "seconds": 1}
# Enough to report on, and no more, so that a stream's memory stays bounded.
_MOST_WORDS_KEPT = 100
_MANY_CATEGORIES = 40


class Markers:
    """The words and numbers that stand for a missing cell in any column."""

    def __init__(self, reading: Reading) -> None:
        self.given = tuple(dict.fromkeys(clean(label_text(word)) for word in reading.missing))
        self.kept = tuple(dict.fromkeys(clean(label_text(word)) for word in reading.not_missing))
        self._numbers = {plain_number(word) for word in self.given} - {None}

    def is_given(self, word: str) -> bool:
        return word in self.given or (bool(self._numbers) and plain_number(word) in self._numbers)

    def __contains__(self, word: str) -> bool:
        return (is_missing(word) and word not in self.kept) or self.is_given(word)

    def remove_from(self, numbers: NDArray[np.float64], kind: ValueKind) -> NDArray[np.float64]:
        """For a column whose cells are no words, or spell a marker in another way."""
        if not self.given:
            return numbers
        marked = [PARSERS[kind](word).first for word in self.given]
        if kind == "number":
            marked += [n for n in self._numbers if n is not None]
            marked += [float(np.float32(number)) for number in marked if abs(number) < 1e38]
        return np.where(np.isin(numbers, marked), np.nan, numbers)


def examples(words: Counter[str]) -> str:
    return listed([f"{quoted(word)} ({count})" for word, count in words.most_common()], 5)


def _add_words(kept: Counter[str], word: str, count: int) -> None:
    if word in kept or len(kept) < _MOST_WORDS_KEPT:
        kept[word] += count


class CategoryReader:
    """Gives each cell's place among the categories."""

    def __init__(
        self, feature: Feature, vocabulary: Vocabulary, reading: Reading, markers: Markers
    ) -> None:
        self._feature, self._vocabulary, self._markers = feature, vocabulary, markers
        self._is_exact = reading.exact_spelling
        self.unseen, self._n_unseen = Counter[str](), 0
        self._similar: dict[str, str] = {}

    def read(self, cells: Cells) -> NDArray[np.float64]:
        is_many = len(self._feature.categories) > _MANY_CATEGORIES and cells.type == "text"
        if not is_many or self._markers.given:
            return cells.spread(self.places(cells))
        # Arrow finds those that are spelt as in training, and leaves only the others.
        known = pa.array(self._feature.categories, cells.column.type)
        places = as_floats(pc.index_in(cells.column, known)).copy()
        is_open = np.isnan(places)
        others = Cells(cells.table, cells.index, cells.column.filter(pa.array(is_open)))
        places[is_open] = others.spread(self.places(others))
        return places

    def places(self, cells: Cells) -> list[int | None]:
        """For each of the column's levels. None stands for missing and for unseen."""
        places = list(map(self._vocabulary.find, cells.spellings))
        for level, place in enumerate(places):
            if place is not None and not self._markers.given:
                continue
            word = cells.words[level]
            if self._markers.is_given(word):
                places[level] = None
            elif place is None and word not in self._markers:
                places[level] = self._find_similar(word, int(cells.counts[level]))
        return places

    def _find_similar(self, word: str, count: int) -> int | None:
        place = None if self._is_exact else self._vocabulary.find_similar(word)
        if place is None:
            self._n_unseen += count
            _add_words(self.unseen, word, count)
        elif len(self._similar) < _MOST_WORDS_KEPT:
            self._similar[word] = self._feature.categories[place]
        return place

    def similar_words(self) -> Iterator[str]:
        if pairs := [f"{quoted(a)} counts as {quoted(b)}" for a, b in self._similar.items()]:
            yield f"Column {quoted(self._feature.name)}: {listed(pairs, 5)}."

    def warnings(self) -> Iterator[str]:
        yield from self.similar_words()
        if self.unseen:
            yield (
                f"Column {quoted(self._feature.name)} has {self._n_unseen} cell(s) with a category"
                f" that training never saw: {examples(self.unseen)}. They count as missing."
            )


class ValueReader:
    """Gives numbers, dates as seconds since 1970, and times and durations as seconds."""

    def __init__(
        self,
        feature: Feature,
        reading: Reading,
        markers: Markers,
        knows_units: bool = True,
        is_strict: bool = False,
    ) -> None:
        """A target or a weight `is_strict`: there no stray word may pass as missing."""
        assert feature.kind != "category"
        self._feature, self._kind, self._reading = feature, feature.kind, reading
        self._markers, self._knows_units, self._is_strict = markers, knows_units, is_strict
        self._first_stray, self._n_strays, self._n_read = "", 0, 0
        self._has_unexpected_percent = False

    @cached_property
    def _convention(self) -> Convention:
        return Convention(self._feature, self._reading)

    @cached_property
    def _stray_words(self) -> Counter[str]:
        return Counter()

    def read(self, cells: Cells) -> NDArray[np.float64]:
        if cells.type not in ("text", "category") or pa.types.is_boolean(cells.column.type):
            return self._read_declared(cells)
        if self._kind == "number" and cells.type == "text":
            marks = plain_marks(cells.table, self._feature, self._reading)
            if (numbers := cells.plain_numbers(marks)) is not None:
                self._n_read += len(numbers) - cells.column.null_count
                return self._in_own_unit(self._markers.remove_from(numbers, "number"), "", cells)
        return self._read_words(cells)

    def warnings(self) -> Iterator[str]:
        if self._first_stray:
            more = f", and {self._n_strays - 1} more like it" * (self._n_strays > 1)
            yield f"{self._first_stray} is not a {self._kind}{more}. It counts as missing."
        if self._has_unexpected_percent:
            name = quoted(self._feature.name)
            yield f"Column {name}: 50% counts as 0.5. Was that so in training?"

    def _read_declared(self, cells: Cells) -> NDArray[np.float64]:
        found = "number" if cells.type == "category" else cells.type
        if cells.column.null_count == len(cells):
            return np.full(len(cells), np.nan)
        if found in ("other", "text") or (found == "date") != (self._kind == "date"):
            raise DataError(f"{cells.title} holds {cells.column.type}, not {self._kind}s.")
        numbers = self._markers.remove_from(as_floats(cells.column), found)
        if (found == "number") != (self._kind == "number"):
            return self._between_numbers_and_durations(numbers, cells.title)
        is_zoned = found == "date" and getattr(cells.column.type, "tz", None)
        return self._in_own_unit(numbers, ZONED if is_zoned else "", cells)

    def _read_words(self, cells: Cells) -> NDArray[np.float64]:
        own_gaps = set(self._feature.missing)
        is_gap = [word in own_gaps or word in self._markers for word in cells.words]
        values = [
            value if not gap and self._has_usable_unit(value) else NO_VALUE
            for value, gap in zip(cells.values(self._kind), is_gap, strict=True)
        ]
        if self._is_strict and (limits := [i for i, value in enumerate(values) if value.is_limit]):
            raise DataError(
                f"{cells.word_place(limits[0])} is a limit, and no number to learn from."
            )
        numbers = self._convention.choose(cells, values)
        strays = np.flatnonzero(np.isnan(numbers) & ~np.array(is_gap, bool))
        self._n_read += int(cells.counts[~np.isnan(numbers)].sum())
        numbers = self._markers.remove_from(numbers, self._kind)
        units = np.array([value.unit for value in values], object)
        for unit in set(units):
            own = np.where(units == unit, numbers, np.nan)
            numbers[units == unit] = self._in_own_unit(own, unit, cells, True)[units == unit]
        for word in strays.tolist():
            numbers[word] = self._read_stray(cells, word)
        self._refuse_mostly_strays()
        return cells.spread(numbers)

    def _has_usable_unit(self, value: Value) -> bool:
        own = self._feature.unit
        return value.unit in (own, "", PERCENT, ZONED) or (not own and not value.has_suffix)

    def _in_own_unit(
        self, numbers: NDArray[np.float64], unit: str, cells: Cells, are_words: bool = False
    ) -> NDArray[np.float64]:
        """From numbers in `unit`, one for each row or for each word."""
        own, percent, zone = self._feature.unit, self._reading.percent, self._reading.time_zone
        if unit == own or not {PERCENT, ZONED} & {unit, own}:
            return numbers

        def ask(is_open: NDArray[np.bool_], doubt: str, *remedy: Part) -> None:
            if is_open.any():
                row = int(
                    (is_open[cells.codes] & (cells.codes >= 0) if are_words else is_open).argmax()
                )
                cell = quoted(clean(label_text(cells.column[row].as_py())))
                raise DataError(f"{cells.place(row)}: {cell} {doubt} ", *remedy)

        is_known = ~np.isnan(numbers)
        if ZONED in (unit, own):
            if zone:
                return _change_zone(numbers, zone, is_to_utc=bool(own))
            has, lacks = ("has no", "one") if own else ("has a", "none")
            doubt = f"{has} time zone, and the training dates have {lacks}."
            advice = "Name the zone of those without, as in ", Option("time_zone", "UTC"), "."
            ask(is_known & self._knows_units, doubt, *advice)
            return numbers
        if percent == "points":
            return numbers / 100 if own == PERCENT else np.round(100 * numbers, 10)
        choices = "Say whether 35% is 35 or 0.35 as a plain number: ", Option("percent", "points")
        remedy = *choices, " or ", Option("percent", "fractions"), "."
        if not percent and own == PERCENT:
            is_open = np.abs(numbers) > self._feature.largest_fraction
            ask(is_open, "is a plain number, but training has % in this column.", *remedy)
        elif not percent:
            doubt = "has a %, but training has plain numbers in this column."
            ask(is_known & (numbers != 0) & self._knows_units, doubt, *remedy)
            self._has_unexpected_percent |= not self._knows_units
        return numbers

    def _between_numbers_and_durations(
        self, numbers: NDArray[np.float64], place: str
    ) -> NDArray[np.float64]:
        unit = self._reading.duration_unit or (None if self._knows_units else "seconds")
        if unit is None:
            raise DataError(
                f"{place}: one of training and this data has durations, and the other plain"
                " numbers. Say what those count, as in ",
                Option("duration_unit", "days"),
                ".",
            )
        return numbers / _SECONDS[unit] if self._kind == "number" else numbers * _SECONDS[unit]

    def _read_stray(self, cells: Cells, level: int) -> float:
        """A word that is no value of the feature's kind, and that training has not met."""
        word = cells.words[level]
        other = PARSERS["duration" if self._kind == "number" else "number"](word)
        is_convertible = self._kind != "date" and other.first == other.first and not other.unit
        if is_convertible and self._knows_units and not self._is_strict:
            place = "" if self._reading.duration_unit else cells.word_place(level)
            return float(self._between_numbers_and_durations(np.array(other.first), place))
        if self._is_strict or (self._knows_units and _STARTS_LIKE_VALUE.match(word)):
            self._refuse(
                cells.word_place(level), "Correct it, or pass ", Option("missing", word), "."
            )
        self._first_stray = self._first_stray or cells.word_place(level)
        self._n_strays += int(cells.counts[level])
        if not PLACEHOLDER.fullmatch(word):
            _add_words(self._stray_words, word, int(cells.counts[level]))
        return np.nan

    def _refuse_mostly_strays(self) -> None:
        """Then it is another column than the model's."""
        words = self._stray_words if self._first_stray else Counter()
        if len(words) > (3 if self._n_read else 1) and words.total() > self._n_read:
            self._refuse(
                self._first_stray, f"The model was trained on {self._kind}s in this column."
            )

    def _refuse(self, word_place: str, *remedy: Part) -> NoReturn:
        unit = self._feature.unit
        in_unit = f" in {unit}" if unit not in ("", ZONED) else ""
        raise DataError(f"{word_place} is not a {self._kind}{in_unit}. ", *remedy)


def _change_zone(seconds: NDArray[np.float64], zone: str, is_to_utc: bool) -> NDArray[np.float64]:
    """From the zone's clock time to UTC, or back."""
    whole = np.floor(seconds)
    moments = pa.array(whole, from_pandas=True).cast(pa.int64()).cast(pa.timestamp("s"))
    if is_to_utc:
        moments = pc.assume_timezone(moments, zone, ambiguous="earliest", nonexistent="latest")
    else:
        moments = pc.local_timestamp(moments.cast(pa.timestamp("s", zone)))
    return as_floats(moments) + (seconds - whole)
