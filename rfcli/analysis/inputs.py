"""Read the rows that a model is to be judged on, and tell which of them it was trained on."""

import os
from typing import Any, NamedTuple

from rfcli.data import memory
from rfcli.data.dataset import Dataset
from rfcli.data.source import read_test_data
from rfcli.engine.fitting import held_out, is_training_data
from rfcli.errors import OptionError
from rfcli.model.forest import Forest
from rfcli.reading import Reading, Samples


def labelled_rows(
    forest: Forest, data: Any, reading: Reading, signal: int | None = None
) -> Dataset:
    """From files, a frame, or a tuple of x and y and perhaps weights and groups."""
    if isinstance(data, str | os.PathLike | Samples):
        signal = forest.signal if signal is None else signal
        return read_test_data(data, reading, forest.schema, signal, with_groups=True)
    return memory.data_to_test(forest.schema, *(data if isinstance(data, tuple) else [data]))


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
    if not is_training_data(forest, data, jobs):
        if holdout:
            raise OptionError("--holdout needs the data that the model was trained on, unchanged.")
        return Parts(None, None)
    if not own:
        return Parts(data, None)
    is_held = held_out(data, forest.options)
    return Parts(data.rows(~is_held), data.rows(is_held))
