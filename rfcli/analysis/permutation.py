"""Permutation importance: how much worse the model does when a feature's values are shuffled."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, finite
from rfcli.data.schema import Schema
from rfcli.errors import OptionError
from rfcli.evaluation.result import Result
from rfcli.evaluation.samples import labelled_rows
from rfcli.evaluation.study import Study
from rfcli.kernels.analysis.permutation import (
    Permutation,
    permute_sparse_tree,
    permute_tree,
    write_all_keys,
)
from rfcli.kernels.marks import LEAF
from rfcli.kernels.prediction.packing import PackedTrees
from rfcli.kernels.runtime.buffers import ints
from rfcli.metrics.definitions import METRICS
from rfcli.metrics.judged import Judged, loss_title
from rfcli.model.forest import Forest
from rfcli.model.output import plain_pooling, transformed_targets
from rfcli.model.task import Regression, task_of
from rfcli.model.trees import Trees
from rfcli.notes import Option, quoted
from rfcli.parallel import per_thread, results_in_order, starts_of
from rfcli.prediction.answers import Answerer
from rfcli.prediction.predictor import new_walkers
from rfcli.prediction.sparse import link
from rfcli.settings.options import MetricName, Options
from rfcli.settings.reading import Reading
from rfcli.tables.matrix import Matrix, SparseMatrix, with_columns
from rfcli.training.forest.bagging import weights_or_ones

_BLOCK_CELLS, _BLOCK_ROWS = 1 << 18, 512
_SHUFFLES = 3


class Groups(NamedTuple):
    """Features that are shuffled together. One that is in no named group is a group by itself."""

    names: list[str]
    of_feature: NDArray[np.int32]

    @staticmethod
    def of(schema: Schema, named: Mapping[str, Sequence[Any] | str]) -> Groups:
        features = schema.features
        of_feature = np.full(len(features), -1, np.int32)
        for number, choices in enumerate(named.values()):
            members = schema.find_features(choices)
            if taken := [features[m].name for m in members if of_feature[m] >= 0]:
                raise OptionError(f"{quoted(taken[0])} is in two groups.")
            of_feature[members] = number
        single = np.flatnonzero(of_feature < 0)
        of_feature[single] = len(named) + np.arange(len(single))
        return Groups([*named, *(features[feature].name for feature in single)], of_feature)


class _Estimate(NamedTuple):
    mean: NDArray[np.float64]  # per group
    spread: NDArray[np.float64]
    by_output: NDArray[np.float64]  # (groups, classes or targets)


def permutation_importance(
    study: Study,
    groups: Groups,
    per_class: bool,
    normalize: bool,
    seed: int,
    metric: MetricName | None = None,
) -> Result:
    forest, schema = study.forest, study.forest.schema
    if metric and per_class:
        raise OptionError(Option("per_class", True), " excludes a ", Option("metric"), ".")
    is_whole = bool(forest.boosting or forest.folds)  # its trees have no rows of their own
    estimate = _of_whole_model if is_whole else _of_each_tree
    found = _by_metric(study, groups, seed, metric) if metric else estimate(study, groups, seed)
    table = {
        "feature": np.array(groups.names, object),
        "importance": found.mean,
        # All trees share the rows, so the error of their mean would tell nothing about new data.
        "std_error" if is_whole or metric else "tree_deviation": found.spread,
    }
    if per_class:
        table |= {
            f"importance_{name}": found.by_output[:, i]
            for i, name in enumerate(schema.output_names)
        }
    if normalize:
        if (total := found.mean.sum()) <= 0:
            raise OptionError("The importances do not sum to more than 0, so they have no shares.")
        table |= {name: table[name] / total for name in table if name != "feature"}
    measure = "fall in accuracy" if schema.classes else "rise in MSE"
    measure = "rise in the Brier score" if schema.label_classes else measure
    if metric and METRICS[metric].is_score:
        measure = f"fall in {METRICS[metric].title}"
    elif metric:
        measure = f"rise in {loss_title(metric, study.data)}"
    elif forest.output.target_transform != "none" and not is_whole:
        measure += " of the logarithm"
    measure = f"share of the {measure}" if normalize else measure
    return Result("importance", study.facts() | {"measure": measure}, table)


def _of_each_tree(study: Study, groups: Groups, seed: int) -> _Estimate:
    """Breiman's: the mean over the trees, each with a shuffle of its own."""
    forest, data = study.forest, study.data
    # One tree's answer is its leaf, whatever that weighs in the forest.
    trees = dataclasses.replace(forest.trees, leaf_rows=np.zeros_like(forest.trees.leaf_rows))
    output = dataclasses.replace(forest.output, pooling=plain_pooling(forest.schema, False))
    answerer = Answerer(dataclasses.replace(forest, trees=trees, output=output))
    is_classes = bool(forest.schema.classes)
    n_outputs = forest.schema.n_outputs
    n_rows = len(data.y)
    n_groups = len(groups.names)
    weight = np.ascontiguousarray(_with_priors(data, forest.options))
    learned = transformed_targets(data.y, output.target_transform)
    winner = np.zeros(len(trees.feature), np.int32)
    if is_classes:
        winner[trees.feature == LEAF] = trees.entry_output[trees.largest_entries()]
    seen, packed, sparse = answerer.as_seen(data.x), answerer.predictor.packed, None
    if isinstance(seen, SparseMatrix):
        sparse = link(trees, packed, seen.fill), seen.as_struct()
        x, keys, found = np.empty((0, 0)), np.empty((0, 0), np.uint32), 0
    else:
        packed, x = answerer.predictor.linked, np.ascontiguousarray(finite(seen), np.float64)
        keys = np.empty((n_rows, x.shape[1] + 1), np.uint32)
        found = write_all_keys(packed, x, n_rows, keys)
    shared: dict[str, Any] = {
        "trees": packed,
        "winner": winner,
        "seed": seed,
        "n_rows": n_rows,
        "x": x,
        "keys": keys,
        "is_classes": is_classes,
        "labels": np.ascontiguousarray(data.y) if is_classes else np.empty(0, np.int32),
        "targets": np.empty(0) if is_classes else np.ascontiguousarray(learned),
        "weight": weight,
        "n_groups": n_groups,
        "group_of": groups.of_feature,
        "member_start": starts_of(np.bincount(groups.of_feature)),
        "members": np.argsort(groups.of_feature, kind="stable").astype(np.int32),
    }
    copies = study.copies if study.basis == "out-of-bag" else np.zeros((len(trees), 1), np.uint8)
    job = per_thread(
        lambda: Permutation(**shared, **_scratch(packed, bool(found), n_rows, n_groups, trees))
    )

    def permute(tree: int) -> tuple[NDArray[np.float64], NDArray[Any], float]:
        """The losses, and the weight of the tree's rows by output and in all."""
        is_used, losses = (copies[tree] == 0) & (weight != 0), np.zeros((n_groups, n_outputs))
        if sparse:
            permute_sparse_tree(job(), *sparse, tree, is_used.view(np.uint8), losses)
        else:
            permute_tree(job(), tree, is_used.view(np.uint8), losses)
        used = weight * is_used
        by_output = (
            np.bincount(data.y, used, n_outputs)[:n_outputs]
            if is_classes
            else np.full(n_outputs, used.sum())
        )
        return losses, by_output, float(used.sum())

    sums = np.zeros(n_groups)
    squares = np.zeros(n_groups)
    output_sums = np.zeros((n_groups, n_outputs))
    n_trees, n_by_output = 0, np.zeros(n_outputs)
    with results_in_order(permute, range(len(trees)), study.jobs) as results:
        for losses, by_output, total in results:
            if total > 0:
                rise = losses.sum(axis=1) / total
                sums, squares, n_trees = sums + rise, squares + np.square(rise), n_trees + 1
                output_sums += losses / np.where(by_output > 0, by_output, np.inf)
                n_by_output += by_output > 0
    if not n_trees:
        raise OptionError("No tree has a row out of its bag.")
    variances = np.maximum(squares / n_trees - np.square(sums / n_trees), 0)
    by_output = output_sums / np.where(n_by_output, n_by_output, np.nan)
    return _Estimate(sums / n_trees, np.sqrt(variances), by_output)


