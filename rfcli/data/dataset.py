"""Rows ready to train or test on, and the checks on arrays that callers pass in."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfcli.data.schema import MAX_FEATURES, MAX_OUTPUTS, MAX_ROWS, Layout, Schema
from rfcli.data.spelling import label_text
from rfcli.errors import DataError
from rfcli.options import Task

# Within these limits, sums of weighted squares neither overflow nor vanish.
MAX_TARGET = 1e100
WEIGHT_RANGE = 1e-60, 1e60


@dataclass(frozen=True)
class Dataset:
    """Features and what is to be learned from them."""

    x: NDArray[Any]  # (rows, features); NaN where missing
    y: NDArray[Any]  # int32 places in `schema.classes`, or float64 (rows, targets)
    schema: Schema
    weight: NDArray[np.float64] | None = None
    group: NDArray[np.intp] | None = None  # numbered from 0
    notes: list[str] = field(default_factory=list)  # how its table was read
    unknown_labels: tuple[str, ...] = ()  # in test data: those at places past `schema.classes`
    first_negative: str | None = None  # where the first negative weight stands, if there is one
    row_numbers: NDArray[np.intp] | None = None  # from 0 in its table, if any rows were left out

    def __post_init__(self) -> None:
        if self.first_negative is None:
            return
        if not self.schema.classes:
            raise DataError(
                f"{self.first_negative}: the weight is negative. Regression takes none."
            )
        totals, labels = np.bincount(self.y, self.weight), self.schema.classes + self.unknown_labels
        for place in np.unique(self.y[totals[self.y] <= 0])[:1]:
            raise DataError(
                f"The weights of the class {labels[place]} sum to {totals[place]:g}. Each class"
                f" needs a positive sum. See {self.first_negative}: the weight is negative."
            )

    @property
    def weight_or_ones(self) -> NDArray[np.float64]:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    @property
    def numbers(self) -> NDArray[np.intp]:
        """Each row's place in its table, from 0."""
        return np.arange(len(self.y)) if self.row_numbers is None else self.row_numbers

    @property
    def labels(self) -> NDArray[Any]:
        known = self.schema.classes
        return np.array(
            [*map(label_text, known), *self.unknown_labels] if self.unknown_labels else known
        )[self.y]

    def rows(self, chosen: NDArray[np.bool_]) -> "Dataset":
        return dataclasses.replace(
            self,
            x=self.x[chosen],
            y=self.y[chosen],
            weight=None if self.weight is None else self.weight[chosen],
            group=None if self.group is None else self.group[chosen],
            row_numbers=self.numbers[chosen],
        )


def check_no_infinity(x: NDArray[Any], first_row: int = 0) -> None:
    if x.dtype.kind == "f" and np.isinf(x).any():
        row, column = np.argwhere(np.isinf(x))[0]
        raise DataError(
            f"x[{first_row + row}, {column}] is {x[row, column]}. Use NaN for a missing value."
        )


def check_size(n_rows: int, n_features: int) -> None:
    if not (1 <= n_rows <= MAX_ROWS and 1 <= n_features <= MAX_FEATURES):
        raise DataError(
            f"The data has the shape ({n_rows}, {n_features}). It needs 1 to {MAX_ROWS:,} rows and"
            f" 1 to {MAX_FEATURES:,} features."
        )


def check_weights(weight: NDArray[np.float64], place: Any) -> dict[str, Any]:
    """The fields of a `Dataset` with these weights. `place` names a row from its index."""
    size = np.abs(weight)
    is_usable = (size == 0) | ((size >= WEIGHT_RANGE[0]) & (size <= WEIGHT_RANGE[1]))
    if not is_usable.all():
        row = int(is_usable.argmin())
        raise DataError(
            f"{place(row)}: the weight is {'missing' if np.isnan(weight[row]) else weight[row]}."
            f" Weights must be 0, or from {WEIGHT_RANGE[0]:g} to {WEIGHT_RANGE[1]:g} in size."
        )
    if not weight.any():
        raise DataError("All weights are zero.")
    is_negative = weight < 0
    first = place(int(is_negative.argmax())) if is_negative.any() else None
    return {"weight": weight, "first_negative": first}


