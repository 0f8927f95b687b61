"""The original's data format: three `@` lines, then rows with the label or the targets first."""

import dataclasses
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import DataError
from rfcli.files import TextInput
from rfcli.notes import Option, quoted
from rfcli.settings.options import TaskName
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS, MAX_ROWS, MAX_TARGET
from rfcli.tables.readers.number_text import NumberBlock, parse_numbers, read_numbers
from rfcli.tables.wanted import Wanted, numbered

if TYPE_CHECKING:
    from rfcli.tables.table import Table

# For each name: the place of its line in the usual order, and the task that it reveals.
_FIELDS: dict[str, tuple[int, TaskName | None]] = {
    "totoal_sample_num": (0, None),
    "total_sample_num": (0, None),
    "variable_num": (1, None),
    "variable_num_x": (1, None),
    "class_num": (2, "classification"),
    "variable_num_y": (2, "regression"),
}
_HEADER_LINE = re.compile(r"(?:@?\s*([^=]*?)\s*=\s*(\d{1,30})(?![\d.eE]|,\d).*|(\d{1,30}))")
_MOST_TITLE_LINES = 100
_EXAMPLE = "@total_sample_num=N, @variable_num=M and @class_num=C (or @variable_num_y=K)"


@dataclass(frozen=True)
class _Header:
    n_rows: int
    n_features: int
    n_classes: int  # 0 for regression
    n_targets: int  # 0 for classification
    n_lines: int
    has_answers: bool = True

    @property
    def n_leading(self) -> int:
        return (self.n_targets or 1) if self.has_answers else 0

    @property
    def width(self) -> int:
        return self.n_leading + self.n_features


class Matrices(NamedTuple):
    """A whole file. It has nothing to interpret, so it needs no table, and no PyArrow."""

    source: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]  # (rows, targets), or one column of labels
    n_classes: int


def read_matrices(text: TextInput, path: str, task: TaskName | None) -> Matrices:
    """A `task` must agree with the one that the header names."""
    header = _read_header(text, path, task)
    # The arrays grow with the rows that are really there, whatever the header claims.
    x, y = np.empty((0, header.n_features)), np.empty((0, header.n_leading))
    n_rows = 0
    for rows, _ in _read_rows(text, header, path, (), True):
        end = n_rows + len(rows)
        if end > len(x):
            x, y = (
                _enlarged(array, header.n_rows if 32 * end > header.n_rows else 8 * end)
                for array in (x, y)
            )
        y[n_rows:end], x[n_rows:end] = np.hsplit(rows, [header.n_leading])
        n_rows = end
    return Matrices(path, x, y, header.n_classes)


def _enlarged(array: NDArray[np.float64], n_rows: int) -> NDArray[np.float64]:
    larger = np.empty((n_rows, array.shape[1]))
    larger[: len(array)] = array
    return larger


def read_tables(text: TextInput, path: str, wanted: Wanted) -> Iterator[Table]:
    """The same in blocks. Rows that are only to be predicted may lack their labels."""
    import pyarrow as pa

    from rfcli.tables.columns import number_column
    from rfcli.tables.table import Names, Table

    # Another column may be the target, and have another task.
    header = _read_header(text, path, None if wanted.reading.target else wanted.task)
    if wanted.only_to_predict:
        body = text.start.split("\n", header.n_lines)[-1].lstrip()
        if parse_numbers(body.partition("\n")[0].encode(), 0).line_counts[0] == header.n_features:
            header = dataclasses.replace(header, has_answers=False)
    leading = numbered("y", header.n_targets) or ("label",)
    names = Names(path, [*leading[: header.n_leading], *numbered("x", header.n_features)], False)
    missing = [*map(str, wanted.reading.missing), *wanted.missing]
    for rows, lines in _read_rows(text, header, path, missing, not wanted.only_to_predict):
        by_column = np.ascontiguousarray(rows.T)
        # Any column may be chosen as the labels.
        convert = number_column if wanted.reading.target else pa.array
        yield Table(
            names,
            list(map(convert, by_column)),
            [True] * header.width,
            lines,
            targets=tuple(range(header.n_leading)),
            task="classification" if header.n_classes else "regression",
            n_classes=header.n_classes,
        )


