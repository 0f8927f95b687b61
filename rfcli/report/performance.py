"""The start of rf-report's page: how well the model does, and against what."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rfcli.analysis.thresholds import thresholds
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import BASES, Study
from rfcli.evaluation.testing import judge
from rfcli.metrics.choosing import shown_metrics
from rfcli.metrics.definitions import METRICS
from rfcli.metrics.judged import Judged
from rfcli.report.markup import paragraph, picture, side_by_side, table
from rfcli.settings.options import MetricName
from rfcli.tables.spelling import figure_text, label_text

_MOST_CLASSES, _MOST_TARGETS = 30, 6
_ROWS = {
    "out-of-bag": "out-of-bag rows",
    "later": "later rows",
    "held-out": "test rows",
    "training": "training rows",
}


class Scored(NamedTuple):
    study: Study
    judged: Judged
    figures: dict[str, Any]

    @staticmethod
    def of(study: Study) -> Scored:
        scored, judged = judge(study)
        return Scored(scored, judged, judged.figures(with_confidence=True))

    @property
    def rows(self) -> str:
        return _ROWS[self.study.basis]

    def value(self, name: str, target: int, part: str | None = None) -> Any:
        found = (self.figures[part] if part else self.figures)[name]
        return found if self.study.data.schema.classes else found[target]


def headline(scored: Scored) -> str:
    """For the first target."""
    schema, name = scored.study.data.schema, scored.figures["metric"]
    own, guessed = (figure_text(scored.value(name, 0, part)) for part in (None, "baseline"))
    guess = "the commonest class" if schema.n_classes else "the mean"
    guess = f"“{label_text(scored.figures['baseline_class'])}”" if schema.classes else guess
    target = f" for {schema.target_names[0]}" * (len(schema.target_names) > 1)
    text = (
        f"On {scored.figures['rows']:,} {scored.rows}, its {METRICS[name].title}{target} is {own},"
        f" against {guessed} for always guessing {guess}."
    )
    second: MetricName = "roc_auc" if schema.n_classes else "r2"
    if name != second and (value := scored.value(second, 0)) is not None:
        scale = f"{0.5 if schema.n_classes else 0} is a guess and 1 is perfect"
        text += f" Its {METRICS[second].title} is {value:.3g}, where {scale}."
    if scored.study.basis == "training":
        text += " The model has seen those rows, which flatters it. Give it test data."
    return text


def performance(samples: list[Scored]) -> Iterator[str]:
    """The first sample is the fairest."""
    fairest, *others = samples
    schema, figures = fairest.study.data.schema, fairest.figures
    rows, targets = [], schema.target_names
    for place, target in enumerate(targets[:_MOST_TARGETS]):
        for name in shown_metrics(figures["baseline"], figures["metric"]):
            title, ends = METRICS[name].title, fairest.value(name, place, "confidence")
            rows.append(
                [
                    title[0].upper() + title[1:] + f" of {target}" * (len(targets) > 1),
                    fairest.value(name, place),
                    fairest.value(name, place, "baseline"),
                    ends and " to ".join(map(figure_text, ends)),
                    *(other.value(name, place) for other in others),
                ]
            )
    titles = [sample.rows.capitalize() for sample in samples]
    yield table(["", titles[0], "Baseline", "95% interval", *titles[1:]], rows)
    notes = [f"{sample.rows.capitalize()}: {BASES[sample.study.basis]}." for sample in samples]
    notes += ["The figures are weighted."] * ("unweighted" in figures)
    notes += [f"Only {_MOST_TARGETS} of the targets are shown."] * (len(targets) > _MOST_TARGETS)
    yield paragraph(" ".join(notes))
    if schema.classes:
        yield from _of_classes(fairest)
    elif not schema.label_classes:
        yield side_by_side(
            picture(Result(kind, {}, {}, {"case": case, "name": name}), f"{description} of {name}")
            for name, case in zip(targets[:_MOST_TARGETS], fairest.judged.cases, strict=False)
            for kind, description in (("predicted", "Predictions"), ("residuals", "Residuals"))
        )


def _of_classes(scored: Scored) -> Iterator[str]:
    data, figures = scored.study.data, scored.figures
    names, [case] = data.schema.output_names, scored.judged.cases
    details = {"case": case, "weight": data.weight_or_ones, "names": names}
    views = {
        "roc": "ROC curve",
        "precision_recall": "Precision and recall",
        "calibration": "Calibration",
    }
    pictures = [picture(Result(kind, {}, {}, details), title) for kind, title in views.items()]
    if len(names) == 2 and figures["roc_auc"] is not None:
        found = thresholds(scored.study, scored.judged)
        pictures.append(picture(found, "Precision, recall and cost against the threshold"))
        yield paragraph(
            f"The positive class is “{names[scored.judged.positive]}”, and is predicted from a"
            f" probability of {found['current']['threshold']:.4g}. On these rows, a threshold of"
            f" {found['best']['threshold']:.4g} gives the best {METRICS[found['metric']].title}."
        )
    yield side_by_side(pictures)
    if len(figures["classes"]) <= _MOST_CLASSES:
        counts, labels = np.array(figures["confusion"]), [*names, *data.unknown_labels]
        yield paragraph(
            f"The confusion matrix of the {scored.rows} has the true class down and the predicted"
            " one across."
        )
        lines = ([label, *row] for label, row in zip(labels, counts.tolist(), strict=True))
        yield table(["", *labels], lines, counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))
