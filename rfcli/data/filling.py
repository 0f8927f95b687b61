"""Write numbers back in their columns' own terms."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.cells import is_text, native_kind
from rfcli.data.schema import Feature, Layout
from rfcli.data.spelling import label_text
from rfcli.data.table import Column


def spell_values(feature: Feature, values: NDArray[np.float64]) -> NDArray[Any]:
    """Numbers as they are. Categories, dates and times as text, and None where missing."""
    if feature.kind == "number":
        return values
    known, spelt = values[~np.isnan(values)], np.full(len(values), None, object)
    if feature.categories:
        words = np.array(feature.categories, object)[known.astype(np.intp)]
    else:
        moments = np.datetime_as_string(np.rint(known).astype("datetime64[s]")).tolist()
        is_date = feature.kind == "date"
        words = np.array(
            [m.removesuffix("T00:00:00") if is_date else m[-8:] for m in moments], object
        )
    spelt[~np.isnan(values)] = words
    return spelt


def fill_column(
    column: Column,
    feature: Feature,
    layout: Layout,
    before: NDArray[Any],
    after: NDArray[np.float64],
) -> Column:
    """Put `after` where `before` is missing. Other cells, and any further rows, are kept."""
    is_filled = np.zeros(len(column), bool)
    is_filled[: len(before)] = np.isnan(before) & ~np.isnan(after)
    values, kind = after[is_filled[: len(after)]], column.type
    if not len(values):
        return column
    if feature.categories:  # a cell of that category, whatever its type
        places, first = np.unique(before, return_index=True)
        rows = np.arange(len(column))
        rows[is_filled] = first[np.searchsorted(places, values)]
        return column.take(rows)
    if feature.kind == "date" and not (before[~np.isnan(before)] % 86400).any():
        values = np.rint(values / 86400) * 86400
    if is_text(column):
        spelt = spell_values(feature, values).tolist()
        if feature.kind == "number":
            spelt = [_spell_number(value, feature, layout) for value in spelt]
        new = pa.array(spelt, kind)
    elif pa.types.is_temporal(kind):
        steps = pa.array(np.rint(values * 1e6).astype(np.int64))
        in_full = {"date": pa.timestamp("us"), "time": pa.time64("us"), "number": pa.duration("us")}
        new = steps.cast(in_full[str(native_kind(column))]).cast(kind, safe=False)
    else:
        new = pa.array(np.rint(values) if pa.types.is_integer(kind) else values).cast(
            kind, safe=False
        )
    return pc.replace_with_mask(column, pa.array(is_filled), new)


def _spell_number(value: float, feature: Feature, layout: Layout) -> str:
    text = label_text(float(f"{value:.12g}" if abs(value) >= 1e4 else f"{value:.6g}"))
    return f"{text.replace('.', layout.decimal or '.')} {feature.unit}".rstrip()
