"""Write the original's XML format. docs/formats.md describes it and what we add."""

import itertools
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rfcli.formats.pieces import Phrase, Pieces, joined
from rfcli.formats.rf_train import common
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import visible_thresholds
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.parallel import blocks, count_jobs, results_in_order, starts_of

ROOTS = {
    "classification": "RandomClassificationForestModel",
    "regression": "RandomRegressionForestModel",
}
SETTINGS = {
    "trees": ("Trees_in_forest", "N"),
    "split_variables": ("Variables_to_split", "M"),
    "max_depth": ("MaxDepth", "maxdepth"),
    "min_samples_split": ("MinSamplesSplit", "min_samples_split"),
    "randomness": ("Randomness", "randomness"),
}
_NO_SPLIT = '" split_variable_index="-1" split_value="0'
_numbers = Pieces.of_numbers


def write(forest: Forest, stream: IO[bytes]) -> None:
    """The text is put together directly: it is all numbers and fixed names, and there is a lot."""
    schema, root = forest.schema, ROOTS[forest.schema.task]
    settings = [
        f'<{tag} {key}="{common.declared_settings(forest)[name]}"/>'
        for name, (tag, key) in SETTINGS.items()
    ]
    data = [f'<Samples samples_num="{forest.n_training_rows}"/>']
    if schema.classes:
        data.append(f'<Variables variables_num="{schema.n_features}"/>')
        data.append(f'<Classes classes_num="{schema.n_outputs}"/>')
    else:
        settings.append('<PredictionModel prediction_model="1"/>')
        data.append(f'<Variables_y variables_num="{schema.n_targets}"/>')
        data.append(f'<Variables_x variables_num="{schema.n_features}"/>')
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f"<{root}>"]
    for tag, children in ("RF_model_parameters", settings), ("Train_data_info", data):
        lines += [f"<{tag}>", *(f"  {child}" for child in children), f"</{tag}>"]
    word = common.pack_description(forest)  # XML parsers limit the length of one text
    lines += [*(f"<rfcli>{word[part]}</rfcli>" for part in blocks(len(word), 10**6)), "<TREES>\n"]
    stream.write("\n".join(lines).encode())
    groups = list(forest.trees.groups(common.NODES_PER_WRITE // (1 + schema.n_outputs // 32)))
    numbered = zip(groups, itertools.accumulate(map(len, groups), initial=0), strict=False)
    with results_in_order(lambda each: _text(forest, *each), numbered, count_jobs(None)) as texts:
        stream.writelines(text.data for text in texts)
    stream.write(f"</TREES>\n</{root}>\n".encode())


def _text(forest: Forest, trees: Trees, first_number: int) -> NDArray[np.uint8]:
    n_nodes, is_leaf, left = len(trees.feature), trees.feature == LEAF, trees.left_children()
    # The original's index is a signed 64-bit number, which wraps in deep trees.
    depth, index = np.zeros((2, n_nodes), np.int64)
    for splits in trees.splits_by_depth():
        for side in 0, 1:
            depth[left[splits] + side] = depth[splits] + 1
            index[left[splits] + side] = 2 * index[splits] + side
    trees_at = starts_of(trees.tree_size)
    levels_at = np.append(np.flatnonzero((depth == 0) | (np.diff(depth, prepend=0) != 0)), n_nodes)
    roots, firsts, leaves = trees_at[:-1], levels_at[:-1], np.flatnonzero(is_leaf)
    tree_facts = (
        np.arange(len(trees)) + first_number,
        depth[trees_at[1:] - 1],
        trees.leaves_per_tree(),
    )
    number, deepest, n_leaves = (_numbers(np.asarray(each)) for each in tree_facts)
    level, width = _numbers(depth[firsts]), _numbers(np.diff(levels_at))
    kinds = Pieces.of_words([f'  <elem_node type="{kind}" index="' for kind in range(3)])
    kind = kinds.take(np.where(is_leaf, 2, depth > 0))
    counts: list[Phrase] = (
        [(leaves, ['" count="', _numbers(trees.leaf_rows)])] if trees.is_weighted else []
    )
    phrases: list[Phrase] = [
        (
            roots,
            [
                '<Tree tree_index="',
                number,
                '" depth="',
                deepest,
                '" leaf_nodes_num="',
                n_leaves,
                '">\n',
            ],
        ),
        (firsts, [' <Depth dIndex="', level, '" Nodes="', width, '">\n']),
        (np.arange(n_nodes), [kind, _numbers(index)]),
        *_splits(trees),
        *(_shares if forest.schema.classes else _means)(forest, trees, leaves),
        (leaves, ['" rows="', _numbers(trees.leaf_weight)]),
        *counts,
        (np.arange(n_nodes), ['"/>\n']),
        (levels_at[1:] - 1, [" </Depth>\n"]),
        (trees_at[1:] - 1, ["</Tree>\n"]),
    ]
    return joined(n_nodes, phrases)


def _splits(trees: Trees) -> list[Phrase]:
    """Like those below, each phrase leaves its last quote open."""
    splits = np.flatnonzero(trees.feature != LEAF)
    shown = visible_thresholds(exact := trees.threshold[splits])
    feature, subsets = (
        _numbers(trees.feature[splits]),
        ["_".join(map(str, s)) for s in trees.subsets()],
    )
    return [
        (splits, ['" split_variable_index="', feature, '" split_value="', _numbers(shown)]),
        (splits[shown != exact], ['" exact="', _numbers(exact[shown != exact])]),
        (
            np.flatnonzero((trees.flags & MISSING_LEFT > 0) & (trees.feature != LEAF)),
            ['" missing="left'],
        ),
        (np.flatnonzero(trees.flags & IS_SUBSET), ['" categories="', Pieces.of_words(subsets)]),
    ]


def _means(forest: Forest, trees: Trees, leaves: NDArray[np.intp]) -> list[Phrase]:
    weights, places = np.unique(trees.leaf_weight, return_inverse=True)
    ratios = [f"{weight / max(1, forest.n_training_rows):.9g}" for weight in weights.tolist()]
    marks = Pieces.of_words(['" MeanOfArrived="', "_"]).take(np.minimum(trees.entry_output, 1))
    return [
        (leaves, [f'{_NO_SPLIT}" arriveRatio="', Pieces.of_words(ratios).take(places)]),
        (leaves.repeat(trees.leaf_size), [marks, _numbers(trees.entry_value)]),
    ]


def _shares(forest: Forest, trees: Trees, leaves: NDArray[np.intp]) -> list[Phrase]:
    """A leaf's shares are cut from a run of zeros, with its few classes put in between."""
    zeros = Pieces.of_words([f'" class{label}="0' for label in range(forest.schema.n_outputs)])
    labels, shares, winners = (
        trees.entry_output,
        _numbers(trees.entry_value),
        trees.largest_entries(),
    )
    bounds, after = starts_of(trees.leaf_size), zeros.ends[labels]
    before = np.roll(after, 1)
    before[bounds[:-1]] = 0
    winner: list[Pieces | str] = [
        f'{_NO_SPLIT}" leaf_node_label="',
        _numbers(labels[winners]),
        '" leaf_confidence="',
        shares.take(winners),
    ]
    return [
        (leaves, winner),
        (leaves.repeat(trees.leaf_size), [Pieces(zeros.text, before, after - 1), shares]),
        (leaves, [Pieces(zeros.text, after[bounds[1:] - 1], zeros.ends[-1:])]),
    ]
