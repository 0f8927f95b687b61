"""Helpers for the tests, and slow reference implementations that share no code with rfcli."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from click.testing import CliRunner

import rfcli
from rfcli.cli import model, predict, test, train

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
PENGUINS = ROOT / "DataSet/Classification/penguins.data"
PENDIGITS = ROOT / "DataSet/Classification/pendigits.tra"
DIABETES = ROOT / "DataSet/Regression/diabetes.tra"
ARM = ROOT / "DataSet/Regression/arm.tra"
MODEL_NAMES = ["m.model", "m.xml", "m.txt"]
COMMANDS = {
    "rf-train": train.command,
    "rf-test": test.command,
    "rf-predict": predict.command,
    "rf-model": model.command,
}


def run(name, *arguments, status=0, stdin=None):
    result = CliRunner().invoke(
        COMMANDS[name], list(map(str, arguments)), stdin, catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result


def run_json(name, *arguments):
    return json.loads(run(name, *arguments, "--json").stdout)


def exact_tree(x, y, task="classification", **settings):
    defaults = {"trees": 1, "bootstrap": False, "min_samples_split": 1, "max_depth": 10**6}
    return rfcli.train(x, y, task=task, split_variables=np.shape(x)[1], **defaults | settings)


def reloaded(model, name):
    model.save(name)
    return rfcli.load(name)


class Node(NamedTuple):
    feature: int
    threshold: float
    left: int
    values: np.ndarray | None
    weight: float | None


def linked_trees(forest):
    """Each tree as a list of nodes."""
    trees, node, leaf, entry, result = forest.trees, 0, 0, 0, []
    for size in trees.tree_size:
        nodes, left = [], 1
        for feature, threshold in zip(
            trees.feature[node:][:size], trees.threshold[node:], strict=False
        ):
            if feature >= 0:
                nodes.append(Node(feature, threshold, left, None, None))
                left += 2
                continue
            values, entries = (
                np.zeros(forest.schema.n_outputs),
                slice(entry, entry + trees.leaf_size[leaf]),
            )
            values[trees.entry_output[entries]] = trees.entry_value[entries]
            nodes.append(Node(-1, 0.0, -1, values, trees.leaf_weight[leaf]))
            leaf, entry = leaf + 1, entries.stop
        node += size
        result.append(nodes)
    return result


def leaf_values(nodes, row):
    node = nodes[0]
    while node.feature >= 0:
        node = nodes[node.left + (0 if row[node.feature] <= node.threshold else 1)]
    return node.values


def all_leaf_values(forest, x):
    """As (trees, rows, outputs)."""
    return np.array([[leaf_values(nodes, row) for row in x] for nodes in linked_trees(forest)])


def rows_on_the_cuts(forest, x):
    """For each split, a row of x with that feature on the threshold, and one step either side."""
    rows = []
    for i, node in enumerate(node for nodes in linked_trees(forest) for node in nodes):
        if node.feature >= 0:
            for value in np.nextafter(node.threshold, [-np.inf, node.threshold, np.inf]):
                rows.append(np.array(x[i % len(x)], float))
                rows[-1][node.feature] = value
    return np.array(rows).reshape(-1, np.shape(x)[1])
