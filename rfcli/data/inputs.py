"""The one way in, for files, samples, frames, arrays and dicts alike.

`data` is any of those, or a tuple (x, y) that may go on with weights and groups. Arrays of plain
numbers have nothing to interpret. They skip the table, and the time that importing PyArrow takes.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import (
    Dataset,
    answers_from_numbers,
    check_size,
    check_weights,
    complete_rows,
)
from rfcli.data.definitions import possible_expressions
from rfcli.data.schema import Layout, Schema
from rfcli.errors import DataError, NoAnswersError, NoTargetError, OptionError, log
from rfcli.notes import Option, RowsLeftOut
from rfcli.settings.options import TaskName
from rfcli.settings.reading import FILE_TYPES, Choice, Reading, Samples
from rfcli.tables.matrix import Matrix, SparseMatrix, stacked
from rfcli.tables.readers.header_format import Matrices
from rfcli.tables.source import read_blocks, read_table, read_whole
from rfcli.tables.values import PERCENT
from rfcli.tables.wanted import Derives, Wanted

if TYPE_CHECKING:
    from rfcli.tables.table import Table

PLAIN = Reading()


def training_data(data: Any, reading: Reading = PLAIN, task: TaskName | None = None) -> Dataset:
    if reading.training_cut is not None:
        raise OptionError(Option("training_cut"), " is for a model that has been trained.")
    if _is_parts(data):
        return _training_parts(reading, task, *data)
    if isinstance(data, FILE_TYPES):
        found = read_whole(data, wanted_in_training(reading, task, data))
        if isinstance(found, Matrices):
            return from_matrices(found)
    else:
        found = training_table(data, reading, task)
    from rfcli.data.training import from_table

    learned = with_origin(from_table(found, reading, task), data, found)
    del found
    import pyarrow

    pyarrow.default_memory_pool().release_unused()  # or it keeps as much as the table took
    return learned


def with_origin(data: Dataset, source: Any, table: Table) -> Dataset:
    if isinstance(source, Samples) or table.unit == "entry":
        return dataclasses.replace(data, origin="events")
    return dataclasses.replace(data, origin="header") if table.task else data


def training_table(data: Any, reading: Reading, task: TaskName | None) -> Table:
    """With every column, and for a tuple that of its x."""
    if isinstance(data, FILE_TYPES):
        return read_table(data, wanted_in_training(reading, task, data, ["*"]))
    from rfcli.tables.table import Table

    if isinstance(data, Table):
        return data
    if not (_is_parts(data) or reading.target) and _plain_numbers(data) is not None:
        raise DataError("Pass the labels or targets as y.")
    return _table(data[0] if _is_parts(data) else data, wanted_in_training(reading))


def from_matrices(found: Matrices) -> Dataset:
    source, x, y, n_classes = found
    has_answer = complete_rows(y)
    if not has_answer.any():
        raise NoAnswersError(f"{source} has no row with a target.")
    notes = []
    if not has_answer.all():
        first = f"row {has_answer.argmin() + 1}"
        notes.append(RowsLeftOut(int((~has_answer).sum()), "without a target", first))
        x, y = x[has_answer], y[has_answer]
    task: TaskName = "classification" if n_classes else "regression"
    answers = answers_from_numbers(y, has_answer, task, source, n_classes)
    return answers.dataset(x, None, notes, origin="header")


def _training_parts(
    reading: Reading, task: TaskName | None, x: Any, y: Any, weight: Any = None, group: Any = None
) -> Dataset:
    if reading.target:
        raise DataError("Pass either y or target, not both.")
    numbers = None if reading.chooses_columns else _plain_numbers(x)
    if numbers is not None:
        reading.refuse_unused("an array")
        if numbers.ndim != 2:
            raise DataError(f"x must have the shape (rows, features), not {numbers.shape}.")
        check_size(*numbers.shape)
        if (data := _from_arrays(numbers, y, weight, group, task)) is not None:
            return data
    from rfcli.data.training import from_parts

    table = _table(x, wanted_in_training(reading)) if numbers is None else numbers
    return from_parts(table, y, weight, group, reading, task)


def _from_arrays(
    x: Matrix, y: Any, weight: Any, group: Any, task: TaskName | None
) -> Dataset | None:
    """None unless the others too are arrays of finite numbers, one for each row."""
    for array, most_axes in (y, 2), (weight, 1), (group, 1):
        if array is not None and not (
            type(array) is np.ndarray
            and array.dtype.kind in "biuf"
            and 1 <= array.ndim <= most_axes
            and len(array) == len(x) <= array.size
            and np.isfinite(array).all()
        ):
            return None
    fields = {} if weight is None else check_weights(weight.astype(np.float64), "weight[{}]".format)
    if group is not None:
        fields["group_names"], fields["group"] = np.unique(group, return_inverse=True)
    answers = answers_from_numbers(y.reshape(len(x), -1), np.ones(len(x), bool), task)
    return answers.dataset(x, None, **fields)


def _deriver(
    reading: Reading,
    layout: Layout | None,
    data: Any,
    extra: Sequence[Choice] = (),
    only_to_predict: bool = False,
) -> Derives | None:
    """None if there can be no expression."""
    choices = *reading.features, *reading.target, *reading.about_rows, *reading.spectator, *extra
    is_needed = (
        any(possible_expressions([*choices, reading.fold_by])) or reading.define or reading.cut
    )
    has_factors = isinstance(data, Samples) and any(s.factor is not None for s in data.files())
    if not (is_needed or has_factors or (layout and (layout.definitions or layout.cut))):
        return None
    from rfcli.data.deriving import Deriver

    return Deriver(layout.extend(reading) if layout else reading, layout, extra, only_to_predict)


def wanted_in_training(
    reading: Reading, task: TaskName | None = None, data: Any = None, extra: Sequence[Choice] = ()
) -> Wanted:
    return Wanted(reading, task, extra=extra, deriver=_deriver(reading, None, data))


def wanted_by(
    model: Schema,
    reading: Reading,
    data: Any = None,
    signal: int = 1,
    extra: Sequence[Choice] = (),
    only_to_predict: bool = False,
) -> Wanted:
    """`signal` is its place among the model's classes."""
    layout = model.layout or Layout((), is_named=False)
    if reading.fold_by:
        raise OptionError(Option("fold_by"), " is for training. A model knows its own folds.")
    if reading.training_cut and not layout.cut:
        raise OptionError(
            Option("training_cut", True), " needs a model that was trained with a cut."
        )
    defined = {definition.name for definition in layout.definitions}
    # Where the table held an expression's result, that stands in for its inputs.
    features = [
        name for f in layout.features if (name := f.name) not in defined or name in layout.columns
    ]
    return Wanted(
        layout.extend(reading) if layout.exact_spelling else reading,
        features=features or [*(f.name for f in layout.inputs), *defined]
        if layout.is_named
        else (),
        roles=[
            *model.target_names,
            *layout.roles,
            *layout.spectators,
            *(f.name for f in layout.inputs),
        ],
        weights=[weight.name for weight in layout.weights],
        extra=extra,
        goes_by_position=not layout.is_named,
        missing=layout.missing,
        sample_target=model.target_names[0],
        sample_labels=model.classes if signal else model.classes[::-1],
        only_to_predict=only_to_predict,
        deriver=_deriver(reading, layout, data, extra, only_to_predict),
    )


