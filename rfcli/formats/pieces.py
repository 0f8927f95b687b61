"""Write the text of many nodes at once, without making a string for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from rfcli.kernels.text.joining import STEP, join_pieces
from rfcli.parallel import starts_of


class Pieces(NamedTuple):
    """Ranges of one text."""

    text: bytes
    starts: NDArray[Any]
    ends: NDArray[Any]

    @staticmethod
    def of_words(words: Sequence[str]) -> Pieces:
        bounds = starts_of(np.array([len(word) for word in words], np.intp))
        return Pieces("".join(words).encode("ascii"), bounds[:-1], bounds[1:])

    @staticmethod
    def of_numbers(values: NDArray[Any]) -> Pieces:
        """Each as the shortest text that reads back the same."""
        text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
        raw = np.frombuffer(text, np.uint8)
        ends = np.append(np.flatnonzero(raw == ord(",")), len(text) - 1)[: len(values)]
        starts = np.append(0, ends[:-1])[: len(values)] + 1
        is_whole = (raw[ends - 2] == ord(".")) & (raw[ends - 1] == ord("0"))
        return Pieces(text, starts, ends - 2 * is_whole)

    def take(self, places: NDArray[Any]) -> Pieces:
        return Pieces(self.text, self.starts[places], self.ends[places])


# The rising numbers of some nodes, and what each of them gets. A string is the same for all.
Phrase = tuple[NDArray[Any], Sequence[Pieces | str]]


def joined(n_nodes: int, phrases: Sequence[Phrase]) -> NDArray[np.uint8]:
    """Node after node, each with those of the phrases that it has, in their order."""
    firsts = starts_of(np.array([len(nodes) * len(parts) + 1 for nodes, parts in phrases]))
    owners, (starts, sizes) = np.full(firsts[-1], -1, np.int32), np.zeros((2, firsts[-1]), np.int32)
    source = bytearray()
    for first, (nodes, parts) in zip(firsts.tolist(), phrases, strict=False):
        for place, part in enumerate(parts):
            own = slice(first + place, first + len(nodes) * len(parts), len(parts))
            text, begin, end = (part.encode(), 0, len(part)) if isinstance(part, str) else part
            owners[own], starts[own], sizes[own] = nodes, begin + len(source), end - begin
            source += text
    result = np.empty(sizes.sum() + STEP, np.uint8)
    padded = np.frombuffer(source + bytes(STEP), np.uint8)
    join_pieces(padded, starts, sizes, owners, n_nodes, len(phrases), firsts, result)
    return result[:-STEP]
