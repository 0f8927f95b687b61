"""Open a data file of any format, which its content tells.

Plain `@header` files are read without PyArrow, which takes as long to import as they take to read.
"""

import contextlib
import dataclasses
import gzip
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rfcli.errors import DataError, RfcliError, log
from rfcli.files import (
    TABLE_SIGNATURES,
    PathLike,
    TextInput,
    display_name,
    list_parts,
    open_input,
    split_tree,
)
from rfcli.notes import Option
from rfcli.settings.options import TaskName
from rfcli.settings.reading import DataFiles, Reading, Samples
from rfcli.tables.readers import header_format
from rfcli.tables.wanted import Wanted

if TYPE_CHECKING:
    from rfcli.tables.table import Table

_Format = Literal["header", "arff", "libsvm", "delimited", "parquet", "workbook", "root"]
# The options on a file's form that each reader follows.
_HONOURED: dict[_Format, tuple[str, ...]] = {
    "header": ("encoding", "separator"),
    "arff": ("encoding",),
    "libsvm": ("encoding",),
    "delimited": ("encoding", "separator", "header", "skip_rows", "transpose"),
    "workbook": ("sheet", "header", "skip_rows", "transpose"),
    "parquet": (),
    "root": (),
}
_PATTERNS: dict[_Format, re.Pattern[str]] = {
    "arff": re.compile(r"\A(?:\s*+(?:%.*)?\n)*+\s*@relation\b", re.IGNORECASE),
    "header": re.compile(
        r"^[ \t]*@[ \t]*\w+[ \t]*=|\A\d+ *\n\d+ *\n\d+ *\n\s*\S+[ \t]+\S", re.MULTILINE
    ),
    "libsvm": re.compile(
        r"\A(?:\s*+(?:#.*|[-+\d.e]+[ \t]*)?\n)*+"  # comments, and rows of zeros
        r"[ \t]*[-+\d.eE]+[ \t]+(?:qid|\d+):[^\s:,;]+(?:[ \t]+\d+:|[ \t]*(?:#|$))",
        re.MULTILINE,
    ),
}


class _Source:
    """An open data file, which can be read once."""

    def __init__(
        self,
        stream: io.BufferedReader | gzip.GzipFile,
        name: str,
        reading: Reading,
        tree: str | None,
    ) -> None:
        self.name, self._stream, self._tree = name, stream, tree
        signature = stream.peek(5)
        binary = TABLE_SIGNATURES.get(signature[:4]) or TABLE_SIGNATURES.get(signature[:5])
        if tree and binary != "root":
            raise DataError(f"{name}: only a ROOT file has trees to choose from.")
        if binary is None:
            self.text = TextInput(stream, reading.encoding)
        self.format = binary or self._text_format()
        if reading.transpose and "transpose" not in _HONOURED[self.format]:
            raise DataError(f"{name}: only CSV files and workbooks can be transposed.")
        if self.format == "header" and reading.decimal == ",":
            raise DataError(f"{name}: in this format commas part the numbers. Use decimal points.")

    def _text_format(self) -> _Format:
        start = self.text.start
        if "\0" in start[:200]:
            advice = "For UTF-16, pass ", Option("encoding", "utf-16"), "."
            raise DataError(f"{self.name} is no table, or not UTF-8. ", *advice)
        first_lines = "\n".join(start.split("\n", 100)[:100])
        for format, pattern in _PATTERNS.items():
            if pattern.search(start if format == "arff" else first_lines):
                return format
        # Rows of zeros have nothing but their labels to show.
        return "libsvm" if self.name.lower().endswith((".svm", ".libsvm")) else "delimited"

    def tables(self, wanted: Wanted) -> Iterator[Table]:
        name, has_exact_names = self.name, wanted.reading.exact_spelling
        if self.format == "header":
            yield from header_format.read_tables(self.text, name, wanted)
        elif self.format == "delimited":
            from rfcli.tables.readers.delimited import read_delimited

            yield from read_delimited(self.text, name, wanted)
        elif self.format == "libsvm":
            from rfcli.tables.readers.libsvm import read_libsvm

            yield from read_libsvm(self.text, name, wanted)
        elif self.format == "arff":
            from rfcli.tables.readers.arff import read_arff

            yield read_arff(self.text.read(), name, has_exact_names)
        elif self.format == "workbook":
            from rfcli.tables.readers.workbook import read_workbook

            yield read_workbook(self._stream.read(), name, wanted)
        elif self.format == "root":
            from rfcli.tables.readers.root import read_root

            yield from read_root(self._seekable(), name, self._tree, wanted)
        else:
            from rfcli.tables.readers.parquet import read_parquet

            yield from read_parquet(self._seekable(), name, has_exact_names)

    def _seekable(self) -> Any:
        if isinstance(self._stream, io.BufferedReader) and self._stream.seekable():
            return self._stream
        return io.BytesIO(self._stream.read())


