"""The random forests and Extra-Trees.

Each is a subclass of its namesake, so that libraries which look at the class accept it.
"""

import dataclasses
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import ensemble
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from rfcli.analysis.importance import impurity_importance
from rfcli.api.model import Model, per_target, pick_labels
from rfcli.data.dataset import Dataset, check_weights
from rfcli.data.inputs import rows_to_predict
from rfcli.data.schema import Schema
from rfcli.model import editing
from rfcli.model.task import SeveralLabels
from rfcli.parallel import starts_of
from rfcli.prediction.answers import Answers
from rfcli.settings.options import Options
from rfcli.settings.reading import Reading
from rfcli.sklearn import parameters, trees
from rfcli.sklearn.base import Classifier, Estimator, Regressor
from rfcli.training.fitting import fingerprint, fit
from rfcli.training.forest.bagging import drawn_rows
from rfcli.training.forest.grower import LeafFacts
from rfcli.training.forest.out_of_bag import TREES_PER_CHECK
from rfcli.training.trained import Trained, Watcher
from rfcli.training.workers import Workers

type Metric = Callable[[Any, Any], float]  # of the truth and the predictions

_OUT_OF_BAG = "oob_score_", "oob_decision_function_", "oob_prediction_"
_BUILT_ON_USE = {"estimators_", "estimators_samples_"}
_OWN = {"weighted_vote": True, "reading": None}


class _Run(NamedTuple):
    """Enough of one call of `fit` to draw its trees' bags again."""

    options: Options
    has_weight: NDArray[np.bool_]


