"""Decide what a training column is. Declared types stand, and only text is guessed at.

A guess may tidy a spelling. Where it could merge, drop or rescale real data, it keeps or asks.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.column_readers import PLACEHOLDER, Markers, ValueReader
from rfcli.data.conventions import DATE_ORDERS, DECIMAL_MARKS, file_convention, plain_marks
from rfcli.data.schema import Feature
from rfcli.errors import DataError, log
from rfcli.notes import Option, Remark, quoted
from rfcli.settings.reading import DateOrder, DecimalMark, Reading
from rfcli.tables.cells import PARSERS, Cells, ValueKind
from rfcli.tables.limits import MAX_CATEGORIES
from rfcli.tables.spelling import category_key, category_keys, clean, may_be_a_name, plain_number
from rfcli.tables.table import Table
from rfcli.tables.values import (
    ISO_DATE,
    PERCENT,
    SECONDS_PER_DAY,
    ZONED,
    Value,
    is_number,
    shown_convention,
)

# With so few distinct values, categories lose little that numbers would have.
_FEW_VALUES = 10
_ROWS_PER_SLIP = 10
_SAMPLED_WORDS = 50
_UNNAMED = Feature("")


class Learned(NamedTuple):
    feature: Feature
    numbers: NDArray[np.float64]  # per row; NaN where missing


class Guess(NamedTuple):
    """The kind of value that most of a column's words are."""

    kind: ValueKind
    unit: str
    is_read: NDArray[np.bool_]  # per word
    strays: NDArray[np.intp]  # the words that are neither that nor missing


def is_free_text(n_distinct: int, n_filled: int) -> bool:
    return n_distinct == n_filled or (n_distinct > 50 and 2 * n_distinct > n_filled)


