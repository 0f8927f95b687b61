"""What there is to say about a model, as JSON values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.model.forest import Forest


def forest_facts(forest: Forest) -> dict[str, Any]:
    trees, calibration = forest.trees, forest.output.calibration
    has_two_classes = len(forest.schema.classes) == 2
    validation = forest.boosting and forest.boosting.validation
    return {
        "task": forest.schema.task,
        "classes": forest.schema.classes or forest.schema.label_classes,
        "targets": forest.schema.target_names,
        "n_features": forest.schema.n_features,
        "training_rows": forest.n_training_rows or None,
        "trees": len(trees),
        "trees_per_round": forest.trees_per_round,
        "mean_depth": float(trees.depths().mean()),
        "mean_nodes": float(trees.tree_size.mean()),
        "mean_leaves": float(trees.leaves_per_tree().mean()),
        "max_nodes": int(trees.tree_size.max()),
        "max_leaves": int(trees.leaves_per_tree().max()),
        "folds": forest.folds
        and {"by": forest.schema.features[-1].name, "values": forest.folds.values},
        "calibration": calibration and {"floor": calibration[0], "power": calibration[1]},
        "positive_class": forest.schema.classes[forest.signal] if has_two_classes else None,
        "threshold": forest.output.threshold,
        "validation": validation and validation._asdict(),
        "settings": forest.known(forest.options.in_use()),
    }


def ranked(
    forest: Forest, shares: NDArray[np.float64], most: int | None = None
) -> list[dict[str, Any]]:
    features = forest.schema.features
    order = np.argsort(-shares[: len(shares) - bool(forest.folds)], kind="stable")[:most]
    return [{"feature": features[i].name, "importance": float(shares[i])} for i in order]


def rankings(forest: Forest) -> dict[str, Any]:
    """Those that boosted trees hold, or an OpenCV file."""
    boosting = forest.boosting
    found = {"ranking": boosting.gain, "tmva_ranking": boosting.tmva_ranking} if boosting else {}
    found |= {"importance": np.array(forest.importance)} if forest.importance else {}
    return {name: ranked(forest, shares) for name, shares in found.items() if shares is not None}
