"""The original's data format: three `@` lines, then rows with the label or the targets first."""

import re
from dataclasses import dataclass
from typing import IO

import numpy as np

from rfcli.data.dataset import MAX_FEATURES, MAX_OUTPUTS, MAX_ROWS, MAX_TARGET, Dataset, Schema
from rfcli.data.number_text import NumberBlock, read_numbers
from rfcli.errors import DataError, quoted
from rfcli.files import PathLike, as_text, open_input
from rfcli.options import Task

# For each name: the place of its line in the usual order, and the task that it reveals.
_FIELDS: dict[str, tuple[int, Task | None]] = {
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
    schema: Schema
    n_lines: int

    @property
    def n_leading(self) -> int:
        return self.schema.n_targets or 1

    @property
    def width(self) -> int:
        return self.n_leading + self.schema.n_features


def read_header_file(path: PathLike, task: Task | None = None) -> Dataset:
    """Read the file. A `task` must agree with the one that the header names."""
    with open_input(path) as stream:
        text = as_text(stream)
        return _read_rows(text, _read_header(text, str(path), task), str(path))


def _read_header(text: IO[str], path: str, task: Task | None) -> _Header:
    names: list[str] = []
    numbers: list[int] = []
    for n_lines in range(1, _MOST_TITLE_LINES):
        line = text.readline(10_000).strip(" \t\n,;")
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
            f"{path} holds {named_task} data (its header has @{names[places.index(2)]}), but {task}"
            " was asked for. -p 0 is classification and -p 1 regression."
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
    if task == "classification":
        return _Header(n_rows, Schema(n_features, tuple(range(n_outputs))), n_lines)
    return _Header(n_rows, Schema(n_features, (), n_outputs), n_lines)


def _read_rows(text: IO[str], header: _Header, path: str) -> Dataset:
    # The arrays grow with the rows that are really there, whatever the header claims.
    x, y = np.empty((0, header.schema.n_features)), np.empty((0, header.n_leading))
    layout = _Layout(header, path)
    unfinished, n_rows = np.empty(0), 0
    for block in read_numbers(text, header.n_lines + 1):
        _check_numbers(block, path)
        layout.check(block)
        _check_leading(block, len(unfinished), header, path)
        values = np.concatenate([unfinished, block.values]) if len(unfinished) else block.values
        end = n_rows + len(values) // header.width
        if end > len(x):
            capacity = min(header.n_rows, max(end, 2 * len(x)))
            x.resize((capacity, x.shape[1]), refcheck=False)
            y.resize((capacity, y.shape[1]), refcheck=False)
        rows, unfinished = np.split(values, [(end - n_rows) * header.width])
        y[n_rows:end], x[n_rows:end] = np.hsplit(rows.reshape(-1, header.width), [header.n_leading])
        n_rows = end
    layout.finish()
    return Dataset(x, y[:, 0].astype(np.int32) if header.schema.classes else y, header.schema)


def _check_numbers(block: NumberBlock, path: str) -> None:
    bad = block.word_places[~np.isfinite(block.values[block.word_places])]
    if len(bad):
        line, column = block.locate(bad[0])
        raise DataError(
            f"{path}, line {line}, column {column}: {quoted(block.spelling(bad[0]))} is not a"
            " finite number."
        )


def _check_leading(block: NumberBlock, n_carried: int, header: _Header, path: str) -> None:
    """Check the labels or targets of a block that starts `n_carried` values into a row."""
    starts = np.arange(-n_carried, len(block.values), header.width)
    places = (starts[:, None] + np.arange(header.n_leading)).ravel()
    places = places[(places >= 0) & (places < len(block.values))]
    values, n_classes = block.values[places], len(header.schema.classes)
    if n_classes:
        is_bad = (values < 0) | (values >= n_classes) | (values % 1 != 0)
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
        leading = "the label" if header.schema.classes else f"{header.n_leading} target(s)"
        hint = " Commas separate columns; write decimals with a point." * bool(count > header.width)
        raise DataError(
            f"{self.path}, line {line}, column {min(count, header.width) + 1}: expected"
            f" {header.width} columns ({leading} and {header.schema.n_features} features), found"
            f" {count}.{hint}"
        )
