"""What the operators do to their operands' values."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rfcli.errors import OptionError
from rfcli.tables.expressions.functions import DIVISION, Function
from rfcli.tables.spelling import category_key, category_keys

EXACT_LIMIT = 2**53  # float64 holds every whole number below this


class Values(NamedTuple):
    """Each field has one entry for each row or element, or a single one for all."""

    # float64, with NaN for a missing cell; or Python's integers, where float64 would round them;
    # or words, with "" for a missing cell
    cells: Any
    # An element that the event does not have. As in ROOT, whatever uses one is lacking too.
    is_lacking: Any = np.False_
    is_stand_in: Any = np.False_  # it rests on ROOT's number for something undefined, such as 1/0

    @property
    def are_words(self) -> bool:
        return bool(self.cells.dtype.kind == "U")

    @property
    def are_exact(self) -> bool:
        return bool(self.cells.dtype.kind == "O")

    @property
    def floats(self) -> Any:
        if self.are_words:
            raise OptionError("words are used as numbers. They take only == and !=.")
        return self.cells.astype(np.float64, copy=False)

    @property
    def is_missing(self) -> Any:
        return self.is_lacking | (self.cells == "" if self.are_words else np.isnan(self.floats))

    @property
    def is_true(self) -> Any:
        return np.abs(self.floats) > 0


def result(cells: Any, *operands: Values) -> Values:
    def any_of(field: str) -> Any:
        return functools.reduce(np.logical_or, (getattr(o, field) for o in operands), np.False_)

    return Values(np.asarray(cells), any_of("is_lacking"), any_of("is_stand_in"))


def whole_numbers(numbers: Any) -> Any:
    """As float64 if that holds them all."""
    numbers = np.asarray(numbers, object) if isinstance(numbers, int) else np.asarray(numbers)
    is_small = not numbers.size or -EXACT_LIMIT < numbers.min() <= numbers.max() < EXACT_LIMIT
    return numbers.astype(np.float64 if is_small else object)


def call(function: Function, *operands: Values) -> Values:
    arguments = [operand.floats for operand in operands]
    found = result(function.apply(*arguments), *operands)
    if function.is_undefined is None:
        return found
    is_undefined = function.is_undefined(*arguments) & ~np.isnan(arguments[0])
    cells = np.where(is_undefined, function.stand_in(*arguments), found.cells)
    return Values(cells, found.is_lacking, found.is_stand_in | is_undefined)


def _remainder(dividend: Any, divisor: Any) -> Any:
    """With the dividend's sign, as in C."""
    return abs(dividend) % abs(divisor) * (1 - 2 * (dividend < 0))


