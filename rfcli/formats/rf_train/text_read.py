"""Read the original's plain-text format."""

import dataclasses
import gzip
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError
from rfcli.files import TextInput
from rfcli.formats.rf_train import common
from rfcli.formats.rf_train.common import runs, whole_numbers
from rfcli.formats.rf_train.text_write import IS_DUMMY, SETTINGS
from rfcli.kernels.marks import IS_SUBSET, LEAF
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.notes import quoted
from rfcli.parallel import starts_of
from rfcli.tables.readers.number_text import parse_numbers

FIRST_WORD = b"Trees_in_forest"
# A node's line starts with its number, its two children, its feature and its threshold.
_NODE_FIELDS = 5


def read(stream: io.BufferedReader | gzip.GzipFile) -> Forest:
    try:
        return _read(TextInput(stream))
    except UnicodeError:
        raise ModelError("it holds bytes that are not text.") from None


def _read(text: TextInput) -> Forest:
    head: dict[str, list[str]] = {}
    while (line := text.readline()) and not line.startswith("tree:") and len(head) < 20:
        key, _, words = line.partition(":")
        head[key.strip()] = words.split()

    def numbers(key: str) -> NDArray[np.float64]:
        try:
            return np.array([float(word) for word in head[key]])
        except KeyError, ValueError:
            raise ModelError(f"its header lacks a number for {key}.") from None

    def whole(key: str) -> int:
        head[key] = head.get(key, [])[:1] or ["?"]  # the original ignores further words
        return int(whole_numbers(numbers(key), key)[0])

    marks = [word[6:] for word in head.get("Trees_in_forest", []) if word.startswith("rfcli=")]
    ours = common.unpack_description(marks[0]) if marks else None
    is_classes = "classes_num" in head
    schema = common.declared_schema(
        is_classes,
        whole("variables_num" if is_classes else "variables_num_x"),
        whole("classes_num" if is_classes else "variables_num_y"),
    )
    settings = {name: whole(key) for name, key in SETTINGS.items()}
    parts = [_read_trees(lines, schema, ours or {}) for lines in _tree_texts(text, line)]
    common.check_tree_count(settings["trees"], sum(map(len, parts)), bool(ours))
    trees, parts = Trees.join(parts), []
    if ours:
        return common.our_forest(ours, trees, schema)
    is_scaled = not is_classes and whole("normalization")
    scaling = (numbers("scale").tolist(), numbers("offset").tolist()) if is_scaled else None
    return common.their_forest(trees, schema, settings, whole("samples_num"), scaling)


def _tree_texts(text: TextInput, first_line: str) -> Iterator[str]:
    """The rest of the file in pieces of whole trees."""
    pending = [first_line]
    while piece := text.read(1 << 20) + text.readline():
        if (last_tree := piece.rfind("tree:")) < 0:
            pending.append(piece)
        else:
            yield "".join([*pending, piece[:last_tree]])
            pending = [piece[last_tree:]]
    if not pending[-1].endswith("\n"):
        raise ModelError("its last line has no end, so it is cut short.")
    yield "".join(pending)


def _read_trees(lines: str, schema: Schema, ours: dict[str, Any]) -> Trees:
    """`ours` is the description, which the original's own files lack."""
    version = ours.get("version")
    block = parse_numbers(lines.replace("tree:", "-1 ").encode(), 0)
    values, counts = block.values, block.line_counts[block.line_counts > 0]
    starts = starts_of(counts)[:-1]
    is_title = (values[starts] == -1) & (counts == 2)
    if not is_title[:1].all() or not len(is_title):
        raise ModelError("its header is not followed by 'tree: 1'.")
    tree_size = (np.diff(np.flatnonzero(is_title), append=len(counts)) - 1).astype(np.int32)
    starts, counts = starts[~is_title], counts[~is_title]
    n_fixed = _NODE_FIELDS + (schema.n_targets or 1)
    if (counts < n_fixed).any():
        raise ModelError(f"a node's line has fewer than {n_fixed} numbers.")
    if version and np.isnan(values).any():
        raise ModelError(
            f"{quoted(block.spelling(int(np.isnan(values).argmax())))} is not a number."
        )

    feature = whole_numbers(values[starts + 3], "a feature")
    is_inner = feature != LEAF
    visible = np.where(is_inner, values[starts + 4], 0.0)
    leaves = starts[~is_inner]
    if schema.classes:
        sizes = np.ones(len(leaves), np.int32)
        outputs, entries = values[leaves + _NODE_FIELDS], np.ones(len(leaves))
    else:
        sizes = np.full(len(leaves), schema.n_targets, np.int32)
        outputs = np.tile(np.arange(float(schema.n_targets)), len(leaves))
        entries = values[(leaves[:, None] + np.arange(_NODE_FIELDS, n_fixed)).ravel()]
    no_flags, no_subsets = np.zeros(len(feature), np.uint8), np.empty(0, np.int32)
    labels = whole_numbers(outputs, "a label")
    trees = Trees(
        tree_size,
        feature,
        visible.copy(),
        np.zeros(len(leaves)),
        sizes,
        labels,
        entries,
        no_flags,
        no_subsets,
        no_subsets,
        np.zeros(len(leaves), np.int32),
    )
    _check_links(values, starts, trees)
    if version:
        is_weighted, ends = bool(ours.get("is_weighted")), leaves + counts[~is_inner]
        trees = _with_extras(trees, values, leaves + n_fixed + is_weighted, ends, schema, version)
        if is_weighted:
            trees.leaf_rows[:] = whole_numbers(values[leaves + n_fixed], "a count")
        common.check_copies(visible, trees.threshold)
    return _without_twins(trees)


