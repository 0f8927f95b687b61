"""One thread's tree grower: its memory, and the call into the kernel."""

import functools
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
from rfcli.kernels.runtime.buffers import floats, ints
from rfcli.kernels.structs import PADDING, Columns
from rfcli.model.trees import Trees
from rfcli.settings.options import Options
from rfcli.training.drafts import copy_trees, new_draft, new_grown, new_sorter

# A call to the kernel takes as many trees as make about this many rows times drawn features.
# That hides the cost of the call, and keeps the wait after Ctrl-C short.
_WORK_PER_CALL = 1 << 19
_MOST_TREES_PER_CALL = 128


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to grow any tree of the forest."""

    columns: Columns
    targets: state.Targets
    bagging: state.Bagging
    options: Options

    @property
    def trees_per_call(self) -> int:
        per_row = self.options.split_variables * max(1, self.targets.n_targets)
        return max(1, min(_MOST_TREES_PER_CALL, _WORK_PER_CALL // (self.columns.n_rows * per_row)))


class Batch(NamedTuple):
    trees: Trees
    bags: NDArray[np.uint8]  # per tree: one bit for each row, set if the tree drew it

    @staticmethod
    def join(parts: Sequence["Batch"], jobs: int = 1) -> "Batch":
        trees, bags = zip(*parts, strict=True)
        return Batch(Trees.join(trees, jobs), np.concatenate(bags))


class TreeGrower:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # The worst case for subsets is far above the usual one, so their room grows on demand.
        self._state = _allocate(plan, plan.columns.n_rows * bool(plan.columns.is_categorical.any()))

    def __call__(self, numbers: range) -> Batch:
        """Grow the trees with these numbers; at most `trees_per_call` of them."""
        while (sizes := grow_trees(self._state, numbers.start, len(numbers)))[0] < len(numbers):
            self._state = _allocate(self._plan, 4 * self._state.draft.member_room)
        return Batch(copy_trees(self._state.grown, sizes), self._state.bags[: len(numbers)].copy())


@functools.cache
def _packing_table() -> NDArray[np.uint8]:
    is_marked = np.arange(256)[:, None] >> np.arange(8) & 1
    return np.argsort(-is_marked, axis=1, kind="stable").astype(np.uint8)


def _subsets(columns: Columns, n_outputs: int) -> state.Subsets:
    n_slots = int(np.diff(columns.value_start)[columns.is_categorical > 0].max(initial=0))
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


def _allocate(plan: Plan, member_room: int) -> state.Grower:
    """Sizes allow for the worst case. Pages that a tree never reaches cost nothing."""
    options, n_targets = plan.options, plan.targets.n_targets
    n_rows, n_features = plan.columns.n_rows, plan.columns.n_features
    n_outputs = n_targets or len(plan.targets.class_end)
    n_leaves = min(n_rows, 2 ** min(options.max_depth, 31))
    n_entries = n_leaves * n_targets or n_rows
    n_cells = HISTOGRAM_CELLS + 4 * n_outputs
    n_trees = min(plan.trees_per_call, options.trees)
    by_determinant = options.criterion == "determinant" and n_targets > 1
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
        targets=plan.targets,
        bagging=plan.bagging,
        subsets=_subsets(plan.columns, n_outputs),
        settings=state.Settings(
            seed=options.seed,
            max_depth=options.max_depth,
            split_variables=options.split_variables,
            min_samples_split=options.min_samples_split,
            min_leaf_fraction=options.min_leaf_fraction,
            regression_accuracy=options.regression_accuracy,
            grid_cuts={1: 0, 2: options.cuts, 3: 1}[options.randomness],
            random_cut=options.randomness == 3,
            determinant=by_determinant,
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
        ),
        promising=new_candidate(),
        candidate=new_candidate(),
        best=state.Split(lane_gains=floats(8), lane_choices=floats(8)),
        draft=new_draft(n_leaves, n_entries, member_room),
        grown=new_grown(n_trees, n_leaves, n_entries, member_room),
        bags=np.zeros((n_trees, (n_rows + 7) // 8), np.uint8),
        drawn=ints(n_rows),
        rows=rows,
        copies=copies,
        feature_order=ints(n_features),
        constant_until=ints(n_features),
        grid=floats(3 * n_features),
        all_positions=all_positions,
        packing=_packing_table(),
        cuts_made=np.zeros(3 * n_leaves, np.int64),
        float_codes=floats(n_rows),
        histogram=floats(4 * n_cells + SPARE_CELLS),
        member_cells=ints(n_rows),
        carries=floats(4 * n_outputs),
        scanned_members=ints(n_rows),
        right_sums=floats(n_outputs),
        lane_sums=floats(8 * n_outputs),
        moment_row=floats(n_targets + 1),
        target_factors=floats(n_targets),
        moments=floats(3 * (n_targets + 1) ** 2 if by_determinant else 0),
        sorter=new_sorter(n_rows),
        right_rows=ints(n_rows),
        right_copies=ints(n_rows),
    )
