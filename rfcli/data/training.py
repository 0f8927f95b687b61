"""Make a data set and its schema from a training table: which columns are features, and how."""

import dataclasses
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rfcli.data.assembling import MatrixBuilder
from rfcli.data.conventions import DATE_ORDERS, DECIMAL_MARKS
from rfcli.data.dataset import Dataset, check_size
from rfcli.data.inference import Inference, Learned, is_free_text
from rfcli.data.roles import (
    ROWS_TO_JUDGE,
    Roles,
    columns_of,
    find_targets,
    learn_answers,
    learn_times,
    row_fields,
    rows_cut,
    rows_without_answer,
    source_rows,
)
from rfcli.data.schema import Definition, Feature, Layout
from rfcli.data.totals import without_totals
from rfcli.errors import DataError
from rfcli.notes import ColumnCounts, ColumnsLeftOut, FeaturesNote, Note, Option, TargetNote, listed
from rfcli.settings.options import TaskName
from rfcli.settings.reading import Reading
from rfcli.tables.cells import Cells
from rfcli.tables.columns import Column, as_floats
from rfcli.tables.limits import MAX_CATEGORIES
from rfcli.tables.matrix import Matrix
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.table import SAMPLE_FACTOR, Table

# Distinct whole numbers under such a name are ids. The last two are pandas' for its index.
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid)$|^(index|unnamed: 0)$)|[a-z]I[dD]$|^[CPSU]ID$")
# Under such a name, they are ids if they count the rows.
_COUNTER_NAME = re.compile(
    r"#|((row|record|obs|case|serial|s|sl|sr)\W?_? ?(no|nr|num|number|names)?|order|no|nr|idx)\.?",
    re.IGNORECASE,
)


def from_table(table: Table, reading: Reading, task: TaskName | None) -> Dataset:
    """The table has the targets too."""
    names = table.names
    targets = find_targets(table, reading)
    table = without_totals(table, reading)
    if not (len(table) or rows_cut(table)):
        raise names.error(" has no rows of data.")
    roles = Roles(
        columns_of(table, targets),
        columns_of(table, [*table.weights, *names.find(reading.weight)]),
        columns_of(table, names.find(reading.group)),
        columns_of(table, names.find(reading.time)),
    )
    if any(cells.index in targets for cells in roles.weights):
        raise DataError(f"{table.source}: the target cannot also be the weight.")
    task = task or (table.task if targets == list(table.targets) else None)
    return _learn(table, roles, reading, task, judges_columns=True)


def from_parts(
    x: Table | Matrix,
    y: Any,
    weight: Any,
    group: Any,
    reading: Reading,
    task: TaskName | None,
) -> Dataset:
    """Every column of `x` is a feature, unless `reading` gives it another role."""
    roles = Roles.given(y, weight, group, x)
    if isinstance(x, Table):
        roles.weights.extend(columns_of(x, x.names.find(reading.weight)))
        roles.groups.extend(columns_of(x, x.names.find(reading.group)))
        roles = roles._replace(times=columns_of(x, x.names.find(reading.time)))
    return _learn(x, roles, reading, task, judges_columns=False)