def from_arrays(
    x: NDArray[Any],
    y: ArrayLike,
    task: Task | None,
    weight: ArrayLike | None = None,
    group: ArrayLike | None = None,
    layout: Layout | None = None,
) -> Dataset:
    if x.ndim != 2:
        raise DataError(f"x must have the shape (rows, features), not {x.shape}.")
    check_size(*x.shape)
    targets = per_row(y, len(x), "y").reshape(len(x), -1)
    task = task or infer_task(targets)
    if task is None:
        raise DataError(
            'y holds whole numbers, which could be classes or amounts. Pass task="classification"'
            ' or task="regression".'
        )
    answers, schema = encode_answers(targets, task, x.shape[1], layout)
    return Dataset(x, answers, schema, **weights_and_groups(weight, group, len(x)))


def weights_and_groups(
    weight: ArrayLike | None, group: ArrayLike | None, n_rows: int
) -> dict[str, Any]:
    """As fields of a `Dataset`."""
    fields = {}
    if weight is not None:
        given = per_row(weight, n_rows, "weight")
        if given.ndim != 1 or given.dtype.kind not in "biuf":
            raise DataError("weight must hold one number for each row.")
        fields = check_weights(given.astype(np.float64), lambda row: f"weight[{row}]")
    if group is not None:
        names = per_row(group, n_rows, "group")
        fields["group"] = np.unique(names, return_inverse=True, axis=0)[1].ravel()
    return fields


def infer_task(targets: NDArray[Any]) -> Task | None:
    """Whole numbers could be class numbers or counts, so more than two of them get no guess."""
    if targets.shape[1] > 1:
        return "regression"
    if targets.dtype.kind in "UT" or len(np.unique(targets)) == 2:
        return "classification"
    return "regression" if targets.dtype.kind == "f" and (targets % 1).any() else None


def encode_answers(
    targets: NDArray[Any], task: Task, n_features: int, layout: Layout | None
) -> tuple[NDArray[Any], Schema]:
    """`Dataset.y` and the schema, from labels or targets of the shape (rows, columns)."""
    if task == "regression":
        if targets.dtype.kind in "UT":
            raise DataError("Regression needs numbers as its targets, not text.")
        if targets.shape[1] > MAX_OUTPUTS:
            raise DataError(
                f"There are {targets.shape[1]:,} targets; the limit is {MAX_OUTPUTS:,}."
            )
        matrix = targets.astype(np.float64)
        if np.abs(matrix).max() > MAX_TARGET:
            raise DataError(f"A target has values beyond {MAX_TARGET:g}. Rescale it.")
        return matrix, Schema(n_features, (), targets.shape[1], layout)
    if targets.shape[1] > 1:
        raise DataError(f"Classification takes one column of labels, not {targets.shape[1]}.")
    classes, places = np.unique(targets[:, 0], return_inverse=True)
    if len(classes) > MAX_OUTPUTS:
        raise DataError(f"The target has {len(classes):,} classes; the limit is {MAX_OUTPUTS:,}.")
    return places.astype(np.int32), Schema(n_features, tuple(classes.tolist()), 0, layout)


def per_row(values: ArrayLike, n_rows: int, name: str) -> NDArray[Any]:
    """Numbers or text for each row, none of them missing."""
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim not in (1, 2) or len(array) != n_rows or array.size == 0:
        raise DataError(f"x has {n_rows} rows, but {name} has the shape {array.shape}.")
    if array.dtype.kind == "O":  # NumPy by itself would turn a NaN among words into 'nan'
        kinds = {type(value) for value in array.flat}
        if not any(
            all(issubclass(kind, base) for kind in kinds)
            for base in (str, int | float | np.number | np.bool_)
        ):
            raise DataError(
                f"{name} has missing values, or holds neither only text nor only numbers."
            )
        array = np.array(array.tolist())
    if array.dtype.kind not in "biufUT":
        raise DataError(f"{name} must hold numbers or text, not {array.dtype}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0]
        raise DataError(f"{name}[{place[0]}] is {array[tuple(place)]}; it must be a finite number.")
    return array
