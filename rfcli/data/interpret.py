"""Decide what each column of a training table is: target, feature of some kind, or left out."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.cells import (
    CellReader,
    Values,
    Words,
    describe_stray,
    is_text,
    native_kind,
    required_numbers,
)
from rfcli.data.dataset import Dataset, check_size, check_weights, encode_answers, infer_task
from rfcli.data.heading import is_value
from rfcli.data.schema import MAX_CATEGORIES, PERCENT, Feature, Kind, Layout
from rfcli.data.spelling import category_key, common_unit, to_number
from rfcli.data.table import Column, Table
from rfcli.data.totals import without_totals
from rfcli.errors import DataError, NoAnswersError, listed, log, quoted
from rfcli.options import Task
from rfcli.reading import DecimalMark, Reading

USUAL_TARGET_NAMES = "target", "label", "class", "y"
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid)$|^(.id|index|row.?(no|num|number)?|unnamed: 0|__index_level_0__)$)"
    r"|[a-z]I[dD]$"
)
# Below this many rows, anything can look like an id or like free text.
_ROWS_TO_JUDGE = 10
_SAMPLED_ROWS = 2000
_MOST_FOR_UNIT = 100_000  # spellings


class _Read(NamedTuple):
    feature: Feature
    numbers: NDArray[np.float64]


def training_data(table: Table, reading: Reading, task: Task | None) -> Dataset:
    cells, notes = CellReader(reading), list(table.notes)
    targets = find_targets(table, reading)
    weight, group = table.find_one(reading.weight), table.find_one(reading.group)
    table = without_totals(table, reading, notes)
    if weight in targets:
        raise DataError(f"{table.source}: the target cannot also be the weight.")
    if not len(table):
        raise DataError(f"{table.source} has no rows of data.")
    task = task or (table.declared.task if table.declared and not reading.target else None)
    answers, has_answer = _read_answers(cells, table, targets, task)
    table = with_answers_only(table, has_answer, notes)
    task = task or infer_task(answers)
    if task is None:
        raise DataError(
            f"{table.source}: the target {quoted(table.names[targets[0]])} holds whole numbers,"
            " which could be classes or amounts. Pass -p 0 for classification or -p 1 for"
            " regression."
        )

    reserved = {*targets, weight, group}
    if clash := reserved & set(table.find(reading.features, by_pattern=False)):
        raise DataError(
            f"{listed([table.names[i] for i in clash if i is not None])} cannot also be a feature."
        )
    y, schema = encode_answers(answers, task, 0, None)  # before x, so their memory does not add up
    x, layout = read_features(cells, table, reading, reserved, notes)
    names = tuple(table.names[i] for i in targets)
    layout = dataclasses.replace(
        layout,
        targets=names,
        weight=None if weight is None else table.names[weight],
        group=None if group is None else table.names[group],
    )
    schema = dataclasses.replace(schema, n_features=x.shape[1], layout=layout)
    if table.declared and table.declared.classes and not reading.target:  # absent classes count too
        y = answers[:, 0].astype(np.int32)
        schema = dataclasses.replace(schema, classes=table.declared.classes)
    classes = [
        f"{label} ({n})"
        for label, n in zip(schema.classes, np.bincount(y) if schema.classes else [], strict=False)
    ]
    notes.insert(
        0, f"target: {listed(names)}; {f'classes {listed(classes)}' if classes else 'regression'}"
    )
    return Dataset(x, y, schema, notes=notes, **row_fields(cells, table, weight, group, has_answer))


def find_targets(table: Table, reading: Reading) -> list[int]:
    if targets := table.find(reading.target) or list(table.targets):
        return targets
    usual = [i for i, name in enumerate(table.names) if name.lower() in USUAL_TARGET_NAMES]
    if len(usual) != 1:
        columns = (
            f"Its columns are {listed(table.names)}."
            if table.is_named
            else "Its first column is 1 and its last -1. If it has a header, pass --header."
        )
        raise DataError(f"{table.source}: choose the column to predict with --target. {columns}")
    return usual


def with_answers_only(table: Table, has_answer: NDArray[np.bool_], notes: list[str]) -> Table:
    if not has_answer.any():
        raise NoAnswersError(f"{table.source} has no row with a target.")
    if not has_answer.all():
        row = int(has_answer.argmin())
        first = table.place(row) if table.parts else f"{table.unit} {table.lines[row]}"
        notes.append(
            f"left out: {(~has_answer).sum()} row(s) without a target, the first at {first}"
        )
    return table.rows(has_answer)


def row_fields(
    cells: CellReader, table: Table, weight: int | None, group: int | None, kept: NDArray[np.bool_]
) -> dict[str, Any]:
    """A `Dataset`'s weights, groups and row numbers. `kept` marks the rows that the table has."""
    fields: dict[str, Any] = {} if kept.all() else {"row_numbers": np.flatnonzero(kept)}
    if weight is not None:
        numbers = required_numbers(cells, table, weight)
        fields |= check_weights(numbers, lambda row: table.place(row, weight))
    return fields if group is None else fields | {"group": _read_groups(cells, table, group)}


