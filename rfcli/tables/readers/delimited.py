"""CSV and its relatives, in blocks."""

import csv
import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rfcli.errors import DataError
from rfcli.files import MAX_LINE, TextInput
from rfcli.notes import Option, RowsLeftOut, quoted
from rfcli.tables.heading import SAMPLE_ROWS, find_heading
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS
from rfcli.tables.readers.grid import table_from_grid
from rfcli.tables.table import Names, Table
from rfcli.tables.wanted import Wanted
from rfcli.tables.wide_columns import WideColumns

# Where two fit equally well, the earlier wins: 1,5;2,5 has semicolons.
_SEPARATORS = "\t;|, "
_NO_SEPARATOR = "\x1f"  # for a table of one column
_BLOCK_CHARACTERS = 1 << 22
_LEAST_BLOCK_LINES = 250
_SAMPLE_CELLS, _FEWEST_SAMPLED = 100_000, 12
_MANY_COLUMNS = 500
_FILLER = re.compile(r"""[\s,;|"\x1a]*|\s*(#( .*|[^,;|\t]*)|```.*)""")
_QUOTED = r'"(?:[^"]|"")*+"'
# A quote in the middle of a cell, as in 5'11", opens nothing.
_QUOTED_CELL = re.compile(rf"(?<![^\n{_SEPARATORS}]){_QUOTED}")
_OPEN_CELL = re.compile(rf'(?<![^\n{_SEPARATORS}])(?:{_QUOTED}|("))')
_SIMPLY_QUOTED = re.compile(
    rf'"(?<![^\n{_SEPARATORS[:-1]}]")([^"\n{_SEPARATORS}]+)"(?=[\n{_SEPARATORS[:-1]}])'
)
_LONGEST_OPEN_CELL = 1 << 26  # characters, after which a quote is taken as never closed

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


def read_delimited(text: TextInput, source: str, wanted: Wanted) -> Iterator[Table]:
    reading, first_line = wanted.reading, 1
    while first_line <= (reading.skip_rows or 0) and text.readline():
        first_line += 1
    block = _next_block(text)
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
        separator, block = separator or declared[1], block[declared.end() :]
        first_line += 1
    separator = separator or _find_separator(block)
    if reading.transpose:
        block += text.read()
    records = _records(_tidy(block, separator), separator, source, first_line)
    filled = (record for record in records if not record.is_filler)
    if reading.transpose:
        table = table_from_grid([record.cells for record in filled], source, wanted)
        yield dataclasses.replace(table, separator=separator)
        return

    sample, n_cells = list[_Record](), 0
    for record in itertools.islice(filled, SAMPLE_ROWS):
        sample.append(record)
        if (n_cells := n_cells + len(record.cells)) > _SAMPLE_CELLS and len(
            sample
        ) >= _FEWEST_SAMPLED:
            break
    if not sample:
        raise DataError(f"{source} is empty.")
    places = [f"line {record.start}" for record in sample]
    heading = find_heading([record.cells for record in sample], places, wanted)
    n_above = sample[heading.n_rows - 1].end - first_line if heading.n_rows else 0
    block, first_line = block.split("\n", n_above)[-1], first_line + n_above
    names = Names(source, heading.names, heading.is_named, reading.exact_spelling)
    has_repeats = heading.is_named and len(heading.names) > 1 and not reading.all_rows
    while True:
        n_lines = block.count("\n")
        columns, lines, n_empty = _parse(
            _tidy(block, separator), separator, len(heading.names), source, first_line, n_lines
        )
        table = Table(
            names,
            columns,
            [False] * len(columns),
            lines,
            separator=separator,
            conventions=heading.conventions,
            notes=tuple(heading.notes),
            n_empty_rows=n_empty,
        )
        yield _without_headers(table, heading.names) if has_repeats else table
        first_line += n_lines
        if not (block := _next_block(text)):
            return


