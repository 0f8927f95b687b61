"""Grow a forest, and keep score on its own training rows as it grows."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Generator, Iterator

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError, OptionError
from rfcli.kernels.prediction.leaves import IN_BAG
from rfcli.model.forest import Forest
from rfcli.model.output import transformed_targets
from rfcli.notes import Option, quoted
from rfcli.parallel import blocks, results_in_order
from rfcli.settings.defaults import for_data
from rfcli.settings.options import Options
from rfcli.training.drafts import GrowingTrees
from rfcli.training.encoding import encode_columns, encode_targets
from rfcli.training.forest.bagging import as_bits, plan_bags, redraw_bags, training_weights
from rfcli.training.forest.checks import check_fit, forest_directions
from rfcli.training.forest.grower import Batch, LeafFacts, Plan, Rules
from rfcli.training.forest.out_of_bag import TREES_PER_CHECK, BagScore, Scorer, Stopper
from rfcli.training.trained import Trained, Watcher
from rfcli.training.workers import Workers, open_backend

_CALLS_PER_TASK = 8  # a Dask task has to outweigh some milliseconds of messages
_WORK_PER_GROWER = 1 << 17
_TREES_PER_FEATURE, _ROWS_PER_STAGE = 2, 1 << 22


def make_plan(
    data: Dataset,
    options: Options,
    jobs: int,
    describes_leaves: bool = False,
    lists_leaf_rows: bool = False,
) -> Plan:
    if data.first_negative:
        raise DataError(
            f"{data.first_negative}: the weight is negative. A random forest takes none, but ",
            Option("method", "adaboost"),
            " and gradient do.",
        )
    if data.unknown_labels:
        raise DataError(f"The label {quoted(data.unknown_labels[0])} is none of the model's.")
    options = for_data(options, data.schema.n_classes, len(data.y), data.schema.n_features)
    check_fit(data, options)
    weight = training_weights(data, options)
    if options.priors == "balanced_subsample":  # each bag does that for itself
        weight = data.weight_or_ones
    learned = dataclasses.replace(data, y=transformed_targets(data.y, options.target_transform))
    targets = encode_targets(learned, weight, options.normalize_targets)
    bagging = plan_bags(data, options, targets.source_row)
    columns = encode_columns(data.x, data.schema.is_categorical(), targets.source_row, jobs)
    direction, n_columns = forest_directions(data.schema, options), len(data.schema.target_names)
    rules = Rules(direction, n_columns, describes_leaves, lists_leaf_rows)
    return Plan(columns, targets, bagging, options, rules)


def train_forest(
    data: Dataset,
    options: Options,
    jobs: int,
    workers: Workers,
    watcher: Watcher | None = None,
    begun: Forest | None = None,
    repeated: NDArray[np.bool_] | None = None,
    describes_leaves: bool = False,
) -> Trained:
    """With `begun`, go on from its trees. `repeated` marks the rows that stand there twice."""
    stopper = Stopper(options)
    if stopper.is_active and not options.has_out_of_bag:
        raise OptionError(
            "Stopping early needs out-of-bag rows: a bootstrap, or a sample fraction."
        )
    scores_bags = bool(watcher and watcher.scores_bags)
    plan = make_plan(data, options, jobs, describes_leaves, scores_bags)
    stage_size = TREES_PER_CHECK if stopper.is_active else _stage_size(data, watcher)
    out_of_bag = Scorer(data, options, repeated=repeated)
    in_bag = Scorer(data, options, IN_BAG) if scores_bags else None

    grown, facts = GrowingTrees(options.trees, stopper.is_active), list[LeafFacts]()
    reason, on_trees = None, watcher.on_trees if watcher else None
    if begun and begun.trees.is_weighted != plan.counts_leaf_rows:
        begun = None  # formats up to 3 lack the leaves' rows, so the same trees are grown again
    earlier = _stages_of(begun, data, stage_size, jobs, grown) if begun else ()
    first_tree = len(begun.trees) if begun else 0
    later = grow_stages(plan, first_tree, stage_size, jobs, workers, on_trees, grown)
    grown_with, saw_missing = plan.options, bool(plan.columns.has_missing.any())
    del plan  # the encoded data goes with the last tree, before the last stage is scored
    with contextlib.closing(later):
        for n_trees, (trees, bags, own_facts) in itertools.chain(earlier, later):
            facts += [own_facts] * describes_leaves
            predictor = out_of_bag.predictor(trees)
            if options.has_out_of_bag:
                out_of_bag.add(predictor, bags, jobs)
            if in_bag and len(own_facts.rows):
                predictor.add_known(in_bag.tally, own_facts.n_distinct, own_facts.rows)
            elif in_bag:  # the trees of an earlier run
                in_bag.add(predictor, bags, jobs)
            if watcher and watcher.on_score and n_trees % watcher.every == 0:
                watcher.on_score(n_trees, out_of_bag.score())
            if (
                n_trees < options.trees
                and stopper.is_active
                and n_trees % stage_size == 0
                and (reason := stopper.reason(n_trees, out_of_bag))
            ):
                break

    output = out_of_bag.calibrated_output()
    score = out_of_bag.score(output)
    forest = Forest(
        grown.all(),
        data.schema,
        dataclasses.replace(grown_with, trees=n_trees),
        len(data.y),
        output,
        out_of_bag.intervals(n_trees),
        saw_missing=saw_missing,
        oob_error=_as_one_number(score),
    )
    return Trained(
        forest,
        reason,
        score,
        out_of_bag.tally,
        in_bag.score(output) if in_bag else None,
        LeafFacts.join(facts) if describes_leaves else None,
        lambda: out_of_bag.judged(output),
    )


def _stage_size(data: Dataset, watcher: Watcher | None) -> int:
    """A stage's trees are scored together, while the next ones grow."""
    if watcher and watcher.on_score:
        return watcher.every
    # Each stage has to prepare all rows for prediction, which must cost little beside the walks.
    return max(_TREES_PER_FEATURE * data.x.shape[1], -(-_ROWS_PER_STAGE // len(data.y)))


def _as_one_number(score: BagScore) -> float | None:
    """Rounded, as the last digits depend on how the trees were added up."""
    found = score.mse[0] if score.mse is not None and len(score.mse) == 1 else score.error
    return None if found is None or np.isnan(found) else float(f"{found:.7g}")


def _stages_of(
    forest: Forest, data: Dataset, stage_size: int, jobs: int, grown: GrowingTrees
) -> Iterator[tuple[int, Batch]]:
    """What `grow_stages` gave for these trees."""
    bags = as_bits(redraw_bags(data, forest, jobs))
    stages = blocks(len(forest.trees), stage_size)
    for stage, trees in zip(stages, forest.trees.parts(s.stop for s in stages), strict=True):
        grown.append(trees)
        yield stage.stop, Batch(grown.take_new(), bags[stage], LeafFacts())


def grow_stages(
    plan: Plan,
    first_tree: int,
    stage_size: int,
    jobs: int,
    workers: Workers,
    on_trees: Callable[[int], None] | None = None,
    grown: GrowingTrees | None = None,
) -> Generator[tuple[int, Batch]]:
    """The plan's trees from this one on, each stage with the number of trees up to its end.

    With `grown`, they are all kept there.
    """
    n_growers, per_call = jobs, plan.trees_per_call
    if workers.cluster:
        n_growers, per_call = workers.cluster.n_calls, _CALLS_PER_TASK * per_call
    elif workers.backend != "processes":  # each grower takes a while to set up
        work = (plan.options.trees - first_tree) * plan.work_per_tree
        n_growers = min(jobs, 2 + work // _WORK_PER_GROWER)
    calls = _schedule(range(first_tree, plan.options.trees), per_call, stage_size, n_growers)
    batches = _grow_batches(plan, calls, min(n_growers, len(calls)), workers)
    return _join_stages(batches, calls, stage_size, on_trees, grown)


def _grow_batches(
    plan: Plan, calls: list[range], n_growers: int, workers: Workers
) -> Generator[Batch]:
    with (
        open_backend(workers, plan, n_growers) as grow,
        results_in_order(grow, calls, n_growers) as batches,
    ):
        yield from batches


def _join_stages(
    batches: Generator[Batch],
    calls: list[range],
    stage_size: int,
    on_trees: Callable[[int], None] | None,
    grown: GrowingTrees | None,
) -> Generator[tuple[int, Batch]]:
    with contextlib.closing(batches):
        for _, group in itertools.groupby(calls, lambda numbers: numbers.start // stage_size):
            own_calls, bags, facts = list(group), [], []
            stage = grown or GrowingTrees(sum(map(len, own_calls)))
            for numbers in own_calls:
                batch = next(batches)
                stage.append(batch.trees)
                bags.append(batch.bags)
                facts.append(batch.leaf_facts)
                if on_trees:
                    on_trees(numbers.stop)
            if numbers is calls[-1]:
                batches.close()
            yield numbers.stop, Batch(stage.take_new(), np.concatenate(bags), LeafFacts.join(facts))


def _schedule(trees: range, per_call: int, stage_size: int, jobs: int) -> list[range]:
    """The trees of each call. None spans two stages, and they shrink so that jobs end together."""
    total, bounds = trees.stop, [trees.start]
    while (done := bounds[-1]) < total:
        fair_share = max(1, (total - done) // (2 * jobs))
        bounds.append(done + min(per_call, fair_share, stage_size - done % stage_size))
    return [range(start, stop) for start, stop in itertools.pairwise(bounds)]