def labelled_data(
    model: Schema, data: Any, reading: Reading = PLAIN, signal: int = 1, with_groups: bool = False
) -> Dataset:
    """With the model's features and its places for the labels."""
    table: Table | None = None
    wanted = wanted_by(model, reading, data, signal)
    if isinstance(data, FILE_TYPES):
        read = read_table if model.layout else read_whole
        if isinstance(found := read(data, wanted), Matrices):
            return _fitting(found, model)
        table = found
    from rfcli.data.matching import Matcher

    matcher = Matcher(model, reading)
    if _is_parts(data):
        x, y, weight, group = (*data, None, None)[:4]
        rows = (
            None
            if wanted.deriver and model.layout and model.layout.cut
            else _rows_as_they_are(x, model, reading)
        )
        x = _table(x, wanted) if rows is None else _as_rows(rows)
        return matcher.labelled_parts(x, y, weight, group)
    if table is None and not reading.target and _plain_numbers(data) is not None:
        raise NoTargetError("Pass the labels or targets too, as (x, y).")
    table = _table(data, wanted) if table is None else table
    return with_origin(matcher.labelled_data(table, with_groups), data, table)


def _fitting(found: Matrices, model: Schema) -> Dataset:
    data = from_matrices(found)
    if data.schema.task == model.task and data.schema.n_features != model.n_features:
        raise DataError(
            f"{found.source} has {data.schema.n_features} features, but the model has"
            f" {model.n_features}."
        )
    data.schema.check_outputs(model, found.source)
    for note in data.notes:
        log.warning(f"{found.source}: {note}")
    return dataclasses.replace(data, schema=model)


