"""One tree for people to read: as indented text, or in Graphviz's language."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np

from rfcli.data.schema import Feature
from rfcli.kernels.marks import IS_SUBSET, LEAF, MISSING_LEFT
from rfcli.model.float32 import float32_nearest, widen_thresholds
from rfcli.model.forest import Forest
from rfcli.notes import listed
from rfcli.parallel import starts_of

# Deeper levels are numbered and not indented further, so that the text grows only linearly.
_MOST_INDENTED_LEVELS = 40


class _Shown(NamedTuple):
    node: int
    parent: int | None
    answer: str  # to the parent's question
    depth: int
    text: str


def _threshold_text(feature: Feature, threshold: float) -> str:
    if feature.kind == "date" and -6e10 < threshold < 2e11:
        moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=threshold)
        return moment.isoformat(" ", "seconds").removesuffix("+00:00")
    return (
        str(timedelta(seconds=threshold))
        if feature.kind == "time" and 0 <= threshold < 1e6
        else _number_text(threshold)
    )


def _number_text(threshold: float) -> str:
    """A cut lies a little above its midpoint, where float32 rounds, and is shown without that."""
    single = float32_nearest(np.array([threshold]))
    is_at_rounding = abs(widen_thresholds(single.astype(np.float64))[0] - threshold) <= 1e-15 * abs(
        threshold
    )
    return f"{float(str(single[0])) if is_at_rounding else threshold:.15g}"


def _walk(forest: Forest, number: int, max_depth: int | None) -> Iterator[_Shown]:
    """The nodes in pre-order."""
    schema, features = forest.schema, forest.schema.features
    tree = list(forest.trees.parts([number, number + 1]))[1]
    left, subsets, entry_start = tree.left_children(), tree.subsets(), starts_of(tree.leaf_size)
    leaf_of, subset_of = starts_of(tree.feature == LEAF), starts_of(tree.flags & IS_SUBSET > 0)
    names = schema.output_names
    if forest.boosting:
        names = (
            ("value",) if forest.trees_per_round == 1 else tuple(f"value for {n}" for n in names)
        )

    def leaf_text(leaf: int) -> str:
        entries = range(entry_start[leaf], entry_start[leaf + 1])
        values = [f"{names[tree.entry_output[e]]}: {tree.entry_value[e]:.6g}" for e in entries]
        return listed(values, 12) + (
            f" ({'events' if forest.output.has_response else 'weight'} {weight:g})"
            if (weight := tree.leaf_weight[leaf])
            else ""
        )

    def question(node: int) -> str:
        feature, threshold = features[tree.feature[node]], float(tree.threshold[node])
        or_missing = " or missing" if forest.saw_missing and tree.flags[node] & MISSING_LEFT else ""
        if tree.flags[node] & IS_SUBSET:
            members = [feature.categories[member] for member in subsets[subset_of[node]]]
            return f"{feature.name} in {{{listed(members, 12)}}}{or_missing}"
        if threshold > 1.79e308:
            return f"{feature.name} is known"
        if forest.output.transforms:
            kind = "decorrelated" if forest.output.mixes_features else "normalized"
            return f"{kind} {feature.name} <= {threshold:.7g}"
        return f"{feature.name} <= {_threshold_text(feature, threshold)}{or_missing}"

    pending = [_Shown(0, None, "", 0, "")]
    while pending:
        shown = pending.pop()
        node, below = shown.node, shown.depth + 1
        if tree.feature[node] == LEAF:
            text = leaf_text(leaf_of[node])
        elif shown.depth == max_depth:
            text = "..."
        else:
            text = question(node) + " ?"
            pending += (
                _Shown(left[node] + 1, node, "no", below, ""),
                _Shown(left[node], node, "yes", below, ""),
            )
        yield shown._replace(text="".join(c if c.isprintable() else " " for c in text))


def as_text(forest: Forest, number: int, max_depth: int | None) -> Iterator[str]:
    for shown in _walk(forest, number, max_depth):
        indent = "  " * min(shown.depth, _MOST_INDENTED_LEVELS)
        level = f"[{shown.depth}] " if shown.depth > _MOST_INDENTED_LEVELS else ""
        yield f"{indent}{level}{shown.answer and shown.answer + ': '}{shown.text}"


def as_dot(forest: Forest, number: int, max_depth: int | None) -> Iterator[str]:
    yield f"digraph tree{number} {{"
    yield "  node [shape=box];"
    for shown in _walk(forest, number, max_depth):
        label = shown.text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        yield f'  {shown.node} [label="{label}"];'
        if shown.parent is not None:
            yield f'  {shown.parent} -> {shown.node} [label="{shown.answer}"];'
    yield "}"
