"""Values that record the arithmetic done on them, so that an export can follow `Output.finish`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


def _operator(sign: str, is_reflected: bool = False) -> Callable[[Term, Any], Term]:
    def apply(self: Term, other: Any) -> Term:
        other = other if isinstance(other, Term) else float(other)
        return self.combine(sign, other, self) if is_reflected else self.combine(sign, self, other)

    return apply


@dataclass(frozen=True)
class Term:
    """A table of (rows, columns) in the exported program."""

    text: str  # its name or expression there
    n_columns: int
    combine: Callable[[str, Any, Any], Term]  # a sign, and two terms or a term and a number

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)


def widest(*operands: Any) -> int:
    return max(operand.n_columns for operand in operands if isinstance(operand, Term))