@contextlib.contextmanager
def _open_source(path: PathLike, reading: Reading) -> Iterator[_Source]:
    name = display_name(path)
    try:
        file, tree = split_tree(path)
        with open_input(file) as stream:
            yield _Source(stream, name, reading, tree)
    except UnicodeError:
        raise DataError(
            f"{name} is not {reading.encoding or 'UTF-8'} text. Save it as UTF-8, or name its"
            " encoding, as in ",
            Option("encoding", "cp1252"),
            " or ",
            Option("encoding", "utf-16"),
            ".",
        ) from None
    except MemoryError:
        raise RfcliError(f"Out of memory while reading {name}.") from None


def read_blocks(data: DataFiles, wanted: Wanted) -> Iterator[Table]:
    """The rows in one block or more, for a caller that need not hold them all."""
    if isinstance(data, Samples):
        yield read_table(data, wanted)
        return
    for _, block in _blocks_by_file([(path, None) for path in list_parts(data)], wanted):
        yield _derived(_tidied(block, wanted), wanted)


def _blocks_by_file(
    files: Sequence[tuple[PathLike, str | None]], wanted: Wanted
) -> Iterator[tuple[int, Table]]:
    """From their names and factors. An option need only apply to one of the files."""
    honoured: set[str] = set()
    folders = {Path(path).parent.name for path, _ in files}
    if len(folders) > 1 and all("=" in folder for folder in folders):
        log.warning(f"The names of folders such as {min(folders)} add no column to the data.")
    for number, (path, factor) in enumerate(files):
        with _open_source(path, wanted.reading) as source:
            honoured.update(_HONOURED[source.format])
            if number == len(files) - 1:
                wanted.reading.refuse_unused(source.name, honoured)
            for block in source.tables(dataclasses.replace(wanted, factor=factor)):
                yield number, block


def read_table(data: DataFiles, wanted: Wanted) -> Table:
    from rfcli.tables.joining import join_parts, join_samples

    samples = data.files() if isinstance(data, Samples) else []
    files = (
        [(s.path, s.factor) for s in samples]
        if isinstance(data, Samples)
        else [(path, None) for path in list_parts(data)]
    )
    parts = [
        _whole_file((block for _, block in pairs), wanted, files[number][1])
        for number, pairs in itertools.groupby(_blocks_by_file(files, wanted), lambda pair: pair[0])
    ]
    if not all(part.is_sparse for part in parts):  # the result will be dense
        parts = [_finished(part, wanted) for part in parts]
    table = (
        join_samples(parts, [s.label for s in samples], wanted) if samples else join_parts(parts)
    )
    return _finished(table, wanted)


def _whole_file(blocks: Iterator[Table], wanted: Wanted, factor: str | None = None) -> Table:
    """Rows are cut block by block, unless it takes the whole file to tell what its text means."""
    from rfcli.tables.table import Table

    first = next(blocks)
    blocks = itertools.chain([first], blocks)
    if first.is_sparse:  # its width is settled only with all the files
        if factor:
            raise DataError(f"{first.source}: a LIBSVM file takes no factor.")
        return Table.join(blocks)
    if all(first.is_declared):
        del first
        return Table.join(_derived(block, wanted, factor) for block in blocks)
    return _derived(Table.join(blocks), wanted, factor)


def _finished(table: Table, wanted: Wanted) -> Table:
    return _derived(_tidied(table, wanted), wanted) if table.is_sparse else table


def _derived(table: Table, wanted: Wanted, factor: str | None = None) -> Table:
    return wanted.deriver.apply(table, factor) if wanted.deriver else table


def _tidied(table: Table, wanted: Wanted) -> Table:
    if not table.is_sparse:
        return table
    from rfcli.tables.readers.libsvm import without_unused_x0

    return without_unused_x0(table, wanted)


def read_whole(data: DataFiles, wanted: Wanted) -> Table | header_format.Matrices:
    """Like `read_table`. One `@header` file whose columns keep their roles needs no table."""
    if isinstance(data, Samples) or list_parts(data) != [data] or wanted.reading.chooses_columns:
        return read_table(data, wanted)
    with _open_source(data, wanted.reading) as source:
        wanted.reading.refuse_unused(source.name, _HONOURED[source.format])
        if source.format == "header":
            return header_format.read_matrices(source.text, source.name, wanted.task)
        return _finished(_whole_file(source.tables(wanted), wanted), wanted)


def read_header_file(path: PathLike, task: TaskName | None = None) -> header_format.Matrices:
    with _open_source(path, Reading()) as source:
        if source.format != "header":
            raise DataError(f"{source.name} has no header of @ lines.")
        return header_format.read_matrices(source.text, source.name, task)
