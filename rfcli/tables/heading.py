"""Find the header and the start of the data among a table's first rows."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rfcli.notes import Note, Option, Remark, RowsLeftOut
from rfcli.tables.spelling import clean, is_missing, name_key
from rfcli.tables.values import is_value, shown_conventions
from rfcli.tables.wanted import Wanted, numbered

Row = Sequence[str]

SAMPLE_ROWS = 200
_MOST_ROWS_ABOVE = 50
# Wide tables are judged by their columns at both ends.
_EDGE_COLUMNS = 100


class Heading(NamedTuple):
    names: list[str]
    is_named: bool
    n_rows: int  # those before the data
    conventions: frozenset[str]  # as in `Table`
    notes: list[Note]


class _Sample:
    """A table's first rows that are not blank, cleaned and cut to one width."""

    def __init__(self, given: Sequence[Row]) -> None:
        lengths = Counter(len(row) for row in given)
        self.given = given
        self.width = width = max(lengths, key=lambda length: (lengths[length], length))
        judged = [i for i in range(width) if i < _EDGE_COLUMNS or i >= width - _EDGE_COLUMNS]
        self.rows = [[clean(row[i]) if i < len(row) else "" for i in judged] for row in given]
        self.top = range(min(len(given), _MOST_ROWS_ABOVE))

        # The columns of values, in which a word stands out.
        self.typed = []
        for place, column in enumerate(zip(*self.rows[len(given) // 2 :], strict=True)):
            counts = {word: n for word, n in Counter(column).items() if not is_missing(word)}
            n_values = sum(n for word, n in counts.items() if is_value(word))
            if counts and n_values >= 0.8 * sum(counts.values()):
                self.typed.append(place)

        # The top rows that are too full to be a title.
        n_used = sum(any(column) for column in zip(*self.rows, strict=True))
        least_length = min(width, max(2, width - 1))
        self.full = [
            p for p in self.top if len(given[p]) >= least_length and 2 * self.n_filled(p) > n_used
        ]
        self.first_full = self.full[0] if self.full else 0

    def n_filled(self, place: int) -> int:
        return sum(map(bool, self.rows[place]))

    def n_values(self, place: int) -> int:
        """In the typed columns."""
        return sum(is_value(self.rows[place][i]) for i in self.typed)

    def n_words(self, place: int) -> int:
        """In the typed columns."""
        return sum(not is_missing(self.rows[place][i]) for i in self.typed) - self.n_values(place)

    def is_title(self, place: int) -> bool:
        is_lone_word = self.n_filled(place) == 1 and not self.n_values(place)
        return place < self.first_full and (len(self.given[place]) != self.width or is_lone_word)

    def is_units(self, place: int) -> bool:
        """Words where values belong, and nothing else."""
        if place >= len(self.rows) - 1 or self.n_words(place) < 2 or self.n_values(place):
            return False
        others = [w for i, w in enumerate(self.rows[place]) if i not in self.typed]
        # Limits such as <LOD, and dashes alone, are the cells of a row of data.
        words = [self.rows[place][i] for i in self.typed]
        is_data = any(w.startswith(("<", ">")) for w in words) or set(words) <= {"", "-", "--", "."}
        return not is_data and all(
            re.fullmatch(r"[-\[(].*|units?|text|", w.lower()) for w in others
        )


def find_heading(first_rows: Sequence[Row], places: Sequence[str], wanted: Wanted) -> Heading:
    """From the first rows that are not blank, and where each stands. There is at least one."""
    sample, reading = _Sample(first_rows), wanted.reading
    if reading.skip_rows is not None:  # the user has said where the table starts
        sample.top, sample.full, sample.first_full = range(1), [0], 0
    header = _find_header(sample, wanted)
    if header is None:
        start = n_above = next(place for place in sample.top if not sample.is_title(place))
        names = list(numbered("column", sample.width))
    else:
        start, n_above = header + 1, header
        names = _names(first_rows[header], sample.width, sample.rows[start:])
    notes: list[Note] = []
    if n_above:
        notes.append(RowsLeftOut(n_above, "above the table", places[0], Option("skip_rows", 0)))
    if header is None and not wanted.goes_by_position:
        notes.append(Remark("no header: the columns are named column1, column2, ..."))
    elif header is not None and len(first_rows[header]) < len(names) and names[0] == "column1":
        notes.append(Remark("the header is one name short, so the first column holds row names"))
    if header is not None and not reading.keeps_all_rows and sample.is_units(start):
        notes.append(RowsLeftOut(1, "of units", places[start], Option("all_rows", True)))
        start += 1
    conventions = shown_conventions(zip(*sample.rows[start:], strict=True))
    return Heading(names, header is not None, start, conventions, notes)


def _find_header(sample: _Sample, wanted: Wanted) -> int | None:
    has_header, is_likely = wanted.reading.header, not wanted.goes_by_position
    if has_header is False:
        return None
    if names := set(map(name_key, wanted.header_names)):
        matches = []
        for place in sample.top:
            matches.append(len(names.intersection(map(name_key, sample.given[place]))))
            if matches[-1] == len(names):
                break
        if any(matches):
            return matches.index(max(matches))
    # A header comes before the first row that has only values where values belong. Group names
    # above it and units below it have fewer distinct cells.
    wordy = list(itertools.takewhile(sample.n_words, sample.full))
    if wordy := [place for place in wordy if is_likely or not sample.n_values(place)]:
        return max(wordy, key=lambda place: (len(set(sample.rows[place]) - {""}), -place))
    first = sample.first_full
    looks_like_names = is_likely and _looks_like_names(sample.rows[first:], sample.typed)
    return first if has_header or looks_like_names else None


def _looks_like_names(rows: Sequence[Row], typed: Collection[int]) -> bool:
    """For a first row that has values wherever the others do."""
    start = rows[0][:_EDGE_COLUMNS]
    if len(start) > 2 and all(name == str(place) for place, name in enumerate(start)):
        return True  # as pandas numbers its columns
    recurs = []
    for place, (name, *below) in enumerate(zip(*rows, strict=True)):
        if (
            place not in typed
            and not is_missing(name)
            and 2 * len(set(below)) <= len(below) + 1 > 2
        ):
            recurs.append(name in below)
    if recurs:  # a name does not turn up again among its column's few categories
        return 2 * sum(recurs) < len(recurs) and (not typed or len(set(rows[0])) == len(rows[0]))
    return not typed


def _names(header: Row, width: int, below: Sequence[Row]) -> list[str]:
    names = [clean(cell) for cell in header]
    if names[0] == "#" and len(names) == width + 1:  # as NumPy writes a header
        del names[0]
    if len(names) == width - 1 and any(row[-1] for row in below):
        firsts = [row[0] for row in below]
        are_numbered = firsts[:2] in (["0", "1"], ["1", "2"]) or not any(map(is_value, firsts))
        if not are_numbered or len(set(firsts)) < len(firsts):
            return names  # the rows are then refused for their length
        names.insert(0, "")  # R gives its row names no heading
    while len(names) > width and not names[-1]:
        names.pop()
    names += [""] * (width - len(names))
    return [name or f"column{place}" for place, name in enumerate(names, 1)]
