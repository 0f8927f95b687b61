"""The figures of rf-test, and those that rf-train closes with."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.events import event_table
from rfcli.errors import DataError, OptionError, log
from rfcli.evaluation.batches import Request, answers_on_cluster
from rfcli.evaluation.metrics import measure, own_metrics
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import find_parts, labelled_rows, new_rows
from rfcli.evaluation.study import Study
from rfcli.model.facts import rankings
from rfcli.model.forest import Forest
from rfcli.model.task import task_of
from rfcli.notes import Option, Remark
from rfcli.prediction.answers import Answerer
from rfcli.settings.reading import Reading
from rfcli.training.forest.out_of_bag import BagScore
from rfcli.training.forest.stages import Trained
from rfcli.training.holdout import held_out

if TYPE_CHECKING:
    from rfcli.training.cluster import Cluster


def evaluate_here(
    forest: Forest, data: Any, reading: Reading, jobs: int, holdout: float | None, in_sample: bool
) -> Result:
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
    if study.basis != "out-of-bag":
        answers = Answerer(forest).answer(study.data.x, jobs).values
        return _result(study, answers)
    [(answers, is_scored)] = study.stages([forest.n_rounds])
    for sketch in forest.sketches if study.data.group is None else ():
        repeated = sketch.rounding.repeated(sketch.rounding.hashes(study.data))
        is_scored &= True if repeated is None else ~repeated  # a twin may be in the bag
    if not is_scored.any():
        raise DataError(
            "This is the training data, and no row is out of bag without a twin. Give test data."
        )
    n_unscored = int(np.count_nonzero(~is_scored))
    log.warning(
        Remark(
            f"These are the model's {len(rows.y)} training rows, so each is judged by the trees"
            " that did not draw it. ",
            f"{n_unscored} have no such tree, or a twin, and are left out. " * bool(n_unscored),
            Option("in_sample", True),
            " gives the training error.",
        )
    )
    scored = study.data if is_scored.all() else study.data.rows(is_scored)
    return _result(dataclasses.replace(study, data=scored), answers[is_scored])


def evaluate_on_cluster(
    forest: Forest, data: Any, reading: Reading, cluster: "Cluster", in_sample: bool
) -> Result:
    if forest.options.holdout and not in_sample:
        raise OptionError("A model's holdout cannot be found on a cluster. Test it here.")
    rows, answers, probes = answers_on_cluster(Request(forest, reading), data, cluster)
    if in_sample:
        return _result(Study(forest, rows, "in-sample", 1), answers)
    is_new = new_rows(forest, len(answers), probes)
    n_seen = int(np.count_nonzero(~is_new))
    return _result(Study(forest, rows.rows(is_new), "held-out", 1, n_seen), answers[is_new])


def _result(study: Study, answers: NDArray[np.float64]) -> Result:
    forest, data, schema = study.forest, study.data, study.forest.schema
    summary = {
        "task": schema.task,
        **study.facts(),
        "trees": len(forest.trees),
        **measure(data, answers),
        **own_metrics(forest.options, data, answers),
    }
    if len(schema.classes) == 2 and (forest.output.has_response or data.weight is not None):
        summary["events"] = event_table(data, forest.signal)
    if schema.label_classes:
        summary["targets"] = schema.target_names
    if schema.classes and not forest.boosting:
        summary["voting"] = forest.options.voting
    return Result("evaluate", summary, {"row": data.numbers}, {"data": data, "answers": answers})


def training_figures(trained: Trained, data: Dataset, jobs: int) -> dict[str, Any]:
    forest, answerer, summary = trained.forest, Answerer(trained.forest), dict[str, Any]()

    def judge(rows: Dataset) -> dict[str, Any]:
        answers = answerer.answer(rows.x, jobs).values
        return {
            "rows": len(rows.y),
            **measure(rows, answers),
            **own_metrics(forest.options, rows, answers),
        }

    if forest.options.holdout:
        is_held = held_out(data, forest.options)
        summary["holdout"] = judge(data.rows(is_held))
        data = data.rows(~is_held)
    if not forest.boosting:
        return summary | _bag_figures(trained)
    if forest.output.has_response:
        summary["events"] = event_table(data, forest.signal)
    return summary | {"training": judge(data), **rankings(forest)}


def _bag_figures(trained: Trained) -> dict[str, Any]:
    loss_name, summary = task_of(trained.forest.schema).loss_name, dict[str, Any]()

    def figures(name: str, score: BagScore) -> dict[str, Any]:
        return {f"{name}_{loss_name}": np.asarray(getattr(score, loss_name)).tolist()}

    for name, score in ("oob", trained.out_of_bag), ("in_bag", trained.in_bag):
        assert score is not None
        summary |= figures(name, score)
        if score.unweighted:
            summary.setdefault("unweighted", {}).update(figures(name, score.unweighted))
    return summary | {"never_oob_share": trained.out_of_bag.unscored_share}
