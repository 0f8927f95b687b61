"""The training settings. Each is defined once here, for configs, flags, the API and the docs."""

import dataclasses
import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict, get_args

from rfcli.errors import OptionError, log, suggest

Task: TypeAlias = Literal["classification", "regression"]
Voting: TypeAlias = Literal["soft", "hard", "confidence"]
Criterion: TypeAlias = Literal["variance", "determinant"]
Backend: TypeAlias = Literal["auto", "threads", "processes"]

MAX_JOBS = 1024
MAX_TREES = 1_000_000
MAX_DETERMINANT_TARGETS = 100


@dataclass(frozen=True)
class Setting:
    """How one field of `Options` is spelt and which values it takes."""

    element: str  # its name in a config file
    help: str
    kind: type = int
    least: int = 1
    most: int = 2**31 - 1
    choices: tuple[str, ...] = ()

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
        try:
            number = operator.index(value)
        except TypeError:
            raise OptionError(f"{name} must be a whole number, not {value!r}.") from None
        if number < 0 < self.least:
            return None
        if not self.least <= number <= self.most:
            raise OptionError(f"{name} must be from {self.least} to {self.most:,}, not {number}.")
        return number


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
    randomness: int = _setting(
        1,
        "Randomness",
        "1: the exact best cut. 2: the best of evenly spaced cuts. 3: one random cut per feature"
        " (Extra-Trees).",
        most=3,
    )
    cuts: int = _setting(50, "nCuts", "Cuts per feature under randomness 2.", most=100_000)
    bootstrap: bool = _setting(
        True, "Bootstrap", "Grow each tree on a bootstrap sample, not on all rows.", kind=bool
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
    seed: int = _setting(0, "Seed", "Fixes the model, byte for byte.", least=0, most=2**63 - 1)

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
    randomness: int | None
    cuts: int | None
    bootstrap: bool | None
    voting: Voting | None
    criterion: Criterion | None
    normalize_targets: bool | None
    seed: int | None
