"""Find the header and the start of the data among a table's first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rfcli.data.dates import to_date, to_time
from rfcli.data.schema import numbered
from rfcli.data.spelling import clean, decimal_mark, is_missing, name_key, to_number
from rfcli.reading import DecimalMark

Row = Sequence[str]

SAMPLE_ROWS = 200
_MOST_ROWS_ABOVE = 50
# Wide tables are judged by their columns at both ends.
_EDGE_COLUMNS = 100


class Expectation(NamedTuple):
    """What the user or the model says about the header."""

    has_header: bool | None = None
    names: Collection[str] = ()  # a row that has one of these is the header
    is_likely: bool = True  # where the rows themselves cannot tell


class Heading(NamedTuple):
    names: list[str]
    is_named: bool
    n_rows: int  # those before the data
    decimal_marks: frozenset[DecimalMark]
    notes: list[str]


def _is_value(word: str) -> bool:
    """A number, a date or a time, in any spelling."""
    if not re.search(r"\d", word):
        return False
    readings = to_number(word, "."), to_number(word, ","), to_time(word)
    return any(r is not None for r in readings) or any(
        to_date(word, o) is not None for o in ("dmy", "mdy")
    )


def _n_filled(row: Row) -> int:
    return sum(1 for cell in row if cell)


def find_heading(sample: Sequence[Row], expected: Expectation) -> Heading:
    """`sample` is the first rows that are not blank. There is at least one."""
    lengths = Counter(len(row) for row in sample)
    width = max(lengths, key=lambda length: (lengths[length], length))
    judged = [i for i in range(width) if i < _EDGE_COLUMNS or i >= width - _EDGE_COLUMNS]
    rows = [[clean(row[i]) if i < len(row) else "" for i in judged] for row in sample]
    later = [
        [w for w in column if not is_missing(w)]
        for column in zip(*rows[len(rows) // 2 :], strict=True)
    ]
    # Columns of values, in which a word stands out.
    typed = [
        i
        for i, words in enumerate(later)
        if words and sum(map(_is_value, words)) >= 0.8 * len(words)
    ]
    n_used = sum(1 for column in zip(*rows, strict=True) if any(column))

    def count_cells(place: int) -> tuple[int, int]:
        """The row's words and values, in the typed columns."""
        cells = [rows[place][i] for i in typed if not is_missing(rows[place][i])]
        n_values = sum(map(_is_value, cells))
        return len(cells) - n_values, n_values

    top = range(min(len(rows), _MOST_ROWS_ABOVE))
    full = [
        p
        for p in top
        if len(sample[p]) >= min(width, max(2, width - 1)) and 2 * _n_filled(rows[p]) > n_used
    ]
    first = full[0] if full else 0
    # A header comes before the first row that has only values where values belong.
    first_data = next((p for p in full if count_cells(p)[0] == 0), len(top))
    wordy = [p for p in full if p < first_data]

    wanted = {name_key(name) for name in expected.names}
    matches = [sum(name_key(cell) in wanted for cell in sample[p]) if wanted else 0 for p in top]
    header: int | None
    if expected.has_header is False:
        header = None
    elif any(matches):
        header = matches.index(max(matches))
    elif wordy:  # group names above it and units below it repeat themselves
        header = max(wordy, key=lambda p: (len(set(rows[p]) - {""}), -p))
    elif expected.has_header or (expected.is_likely and _looks_like_names(rows[first:], typed)):
        header = first
    else:
        header = None

    if header is None:  # a title has one cell, and it is no value
        is_title = [
            len(sample[p]) != width or (_n_filled(rows[p]) == 1 and count_cells(p)[1] == 0)
            for p in range(first)
        ]
        start = n_above = is_title.index(False) if False in is_title else first
        names = list(numbered("column", width))
    else:
        start, n_above, names = (
            header + 1,
            header,
            _names(sample[header], width, rows[header + 1 :]),
        )
    notes = [f"left out: {n_above} row(s) above the table"] if n_above else []
    if (
        header is not None
        and start < len(rows) - 1
        and count_cells(start) >= (2, 0)
        and not count_cells(start)[1]
    ):
        notes.append("left out: the row below the header, which holds units or other words")
        start += 1
    return Heading(
        names,
        header is not None,
        start,
        frozenset(filter(None, map(decimal_mark, zip(*rows[start:], strict=True)))),
        notes,
    )


def _looks_like_names(rows: Sequence[Row], typed: Collection[int]) -> bool:
    """For a first row that has values wherever the others do."""
    if (
        len(rows[0]) > 2
        and list(rows[0][:_EDGE_COLUMNS]) == [str(i) for i in range(len(rows[0]))][:_EDGE_COLUMNS]
    ):
        return True  # as pandas numbers its columns
    recurs = []
    for place, (name, *below) in enumerate(zip(*rows, strict=True)):
        if place not in typed and not is_missing(name) and 4 * len(set(below)) <= len(below):
            recurs.append(name in below)
    if recurs:  # a name does not turn up again among its column's few categories
        return 2 * sum(recurs) < len(recurs) and (not typed or len(set(rows[0])) == len(rows[0]))
    return not typed


def _names(header: Row, width: int, below: Sequence[Row]) -> list[str]:
    names = [clean(cell) for cell in header]
    if len(names) == width - 1 and any(row[-1] for row in below):
        names.insert(0, "")  # R gives its row names no heading
    while len(names) > width and not names[-1]:
        names.pop()
    names += [""] * (width - len(names))
    return [name or f"column{place}" for place, name in enumerate(names, 1)]
