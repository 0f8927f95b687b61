"""A trained model, and the functions that load and join such."""

import dataclasses
import functools
import io
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from rfcli import formats
from rfcli.data.inputs import PLAIN, rows_to_predict
from rfcli.data.schema import Feature, Layout
from rfcli.errors import OptionError
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import feature_rows
from rfcli.files import PathLike, check_output, write_whole
from rfcli.model import editing
from rfcli.model.facts import forest_facts, rankings
from rfcli.model.forest import Forest
from rfcli.model.task import SeveralLabels
from rfcli.model.tree import Tree
from rfcli.notes import Option
from rfcli.parallel import count_jobs, starts_of
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import ModelFormat, Options, TaskName, Voting
from rfcli.settings.reading import Reading, ReadingValues
from rfcli.settings.setting import check_choice, check_quantiles, choices_of
from rfcli.tables.matrix import Matrix, dense
from rfcli.training.forest.out_of_bag import BagScore

# An array, a sparse matrix or a list of rows, a pandas, Polars or Arrow frame, a dict of columns,
# or a file's name.
Rows = Any


class Model:
    """A random forest or boosted trees, from `train` or `load`. Threads may share it."""

    def __init__(
        self, forest: Forest, out_of_bag: BagScore | None = None, cv: Result | None = None
    ) -> None:
        self.forest = forest
        self.cv = cv  # after `train(cv=...)`: the figures, and each row's answers
        self._out_of_bag = out_of_bag or BagScore()
        self._answerer = Answerer(forest)

    def __repr__(self) -> str:
        return (
            f"<rfcli.Model: {self.options.method}, {self.task}, {self.n_trees} trees,"
            f" {self.n_features} features>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.forest, self._out_of_bag, self.cv)  # the predictor holds addresses

    @property
    def task(self) -> TaskName:
        return self.forest.schema.task

    @property
    def n_trees(self) -> int:
        return len(self.forest.trees)

    @property
    def n_features(self) -> int:
        return self.forest.schema.n_features

    @property
    def features(self) -> tuple[Feature, ...]:
        """Each feature's `name`, `kind` and `categories`."""
        return self.forest.schema.features

    @functools.cached_property
    def classes(self) -> Any:
        """The labels, in the order of `predict_proba`'s columns. Empty for regression.

        With several columns of labels, it is a list with an array for each.
        """
        return list(map(np.array, self.forest.schema.label_classes)) or np.array(
            self.forest.schema.classes
        )

    @property
    def options(self) -> Options:
        """The settings that the forest was grown with."""
        return self.forest.options

    @property
    def tree_weights(self) -> NDArray[np.float64]:
        """AdaBoost's alpha for each tree. Other trees weigh 1."""
        weights = self.forest.output.tree_weight
        return np.ones(self.n_trees) if weights is None else weights.copy()

    @property
    def oob_error(self) -> float | None:
        """The out-of-bag error rate of a random forest for classes, or None."""
        stored = self.forest.oob_error if self.task == "classification" else None
        return stored if self._out_of_bag.error is None else self._out_of_bag.error

    @property
    def oob_mse(self) -> NDArray[np.float64] | None:
        """The out-of-bag MSE per target of a regression forest, or None. A file keeps that of a
        single target."""
        is_stored = self.forest.oob_error is not None and self.task == "regression"
        if self._out_of_bag.mse is None and is_stored:
            return np.array([self.forest.oob_error])
        return self._out_of_bag.mse

    def predict(self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]) -> Any:
        """The label or the targets of each row of `x`.

        The result has one value per row, or the shape (rows, targets) if there are several
        targets or columns of labels. For a single row, as a flat list or a dict, the first axis is
        left out. Further keywords say how to read `x`, as rf-predict's flags do.
        """
        rows, is_one_row = self._rows(x, reading)
        if self.forest.schema.classes:
            places = self._answerer.winners(rows, jobs)
            return self.classes[places[0] if is_one_row else places]
        values = self._answerer.answer(rows, jobs).values
        if self.forest.schema.label_classes:
            values = pick_labels(
                self.classes, SeveralLabels(self.forest.schema.label_spans).winners(values)
            )
        result = per_target(values)
        return result[0] if is_one_row else result

    def predict_proba(
        self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]
    ) -> Any:
        """Each class's probability, as (rows, classes), or (classes,) for one row.

        With several columns of labels, it is a list with such an array for each.
        """
        if self.task != "classification":
            raise OptionError("predict_proba needs a classifier. Use predict for regression.")
        rows, is_one_row = self._rows(x, reading)
        shares = self._answerer.answer(rows, jobs).values
        shares = shares[0] if is_one_row else shares
        return [shares[..., span] for span in self.forest.schema.label_spans] or shares

    def response(
        self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]
    ) -> Any:
        """The response of boosted trees for two classes to each row. High means signal."""
        rows, is_one_row = self._rows(x, reading)
        responses = self._answerer.answer(rows, jobs).responses
        if responses is None:
            raise OptionError(
                "response needs boosted trees for two classes. Use predict_proba or predict."
            )
        return responses[0] if is_one_row else responses

    def predict_interval(
        self,
        x: Rows,
        level: float = 0.9,
        *,
        jobs: int | None = None,
        **reading: Unpack[ReadingValues],
    ) -> tuple[Any, Any]:
        """Lower and upper bounds, shaped like `predict`, that hold this share of the truths."""
        lower, upper = self._bounds(x, self._answerer.interval_ends(level), jobs, reading)
        return lower, upper

    def predict_quantiles(
        self,
        x: Rows,
        quantiles: Sequence[float] | float = (0.05, 0.5, 0.95),
        *,
        jobs: int | None = None,
        **reading: Unpack[ReadingValues],
    ) -> NDArray[np.float64]:
        """Shaped like `predict`, with a last axis for the quantiles. They never cross."""
        ends = self._answerer.quantile_ends(check_quantiles(quantiles))
        return np.stack(self._bounds(x, ends, jobs, reading), axis=-1)

    def _bounds(self, x: Rows, ends: list[float], jobs: int | None, reading: Any) -> list[Any]:
        rows, is_one_row = self._rows(x, reading)
        bounds = self._answerer.answer(rows, jobs, ends).bounds
        assert bounds is not None
        return [per_target(each)[0] if is_one_row else per_target(each) for each in bounds]

    def apply(
        self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]
    ) -> NDArray[np.intp]:
        """For each row and tree, the number of the leaf that it reaches."""
        rows, is_one_row = self._rows(x, reading)
        roots = starts_of(self.forest.trees.tree_size)[:-1]
        leaves = self._answerer.leaves(rows, count_jobs(jobs)) - roots
        return leaves[0] if is_one_row else leaves

    def info(self) -> dict[str, Any]:
        """What `rf-model info --json` prints, but for the file's format."""
        forest, layout = self.forest, self.forest.schema.layout or Layout(())
        facts = {
            "definitions": {d.name: d.expression for d in layout.definitions},
            "cut": layout.cut,
            "spectators": layout.spectators,
            "oob_error": forest.oob_error,
            "features": [feature.facts() for feature in self.features],
            "has_intervals": forest.intervals is not None,
            **forest_facts(forest),
            **rankings(forest),
        }
        return facts | ({"tree_weights": self.tree_weights.tolist()} if forest.boosting else {})

    def tree(self, number: int) -> Tree:
        """The arrays of one tree, counted from 0."""
        return Tree.of(self.forest, self._tree_number(number))

    def fold(self, value: int) -> Model:
        """Of a model trained with `fold_by`, the one that scores the rows with this value."""
        return Model(self.forest.of_fold(value))

    def _tree_number(self, number: int) -> int:
        if not isinstance(number, int | np.integer) or not 0 <= number < self.n_trees:
            raise OptionError(f"The model has trees 0 to {self.n_trees - 1}.")
        return int(number)

    def draw_tree(self, number: int = 0, *, depth: int | None = None, dot: bool = False) -> str:
        """One tree, counted from 0, as text or for Graphviz. `depth` limits the levels shown."""
        from rfcli.formats import drawing

        number = self._tree_number(number)
        lines = (drawing.as_dot if dot else drawing.as_text)(self.forest, number, depth)
        return "".join(f"{line}\n" for line in lines)

    def convert(
        self,
        path: PathLike,
        format: ModelFormat | None = None,
        *,
        allow_changes: bool = False,
        prefix: str | None = None,
        verify: Rows = None,
        importance: Rows = None,
        **reading: Unpack[ReadingValues],
    ) -> str | None:
        """Write the model for another tool, as `rf-model convert` does.

        `prefix` begins the names in a C export. With `verify`, an ONNX or C export is run on those
        rows and written only if it agrees, and the result says what was checked. With the
        labelled rows `importance`, an OpenCV file gets the features' permutation importances.
        """
        forest, export, verdict = self.forest, io.BytesIO(), None
        format = format and check_choice(format, choices_of(ModelFormat), "format")
        format = formats.choose_format(path, format, forest.options, forest.schema)
        if verify is not None and format not in formats.EXPORTS:
            raise OptionError(Option("verify"), " is for the formats onnx and c.")
        if prefix is not None and format != "c":
            raise OptionError(Option("prefix"), " is for the format c.")
        prefix = formats.DEFAULT_PREFIX if prefix is None else prefix
        if importance is not None and format != "opencv":
            raise OptionError(Option("importance"), " is for the format opencv.")
        if verify is None and importance is None:
            for name in Reading.of(dict(reading)).given():
                raise OptionError(
                    Option(name),
                    " is for the rows of ",
                    Option("verify"),
                    " or ",
                    Option("importance"),
                    ".",
                )
        check_output(path)
        write = formats.choose_writer(forest, path, format, allow_changes, prefix)
        if importance is not None:
            from rfcli.analysis.permutation import importance_shares

            shares = importance_shares(
                forest, importance, Reading.of(dict(reading)), count_jobs(None)
            )
            forest = dataclasses.replace(forest, importance=shares)
        if verify is not None:
            from rfcli.evaluation import exports

            rows = dense(feature_rows(forest, verify, Reading.of(dict(reading))), "Verifying")
            write(forest, export)
            jobs = count_jobs(None)
            verdict = exports.verify(forest, export.getvalue(), format, prefix, rows, jobs)
        with write_whole(path) as stream:
            if verdict:
                stream.write(export.getvalue())
            else:
                write(forest, stream)
        return verdict

    def trim(self, n_trees: int) -> Model:
        """A model of the first trees. They are counted as by `trees` in training."""
        return Model(editing.trim(self.forest, n_trees))

    def save(
        self, path: PathLike, format: ModelFormat | None = None, *, allow_changes: bool = False
    ) -> None:
        """Write the model, whole or not at all.

        Without a `format`, the name's ending chooses it, as for `rf-model convert`. Other tools'
        formats need `allow_changes` if that tool would predict differently.
        """
        format = format and check_choice(format, choices_of(ModelFormat), "format")
        formats.save(self.forest, path, format, allow_changes)

    def _rows(self, x: Rows, keywords: Any) -> tuple[Matrix, bool]:
        return rows_to_predict(self.forest.schema, x, Reading.of(keywords) if keywords else PLAIN)


