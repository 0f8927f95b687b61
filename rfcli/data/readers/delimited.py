"""CSV and its relatives, in blocks."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rfcli.data.heading import SAMPLE_ROWS, Expectation, find_heading
from rfcli.data.readers.grid import table_from_grid
from rfcli.data.schema import MAX_FEATURES, MAX_OUTPUTS
from rfcli.data.spelling import MISSING_WORDS
from rfcli.data.table import Table
from rfcli.errors import DataError, log, quoted
from rfcli.files import TextInput
from rfcli.reading import DecimalMark, Reading

# Where two fit equally well, the earlier wins: 1,5;2,5 has semicolons.
_SEPARATORS = "\t;|, "
# The decimal marks that come with these separators.
_USUAL_MARKS: dict[str, frozenset[DecimalMark]] = {
    ",": frozenset(["."]),
    ";": frozenset([".", ","]),
}
_BLOCK_CHARACTERS = 1 << 22
_LEAST_BLOCK_LINES = 250
_FILLER = re.compile(r"""[\s,;|"\x1a]*|\s*(#( .*|[^,;|\t]*)|```.*)""")
# Catching the usual spellings while parsing lets columns of numbers take the quick way.
_NULLS = sorted(
    {
        gap + form
        for word in MISSING_WORDS
        for form in (word, word.upper(), "NaN")
        for gap in ("", " ")
    }
)


def read_delimited(
    text: TextInput, source: str, reading: Reading, expected: Expectation
) -> Iterator[Table]:
    block, first_line = _next_block(text), 1
    if re.match(r'\s*(\[\s*)?\{\s*"', block):
        raise DataError(f"{source} is JSON, which rfcli does not read. Save it as CSV or Parquet.")
    first = block[: block.find("\n")]
    if (
        len(first) > MAX_FEATURES
        and max(map(first.count, _SEPARATORS[:-1])) > MAX_FEATURES + MAX_OUTPUTS
    ):
        raise DataError(f"{source} has too many columns. The limit is {MAX_FEATURES:,} features.")
    separator = reading.separator
    if declared := re.match(r'"?sep=(.)"?\n', block):  # Excel's way to name it
        separator, block, first_line = separator or declared[1], block[declared.end() :], 2
    separator = separator or _find_separator(block)
    if reading.transpose:
        block += text.read()
    records = _records(_tidy(block, separator), separator, source, first_line)
    filled = (record for record in records if not record.is_filler)
    if reading.transpose:
        yield table_from_grid([record.cells for record in filled], source, True, expected, True)
        return

    if not (sample := list(itertools.islice(filled, SAMPLE_ROWS))):
        raise DataError(f"{source} is empty.")
    heading = find_heading([record.cells for record in sample], expected)
    n_above = sample[heading.n_rows - 1].end - first_line if heading.n_rows else 0
    block, first_line = block.split("\n", n_above)[-1], first_line + n_above
    marks = heading.decimal_marks | (_USUAL_MARKS[","] if separator == "," else frozenset())
    shows_marks = bool(marks)
    marks = marks or _USUAL_MARKS.get(separator, marks)
    header = heading.names if heading.is_named and len(heading.names) > 1 else []
    while True:
        columns, lines, n_empty = _parse(
            _tidy(block, separator), separator, len(heading.names), source, first_line
        )
        table = Table(
            source,
            heading.names,
            columns,
            lines,
            is_named=heading.is_named,
            decimal_marks=marks,
            shows_marks=shows_marks,
            notes=heading.notes,
            n_empty_rows=n_empty,
        )
        yield _without_headers(table, header)
        first_line += block.count("\n")
        if not (block := _next_block(text)):
            return


def _without_headers(table: Table, names: list[str]) -> Table:
    """Files that were joined with `cat` have a header each."""
    is_header = np.full(len(table), bool(names))
    for name, column in reversed(list(zip(names, table.columns, strict=False))):
        if not is_header.any():
            return table
        cells = pc.utf8_trim(column, " \ufeff").fill_null("")
        same = pa.array([name, ""] if re.fullmatch(r"column\d+", name) else [name])
        is_header &= pc.is_in(cells, same).to_numpy(zero_copy_only=False)
    if is_header.any():
        log.warning(f"{table.place(int(is_header.argmax()))}: left out a repeat of the header.")
    return table.rows(~is_header)


def _next_block(text: TextInput) -> str:
    """Whole lines, which do not end inside quotes unless a quote is never closed."""
    parts = [text.read(_BLOCK_CHARACTERS) + text.readline()]
    # Each column of a block has a fixed cost, so a wide table's blocks are longer.
    parts += (text.readline() for _ in range(_LEAST_BLOCK_LINES - parts[0].count("\n")))
    n_quotes = sum(part.count('"') for part in parts)
    while n_quotes % 2 and len(parts) < 10_000 and (line := text.readline()):
        parts.append(line)
        n_quotes += line.count('"')
    block = "".join(parts)
    return block if block.endswith("\n") or not block else block + "\n"


