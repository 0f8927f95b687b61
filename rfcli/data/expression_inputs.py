"""A table's columns as the values that expressions take, and their results as columns."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.column_readers import ValueReader
from rfcli.data.inference import Inference
from rfcli.data.schema import Feature
from rfcli.errors import DataError
from rfcli.settings.reading import Reading
from rfcli.tables.cells import Cells
from rfcli.tables.columns import Column, number_column
from rfcli.tables.expressions.arithmetic import EXACT_LIMIT, Values, whole_numbers
from rfcli.tables.spelling import may_be_a_name
from rfcli.tables.table import Table
from rfcli.tables.values import ZONED


class TableColumns:
    """A column is read as in `features`. If it is not there yet, how it was read is added."""

    def __init__(
        self, table: Table, reading: Reading, features: dict[str, Feature], first_row: int
    ) -> None:
        self.table, self.n_rows, self.first_row = table, len(table), first_row
        self.exact_spelling = reading.exact_spelling
        self._reading, self._features = reading, features
        self._inference = Inference(table, reading)
        self._values: dict[tuple[str, bool], Values] = {}
        self._readers: list[ValueReader] = []

    def _column(self, name: str) -> Column:
        table = self.table
        return (
            table.arrays[name] if name in table.arrays else table.columns[table.names.places[name]]
        )

    def is_array(self, name: str) -> bool:
        is_there = name in self.table.arrays or name in self.table.names.places
        return is_there and hasattr(self._column(name).type, "value_field")

    def starts(self, name: str) -> NDArray[np.int64]:
        lengths = pc.list_value_length(self._column(name)).fill_null(0).to_numpy()
        return np.append(0, np.cumsum(lengths, dtype=np.int64))

    def kind(self, name: str) -> str:
        return self._features.get(name, Feature(name)).kind

    def time_zone(self, name: str) -> str | None:
        feature = self._features.get(name)
        return self._reading.time_zone if feature and feature.unit == ZONED else None

    def values(self, name: str, as_words: bool) -> Values:
        if (name, as_words) not in self._values:
            self._values[name, as_words] = self._read(name, as_words)
        return self._values[name, as_words]

    def warnings(self) -> Iterator[str]:
        return (warning for reader in self._readers for warning in reader.warnings())

    def _read(self, name: str, as_words: bool) -> Values:
        if self.is_array(name):
            elements = self._column(name).flatten()
            if not (
                pa.types.is_primitive(elements.type) or pa.types.is_null(elements.type)
            ) or pa.types.is_temporal(elements.type):
                raise DataError(
                    f"{self.table.source}: {name} holds arrays of {elements.type}, not of numbers."
                )
            return _exact(elements) or Values(
                elements.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            )
        cells = Cells(self.table, self.table.names.places[name])
        if as_words and cells.type in ("text", "category"):
            return self._words(cells)
        if feature := self._features.get(name):
            self._readers.append(ValueReader(feature, self._reading, self._inference.markers))
            numbers = self._readers[-1].read(cells)
        else:
            feature, numbers = self._inference.feature(cells)
            if feature.categories:
                # Codes and truth values are numbers too, if they are used as such.
                parsed = zip(cells.words, cells.values("number"), strict=True)
                if not all(
                    v.exists and not v.has_suffix
                    for w, v in parsed
                    if w not in self._inference.markers
                ):
                    return self._words(cells)
                feature, numbers = self._inference.numbers(cells, is_strict=True)
            if not np.isnan(numbers).all():
                self._features[name] = feature
        is_large = feature.kind == "number" and (np.abs(numbers) >= EXACT_LIMIT).any()
        return (is_large and _exact(cells.column, np.isnan(numbers))) or Values(numbers)

    def _words(self, cells: Cells) -> Values:
        markers = self._inference.markers
        words = [
            "" if markers.is_given(word) or (word in markers and not may_be_a_name(word)) else word
            for word in cells.words
        ]
        return Values(np.array([*words, ""])[cells.codes])


def _exact(column: Column, is_missing: NDArray[np.bool_] | None = None) -> Values | None:
    """Of integers, or of text that spells them."""
    if pa.types.is_floating(column.type) or (
        is_missing is None and not pa.types.is_integer(column.type)
    ):
        return None
    is_missing = (
        column.is_null().to_numpy(zero_copy_only=False) if is_missing is None else is_missing
    )
    if not pa.types.is_integer(column.type):
        column = pc.utf8_trim_whitespace(column.cast(pa.large_string()))
    column = pc.if_else(pa.array(is_missing), None, column)
    for kind in pa.int64(), pa.uint64():
        try:
            cells = whole_numbers(column.cast(kind).fill_null(0).to_numpy())
        except pa.ArrowInvalid:
            continue
        return (
            Values(cells, is_missing)
            if cells.dtype == object
            else Values(np.where(is_missing, np.nan, cells))
        )
    return None


def as_column(values: Values, prefers_integers: bool) -> Column:
    """An output keeps one type through all blocks, and labels are better whole numbers."""
    if values.are_words:
        return pa.array(values.cells.tolist(), pa.string(), mask=values.is_missing)
    if values.are_exact and len(values.cells):
        lowest, highest = values.cells.min(), values.cells.max()
        if lowest >= -(2**63) and highest < 2 ** (63 + (lowest >= 0)):
            kind = np.int64 if highest < 2**63 else np.uint64
            return pa.array(values.cells.astype(kind), mask=values.is_missing)
    numbers = np.where(values.is_lacking, np.nan, values.floats)
    return number_column(numbers) if prefers_integers else pa.array(numbers, from_pandas=True)
