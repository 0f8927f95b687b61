"""The columns that a data set has, and that a model trained on it expects."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import DataError, ModelError, OptionError
from rfcli.settings.options import TaskName
from rfcli.settings.reading import Choice, DateOrder, DecimalMark, PlainPercent, Reading
from rfcli.settings.setting import choices_of
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS
from rfcli.tables.spelling import Vocabulary, label_text
from rfcli.tables.values import PERCENT
from rfcli.tables.wanted import numbered

if TYPE_CHECKING:
    from rfcli.tables.table import Names

type Label = int | float | str | bool
# A date is seconds since 1970, a time seconds since midnight, a category a place in a list.
type Kind = Literal["number", "date", "time", "duration", "category"]


class Feature(NamedTuple):
    """A column, and every decision that training has made about it."""

    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()
    unit: str = ""  # %, a currency, a suffix such as mm, or UTC for dates with a time zone
    missing: tuple[str, ...] = ()  # its own words for a missing cell
    decimal: DecimalMark | None = None
    has_thousands: bool = False  # marked by the other of . and ,
    date_order: DateOrder | None = None
    # With the unit %: a plain number up to this size is a fraction, and a larger one is in doubt.
    largest_fraction: float = 0.0

    def facts(self) -> dict[str, Any]:
        """What a program needs to know to give the model this feature."""
        return {name: getattr(self, name) for name in ("name", "kind", "categories", "unit")}


class Definition(NamedTuple):
    """A column that an expression gives."""

    name: str
    expression: str
    aliases: tuple[str, ...] = ()  # under which a table may hold the result, as TMVA's labels


@dataclass(frozen=True)
class Layout:
    """How the training table was read, so that later data is read the same way."""

    features: tuple[Feature, ...]
    targets: tuple[Feature, ...] = ()
    weights: tuple[Feature, ...] = ()
    groups: tuple[str, ...] = ()
    times: tuple[Feature, ...] = ()
    is_named: bool = True  # if not, the names are made up and later files go by position
    columns: tuple[str, ...] = ()  # all of the table's, in order
    # The table had two decimal marks or date orders, so one column says nothing about another.
    mixes_conventions: bool = False
    # Models from before format 4 do not record units, time zones or stray words in full.
    knows_units: bool = True
    # What the user said, as in `Reading`.
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    percent: PlainPercent | None = None
    time_zone: str | None = None
    exact_spelling: bool = False
    spectators: tuple[str, ...] = ()
    large_spectators: tuple[str, ...] = ()  # those with numbers that TMVA's float32 would round
    definitions: tuple[Definition, ...] = ()
    inputs: tuple[Feature, ...] = ()  # the columns of values that expressions use
    cut: tuple[str, ...] = ()  # the conditions that the training rows have passed
    has_fold: bool = False  # the last feature chooses one of several models, and no tree sees it

    @property
    def roles(self) -> list[str]:
        """The names of the columns that are needed besides the features."""
        read = *self.targets, *self.weights, *self.times
        return [*(column.name for column in read), *self.groups]

    @property
    def derives_features(self) -> bool:
        """Whether the training table itself lacked some."""
        return bool(self.definitions) and not {f.name for f in self.features} <= {*self.columns}

    def extend(self, reading: Reading) -> Reading:
        """What the user says about later data, with what was said in training."""
        return dataclasses.replace(
            reading,
            missing=(*self.missing, *reading.missing),
            not_missing=(*self.not_missing, *reading.not_missing),
            percent=reading.percent or self.percent,
            time_zone=reading.time_zone or self.time_zone,
            exact_spelling=reading.exact_spelling or self.exact_spelling,
        )


@dataclass(frozen=True)
class Schema:
    n_features: int
    classes: tuple[Label, ...] = ()  # of one column of labels
    n_targets: int = 0  # 0 if it has those
    layout: Layout | None = None  # None for plain numbers without names
    # The classes of several columns of labels. Trees learn those as a regression, with a target of
    # 0 or 1 for each class, whose mean is its probability and whose variance is Gini's impurity.
    label_classes: tuple[tuple[Label, ...], ...] = ()

    @property
    def task(self) -> TaskName:
        return "classification" if self.classes or self.label_classes else "regression"

    @property
    def has_fold(self) -> bool:
        return bool(self.layout and self.layout.has_fold)

    def without_fold(self) -> Schema:
        assert self.layout
        layout = dataclasses.replace(
            self.layout, features=self.layout.features[:-1], has_fold=False
        )
        return dataclasses.replace(self, n_features=self.n_features - 1, layout=layout)

    def with_fold(self, fold: Feature) -> Schema:
        assert self.layout
        layout = dataclasses.replace(
            self.layout, features=(*self.layout.features, fold), has_fold=True
        )
        return dataclasses.replace(self, n_features=self.n_features + 1, layout=layout)

    @property
    def n_classes(self) -> int:
        """Of all columns of labels together."""
        return self.n_targets if self.label_classes else len(self.classes)

    @property
    def label_spans(self) -> list[slice]:
        """For each of several columns of labels, its classes' places among the outputs."""
        ends = itertools.accumulate(map(len, self.label_classes), initial=0)
        return list(itertools.starmap(slice, itertools.pairwise(ends)))

    @property
    def n_outputs(self) -> int:
        return len(self.classes) or self.n_targets

    @functools.cached_property
    def features(self) -> tuple[Feature, ...]:
        if self.layout:
            return self.layout.features
        return tuple(Feature(name) for name in numbered("x", self.n_features))

    @property
    def target_names(self) -> tuple[str, ...]:
        if self.layout and self.layout.targets:
            return tuple(target.name for target in self.layout.targets)
        return (
            ("label",) if self.classes else numbered("y", len(self.label_classes) or self.n_targets)
        )

    @property
    def output_names(self) -> tuple[str, ...]:
        """Of the classes, or of the targets."""
        if self.label_classes:
            pairs = zip(self.target_names, self.label_classes, strict=True)
            return tuple(f"{name}_{label_text(c)}" for name, classes in pairs for c in classes)
        return tuple(map(label_text, self.classes)) or self.target_names

    @functools.cached_property
    def takes_numbers_as_they_are(self) -> bool:
        layout = self.layout or Layout(())
        kinds = {f.kind for f in layout.features} - {"number"}
        has_units = any(f.unit == PERCENT for f in layout.features) or (
            kinds and layout.knows_units
        )
        return not (layout.missing or "category" in kinds or has_units or layout.derives_features)

    @functools.cached_property
    def vocabularies(self) -> dict[str, Vocabulary]:
        """By the names of the categorical features."""
        features = self.layout.features if self.layout else ()
        return {f.name: Vocabulary(f.categories) for f in features if f.categories}

    def find_features(self, choices: Sequence[Choice] | Choice) -> list[int]:
        """By name, pattern or position from 1, as columns are chosen."""
        return self._names.find([choices] if isinstance(choices, str | int) else choices)

    @functools.cached_property
    def _names(self) -> Names:
        from rfcli.tables.table import Names  # it imports PyArrow, which not every job needs

        return Names("The model", [feature.name for feature in self.features])

    def category_counts(self) -> list[int]:
        """Per feature; 0 for those that are not categorical."""
        if self.layout is None:
            return [0] * self.n_features
        return [len(feature.categories) for feature in self.layout.features]

    def is_categorical(self) -> NDArray[np.bool_]:
        return (
            np.array(self.category_counts()) > 0 if self.layout else np.zeros(self.n_features, bool)
        )

    def check_outputs(self, model: Schema, source: str) -> None:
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
            **{role: list(map(_describe_feature, getattr(self.layout, role))) for role in _ROLES},
        }
        return {
            "n_features": self.n_features,
            "classes": self.classes,
            "n_targets": self.n_targets,
            "layout": layout,
            "label_classes": self.label_classes,
        }

    @staticmethod
    def restore(description: dict[str, Any], version: int) -> Schema:
        """The inverse of `describe`, for a description in a file of this format version."""
        try:
            classes = _tuple_of(int | float | str, description["classes"])
            n_features, n_targets = description["n_features"], description["n_targets"]
            if {type(n_features), type(n_targets)} != {int}:  # which excludes true and false
                raise TypeError
            label_classes = tuple(
                _tuple_of(int | float | str, own) for own in description.get("label_classes", ())
            )
            fields = description.get("layout")
            layout = fields and _restore_layout(_migrate(fields) if version < 4 else fields)
        except AttributeError, KeyError, OptionError, TypeError, ValueError:
            raise ModelError("its description of the columns is damaged.") from None
        if not (1 <= n_features <= MAX_FEATURES and 0 <= n_targets <= MAX_OUTPUTS):
            raise ModelError("its number of features or targets is out of range.")
        schema = Schema(n_features, classes, n_targets, layout or None, label_classes)
        shape = n_features, len(label_classes) or n_targets or 1
        if (
            bool(classes) == bool(n_targets)
            or (layout and (len(layout.features), len(schema.target_names)) != shape)
            or (
                label_classes and (sum(map(len, label_classes)) != n_targets or () in label_classes)
            )
        ):
            raise ModelError("its description of the columns is damaged.")
        return schema


