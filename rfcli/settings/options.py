"""The training settings. Each is defined once here, for configs, flags, the API and the docs."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from rfcli.errors import OptionError, suggest
from rfcli.notes import Option
from rfcli.settings.setting import (
    Costs,
    Directions,
    Method,
    Priors,
    Setting,
    choices_of,
    directions_in,
)

type TaskName = Literal["classification", "regression"]
type Voting = Literal["soft", "hard", "confidence"]
type Criterion = Literal["variance", "gini", "entropy", "poisson", "determinant"]
type Separation = Literal["misclassification", "gini", "entropy"]
type NegativeWeights = Literal["inverse", "pray", "ignore"]
type LossName = Literal[
    "auto", "logistic", "softmax", "squared", "huber", "absolute", "quantile", "poisson"
]
type MetricName = Literal[
    "error_rate",
    "accuracy",
    "balanced_accuracy",
    "roc_auc",
    "pr_auc",
    "log_loss",
    "brier",
    "precision",
    "recall",
    "f1",
    "mcc",
    "cost",
    "rmse",
    "mse",
    "mae",
    "r2",
    "rmsle",
    "pinball_loss",
    "poisson_deviance",
]
type VariableDraw = Literal["auto", "fixed", "poisson"]
type TargetTransform = Literal["none", "log", "log1p"]
type ProximityKind = Literal["original", "oob", "gap"]
type ModelFormat = Literal["native", "xml", "text", "opencv", "tmva", "onnx", "c"]
type Backend = Literal["auto", "threads", "processes", "dask"]

MAX_JOBS = 1024
MAX_TREES = 1_000_000
MAX_DETERMINANT_TARGETS = 100
MOST_TRANSFORMS = 4
EXACT_CUTS = -1
UNTIL_BEST = -1  # in place of a number of trees

_FOREST, _ADABOOST, _BOOSTING = ("forest",), ("adaboost",), ("adaboost", "gradient")
_GRADIENT = ("gradient",)
# These mean nothing to a boosted regression.
OF_BOOSTED_CLASSES = (
    "beta",
    "separation",
    "purity_leaves",
    "balance_classes",
    "priors",
    "signal_class",
)
_ALWAYS_SHOWN = "max_depth", "trees", "split_variables", "min_samples_split", "randomness", "voting"
# Where a method's defaults differ from those of the fields.
_METHOD_DEFAULTS: dict[str, dict[str, Any]] = {
    "forest": {},
    "adaboost": {"trees": 800, "max_depth": 3, "cuts": 20},
    "gradient": {
        "trees": UNTIL_BEST,
        "max_depth": -1,
        "min_samples_leaf": -1,
        "min_node_size": 0.0,
        "bagged_boost": True,
        "bagged_fraction": -1.0,
        "shrinkage": -1.0,
    },
}
QUANTILES = {"quantile": 0.5, "huber": 0.9}  # the losses that take one, and its default


def _setting(default: Any, element: str, help: str, **rules: Any) -> Any:
    return dataclasses.field(default=default, metadata={"setting": Setting(element, help, **rules)})


@dataclass(frozen=True)
class Options:
    """Everything besides the data that decides which trees grow."""

    method: Method = _setting(
        "forest",
        "Method",
        "A random forest, AdaBoost for two classes or one target, or gradient boosting.",
        kind=str,
        choices=choices_of(Method),
    )
    max_depth: int = _setting(
        40,
        "MaxDepth",
        "The most splits on a path from root to leaf. Gradient boosting takes 6, or 4 for small"
        " data.",
    )
    trees: int = _setting(
        200,
        "TreesNum",
        "The number of trees. Gradient boosting grows so many for each target, or for each of over"
        " two classes, and by default stops where more would not help.",
        most=MAX_TREES,
    )
    split_variables: int = _setting(
        -1,
        "SplitVariables",
        "Features drawn at each node. Of M features, the default is floor(sqrt(M)) for"
        " classification and M/3 rounded for regression. In gradient boosting it is M/2, rounded"
        " up, or with nCuts all. AdaBoost takes all.",
    )
    variable_draw: VariableDraw = _setting(
        "auto",
        "VariableDraw",
        "As TMVA's UseRandomisedTrees: SplitVariables is sqrt(M) by default, and is the number"
        " that a node draws (fixed) or the mean of that (poisson).",
        kind=str,
        choices=choices_of(VariableDraw),
        methods=_BOOSTING,
    )
    var_transform: str = _setting(
        "",
        "VarTransform",
        "What is done to the features before the trees see them: N scales each from -1 to 1, and D"
        " decorrelates them. N,D does both in turn.",
        kind=str,
        methods=_BOOSTING,
    )
    min_samples_split: int = _setting(
        5,
        "MinSamplesSplit",
        "A node with this many rows or fewer is a leaf; copies count.",
        methods=_FOREST,
    )
    min_node_rows: int = _setting(
        2,
        "MinNodeRows",
        "A node with fewer rows than this is a leaf; copies do not count.",
        least=2,
        methods=_FOREST,
    )
    min_samples_leaf: int = _setting(
        1,
        "MinSamplesLeaf",
        "Each leaf must hold this many rows of its tree's sample; copies do not count."
        " Gradient boosting takes 3, more for a loss that takes a median or a quantile, and 1 with"
        " MinNodeSize or nEventsMin.",
        methods=_FOREST + _GRADIENT,
    )
    min_leaf_fraction: float = _setting(
        0.0,
        "MinLeafFraction",
        "Each leaf must hold this share of its bag's weight.",
        kind=float,
        least=0,
        most=0.5,
        methods=_FOREST,
    )
    max_leaf_nodes: int = _setting(
        0,
        "MaxLeafNodes",
        "If above 0, the most leaves in a tree. The best splits are made first.",
        least=0,
        methods=_FOREST,
    )
    min_impurity_decrease: float = _setting(
        0.0,
        "MinImpurityDecrease",
        "A split must lower its tree's mean impurity by this much.",
        kind=float,
        least=0,
        most=1e200,
        methods=_FOREST,
    )
    ccp_alpha: float = _setting(
        0.0,
        "CcpAlpha",
        "Prune the branches that lower a tree's mean impurity by no more than this for each leaf"
        " that they add.",
        kind=float,
        least=0,
        most=1e200,
        methods=_FOREST,
    )
    randomness: int = _setting(
        1,
        "Randomness",
        "exact or 1: the best cut. grid or 2: the best of evenly spaced cuts. random or 3: one"
        " random cut per feature (Extra-Trees).",
        most=3,
        names=("exact", "grid", "random"),
        methods=_FOREST,
    )
    cuts: int = _setting(
        50,
        "nCuts",
        "Evenly spaced cuts per feature, under randomness 2 and in boosting. There -1 tries all."
        " Gradient boosting uses Bins unless this is given.",
        most=100_000,
        negative="kept",
    )
    bins: int = _setting(
        255,
        "Bins",
        "The most bins into which a feature's values are sorted, once for all trees. 0 is nCuts.",
        least=0,
        most=255,
        methods=_GRADIENT,
    )
    bootstrap: bool = _setting(
        True,
        "Bootstrap",
        "Draw each tree's bag with replacement. Without, the default bag is all rows.",
        kind=bool,
        methods=_FOREST,
    )
    sample_fraction: float = _setting(
        1.0,
        "SampleFraction",
        "The size of a tree's bag, as a share of the rows or groups. Over 1 needs a bootstrap.",
        kind=float,
        least=1e-9,
        most=20,
        methods=_FOREST,
    )
    stratify: bool = _setting(
        False,
        "Stratify",
        "Give every bag the data's class proportions.",
        kind=bool,
        methods=_FOREST,
    )
    priors: Priors = _setting(
        (),
        "Priors",
        "A factor on the weight of each class, in the order of the labels, as in 1,2,0.5. With"
        " balanced, all classes weigh the same in total, and with balanced_subsample in each"
        " of a forest's bags.",
        kind=tuple,
    )
    voting: Voting = _setting(
        "soft",
        "Voting",
        "What a tree adds to the vote: its leaf's class shares (soft), 1 for the largest class"
        " (hard), or that class's share (confidence).",
        kind=str,
        choices=choices_of(Voting),
        methods=_FOREST,
    )
    weighted_vote: bool = _setting(
        True,
        "WeightedVote",
        "A tree's vote counts by the mean weight of its leaf's rows. Otherwise, and with Monotone,"
        " all trees count the same.",
        kind=bool,
        methods=_FOREST,
    )
    calibrate: bool = _setting(
        True,
        "Calibrate",
        "Fit the probabilities to rows that the trees have not seen. Labels stay as they are.",
        kind=bool,
        methods=_FOREST + _ADABOOST,
    )
    criterion: Criterion = _setting(
        "variance",
        "Criterion",
        "What a split reduces: the variance, which for classes is Gini's impurity; the entropy of"
        " classes; Poisson's deviance, for counts; or the determinant of several targets'"
        " covariance.",
        kind=str,
        choices=choices_of(Criterion),
        methods=_FOREST,
    )
    normalize_targets: bool = _setting(
        False,
        "NormalizeTargets",
        "Divide each target by its range when comparing splits. Predictions keep their units.",
        kind=bool,
        methods=_FOREST,
    )
    regression_accuracy: float = _setting(
        0.0,
        "RegressionAccuracy",
        "A node whose targets have a standard deviation below this is a leaf.",
        kind=float,
        least=0,
        most=1e100,
        methods=_FOREST,
    )
    stop_error: float = _setting(
        -1.0,
        "StopError",
        "Stop adding trees once the out-of-bag error rate, MSE or Metric is as good as this.",
        kind=float,
        least=0,
        most=1e200,
        methods=_FOREST,
    )
    patience: int = _setting(
        0,
        "Patience",
        "Stop adding trees once this many in a row have not lowered the out-of-bag error by 1%."
        " Gradient boosting watches the validation loss, and without TreesNum waits for 50.",
        least=0,
        methods=_FOREST + _GRADIENT,
    )
    seed: int = _setting(
        0,
        "Seed",
        "Fixes the model, byte for byte.",
        least=0,
        most=2**63 - 1,
        negative="refused",
    )
    holdout: float = _setting(
        0.0,
        "Holdout",
        "Keep this share of each class aside as a test sample. With --time, the latest rows.",
        kind=float,
        least=0,
        most=0.99,
        negative="refused",
    )
    metric: MetricName | Literal["auto"] = _setting(
        "auto",
        "Metric",
        "The metric that reports put first, and by which training stops early and rf-tune chooses.",
        kind=str,
        choices=("auto", *choices_of(MetricName)),
    )
    signal_class: str = _setting(
        "",
        "SignalClass",
        "Of two classes, the one that is sought, which physicists call signal. The default is one"
        " named signal, sig or s, or else the later of the two, such as 1 or yes.",
        kind=str,
        other_flag="positive-class",
    )
    threshold: float = _setting(
        -1.0,
        "Threshold",
        "Predict the positive class wherever its probability is at least this.",
        kind=float,
        least=1e-12,
        most=1,
    )
    costs: str = _setting(
        "",
        "Costs",
        "What each kind of error costs, as in fp=1,fn=10, or TRUE:PREDICTED=10 with two labels."
        " Other errors cost 1. Without Threshold, each row gets the label that should cost least.",
        kind=Costs,
    )
    target_transform: TargetTransform = _setting(
        "none",
        "TargetTransform",
        "Train on the logarithm of the target, or with log1p on that of 1 more. Answers keep the"
        " target's own units.",
        kind=str,
        choices=choices_of(TargetTransform),
    )
    min_node_size: float = _setting(
        5.0,
        "MinNodeSize",
        "Each leaf must hold this percentage of the events and, with nCuts, of their weight.",
        kind=float,
        least=0,
        most=49.999,
        unit="%",
        methods=_BOOSTING,
    )
    min_events: int = _setting(
        0,
        "nEventsMin",
        "If above 0, MinNodeSize as a number of events.",
        least=0,
        methods=_BOOSTING,
    )
    separation: Separation = _setting(
        "misclassification",
        "SeparationType",
        "What a split lowers.",
        kind=str,
        choices=choices_of(Separation),
        methods=_ADABOOST,
    )
    beta: float = _setting(
        1.0,
        "AdaBoostBeta",
        "The learning rate. 1 is the textbook's, and 0.5 TMVA's default. With 0 the trees are only"
        " bagged.",
        kind=float,
        least=0,
        most=10,
        negative="refused",
        methods=_ADABOOST,
    )
    purity_leaves: bool = _setting(
        False,
        "PurityLeaves",
        "Leaves answer with their purity, not +1 or -1, so the response runs from 0 to 1.",
        kind=bool,
        methods=_ADABOOST,
    )
    prune_strength: float = _setting(
        0.0,
        "PruneStrength",
        "In regression, the percentage of each tree's splits to remove, the weakest first.",
        kind=float,
        least=0,
        most=100,
        methods=_ADABOOST,
    )
    shrinkage: float = _setting(
        0.05,
        "Shrinkage",
        "The learning rate. The default is 0.08, or 0.05 for small data.",
        kind=float,
        least=1e-6,
        most=10,
        methods=_GRADIENT,
    )
    loss: LossName = _setting(
        "auto",
        "Loss",
        "What boosting lowers. auto is logistic for two classes, softmax for more, and squared for"
        " regression.",
        kind=str,
        choices=choices_of(LossName),
        methods=_GRADIENT,
    )
    quantile: float = _setting(
        -1.0,
        "Quantile",
        "The quantile that the quantile loss predicts (0.5), or the share of the errors that huber"
        " squares (0.9).",
        kind=float,
        least=1e-6,
        most=1 - 1e-6,
        methods=_GRADIENT,
    )
    split_noise: float = _setting(
        -1.0,
        "SplitNoise",
        "At each node, each feature's gain is lowered at random by up to this share. The default is"
        " 0.7, or 0 with SplitVariables or nCuts.",
        kind=float,
        least=0,
        most=1,
        methods=_GRADIENT,
    )
    l2: float = _setting(
        2.0,
        "L2",
        "The penalty on large leaves. In regression it acts like so many rows without an error.",
        kind=float,
        least=0,
        most=1e12,
        methods=_GRADIENT,
    )
    monotone: str = _setting(
        "",
        "Monotone",
        "Features with which the prediction may only rise or only fall, as in age=+,debt=-.",
        kind=Directions,
        methods=_FOREST + _GRADIENT,
    )
    bagged_boost: bool = _setting(
        False, "UseBaggedBoost", "Draw a new sample for each tree.", kind=bool, methods=_BOOSTING
    )
    bagged_fraction: float = _setting(
        0.6,
        "BaggedSampleFraction",
        "That sample's size, as a share of the rows. Gradient boosting takes 0.8, or 0.6 for small"
        " data.",
        kind=float,
        least=0.001,
        most=1,
        methods=_BOOSTING,
    )
    balance_classes: bool = _setting(
        False,
        "BalanceClasses",
        "Start with signal and background at the same total weight. That is the default with"
        " --signal and --background, and with TMVA's options.",
        kind=bool,
        methods=_BOOSTING,
    )
    negative_weights: NegativeWeights = _setting(
        "inverse",
        "NegWeightTreatment",
        "An event of negative weight is kept from running away (inverse), boosted like any other"
        " (pray), or left out of training (ignore).",
        kind=str,
        choices=choices_of(NegativeWeights),
        methods=_BOOSTING,
    )

    @staticmethod
    def from_values(*layers: Mapping[str, Any]) -> Options:
        """The method's defaults, then each layer in turn, checked. None leaves a value as it is."""
        given: dict[str, Any] = {}
        for name, value in (item for layer in layers for item in layer.items()):
            name = "signal_class" if name == "positive_class" else name
            if name not in SETTINGS:
                raise OptionError(f"There is no setting {name!r}. {suggest(name, SETTINGS)}")
            if value is not None:
                given[name] = SETTINGS[name].check(value, name)
        method = given.get("method", "forest")
        if method == "forest" and given.get("cuts") == EXACT_CUTS:
            del given["cuts"]
        defaults = Options.defaults(method)
        given = {name: value for name, value in given.items() if value is not None}
        for name, value in given.items():
            if method not in SETTINGS[name].methods and value != getattr(defaults, name):
                raise not_for_method(name, method)
        if method == "gradient" and "cuts" in given and given.setdefault("bins", 0):
            both = Option("cuts"), " and ", Option("bins")
            raise OptionError(*both, " choose different searches. Give one of them.")
        if given.get("bins") == 1:
            raise OptionError("One bin allows no cut. Give ", Option("bins"), " 2 or more.")
        if method == "gradient" and "quantile" in given and given.get("loss") not in QUANTILES:
            raise OptionError(Option("quantile"), " applies to the losses quantile and huber.")
        if given.get("sample_fraction", 1) > 1 and not given.get("bootstrap", True):
            raise OptionError("Without a bootstrap, ", Option("sample_fraction"), " is 1 at most.")
        if method != "forest" and given.get("priors") == "balanced_subsample":
            raise OptionError(
                "balanced_subsample is for forests. Pass ", Option("priors", "balanced"), "."
            )
        if given.get("beta") == 0 and not given.get("bagged_boost"):
            raise OptionError(
                Option("beta", 0),
                " needs ",
                Option("bagged_boost", True),
                ", or all trees would be the same.",
            )
        if "var_transform" in given:
            given["var_transform"] = _transform_letters(given["var_transform"])
        is_poisson = "poisson" in (given.get("loss"), given.get("criterion"))
        if is_poisson and given.get("target_transform", "none") != "none":
            raise OptionError(Option("target_transform"), " excludes poisson, which is for counts.")
        return dataclasses.replace(defaults, **given)

    @staticmethod
    def defaults(method: Method) -> Options:
        return Options(method=method, **_METHOD_DEFAULTS[method])

    @property
    def is_boosted(self) -> bool:
        return self.method != "forest"

    @property
    def task(self) -> TaskName | None:
        """If a setting tells it."""
        if self.criterion in ("gini", "entropy", "poisson"):
            return "regression" if self.criterion == "poisson" else "classification"
        if self.loss == "auto":
            return None if self.target_transform == "none" else "regression"
        return "classification" if self.loss in ("logistic", "softmax") else "regression"

    @property
    def uses_bins(self) -> bool:
        return self.method == "gradient" and self.bins > 0

    @property
    def stops_early(self) -> bool:
        """By a validation loss."""
        return self.method == "gradient" and (self.trees == UNTIL_BEST or self.patience > 0)

    @property
    def balances_priors(self) -> bool:
        return isinstance(self.priors, str)

    @property
    def votes_by_weight(self) -> bool:
        """A vote whose weight varies from leaf to leaf would not be monotone."""
        return self.weighted_vote and not any(sign for _, sign in directions_in(self.monotone))

    @property
    def has_out_of_bag(self) -> bool:
        return not self.is_boosted and (self.bootstrap or self.sample_fraction < 1)

    def in_use(self) -> dict[str, Any]:
        """The settings that apply to the method."""
        names = [name for name, setting in SETTINGS.items() if self.method in setting.methods]
        return {k: getattr(self, k) for k in names if not (k == "cuts" and self.uses_bins)}

    @property
    def title(self) -> str:
        """Of the method, for a sentence."""
        if self.method == "adaboost":
            return "AdaBoost" if self.beta else "bagging"
        return "gradient boosting" if self.is_boosted else "a random forest"

    def changed(self) -> dict[str, Any]:
        """Those of them that differ from its defaults."""
        defaults = Options.defaults(self.method)
        changed = {k: value for k, value in self.in_use().items() if value != getattr(defaults, k)}
        return {
            k: value for k, value in changed.items() if k != "bagged_fraction" or self.bagged_boost
        }

    def shown(self) -> dict[str, Any]:
        """Those worth showing. A forest has many, so the original's and those that were changed."""
        if self.is_boosted:
            unset: dict[str, Any] = {"trees": UNTIL_BEST, "quantile": -1, "patience": 0, "bins": 0}
            unset |= {"metric": "auto", "threshold": -1, "target_transform": "none"}
            unset |= {"split_variables": -1, "variable_draw": "auto", "prune_strength": 0}
            return {k: v for k, v in self.in_use().items() if v not in ((), "", unset.get(k))}
        names = {*_ALWAYS_SHOWN, *self.changed()}
        return {name: value for name, value in self.in_use().items() if name in names}


