"""LIBSVM's sparse format: a label, then index:value for each feature that is not 0."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import DataError
from rfcli.files import TextInput
from rfcli.tables.columns import number_column
from rfcli.tables.limits import MAX_FEATURES
from rfcli.tables.matrix import Entries, SparseMatrix
from rfcli.tables.readers.number_text import parse_numbers
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.table import Names, Table
from rfcli.tables.wanted import Wanted

_BLOCK_CHARACTERS = 1 << 20
# Matching a table's columns takes time for each, so a wide one is handed over in larger blocks.
_ENTRIES_PER_COLUMN = 32
_IGNORED = re.compile(r"#.*|\bqid:\d+")
_BAD_LINE = re.compile(r"(?m)^(?![ \t]*(?:[^\s:,;]+(?:[ \t]+\d+:[^\s:,;]+)*+[ \t]*)?$)")


class _Block(NamedTuple):
    columns: SparseColumns
    lines: NDArray[np.int64]


def read_libsvm(text: TextInput, source: str, wanted: Wanted) -> Iterator[Table]:
    """The columns are the label, x0, x1 and so on, at least as far as any that is wanted."""
    if not text.start:
        raise DataError(f"{source} is empty.")
    width = max(_wanted_indices(wanted), default=0) + 2
    blocks, first_line, n_entries = list[_Block](), 1, 0
    while lines := text.read(_BLOCK_CHARACTERS) + text.readline():
        blocks.append(block := _parse(lines, source, first_line, width))
        first_line, width = first_line + lines.count("\n"), len(block.columns)
        n_entries += len(block.columns.matrix.values) + len(block.lines)
        if n_entries >= _ENTRIES_PER_COLUMN * width:
            yield _table(blocks, source)
            n_entries = 0
    if blocks:
        yield _table(blocks, source)


def without_unused_x0(table: Table, wanted: Wanted) -> Table:
    """Most files count from 1, and then x1 is the column after the label."""
    columns = table.columns
    if not isinstance(columns, SparseColumns) or table.names.places.get("x0") != 1:
        return table
    matrix = columns.matrix
    if 0 in _wanted_indices(wanted) or (matrix.columns == 1).any():
        return table
    matrix = replace(matrix, columns=matrix.columns - 1, n_columns=matrix.n_columns - 1)
    names = Names(table.source, np.delete(table.names.all, 1).tolist(), are_exact=True)
    columns = SparseColumns(matrix, columns.others)
    return replace(table, names=names, columns=columns, is_declared=table.is_declared[1:])


def _wanted_indices(wanted: Wanted) -> set[int]:
    """Of the model's columns and, for a later file, of those that the user has named."""
    reading = wanted.reading
    named = (*reading.about_rows, *reading.ignore, *reading.features, *wanted.extra)
    named += (*reading.define, *reading.cut, *reading.spectator, reading.fold_by or "")
    chosen = re.findall(r"\bx\d+\b", " ".join(map(str, named)))
    names = (*wanted.features, *wanted.roles, *(n for n in chosen if wanted.features or n == "x0"))
    indices = {int(name[1:]) for name in names if name[:1] == "x" and name[1:].isdecimal()}
    return {index for index in indices if index < MAX_FEATURES}


def _table(blocks: list[_Block], source: str) -> Table:
    """This empties the list."""
    columns = SparseColumns.join([block.columns for block in blocks])
    lines = np.concatenate([block.lines for block in blocks])
    blocks.clear()
    names = Names(source, ["label", *(f"x{i}" for i in range(len(columns) - 1))], are_exact=True)
    return Table(names, columns, [True] * len(columns), lines, targets=(0,), is_sparse=True)


def _parse(lines: str, source: str, first_line: int, least_width: int) -> _Block:
    lines = _IGNORED.sub("", lines) if "#" in lines or "qid" in lines else lines
    if bad := _BAD_LINE.search(lines):
        line = first_line + lines.count("\n", 0, bad.start())
        raise DataError(f"{source}, line {line}: expected a label and then index:value pairs.")
    block = parse_numbers(lines.replace(":", " ").encode(), first_line)
    block.check_words(source)
    counts = block.line_counts[block.line_counts > 0]
    starts, line_numbers = (
        np.cumsum(counts) - counts,
        first_line + np.flatnonzero(block.line_counts),
    )
    indices, values = np.delete(block.values, starts).reshape(-1, 2).T
    rows = np.repeat(np.arange(len(counts)), counts // 2)
    if indices.max(initial=0) >= MAX_FEATURES:
        raise DataError(
            f"{source}, line {line_numbers[rows[indices.argmax()]]}: an index must be under"
            f" {MAX_FEATURES:,}."
        )
    shape = len(counts), max(least_width, int(indices.max(initial=0)) + 2)
    matrix = SparseMatrix.of_entries(
        [Entries(rows, indices.astype(np.int32) + 1, values)], shape, 0.0
    )
    for entry in np.flatnonzero((np.diff(matrix.columns) == 0) & (np.diff(rows) == 0))[:1]:
        raise DataError(
            f"{source}, line {line_numbers[rows[entry]]}: index {matrix.columns[entry] - 1} is"
            " given twice."
        )
    return _Block(SparseColumns(matrix, {0: number_column(block.values[starts])}), line_numbers)
