"""The memory and the threads with which boosted trees grow."""

import contextlib
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, with_infinities_nearby
from rfcli.errors import OptionError
from rfcli.kernels.boosting import state
from rfcli.kernels.boosting.grow import boost_trees
from rfcli.kernels.boosting.rows import BAND_FEATURES, LANES, STRIP_ROWS
from rfcli.kernels.runtime.buffers import floats, ints
from rfcli.kernels.runtime.workers import DISMISSED, STATE_STRIDE
from rfcli.kernels.structs import Columns
from rfcli.model.boosting import Boosting
from rfcli.model.trees import Trees, starts_of
from rfcli.parallel import blocks, map_threads
from rfcli.settings.options import EXACT_CUTS, Options
from rfcli.training.drafts import copy_trees, new_draft, new_grown, new_sorter
from rfcli.training.encoding import encode_columns, no_columns

# A call to the kernel has room for about this many cells times trees.
_WORK_PER_CALL = 1 << 25
_MOST_TREES_PER_CALL = 200
_MOST_GRID_CELLS = 1 << 26  # in all threads together
# Rows are dealt to the blocks in runs, so that each has its share of every part of a sorted file.
_RUNS_PER_BLOCK = 8
# A thread needs about this many cells of the data to earn its keep.
_CELLS_PER_JOB = 1 << 14
_CELLS_PER_SCAN = 1 << 20
_CRITERIA = {
    "misclassification": state.MISCLASSIFICATION,
    "gini": state.GINI,
    "entropy": state.ENTROPY,
}


class Round(NamedTuple):
    """Some more trees."""

    trees: Trees
    tree_weight: NDArray[np.float64]
    ending: int  # why there will be no more, or GOING


