"""TMVA's option strings, such as `!H:NTrees=850:MinNodeSize=2.5%`, as our settings."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from rfcli.errors import OptionError, suggest
from rfcli.notes import quoted
from rfcli.settings.options import SETTINGS, Options
from rfcli.settings.setting import Setting, check_choice

# TMVA's name, ours, and TMVA's default.
_IMPLEMENTED = {
    "NTrees": ("trees", 800),
    "MaxDepth": ("max_depth", 3),
    "MinNodeSize": ("min_node_size", 5.0),
    "nEventsMin": ("min_events", 0),
    "nCuts": ("cuts", 20),
    "SeparationType": ("separation", "gini"),
    "AdaBoostBeta": ("beta", 0.5),
    "Shrinkage": ("shrinkage", 1.0),
    "UseBaggedBoost": ("bagged_boost", False),
    "BaggedSampleFraction": ("bagged_fraction", 0.6),
    "NegWeightTreatment": ("negative_weights", "inverse"),
}
_OLD_NAMES = {"usebaggedgrad": "usebaggedboost", "gradbaggingfraction": "baggedsamplefraction"}
_TRANSLATED = (
    "BoostType",
    "UseYesNoLeaf",
    "SkipNormalization",
    "IgnoreNegWeightsInTraining",
    "RegressionLossFunctionBDTG",
    "HuberQuantile",
    *("VarTransform", "UseRandomisedTrees", "UseNvars", "UsePoissonNvars"),
    *("PruneMethod", "PruneStrength"),
)
_LOGGING = "H", "V", "VerbosityLevel", "DoBoostMonitor"
# We do only what TMVA does by default.
_FIXED = {
    "CreateMVAPdfs": "False",
    "NodePurityLimit": "0.5",
    "UseFisherCuts": "False",
    "DoPreselection": "False",
    "AdaBoostR2Loss": "Quadratic",
    "SigToBkgFraction": "1",
    "NNodesMax": "0",
    "UseNTrainEvents": "0",
}
# These act only together with something that is refused.
_DEPENDENT = (
    *("PruningValFraction", "MinLinCorrForFisher", "UseExclusiveVars"),
    *("Css", "Cts_sb", "Ctb_ss", "Cbb"),
)
_KNOWN = {
    name.lower(): name for name in (*_IMPLEMENTED, *_TRANSLATED, *_LOGGING, *_FIXED, *_DEPENDENT)
}
_SWITCH = Setting("", "", bool)
_REGRESSION_DEPTH, _REGRESSION_NODE_SIZE = 50, 0.2


def read_tmva_options(text: str, is_regression: bool = False) -> dict[str, Any]:
    given: dict[str, str] = {}
    for part in filter(None, map(str.strip, text.split(":"))):
        word, has_value, value = (piece.strip() for piece in part.partition("="))
        if not has_value:
            word, value = word.lstrip("!~"), str(word[0] not in "!~")
        name = _KNOWN.get(_OLD_NAMES.get(word.lower(), word.lower()))
        if name is None:
            hint = suggest(word, [*_IMPLEMENTED, *_TRANSLATED])
            raise OptionError(f"The TMVA option {quoted(word)} is not implemented. {hint}")
        given[name] = value
    for name, value in given.items():
        if name in _FIXED and not _is_same(value, _FIXED[name]):
            raise OptionError(f"The TMVA option {name}={value} is not implemented. Remove it.")
    return translate(given, is_regression)


def check_fit_for_classes(text: str) -> None:
    if found := re.search(r"\w+\s*=\s*(AdaBoostR2|RegressionVariance)", text, re.IGNORECASE):
        raise OptionError(f"The TMVA option {found[0]} is for a regression, and these are classes.")


def _is_same(value: str, default: str) -> bool:
    with contextlib.suppress(ValueError):
        if default == "False":
            return not _SWITCH.parse(value, "")
        return float(value) == float(default)
    return value.lower() == default.lower()


def is_true(given: dict[str, str], name: str, default: str) -> bool:
    return bool(_SWITCH.parse(given.get(name, default), f"The TMVA option {name}"))


def translate(given: dict[str, str], is_regression: bool = False) -> dict[str, Any]:
    """Our settings for TMVA's, whose defaults fill the gaps."""
    boost_type = given.get("BoostType", "AdaBoostR2" if is_regression else "AdaBoost")
    with _refusing("BoostType", boost_type):
        kinds = "adaboost", "realadaboost", "gradient", "bagging", "adaboostr2"
        kind = check_choice(boost_type, kinds, "it")
        if is_regression and kind not in ("gradient", "adaboostr2"):
            raise OptionError("a regression takes Grad or AdaBoostR2.")
    method = "gradient" if kind == "gradient" else "adaboost"
    if given.get("SeparationType", "").lower() == "regressionvariance":  # a regression's only one
        given = {name: value for name, value in given.items() if name != "SeparationType"}
    values: dict[str, Any] = {
        "purity_leaves": kind == "realadaboost" or not is_true(given, "UseYesNoLeaf", "True"),
        "l2": 0.0,
        "min_samples_leaf": 1,
        "balance_classes": not is_true(given, "SkipNormalization", "False"),
    }
    for name, (ours, default) in _IMPLEMENTED.items():
        values[ours] = default
        if name in given and method in SETTINGS[ours].methods:
            with _refusing(name, given[name]):
                values[ours] = SETTINGS[ours].parse(given[name], "it")
                if values[ours] is None:
                    raise OptionError("it must not be negative.")
    if method == "gradient" and values["negative_weights"] == "inverse":  # as TMVA does
        values["negative_weights"] = "pray"
    if kind == "bagging":
        values |= {"beta": 0.0, "bagged_boost": True}
    if is_regression or kind == "adaboostr2":
        values |= {"balance_classes": False, **_regression_loss(given)}
        values |= {} if "MaxDepth" in given else {"max_depth": _REGRESSION_DEPTH}
        values |= {} if "MinNodeSize" in given else {"min_node_size": _REGRESSION_NODE_SIZE}
        values |= dict.fromkeys(["beta", "separation", "purity_leaves"])
    values |= _further_settings(given, kind)
    if is_true(given, "IgnoreNegWeightsInTraining", "False"):
        values["negative_weights"] = "ignore"
    # Like TMVA, skip the options of the other method.
    return {"method": method} | {k: v for k, v in values.items() if method in SETTINGS[k].methods}


