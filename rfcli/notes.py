"""What rfcli tells its user, as values that each interface words for itself."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple


class Option(NamedTuple):
    """A setting that a message names: a flag on the command line, and a keyword in Python."""

    name: str
    value: object = None


type Part = str | Option


def as_keyword(option: Option) -> str:
    return f"{option.name}={'' if option.value is None else repr(option.value)}"


def worded(parts: Iterable[object], spell: Callable[[Option], str] = as_keyword) -> str:
    return "".join(spell(part) if isinstance(part, Option) else str(part) for part in parts)


def quoted(text: str) -> str:
    """Users' text for a message: short, and without control characters."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def listed(items: Sequence[str], most: int = 30) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


class Note:
    """Something that was decided about the data. A note is also the `msg` of its log record."""

    level: ClassVar[int] = logging.WARNING

    def parts(self) -> Sequence[Part]:
        raise NotImplementedError

    def __str__(self) -> str:
        return worded(self.parts())


@dataclass(frozen=True, init=False)
class Remark(Note):
    """A sentence that may name options."""

    words: tuple[Part, ...]

    def __init__(self, *words: Part) -> None:
        object.__setattr__(self, "words", words)

    def parts(self) -> Sequence[Part]:
        return self.words


@dataclass(frozen=True)
class TargetNote(Note):
    level = logging.INFO
    names: tuple[str, ...]
    class_counts: tuple[tuple[str, int], ...]  # of one column of labels
    has_several_labels: bool = False

    def parts(self) -> Sequence[Part]:
        classes = listed([f"{label} ({count})" for label, count in self.class_counts])
        other = "each a column of labels" if self.has_several_labels else "regression"
        return [f"target: {listed(self.names)}; ", f"classes {classes}" if classes else other]


class ColumnCounts(NamedTuple):
    name: str
    n_categories: int
    n_missing: int

    def __str__(self) -> str:
        counts = {"values": self.n_categories, "missing": self.n_missing}
        facts = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        return f"{self.name} ({facts})" if facts else self.name


@dataclass(frozen=True)
class FeaturesNote(Note):
    """The features of one kind."""

    level = logging.INFO
    kind: str
    columns: tuple[ColumnCounts, ...]

    def parts(self) -> Sequence[Part]:
        title = "categories" if self.kind == "category" else f"{self.kind}s"
        return [f"{title}: {listed(list(map(str, self.columns)), 20)}"]


@dataclass(frozen=True)
class ColumnsLeftOut(Note):
    reasons: tuple[tuple[str, str], ...]  # each column's name, and why

    def parts(self) -> Sequence[Part]:
        return [f"left out: {listed([f'{name} ({why})' for name, why in self.reasons], 100)}"]


@dataclass(frozen=True)
class RowsLeftOut(Note):
    count: int
    reason: str  # it follows "row(s)"
    first: str  # where the first one stands
    keep_with: Option | None = None

    def parts(self) -> Sequence[Part]:
        text = f"left out: {self.count} row(s) {self.reason}, the first at {self.first}"
        return [text, "; ", self.keep_with, " keeps them"] if self.keep_with else [text]


@dataclass(frozen=True)
class RowsCut(Note):
    level = logging.INFO
    n_kept: int
    n_rows: int

    def parts(self) -> Sequence[Part]:
        return [f"cuts: {self.n_kept} of {self.n_rows} rows pass"]
