"""Helpers for the tests, and slow reference implementations that share no code with rfcli."""

import json
import sys
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from click.testing import CliRunner

import rfcli
from rfcli.cli import analyze, model, predict, report, test, train, tune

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
    "rf-analyze": analyze.command,
    "rf-tune": tune.command,
    "rf-report": report.command,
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
    defaults["split_variables"] = len(x) if isinstance(x, dict) else np.shape(x)[1]
    return rfcli.train(x, y, task=task, **defaults | settings)


def reloaded(model, name):
    model.save(name)
    return rfcli.load(name)


class Node(NamedTuple):
    feature: int
    threshold: float = 0.0
    left: int = -1
    missing_left: bool = False
    subset: list | None = None
    values: np.ndarray | None = None
    weight: float | None = None

    def goes_left(self, x):
        is_left = x <= self.threshold if self.subset is None else np.isin(x, self.subset)
        return np.where(np.isnan(x), self.missing_left, is_left)


def linked_trees(forest):
    """Each tree as a list of nodes."""
    trees, result = forest.trees, []
    details = zip(trees.feature, trees.threshold, trees.flags, strict=True)
    leaves = zip(trees.leaf_size, trees.leaf_weight, strict=True)
    entries = zip(trees.entry_output, trees.entry_value, strict=True)
    subset_sizes, members = iter(trees.subset_size), iter(trees.subset_member)
    for size in trees.tree_size:
        nodes, left = [], 1
        for feature, threshold, flags in islice(details, size):
            if feature >= 0:
                subset = list(islice(members, next(subset_sizes))) if flags & 2 else None
                nodes.append(Node(feature, threshold, left, bool(flags & 1), subset))
                left += 2
                continue
            values, (n_entries, weight) = np.zeros(forest.leaf_schema.n_outputs), next(leaves)
            for output, value in islice(entries, n_entries):
                values[output] = value
            nodes.append(Node(-1, values=values, weight=weight))
        result.append(nodes)
    return result


def leaf_values(nodes, row):
    node = nodes[0]
    while node.feature >= 0:
        node = nodes[node.left + (0 if node.goes_left(row[node.feature]) else 1)]
    return node.values


def all_leaf_values(forest, x):
    """As (trees, rows, outputs)."""
    return np.array([[leaf_values(nodes, row) for row in x] for nodes in linked_trees(forest)])


def rows_on_the_cuts(forest, x):
    """For each split, a row of x with that feature on the threshold, and one step either side."""
    rows = []
    for i, node in enumerate(node for nodes in linked_trees(forest) for node in nodes):
        if node.feature >= 0:
            for value in (
                []
                if node.subset is not None or node.threshold > 1.7e308
                else np.nextafter(node.threshold, [-np.inf, node.threshold, np.inf])
            ):
                rows.append(np.array(x[i % len(x)], float))
                rows[-1][node.feature] = value
    return np.array(rows).reshape(-1, np.shape(x)[1])


def mixed_frame(n_rows=400, seed=0):
    """Numbers, few and many categories, missing cells, and a label and a target from them."""
    rng = np.random.default_rng(seed)
    size, colour, town = (
        rng.normal(size=n_rows),
        rng.integers(4, size=n_rows),
        rng.integers(45, size=n_rows),
    )
    score = size + np.array([-1, 1, -1, 1])[colour] + np.sin(town) + rng.normal(size=n_rows) / 4
    frame = pd.DataFrame(
        {
            "size": size.round(3),
            "colour": np.array(["blue", "green", "red", "white"])[colour],
            "town": [f"town {number}" for number in town],
            "kind": np.array(["high", "low", "middle"])[np.digitize(score, [-1, 1]) - 2],
            "score": score.round(3),
        }
    )
    for name in "size", "colour", "town":
        frame[name] = frame[name].mask(rng.random(n_rows) < 0.08)
    return frame


def write_table(header, *rows, times=20, name="t.csv"):
    """A CSV file with these lines, repeated."""
    Path(name).write_text("\n".join([header, *list(rows) * times]) + "\n")
    return name


def memorise(data, y=None, **settings):
    """A forest that answers each training row with its own target."""
    exact = {"trees": 1, "bootstrap": False, "min_samples_split": 1}
    return rfcli.train(data, y, **exact | settings)
