"""Read a long run of XML tags whose attributes hold numbers, as the original's trees do.

An XML library takes several times as long to make an object of each.
"""

from rfcli.kernels.runtime.jit import inline, kernel
from rfcli.kernels.runtime.memory import Bytes, Ints, Longs

_OPEN, _CLOSE, _SLASH, _EQUALS, _QUOTE, _APOSTROPHE = b"<>/=\"'"
_SPACE, _NEWLINE, _UNDERSCORE, _ZERO, _NINE, _LOWER_A = b" \n_09a"
_FACTOR, _MASK = 1_000_003, 2**42 - 1
_CLASS, _IS_ZERO = (int.from_bytes(word, "little") for word in (b"class", b'="0"'))
_ZERO_SHARES = 0  # the code of the empty name, for a run of those; its number is their count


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


@inline
def _skip_zero_shares(text: Bytes, at: int) -> tuple[int, int]:
    """Past attributes such as class7="0", which are most of a file with many classes. Also return
    their number."""
    count = 0
    while _eight_bytes(text, at) & 0xFFFFFFFFFF == _CLASS:
        end = at + 5
        while _ZERO <= text[end] <= _NINE:
            end += 1
        if _eight_bytes(text, end) & 0xFFFFFFFF != _IS_ZERO:
            break
        at, count = _skip_spaces(text, end + 4), count + 1
    return at, count


@inline
def _eight_bytes(text: Bytes, at: int) -> int:
    word = 0
    for place in range(8):
        word |= text[at + place] << 8 * place
    return word


@kernel
def scan_tags(text: Bytes, names: Longs, numbers: Ints, values: Bytes) -> tuple[int, int, int]:
    """List each start tag and each attribute of `text`, which ends in eight zero bytes.

    Each gets the code of its name, the number in that name, and a line of `values`, where
    underscores become spaces. A tag's name starts with <, and the text inside it is its value. An
    attribute's value that is a word counts as the rest of the name.

    Return how far `text` was well formed, and the sizes of `names` and `values`.
    """
    at = count = size = 0
    is_in_tag = False
    while True:
        at = _skip_spaces(text, at)
        if text[at] != _OPEN and is_in_tag:
            size -= 1
            while text[at] != _OPEN and text[at]:
                values[size], at, size = max(text[at], _SPACE), at + 1, size + 1
            values[size], size = _NEWLINE, size + 1
        if text[at] != _OPEN:
            return at, count, size
        is_in_tag = text[at + 1] != _SLASH
        if text[at + 1] == _SLASH:
            at = _read_name(text, at + 2, 0)[0]
        else:
            at, names[count], numbers[count] = _read_name(text, at + 1, _OPEN)
            values[size], count, size = _NEWLINE, count + 1, size + 1
        at = _skip_spaces(text, at)
        while text[at] > _CLOSE:
            start, is_in_tag = at, False
            at, numbers[count] = _skip_zero_shares(text, at)
            if at > start:
                names[count] = _ZERO_SHARES
                values[size], count, size = _NEWLINE, count + 1, size + 1
                continue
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
        is_in_tag &= text[at] != _SLASH
        at += text[at] == _SLASH
        if text[at] != _CLOSE:
            return max(at - 1, 0), count, size
        at += 1
