"""Read the part of Universal Binary JSON that XGBoost writes."""

import io
from typing import Any

import numpy as np

_NUMBERS = {
    b"i": ">i1",
    b"U": ">u1",
    b"I": ">i2",
    b"l": ">i4",
    b"L": ">i8",
    b"d": ">f4",
    b"D": ">f8",
}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def loads(content: bytes) -> Any:
    """Raises ValueError if it is malformed."""
    stream = io.BytesIO(content)
    return _value(stream, stream.read(1))


def _numbers(stream: io.BytesIO, marker: bytes, count: int) -> list[Any]:
    if marker not in _NUMBERS or not 0 <= count < 2**31:
        raise ValueError("a number is expected")
    kind = np.dtype(_NUMBERS[marker])
    return np.frombuffer(stream.read(count * kind.itemsize), kind, count).tolist()


def _size(stream: io.BytesIO, marker: bytes) -> int:
    return int(_numbers(stream, marker, 1)[0])


def _value(stream: io.BytesIO, marker: bytes) -> Any:
    if marker in _CONSTANTS:
        return _CONSTANTS[marker]
    if marker == b"S":
        return stream.read(_size(stream, stream.read(1))).decode()
    if marker == b"{":
        members = {}
        while (marker := stream.read(1)) != b"}":
            name = stream.read(_size(stream, marker)).decode()
            members[name] = _value(stream, stream.read(1))
        return members
    if marker != b"[":
        return _numbers(stream, marker, 1)[0]
    if stream.read(1) == b"$":  # one type for all, and then their number
        element, _ = stream.read(1), stream.read(1)
        return _numbers(stream, element, _size(stream, stream.read(1)))
    return [_value(stream, stream.read(1)) for _ in range(_size(stream, stream.read(1)))]
