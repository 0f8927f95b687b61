"""Work out what bags are drawn from, and what each row weighs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.schema import Schema
from rfcli.errors import OptionError
from rfcli.kernels.forest.sampling import redraw_bag
from rfcli.kernels.forest.state import Bagging
from rfcli.kernels.structs import PADDING
from rfcli.model.forest import Forest
from rfcli.notes import Option
from rfcli.parallel import blocks, map_threads
from rfcli.settings.options import Options


def training_weights(data: Dataset, options: Options) -> NDArray[np.float64] | None:
    """Row weights times class priors. None if all rows weigh the same."""
    weight, n_classes = data.weight, len(data.schema.classes)
    if weight is not None and options.negative_weights == "ignore":
        weight = np.maximum(weight, 0)
    if options.priors and data.schema.label_classes:
        weight = _balance_columns(data, options)
    elif options.priors and not n_classes:
        raise OptionError("Priors apply to classification only.")
    elif options.priors or options.balance_classes:
        weight = np.ones(len(data.y)) if weight is None else weight
        factors = np.ones(n_classes)
        if options.balances_priors or options.balance_classes:
            totals = np.bincount(data.y, weight, n_classes)
            factors = totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
        if options.priors and not isinstance(options.priors, str):
            if len(options.priors) != n_classes:
                raise OptionError(
                    f"There are {len(options.priors)} priors, but {n_classes} classes."
                )
            factors *= options.priors
        weight = weight * factors[data.y]
    if weight is None or options.priors == "balanced_subsample":  # bags differ where data does not
        return weight
    return None if weight.min() == weight.max() else weight


def weights_or_ones(data: Dataset, options: Options) -> NDArray[np.float64]:
    weight = training_weights(data, options)
    return np.ones(len(data.y)) if weight is None else weight


def _balance_columns(data: Dataset, options: Options) -> NDArray[np.float64]:
    """A row gets the product of its labels' factors."""
    if not options.balances_priors:
        raise OptionError("With several columns of labels, the priors can only be balanced.")
    weight = data.weight_or_ones.copy()
    for span in data.schema.label_spans:
        totals = data.weight_or_ones @ data.y[:, span]
        weight *= data.y[:, span] @ (totals[totals > 0].mean() / np.where(totals, totals, np.inf))
    return weight


def plan_bags(data: Dataset, options: Options, source_row: NDArray[np.int32]) -> Bagging:
    n_rows = len(data.y)
    has_weight = np.ones(n_rows, bool) if data.weight is None else data.weight > 0
    if data.group is None:
        unit = np.arange(np.count_nonzero(has_weight))
    else:
        unit = np.unique(data.group[has_weight], return_inverse=True)[1]
    sizes = np.array([unit.max() + 1])
    if options.stratify:
        if not data.schema.classes:
            raise OptionError(
                "Stratified bags apply to classification only, with one column of labels."
            )
        stratum = _commonest_class(unit, data.y[has_weight], len(data.schema.classes))
        unit = np.argsort(np.argsort(stratum, kind="stable"))[unit]
        sizes = np.unique(stratum, return_counts=True)[1]
    if options.sample_fraction * sizes.sum() >= 2**31:
        raise OptionError("A bag must have under 2^31 rows. Lower ", Option("sample_fraction"), ".")
    unit_of_source_row = np.full(n_rows + PADDING, sizes.sum(), np.int32)
    unit_of_source_row[:n_rows][has_weight] = unit
    return Bagging(
        with_replacement=options.bootstrap,
        n_strata=len(sizes),
        stratum_end=np.cumsum(sizes, dtype=np.int32),
        stratum_draws=np.maximum(1, np.rint(options.sample_fraction * sizes)).astype(np.int32),
        unit_of_row=unit_of_source_row[source_row],
        unit_of_source_row=unit_of_source_row,
    )


def _commonest_class(
    unit: NDArray[np.intp], labels: NDArray[np.int32], n_classes: int
) -> NDArray[np.intp]:
    """For each unit."""
    pairs, counts = np.unique(unit * n_classes + labels, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs // n_classes))]
    return pairs[np.unique(pairs // n_classes, return_index=True)[1]] % n_classes


def redraw_bags(data: Dataset, forest: Forest, jobs: int) -> NDArray[np.uint8]:
    """How often each tree drew each row, as (trees, rows)."""
    n_rows, options = len(data.y), forest.options
    draws = [(seed, tree) for seed, n_trees in forest.runs for tree in range(n_trees)]
    bagging = plan_bags(data, options, np.arange(n_rows, dtype=np.int32))
    copies = np.empty((options.trees, n_rows), np.uint8)

    def redraw(trees: slice) -> None:
        drawn = np.zeros(n_rows + 1, np.int32)
        for tree in range(trees.start, trees.stop):
            seed, number = draws[tree]
            redraw_bag(bagging, seed, number, drawn, n_rows, copies[tree])

    map_threads(redraw, blocks(options.trees, -(-options.trees // jobs)), jobs)
    return copies


def drawn_rows(has_weight: NDArray[np.bool_], options: Options) -> Iterator[NDArray[np.int32]]:
    """Each tree's rows, with repeats, for data without groups or strata."""
    n_rows, rows = len(has_weight), np.arange(len(has_weight), dtype=np.int32)
    data = Dataset(
        np.empty((0, 0)), np.empty((n_rows, 0)), Schema(0), has_weight.astype(np.float64)
    )
    bagging, drawn, copies = (
        plan_bags(data, options, rows),
        np.zeros(n_rows + 1, np.int32),
        np.empty(n_rows, np.uint8),
    )
    for tree in range(options.trees):
        redraw_bag(bagging, options.seed, tree, drawn, n_rows, copies)
        yield rows.repeat(copies)


def as_bits(copies: NDArray[np.uint8 | np.bool_]) -> NDArray[np.uint8]:
    """Bags in the form that the grower gives, and the predictor takes."""
    return np.packbits(copies, axis=1, bitorder="little")
