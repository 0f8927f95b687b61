"""rfcli's binary format. docs/formats.md specifies it."""

import dataclasses
import hashlib
import io
import json
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError
from rfcli.model.forest import Forest, parse_description
from rfcli.model.trees import LEAF, Trees
from rfcli.parallel import blocks, count_jobs, map_threads, results_in_order

MAGIC = b"\x89RFCLI\r\n"
VERSION = 3
_BLOCK = 1 << 16  # values; so an index into a block fits in two bytes
_UINT32 = struct.Struct("<I")
_CHECKSUM_BYTES = 32
_FLOAT_ARRAYS = {"threshold", "leaf_weight", "entry_value"}


def write(forest: Forest, stream: IO[bytes]) -> None:
    checksum = hashlib.sha256()
    for piece in _pieces(forest):
        checksum.update(piece)
        stream.write(piece)
    stream.write(checksum.digest())


def _pieces(forest: Forest) -> Iterator[bytes]:
    trees = forest.trees
    arrays = vars(dataclasses.replace(trees, threshold=trees.threshold[trees.feature != LEAF]))
    header = {"model": forest.describe(), "arrays": {name: len(a) for name, a in arrays.items()}}
    yield MAGIC + _UINT32.pack(VERSION) + _framed(json.dumps(header).encode())
    parts = [array[block] for array in arrays.values() for block in blocks(len(array), _BLOCK)]
    with results_in_order(_encode_block, parts, count_jobs(None)) as encoded:
        yield from encoded


def _framed(data: bytes) -> bytes:
    return _UINT32.pack(len(data)) + data


def _encode_block(values: NDArray[Any]) -> bytes:
    if values.dtype.kind != "f":
        return _framed(_deflate(_planes(values.astype("<i4"))))
    # Thresholds and shares repeat a lot. Sorted, even distinct ones differ little from each other.
    distinct, places = np.unique(values.view(np.uint64), return_inverse=True)
    steps = np.diff(distinct, prepend=np.uint64(0))
    return _framed(_deflate(_planes(places.astype("<u2")) + _planes(steps.astype("<u8"))))


def _planes(values: NDArray[Any]) -> list[bytes]:
    """The first byte of every value, then the second, and so on."""
    return [plane.tobytes() for plane in values.view(np.uint8).reshape(len(values), -1).T]


def _deflate(planes: list[bytes]) -> bytes:
    # Searching for repeats is slow and finds little here. Each plane gets a code of its own.
    deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
    parts = [deflater.compress(plane) + deflater.flush(zlib.Z_BLOCK) for plane in planes]
    return b"".join(parts) + deflater.flush()


def read(stream: io.BufferedIOBase) -> Forest:
    content = stream.read()
    body = io.BytesIO(content[len(MAGIC) : -_CHECKSUM_BYTES])
    if (version := _read_uint32(body)) not in range(1, VERSION + 1):
        raise ModelError(f"it has format version {version}. Upgrade rfcli, which reads {VERSION}.")
    if hashlib.sha256(content[:-_CHECKSUM_BYTES]).digest() != content[-_CHECKSUM_BYTES:]:
        raise ModelError("its checksum is wrong, so it is damaged or cut short.")
    header = parse_description(body.read(_read_uint32(body)))
    sizes, names = header.get("arrays"), [field.name for field in dataclasses.fields(Trees)]
    if not isinstance(sizes, dict) or list(sizes) != (names[:-3] if version == 1 else names):
        raise ModelError("its list of arrays is wrong.")
    arrays = {name: _read_array(body, sizes.get(name, 0), name in _FLOAT_ARRAYS) for name in names}
    is_inner = arrays["feature"] != LEAF
    if np.count_nonzero(is_inner) != len(arrays["threshold"]):
        raise ModelError("its counts of splits and thresholds disagree.")
    threshold = np.zeros(len(is_inner))
    threshold[is_inner] = arrays["threshold"]
    flags = (
        np.zeros(len(is_inner), np.uint8)
        if version == 1
        else arrays["flags"].clip(0, 255).astype(np.uint8)
    )
    trees = Trees(**{**arrays, "threshold": threshold, "flags": flags})
    return Forest.restore(header.get("model"), trees, version)


def _read_uint32(body: io.BytesIO) -> int:
    if len(data := body.read(4)) < 4:
        raise ModelError("it is cut short.")
    return int(_UINT32.unpack(data)[0])


def _read_array(body: io.BytesIO, size: Any, is_float: bool) -> NDArray[Any]:
    if not isinstance(size, int) or size < 0:
        raise ModelError("its list of arrays is wrong.")
    # Every block is read before any memory is set aside, so a false size costs nothing.
    parts = [
        (body.read(_read_uint32(body)), min(_BLOCK, size - start))
        for start in range(0, size, _BLOCK)
    ]
    decoded = map_threads(lambda part: _decode_block(*part, is_float), parts, count_jobs(None))
    return np.concatenate([np.empty(0, np.float64 if is_float else np.int32), *decoded])


def _decode_block(data: bytes, count: int, is_float: bool) -> NDArray[Any]:
    try:
        raw = np.frombuffer(zlib.decompressobj().decompress(data, 10 * count), np.uint8)
        if not is_float:
            return _from_planes(raw, "<i4").reshape(count)
        places = _from_planes(raw[: 2 * count], "<u2").reshape(count)
        return np.cumsum(_from_planes(raw[2 * count :], "<u8")).view(np.float64)[places]
    except (zlib.error, ValueError, IndexError):
        raise ModelError("a block of its arrays is damaged.") from None


def _from_planes(raw: NDArray[np.uint8], dtype: str) -> NDArray[Any]:
    return np.stack(list(raw.reshape(np.dtype(dtype).itemsize, -1)), axis=1).view(dtype).ravel()
