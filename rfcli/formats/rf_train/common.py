"""What the original's XML and text formats have in common.

The original works in float32. Our files give it the nearest thresholds that it can use, and carry
the exact model in places that it ignores. Its own files are read so as to predict as it does.
"""

import json
import urllib.parse
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import ModelError
from rfcli.kernels.marks import LEAF
from rfcli.model.float32 import float32_floor, float32_for_tables, float32_nearest, widen_thresholds
from rfcli.model.forest import FORMAT_VERSION, Forest, parse_description, stored_options
from rfcli.model.output import Output, plain_pooling
from rfcli.model.trees import Trees
from rfcli.parallel import starts_of
from rfcli.tables.limits import MAX_OUTPUTS

# Text is written for this many nodes at a time, to bound the memory.
NODES_PER_WRITE = 1 << 16


def number(value: float) -> str:
    """The shortest text that reads back as this float64."""
    return repr(value).removesuffix(".0")


def pack_description(forest: Forest) -> str:
    """One word of ASCII, which neither format's syntax can mistake for anything else."""
    text = json.dumps({"version": FORMAT_VERSION, **forest.describe()}, separators=(",", ":"))
    return urllib.parse.quote(text, safe=",{}[]")


def unpack_description(word: str) -> dict[str, Any]:
    description = parse_description(urllib.parse.unquote_to_bytes(word))
    if description.get("version") not in range(1, FORMAT_VERSION + 1):
        raise ModelError(f"a later rfcli wrote it (version {description.get('version')}). Upgrade.")
    return description


def declared_settings(forest: Forest) -> dict[str, Any]:
    """The original would misread a split by categories, so such a file tells it of no trees."""
    has_categories = any(forest.schema.category_counts())
    return vars(forest.options) | ({"trees": 0} if has_categories else {})


def check_tree_count(declared: int, found: int, is_ours: bool) -> None:
    if not found or declared not in (found, 0 if is_ours else found):
        raise ModelError(f"it declares {declared} trees but holds {found}.")


def check_copies(visible: NDArray[np.float64], exact: NDArray[np.float64]) -> None:
    """Thresholds as the original reads them, and as we do."""
    seen = float32_nearest(visible)
    differs = seen != float32_floor(exact)  # which is all that formats up to 3 wrote
    if (seen[differs] != float32_for_tables(exact[differs])).any():
        raise ModelError("a threshold and its exact copy disagree.")


def our_forest(description: dict[str, Any], trees: Trees, schema: Schema) -> Forest:
    """The model in a file that we wrote. `schema` is what the original reads."""
    forest = Forest.restore(description, trees, description["version"])
    ours = forest.schema
    if (ours.task, ours.n_features, ours.n_outputs) != (
        schema.task,
        schema.n_features,
        schema.n_outputs,
    ):
        raise ModelError("its header and its rfcli description disagree.")
    return forest


def their_forest(
    trees: Trees,
    schema: Schema,
    settings: Mapping[str, int],
    n_rows: int,
    scaling: tuple[list[float], list[float]] | None,
) -> Forest:
    """The model in a file that the original wrote."""
    if not (np.isfinite(trees.threshold).all() and np.isfinite(trees.entry_value).all()):
        raise ModelError("a threshold or a leaf holds no finite number.")
    trees.threshold[:] = np.where(trees.feature == LEAF, 0.0, widen_thresholds(trees.threshold))
    trees.entry_value[:] = float32_nearest(trees.entry_value)
    if scaling:
        scale, offset = map(np.array, scaling)
        if not (len(scale) == len(offset) == schema.n_targets > 0 and scale.all()):
            raise ModelError("its scale and offset do not fit its targets.")
        trees.entry_value[:] = (trees.entry_value - offset[trees.entry_output]) / scale[
            trees.entry_output
        ]
    settings = {**settings, "trees": len(trees)}
    if settings["randomness"] not in (1, 2, 3):  # the original's reading of other values
        settings["randomness"] = 2 if schema.classes else 1
    options = stored_options({**settings, "voting": "confidence"})
    output = Output(plain_pooling(schema, is_weighted=False), single_precision=True)
    return Forest(trees, schema, options, n_rows, output)


def changes(forest: Forest) -> list[str]:
    """How the original's predictions would differ from the model's."""
    return ["It counts every tree alike, and the model has weights or priors"] * (
        forest.trees.is_weighted
    )


def declared_schema(is_classes: bool, n_features: int, n_outputs: int) -> Schema:
    if not 1 <= n_outputs <= MAX_OUTPUTS:
        raise ModelError(f"it declares {n_outputs} classes or targets.")
    return (
        Schema(n_features, tuple(range(n_outputs)))
        if is_classes
        else Schema(n_features, (), n_outputs)
    )


def whole_numbers(values: NDArray[np.float64], what: str) -> NDArray[np.int32]:
    if not ((np.abs(values) < 2**31) & (np.trunc(values) == values)).all():
        raise ModelError(f"{what} is not a whole number.")
    return values.astype(np.int32)


def runs(starts: NDArray[Any], sizes: NDArray[Any], step: int = 1) -> NDArray[np.int64]:
    """`range(start, start + step * size, step)` for each start and size, end to end."""
    return np.repeat(starts - step * starts_of(sizes)[:-1], sizes) + step * np.arange(sizes.sum())
