"""The training settings. Each is defined once here, for configs, flags, the API and the docs."""

import dataclasses
import math
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, get_args

from rfcli.errors import OptionError, log, suggest

Task: TypeAlias = Literal["classification", "regression"]
Voting: TypeAlias = Literal["soft", "hard", "confidence"]
Criterion: TypeAlias = Literal["variance", "determinant"]
Priors: TypeAlias = Literal["balanced"] | tuple[float, ...]
ModelFormat: TypeAlias = Literal["native", "xml", "text", "opencv"]
Backend: TypeAlias = Literal["auto", "threads", "processes"]

MAX_JOBS = 1024
MAX_TREES = 1_000_000
MAX_DETERMINANT_TARGETS = 100


@dataclass(frozen=True)
class Setting:
    """How one field of `Options` is spelt and which values it takes."""

    element: str  # its name in a config file
    help: str
    kind: type = int  # tuple stands for priors
    least: float = 1
    most: float = 2**31 - 1
    choices: tuple[str, ...] = ()
    negative_is_default: bool = True

    def check(self, value: Any, name: str) -> Any:
        """The value as `kind`, or None if it asks for the default."""
        if value is None:
            return None
        if self.kind is str:
            return check_choice(value, self.choices, name)
        if self.kind is bool:
            if value not in (True, False):
                raise OptionError(f"{name} must be true or false, not {value!r}.")
            return bool(value)
        if self.kind is tuple:
            return _check_priors(value, name)
        if self.kind is float:
            return self._check_float(value, name)
        try:
            number = operator.index(value)
        except TypeError:
            raise OptionError(f"{name} must be a whole number, not {value!r}.") from None
        if number < 0 and self.negative_is_default:
            return None
        if not self.least <= number <= self.most:
            raise OptionError(f"{name} must be from {self.least} to {self.most:,}, not {number}.")
        return number

    def _check_float(self, value: Any, name: str) -> float | None:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise OptionError(f"{name} must be a number, not {value!r}.") from None
        if number < 0:
            return None
        if not self.least <= number <= self.most:
            raise OptionError(
                f"{name} must be from {self.least:g} to {self.most:g}, not {number:g}."
            )
        return number


def _check_priors(value: Any, name: str) -> Priors:
    if isinstance(value, str) and value.lower() == "balanced":
        return "balanced"
    try:
        priors = tuple(
            map(float, re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value)
        )
    except (TypeError, ValueError, OverflowError):
        priors = (0.0,)
    if not all(1e-30 <= prior <= 1e30 for prior in priors):
        raise OptionError(
            f"{name} must be balanced, or a positive number for each class, not {value!r}."
        )
    return priors


def check_choice(value: Any, choices: tuple[str, ...], name: str) -> Any:
    if str(value).lower() not in choices:
        raise OptionError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")
    return str(value).lower()


def _setting(default: Any, element: str, help: str, **rules: Any) -> Any:
    return dataclasses.field(default=default, metadata={"setting": Setting(element, help, **rules)})


