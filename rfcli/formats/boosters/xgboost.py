"""What Treelite does not take from XGBoost's JSON or UBJSON: the features' names and categories."""

import itertools
import json
from typing import Any

from rfcli.errors import ModelError, log
from rfcli.formats.boosters import ubjson
from rfcli.formats.boosters.convert import (
    Described,
    check_children,
    check_indices,
    convert,
    reading_with_treelite,
)
from rfcli.model.forest import Forest
from rfcli.tables.limits import MAX_CATEGORIES, MAX_FEATURES, MAX_OUTPUTS


def read(content: bytes) -> Forest:
    with reading_with_treelite("XGBoost") as treelite:
        document = (
            json.loads(content) if content[1:].lstrip()[:1] == b'"' else ubjson.loads(content)
        )
        learner = document["learner"]
        booster = learner["gradient_booster"]
        if booster["name"] == "gblinear":
            raise ModelError("it is a linear model of XGBoost's, which has no trees.")
        trees = booster.get("gbtree", booster)["model"]
        # Treelite refuses a model that has these.
        encoder = trees.pop("cats", {}).get("enc", [])
        categories = {place: words for place, each in enumerate(encoder) if (words := _words(each))}
        _check_trees(trees, learner["learner_model_param"])
        model = treelite.frontend.from_xgboost_json(json.dumps(document))
        names = [str(name) for name in learner.get("feature_names", [])]
        forest = convert(model, Described("XGBoost", names, categories))
        per_round = int(trees["gbtree_model_param"].get("num_parallel_tree", 1))
        best = (
            int(learner.get("attributes", {}).get("best_iteration", forest.n_rounds)) + 1
        ) * per_round
    if best < forest.n_rounds:
        log.warning(
            f"XGBoost found {best} of these {forest.n_rounds} rounds best. All are used, as by its"
            f" Booster.predict. Trim the model to {best} for the answers of its estimators."
        )
    return forest


def _check_trees(model: dict[str, Any], sizes: dict[str, str]) -> None:
    n_features, n_outputs = (
        int(sizes["num_feature"]),
        max(1, int(sizes["num_class"])) * int(sizes.get("num_target", 1)),
    )
    check_indices(
        ([n_features - 1], MAX_FEATURES),
        ([n_outputs - 1], MAX_OUTPUTS),
        (model["tree_info"], n_outputs),
    )
    if len(model["tree_info"]) != len(model["trees"]):
        raise ValueError
    for tree in model["trees"]:
        nodes = list(
            zip(tree["left_children"], tree["right_children"], tree["split_indices"], strict=True)
        )
        splits, members = [node for node in nodes if node[0] != -1], tree.get("categories", [])
        check_children([child for node in splits for child in node[:2]], len(nodes))
        starts, counts = tree.get("categories_segments", []), tree.get("categories_sizes", [])
        ends = [
            start + count
            for start, count, _ in zip(
                starts, counts, tree.get("categories_nodes", []), strict=True
            )
        ]
        check_indices(
            ([node[2] for node in splits], n_features),
            ([int(tree["tree_param"]["size_leaf_vector"])], n_outputs + 1),
            (starts + counts + ends, len(members) + 1),
            (members, MAX_CATEGORIES),
        )


def _words(encoding: dict[str, Any]) -> list[Any]:
    if "offsets" not in encoding:
        return list(encoding["values"])
    text = bytes(value % 256 for value in encoding["values"])
    if not text.isascii():  # it counts characters, and keeps only so many bytes
        raise ModelError(
            "XGBoost has cut the names of its categories short, as it does if they are not all"
            " ASCII. Rename them, or train on their codes."
        )
    return [text[start:end].decode() for start, end in itertools.pairwise(encoding["offsets"])]