_ROLES = "features", "targets", "weights", "times", "inputs"


def _describe_feature(feature: Feature) -> dict[str, Any]:
    """Without the fields that have their defaults, which are most."""
    defaults = Feature._field_defaults
    return {
        k: v
        for k, v in zip(Feature._fields, feature, strict=False)
        if k == "name" or v != defaults[k]
    }


def _tuple_of(kind: Any, values: Any) -> tuple[Any, ...]:
    if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
        raise TypeError
    return tuple(values)


def _restore_feature(fields: dict[str, Any]) -> Feature:
    lists: dict[str, Any] = {
        key: _tuple_of(str, fields[key]) for key in ("categories", "missing") if key in fields
    }
    feature = Feature(**fields | lists)
    _tuple_of(str, [feature.name, feature.unit])
    if (
        feature.kind not in choices_of(Kind)
        or bool(feature.categories) != (feature.kind == "category")
        or feature.decimal not in (None, *choices_of(DecimalMark))
        or feature.date_order not in (None, *choices_of(DateOrder))
        or not 0 <= feature.largest_fraction <= 1
    ):
        raise TypeError
    return feature


def _restore_layout(fields: dict[str, Any]) -> Layout:
    new_in_format_6 = "times", "spectators", "large_spectators", "definitions", "inputs", "cut"
    fields = {name: [] for name in new_in_format_6} | fields
    fields["definitions"] = tuple(
        Definition(*_tuple_of(str, [name, expression]), _tuple_of(str, aliases))  # type: ignore[call-arg]
        for name, expression, aliases in fields["definitions"]
    )
    roles: dict[str, Any] = {role: tuple(map(_restore_feature, fields[role])) for role in _ROLES}
    lists: dict[str, Any] = {
        key: _tuple_of(str, fields[key])
        for key in (
            "groups",
            "columns",
            "missing",
            "not_missing",
            "spectators",
            "large_spectators",
            "cut",
        )
    }
    layout = Layout(**fields | roles | lists)
    if any(feature.categories for feature in (*layout.weights, *layout.times, *layout.inputs)):
        raise TypeError
    Reading.of({"percent": layout.percent, "time_zone": layout.time_zone})
    return layout


def _migrate(fields: dict[str, Any]) -> dict[str, Any]:
    """Formats 2 and 3 have one decimal mark and one date order for the whole table."""

    def column(name: str, kind: str = "number", categories: Any = (), unit: str = "") -> Any:
        described: dict[str, Any] = {
            "name": name,
            "kind": kind,
            "categories": list(categories),
            "unit": unit,
        }
        if unit == "% as hundredths":
            described |= {"unit": PERCENT, "largest_fraction": 1.0}
        if kind == "number":
            mark = fields.get("decimal")
            described |= {"decimal": mark, "has_thousands": mark == ","}
        return described | ({"date_order": fields["date_order"]} if kind == "date" else {})

    return {
        "features": [column(*feature) for feature in fields["features"]],
        "targets": list(map(column, fields["targets"])),
        "weights": [column(fields["weight"])] if fields["weight"] else [],
        "groups": [fields["group"]] if fields.get("group") else [],
        "knows_units": False,
        "not_missing": [],
        **{key: fields[key] for key in ("is_named", "columns", "missing")},
    }
