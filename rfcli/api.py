"""The Python API. `rfcli` exports these names."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfcli import formats
from rfcli.data.dataset import Dataset
from rfcli.data.inputs import PLAIN, from_matrices, rows_to_predict, training_data
from rfcli.data.schema import Feature
from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.samples import check_resumable, labelled_rows
from rfcli.files import PathLike
from rfcli.model import editing
from rfcli.model.forest import Forest
from rfcli.model.trees import starts_of
from rfcli.parallel import count_jobs
from rfcli.prediction.answers import Answerer
from rfcli.settings.config import gather_options, options_to_resume
from rfcli.settings.options import Backend, ModelFormat, Options, Task, Voting
from rfcli.settings.reading import Choice, Reading, ReadingValues, TrainingValues
from rfcli.settings.setting import check_choice
from rfcli.tables.source import read_header_file
from rfcli.training.fitting import fit
from rfcli.training.forest.out_of_bag import BagScore
from rfcli.training.workers import open_workers

# An array or list of rows, a pandas, Polars or Arrow frame, a dict of columns, or a file's name.
Rows = Any


class Model:
    """A random forest or boosted trees, from `train` or `load`. Threads may share it."""

    def __init__(self, forest: Forest, out_of_bag: BagScore | None = None) -> None:
        self.forest = forest
        self._out_of_bag = out_of_bag or BagScore()
        self._answerer = Answerer(forest)

    def __repr__(self) -> str:
        return (
            f"<rfcli.Model: {self.options.method}, {self.task}, {self.n_trees} trees,"
            f" {self.n_features} features>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.forest, self._out_of_bag)  # the predictor holds addresses

    @property
    def task(self) -> Task:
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
    def classes(self) -> NDArray[Any]:
        """The labels, in the order of `predict_proba`'s columns. Empty for regression."""
        return np.array(self.forest.schema.classes)

    @property
    def options(self) -> Options:
        """The settings that the forest was grown with."""
        return self.forest.options

    @property
    def tree_weights(self) -> NDArray[np.float64]:
        """AdaBoost's alpha for each tree. Other trees weigh 1."""
        boosting = self.forest.boosting
        return np.ones(self.n_trees) if boosting is None else boosting.tree_weight.copy()

    @property
    def oob_error(self) -> float | None:
        """The out-of-bag error rate of a classifier that `train` returned, or None."""
        return self._out_of_bag.error

    @property
    def oob_mse(self) -> NDArray[np.float64] | None:
        """The out-of-bag MSE per target of a regression forest that `train` returned, or None."""
        return self._out_of_bag.mse

    def predict(self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]) -> Any:
        """The label or the targets of each row of `x`.

        The result has one value per row, or the shape (rows, targets) if there are several
        targets. For a single row, as a flat list or a dict, the first axis is left out.
        Further keywords say how to read `x`, as rf-predict's flags do.
        """
        rows, is_one_row = self._rows(x, reading)
        if self.forest.schema.classes:
            places = self._answerer.winners(rows, jobs)
            return self.classes[places[0] if is_one_row else places]
        result = _per_target(self._answerer.answer(rows, jobs).values)
        return result[0] if is_one_row else result

    def predict_proba(
        self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]
    ) -> NDArray[np.float64]:
        """Each class's share of the vote, as (rows, classes), or (classes,) for one row."""
        if self.task != "classification":
            raise OptionError("predict_proba needs a classifier. Use predict for regression.")
        rows, is_one_row = self._rows(x, reading)
        shares = self._answerer.answer(rows, jobs).values
        return shares[0] if is_one_row else shares

    def response(
        self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]
    ) -> Any:
        """The response of boosted trees to each row. High means signal."""
        rows, is_one_row = self._rows(x, reading)
        responses = self._answerer.answer(rows, jobs).responses
        if responses is None:
            raise OptionError("response needs boosted trees. Use predict_proba for a forest.")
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
        rows, is_one_row = self._rows(x, reading)
        values, half_widths, _ = self._answerer.answer(rows, jobs, level)
        assert half_widths is not None
        lower, upper = _per_target(values - half_widths), _per_target(values + half_widths)
        return (lower[0], upper[0]) if is_one_row else (lower, upper)

    def apply(
        self, x: Rows, *, jobs: int | None = None, **reading: Unpack[ReadingValues]
    ) -> NDArray[np.intp]:
        """For each row and tree, the number of the leaf that it reaches."""
        rows, is_one_row = self._rows(x, reading)
        roots = starts_of(self.forest.trees.tree_size)[:-1]
        leaves = self._answerer.leaves(rows, count_jobs(jobs)) - roots
        return leaves[0] if is_one_row else leaves

    def trim(self, n_trees: int) -> "Model":
        """A model of the first trees."""
        return Model(editing.trim(self.forest, n_trees))

    def save(
        self, path: PathLike, format: ModelFormat | None = None, *, allow_changes: bool = False
    ) -> None:
        """Write the model, whole or not at all.

        Without a `format`, the name's ending chooses it, as for `rf-model convert`. Other tools'
        formats need `allow_changes` if that tool would predict differently.
        """
        format = format and check_choice(format, get_args(ModelFormat), "format")
        formats.save(self.forest, path, format, allow_changes)

    def _rows(self, x: Rows, keywords: Any) -> tuple[NDArray[Any], bool]:
        return rows_to_predict(self.forest.schema, x, Reading.of(keywords) if keywords else PLAIN)