def _without_twins(trees: Trees) -> Trees:
    roots = starts_of(trees.tree_size)[:-1]
    is_lone = (trees.flags[roots] == IS_DUMMY) & (trees.tree_size == 3)
    if not is_lone.any():
        return trees
    nodes = np.concatenate([roots[is_lone], roots[is_lone] + 2])
    twins = starts_of(trees.leaves_per_tree())[:-1][is_lone] + 1
    entries = runs(starts_of(trees.leaf_size)[twins], trees.leaf_size[twins])
    dropped = dict.fromkeys(["feature", "threshold", "flags"], nodes)
    dropped |= dict.fromkeys(["leaf_weight", "leaf_size", "leaf_rows"], twins)
    dropped |= dict.fromkeys(["entry_output", "entry_value"], entries)
    kept = {name: np.delete(getattr(trees, name), places) for name, places in dropped.items()}
    sizes = np.where(is_lone, np.int32(1), trees.tree_size)
    return dataclasses.replace(trees, tree_size=sizes, **kept)


def _with_extras(
    trees: Trees,
    values: NDArray[np.float64],
    starts: NDArray[Any],
    ends: NDArray[Any],
    schema: Schema,
    version: int,
) -> Trees:
    """Add what our leaves' lines hold from `starts` to `ends`."""
    n_fixed, is_inner = 2 if version == 1 else 4, trees.feature != LEAF
    if (ends - starts < n_fixed).any():
        raise ModelError("a leaf's line is incomplete.")
    carriers = np.delete(starts, np.cumsum(trees.leaves_per_tree()) - 1)
    trees.threshold[is_inner] = values[carriers + 1]
    n_members = (
        np.zeros(len(starts), np.int32)
        if version == 1
        else whole_numbers(values[starts + 3], "a size")
    )
    n_pairs, is_odd = np.divmod(ends - starts - n_fixed - n_members, 2)
    if (n_members < 0).any() or (n_pairs < bool(schema.classes)).any() or is_odd.any():
        raise ModelError("a leaf's line is incomplete.")
    changes: dict[str, Any] = {"leaf_weight": values[starts]}
    if version > 1:
        trees.flags[is_inner] = whole_numbers(values[carriers + 2], "a flag").clip(0, 255)
        changes["subset_size"] = values[carriers[trees.flags[is_inner] & IS_SUBSET > 0] + 3].astype(
            np.int32
        )
        changes["subset_member"] = whole_numbers(
            values[runs(starts + n_fixed, n_members)], "a category"
        )
    if schema.classes:
        pairs = runs(starts + n_fixed + n_members, n_pairs, 2)
        changes["leaf_size"] = n_pairs.astype(np.int32)
        changes["entry_output"] = whole_numbers(values[pairs], "a label")
        changes["entry_value"] = values[pairs + 1]
    return dataclasses.replace(trees, **changes)


def _check_links(values: NDArray[np.float64], starts: NDArray[np.int64], trees: Trees) -> None:
    """The format numbers nodes level by level, so each link can have only one value."""
    bounds, is_inner = starts_of(trees.tree_size), trees.feature != LEAF
    root = np.repeat(bounds[:-1], trees.tree_size)
    left = trees.left_children() - root
    is_right = values[starts] == np.arange(len(starts)) - root
    is_right &= ~is_inner | ((values[starts + 1] == left) & (values[starts + 2] == left + 1))
    if not is_right.all():
        node = values[starts[is_right.argmin()]]
        raise ModelError(f"node {node:g} of a tree is out of order, or its links form no tree.")
    if (2 * np.diff(starts_of(is_inner)[bounds]) + 1 != trees.tree_size).any():
        raise ModelError("a tree has too few or too many nodes. Is the file cut short?")
