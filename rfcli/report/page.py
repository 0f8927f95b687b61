"""What rf-report's page says."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rfcli.analysis import curves
from rfcli.analysis.dependence import dependence
from rfcli.analysis.explanations import affordable_rows, explain
from rfcli.analysis.importance import without_fold
from rfcli.analysis.outliers import outliers
from rfcli.analysis.overtraining import overtraining
from rfcli.analysis.permutation import Groups, permutation_importance
from rfcli.data.dataset import Dataset
from rfcli.data.events import event_table
from rfcli.data.filling import spell_values
from rfcli.errors import OptionError, RfcliError
from rfcli.evaluation.drift import check_dates, later_figures
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import find_parts, without_seen_rows
from rfcli.evaluation.study import Basis, Study, some_rows
from rfcli.evaluation.testing import judge, origin_of
from rfcli.metrics.cases import Labels
from rfcli.model.forest import Forest
from rfcli.notes import listed
from rfcli.report.markup import document, paragraph, picture, side_by_side, table, wide
from rfcli.report.performance import Scored, headline, performance
from rfcli.report.style import MOST_LINES
from rfcli.settings.options import SETTINGS
from rfcli.tables.spelling import value_text

_MOST_FEATURES, _MOST_CLASSES, _N_TOP_FEATURES, _N_OUTLIERS = 60, 30, 6, 10
_VALUES_PER_OUTLIER = 8
_EXPLAINED_ROWS, _EXPLAINED_CELLS = 400, 200_000_000


def build(forest: Forest, data: Dataset, test: Dataset | None, title: str, jobs: int) -> str:
    training, held_out = find_parts(forest, data, jobs)
    if test and find_parts(forest, test, jobs).training:
        raise OptionError("The test sample is the data that the model was trained on.")
    n_given = len(test.y) if test else 0
    train, test = training or data, without_seen_rows(forest, test) if test else held_out
    # The user says that this is the training data. Without bags to go by, it proves nothing.
    has_bags = training and forest.options.has_out_of_bag
    basis: Basis = "out-of-bag" if has_bags else "held-out" if forest.folds else "training"
    studies = {"Training data": Study(forest, train, basis, jobs)}
    studies |= {"Test data": Study(forest, test, "held-out", jobs)} if test else {}
    own, fairest = studies["Training data"], list(studies.values())[-1]
    judged = own if has_bags else fairest
    scored = [Scored.of(study) for study in reversed(studies.values())]
    importance = permutation_importance(judged, Groups.of(forest.schema, {}), False, False, 0)
    importance = without_fold(importance, forest)
    top = np.argsort(-importance["importance"], kind="stable").tolist()
    is_events = origin_of(data, forest) == "events" and len(forest.schema.classes) == 2
    sections = {
        "Performance": performance(scored),
        "Importance": _importance(importance),
        "Explanations": _explanations(fairest),
        "Dependence": _dependence(own, top),
        "Outliers": _outliers(own, top),
        "Number of trees": _curves(judged),
        # A forest fits its training rows closely by design, and is no worse for it.
        **({"Overtraining": _overtraining(own, test)} if is_events and forest.boosting else {}),
        "Data": _data(forest, {name: study.data for name, study in studies.items()}, is_events),
        "Settings": _settings(forest),
    }
    schema = forest.schema
    what = (
        f"This model predicts {listed(schema.target_names, 5)} from {schema.n_features:,} features."
    )
    how = f"It is {forest.options.title} with {len(forest.trees):,} trees."
    if forest.fingerprint and not training:
        how += " The training data given here is not exactly what the model was trained on."
    if test and len(test.y) < n_given:
        how += f" {n_given - len(test.y):,} of the test rows were trained on, and are left out."
    if scored[0].study.basis == "out-of-bag" and (
        later := check_dates(train, forest.options, jobs)
    ):
        how += f" {later_figures(later)}"
    gathered = {name: _gather(pieces) for name, pieces in sections.items()}
    return document(title, [f"{what} {headline(scored[0])}", how], gathered)


def _gather(pieces: Iterator[str]) -> list[str]:
    """A section that does not apply to this model says why."""
    try:
        return list(pieces)
    except RfcliError as error:
        return [paragraph(str(error))]


def _curves(study: Study) -> Iterator[str]:
    curve = picture(curves.curve(study), "The error against the number of trees")
    yield curve if study.forest.schema.n_classes else wide(curve)
    if study.forest.schema.classes:
        yield paragraph("A row's margin is the lead of its true class in the vote.")
        yield wide(picture(curves.margin(study), "Margins"))


def _importance(result: Result) -> Iterator[str]:
    yield paragraph(
        f"The {result['measure']} when a feature is shuffled. Features"
        " that carry the same information hide each other."
    )
    yield picture(result, "Permutation importance")


def _explanations(study: Study) -> Iterator[str]:
    forest = study.forest
    n_rows = min(affordable_rows(forest, _EXPLAINED_CELLS), _EXPLAINED_ROWS)
    rows = some_rows(len(study.data.y), n_rows)
    result = explain(forest, study.data.x, rows, study.jobs)
    yield paragraph(
        f"A SHAP value is what a feature adds to a row's prediction. These are {len(rows)} rows."
        + " Each dot is one." * (len(result["shown"]) == 1)
    )
    yield picture(result, "SHAP values")


def _dependence(study: Study, top: list[int]) -> Iterator[str]:
    yield paragraph(
        "The mean prediction when one of the top features is set to a value in all rows. The plots"
        " share one scale, so a flat curve is a small effect."
    )
    results = [
        dependence(study.forest, study.data, [f], 20, 500, study.jobs)
        for f in top[:_N_TOP_FEATURES]
    ]
    means = np.concatenate([r[name] for r in results for name in r["shown"][:MOST_LINES]])
    margin = np.ptp(means) / 20 or abs(means[0]) / 20 or 1.0
    for result in results:
        result.details["limits"] = means.min() - margin, means.max() + margin
    yield side_by_side(picture(r, f"Dependence on {r.summary['features'][0]}") for r in results)


def _outliers(study: Study, top: list[int]) -> Iterator[str]:
    data, schema = study.data, study.forest.schema
    if study.forest.boosting:
        judged = judge(study)[1]
        [case, *_], title = judged.cases, "Log loss" if schema.classes else "Error"
        score = case.log_losses if isinstance(case, Labels) else np.abs(case.errors)
        yield paragraph("These training rows fit the model worst. Rows count from 0.")
    else:
        score, title = outliers(study)["score"], "Score"
        others = "the others of their class" if schema.classes else "the others"
        yield paragraph(f"These training rows are least like {others}. Rows count from 0.")
    rows = np.argsort(-score, kind="stable")[:_N_OUTLIERS]
    columns = [("Row", data.numbers[rows].tolist()), (title, score[rows].tolist())]
    if not schema.label_classes:
        truth = data.labels[rows] if schema.classes else data.y[rows, 0]
        columns.append((schema.target_names[0], list(map(value_text, truth.tolist()))))
    for place in top[:_VALUES_PER_OUTLIER]:
        feature = schema.features[place]
        cells = spell_values(feature, np.asarray(data.x[rows, place], np.float64)).tolist()
        columns.append((feature.name, list(map(value_text, cells))))
    titles, values = zip(*columns, strict=True)
    yield table(titles, zip(*values, strict=True))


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
    yield wide(picture(result, "Training and test responses"))
    levels = result.summary["signal_efficiency"].items()
    rows = ([f"{float(b):.0%}", s, result["train"]["signal_efficiency"][b]] for b, s in levels)
    yield table(["Background kept", "Signal kept in the test sample", "In training"], rows)


def _data(forest: Forest, samples: dict[str, Dataset], is_events: bool) -> Iterator[str]:
    schema, data = forest.schema, samples["Training data"]
    rows: list[list[Any]] = [["Rows", *(len(each.y) for each in samples.values())]]
    for place, label in enumerate(schema.output_names[:_MOST_CLASSES] if schema.classes else ()):
        rows.append(
            [f"Class {label}", *(np.count_nonzero(each.y == place) for each in samples.values())]
        )
    yield table(["", *samples], rows)
    if is_events and data.weight is not None:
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
        if name != "signal_class" and (name != "min_events" or value)
    ]
    yield table(["Setting", "Value"], rows)
    yield paragraph(
        f"A tree has on average a depth of {trees.depths().mean():.1f} and"
        f" {trees.leaves_per_tree().mean():.1f} leaves."
    )
