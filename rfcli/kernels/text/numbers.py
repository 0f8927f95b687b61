"""Read the numbers in lines of text.

Only plain decimals whose value one float64 operation gives exactly are converted here (Clinger,
1990). Every other word is set aside for the caller.
"""

import numpy as np

from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints

_NEWLINE, _SPACE, _COMMA, _SEMICOLON, _HASH = b"\n ,;#"
_ZERO, _NINE, _POINT, _MINUS, _PLUS, _LOWER_E, _UPPER_E = b"09.-+eE"
_MAX_DIGITS = 15
POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])


@inline
def _is_gap(byte: int) -> bool:
    return byte == _SPACE or 9 <= byte <= 13 or byte == _COMMA or byte == _SEMICOLON


@inline
def _read_digits(text: Bytes, at: int, number: int) -> tuple[int, int]:
    while _ZERO <= text[at] <= _NINE:
        number = (
            (number & (1 << 56) - 1) * 10 + text[at] - _ZERO
        )  # too long a run must not overflow
        at += 1
    return at, number


@inline
def _read_decimal(text: Bytes, start: int, powers: Floats) -> tuple[int, float]:
    """Where the plain decimal at `start` ends, and its value; NaN if there is none."""
    is_negative = text[start] == _MINUS
    first = start + (is_negative or text[start] == _PLUS)
    at, digits = _read_digits(text, first, 0)
    n_digits, exponent = at - first, 0
    if text[at] == _POINT:
        end, digits = _read_digits(text, at + 1, digits)
        exponent = at + 1 - end
        at, n_digits = end, n_digits - exponent
    if text[at] == _LOWER_E or text[at] == _UPPER_E:
        sign = text[at + 1]
        first = at + 1 + (sign == _MINUS or sign == _PLUS)
        at, written = _read_digits(text, first, 0)
        if not 0 < at - first <= 3:
            return at, np.nan
        exponent += -written if sign == _MINUS else written
    if not (0 < n_digits <= _MAX_DIGITS and abs(exponent) <= 22 and _is_gap(text[at])):
        return at, np.nan
    value = digits / powers[-exponent] if exponent < 0 else digits * powers[exponent]
    return at, -value if is_negative else value


@kernel
def scan_numbers(
    text: Bytes, size: int, powers: Floats, values: Floats, line_counts: Ints, set_aside: Bytes
) -> tuple[int, int, int]:
    """Read `text[:size]`, which ends in a newline. Lines that start with # count as empty.

    A word that is set aside leaves a NaN in `values`, and is copied, with a space after it.
    Return how much of `values`, `line_counts` and `set_aside` was filled.
    """
    at = n_values = n_lines = n_aside = line_start = 0
    while at < size:
        byte = text[at]
        if byte == _NEWLINE:
            line_counts[n_lines] = n_values - line_start
            at, n_lines, line_start = at + 1, n_lines + 1, n_values
        elif _is_gap(byte):
            at += 1
        elif byte == _HASH and n_values == line_start:
            while text[at] != _NEWLINE:
                at += 1
        else:
            end, value = _read_decimal(text, at, powers)
            values[n_values] = value
            n_values += 1
            if value == value:
                at = end + (text[end] == _SPACE)
                continue
            while not _is_gap(text[at]):
                set_aside[n_aside] = text[at]
                at, n_aside = at + 1, n_aside + 1
            set_aside[n_aside] = _SPACE
            n_aside += 1
    return n_values, n_lines, n_aside
