"""Frames, arrays and dicts that a caller passes in from Python."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rfcli.errors import DataError
from rfcli.tables.columns import Column, mixed_column, plain_column
from rfcli.tables.matrix import Entries, SparseMatrix
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.spelling import label_text
from rfcli.tables.table import Names, Table
from rfcli.tables.wanted import numbered

_MANY_COLUMNS = 100


def table_from_memory(x: Any, source: str = "x", has_exact_names: bool = False) -> Table:
    """From a pandas, Polars or Arrow frame, a dict of columns, or an array or list of rows."""
    pandas = sys.modules.get("pandas")
    if isinstance(x, list | tuple) and x and all(isinstance(row, Mapping) for row in x):
        keys = dict.fromkeys(key for row in x for key in row)
        x = {key: [row.get(key) for row in x] for key in keys}
    if isinstance(x, SparseMatrix):
        names = Names(source, numbered("x", x.n_columns), are_given=False)
        return Table(names, SparseColumns(x, {}), [True] * x.n_columns, np.arange(len(x)), "row")
    if pandas and isinstance(x, pandas.DataFrame):
        if (fill := _usual_fill(x)) is not None:
            return _sparse_table(
                Names(source, map(_name, x.columns), are_exact=has_exact_names), x, fill
            )
        labels, values = list(x.columns), _pandas_columns(x)
    elif isinstance(x, Mapping):
        labels, values = list(x), [[cells] if is_scalar(cells) else cells for cells in x.values()]
    elif isinstance(x, np.ndarray) and x.dtype.names:
        labels, values = list(x.dtype.names), [x[name] for name in x.dtype.names]
    elif hasattr(x, "__arrow_c_stream__") and len(getattr(x, "shape", "xy")) == 2:
        try:
            frame = pa.table(x)
        except pa.ArrowException as error:
            raise DataError(
                f"{source} has a column of a type that Arrow lacks ({error})."
            ) from None
        names = Names(source, frame.column_names, are_exact=has_exact_names)
        return table_from_arrow(names, frame.schema, frame.columns, 0)
    elif hasattr(type(x), "collect"):
        raise DataError(f"{source} is a lazy frame. Pass its rows, as from {source}.collect().")
    else:
        rows = x if isinstance(x, np.ndarray) else np.array(x, object)
        if rows.ndim != 2 or rows.dtype.kind in "cV":
            raise DataError(
                f"{source} must be a table of real numbers or text, not {rows.dtype} of the shape"
                f" {rows.shape}."
            )
        names = Names(source, numbered("x", rows.shape[1]), are_given=False)
        return table_of_columns(names, list(rows.T))
    return table_of_columns(Names(source, map(_name, labels), are_exact=has_exact_names), values)


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def table_of_columns(names: Names, values: Sequence[Any]) -> Table:
    """Each of `values` is a list, an array or a series."""
    columns, is_declared = zip(*map(_column, values), strict=True) if values else ((), ())
    if len(lengths := set(map(len, columns))) > 1:
        raise DataError(f"The columns of {names.source} differ in length.")
    return Table(names, list(columns), list(is_declared), np.arange(max(lengths, default=0)), "row")


def table_from_arrow(names: Names, schema: Any, columns: Sequence[Column], first_row: int) -> Table:
    """pandas leaves a note of its index, and of the categorical columns that Parquet forgets."""
    pandas = schema.pandas_metadata or {}
    described = pandas.get("columns", ())
    has_levels = {c.get("field_name") for c in described if c.get("pandas_type") == "categorical"}
    plain = list(map(plain_column, columns, schema, strict=True))
    plain = [
        column.dictionary_encode() if name in has_levels else column
        for name, column in zip(schema.names, plain, strict=True)
    ]
    index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
    suspects = dict.fromkeys(index, "the frame's index")
    return Table.declared(names, plain, first_row, suspects=suspects)


def _name(label: object) -> str:
    """pandas takes any value as a name, and a tuple for a header of several rows."""
    return " ".join(map(label_text, label)) if isinstance(label, tuple) else label_text(label)


def _pandas_columns(frame: Any) -> list[Any]:
    """pandas takes long to hand out a column, so a wide frame's floats are fetched together."""
    is_float = [kind == np.float64 for kind in frame.dtypes]
    if sum(is_float) < _MANY_COLUMNS:
        return [values for _, values in frame.items()]
    floats = iter(np.ascontiguousarray(frame.iloc[:, is_float].to_numpy().T))
    return [next(floats) if is_one else frame.iloc[:, i] for i, is_one in enumerate(is_float)]


def _fill_of(dtype: Any) -> str | None:
    """Of a sparse column of numbers in pandas: "0" or "nan", which as a number equals nothing."""
    if not (hasattr(dtype, "fill_value") and dtype.subtype.kind in "biuf"):
        return None
    fill = dtype.fill_value
    return "nan" if sys.modules["pandas"].isna(fill) else "0" if fill == 0 else None


def _usual_fill(frame: Any) -> str | None:
    """If most columns are sparse."""
    fills = Counter(map(_fill_of, frame.dtypes))
    return fills.most_common(1)[0][0] if fills else None


def _sparse_table(names: Names, frame: Any, fill: str) -> Table:
    others, is_declared, places, arrays = {}, [True] * len(names.all), [], []
    for place, (_, values) in enumerate(frame.items()):
        if _fill_of(values.dtype) == fill:
            places.append(place)
            arrays.append(values.array)
        else:
            others[place], is_declared[place] = _column(values)
    entries = Entries(
        np.concatenate([array.sp_index.to_int_index().indices for array in arrays]),
        np.array(places, np.int32).repeat([array.npoints for array in arrays]),
        np.concatenate([array.sp_values for array in arrays]),
    )
    matrix = SparseMatrix.of_entries([entries], frame.shape, float(fill))
    bools = frozenset(p for p, a in zip(places, arrays, strict=True) if a.dtype.subtype.kind == "b")
    return Table(
        names, SparseColumns(matrix, others, bools), is_declared, np.arange(len(frame)), "row"
    )


def _column(values: Any) -> tuple[Column, bool]:
    """And whether its cells have one type."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return plain_column(values), True
    if hasattr(values, "to_arrow"):  # Polars
        return plain_column(values.to_arrow()), True
    if hasattr(getattr(values, "dtype", None), "fill_value"):  # pandas' sparse columns
        values = np.asarray(values)
    if isinstance(values, np.ndarray):
        if values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] in "YMWhm":
            values = values.astype("datetime64[s]")
        elif values.dtype.kind == "m" and np.datetime_data(values.dtype)[0] in "WDhm":
            values = values.astype("timedelta64[s]")
        elif not values.dtype.isnative:
            values = values.astype(values.dtype.newbyteorder("="))
    try:
        return plain_column(pa.array(values, from_pandas=True)), True
    except pa.ArrowException, OverflowError, TypeError:
        return mixed_column(np.asanyarray(values, object).tolist()), False
