"""LIBSVM's sparse format: a label, then index:value for each feature that is not 0."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from rfcli.errors import DataError
from rfcli.files import TextInput
from rfcli.tables.columns import number_column
from rfcli.tables.limits import MAX_FEATURES
from rfcli.tables.readers.number_text import parse_numbers
from rfcli.tables.table import Names, Table

_BLOCK_CHARACTERS = 1 << 20
# Rows are stored with their zeros.
_MAX_CELLS = 2_000_000_000
_IGNORED = re.compile(r"#.*|\bqid:\d+")
_BAD_LINE = re.compile(r"(?m)^(?![ \t]*(?:[^\s:,;]+(?:[ \t]+\d+:[^\s:,;]+)*+[ \t]*)?$)")


def read_libsvm(text: TextInput, source: str, keeps_all: bool) -> Iterator[Table]:
    """The columns are the label, x0, x1 and so on. Most files leave x0 empty."""
    first_line, width, n_rows = 1, 1, 0
    while lines := text.read(_BLOCK_CHARACTERS) + text.readline():
        lines = _IGNORED.sub("", lines)
        if bad := _BAD_LINE.search(lines):
            line = first_line + lines.count("\n", 0, bad.start())
            raise DataError(f"{source}, line {line}: expected a label and then index:value pairs.")
        block = parse_numbers(lines.replace(":", " ").encode(), first_line)
        block.check_words(source)
        counts = block.line_counts[block.line_counts > 0]
        starts = np.cumsum(counts) - counts
        indices, values = np.delete(block.values, starts).reshape(-1, 2).T
        rows = np.repeat(np.arange(len(counts)), counts // 2)
        width = max(width, int(min(indices.max(initial=0), 1e18)) + 1)
        n_rows = n_rows * keeps_all + len(counts)
        if width > MAX_FEATURES or width * n_rows > _MAX_CELLS:
            raise DataError(
                f"{source}: {n_rows:,} rows of {width:,} features are too many to store with"
                " their zeros."
            )
        line_numbers = first_line + np.flatnonzero(block.line_counts)
        cells = np.sort(rows * width + indices.astype(np.int64))
        if len(twice := cells[1:][cells[1:] == cells[:-1]]):
            raise DataError(
                f"{source}, line {line_numbers[twice[0] // width]}: index {twice[0] % width} is"
                " given twice."
            )
        dense = np.zeros((width, len(counts)))
        dense[indices.astype(np.intp), rows] = values
        names = Names(source, ["label", *(f"x{index}" for index in range(width))], are_exact=True)
        columns = [number_column(block.values[starts]), *map(pa.array, dense)]
        yield Table(
            names, columns, [True] * len(columns), line_numbers, targets=(0,), is_sparse=True
        )
        first_line += len(block.line_counts)
