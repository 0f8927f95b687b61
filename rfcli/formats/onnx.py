"""Write a model for ONNX runtimes, in float64."""

import json
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import RfcliError, import_extra
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.boosting import NO_RESPONSE
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees, starts_of

_OPSETS, _IR_VERSION = {"": 18, "ai.onnx.ml": 5}, 10
_LESS_OR_EQUAL, _MEMBER = 0, 6
_MOST_NODES = 30_000_000  # a file may have 2 GB
_MOST_DEPTH = 1000  # onnxruntime loads trees by recursion


def changes(forest: Forest) -> list[str]:
    """How the export's predictions would differ from the model's."""
    if forest.trees.depths().max() > _MOST_DEPTH:
        raise RfcliError(f"onnxruntime cannot load trees deeper than {_MOST_DEPTH}. Export to C.")
    if forest.single_precision:
        return [
            "The original rf_train adds votes in float32 and ONNX in float64, so near ties can"
            " differ"
        ]
    return []


class _Graph:
    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "The ONNX export")
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """An input is the name of an earlier result, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = name or f"step{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(value), name))
        return name


def write(forest: Forest, stream: IO[bytes]) -> None:
    graph, schema = _Graph(), forest.schema
    helper = graph.onnx.helper
    types = graph.onnx.TensorProto
    from_array = graph.onnx.numpy_helper.from_array
    x, largest = "x", float(np.finfo(np.float64).max)
    if forest.nan_goes_right:
        is_number = graph.add("And", graph.add("IsNaN", x), ~schema.is_categorical())
        x = graph.add("Where", is_number, largest, x)
    if forest.float32_max_is_missing:
        low, high = forest.marker_range
        is_marker = graph.add(
            "And", graph.add("GreaterOrEqual", x, low), graph.add("LessOrEqual", x, high)
        )
        x = graph.add("Where", is_marker, np.nan, x)
    if (forest.trees.threshold == largest).any():  # it parts known values from missing ones
        x = graph.add("Where", graph.add("Greater", x, largest), largest, x)
    if forest.boosting and forest.boosting.transform is not None:
        x = graph.add("Cast", graph.add("Cast", x, to=types.FLOAT), to=types.DOUBLE)
        x = graph.add("MatMul", x, forest.boosting.transform.T)
    attributes = {
        name: from_array(array) if array.dtype in (np.float64, np.uint8) else array.tolist()
        for name, array in _ensemble(forest.voting_trees).items()
        if len(array)
    }
    n_outputs = forest.leaf_schema.n_outputs
    sums = graph.add("TreeEnsemble", x, domain="ai.onnx.ml", n_targets=n_outputs, **attributes)
    outputs = _finish(graph, forest, sums)
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "rfcli",
            [helper.make_tensor_value_info("x", types.DOUBLE, ["rows", schema.n_features])],
            [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(dtype), ["rows", *shape]
                )
                for name, (dtype, shape) in outputs.items()
            ],
            graph.constants,
        ),
        producer_name="rfcli",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
    )
    facts = {
        "features": [feature.facts() for feature in schema.features],
        "outputs": schema.output_names,
    }
    helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
    stream.write(model.SerializeToString())


def _finish(graph: _Graph, forest: Forest, sums: str) -> dict[str, tuple[Any, list[int]]]:
    """Add the steps from the leaves' sums to the outputs. Return their types and shapes."""
    schema, boosting, double = forest.schema, forest.boosting, np.dtype(np.float64)
    if not schema.classes:
        graph.add("Div", sums, float(len(forest.trees)), name="prediction")
        return {"prediction": (double, [schema.n_targets])}
    labels = np.array(schema.classes, object if isinstance(schema.classes[0], str) else None)
    outputs = {"label": (labels.dtype, []), "probabilities": (double, [len(labels)])}
    if boosting:
        if forest.options.method == "gradient":
            response = graph.add("Tanh", sums)
        else:
            response = graph.add("Div", sums, max(boosting.total_weight(), 0.0) or np.inf)
        if not boosting.answers_missing:
            total = graph.add("ReduceSum", graph.add("Abs", "x"), [1])
            response = graph.add("Where", graph.add("Equal", total, total), response, NO_RESPONSE)
        graph.add("Squeeze", response, [1], name="response")
        if not forest.options.purity_leaves:
            response = graph.add("Div", graph.add("Add", response, 1.0), 2.0)
        signal = graph.add("Min", graph.add("Max", response, 0.0), 1.0)
        sides = graph.add("Sub", 1.0, signal), signal
        sums = graph.add("Concat", *(sides if boosting.signal else sides[::-1]), axis=1)
        outputs["response"] = double, []
    graph.add("Div", sums, graph.add("ReduceSum", sums, [1]), name="probabilities")
    graph.add("Gather", labels, graph.add("ArgMax", sums, axis=1, keepdims=0), name="label")
    return outputs


