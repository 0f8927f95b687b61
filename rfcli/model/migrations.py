"""Bring the description in a file of an earlier format version up to date."""

import dataclasses
from typing import Any

import numpy as np

from rfcli.data.schema import Schema
from rfcli.errors import ModelError
from rfcli.model.output import OPENCV_MARKER, plain_pooling
from rfcli.settings.options import Options


def to_version_4(old: dict[str, Any], schema: Schema, options: Options) -> dict[str, Any]:
    """Before, the rule for answers followed from the options and from four switches. A forest was
    not calibrated, and AdaBoost's probability was its response, scaled."""
    output: dict[str, Any] = {
        "pooling": plain_pooling(schema, is_weighted=False),
        "single_precision": old.get("single_precision"),
        "nan_goes_right": old.get("nan_goes_right"),
    }
    if old.get("float32_max_is_missing"):
        from_marker_up = OPENCV_MARKER[0], np.inf
        output["missing_range"] = OPENCV_MARKER if output["nan_goes_right"] else from_marker_up
    if (boosting := old.get("boosting")) is not None:
        try:
            moved = "tree_weight", "signal", "transform", "answers_missing"
            output |= {name: boosting[name] for name in moved}
            boosting = {
                "gain": None,
                "tmva_ranking": boosting["ranking"],
                "spectators": boosting.get("spectators", ()),
            }
        except KeyError, TypeError:
            raise ModelError("its description of the boosting is damaged.") from None
        output["pooling"] = "tanh" if options.method == "gradient" else "vote"
        output["lowest_response"] = 0.0 if options.purity_leaves else -1.0
    return old | {"output": output, "boosting": boosting, "intervals": old.get("calibration")}


def to_version_5(old: dict[str, Any], options: Options) -> tuple[dict[str, Any], Options]:
    """Before, gradient boosting had one loss, no penalty and no least number of rows. The only
    transformation was one decorrelation."""
    if options.method == "gradient":
        options = dataclasses.replace(
            options, loss="logistic", l2=0.0, split_noise=0.0, min_samples_leaf=1
        )
    if isinstance(output := old.get("output"), dict):
        output = dict(output)
        matrix = output.pop("transform", None)
        old = old | {"output": output | {"transforms": matrix and [["decorrelate", matrix]]}}
    return old, options


def to_version_6(old: dict[str, Any]) -> dict[str, Any]:
    """Before, an interval reached equally far to both sides, and had no limits."""
    if (intervals := old.get("intervals")) is None:
        return old
    try:
        above = np.array(intervals["quantiles"], np.float64)
        return old | {"intervals": intervals | {"below": -above, "above": above}}
    except KeyError, TypeError, ValueError, OverflowError:
        raise ModelError("its calibration of intervals is damaged.") from None