def _learn(
    table: Table | Matrix,
    roles: Roles,
    reading: Reading,
    task: TaskName | None,
    judges_columns: bool,
) -> Dataset:
    answers, targets = learn_answers(roles.targets, reading, task)
    has_answer, target_table = answers.has_answer, roles.targets[0].table
    notes = rows_cut(table, even_if_none=bool(reading.cut)) + rows_without_answer(
        target_table, has_answer
    )
    kept = roles.rows(has_answer)
    weights = [Inference(c.table, reading).numbers(c, is_strict=True) for c in kept.weights]
    times = learn_times(kept.times, reading)
    fields = row_fields(kept, [w.numbers for w in weights], [t.numbers for t in times], reading)
    if not isinstance(table, Table):
        return answers.dataset(
            table if has_answer.all() else table[has_answer], None, notes, **fields
        )

    names = table.names
    spectators, fold = (
        names.find(reading.spectator),
        names.find([reading.fold_by] if reading.fold_by else []),
    )
    if len(fold) > 1:
        raise DataError(Option("fold_by"), " takes one column or expression.")
    suspects = _no_features(table, roles, spectators, fold)
    rows = dataclasses.replace(table.rows(has_answer), suspects=table.suspects | suspects)
    x, features, about_features = _learn_features(rows, reading, roles, judges_columns, fold)
    fields["row_numbers"] = source_rows(table, has_answer)
    fields["spectators"] = {names.all[place]: rows.columns[place] for place in spectators}
    markers = Inference(table, reading).markers
    layout = Layout(
        features,
        # A later table can have only those columns that have names.
        targets=targets if target_table.names.are_given or judges_columns else (),
        weights=tuple(
            w.feature
            for w, c in zip(weights, roles.weights, strict=False)
            if c.table is table and c.name != SAMPLE_FACTOR
        ),
        groups=tuple(cells.name for cells in roles.groups if cells.table is table),
        times=tuple(time.feature for time in times),
        is_named=table.names.are_given,
        columns=tuple(names.own),
        mixes_conventions=any(
            table.conventions >= {*pair} for pair in (DECIMAL_MARKS, DATE_ORDERS)
        ),
        missing=markers.given,
        not_missing=markers.kept,
        percent=reading.percent,
        time_zone=reading.time_zone,
        exact_spelling=reading.exact_spelling,
        spectators=tuple(fields["spectators"]),
        large_spectators=tuple(names.all[i] for i in spectators if _is_large(Cells(rows, i))),
        cut=tuple(reading.cut),
        has_fold=bool(fold),
    )
    layout = _with_definitions(layout, table)
    counts = (
        np.bincount(answers.y, minlength=len(answers.classes)).tolist() if answers.classes else []
    )
    target = TargetNote(
        tuple(f.name for f in targets),
        tuple(zip(map(str, answers.classes), counts, strict=False)),
        bool(answers.label_classes),
    )
    about_rows = *table.names.notes, *table.notes, *notes
    *kinds, left_out = about_features
    return answers.dataset(
        x, layout, [target, *kinds, *about_rows, *[left_out] * bool(left_out.reasons)], **fields
    )


def _no_features(
    table: Table, roles: Roles, spectators: list[int], fold: list[int]
) -> dict[str, str]:
    """As `Table.suspects`: the columns that would give the target away, or that serve a role."""
    names, uses = table.names.all, table.derivation.uses if table.derivation else {}
    targets, weights = (
        [cells.name for cells in role if cells.table.names is table.names] for role in roles[:2]
    )
    found = dict.fromkeys((names[place] for place in spectators), "a spectator")
    for role, own in ("fold", [names[i] for i in fold]), ("weight", weights), ("target", targets):
        found |= {
            used: f"the {role} is made from it" for name in own for used in uses.get(name, ())
        }
    of_target = {*targets, *(used for name in targets for used in uses.get(name, ()))}
    if any({names[i], *uses.get(names[i], ())} & of_target for i in fold):
        raise DataError(Option("fold_by"), " cannot use the target, which new rows will lack.")
    found |= {name: "made from the weight" for name in uses if uses[name] & {*weights}}
    return found | {name: "made from the target" for name in uses if uses[name] & of_target}


def _with_definitions(layout: Layout, table: Table) -> Layout:
    """Only those that later data will need."""
    if table.derivation is None:
        return layout
    expressions, uses, inputs, _ = table.derivation
    needed = {*(f.name for f in layout.features), *layout.roles, *layout.spectators, *layout.cut}
    needed |= {used for name in needed for used in uses.get(name, ())}
    return dataclasses.replace(
        layout,
        definitions=tuple(Definition(*each) for each in expressions.items() if each[0] in needed),
        inputs=tuple(feature for name, feature in inputs.items() if name in needed),
    )


