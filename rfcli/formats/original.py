"""What the original's XML and text formats have in common.

The original works in float32. Our files give it the nearest thresholds that it can use, and carry
the exact model in places that it ignores. Its own files are read so as to predict as it does.
"""

import json
import urllib.parse
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import MAX_OUTPUTS, Schema
from rfcli.errors import ModelError, OptionError
from rfcli.model.forest import Forest, parse_description
from rfcli.model.trees import LEAF, Trees
from rfcli.options import Options

# The version of what we add to these formats.
VERSION = 1
# Text is written for this many nodes at a time, to bound the memory.
NODES_PER_WRITE = 1 << 16
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def float32_floor(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """The float32 thresholds that send every float32 value the same way."""
    nearest = _float32_nearest(thresholds)
    is_above = (nearest > thresholds) & (nearest > -_FLOAT32_MAX)
    return np.nextafter(nearest, np.float32(-np.inf), out=nearest, where=is_above)


def _float32_nearest(values: NDArray[np.float64]) -> NDArray[np.float32]:
    return values.clip(-_FLOAT32_MAX, _FLOAT32_MAX).astype(np.float32)


def visible_thresholds(exact: NDArray[np.float64]) -> NDArray[np.float64]:
    """What the original gets to see: the threshold itself, unless rounding would raise it."""
    floor = float32_floor(exact)
    is_safe = (_float32_nearest(exact) == floor) & (np.abs(exact) <= _FLOAT32_MAX)
    return np.where(is_safe, exact, floor)


def widen_thresholds(written: NDArray[np.float64]) -> NDArray[np.float64]:
    """The float64 thresholds that act like rounding both sides to float32 and comparing."""
    own = _float32_nearest(written)
    above = np.nextafter(own, np.float32(_FLOAT32_MAX))
    halfway = own.astype(np.float64) / 2 + above.astype(np.float64) / 2
    return np.where(halfway.astype(np.float32) > own, np.nextafter(halfway, -np.inf), halfway)


def spell(values: NDArray[Any], form: Callable[[Any], str]) -> NDArray[np.object_]:
    """`form` of each value. Values repeat a lot, so each distinct one is spelt once."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([form(value) for value in distinct.tolist()], object)[places]


def number(value: float) -> str:
    """The shortest text that reads back as this float64."""
    return repr(value).removesuffix(".0")


def pack_description(forest: Forest) -> str:
    """One word of ASCII, which neither format's syntax can mistake for anything else."""
    text = json.dumps({"version": VERSION, **forest.describe()}, separators=(",", ":"))
    return urllib.parse.quote(text, safe=",{}[]")


def our_forest(word: str, trees: Trees, visible: NDArray[np.float64], schema: Schema) -> Forest:
    """The model in a file that we wrote. `visible` and `schema` are what the original reads."""
    description = parse_description(urllib.parse.unquote_to_bytes(word))
    if description.get("version") != VERSION:
        raise ModelError(f"a later rfcli wrote it (version {description.get('version')}). Upgrade.")
    forest = Forest.restore(description, trees)
    ours = forest.schema
    if (ours.task, ours.n_features, ours.n_outputs) != (
        schema.task,
        schema.n_features,
        schema.n_outputs,
    ):
        raise ModelError("its header and its rfcli description disagree.")
    if (_float32_nearest(visible) != float32_floor(trees.threshold)).any():
        raise ModelError("a threshold and its exact copy disagree.")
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
    trees.entry_value[:] = _float32_nearest(trees.entry_value)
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
    try:
        options = Options(voting="confidence").updated(settings)
    except OptionError as error:
        raise ModelError(f"its settings are not usable. {error}") from None
    return Forest(trees, schema, options, n_rows, single_precision=True)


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