class Inference:
    """For the columns of one table."""

    def __init__(self, table: Table, reading: Reading) -> None:
        self._table, self._reading, self.markers = table, reading, Markers(reading)
        self._plain_marks = plain_marks(table, _UNNAMED, reading)

    def feature(self, cells: Cells) -> Learned:
        if cells.type == "category":
            return self.categories(cells)
        if cells.type != "text":
            return self.numbers(cells)
        if self.has_plain_numbers(cells):
            learned = self.numbers(cells)
            return self.categories(cells) if _are_codes(cells, learned.numbers) else learned
        if cells.is_declared and _has_leading_zeros(cells):
            return self.categories(cells)
        guess = self.guess(cells)
        if guess and self.can_drop_strays(cells, guess):
            return self._values(cells, guess)
        self._refuse_near_values(cells, guess)
        return self.categories(cells)

    def numbers(self, cells: Cells, is_strict: bool = False) -> Learned:
        """For a column that holds values. Unless it `is_strict`, any other word is missing."""
        if cells.type in ("number", "date", "time", "duration"):
            is_zoned = cells.type == "date" and (
                getattr(cells.column.type, "tz", None) or self._reading.time_zone
            )
            feature = Feature(cells.name, cells.type, unit=ZONED if is_zoned else "")
            return self._read(cells, feature)
        if not self.has_plain_numbers(cells):
            guess = max(
                self._guesses(cells, ["number"]), key=lambda g: -cells.counts[g.strays].sum()
            )
            return self._values(cells, guess, is_strict)
        numbers = self._read(cells, _UNNAMED).numbers
        # Whole numbers between commas say nothing about the points of a later file.
        has_shown = bool(
            self._reading.decimal or self._table.conventions.intersection(DECIMAL_MARKS)
        )
        has_fractions = bool((np.floor(numbers[:1000]) < numbers[:1000]).any())
        is_known = len(self._plain_marks) == 1 and (has_shown or has_fractions)
        mark = min(self._plain_marks) if is_known else None
        return Learned(Feature(cells.name, decimal=mark), numbers)

    def has_plain_numbers(self, cells: Cells) -> bool:
        return cells.type == "text" and cells.plain_numbers(self._plain_marks) is not None

    def _read(self, cells: Cells, feature: Feature, is_strict: bool = False) -> Learned:
        reader = ValueReader(feature, self._reading, self.markers, is_strict=is_strict)
        return Learned(feature, reader.read(cells))

    # Text that holds values

    def guess(self, cells: Cells) -> Guess | None:
        """None if hardly any word is a value."""
        levels = cells.levels
        some = levels[:: 1 + len(levels) // _SAMPLED_WORDS].to_pylist()
        sample = [clean(word) for word in some if re.search(r"\d", word)]
        every: tuple[ValueKind, ...] = "date", "time", "number"
        kinds = [kind for kind in every if any(PARSERS[kind](word).exists for word in sample)]
        guesses = [g for g in self._guesses(cells, kinds) if self._is_credible(cells, g)]
        return min(guesses, key=lambda guess: cells.counts[guess.strays].sum(), default=None)

    def _guesses(self, cells: Cells, kinds: Sequence[ValueKind]) -> list[Guess]:
        if not kinds:
            return []
        guesses, is_gap = [], np.array([word in self.markers for word in cells.words], bool)
        for kind in kinds:
            values = cells.values(kind)
            for unit, has_suffix in _likely_units(values, cells.counts):
                is_read = ~is_gap & np.array([_fits(v, unit, has_suffix) for v in values], bool)
                guesses.append(Guess(kind, unit, is_read, np.flatnonzero(~is_read & ~is_gap)))
        return guesses

    @staticmethod
    def _is_credible(cells: Cells, guess: Guess) -> bool:
        """A few sizes such as 5 kg and 10 kg are rather categories, and so are <30 and >30."""
        read = [
            v
            for v, is_read in zip(cells.values(guess.kind), guess.is_read, strict=False)
            if is_read
        ]
        least = _FEW_VALUES if Value(unit=guess.unit).has_suffix else 0
        return sum(not value.is_limit for value in read) > least

    @staticmethod
    def can_drop_strays(cells: Cells, guess: Guess) -> bool:
        """Placeholders, and one word such as "unknown", stand for missing cells. Two words may be
        two things, and a word with a digit holds a value."""
        words = {cells.words[i].lower() for i in guess.strays}
        words = {word for word in words if not PLACEHOLDER.fullmatch(word.upper())}
        if len(words) > 1 or any(re.search(r"\d", word) for word in words):
            return False
        n_strays, n_read = cells.counts[guess.strays].sum(), cells.counts[guess.is_read].sum()
        is_rare = 10 * n_strays <= n_read or n_strays == 1 < n_read
        return bool(not words or is_rare or guess.is_read.sum() > _FEW_VALUES)

    def _refuse_near_values(self, cells: Cells, guess: Guess | None) -> None:
        """As categories, many values would lose their order, or be left out as free text."""
        if guess is None or guess.is_read.sum() <= _FEW_VALUES:
            return
        counts, strays = cells.counts, guess.strays
        is_nearly = len(strays) <= 3 or 4 * counts[strays].sum() <= counts[guess.is_read].sum()
        amounts = [value for value in cells.values("number") if value.exists]
        has_mixed_units = (
            len(amounts) >= 0.9 * len(counts)
            and len({value.unit for value in amounts}) <= 8
            and (
                is_free_text(len(counts), int(counts.sum()))
                or any(0 < value.first % 1 < 1 for value in amounts)
            )
        )
        if not (is_nearly or has_mixed_units):
            return
        word = next(i for i in strays if not PLACEHOLDER.fullmatch(cells.words[i]))
        in_unit = f" in {guess.unit}" if guess.unit not in ("", ZONED) else ""
        raise DataError(
            f"{cells.word_place(word)} is not a {guess.kind}{in_unit}, as others in the column are."
            " Correct it, take it as missing with ",
            Option("missing", cells.words[word]),
            ", or all such words with ",
            Option("numeric", cells.name),
            ", or keep every value with ",
            Option("categorical", cells.name),
            ".",
        )

    def forced_values(self, cells: Cells) -> Learned:
        """The user says that it holds values, of whatever kind."""
        is_words = cells.type == "text" and not self.has_plain_numbers(cells)
        guess = self.guess(cells) if is_words else None
        return self._values(cells, guess) if guess else self.numbers(cells)

    def _values(self, cells: Cells, guess: Guess, is_strict: bool = False) -> Learned:
        strays = () if is_strict else tuple(sorted({cells.words[i] for i in guess.strays}))
        if strays:
            n_more = int(cells.counts[guess.strays].sum()) - 1
            more = f", and {n_more} more like it" * bool(n_more)
            text = f"{cells.word_place(guess.strays[0])} is not a {guess.kind}{more}."
            keep = Option("categorical", cells.name)
            log.warning(Remark(text, " It counts as missing, unless you pass ", keep, "."))
        read = np.flatnonzero(guess.is_read).tolist()
        values, words = [cells.values(guess.kind)[i] for i in read], [cells.words[i] for i in read]
        feature = Feature(cells.name, guess.kind, unit=guess.unit, missing=strays)
        if guess.kind == "number":
            feature = self._with_decimal_mark(feature, words, values)
        elif guess.kind == "date":
            feature = self._with_date_order(cells, feature, words, values)
        else:
            _refuse_minutes_beside_hours(cells, words, values)
            is_clock = all(0 <= value.first <= SECONDS_PER_DAY for value in values)
            feature = feature._replace(
                kind="time" if is_clock and "day" not in words[0] else "duration"
            )
        numbers = self._read(cells, feature, is_strict).numbers
        if feature.unit == PERCENT:
            feature = feature._replace(largest_fraction=_largest_fraction(numbers))
        return Learned(feature, numbers)

    def _with_decimal_mark(
        self, feature: Feature, words: Sequence[str], values: Sequence[Value]
    ) -> Feature:
        given, separator = self._reading.decimal, self._table.separator
        present = {mark for mark in DECIMAL_MARKS if any(mark in word for word in words)}
        mark = given or shown_convention(values, DECIMAL_MARKS)
        mark = mark or file_convention(self._table, DECIMAL_MARKS)
        mark = mark or ("." if present and separator in (",", None) else None)
        # Between commas, a point marks thousands only if the user says so.
        may_group = given or (mark, separator) != (",", ",")
        has_thousands = bool(mark and may_group and present - {mark})
        return feature._replace(decimal=cast(DecimalMark | None, mark), has_thousands=has_thousands)

    def _with_date_order(
        self, cells: Cells, feature: Feature, words: Sequence[str], values: Sequence[Value]
    ) -> Feature:
        order: str | None = self._reading.date_order
        if order is None:
            _refuse_half_converted(cells, words)
            order = shown_convention(values, DATE_ORDERS)
        if order is None and any(value.first != value.second for value in values):
            order = file_convention(self._table, DATE_ORDERS)
        unit = ZONED if self._reading.time_zone else feature.unit
        return feature._replace(date_order=cast(DateOrder | None, order), unit=unit)

    # Categories

    def categories(self, cells: Cells, is_target: bool = False) -> Learned:
        """Spellings of one category are merged under the most common of them."""
        if len(cells.levels) > MAX_CATEGORIES:  # to be left out or refused
            feature = Feature(cells.name, "category", tuple(cells.spellings))
            return Learned(feature, cells.spread(np.arange(len(cells.levels))))
        gaps = self._gaps(cells, is_target)
        used = [i for i, word in enumerate(cells.words) if word not in gaps]
        spellings = cells.spellings if cells.is_declared else cells.words
        keys = texts = [spellings[i] for i in used]
        if cells.type == "text" and not self._reading.exact_spelling:
            keys = category_keys([cells.words[i] for i in used])
            _warn_of_rare_case(keys, cells.counts[used], cells.name)
        chosen = dict(zip(keys, texts, strict=True))
        if len(chosen) < len(used):
            chosen = _commonest_spellings(keys, texts, cells.counts[used].tolist(), cells.name)
        if all(plain_number(key) is not None for key in chosen):
            order = sorted(chosen, key=lambda key: (plain_number(key), chosen[key]))
        else:
            order = sorted(chosen, key=chosen.__getitem__)
        place_of_key = {key: place for place, key in enumerate(order)}
        places = np.full(len(cells.levels), np.nan)
        places[used] = [place_of_key[key] for key in keys]
        categories, missing = tuple(chosen[key] for key in order), tuple(sorted(gaps))
        feature = Feature(cells.name, "category" if order else "number", categories, "", missing)
        return Learned(feature, cells.spread(places))

    def _gaps(self, cells: Cells, is_target: bool) -> set[str]:
        """The words of a column of categories that stand for a missing cell."""
        found = {word for word in cells.words if word in self.markers}
        given = set(filter(self.markers.is_given, found))
        if not found or cells.type != "text":
            return given
        if cells.is_declared:  # its source has real nulls to say that with
            keeps_all = is_target or cells.column.null_count
            return given | {w for w in found if not w or not (keeps_all or may_be_a_name(w))}
        names = {w for w in found - given if may_be_a_name(w) and self._may_be_value(cells, w)}
        if is_target:
            self._refuse_doubtful_labels(cells, found - given, names)
            return found - {"Na"}
        return found - names

    def _may_be_value(self, cells: Cells, word: str) -> bool:
        """Whether NA or its like may be a category in this column."""
        others = [other for other in cells.words if other not in self.markers]
        if word.istitle() or cells.column.null_count or "" in cells.words:
            return True
        are_codes = all(other.isupper() and len(other) <= 5 for other in others)
        return are_codes and word not in self._gaps_among_numbers

    def _refuse_doubtful_labels(self, cells: Cells, gaps: set[str], names: set[str]) -> None:
        """Rows without a label are left out, so a label must not be mistaken for a gap."""
        for level, word in enumerate(cells.words):
            is_common = word in gaps and word.isalpha() and 10 * cells.counts[level] > len(cells)
            is_doubtful = word in names or (is_common and cells.counts[level] > 1)
            if is_doubtful and word != "Na" and word not in self._gaps_among_numbers:
                raise DataError(
                    f"{cells.word_place(level)} could be a label, or mark a row without one. Pass ",
                    Option("not_missing", word),
                    " or ",
                    Option("missing", word),
                    ".",
                )

    @cached_property
    def _gaps_among_numbers(self) -> set[str]:
        """The words that this file uses where a number is missing."""
        gaps: set[str] = set()
        for place, is_declared in enumerate(self._table.is_declared):
            if not is_declared:
                column = self._table.columns[place]
                first = [clean(word) for word in column[:20].drop_null().to_pylist()]
                filled = [word for word in first if word not in self.markers]
                if filled and all(map(is_number, filled)):
                    is_word = pc.match_substring_regex(column, "^ *[nN]")
                    gaps.update(map(clean, pc.unique(column.filter(is_word)).to_pylist()))
        return gaps


def _has_leading_zeros(cells: Cells) -> bool:
    first = cells.column[:1000]
    candidates = pc.unique(first.filter(pc.starts_with(first, "0"))).to_pylist()
    return any(len(word) > 1 and word.isdecimal() for word in candidates)


def _are_codes(cells: Cells, numbers: NDArray[np.float64]) -> bool:
    """Whether the digits of a column of plain numbers say more than their values."""
    has_zeros = not (np.floor(numbers[:100]) < numbers[:100]).any() and _has_leading_zeros(cells)
    if cells.is_declared and has_zeros:  # its source has types, and keeps 007 as text
        return True
    if not (has_zeros or (cells.is_declared and len(cells.levels) <= _FEW_VALUES)):
        return False
    words = {category_key(word) for word in cells.words if plain_number(word) is not None}
    if len(set(map(plain_number, words))) == len(words):
        return False
    if len(words) > _FEW_VALUES:
        raise DataError(
            f"{cells.title} spells the same number with and without leading zeros, as codes such"
            " as 007 and 7 are. Pass ",
            Option("numeric", cells.name),
            " or ",
            Option("categorical", cells.name),
            ".",
        )
    return True


def _refuse_minutes_beside_hours(
    cells: Cells, words: Sequence[str], values: Sequence[Value]
) -> None:
    """55:10 is read as hours and minutes, which it hardly is beside 1:01:00."""
    short, long = (
        [v.first for w, v in zip(words, values, strict=True) if w.count(":") == n] for n in (1, 2)
    )
    if short and long and min(short) > max(long) and max(long) < 10 * 3600:
        raise DataError(
            f"{cells.title} has times with and without seconds, and the shorter could be minutes"
            " and seconds. Write them all as h:mm:ss, or pass ",
            Option("categorical", cells.name),
            ".",
        )


def _likely_units(values: Sequence[Value], counts: NDArray[np.intp]) -> list[tuple[str, bool]]:
    """The commonest of % and the currencies, if any, and the commonest suffix."""
    rows = {False: Counter[str](), True: Counter[str]()}
    for value, count in zip(values, counts.tolist(), strict=True):
        if value.unit and value.exists:
            rows[value.has_suffix][value.unit] += count
    sign = rows[False].most_common(1)[0][0] if rows[False] else ""
    return [(sign, False), *((suffix, True) for suffix, _ in rows[True].most_common(1))]


def _fits(value: Value, unit: str, is_suffix: bool) -> bool:
    """A number without the column's suffix may have another scale, as 900 has beside 1.2K."""
    is_plain = not value.unit and (not is_suffix or value.first == 0)
    return value.exists and (value.unit == unit or is_plain)


def _largest_fraction(percentages: NDArray[np.float64]) -> float:
    """Up to which size a plain number fits these as a fraction, but not as so many percent."""
    sizes = np.abs(percentages[np.isfinite(percentages) & (percentages != 0)])
    return float(min(2 * sizes.max(), 99.99 * sizes.min(), 1.0)) if len(sizes) else 0.0


def _refuse_half_converted(cells: Cells, words: Sequence[str]) -> None:
    """A spreadsheet that expects the other order swaps day and month wherever it can, and leaves
    the other cells as text."""
    days = [int(word[8:10]) for word in words if ISO_DATE.match(word)]
    texts = [word for word in words if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", word)]
    if texts and len(days) >= 10 and max(days) <= 12:
        raise DataError(
            f"{cells.title} mixes dates up to the 12th with text such as {quoted(texts[0])}, so a"
            " spreadsheet seems to have swapped days and months. Import the file again in its own"
            " date order or, if the dates are right, pass ",
            Option("date_order"),
            ".",
        )


def _warn_of_rare_case(keys: list[str], counts: NDArray[Any], column: str) -> None:
    """A code such as UP stays apart from up. If it is rare beside that, it may well be a slip."""
    if len({key.lower() for key in keys}) == len(set(keys)):
        return
    totals, commonest = Counter[str](), dict[str, str]()
    for key, count in zip(keys, counts.tolist(), strict=True):
        totals[key] += count
    for key, total in totals.most_common():
        if _ROWS_PER_SLIP * total <= totals[usual := commonest.setdefault(key.lower(), key)]:
            log.warning(
                f"Column {quoted(column)}: {quoted(key)} is kept apart from {quoted(usual)}, since"
                " letter case may carry meaning there. If they mean the same, spell them alike."
            )
            return


def _commonest_spellings(
    keys: Sequence[str], texts: Sequence[str], counts: Sequence[int], name: str
) -> dict[str, str]:
    spellings = defaultdict[str, Counter[str]](Counter)
    for key, text, count in zip(keys, texts, counts, strict=True):
        spellings[key][text] += count
    if merged := [words for words in spellings.values() if len(words) > 1]:
        more = f", and {len(merged) - 1} more such sets" * (len(merged) > 1)
        text = f"Column {quoted(name)}: {' and '.join(map(quoted, merged[0]))} count as the same"
        log.warning(Remark(text, more, ". ", Option("exact_spelling", True), " keeps them apart."))
    return {key: min(words, key=lambda w: (-words[w], w)) for key, words in spellings.items()}
