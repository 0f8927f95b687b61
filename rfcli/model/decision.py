"""Put the settings on how a model answers into its `Output`: a threshold, costs, a transform."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from rfcli.data.events import find_class, find_signal, usual_signal
from rfcli.data.schema import Schema
from rfcli.errors import OptionError
from rfcli.model.output import Output
from rfcli.notes import Option, listed, quoted
from rfcli.settings.options import Options
from rfcli.settings.setting import costs_in

_MOST_CLASSES_WITH_COSTS = 1000
# Whether the true and the predicted class are the positive one.
_OUTCOMES = {"tn": (False, False), "fp": (False, True), "fn": (True, False), "tp": (True, True)}


def positive_class(schema: Schema, options: Options) -> int:
    """Its place among two classes."""
    if options.signal_class:
        return find_signal(schema, options.signal_class, "A positive class")
    return usual_signal(schema)


def signal_of(output: Output, schema: Schema, options: Options) -> int:
    """Boosted trees hold their own."""
    return output.signal if output.has_response else positive_class(schema, options)


def with_settings(output: Output, schema: Schema, options: Options) -> Output:
    if options.target_transform != "none" and schema.n_classes:
        raise OptionError(Option("target_transform"), " is for regression.")
    signal = signal_of(output, schema, options)
    costs = _cost_matrix(options.costs, schema, signal) if options.costs else None
    threshold = options.threshold if options.threshold > 0 else None
    if threshold and len(schema.classes) != 2:
        remedy = (" For more, give ", Option("costs"), ".") if schema.classes else ()
        raise OptionError(Option("threshold"), " is for one column with two classes.", *remedy)
    if costs is not None and not threshold:
        if options.priors or options.balance_classes:
            raise OptionError(
                "Priors or balanced classes shift the probabilities, so the labels that ",
                Option("costs"),
                " chose would not be the cheapest. Leave them out, or give a ",
                Option("threshold"),
                ".",
            )
        threshold = _break_even(costs, signal) if len(costs) == 2 else None
    return dataclasses.replace(
        output,
        signal=signal,
        threshold=threshold,
        costs=costs,
        target_transform=options.target_transform,
    )


def _cost_matrix(text: str, schema: Schema, signal: int) -> NDArray[np.float64]:
    """As (true, predicted). A pair of labels wins over a true label alone."""
    n_classes = len(schema.classes)
    if not 2 <= n_classes <= _MOST_CLASSES_WITH_COSTS:
        limit = f"one column with 2 to {_MOST_CLASSES_WITH_COSTS:,} classes"
        raise OptionError(Option("costs"), f" is for {limit}.")
    cells = [(_cell(name, schema, signal), cost) for name, cost in costs_in(text)]
    if len(dict(cells)) < len(cells):
        raise OptionError(Option("costs"), " names a kind of error twice.")
    costs = 1 - np.eye(n_classes)
    for (true, predicted), cost in sorted(cells, key=lambda cell: cell[0][1] is not None):
        costs[true, np.arange(n_classes) != true if predicted is None else predicted] = cost
    return costs


def _cell(name: str, schema: Schema, signal: int) -> tuple[int, int | None]:
    """The true class, and the predicted one or None for any other."""
    if len(schema.classes) == 2 and name.lower() in _OUTCOMES:
        true, predicted = (signal if side else 1 - signal for side in _OUTCOMES[name.lower()])
        return true, predicted
    if (alone := find_class(schema, name)) is not None:
        return alone, None
    for colon in (place for place, character in enumerate(name) if character == ":"):
        first, second = (find_class(schema, s.strip()) for s in (name[:colon], name[colon + 1 :]))
        if first is not None and second is not None:
            return first, second
    forms = "fp, fn, " * (len(schema.classes) == 2) + "a true label, or TRUE:PREDICTED"
    raise OptionError(
        Option("costs"),
        f" has {quoted(name)}, which is no kind of error. Name {forms}. The labels are"
        f" {listed(schema.output_names, 10)}.",
    )


def _break_even(costs: NDArray[np.float64], signal: int) -> float:
    """The probability of the positive class at which both labels are expected to cost the same."""
    (true_negative, false_positive), (false_negative, true_positive) = (
        costs if signal else costs[::-1, ::-1]
    )
    alarm, miss = false_positive - true_negative, false_negative - true_positive
    if min(alarm, miss) <= 0:
        raise OptionError("In ", Option("costs"), ", an error must cost more than the right label.")
    return float(alarm / (alarm + miss))
