"""The memory and the threads with which boosted trees grow."""

import contextlib
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import DataError
from rfcli.kernels.boosting import state
from rfcli.kernels.runtime.buffers import floats, ints
from rfcli.kernels.runtime.workers import DISMISSED, STATE_STRIDE
from rfcli.model.forest import Forest
from rfcli.model.trees import Trees
from rfcli.notes import Option
from rfcli.parallel import memory_limit
from rfcli.prediction.answers import Answerer
from rfcli.tables.matrix import stored_values
from rfcli.training.boosting.bins import BinnedFeatures
from rfcli.training.boosting.grid import GridFeatures, most_threads
from rfcli.training.boosting.plan import Plan
from rfcli.training.drafts import copy_trees, new_draft, new_grown

type Features = BinnedFeatures | GridFeatures

# Ctrl-C waits for a call to the kernel, so one has at most about this many cells times trees.
_WORK_PER_CALL = 1 << 26
_MOST_TREES_PER_CALL = 200
_WORK_PER_NODE = 16  # which also bounds the room that a call needs for its trees
# Each block gets several runs, so that it has its share of every part of a sorted file.
_RUNS_PER_BLOCK = 8
# A thread needs about this many cells of the data to earn its keep.
_CELLS_PER_JOB = 1 << 14
# About what a run takes beside the data.
_BYTES_PER_ROW, _BYTES_PER_OUTPUT, _BYTES_PER_CELL = 50, 8, 2


def encode_features(plan: Plan, jobs: int) -> Features:
    data, options = plan.data, plan.options
    per_row = _BYTES_PER_ROW + _BYTES_PER_OUTPUT * plan.n_outputs
    needed = data.x.nbytes + _BYTES_PER_CELL * stored_values(data.x).size + len(data.y) * per_row
    if needed > (limit := memory_limit()):
        raise DataError(
            f"Boosting these {len(data.y):,} rows needs about {needed / 1e9:.1f} GB on one machine,"
            f" and this one has {limit / 1e9:.1f} GB. Use fewer rows or features, or a random"
            " forest with ",
            Option("partitioned", True),
            ".",
        )
    if options.uses_bins:
        return BinnedFeatures.encode(data, options.bins, jobs)
    return GridFeatures.encode(data, options, jobs)


class TreesSoFar(NamedTuple):
    """A run's trees so far."""

    batches: list[Trees]
    tree_weights: list[NDArray[np.float64]]
    ranking_sums: NDArray[np.float64] | None  # unless the run began from a model without them