class _Forest(Estimator):
    n_estimators: int
    criterion: str
    oob_score: bool | Metric
    verbose: int
    warm_start: bool
    estimator: Any
    estimator_params: tuple[str, ...]
    _validate_params: Callable[[], None]
    _runs: list[_Run]
    _leaf_facts: LeafFacts

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self._validate_params()
        parameters.check_parameters(self, self._namesake())
        n_grown = len(self) if self.warm_start and hasattr(self, "model_") else 0
        if self.n_estimators < n_grown:
            raise ValueError(
                f"With warm_start, n_estimators cannot fall below the {n_grown} trees."
            )
        if self.n_estimators == n_grown:
            # Scripts filter this warning by scikit-learn's words.
            text = "Warm-start fitting without increasing n_estimators does not fit new trees."
            warnings.warn(text, stacklevel=2)
            if not self.oob_score or hasattr(self, "oob_score_"):
                return self
        data = self._training_data(X, y, sample_weight)
        if self.criterion == "poisson":
            parameters.check_counts(data.y)
        if (factors := parameters.class_weights(self, self._truth(data))) is not None:
            fields = check_weights(
                factors * data.weight_or_ones, "With class_weight, row {}".format
            )
            data = dataclasses.replace(data, **fields)
        if (
            self.oob_score
            and data.schema.label_classes
            and type_of_target(y) != "multilabel-indicator"
        ):
            raise ValueError(
                "The type of target cannot be used to compute OOB estimates, as scikit-learn's"
                " metrics take no several columns of many classes. See model_.oob_error."
            )
        trained = self._grow_on(data) if n_grown else self._grow_anew(data)
        for name in *_OUT_OF_BAG, "_estimators":
            vars(self).pop(name, None)
        self.is_categorical_ = self._categorical_mask(data.schema)
        self.estimator_, options = self.estimator, trained.forest.options
        # scikit-learn's private name for a bag's size, which code written for its forests reads.
        n_drawn = round(options.sample_fraction * np.count_nonzero(data.weight_or_ones))
        self._n_samples_bootstrap = n_drawn if options.bootstrap else None
        if self.oob_score:
            self._set_oob_score_and_attributes(trained, data)
        return self

    def _categorical_mask(self, schema: Schema) -> NDArray[np.bool_] | None:
        """For each column of X, of which `reading` may have left some out."""
        if not (layout := schema.layout):
            return None
        names = {feature.name for feature in layout.features if feature.kind == "category"}
        return np.array([name in names for name in layout.columns]) if names else None

    def _grow_anew(self, data: Dataset) -> Trained:
        trained = self._train(data, parameters.options_of(self, data, self._seed()))
        self.model_, self._runs = Model(trained.forest, trained.out_of_bag), []
        self._leaf_facts = LeafFacts()
        return self._note_run(trained, data)

    def _grow_on(self, data: Dataset) -> Trained:
        """With the same data and bags, the result is that of one `fit`."""
        begun = self.model_.forest
        options = parameters.options_of(self, data, begun.options.seed)
        if (
            not begun.merged_runs
            and editing.bag_settings(options) == editing.bag_settings(begun.options)
            and options.votes_by_weight == begun.options.votes_by_weight
            and fingerprint(data, self._jobs()) == begun.fingerprint
        ):
            trained = self._train(data, options, begun)
            self.model_, self._runs = Model(trained.forest, trained.out_of_bag), []
            return self._note_run(trained, data)
        if self.oob_score:
            raise ValueError(
                "The earlier trees had other data or bags, so no row is known to be out of theirs."
                " Pass oob_score=False."
            )
        n_grown = len(begun.trees)
        later = dataclasses.replace(
            options, trees=options.trees - n_grown, seed=options.seed + n_grown
        )
        trained = self._train(data, later)
        self.model_ = Model(
            editing.merge([begun, trained.forest], ["The earlier trees", "the new"])
        )
        return self._note_run(trained, data)

    def _train(self, data: Dataset, options: Options, begun: Any = None) -> Trained:
        started, watcher = time.perf_counter(), None

        def report(n_trees: int) -> None:
            if self.verbose > 1 or n_trees == options.trees:
                seconds = time.perf_counter() - started
                print(
                    f"[rfcli] {n_trees} of {options.trees} trees, {seconds:.1f} s", file=sys.stderr
                )

        if self.verbose:
            watcher = Watcher(TREES_PER_CHECK * options.trees, None, report)
        return fit(data, options, self._jobs(), Workers(), watcher, begun, describes_leaves=True)

    def _note_run(self, trained: Trained, data: Dataset) -> Trained:
        assert trained.leaf_facts
        self._leaf_facts = LeafFacts.join([self._leaf_facts, trained.leaf_facts])
        self._runs = [*self._runs, _Run(trained.forest.options, data.weight_or_ones > 0)]
        return trained

    def _set_oob_score_and_attributes(self, trained: Trained, data: Dataset) -> None:
        tally, forest = trained.out_of_bag_tally, trained.forest
        assert tally is not None
        answers, is_scored = (
            Answers.of(tally.finish(forest.output, forest.schema), forest.schema),
            tally.n_trees > 0,
        )
        if not is_scored.all():
            warnings.warn(
                f"Some inputs do not have OOB scores: {np.count_nonzero(~is_scored)} rows are in"
                " every bag. They get NaN, and oob_score_ leaves them out. Grow more trees.",
                stacklevel=3,
            )
        predicted, metric = self._out_of_bag(answers.values)
        metric = self.oob_score if callable(self.oob_score) else metric
        truth = self._truth(data)[is_scored]
        self.oob_score_ = float(metric(truth, predicted[is_scored])) if len(truth) else np.nan

    def _out_of_bag(self, answers: Any) -> tuple[Any, Metric]:
        """Keep them. Return the predictions and the usual metric."""
        raise NotImplementedError

    def _truth(self, data: Dataset) -> Any:
        """In the form of the caller's y."""
        raise NotImplementedError

    @classmethod
    def _namesake(cls) -> Any:
        return next(kind for kind in cls.__mro__ if kind.__module__.startswith("sklearn."))

    def __len__(self) -> int:
        check_is_fitted(self)
        return self.model_.n_trees

    def __dir__(self) -> list[str]:
        """scikit-learn's reads each attribute. A notebook would then build the trees to show it."""
        names = set(object.__dir__(self)) - _BUILT_ON_USE
        return [name for name in names if hasattr(self, name)] + (
            [*_BUILT_ON_USE] * hasattr(self, "model_")
        )

    def __getstate__(self) -> Any:
        state: Any = super().__getstate__()
        return {name: value for name, value in state.items() if name != "_estimators"}

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The mean fall in impurity, which sums to 1."""
        check_is_fitted(self)
        return impurity_importance(self.model_.forest)

    @property
    def estimators_(self) -> tuple[Any, ...]:
        """The trees as scikit-learn's, built on first use. They are copies: `model_` predicts."""
        check_is_fitted(self)
        if "_estimators" not in vars(self):
            given = {name: getattr(self, name) for name in self.estimator_params}
            template = clone(self.estimator).set_params(**given | {"categorical_features": None})
            self._estimators = tuple(
                trees.as_estimators(self.model_.forest, self._leaf_facts, template)
            )
            if difference := self._difference_from_mean():
                warnings.warn(
                    f"What reads these trees sees their plain mean. {difference}", stacklevel=2
                )
            if name := trees.too_fine_for_float32(self.model_.forest):
                warnings.warn(
                    f"These trees round features to float32, which is too coarse for {name!r}, so"
                    " some answers may differ. Subtract a typical value from it before fit.",
                    stacklevel=2,
                )
        return self._estimators

    @estimators_.setter
    def estimators_(self, value: Any) -> None:
        raise AttributeError(
            "estimators_ is a copy, and predictions would not follow it. Change the result of"
            " to_sklearn(), or use model_.trim and rfcli.merge."
        )

    def _difference_from_mean(self) -> str | None:
        forest = self.model_.forest
        if forest.trees.is_weighted:
            return "This forest weighs its trees' votes. Fit with weighted_vote=False for the mean."
        if forest.output.calibration:
            return "This forest calibrates that mean. Fit with calibrate=False for the mean itself."
        return None

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows that each tree drew, in rising order and with repeats."""
        check_is_fitted(self)
        return [rows for run in self._runs for rows in drawn_rows(run.has_weight, run.options)]

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.int64]]:
        """A sparse matrix of the nodes that each row passes, and where each tree's nodes start."""
        leaves, own = self.apply(X), self.model_.forest.trees
        return trees.decision_paths(own, leaves), starts_of(own.tree_size)

    def to_sklearn(self) -> Any:
        """scikit-learn's own forest with these trees, for a library that takes no subclass."""
        check_is_fitted(self)
        if difference := self._difference_from_mean():
            raise ValueError(f"scikit-learn takes the plain mean of the trees. {difference}")
        forest = self._namesake()()
        forest.set_params(**{name: getattr(self, name) for name in forest.get_params()})
        fitted = {k: v for k, v in vars(self).items() if k.endswith("_") and k != "model_"}
        vars(forest).update(fitted, estimators_=list(self.estimators_), is_categorical_=None)
        return forest


