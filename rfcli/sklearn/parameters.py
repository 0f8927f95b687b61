"""The parameters of scikit-learn's forests, and the settings that they stand for."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from rfcli.data.dataset import Dataset
from rfcli.data.events import usual_signal
from rfcli.settings.options import Options

_CRITERIA = {
    "gini": "variance",
    "squared_error": "variance",
    "friedman_mse": "variance",  # which chooses the same splits
    "entropy": "entropy",
    "log_loss": "entropy",
    "poisson": "poisson",
}
_AS_THEY_ARE = "max_leaf_nodes", "min_impurity_decrease", "ccp_alpha", "bootstrap", "weighted_vote"
_KNOWN = {
    *_AS_THEY_ARE,
    *("n_estimators", "criterion", "max_depth", "max_features", "max_samples", "monotonic_cst"),
    *("min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf", "class_weight"),
    *("oob_score", "n_jobs", "random_state", "verbose", "warm_start", "categorical_features"),
}


def with_parameters[Kind: type](**own: Any) -> Callable[[Kind], Kind]:
    """Give a class the parameters of its last base, scikit-learn's forest, and its `own` besides.

    So the defaults are those of the installed scikit-learn, which reads the signature.
    """

    def extend(kind: Kind) -> Kind:
        initialise = kind.__bases__[-1].__init__  # type: ignore[misc]

        def __init__(self: Any, *args: Any, **given: Any) -> None:
            values = {name: given.pop(name, default) for name, default in own.items()}
            initialise(self, *args, **given)
            vars(self).update(values)

        inherited, keyword = inspect.signature(initialise), inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(name, keyword, default=value) for name, value in own.items()]
        __init__.__signature__ = inherited.replace(  # type: ignore[attr-defined]
            parameters=[*inherited.parameters.values(), *added]
        )
        kind.__init__ = __init__  # type: ignore[misc]
        return kind

    return extend


def check_parameters(forest: Any, namesake: type) -> None:
    """Beyond scikit-learn's own checks of each. Scripts may match on the start of its messages."""
    for name, parameter in inspect.signature(namesake).parameters.items():
        if name not in _KNOWN and getattr(forest, name) != parameter.default:  # a later release's
            raise ValueError(f"rfcli does not know scikit-learn's parameter {name}.")
    if forest.criterion not in _CRITERIA:
        raise ValueError(
            f"rfcli has no criterion {forest.criterion!r}. For absolute errors, use"
            ' BoostedTreesRegressor(loss="absolute").'
        )
    if not forest.bootstrap and forest.max_samples is not None:
        raise ValueError(
            "`max_sample` cannot be set if `bootstrap=False`. Either switch to `bootstrap=True` or"
            " set `max_sample=None`."
        )
    if not forest.bootstrap and forest.oob_score:
        raise ValueError("Out of bag estimation only available if bootstrap=True.")


def check_counts(y: Any) -> None:
    """For Poisson's criterion."""
    if y.min() < 0:
        raise ValueError(
            "Some value(s) of y are negative which is not allowed for Poisson regression."
        )
    if y.sum() <= 0:
        raise ValueError(
            "Sum of y is not strictly positive which is necessary for Poisson regression."
        )


def options_of(forest: Any, data: Dataset, seed: int) -> Options:
    n_rows, n_features = data.x.shape
    named = {"sqrt": math.isqrt(n_features), "log2": int(math.log2(n_features)), None: n_features}
    n_drawn = named.get(forest.max_features) or _count(forest.max_features, n_features, math.floor)
    n_drawable = int(np.count_nonzero(data.weight_or_ones))
    n_sampled = _count(forest.max_samples or 1.0, n_drawable, math.floor)
    class_weight = getattr(forest, "class_weight", None)
    settings = {
        **{name: getattr(forest, name) for name in _AS_THEY_ARE},
        "trees": forest.n_estimators,
        "criterion": _CRITERIA[forest.criterion],
        "max_depth": min(forest.max_depth or math.inf, 2**31 - 1),
        "min_samples_split": 1,
        "min_node_rows": max(2, _count(forest.min_samples_split, n_rows, math.ceil)),
        "min_samples_leaf": _count(forest.min_samples_leaf, n_rows, math.ceil),
        "min_leaf_fraction": forest.min_weight_fraction_leaf,
        "split_variables": min(n_drawn, n_features),
        "sample_fraction": n_sampled / n_drawable,
        "randomness": forest.randomness,
        "priors": class_weight if isinstance(class_weight, str) else None,
        "monotone": _directions(forest.monotonic_cst, data),
        "calibrate": getattr(forest, "calibrate", False),
        "seed": seed,
    }
    if settings["calibrate"] and data.schema.label_classes:
        raise ValueError("calibrate takes one column of labels.")
    return Options.from_values(settings)


def class_weights(forest: Any, labels: Any) -> Any:
    """Each row's factor, if `class_weight` gives numbers. Balancing is left to the engine."""
    given = getattr(forest, "class_weight", None)
    return None if given is None or isinstance(given, str) else compute_sample_weight(given, labels)


def _count(value: Any, whole: int, rounded: Callable[[float], int]) -> int:
    """From a number, or from a fraction of the `whole`."""
    if isinstance(value, str):  # log2 of one feature
        return 1
    return int(value) if isinstance(value, int | np.integer) else max(1, rounded(value * whole))


def _directions(given: Any, data: Dataset) -> dict[int, int] | None:
    """By positions from the end, which are no column's name."""
    if given is None:
        return None
    signs, schema = np.asarray(given), data.schema
    if signs.shape != (schema.n_features,) or not np.isin(signs, (-1, 0, 1)).all():
        raise ValueError(
            f"monotonic_cst needs 1, 0 or -1 for each of {schema.n_features} features."
        )
    # scikit-learn's are for the second class, and ours for signal.
    signs = -signs if schema.n_classes == 2 and usual_signal(schema) == 0 else signs
    return {place - len(signs): int(signs[place]) for place in np.flatnonzero(signs).tolist()}
