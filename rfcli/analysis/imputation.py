"""Fill in missing values from each row's neighbours in a forest."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.analysis.proximity import Proximities
from rfcli.data.dataset import Dataset, with_infinities_nearby
from rfcli.data.filling import fill_column
from rfcli.data.matching import Matcher
from rfcli.data.totals import without_totals
from rfcli.errors import OptionError
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import Study
from rfcli.kernels.analysis.proximity import Neighbours, fill_row
from rfcli.settings.options import Options
from rfcli.settings.reading import Reading
from rfcli.tables.columns import Column
from rfcli.tables.matrix import dense
from rfcli.tables.table import Table
from rfcli.training.forest.stages import train_forest
from rfcli.training.workers import Workers

# A larger leaf is sampled evenly, so that the time stays linear in the rows.
_MOST_PER_LEAF = 200


def impute_table(
    table: Table, data: Dataset, reading: Reading, options: Options, rounds: int, jobs: int
) -> Result:
    """`data` is what training has made of `table`."""
    schema = data.schema
    before = data.x
    if data.row_numbers is not None:
        before = Matcher(schema, reading).features(without_totals(table, reading))
    before = dense(before, "Imputation")
    after, columns = _impute(data, before, options, rounds, jobs), list(table.columns)
    filled = {}
    for place, feature in enumerate(schema.features):
        index = table.names.places[feature.name]
        columns[index] = fill_column(columns[index], feature, before[:, place], after[:, place])
        if count := int(np.isnan(before[:, place]).sum() - np.isnan(after[:, place]).sum()):
            filled[feature.name] = count
    arrow = dict(zip(table.names.all, columns, strict=True))
    details = {
        "arrow": arrow,
        "has_header": table.names.are_given or bool(table.task),
        "separator": ";" if any(f.decimal == "," for f in schema.features) else ",",
        "x": after,
        "before": before,
        "schema": schema,
    }
    arrays = {name: _as_array(column) for name, column in arrow.items()}
    return Result("impute", {"rows": len(table), "filled": filled}, arrays, details)


def _as_array(column: Column) -> NDArray[Any]:
    has_zone = getattr(column.type, "tz", None)  # which NumPy's dates lack
    return (
        np.array(column.to_pylist(), object) if has_zone else column.to_numpy(zero_copy_only=False)
    )


def _impute(
    data: Dataset, all_x: NDArray[Any], options: Options, rounds: int, jobs: int
) -> NDArray[np.float64]:
    """`all_x` has the rows without a target too. They have no weight, and no class to prefer."""
    if not options.has_out_of_bag or options.holdout:
        raise OptionError("Imputation needs a random forest with out-of-bag rows, and no holdout.")
    x, rows = np.ascontiguousarray(with_infinities_nearby(all_x)), data.numbers
    nearest = np.minimum(np.searchsorted(rows, np.arange(len(x))), len(rows) - 1)
    has_target = rows[nearest] == np.arange(len(x))
    weight = data.weight_or_ones[nearest] * has_target
    labels = np.where(has_target, data.y[nearest] if data.schema.classes else 0, -1).astype(
        np.int32
    )
    n_categories = np.array(data.schema.category_counts(), np.int32)
    filled = _rough_fill(x, labels, n_categories)
    incomplete = np.flatnonzero(np.isnan(x).any(axis=1))
    group = None if data.group is None else data.group[nearest]
    current = dataclasses.replace(
        data, x=filled, y=data.y[nearest], weight=weight, group=group, row_numbers=None, time=None
    )

    def fill(job: Neighbours, block: slice) -> None:
        job, votes = dataclasses.replace(job, labels=labels), np.zeros(1 + n_categories.max())
        for row in incomplete[block].tolist():
            fill_row(job, row, _MOST_PER_LEAF, x, x.shape[1], n_categories, votes, filled[row])

    for _ in range(rounds if len(incomplete) else 0):
        forest = train_forest(current, options, jobs, Workers()).forest
        Proximities(Study(forest, current, "out-of-bag", jobs), "gap").in_blocks(
            fill, len(incomplete)
        )
    return np.where(np.isinf(all_x), all_x, filled)


def _rough_fill(
    x: NDArray[np.float64], labels: NDArray[np.int32], n_categories: NDArray[np.int32]
) -> NDArray[np.float64]:
    """The upper median or the mode of the row's class or, where that has none, of all rows."""

    def typical(values: NDArray[np.float64], is_category: bool) -> float:
        if not len(known := values[~np.isnan(values)]):
            return np.nan
        if is_category:
            return float(np.bincount(known.astype(np.intp)).argmax())
        return float(np.partition(known, len(known) // 2)[len(known) // 2])

    filled = x.copy()
    by_class = [np.flatnonzero(labels == c) for c in np.unique(labels[labels >= 0])]
    for feature in np.flatnonzero(np.isnan(x).any(axis=0)):
        for rows in *by_class, np.arange(len(x)):
            missing = rows[np.isnan(filled[rows, feature])]
            filled[missing, feature] = typical(x[rows, feature], n_categories[feature] > 0)
    return filled
