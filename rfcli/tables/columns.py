"""A table's columns are Arrow arrays. Their types are brought to a few plain ones here."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.errors import import_extra
from rfcli.tables.arrow_start import keep_pandas_from_arrow
from rfcli.tables.spelling import label_text

keep_pandas_from_arrow()  # every reader imports this module before it makes an array

type Column = Any  # a pyarrow.Array
type ColumnType = Literal["number", "date", "time", "duration", "category", "text", "other"]

_MOST_STRING_BYTES = 2**31 - 1  # of an array with 32-bit offsets
_BYTES_WORTH_RELEASING = 1 << 24
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_types = pa.types


def column_type(column: Column) -> ColumnType:
    kind = column.type
    if _types.is_floating(kind) or _types.is_integer(kind) or _types.is_null(kind):
        return "number"
    if is_text(column):
        return "text"
    if _types.is_timestamp(kind) or _types.is_date(kind):
        return "date"
    if _types.is_dictionary(kind) or _types.is_boolean(kind):
        return "category"
    if _types.is_decimal(kind):
        return "number"
    return "time" if _types.is_time(kind) else "duration" if _types.is_duration(kind) else "other"


def is_text(column: Column) -> bool:
    return bool(_types.is_string(column.type) or _types.is_large_string(column.type))


def plain_column(column: Column, field: Any = None) -> Column:
    """One array, of a type that `column_type` knows if it has one that means the same.

    Without pandas, Arrow knows pandas' own types only by a mark on their `field`.
    """
    if isinstance(column, pa.ChunkedArray):
        pieces = [plain_column(chunk, field) for chunk in column.chunks]
        return concatenate(pieces) if pieces else plain_column(pa.array([], column.type), field)
    kind = column.type
    if kind == pa.float64():  # by far the most columns
        return column
    marks = (field and field.metadata) or {}
    if getattr(kind, "extension_name", None) == "pandas.period":
        return _period_starts(column.storage, kind.freq)
    if marks.get(b"ARROW:extension:name") == b"pandas.period":
        return _period_starts(column, json.loads(marks[b"ARROW:extension:metadata"])["freq"])
    if _types.is_dictionary(kind):
        levels = plain_column(column.dictionary)
        if _types.is_struct(getattr(levels.type, "storage_type", levels.type)):  # of pandas.cut
            levels = pa.array(levels.to_pandas().astype(str), pa.string())
        return pa.DictionaryArray.from_arrays(column.indices.cast(pa.int32()), levels)
    if _types.is_float16(kind):
        return column.cast(pa.float32())
    if kind in (pa.string_view(), pa.binary_view(), pa.binary(), pa.large_binary()):
        try:
            return column.cast(pa.large_string())
        except pa.ArrowInvalid:  # bytes that are no text
            pass
    return column


def _period_starts(ordinals: Column, frequency: str) -> Column:
    pandas = import_extra("pandas", "A column of periods")
    filled = ordinals.fill_null(pandas.NaT.value).to_numpy()
    return pa.array(
        pandas.PeriodIndex.from_ordinals(filled, freq=frequency).to_timestamp().to_numpy()
    )


def as_floats(column: Column) -> NDArray[np.float64]:
    """Numbers and truth values, or dates, times and durations in seconds. Nulls become NaN."""
    kind, per_second = column.type, 1
    if _types.is_decimal(kind):  # Arrow's direct cast is not correctly rounded
        column = column.cast(pa.string())
    elif _types.is_temporal(kind):
        if _types.is_date(kind):
            column = column.cast(pa.timestamp("ms"))
        per_second = _PER_SECOND[column.type.unit]
        column = column.view(pa.int64() if column.type.bit_width == 64 else pa.int32())
    if column.type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    numbers = column.to_numpy(zero_copy_only=False)
    return numbers if per_second == 1 else numbers / per_second


def as_texts(column: Column) -> list[str | None]:
    """Each cell as it would stand in a text file."""
    if is_text(column):
        return column.to_pylist()
    # NumPy spells a float32 with only the digits that it has.
    is_float = _types.is_floating(column.type)
    cells = column.to_numpy(zero_copy_only=False) if is_float else column.to_pylist()
    return [None if cell is None or cell != cell else label_text(cell) for cell in cells]


def cell_text(cell: object) -> str:
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else label_text(cell)
    # The number 1.234 must not come to look like one with thousands.
    return text + "0" if not isinstance(cell, str) and _LIKE_THOUSANDS.fullmatch(text) else text


def mixed_column(cells: Iterable[object]) -> Column:
    """Cells of several types, as text to be read like that of a file."""
    texts = [None if cell is None else cell_text(cell) or None for cell in cells]
    return pa.array(texts, pa.large_string())


def number_column(numbers: NDArray[np.float64]) -> Column:
    """For formats with one type of number, so that a label of 1 does not become 1.0."""
    is_missing = np.isnan(numbers)
    known = np.where(is_missing, 0.0, numbers)
    if ((np.abs(known) < 2**53) & (np.floor(known) == known)).all():
        return pa.array(known.astype(np.int64), mask=is_missing if is_missing.any() else None)
    return pa.array(numbers)


def concatenate(pieces: Sequence[Column]) -> Column:
    """Pieces that differ in their types get one that holds them all."""
    if len(pieces) == 1:
        return pieces[0]
    # A piece without a value says nothing about the type.
    filled = [piece for piece in pieces if piece.null_count < len(piece)] or pieces[:1]
    if all(_types.is_dictionary(piece.type) for piece in filled):
        decoded = [p.dictionary_decode() if _types.is_dictionary(p.type) else p for p in pieces]
        return pc.dictionary_encode(concatenate(decoded))
    kind = _common_type(filled)

    def convert(piece: Column) -> Column:
        if piece.null_count == len(piece):
            return pa.nulls(len(piece), kind)
        if kind == pa.large_string() and not is_text(piece):
            return mixed_column(piece.to_pylist())
        return piece.cast(kind, safe=False)

    converted = [piece if piece.type == kind else convert(piece) for piece in pieces]
    # The system's allocator hands freed memory back at once, which Arrow's own does not.
    return pa.concat_arrays(converted, pa.system_memory_pool())


def concatenate_each(columns: list[tuple[Column, ...]]) -> list[Column]:
    """From each column's pieces. The list is emptied on the way, so that few are held twice."""
    joined, n_freed = [], 0
    columns.reverse()
    while columns:
        joined.append(concatenate(columns.pop()))
        if (n_freed := n_freed + joined[-1].nbytes) > _BYTES_WORTH_RELEASING:
            pa.default_memory_pool().release_unused()
            n_freed = 0
    return joined


def _common_type(pieces: Sequence[Column]) -> Any:
    kinds = {piece.type for piece in pieces}
    if len(kinds) == 1:
        is_large = kinds == {pa.string()} and sum(p.nbytes for p in pieces) > _MOST_STRING_BYTES
        return pa.large_string() if is_large else kinds.pop()
    if all(_types.is_integer(kind) or _types.is_boolean(kind) for kind in kinds):
        return pa.int64()
    zones = {"UTC" if getattr(kind, "tz", None) else None for kind in kinds}
    common = {
        "number": pa.float64(),
        "date": pa.timestamp("us", zones.pop()) if len(zones) == 1 else pa.large_string(),
        "time": pa.time64("ns"),
        "duration": pa.duration("us"),
    }
    found = {column_type(piece) for piece in pieces}
    return common.get(found.pop(), pa.large_string()) if len(found) == 1 else pa.large_string()
