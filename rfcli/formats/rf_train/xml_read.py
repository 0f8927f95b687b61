"""Read the original's XML format. lxml reads all but the trees, and a kernel those."""

import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError
from rfcli.formats.rf_train import common
from rfcli.formats.rf_train.common import whole_numbers
from rfcli.formats.rf_train.xml_write import ROOTS, SETTINGS
from rfcli.formats.tags import Tags, without_comments
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.notes import quoted
from rfcli.parallel import count_jobs, results_in_order, starts_of
from rfcli.safe_xml import Element, finished_elements

_PIECE_BYTES = 1 << 22
_TREE_END = b"</Tree>"


class _Head(NamedTuple):
    """What comes before the trees."""

    schema: Schema
    settings: dict[str, int]
    n_rows: int
    description: dict[str, Any] | None
    scaling: tuple[list[float], list[float]] | None


def read(stream: io.BufferedIOBase) -> Forest:
    pieces = _pieces(stream)
    text = next(pieces)
    start = found.start() if (found := re.search(rb"<Tree[\s>]", text)) else len(text)
    opening, text = text[:start], text[start:]
    name = re.search(rb"<(\w+)", opening)
    closing = b"</TREES></%s>" % name[1] if name and text else b""
    head = _read_head(_parse(opening + closing))

    def all_but_the_last() -> Iterator[bytes]:
        nonlocal text
        for following in pieces:
            yield text
            text = following

    def read_piece(piece: bytes) -> Trees:
        return _read_trees(Tags(piece, lambda tags: tags.find("<elem_node")), head)

    with results_in_order(read_piece, all_but_the_last(), count_jobs(None)) as results:
        parts = list(results)
    _parse(opening + text)  # which refuses a file that is cut short
    common.check_tree_count(head.settings["trees"], sum(map(len, parts)), bool(head.description))
    trees, parts = Trees.join(parts), []
    if head.description is None:
        return common.their_forest(trees, head.schema, head.settings, head.n_rows, head.scaling)
    return common.our_forest(head.description, trees, head.schema)