_OF_FLOATS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OF_INTEGERS: dict[str, Callable[[Any, Any], Any]] = {
    "%": _remainder,
    "&": operator.and_,
    "|": operator.or_,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_MOST_BITS = 256  # so that a chain of products cannot fill the memory


def operate(sign: str, left: Values, right: Values) -> Values:
    if sign in ("&&", "||"):
        return _logical(sign == "||", left, right)
    if sign in ("/", "^"):
        return call(DIVISION if sign == "/" else Function(2, np.power), left, right)
    is_exact = (left.are_exact or right.are_exact) and _is_whole(left) and _is_whole(right)
    if sign in _OF_INTEGERS or is_exact:
        return _on_integers(sign, left, right)
    cells = _OF_FLOATS[sign](left.floats, right.floats)
    if sign not in "+-*":
        cells = np.where(np.isnan(left.floats) | np.isnan(right.floats), np.nan, cells)
    return result(cells, left, right)


def _is_whole(values: Values) -> bool:
    size = np.abs(values.floats)
    return values.are_exact or not ((size >= EXACT_LIMIT) | (size % 1 > 0)).any()


def _on_integers(sign: str, left: Values, right: Values) -> Values:
    """Fractions are cut off, as in ROOT."""
    is_unknown = left.is_lacking | right.is_lacking | np.isnan(left.floats) | np.isnan(right.floats)
    if sign in ("%", "<<", ">>"):
        size = np.trunc(right.floats)
        is_unknown = is_unknown | (size == 0 if sign == "%" else (size < 0) | (size > 63))
    is_exact = left.are_exact or right.are_exact or sign == "<<"
    operands = []
    for operand in left, right:
        cells = np.atleast_1d(np.where(is_unknown, 1, operand.cells))
        if not operand.are_exact:
            if (np.abs(cells) >= EXACT_LIMIT).any():
                raise OptionError(
                    f"{sign} meets a number of 2^53 or more, whose last digits are lost. Store the"
                    " column as integers, and do not divide it."
                )
            cells = cells.astype(np.int64)
        operands.append(cells.astype(object) if is_exact else cells)
    found = whole_numbers(
        (_OF_INTEGERS | _OF_FLOATS)[sign](*operands).reshape(
            np.shape(is_unknown) or np.broadcast(left.cells, right.cells).shape
        )
    )
    if found.dtype != object:
        return result(np.where(is_unknown, np.nan, found), left, right)
    if int(np.max(np.abs(found))).bit_length() > _MOST_BITS:
        raise OptionError(f"a whole number has over {_MOST_BITS} bits.")
    return result(found, left, right, Values(found, is_unknown))


def _logical(is_or: bool, left: Values, right: Values) -> Values:
    """One operand can settle it although the other is a missing cell."""
    left_settles, right_settles = (
        side.is_true if is_or else side.floats == 0 for side in (left, right)
    )
    is_unknown = np.isnan(left.floats) | np.isnan(right.floats)
    cells = np.where(
        left_settles | right_settles, float(is_or), np.where(is_unknown, np.nan, not is_or)
    )
    is_stand_in = left.is_stand_in | (right.is_stand_in & ~left_settles)
    return Values(cells, left.is_lacking | right.is_lacking, is_stand_in)


def same_words(left: Values, right: Values, exact_spelling: bool) -> Values:
    """By the rule that makes one category of several spellings."""
    if not (left.are_words and right.are_words):
        raise OptionError("words are compared with numbers.")
    sides = np.broadcast_arrays(left.cells, right.cells)
    words, codes = np.unique(sides, return_inverse=True)
    if not exact_spelling:
        # A column may well hold one word, whose spelling the expression varies.
        spelt = [word for word in words.tolist() if word]
        keys = category_keys(spelt) if len(spelt) > 2 else list(map(category_key, spelt))
        codes = np.unique([""] * (len(words) - len(keys)) + keys, return_inverse=True)[1][codes]
    is_missing = (sides[0] == "") | (sides[1] == "")
    return result(np.where(is_missing, np.nan, codes[0] == codes[1]), left, right)


def choose(condition: Values, first: Values, second: Values) -> Values:
    is_true, is_unknown = condition.is_true, np.isnan(condition.floats)
    found = result(where(is_true, first, second), condition, first, second)
    is_stand_in = condition.is_stand_in | np.where(is_true, first.is_stand_in, second.is_stand_in)
    if found.are_exact:
        return Values(found.cells, found.is_lacking | is_unknown, is_stand_in)
    cells = np.where(is_unknown, "" if found.are_words else np.nan, found.cells)
    return Values(cells, found.is_lacking, is_stand_in)


def where(is_first: Any, first: Values, second: Values) -> Any:
    """Cells of one type."""
    if first.are_words != second.are_words:
        raise OptionError("one choice gives words, and the other numbers.")
    if first.are_words:
        return np.where(is_first, first.cells, second.cells)
    if first.are_exact or second.are_exact:
        zero = Values(np.array(0, object))
        exact = [operate("+", side, zero) for side in (first, second)]
        if not any(np.isnan(side.floats).any() or not _is_whole(side) for side in exact):
            as_integers = np.frompyfunc(int, 1, 1)
            return np.asarray(as_integers(np.where(is_first, *(s.cells for s in exact))), object)
    return np.where(is_first, first.floats, second.floats)
