"""The columns that have a role: targets, weights, groups and times. Only a time is a feature too.

They come from the table itself, or from Python's `y`, `weight` and `group`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rfcli.data.column_readers import CategoryReader, Markers, examples
from rfcli.data.dataset import (
    Answers,
    answers_from_columns,
    answers_from_labels,
    answers_from_numbers,
    check_weights,
    complete_rows,
)
from rfcli.data.inference import Inference, Learned
from rfcli.data.schema import Feature, Label
from rfcli.errors import DataError, NoAnswersError, log
from rfcli.notes import Note, Option, RowsCut, RowsLeftOut, listed, quoted
from rfcli.settings.options import TaskName
from rfcli.settings.reading import Reading
from rfcli.tables.cells import Cells
from rfcli.tables.matrix import Matrix
from rfcli.tables.readers.memory import is_scalar, table_from_memory, table_of_columns
from rfcli.tables.spelling import Vocabulary, category_keys, label_text
from rfcli.tables.table import Names, Table
from rfcli.tables.wanted import USUAL_TARGET_NAMES

# Below this many rows, anything can look like an id or like free text.
ROWS_TO_JUDGE = 10


class Roles(NamedTuple):
    targets: list[Cells]
    weights: list[Cells]  # their product is a row's weight
    groups: list[Cells]  # rows that agree in all of them are one group
    times: Sequence[Cells] = ()  # the rows' order is that of the first, then of the second

    @staticmethod
    def given(y: Any, weight: Any, group: Any, x: Table | Matrix) -> Roles:
        """From Python's keywords, which have the rows of `x` before any cut."""
        is_kept = x.derivation.is_kept if isinstance(x, Table) and x.derivation else None
        n_rows = len(x if is_kept is None else is_kept)
        if is_kept is not None and not is_kept.any():
            raise DataError("No row of x passes the cuts.")
        targets, weights, groups = (
            _given_columns(values, keyword, n_rows, is_kept)
            for keyword, values in {"y": y, "weight": weight, "group": group}.items()
        )
        return Roles(targets, weights, groups)

    def places_in(self, table: Table) -> set[int]:
        """Of the columns that are no features."""
        taken = *self.targets, *self.weights, *self.groups
        return {cells.index for cells in taken if cells.table.names is table.names}

    def rows(self, chosen: NDArray[np.bool_]) -> Roles:
        """The weights, groups and times of these rows."""
        weights, groups, times = ([cells.rows(chosen) for cells in role] for role in self[1:])
        return Roles([], weights, groups, times)


def columns_of(table: Table, places: Sequence[int]) -> list[Cells]:
    return [Cells(table, place) for place in dict.fromkeys(places)]


def _given_columns(values: Any, keyword: str, n_rows: int, is_kept: Any) -> list[Cells]:
    """From Python's `y`, `weight` or `group`: one column or a table of them."""
    if values is None:
        return []
    if isinstance(values, str | bytes) or not np.iterable(values) or isinstance(values, set):
        raise DataError(f"{keyword} must have a value for each of the {n_rows} rows of x.")
    if not hasattr(values, "__len__"):
        values = list(values)
    is_rows = isinstance(values, list | tuple) and len(values) and not is_scalar(values[0])
    if is_rows or isinstance(values, dict) or len(getattr(values, "shape", ())) > 1:
        table = table_from_memory(values, keyword)
    else:
        name = getattr(values, "name", None)
        is_named = isinstance(name, str) and bool(name)
        table = table_of_columns(
            Names(keyword, [str(name) if is_named else keyword], is_named), [values]
        )
    if len(table) != n_rows or not table.columns:
        raise DataError(f"x has {n_rows} rows, but {keyword} has {len(table)}.")
    if keyword == "weight" and len(table.columns) > 1:
        raise DataError("weight must hold one number for each row.")
    return columns_of(table if is_kept is None else table.rows(is_kept), range(len(table.columns)))


def find_targets(table: Table, reading: Reading) -> list[int]:
    if targets := table.names.find(reading.target) or list(table.targets):
        return targets
    names = table.names.all
    usual = [place for place, name in enumerate(names) if name.lower() in USUAL_TARGET_NAMES]
    if len(usual) == 1:
        return usual
    choose = ": choose the column to predict with ", Option("target")
    if table.names.are_given:
        raise table.names.error(*choose, f". Its columns are {listed(names)}.")
    hint = ". Its first column is 1 and its last -1. If it has a header, pass "
    raise table.names.error(*choose, hint, Option("header", True), ".")