def _ensemble(trees: Trees) -> dict[str, NDArray[Any]]:
    """A leaf of ONNX has one entry. So the trees are repeated for the second entries, and so on,
    each time with only the paths that lead to one. Leaf 0 adds nothing, and entry i is leaf i + 1.
    """
    is_leaf = trees.feature == LEAF
    left = trees.left_children()
    roots = starts_of(trees.tree_size)[:-1]
    is_subset, first_entry = trees.flags & IS_SUBSET > 0, starts_of(trees.leaf_size)[:-1]
    # A list of members ends in NaN. It must not be empty, so each has -1 too.
    subsets = [[-1.0, *members, np.nan] for members in trees.subsets()]
    subset_of, layers, n_nodes = starts_of(is_subset), [], 0
    for entry in range(trees.leaf_size.max()):
        is_needed = trees.sum_upwards((trees.leaf_size > entry).astype(np.float64)) > 0
        is_split = is_needed & ~is_leaf
        # A tree of one leaf is a split with that leaf on both sides.
        is_node = is_split | np.isin(np.arange(len(left)), roots[is_needed[roots]])
        nodes, place = np.flatnonzero(is_node), np.zeros(len(left), np.int64)
        place[is_leaf] = (first_entry + entry + 1) * (trees.leaf_size > entry)
        number = starts_of(is_node)[:-1] + n_nodes
        place[is_split] = number[is_split]
        layer = {
            "tree_roots": number[roots[is_needed[roots]]],
            "tree": np.flatnonzero(is_needed[roots]),
            "nodes_featureids": np.maximum(trees.feature[nodes], 0),
            "nodes_splits": trees.threshold[nodes],
            "nodes_modes": np.where(is_subset[nodes], _MEMBER, _LESS_OR_EQUAL).astype(np.uint8),
            "nodes_missing_value_tracks_true": (trees.flags[nodes] & MISSING_LEFT).astype(np.int64),
            "membership_values": np.array(
                [m for s in subset_of[nodes[is_subset[nodes]]] for m in subsets[s]]
            ),
        }
        for side, name in enumerate(["true", "false"]):
            children = np.where(is_leaf[nodes], nodes, left[nodes] + side)
            layer[f"nodes_{name}nodeids"] = place[children]
            layer[f"nodes_{name}leafs"] = (~is_split[children]).astype(np.int64)
        layers.append(layer)
        if (n_nodes := n_nodes + len(nodes)) > _MOST_NODES:
            raise RfcliError("The model is too large for an ONNX file. Trim it, or export to C.")
    joined = {name: np.concatenate([layer[name] for layer in layers]) for name in layers[0]}
    # Added in our order, votes that tie but for rounding give our label.
    joined["tree_roots"] = joined["tree_roots"][np.argsort(joined.pop("tree"), kind="stable")]
    leaves: dict[str, Any] = {
        "leaf_targetids": trees.entry_output,
        "leaf_weights": trees.entry_value,
    }
    leaves = {name: np.insert(array, 0, 0) for name, array in leaves.items()}
    # Before 1.24, onnxruntime misreads a root whose two children have the same number, even if
    # one is a leaf and the other a split. A leaf among them gets a copy with a later number.
    roots = joined["tree_roots"]
    for branch in "true", "false":
        is_clash = joined["nodes_truenodeids"][roots] == joined["nodes_falsenodeids"][roots]
        clashes = roots[is_clash & (joined[f"nodes_{branch}leafs"][roots] > 0)]
        ids, n_leaves = joined[f"nodes_{branch}nodeids"], len(leaves["leaf_weights"])
        leaves = {key: np.append(array, array[ids[clashes]]) for key, array in leaves.items()}
        ids[clashes] = n_leaves + np.arange(len(clashes))
    return joined | leaves
