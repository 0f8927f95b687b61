"""rfcli's forests and boosted trees as scikit-learn estimators. This module needs scikit-learn."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
except ImportError as error:
    raise ImportError("rfcli.sklearn needs scikit-learn: pip install scikit-learn") from error
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rfcli.analysis.importance import impurity_importance
from rfcli.api.model import Model, per_target
from rfcli.data.dataset import Dataset
from rfcli.data.inputs import training_data
from rfcli.parallel import count_jobs
from rfcli.prediction.answers import Answers
from rfcli.settings.config import gather_options
from rfcli.settings.options import (
    SETTINGS,
    LossName,
    NegativeWeights,
    Options,
    Separation,
    TaskName,
)
from rfcli.settings.reading import Choice, Reading
from rfcli.settings.setting import Method
from rfcli.tables.spelling import label_text
from rfcli.training.fitting import fit
from rfcli.training.forest.stages import Trained
from rfcli.training.workers import Workers

Metric = Callable[[Any, Any], float]  # of the truth and the predictions


class _Estimator(BaseEstimator):
    """After `fit`, `model_` is the `rfcli.Model`, which can be saved for the commands."""

    _task: ClassVar[TaskName]
    categorical_features: Any
    reading: Mapping[str, Any] | None
    n_jobs: int | None
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = self._checked(X, reset=True)
        reading = Reading.of(dict(self.reading or {}))
        reading = dataclasses.replace(
            reading, categorical=[*reading.categorical, *self._categorical()]
        )
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
        data = self._data(X, y, sample_weight, reading)
        trained = fit(self._weighted(data), self._options(*data.x.shape), self._jobs(), Workers())
        self.model_ = Model(trained.forest, trained.out_of_bag)
        self._after_fit(trained, data)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return self.model_.predict(self._checked(X), jobs=self._jobs(), **(self.reading or {}))

    def apply(self, X: Any) -> NDArray[np.intp]:
        """For each row and tree, the number of the leaf that it reaches."""
        check_is_fitted(self)
        return self.model_.apply(self._checked(X), jobs=self._jobs(), **(self.reading or {}))

    def _categorical(self) -> list[Choice]:
        """From names, positions from 0, or a mask. Positions from the end are no column's name."""
        chosen, width = (
            list(() if self.categorical_features is None else self.categorical_features),
            self.n_features_in_,
        )
        if isinstance(self.categorical_features, str):
            return [self.categorical_features]
        if chosen and all(isinstance(each, bool | np.bool_) for each in chosen):
            if len(chosen) != width:
                raise ValueError(f"As a mask, categorical_features needs {width} values.")
            chosen = np.flatnonzero(chosen).tolist()
        if not all(isinstance(each, str) or -width <= each < width for each in chosen):
            raise ValueError(f"categorical_features has a position outside 0 to {width - 1}.")
        return [each if isinstance(each, str) else int(each) % width - width for each in chosen]

    def _checked(self, X: Any, reset: bool = False) -> Any:
        """Frames pass as they are, since their columns may hold text."""
        if not hasattr(X, "columns"):
            is_list_with_text = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            X = check_array(
                np.array(X, object) if is_list_with_text else X,
                dtype=None,
                ensure_all_finite=False,
                estimator=self,
            )
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _checked_y(self, y: Any) -> Any:
        raise NotImplementedError

    def _data(self, X: Any, y: Any, weight: Any, reading: Reading) -> Dataset:
        return training_data((X, self._checked_y(y), weight), reading, self._task)

    def _after_fit(self, trained: Trained, data: Dataset) -> None:
        raise NotImplementedError

    def _options(self, n_rows: int, n_features: int) -> Options:
        raise NotImplementedError

    def _weighted(self, data: Dataset) -> Dataset:
        return data

    def _jobs(self) -> int:
        n_jobs = 1 if self.n_jobs is None else self.n_jobs
        return max(1, count_jobs(None) + 1 + n_jobs) if n_jobs < 0 else count_jobs(n_jobs)

    def _seed(self) -> Any:
        if isinstance(self.random_state, int | np.integer):
            return self.random_state
        return check_random_state(self.random_state).randint(2**31)


class _Classifier(ClassifierMixin, _Estimator):
    _task = "classification"

    def predict(self, X: Any) -> NDArray[Any]:
        return super().predict(X).astype(self.classes_.dtype)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.model_.predict_proba(
            self._checked(X), jobs=self._jobs(), **(self.reading or {})
        )

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _checked_y(self, y: Any) -> Any:
        labels = column_or_1d(
            check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True
        )
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        self.n_classes_, self.n_outputs_ = len(self.classes_), 1
        return places

    def _data(self, X: Any, y: Any, weight: Any, reading: Reading) -> Dataset:
        """scikit-learn has settled the classes."""
        data = super()._data(X, y, weight, reading)
        labels = tuple(
            c if isinstance(c, int | float) else label_text(c) for c in self.classes_.tolist()
        )
        return dataclasses.replace(data, schema=dataclasses.replace(data.schema, classes=labels))


class _Forest(_Estimator):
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


class RandomForestClassifier(_Classifier, _Forest):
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


