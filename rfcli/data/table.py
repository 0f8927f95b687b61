"""A table as a reader hands it over: named columns, not yet interpreted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.data.spelling import name_key
from rfcli.errors import DataError, quoted, suggest
from rfcli.reading import DecimalMark

Column: TypeAlias = Any  # a pyarrow.Array
LINES_PER_PART = 1 << 40


@dataclass(frozen=True)
class Table:
    source: str
    names: list[str]
    columns: list[Column]
    lines: NDArray[np.int64]  # where each row stands in the source
    unit: str = "line"  # what `lines` counts
    is_named: bool = True  # if not, the names are made up
    targets: tuple[int, ...] = ()  # where the format itself puts them
    declared: Schema | None = None  # what an @ header says
    is_sparse: bool = False  # a column that it lacks is all zeros
    # The marks that text in this table may use for decimals, and whether its cells have shown that.
    decimal_marks: frozenset[DecimalMark] = frozenset(["."])
    shows_marks: bool = True
    n_empty_rows: int = 0  # that were left out
    notes: list[str] = field(default_factory=list)
    # Columns that are no features unless the user chooses them, each with the reason.
    suspects: dict[str, str] = field(default_factory=dict)
    # If it joins several sources: their names. The high bits of `lines` then pick one.
    parts: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int, column: int | None = None) -> str:
        part, line = divmod(int(self.lines[row]), LINES_PER_PART)
        where = f"{self.parts[part] if self.parts else self.source}, {self.unit} {line}"
        return where if column is None else f"{where}, column {quoted(self.names[column])}"

    def rows(self, chosen: NDArray[np.bool_]) -> "Table":
        if chosen.all():
            return self
        mask = pa.array(chosen)
        return replace(
            self, columns=[c.filter(mask) for c in self.columns], lines=self.lines[chosen]
        )

    @staticmethod
    def join(blocks: Iterable["Table"]) -> "Table":
        """A reader gives at least one block. A sparse table's last has the most columns."""
        parts = list(blocks)
        if len(parts) == 1:
            return parts[0]
        columns = [
            pa.concat_arrays(
                [
                    part.columns[i] if i < len(part.columns) else pa.repeat(0.0, len(part))
                    for part in parts
                ]
            )
            for i in range(len(parts[-1].columns))
        ]
        return replace(
            parts[-1], columns=columns, lines=np.concatenate([part.lines for part in parts])
        )

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        """Exact names, and looser keys marked with a leading NUL."""
        places = defaultdict(list)
        for place, name in enumerate(self.names):
            places[name].append(place)
            places["\0" + name_key(name)].append(place)
        return places

    def named(self, name: str) -> int | None:
        """The column with this name or, failing that, with a name that differs only slightly."""
        found = self._by_name.get(name) or self._by_name.get("\0" + name_key(name), [])
        if len(found) > 1:
            positions = " and ".join(str(place + 1) for place in found[:2])
            raise DataError(
                f"{self.source}: columns {positions} are both named {quoted(name)}. Rename one."
            )
        return found[0] if found else None

    def find(self, choices: Sequence[str | int], by_pattern: bool = True) -> list[int]:
        """The columns that a user chose: by name, by position from 1, by a pattern with *, or as
        a list with commas."""
        places: list[int] = []
        for choice in choices:
            if isinstance(choice, str) and (place := self.named(choice)) is not None:
                places.append(place)
            elif isinstance(choice, str) and "," in choice:
                places += self.find([part.strip() for part in choice.split(",")], by_pattern)
            elif isinstance(choice, str) and (matches := self._matching(choice)):
                places += matches if by_pattern else []
            else:
                places.append(self._at_position(str(choice)))
        return list(dict.fromkeys(places))

    def find_one(self, choice: str | int | None) -> int | None:
        return None if choice is None else self.find([choice])[0]

    def _matching(self, pattern: str) -> list[int]:
        pattern = pattern.lower().replace("[", "[[]").replace("?", "[?]")  # only * is special
        return [
            place for place, name in enumerate(self.names) if fnmatchcase(name.lower(), pattern)
        ]

    def _at_position(self, text: str) -> int:
        width = len(self.names)
        if not text.removeprefix("-").isdecimal():
            hint = (
                suggest(text, self.names)
                if self.is_named
                else "It seems to have no header, so give a position, or pass --header."
            )
            if self.unit == "entry" and re.search(r"[*+/()\[.]", text):
                hint = "Formulas, leaf lists and arrays of varying length are not read."
            raise DataError(f"{self.source} has no column {quoted(text)}. {hint}")
        if not 1 <= abs(position := int(text[:20])) <= width:
            raise DataError(
                f"{self.source} has no column {position}. Positions run from 1 to {width}, and -1"
                " is the last."
            )
        return position - 1 if position > 0 else width + position
