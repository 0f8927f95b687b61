"""Two classes as signal and background, and the signed weights of their events."""

from typing import Any

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.data.schema import Schema
from rfcli.errors import DataError, OptionError
from rfcli.notes import Option, listed, quoted
from rfcli.tables.spelling import category_key, label_text

_SIGNAL_WORDS = "signal", "sig", "s"
_BACKGROUND_WORDS = "background", "bkg", "bg"
_TMVA_LABEL = "classID"


def find_signal(schema: Schema, chosen: str | None, purpose: str) -> int:
    """The place of signal among the classes."""
    labels = list(map(label_text, schema.classes))
    if len(labels) != 2:
        found = "several columns of labels" if schema.label_classes else "regression targets"
        found = f"{len(labels)} class(es): {listed(labels, 5)}" if labels else found
        raise DataError(f"{purpose} is for two classes, but here there are {found}.")
    if chosen:
        if (place := find_class(schema, chosen)) is not None:
            return place
        raise OptionError(f"The positive class {quoted(chosen)} is neither of {listed(labels)}.")
    if schema.target_names == (_TMVA_LABEL,):
        raise OptionError(
            f"TMVA numbers {_TMVA_LABEL} in the order in which the samples were added, so signal is"
            " usually 0. Say which it is, as in ",
            Option("signal_class", 0),
            ", or take className as the target.",
        )
    return usual_signal(schema)


def find_class(schema: Schema, name: str) -> int | None:
    """The place of the label that a user has typed."""
    labels = list(map(label_text, schema.classes))
    for spell in str, category_key, str.lower:
        if spell(name) in (spelt := list(map(spell, labels))):
            return spelt.index(spell(name))
    return None


def are_events(data: Dataset) -> bool:
    """Whether it is a physicist's data: by its files, its labels or its negative weights."""
    labels = {label_text(label).lower() for label in data.schema.classes}
    is_named = bool(labels & {*_SIGNAL_WORDS, *_BACKGROUND_WORDS} - {"s"})
    return data.origin == "events" or is_named or data.first_negative is not None


def usual_signal(schema: Schema) -> int:
    first, second, *_ = [label_text(label).lower() for label in (*schema.classes, "", "")]
    is_first = first in _SIGNAL_WORDS or second in _BACKGROUND_WORDS
    return 0 if is_first or schema.target_names == (_TMVA_LABEL,) else 1


def check_both_classes(data: Dataset) -> None:
    if data.unknown_labels:
        raise DataError(
            f"The label {quoted(data.unknown_labels[0])} is neither of the model's two."
        )
    for label, total in zip(data.schema.classes, np.bincount(data.y, data.weight, 2), strict=True):
        if total == 0:
            raise DataError(f"The class {label_text(label)} has no row with a weight.")


def event_table(data: Dataset, signal: int) -> dict[str, dict[str, Any]]:
    """What each class amounts to."""
    table = {}
    for role, place in ("signal", signal), ("background", 1 - signal):
        weight = data.weight_or_ones[data.y == place]
        table[role] = {
            "label": data.schema.classes[place],
            "events": len(weight),
            "weight": float(weight.sum()),
            "negative_share": float(np.count_nonzero(weight < 0) / max(1, len(weight))),
            "effective_size": effective_size(weight),
        }
    return table


def effective_size(weight: Any) -> float:
    """How many events of equal weight would have the same relative fluctuation."""
    return float(weight.sum() ** 2 / np.square(weight).sum()) if weight.any() else 0.0
