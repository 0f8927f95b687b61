"""What a reader is told about the use that its table will have."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from rfcli.settings.options import TaskName
from rfcli.settings.reading import Choice, Reading

if TYPE_CHECKING:
    from rfcli.tables.table import Names, Table

USUAL_TARGET_NAMES = "target", "label", "class", "y"


class Derives(Protocol):
    """Computes expressions. A sample's `factor` is one more, which becomes a column of weights."""

    def inputs(self, names: Names, factor: str | None) -> set[str]:
        """The columns and arrays that it needs."""

    def apply(self, table: Table, factor: str | None = None) -> Table:
        """With the new columns, and without the rows that fail the cuts."""


@dataclass(frozen=True)
class Wanted:
    reading: Reading
    task: TaskName | None = None
    # A model's columns, if it knows them by name. They help to find the header, and a reader may
    # leave columns empty that are neither among them, nor chosen by the user, nor `extra`.
    features: Sequence[str] = ()
    roles: Sequence[str] = ()  # its targets, weights and groups
    weights: Sequence[str] = ()
    extra: Sequence[Choice] = ()
    goes_by_position: bool = False  # the model has no names, so a header is unlikely
    missing: Sequence[str] = ()  # the model's markers
    # The column that samples get for their class, and its values for background and signal.
    sample_target: str = "label"
    sample_labels: Sequence[Any] = (0, 1)
    only_to_predict: bool = False  # so the rows need no targets
    deriver: Derives | None = None
    factor: str | None = None  # of the sample that is being read

    @property
    def header_names(self) -> list[str]:
        """A row that has one of these is the header."""
        reading = self.reading
        chosen = (*reading.target, *reading.features, *reading.ignore)
        names = [c for c in chosen if isinstance(c, str) and not c.lstrip("-").isdigit()]
        return [*names, *self.features]


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(1, count + 1))