def learn_answers(
    targets: Sequence[Cells], reading: Reading, task: TaskName | None
) -> tuple[Answers, tuple[Feature, ...]]:
    """And how the targets' columns were read."""
    first, table = targets[0], targets[0].table
    inference = Inference(table, reading)
    if len(targets) > 1 and (task or _task_of_columns(inference, targets)) == "classification":
        found, features = zip(
            *(learn_answers([c], reading, "classification") for c in targets), strict=True
        )
        return answers_from_columns(found), sum(features, ())
    if task != "regression" and len(targets) == 1 and _holds_labels(inference, first, task):
        feature, places = inference.categories(first, is_target=True)
        labels: list[Any] = list(feature.categories)
        if first.type == "category" and not pa.types.is_temporal(first.levels.type):
            own = dict(zip(first.spellings, first.levels.to_pylist(), strict=True))
            labels = [own[text] if isinstance(own[text], int | float) else text for text in labels]
        return answers_from_labels(labels, places, table.class_order), (Feature(first.name),)
    for cells in targets:
        if cells.type in ("date", "time", "other"):
            raise _not_plain(cells, f"holds {cells.type if cells.type != 'other' else 'list'}s")
    learned = [_target_numbers(inference, cells) for cells in targets]
    numbers = np.column_stack([each.numbers for each in learned])
    has_answer = complete_rows(numbers)
    numbers = numbers[has_answer]
    if len(targets) == 1 and pa.types.is_integer(first.column.type):  # with every digit
        numbers = first.column.filter(pa.array(has_answer)).to_numpy()[:, None]
    elif not first.is_declared and (np.abs(numbers) < 2**53).all() and not (numbers % 1).any():
        numbers = numbers.astype(np.int64)
    n_classes = table.n_classes if [first.index] == list(table.targets) else 0
    title = f"{table.source}: the target {quoted(first.name)}" if table.source != "y" else "y"
    answers = answers_from_numbers(numbers, has_answer, task, title, n_classes)
    return answers, tuple(each.feature for each in learned)


def _target_numbers(inference: Inference, cells: Cells) -> Learned:
    try:
        return inference.numbers(cells, is_strict=True)
    except DataError:
        if cells.type not in ("text", "category") or any(v.exists for v in cells.values("number")):
            raise
    raise DataError(
        f"{cells.table.source}: the target {quoted(cells.name)} holds words. The task, a setting or"
        " another target asks for regression, which needs numbers."
    )


def _task_of_columns(inference: Inference, targets: Sequence[Cells]) -> TaskName:
    """Several targets are amounts, unless they are all words."""
    is_words = all(_holds_labels(inference, cells, None) for cells in targets)
    return "classification" if is_words else "regression"


def _holds_labels(inference: Inference, cells: Cells, task: TaskName | None) -> bool:
    """Whether a target is to be taken as words, not as numbers."""
    if cells.type != "text":
        return cells.type == "category" or (bool(task) and cells.type in ("date", "time"))
    if not (task or cells.is_declared) and inference.has_plain_numbers(cells):
        return False
    filled = [i for i, word in enumerate(cells.words) if word not in inference.markers]
    words, values = [cells.words[i] for i in filled], [cells.values("number")[i] for i in filled]
    numbers = [v for v in values if v.exists and not v.has_suffix and not v.is_limit]
    if task:  # classes were asked for, so no two may become one number, and a word is one too
        is_code = any(re.match(r"0\d|\d{16}|(?i:true|false|-?inf)", word) for word in words)
        n_numbers = len(
            {value.first if value.first == value.first else value.second for value in numbers}
        )
        return cells.is_declared or is_code or n_numbers < len(set(category_keys(words)))
    n_fractions = sum(value.first % 1 > 0 or value.second % 1 > 0 for value in numbers)
    if 2 * n_fractions > len(words) and (len(words) > 2 or not cells.is_declared):
        return False  # amounts, whose stray words are then reported
    guess = None if cells.is_declared else inference.guess(cells)
    if guess and 2 * len(numbers) > len(words) and inference.can_drop_strays(cells, guess):
        return False
    if guess and guess.kind != "number" and not len(guess.strays):
        raise _not_plain(cells, f"holds {guess.kind}s")
    if ROWS_TO_JUDGE <= len(words) > 0.9 * len(cells):
        raise _not_plain(cells, "differs in nearly every row")
    return True


def _not_plain(cells: Cells, problem: str) -> DataError:
    return DataError(
        f"{cells.table.source}: the target {quoted(cells.name)} {problem}. Make it plain numbers,"
        " or pass ",
        Option("task", "classification"),
        " to take each value as a class.",
    )


