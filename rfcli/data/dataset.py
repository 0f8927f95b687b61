"""Rows ready to train or test on, checked so that the kernels can trust them."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Label, Layout, Schema
from rfcli.errors import DataError
from rfcli.notes import Note, Option
from rfcli.settings.options import TaskName
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS, MAX_ROWS, MAX_TARGET, WEIGHT_RANGE
from rfcli.tables.matrix import Matrix, without_last_column
from rfcli.tables.spelling import label_text


@dataclass(frozen=True)
class Dataset:
    """Features and what is to be learned from them."""

    x: Matrix  # (rows, features); NaN where missing
    y: NDArray[Any]  # int32 places in `schema.classes`, or float64 (rows, targets)
    schema: Schema
    weight: NDArray[np.float64] | None = None
    group: NDArray[np.intp] | None = None  # numbered from 0
    group_names: Sequence[Any] = ()  # by those numbers, if one column holds them
    notes: Sequence[Note] = ()  # how its table was read
    unknown_labels: tuple[str, ...] = ()  # in test data: those at places past `schema.classes`
    first_negative: str | None = None  # where the first negative weight stands, if there is one
    row_numbers: NDArray[np.intp] | None = None  # from 0 in its table, if any rows were left out
    time: NDArray[np.intp] | None = None  # the rank of each row's time; equal times share one
    # Reports keep the original's lines for its format, and physicists' words for their files.
    origin: Literal["table", "header", "events"] = "table"
    spectators: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # Arrow's arrays

    def __post_init__(self) -> None:
        self._check_ranges()
        if self.first_negative is None:
            return
        if not self.schema.classes:
            kind = (
                "Several columns of labels take"
                if self.schema.label_classes
                else "Regression takes"
            )
            raise DataError(f"{self.first_negative}: the weight is negative. {kind} none.")
        totals, labels = np.bincount(self.y, self.weight), self.schema.classes + self.unknown_labels
        for place in np.unique(self.y[totals[self.y] <= 0])[:1]:
            raise DataError(
                f"The weights of the class {labels[place]} sum to {totals[place]:g}. Each class"
                f" needs a positive sum. See {self.first_negative}: the weight is negative."
            )

    def _check_ranges(self) -> None:
        """Kernels index with labels and categories, and check nothing."""
        schema, n_rows = self.schema, len(self.y)
        n_labels = len(schema.classes) + len(self.unknown_labels)
        if schema.classes and n_rows and not 0 <= self.y.min() <= self.y.max() < n_labels:
            raise DataError(f"A label is outside the {n_labels} classes.")
        if any(len(values) != n_rows for values in (self.weight, self.group) if values is not None):
            raise DataError("The weights or groups do not fit the rows.")
        if not self.x.size:  # the features were left behind
            return
        if self.x.shape != (n_rows, schema.n_features):
            raise DataError(f"The data has the shape {self.x.shape}, unlike its labels or schema.")
        for place, count in enumerate(schema.category_counts() if schema.layout else ()):
            codes = self.x[:, place] if count else None
            if codes is not None and (np.fmin.reduce(codes) < 0 or np.fmax.reduce(codes) >= count):
                raise DataError(f"Feature {place + 1} has a code outside its {count} categories.")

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

    def without_features(self) -> Dataset:
        return dataclasses.replace(self, x=np.empty((len(self.y), 0)))

    def without_fold(self) -> Dataset:
        if not self.schema.has_fold:
            return self
        return dataclasses.replace(
            self, x=without_last_column(self.x), schema=self.schema.without_fold()
        )

    def rows(self, chosen: NDArray[np.bool_]) -> Dataset:
        return dataclasses.replace(
            self,
            x=self.x[chosen],
            y=self.y[chosen],
            weight=None if self.weight is None else self.weight[chosen],
            group=None if self.group is None else self.group[chosen],
            row_numbers=self.numbers[chosen],
            time=None if self.time is None else self.time[chosen],
            spectators={name: column.filter(chosen) for name, column in self.spectators.items()},
        )


def finite(x: NDArray[Any]) -> NDArray[Any]:
    """An infinity is above or below every number, and so acts as the largest float64 does."""
    if x.dtype.kind != "f" or not np.isinf(x).any():
        return x
    largest = np.finfo(np.float64).max
    return x.astype(np.float64).clip(-largest, largest)


def with_infinities_nearby(x: NDArray[Any]) -> NDArray[np.float64]:
    """For training. Each infinity moves to just beyond the finite values of its column, so that
    evenly spaced or random cuts still fall among those."""
    x, largest = x.astype(np.float64), float(np.finfo(np.float64).max)
    for column in (x[:, place] for place in np.flatnonzero(np.isinf(x).any(axis=0))):
        known = column[np.isfinite(column)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        margin = (high / 8 - low / 8) or abs(high) or 1.0
        column.clip(max(low - margin, -largest), min(high + margin, largest), out=column)
    return x


def check_size(n_rows: int, n_features: int) -> None:
    if not (1 <= n_rows <= MAX_ROWS and 1 <= n_features <= MAX_FEATURES):
        raise DataError(
            f"The data has the shape ({n_rows}, {n_features}). It needs 1 to {MAX_ROWS:,} rows and"
            f" 1 to {MAX_FEATURES:,} features."
        )


def check_weights(weight: NDArray[np.float64], place: Callable[[int], str]) -> dict[str, Any]:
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


class Answers(NamedTuple):
    """What a table's targets come to."""

    y: NDArray[Any]  # as in `Dataset`, for the rows that have an answer
    classes: tuple[Label, ...]
    has_answer: NDArray[np.bool_]  # per row of the table
    label_classes: tuple[tuple[Label, ...], ...] = ()

    def dataset(
        self, x: Matrix, layout: Layout | None, notes: Sequence[Note] = (), **fields: Any
    ) -> Dataset:
        """`x` and `fields` are for the rows that have an answer."""
        n_targets = 0 if self.classes else self.y.shape[1]
        schema = Schema(x.shape[1], self.classes, n_targets, layout, self.label_classes)
        numbers = None if self.has_answer.all() else np.flatnonzero(self.has_answer)
        fields.setdefault("row_numbers", numbers)
        return Dataset(x, self.y, schema, notes=notes, **fields)


