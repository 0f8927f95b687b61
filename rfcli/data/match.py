"""Read a later table with a model's columns and types."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfcli.data.cells import CellReader, Values, describe_stray, is_text, required_numbers
from rfcli.data.dataset import MAX_TARGET, Dataset
from rfcli.data.interpret import find_targets, row_fields, with_answers_only
from rfcli.data.schema import PERCENT, Feature, Layout, Schema, numbered
from rfcli.data.spelling import Vocabulary, decimal_mark, label_text, to_number
from rfcli.data.table import Table
from rfcli.data.totals import without_totals
from rfcli.errors import DataError, NoAnswersError, NoTargetError, listed, log, quoted
from rfcli.reading import Choice, Reading

# Enough to report on, and no more, so that a stream's memory stays bounded.
_MOST_UNSEEN_KEPT = 100
_MANY_CATEGORIES = 40


class Matcher:
    """Reads the blocks of one source. `report` then warns, once, of what did not fit."""

    def __init__(self, model: Schema, reading: Reading) -> None:
        self._model, self._reading = model, reading
        self._layout = layout = model.layout or Layout(model.features, is_named=False)
        self._cells = CellReader(reading, layout)
        self._vocabularies = model.vocabularies
        self._unseen: dict[str, Counter[str]] = {}
        self._n_unseen: Counter[str] = Counter()
        self._remarks: dict[str, str] = {}  # the first on each column
        self._notes: list[str] = []
        self._n_empty_rows = 0

    def features(self, table: Table) -> NDArray[np.float64]:
        """As (rows, features), with NaN for what is missing."""
        places, _ = self._locate(table)
        self._notes = [f"{table.source}: {note}" for note in table.notes]
        self._n_empty_rows += table.n_empty_rows
        x = np.zeros((len(table), self._model.n_features), order="F")
        for column, (feature, index) in enumerate(zip(self._layout.features, places, strict=True)):
            if index is not None:
                x[:, column] = self._read(table, index, feature)
            elif feature.categories:  # a sparse table's zeros
                x[:, column] = (
                    np.nan if (zero := self._vocabularies[feature.name].find("0")) is None else zero
                )
        return x

    def report(self) -> None:
        for note in self._notes:
            log.warning(note)
        if self._n_empty_rows:
            log.warning(f"Left out {self._n_empty_rows} row(s) in which every cell is empty.")
        for name, values in self._unseen.items():
            log.warning(
                f"Column {quoted(name)} has {self._n_unseen[name]} cell(s) with a category that"
                f" training never saw: {_examples(values)}. They count as missing."
            )
        for remark in self._remarks.values():
            log.warning(remark)

    def test_data(self, table: Table, with_groups: bool = False) -> Dataset:
        data = self._labelled(table, with_groups)
        self.report()
        return data

    def test_blocks(self, blocks: Iterable[Table]) -> Iterator[Dataset]:
        """For those blocks that have a row with a target."""
        for block in filter(len, blocks):
            try:
                yield self._labelled(block, with_groups=False)
            except NoAnswersError:
                log.warning(f"{block.source}: left out {len(block)} row(s) without a target.")
        self.report()

    def _labelled(self, table: Table, with_groups: bool) -> Dataset:
        model, notes = self._model, list[str]()
        table = without_totals(table, self._reading, notes)
        _, targets = self._locate(table)
        if not targets:
            wanted = listed([quoted(name) for name in model.target_names])
            raise NoTargetError(
                f"{table.source} has no column {wanted} to test against. Name it with --target."
            )
        if table.declared:
            table.declared.check_outputs(model, table.source)
        if len(targets) != (model.n_targets or 1):
            raise DataError(
                f"The model predicts {model.n_targets or 1} column(s), not {len(targets)}."
            )
        unknown: tuple[str, ...] = ()
        if model.classes and not table.declared:
            y, unknown = self._labels(table, targets[0])
        else:  # an @ header's labels are places in the list of classes
            y = np.column_stack([required_numbers(self._cells, table, index) for index in targets])
        has_answer = ~np.isnan(y.sum(axis=1))
        table, y = with_answers_only(table, has_answer, notes), y[has_answer]
        if np.abs(y).max() > MAX_TARGET:
            raise DataError(f"{table.source}: a target is beyond {MAX_TARGET:g}.")
        weight = self._find(table, self._reading.weight, self._layout.weight)
        group = self._find(table, self._reading.group, self._layout.group if with_groups else None)
        if weight is None and self._layout.weight:
            log.warning(
                f"{table.source} has no {quoted(self._layout.weight)}, so each row weighs 1."
            )
        x, fields = self.features(table), row_fields(self._cells, table, weight, group, has_answer)
        for note in notes:
            log.warning(f"{table.source}: {note}")
        return Dataset(
            x,
            y[:, 0].astype(np.int32) if model.classes else y,
            model,
            unknown_labels=unknown,
            **fields,
        )

    @staticmethod
    def _find(table: Table, chosen: Choice | None, trained: str | None) -> int | None:
        if chosen is None and trained and table.is_named:
            return table.named(trained)
        return table.find_one(chosen)

    def _labels(self, table: Table, index: int) -> tuple[NDArray[np.float64], tuple[str, ...]]:
        """Labels that training never saw get places after the model's classes."""
        words = self._cells.words(table, index)
        known = [label_text(label) for label in self._model.classes]
        vocabulary, unknown, places = Vocabulary(known), Counter[str](), []
        is_numeric = not isinstance(self._model.classes[0], str | bool)
        for word, count in zip(words.spellings, words.counts().tolist(), strict=True):
            place = vocabulary.find(word)
            if place is None and is_numeric:
                place = vocabulary.find(_as_number(word))
            if place is None:
                unknown[word] += count
            elif word != known[place] and not is_numeric:
                log.warning(
                    f"{table.source}: the label {quoted(word)} counts as {quoted(known[place])}."
                )
            places.append(place)
        problem = f"{table.source} has labels that training never saw: {_examples(unknown)}."
        if unknown and (all(place is None for place in places) or len(unknown) > 1000):
            raise DataError(
                f"{problem} The model knows {listed([quoted(word) for word in known], 5)}."
            )
        if unknown:
            log.warning(f"{problem} Those rows count as errors.")
        extra = {word: len(known) + i for i, word in enumerate(unknown)}
        numbers = [
            extra[word] if place is None else place
            for word, place in zip(words.spellings, places, strict=True)
        ]
        return words.spread(numbers)[:, None], tuple(unknown)

    def _read(self, table: Table, index: int, feature: Feature) -> NDArray[np.float64]:
        if feature.categories:
            return self._read_categories(table, index, feature)
        values = self._cells.read(table, index, feature.kind, feature.unit)
        if len(values.stray_rows):
            problem = describe_stray(table, index, values, feature.kind)
            if not values.n_read or (
                len(values.stray_rows) > values.n_read
                and len(set(table.columns[index].take(values.stray_rows[:100]).to_pylist())) > 3
            ):
                raise DataError(
                    f"{problem} The model was trained on {feature.kind}s in this column."
                )
            self._remarks.setdefault(feature.name, f"{problem} It counts as missing.")
        if feature.unit == PERCENT:
            _refuse_plain_percentages(table, index, values)
        elif values.are_percentages:
            remark = f"Column {quoted(feature.name)}: 50% counts as 0.5. Was that so in training?"
            self._remarks.setdefault(feature.name, remark)
        return values.numbers

    def _read_categories(self, table: Table, index: int, feature: Feature) -> NDArray[np.float64]:
        column, places = table.columns[index], np.full(len(table), np.nan)
        is_open = np.ones(len(table), bool)
        is_words = is_text(column.dictionary if pa.types.is_dictionary(column.type) else column)
        if len(feature.categories) > _MANY_CATEGORIES and is_words and not self._reading.missing:
            # Arrow finds those that are spelt as in training, and leaves only the others.
            column = column.cast(pa.large_string())
            found = pc.index_in(column, pa.array(feature.categories, column.type))
            places = found.to_numpy(zero_copy_only=False).astype(np.float64)
            is_open = np.isnan(places)
            column = column.filter(pa.array(is_open))
        words = self._cells.words(replace(table, names=[table.names[index]], columns=[column]), 0)
        known = list(map(self._vocabularies[feature.name].find, words.spellings))
        for word, place, count in zip(words.spellings, known, words.counts().tolist(), strict=True):
            if place is None and count:
                self._n_unseen[feature.name] += count
                unseen = self._unseen.setdefault(feature.name, Counter())
                if word in unseen or len(unseen) < _MOST_UNSEEN_KEPT:
                    unseen[word] += count
        places[is_open] = words.spread(known)
        return places

    def _locate(self, table: Table) -> tuple[Sequence[int | None], list[int]]:
        """The column of each feature, and those of the targets if they are there."""
        layout, reading = self._layout, self._reading
        targets = table.find(reading.target) or list(table.targets)
        if table.is_sparse and "x0" not in reading.ignore:
            self._check_first_index(table)
        by_name = table.is_sparse or (table.is_named and layout.is_named)
        if not by_name:
            return self._locate_by_position(table, targets)
        places = [table.named(feature.name) for feature in layout.features]
        n_claims = Counter(places)  # a near match does not count if the column is another's
        places = [
            None
            if place is not None and n_claims[place] > 1 and table.names[place] != f.name
            else place
            for f, place in zip(layout.features, places, strict=True)
        ]
        absent = [f.name for f, place in zip(layout.features, places, strict=True) if place is None]
        is_zeros = table.is_sparse and all(name[0] == "x" and name[1:].isdigit() for name in absent)
        if absent and not is_zeros:
            raise DataError(
                f"{table.source} lacks the model's column(s)"
                f" {listed([quoted(name) for name in absent])}."
            )
        own = [table.named(name) for name in layout.targets]
        if own and None not in own and (not reading.target or set(own) == set(targets)):
            targets = [place for place in own if place is not None]
        return places, targets

    def _check_first_index(self, table: Table) -> None:
        """LIBSVM files count from 1 or from 0, and the other way would shift every feature."""
        names, last = [f.name for f in self._layout.features], len(self._layout.features)
        has_index_0 = bool(table.columns[1].to_numpy().any())
        is_too_low = has_index_0 and names == list(numbered("x", last))
        is_too_high = not has_index_0 and names[0] == "x0" and table.names[-1] == f"x{last}"
        if is_too_low or is_too_high:
            found, own = (0, 1) if is_too_low else (1, 0)
            raise DataError(
                f"{table.source} counts its indices from {found}, and the model from {own}. Save"
                " it that way or, if they do agree, pass --ignore x0."
            )

    def _locate_by_position(self, table: Table, targets: list[int]) -> tuple[list[int], list[int]]:
        layout, reading, n_features = self._layout, self._reading, self._model.n_features
        if (
            layout.is_named
            and not table.declared
            and table.unit != "row"
            and reading.header is None
        ):
            raise DataError(
                f"{table.source} has no header with the model's columns, such as"
                f" {quoted(layout.features[0].name)}. Add one, or pass --no-header to go by"
                " position."
            )
        aside = {*table.find(reading.ignore), table.find_one(reading.weight)}
        rest = [
            i for i in table.find(reading.features) or range(len(table.names)) if i not in aside
        ]
        rest = _without_empty_ends(table, rest, max(n_features + len(targets), len(layout.columns)))
        if not targets and not layout.targets and table.is_named and len(rest) > n_features:
            targets = find_targets(table, reading)
        rest = [i for i in rest if i not in targets]
        without_targets = [name for name in layout.columns if name not in layout.targets]
        for names in (
            (layout.columns if not targets else ()),
            without_targets,
            [f.name for f in layout.features],
        ):
            if names and len(names) == len(rest):
                place = dict(zip(names, rest, strict=True))
                own = [place[name] for name in layout.targets if name in place]
                return [place[feature.name] for feature in layout.features], targets or own
        raise DataError(
            f"{table.source} has {len(rest)} features, but the model has {n_features} and goes by"
            " position. Set other columns aside with --target or --ignore."
        )


def _refuse_plain_percentages(table: Table, index: int, values: Values) -> None:
    """A spreadsheet holds 35% as 0.35, so plain numbers up to 1 are taken as they are."""
    is_open = np.abs(values.numbers) > 1
    if (is_open := is_open if values.is_percent is None else is_open & ~values.is_percent).any():
        raise DataError(
            f"{table.place(int(is_open.argmax()), index)}: training had % in this column, so a"
            f" plain {values.numbers[is_open][0]:g} could be that many percent, or times. Add the"
            " %."
        )


def _examples(words: Counter[str]) -> str:
    return listed([f"{quoted(word)} ({count})" for word, count in words.most_common()], 5)


def _without_empty_ends(table: Table, indices: list[int], expected: int) -> list[int]:
    """A separator at the end of each line makes a column too many."""
    while len(indices) > expected and table.columns[indices[-1]].null_count == len(table):
        indices = indices[:-1]
    return indices


def _as_number(word: str) -> str:
    number = to_number(word, decimal_mark([word]) or ".")
    return word if number is None else label_text(number)