def match_labels(
    cells: Cells, classes: Sequence[Label], reading: Reading, markers: Markers
) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    """Each row's place among the model's classes, and the labels that training never saw. Those
    get the places after them."""
    known, source = tuple(map(label_text, classes)), cells.table.source
    reader = CategoryReader(
        Feature(cells.name, "category", known), Vocabulary(known), reading, markers
    )
    places, unknown = reader.places(cells), Counter[str]()
    for level, word in enumerate(cells.words):
        # A declared level is a label, whatever it is called.
        is_gap = markers.is_given(word) if cells.type == "category" else word in markers
        if places[level] is None and not is_gap:
            unknown[word] += int(cells.counts[level])
    problem = f"{source}: there are labels that training never saw: {examples(unknown)}."
    if unknown and (all(place is None for place in places) or len(unknown) > 1000):
        raise DataError(f"{problem} The model knows {listed(list(map(quoted, known)), 5)}.")
    for warning in (
        *reader.similar_words(),
        *[f"{problem} Those rows count as errors."] * bool(unknown),
    ):
        log.warning(warning)
    extra = {word: len(known) + number for number, word in enumerate(unknown)}
    found = [extra.get(w) if p is None else p for w, p in zip(cells.words, places, strict=True)]
    return cells.spread(found), tuple(unknown)


def rows_cut(table: Table | Matrix, even_if_none: bool = False) -> list[Note]:
    if not (isinstance(table, Table) and table.derivation):
        return []
    n_kept, n_rows = int(np.count_nonzero(is_kept := table.derivation.is_kept)), len(is_kept)
    if n_rows and not n_kept:
        raise NoAnswersError(f"{table.source}: none of the {n_rows} rows passes the cuts.")
    return [RowsCut(n_kept, n_rows)] * (n_kept < n_rows or (even_if_none and n_rows > 0))


def source_rows(table: Table | Matrix, chosen: NDArray[np.bool_]) -> NDArray[np.intp] | None:
    """The places of these rows before any cut. None if they are all."""
    if isinstance(table, Table) and table.derivation and not table.derivation.is_kept.all():
        return np.flatnonzero(table.derivation.is_kept)[: len(chosen)][chosen]
    return None if chosen.all() else np.flatnonzero(chosen)


def rows_without_answer(table: Table, has_answer: NDArray[np.bool_]) -> list[Note]:
    if not has_answer.any():
        raise NoAnswersError(f"{table.source} has no row with a target.")
    if has_answer.all():
        return []
    first = table.row_place(int(has_answer.argmin()))
    return [RowsLeftOut(int((~has_answer).sum()), "without a target", first)]


def row_fields(
    roles: Roles,
    factors: Sequence[NDArray[np.float64]],
    moments: Sequence[NDArray[np.float64]],
    reading: Reading,
) -> dict[str, Any]:
    """A `Dataset`'s weights, groups and times. `factors` and `moments` are the numbers in the
    columns of weights and of times."""
    fields: dict[str, Any] = {"time": _time_ranks(roles, moments) if moments else None}
    if factors:

        def place(row: int) -> str:
            """In the column that is to blame for a negative or missing weight."""
            column = next((i for i, f in enumerate(factors) if not f[row] >= 0), 0)
            return roles.weights[column].place(row)

        with np.errstate(over="ignore", invalid="ignore"):
            fields |= check_weights(np.prod(factors, axis=0), place)
    if len(found := [_groups(cells, reading) for cells in roles.groups]) == 1:
        fields["group"], fields["group_names"] = found[0]
    elif found:
        fields["group"] = np.unique([codes for codes, _ in found], True, True, axis=1)[2].ravel()
    return fields


def learn_times(columns: Sequence[Cells], reading: Reading) -> list[Learned]:
    learned = [Inference(cells.table, reading).feature(cells) for cells in columns]
    for cells, (feature, _) in zip(columns, learned, strict=True):
        if feature.categories:
            raise DataError(
                f"{cells.title} holds words, which have no order in time. ",
                Option("time"),
                " takes dates, such as 2024-03-31, or numbers.",
            )
    if [each.feature.kind for each in learned] == ["time", "date"]:
        raise DataError("In ", Option("time"), ", name the date before the time of day.")
    return learned


def _time_ranks(roles: Roles, moments: Sequence[NDArray[np.float64]]) -> NDArray[np.intp]:
    if roles.groups:
        both = Option("time"), " and ", Option("group")
        remedy = "Give one of them. To drop one that a model brings, pass ", Option("ignore"), "."
        raise DataError(*both, " would choose different rows to test on. ", *remedy)
    ranks = np.zeros(len(moments[0]), np.intp)
    for cells, values in zip(roles.times, moments, strict=True):
        if (is_missing := np.isnan(values)).any():
            raise DataError(f"{cells.place(int(is_missing.argmax()))}: the time is missing.")
        own = np.unique(values, return_inverse=True)[1]
        ranks = np.unique(ranks * len(ranks) + own, return_inverse=True)[1]
    return ranks


def _groups(cells: Cells, reading: Reading) -> tuple[NDArray[np.intp], Sequence[str]]:
    found = Inference(cells.table, reading).categories(cells)
    if (is_missing := np.isnan(found.numbers)).any():
        raise DataError(f"{cells.place(int(is_missing.argmax()))}: the group is missing.")
    return found.numbers.astype(np.intp), found.feature.categories
