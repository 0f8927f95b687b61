"""Refuse the settings that do not suit the data."""

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.schema import Schema
from rfcli.errors import DataError, OptionError
from rfcli.model.decision import positive_class
from rfcli.notes import Option
from rfcli.settings.options import MAX_DETERMINANT_TARGETS, Options
from rfcli.training.directions import find_directions


def check_fit(data: Dataset, options: Options) -> None:
    schema, criterion = data.schema, Option("criterion", options.criterion)
    if options.task not in (None, schema.task):
        raise OptionError(criterion, f" is for {options.task}, and this is {schema.task}.")
    if options.criterion == "determinant" and schema.n_targets > MAX_DETERMINANT_TARGETS:
        raise OptionError(
            f"The determinant criterion takes up to {MAX_DETERMINANT_TARGETS} targets."
        )
    if options.criterion == "poisson":
        if options.normalize_targets:
            raise OptionError(criterion, " excludes ", Option("normalize_targets", True), ".")
        if data.y.min() < 0 or not (data.weight_or_ones @ data.y > 0).all():
            raise DataError(criterion, " needs targets that are never negative, and not all 0.")
    for name in "voting", "normalize_targets", "regression_accuracy":
        if schema.label_classes and name in options.changed():
            raise OptionError(Option(name), " does not apply to several columns of labels.")
    if schema.label_classes and options.criterion == "determinant":
        raise OptionError(criterion, " does not apply to several columns of labels.")


def forest_directions(schema: Schema, options: Options) -> NDArray[np.int32]:
    """For the targets or the second class. As in boosting, the user's are for signal."""
    direction, monotone = find_directions(schema, options.monotone), Option("monotone")
    if not direction.any():
        return direction
    if schema.n_classes > 2 or schema.label_classes:
        raise OptionError(monotone, " needs one probability to order, and so two classes.")
    if options.criterion == "determinant":
        raise OptionError(monotone, " excludes ", Option("criterion", "determinant"), ".")
    return (
        -direction if schema.n_classes == 2 and positive_class(schema, options) == 0 else direction
    )
