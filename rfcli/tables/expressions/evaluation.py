"""Compute an expression for all rows of a table at once.

A column may hold an array for each event. Inside Sum$ and its like, the expression is computed for
each *instance*: for an event, so many as its shortest array has elements.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import OptionError, suggest
from rfcli.tables.expressions import arithmetic
from rfcli.tables.expressions.arithmetic import Values, result
from rfcli.tables.expressions.functions import DATE_PARTS, FUNCTIONS, date_part
from rfcli.tables.expressions.syntax import COMPARISONS, Node

_REDUCTIONS = {"sum$": 1, "min$": 1, "max$": 1, "length$": 1, "minif$": 2, "maxif$": 2}
_N_ARGUMENTS = {
    **{name: function.n_arguments for name, function in FUNCTIONS.items()},
    **dict.fromkeys([*DATE_PARTS, "isnan", "tmath::isnan", "std::isnan"], 1),
    **_REDUCTIONS,
    "alt$": 2,
}
CONSTANTS = {"pi": np.pi, "true": 1.0, "kTRUE": 1.0, "false": 0.0, "kFALSE": 0.0}
COUNTERS = "Entry$", "Iteration$"
# A plain number passes for the seconds since 1970 from here on, which is in 1973.
_FEWEST_SECONDS = 1e8


class Columns(Protocol):
    """Where an expression finds its names."""

    n_rows: int
    first_row: int  # the number of the first, from 0 in its file
    exact_spelling: bool

    def is_array(self, name: str) -> bool: ...
    def starts(self, name: str) -> NDArray[np.int64]:
        """Of each event's elements among an array's values, and then their end."""

    def values(self, name: str, as_words: bool) -> Values: ...
    def kind(self, name: str) -> str:
        """As which kind of feature its values were read."""

    def time_zone(self, name: str) -> str | None: ...


def check_call(node: Node) -> None:
    if (expected := _N_ARGUMENTS.get(node.value.lower())) is None:
        hint = suggest(node.value, [name for name in _N_ARGUMENTS if "::" not in name])
        raise OptionError(f"there is no function {node.value}. {hint}")
    if len(node.operands) != expected:
        raise OptionError(f"{node.value} takes {expected} argument(s).")


def names_in(node: Node) -> Iterator[str]:
    if node.kind in ("column", "element") and node.value not in COUNTERS:
        yield node.value
    for operand in node.operands:
        yield from names_in(operand)


def looped_arrays(node: Node, is_array: Any, with_optional: bool = True) -> list[str]:
    """The arrays without an index that no reduction inside the node takes. One that `Alt$` stands
    in for is optional."""
    called = node.value.lower() if node.kind == "call" else None
    if node.kind == "column" or called in _REDUCTIONS:
        return [node.value] if node.kind == "column" and is_array(node.value) else []
    operands = node.operands[called == "alt$" and not with_optional :]
    return [name for each in operands for name in looped_arrays(each, is_array, with_optional)]


def evaluate(node: Node, columns: Columns) -> Values:
    """With an entry for each row."""
    with np.errstate(all="ignore"):
        found = _Evaluator(columns).values(node)
    return Values(*(np.broadcast_to(field, columns.n_rows) for field in found))


class _Evaluator(NamedTuple):
    columns: Columns
    # Inside a reduction: each instance's event, and its number there.
    event: NDArray[np.intp] | None = None
    instance: Any = 0

    def values(self, node: Node, as_words: bool = False) -> Values:
        kind, operands = node.kind, node.operands
        if kind == "text" or (kind == "number" and operands and as_words):  # a date is both
            return Values(np.array((operands[0] if operands else node).value))
        if kind == "number":
            is_whole = isinstance(node.value, int)
            return Values(
                arithmetic.whole_numbers(node.value) if is_whole else np.array(node.value)
            )
        if kind in ("column", "element"):
            return self._column(node, as_words)
        if kind == "call":
            return self._call(node.value.lower(), node)
        if kind in ("==", "!="):
            return self._equality(kind, *operands)
        found = [self.values(operand) for operand in operands]
        if kind == "?:":
            return arithmetic.choose(*found)
        if kind in ("sign", "!"):
            zero = Values(np.array(0.0))
            return arithmetic.operate("-" if kind == "sign" else "==", zero, *found)
        if kind in COMPARISONS:
            self._check_dates(operands, found)
        return arithmetic.operate(kind, *found)

    def _equality(self, sign: str, *operands: Node) -> Values:
        has_text = any(operand.kind == "text" for operand in operands)
        left, right = (self.values(operand, has_text) for operand in operands)
        if not (left.are_words or right.are_words):
            self._check_dates(operands, [left, right])
            return arithmetic.operate(sign, left, right)
        left, right = (
            self.values(operand, True) if operand.kind in ("column", "number") else found
            for operand, found in zip(operands, (left, right), strict=True)
        )
        same = arithmetic.same_words(left, right, self.columns.exact_spelling)
        return same if sign == "==" else same._replace(cells=np.asarray(1 - same.cells))

    def _check_dates(self, sides: Sequence[Node], found: Sequence[Values]) -> None:
        """Without quotes, 2024-07-01 is a difference, and every date is later than that."""
        for side, other, values in zip(sides, sides[::-1], found[::-1], strict=True):
            is_date = side.kind == "column" and self.columns.kind(side.value) == "date"
            is_quoted_date = other.kind == "number" and other.operands
            is_constant = not (is_quoted_date or any(names_in(other)))
            if is_date and is_constant and (values.are_words or _are_small(values)):
                raise OptionError(
                    f'{side.value} holds dates. Write a date in quotes, as in "2024-07-01".'
                )

    def _for_instances(self, per_event: Values) -> Values:
        if self.event is None:
            return per_event
        return Values(*(field[self.event] if np.ndim(field) else field for field in per_event))

    def _column(self, node: Node, as_words: bool) -> Values:
        columns, name = self.columns, node.value
        if name == "Iteration$":
            return Values(np.asarray(self.instance, np.float64))
        if name == "Entry$":
            return self._for_instances(Values(np.arange(columns.n_rows) + 1.0 * columns.first_row))
        if not columns.is_array(name):
            if node.kind == "element":
                raise OptionError(f"{name} has one value in each row, and takes no index.")
            return self._for_instances(columns.values(name, as_words))
        index = (
            self.values(node.operands[0]) if node.operands else Values(np.asarray(self.instance))
        )
        starts, elements = columns.starts(name), columns.values(name, as_words)
        firsts, lengths, _ = self._for_instances(Values(starts[:-1], np.diff(starts)))
        place = np.trunc(index.floats)
        is_there = (place >= 0) & (place < lengths) & ~index.is_lacking
        if not len(elements.cells):
            return Values(np.zeros(len(firsts), elements.cells.dtype), np.True_)
        places = np.where(is_there, firsts + place, 0).astype(np.intp)
        is_lacking = ~is_there | np.broadcast_to(elements.is_lacking, starts[-1])[places]
        return Values(elements.cells[places], is_lacking, index.is_stand_in)

    def _call(self, name: str, node: Node) -> Values:
        if name in _REDUCTIONS:
            return self._for_instances(_reduce(name, node, self.columns))
        arguments = [self.values(operand) for operand in node.operands]
        if name == "alt$":
            first, second = arguments
            is_kept = ~first.is_missing
            marks = (np.where(is_kept, a, b) for a, b in zip(first[1:], second[1:], strict=True))
            return Values(arithmetic.where(is_kept, first, second), *marks)
        if name.endswith("isnan"):
            return Values(np.asarray(arguments[0].is_missing, np.float64))
        if name in DATE_PARTS:
            if {*map(self.columns.kind, names_in(node))} == {"number"} and _are_small(arguments[0]):
                raise OptionError(f"{node.value} takes dates, and these are plain numbers.")
            zone = next(filter(None, map(self.columns.time_zone, names_in(node))), None)
            return result(date_part(name, arguments[0].floats, zone), *arguments)
        short = name.rpartition(":")[2]
        if short in ("int", "abs", "fabs") and arguments[0].are_exact:
            cells = arguments[0].cells
            return result(
                np.asarray(cells if short == "int" else np.abs(cells), object), *arguments
            )
        return arithmetic.call(FUNCTIONS[name], *arguments)


def _are_small(values: Values) -> bool:
    sizes = np.abs(values.floats)
    return bool((sizes < _FEWEST_SECONDS).any() and not (sizes >= _FEWEST_SECONDS).any())


def _reduce(name: str, node: Node, columns: Columns) -> Values:
    """As in ROOT, instances that lack an element do not count, and of none the result is 0."""
    inner, n_rows = node._replace(kind="operands"), columns.n_rows
    arrays = looped_arrays(inner, columns.is_array, with_optional=False)
    lengths = [np.diff(columns.starts(array)) for array in dict.fromkeys(arrays)]
    counts = np.min(lengths, axis=0) if lengths else np.ones(n_rows, np.intp)
    event = np.repeat(np.arange(n_rows), counts)
    instance = np.arange(len(event)) - np.repeat(np.cumsum(counts) - counts, counts)
    found = list(map(_Evaluator(columns, event, instance).values, node.operands))
    joint = result(found[0].cells, *found)
    is_counted = np.broadcast_to(
        ~joint.is_lacking & (found[1].is_true if found[1:] else True), len(event)
    )
    event = event[is_counted]
    is_stand_in = (
        np.bincount(event, np.broadcast_to(joint.is_stand_in, len(is_counted))[is_counted], n_rows)
        > 0
    )
    if name == "length$":
        return Values(np.bincount(event, None, n_rows).astype(np.float64))
    numbers = np.broadcast_to(joint.floats, len(is_counted))[is_counted]
    if name == "sum$":
        return Values(
            np.bincount(event, numbers, n_rows).astype(np.float64), np.False_, is_stand_in
        )
    extremes, firsts = np.zeros(n_rows), np.flatnonzero(np.diff(event, prepend=-1))
    extremes[event[firsts]] = (np.minimum if "min" in name else np.maximum).reduceat(
        numbers, firsts
    )
    return Values(extremes, np.False_, is_stand_in)