def complete_rows(targets: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(targets).any(axis=1))


def answers_from_labels(
    labels: Sequence[Label], places: NDArray[np.float64], given_order: Sequence[Label] = ()
) -> Answers:
    """From each row's place among the labels, or NaN. The classes are the labels in order."""
    _check_classes(len(labels))
    has_answer = ~np.isnan(places)
    order = sorted(range(len(labels)), key=labels.__getitem__)
    if set(given_order) == set(labels):
        order = list(map(labels.index, given_order))
    y = np.argsort(order).astype(np.int32)[places[has_answer].astype(np.intp)]
    return Answers(y, tuple(labels[place] for place in order), has_answer)


def indicators(places: NDArray[Any], n_classes: int) -> NDArray[np.float64]:
    """A column for each class, with 1 in the rows that have it."""
    return np.asarray(places[:, None] == np.arange(n_classes), np.float64)


def answers_from_columns(columns: Sequence[Answers]) -> Answers:
    """Of several columns of labels. A row needs all of them."""
    _check_classes(sum(len(column.classes) for column in columns))
    has_answer = np.logical_and.reduce([column.has_answer for column in columns])
    y = np.hstack([indicators(c.y[has_answer[c.has_answer]], len(c.classes)) for c in columns])
    return Answers(y, (), has_answer, tuple(column.classes for column in columns))


def answers_from_numbers(
    numbers: NDArray[Any],
    has_answer: NDArray[np.bool_],
    task: TaskName | None,
    title: str = "y",
    n_classes: int = 0,
) -> Answers:
    """From (rows with an answer, targets). With `n_classes`, they are places among so many."""
    if n_classes and task != "regression":
        return Answers(numbers[:, 0].astype(np.int32), tuple(range(n_classes)), has_answer)
    if not len(numbers):
        return Answers(numbers, (), has_answer)
    check_targets(numbers, title)
    if (task or _infer_task(numbers, title)) == "regression":
        if numbers.shape[1] > MAX_OUTPUTS:
            raise DataError(
                f"There are {numbers.shape[1]:,} targets; the limit is {MAX_OUTPUTS:,}."
            )
        return Answers(numbers.astype(np.float64), (), has_answer)
    if numbers.shape[1] > 1:
        columns = (numbers[:, [place]] for place in range(numbers.shape[1]))
        return answers_from_columns([answers_from_numbers(c, has_answer, task) for c in columns])
    classes = np.unique(numbers[:, 0])
    _check_classes(len(classes))
    places = np.searchsorted(classes, numbers[:, 0])
    return Answers(places.astype(np.int32), tuple(classes.tolist()), has_answer)


def check_targets(numbers: NDArray[Any], title: str) -> None:
    if numbers.dtype.kind == "f" and float(np.abs(numbers).max()) > MAX_TARGET:
        raise DataError(f"{title} has values beyond {MAX_TARGET:g}. Rescale it.")


def _check_classes(count: int) -> None:
    if count > MAX_OUTPUTS:
        raise DataError(f"The target has {count:,} classes; the limit is {MAX_OUTPUTS:,}.")


def _infer_task(numbers: NDArray[Any], title: str) -> TaskName:
    """Whole numbers could be class numbers or counts, so more than two of them get no guess."""
    if numbers.shape[1] > 1:
        return "regression"
    if len(np.unique(numbers)) == 2 or numbers.dtype.kind == "b":
        return "classification"
    if numbers.dtype.kind == "f" and (numbers % 1).any():
        return "regression"
    raise DataError(
        f"{title} holds whole numbers, which could be classes or amounts. Pass ",
        Option("task", "classification"),
        " for classes, or ",
        Option("task", "regression"),
        " for amounts.",
    )
