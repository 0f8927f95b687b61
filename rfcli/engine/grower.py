"""One thread's tree grower: its memory, and the call into the kernel."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.kernels import state
from rfcli.kernels.buckets import HISTOGRAM_CELLS, MAX_BUCKETS
from rfcli.kernels.category_sums import CELL_COPIES, MOST_COPIED_CATEGORIES
from rfcli.kernels.grow import grow_trees
from rfcli.kernels.histogram import SPARE_CELLS
from rfcli.kernels.ordering import TALLY_SIZE
from rfcli.model.trees import Trees
from rfcli.options import Options

# A call to the kernel takes as many trees as make about this many rows times drawn features.
# That hides the cost of the call, and keeps the wait after Ctrl-C short.
_WORK_PER_CALL = 1 << 19
_MOST_TREES_PER_CALL = 128


@dataclass(frozen=True)
class Plan:
    """All that a worker needs to grow any tree of the forest."""

    columns: state.Columns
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


class TreeGrower:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # The worst case for subsets is far above the usual one, so their room grows on demand.
        self._state = _allocate(plan, plan.columns.n_rows * bool(plan.columns.is_categorical.any()))

    def __call__(self, numbers: range) -> Batch:
        """Grow the trees with these numbers; at most `trees_per_call` of them."""
        while (counts := grow_trees(self._state, numbers.start, len(numbers)))[0] < 0:
            self._state = _allocate(self._plan, 4 * self._state.draft.member_room)
        n_nodes, n_leaves, n_entries, n_subsets, n_members = counts
        grown = self._state.grown
        trees = Trees(
            grown.tree_size[: len(numbers)].copy(),
            grown.feature[:n_nodes].copy(),
            grown.threshold[:n_nodes].copy(),
            grown.leaf_weight[:n_leaves].copy(),
            grown.leaf_size[:n_leaves].copy(),
            grown.entry_output[:n_entries].copy(),
            grown.entry_value[:n_entries].copy(),
            grown.flags[:n_nodes].copy(),
            grown.subset_size[:n_subsets].copy(),
            grown.subset_member[:n_members].copy(),
        )
        return Batch(trees, grown.bags[: len(numbers)].copy())


def _aligned_zeros(size: int, dtype: type) -> NDArray[Any]:
    """With padding, and starting on a cache line so that no group of lanes straddles two."""
    array: NDArray[Any] = np.zeros(size + state.PADDING + 16, dtype)
    return array[-array.ctypes.data % 64 // array.itemsize :][: size + state.PADDING]


def _ints(size: int) -> NDArray[np.int32]:
    return _aligned_zeros(size, np.int32)


def _floats(size: int) -> NDArray[np.float64]:
    return _aligned_zeros(size, np.float64)


@functools.cache
def _packing_table() -> NDArray[np.uint8]:
    is_marked = np.arange(256)[:, None] >> np.arange(8) & 1
    return np.argsort(-is_marked, axis=1, kind="stable").astype(np.uint8)


def _subsets(columns: state.Columns, n_outputs: int) -> state.Subsets:
    n_slots = int(np.diff(columns.value_start)[columns.is_categorical > 0].max(initial=0))
    return state.Subsets(
        row_cells=_floats(4 * columns.n_rows * bool(n_slots)),
        cells=_floats(4 * max(n_slots, CELL_COPIES * MOST_COPIED_CATEGORIES)),
        slot_cells=_floats(4 * n_slots + 32),
        slot_of=_ints(n_slots),
        is_member=_ints(n_slots),
        code=_ints(n_slots),
        weight=_floats(n_slots),
        sums=_floats(n_slots * n_outputs),
        score=_floats(n_slots),
        is_left=_ints(n_slots),
        direction=_floats(n_outputs),
        best_codes=_ints(n_slots),
    )


def _allocate(plan: Plan, member_room: int) -> state.Grower:
    """Sizes allow for the worst case. Pages that a tree never reaches cost nothing."""
    options, n_targets = plan.options, plan.targets.n_targets
    n_rows, n_features = plan.columns.n_rows, plan.columns.n_features
    n_outputs = n_targets or len(plan.targets.class_end)
    n_leaves = min(n_rows, 2 ** min(options.max_depth, 31))
    n_nodes = 2 * n_leaves
    n_entries = n_leaves * n_targets or n_rows
    n_cells = HISTOGRAM_CELLS + 4 * n_outputs
    n_trees = min(plan.trees_per_call, options.trees)
    by_determinant = options.criterion == "determinant" and n_targets > 1
    all_positions = np.arange(n_rows + state.PADDING, dtype=np.int32)
    rows, copies = _ints(n_rows), _ints(n_rows)
    plane = (n_rows + state.PADDING) & -8

    def candidate() -> state.Candidate:
        return state.Candidate(
            codes=_ints(n_rows),
            positions=all_positions,
            sparse_positions=_ints(n_rows),
            weight_before=_floats(MAX_BUCKETS),
            sums_before=_floats(n_cells),
            bound=_floats(MAX_BUCKETS),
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
            weight=_floats(n_rows),
            output_mean=_floats(n_outputs),
            plane=plane,
            residual=_floats(n_targets * plane),
            pairs=_floats(2 * n_targets * plane),
            offset=_floats(n_targets),
            output_of=_ints(max(1, n_targets) * plane),
            output_class=np.arange(n_outputs, dtype=np.int32),  # as it stays for targets
            output_end=_ints(n_outputs),
            output_weight=_floats(n_outputs),
            output_copies=_ints(n_outputs),
        ),
        leader=candidate(),
        rival=candidate(),
        best=state.Split(lane_gains=_floats(8), lane_choices=_floats(8)),
        draft=state.Draft(
            start=_ints(n_nodes),
            end=_ints(n_nodes),
            depth=_ints(n_nodes),
            feature=_ints(n_nodes),
            left=_ints(n_nodes),
            threshold=_floats(n_nodes),
            weight=_floats(n_nodes),
            missing=np.zeros(n_nodes, np.uint8),
            member_room=member_room,
            members=_ints(member_room),
            entry_output=_ints(n_entries),
            entry_value=_floats(n_entries),
            pending=_ints(n_nodes),
        ),
        grown=state.Grown(
            tree_size=_ints(n_trees),
            feature=_ints(n_trees * n_nodes),
            threshold=_floats(n_trees * n_nodes),
            flags=np.zeros(n_trees * n_nodes, np.uint8),
            subset_size=_ints(n_trees * n_leaves * bool(member_room)),
            subset_member=_ints(n_trees * member_room),
            leaf_weight=_floats(n_trees * n_leaves),
            leaf_size=_ints(n_trees * n_leaves),
            entry_output=_ints(n_trees * n_entries),
            entry_value=_floats(n_trees * n_entries),
            bags=np.zeros((n_trees, (n_rows + 7) // 8), np.uint8),
        ),
        drawn=_ints(n_rows),
        rows=rows,
        copies=copies,
        feature_order=_ints(n_features),
        constant_until=_ints(n_features),
        grid=_floats(3 * n_features),
        all_positions=all_positions,
        packing=_packing_table(),
        float_codes=_floats(n_rows),
        histogram=_floats(4 * n_cells + SPARE_CELLS),
        sums=_floats(8 * n_outputs),
        moments=_floats(3 * (n_targets + 1) ** 2 * by_determinant),
        keys=np.zeros(n_rows + 1, np.int64),
        spare_keys=np.zeros(n_rows + 1, np.int64),
        spare=_ints(n_rows),
        spare_copies=_ints(n_rows),
        tally=_ints(TALLY_SIZE),
    )
