"""Learn TMVA's transformations of the features from the training rows."""

import dataclasses

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError
from rfcli.model.float32 import float32_nearest
from rfcli.model.output import ON_ARRAYS
from rfcli.model.transforms import Transform
from rfcli.notes import Option, quoted
from rfcli.settings.options import Options
from rfcli.tables.matrix import dense
from rfcli.training.forest.bagging import weights_or_ones

# A direction with less of the largest one's variance is lost in float32's rounding.
_LEAST_VARIANCE = 1e-12


def learn_transforms(data: Dataset, options: Options) -> tuple[Transform, ...]:
    option, found = Option("var_transform"), list[Transform]()
    if any(data.schema.category_counts()) or options.monotone:
        raise DataError(option, " takes no categories, and no monotone features.")
    weight = weights_or_ones(data, options)
    for letter in options.var_transform.split(","):
        x = transformed(data, tuple(found)).x.astype(np.float64)  # type: ignore[union-attr]
        ranges = np.array([x.min(axis=0), x.max(axis=0)])
        for feature in np.flatnonzero(~(ranges[0] < ranges[1]))[:1]:
            name = quoted(data.schema.features[feature].name)
            raise DataError(
                option, f" takes no feature that is constant or has missing values, as {name}."
            )
        if letter == "N":
            found.append(Transform("normalize", ranges))
        else:
            x -= weight @ x / weight.sum()
            variances, axes = np.linalg.eigh((x.T * weight) @ x / weight.sum())
            if not variances[0] > _LEAST_VARIANCE * variances[-1]:
                raise DataError(
                    "The features depend on each other, or differ too much in size, to be"
                    " decorrelated. Leave one out, or pass ",
                    Option("var_transform", "N,D"),
                    ".",
                )
            matrix = axes / np.sqrt(variances) @ axes.T
            # Rounding hides how the last digits differ between machines.
            found.append(Transform("decorrelate", float32_nearest(matrix).astype(np.float64)))
        if not found[-1].is_usable(data.schema.n_features):
            raise DataError(option, " takes only numbers that float32 can hold.")
    return tuple(found)


def transformed(data: Dataset, transforms: tuple[Transform, ...]) -> Dataset:
    """As TMVA's trees see the rows, in float32."""
    x = dense(data.x, "Transforming the features").astype(np.float64)
    for transform in transforms:
        x = transform.apply(x, ON_ARRAYS)
    return dataclasses.replace(data, x=float32_nearest(x))