def _per_target(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values[:, 0] if values.shape[1] == 1 else values


class Data(NamedTuple):
    x: NDArray[np.float64]
    y: NDArray[Any]


def read_data(path: PathLike) -> Data:
    """An `@header` file's features, and its labels or targets shaped like `predict`."""
    data = from_matrices(read_header_file(path))
    log_notes(data)
    return Data(data.x, data.y if data.schema.classes else _per_target(data.y))


def train(
    x: Rows,
    y: ArrayLike | None = None,
    *,
    task: Task | None = None,
    weight: ArrayLike | Choice | None = None,
    group: ArrayLike | Choice | None = None,
    config: PathLike | None = None,
    tmva_options: str | None = None,
    jobs: int | None = None,
    backend: Backend = "auto",
    scheduler: str | None = None,
    resume: Model | None = None,
    **settings: Unpack[TrainingValues],
) -> Model:
    """Grow a random forest or, with `method`, boosted trees.

    Args:
        x: The features as an array or a frame. Without `y`, a frame, a data file's name or
            `Samples`, read as rf-train reads it, with `target` naming the column to predict.
        y: Each row's label or target, or (rows, targets).
        task: "classification" or "regression". It may be left out where the data tells: text or
            two values mean classification, and fractions or several targets mean regression.
        weight: Each row's weight, or the column of `x` that holds it. Several are multiplied.
        group: Likewise each row's group. A bag takes a group whole or not at all.
        config: A config file, whose values `settings` override.
        tmva_options: A TMVA option string, which `settings` override too.
        jobs: Threads or processes. The default is the number of CPUs that the process may use.
        backend: "threads" (which "auto" means here), "processes" or "dask". A script that
            starts workers needs an `if __name__ == "__main__":` guard.
        scheduler: The address of a Dask cluster to use.
        resume: A model of the same data, to be grown on to a total of `trees`.
        **settings: rf-train's flags as keywords, such as `trees=500` or `ignore=["id"]`.
    """
    backend = check_choice(backend, get_args(Backend), "backend")
    values: dict[str, Any] = {
        "task": task,
        "config": config,
        "tmva_options": tmva_options,
        **settings,
    }
    # With `y`, a list is one value for each row, and only a name is a column.
    roles = {"weight": weight, "group": group}
    named = {k: v for k, v in roles.items() if y is None or isinstance(v, str)}
    values |= named
    given = x if y is None else (x, y, *(None if k in named else v for k, v in roles.items()))
    n_jobs = count_jobs(jobs)
    begun = resume.forest if resume else None
    data, options = (
        prepare_resuming(begun, given, values, n_jobs) if begun else prepare_training(given, values)
    )
    # A library cannot know that its caller's script is safe to import again in a worker.
    backend = "threads" if backend == "auto" and not scheduler else backend
    with open_workers(backend, scheduler, n_jobs) as workers:
        trained = fit(data, options, n_jobs, workers, begun=begun)
    if trained.stopped_because and options.is_boosted:
        log.warning(f"Stopped at {trained.forest.options.trees} trees: {trained.stopped_because}.")
    return Model(trained.forest, trained.out_of_bag)


def take_settings(values: dict[str, Any]) -> tuple[Task | None, Reading, Options]:
    """From `train`'s keywords."""
    for choices in values.get("weight"), values.get("group"):
        is_names = isinstance(choices, list | tuple) and all(isinstance(c, str) for c in choices)
        if not (is_names or isinstance(choices, str | int | None)):
            raise DataError("Without y, weight and group must name columns.")
    task, config, tmva_options = (
        values.pop(name, None) for name in ("task", "config", "tmva_options")
    )
    task = task if task is None else check_choice(task, get_args(Task), "task")
    return task, Reading.take_from(values), gather_options(config, tmva_options, values)


def prepare_training(data: Any, values: dict[str, Any]) -> tuple[Dataset, Options]:
    """From `train`'s keywords, and `x` or a tuple (x, y, ...)."""
    task, reading, options = take_settings(values)
    log_notes(dataset := training_data(data, reading, task))
    return dataset, options


def log_notes(data: Dataset) -> None:
    for note in data.notes:
        log.log(note.level, note)


def prepare_resuming(
    forest: Forest, data: Any, values: dict[str, Any], jobs: int
) -> tuple[Dataset, Options]:
    """Likewise. The model knows how to read its data."""
    _, config, tmva_options = (
        values.pop(name, None) for name in ("task", "config", "tmva_options")
    )
    reading = Reading.take_from(values)
    options = options_to_resume(forest.options, config, tmva_options, values)
    dataset = labelled_rows(forest, data, reading)
    check_resumable(forest, dataset, jobs)
    return dataset, options


def merge(models: Sequence[Model]) -> Model:
    """One forest with the trees of all, which must be for the same columns."""
    names = [f"models[{place}]" for place in range(len(models))]
    return Model(editing.merge([model.forest for model in models], names))


def load(path: PathLike, *, voting: Voting | None = None) -> Model:
    """Read a model in any of the formats, whatever its name. This runs no code from the file.

    `voting` replaces the rule that the model stores.
    """
    forest, _ = formats.load(path)
    options = Options.from_values(forest.options.in_use(), {"voting": voting})
    return Model(dataclasses.replace(forest, options=options))
