"""What a user can say about a data file. Each field is a flag and an API keyword."""

import codecs
import dataclasses
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, get_args

from rfcli.errors import OptionError
from rfcli.files import PathLike, list_parts
from rfcli.options import OptionValues
from rfcli.setting import check_choice

DateOrder: TypeAlias = Literal["dmy", "mdy"]
DecimalMark: TypeAlias = Literal[".", ","]
Choice: TypeAlias = str | int  # a column's name, or its position from 1


@dataclass(frozen=True)
class Samples:
    """Signal and background in files of their own, which get the labels 1 and 0."""

    signal: PathLike | Sequence[PathLike]
    background: PathLike | Sequence[PathLike]

    def files(self) -> list[tuple[PathLike, bool]]:
        """Each file, and whether it is signal."""
        found: list[tuple[PathLike, bool]] = []
        for given, is_signal in (self.signal, True), (self.background, False):
            paths: Any = given if isinstance(given, list | tuple) else [given]
            if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
                raise OptionError("Signal and background each need a file's name, or a list.")
            found += [(each, is_signal) for path in paths for each in list_parts(path)]
        return found


DataFiles: TypeAlias = PathLike | Samples
FILE_TYPES = str, os.PathLike, Samples


@dataclass(frozen=True)
class Reading:
    """What the user says about a data file. The rest is worked out from its content."""

    target: Sequence[Choice] = ()
    features: Sequence[Choice] = ()
    ignore: Sequence[Choice] = ()
    categorical: Sequence[Choice] = ()
    numeric: Sequence[Choice] = ()
    missing: Sequence[str | float] = ()
    weight: Choice | None = None
    group: Choice | None = None
    transpose: bool = False
    header: bool | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None
    encoding: str | None = None

    @property
    def chooses_columns(self) -> bool:
        lists = self.target, self.features, self.ignore, self.categorical, self.missing
        return any(lists) or self.weight is not None or self.group is not None

    @staticmethod
    def take_from(values: dict[str, Any]) -> "Reading":
        """Remove its fields from `values`, and check them. One choice may stand for a list."""
        given: dict[str, Any] = {}
        for field in dataclasses.fields(Reading):
            if (value := values.pop(field.name, None)) is not None:
                is_single = field.default == () and isinstance(value, str | int | float)
                given[field.name] = (
                    (value,) if is_single else tuple(value) if field.default == () else value
                )
        for name, kind in ("decimal", DecimalMark), ("date_order", DateOrder):
            if name in given:
                given[name] = check_choice(given[name], get_args(kind), name)
        if "separator" in given:
            given["separator"] = {"tab": "\t", "\\t": "\t", "space": " "}.get(
                given["separator"], given["separator"]
            )
            if not re.fullmatch(r"[\t -!#-~]", given["separator"]):
                raise OptionError("The separator must be one ASCII character, tab or space.")
        try:
            "".encode(codecs.lookup(given.get("encoding", "utf-8")).name)
        except LookupError:
            raise OptionError(f"There is no encoding {given['encoding']!r}.") from None
        return Reading(**given)


class ReadingValues(TypedDict, total=False):
    """`Reading` as keyword arguments, without `weight` and `group`, which also take arrays."""

    target: Choice | Sequence[Choice]
    features: Choice | Sequence[Choice]
    ignore: Choice | Sequence[Choice]
    categorical: Choice | Sequence[Choice]
    numeric: Choice | Sequence[Choice]
    missing: str | float | Sequence[str | float]
    transpose: bool
    header: bool
    separator: str
    decimal: DecimalMark
    date_order: DateOrder
    sheet: str
    encoding: str


class TrainingValues(OptionValues, ReadingValues, total=False):
    """The keywords of `rfcli.train`."""