def rows_to_predict(
    model: Schema, x: Any, reading: Reading = PLAIN, masks: list[NDArray[np.bool_]] | None = None
) -> tuple[Matrix, bool]:
    """The model's features as (rows, features), and whether `x` was a single row.

    `masks` gets, for each block of a table, which of its rows have passed the cuts.
    """
    if (numbers := _rows_as_they_are(x, model, reading)) is not None:
        return _as_rows(numbers), numbers.ndim == 1
    if type(x) is dict and reading is PLAIN and (row := _plain_row(x, model)) is not None:
        return row, True
    from rfcli.data.matching import Matcher
    from rfcli.tables.readers.memory import is_scalar

    matcher, is_one_row = Matcher(model, reading), False
    wanted = wanted_by(model, reading, x, only_to_predict=True)

    def features(table: Table) -> Matrix:
        if masks is not None:
            masks.append(table.passed_cuts)
        return matcher.features(table)

    if isinstance(x, FILE_TYPES):
        rows = stacked(list(map(features, read_blocks(x, wanted))))
    else:
        if hasattr(x, "to_dict") and getattr(x, "ndim", 2) == 1:  # a row of a pandas frame
            x = x.to_dict()
        if isinstance(x, Mapping):
            is_one_row = all(map(is_scalar, x.values()))
        elif isinstance(x, np.ndarray | list | tuple) and len(x) and is_scalar(x[0]):
            is_one_row, x = True, x[None] if isinstance(x, np.ndarray) else [list(x)]
        rows = features(_table(x, wanted))
    matcher.report()
    return rows, is_one_row and len(rows) == 1


def _as_rows(x: Matrix) -> Matrix:
    return x if x.ndim == 2 else x[None]


def _rows_as_they_are(x: Any, model: Schema, reading: Reading) -> Matrix | None:
    """`x` as one row or several, if it holds the model's features and has nothing to interpret."""
    if not model.takes_numbers_as_they_are or (reading is not PLAIN and reading != PLAIN):
        return None
    if (numbers := _plain_numbers(x)) is None or numbers.ndim not in (1, 2):
        return None
    if numbers.shape[-1] != model.n_features and model.layout is None:
        raise DataError(
            f"The model takes rows of {model.n_features} features, but x has the shape"
            f" {numbers.shape}."
        )
    return numbers if numbers.shape[-1] == model.n_features else None


def _plain_row(cells: dict[Any, Any], model: Schema) -> NDArray[np.float64] | None:
    """A row with nothing to interpret, which need not wait for a table to be made of it."""
    layout, row = model.layout, []
    if not (layout and layout.is_named) or layout.missing or layout.derives_features:
        return None
    for feature in layout.features:
        if feature.name not in cells:
            return None
        cell, takes_numbers = (
            cells[feature.name],
            feature.kind == "number" and feature.unit != PERCENT,
        )
        if cell is None or (isinstance(cell, float) and math.isnan(cell)):
            row.append(math.nan)
        elif takes_numbers and isinstance(cell, float | int) and abs(cell) <= 1e300:
            row.append(cell)
        elif feature.categories and isinstance(cell, str):
            if (place := model.vocabularies[feature.name].exact.get(cell)) is None:
                return None
            row.append(place)
        else:
            return None
    return np.array([row], np.float64)


def _is_parts(data: Any) -> bool:
    if not (isinstance(data, tuple) and len(data) in (2, 3, 4)):
        return False
    if isinstance(data[0], FILE_TYPES):
        raise DataError("A data file holds its own labels or targets. Leave y out.")
    return True


def _table(x: Any, wanted: Wanted) -> Table:
    from rfcli.tables.readers.memory import table_from_memory

    wanted.reading.refuse_unused("data in memory")
    x = SparseMatrix.of_scipy(x) if hasattr(x, "tocsr") else x
    table = table_from_memory(x, "x", wanted.reading.exact_spelling)
    return wanted.deriver.apply(table) if wanted.deriver else table


def _plain_numbers(x: Any) -> Matrix | None:
    """`x` as a matrix, if it is one or a list of nothing but numbers."""
    if type(x) is np.ndarray:
        return x if x.dtype.kind in "biuf" else None
    if hasattr(x, "tocsr"):
        return SparseMatrix.of_scipy(x).compact()
    if isinstance(x, np.ma.MaskedArray):
        return np.ma.filled(x.astype(np.float64), np.nan) if x.dtype.kind in "biuf" else None
    if not isinstance(x, np.ndarray | list | tuple):
        return None
    try:
        array = np.asarray(x)
    except ValueError:
        raise DataError("x must be a table: its rows differ in length.") from None
    return array if array.dtype.kind in "biuf" else None