class BoostingRun(contextlib.AbstractContextManager["BoostingRun"]):
    """One run of boosting. Its threads wait for work while the context lasts."""

    def __init__(
        self, plan: Plan, features: Features, jobs: int, begun: Forest | None = None
    ) -> None:
        options, (n_rows, n_features) = plan.options, plan.data.x.shape
        self.n_trees, self.ending, self._knows_ranking = 0, state.GOING, True
        self._batches: list[Trees] = []
        self._tree_weights: list[NDArray[np.float64]] = []
        n_blocks = min(jobs, 1 + n_rows * n_features // _CELLS_PER_JOB)
        if isinstance(features, GridFeatures):
            n_blocks = min(n_blocks, most_threads(n_features, options))
        rules = _rules(plan)
        n_leaves = min(n_rows, 2 ** min(options.max_depth, 31))
        depth = min(options.max_depth, n_leaves)
        # A subset is the smaller side, which a row can be on only so often.
        most_smaller = min(depth, (state.MOST_COPIES * n_rows).bit_length())
        member_room = min(n_leaves * max(plan.data.schema.category_counts()), most_smaller * n_rows)
        work = max(n_rows * n_features, _WORK_PER_NODE * (n_leaves + member_room))
        self._per_call = max(1, min(_MOST_TREES_PER_CALL, _WORK_PER_CALL // work))
        self._state = _allocate(
            plan, rules, _rows(plan, n_blocks), n_leaves, member_room, self._per_call
        )
        self._new_kernel = features.new_search(self._state, depth, options, jobs)
        if begun and plan.loss:  # AdaBoost's weights are not in its model, so it starts again
            self._resume(begun, Answerer(begun).predictor.sums(plan.data.x, jobs))

    def __enter__(self) -> BoostingRun:
        self._kernel, n_threads = self._new_kernel(), self._state.rows.n_blocks
        self._kernel(0, 0, 0)  # compiles here, where Ctrl-C stops it
        self._pool = ThreadPoolExecutor(n_threads)
        try:
            self._threads = [self._pool.submit(self._help, t) for t in range(1, n_threads)]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._state.task_states[DISMISSED] = 1
        self._pool.shutdown()

    def grow_to(self, n_rounds: int, on_trees: Callable[[int], None] | None = None) -> Trees:
        """Return the new trees. There are fewer if boosting ends."""
        booster, first, n_outputs = self._state, len(self._batches), self._state.rows.n_outputs
        while self.ending == state.GOING and self.n_trees < n_rounds * n_outputs:
            n_new = min(n_rounds * n_outputs - self.n_trees, self._per_call)
            self.ending, *sizes = self._kernel(0, self.n_trees, n_new)
            for thread in self._threads if booster.task_states[DISMISSED] else ():
                thread.result()
            self._batches.append(trees := copy_trees(booster.grown, sizes))
            self._tree_weights.append(booster.tree_weight[: len(trees)].copy())
            self.n_trees += len(trees)
            if on_trees:
                on_trees(self.n_trees // n_outputs)
        return Trees.join(self._batches[first:] or [copy_trees(booster.grown, [0] * 6)])

    def grown(self) -> TreesSoFar:
        sums = np.array([self._state.gain, self._state.tmva_ranking])
        return TreesSoFar(
            self._batches[:], self._tree_weights[:], sums if self._knows_ranking else None
        )

    def _help(self, thread: int) -> None:
        try:
            self._new_kernel()(thread, 0, 0)
        finally:  # after a failure, the main thread must not wait for this thread's task
            self._state.task_states[DISMISSED] = 1

    def _resume(self, begun: Forest, scores: NDArray[np.float64]) -> None:
        assert begun.boosting
        self.n_trees, sums = len(begun.trees), begun.boosting.ranking_sums
        self._batches, self._tree_weights = [begun.trees], [np.ones(self.n_trees)]
        _by_output(self._state.scores, self._state.rows)[:] = scores.T
        self._knows_ranking = sums is not None
        if sums is not None:
            self._state.gain[:], self._state.tmva_ranking[:] = sums


def _by_output(values: NDArray[np.float64], rows: state.Rows) -> NDArray[np.float64]:
    return values[: rows.n_outputs * rows.stride].reshape(rows.n_outputs, -1)[:, : rows.n_rows]


def _rules(plan: Plan) -> state.Rules:
    options, mean, copies = plan.options, plan.options.bagged_fraction, range(state.MOST_COPIES)
    least_rows = max(1, options.min_samples_leaf)
    if options.uses_bins:  # a row is drawn once or not at all
        chances = [1 - mean] + [1.0] * (state.MOST_COPIES - 1)
        share = options.min_node_size / 100 * (mean if options.bagged_boost else 1)
        least_rows = max(least_rows, options.min_events or math.ceil(share * plan.n_used - 1e-9))
    else:  # as in TMVA, a Poisson number of times
        chances = [math.exp(-mean) * mean**n / math.factorial(n) for n in copies]
    return state.Rules(
        loss=plan.loss.code if plan.loss else state.EXPONENTIAL,
        max_depth=options.max_depth,
        rate=options.shrinkage if plan.loss else options.beta,
        # A row's curvature is its predicted mean there, and L2 is to count in rows.
        l2=options.l2
        * (np.exp(plan.start) if options.loss == "poisson" else np.ones(plan.n_outputs)),
        least_rows=least_rows,
        n_drawn=plan.data.schema.n_features
        if options.split_variables < 0
        else options.split_variables,
        is_poisson_draw=options.variable_draw == "poisson",
        split_noise=max(0.0, options.split_noise),
        is_monotone=bool(plan.direction.any()),
        direction=plan.direction,
        quantile=plan.truth.quantile,
        inverts_negative=options.negative_weights == "inverse",
        seed=options.seed,
        is_bagged=options.bagged_boost,
        copy_chances=np.cumsum(chances),
    )


def _rows(plan: Plan, n_blocks: int) -> state.Rows:
    y, weight, n_outputs, _ = plan.truth
    n_rows, is_classes, own = len(y), y.ndim == 1, plan.data.weight
    n_chunks = -(-n_rows // state.CHUNK_ROWS)
    stride, is_weighted = -(-n_rows // 8) * 8, not (weight == 1).all()
    if own is not None:
        rounder = 3.0 * 2.0 ** math.frexp(np.abs(own).sum())[1]
        own = np.where(weight, own + rounder - rounder, 0.0)
    rows = state.Rows(
        n_rows=n_rows,
        stride=stride,
        n_outputs=n_outputs,
        labels=ints(stride * is_classes),
        targets=floats(0 if is_classes else stride * n_outputs),
        is_weighted=is_weighted,
        weight=floats(stride * is_weighted),
        has_own_weights=own is not None,
        own_weight=np.empty(0) if own is None else own,
        n_blocks=n_blocks,
        run_rows=state.CHUNK_ROWS * max(1, n_chunks // (n_blocks * _RUNS_PER_BLOCK)),
    )
    (rows.labels[:n_rows] if is_classes else _by_output(rows.targets, rows))[:] = y.T
    if is_weighted:
        rows.weight[:n_rows] = weight
    return rows


def _allocate(
    plan: Plan, rules: state.Rules, rows: state.Rows, n_leaves: int, member_room: int, n_trees: int
) -> state.Booster:
    schema, n_rows, n_nodes = plan.data.schema, rows.n_rows, 2 * n_leaves + 8
    n_pairs = n_rows * (rules.loss in (state.HUBER, state.QUANTILE))
    n_pairs *= state.MOST_COPIES if rules.is_bagged and not plan.options.uses_bins else 1
    per_node = "gradient", "curvature", "gain", "rank", "value", "lowest", "highest", "step"
    booster = state.Booster(
        rules=rules,
        rows=rows,
        n_features=schema.n_features,
        is_categorical=schema.is_categorical().view(np.uint8),
        draft=new_draft(n_leaves, n_nodes, member_room),
        grown=new_grown(n_trees, n_leaves, n_leaves, member_room),
        quantiles=state.Quantiles(
            pairs=floats(2 * n_pairs),
            spare_pairs=floats(4 * n_pairs),
            leaf_end=np.zeros(n_nodes, np.int64),
        ),
        task_states=np.zeros(STATE_STRIDE * rows.n_blocks, np.int64),
        scores=floats(rows.stride * rows.n_outputs),
        gradients=floats(2 * rows.stride * (rules.loss != state.EXPONENTIAL)),
        softmax_shift=floats(rows.stride * (rules.loss == state.SOFTMAX)),
        softmax_scale=floats(rows.stride * (rules.loss == state.SOFTMAX)),
        leaf=ints(n_rows),
        chunk_figures=floats(state.N_FIGURES * (n_rows // state.CHUNK_ROWS + 1)),
        figures=floats(state.N_FIGURES),
        **{f"node_{name}": floats(n_nodes) for name in per_node},  # type: ignore[arg-type]
        node_feature=ints(n_nodes),
        node_room=n_nodes,
        block_weights=floats(n_nodes * rows.n_blocks),
        gain=np.zeros(schema.n_features),
        tmva_ranking=np.zeros(schema.n_features),
        start=plan.start,
        tree_weight=floats(n_trees),
    )
    _by_output(booster.scores, rows)[:] = plan.start[:, None]
    return booster