def _read_groups(cells: CellReader, table: Table, index: int) -> NDArray[np.intp]:
    places = _categories(cells.words(table, index), table.names[index]).numbers
    if np.isnan(places).any():
        raise DataError(
            f"{table.place(int(np.isnan(places).argmax()), index)}: the group is missing."
        )
    return places.astype(np.intp)


def _read_answers(
    cells: CellReader, table: Table, targets: Sequence[int], task: Task | None
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Numbers or text as (rows, targets), of the rows that have them; and which rows those are."""
    if task != "regression" and len(targets) == 1 and _holds_labels(cells, table, targets[0], task):
        feature, places = _categories(cells.words(table, targets[0]), table.names[targets[0]])
        labels = np.array(feature.categories or [""])
        if pa.types.is_boolean(table.columns[targets[0]].type):
            labels = labels == "True"
        return labels[places[~np.isnan(places)].astype(np.intp), None], ~np.isnan(places)
    if len(targets) > 1 and any(_infer_kind(cells, table, i)[0] == "category" for i in targets):
        raise DataError(f"{table.source}: several targets must all be numbers, for regression.")
    numbers = np.column_stack([required_numbers(cells, table, index) for index in targets])
    has_answer = ~np.isnan(numbers.sum(axis=1))
    numbers = numbers[has_answer]
    is_whole = (numbers % 1 == 0).all() and np.abs(numbers).max(initial=0) < 2**53
    return numbers.astype(np.int64) if is_whole else numbers, has_answer


def _holds_labels(cells: CellReader, table: Table, index: int, task: Task | None) -> bool:
    """Whether a target is to be taken as text, not as numbers."""
    kind, values = _infer_kind(cells, table, index)
    if not task and kind == "number":
        return False
    words = cells.words(table, index)
    if task:  # classes were asked for, so no two may become one number, and a word is one too
        if values is None or kind != "number" or len(values.stray_rows):
            return True
        is_code = any(re.match(r"0\d|\d{16}", word) for word in words.spellings)
        return is_code or len(set(map(category_key, words.spellings))) > len(
            np.unique(values.numbers[~np.isnan(values.numbers)])
        )
    n_fractions = sum(
        (to_number(w, ".") or to_number(w, ",") or 0) % 1 > 0 for w in words.spellings
    )
    if kind == "category" and 2 * n_fractions > len(words.spellings):
        return False  # amounts, whose stray words are then reported
    if kind != "category" or _ROWS_TO_JUDGE <= len(words.spellings) > 0.9 * len(table):
        what = "differs in nearly every row" if kind == "category" else f"holds {kind}s"
        raise DataError(
            f"{table.source}: the target {quoted(table.names[index])} {what}. Make it plain"
            " numbers, or pass -p 0 to take each value as a class."
        )
    return True


def read_features(
    cells: CellReader,
    table: Table,
    reading: Reading,
    reserved: set[int | None],
    notes: list[str] | None,
) -> tuple[NDArray[Any], Layout]:
    """Without `notes` to say so in, no column is left out unless the user asks."""
    chosen, ignored = table.find(reading.features), set(table.find(reading.ignore))
    forced: dict[int, Kind] = dict.fromkeys(table.find(reading.categorical), "category")
    forced |= dict.fromkeys(table.find(reading.numeric), "number")
    indices = [
        i for i in chosen or range(len(table.names)) if i not in reserved and i not in ignored
    ]
    if table.is_sparse and not chosen and not table.columns[1].to_numpy().any():
        indices = [i for i in indices if i != 1]  # its indices start at 1
    named = {*table.find(reading.features, by_pattern=False), *forced}
    suspects = [i for i in indices if table.names[i] in table.suspects and i not in named]
    left_out = [f"{table.names[i]} ({table.suspects[table.names[i]]})" for i in suspects]
    indices = [i for i in indices if i not in suspects]
    # Physics data is often large and float32, and boosting reads such rows where they lie.
    is_single = all(_fits_float32(table.columns[i]) for i in indices)
    x = np.empty((len(table), len(indices)), *(("f4", "C") if is_single else ("f8", "F")))
    kept: list[Feature] = []
    n_missing = []
    for index in indices:
        read = _read_feature(cells, table, index, forced.get(index))
        is_judged = notes is not None and not chosen and index not in forced and len(indices) > 1
        if is_judged and (reason := _reason_to_leave_out(table, index, read)):
            left_out.append(f"{table.names[index]} ({reason})")
        elif read is None:
            raise DataError(
                f"{table.source}: column {quoted(table.names[index])} holds"
                f" {table.columns[index].type}."
            )
        elif len(read.feature.categories) > MAX_CATEGORIES:
            raise DataError(
                f"{table.source}: column {quoted(table.names[index])} has over {MAX_CATEGORIES:,}"
                " categories. Leave it out with --ignore."
            )
        else:
            table.named(read.feature.name)  # refuses a name that two columns have
            x[:, len(kept)] = read.numbers
            kept.append(read.feature)
            n_missing.append(int(np.count_nonzero(np.isnan(read.numbers))))
    if not kept:
        reasons = f" Left out: {listed(left_out)}." if left_out else ""
        raise DataError(f"{table.source} has no column to learn from.{reasons}")
    x = x[:, : len(kept)]
    check_size(*x.shape)
    if notes is not None:
        notes[:0] = _describe_features(kept, n_missing)
        notes += [f"left out: {listed(left_out, 100)}"] if left_out else []
    layout = Layout(
        tuple(kept),
        is_named=table.is_named,
        columns=tuple(table.names),
        missing=cells.missing,
        date_order=cells.date_order,
        decimal=reading.decimal or _shown_mark(cells.decimal_marks(table), x),
    )
    return x, layout


def _shown_mark(marks: frozenset[DecimalMark], x: NDArray[Any]) -> DecimalMark | None:
    """Whole numbers between commas say nothing about the points of a later file."""
    if len(marks) != 1 or ("." in marks and not (np.floor(x[:1000]) < x[:1000]).any()):
        return None
    return min(marks)


def find_row_ids(table: Table, reading: Reading) -> dict[str, str]:
    """As `Table.suspects`."""
    cells, ids = CellReader(reading), {}
    for index, name in enumerate(table.names):
        plain = cells.plain_numbers(table, index)
        if (
            plain
            and _reason_to_leave_out(table, index, _Read(Feature(name), plain.numbers)) == "row id"
        ):
            ids[name] = "row id"
    return ids


def _fits_float32(column: Column) -> bool:
    if pa.types.is_integer(column.type):
        return all(abs(end or 0) <= 2**24 for end in pc.min_max(column).as_py().values())
    return bool(pa.types.is_float32(column.type) or pa.types.is_boolean(column.type))


def _describe_features(features: Sequence[Feature], n_missing: Sequence[int]) -> list[str]:
    by_kind: dict[Kind, list[str]] = {}
    for feature, missing in zip(features, n_missing, strict=True):
        facts = [f"{len(feature.categories)} values"] * bool(feature.categories) + [
            f"{missing} missing"
        ] * bool(missing)
        by_kind.setdefault(feature.kind, []).append(
            feature.name + f" ({', '.join(facts)})" * bool(facts)
        )
    titles = {"number": "numbers", "category": "categories", "date": "dates", "time": "times"}
    return [f"{titles[kind]}: {listed(entries, 100)}" for kind, entries in by_kind.items()]


def _read_feature(cells: CellReader, table: Table, index: int, forced: Kind | None) -> _Read | None:
    """None for a column of lists, bytes or the like."""
    name, column = table.names[index], table.columns[index]
    if not is_text(column) and native_kind(column) is None:
        return None
    if forced is None:
        kind, values = _infer_kind(cells, table, index)
    else:
        kind, values = forced, cells.read(table, index, forced) if forced == "number" else None
    unit = ""
    if values is None or len(values.stray_rows):
        words = cells.words(table, index)
        # A few sizes, such as 5 kg and 10 kg, may as well be categories.
        may_be_number = forced == "number" or (
            forced is None and is_text(column) and len(words.spellings) > 10
        )
        if may_be_number and (unit := common_unit(words.spellings[:_MOST_FOR_UNIT])):
            kind, values = "number", cells.read(table, index, "number", unit)
        if values is None and len(words.spellings) > MAX_CATEGORIES:  # to be left out or refused
            return _Read(
                Feature(name, "category", tuple(words.spellings)),
                words.spread(np.arange(len(words.spellings), dtype=float)),
            )
        if values is None:
            return _categories(words, name)
    if len(values.stray_rows):
        log.warning(f"{describe_stray(table, index, values, kind)} It counts as missing.")
    return _Read(
        Feature(name, kind, unit=PERCENT if values.are_percentages else unit), values.numbers
    )


def _infer_kind(cells: CellReader, table: Table, index: int) -> tuple[Kind, Values | None]:
    """The values are None for categories."""
    if native := native_kind(table.columns[index]):
        return native, None if native == "category" else cells.read(table, index, native)
    if plain := cells.plain_numbers(table, index):
        return "number", plain
    words = cells.words(table, index)
    if not words.spellings:
        return "number", Values(words.spread([]), np.empty(0, np.intp))
    if len(words.spellings) > _SAMPLED_ROWS and not _sample_has_values(words):
        return "category", None
    if not any(character.isdigit() for word in words.spellings[:1000] for character in word):
        return "category", None
    best: tuple[Kind, Values | None] = "category", None
    kinds: tuple[Kind, ...] = "number", "date", "time"
    for kind in kinds:
        values = cells.read_words(table, index, words, kind)
        if not len(values.stray_rows):
            return kind, values
        if _are_strays(words, values) and (best[1] is None or values.n_read > best[1].n_read):
            best = kind, values
    return best


def _sample_has_values(words: Words) -> bool:
    """A column of numbers, dates or times shows them in a few of its rows."""
    filled = words.places[words.places >= 0]
    some = np.unique(filled[:: 1 + len(filled) // _SAMPLED_ROWS])
    return any(is_value(words.spellings[place]) for place in some)


def _are_strays(words: Words, values: Values) -> bool:
    """Whether the cells that are no values are mishaps, rather than categories like the others."""
    n_strays, n_read = len(values.stray_rows), values.n_read
    strays = [words.spellings[place] for place in np.unique(words.places[values.stray_rows])]
    has_many_values = len(words.spellings) - len(strays) > 10
    return (
        10 * n_strays <= n_read
        or (n_strays == 1 and n_read > 1)
        or (has_many_values and (len(strays) <= 3 or 4 * n_strays <= n_read))
        or (n_read > 0 and not any(character.isalnum() for word in strays for character in word))
    )


def _categories(words: Words, name: str) -> _Read:
    """Spellings of one category are merged under the most common of them."""
    keys, counts = list(map(category_key, words.spellings)), words.counts().tolist()
    used = [(key, word) for key, word, n in zip(keys, words.spellings, counts, strict=True) if n]
    chosen = dict(used)
    if len(chosen) < len(used):
        chosen = _commonest_spellings(used, list(filter(None, counts)), name)
    if all(to_number(key, ".") is not None for key in chosen):
        order = sorted(chosen, key=lambda key: (to_number(key, "."), chosen[key]))
    else:
        order = sorted(chosen, key=chosen.__getitem__)
    places = {key: place for place, key in enumerate(order)}
    feature = Feature(name, "category" if order else "number", tuple(chosen[key] for key in order))
    return _Read(feature, words.spread([places.get(key) for key in keys]))


def _commonest_spellings(
    used: list[tuple[str, str]], counts: list[int], name: str
) -> dict[str, str]:
    """By key, from pairs of key and spelling."""
    spellings = defaultdict[str, Counter[str]](Counter)
    for (key, word), count in zip(used, counts, strict=True):
        spellings[key][word] += count
    if merged := [words for words in spellings.values() if len(words) > 1]:
        more = f", and {len(merged) - 1} more such sets" * (len(merged) > 1)
        alike = " and ".join(map(quoted, merged[0]))
        log.warning(f"Column {quoted(name)}: {alike} count as the same{more}.")
    return {key: min(words, key=lambda w: (-words[w], w)) for key, words in spellings.items()}


def _reason_to_leave_out(table: Table, index: int, read: _Read | None) -> str | None:
    if read is None:
        return f"holds {table.columns[index].type}"
    (feature, numbers), n_rows = read, len(table)
    n_known = n_rows - int(np.count_nonzero(np.isnan(numbers)))
    if n_known == 0:
        return "empty"
    if n_known < _ROWS_TO_JUDGE or table.declared or table.is_sparse:
        return None
    # As pandas writes its index.
    is_unnamed_first = table.is_named and feature.name == "column1" and "column2" not in table.names
    has_id_name = is_unnamed_first or bool(_ID_NAME.search(feature.name))
    if feature.kind == "category" and is_text(table.columns[index]):
        n_distinct = len(feature.categories)
        if n_distinct == n_known or (n_distinct > 50 and 2 * n_distinct > n_known):
            return "row id" if has_id_name else "free text"
    elif feature.kind == "number" and n_known == n_rows and (np.floor(numbers) == numbers).all():
        # Rows without a target may have left gaps in a numbering.
        steps = np.diff(numbers)
        counts_rows = (
            numbers[0] <= 2
            and numbers[0] >= 0
            and (steps >= 1).all()
            and (steps == 1).mean() >= 0.9
        )
        if (counts_rows and (n_rows >= 30 or feature.name.startswith("column"))) or (
            has_id_name and len(np.unique(numbers)) >= 0.95 * n_rows
        ):
            return "row id"
    return None
