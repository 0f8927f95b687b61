"""One thread's tree grower: its memory, and the call into the kernel."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.kernels.forest import state
from rfcli.kernels.forest.buckets import HISTOGRAM_CELLS, MAX_BUCKETS
from rfcli.kernels.forest.category_sums import CELL_COPIES, MOST_COPIED_CATEGORIES
from rfcli.kernels.forest.grow import grow_trees
from rfcli.kernels.forest.histogram import SPARE_CELLS
from rfcli.kernels.forest.pairs import CLASS_PAIRS_LIMIT
from rfcli.kernels.runtime.buffers import codes, floats, ints, longs
from rfcli.kernels.structs import PADDING, Columns
from rfcli.model.trees import Trees
from rfcli.settings.options import Options
from rfcli.training.drafts import copy_trees, new_draft, new_grown, new_sorter

# A call to the kernel takes as many trees as make about this many rows times drawn features.
# That hides the cost of the call, and keeps the wait after Ctrl-C short.
_WORK_PER_CALL = 1 << 19
_MOST_TREES_PER_CALL = 128


_CRITERIA = {"determinant": state.DETERMINANT, "entropy": state.ENTROPY, "poisson": state.POISSON}


class Rules(NamedTuple):
    """What a grower must know that neither the options nor the encoded data tell."""

    direction: NDArray[np.int32]  # as in `state.Settings`
    n_target_columns: int  # an impurity is their mean
    describes_leaves: bool
    lists_leaf_rows: bool

    @property
    def counts_distinct_rows(self) -> bool:
        return self.describes_leaves or self.lists_leaf_rows


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to grow any tree of the forest."""

    columns: Columns
    targets: state.Targets
    bagging: state.Bagging
    options: Options
    rules: Rules

    @property
    def counts_leaf_rows(self) -> bool:
        return self.targets.is_weighted and self.options.votes_by_weight

    @property
    def work_per_tree(self) -> int:
        return self.columns.n_rows * self.options.split_variables * max(1, self.targets.n_targets)

    @property
    def trees_per_call(self) -> int:
        return max(1, min(_MOST_TREES_PER_CALL, _WORK_PER_CALL // self.work_per_tree))


class LeafFacts(NamedTuple):
    """What a model has no need of, but scikit-learn's trees or the score in the bag do."""

    n_distinct: NDArray[np.int32] = np.empty(0, np.int32)  # rows
    impurity: NDArray[np.float64] = np.empty(0)  # times the weight, summed over the targets
    rows: NDArray[np.int32] = np.empty(0, np.int32)  # the distinct ones, leaf after leaf

    @staticmethod
    def join(parts: Sequence[LeafFacts]) -> LeafFacts:
        return LeafFacts(*map(np.concatenate, zip(*parts, strict=True)))


class Batch(NamedTuple):
    trees: Trees
    bags: NDArray[np.uint8]  # per tree: one bit for each row, set if the tree drew it
    leaf_facts: LeafFacts

    @staticmethod
    def join(parts: Sequence[Batch]) -> Batch:
        trees, bags, facts = zip(*parts, strict=True)
        return Batch(Trees.join(trees), np.concatenate(bags), LeafFacts.join(facts))


class TreeGrower:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # The worst case for subsets is far above the usual one, so their room grows on demand.
        self._state = _allocate(plan, plan.columns.n_rows * bool(plan.columns.is_categorical.any()))

    def __call__(self, numbers: range) -> Batch:
        """Grow the trees with these numbers; at most `trees_per_call` of them."""
        while (sizes := grow_trees(self._state, numbers.start, len(numbers)))[0] < len(numbers):
            self._state = _allocate(self._plan, 4 * self._state.draft.member_room)
        grower, trees = self._state, copy_trees(self._state.grown, sizes)
        rules, n_leaves = self._plan.rules, len(trees.leaf_size)
        n_distinct = grower.leaf_distinct[: n_leaves * rules.counts_distinct_rows]
        has_impurity = rules.describes_leaves and grower.targets.n_targets > 0
        facts = LeafFacts(
            n_distinct.copy(),
            grower.leaf_impurity[: n_leaves * has_impurity].copy(),
            grower.listed_rows[: n_distinct.sum() * rules.lists_leaf_rows].copy(),
        )
        return Batch(trees, grower.bags[: len(numbers)].copy(), facts)


@functools.cache
def _packing_table() -> NDArray[np.uint8]:
    is_marked = np.arange(256)[:, None] >> np.arange(8) & 1
    return np.argsort(-is_marked, axis=1, kind="stable").astype(np.uint8)


def _subsets(columns: Columns, n_outputs: int) -> state.Subsets:
    n_slots = int(columns.n_values[columns.is_categorical > 0].max(initial=0))
    return state.Subsets(
        row_cells=floats(4 * columns.n_rows * bool(n_slots)),
        cells=floats(4 * max(n_slots, CELL_COPIES * MOST_COPIED_CATEGORIES)),
        slot_cells=floats(4 * n_slots + 32),
        slot_of=ints(n_slots),
        is_member=ints(n_slots),
        code=ints(n_slots),
        weight=floats(n_slots),
        sums=floats(n_slots * n_outputs),
        score=floats(n_slots),
        is_left=ints(n_slots),
        direction=floats(n_outputs),
        best_codes=ints(n_slots),
    )


def _settings(plan: Plan) -> state.Settings:
    options, criterion = plan.options, _CRITERIA.get(plan.options.criterion, state.VARIANCE)
    if criterion == state.DETERMINANT and plan.targets.n_targets < 2:
        criterion = state.VARIANCE
    return state.Settings(
        seed=options.seed,
        max_depth=options.max_depth,
        split_variables=options.split_variables,
        min_samples_split=options.min_samples_split,
        min_node_rows=max(options.min_node_rows, 2 * options.min_samples_leaf),
        min_leaf_rows=options.min_samples_leaf,
        min_leaf_fraction=options.min_leaf_fraction,
        regression_accuracy=options.regression_accuracy,
        grid_cuts={1: 0, 2: options.cuts, 3: 1}[options.randomness],
        random_cut=options.randomness == 3,
        criterion=criterion,
        is_monotone=bool(plan.rules.direction.any()),
        direction=plan.rules.direction,
        prunes=bool(options.max_leaf_nodes or options.min_impurity_decrease or options.ccp_alpha),
        balances_bags=options.priors == "balanced_subsample",
        counts_leaf_rows=plan.counts_leaf_rows,
        describes_leaves=plan.rules.describes_leaves,
        lists_leaf_rows=plan.rules.lists_leaf_rows,
    )


def _pruning(plan: Plan, n_nodes: int) -> state.Pruning:
    """The kernel's gains are sums over the targets, of natural logarithms or of scaled squares."""
    options, targets, scale = plan.options, plan.targets, 1.0
    if options.criterion not in ("entropy", "poisson") and not options.normalize_targets:
        scale = float(targets.scale[0]) if targets.n_targets else 1.0
    unit = plan.rules.n_target_columns * (math.log(2) if options.criterion == "entropy" else 1.0)
    return state.Pruning(
        max_leaves=options.max_leaf_nodes,
        least_decrease=options.min_impurity_decrease * scale * scale * unit,
        leaf_cost=options.ccp_alpha * scale * scale * unit,
        decrease=floats(n_nodes),
        profit=floats(n_nodes),
        is_kept=codes(n_nodes),
        waiting=ints(n_nodes),
    )


def _allocate(plan: Plan, member_room: int) -> state.Grower:
    """Sizes allow for the worst case. Pages that a tree never reaches cost nothing."""
    options, n_targets = plan.options, plan.targets.n_targets
    n_rows, n_features = plan.columns.n_rows, plan.columns.n_features
    n_outputs, settings, targets = (
        n_targets or plan.targets.n_classes,
        _settings(plan),
        plan.targets,
    )
    n_leaves = min(n_rows, 2 ** min(options.max_depth, 31))
    n_entries = n_leaves * n_targets or n_rows + n_leaves * settings.is_monotone
    n_cells = HISTOGRAM_CELLS + 4 * n_outputs
    n_trees = min(plan.trees_per_call, options.trees)
    by_determinant = settings.criterion == state.DETERMINANT
    if settings.balances_bags:
        targets = dataclasses.replace(targets, weight=floats(n_rows))
    all_positions = np.arange(n_rows + PADDING, dtype=np.int32)
    rows, copies = ints(n_rows), ints(n_rows)
    plane = (n_rows + PADDING) & -8

    def new_candidate() -> state.Candidate:
        return state.Candidate(
            codes=ints(n_rows),
            positions=all_positions,
            sparse_positions=ints(n_rows),
            weight_before=floats(2 * MAX_BUCKETS),
            sums_before=floats(2 * n_cells),
            bound=floats(MAX_BUCKETS),
        )

    return state.Grower(
        columns=plan.columns,
        targets=targets,
        bagging=plan.bagging,
        subsets=_subsets(plan.columns, n_outputs),
        settings=settings,
        pruning=_pruning(plan, 2 * n_leaves * settings.prunes),
        lists=state.Lists(
            place_of=ints(n_rows * plan.columns.has_lists),
            codes=ints(n_rows * plan.columns.has_lists),
            seen_in=longs(n_features * plan.columns.has_lists),
        ),
        node=state.Node(
            rows=rows,
            copies=copies,
            is_classes=n_targets == 0,
            weight=floats(n_rows),
            output_mean=floats(n_outputs),
            plane=plane,
            residual=floats(n_targets * plane),
            pairs=floats(2 * n_targets * plane),
            offset=floats(n_targets),
            distance=floats(n_targets * plane),
            is_below=ints(n_targets * plane),
            output_of=ints(plane),
            output_class=np.arange(n_outputs, dtype=np.int32),  # as it stays for targets
            output_end=ints(n_outputs),
            output_weight=floats(n_outputs),
            output_copies=ints(n_outputs),
            packed_copies=ints(CLASS_PAIRS_LIMIT),
            bounds=floats(0),
        ),
        promising=new_candidate(),
        candidate=new_candidate(),
        best=state.Split(lane_gains=floats(8), lane_choices=floats(8)),
        # A pruned branch leaves its entries behind.
        draft=new_draft(n_leaves, n_entries * (1 + settings.prunes), member_room),
        grown=new_grown(n_trees, n_leaves, n_entries, member_room),
        bags=np.zeros((n_trees, (n_rows + 7) // 8), np.uint8),
        leaf_distinct=ints(n_trees * n_leaves * plan.rules.counts_distinct_rows),
        leaf_impurity=floats(n_trees * n_leaves * settings.describes_leaves),
        listed_rows=ints(n_trees * n_rows * settings.lists_leaf_rows),
        unbalanced_weight=plan.targets.weight,
        node_bounds=floats(4 * n_leaves * max(1, n_targets) * settings.is_monotone),
        drawn=ints(n_rows),
        rows=rows,
        copies=copies,
        feature_order=ints(n_features),
        constant_until=ints(n_features),
        grid=floats(3 * n_features),
        all_positions=all_positions,
        packing=_packing_table(),
        cuts_made=longs(3 * n_leaves),
        float_codes=floats(n_rows),
        histogram=floats(4 * n_cells + SPARE_CELLS),
        member_cells=ints(n_rows),
        carries=floats(4 * n_outputs),
        scanned_members=ints(n_rows),
        right_sums=floats(n_outputs),
        rest_sums=floats(n_outputs),
        log_terms=floats(n_outputs),
        log_term_sums=floats(n_outputs),
        lane_sums=floats(8 * n_outputs),
        moment_row=floats(n_targets + 1),
        target_factors=floats(n_targets),
        moments=floats(3 * (n_targets + 1) ** 2 if by_determinant else 0),
        sorter=new_sorter(n_rows),
        right_rows=ints(n_rows),
        right_copies=ints(n_rows),
    )
