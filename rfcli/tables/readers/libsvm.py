"""LIBSVM's sparse format: a label, then index:value for each feature that is not 0."""

import re
from collections.abc import Iterator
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

_BLOCK_CHARACTERS = 1 << 20
# Matching a table's columns takes time for each, so a wide one is handed over in larger blocks.
_ENTRIES_PER_COLUMN = 32
_IGNORED = re.compile(r"#.*|\bqid:\d+")
_BAD_LINE = re.compile(r"(?m)^(?![ \t]*(?:[^\s:,;]+(?:[ \t]+\d+:[^\s:,;]+)*+[ \t]*)?$)")


class _Block(NamedTuple):
    columns: SparseColumns
    lines: NDArray[np.int64]


def read_libsvm(text: TextInput, source: str) -> Iterator[Table]:
    """The columns are the label, x0, x1 and so on. Most files leave x0 empty."""
    blocks, first_line, width, n_entries = list[_Block](), 1, 2, 0
    while lines := text.read(_BLOCK_CHARACTERS) + text.readline():
        blocks.append(block := _parse(lines, source, first_line, width))
        first_line, width = first_line + lines.count("\n"), len(block.columns)
        n_entries += len(block.columns.matrix.values) + len(block.lines)
        if n_entries >= _ENTRIES_PER_COLUMN * width:
            yield _table(blocks, source)
            n_entries = 0
    if blocks:
        yield _table(blocks, source)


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
