"""Write a forest for OpenCV's `RTrees`, and tell what that changes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import float32_for_tables, is_too_coarse
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.notes import listed
from rfcli.parallel import starts_of
from rfcli.tables.spelling import label_text

_Node = tuple[dict[str, Any], dict[str, Any] | None]  # its entries, and its split's


def _integers(words: Sequence[Any]) -> list[int] | None:
    """OpenCV's labels and categories are rising whole numbers, which float32 must hold."""
    texts = [label_text(int(word) if isinstance(word, bool) else word) for word in words]
    if not all(re.fullmatch(r"-?\d{1,7}", text) for text in texts):
        return None
    numbers = list(map(int, texts))
    return numbers if numbers == sorted(set(numbers)) else None


def changes(forest: Forest) -> list[str]:
    """How OpenCV's predictions would differ from the model's."""
    schema, trees, found = forest.schema, forest.trees, []
    if schema.classes and forest.options.voting != "hard" and (trees.entry_value != 1).any():
        found.append(
            f"OpenCV has only hard votes, and the model uses {forest.options.voting} voting"
        )
    if trees.is_weighted:
        found.append("OpenCV counts every tree alike, and the model has weights or priors")
    if schema.classes and _integers(schema.classes) is None:
        numbering = [f"{label_text(label)} = {place}" for place, label in enumerate(schema.classes)]
        found.append(f"OpenCV's labels are whole numbers, so they become {listed(numbering, 10)}")
    if names := [
        f.name for f in schema.features if f.categories and _integers(f.categories) is None
    ]:
        found.append(
            f"OpenCV's categories are whole numbers, so those of {listed(names, 10)} become their"
            " places, from 0, in the lists of `rf-model info --json`"
        )
    is_cut = (trees.feature != LEAF) & (trees.flags & IS_SUBSET == 0)
    is_unlike_zero = is_cut & ((trees.flags & MISSING_LEFT > 0) != (trees.threshold >= 0))
    if forest.saw_missing or (forest.output.missing_range and is_unlike_zero.any()):
        found.append("OpenCV takes a missing number as 0, and the model has a side for it")
    is_imported = forest.output.single_precision or forest.output.missing_range
    if not is_imported and is_too_coarse(trees.threshold, forest.saw_missing):
        found.append("OpenCV works in float32, which is too coarse for some thresholds")
    return found


def _header(forest: Forest) -> dict[str, Any]:
    schema, options = forest.schema, forest.options
    is_classifier = int(bool(schema.classes))
    types = [int(bool(n)) for n in schema.category_counts()]
    bounds: list[int] = []
    values: list[int] = []
    for feature in schema.features:
        known = _integers(feature.categories) or range(len(feature.categories))
        bounds += (len(values), len(values) + len(known)) if known else (0, 0)
        values += known
    header = {
        "format": 3,
        "is_classifier": is_classifier,
        "var_all": schema.n_features + 1,
        "var_count": schema.n_features,
        "ord_var_count": schema.n_features + 1 - sum(types) - is_classifier,
        "cat_var_count": sum(types) + is_classifier,
        "training_params": {
            "use_surrogates": 0,
            "max_categories": 10,
            "regression_accuracy": float(options.regression_accuracy),
            "max_depth": options.max_depth,
            "min_sample_count": options.min_samples_split,
            "cross_validation_folds": 0,
            "nactive_vars": max(0, options.split_variables),
        },
        "global_var_idx": 1,
        "var_idx": list(range(schema.n_features)),
        "var_type": [*types, is_classifier],
        "cat_ofs": bounds,
        "cat_map": values,
        "class_labels": _integers(schema.classes) or list(range(len(schema.classes))),
        "missing_subst": [-1.0 if kind else 0.0 for kind in (*types, 0)],
        "oob_error": forest.oob_error or 0.0,
        "var_importance": list(forest.importance),
        "ntrees": len(forest.trees),
    }
    return {key: value for key, value in header.items() if value != []}  # its parser rejects those


