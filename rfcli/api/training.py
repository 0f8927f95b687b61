"""Train a model from what a caller gives: what rf-train does."""

import dataclasses
import functools
import logging
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfcli.api.model import Model, Rows, per_target
from rfcli.data.dataset import Dataset
from rfcli.data.inputs import from_matrices, labelled_data, training_data
from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.batches import parts_for_workers
from rfcli.evaluation.cross_validation import MOST_FOLDS, cross_validate
from rfcli.evaluation.drift import check_dates, warning_of
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import check_resumable, labelled_rows
from rfcli.evaluation.testing import training_figures
from rfcli.files import PathLike, check_output
from rfcli.model.decision import positive_class
from rfcli.model.forest import Forest
from rfcli.notes import Note, Option, Remark, quoted
from rfcli.parallel import count_jobs
from rfcli.settings.config import gather_options, options_to_resume, with_config
from rfcli.settings.options import SETTINGS, Backend, Options, TaskName, not_for_method
from rfcli.settings.reading import FILE_TYPES, Choice, Reading, TrainingValues, file_names
from rfcli.settings.setting import Setting, check_choice, choices_of
from rfcli.settings.tmva_options import check_fit_for_classes
from rfcli.tables.matrix import dense
from rfcli.tables.source import read_header_file
from rfcli.tables.spelling import label_text
from rfcli.training.by_fold import fit_by_fold
from rfcli.training.fitting import fit
from rfcli.training.trained import Trained, Watcher
from rfcli.training.workers import open_workers


class Data(NamedTuple):
    x: NDArray[np.float64]
    y: NDArray[Any]


def read_data(path: PathLike) -> Data:
    """An `@header` file's features, and its labels or targets shaped like `predict`."""
    data = from_matrices(read_header_file(path))
    log_notes(data)
    return Data(dense(data.x), data.y if data.schema.classes else per_target(data.y))


