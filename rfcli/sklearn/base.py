"""What all estimators share: checking the input, fitting and predicting."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rfcli.api.model import Model
from rfcli.data.dataset import Dataset
from rfcli.data.inputs import training_data
from rfcli.formats.sklearn import labels_of
from rfcli.parallel import count_jobs
from rfcli.settings.options import TaskName
from rfcli.settings.reading import Choice, Reading
from rfcli.tables.limits import WEIGHT_RANGE


class Estimator:
    """It comes before scikit-learn's own classes among the bases.

    After `fit`, `model_` is the `rfcli.Model`, which can be saved for the commands.
    """

    get_params: Callable[[], dict[str, Any]]
    n_features_in_: int
    model_: Model
    _task: ClassVar[TaskName]
    categorical_features: Any
    reading: Mapping[str, Any] | None
    n_jobs: int | None
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _training_data(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Dataset:
        if issparse(y):
            raise ValueError(
                "sparse multilabel-indicator for y is not supported. Pass y.toarray()."
            )
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        X = self._checked(X, reset=True)
        reading = Reading.of(dict(self.reading or {}))
        reading = dataclasses.replace(
            reading, categorical=[*reading.categorical, *self._categorical()]
        )
        if np.isscalar(sample_weight):
            sample_weight = np.full(X.shape[0], sample_weight)
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            # A Gaussian kernel's tails pass the least weight. Beside the others, that is as small.
            least, size = WEIGHT_RANGE[0], np.abs(sample_weight, dtype=np.float64)
            if size.max() > 1e20 * least:
                sample_weight = np.where((size > 0) & (size < least), least, sample_weight)
        return self._data(X, y, sample_weight, reading)

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return self.model_.predict(self._checked(X), jobs=self._jobs(), **(self.reading or {}))

    def apply(self, X: Any) -> NDArray[np.intp]:
        """For each row and tree, the number of the leaf that it reaches."""
        check_is_fitted(self)
        return self.model_.apply(self._checked(X), jobs=self._jobs(), **(self.reading or {}))

    def _categorical(self) -> list[Choice]:
        """From names, positions from 0, or a mask."""
        given = self.categorical_features
        if isinstance(given, str):  # a frame's own categories are always taken as such
            return [] if given == "from_dtype" else [given]
        chosen, width = list(() if given is None else given), self.n_features_in_
        if chosen and all(isinstance(each, bool | np.bool_) for each in chosen):
            if len(chosen) != width:
                raise ValueError(f"As a mask, categorical_features needs {width} values.")
            chosen = np.flatnonzero(chosen).tolist()
        return [self._column(each, "categorical_features") for each in chosen]

    def _column(self, chosen: Any, parameter: str) -> Choice:
        """From a name, or a position from 0. Positions from the end are no column's name."""
        width = self.n_features_in_
        if not (isinstance(chosen, str) or chosen in range(-width, width)):
            raise ValueError(
                f"{parameter} takes names, or positions from 0 to {width - 1}, not {chosen}."
            )
        return chosen if isinstance(chosen, str) else int(chosen) % width - width

    def _checked(self, X: Any, reset: bool = False) -> Any:
        """Frames pass as they are, since their columns may hold text."""
        if not hasattr(X, "columns"):
            is_list_with_text = isinstance(X, list) and np.asarray(X).dtype.kind == "U"
            X = check_array(
                np.array(X, object) if is_list_with_text else X,
                accept_sparse="csr",
                dtype=None,
                ensure_all_finite=False,
                estimator=self,
            )
        elif hasattr(X, "set_axis") and not any(isinstance(name, str) for name in X.columns):
            X = X.set_axis(range(X.shape[1]), axis=1)  # scikit-learn takes those by position
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _checked_y(self, y: Any) -> Any:
        raise NotImplementedError

    def _data(self, X: Any, y: Any, weight: Any, reading: Reading) -> Dataset:
        return training_data((X, self._checked_y(y), weight), reading, self._task)

    def _jobs(self) -> int:
        n_jobs = effective_n_jobs(None) if self.n_jobs is None else self.n_jobs
        return max(1, count_jobs(None) + 1 + n_jobs) if n_jobs < 0 else count_jobs(n_jobs)

    def _seed(self) -> Any:
        if isinstance(self.random_state, int | np.integer):
            return self.random_state
        return check_random_state(self.random_state).randint(2**31)


class Classifier(Estimator):
    _task = "classification"
    _takes_several_labels: ClassVar[bool] = False
    classes_: Any
    n_classes_: Any

    def predict(self, X: Any) -> NDArray[Any]:
        labels = super().predict(X)
        return labels.astype((self.classes_[0] if self.n_outputs_ > 1 else self.classes_).dtype)

    def predict_proba(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.model_.predict_proba(
            self._checked(X), jobs=self._jobs(), **(self.reading or {})
        )

    def predict_log_proba(self, X: Any) -> Any:
        shares = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return list(map(np.log, shares)) if self.n_outputs_ > 1 else np.log(shares)

    def _checked_y(self, y: Any) -> Any:
        labels = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        if not (self._takes_several_labels and labels.size > len(labels)):
            labels = column_or_1d(labels, warn=True)
        check_classification_targets(labels.astype(str) if labels.dtype.kind == "S" else labels)
        columns = (np.unique(own, return_inverse=True) for own in labels.reshape(len(labels), -1).T)
        classes, places = map(list, zip(*columns, strict=True))
        self.n_outputs_ = len(classes)
        self.classes_, self.n_classes_ = classes, list(map(len, classes))
        if labels.ndim == 1:
            self.classes_, self.n_classes_ = classes[0], len(classes[0])
        return np.column_stack(places)

    def _data(self, X: Any, y: Any, weight: Any, reading: Reading) -> Dataset:
        """scikit-learn has settled the classes."""
        data = super()._data(X, y, weight, reading)
        if self.n_outputs_ > 1:
            schema = dataclasses.replace(
                data.schema, label_classes=tuple(map(labels_of, self.classes_))
            )
        else:
            schema = dataclasses.replace(data.schema, classes=labels_of(self.classes_))
        return dataclasses.replace(data, schema=schema)


class Regressor(Estimator):
    _task = "regression"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _checked_y(self, y: Any) -> Any:
        targets = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self.n_outputs_ = 1 if targets.ndim == 1 else targets.shape[1]
        return targets
