"""Write a model for ONNX runtimes, in float64."""

import json
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import RfcliError, import_extra
from rfcli.formats.terms import Term, widest
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.parallel import starts_of

_OPSETS, _IR_VERSION = {"": 18, "ai.onnx.ml": 5}, 10
_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}
_LESS_OR_EQUAL, _MEMBER = 0, 6
_MOST_NODES = 30_000_000  # a file may have 2 GB
_MOST_DEPTH = 1000  # onnxruntime loads trees by recursion


def changes(forest: Forest) -> list[str]:
    """How the export's predictions would differ from the model's."""
    if forest.trees.depths().max() > _MOST_DEPTH:
        raise RfcliError(f"onnxruntime cannot load trees deeper than {_MOST_DEPTH}. Export to C.")
    if forest.output.single_precision:
        return [
            "The original rf_train adds votes in float32 and ONNX in float64, so near ties can"
            " differ"
        ]
    return []


class _Graph:
    """It has the `Steps` of an output rule."""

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

    def _term(self, operator: str, *inputs: Any, n_columns: int = 0, **attributes: Any) -> Term:
        names = [each.text if isinstance(each, Term) else each for each in inputs]
        name = self.add(operator, *names, **attributes)
        return Term(name, n_columns or widest(*inputs), self.combine)

    def combine(self, sign: str, left: Any, right: Any) -> Term:
        return self._term(_OPERATORS[sign], left, right)

    def apply(self, function: str, x: Term) -> Term:
        return self._term(function.title(), x)

    def power(self, x: Term, exponent: float) -> Term:
        return self._term("Pow", x, exponent)

    def clip(self, x: Term, low: float, high: float) -> Term:
        return self._term("Min", self._term("Max", x, low), high)

    def to_float32(self, x: Term) -> Term:
        types = self.onnx.TensorProto
        return self._term("Cast", self._term("Cast", x, to=types.FLOAT), to=types.DOUBLE)

    def total(self, x: Term) -> Term:
        return self._term("ReduceSum", x, [1], n_columns=1)

    def largest(self, x: Term) -> Term:
        return self._term("ReduceMax", x, [1], n_columns=1)

    def row(self, values: NDArray[np.float64]) -> Term:
        return Term(self._constant(values), len(values), self.combine)

    def times_matrix(self, x: Term, matrix: NDArray[np.float64]) -> Term:
        return self._term("MatMul", x, matrix.T)

    def columns(self, x: Term, start: int, stop: int) -> Term:
        return self._term("Slice", x, [start], [stop], [1], n_columns=stop - start)

    def side_by_side(self, first: Term, second: Term) -> Term:
        return self._term("Concat", first, second, axis=1, n_columns=2)

    def if_missing(self, value: float, x: Term) -> Term:
        total = self.add("ReduceSum", self.add("Abs", "x"), [1])
        return self._term("Where", self.add("Equal", total, total), x, value)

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
    output = forest.output
    if output.nan_goes_right:
        is_number = graph.add("And", graph.add("IsNaN", x), ~schema.is_categorical())
        x = graph.add("Where", is_number, largest, x)
    if output.missing_range:
        low, high = output.missing_range
        is_marker = graph.add(
            "And", graph.add("GreaterOrEqual", x, low), graph.add("LessOrEqual", x, high)
        )
        x = graph.add("Where", is_marker, np.nan, x)
    if (forest.trees.threshold == largest).any():  # it parts known values from missing ones
        x = graph.add("Where", graph.add("Greater", x, largest), largest, x)
    x = output.transformed(Term(x, schema.n_features, graph.combine), graph).text
    attributes = {
        name: from_array(array) if array.dtype in (np.float64, np.uint8) else array.tolist()
        for name, array in _ensemble(forest.votes).items()
        if len(array)
    }
    n_outputs = output.n_sums(schema)
    sums = graph.add("TreeEnsemble", x, domain="ai.onnx.ml", n_targets=n_outputs, **attributes)
    outputs = _finish(graph, forest, Term(sums, n_outputs, graph.combine))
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


def _finish(graph: _Graph, forest: Forest, sums: Term) -> dict[str, tuple[Any, list[int]]]:
    """Add the steps from the leaves' sums to the outputs. Return their types and shapes."""
    schema, double = forest.schema, np.dtype(np.float64)
    values, _, response = finished = forest.output.finish(sums, schema, len(forest.trees), graph)
    if not schema.classes:
        graph.add("Identity", values.text, name="prediction")
        return {"prediction": (double, [schema.n_targets])}
    labels = np.array(schema.classes, object if isinstance(schema.classes[0], str) else None)
    scores = forest.output.scores(finished, graph)
    graph.add("Gather", labels, graph.add("ArgMax", scores.text, axis=1, keepdims=0), name="label")
    graph.add("Identity", values.text, name="probabilities")
    outputs = {"label": (labels.dtype, []), "probabilities": (double, [len(labels)])}
    if response:
        graph.add("Squeeze", response.text, [1], name="response")
        outputs["response"] = double, []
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
