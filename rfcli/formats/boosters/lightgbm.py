"""What Treelite does not take from LightGBM's text: the features' names and categories."""

import itertools
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from rfcli.errors import ModelError
from rfcli.formats.boosters.convert import (
    Described,
    check_children,
    check_indices,
    convert,
    reading_with_treelite,
)
from rfcli.model.forest import Forest
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS

_TREE_LISTS = (
    "num_leaves",
    "num_cat",
    "split_feature",
    "decision_type",
    "left_child",
    "right_child",
    "cat_boundaries",
)
_MISSING_KIND, _ZERO_IS_MISSING = 12, 4  # in the bits of a split's decision_type


def read(content: bytes) -> Forest:
    with reading_with_treelite("LightGBM") as treelite, tempfile.TemporaryDirectory() as folder:
        text = content.decode().replace("\r\n", "\n")
        _refuse_other_answers(text)
        _check_trees(text)
        names = _line(text, "feature_names=").split(" ")
        is_named = names != [f"Column_{place}" for place in range(len(names))]
        Path(folder, "model").write_bytes(text.encode())
        model = treelite.frontend.load_lightgbm_model(Path(folder, "model"))
        is_rate = _line(text, "objective=").strip() == "cross_entropy"
        return convert(model, Described("LightGBM", names * is_named, _categories(text), is_rate))


def _line(text: str, start: str) -> str:
    found = re.search(f"^{re.escape(start)}(.*)", text, re.MULTILINE)
    return found[1] if found else ""


def _refuse_other_answers(text: str) -> None:
    """Treelite would read these, and answer otherwise than LightGBM."""
    lacked = {
        "linear_tree": "\nis_linear=1" in text,
        "boosting=rf": "\naverage_output" in text,
    }
    for option in filter(lacked.get, lacked):
        raise ModelError(f"rfcli does not implement LightGBM's {option}.")
    if "\nend of trees" not in text:
        raise ModelError("it is cut short.")


def _check_trees(text: str) -> None:
    header, *trees = text.partition("\nend of trees")[0].split("\nTree=")
    n_features, n_classes = (
        int(_line(header, "max_feature_idx=")) + 1,
        int(_line(header, "num_class=")),
    )
    check_indices(([n_features - 1], MAX_FEATURES), ([n_classes - 1], MAX_OUTPUTS))
    for tree in trees:
        lists = {name: values.split() for name, values in re.findall(r"(?m)^(\w+)=(.*)", tree)}
        (n_leaves,), (n_subsets,), features, kinds, left, right, bounds = (
            list(map(int, lists.get(name, ()))) for name in _TREE_LISTS
        )
        if any(kind & _MISSING_KIND == _ZERO_IS_MISSING for kind in kinds):
            raise ModelError("rfcli does not implement LightGBM's zero_as_missing.")
        if {len(features), len(kinds), len(left), len(right)} != {n_leaves - 1} or len(
            bounds
        ) != n_subsets + bool(n_subsets):
            raise ValueError
        # A leaf is written as -1, -2 and so on.
        check_children([c if c >= 0 else n_leaves - 2 - c for c in left + right], 2 * n_leaves - 1)
        check_indices(([c for c in left + right if c >= 0], n_leaves - 1), (features, n_features))
        subsets = [
            float(t) for t, kind in zip(lists.get("threshold", ()), kinds, strict=True) if kind & 1
        ]
        sizes = [end - start for start, end in itertools.pairwise(bounds)]
        n_words = len(lists.get("cat_threshold", ()))
        check_indices((subsets, n_subsets), (bounds + sizes, n_words + 1))


def _categories(text: str) -> dict[int, list[Any]]:
    """A frame's categories are listed without saying which columns had them."""
    if not (lists := json.loads(_line(text, "pandas_categorical:") or "null")):
        return {}
    declared = re.findall(r"\d+", _line(text, "[categorical_feature:"))
    used = (
        i
        for i, info in enumerate(_line(text, "feature_infos=").split(" "))
        if info[0] in "-0123456789"
    )
    if len(places := sorted({*map(int, declared), *used})) != len(lists):
        raise ModelError(
            f"it lists categories for {len(lists)} columns of a frame, but takes {len(places)}"
            " features as categorical, so they cannot be matched. Give all of them the unordered"
            " type category, or train on codes."
        )
    return dict(zip(places, lists, strict=True))
