"""The defaults that depend on the data."""

import dataclasses
import math
from typing import Any

from rfcli.errors import log
from rfcli.settings.options import QUANTILES, Options

_LEAF_ROWS, _SPLIT_NOISE = 3, 0.7
# Data is small if it has fewer rows than the first, and fewer for each feature than the second.
_SMALL_ROWS, _SMALL_ROWS_PER_FEATURE = 5000, 40
_TAIL_ROWS = 5  # beyond a leaf's quantile; with fewer it would be drawn towards the median


def for_data(
    options: Options, n_classes: int, n_rows: int, n_features: int, warns: bool = True
) -> Options:
    """These options with those defaults filled in."""
    filled: dict[str, Any] = {}
    if options.method == "adaboost":
        if options.split_variables < 0 and options.variable_draw == "auto":
            return options
        n_drawn = n_features
    elif options.method == "forest":
        n_drawn = max(1, math.isqrt(n_features) if n_classes else round(n_features / 3))
    else:
        n_drawn = (n_features + 1) // 2 if options.bins else n_features
        is_small = n_rows < min(_SMALL_ROWS, _SMALL_ROWS_PER_FEATURE * n_features)
        filled = _gradient_defaults(options, n_classes, is_small)
    if options.variable_draw != "auto":
        n_drawn = int(math.sqrt(n_features) + 0.6)
    if warns and options.split_variables > n_features:
        log.warning(
            f"SplitVariables is {options.split_variables}, but the data has only {n_features}"
            f" features. Using the default, {n_drawn}."
        )
    if not 0 < options.split_variables <= n_features:
        filled["split_variables"] = n_drawn
    return dataclasses.replace(options, **filled)


def _gradient_defaults(options: Options, n_classes: int, is_small: bool) -> dict[str, Any]:
    leaf_rows = _LEAF_ROWS
    if options.loss in ("huber", "absolute", "quantile"):
        level = options.quantile if options.loss == "quantile" and options.quantile > 0 else 0.5
        leaf_rows = round(_TAIL_ROWS / min(level, 1 - level))
    defaults = {
        "loss": "squared" if not n_classes else "logistic" if n_classes == 2 else "softmax",
        "shrinkage": 0.05 if is_small else 0.08,
        "max_depth": 4 if is_small else 6,
        "bagged_fraction": 0.6 if is_small else 0.8,
        "quantile": QUANTILES.get(options.loss, -1.0),
        "min_samples_leaf": 1 if options.min_node_size or options.min_events else leaf_rows,
        "split_noise": _SPLIT_NOISE if options.bins and options.split_variables < 0 else 0.0,
    }
    return {k: value for k, value in defaults.items() if getattr(options, k) in (-1, "auto")}
