"""Rows ready to train or test on, and the checks on arrays that callers pass in."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfcli.errors import DataError
from rfcli.options import Task

Label: TypeAlias = int | float | str | bool

MAX_ROWS = 1_000_000_000
MAX_FEATURES = 10_000_000
MAX_OUTPUTS = 10_000  # classes or targets
MAX_TARGET = 1e140  # sums of squares must stay finite


@dataclass(frozen=True)
class Schema:
    """The columns that a data set has, and that a model trained on it expects."""

    n_features: int
    classes: tuple[Label, ...] = ()  # none for regression
    n_targets: int = 0  # 0 for classification

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def n_outputs(self) -> int:
        return len(self.classes) or self.n_targets

    def check_fits(self, model: "Schema", source: str) -> None:
        """Refuse to judge a model on data with other columns."""
        if self.task != model.task:
            raise DataError(f"{source} holds {self.task} data, but the model is for {model.task}.")
        outputs = "classes" if self.classes else "targets"
        for what, here, there in (
            ("features", self.n_features, model.n_features),
            (outputs, self.n_outputs, model.n_outputs),
        ):
            if here != there:
                raise DataError(f"{source} has {here} {what}, but the model has {there}.")
        if self.classes != model.classes:
            raise DataError(
                f"{source} numbers its classes from 0, but the model has other labels, such as"
                f" {model.classes[-1]!r}."
            )


@dataclass(frozen=True)
class Dataset:
    """Features and what is to be learned from them."""

    x: NDArray[Any]  # (rows, features), finite numbers
    y: NDArray[Any]  # int32 places in `schema.classes`, or float64 (rows, targets)
    schema: Schema


def feature_matrix(x: ArrayLike) -> NDArray[Any]:
    """`x` as an array of real numbers, copied only if it is not one."""
    try:
        array = np.asarray(x)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"x must be a table of numbers ({error}).") from None
    if array.dtype.kind not in "biuf":
        raise DataError(f"x must hold real numbers, not {array.dtype}.")
    return array


def check_finite(x: NDArray[Any], name: str, first_row: int = 0) -> None:
    if x.dtype.kind == "f" and not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        place = f"{name}[{first_row + row}, {column}]"
        raise DataError(f"{place} is {x[row, column]}; every value must be a finite number.")


def from_arrays(x: ArrayLike, y: ArrayLike, task: Task | None) -> Dataset:
    features, targets = (
        feature_matrix(x),
        np.asarray(y, object if isinstance(y, list | tuple) else None),
    )
    if features.ndim != 2 or 0 in features.shape:
        raise DataError(f"x must have the shape (rows, features), not {features.shape}.")
    n_rows, n_features = features.shape
    if n_rows > MAX_ROWS or n_features > MAX_FEATURES:
        raise DataError(f"x exceeds {MAX_ROWS:,} rows or {MAX_FEATURES:,} features.")
    if targets.ndim not in (1, 2) or len(targets) != n_rows or targets.size == 0:
        raise DataError(f"x has {n_rows} rows, but y has the shape {targets.shape}.")
    check_finite(features, "x")
    if targets.dtype.kind == "O":
        targets = _unboxed(targets)
    if targets.dtype.kind not in "biufUT":
        raise DataError(f"y must hold numbers or text, not {targets.dtype}.")
    targets = targets.reshape(n_rows, -1)
    check_finite(targets, "y")
    if (task or infer_task(targets)) == "regression":
        return Dataset(features, _target_matrix(targets), Schema(n_features, (), targets.shape[1]))
    if targets.shape[1] > 1:
        raise DataError(f"Classification takes one column of labels, not {targets.shape[1]}.")
    classes, places = np.unique(targets[:, 0], return_inverse=True)
    if len(classes) > MAX_OUTPUTS:
        raise DataError(f"y has {len(classes):,} classes; the limit is {MAX_OUTPUTS:,}.")
    return Dataset(features, places.astype(np.int32), Schema(n_features, tuple(classes.tolist())))


def infer_task(targets: NDArray[Any]) -> Task:
    """Whole numbers could be class numbers or counts, so more than two of them get no guess."""
    if targets.shape[1] > 1:
        return "regression"
    if targets.dtype.kind in "UT" or len(np.unique(targets)) == 2:
        return "classification"
    if targets.dtype.kind == "f" and (targets % 1).any():
        return "regression"
    raise DataError(
        'y holds whole numbers, which could be classes or amounts. Pass task="classification" or'
        ' task="regression".'
    )


def _unboxed(objects: NDArray[Any]) -> NDArray[Any]:
    """NumPy would turn a NaN among words into the class 'nan'."""
    kinds = {isinstance(value, str) for value in objects.flat}
    if len(kinds) > 1 or any(value is None for value in objects.flat):
        raise DataError("y has missing values, or mixes text with numbers.")
    try:
        return np.array(objects.tolist())
    except ValueError:
        raise DataError("The rows of y differ in length.") from None


def _target_matrix(targets: NDArray[Any]) -> NDArray[np.float64]:
    if targets.dtype.kind in "UT":
        raise DataError("Regression needs numbers in y, not text.")
    if targets.shape[1] > MAX_OUTPUTS:
        raise DataError(f"y has {targets.shape[1]:,} targets; the limit is {MAX_OUTPUTS:,}.")
    matrix = targets.astype(np.float64)
    if np.abs(matrix).max() > MAX_TARGET:
        raise DataError(f"y has values beyond {MAX_TARGET:g}. Rescale it.")
    return matrix
