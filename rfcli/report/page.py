"""What rf-report's page says."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rfcli.analysis import curves
from rfcli.analysis.dependence import dependence
from rfcli.analysis.outliers import outliers
from rfcli.analysis.overtraining import overtraining
from rfcli.analysis.permutation import Groups, permutation_importance
from rfcli.data.dataset import Dataset
from rfcli.data.events import event_table
from rfcli.data.filling import spell_values
from rfcli.errors import OptionError, RfcliError
from rfcli.evaluation import metrics
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import find_parts, without_seen_rows
from rfcli.evaluation.study import BASES, Study
from rfcli.model.forest import Forest
from rfcli.notes import listed
from rfcli.report.markup import document, paragraph, picture, table
from rfcli.settings.options import SETTINGS

_MOST_FEATURES, _MOST_CLASSES, _N_TOP_FEATURES, _N_OUTLIERS = 60, 30, 6, 10
_METRICS = {
    "error_rate": "Error rate",
    "balanced_accuracy": "Balanced accuracy",
    "roc_auc": "ROC AUC",
    "log_loss": "Log loss",
    "mse": "MSE",
    "mae": "MAE",
    "r2": "R²",
}
_KINDS = {"forest": "A random forest", "adaboost": "AdaBoost", "gradient": "Gradient boosting"}


def build(forest: Forest, data: Dataset, test: Dataset | None, title: str, jobs: int) -> str:
    training, held_out = find_parts(forest, data, jobs)
    if test and find_parts(forest, test, jobs).training:
        raise OptionError("The test sample is the data that the model was trained on.")
    n_given = len(test.y) if test else 0
    train, test = training or data, without_seen_rows(forest, test) if test else held_out
    # The user says that this is the training data. Without bags to go by, it proves nothing.
    has_bags = training and forest.options.has_out_of_bag
    studies = {
        "Training data": Study(forest, train, "out-of-bag" if has_bags else "training", jobs)
    }
    studies |= {"Test data": Study(forest, test, "held-out", jobs)} if test else {}
    own, fairest = studies["Training data"], list(studies.values())[-1]
    judged = own if has_bags else fairest
    importance = permutation_importance(judged, Groups.of(forest.schema, {}), False, False, 0)
    sections = {
        "Performance": _performance(studies),
        "Curves": _curves(judged),
        "Importance": _importance(importance),
        "Dependence": _dependence(own, importance),
        "Outliers": _outliers(own),
        **({"Overtraining": _overtraining(own, test)} if len(forest.schema.classes) == 2 else {}),
        "Data": _data(forest, {name: study.data for name, study in studies.items()}),
        "Settings": _settings(forest),
    }
    schema = forest.schema
    lead = (
        f"{_KINDS[forest.options.method]} with {len(forest.trees):,} trees, which predicts"
        f" {listed(schema.target_names, 5)} from {schema.n_features:,} features."
    )
    if forest.fingerprint and not training:
        lead += " The training data given here is not exactly what the model was trained on."
    if test and len(test.y) < n_given:
        lead += f" {n_given - len(test.y):,} of the test rows were trained on, and are left out."
    return document(title, lead, {name: _gather(pieces) for name, pieces in sections.items()})


def _gather(pieces: Iterator[str]) -> list[str]:
    """A section that does not apply to this model says why."""
    try:
        return list(pieces)
    except RfcliError as error:
        return [paragraph(str(error))]


def _performance(studies: dict[str, Study]) -> Iterator[str]:
    found = {}
    for name, study in studies.items():
        [(values, is_scored)] = study.stages([study.forest.n_rounds])
        is_scored &= study.data.weight_or_ones != 0
        data, values = study.data.rows(is_scored), values[is_scored]
        found[name + ", out of bag" * (study.basis == "out-of-bag")] = metrics.measure(data, values)
        yield paragraph(
            f"{name}: {BASES[study.basis]}." + " Figures are weighted." * (data.weight is not None)
        )
    schema, (name, last) = data.schema, list(found.items())[-1]
    rows = []
    for key in filter(last.__contains__, _METRICS):
        if schema.classes:
            rows.append([_METRICS[key], *(each[key] for each in found.values())])
        for place, target in enumerate(() if schema.classes else schema.target_names):
            rows.append(
                [f"{_METRICS[key]} of {target}", *(each[key][place] for each in found.values())]
            )
    yield table(["", *found], rows)
    if schema.task == "regression":
        details = {"targets": schema.target_names, "truth": data.y, "predicted": values}
        yield paragraph(f"Residuals. {name}:")
        yield picture(Result("residuals", {}, {}, details), "Residuals against predictions")
    elif schema.classes and len(last["classes"]) <= _MOST_CLASSES:
        counts, labels = np.array(last["confusion"]), [*schema.output_names, *data.unknown_labels]
        yield paragraph(
            f"Confusion matrix, with the true class down and the predicted across. {name}:"
        )
        lines = ([label, *row] for label, row in zip(labels, counts.tolist(), strict=True))
        yield table(["", *labels], lines, counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))


def _curves(study: Study) -> Iterator[str]:
    yield picture(curves.curve(study), "The error against the number of trees")
    if study.forest.schema.classes:
        yield paragraph("A row's margin is the lead of its true class in the vote.")
        yield picture(curves.margin(study), "Margins")


def _importance(result: Result) -> Iterator[str]:
    yield paragraph(
        f"The {result['measure']} when a feature is shuffled. Features"
        " that carry the same information hide each other."
    )
    yield picture(result, "Permutation importance")


def _dependence(study: Study, importance: Result) -> Iterator[str]:
    yield paragraph(
        "The mean prediction when one of the top features is set to a value in all rows."
    )
    for feature in np.argsort(-importance["importance"], kind="stable")[:_N_TOP_FEATURES].tolist():
        result = dependence(study.forest, study.data, [feature], 20, 500, study.jobs)
        yield picture(result, f"Dependence on {importance['feature'][feature]}")


def _outliers(study: Study) -> Iterator[str]:
    result = outliers(study)
    yield paragraph(
        "The training rows that are least like the others of their class, counted from 0."
    )
    yield picture(result, "Outlier scores")
    highest = np.argsort(-result["score"], kind="stable")[:_N_OUTLIERS]
    yield table(
        list(result.table), zip(*(c[highest].tolist() for c in result.table.values()), strict=True)
    )


def _overtraining(study: Study, test: Dataset | None) -> Iterator[str]:
    if test is None:
        raise OptionError(
            "This check needs a test sample, or a model that was trained with a holdout."
        )
    forest = study.forest
    result = overtraining(forest, study.data, test, forest.signal, (1000, 1000), True, study.jobs)
    yield paragraph(
        f"Signal is the class {forest.schema.output_names[forest.signal]}. {result['verdict']}"
    )
    yield picture(result, "Training and test responses")
    levels = result.summary["signal_efficiency"].items()
    rows = ([f"{float(b):.0%}", s, result["train"]["signal_efficiency"][b]] for b, s in levels)
    yield table(["Background kept", "Signal kept in the test sample", "In training"], rows)


def _data(forest: Forest, samples: dict[str, Dataset]) -> Iterator[str]:
    schema, data = forest.schema, samples["Training data"]
    rows: list[list[Any]] = [["Rows", *(len(each.y) for each in samples.values())]]
    for place, label in enumerate(schema.output_names[:_MOST_CLASSES] if schema.classes else ()):
        rows.append(
            [f"Class {label}", *(np.count_nonzero(each.y == place) for each in samples.values())]
        )
    yield table(["", *samples], rows)
    if len(schema.classes) == 2 and data.weight is not None:
        header = [
            "Training events",
            "Label",
            "Count",
            "Weight sum",
            "Negative share",
            "Effective size",
        ]
        yield table(
            header,
            ([role, *row.values()] for role, row in event_table(data, forest.signal).items()),
        )
    rows = []
    for feature, column in zip(
        schema.features[:_MOST_FEATURES], data.x[:, :_MOST_FEATURES].T, strict=False
    ):
        known, spread = column[~np.isnan(column)].astype(np.float64), np.full(3, np.nan)
        if len(known) and feature.categories:
            spread[1] = np.bincount(known.astype(np.intp)).argmax()
        elif len(known):
            spread = np.quantile(known, [0, 0.5, 1], method="lower")
        kind = f"{len(feature.categories)} categories" if feature.categories else feature.kind
        rows.append(
            [feature.name, kind, len(column) - len(known), *spell_values(feature, spread).tolist()]
        )
    yield table(["Feature", "Kind", "Missing", "Lowest", "Median or mode", "Highest"], rows)
    if schema.n_features > _MOST_FEATURES:
        yield paragraph(f"{schema.n_features - _MOST_FEATURES:,} more features are not shown.")


def _settings(forest: Forest) -> Iterator[str]:
    options, trees = forest.options, forest.trees
    rows = [
        [SETTINGS[name].element, f"{value}{SETTINGS[name].unit}"]
        for name, value in forest.known(options.shown()).items()
    ]
    yield table(["Setting", "Value"], rows)
    yield paragraph(
        f"A tree has on average a depth of {trees.depths().mean():.1f} and"
        f" {trees.leaves_per_tree().mean():.1f} leaves."
    )