@dataclass(frozen=True)
class Options:
    """Everything besides the data that decides which forest grows."""

    max_depth: int = _setting(40, "MaxDepth", "The most splits on a path from root to leaf.")
    trees: int = _setting(200, "TreesNum", "The number of trees.", most=MAX_TREES)
    split_variables: int = _setting(
        -1,
        "SplitVariables",
        "Features drawn at each node. Of M features, the default is floor(sqrt(M)) for"
        " classification and M/3 rounded for regression.",
    )
    min_samples_split: int = _setting(
        5, "MinSamplesSplit", "A node with this many rows or fewer is a leaf; copies count."
    )
    min_leaf_fraction: float = _setting(
        0.0,
        "MinLeafFraction",
        "Each leaf must hold this share of its bag's weight.",
        kind=float,
        least=0,
        most=0.5,
    )
    randomness: int = _setting(
        1,
        "Randomness",
        "1: the exact best cut. 2: the best of evenly spaced cuts. 3: one random cut per feature"
        " (Extra-Trees).",
        most=3,
    )
    cuts: int = _setting(50, "nCuts", "Cuts per feature under randomness 2.", most=100_000)
    bootstrap: bool = _setting(
        True,
        "Bootstrap",
        "Draw each tree's bag with replacement. Without, the default bag is all rows.",
        kind=bool,
    )
    sample_fraction: float = _setting(
        1.0,
        "SampleFraction",
        "The size of a tree's bag, as a share of the rows or groups.",
        kind=float,
        least=1e-9,
        most=1,
    )
    stratify: bool = _setting(
        False, "Stratify", "Give every bag the data's class proportions.", kind=bool
    )
    priors: Priors = _setting(
        (),
        "Priors",
        "A factor on the weight of each class, in the order of the labels, as in 1,2,0.5. With"
        " balanced, all classes weigh the same in total.",
        kind=tuple,
    )
    voting: Voting = _setting(
        "soft",
        "Voting",
        "What a tree adds to the vote: its leaf's class shares (soft), 1 for the largest class"
        " (hard), or that class's share (confidence).",
        kind=str,
        choices=get_args(Voting),
    )
    criterion: Criterion = _setting(
        "variance",
        "Criterion",
        "What a split reduces when there are several targets: the sum of their variances, or the"
        " determinant of their covariance.",
        kind=str,
        choices=get_args(Criterion),
    )
    normalize_targets: bool = _setting(
        False,
        "NormalizeTargets",
        "Divide each target by its range when comparing splits. Predictions keep their units.",
        kind=bool,
    )
    regression_accuracy: float = _setting(
        0.0,
        "RegressionAccuracy",
        "A node whose targets have a standard deviation below this is a leaf.",
        kind=float,
        least=0,
        most=1e100,
    )
    stop_error: float = _setting(
        -1.0,
        "StopError",
        "Stop adding trees once the out-of-bag error rate (a fraction) or MSE is at most this.",
        kind=float,
        least=0,
        most=1e200,
    )
    patience: int = _setting(
        0,
        "Patience",
        "Stop adding trees once this many in a row have not lowered the out-of-bag error by 1%.",
        least=0,
    )
    seed: int = _setting(
        0,
        "Seed",
        "Fixes the model, byte for byte.",
        least=0,
        most=2**63 - 1,
        negative_is_default=False,
    )

    def updated(self, values: Mapping[str, Any]) -> "Options":
        """These options with `values` checked and applied. None leaves a setting as it is."""
        changes = {}
        for name, value in values.items():
            if name not in SETTINGS:
                raise OptionError(f"There is no setting {name!r}. {suggest(name, SETTINGS)}")
            if value is not None:
                checked = SETTINGS[name].check(value, name)
                changes[name] = getattr(Options, name) if checked is None else checked
        return dataclasses.replace(self, **changes)

    def for_data(self, task: Task, n_features: int) -> "Options":
        """These options with the defaults that depend on the data filled in."""
        if 0 < self.split_variables <= n_features:
            return self
        is_classes = task == "classification"
        default = max(1, math.isqrt(n_features) if is_classes else round(n_features / 3))
        if self.split_variables > n_features:
            log.warning(
                f"SplitVariables is {self.split_variables}, but the data has only {n_features}"
                f" features. Using the default, {default}."
            )
        return dataclasses.replace(self, split_variables=default)


SETTINGS: dict[str, Setting] = {f.name: f.metadata["setting"] for f in dataclasses.fields(Options)}


class OptionValues(TypedDict, total=False):
    """`Options` as keyword arguments, for type checkers."""

    max_depth: int | None
    trees: int | None
    split_variables: int | None
    min_samples_split: int | None
    min_leaf_fraction: float | None
    randomness: int | None
    cuts: int | None
    bootstrap: bool | None
    sample_fraction: float | None
    stratify: bool | None
    priors: Literal["balanced"] | Sequence[float] | None
    voting: Voting | None
    criterion: Criterion | None
    normalize_targets: bool | None
    regression_accuracy: float | None
    stop_error: float | None
    patience: int | None
    seed: int | None
