"""What every analysis returns."""

from collections import ChainMap
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Result:
    """`result[name]` looks in the table, then in the summary, then in the details."""

    analysis: str
    summary: dict[str, Any]  # JSON values
    table: dict[str, NDArray[Any]]  # columns of equal length
    details: dict[str, Any] = field(default_factory=dict, repr=False)  # mostly for its plot

    def __getitem__(self, name: str) -> Any:
        return ChainMap[str, Any](self.table, self.summary, self.details)[name]