class _Regressor(RegressorMixin, _Estimator):
    _task = "regression"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _checked_y(self, y: Any) -> Any:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self.n_outputs_ = 1 if targets.ndim == 1 else targets.shape[1]
        return targets


class RandomForestRegressor(_Regressor, _Forest):
    """A random forest for one target or several."""

    def _set_out_of_bag(self, answers: Any, data: Dataset) -> tuple[Any, Any, Metric]:
        self.oob_prediction_ = per_target(answers)
        return per_target(data.y), self.oob_prediction_, r2_score


class _Boosted(_Estimator):
    """Without `n_estimators`, gradient boosting stops early, and `n_estimators_` says where."""

    n_estimators: int | None
    tmva_options: str | None

    def _keep(self, parameters: dict[str, Any]) -> None:
        """scikit-learn wants each parameter of `__init__` as an attribute, unchanged."""
        for name in parameters.keys() - {"self"}:
            setattr(self, name, parameters[name])

    def _after_fit(self, trained: Trained, data: Dataset) -> None:
        assert trained.forest.boosting
        self.n_estimators_ = trained.forest.n_rounds
        self.feature_importances_ = trained.forest.boosting.gain
        self.tmva_ranking_ = trained.forest.boosting.tmva_ranking
        self.estimator_weights_ = self.model_.tree_weights
        self.stopped_because_ = trained.stopped_because

    def _options(self, n_rows: int, n_features: int) -> Options:
        values = {name: value for name, value in self.get_params().items() if name in SETTINGS}
        values |= {"trees": self.n_estimators, "seed": self._seed(), **self._own_settings()}
        return gather_options(None, self.tmva_options, values, None, self._task == "regression")

    def _own_settings(self) -> dict[str, Any]:
        raise NotImplementedError


class BoostedTreesClassifier(_Classifier, _Boosted):
    """AdaBoost for two classes or, with `method="gradient"`, gradient boosting for any number.

    The parameters are rf-train's flags, and None means the method's default. Signal is the second
    of two `classes_`. `sample_weight` may be negative.
    """

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        method: Method | None = None,
        max_depth: int | None = None,
        shrinkage: float | None = None,
        l2: float | None = None,
        min_samples_leaf: int | None = None,
        split_variables: int | None = None,
        split_noise: float | None = None,
        monotone: str | Mapping[str, str | int] | None = None,
        patience: int | None = None,
        bins: int | None = None,
        cuts: int | None = None,
        min_node_size: float | None = None,
        min_events: int | None = None,
        bagged_boost: bool | None = None,
        bagged_fraction: float | None = None,
        separation: Separation | None = None,
        beta: float | None = None,
        purity_leaves: bool | None = None,
        balance_classes: bool | None = None,
        negative_weights: NegativeWeights | None = None,
        tmva_options: str | None = None,
        categorical_features: Any = None,
        reading: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._is_gradient()
        return tags

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """For two classes the response, which purity leaves stretch so that it too runs from -1 to
        1. For more, the logarithms of the probabilities."""
        check_is_fitted(self)
        if self.n_classes_ > 2:
            return self.predict_log_proba(X)
        responses = self.model_.response(
            self._checked(X), jobs=self._jobs(), **(self.reading or {})
        )
        return 2 * responses - 1 if self.model_.options.purity_leaves else responses

    def _is_gradient(self) -> bool:
        method = self.get_params()["method"] or self.tmva_options
        return "grad" in str(method).lower()

    def _checked_y(self, y: Any) -> Any:
        labels = super()._checked_y(y)
        if self.n_classes_ < 2:
            raise ValueError("Boosting needs two classes or more, and y has one class.")
        if self.n_classes_ > 2 and not self._is_gradient():
            raise ValueError(
                "Only binary classification is supported by AdaBoost. For"
                f' {self.n_classes_} classes, pass method="gradient".'
            )
        return labels

    def _own_settings(self) -> dict[str, Any]:
        signal = label_text(self.classes_.tolist()[1]) if self.n_classes_ == 2 else None
        has_method = self.get_params()["method"] or self.tmva_options is not None
        return {"signal_class": signal} | ({} if has_method else {"method": "adaboost"})


class BoostedTreesRegressor(_Regressor, _Boosted):
    """Gradient boosting for one target or several.

    The parameters are rf-train's flags, and None means the default.
    """

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        loss: LossName | None = None,
        quantile: float | None = None,
        max_depth: int | None = None,
        shrinkage: float | None = None,
        l2: float | None = None,
        min_samples_leaf: int | None = None,
        split_variables: int | None = None,
        split_noise: float | None = None,
        monotone: str | Mapping[str, str | int] | None = None,
        patience: int | None = None,
        bins: int | None = None,
        cuts: int | None = None,
        min_node_size: float | None = None,
        min_events: int | None = None,
        bagged_boost: bool | None = None,
        bagged_fraction: float | None = None,
        tmva_options: str | None = None,
        categorical_features: Any = None,
        reading: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.get_params()["loss"] == "poisson"
        return tags

    def _own_settings(self) -> dict[str, Any]:
        return {"method": "gradient"}