class _ForestClassifier(Classifier, _Forest):
    _takes_several_labels = True

    def _truth(self, data: Dataset) -> Any:
        if self.n_outputs_ == 1:
            return self.classes_[data.y]
        return pick_labels(self.classes_, SeveralLabels(data.schema.label_spans).truths(data.y))

    def _out_of_bag(self, answers: Any) -> tuple[Any, Metric]:
        if not (spans := self.model_.forest.schema.label_spans):
            self.oob_decision_function_ = answers
            return self.classes_[answers.argmax(axis=1)], accuracy_score
        self.oob_decision_function_ = np.zeros((len(answers), 2, len(spans)))
        for column, span in enumerate(spans):  # a label that never occurs has one class
            self.oob_decision_function_[:, : span.stop - span.start, column] = answers[:, span]
        return pick_labels(self.classes_, SeveralLabels(spans).winners(answers)), accuracy_score


class _ForestRegressor(Regressor, _Forest):
    def _truth(self, data: Dataset) -> Any:
        return per_target(data.y)

    def _out_of_bag(self, answers: Any) -> tuple[Any, Metric]:
        self.oob_prediction_ = per_target(answers)
        return self.oob_prediction_, r2_score

    def _compute_partial_dependence_recursion(self, grid: Any, features: Any) -> Any:
        """`sklearn.inspection` calls this. Its grid is in the columns' own terms, such as words."""
        forest = self.model_.forest
        rows = np.full((len(grid), self.n_features_in_), None, object)
        rows[:, features] = grid
        x, _ = rows_to_predict(forest.schema, rows, Reading.of(dict(self.reading or {})))
        return trees.dependence_by_recursion(forest, features, x[:, features])


@parameters.with_parameters(calibrate=False, randomness=1, **_OWN)
class RandomForestClassifier(_ForestClassifier, ensemble.RandomForestClassifier):
    """A stand-in for `sklearn.ensemble.RandomForestClassifier`, with all its parameters.

    Weights act differently: they do not change the draw of the bags, and a tree's vote counts by
    the mean weight in its leaf. Text and a frame's categories need no mention in
    `categorical_features`. The further parameters are:

    - `weighted_vote`: False gives every tree the same vote, as scikit-learn does.
    - `calibrate`: fit `predict_proba` to the out-of-bag rows, as `rfcli.train` does.
    - `randomness`: 1 for the best cut, 2 for the best of a grid, and 3 for a random one.
    - `reading`: the keywords of `rfcli.train` on how to read text, such as `date_order`.
    """


@parameters.with_parameters(randomness=1, **_OWN)
class RandomForestRegressor(_ForestRegressor, ensemble.RandomForestRegressor):
    """A stand-in for its namesake. `RandomForestClassifier` explains the further parameters."""


@parameters.with_parameters(calibrate=False, **_OWN)
class ExtraTreesClassifier(_ForestClassifier, ensemble.ExtraTreesClassifier):
    """A stand-in for its namesake. `RandomForestClassifier` explains the further parameters."""

    randomness = 3


@parameters.with_parameters(**_OWN)
class ExtraTreesRegressor(_ForestRegressor, ensemble.ExtraTreesRegressor):
    """A stand-in for its namesake. `RandomForestClassifier` explains the further parameters."""

    randomness = 3
