"""The original's plain-text format. docs/formats.md describes it and what we add."""

import dataclasses
import gzip
import io
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.number_text import parse_numbers
from rfcli.data.schema import Schema
from rfcli.errors import ModelError, quoted
from rfcli.files import TextInput
from rfcli.formats import original
from rfcli.formats.float32 import visible_thresholds
from rfcli.formats.original import number, spell, whole_numbers
from rfcli.model.forest import Forest
from rfcli.model.trees import IS_SUBSET, LEAF, Trees, starts_of

FIRST_WORD = b"Trees_in_forest"
_SETTINGS = {
    "trees": "Trees_in_forest",
    "split_variables": "Variables_to_split",
    "max_depth": "MaxDepth",
    "min_samples_split": "MinSamplesSplit",
    "randomness": "Randomness",
}
# A node's line starts with its number, its two children, its feature and its threshold.
_NODE_FIELDS = 5
_NO_SPLIT = "0 0 0"
_IS_DUMMY = 4  # a flag on the split above a lone leaf and its twin


def write(forest: Forest, stream: IO[bytes]) -> None:
    schema = forest.schema
    lines = [
        f"{key}: {original.declared_settings(forest)[name]}" for name, key in _SETTINGS.items()
    ]
    lines[0] += f" rfcli={original.pack_description(forest)}"
    lines.append(f"samples_num: {forest.n_training_rows}")
    if schema.classes:
        lines += [f"variables_num: {schema.n_features}", f"classes_num: {schema.n_outputs}"]
    else:
        lines += [f"variables_num_x: {schema.n_features}", f"variables_num_y: {schema.n_targets}"]
        lines += ["normalization: 0", "scale: ", "offset: "]
    stream.write("\n".join([*lines, ""]).encode())
    n_written = 0
    for trees in forest.trees.groups(original.NODES_PER_WRITE):
        stream.write("".join(_tree_lines(trees, schema, n_written)).encode())
        n_written += len(trees)