def _tidy(block: str, separator: str) -> str:
    """Remove the spaces that would hide a quote, or that only line columns up."""
    if separator == " ":
        return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", block))
    if '"' not in block:
        return block
    return re.sub(rf'{re.escape(separator)} +"', f'{separator}"', block)


class _Record(NamedTuple):
    start: int  # the number of its first line
    end: int  # and of the line after it
    cells: list[str]

    @property
    def is_filler(self) -> bool:
        """Blank, or a lone cell that is a comment or a code fence."""
        if len(self.cells) == 1:  # "" is how a table of one column has a missing cell
            return self.cells != [""] and bool(_FILLER.fullmatch(self.cells[0]))
        return not any(map(str.strip, self.cells))


def _records(block: str, separator: str, source: str, first_line: int) -> Iterator[_Record]:
    """Slower than Arrow, but it knows the lines."""
    lines, start = block.split("\n"), 0
    reader = csv.reader(io.StringIO(block), delimiter=separator)
    try:
        for cells in reader:
            if reader.line_num > start + 1:  # a stray quote would swallow rows without complaint
                spanned = (line + "\n" for line in lines[start : reader.line_num])
                next(csv.reader(spanned, delimiter=separator, strict=True))
            yield _Record(first_line + start, first_line + reader.line_num, cells)
            start = reader.line_num
    except csv.Error:
        raise DataError(
            f"{source}, line {first_line + start}: a quote is never closed, or this is not a table."
        ) from None


def _find_separator(block: str) -> str:
    """The one that cuts the most lines into the same number of cells."""
    lines = [
        line for line in block.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if not _FILLER.fullmatch(line)
    ]
    unquoted = [re.sub(r'"[^"]*"', "q", line) for line in lines]

    def agreement(separator: str) -> float:
        if separator == " ":  # spaces also occur inside cells, so they need more evidence
            counts = Counter(len(line.split()) for line in unquoted)
            n_agreeing = max(counts.values(), default=0)
            return 0 if 1 in counts or n_agreeing < len(lines) - 1 else n_agreeing / 2
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        n_agreeing = max(counts.values(), default=0)
        return n_agreeing if 2 * n_agreeing >= len(lines) else 0

    best = max(_SEPARATORS, key=agreement)
    is_single_column = not agreement(best) or _is_decimal_column(unquoted)
    return "\x1f" if is_single_column else best


def _is_decimal_column(lines: list[str]) -> bool:
    """One name above numbers such as 1,5."""
    return (
        len(lines) > 1
        and "," not in lines[0]
        and all(re.fullmatch(r"-?\d+,\d+", line) for line in lines[1:])
    )


def _parse(
    block: str, separator: str, width: int, source: str, first_line: int
) -> tuple[list[Any], Any, int]:
    """The columns as text, each row's line, and the number of rows of bare separators."""

    def on_odd_row(row: Any) -> str:
        return "skip" if _FILLER.fullmatch(row.text) else "error"

    names, data = [str(i) for i in range(width)], block.encode() + b"\n"
    records = _records(block, separator, source, first_line)
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=on_odd_row
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=_NULLS,
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        for record in records:
            if len(record.cells) != width and not _FILLER.fullmatch(separator.join(record.cells)):
                hint = f" If {quoted(record.cells[0])} is a note, start it with '# '."
                raise DataError(
                    f"{source}, line {record.start}: expected {width} columns, found"
                    f" {len(record.cells)}.{hint * (len(record.cells) == 1)}"
                ) from None
        raise DataError(f"{source}: {error}") from None
    columns = [column.combine_chunks() for column in table.columns]
    may_have_blanks = all(column.null_count for column in columns) or width == 1
    if table.num_rows == block.count("\n") and not may_have_blanks:
        return columns, np.arange(table.num_rows) + first_line, 0
    # Some lines are blank, or some cells span lines. Follow the rows that Arrow has kept.
    rows = [
        (record.start, not record.is_filler) for record in records if len(record.cells) == width
    ]
    if len(rows) != table.num_rows:
        raise DataError(f"{source}: a quote is never closed, after line {first_line}.")
    lines, is_kept = np.array(rows, np.int64).reshape(-1, 2).T
    mask = pa.array(is_kept > 0)
    return (
        [column.filter(mask) for column in columns],
        lines[is_kept > 0],
        len(rows) - len(lines[is_kept > 0]),
    )
