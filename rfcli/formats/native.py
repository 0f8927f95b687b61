"""rfcli's binary format. docs/formats.md specifies it."""

import dataclasses
import hashlib
import io
import json
import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from rfcli.errors import ModelError
from rfcli.files import MODEL_SIGNATURE
from rfcli.kernels.marks import LEAF
from rfcli.model.forest import FORMAT_VERSION, Forest, parse_description
from rfcli.model.trees import Trees
from rfcli.parallel import blocks, count_jobs, map_threads, results_in_order

_BLOCK = 1 << 16  # values; so an index into a block fits in two bytes
_UINT32 = struct.Struct("<I")
_CHECKSUM_BYTES = 32
# The other arrays hold int32. All whole numbers are stored as that.
_TYPES = {"threshold": float, "leaf_weight": float, "entry_value": float, "flags": np.uint8}
_N_ARRAYS = {1: 7, 2: 10, 3: 10, 4: 11, 5: 11, 6: 11}  # by format version


def write(forest: Forest, stream: IO[bytes]) -> None:
    checksum = hashlib.sha256()
    for piece in _pieces(forest):
        checksum.update(piece)
        stream.write(piece)
    stream.write(checksum.digest())


def _pieces(forest: Forest) -> Iterator[bytes]:
    trees = forest.trees
    arrays = vars(trees) | {
        "threshold": trees.threshold[trees.feature != LEAF],
        "leaf_rows": trees.leaf_rows if trees.is_weighted else trees.leaf_rows[:0],
    }
    header = {"model": forest.describe(), "arrays": {name: len(a) for name, a in arrays.items()}}
    yield MODEL_SIGNATURE + _UINT32.pack(FORMAT_VERSION) + _framed(json.dumps(header).encode())
    parts = [array[block] for array in arrays.values() for block in blocks(len(array), _BLOCK)]
    with results_in_order(_encode_block, parts, count_jobs(None)) as encoded:
        yield from encoded


def _framed(data: bytes) -> bytes:
    return _UINT32.pack(len(data)) + data


def _encode_block(values: NDArray[Any]) -> bytes:
    if values.dtype.kind != "f":
        return _framed(_deflate(_planes(values.astype("<i4"))))
    # Thresholds and shares repeat a lot. Sorted, even distinct ones differ little from each other.
    # Sorting with the index in the last bits is three times as quick as finding the exact order.
    bits, places = values.view(np.uint64), np.empty(len(values), "<u2")
    keys = np.sort(bits // _BLOCK * _BLOCK + np.arange(len(bits), dtype=np.uint64))
    order = (keys % _BLOCK).astype(np.intp)
    steps = np.diff(bits[order], prepend=np.uint64(0))
    is_new = steps != 0
    is_new[0] = True
    places[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return _framed(_deflate(_planes(places) + _planes(steps[is_new].astype("<u8"))))


def _planes(values: NDArray[Any]) -> list[bytes]:
    """The first byte of every value, then the second, and so on."""
    return [plane.tobytes() for plane in values.view(np.uint8).reshape(len(values), -1).T]


def _deflate(planes: list[bytes]) -> bytes:
    # Searching for repeats is slow and finds little here. Each plane gets a code of its own.
    deflater = zlib_ng.compressobj(1, strategy=zlib_ng.Z_RLE)
    parts = [deflater.compress(plane) + deflater.flush(zlib_ng.Z_BLOCK) for plane in planes]
    return b"".join(parts) + deflater.flush()


def read(stream: io.BufferedIOBase) -> Forest:
    content = stream.read()
    body = io.BytesIO(content)
    body.seek(len(MODEL_SIGNATURE))
    if (version := _read_uint32(body)) not in range(1, FORMAT_VERSION + 1):
        raise ModelError(
            f"it has format version {version}. Upgrade rfcli, which reads {FORMAT_VERSION}."
        )
    if (
        hashlib.sha256(memoryview(content)[:-_CHECKSUM_BYTES]).digest()
        != content[-_CHECKSUM_BYTES:]
    ):
        raise ModelError("its checksum is wrong, so it is damaged or cut short.")
    header = parse_description(body.read(_read_uint32(body)))
    sizes, names = header.get("arrays"), [field.name for field in dataclasses.fields(Trees)]
    if not isinstance(sizes, dict) or list(sizes) != names[: _N_ARRAYS[version]]:
        raise ModelError("its list of arrays is wrong.")
    arrays = {
        name: _read_array(body, sizes.get(name, 0), _TYPES.get(name, np.int32)) for name in names
    }
    is_inner = arrays["feature"] != LEAF
    if np.count_nonzero(is_inner) != len(arrays["threshold"]):
        raise ModelError("its counts of splits and thresholds disagree.")
    threshold = np.zeros(len(is_inner))
    threshold[is_inner] = arrays["threshold"]
    arrays["threshold"] = threshold
    if version == 1:
        arrays["flags"] = np.zeros(len(is_inner), np.uint8)
    if not len(arrays["leaf_rows"]):
        arrays["leaf_rows"] = np.zeros(len(arrays["leaf_size"]), np.int32)
    trees = Trees(**arrays)
    return Forest.restore(header.get("model"), trees, version)


def _read_uint32(body: io.BytesIO) -> int:
    if len(data := body.read(4)) < 4:
        raise ModelError("it is cut short.")
    return int(_UINT32.unpack(data)[0])


def _read_array(body: io.BytesIO, size: Any, kind: type) -> NDArray[Any]:
    if type(size) is not int or not 0 <= size < 2**31:
        raise ModelError("its list of arrays is wrong.")
    # Every block is read before any memory is set aside, so a false size costs nothing.
    parts = [(body.read(_read_uint32(body)), block) for block in blocks(size, _BLOCK)]
    array: NDArray[Any] = np.empty(size, kind)

    def decode(part: tuple[bytes, slice]) -> None:
        data, block = part
        values = _decode_block(data, block.stop - block.start, kind is float)
        array[block] = values.clip(0, 255) if kind is np.uint8 else values

    map_threads(decode, parts, count_jobs(None))
    return array


def _decode_block(data: bytes, count: int, is_float: bool) -> NDArray[Any]:
    try:
        raw = np.frombuffer(zlib_ng.decompressobj().decompress(data, 10 * count), np.uint8)
        if not is_float:
            return _from_planes(raw, "<i4").reshape(count)
        places = _from_planes(raw[: 2 * count], "<u2").reshape(count)
        return np.cumsum(_from_planes(raw[2 * count :], "<u8")).view(np.float64)[places]
    except (zlib_ng.error, ValueError, IndexError):  # type: ignore[misc]
        raise ModelError("a block of its arrays is damaged.") from None


def _from_planes(raw: NDArray[np.uint8], dtype: str) -> NDArray[Any]:
    return np.stack(list(raw.reshape(np.dtype(dtype).itemsize, -1)), axis=1).view(dtype).ravel()
