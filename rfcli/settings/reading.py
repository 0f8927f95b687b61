"""What a user can say about a data file. Each field is a flag and an API keyword."""

import codecs
import dataclasses
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from rfcli.errors import OptionError
from rfcli.files import PathLike, list_parts, split_tree
from rfcli.notes import Option
from rfcli.settings.options import OptionValues
from rfcli.settings.setting import Setting, check_choice, choices_of

type DateOrder = Literal["dmy", "mdy"]
type DecimalMark = Literal[".", ","]
type PlainPercent = Literal["points", "fractions"]
type DurationUnit = Literal["days", "hours", "minutes", "seconds"]
type Choice = str | int  # a column's name, or its position from 1


type Files = PathLike | Sequence[PathLike]


class Sample(NamedTuple):
    path: PathLike
    label: bool | str  # whether it is signal, or the name of its class
    factor: str | None  # an expression, on the weight of its events


@dataclass(frozen=True)
class Samples:
    """Signal and background in files of their own, which get the labels 1 and 0. Or else the files
    of any number of `classes`, by their names.

    A file's name may end in @ and a factor on its events' weights, as in "ttbar.root:Events@0.83".
    """

    signal: Files = ()
    background: Files = ()
    classes: Mapping[str, Files] | None = None

    def files(self) -> list[Sample]:
        if self.classes and (self.signal or self.background or len(self.classes) < 2):
            raise OptionError("Give either signal and background, or two named classes or more.")
        named: list[Any] = [(str(name), given) for name, given in (self.classes or {}).items()]
        found: list[Sample] = []
        for label, given in named or [(True, self.signal), (False, self.background)]:
            paths: Any = given if isinstance(given, list | tuple) else [given]
            if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
                each = "Each class needs" if named else "Signal and background each need"
                raise OptionError(f"{each} a file's name, or a list.")
            for path, factor in map(_split_factor, paths):
                found += [Sample(part, label, factor) for part in list_parts(path)]
        return found


def _split_factor(path: PathLike) -> tuple[PathLike, str | None]:
    """A file whose own name has an @ comes first."""

    def exists(name: PathLike) -> bool:
        return Path(split_tree(list_parts(name)[0])[0]).exists()

    name, _, factor = os.fspath(path).rpartition("@")
    is_split = bool(name) and not Path(path).exists() and exists(name)
    return (name, factor) if is_split else (path, None)


type DataFiles = PathLike | Samples
FILE_TYPES = str, os.PathLike, Samples


