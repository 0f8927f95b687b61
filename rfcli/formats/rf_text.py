"""The original's plain-text format. docs/formats.md describes it and what we add."""

import gzip
import io
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Schema
from rfcli.data.number_text import parse_numbers
from rfcli.errors import ModelError, quoted
from rfcli.files import as_text
from rfcli.formats import original
from rfcli.formats.original import number, spell, whole_numbers
from rfcli.model.forest import Forest
from rfcli.model.trees import LEAF, Trees, starts_of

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


def write(forest: Forest, stream: IO[bytes]) -> None:
    schema = forest.schema
    lines = [f"{key}: {getattr(forest.options, name)}" for name, key in _SETTINGS.items()]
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
    shown = iter(spell(original.visible_thresholds(exact), number).tolist())
    # The original allows extra words on leaves only, so a tree's j-th leaf carries the exact
    # threshold of its j-th split.
    carried = spell(exact, number).tolist()
    leaves = zip(*_leaf_texts(trees, schema), strict=True)
    no_answer = "-1" if schema.classes else " ".join("0" * schema.n_targets)
    features, start, n_splits = trees.feature.tolist(), 0, 0
    for tree, size in enumerate(trees.tree_size.tolist()):
        yield f"tree: {first_number + tree + 1}\n"
        if size == 1:  # the original cannot load a lone leaf; it gets a twin, with weight 0
            answer, weight, shares = next(leaves)
            yield f"0 1 2 0 0 {no_answer}\n1 0 0 -1 -1 {answer} {weight} 0{shares}\n"
            yield f"2 0 0 -1 -1 {answer} 0 0{shares}\n"
            start += 1
            continue
        thresholds, left = iter(carried[n_splits : n_splits + size // 2]), 1
        for node, feature in enumerate(features[start : start + size]):
            if feature == LEAF:
                answer, weight, shares = next(leaves)
                yield f"{node} 0 0 -1 -1 {answer} {weight} {next(thresholds, 0)}{shares}\n"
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
    text = as_text(stream)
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

    ours = [word[6:] for word in head.get("Trees_in_forest", []) if word.startswith("rfcli=")]
    is_classes = "classes_num" in head
    schema = original.declared_schema(
        is_classes,
        whole("variables_num" if is_classes else "variables_num_x"),
        whole("classes_num" if is_classes else "variables_num_y"),
    )
    settings = {name: whole(key) for name, key in _SETTINGS.items()}
    parts = [_read_trees(lines, schema, bool(ours)) for lines in _tree_texts(text, line)]
    n_trees = sum(len(trees) for trees, _ in parts)
    if not parts or n_trees != settings["trees"]:
        raise ModelError(f"it declares {settings['trees']} trees but holds {n_trees}.")
    trees = Trees.join([trees for trees, _ in parts])
    if ours:
        return original.our_forest(
            ours[0], trees, np.concatenate([seen for _, seen in parts]), schema
        )
    is_scaled = not is_classes and whole("normalization")
    scaling = (numbers("scale").tolist(), numbers("offset").tolist()) if is_scaled else None
    return original.their_forest(trees, schema, settings, whole("samples_num"), scaling)


def _tree_texts(text: IO[str], first_line: str) -> Iterator[str]:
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


def _read_trees(lines: str, schema: Schema, is_ours: bool) -> tuple[Trees, NDArray[np.float64]]:
    """The trees, and their thresholds as the original sees them."""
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
    if is_ours and np.isnan(values).any():
        raise ModelError(
            f"{quoted(block.spelling(int(np.isnan(values).argmax())))} is not a number."
        )

    feature = whole_numbers(values[starts + 3], "a feature")
    is_inner = feature != LEAF
    _check_links(values, starts, is_inner, tree_size)
    visible = np.where(is_inner, values[starts + 4], 0.0)
    leaves, n_extra = starts[~is_inner], counts[~is_inner] - n_fixed
    exact, weight = visible.copy(), np.zeros(len(leaves))
    if schema.classes:
        sizes = np.ones(len(leaves), np.int32)
        outputs, entries = values[leaves + _NODE_FIELDS], np.ones(len(leaves))
    else:
        sizes = np.full(len(leaves), schema.n_targets, np.int32)
        outputs = np.tile(np.arange(float(schema.n_targets)), len(leaves))
        entries = values[(leaves[:, None] + np.arange(_NODE_FIELDS, n_fixed)).ravel()]
    if is_ours:
        if (n_extra < (4 if schema.classes else 2)).any() or (n_extra % 2).any():
            raise ModelError("a leaf's line is incomplete.")
        weight = values[leaves + n_fixed]
        exact[is_inner] = np.delete(
            values[leaves + n_fixed + 1], np.cumsum((tree_size + 1) // 2) - 1
        )
        if schema.classes:
            sizes = n_extra // 2 - 1
            first_pairs = leaves + n_fixed + 2 - 2 * starts_of(sizes)[:-1]
            pairs = np.repeat(first_pairs, sizes) + 2 * np.arange(sizes.sum())
            outputs, entries = values[pairs], values[pairs + 1]
    labels = whole_numbers(outputs, "a label")
    return Trees(tree_size, feature, exact, weight, sizes, labels, entries), visible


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
