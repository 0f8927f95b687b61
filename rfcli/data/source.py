"""Open a data file of any format, which its content tells.

Plain `@header` files are read without PyArrow, which takes as long to import as they take to read.
"""

import contextlib
import gzip
import io
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.heading import Expectation
from rfcli.data.readers import header_format
from rfcli.data.schema import Schema
from rfcli.errors import DataError
from rfcli.files import PathLike, TextInput, display_name, list_parts, open_input, split_tree
from rfcli.options import Task
from rfcli.reading import DataFiles, Reading, Samples

if TYPE_CHECKING:
    from rfcli.data.table import Table

_Format = Literal["header", "arff", "libsvm", "delimited", "parquet", "workbook", "root"]
_SIGNATURES: dict[bytes, _Format] = {
    b"PAR1": "parquet",
    b"root\0": "root",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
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


class Source:
    """An open data file, which can be read once."""

    def __init__(
        self,
        stream: io.BufferedReader | gzip.GzipFile,
        name: str,
        reading: Reading,
        tree: str | None,
    ) -> None:
        self.name, self._stream, self._reading, self._tree = name, stream, reading, tree
        signature = stream.peek(5)
        self.format = _SIGNATURES.get(signature[:4]) or _SIGNATURES.get(signature[:5])
        if tree and self.format != "root":
            raise DataError(f"{name}: only a ROOT file has trees to choose from.")
        if self.format is None:
            self._text = TextInput(stream, reading.encoding)
            start = self._text.start
            if "\0" in start[:200]:
                raise DataError(
                    f"{name} is no table, or not UTF-8. For UTF-16, pass --encoding utf-16."
                )
            first_lines = "\n".join(start.split("\n", 100)[:100])
            found = (
                name
                for name, pattern in _PATTERNS.items()
                if pattern.search(start if name == "arff" else first_lines)
            )
            self.format = next(found, "delimited")
        if reading.transpose and self.format not in ("delimited", "workbook"):
            raise DataError(f"{name}: only CSV files and workbooks can be transposed.")

    @property
    def is_plain_header(self) -> bool:
        """Whether it is an `@header` file, and the user has nothing to add."""
        return self.format == "header" and not self._reading.chooses_columns

    def read_header_format(self, task: Task | None) -> Dataset:
        return header_format.read_dataset(self._text, self.name, task)

    def tables(
        self,
        model: Schema | None = None,
        task: Task | None = None,
        streams: bool = False,
        extra: Sequence[str] = (),
    ) -> Iterator["Table"]:
        """The rows in one block or more. `streams` says that they are only to be predicted.

        A reader may leave a column empty unless it has a role, or is among the `extra` choices.
        """
        from rfcli.data.readers import delimited, grid, libsvm, root, typed

        name, reading, expected = self.name, self._reading, self._expectation(model)
        if self.format == "delimited":
            yield from delimited.read_delimited(self._text, name, reading, expected)
        elif self.format == "header":
            yield from header_format.read_tables(
                self._text,
                name,
                task,
                [
                    *map(str, reading.missing),
                    *(model.layout.missing if model and model.layout else ()),
                ],
                streams,
            )
        elif self.format == "libsvm":
            yield from libsvm.read_libsvm(self._text, name, not streams)
        elif self.format == "arff":
            yield typed.read_arff(self._text.read(), name)
        elif self.format == "workbook":
            yield grid.read_workbook(self._stream.read(), name, reading, expected)
        elif self.format == "root":
            needs = root.Needs(reading, model, extra)
            yield from root.read_root(self._seekable(), name, self._tree, needs, streams)
        else:
            yield from typed.read_parquet(self._seekable(), name)

    def _seekable(self) -> Any:
        if isinstance(self._stream, io.BufferedReader) and self._stream.seekable():
            return self._stream
        return io.BytesIO(self._stream.read())

    def _expectation(self, model: Schema | None) -> Expectation:
        chosen: list[Any] = [*self._reading.target, *self._reading.features, *self._reading.ignore]
        names = [
            name for name in chosen if isinstance(name, str) and not name.lstrip("-").isdigit()
        ]
        is_named = model is None or bool(model.layout and model.layout.is_named)
        if model and is_named:
            names += [feature.name for feature in model.features]
        return Expectation(self._reading.header, names, is_likely=is_named)


@contextlib.contextmanager
def open_source(path: PathLike, reading: Reading) -> Iterator[Source]:
    try:
        file, tree = split_tree(path)
        with open_input(file) as stream:
            yield Source(stream, display_name(path), reading, tree)
    except UnicodeError:
        raise DataError(
            f"{display_name(path)} is not {reading.encoding or 'UTF-8'} text. Save it as UTF-8, or"
            " name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None


def read_tables(
    path: DataFiles,
    reading: Reading,
    model: Schema | None = None,
    signal: int = 1,
    streams: bool = False,
    extra: Sequence[str] = (),
    task: Task | None = None,
) -> Iterator["Table"]:
    """Like `Source.tables`. `signal` is the place of signal among the model's classes."""
    if not isinstance(path, Samples) and len(paths := list_parts(path)) == 1:
        with open_source(paths[0], reading) as source:
            yield from source.tables(model, task, streams, extra)
        return
    from rfcli.data.samples import join_parts, join_samples

    def whole(file: PathLike) -> "Table":
        return _joined(read_tables(file, reading, model, extra=extra, task=task))

    if isinstance(path, Samples):
        files, sides = zip(*path.files(), strict=True)
        yield join_samples(list(map(whole, files)), list(sides), reading, model, signal)
    elif streams:
        for file in paths:
            yield from read_tables(file, reading, model, signal, streams, extra)
    else:
        yield join_parts(list(map(whole, paths)))


def _joined(blocks: Iterator["Table"]) -> "Table":
    from rfcli.data.table import Table

    return Table.join(blocks)


def read_table(path: DataFiles, reading: Reading, task: Task | None) -> "Table":
    """With every column."""
    return _joined(read_tables(path, reading, extra=["*"], task=task))


def _read_whole(
    path: DataFiles, reading: Reading, model: Schema | None, signal: int, task: Task | None
) -> "Table | Dataset":
    """A plain `@header` file needs no interpreting, unless the model knows its columns by name."""
    if isinstance(path, Samples) or list_parts(path) != [path]:
        return _joined(read_tables(path, reading, model, signal, task=task))
    with open_source(path, reading) as source:
        if not source.is_plain_header or (model and model.layout):
            return _joined(source.tables(model, task))
        data = source.read_header_format(task)
    return _fitting(data, model, source.name) if model else data


def read_training_data(path: DataFiles, reading: Reading, task: Task | None) -> Dataset:
    if isinstance(found := _read_whole(path, reading, None, 1, task), Dataset):
        return found
    from rfcli.data.interpret import training_data

    return training_data(found, reading, task)


def read_test_data(
    path: DataFiles, reading: Reading, model: Schema, signal: int = 1, with_groups: bool = False
) -> Dataset:
    """With the model's features and its places for the labels."""
    if isinstance(found := _read_whole(path, reading, model, signal, None), Dataset):
        return found
    from rfcli.data.match import Matcher

    return Matcher(model, reading).test_data(found, with_groups)


def _fitting(data: Dataset, model: Schema, name: str) -> Dataset:
    if data.schema.task == model.task and data.schema.n_features != model.n_features:
        raise DataError(
            f"{name} has {data.schema.n_features} features, but the model has {model.n_features}."
        )
    data.schema.check_outputs(model, name)
    return Dataset(data.x, data.y, model)


def read_header_file(path: PathLike, task: Task | None = None) -> Dataset:
    with open_source(path, Reading()) as source:
        if source.format != "header":
            raise DataError(f"{source.name} has no header of @ lines.")
        return source.read_header_format(task)


def read_features(path: DataFiles, reading: Reading, model: Schema) -> NDArray[np.float64]:
    from rfcli.data.match import Matcher

    matcher = Matcher(model, reading)
    tables = read_tables(path, reading, model, streams=True)
    x = np.concatenate([matcher.features(table) for table in tables])
    matcher.report()
    return x
