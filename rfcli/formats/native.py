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
_INDEX_BITS = np.uint64(0xFFFF)
_UINT32 = struct.Struct("<I")
_CHECKSUM_BYTES = 32
_ZLIB_START, _LAST_DEFLATE_BLOCK = b"\x78\x01", b"\x03\x00"  # RFC 1950 and 1951
_CHANGES_OF_RUNS = 0.5  # the share of a plane's bytes that differ from the one before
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
        return _framed(_deflate(_planes(values.astype("<i4", copy=False))))
    if (found := _as_counts(values)) is None:
        found = _in_order(values.view(np.uint64))
    places, patterns = found
    steps = np.diff(patterns, prepend=np.uint64(0))
    return _framed(_deflate([*_planes(places), *_planes(steps.astype("<u8", copy=False))]))


def _as_counts(values: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[np.uint64]] | None:
    """Small whole numbers, such as most leaves' weights, are their own places in 0, 1, 2, ..."""
    with np.errstate(invalid="ignore"):
        places = values.astype("<u2")
    if places.max() >= len(values) or not np.array_equal(
        places.astype(np.float64).view(np.uint64), values.view(np.uint64)
    ):
        return None
    return places, np.arange(places.max() + 1.0).view(np.uint64)


def _in_order(bits: NDArray[np.uint64]) -> tuple[NDArray[Any], NDArray[np.uint64]]:
    """Thresholds and shares repeat a lot. Sorted, even distinct ones differ little from each other.

    Sorting with the index in the last bits is three times as quick as finding the exact order.
    """
    keys = bits & ~_INDEX_BITS
    keys |= np.arange(len(bits), dtype=np.uint64)
    keys.sort()
    keys &= _INDEX_BITS
    order = keys.view(np.int64)
    ordered, is_new, places = bits.take(order), np.ones(len(bits), bool), np.empty(len(bits), "<u2")
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    starts = np.flatnonzero(is_new)
    ranks = np.arange(len(starts), dtype="<u2")
    places[order] = ranks.repeat(np.diff(starts, append=len(bits)))
    return places, ordered.take(starts)


def _planes(values: NDArray[Any]) -> list[NDArray[np.uint8]]:
    """The first byte of every value, then the second, and so on."""
    return [plane.copy() for plane in values.view(np.uint8).reshape(len(values), -1).T]


def _deflate(planes: list[NDArray[np.uint8]]) -> bytes:
    """One zlib stream, in which each plane is packed in the quickest way that suits it."""
    parts, checksum = [_ZLIB_START], zlib_ng.adler32(b"")
    for plane in planes:
        changes = np.count_nonzero(plane[1:] != plane[:-1]) / len(plane)
        # A search for repeats is slow and finds little here, and one for runs pays only on runs.
        deflater = zlib_ng.compressobj(
            level=1,
            wbits=-zlib_ng.MAX_WBITS,
            strategy=zlib_ng.Z_RLE if changes < _CHANGES_OF_RUNS else zlib_ng.Z_HUFFMAN_ONLY,
        )
        parts += deflater.compress(plane.data), deflater.flush(zlib_ng.Z_SYNC_FLUSH)
        checksum = zlib_ng.adler32(plane.data, checksum)
    return b"".join([*parts, _LAST_DEFLATE_BLOCK, checksum.to_bytes(4, "big")])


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
    except zlib_ng.error, ValueError, IndexError:  # type: ignore[misc]
        raise ModelError("a block of its arrays is damaged.") from None


def _from_planes(raw: NDArray[np.uint8], dtype: str) -> NDArray[Any]:
    return np.stack(list(raw.reshape(np.dtype(dtype).itemsize, -1)), axis=1).view(dtype).ravel()