def pick_labels(classes: Sequence[NDArray[Any]], places: NDArray[np.intp]) -> NDArray[Any]:
    """As (rows, columns). Columns of different kinds make objects, lest numbers become text."""
    is_mixed = len({own.dtype.kind for own in classes}) > 1
    columns = (own[chosen] for own, chosen in zip(classes, places.T, strict=True))
    return np.column_stack([column.astype(object) if is_mixed else column for column in columns])


def per_target(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values[:, 0] if values.shape[1] == 1 else values


def merge(models: Sequence[Model]) -> Model:
    """One forest with the trees of all, which must be for the same columns."""
    names = [f"models[{place}]" for place in range(len(models))]
    return Model(editing.merge([model.forest for model in models], names))


def load(
    path: PathLike,
    *,
    voting: Voting | None = None,
    threshold: float | None = None,
    costs: str | Mapping[Any, float] | None = None,
    positive_class: str | float | None = None,
) -> Model:
    """Read a model in any of the formats, whatever its name. This runs no code from the file.

    The keywords replace the rules that the model stores.
    """
    forest = formats.load(path)[0].with_voting(voting)
    return Model(forest.with_decision(threshold, costs, positive_class))


def from_sklearn(forest: Any) -> Model:
    """A model that predicts what scikit-learn's fitted random forest or Extra-Trees predict."""
    if isinstance(own := getattr(forest, "model_", None), Model):  # one of `rfcli.sklearn`
        return own
    from rfcli.formats.sklearn import convert

    return Model(convert(forest))
