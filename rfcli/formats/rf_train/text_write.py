"""Write the original's plain-text format. docs/formats.md describes it and what we add."""

from collections.abc import Callable
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.formats.rf_train import common
from rfcli.kernels.marks import IS_SUBSET, LEAF
from rfcli.model.float32 import visible_thresholds
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.parallel import starts_of

SETTINGS = {
    "trees": "Trees_in_forest",
    "split_variables": "Variables_to_split",
    "max_depth": "MaxDepth",
    "min_samples_split": "MinSamplesSplit",
    "randomness": "Randomness",
}
IS_DUMMY = 4  # a flag on the split above a lone leaf and its twin
_NO_SPLIT = " 0 0 0"


def write(forest: Forest, stream: IO[bytes]) -> None:
    schema = forest.schema
    lines = [f"{key}: {common.declared_settings(forest)[name]}" for name, key in SETTINGS.items()]
    lines[0] += f" rfcli={common.pack_description(forest)}"
    lines.append(f"samples_num: {forest.n_training_rows}")
    if schema.classes:
        lines += [f"variables_num: {schema.n_features}", f"classes_num: {schema.n_outputs}"]
    else:
        lines += [f"variables_num_x: {schema.n_features}", f"variables_num_y: {schema.n_targets}"]
        lines += ["normalization: 0", "scale: ", "offset: "]
    stream.write("\n".join([*lines, ""]).encode())
    n_written, is_weighted = 0, forest.trees.is_weighted
    for trees in forest.trees.groups(common.NODES_PER_WRITE):
        stream.write(_spell_trees(trees, schema, n_written, is_weighted).encode())
        n_written += len(trees)


def _spell_trees(trees: Trees, schema: Schema, first_number: int, is_weighted: bool) -> str:
    """Each node's line is put together from five pieces, which NumPy puts in their places."""
    is_leaf = trees.feature == LEAF
    is_inner = trees.feature != LEAF
    roots = starts_of(trees.tree_size)[:-1]
    root_of, counting = np.repeat(roots, trees.tree_size), range(trees.tree_size.max())
    pieces = np.empty((len(is_leaf), 5), object)
    pieces[:, 0] = np.array(list(map(str, counting)), object)[np.arange(len(is_leaf)) - root_of]

    no_answer = " -1\n" if schema.classes else " 0" * schema.n_targets + "\n"
    children = np.array([f" {left} {left + 1}" for left in counting[1::2]], object)
    exact = trees.threshold[is_inner]
    pieces[is_inner, 1] = children[(trees.left_children() - root_of)[is_inner] // 2]
    pieces[is_inner, 2] = _spell(trees.feature[is_inner], " {}".format)
    pieces[is_inner, 3], pieces[is_inner, 4] = (
        _spell_numbers(visible_thresholds(exact)),
        no_answer,
    )

    # The original allows extra words on leaves only, so a tree's j-th leaf carries the details of
    # its j-th split: the exact threshold, the flags, and the size and members of its subset.
    flags = trees.flags[is_inner]
    details = _spell(flags, lambda flag: f" {flag}" if flag & IS_SUBSET else f" {flag} 0")
    subsets = [" ".join(map(str, ["", len(members), *members])) for members in trees.subsets()]
    details[flags & IS_SUBSET > 0] += np.array(subsets, object)
    last_leaves = np.cumsum(trees.tree_size // 2)
    pieces[is_leaf, 3] = np.insert(_spell_numbers(exact) + details, last_leaves, _NO_SPLIT)
    pieces[is_leaf, 1], pieces[is_leaf, 4] = _leaf_texts(trees, schema)
    pieces[is_leaf, 2] = _spell_numbers(trees.leaf_weight)
    if is_weighted:
        pieces[is_leaf, 1] += _spell(trees.leaf_rows, " {}".format)

    for root in roots[trees.tree_size == 1]:  # the original cannot load a lone leaf; it gets a twin
        _, answer, weight, _, shares = pieces[root]
        first = f"1{answer}{weight} 0 {IS_DUMMY} 0{shares}"
        pieces[root] = f"0 1 2 0 0{no_answer}{first}2", answer, " 0", _NO_SPLIT, shares
    titles = [f"tree: {first_number + tree + 1}\n" for tree in range(len(trees))]
    pieces[roots, 0] = np.array(titles, object) + pieces[roots, 0]
    return "".join(pieces.ravel().tolist())


def _leaf_texts(trees: Trees, schema: Schema) -> tuple[Any, Any]:
    """For each leaf: its line up to its label or means, and its pairs of class and share."""
    values, starts = _spell_numbers(trees.entry_value), starts_of(trees.leaf_size)[:-1]
    if not schema.classes:
        columns = values.reshape(-1, schema.n_targets).T.tolist()
        lines = map("".join, zip([" 0 0 -1 -1"] * len(starts), *columns, strict=True))
        return np.fromiter(lines, object), "\n"
    labels = _spell(trees.entry_output[trees.largest_entries()], " 0 0 -1 -1 {}".format)
    return labels, np.add.reduceat(_spell(trees.entry_output, " {}".format) + values, starts) + "\n"


def _spell(values: NDArray[Any], form: Callable[[Any], str]) -> NDArray[np.object_]:
    """`form` of each value. Values repeat a lot, so each distinct one is spelt once."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([form(value) for value in distinct.tolist()], object)[places]


def _spell_numbers(values: NDArray[np.float64]) -> NDArray[np.object_]:
    """A space, and the shortest text that reads back the same. `repr` takes 20 times as long."""
    distinct, places = np.unique(values, return_inverse=True)
    listed = orjson.dumps(distinct, option=orjson.OPT_SERIALIZE_NUMPY).decode()[1:-1] + ","
    text = " " + listed.replace(".0,", ",").replace(",", ", ")
    return np.array(text.split(","), object)[places]
