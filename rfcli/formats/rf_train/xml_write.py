"""Write the original's XML format. docs/formats.md describes it and what we add."""

from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rfcli.formats.rf_train import common
from rfcli.formats.rf_train.common import spell, spell_numbers
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import visible_thresholds
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.parallel import blocks, starts_of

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
    n_written = 0
    for trees in forest.trees.groups(common.NODES_PER_WRITE // (1 + schema.n_outputs // 8)):
        stream.write("".join(_tree_lines(trees, forest, n_written)).encode())
        n_written += len(trees)
    stream.write(f"</TREES>\n</{root}>\n".encode())


def _tree_lines(trees: Trees, forest: Forest, first_number: int) -> Iterator[str]:
    is_leaf = trees.feature == LEAF
    details = np.empty(len(is_leaf), object)
    details[~is_leaf] = _split_details(trees.feature[~is_leaf], trees.threshold[~is_leaf])
    details[trees.flags & MISSING_LEFT > 0] += ' missing="left"'
    subsets = [f' categories="{"_".join(map(str, members))}"' for members in trees.subsets()]
    details[trees.flags & IS_SUBSET > 0] += np.array(subsets, object)
    details[is_leaf] = _leaf_details(trees, forest)
    if trees.is_weighted:
        details[is_leaf] += spell(trees.leaf_rows, ' count="{}"'.format)
    all_details, types = details.tolist(), np.where(is_leaf, "2", "1").tolist()
    start = 0
    for tree, (depth, n_leaves) in enumerate(
        zip(trees.depths(), trees.leaves_per_tree(), strict=True), first_number
    ):
        yield f'<Tree tree_index="{tree}" depth="{depth}" leaf_nodes_num="{n_leaves}">\n'
        types[start] = "0" if depth else "2"
        indices = [0]
        for level in range(depth + 1):
            end = start + len(indices)
            yield f' <Depth dIndex="{level}" Nodes="{len(indices)}">\n'
            kinds = types[start:end]
            for kind, index, detail in zip(kinds, indices, all_details[start:end], strict=True):
                yield f'  <elem_node type="{kind}" index="{index}" {detail}/>\n'
            yield " </Depth>\n"
            lefts = [2 * index for kind, index in zip(kinds, indices, strict=True) if kind != "2"]
            if level >= 63:  # the original's index is a signed 64-bit number, which wraps
                lefts = [(index + 2**63) % 2**64 - 2**63 for index in lefts]
            indices, start = [index + side for index in lefts for side in (0, 1)], end
        yield "</Tree>\n"


def _split_details(feature: NDArray[np.int32], exact: NDArray[np.float64]) -> NDArray[np.object_]:
    shown = visible_thresholds(exact)
    details = spell(feature, 'split_variable_index="{}"'.format)
    details += spell_numbers(shown, ' split_value="', '"')
    details[shown != exact] += spell_numbers(exact[shown != exact], ' exact="', '"')
    return details


def _leaf_details(trees: Trees, forest: Forest) -> list[str]:
    start, n_outputs = 'split_variable_index="-1" split_value="0"', forest.schema.n_outputs
    values = spell_numbers(trees.entry_value)
    weights = spell_numbers(trees.leaf_weight).tolist()
    if not forest.schema.classes:
        ratios = spell(trees.leaf_weight / max(1, forest.n_training_rows), "{:.9g}".format).tolist()
        means = map("_".join, values.reshape(-1, n_outputs).tolist())
        return [
            f'{start} arriveRatio="{ratio}" MeanOfArrived="{mean}" rows="{weight}"'
            for ratio, mean, weight in zip(ratios, means, weights, strict=True)
        ]
    # A leaf's shares are cut from a run of zeros, with its few classes put in between.
    absent = [f' class{label}="0"' for label in range(n_outputs)]
    zeros, zero_at = "".join(absent), starts_of(np.array([len(text) for text in absent])).tolist()
    labels = trees.entry_output.tolist()
    shares = values.tolist()
    bounds = starts_of(trees.leaf_size).tolist()
    details = []
    for leaf, winner in enumerate(trees.largest_entries().tolist()):
        text = f'{start} leaf_node_label="{labels[winner]}" leaf_confidence="{shares[winner]}"'
        done = 0
        for entry in range(bounds[leaf], bounds[leaf + 1]):
            label = labels[entry]
            text += f'{zeros[done : zero_at[label]]} class{label}="{shares[entry]}"'
            done = zero_at[label + 1]
        details.append(f'{text}{zeros[done:]} rows="{weights[leaf]}"')
    return details