def _nodes(tree: Trees, labels: list[int], n_categories: list[int]) -> Iterator[_Node]:
    """One tree in pre-order."""
    feature = tree.feature.tolist()
    left = tree.left_children().tolist()
    cuts = float32_for_tables(tree.threshold).tolist()
    leaf_of = starts_of(tree.feature == LEAF).tolist()
    subset_of = starts_of(tree.flags & IS_SUBSET > 0).tolist()
    winners, subsets = tree.largest_entries(), tree.subsets()
    outputs, values = tree.entry_output[winners].tolist(), tree.entry_value[winners].tolist()
    pending = [(0, 0)]
    while pending:
        node, depth = pending.pop()
        is_leaf = feature[node] == LEAF
        entries: dict[str, Any] = {
            "depth": depth,
            "value": values[leaf_of[node]] if is_leaf else 0.0,
        }
        if labels:
            place = outputs[leaf_of[node]] if is_leaf else 0
            entries |= {"value": float(labels[place]), "norm_class_idx": place}
        if is_leaf:
            yield entries, None
            continue
        test: dict[str, Any] = {"le": cuts[node]}
        if subset_of[node + 1] > subset_of[node]:
            members = subsets[subset_of[node]]  # none if only missing values go left
            test = (
                {"in": members} if members else {"not_in": list(range(n_categories[feature[node]]))}
            )
        yield entries, {"var": feature[node], "quality": 1.0, **test}
        pending += (left[node] + 1, depth + 1), (left[node], depth + 1)


def _trees(forest: Forest, header: dict[str, Any]) -> Iterator[Iterator[_Node]]:
    labels, n_categories = header.get("class_labels", []), forest.schema.category_counts()
    return (_nodes(tree, labels, n_categories) for tree in forest.trees.groups(1))


def _wrapped(numbers: Iterable[Any], gap: str, indent: str) -> str:
    """OpenCV's parsers take lines of a limited length."""
    words = list(map(repr, numbers))
    return f"{gap.strip()}\n{indent}".join(
        gap.join(words[i : i + 20]) for i in range(0, len(words), 20)
    )


def _xml(value: Any, gap: str = "") -> str:
    if isinstance(value, dict):
        return gap.join(f"<{key}>{_xml(item)}</{key}>" for key, item in value.items())
    return _wrapped(value, " ", "") if isinstance(value, list) else repr(value)


def write_xml(forest: Forest, stream: IO[bytes]) -> None:
    header = _header(forest)
    lines = [
        '<?xml version="1.0"?>',
        "<opencv_storage>",
        "<opencv_ml_rtrees>",
        _xml(header, "\n"),
        "<trees>\n",
    ]
    stream.write("\n".join(lines).encode())
    for nodes in _trees(forest, header):
        lines = [
            f"<_>{_xml(node)}{f'<splits><_>{_xml(split)}</_></splits>' if split else ''}</_>"
            for node, split in nodes
        ]
        stream.write("\n".join(["<_><nodes>", *lines, "</nodes></_>\n"]).encode())
    stream.write(b"</trees>\n</opencv_ml_rtrees>\n</opencv_storage>\n")


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + " }"
    return f"[ {_wrapped(value, ', ', ' ' * 20)} ]" if isinstance(value, list) else repr(value)


def write_yaml(forest: Forest, stream: IO[bytes]) -> None:
    header = _header(forest)
    lines = [
        "%YAML:1.0",
        "---",
        "opencv_ml_rtrees:",
        *(f"  {key}: {_yaml(value)}" for key, value in header.items()),
        "  trees:\n",
    ]
    stream.write("\n".join(lines).encode())
    for nodes in _trees(forest, header):
        lines = [
            f"        - {_yaml(node)[:-2]}{f', splits: [ {_yaml(split)} ]' if split else ''} }}"
            for node, split in nodes
        ]
        stream.write("\n".join(["    -", "      nodes:", *lines, ""]).encode())