def _without_headers(table: Table, names: list[str]) -> Table:
    """Files that were joined with `cat` have a header each."""
    is_header = np.ones(len(table), bool)
    for place, name in reversed(list(enumerate(names))):
        if not is_header.any():
            return table
        cells = pc.utf8_trim(table.columns[place], " \ufeff").fill_null("")
        same = pa.array([name, ""] if re.fullmatch(r"column\d+", name) else [name])
        is_header &= pc.is_in(cells, same).to_numpy(zero_copy_only=False)
    if not is_header.any():
        return table
    first, keep = table.row_place(int(is_header.argmax())), Option("all_rows", True)
    note = RowsLeftOut(int(is_header.sum()), "with a repeat of the header", first, keep)
    return dataclasses.replace(table.rows(~is_header), notes=(*table.notes, note))


def _next_block(text: TextInput) -> str:
    """Whole lines, which do not end inside quotes unless a quote is never closed."""
    parts = [text.read(_BLOCK_CHARACTERS) + text.readline()]
    # Each column of a block has a fixed cost, so a wide table's blocks are longer.
    n_lines = sum(1 for _ in itertools.islice(re.finditer("\n", parts[0]), _LEAST_BLOCK_LINES))
    parts += (text.readline() for _ in range(_LEAST_BLOCK_LINES - n_lines))
    block = "".join(parts)
    if '"' in block and block.count('"') % 2 and '"' in _OPEN_CELL.findall(block):
        parts, n_quotes, size = [block], 1, 0
        while n_quotes % 2 and size < _LONGEST_OPEN_CELL and (line := text.readline()):
            parts.append(line)
            n_quotes, size = n_quotes + line.count('"'), size + len(line)
        block = "".join(parts)
    return block if block.endswith("\n") or not block else block + "\n"


def _tidy(block: str, separator: str) -> str:
    """Remove the spaces that would hide a quote, or that only line columns up.

    Each pattern steps over a quoted cell as a whole, so that its text stays as it is.
    """
    if separator == " ":
        gaps = rf"(?m)((?<!\S){_QUOTED})|^[ \t]+|[ \t]+$|([ \t])[ \t]*"
        return re.sub(gaps, lambda match: match[1] or " " * bool(match[2]), block)
    if '"' not in block or not re.search(rf'{re.escape(separator)} +"', block):
        return block
    return re.sub(rf"(?<![^\n{re.escape(separator)}]) *({_QUOTED})", r"\1", block)


class _Record(NamedTuple):
    start: int  # the number of its first line
    end: int  # and of the line after it
    cells: list[str]
    is_filler: bool


def _is_filler(cells: list[str], separator: str) -> bool:
    """Blank, or a lone cell that is a comment or a code fence."""
    if len(cells) != 1:
        return not any(map(str.strip, cells))
    # In a table of one column, "" is a missing cell, and #N/A or #1 is data.
    is_data = cells == [""] or (separator == _NO_SEPARATOR and re.match(r"#\S", cells[0]))
    return not is_data and bool(_FILLER.fullmatch(cells[0]))


def _records(block: str, separator: str, source: str, first_line: int) -> Iterator[_Record]:
    """Slower than Arrow, but it knows the lines."""
    lines, start = list[str](), 0

    def each_line() -> Iterator[str]:
        for line in re.finditer(r".*\n|.+", block):
            lines.append(line[0])
            yield line[0]

    reader = csv.reader(each_line(), delimiter=separator)
    try:
        for cells in reader:
            if reader.line_num > start + 1:  # a stray quote would swallow rows without complaint
                spanned = lines[start : reader.line_num]
                next(csv.reader(spanned, delimiter=separator, strict=True))
            yield _Record(
                first_line + start,
                first_line + reader.line_num,
                cells,
                _is_filler(cells, separator),
            )
            start = reader.line_num
    except csv.Error:
        raise DataError(
            f"{source}, line {first_line + start}: a quote is never closed, or this is not a table."
        ) from None