class BoostedGrower:
    """One run of boosting."""

    def __init__(
        self,
        data: Dataset,
        features: "Features",
        weight: NDArray[np.float64],
        signal: int,
        options: Options,
        jobs: int,
    ) -> None:
        """`weight` is signed, and has a mean near 1."""
        events = _events(features, data.y == signal, weight, options, jobs)
        self._extremes, self.saw_missing = _scan(
            features.cells[: data.x.size].reshape(data.x.shape), events.used, jobs
        )
        size = events.n_used * events.n_features
        self.trees_per_call = max(1, min(_MOST_TREES_PER_CALL, _WORK_PER_CALL // size))
        self._state = _allocate(events, _rules(events, options), self.trees_per_call, data)

    def rankings(self) -> Boosting:
        n_features = self._state.events.n_features
        found = self._state.gain[:n_features], np.sqrt(self._state.tmva_ranking[:n_features])
        gain, tmva_ranking = (each / (each.sum() or 1.0) for each in found)
        return Boosting(gain, tmva_ranking)

    @contextlib.contextmanager
    def workers(self) -> Iterator[Callable[[range], Round]]:
        """Gives a function that grows the next trees; at most `trees_per_call` of them."""
        booster, scratch = self._state, _new_scratch(self._state.events)

        def work(thread: int) -> None:
            try:
                boost_trees(booster, _new_scratch(booster.events), self._extremes, thread, 0, 0)
            finally:  # after a failure, the main thread must not wait for this thread's task
                booster.task_states[DISMISSED] = 1

        def grow(numbers: range) -> Round:
            ending, *sizes = boost_trees(
                booster, scratch, self._extremes, 0, numbers.start, len(numbers)
            )
            for thread in threads if booster.task_states[DISMISSED] else ():
                thread.result()
            trees = copy_trees(booster.grown, sizes)
            return Round(trees, booster.tree_weight[: len(trees)].copy(), ending)

        boost_trees(
            booster, scratch, self._extremes, 0, 0, 0
        )  # compiles here, where Ctrl-C stops it
        with ThreadPoolExecutor(booster.events.n_blocks) as pool:
            try:
                threads = [pool.submit(work, t) for t in range(1, booster.events.n_blocks)]
                yield grow
            finally:
                booster.task_states[DISMISSED] = 1


class Features(NamedTuple):
    """The features in the form that boosting reads, which any number of runs can share."""

    cells: NDArray[Any]  # row after row
    is_categorical: NDArray[np.bool_]
    is_coded: NDArray[np.bool_]
    columns: Columns

    @staticmethod
    def encode(data: Dataset, options: Options, jobs: int) -> "Features":
        x = with_infinities_nearby(data.x) if np.isinf(data.x).any() else data.x
        is_single = np.can_cast(x.dtype, np.float32)
        cells = np.ascontiguousarray(x, np.float32 if is_single else np.float64).ravel()
        if data.schema.n_features < LANES:
            cells = np.pad(cells, (0, LANES))
        is_categorical = data.schema.is_categorical()
        is_coded = is_categorical | (options.cuts == EXACT_CUTS)
        columns = no_columns()
        if is_coded.any():
            coded = x if is_coded.all() else x[:, is_coded]
            rows = np.arange(len(coded), dtype=np.int32)
            columns = encode_columns(coded, is_categorical[is_coded], rows, jobs, by_row_too=False)
        return Features(cells, is_categorical, is_coded, columns)


def _events(
    features: Features,
    is_signal: NDArray[np.bool_],
    weight: NDArray[np.float64],
    options: Options,
    jobs: int,
) -> state.Events:
    cells, is_categorical, is_coded, columns = features
    n_features, is_single = len(is_coded), cells.dtype == np.float32
    used = np.flatnonzero(weight).astype(np.int32)
    most_blocks = _MOST_GRID_CELLS // (n_features * max(1, options.cuts))
    if not most_blocks:
        raise OptionError(f"nCuts times the features may be {_MOST_GRID_CELLS:,} at most.")
    n_blocks = min(jobs, most_blocks, 1 + len(used) * n_features // _CELLS_PER_JOB)
    runs = np.array_split(used, n_blocks * _RUNS_PER_BLOCK)
    dealt = [np.concatenate(runs[block::n_blocks]) for block in range(n_blocks)]
    kind = state.IS_SIGNAL * is_signal + state.IS_NEGATIVE * (weight < 0)
    return state.Events(
        n_features=n_features,
        is_single=is_single,
        singles=cells if is_single else np.empty(0, np.float32),
        doubles=np.empty(0) if is_single else cells,
        is_categorical=is_categorical.view(np.uint8),
        columns=columns,
        column_of=np.where(is_coded, np.cumsum(is_coded) - 1, -1).astype(np.int32),
        n_used=len(used),
        used=np.concatenate(dealt),
        n_blocks=n_blocks,
        block_start=starts_of(np.array([len(block) for block in dealt])),
        kind=kind.astype(np.uint8),
        weight=weight,
    )


def _scan(x: NDArray[Any], used: NDArray[np.int32], jobs: int) -> tuple[NDArray[np.float64], bool]:
    """The root's extremes, and whether any value is missing."""

    def scan(block: slice) -> tuple[Any, Any, bool]:
        rows = x[used[block]]
        return np.fmin.reduce(rows), np.fmax.reduce(rows), bool(np.isnan(rows).any())

    parts = blocks(len(used), 1 + _CELLS_PER_SCAN // x.shape[1])
    lowest, highest, is_missing = zip(*map_threads(scan, parts, jobs), strict=True)
    extremes = np.zeros((2, max(x.shape[1], LANES)))
    extremes[:, : x.shape[1]] = np.fmin.reduce(lowest), np.fmax.reduce(highest)
    return extremes, any(is_missing)


def _rules(events: state.Events, options: Options) -> state.Rules:
    is_gradient, mean = options.method == "gradient", options.bagged_fraction
    return state.Rules(
        is_gradient=is_gradient,
        criterion=state.SQUARED_ERROR if is_gradient else _CRITERIA[options.separation],
        max_depth=options.max_depth,
        n_cuts=max(0, options.cuts),
        least_share=options.min_events / events.n_used or options.min_node_size / 100,
        rate=options.shrinkage if is_gradient else options.beta,
        purity_leaves=options.purity_leaves,
        inverts_negative=options.negative_weights == "inverse",
        seed=options.seed,
        is_bagged=options.bagged_boost,
        poisson=np.cumsum(
            [math.exp(-mean) * mean**n / math.factorial(n) for n in range(state.MOST_COPIES)]
        ),
    )


def _allocate(
    events: state.Events, rules: state.Rules, n_trees: int, data: Dataset
) -> state.Booster:
    n_rows, n_used, n_features = len(events.kind), events.n_used, events.n_features
    n_leaves = min(n_used, 2 ** min(rules.max_depth, 31), int(1.01 / max(rules.least_share, 1e-12)))
    n_leaves = max(n_leaves, 1)
    n_nodes, depth = 2 * n_leaves, min(rules.max_depth, n_leaves)
    n_categories = max(data.schema.category_counts())
    member_room = min(n_leaves * n_categories, depth * n_used)
    n_slots = rules.n_cuts + 2
    n_blocks, span_stride = events.n_blocks, 2 * (depth + 2) + STATE_STRIDE
    extremes_size = 2 * max(n_features, LANES)
    return state.Booster(
        events=events,
        rules=rules,
        job=state.Job(cell=floats(0), extremes=floats(0)),
        draft=new_draft(n_leaves, n_nodes, member_room),
        grown=new_grown(n_trees, n_leaves, n_leaves, member_room),
        task_states=np.zeros(STATE_STRIDE * n_blocks, np.int64),
        n_bands=-(-n_features // BAND_FEATURES),
        row_factor=np.ones(n_rows),
        cells=floats(4 * n_rows),
        squares=floats(n_rows),
        leaf=ints(n_rows),
        rows=ints(n_used),
        spare_rows=ints(n_used),
        node_cells=floats(4 * n_nodes),
        node_gain=floats(n_nodes),
        node_rank=floats(n_nodes),
        node_feature=ints(n_nodes),
        factors=np.ones(state.N_KINDS * n_nodes),
        stacked_extremes=floats(extremes_size * (depth + 2)),
        span_stride=span_stride,
        spans=np.zeros(span_stride * n_blocks, np.int64),
        histograms=floats(4 * n_slots * n_features * n_blocks),
        task_extremes=floats(2 * extremes_size * n_blocks),
        results=floats(state.RESULT_STRIDE * n_blocks),
        origin=floats(n_features),
        density=floats(n_features),
        first_place=np.arange(n_features + LANES, dtype=np.int32) * np.int32(n_slots) + np.int32(1),
        merit=floats(n_features),
        gain=floats(n_features),
        tmva_ranking=floats(n_features),
        goes_left=np.zeros(n_categories, np.uint8),
        tree_weight=floats(n_trees),
        most_weight=float(np.abs(events.weight).sum()),
    )


def _new_scratch(events: state.Events) -> state.Scratch:
    n_slots = 2 + int(np.diff(events.columns.value_start).max(initial=0))
    return state.Scratch(
        cell_places=ints(STRIP_ROWS * BAND_FEATURES),
        sides=ints(4 * STRIP_ROWS),
        inverse_weight=floats(n_slots),
        code_cells=floats(4 * n_slots),
        slots=floats(4 * n_slots),
        slot_code=ints(n_slots),
        spare_slots=floats(4 * n_slots),
        spare_code=ints(n_slots),
        score=floats(n_slots),
        sorter=new_sorter(n_slots),
    )