@dataclass(frozen=True)
class Reading:
    """What the user says about a data file. The rest is worked out from its content."""

    target: Sequence[Choice] = ()
    features: Sequence[Choice] = ()
    ignore: Sequence[Choice] = ()
    categorical: Sequence[Choice] = ()
    numeric: Sequence[Choice] = ()
    weight: Sequence[Choice] = ()
    group: Sequence[Choice] = ()
    time: Sequence[Choice] = ()
    spectator: Sequence[Choice] = ()
    fold_by: str | None = None
    define: Sequence[str] = ()  # each as NAME=EXPRESSION
    cut: Sequence[str] = ()
    training_cut: bool | None = None  # by default, it applies to rows that are judged
    missing: Sequence[str | float] = ()
    not_missing: Sequence[str] = ()
    decimal: DecimalMark | None = None
    percent: PlainPercent | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = None
    duration_unit: DurationUnit | None = None
    exact_spelling: bool = False
    transpose: bool = False
    header: bool | None = None
    skip_rows: int | None = None
    all_rows: bool = False
    separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    @property
    def chooses_columns(self) -> bool:
        return bool(self.missing) or any(getattr(self, role) for role in _ROLES)

    @property
    def about_rows(self) -> list[Choice]:
        """The columns that say how a row counts."""
        return [*self.weight, *self.group, *self.time]

    def without_roles(self) -> Reading:
        """Only what it says about the file's form."""
        cleared = {role: getattr(Reading, role) for role in _ROLES}
        return dataclasses.replace(self, **cleared)

    def given(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {k: value for k, value in vars(self).items() if value != getattr(Reading, k)}

    @property
    def keeps_all_rows(self) -> bool:
        return self.all_rows or bool(self.header)

    def refuse_unused(self, source: str, honoured: Iterable[str] = ()) -> None:
        """Refuse the options on the form of a file, unless a reader has honoured them."""
        for name in _FORM_OPTIONS:
            if name not in honoured and getattr(self, name) != getattr(Reading, name):
                value = getattr(self, name)
                option = Option(name, value if isinstance(value, bool) else None)
                raise OptionError(option, f" does not apply to {source}.")

    @staticmethod
    def take_from(values: dict[str, Any]) -> Reading:
        """Remove its fields from `values`, and check them. One choice may stand for a list."""
        given: dict[str, Any] = {}
        for field in dataclasses.fields(Reading):
            if (value := values.pop(field.name, None)) is not None:
                is_list = field.default == ()
                if field.name == "define" and isinstance(value, Mapping):
                    if any(map(callable, value.values())):
                        raise OptionError(Option("define"), ' takes text, such as "a / b".')
                    value = [f"{name}:={expression}" for name, expression in value.items()]
                given[field.name] = _listed(value) if is_list else _checked(field.name, value)
        return Reading(**given)

    @staticmethod
    def of(keywords: dict[str, Any]) -> Reading:
        """Likewise, for a call that has no other keywords left."""
        reading = Reading.take_from(keywords)
        if keywords:
            raise OptionError(f"There is no keyword {min(keywords)!r}.")
        return reading


_ROLES = (
    *("target", "features", "ignore", "categorical", "numeric", "weight", "group", "time"),
    *("spectator", "fold_by", "define", "cut"),
)
_FORM_OPTIONS = "transpose", "header", "skip_rows", "separator", "sheet", "encoding"
_CHOICES = {
    "decimal": DecimalMark,
    "date_order": DateOrder,
    "percent": PlainPercent,
    "duration_unit": DurationUnit,
}


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _checked(name: str, value: Any) -> Any:
    if name in _CHOICES:
        return check_choice(value, choices_of(_CHOICES[name]), name)
    if name == "fold_by" and not isinstance(value, str):
        raise OptionError("fold_by is a column's name or an expression, such as 'event % 2'.")
    if name == "skip_rows":
        return Setting(name, "", least=0, negative="refused").check(value, name)
    if name == "separator":
        value = {"tab": "\t", "\\t": "\t", "space": " "}.get(value, value)
        if not re.fullmatch(r"[\t -!#-~]", value):
            raise OptionError("The separator must be one ASCII character, tab or space.")
    try:
        if name == "encoding":
            "".encode(codecs.lookup(value).name)
        elif name == "time_zone":
            import zoneinfo

            return zoneinfo.ZoneInfo(value).key
    except LookupError, ValueError, OSError:
        example = "cp1252" if name == "encoding" else "UTC or Europe/Paris"
        what = name.replace("_", " ")
        raise OptionError(f"There is no {what} {value!r}. Name one such as {example}.") from None
    return value


class ReadingValues(TypedDict, total=False):
    """`Reading` as keyword arguments, without `weight` and `group`, which also take arrays."""

    target: Choice | Sequence[Choice]
    features: Choice | Sequence[Choice]
    ignore: Choice | Sequence[Choice]
    categorical: Choice | Sequence[Choice]
    numeric: Choice | Sequence[Choice]
    time: Choice | Sequence[Choice]
    spectator: Choice | Sequence[Choice]
    fold_by: str
    define: str | Sequence[str] | Mapping[str, str]
    cut: str | Sequence[str]
    training_cut: bool
    missing: str | float | Sequence[str | float]
    not_missing: str | Sequence[str]
    decimal: DecimalMark
    percent: PlainPercent
    date_order: DateOrder
    time_zone: str
    duration_unit: DurationUnit
    exact_spelling: bool
    transpose: bool
    header: bool
    skip_rows: int
    all_rows: bool
    separator: str
    sheet: str
    encoding: str


class TrainingValues(OptionValues, ReadingValues, total=False):
    """The keywords of `rfcli.train`."""


def file_names(data: DataFiles | None) -> list[Any]:
    return [sample.path for sample in data.files()] if isinstance(data, Samples) else [data]
