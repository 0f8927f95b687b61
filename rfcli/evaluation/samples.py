"""Read the rows to judge a model on, and tell which of them it has seen."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, check_size
from rfcli.data.inputs import labelled_data, rows_to_predict
from rfcli.data.schema import Schema
from rfcli.errors import DataError, NoTargetError, OptionError, log
from rfcli.model.forest import Forest
from rfcli.notes import Option
from rfcli.settings.reading import Reading
from rfcli.training.fitting import fingerprint, held_out


def labelled_rows(
    forest: Forest, data: Any, reading: Reading, signal: int | None = None
) -> Dataset:
    signal = forest.signal if signal is None else signal
    return labelled_data(forest.schema, data, reading, signal, with_groups=True)


def feature_rows(forest: Forest, data: Any, reading: Reading) -> NDArray[Any]:
    """Every row, with or without a label."""
    x, _ = rows_to_predict(forest.schema, data[0] if isinstance(data, tuple) else data, reading)
    check_size(*x.shape)
    return x


def any_rows(forest: Forest, data: Any, reading: Reading) -> Dataset:
    """With labels and weights if there are any."""
    try:
        return labelled_rows(forest, data, reading)
    except NoTargetError:
        if reading.weight:
            raise
        x = feature_rows(forest, data, reading)
    return Dataset(
        x, np.zeros((len(x), 0)), dataclasses.replace(forest.schema, classes=(), n_targets=0)
    )


def find_features(schema: Schema, choices: Sequence[Any] | str | int) -> list[int]:
    """By name, pattern or position from 1, as columns are chosen."""
    from rfcli.tables.table import Names

    names = Names("The model", [feature.name for feature in schema.features])
    return names.find([choices] if isinstance(choices, str | int) else choices)


class Parts(NamedTuple):
    training: Dataset | None  # if this is the model's training data
    held_out: Dataset | None  # if it also kept some aside


def find_parts(forest: Forest, data: Dataset, jobs: int, holdout: float | None = None) -> Parts:
    """A `holdout` states what the user expects, and is checked."""
    own = forest.options.holdout
    if holdout is not None and holdout != own:
        if own:
            trained = "The model was trained with ", Option("holdout", own)
            raise OptionError(*trained, ", so other rows cannot be held out now.")
        without = "The model was trained without ", Option("holdout")
        raise OptionError(*without, ", so it has seen all of its data.")
    trained_on, found = forest.fingerprint or "", fingerprint(data, jobs)
    if trained_on != found:
        if trained_on.partition(" ")[0] == found.partition(" ")[0]:
            raise DataError(
                "These are the rows that the model was trained on, but in another order or with"
                " other labels, weights or groups. Give them as they were, or give test data."
            )
        if holdout:
            raise OptionError(
                Option("holdout"), " needs the data that the model was trained on, unchanged."
            )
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
