"""The rule by which leaves become an answer. It is stored in the model.

`Output.finish` states the rule once, as arithmetic on (rows, outputs). The predictor runs it on
arrays. The C and ONNX exports run it on terms that record each step.
"""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.errors import DataError, ModelError
from rfcli.model.transforms import Transform
from rfcli.model.trees import Trees
from rfcli.notes import Option
from rfcli.settings.options import MOST_TRANSFORMS, Options, TargetTransform
from rfcli.settings.setting import choices_of

# What is done with the sums of the leaves:
#   shares         each class's sum over that of all classes
#   mean           each target's sum over the number of trees
#   weighted mean  each target's sum over a further sum, of the leaves' weights
#   tanh           the response is tanh of the sum, which is half the log odds of signal
#   vote           the response is the sum over the total weight of the trees
#   softmax        each class's probability is in proportion to exp of its sum
#   sum            each target is its sum
#   exp, sigmoid   each target is that function of its sum
# One kind is no sum:
#   median         the mean of the third of the trees' answers around their weighted median
type Pooling = Literal[
    "shares", "mean", "weighted mean", "tanh", "vote", "softmax", "sum", "exp", "sigmoid", "median"
]
# Those whose trees add up to a score, which the first ones start at the best constant.
LINKS = "tanh", "softmax", "sum", "exp", "sigmoid"
_OF_BOOSTED_TARGETS = "sum", "exp", "sigmoid", "mean", "median"

# TMVA's answer to an event with a missing value. It fails every cut.
NO_RESPONSE = -999.0
# The float64 values that OpenCV takes for its marker of a missing value, the largest float32.
OPENCV_MARKER = 3.4028234e38, 3.40282356e38
_LARGEST = 1e100
_LARGEST_EXPONENT = 700.0
_MANY_ROWS, _PAIRWISE_FROM = 500, 8


class Steps(Protocol):
    """The operations that the rule needs besides + - * and /."""

    def apply(self, function: Literal["tanh", "exp"], x: Any) -> Any: ...
    def power(self, x: Any, exponent: float) -> Any: ...
    def clip(self, x: Any, low: float, high: float) -> Any: ...
    def to_float32(self, x: Any) -> Any: ...
    def total(self, x: Any) -> Any:
        """Of each row, as one column."""

    def largest(self, x: Any) -> Any:
        """Of each row, as one column."""

    def columns(self, x: Any, start: int, stop: int) -> Any: ...
    def side_by_side(self, first: Any, second: Any) -> Any: ...
    def row(self, values: NDArray[np.float64]) -> Any:
        """A constant for each column."""

    def times_matrix(self, x: Any, matrix: NDArray[np.float64]) -> Any:
        """The matrix times each row."""

    def if_missing(self, value: float, x: Any) -> Any:
        """`value` for a row with a missing feature, and `x` for the others."""


class Finished(NamedTuple):
    values: Any  # the classes' probabilities, or the targets
    shares: Any  # the same before calibration, or the targets as the trees have learned them
    response: Any = None  # of boosted trees, as one column