def _with_priors(data: Dataset, options: Options) -> NDArray[np.float64]:
    """Priors say which errors matter. Labels that the model lacks have none."""
    if not options.priors or data.unknown_labels:
        return data.weight_or_ones
    return weights_or_ones(data, options)


def _scratch(
    packed: PackedTrees, has_missing: bool, n_rows: int, n_groups: int, trees: Trees
) -> dict[str, Any]:
    n_features, n_nodes = packed.n_features, int(trees.tree_size.max())
    size = min(_BLOCK_ROWS, 1 + _BLOCK_CELLS // n_features)
    return {
        "shuffled": ints(n_rows),
        **{name: ints(n_groups) for name in ("distance", "bit_of", "used")},
        "paths": np.empty(n_nodes * (1 + min(n_groups, n_nodes) // 64), np.int64),
        "block_rows": size,
        "block_x": np.zeros(size * n_features),
        "own_leaf": ints(size),
        "own_path": np.empty(size, np.int64),
        "walkers": new_walkers(packed, size, has_missing),
    }


def _groups_in_use(forest: Forest, groups: Groups) -> list[int]:
    tested = forest.trees.feature[forest.trees.feature != LEAF]
    used = groups.of_feature if forest.output.mixes_features else groups.of_feature[tested]
    return np.unique(used).tolist()


def _shuffle(
    x: Matrix, groups: Groups, group: int, seed: list[int]
) -> tuple[NDArray[np.intp], Matrix]:
    """The rows that change when the group's features are shuffled, and those rows then."""
    members = np.flatnonzero(groups.of_feature == group)
    donors, own = np.argsort(np.random.PCG64(seed).random_raw(len(x))), x[:, members]
    changed = np.flatnonzero((own != own[donors]).any(axis=1))
    return changed, with_columns(x[changed], members, own[donors[changed]])


def _by_metric(study: Study, groups: Groups, seed: int, metric: MetricName) -> _Estimate:
    """A metric need not be a mean over rows, so its error is that of a few shuffles."""
    forest, data, n_groups = study.forest, study.data, len(groups.names)
    answer = study.answerer()
    everyone = np.arange(len(data.y))
    answers = answer(data.x, everyone)
    is_scored = ~np.isnan(answers[:, 0])
    scored = data.without_features().rows(is_scored)

    def loss(own: NDArray[np.float64]) -> float:
        return Judged(scored, own[is_scored], forest.output, forest.options).loss(metric)

    if not (is_scored.any() and np.isfinite(unshuffled := loss(answers))):
        raise OptionError(f"{metric} is undefined on these rows.")
    rises = np.zeros((n_groups, _SHUFFLES))
    for group in _groups_in_use(forest, groups):
        for repeat in range(_SHUFFLES):
            changed, shuffled = _shuffle(data.x, groups, group, [seed, group, repeat])
            own = answers.copy()
            own[changed] = answer(shuffled, changed)
            rises[group, repeat] = loss(own) - unshuffled
    errors = rises.std(axis=1, ddof=1) / np.sqrt(_SHUFFLES)
    return _Estimate(rises.mean(axis=1), errors, np.empty((n_groups, 0)))


def _of_whole_model(study: Study, groups: Groups, seed: int) -> _Estimate:
    """A boosted tree means nothing by itself, so here the mean and its error are over the rows."""
    forest, data, answerer = study.forest, study.data, Answerer(study.forest)
    x, weight, n_groups = data.x, data.weight_or_ones, len(groups.names)
    task, n_outputs = task_of(forest.schema, forest.output), forest.schema.n_outputs
    task = Regression() if forest.schema.label_classes else task  # for the Brier score
    found = _Estimate(np.zeros(n_groups), np.zeros(n_groups), np.zeros((n_groups, n_outputs)))

    def losses(rows: Matrix, y: NDArray[Any]) -> NDArray[np.float64]:
        answers = answerer.answer(rows, study.jobs).values
        return (
            task.losses(y, answers)
            .astype(np.float64)
            .reshape(len(y), 1 if y.ndim == 1 else n_outputs)
        )

    unshuffled = losses(x, data.y)
    for group in _groups_in_use(forest, groups):
        rises = np.zeros_like(unshuffled)
        changed, shuffled = _shuffle(x, groups, group, [seed, group])
        rises[changed] = losses(shuffled, data.y[changed]) - unshuffled[changed]
        rise = rises.sum(axis=1)
        found.mean[group] = mean = np.average(rise, weights=weight)
        found.spread[group] = np.linalg.norm(weight * (rise - mean)) / weight.sum()
        if forest.schema.classes:
            sums, totals = (
                np.bincount(data.y, w, n_outputs)[:n_outputs] for w in (weight * rise, weight)
            )
            found.by_output[group] = sums / np.where(totals, totals, np.nan)
        else:
            found.by_output[group] = np.average(rises, axis=0, weights=weight)
    return found


def importance_shares(forest: Forest, data: Any, reading: Reading, jobs: int) -> tuple[float, ...]:
    """As OpenCV has them: none below 0, and summing to 1."""
    study = Study.of(forest, labelled_rows(forest, data, reading), jobs)
    found = permutation_importance(study, Groups.of(forest.schema, {}), False, False, 0)
    positive = np.maximum(found["importance"], 0)
    return tuple((positive / (positive.sum() or 1)).tolist())
