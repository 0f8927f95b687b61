"""The original's XML format. docs/formats.md describes it and what we add."""

import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError, quoted
from rfcli.formats import original
from rfcli.formats.float32 import visible_thresholds
from rfcli.formats.original import number, spell
from rfcli.model.forest import Forest
from rfcli.model.trees import IS_SUBSET, LEAF, MISSING_LEFT, Trees, starts_of
from rfcli.parallel import blocks
from rfcli.safe_xml import Element, finished_elements

_ROOTS = {
    "classification": "RandomClassificationForestModel",
    "regression": "RandomRegressionForestModel",
}
_SETTINGS = {
    "trees": ("Trees_in_forest", "N"),
    "split_variables": ("Variables_to_split", "M"),
    "max_depth": ("MaxDepth", "maxdepth"),
    "min_samples_split": ("MinSamplesSplit", "min_samples_split"),
    "randomness": ("Randomness", "randomness"),
}


def write(forest: Forest, stream: IO[bytes]) -> None:
    """The text is put together directly: it is all numbers and fixed names, and there is a lot."""
    schema, root = forest.schema, _ROOTS[forest.schema.task]
    settings = [
        f'<{tag} {key}="{original.declared_settings(forest)[name]}"/>'
        for name, (tag, key) in _SETTINGS.items()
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
    word = original.pack_description(forest)  # XML parsers limit the length of one text
    lines += [*(f"<rfcli>{word[part]}</rfcli>" for part in blocks(len(word), 10**6)), "<TREES>\n"]
    stream.write("\n".join(lines).encode())
    n_written = 0
    for trees in forest.trees.groups(original.NODES_PER_WRITE // (1 + schema.n_outputs // 8)):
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
    distinct, places = np.unique(exact, return_inverse=True)
    texts = [
        f'{shown!r}"' if shown == value else f'{shown:.9g}" exact="{value!r}"'
        for shown, value in zip(
            visible_thresholds(distinct).tolist(), distinct.tolist(), strict=True
        )
    ]
    features = spell(feature, lambda index: f'split_variable_index="{index}" split_value="')
    return features + np.array(texts, object)[places]


def _leaf_details(trees: Trees, forest: Forest) -> list[str]:
    start, n_outputs = 'split_variable_index="-1" split_value="0"', forest.schema.n_outputs
    values = spell(trees.entry_value, number)
    weights = spell(trees.leaf_weight, number).tolist()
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
    labels, shares, bounds = (
        trees.entry_output.tolist(),
        values.tolist(),
        starts_of(trees.leaf_size).tolist(),
    )
    details = []
    for leaf, winner in enumerate(trees.largest_entries().tolist()):
        # The reader takes exactly "1" for a pure leaf, and a share can round to that.
        is_pure = bounds[leaf + 1] == bounds[leaf] + 1
        confidence = "1.0" if shares[winner] == "1" and not is_pure else shares[winner]
        text, done = (
            f'{start} leaf_node_label="{labels[winner]}" leaf_confidence="{confidence}"',
            0,
        )
        for entry in range(bounds[leaf], bounds[leaf + 1]):
            label = labels[entry]
            text += f'{zeros[done : zero_at[label]]} class{label}="{shares[entry]}"'
            done = zero_at[label + 1]
        details.append(f'{text}{zeros[done:]} rows="{weights[leaf]}"')
    return details


class _Head(NamedTuple):
    """What comes before the trees."""

    schema: Schema
    settings: dict[str, int]
    n_rows: int
    description: dict[str, Any] | None
    scaling: tuple[list[float], list[float]] | None


def read(stream: io.BufferedIOBase) -> Forest:
    head, parts = None, []
    for element in finished_elements(stream, ("Tree",), ModelError):
        head = head or _read_head(element.getroottree().getroot())
        if element.tag == "Tree":
            try:
                parts.append(_read_tree(element, head))
            except ModelError as error:
                raise ModelError(f"in tree {len(parts) + 1}, {error}") from None
            element.clear()
    assert head is not None  # the root always comes
    original.check_tree_count(head.settings["trees"], len(parts), head.description is not None)
    trees = Trees.join([tree for tree, _ in parts])
    if head.description is None:
        return original.their_forest(trees, head.schema, head.settings, head.n_rows, head.scaling)
    visible = np.concatenate([thresholds for _, thresholds in parts])
    return original.our_forest(head.description, trees, visible, head.schema)


def _read_head(root: Element) -> _Head:
    if root.tag not in _ROOTS.values():
        raise ModelError(
            f"its root element is <{root.tag}>, not <{'> or <'.join(_ROOTS.values())}>."
        )

    def whole(tag: str, key: str) -> int:
        found = _floats(
            [text for element in root.iterfind(f"*/{tag}") if (text := element.get(key))], tag
        )
        if len(found) != 1:
            raise ModelError(f'it needs one <{tag} {key}="..."/> before its trees.')
        return int(original.whole_numbers(found, tag)[0])

    is_classes = root.tag == _ROOTS["classification"]
    schema = original.declared_schema(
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
    description = original.unpack_description(word) if word else None
    settings = {name: whole(*place) for name, place in _SETTINGS.items()}
    return _Head(schema, settings, whole("Samples", "samples_num"), description, scaling)


def _floats(texts: list[Any], what: str) -> NDArray[np.float64]:
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except TypeError:
        raise ModelError(f"{what} is missing.") from None
    except ValueError as error:
        raise ModelError(
            f"{what} is not a number ({quoted(str(error).partition(': ')[2])})."
        ) from None


def _column(nodes: list[Element], key: str) -> NDArray[np.float64]:
    name = key.encode()  # lxml would encode it again for every node
    return _floats([node.get(name) for node in nodes], key)


def _read_tree(tree: Element, head: _Head) -> tuple[Trees, NDArray[np.float64]]:
    """The tree, and its thresholds as the original sees them."""
    inner: list[Element] = []
    leaves: list[Element] = []
    is_leaf = []
    n_expected = 1
    for level in tree:
        if len(level) != n_expected or level.get("Nodes") != str(n_expected):
            raise ModelError(
                f"level {level.get('dIndex')} does not have the {n_expected} nodes that it should."
            )
        n_inner_before = len(inner)
        for node in level:
            is_leaf.append(node.get(b"type") == "2")
            (leaves if is_leaf[-1] else inner).append(node)
        n_expected = 2 * (len(inner) - n_inner_before)
    if n_expected:
        raise ModelError("the last level is missing.")

    is_inner = ~np.array(is_leaf)
    feature = np.full(len(is_leaf), LEAF, np.int32)
    visible, exact = np.zeros((2, len(is_leaf)))
    feature[is_inner] = original.whole_numbers(_column(inner, "split_variable_index"), "a feature")
    if (feature[is_inner] < 0).any():
        raise ModelError("a split has a negative feature.")
    exact[is_inner] = visible[is_inner] = _column(inner, "split_value")
    flags = np.zeros(len(is_leaf), np.uint8)
    subsets: list[list[str]] = []
    if head.description is not None:
        given = [node.get(b"exact") for node in inner]
        has_exact = np.flatnonzero(is_inner)[[text is not None for text in given]]
        exact[has_exact] = _floats([text for text in given if text is not None], "exact")
        weight = _column(leaves, "rows")
        lists = [node.get(b"categories") for node in inner]
        flags[is_inner] = [
            MISSING_LEFT * (node.get(b"missing") == "left") + IS_SUBSET * (text is not None)
            for node, text in zip(inner, lists, strict=True)
        ]
        subsets = [text.split("_") if text else [] for text in lists if text is not None]
    elif head.schema.classes:
        weight = np.zeros(len(leaves))
    else:
        weight = np.rint(_column(leaves, "arriveRatio") * head.n_rows)
    read_entries = _read_shares if head.schema.classes else _read_means
    entries = read_entries(leaves, head.schema.n_outputs)
    size, subset_size = (
        np.array([len(is_leaf)], np.int32),
        np.array(list(map(len, subsets)), np.int32),
    )
    members = original.whole_numbers(
        _floats([m for subset in subsets for m in subset], "categories"), "a category"
    )
    return Trees(size, feature, exact, weight, *entries, flags, subset_size, members), visible


_Entries = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]


def _read_means(leaves: list[Element], n_targets: int) -> _Entries:
    means = [leaf.get(b"MeanOfArrived", "") for leaf in leaves]
    if any(text.count("_") != n_targets - 1 for text in means):
        raise ModelError(f"a leaf does not hold {n_targets} target(s).")
    values = _floats("_".join(means).split("_"), "MeanOfArrived")
    outputs = np.tile(np.arange(n_targets, dtype=np.int32), len(leaves))
    return np.full(len(leaves), n_targets, np.int32), outputs, values


def _read_shares(leaves: list[Element], n_classes: int) -> _Entries:
    sizes, labels, shares = [], [], []
    for leaf in leaves:
        # Most leaves are pure, and one without shares gives its label a whole vote.
        if leaf.get(b"leaf_confidence") == "1" or leaf.get(b"class0") is None:
            sizes.append(1)
            labels.append(leaf.get(b"leaf_node_label"))
            shares.append("1")
            continue
        found = [(key[5:], text) for key, text in leaf.items() if key.startswith("class")]
        if len(found) != n_classes:
            raise ModelError(f"a leaf does not hold {n_classes} class shares.")
        found = [
            (label, text) for label, text in found if text != "0" and _floats([text], "a share")[0]
        ]
        sizes.append(len(found))
        labels += [label for label, _ in found]
        shares += [text for _, text in found]
    outputs = original.whole_numbers(_floats(labels, "leaf_node_label"), "a label")
    return np.array(sizes, np.int32), outputs, _floats(shares, "a share")
