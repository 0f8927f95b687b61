"""Agree on one schema for a table in many parts, from a few rows of each."""

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.definitions import given_definitions
from rfcli.data.inference import Inference
from rfcli.data.inputs import wanted_in_training
from rfcli.data.training import from_table, reason_to_leave_out
from rfcli.files import PathLike
from rfcli.settings.options import TaskName
from rfcli.settings.reading import Reading
from rfcli.tables.cells import Cells
from rfcli.tables.columns import Column
from rfcli.tables.joining import join_parts
from rfcli.tables.source import read_blocks
from rfcli.tables.spelling import clean
from rfcli.tables.table import Table

_SAMPLED_CELLS = 1 << 20  # of all parts together
_FEW = 20


def _first_rows(column: Column) -> NDArray[np.intp]:
    """The first row of each distinct value."""
    if pa.types.is_null(column.type):
        return np.arange(min(1, len(column)))
    codes: Any = pc.dictionary_encode(column).indices.fill_null(-1)
    return np.unique(codes, return_index=True)[1]


def _sample(table: Table, size: int) -> Table:
    """Random rows. A column that has few values among them adds rows with its others, so that one
    that is rarely filled, or a rare class, shows too."""
    is_chosen = np.zeros(len(table), bool)
    is_chosen[np.argsort(np.random.PCG64(0).random_raw(len(table)))[:size]] = True
    if table.is_sparse:  # its features are all numbers
        is_chosen[_first_rows(table.columns[0])[:_FEW]] = True
        return table.rows(is_chosen)
    for drawn, column in zip(table.rows(is_chosen).columns, table.columns, strict=True):
        if not pa.types.is_nested(column.type) and drawn is not column:
            is_chosen[_first_rows(column)[:_FEW] if len(pc.unique(drawn)) < _FEW else []] = True
    return table.rows(is_chosen)


def _find_row_ids(table: Table, reading: Reading) -> dict[str, str]:
    """As `Table.suspects`."""
    inference, ids = Inference(table, reading), {}
    for cells in (
        Cells(table, place) for place in range(0 if table.is_sparse else len(table.columns))
    ):
        is_numbers = len(table) and (cells.type == "number" or inference.has_plain_numbers(cells))
        if is_numbers and (reason := reason_to_leave_out(cells, inference.numbers(cells), 0)):
            ids[cells.name] = reason
    return ids


def sample_part(reading: Reading, path: PathLike, n_parts: int) -> tuple[Table, int]:
    """Rows from all over a part, and how many it has."""
    samples, n_rows, ids = list[Table](), 0, None
    for block in read_blocks(path, wanted_in_training(reading)):
        most = max(20, _SAMPLED_CELLS // n_parts // len(block.columns))
        # A sample would no longer show that a column counts the rows.
        ids = _find_row_ids(block, reading) if ids is None else ids
        samples.append(_sample(block, most // (1 + len(samples)) + 10))
        n_rows += len(block)
    sample = _sample(Table.join(samples), most)
    return dataclasses.replace(sample, suspects=sample.suspects | (ids or {})), n_rows


def draft_schema(reading: Reading, samples: Sequence[Table], task: TaskName | None) -> Dataset:
    """Of the sampled rows. It has the columns' kinds, but perhaps not every category."""
    # Joining empties its parts, and the samples are used again.
    copies = [dataclasses.replace(sample, columns=copy.copy(sample.columns)) for sample in samples]
    data = from_table(join_parts(copies), reading, task)
    return dataclasses.replace(data, weight=None, first_negative=None)


def one_of_each(reading: Reading, path: PathLike, names: Sequence[str]) -> Table:
    """Enough of a part's rows to have every value of these columns."""

    def firsts(table: Table) -> Table:
        is_first = np.zeros(len(table), bool)
        for place in table.names.find(names, by_pattern=False):
            is_first[_first_rows(table.columns[place])] = True
        return table.rows(is_first)

    return firsts(Table.join(map(firsts, read_blocks(path, wanted_in_training(reading)))))


def with_fixed_columns(reading: Reading, draft: Dataset) -> Reading:
    """So that further rows add categories, and change no column's role or kind."""
    features = draft.schema.features
    given, layout = given_definitions(reading), draft.schema.layout
    labelled = [d for d in (layout.definitions if layout else ()) if d.name not in given]
    return dataclasses.replace(
        reading,
        define=[
            *reading.define,
            *(f"{d.name}:={d.expression}" for d in labelled if d.name != clean(d.expression)),
        ],
        features=[feature.name for feature in features],
        categorical=[feature.name for feature in features if feature.kind == "category"],
    )
