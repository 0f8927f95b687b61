"""What all estimators share: checking the input, fitting and predicting."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rfcli.api.model import Model
from rfcli.data.dataset import Dataset
from rfcli.data.inputs import training_data
from rfcli.parallel import count_jobs
from rfcli.settings.options import (
    Options,
    TaskName,
)
from rfcli.settings.reading import Choice, Reading
from rfcli.tables.spelling import label_text
from rfcli.training.fitting import fit
from rfcli.training.forest.stages import Trained
from rfcli.training.workers import Workers


class Estimator(BaseEstimator):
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
        """From names, positions from 0, or a mask."""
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
        return [self._column(each, "categorical_features") for each in chosen]

    def _column(self, chosen: Any, parameter: str) -> Choice:
        """From a name, or a position from 0. Positions from the end are no column's name."""
        width = self.n_features_in_
        if not (isinstance(chosen, str) or -width <= chosen < width):
            raise ValueError(f"{parameter} has a position outside 0 to {width - 1}.")
        return chosen if isinstance(chosen, str) else int(chosen) % width - width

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


class Classifier(ClassifierMixin, Estimator):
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


class Regressor(RegressorMixin, Estimator):
    _task = "regression"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _checked_y(self, y: Any) -> Any:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self.n_outputs_ = 1 if targets.ndim == 1 else targets.shape[1]
        return targets
