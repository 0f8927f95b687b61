"""A table as every reader hands it over: named, typed columns that are not yet interpreted."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rfcli.errors import DataError, log, suggest
from rfcli.notes import Note, Option, Part, Remark, listed, quoted
from rfcli.settings.options import TaskName
from rfcli.settings.reading import Choice
from rfcli.tables.columns import Column, concatenate, concatenate_each
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.spelling import clean, name_key, split_label, split_list
from rfcli.tables.wide_columns import WideColumns

LINES_PER_PART = 1 << 40
SAMPLE_FACTOR = "the sample's factor"  # the name of its column of weights


class Names:
    """The columns' names, and how a user's or a model's word finds one. Blocks share them."""

    def __init__(
        self,
        source: str,
        names: Iterable[str],
        are_given: bool = True,
        are_exact: bool = False,
        advice: Sequence[Part] = (),
        derived: Iterable[str] = (),
        arrays: Iterable[str] = (),
    ) -> None:
        """Unless they `are_given` by the source, they are made up. Those that `are_exact` match
        no other spelling. `advice` ends a message about a column that is not there.

        Those that are `derived` by an expression stand last, and have no position. `arrays` are
        branches that are no columns, and that an expression may use.
        """
        self.derived, self.arrays = frozenset(derived), frozenset(arrays)
        self.source, self.are_given, self.are_exact = source, are_given, are_exact
        self.advice = advice
        self.all = list(map(clean, names))
        self.repeated: list[str] = []
        self._reported: set[str] = set()
        self.places = {name: place for place, name in enumerate(self.all)}
        if len(self.places) < len(self.all):
            self._number_repeats()

    def _number_repeats(self) -> None:
        """As pandas does, so that a frame read from the same file has the same names."""
        counts: dict[str, int] = {}
        for place, name in enumerate(self.all):
            if name not in counts:
                counts[name] = 0
            else:
                self.repeated.append(name)
                while self.all[place] in self.places:
                    counts[name] += 1
                    self.all[place] = f"{name}.{counts[name]}"
            self.places[self.all[place]] = place

    @property
    def own(self) -> list[str]:
        """Those of the source itself."""
        return self.all[: len(self.all) - len(self.derived)]

    @property
    def notes(self) -> list[Note]:
        names = list(dict.fromkeys(self.repeated))
        text = f"several columns are named {listed(names)}; the later ones get .1, .2 and so on"
        return [Remark(text)] if names else []

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, name in enumerate(self.own):
            places[name_key(name)].append(place)
        return places

    def named(self, name: str, unless_among: Sequence[str] = ()) -> int | None:
        """The column with this name or, with a warning, the only one with nearly that name.

        A name in `unless_among` belongs to another column, and so stands for no other.
        """
        if (place := self.places.get(name)) is not None or self.are_exact:
            return place
        found = [i for i in self._by_key.get(name_key(name), ()) if self.all[i] not in unless_among]
        if len(found) > 1:
            both = " and ".join(quoted(self.all[place]) for place in found[:2])
            raise DataError(f"{self.source}: {quoted(name)} could be the columns {both}.")
        if found and name not in self._reported:
            self._reported.add(name)
            if len(self._reported) <= 5:
                other = quoted(self.all[found[0]])
                more = " More may follow without a warning." * (len(self._reported) == 5)
                log.warning(f"{self.source}: the column {other} is taken for {quoted(name)}.{more}")
        return found[0] if found else None

    def find(self, choices: Sequence[Choice], by_pattern: bool = True) -> list[int]:
        """The columns that a user chose: by name, by position from 1, by a pattern with *, or as
        a list with commas."""
        places: list[int] = []
        for choice in choices:
            if isinstance(choice, str) and (place := self.named(choice)) is not None:
                places.append(place)
            elif isinstance(choice, str) and len(parts := split_list(choice)) > 1:
                places += self.find(parts, by_pattern)
            elif (label := split_label(str(choice))[0]) in self.places and label != str(choice):
                places.append(self.places[label])
            elif isinstance(choice, str) and "*" in choice and (matches := self._matching(choice)):
                places += matches if by_pattern else []
            else:
                places.append(place := self._at_position(str(choice)))
                if self.places.get(str(choice), place) != place:
                    raise DataError(
                        f"{self.source}: {choice} is the name of one column, and the position of"
                        f" another. Give a name as text: '{choice}' or {quoted(self.all[place])}."
                    )
        return list(dict.fromkeys(places))

    def present(self, choices: Sequence[Choice]) -> list[int]:
        """Likewise, but a choice that is not there finds nothing."""
        places = []
        for choice in choices:
            is_list = isinstance(choice, str) and choice not in self.places
            for each in split_list(str(choice)) if is_list else [choice]:
                try:
                    places += self.find([each])
                except DataError:
                    continue
        return places

    def _matching(self, pattern: str) -> list[int]:
        pattern = pattern.lower().replace("[", "[[]").replace("?", "[?]")  # only * is special
        return [place for place, name in enumerate(self.all) if fnmatchcase(name.lower(), pattern)]

    def _at_position(self, text: str) -> int:
        width = len(self.own)
        if not text.removeprefix("-").isdecimal():
            hint: list[Part] = [suggest(text, self.all)]
            if self.all[:1] == ["column1"] and not self.are_given:
                hint = ["It seems to have no header, so give a position, or pass "]
                hint += [Option("header", True), "."]
            elif self.are_exact and "." in text:
                hint = ["Leaf lists and objects are not read."]
            raise self.error(f" has no column {quoted(text)}. ", *hint)
        if 1 <= abs(position := int(text[:20])) <= width:
            return position - 1 if position > 0 else width + position
        if text in self.places:  # a frame's column 2019
            return self.places[text]
        raise self.error(
            f" has no column {position}. Positions run from 1 to {width}, and -1 is the last."
        )

    def error(self, *parts: Part) -> DataError:
        """For a table that lacks what is asked of it. The parts follow its name."""
        return DataError(self.source, *parts, *self.advice)


