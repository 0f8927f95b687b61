"""The XML of many nodes as arrays, for the formats that have a tag for each node."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError
from rfcli.formats.rf_train.common import runs
from rfcli.kernels.text.tags import name_code, scan_tags
from rfcli.notes import quoted
from rfcli.parallel import starts_of
from rfcli.tables.readers.number_text import parse_numbers


def without_comments(text: bytearray) -> bytearray:
    closed, end, rest = text.rpartition(b"-->")
    return bytearray(re.sub(rb"(?s)<!--.*?-->", b"", closed + end)) + rest


class Tags:
    """Some whole trees, as the list of `scan_tags`. An attribute is asked for by its nodes."""

    def __init__(self, text: bytes, find_nodes: Callable[[Tags], NDArray[np.intp]]) -> None:
        room = len(text) // 2 + 1
        names, numbers = np.empty(room, np.int64), np.empty(room, np.int32)
        lines = np.empty(len(text), np.uint8)
        end, count, size = scan_tags(
            np.frombuffer(text + bytes(8), np.uint8), names, numbers, lines
        )
        if end < len(text):
            near = text[end : end + 50].decode(errors="replace")
            raise ModelError(f"the XML of its trees is malformed, at {quoted(near)}.")
        block = parse_numbers(lines[:size].tobytes(), 0)
        self._names, self.numbers, self.values = names[:count], numbers[:count], block.values
        self.n_values, self.first_value = block.line_counts, starts_of(block.line_counts)
        self.nodes = find_nodes(self)
        self._owner = np.repeat(
            np.arange(-1, len(self.nodes)), np.diff(self.nodes, prepend=0, append=count)
        )

    def find(self, name: str) -> NDArray[np.intp]:
        return np.flatnonzero(self._names == name_code(name))

    def owners(self, places: NDArray[np.intp]) -> NDArray[np.intp]:
        """The node that each of these attributes belongs to."""
        return self._owner[places]

    def has(self, name: str) -> NDArray[np.bool_]:
        """For each node."""
        return np.bincount(self.owners(self.find(name)) + 1, minlength=len(self.nodes) + 1)[1:] > 0

    def read(self, places: NDArray[np.intp], name: str, size: int = 1) -> NDArray[np.float64]:
        """From attributes that must each hold `size` numbers."""
        if (self.n_values[places] != size).any():
            raise ModelError(f"a {name} does not hold {size} number(s).")
        firsts = self.first_value[places]
        return self._checked(self.values[(firsts[:, None] + np.arange(size)).ravel()], name)

    def read_lists(self, places: NDArray[np.intp], name: str) -> NDArray[np.float64]:
        return self._checked(
            self.values[runs(self.first_value[places], self.n_values[places])], name
        )

    @staticmethod
    def _checked(values: NDArray[np.float64], name: str) -> NDArray[np.float64]:
        if np.isnan(values).any():
            raise ModelError(f"a {name} is not a number.")
        return values

    def of(self, is_chosen: NDArray[np.bool_], name: str) -> NDArray[np.intp]:
        """The places of an attribute that each of the chosen nodes must have once."""
        owners = self.owners(places := self.find(name))
        is_wanted = is_chosen[owners] & (owners >= 0)
        if not np.array_equal(owners[is_wanted], np.flatnonzero(is_chosen)):
            raise ModelError(f"a node's {name} is missing, repeated or no number.")
        return places[is_wanted]

    def column(self, is_chosen: NDArray[np.bool_], name: str, size: int = 1) -> NDArray[np.float64]:
        return self.read(self.of(is_chosen, name), name, size)