def _read_header(text: TextInput, path: str, task: TaskName | None) -> _Header:
    names: list[str] = []
    numbers: list[int] = []
    for n_lines in range(1, _MOST_TITLE_LINES):
        line = text.readline().strip(" \t\n,;")
        match = _HEADER_LINE.fullmatch(line)
        if match and not line.startswith("#") and (numbers or line[0] == "@" or n_lines == 1):
            names.append((match[1] or "").lower())
            numbers.append(int(match[2] or match[3]))
            if len(numbers) == 3:
                break
        elif line and not line.startswith("#") and (numbers or line[0] == "@"):
            raise DataError(f"{path}, line {n_lines}: expected {_EXAMPLE}, found {quoted(line)}.")
    else:
        raise DataError(
            f"{path}: found no header. The file must be UTF-8 and start with {_EXAMPLE}."
        )

    # The original goes by position and ignores the names, so other names are allowed.
    places = [_FIELDS[name][0] if name in _FIELDS else i for i, name in enumerate(names)]
    if sorted(places) != [0, 1, 2]:
        raise DataError(f"{path}: the header must have one line each of {_EXAMPLE}.")
    n_rows, n_features, n_outputs = (numbers[places.index(place)] for place in range(3))
    _, named_task = _FIELDS.get(names[places.index(2)], (2, None))
    if task and named_task and task != named_task:
        raise DataError(
            f"{path} holds {named_task} data (its header has @{names[places.index(2)]}), but ",
            Option("task", task),
            f" asks for {task}.",
        )
    task = task or named_task or ("classification" if n_outputs > 1 else "regression")
    for number, most, what in (
        (n_rows, MAX_ROWS, "rows"),
        (n_features, MAX_FEATURES, "features"),
        (n_outputs, MAX_OUTPUTS, "classes" if task == "classification" else "targets"),
    ):
        if not 1 <= number <= most:
            raise DataError(
                f"{path}: the header declares {number} {what}; 1 to {most:,} are allowed."
            )
    n_classes, n_targets = (n_outputs, 0) if task == "classification" else (0, n_outputs)
    return _Header(n_rows, n_features, n_classes, n_targets, n_lines)


def _read_rows(
    text: TextInput, header: _Header, path: str, missing: Collection[str], checks_answers: bool
) -> Iterator[tuple[NDArray[np.float64], NDArray[np.int64]]]:
    """Blocks of rows, with the line on which each row ends."""
    layout, unfinished = _Layout(header, path), np.empty(0)
    for block in read_numbers(text, header.n_lines + 1):
        block.check_words(path, missing)
        layout.check(block)
        if checks_answers:
            _check_leading(block, len(unfinished), header, path)
        ends = np.arange(header.width - len(unfinished), len(block.values) + 1, header.width)
        lines = block.first_line + np.searchsorted(np.cumsum(block.line_counts), ends)
        values = np.concatenate([unfinished, block.values]) if len(unfinished) else block.values
        rows, unfinished = np.split(values, [len(ends) * header.width])
        yield rows.reshape(-1, header.width), lines
    layout.finish()


def _check_leading(block: NumberBlock, n_carried: int, header: _Header, path: str) -> None:
    """Check the labels or targets of a block that starts `n_carried` values into a row."""
    starts = np.arange(-n_carried, len(block.values), header.width)
    places = (starts[:, None] + np.arange(header.n_leading)).ravel()
    places = places[(places >= 0) & (places < len(block.values))]
    values, n_classes = block.values[places], header.n_classes
    if n_classes:
        is_bad = (values < 0) | (values >= n_classes) | (np.floor(values) < values)
        problem = f"is not a label. With {n_classes} classes, labels run from 0 to {n_classes - 1}."
    else:
        is_bad = np.abs(values) > MAX_TARGET
        problem = f"is too large for a target; the limit is {MAX_TARGET:g}."
    if is_bad.any():
        line, column = block.locate(index := places[is_bad][0])
        raise DataError(f"{path}, line {line}, column {column}: {block.spelling(index)} {problem}")


class _Layout:
    """Checks that the lines hold the declared rows.

    As in the original, a row may be wrapped over several lines and a line may hold several rows.
    But no line ends one row and begins another, so a missing cell cannot shift what follows.
    """

    def __init__(self, header: _Header, path: str) -> None:
        self.header, self.path = header, path
        self.n_values = 0
        self.last_line = header.n_lines
        self.first_odd_line: tuple[int, int] | None = None  # its number, and its count of values

    def check(self, block: NumberBlock) -> None:
        counts, width = block.line_counts.astype(np.int64), self.header.width
        odd = np.flatnonzero((counts != width) & (counts > 0))
        if len(odd) and self.first_odd_line is None:
            self.first_odd_line = block.first_line + odd[0], counts[odd[0]]
        into_row = (self.n_values + np.cumsum(counts) - counts) % width
        whole_rows = (into_row == 0) & (counts % width == 0)
        room = self.header.n_rows * width - self.n_values
        if (~whole_rows & (into_row + counts > width)).any() or len(block.values) > room:
            self._blame_odd_line()
            raise DataError(
                f"{self.path}, line {block.locate(room)[0]}: more rows than the"
                f" {self.header.n_rows} that the header declares. Correct the header."
            )
        self.n_values += len(block.values)
        self.last_line = block.first_line + len(counts) - 1

    def finish(self) -> None:
        if self.n_values < self.header.n_rows * self.header.width:
            self._blame_odd_line()
            raise DataError(
                f"{self.path}, line {self.last_line}: the file ends after"
                f" {self.n_values // self.header.width} rows, but the header declares"
                f" {self.header.n_rows}."
            )

    def _blame_odd_line(self) -> None:
        if self.first_odd_line is None:
            return
        (line, count), header = self.first_odd_line, self.header
        leading = "the label" if header.n_classes else f"{header.n_leading} target(s)"
        hint = " Commas separate columns; write decimals with a point." * bool(count > header.width)
        raise DataError(
            f"{self.path}, line {line}, column {min(count, header.width) + 1}: expected"
            f" {header.width} columns ({leading} and {header.n_features} features), found"
            f" {count}.{hint}"
        )
