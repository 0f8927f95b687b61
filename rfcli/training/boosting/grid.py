"""Set up the search that lays a grid in each node, or tries every cut."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset, with_infinities_nearby
from rfcli.errors import OptionError
from rfcli.kernels.boosting.grid import state
from rfcli.kernels.boosting.grid.grow import boost_on_grid
from rfcli.kernels.boosting.grid.rows import BAND_FEATURES, LANES, STRIP_ROWS
from rfcli.kernels.boosting.state import EXPONENTIAL, Booster
from rfcli.kernels.runtime.buffers import codes, floats, ints, singles_or_doubles
from rfcli.kernels.runtime.workers import STATE_STRIDE
from rfcli.kernels.structs import Columns
from rfcli.parallel import blocks, map_threads, starts_of
from rfcli.settings.options import EXACT_CUTS, Options
from rfcli.tables.matrix import dense
from rfcli.training.drafts import new_sorter
from rfcli.training.encoding import encode_columns, no_columns

_MOST_GRID_CELLS = 1 << 26  # in all threads together
_CELLS_PER_SCAN = 1 << 20
_CRITERIA = {
    "misclassification": state.MISCLASSIFICATION,
    "gini": state.GINI,
    "entropy": state.ENTROPY,
}


class GridFeatures(NamedTuple):
    """The features in the form that this search reads, which any number of runs can share."""

    cells: NDArray[Any]  # row after row
    is_coded: NDArray[np.bool_]
    columns: Columns
    n_categories: int  # the most that a feature has
    saw_missing: bool

    @staticmethod
    def encode(data: Dataset, options: Options, jobs: int) -> GridFeatures:
        x = dense(data.x, "Unlike gradient boosting on bins, AdaBoost's and TMVA's search")
        x = with_infinities_nearby(x) if np.isinf(x).any() else x
        singles, doubles, is_single = singles_or_doubles(x)
        cells: NDArray[Any] = (singles if is_single else doubles).ravel()
        if data.schema.n_features < LANES:
            cells = np.pad(cells, (0, LANES))
        is_categorical = data.schema.is_categorical()
        is_coded = is_categorical | (options.cuts == EXACT_CUTS)
        columns = no_columns()
        if is_coded.any():
            coded = x if is_coded.all() else x[:, is_coded]
            rows = np.arange(len(coded), dtype=np.int32)
            columns = encode_columns(coded, is_categorical[is_coded], rows, jobs, by_row_too=False)
        n_categories = max(data.schema.category_counts())
        return GridFeatures(cells, is_coded, columns, n_categories, bool(np.isnan(x.max())))

    def new_search(
        self, booster: Booster, depth: int, options: Options, jobs: int
    ) -> Callable[[], Any]:
        """A function that gives a thread the kernel, with scratch of its own."""
        events, is_gradient = self._events(booster, jobs), booster.rules.loss != EXPONENTIAL
        n_rows, n_features, n_nodes = booster.rows.n_rows, booster.n_features, booster.node_room
        n_slots, n_blocks = max(0, options.cuts) + 2, events.n_blocks
        span_stride, extremes_size = 2 * (depth + 2) + STATE_STRIDE, 2 * max(n_features, LANES)
        weight = booster.rows.weight
        grid = state.Grid(
            booster=booster,
            events=events,
            job=state.Job(cell=floats(0), extremes=floats(0)),
            is_gradient=is_gradient,
            criterion=state.SQUARED_ERROR if is_gradient else _CRITERIA[options.separation],
            n_cuts=n_slots - 2,
            least_share=options.min_events / events.n_used or options.min_node_size / 100,
            purity_leaves=options.purity_leaves,
            n_bands=-(-n_features // BAND_FEATURES),
            row_factor=np.ones(0 if is_gradient else n_rows),
            cells=floats(4 * n_rows),
            squares=floats(n_rows),
            rows=ints(events.n_used),
            spare_rows=ints(events.n_used),
            node_cells=floats(4 * n_nodes),
            factors=np.ones(state.N_KINDS * n_nodes),
            stacked_extremes=floats(extremes_size * (depth + 2)),
            span_stride=span_stride,
            spans=np.zeros(span_stride * n_blocks, np.int64),
            histograms=floats(4 * n_slots * n_features * n_blocks),
            task_extremes=floats(2 * extremes_size * n_blocks),
            results=floats(state.RESULT_STRIDE * n_blocks),
            origin=floats(n_features),
            density=floats(n_features),
            first_place=(np.arange(n_features + LANES) * n_slots + 1).astype(np.int32),
            merit=floats(n_features),
            is_drawn=codes(n_features),
            goes_left=codes(self.n_categories),
            most_weight=float(np.abs(weight).sum() if booster.rows.is_weighted else n_rows),
        )
        return lambda: functools.partial(boost_on_grid, grid, self._new_scratch())

    def _new_scratch(self) -> state.GridScratch:
        n_slots = 2 + int(self.columns.n_values.max(initial=0))
        return state.GridScratch(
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

    def _events(self, booster: Booster, jobs: int) -> state.Events:
        rows, cells, n_features = booster.rows, self.cells, booster.n_features
        weight = rows.weight[: rows.n_rows] if rows.is_weighted else np.ones(rows.n_rows)
        used, is_single = np.flatnonzero(weight).astype(np.int32), cells.dtype == np.float32
        block_of = used // rows.run_rows % rows.n_blocks
        kind = state.IS_NEGATIVE * (weight < 0)
        if booster.rules.loss == EXPONENTIAL:
            kind += state.IS_SIGNAL * rows.labels[: rows.n_rows]
        x = cells[: rows.n_rows * n_features].reshape(-1, n_features)
        return state.Events(
            n_features=n_features,
            is_single=is_single,
            singles=cells if is_single else np.empty(0, np.float32),
            doubles=np.empty(0) if is_single else cells,
            columns=self.columns,
            column_of=np.where(self.is_coded, np.cumsum(self.is_coded) - 1, -1).astype(np.int32),
            n_used=len(used),
            used=used[np.argsort(block_of.astype(np.uint16), kind="stable")],
            n_blocks=rows.n_blocks,
            block_start=starts_of(np.bincount(block_of, minlength=rows.n_blocks)),
            kind=kind.astype(np.uint8),
            root_extremes=_extremes(x, used, jobs),
        )


def most_threads(n_features: int, options: Options) -> int:
    """Each has a histogram of its own."""
    if not (most := _MOST_GRID_CELLS // (n_features * max(1, options.cuts))):
        raise OptionError(f"nCuts times the features may be {_MOST_GRID_CELLS:,} at most.")
    return most


def _extremes(x: NDArray[Any], used: NDArray[np.int32], jobs: int) -> NDArray[np.float64]:
    def scan(block: slice) -> tuple[Any, Any]:
        rows = x[used[block]]
        return np.fmin.reduce(rows), np.fmax.reduce(rows)

    parts = blocks(len(used), 1 + _CELLS_PER_SCAN // x.shape[1])
    lowest, highest = zip(*map_threads(scan, parts, jobs), strict=True)
    extremes = np.zeros((2, max(x.shape[1], LANES)))
    extremes[:, : x.shape[1]] = np.fmin.reduce(lowest), np.fmax.reduce(highest)
    return extremes