def train(
    x: Rows,
    y: ArrayLike | None = None,
    *,
    task: TaskName | None = None,
    weight: ArrayLike | Choice | None = None,
    group: ArrayLike | Choice | None = None,
    config: PathLike | None = None,
    tmva_options: str | None = None,
    jobs: int | None = None,
    backend: Backend = "auto",
    scheduler: str | None = None,
    resume: Model | None = None,
    validation: Any = None,
    cv: int | None = None,
    cv_predictions: PathLike | None = None,
    partitioned: bool = False,
    share_rows: int | None = None,
    scratch: PathLike | None = None,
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
        validation: Rows by which gradient boosting tells when to stop: a frame, a file's name or
            a tuple (x, y) or (x, y, weight). Without, it sets some of its own aside.
        cv: Cross-validate in so many folds first. The model's `cv` then has the figures and each
            row's answers, which the file `cv_predictions` gets too.
        partitioned: For a folder or pattern of files larger than any machine: Dask's workers grow
            each tree on a share of `share_rows` rows, kept in the folder `scratch`.
        **settings: rf-train's flags as keywords, such as `trees=500` or `ignore=["id"]`.
    """
    backend = check_choice(backend, choices_of(Backend), "backend")
    values: dict[str, Any] = {
        "task": task,
        "config": config,
        "tmva_options": tmva_options,
        "validation": validation,
        "cv": cv,
        "cv_predictions": cv_predictions,
        **settings,
    }
    # With `y`, a list is one value for each row, and only a name is a column.
    roles = {"weight": weight, "group": group}
    named = {k: v for k, v in roles.items() if y is None or isinstance(v, str)}
    values |= named
    given = x if y is None else (x, y, *(None if k in named else v for k, v in roles.items()))
    # A library cannot know that its caller's script is safe to import again in a worker.
    backend = "threads" if backend == "auto" and not (scheduler or partitioned) else backend
    run = Run(count_jobs(jobs), backend, scheduler, partitioned, share_rows, scratch)
    trained, _, folds = run_training(given, values, run, resume, Progress())
    forest = trained.forest
    if trained.stopped_because and forest.options.is_boosted:
        is_usual = forest.boosting and forest.boosting.validation
        reason = f"Stopped at {forest.options.trees} trees: {trained.stopped_because}."
        log.log(logging.INFO if is_usual else logging.WARNING, reason)
    return Model(forest, trained.out_of_bag, folds)


class Run(NamedTuple):
    """Where the trees grow."""

    jobs: int
    backend: Backend
    scheduler: str | None
    partitioned: bool
    share_rows: int | None
    scratch: PathLike | None


class Progress:
    """What a training run tells its caller. By default, the notes go to the log."""

    def on_notes(self, notes: Sequence[Note]) -> None:
        for note in notes:
            log.log(note.level, note)

    def on_start(self, options: Options, data: Dataset | None) -> Watcher | None:
        """Without `data`, the workers hold it. A watcher also gets figures when the run ends."""
        return None

    def on_folds(self, n_done: int, n_folds: int) -> None:
        pass

    def on_later_rows(self, warning: Note) -> None:
        log.warning(warning)


class Outcome(NamedTuple):
    trained: Trained
    figures: dict[str, Any]  # on the run
    cv: Result | None = None


def run_training(
    data: Any, values: dict[str, Any], run: Run, resume: Model | None, progress: Progress
) -> Outcome:
    """From `train`'s keywords, and `x` or a tuple (x, y, ...)."""
    values = with_config(values, data)
    validation, predictions = values.pop("validation", None), values.pop("cv_predictions", None)
    n_folds = _check_folds(
        values.pop("cv", None), predictions, data, run.partitioned or bool(resume)
    )
    others = {
        "cv": n_folds,
        "validation": validation is not None,
        "resume": resume,
        "partitioned": run.partitioned,
    }
    for name in (name for name, is_given in others.items() if is_given and values.get("fold_by")):
        raise OptionError(Option("fold_by"), " excludes ", Option(name), ".")
    if run.partitioned and validation is not None:
        raise OptionError(
            Option("validation"),
            " is for boosting, and ",
            Option("partitioned", True),
            " for forests.",
        )
    if run.partitioned:
        return _run_partitioned(data, values, run, resume, progress)
    if run.share_rows is not None or run.scratch is not None:
        needs = " and ", Option("scratch"), " need ", Option("partitioned", True)
        raise OptionError(Option("share_rows"), *needs, ".")
    begun = resume.forest if resume else None
    with open_workers(run.backend, run.scheduler, run.jobs) as workers:
        started, reading = time.perf_counter(), Reading.take_from(dict(values))
        dataset, options = (
            _prepare_resuming(begun, data, values, run.jobs) if begun else _prepare(data, values)
        )
        if validation is not None:
            validation = _validation_rows(validation, dataset, reading, options)
        if not options.is_boosted and options.randomness != 2 and "cuts" in options.changed():
            log.warning(Remark(Option("cuts"), " acts only with ", Option("randomness", 2), "."))
        read = time.perf_counter()
        progress.on_notes(dataset.notes)
        watcher = progress.on_start(options, dataset)
        folds = None
        if n_folds:
            on_folds = functools.partial(progress.on_folds, n_folds=n_folds)
            folds = cross_validate(
                dataset, options, n_folds, run.jobs, workers, validation, on_folds
            )
        validated = time.perf_counter()
        if dataset.schema.has_fold:
            trained = fit_by_fold(dataset, options, run.jobs, workers, watcher)
        else:
            trained = fit(dataset, options, run.jobs, workers, watcher, begun, validation)
    if values.get("calibrate"):
        _warn_unless_calibrated(trained.forest)
    seconds = {"read": read - started, "fit": time.perf_counter() - validated}
    figures = training_figures(trained, dataset, run.jobs) if watcher else {}
    # Folds exclude the remedy, which is a time column.
    if later := None if dataset.schema.has_fold else check_dates(dataset, options, run.jobs):
        progress.on_later_rows(warning_of(later))
    if folds:
        figures["cv"], seconds["cv"] = folds.summary, validated - read
        if predictions:
            folds.write_table(predictions)
    return Outcome(trained, figures | {"later": later, "seconds": seconds}, folds)


def _warn_unless_calibrated(forest: Forest) -> None:
    if any(m.output.is_calibrated for m in (forest.folds.models if forest.folds else [forest])):
        return
    reason = "too few rows were judged by enough trees that had not seen them, or it gained nothing"
    if not forest.schema.classes:
        reason = "a regression has no probabilities"
    elif forest.options.voting != "soft":
        reason = f"{forest.options.voting} votes are never calibrated"
    log.warning(Remark(Option("calibrate", True), f" has changed nothing: {reason}."))


def _check_folds(cv: Any, predictions: PathLike | None, data: Any, is_excluded: bool) -> int:
    """Their number, or 0."""
    if cv is None:
        if predictions is not None:
            raise OptionError(Option("cv_predictions"), " needs ", Option("cv"), ".")
        return 0
    if is_excluded:
        others = Option("resume"), " and ", Option("partitioned", True)
        raise OptionError(Option("cv"), " excludes ", *others, ".")
    if predictions is not None:
        from rfcli.tables.writers import table_format

        table_format(str(predictions))
        inputs = file_names(data) if isinstance(data, FILE_TYPES) else []
        check_output(predictions, inputs, holds="predictions")
    return int(Setting("", "", least=2, most=MOST_FOLDS, negative="refused").check(cv, "cv"))


def _validation_rows(data: Any, training: Dataset, reading: Reading, options: Options) -> Dataset:
    """The training data's schema knows the columns' roles. Only the file's form is said again."""
    if options.method != "gradient":
        raise OptionError(
            Option("validation"), f" applies to the method gradient, not to {options.method}."
        )
    form = reading.without_roles()
    if isinstance(data, list) and len(data) == 1 and isinstance(data[0], tuple):
        data = data[0]  # as other libraries' eval_set has it
    rows = labelled_data(
        training.schema, data, form, positive_class(training.schema, options), with_groups=True
    )
    if rows.unknown_labels:  # no number of trees gets those right
        rows = dataclasses.replace(rows.rows(rows.y < len(rows.schema.classes)), unknown_labels=())
    if shared := _group_texts(rows) & _group_texts(training):
        log.warning(
            f"{len(shared)} group(s) of the validation rows, such as {quoted(min(shared))}, are in"
            " the training data too. That can hide overtraining on new groups."
        )
    return rows


def _group_texts(data: Dataset) -> set[str]:
    if data.group is None or not len(data.group_names):
        return set()
    return set(map(label_text, np.asarray(data.group_names)[np.unique(data.group)].tolist()))


def _run_partitioned(
    data: Any, values: dict[str, Any], run: Run, resume: Model | None, progress: Progress
) -> Outcome:
    from rfcli.training.partitioned import train_partitioned

    if resume or run.backend not in ("auto", "dask"):
        raise OptionError(
            Option("partitioned", True), " uses the backend dask, and cannot resume a model."
        )
    share_rows = Setting("", "", negative="refused").check(run.share_rows, "share_rows")
    task, reading, options = take_settings(values, data)
    paths, watcher = parts_for_workers(data), progress.on_start(options, None)
    on_trees = watcher.on_trees if watcher else lambda n_trees: None
    with open_workers("dask", run.scheduler, run.jobs) as (_, cluster):
        assert cluster
        started = time.perf_counter()
        forest, notes = train_partitioned(
            paths, reading, task, options, cluster, share_rows, run.scratch or ".", on_trees
        )
        seconds = {"fit": time.perf_counter() - started}
    progress.on_notes(notes)
    return Outcome(Trained(forest, None), {"seconds": seconds})


def take_settings(values: dict[str, Any], data: Any) -> tuple[TaskName | None, Reading, Options]:
    """From `train`'s keywords."""
    values.update(with_config(values, data))
    if isinstance(values.get("time"), np.ndarray) or hasattr(values.get("time"), "to_numpy"):
        raise DataError("time names a column of x. Put the times there, and pass its name.")
    for choices in values.get("weight"), values.get("group"):
        is_names = isinstance(choices, list | tuple) and all(isinstance(c, str) for c in choices)
        if not (is_names or isinstance(choices, str | int | None)):
            raise DataError("Without y, weight and group must name columns.")
    task, config, tmva_options = (
        values.pop(name, None) for name in ("task", "config", "tmva_options")
    )
    task = task if task is None else check_choice(task, choices_of(TaskName), "task")
    reading = Reading.take_from(values)
    options = gather_options(config, tmva_options, values, data)
    # A config may list another method's settings at their defaults, but a flag is meant to act.
    for name in (name for name in SETTINGS if options.method not in SETTINGS[name].methods):
        if values.get(name) is not None and SETTINGS[name].check(values[name], name) is not None:
            raise not_for_method(name, options.method)
    return task or options.task, reading, options


def prepare_training(data: Any, values: dict[str, Any]) -> tuple[Dataset, Options]:
    dataset, options = _prepare(data, values)
    log_notes(dataset)
    return dataset.without_fold(), options


def log_notes(data: Dataset) -> None:
    Progress().on_notes(data.notes)


def _prepare(data: Any, values: dict[str, Any]) -> tuple[Dataset, Options]:
    values.update(with_config(values, data))
    sources = values.get("config"), values.get("tmva_options")
    is_task_given = values.get("task") is not None
    task, reading, options = take_settings(values, data)
    dataset = training_data(data, reading, task)
    if task and not is_task_given:
        _refuse_amounts_as_classes(dataset, options)
    if values.get("calibrate") and dataset.schema.label_classes:
        raise OptionError(Option("calibrate", True), " takes one column of labels.")
    if sources[1] is not None and not dataset.schema.classes:  # TMVA has other defaults there
        options = gather_options(*sources, values, is_regression=True)
    elif sources[1] is not None:
        check_fit_for_classes(sources[1])
    return dataset, options


def _refuse_amounts_as_classes(data: Dataset, options: Options) -> None:
    """A criterion or a loss settles the task only where the data leaves it open."""
    classes = data.schema.classes
    if len(classes) > 2 and any(isinstance(label, float) and label % 1 for label in classes):
        name = "loss" if options.is_boosted else "criterion"
        raise OptionError(
            Option(name, getattr(options, name)),
            " is for classes, but the target holds fractions. To take each as a class, pass ",
            Option("task", "classification"),
            ".",
        )


def _prepare_resuming(
    forest: Forest, data: Any, values: dict[str, Any], jobs: int
) -> tuple[Dataset, Options]:
    """The model knows how to read its data."""
    _, config, tmva_options = (
        values.pop(name, None) for name in ("task", "config", "tmva_options")
    )
    reading = Reading.take_from(values)
    options = options_to_resume(forest.options, config, tmva_options, values)
    dataset = labelled_rows(forest, data, reading)
    check_resumable(forest, dataset, jobs)
    return dataset, options
