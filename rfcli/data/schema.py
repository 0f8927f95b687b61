"""The columns that a data set has, and that a model trained on it expects."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from rfcli.data.spelling import Vocabulary, label_text
from rfcli.errors import DataError, ModelError
from rfcli.options import Task
from rfcli.reading import DateOrder, DecimalMark

Label: TypeAlias = int | float | str | bool
# A date is seconds since 1970, a time seconds since midnight, a category a place in a list.
Kind: TypeAlias = Literal["number", "date", "time", "category"]

# The unit of a feature that was written with %. It is no suffix, so reading removes nothing.
PERCENT = "% as hundredths"

MAX_ROWS = 1_000_000_000
MAX_FEATURES = 4_000_000
MAX_CATEGORIES = 2_000_000  # of one feature
MAX_OUTPUTS = 10_000  # classes or targets


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()
    unit: str = ""  # that follows the numbers, as in 40.3 mm


@dataclass(frozen=True)
class Layout:
    """How the training table looked, so that later files are read the same way."""

    features: tuple[Feature, ...]
    targets: tuple[str, ...] = ()
    weight: str | None = None
    is_named: bool = True  # if not, the names are made up and later files go by position
    columns: tuple[str, ...] = ()  # all of the table's, in order
    missing: tuple[str, ...] = ()  # the user's own markers
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    group: str | None = None


@dataclass(frozen=True)
class Schema:
    n_features: int
    classes: tuple[Label, ...] = ()  # none for regression
    n_targets: int = 0  # 0 for classification
    layout: Layout | None = None  # None for plain numbers without names

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def n_outputs(self) -> int:
        return len(self.classes) or self.n_targets

    @property
    def features(self) -> tuple[Feature, ...]:
        if self.layout:
            return self.layout.features
        return tuple(Feature(name) for name in numbered("x", self.n_features))

    @property
    def target_names(self) -> tuple[str, ...]:
        if self.layout and self.layout.targets:
            return self.layout.targets
        return ("label",) if self.classes else numbered("y", self.n_targets)

    @property
    def output_names(self) -> tuple[str, ...]:
        """Of the classes, or of the targets."""
        return tuple(map(label_text, self.classes)) or self.target_names

    @functools.cached_property
    def takes_numbers_as_they_are(self) -> bool:
        return not (self.layout and (self.layout.missing or any(self.category_counts())))

    @functools.cached_property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """By the names of the categorical features."""
        features = self.layout.features if self.layout else ()
        return {f.name: Vocabulary(f.categories) for f in features if f.categories}

    def category_counts(self) -> list[int]:
        """Per feature; 0 for those that are not categorical."""
        if self.layout is None:
            return [0] * self.n_features
        return [len(feature.categories) for feature in self.layout.features]

    def is_categorical(self) -> NDArray[np.bool_]:
        return np.array(self.category_counts()) > 0

    def check_outputs(self, model: "Schema", source: str) -> None:
        """Refuse to judge a model on a file whose header declares other answers."""
        if self.task != model.task:
            raise DataError(f"{source} holds {self.task} data, but the model is for {model.task}.")
        if self.n_outputs != model.n_outputs:
            what = "classes" if self.classes else "targets"
            raise DataError(
                f"{source} has {self.n_outputs} {what}, but the model has {model.n_outputs}."
            )

    def describe(self) -> dict[str, Any]:
        """As JSON values."""
        layout = self.layout and {
            **vars(self.layout),
            "features": [list(vars(feature).values()) for feature in self.layout.features],
        }
        return {
            "n_features": self.n_features,
            "classes": self.classes,
            "n_targets": self.n_targets,
            "layout": layout,
        }

    @staticmethod
    def restore(description: dict[str, Any]) -> "Schema":
        """The inverse of `describe`, for a description read from a file."""
        try:
            classes = _tuple_of(int | float | str, description["classes"])
            n_features, n_targets = description["n_features"], description["n_targets"]
            if {type(n_features), type(n_targets)} != {int}:  # which excludes true and false
                raise TypeError
            layout = description.get("layout") and _restore_layout(description["layout"])
        except (KeyError, TypeError, ValueError):
            raise ModelError("its description of the columns is damaged.") from None
        if not (1 <= n_features <= MAX_FEATURES and 0 <= n_targets <= MAX_OUTPUTS):
            raise ModelError("its number of features or targets is out of range.")
        schema = Schema(n_features, classes, n_targets, layout or None)
        if bool(classes) == bool(n_targets) or (
            layout
            and (len(layout.features), len(schema.target_names)) != (n_features, n_targets or 1)
        ):
            raise ModelError("its description of the columns is damaged.")
        return schema


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(1, count + 1))


def _tuple_of(kind: Any, values: Any) -> tuple[Any, ...]:
    if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
        raise TypeError
    return tuple(values)


def _restore_layout(fields: dict[str, Any]) -> Layout:
    features = []
    for name, kind, categories, unit in fields["features"]:
        if (
            not isinstance(name, str)
            or kind not in get_args(Kind)
            or bool(categories) != (kind == "category")
        ):
            raise TypeError
        features.append(Feature(name, kind, _tuple_of(str, categories), str(unit)))
    _tuple_of(str | None, [fields["weight"], fields["date_order"], fields.get("group")])
    if fields.get("decimal") not in (None, ".", ","):
        raise TypeError
    lists: dict[str, Any] = {
        key: _tuple_of(str, fields[key]) for key in ("targets", "columns", "missing")
    }
    return dataclasses.replace(Layout(**fields), features=tuple(features), **lists)
