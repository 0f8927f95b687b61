"""Read the rows to train or judge a model on, and tell which of them it has seen."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data import memory
from rfcli.data.dataset import Dataset, check_no_infinity, check_size
from rfcli.data.schema import Schema
from rfcli.data.source import read_features, read_table, read_test_data, read_training_data
from rfcli.engine.fitting import fingerprint, held_out
from rfcli.errors import DataError, NoTargetError, OptionError, log
from rfcli.model.forest import Forest
from rfcli.options import Task
from rfcli.reading import FILE_TYPES, Reading

if TYPE_CHECKING:
    from rfcli.data.table import Table


def _is_pair(data: Any) -> bool:
    """(x, y), perhaps with weights and groups."""
    if not (isinstance(data, tuple) and len(data) in (2, 3, 4)):
        return False
    if isinstance(data[0], FILE_TYPES):
        raise DataError("A data file holds its own labels or targets. Leave y out.")
    return True


def training_rows(data: Any, reading: Reading, task: Task | None) -> Dataset:
    """From files, a frame, or a tuple."""
    if isinstance(data, FILE_TYPES):
        return _noted(read_training_data(data, reading, task))
    if _is_pair(data):
        x, y, *more = data
        return memory.features_and_targets(x, y, reading, task, *more)
    return table_and_rows(data, reading, task)[1]


def table_and_rows(data: Any, reading: Reading, task: Task | None) -> tuple["Table", Dataset]:
    """Likewise, with the table that they come from."""
    from rfcli.data.interpret import training_data
    from rfcli.data.readers.typed import table_from_memory

    if _is_pair(data):
        return table_from_memory(data[0]), training_rows(data, reading, task)
    is_file = isinstance(data, FILE_TYPES)
    table = read_table(data, reading, task) if is_file else memory.frame_with_targets(data, reading)
    return table, _noted(training_data(table, reading, task))


def _noted(data: Dataset) -> Dataset:
    for note in data.notes:
        (log.warning if note.startswith("left out") else log.info)(note)
    return data


def labelled_rows(
    forest: Forest, data: Any, reading: Reading, signal: int | None = None
) -> Dataset:
    """From files, a frame, or a tuple of x and y and perhaps weights and groups."""
    if isinstance(data, FILE_TYPES):
        signal = forest.signal if signal is None else signal
        return read_test_data(data, reading, forest.schema, signal, with_groups=True)
    return memory.data_to_test(forest.schema, *(data if isinstance(data, tuple) else [data]))


def feature_rows(forest: Forest, data: Any, reading: Reading) -> NDArray[Any]:
    """Every row, with or without a label."""
    if isinstance(data, FILE_TYPES):
        x = read_features(data, reading, forest.schema)
    else:
        x, _ = memory.rows_to_predict(data[0] if isinstance(data, tuple) else data, forest.schema)
    check_size(*x.shape)
    check_no_infinity(x)
    return x


def any_rows(forest: Forest, data: Any, reading: Reading) -> Dataset:
    """With labels and weights if there are any."""
    try:
        return labelled_rows(forest, data, reading)
    except NoTargetError:
        x = feature_rows(forest, data, reading)
    return Dataset(
        x, np.zeros((len(x), 0)), dataclasses.replace(forest.schema, classes=(), n_targets=0)
    )


def find_features(schema: Schema, choices: Sequence[Any] | str | int) -> list[int]:
    """By name, pattern or position from 1, as columns are chosen."""
    from rfcli.data.table import Table

    names = Table("The model", [feature.name for feature in schema.features], [], np.empty(0, int))
    return names.find([choices] if isinstance(choices, str | int) else choices)


class Parts(NamedTuple):
    training: Dataset | None  # if this is the model's training data
    held_out: Dataset | None  # if it also kept some aside


def find_parts(forest: Forest, data: Dataset, jobs: int, holdout: float | None = None) -> Parts:
    """A `holdout` states what the user expects, and is checked."""
    own = forest.options.holdout
    if holdout is not None and holdout != own:
        raise OptionError(
            f"The model was trained with --holdout {own:g}, so other rows cannot be held out now."
            if own
            else "The model was trained without --holdout, so it has seen all of its data."
        )
    trained_on, found = forest.fingerprint or "", fingerprint(data, jobs)
    if trained_on != found:
        if trained_on.partition(" ")[0] == found.partition(" ")[0]:
            raise DataError(
                "These are the rows that the model was trained on, but in another order or with"
                " other labels, weights or groups. Give them as they were, or give test data."
            )
        if holdout:
            raise OptionError("--holdout needs the data that the model was trained on, unchanged.")
        return Parts(None, None)
    if not own:
        return Parts(data, None)
    is_held = held_out(data, forest.options)
    return Parts(data.rows(~is_held), data.rows(is_held))


def unseen_rows(forest: Forest, data: Dataset, jobs: int, holdout: float | None) -> Dataset:
    """For a model with a holdout: those rows if this is its data, or else all."""
    if held_out := find_parts(forest, data, jobs, holdout).held_out:
        log.warning(f"This is the training data. Testing on its {len(held_out.y)} held-out rows.")
        return held_out
    log.warning("This is not the training data as it was, so no row is left out as seen.")
    return data


def check_resumable(forest: Forest, data: Dataset, jobs: int) -> None:
    if forest.fingerprint is None or forest.merged_runs:
        raise OptionError(
            "Only a model from one run of rf-train on one machine's data can be resumed."
        )
    if fingerprint(data, jobs) != forest.fingerprint:
        raise DataError("Resuming needs the data that the model was trained on, unchanged.")
