"""Read a long run of XML tags whose attributes hold numbers, as the original's trees do.

An XML library takes several times as long to make an object of each.
"""

from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.memory import Bytes, Ints, Longs

_OPEN, _CLOSE, _SLASH, _EQUALS, _QUOTE, _APOSTROPHE = b"<>/=\"'"
_SPACE, _NEWLINE, _UNDERSCORE, _ZERO, _NINE, _LOWER_A = b" \n_09a"
_FACTOR, _MASK = 1_000_003, 2**42 - 1


def name_code(name: str) -> int:
    """As `scan_tags` gives it."""
    code = 0
    for byte in name.encode():
        code = code * _FACTOR + byte & _MASK
    return code


@inline
def _skip_spaces(text: Bytes, at: int) -> int:
    while 0 < text[at] <= _SPACE:
        at += 1
    return at


@inline
def _read_name(text: Bytes, at: int, code: int) -> tuple[int, int, int]:
    """Its end, `code` with its letters added, and the number that its digits make."""
    number = 0
    while text[at] > _CLOSE or _ZERO <= text[at] <= _NINE:
        if text[at] > _CLOSE:
            code = code * _FACTOR + text[at] & _MASK
        else:
            number = min(number * 10 + text[at] - _ZERO, 2**31 - 1)
        at += 1
    return at, code, number


@kernel
def scan_tags(text: Bytes, names: Longs, numbers: Ints, values: Bytes) -> tuple[int, int, int]:
    """List each start tag and each attribute of `text`, which ends in a zero byte.

    Each gets the code of its name, the number in that name, and a line of `values`, where
    underscores become spaces. A tag's name starts with <. A value that is a word counts as the rest
    of the name. Return how far `text` was well formed, and the sizes of `names` and `values`.
    """
    at = count = size = 0
    while True:
        at = _skip_spaces(text, at)
        if text[at] != _OPEN:
            return at, count, size
        if text[at + 1] == _SLASH:
            at = _read_name(text, at + 2, 0)[0]
        else:
            at, names[count], numbers[count] = _read_name(text, at + 1, _OPEN)
            values[size], count, size = _NEWLINE, count + 1, size + 1
        at = _skip_spaces(text, at)
        while text[at] > _CLOSE:
            start = at
            at, names[count], numbers[count] = _read_name(text, at, 0)
            at = _skip_spaces(text, at)
            if text[at] != _EQUALS:
                return start, count, size
            at = _skip_spaces(text, at + 1)
            quote = text[at]
            if quote != _QUOTE and quote != _APOSTROPHE:
                return start, count, size
            at += 1
            if text[at] >= _LOWER_A:
                at, names[count], _ = _read_name(text, at, names[count])
            while text[at] != quote:
                if text[at] == 0 or text[at] == _OPEN:
                    return start, count, size
                values[size] = _SPACE if text[at] == _UNDERSCORE else max(text[at], _SPACE)
                at, size = at + 1, size + 1
            values[size], count, size = _NEWLINE, count + 1, size + 1
            at = _skip_spaces(text, at + 1)
        at += text[at] == _SLASH
        if text[at] != _CLOSE:
            return max(at - 1, 0), count, size
        at += 1