def _pieces(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """The file without comments. All pieces but the last end where a tree does."""
    text = bytearray()
    while more := stream.read(max(_PIECE_BYTES, len(text))):
        text += more
        if text.rfind(_TREE_END) < 0:
            text = bytearray(re.sub(rb"</Tree\s+>", _TREE_END, text))
        if b"!" in text:
            text = without_comments(text)
        if (end := text.rfind(_TREE_END) + len(_TREE_END)) >= len(_TREE_END) and (
            b"!" not in text or b"<!--" not in text
        ):
            yield bytes(memoryview(text)[:end])
            del text[:end]
    yield bytes(text)


def _parse(text: bytes) -> Element:
    return list(finished_elements(io.BytesIO(text), ("Tree",), ModelError))[-1]


def _read_head(root: Element) -> _Head:
    if root.tag not in ROOTS.values():
        raise ModelError(
            f"its root element is <{root.tag}>, not <{'> or <'.join(ROOTS.values())}>."
        )

    def whole(tag: str, key: str) -> int:
        found = _floats(
            [text for element in root.iterfind(f"*/{tag}") if (text := element.get(key))], tag
        )
        if len(found) != 1:
            raise ModelError(f'it needs one <{tag} {key}="..."/> before its trees.')
        return int(common.whole_numbers(found, tag)[0])

    is_classes = root.tag == ROOTS["classification"]
    schema = common.declared_schema(
        is_classes,
        whole("Variables" if is_classes else "Variables_x", "variables_num"),
        whole("Classes", "classes_num") if is_classes else whole("Variables_y", "variables_num"),
    )
    scale, offset, scaling = root.find("*/scale"), root.find("*/offset"), None
    if scale is not None and offset is not None:
        scaling = (
            _floats(scale.get("sc", "").split("_"), "scale").tolist(),
            _floats(offset.get("os", "").split("_"), "offset").tolist(),
        )
    word = "".join(part.text or "" for part in root.iterfind("rfcli"))
    description = common.unpack_description(word) if word else None
    settings = {name: whole(*place) for name, place in SETTINGS.items()}
    return _Head(schema, settings, whole("Samples", "samples_num"), description, scaling)


def _floats(texts: list[Any], what: str) -> NDArray[np.float64]:
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError as error:
        raise ModelError(
            f"{what} is not a number ({quoted(str(error).partition(': ')[2])})."
        ) from None


def _read_trees(tags: Tags, head: _Head) -> Trees:
    if not (n_nodes := len(tags.nodes)):
        raise ModelError("it has an empty tree.")
    is_leaf = tags.column(np.ones(n_nodes, bool), "type") == 2
    tree_size, is_inner = _check_levels(tags, ~is_leaf), ~is_leaf
    feature, threshold = np.full(n_nodes, LEAF, np.int32), np.zeros(n_nodes)
    feature[is_inner] = whole_numbers(tags.column(is_inner, "split_variable_index"), "a feature")
    if (feature[is_inner] < 0).any():
        raise ModelError("a split has a negative feature.")
    threshold[is_inner] = tags.column(is_inner, "split_value")
    flags, lists = np.zeros(n_nodes, np.uint8), np.empty(0, np.intp)
    if head.description is not None:
        visible, has_exact = threshold.copy(), tags.has("exact") & is_inner
        threshold[has_exact] = tags.column(has_exact, "exact")
        common.check_copies(visible, threshold)
        is_subset = tags.has("categories") & is_inner
        flags[:] = MISSING_LEFT * (tags.has("missingleft") & is_inner) + IS_SUBSET * is_subset
        lists, weight = tags.of(is_subset, "categories"), tags.column(is_leaf, "rows")
    elif head.schema.classes:
        weight = np.zeros(np.count_nonzero(is_leaf))
    else:
        weight = np.rint(tags.column(is_leaf, "arriveRatio").clip(0, 1e9) * head.n_rows)
    read_entries = _read_shares if head.schema.classes else _read_means
    entries = read_entries(tags, is_leaf, head.schema.n_outputs)
    members = whole_numbers(tags.read_lists(lists, "category"), "a category")
    n_rows = np.zeros(n_nodes, np.int32)
    if head.description and head.description.get("is_weighted"):
        has_count = tags.has("count") & is_leaf
        n_rows[has_count] = whole_numbers(tags.column(has_count, "count"), "a count")
    subsets = tags.n_values[lists], members
    return Trees(tree_size, feature, threshold, weight, *entries, flags, *subsets, n_rows[is_leaf])


def _check_levels(tags: Tags, is_inner: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Each level must have the children of the one before. Return each tree's size."""
    trees, levels, ends = tags.find("<Tree"), tags.find("<Depth"), [len(tags.nodes)]
    bounds = np.concatenate([np.searchsorted(tags.nodes, levels), ends])
    if not (len(trees) and len(levels) and trees[0] < levels[0] < tags.nodes[0]):
        raise ModelError("it has a node outside the levels of its trees.")
    is_root = np.isin(np.arange(len(levels)), np.searchsorted(levels, trees))
    n_children = 2 * np.diff(starts_of(is_inner)[bounds])
    expected = np.where(is_root, 1, np.roll(n_children, 1))
    declared = tags.read(tags.find("Nodes"), "level's Nodes")
    if len(declared) != len(levels) or np.count_nonzero(is_root) != len(trees):
        raise ModelError("a level lacks its count of nodes, or a tree its levels.")
    if len(odd := np.flatnonzero((np.diff(bounds) != expected) | (declared != expected))):
        level = odd[0] - np.flatnonzero(is_root[: odd[0] + 1])[-1]
        raise ModelError(f"level {level} of a tree does not have its {expected[odd[0]]} nodes.")
    if n_children[np.roll(is_root, -1)].any():
        raise ModelError("a tree's last level is missing.")
    return np.diff(bounds[:-1][is_root], append=ends).astype(np.int32)


_Entries = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]


def _read_means(tags: Tags, is_leaf: NDArray[np.bool_], n_targets: int) -> _Entries:
    means = tags.column(is_leaf, "MeanOfArrived", n_targets)
    outputs = np.arange(len(means), dtype=np.int32) % n_targets
    return np.full(len(means) // n_targets, n_targets, np.int32), outputs, means


def _read_shares(tags: Tags, is_leaf: NDArray[np.bool_], n_classes: int) -> _Entries:
    """A leaf without shares gives its label a whole vote."""
    places, zeros = tags.find("class"), tags.find("")
    places, zeros = (own[is_leaf[tags.owners(own)]] for own in (places, zeros))
    n_places = np.bincount(tags.owners(places), minlength=len(is_leaf))
    counts = n_places + np.bincount(tags.owners(zeros), tags.numbers[zeros], len(is_leaf))
    if ((counts > 0) & (counts != n_classes)).any():
        raise ModelError(f"a leaf does not hold {n_classes} class shares.")
    shares, is_bare = tags.read(places, "class share"), is_leaf & (counts == 0)
    places, shares = places[shares != 0], shares[shares != 0]
    labels = whole_numbers(tags.column(is_bare, "leaf_node_label"), "a label")
    owners = np.concatenate([tags.owners(places), np.flatnonzero(is_bare)])
    outputs = np.concatenate([tags.numbers[places], labels])
    order = np.argsort(owners * 2**32 + outputs, kind="stable")
    sizes = np.bincount(owners, minlength=len(is_leaf))[is_leaf].astype(np.int32)
    return sizes, outputs[order], np.concatenate([shares, np.ones(len(labels))])[order]
