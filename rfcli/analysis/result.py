"""What every analysis returns."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Result:
    """`result[name]` gives a column of the table, or else a figure of the summary."""

    analysis: str
    summary: dict[str, Any]  # JSON values
    table: dict[str, NDArray[Any]]  # columns of equal length
    details: dict[str, Any] = field(default_factory=dict, repr=False)  # what only its plot needs

    def __getitem__(self, name: str) -> Any:
        return self.table[name] if name in self.table else self.summary[name]
