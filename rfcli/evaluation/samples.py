"""Read the rows to judge a model on, and tell which of them it has seen."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, check_size
from rfcli.data.inputs import labelled_data, rows_to_predict
from rfcli.errors import DataError, NoTargetError, OptionError, log
from rfcli.model.forest import Forest
from rfcli.model.seen import digest, find_seen
from rfcli.notes import Option
from rfcli.settings.options import Options
from rfcli.settings.reading import Reading
from rfcli.tables.matrix import Matrix
from rfcli.training.fitting import find_twins, fingerprint
from rfcli.training.holdout import held_out

# The few rows that such data seems to have besides are likelier to be edited than new.
_MOSTLY_SEEN = 0.9
_IN_SAMPLE = Option("in_sample", True), " judges the rows as they are."


def labelled_rows(
    forest: Forest, data: Any, reading: Reading, signal: int | None = None
) -> Dataset:
    signal = forest.signal if signal is None else signal
    return labelled_data(forest.schema, data, reading, signal, with_groups=True)


def numbered_rows(forest: Forest, data: Any, reading: Reading) -> tuple[Matrix, NDArray[np.intp]]:
    """Every row that passes the cuts, with or without a label, and its place in the data."""
    masks: list[NDArray[np.bool_]] = []
    given = data[0] if isinstance(data, tuple) else data
    x, _ = rows_to_predict(forest.schema, given, reading, masks)
    check_size(*x.shape)
    return x, np.flatnonzero(np.concatenate(masks)) if masks else np.arange(len(x))


def feature_rows(forest: Forest, data: Any, reading: Reading) -> Matrix:
    return numbered_rows(forest, data, reading)[0]


def any_rows(forest: Forest, data: Any, reading: Reading) -> Dataset:
    """With labels and weights if there are any."""
    try:
        return labelled_rows(forest, data, reading)
    except NoTargetError:
        if reading.weight:
            raise
        x, numbers = numbered_rows(forest, data, reading)
    return Dataset(
        x,
        np.zeros((len(x), 0)),
        dataclasses.replace(forest.schema, classes=(), n_targets=0, label_classes=()),
        row_numbers=None if numbers[-1] == len(x) - 1 else numbers,
    )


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
    if trained_on != found and not _differs_in_last_digits(forest, data):
        if trained_on.partition(" ")[0] == found.partition(" ")[0]:
            raise DataError(
                f"These are the {len(data.y)} rows that the model was trained on, but in another"
                " order or with other labels, weights, groups or times. Give them as they were,"
                " with none of those columns ignored, or give test data. ",
                *_IN_SAMPLE,
            )
        if holdout:
            raise OptionError(
                Option("holdout"), " needs the data that the model was trained on, unchanged."
            )
        return Parts(None, None)
    if not own:
        return Parts(data, None)
    return Parts(*split_holdout(data, forest.options, jobs))


def split_holdout(data: Dataset, options: Options, jobs: int) -> tuple[Dataset, Dataset]:
    """The training rows, and the held-out ones that do not repeat one of those."""
    is_held = held_out(data, options)
    is_new, twins = is_held, find_twins(data, jobs)
    if twins is not None:
        is_new = is_held & ~((twins > 0) & np.isin(twins, twins[~is_held]))
        n_repeats = np.count_nonzero(is_held & ~is_new)
        found = f"{n_repeats} of the {is_held.sum()} held-out rows repeat a training row"
        if not is_new.any():
            log.warning(f"{found}, so they flatter the model. Remove the repeats from the data.")
            is_new = is_held
        elif n_repeats:
            log.warning(f"{found}, and are left out.")
    return data.rows(~is_held), data.rows(is_new)


def _differs_in_last_digits(forest: Forest, data: Dataset) -> bool:
    """From the training data, if at all."""
    if not (forest.fingerprint and forest.sketches and _has_answers(data)):
        return False
    sketch = forest.sketches[0]
    is_long_enough = len(data.y) == forest.n_training_rows or forest.options.holdout
    return bool(is_long_enough) and digest(data, sketch.rounding.hashes(data)) == sketch.digest


def _has_answers(data: Dataset) -> bool:
    return bool(data.schema.n_outputs)


def new_rows(
    forest: Forest, n_rows: int, probes: Sequence[NDArray[np.uint64]]
) -> NDArray[np.bool_]:
    """Which rows the model has not seen, by their probes under each of its sketches."""
    if (match := find_seen(forest.sketches, probes)) is None:
        return np.ones(n_rows, bool)
    n_found = int(np.count_nonzero(match.is_seen))
    n_seen = match.n_seen
    found = f"{'About ' * (n_seen != n_found)}{n_seen} of the {n_rows} rows"
    found += " are rows that the model was trained on"
    if not match.is_complete or match.n_seen >= _MOSTLY_SEEN * n_rows:
        raise DataError(
            f"{found}, which would flatter it. Give test data without them. ", *_IN_SAMPLE
        )
    others = f", with a few that look like them: {n_found} in all" * (n_seen != n_found)
    log.warning(f"{found}. They are left out{others}.")
    return ~match.is_seen


def without_seen_rows(forest: Forest, data: Dataset) -> Dataset:
    if not _has_answers(data):
        return data
    is_new = new_rows(forest, len(data.y), [s.rounding.probes(data) for s in forest.sketches])
    return data if is_new.all() else data.rows(is_new)


def refuse_training_rows(n_rows: int) -> NoReturn:
    raise DataError(
        f"These are the {n_rows} rows that the model was trained on, and none is out of bag. Give"
        " test data, or train with ",
        Option("holdout"),
        ". ",
        *_IN_SAMPLE,
    )


def check_resumable(forest: Forest, data: Dataset, jobs: int) -> None:
    if forest.fingerprint is None or forest.merged_runs:
        raise OptionError(
            "Only a model from one run of rf-train on one machine's data can be resumed."
        )
    if fingerprint(data, jobs) != forest.fingerprint:
        raise DataError("Resuming needs the data that the model was trained on, unchanged.")
