"""The boosted trees."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from rfcli.api.model import Model
from rfcli.settings.config import gather_options
from rfcli.settings.options import (
    SETTINGS,
    LossName,
    NegativeWeights,
    Options,
    Separation,
)
from rfcli.settings.setting import Method
from rfcli.sklearn.base import Classifier, Estimator, Regressor
from rfcli.tables.spelling import label_text
from rfcli.training.fitting import fit
from rfcli.training.workers import Workers


class _Boosted(Estimator):
    """Without `n_estimators`, gradient boosting stops early, and `n_estimators_` says where."""

    n_estimators: int | None
    tmva_options: str | None

    def _keep(self, parameters: dict[str, Any]) -> None:
        """scikit-learn wants each parameter of `__init__` as an attribute, unchanged."""
        for name in parameters.keys() - {"self"}:
            setattr(self, name, parameters[name])

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        data = self._training_data(X, y, sample_weight)
        trained = fit(data, self._options(), self._jobs(), Workers())
        self.model_ = Model(trained.forest)
        assert trained.forest.boosting
        self.n_estimators_ = trained.forest.n_rounds
        self.feature_importances_ = trained.forest.boosting.gain
        self.tmva_ranking_ = trained.forest.boosting.tmva_ranking
        self.estimator_weights_ = self.model_.tree_weights
        self.stopped_because_ = trained.stopped_because
        return self

    def _options(self) -> Options:
        values = {name: value for name, value in self.get_params().items() if name in SETTINGS}
        values["monotone"] = self._directions(values["monotone"])
        values |= {"trees": self.n_estimators, "seed": self._seed(), **self._own_settings()}
        return gather_options(None, self.tmva_options, values, None, self._task == "regression")

    def _directions(self, given: Any) -> Any:
        """From a text, a dict by name or position from 0, or a list with one for each feature."""
        if given is None or isinstance(given, str):
            return given
        if not isinstance(given, Mapping):
            if len(given) != self.n_features_in_:
                raise ValueError(f"As a list, monotone needs {self.n_features_in_} values.")
            given = dict(enumerate(given))
        return {self._column(each, "monotone"): sign for each, sign in given.items()}

    def _own_settings(self) -> dict[str, Any]:
        raise NotImplementedError


class BoostedTreesClassifier(Classifier, _Boosted, ClassifierMixin, BaseEstimator):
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
        monotone: Any = None,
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


class BoostedTreesRegressor(Regressor, _Boosted, RegressorMixin, BaseEstimator):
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
        monotone: Any = None,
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