def not_for_method(name: str, method: str) -> OptionError:
    setting = SETTINGS[name]
    return OptionError(
        f"{setting.element} (",
        Option(name),
        f") applies to the method {' and '.join(setting.methods)}, not to {method}.",
    )


def _transform_letters(text: str) -> str:
    """From TMVA's names for the steps."""
    letters = {"n": "N", "norm": "N", "normalize": "N", "normalise": "N"}
    letters |= {
        "d": "D",
        "deco": "D",
        "decorrelate": "D",
        "i": "",
        "identity": "",
        "none": "",
        "": "",
    }
    words = [word.strip().lower() for word in re.split(r"[,;+]", text)]
    if len(words) > MOST_TRANSFORMS:
        raise OptionError(f"VarTransform takes {MOST_TRANSFORMS} steps at most.")
    if not letters.keys() >= set(words):
        raise OptionError(
            f"VarTransform takes N and D, of all variables and classes, not {text!r}."
        )
    return ",".join(filter(None, map(letters.get, words)))


SETTINGS: dict[str, Setting] = {f.name: f.metadata["setting"] for f in dataclasses.fields(Options)}


class OptionValues(TypedDict, total=False):
    """`Options` as keyword arguments, for type checkers."""

    method: Method | None
    max_depth: int | None
    trees: int | None
    split_variables: int | None
    variable_draw: VariableDraw | None
    var_transform: str | None
    min_samples_split: int | None
    min_node_rows: int | None
    min_samples_leaf: int | None
    min_leaf_fraction: float | None
    max_leaf_nodes: int | None
    min_impurity_decrease: float | None
    ccp_alpha: float | None
    randomness: int | Literal["exact", "grid", "random"] | None
    cuts: int | None
    bins: int | None
    bootstrap: bool | None
    sample_fraction: float | None
    stratify: bool | None
    priors: Literal["balanced", "balanced_subsample"] | Sequence[float] | None
    voting: Voting | None
    weighted_vote: bool | None
    calibrate: bool | None
    criterion: Criterion | None
    normalize_targets: bool | None
    regression_accuracy: float | None
    stop_error: float | None
    patience: int | None
    seed: int | None
    holdout: float | None
    metric: MetricName | Literal["auto"] | None
    signal_class: str | float | None
    positive_class: str | float | None
    threshold: float | None
    costs: str | Mapping[Any, float] | None
    target_transform: TargetTransform | None
    min_node_size: float | str | None
    min_events: int | None
    separation: Separation | None
    beta: float | None
    purity_leaves: bool | None
    prune_strength: float | None
    shrinkage: float | None
    loss: LossName | None
    quantile: float | None
    split_noise: float | None
    l2: float | None
    monotone: str | Mapping[str, str | int] | None
    bagged_boost: bool | None
    bagged_fraction: float | None
    balance_classes: bool | None
    negative_weights: NegativeWeights | None