def _tree_lines(trees: Trees, schema: Schema, first_number: int) -> Iterator[str]:
    exact = trees.threshold[trees.feature != LEAF]
    shown = iter(spell(visible_thresholds(exact), number).tolist())
    # The original allows extra words on leaves only, so a tree's j-th leaf carries the details of
    # its j-th split: the exact threshold, the flags, and the size and members of its subset.
    flags = trees.flags[trees.feature != LEAF]
    subsets = np.full(len(flags), " 0", object)
    subsets[flags & IS_SUBSET > 0] = [" ".join(map(str, ["", len(m), *m])) for m in trees.subsets()]
    carried = (spell(exact, number) + spell(flags, " {}".format) + subsets).tolist()
    leaves = zip(*_leaf_texts(trees, schema), strict=True)
    no_answer = "-1" if schema.classes else " ".join("0" * schema.n_targets)
    features, start, n_splits = trees.feature.tolist(), 0, 0
    for tree, size in enumerate(trees.tree_size.tolist()):
        yield f"tree: {first_number + tree + 1}\n"
        if size == 1:  # the original cannot load a lone leaf; it gets a twin
            answer, weight, shares = next(leaves)
            yield f"0 1 2 0 0 {no_answer}\n1 0 0 -1 -1 {answer} {weight} 0 {_IS_DUMMY} 0{shares}\n"
            yield f"2 0 0 -1 -1 {answer} 0 {_NO_SPLIT}{shares}\n"
            start += 1
            continue
        details, left = iter(carried[n_splits : n_splits + size // 2]), 1
        for node, feature in enumerate(features[start : start + size]):
            if feature == LEAF:
                answer, weight, shares = next(leaves)
                yield f"{node} 0 0 -1 -1 {answer} {weight} {next(details, _NO_SPLIT)}{shares}\n"
            else:
                yield f"{node} {left} {left + 1} {feature} {next(shown)} {no_answer}\n"
                left += 2
        start, n_splits = start + size, n_splits + size // 2


def _leaf_texts(trees: Trees, schema: Schema) -> tuple[list[str], list[str], list[str]]:
    """For each leaf: its label or means, its weight, and its pairs of class and share."""
    weights, values = spell(trees.leaf_weight, number).tolist(), spell(trees.entry_value, number)
    if not schema.classes:
        means = list(map(" ".join, values.reshape(-1, schema.n_targets).tolist()))
        return means, weights, [""] * len(means)
    labels = spell(trees.entry_output, str)
    shares = np.add.reduceat(" " + labels + " " + values, starts_of(trees.leaf_size)[:-1])
    return labels[trees.largest_entries()].tolist(), weights, shares.tolist()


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
        except (KeyError, ValueError):
            raise ModelError(f"its header lacks a number for {key}.") from None

    def whole(key: str) -> int:
        head[key] = head.get(key, [])[:1] or ["?"]  # the original ignores further words
        return int(whole_numbers(numbers(key), key)[0])

    marks = [word[6:] for word in head.get("Trees_in_forest", []) if word.startswith("rfcli=")]
    ours = original.unpack_description(marks[0]) if marks else None
    is_classes = "classes_num" in head
    schema = original.declared_schema(
        is_classes,
        whole("variables_num" if is_classes else "variables_num_x"),
        whole("classes_num" if is_classes else "variables_num_y"),
    )
    settings = {name: whole(key) for name, key in _SETTINGS.items()}
    parts = [
        _read_trees(lines, schema, ours["version"] if ours else 0)
        for lines in _tree_texts(text, line)
    ]
    original.check_tree_count(settings["trees"], sum(len(trees) for trees, _ in parts), bool(ours))
    trees = Trees.join([trees for trees, _ in parts])
    if ours:
        return original.our_forest(ours, trees, np.concatenate([seen for _, seen in parts]), schema)
    is_scaled = not is_classes and whole("normalization")
    scaling = (numbers("scale").tolist(), numbers("offset").tolist()) if is_scaled else None
    return original.their_forest(trees, schema, settings, whole("samples_num"), scaling)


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


def _read_trees(lines: str, schema: Schema, version: int) -> tuple[Trees, NDArray[np.float64]]:
    """The trees, and their thresholds as the original sees them. Its own files have version 0."""
    block = parse_numbers(lines.replace("tree:", "-1 "), 0)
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
    _check_links(values, starts, is_inner, tree_size)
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
    )
    if version:
        trees = _with_extras(
            trees, values, leaves + n_fixed, leaves + counts[~is_inner], schema, version
        )
        return _without_twins(trees, visible)
    return trees, visible


def _without_twins(trees: Trees, visible: NDArray[np.float64]) -> tuple[Trees, NDArray[np.float64]]:
    roots = starts_of(trees.tree_size)[:-1]
    is_lone = (trees.flags[roots] == _IS_DUMMY) & (trees.tree_size == 3)
    nodes = np.concatenate([roots[is_lone], roots[is_lone] + 2])
    twins = starts_of(trees.leaves_per_tree())[:-1][is_lone] + 1
    entries = _runs(starts_of(trees.leaf_size)[twins], trees.leaf_size[twins])
    dropped = dict.fromkeys(["feature", "threshold", "flags"], nodes)
    dropped |= dict.fromkeys(["leaf_weight", "leaf_size"], twins)
    dropped |= dict.fromkeys(["entry_output", "entry_value"], entries)
    kept = {name: np.delete(getattr(trees, name), places) for name, places in dropped.items()}
    sizes = np.where(is_lone, np.int32(1), trees.tree_size)
    return dataclasses.replace(trees, tree_size=sizes, **kept), np.delete(visible, nodes)


def _runs(starts: NDArray[Any], sizes: NDArray[Any], step: int = 1) -> NDArray[np.int64]:
    """`range(start, start + step * size, step)` for each start and size, end to end."""
    return np.repeat(starts - step * starts_of(sizes)[:-1], sizes) + step * np.arange(sizes.sum())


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
            values[_runs(starts + n_fixed, n_members)], "a category"
        )
    if schema.classes:
        pairs = _runs(starts + n_fixed + n_members, n_pairs, 2)
        changes["leaf_size"] = n_pairs.astype(np.int32)
        changes["entry_output"] = whole_numbers(values[pairs], "a label")
        changes["entry_value"] = values[pairs + 1]
    return dataclasses.replace(trees, **changes)


def _check_links(
    values: NDArray[np.float64],
    starts: NDArray[np.int64],
    is_inner: NDArray[np.bool_],
    tree_size: NDArray[np.int32],
) -> None:
    """The format numbers nodes level by level, so each link can have only one value."""
    bounds, inner_before = starts_of(tree_size), starts_of(is_inner)
    root = np.repeat(bounds[:-1], tree_size)
    left = 2 * (inner_before[:-1] - inner_before[root]) + 1
    is_right = values[starts] == np.arange(len(starts)) - root
    is_right &= ~is_inner | ((values[starts + 1] == left) & (values[starts + 2] == left + 1))
    if not is_right.all():
        node = values[starts[is_right.argmin()]]
        raise ModelError(f"node {node:g} of a tree is out of order, or its links form no tree.")
    if (2 * np.diff(inner_before[bounds]) + 1 != tree_size).any():
        raise ModelError("a tree has too few or too many nodes. Is the file cut short?")
