"""Data that callers pass in from Python. Plain arrays of numbers go through without PyArrow."""

import dataclasses
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfcli.data.dataset import Dataset, from_arrays
from rfcli.data.schema import Schema
from rfcli.errors import DataError, NoTargetError
from rfcli.options import Task
from rfcli.reading import Reading

if TYPE_CHECKING:
    from rfcli.data.table import Table


def _plain_numbers(x: Any) -> NDArray[Any] | None:
    """`x` as an array, if it is an array or a list of nothing but numbers."""
    if type(x) is np.ndarray:
        return x if x.dtype.kind in "biuf" else None
    if hasattr(x, "toarray"):
        raise DataError("Sparse matrices are not supported. Pass x.toarray().")
    if isinstance(x, np.ma.MaskedArray):
        return np.ma.filled(x.astype(np.float64), np.nan)
    if not isinstance(x, np.ndarray | list | tuple):
        return None
    try:
        array = np.asarray(x)
    except ValueError:
        raise DataError("x must be a table: its rows differ in length.") from None
    return array if array.dtype.kind in "biuf" else None


def features_and_targets(
    x: Any, y: ArrayLike, reading: Reading, task: Task | None, weight: Any = None, group: Any = None
) -> Dataset:
    """Every column of `x` is a feature, unless `reading` says otherwise."""
    if reading.target:
        raise DataError("Pass either y or target, not both.")
    if not reading.chooses_columns and (numbers := _plain_numbers(x)) is not None:
        return from_arrays(numbers, y, task, weight, group)
    from rfcli.data.cells import CellReader
    from rfcli.data.interpret import read_features
    from rfcli.data.readers.typed import table_from_memory

    numbers, layout = read_features(CellReader(reading), table_from_memory(x), reading, set(), None)
    names = getattr(y, "columns", [getattr(y, "name", None)])
    if all(isinstance(name, str) and name for name in names):
        layout = dataclasses.replace(layout, targets=tuple(names))
    return from_arrays(numbers, y, task, weight, group, layout)


def frame_with_targets(x: Any, reading: Reading) -> "Table":
    if not reading.target and _plain_numbers(x) is not None:
        raise DataError("Pass the labels or targets as y.")
    from rfcli.data.readers.typed import table_from_memory

    return table_from_memory(x)


def rows_to_predict(x: Any, model: Schema) -> tuple[NDArray[Any], bool]:
    """The model's features as (rows, features), and whether `x` was a single row."""
    numbers = _plain_numbers(x)
    if numbers is not None and numbers.ndim in (1, 2) and model.takes_numbers_as_they_are:
        if numbers.shape[-1] == model.n_features:
            return numbers.reshape(-1, model.n_features), numbers.ndim == 1
        if model.layout is None:
            raise DataError(
                f"The model takes rows of {model.n_features} features, but x has the shape"
                f" {numbers.shape}."
            )
    if type(x) is dict and (row := _plain_row(x, model)) is not None:
        return row, True
    from rfcli.data.match import Matcher
    from rfcli.data.readers.typed import table_from_memory

    if hasattr(x, "to_dict") and getattr(x, "ndim", 2) == 1:  # a row of a pandas frame
        x = x.to_dict() if all(isinstance(name, str) for name in x.index) else x.to_list()
    if isinstance(x, Mapping):
        is_one_row = all(np.ndim(value) == 0 for value in x.values())
    else:
        first = x[0] if isinstance(x, np.ndarray | list | tuple) and len(x) else ()
        is_one_row = np.ndim(first) == 0 and not isinstance(first, Mapping)
        x = [list(x)] if is_one_row else x
    matcher = Matcher(model, Reading())
    rows = matcher.features(table_from_memory(x))
    matcher.report()
    return rows, is_one_row


def _plain_row(cells: dict[Any, Any], model: Schema) -> NDArray[np.float64] | None:
    """A row with nothing to interpret, which need not wait for a table to be made of it."""
    layout, row = model.layout, []
    if not (layout and layout.is_named) or layout.missing:
        return None
    for feature in layout.features:
        if feature.name not in cells:
            return None
        cell, is_plain_number = cells[feature.name], feature.kind == "number" and not feature.unit
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            row.append(math.nan)
        elif is_plain_number and isinstance(cell, float | int) and abs(cell) <= 1e300:
            row.append(cell)
        elif feature.categories and isinstance(cell, str):
            if (place := model.vocabularies[feature.name].exact.get(cell)) is None:
                return None
            row.append(place)
        else:
            return None
    return np.array([row], np.float64)


def data_to_test(
    model: Schema, x: Any, y: Any = None, weight: Any = None, group: Any = None
) -> Dataset:
    """With the model's features and its places for the labels. Without `y`, `x` is a frame."""
    if y is None:
        from rfcli.data.match import Matcher
        from rfcli.data.readers.typed import table_from_memory

        if _plain_numbers(x) is not None:
            raise NoTargetError("Pass the labels or targets too, as (x, y).")
        return Matcher(model, Reading()).test_data(table_from_memory(x), with_groups=True)
    rows, _ = rows_to_predict(x, model)
    given = from_arrays(rows, y, model.task, weight, group)
    if not model.classes:
        given.schema.check_outputs(model, "y")
        return dataclasses.replace(given, schema=model)
    if unknown := [label for label in given.schema.classes if label not in model.classes]:
        raise DataError(f"y holds {unknown[0]!r}, which is none of the model's labels.")
    places = np.array([model.classes.index(label) for label in given.schema.classes], np.int32)
    return dataclasses.replace(given, y=places[given.y], schema=model)