def _learn_features(
    table: Table, reading: Reading, roles: Roles, judges_columns: bool, fold: list[int]
) -> tuple[Matrix, tuple[Feature, ...], list[Any]]:
    """The notes are one for each kind of feature, and then one on the columns left out.

    A `fold` becomes the last feature, which chooses the model and which no tree sees.
    """
    names, inference = table.names, Inference(table, reading)
    chosen, ignored = names.find(reading.features), set(names.find(reading.ignore))
    categorical, numeric = set(names.find(reading.categorical)), set(names.find(reading.numeric))
    named = set(names.find(reading.features, by_pattern=False))
    # As in TMVA, a weight may be a feature too, if it is named as one.
    weights = [cells for cells in roles.weights if cells.index not in named]
    reserved = {*roles._replace(weights=weights).places_in(table), *fold}
    if clash := sorted(reserved & named):
        raise DataError(f"{listed([names.all[i] for i in clash])} cannot also be a feature.")
    if clash := sorted(categorical & numeric):
        raise DataError(
            f"{listed([names.all[i] for i in clash])} cannot be categories and numbers."
        )
    places = [i for i in chosen or range(len(names.all)) if i not in reserved and i not in ignored]
    forced = categorical | numeric
    left_out = {
        names.all[i]: table.suspects[names.all[i]]
        for i in places
        if names.all[i] in table.suspects and i not in named and i not in forced
    }
    places = [i for i in places if names.all[i] not in left_out]
    judges_columns = judges_columns and not chosen and len(places) > 1
    is_single = not isinstance(table.columns, SparseColumns) and all(
        _fits_float32(table.columns[i]) for i in (*places, *fold)
    )
    x = MatrixBuilder(table, reading, len(places) + len(fold), is_single)
    features: list[Feature] = []
    counts: dict[str, list[ColumnCounts]] = {}
    for place in places:
        name, is_judged = names.all[place], judges_columns and place not in forced
        if (
            x.is_stored(place)
            and place not in categorical
            and not (reading.missing or reading.not_missing)
        ):
            n_missing = x.n_missing[place]
            if not (is_judged and (n_missing == len(table) or _may_be_row_id(name))):
                x.copy_stored(place)
                features.append(x.stored_feature(name, place))
                counts.setdefault("number", []).append(ColumnCounts(name, 0, n_missing))
                continue
        cells = Cells(table, place)
        if cells.type == "other" and is_judged:
            left_out[cells.name] = f"holds {cells.column.type}"
            continue
        learn = inference.forced_values if place in numeric else inference.feature
        feature, numbers = learned = (inference.categories if place in categorical else learn)(
            cells
        )
        n_missing = int(np.count_nonzero(np.isnan(numbers)))
        if is_judged and (reason := reason_to_leave_out(cells, learned, n_missing)):
            left_out[cells.name] = reason
            continue
        if len(feature.categories) > MAX_CATEGORIES:
            problem = f"{cells.title} has over {MAX_CATEGORIES:,} categories. Leave it out with "
            raise DataError(problem, Option("ignore", cells.name), ".")
        x.append(numbers)
        features.append(feature)
        entry = ColumnCounts(feature.name, len(feature.categories), n_missing)
        counts.setdefault(feature.kind, []).append(entry)
    note = ColumnsLeftOut(tuple(left_out.items()))
    if not features:
        raise names.error(" has no column to learn from", f"; {note}." if left_out else ".")
    check_size(len(table), len(features))
    for place in fold:
        feature, numbers = inference.numbers(Cells(table, place), is_strict=True)
        x.append(numbers)
        features.append(feature)
    notes: list[Note] = [FeaturesNote(kind, tuple(entries)) for kind, entries in counts.items()]
    return x.finish(), tuple(features), [*notes, note]


def _fits_float32(column: Column) -> bool:
    if pa.types.is_integer(column.type):
        return all(abs(end or 0) <= 2**24 for end in pc.min_max(column).as_py().values())
    return bool(pa.types.is_float32(column.type) or pa.types.is_boolean(column.type))


def _is_large(cells: Cells) -> bool:
    if cells.type == "text":
        return bool(pc.any(pc.match_substring_regex(cells.column, r"^[^.,]*\d{8}")).as_py())
    return cells.type == "number" and bool((np.abs(as_floats(cells.column)) > 2**24).any())


def _may_be_row_id(name: str) -> bool:
    return name == "column1" or bool(_ID_NAME.search(name) or _COUNTER_NAME.fullmatch(name))


def reason_to_leave_out(cells: Cells, learned: Learned, n_missing: int) -> str | None:
    (feature, numbers), table = learned, cells.table
    if n_missing == len(numbers):
        return "empty"
    if len(numbers) - n_missing < ROWS_TO_JUDGE or table.task or table.is_sparse:
        return None
    names = table.names
    # As pandas and R write their index.
    is_unnamed_first = (
        names.are_given and feature.name == "column1" and "column2" not in names.places
    )
    has_id_name = is_unnamed_first or bool(_ID_NAME.search(feature.name))
    if feature.kind == "category":
        if cells.type == "text" and is_free_text(len(feature.categories), len(numbers) - n_missing):
            return "row id" if has_id_name else "free text"
        return None
    if feature.kind != "number" or not (has_id_name or _COUNTER_NAME.fullmatch(feature.name)):
        return None
    if not (np.floor(numbers) == numbers).all():
        return None
    if has_id_name:
        return "row id" if len(np.unique(numbers)) >= 0.95 * len(numbers) else None
    steps = np.diff(numbers.clip(-1e18, 1e18))  # rows without a target may have left gaps
    return "row id" if (steps >= 1).all() and (steps == 1).mean() >= 0.9 else None
