"""The figures of rf-test, and those that rf-train closes with."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rfcli.data.dataset import Dataset
from rfcli.data.events import are_events, event_table
from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.batches import Request, tested_in_blocks, tested_on_cluster
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import find_parts, labelled_rows, new_rows, split_holdout
from rfcli.evaluation.study import Study
from rfcli.metrics.judged import Judged
from rfcli.model.facts import rankings
from rfcli.model.forest import Forest
from rfcli.model.task import task_of
from rfcli.notes import Option, Remark
from rfcli.prediction.answers import Answerer
from rfcli.settings.reading import Reading
from rfcli.training.forest.forward import score_later_rows
from rfcli.training.forest.out_of_bag import BagScore
from rfcli.training.trained import Trained
from rfcli.training.workers import Workers

if TYPE_CHECKING:
    from rfcli.training.cluster import Cluster


class Asked(NamedTuple):
    """What a test is to give beside the usual metrics."""

    metrics: Sequence[str] = ()
    quantiles: Sequence[float] = ()


def judge(study: Study, quantiles: Sequence[float] = ()) -> tuple[Study, Judged]:
    """Also the study of just those rows that have answers."""
    forest, data, answerer = study.forest, study.data, Answerer(study.forest)
    if study.basis != "out-of-bag":
        ends = answerer.quantile_ends(quantiles) if quantiles else ()
        answers, bounds, _ = answerer.answer(data.x, study.jobs, ends)
        asked = None if bounds is None else (quantiles, bounds)
        return study, Judged(data, answers, forest.output, forest.options, asked)
    if quantiles:
        raise OptionError("The quantiles were calibrated on these training rows. Give test data.")
    if data.time is not None:
        grown = dataclasses.replace(forest.options, patience=0, stop_error=-1.0)
        later = score_later_rows(data, grown, study.jobs, Workers())[0].judged(forest.output)
        assert later
        return dataclasses.replace(study, data=later.data, basis="later"), later
    [(answers, is_scored)] = study.stages([forest.n_rounds])
    for sketch in forest.sketches if data.group is None else ():
        repeated = sketch.rounding.repeated(sketch.rounding.hashes(data))
        is_scored &= True if repeated is None else ~repeated  # a twin may be in the bag
    if not (is_scored & (data.weight_or_ones > 0)).any():
        raise DataError(
            "This is the training data, and no row is out of bag without a twin. Give test data."
        )
    scored = data if is_scored.all() else data.rows(is_scored)
    judged = Judged(scored, answers[is_scored], forest.output, forest.options)
    return dataclasses.replace(study, data=scored), judged


def evaluate_here(
    forest: Forest,
    data: Any,
    reading: Reading,
    jobs: int,
    holdout: float | None,
    in_sample: bool,
    asked: Asked,
) -> Result:
    is_plain = not (forest.options.holdout or holdout or asked.quantiles)
    if is_plain and (tested := tested_in_blocks(Request(forest, reading), data, jobs, in_sample)):
        study = Study(forest, tested.rows, "in-sample" if in_sample else "held-out", jobs)
        judged = Judged(tested.rows, tested.answers, forest.output, forest.options)
        return _result(study, judged, asked)
    rows = labelled_rows(forest, data, reading)
    if in_sample:
        study = Study(forest, rows, "in-sample", jobs)
    elif (forest.options.holdout or holdout) and (
        held := find_parts(forest, rows, jobs, holdout).held_out
    ):
        log.warning(f"This is the training data. Testing on its {len(held.y)} held-out rows.")
        study = Study(forest, held, "held-out", jobs, len(rows.y) - len(held.y))
    else:
        study = Study.of(forest, rows, jobs)
    scored, judged = judge(study, asked.quantiles)
    if study.basis == "out-of-bag":
        n_unscored = len(study.data.y) - len(scored.data.y)
        how = "the later ones are judged by smaller forests of the earlier ones. "
        if scored.basis == "out-of-bag":
            how = "each is judged by the trees that did not draw it. "
            how += f"{n_unscored} have no such tree, or a twin, and are left out. " * bool(
                n_unscored
            )
        start = f"These are the model's {len(rows.y)} training rows, so {how}"
        log.warning(Remark(start, Option("in_sample", True), " gives the training error."))
    return _result(scored, judged, asked)


def evaluate_on_cluster(
    forest: Forest, data: Any, reading: Reading, cluster: Cluster, in_sample: bool, asked: Asked
) -> Result:
    if forest.options.holdout and not in_sample:
        raise OptionError("A model's holdout cannot be found on a cluster. Test it here.")
    if asked.quantiles:
        raise OptionError(Option("quantiles"), " cannot be tested on a cluster. Test them here.")
    request = Request(forest, reading)
    rows, answers, probes = tested_on_cluster(request, data, cluster)
    study = Study(forest, rows, "in-sample", 1)
    if not in_sample:
        is_new = new_rows(forest, len(answers), probes)
        n_seen, answers = int(np.count_nonzero(~is_new)), answers[is_new]
        study = Study(forest, rows.rows(is_new), "held-out", 1, n_seen)
    result = _result(study, Judged(study.data, answers, forest.output, forest.options), asked)
    if request.links_rows:
        log.warning(
            "A cluster does not follow groups or times, so there are no confidence intervals."
        )
        result.summary.pop("confidence", None)
    return result


def origin_of(data: Dataset, forest: Forest) -> str:
    """Whose words a report takes."""
    if forest.folds and data.origin == "header":  # the original's lines are for one forest
        return "table"
    is_physics = are_events(data) or forest.options.balance_classes
    return "events" if is_physics and data.origin == "table" else data.origin


def _result(study: Study, judged: Judged, asked: Asked) -> Result:
    forest, data, schema = study.forest, study.data, study.forest.schema
    summary = {
        "task": schema.task,
        "targets": list(schema.target_names),
        "origin": origin_of(data, forest),
        **study.facts(),
        "trees": len(forest.trees),
        **judged.figures(asked.metrics, with_confidence=True),
        **({"metric": asked.metrics[0]} if asked.metrics else {}),
    }
    if len(schema.classes) == 2 and (forest.output.has_response or data.weight is not None):
        summary["events"] = event_table(data, forest.signal)
    if schema.classes and not forest.boosting:
        summary["voting"] = forest.options.voting
    details = {"data": data, "answers": judged.answers, "judged": judged}
    return Result("evaluate", summary, {"row": data.numbers}, details)


def training_figures(trained: Trained, data: Dataset, jobs: int) -> dict[str, Any]:
    forest, summary = trained.forest, dict[str, Any](origin=origin_of(data, trained.forest))

    def figures(rows: Dataset) -> dict[str, Any]:
        return judge(Study(forest, rows, "in-sample", jobs))[1].figures()

    if forest.options.holdout:
        data, held_out = split_holdout(data, forest.options, jobs)
        summary["holdout"] = figures(held_out)
    unseen = trained.unseen()
    summary["unseen"] = unseen and {"basis": trained.basis, **unseen.figures()}
    if not forest.boosting:
        return summary if forest.folds else summary | _bag_figures(trained)
    if forest.output.has_response:
        summary["events"] = event_table(data, forest.signal)
    return summary | rankings(forest) | ({} if forest.folds else {"training": figures(data)})


def _bag_figures(trained: Trained) -> dict[str, Any]:
    forest, summary = trained.forest, dict[str, Any]()
    loss_name = task_of(forest.schema, forest.output).loss_name

    def figures(name: str, score: BagScore) -> dict[str, Any]:
        return {f"{name}_{loss_name}": np.asarray(getattr(score, loss_name)).tolist()}

    for name, score in ("oob", trained.out_of_bag), ("in_bag", trained.in_bag):
        summary |= figures(name, score) if score else {}
        if score and score.unweighted:
            summary.setdefault("unweighted", {}).update(figures(name, score.unweighted))
    return summary | {"never_oob_share": trained.out_of_bag.unscored_share}
