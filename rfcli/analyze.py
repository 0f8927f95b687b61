"""The analyses of rf-analyze, as functions.

Each takes a model and `data`: a file's name, `Samples`, a frame with the target's column, or a
tuple (x, y), (x, y, weight) or (x, y, weight, group). Further keywords are the flags on how to read
a file.
"""

from typing import Any

from rfcli.analysis import overtraining as _overtraining
from rfcli.analysis.inputs import find_parts, labelled_rows
from rfcli.analysis.result import Result
from rfcli.api import Model
from rfcli.data.events import find_signal
from rfcli.errors import OptionError, log
from rfcli.files import PathLike
from rfcli.parallel import count_jobs
from rfcli.reading import Reading

__all__ = ["Result", "overtraining", "plot"]


def _reading(values: dict[str, Any]) -> Reading:
    reading = Reading.take_from(values)
    if values:
        raise OptionError(f"There is no keyword {min(values)!r}.")
    return reading


def overtraining(
    model: Model,
    data: Any,
    test: Any = None,
    *,
    signal_yield: float = 1000,
    background_yield: float = 1000,
    signal_class: Any = None,
    holdout: float | None = None,
    by_trees: bool = True,
    jobs: int | None = None,
    **values: Any,
) -> Result:
    """Compare the responses to `data` with those to `test`, or to the model's holdout.

    `by_trees` follows the ROC integral over the number of trees, which the plot needs.
    """
    forest, reading, n_jobs = model.forest, _reading(values), count_jobs(jobs)
    chosen = forest.options.signal_class if signal_class is None else str(signal_class)
    signal = find_signal(forest.schema, chosen, "The overtraining check")
    if forest.boosting and signal != forest.signal:
        raise OptionError("Boosted trees keep the signal class that they were trained with.")
    if not all(0 < number < 1e30 for number in (signal_yield, background_yield)):
        raise OptionError("The yields of signal and background must be positive numbers.")
    train = labelled_rows(forest, data, reading, signal)
    training, held_out = find_parts(forest, train, n_jobs, holdout)
    if test is None and held_out is None:
        raise OptionError(
            "Name a test sample with --test, or give the data of a model trained with --holdout."
        )
    if test is not None:
        held_out = labelled_rows(forest, test, reading, signal)
        if find_parts(forest, held_out, n_jobs).training is not None:
            raise OptionError("The test sample is the data that the model was trained on.")
    if training is None and forest.fingerprint:
        log.warning("These are not exactly the rows that the model was trained on.")
    assert held_out is not None
    yields = float(signal_yield), float(background_yield)
    return _overtraining.overtraining(
        forest, training or train, held_out, signal, yields, by_trees, n_jobs
    )


def plot(result: Result, path: PathLike) -> None:
    """Draw a result into a file named .png, .svg or .pdf. This needs Matplotlib."""
    from rfcli.report import figures

    figures.save(result, path)