def _further_settings(given: dict[str, str], kind: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if "VarTransform" in given:
        with _refusing("VarTransform", text := given["VarTransform"]):
            values["var_transform"] = Options.from_values(
                {"method": "adaboost", "var_transform": text}
            ).var_transform
    if is_true(given, "UseRandomisedTrees", "False"):
        values["variable_draw"] = (
            "poisson" if is_true(given, "UsePoissonNvars", "True") else "fixed"
        )
        with _refusing("UseNvars", count := given.get("UseNvars", "-1")):
            values["split_variables"] = SETTINGS["split_variables"].parse(count, "it")
    if (method := given.get("PruneMethod", "NoPruning")).lower() != "nopruning":
        with _refusing("PruneMethod", method):
            strength = SETTINGS["prune_strength"].parse(
                given.get("PruneStrength", "0"), "PruneStrength"
            )
            if method.lower() != "costcomplexity" or kind != "adaboostr2" or strength is None:
                raise OptionError(
                    "only AdaBoostR2 is pruned, by CostComplexity with a PruneStrength."
                )
        values["prune_strength"] = strength
    return values


def _regression_loss(given: dict[str, str]) -> dict[str, Any]:
    name = given.get("RegressionLossFunctionBDTG", "Huber")
    share = given.get("HuberQuantile", "0.7")
    with _refusing("RegressionLossFunctionBDTG", name):
        loss = check_choice(name, ("huber", "squared", "absolute"), "it")
    with _refusing("HuberQuantile", share):
        return {
            "loss": loss,
            "quantile": SETTINGS["quantile"].parse(share, "it") if loss == "huber" else None,
        }


@contextlib.contextmanager
def _refusing(name: str, value: str) -> Iterator[None]:
    try:
        yield
    except OptionError as error:
        raise OptionError(f"The TMVA option {name}={value} is not implemented: {error}") from None


def as_tmva_options(options: Options) -> dict[str, str]:
    """The inverse of `translate`."""
    words = {
        "gini": "GiniIndex",
        "entropy": "CrossEntropy",
        "misclassification": "MisClassificationError",
        "inverse": "InverseBoostNegWeights",
        "ignore": "IgnoreNegWeightsInTraining",
        "pray": "Pray",
    }
    in_use = options.in_use()
    found = {name: str(in_use[ours]) for name, (ours, _) in _IMPLEMENTED.items() if ours in in_use}
    return {name: words.get(value, value) for name, value in found.items()} | {
        # The Reader refuses a size of 0, though it makes no use of it.
        "MinNodeSize": f"{options.min_node_size or 0.001}%",
        "BoostType": "Grad"
        if options.method == "gradient"
        else "AdaBoost"
        if options.beta
        else "Bagging",
        "UseYesNoLeaf": str(not options.purity_leaves),
        "SkipNormalization": str(not options.balance_classes),
    }
