"""The nodes of some of OpenCV's trees as arrays, whatever container they came in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import ModelError
from rfcli.formats.tags import Tags

_NUMBERS = "value", "norm_class_idx", "sample_count", "var", "le", "gt"
_LISTS = "in", "not_in"


def numbers_of(entry: Any) -> list[float]:
    """From a list, a matrix, or XML's text."""
    if isinstance(entry, dict):
        entry = entry["data"]
    return [float(word) for word in (entry if isinstance(entry, list) else str(entry).split())]


def _find_nodes(tags: Tags) -> NDArray[np.intp]:
    """Trees, nodes and splits are all <_>. The other two are the last before their own tags."""
    entries = tags.find("<_")
    is_node = np.ones(len(entries) + 1, bool)
    for name in "<nodes", "<var":
        is_node[np.searchsorted(entries, tags.find(name))] = False
    return entries[is_node[1:]]


class Nodes(NamedTuple):
    """Each tree is in pre-order. A node's first split counts, and not its surrogates."""

    tree_size: NDArray[np.intp]
    numbers: dict[str, NDArray[np.float64]]  # per node, by their names; NaN where it has none
    lists: dict[int, tuple[str, list[float]]]  # by node: in or not_in, and the categories

    @staticmethod
    def of_entries(trees: Any) -> Nodes:
        sizes = np.array([len(tree["nodes"]) for tree in trees], np.intp)
        nodes = [node | (node.get("splits") or [{}])[0] for tree in trees for node in tree["nodes"]]
        numbers = {k: np.array([float(node.get(k, "nan")) for node in nodes]) for k in _NUMBERS}
        lists = {
            place: (key, numbers_of(node[key]))
            for place, node in enumerate(nodes)
            for key in _LISTS
            if key in node
        }
        return Nodes(sizes, numbers, lists)

    @staticmethod
    def of_xml(text: bytes) -> Nodes:
        tags = Tags(text, _find_nodes)
        n_nodes, splits = len(tags.nodes), tags.find("<var")
        if not n_nodes:
            raise ModelError("a tree is cut short.")
        is_later = np.diff(tags.owners(splits), prepend=-1) == 0
        surrogates_at = np.full(n_nodes, np.inf)
        surrogates_at[tags.owners(splits[is_later])[::-1]] = splits[is_later][::-1]

        def own(name: str) -> NDArray[np.intp]:
            places = tags.find(f"<{name}")
            return places[(places < surrogates_at[tags.owners(places)]) & (places > tags.nodes[0])]

        numbers = {name: np.full(n_nodes, np.nan) for name in _NUMBERS}
        for name, values in numbers.items():
            places = own(name)
            values[tags.owners(places)] = tags.read(places, name)
        lists = {
            int(tags.owners(place)[0]): (key, tags.read_lists(place, "category").tolist())
            for key in _LISTS
            for place in own(key)[:, None]
        }
        roots = np.searchsorted(tags.nodes, tags.find("<nodes"))
        return Nodes(np.diff(roots, append=n_nodes), numbers, lists)

    def children(self) -> NDArray[np.intp]:
        """As (nodes, 2), with -1 for a leaf."""
        is_split = ~np.isnan(self.numbers["var"])
        # Each node fills one open place, and a split opens two.
        after = np.cumsum(steps := 2 * is_split - 1)
        is_last = after < np.minimum.accumulate(np.append(0, after[:-1]))
        if not np.array_equal(np.flatnonzero(is_last) + 1, np.cumsum(self.tree_size)):
            raise ModelError("a tree is cut short, or has nodes after its last leaf.")
        # A split's right child is the next node that finds as many open places as it did.
        order, right = np.argsort(after - steps, kind="stable"), np.full(len(steps), -1)
        right[order[:-1]] = order[1:]
        return np.where(is_split[:, None], np.c_[np.arange(len(steps)) + 1, right], -1)