@dataclass(frozen=True)
class Output:
    pooling: Pooling
    # Probabilities are (share + floor) ** power, scaled to sum to 1. Without, they are the shares.
    calibration: tuple[float, float] | None = None
    single_precision: bool = False  # the sums round to float32, as the original's do
    target_transform: TargetTransform = "none"  # the trees have learned this of each target

    # The label is that of the largest share, unless one of these is there.
    signal: int = 1  # the place of the positive one of two classes
    threshold: float | None = None  # from this probability on, it is the label
    costs: NDArray[np.float64] | None = None  # (true, predicted); the least expected one decides

    # Of boosted trees.
    tree_weight: NDArray[np.float64] | None = None  # AdaBoost's alpha; 1 in gradient boosting
    lowest_response: float = -1.0  # the highest is 1
    # The log odds of signal are the weighted vote times the first where it is negative, and times
    # the second elsewhere. Without, the probability is the response's place in its range.
    log_odds: tuple[float, float] | None = None

    # What the trees see of a row.
    missing_range: tuple[float, float] | None = None  # values that count as missing
    nan_goes_right: bool = False  # at a threshold, where NaN is then no marker
    transforms: tuple[Transform, ...] = ()
    answers_missing: bool = True  # or else such a row gets NO_RESPONSE

    @staticmethod
    def of_adaboost(options: Options, tree_weight: NDArray[np.float64], signal: int) -> Output:
        lowest = 0.0 if options.purity_leaves else -1.0
        output = Output("vote", tree_weight=tree_weight, signal=signal, lowest_response=lowest)
        # The votes of bagged trees are no log odds.
        return dataclasses.replace(output, log_odds=output.plain_log_odds if options.beta else None)

    @property
    def plain_log_odds(self) -> tuple[float, float]:
        """AdaBoost's vote estimates half the log odds, as the least exponential loss has it.
        With purity leaves, a tree moves the events' weights twice as far as its alpha says."""
        return (4.0, 4.0) if self.lowest_response == 0 else (2.0, 2.0)

    @property
    def is_calibrated(self) -> bool:
        return bool(self.calibration) or self.log_odds not in (None, self.plain_log_odds)

    @property
    def is_boosted(self) -> bool:
        return self.tree_weight is not None

    @property
    def has_response(self) -> bool:
        return self.pooling in ("tanh", "vote")

    @property
    def mixes_features(self) -> bool:
        return any(transform.kind == "decorrelate" for transform in self.transforms)

    def transformed(self, x: Any, steps: Steps) -> Any:
        for transform in self.transforms:
            x = transform.apply(x, steps)
        return x

    def n_sums(self, schema: Schema) -> int:
        return 1 if self.has_response else schema.n_outputs + (self.pooling == "weighted mean")

    def divisor(self, n_trees: Any) -> Any:
        """What the first trees weigh together."""
        if self.tree_weight is None:
            return n_trees * 1.0
        if self.pooling in LINKS:
            return 1.0
        # Added in the same order as the leaves, so that no response rounds past 1.
        total = float(np.cumsum(self.tree_weight[:n_trees])[-1])
        return total if total > 0 else _LARGEST**3

    def votes(self, trees: Trees, options: Options) -> Trees:
        """The trees with each leaf holding just what it adds to the sums."""
        if self.pooling in (*LINKS, "median"):
            return trees
        if self.tree_weight is not None:
            return trees.scaled(np.repeat(self.tree_weight, trees.leaves_per_tree()))
        if self.pooling == "shares":
            trees = trees.for_voting(options.voting)
        elif self.pooling == "weighted mean":
            trees = trees.with_entry_of_one()
        return trees.scaled(trees.leaf_factors()) if trees.is_weighted else trees

    def finish(self, sums: Any, schema: Schema, n_trees: Any, steps: Steps) -> Finished:
        """From the sums of `votes` over the first `n_trees`."""
        if self.has_response:
            return self._finish_response(sums, self.divisor(n_trees), steps)
        if self.is_boosted:
            values = self._linked(sums, self.divisor(n_trees), steps)
            return Finished(self.in_own_units(values, steps), values)
        if self.pooling == "shares":
            shares = sums / steps.total(sums)
            return Finished(self.calibrated(shares, steps), shares)
        if self.pooling == "weighted mean":
            n = schema.n_targets
            means = steps.columns(sums, 0, n) / steps.columns(sums, n, n + 1)
        else:
            means = sums / self.divisor(n_trees)
        means = steps.to_float32(means) if self.single_precision else means
        return Finished(self.in_own_units(means, steps), means)

    def in_own_units(self, learned: Any, steps: Steps) -> Any:
        """The inverse of `transformed_targets`."""
        if self.target_transform == "none":
            return learned
        power = steps.apply("exp", steps.clip(learned, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        return power if self.target_transform == "log" else power - 1

    @property
    def has_decision(self) -> bool:
        return self.threshold is not None or self.costs is not None

    def scores(self, finished: Finished, steps: Steps) -> Any:
        """One for each class. The first of the largest names the label."""
        if self.threshold is not None:
            is_signal = np.arange(2) == self.signal
            to_beat = np.nextafter(self.threshold, 0.0)
            return finished.values * steps.row(1.0 * is_signal) + steps.row(to_beat * ~is_signal)
        if self.costs is not None:
            return steps.times_matrix(finished.values, -self.costs.T)
        return finished.shares

    def winners(self, probabilities: NDArray[np.float64]) -> NDArray[np.intp]:
        """The place of each row's label."""
        return first_largest(self.scores(Finished(probabilities, probabilities), ON_ARRAYS))

    def calibrated(self, shares: Any, steps: Steps) -> Any:
        if self.calibration is None:
            return shares
        powers = self.powers(shares, steps)
        return powers / steps.total(powers)

    def powers(self, shares: Any, steps: Steps) -> Any:
        assert self.calibration
        floor, power = self.calibration
        return steps.power(shares + floor, power)

    def _linked(self, sums: Any, divisor: float, steps: Steps) -> Any:
        if self.pooling == "softmax":
            powers = steps.apply("exp", sums - steps.largest(sums))
            return powers / steps.total(powers)
        if self.pooling in ("exp", "sigmoid"):
            power = steps.apply("exp", steps.clip(sums, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
            return power if self.pooling == "exp" else 1 / (1 + 1 / power)
        return sums / divisor if self.pooling == "mean" else sums

    def _finish_response(self, sums: Any, divisor: float, steps: Steps) -> Finished:
        response = steps.apply("tanh", sums) if self.pooling == "tanh" else sums / divisor
        if not self.answers_missing:
            response = steps.if_missing(NO_RESPONSE, response)
        lowest = self.lowest_response
        signal = steps.clip((response - lowest) / (1 - lowest), 0.0, 1.0)
        if self.log_odds:
            vote, (below, above) = (2 * signal - 1) * divisor, self.log_odds
            log_odds = steps.clip(vote * below, -_LARGEST_EXPONENT, 0.0)
            log_odds = log_odds + steps.clip(vote * above, 0.0, _LARGEST_EXPONENT)
            signal = 1 / (1 + steps.apply("exp", 0 - log_odds))
        sides = 1 - signal, signal
        shares = steps.side_by_side(*(sides if self.signal else sides[::-1]))
        return Finished(shares, shares, response)

    def first_trees(self, n_trees: int) -> Output:
        """Fewer trees would need another calibration."""
        weights = None if self.tree_weight is None else self.tree_weight[:n_trees]
        log_odds = self.log_odds and self.plain_log_odds
        return dataclasses.replace(self, tree_weight=weights, calibration=None, log_odds=log_odds)

    def check(self, trees: Trees, schema: Schema) -> None:
        fitting: tuple[str, ...] = (plain_pooling(schema, trees.is_weighted),)
        if self.is_boosted and schema.classes:
            fitting = ("softmax", *("tanh", "vote") * (len(schema.classes) == 2))
        elif self.is_boosted:
            fitting = _OF_BOOSTED_TARGETS[: 3 if schema.n_targets > 1 else None]
        has_weights = self.tree_weight is None or self.tree_weight.shape == (len(trees),)
        if (
            self.pooling not in fitting
            or not has_weights
            or not (self.answers_missing or self.has_response)
        ):
            raise ModelError("its rule for answers does not fit its trees, features or classes.")
        arrays = self.tree_weight, trees.entry_value if self.is_boosted else None
        if not all(array is None or (np.abs(array) < 100 * _LARGEST).all() for array in arrays):
            raise ModelError("a tree's weight or a leaf holds no usable number.")
        is_by_votes = self.pooling == "vote" and self.lowest_response == -1
        if is_by_votes and (np.abs(trees.entry_value) != 1).any():
            raise ModelError("a leaf answers neither +1 nor -1.")
        if self.transforms and (
            any(schema.category_counts())
            or len(self.transforms) > MOST_TRANSFORMS
            or not all(transform.is_usable(schema.n_features) for transform in self.transforms)
        ):
            raise ModelError("its transformation of the features is damaged.")
        n_classes, costs = len(schema.classes), self.costs
        if not (
            (self.threshold is None or (n_classes == 2 and 0 < self.threshold <= 1))
            and (costs is None or (costs.shape == (n_classes,) * 2 and np.isfinite(costs).all()))
            and (self.target_transform == "none" or not schema.n_classes)
        ):
            raise ModelError("its threshold, costs or transformation do not fit what it predicts.")
        floor, power = self.calibration or (1, 1)
        if not (
            0 <= floor <= 10 and 0 < power <= 50 and all(0 < s <= 100 for s in self.log_odds or ())
        ):
            raise ModelError("its calibration of probabilities is damaged.")

    def describe(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        values = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()}
        values["transforms"] = tuple([t.kind, t.numbers.tolist()] for t in self.transforms)
        return {
            field.name: values[field.name]
            for field in dataclasses.fields(self)
            if values[field.name] != field.default
        }

    @staticmethod
    def restore(description: Any) -> Output:
        try:
            return Output(**{k: _READERS[k](v) for k, v in description.items() if v is not None})
        except AttributeError, KeyError, TypeError, ValueError, OverflowError:
            raise ModelError("its rule for answers is damaged.") from None


def transformed_targets(y: NDArray[Any], transform: TargetTransform) -> NDArray[Any]:
    """What the trees learn."""
    if transform == "none":
        return y
    if (lowest := float(y.min())) <= (limit := 0 if transform == "log" else -1):
        remedy = " Take log1p, which allows 0." * (lowest == 0)
        problem = f" needs targets above {limit}, but one is {lowest:g}.{remedy}"
        raise DataError(Option("target_transform", transform), problem)
    return np.log(y) if transform == "log" else np.log1p(y)


def plain_pooling(schema: Schema, is_weighted: bool) -> Pooling:
    """That of a random forest."""
    return "shares" if schema.classes else "weighted mean" if is_weighted else "mean"


def _one_of(*choices: Any) -> Any:
    return lambda value: choices[choices.index(value)]


def _pair(values: Any) -> tuple[float, float]:
    first, second = map(float, values)
    return first, second


_READERS = {
    "pooling": _one_of(*choices_of(Pooling)),
    "calibration": _pair,
    "single_precision": bool,
    "tree_weight": lambda values: np.array(values, np.float64),
    "target_transform": _one_of(*choices_of(TargetTransform)),
    "signal": _one_of(0, 1),
    "threshold": float,
    "costs": lambda rows: np.array(rows, np.float64),
    "lowest_response": _one_of(-1.0, 0.0),
    "log_odds": _pair,
    "missing_range": _pair,
    "nan_goes_right": bool,
    "transforms": lambda steps: tuple(Transform(k, np.array(v, np.float64)) for k, v in steps),
    "answers_missing": bool,
}


class ArraySteps:
    """`Steps` on NumPy's arrays."""

    def __init__(self, has_missing: NDArray[np.bool_] | None = None) -> None:
        self._has_missing = has_missing

    def apply(self, function: str, x: Any) -> Any:
        return getattr(np, function)(x)

    def power(self, x: Any, exponent: float) -> Any:
        return x**exponent

    def clip(self, x: Any, low: float, high: float) -> Any:
        return np.minimum(np.maximum(x, low), high)

    def to_float32(self, x: Any) -> Any:
        return x.astype(np.float32).astype(np.float64)

    def total(self, x: Any) -> Any:
        return _by_columns(np.add, x)

    def largest(self, x: Any) -> Any:
        return _by_columns(np.maximum, x)

    def columns(self, x: Any, start: int, stop: int) -> Any:
        return x[:, start:stop]

    def side_by_side(self, first: Any, second: Any) -> Any:
        return np.concatenate([first, second], axis=1)

    def row(self, values: NDArray[np.float64]) -> Any:
        return values

    def times_matrix(self, x: Any, matrix: NDArray[np.float64]) -> Any:
        return np.einsum("ij,kj->ik", x, matrix)

    def if_missing(self, value: float, x: Any) -> Any:
        return x if self._has_missing is None else np.where(self._has_missing[:, None], value, x)


ON_ARRAYS = ArraySteps()


def _by_columns(operation: np.ufunc, x: NDArray[Any]) -> NDArray[Any]:
    """NumPy is slow along short rows. It too sums those from the left, so the bits are equal."""
    if len(x) >= _MANY_ROWS and 1 < x.shape[1] < _PAIRWISE_FROM:
        return functools.reduce(operation, x.T)[:, None]
    return operation.reduce(x, 1, keepdims=True)


def first_largest(x: NDArray[np.float64]) -> NDArray[np.intp]:
    """Its place in each row."""
    if len(x) >= _MANY_ROWS and x.shape[1] == 2:
        return (x[:, 1] > x[:, 0]).astype(np.intp)
    return x.argmax(1)