def _find_separator(block: str) -> str:
    """The one that cuts the most lines into the same number of cells."""
    # Quoted cells may span lines, so the sample is taken from more of them.
    start = _QUOTED_CELL.sub("q", block[: 1 << 18] + block[1 << 18 :].partition("\n")[0])
    lines = start.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    if (cut := next((i for i, line in enumerate(lines) if line.count('"') % 2), 0)) > 1:
        lines = lines[:cut]  # the sample ends inside a cell
    lines = [line for line in lines if not _FILLER.fullmatch(line)]

    def agreement(separator: str) -> float:
        if separator == " ":  # spaces also occur inside cells, so they need more evidence
            counts = Counter(len(line.split()) for line in lines)
            n_agreeing = max(counts.values(), default=0)
            return 0 if 1 in counts or n_agreeing < len(lines) - 1 else n_agreeing / 2
        counts = Counter(line.count(separator) for line in lines if separator in line)
        n_agreeing = max(counts.values(), default=0)
        return n_agreeing if 2 * n_agreeing >= len(lines) else 0

    best = max(_SEPARATORS, key=agreement)
    is_single_column = not agreement(best) or _is_decimal_column(lines)
    return _NO_SEPARATOR if is_single_column else best


def _is_decimal_column(lines: list[str]) -> bool:
    """One name above numbers such as 1,5."""
    return (
        len(lines) > 1
        and "," not in lines[0]
        and all(re.fullmatch(r"-?\d+,\d+", line) for line in lines[1:])
    )


def _has_a_cell(columns: Sequence[Any]) -> Any:
    """Per row. The first column settles nearly all of them."""
    is_filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        is_blank = pc.or_kleene(column.is_null(), pc.utf8_is_space(column))
        is_filled |= ~is_blank.to_numpy(zero_copy_only=False)
        if is_filled.all():
            break
    return is_filled


def _split_plainly(block: str, separator: str, width: int, n_lines: int) -> WideColumns | None:
    """If each line is a row, and no quote hides a separator."""
    if '"' in block:
        block = _SIMPLY_QUOTED.sub(r"\1", block)
    if '"' in block or not n_lines:
        return None
    rows = pc.split_pattern(pa.array(block.split("\n")[:-1], pa.large_string()), separator)
    is_even = (rows.value_lengths().to_numpy() == width).all()
    return WideColumns(rows.flatten(), width) if is_even else None


def _parse(
    block: str, separator: str, width: int, source: str, first_line: int, n_lines: int
) -> tuple[Sequence[Any], Any, int]:
    """The columns as text, each row's line, and the number of rows of bare separators."""

    if width >= _MANY_COLUMNS and (wide := _split_plainly(block, separator, width, n_lines)):
        is_filled = _has_a_cell(wide)
        lines = np.flatnonzero(is_filled) + first_line
        return wide if is_filled.all() else wide.rows(is_filled), lines, n_lines - len(lines)

    def on_odd_row(row: Any) -> str:
        return "skip" if _FILLER.fullmatch(row.text) else "error"

    names, data = [str(i) for i in range(width)], block.encode() + b"\n" * (width > 1 or not block)
    records = _records(block, separator, source, first_line)
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=width > 1,
                invalid_row_handler=on_odd_row,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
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
    if width > 1 and table.num_rows == n_lines:
        is_filled = _has_a_cell(columns)
        lines = np.flatnonzero(is_filled) + first_line
        kept = columns if is_filled.all() else [c.filter(pa.array(is_filled)) for c in columns]
        return kept, lines, n_lines - len(lines)
    # Some lines are blank, or some cells span lines. Follow the rows that Arrow has kept.
    rows = [
        (record.start, not record.is_filler)
        for record in records
        if max(1, len(record.cells)) == width
    ]
    if not block:
        return [column[:0] for column in columns], np.empty(0, np.int64), 0
    if len(rows) != table.num_rows:
        raise DataError(f"{source}: a quote is never closed, after line {first_line}.")
    lines, is_kept = np.array(rows, np.int64).reshape(-1, 2).T
    mask = pa.array(is_kept > 0)
    return (
        [column.filter(mask) for column in columns],
        lines[is_kept > 0],
        len(rows) - len(lines[is_kept > 0]),
    )
