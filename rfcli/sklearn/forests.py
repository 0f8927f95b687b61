"""The random forests."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from rfcli.analysis.importance import impurity_importance
from rfcli.api.model import per_target
from rfcli.data.dataset import Dataset
from rfcli.prediction.answers import Answers
from rfcli.settings.options import (
    Options,
)
from rfcli.sklearn.base import Classifier, Estimator, Regressor
from rfcli.training.forest.stages import Trained

Metric = Callable[[Any, Any], float]  # of the truth and the predictions


class _Forest(Estimator):
    """The parameters mean what they do in scikit-learn, and have its defaults, except that:

    - bootstrap copies count towards `min_samples_split`;
    - `randomness` and `categorical_features` are rf-train's --randomness and --categorical, the
      latter with names, or with positions from 0;
    - `reading` has the keywords of `rfcli.train` on how to read text, such as `date_order`.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Metric = False,
        randomness: int = 1,
        categorical_features: Any = None,
        reading: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.randomness = randomness
        self.categorical_features = categorical_features
        self.reading = reading
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _after_fit(self, trained: Trained, data: Dataset) -> None:
        if not self.oob_score:
            return
        if trained.out_of_bag_tally is None or trained.out_of_bag.unscored_share == 1:
            raise ValueError("oob_score needs out-of-bag rows: set bootstrap=True or max_samples.")
        tally, forest = trained.out_of_bag_tally, trained.forest
        answers, is_scored = (
            Answers.of(tally.finish(forest.output, forest.schema)),
            tally.n_trees > 0,
        )
        truth, predicted, metric = self._set_out_of_bag(answers.values, data)
        metric = self.oob_score if callable(self.oob_score) else metric
        self.oob_score_ = float(metric(truth[is_scored], predicted[is_scored]))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The mean fall in impurity, which sums to 1."""
        check_is_fitted(self)
        return impurity_importance(self.model_.forest)

    def _set_out_of_bag(self, answers: Any, data: Dataset) -> tuple[Any, Any, Metric]:
        """Return the truth, the predictions and the usual metric."""
        raise NotImplementedError

    def _options(self, n_rows: int, n_features: int) -> Options:
        named = {
            "sqrt": math.isqrt(n_features),
            "log2": int(math.log2(n_features)),
            None: n_features,
        }
        if self.max_features in named:
            n_drawn = max(1, named[self.max_features])
        else:
            n_drawn = _count("max_features", self.max_features, n_features, 1)
        n_sampled = (
            n_rows
            if self.max_samples is None
            else _count("max_samples", self.max_samples, n_rows, 1)
        )
        depth = (
            2**31 - 1 if self.max_depth is None else _count("max_depth", self.max_depth, None, 1)
        )
        settings = {
            "trees": _count("n_estimators", self.n_estimators, None, 1),
            "max_depth": depth,
            # scikit-learn splits a node of that many rows, and rfcli one of more.
            "min_samples_split": _count("min_samples_split", self.min_samples_split, n_rows, 2) - 1,
            "split_variables": min(n_drawn, n_features),
            "min_leaf_fraction": self.min_weight_fraction_leaf,
            "bootstrap": self.bootstrap,
            "sample_fraction": n_sampled / n_rows,
            "randomness": self.randomness,
            "seed": self._seed(),
            "calibrate": getattr(self, "calibrate", False),
        }
        return Options.from_values(settings)


def _count(name: str, value: Any, whole: int | None, least: int) -> int:
    """From a number or, where there is a `whole`, from a fraction of it."""
    if isinstance(value, int | np.integer):
        if value >= least:
            return int(value)
    elif whole and isinstance(value, float | np.floating) and 0 < value <= 1:
        return max(least, int(value * whole))
    fraction = ", or a fraction up to 1" if whole else ""
    raise ValueError(f"{name} must be a whole number from {least}{fraction}, not {value!r}.")


class RandomForestClassifier(Classifier, _Forest):
    """A random forest for one column of labels, with soft voting.

    With `calibrate`, `predict_proba` is calibrated on the out-of-bag rows, as by `rfcli.train`.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool | Metric = False,
        class_weight: str | Mapping[Any, float] | None = None,
        calibrate: bool = False,
        randomness: int = 1,
        categorical_features: Any = None,
        reading: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_estimators,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_features=max_features,
            bootstrap=bootstrap,
            max_samples=max_samples,
            oob_score=oob_score,
            randomness=randomness,
            categorical_features=categorical_features,
            reading=reading,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.class_weight = class_weight
        self.calibrate = calibrate

    def _weighted(self, data: Dataset) -> Dataset:
        if self.class_weight is None:
            return data
        factors = compute_sample_weight(self.class_weight, self.classes_[data.y])
        return dataclasses.replace(
            data, weight=factors * (1 if data.weight is None else data.weight)
        )

    def _set_out_of_bag(self, answers: Any, data: Dataset) -> tuple[Any, Any, Metric]:
        self.oob_decision_function_ = answers
        return self.classes_[data.y], self.classes_[answers.argmax(axis=1)], accuracy_score


class RandomForestRegressor(Regressor, _Forest):
    """A random forest for one target or several."""

    def _set_out_of_bag(self, answers: Any, data: Dataset) -> tuple[Any, Any, Metric]:
        self.oob_prediction_ = per_target(answers)
        return per_target(data.y), self.oob_prediction_, r2_score
