"""Tables whose columns have types of their own: Parquet, ARFF, and frames and arrays in memory."""

import re
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from rfcli.data.schema import numbered
from rfcli.data.spelling import clean, label_text
from rfcli.data.table import Column, Table
from rfcli.errors import DataError

_BLOCK_CELLS = 1 << 20
_MANY_COLUMNS = 100
_ARFF_DATE = re.compile(
    r"""(?im)^([ \t]*@attribute[ \t]+)('[^'\n]*'|"[^"\n]*"|\S+)[ \t]+date\b(.*)$"""
)
# Java's, which ARFF uses, and Python's.
_DATE_CODES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_CODES |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"}
_DATE_CODES |= {"mm": "%M", "ss": "%S", "SSS": "%f"}


def typed_table(
    source: str,
    names: Sequence[Any] | None,
    columns: list[Column],
    first_row: int = 1,
    unit: str = "row",
    **more: Any,
) -> Table:
    n_rows = len(columns[0]) if columns else 0
    # The few string functions in use do not all take views.
    columns = [c.cast(pa.large_string()) if pa.types.is_string_view(c.type) else c for c in columns]
    return Table(
        source,
        list(numbered("x", len(columns)))
        if names is None
        else [clean(str(name)) for name in names],
        columns,
        np.arange(n_rows) + first_row,
        unit=unit,
        is_named=names is not None,
        **more,
    )


def read_parquet(file: Any, source: str) -> Iterator[Table]:
    import pyarrow.parquet

    try:
        parquet, first_row = pyarrow.parquet.ParquetFile(file, pre_buffer=False), 1
        schema = parquet.schema_arrow
        for batch in parquet.iter_batches(max(1000, _BLOCK_CELLS // max(1, len(schema)))):
            yield typed_table(source, schema.names, batch.columns, first_row)
            first_row += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{source} is not a usable Parquet file ({error}).") from None
    if first_row == 1:
        yield typed_table(source, schema.names, [pa.array([], field.type) for field in schema])


def read_arff(text: str, source: str) -> Table:
    """Its last attribute is the target, as in Weka."""
    import arff

    # The library has no dates, so they go through it as text.
    date_forms = {name.strip("'\""): form.strip() for _, name, form in _ARFF_DATE.findall(text)}
    text = _ARFF_DATE.sub(r"\1\2 string", text)
    # It also cuts off the fractions of an "integer".
    text = re.sub(r"(?im)^([ \t]*@attribute\s.*\s)integer[ \t]*$", r"\1numeric", text)
    try:
        content = arff.loads(text.replace("\t", " "))
    except (arff.ArffException, ValueError) as error:
        # The library formats its message with the line's text in it, which a % would break.
        reason = getattr(error, "message", "") or str(error)
        reason = reason.replace("%d", str(getattr(error, "line", "")), 1)
        raise DataError(f"{source} is not a usable ARFF file. {reason}") from None
    columns = []
    for place, (name, kind) in enumerate(content["attributes"]):
        is_number = kind in ("NUMERIC", "REAL")
        column = pa.array(
            [row[place] for row in content["data"]], pa.float64() if is_number else pa.string()
        )
        column = _as_dates(column, date_forms[name]) if date_forms.get(name) else column
        columns.append(column.dictionary_encode() if isinstance(kind, list) else column)
    return typed_table(
        source, [name for name, _ in content["attributes"]], columns, targets=(len(columns) - 1,)
    )


def _as_dates(column: Column, java_form: str) -> Column:
    """Cells that do not fit stay text, and are recognised like those of any other table."""
    form = re.sub(
        r"'([^']*)'|([a-zA-Z])\2*",
        lambda part: part[1] or _DATE_CODES.get(part[0], "?"),
        java_form[1:-1] if java_form[0] == java_form[-1] in "'\"" else java_form,
    )
    try:
        moments = [cell and datetime.strptime(cell, form) for cell in column.to_pylist()]
        return pa.array(moments, pa.timestamp("us"))
    except (ValueError, re.error, pa.ArrowException):
        return column


def table_from_memory(x: Any) -> Table:
    """From a pandas, Polars or Arrow frame, a dict of columns, or an array or list of rows."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(x, pandas.DataFrame):
        names = list(x.columns) if all(isinstance(name, str) for name in x.columns) else None
        return typed_table("x", names, _pandas_columns(x), 0)
    if isinstance(x, list) and x and all(isinstance(row, dict) for row in x):
        x = {
            name: [row.get(name) for row in x]
            for name in dict.fromkeys(n for row in x for n in row)
        }
    if isinstance(x, dict):
        columns = [_column([v] if np.ndim(v) == 0 else v) for v in x.values()]
        if len({len(column) for column in columns}) > 1:
            raise DataError("The columns of x differ in length.")
        return typed_table("x", list(x), columns, 0)
    if hasattr(x, "__arrow_c_stream__") and len(getattr(x, "shape", "xy")) == 2:
        try:
            frame = pa.table(x)
        except pa.ArrowException as error:
            raise DataError(f"x has a column of a type that Arrow lacks ({error}).") from None
        return typed_table("x", frame.column_names, [c.combine_chunks() for c in frame.columns], 0)
    rows = x if isinstance(x, np.ndarray) else np.array(x, object)
    if rows.ndim != 2 or rows.dtype.kind in "cV":
        raise DataError(
            f"x must be a table of real numbers or text, not {rows.dtype} of the shape"
            f" {rows.shape}."
        )
    return typed_table("x", None, [_column(values) for values in rows.T], 0)


def _pandas_columns(frame: Any) -> list[Column]:
    """pandas takes long to hand out a column, so a wide frame's floats are fetched together."""
    is_float = [kind == np.float64 for kind in frame.dtypes]
    if sum(is_float) < _MANY_COLUMNS:
        return [_column(values) for _, values in frame.items()]
    floats = iter(np.ascontiguousarray(frame.iloc[:, is_float].to_numpy().T))
    return [_column(next(floats) if f else frame.iloc[:, i]) for i, f in enumerate(is_float)]


def _column(values: Any) -> Column:
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a mixture, which is then read like a file's cells
        column = pa.array([None if value is None else label_text(value) for value in values])
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