class Derivation(NamedTuple):
    """What expressions have made of a table."""

    definitions: dict[str, str]  # each name's expression
    uses: dict[str, frozenset[str]]  # the columns and definitions that each name rests on
    inputs: dict[str, Any]  # how each column that they use was read, as a `Feature`
    is_kept: NDArray[np.bool_]  # for each row of the source: whether it has passed the cuts

    @staticmethod
    def join(parts: Sequence[Table]) -> Derivation | None:
        if not (found := [part.derivation for part in parts if part.derivation]):
            return None
        definitions, uses, inputs = dict[str, str](), dict[str, frozenset[str]](), dict[str, Any]()
        for each in found:
            definitions, uses, inputs = (
                definitions | each.definitions,
                uses | each.uses,
                inputs | each.inputs,
            )
        masks = [part.passed_cuts for part in parts]
        return Derivation(definitions, uses, inputs, np.concatenate(masks))


@dataclass(frozen=True)
class Table:
    names: Names
    columns: Sequence[Column]
    # Per column: whether the source has declared its type and its nulls. If not, it is still text.
    is_declared: list[bool]
    lines: NDArray[np.int64]  # where each row stands in the source
    unit: str = "line"  # what `lines` counts

    # What the format itself says about the columns' roles.
    targets: tuple[int, ...] = ()
    weights: tuple[int, ...] = ()
    task: TaskName | None = None
    n_classes: int = 0  # if not 0, the labels are places in a list of so many classes
    is_sparse: bool = False  # a column that it lacks is all zeros
    # Columns that are no features unless the user chooses them, each with the reason.
    suspects: dict[str, str] = field(default_factory=dict)

    # What a text file shows about its own spelling.
    separator: str | None = None
    conventions: frozenset[str] = frozenset()  # decimal marks and date orders

    notes: tuple[Note, ...] = ()
    n_empty_rows: int = 0  # that were left out
    # If it joins several sources: their names. The high bits of `lines` then pick one.
    parts: tuple[str, ...] = ()

    arrays: dict[str, Column] = field(default_factory=dict)  # of `names.arrays`, those in use
    derivation: Derivation | None = None
    class_order: tuple[str, ...] = ()  # of named samples

    @staticmethod
    def declared(
        names: Names, columns: list[Column], first_row: int = 1, unit: str = "row", **more: Any
    ) -> Table:
        """Of a source that has a type for each column."""
        lines = np.arange(len(columns[0]) if columns else 0) + first_row
        return Table(names, columns, [True] * len(columns), lines, unit, **more)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def source(self) -> str:
        return self.names.source

    @property
    def passed_cuts(self) -> NDArray[np.bool_]:
        """For each row of the source."""
        return self.derivation.is_kept if self.derivation else np.ones(len(self), bool)

    def row_place(self, row: int) -> str:
        part, line = divmod(int(self.lines[row]), LINES_PER_PART)
        return f"{self.parts[part]}, {self.unit} {line}" if self.parts else f"{self.unit} {line}"

    def place(self, row: int, column: int | None = None) -> str:
        where = self.row_place(row) if self.parts else f"{self.source}, {self.row_place(row)}"
        is_plain = self.names.all == [self.source]  # such as Python's y
        return (
            where
            if is_plain or column is None
            else f"{where}, column {quoted(self.names.all[column])}"
        )

    def rows(self, chosen: NDArray[np.bool_]) -> Table:
        if chosen.all():
            return self
        if isinstance(self.columns, SparseColumns | WideColumns):
            return replace(self, columns=self.columns.rows(chosen), lines=self.lines[chosen])
        mask = pa.array(chosen)
        return replace(
            self, columns=[c.filter(mask) for c in self.columns], lines=self.lines[chosen]
        )

    @staticmethod
    def join(blocks: Iterable[Table]) -> Table:
        """The blocks of one source. A reader gives at least one."""
        parts = list(blocks)
        if len(parts) == 1:
            return parts[0]
        widest = max(reversed(parts), key=lambda part: len(part.columns))
        columns: Sequence[Column]
        wide = [part.columns for part in parts if isinstance(part.columns, WideColumns)]
        if widest.is_sparse:
            columns = SparseColumns.join([part.columns for part in parts])
        elif len(wide) == len(parts):
            columns = WideColumns(concatenate([each.cells for each in wide]), len(widest.columns))
        else:
            pieces = list(zip(*(part.columns for part in parts), strict=True))
            parts = [replace(part, columns=()) for part in parts]
            columns = concatenate_each(pieces)
        return replace(
            widest,
            columns=columns,
            lines=np.concatenate([part.lines for part in parts]),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            n_empty_rows=sum(part.n_empty_rows for part in parts),
            derivation=Derivation.join(parts),
        )
