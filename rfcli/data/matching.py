"""Read later data as a model's training table was read. Nothing is decided anew here."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rfcli.data.assembling import MatrixBuilder
from rfcli.data.column_readers import CategoryReader, Markers, ValueReader
from rfcli.data.dataset import Dataset, check_targets, complete_rows, indicators
from rfcli.data.inference import Inference
from rfcli.data.locating import locate
from rfcli.data.roles import (
    Roles,
    columns_of,
    match_labels,
    row_fields,
    rows_cut,
    rows_without_answer,
    source_rows,
)
from rfcli.data.schema import Feature, Label, Layout, Schema
from rfcli.data.totals import without_totals
from rfcli.errors import DataError, NoAnswersError, NoTargetError, log
from rfcli.notes import Note, Option, Remark, listed, quoted
from rfcli.settings.reading import Choice, Reading
from rfcli.tables.cells import Cells
from rfcli.tables.matrix import Matrix
from rfcli.tables.table import SAMPLE_FACTOR, Table


class Matcher:
    """Reads the blocks of one source. `report` then warns, once, of what did not fit."""

    def __init__(self, model: Schema, reading: Reading) -> None:
        self._model = model
        self._layout = model.layout or Layout(model.features, is_named=False)
        self.reading = self._layout.extend(reading)
        self._markers = Markers(self.reading)
        self._readers: dict[str, dict[int, CategoryReader | ValueReader]] = {}  # by source
        self._notes: dict[Note, None] = {}
        self._n_empty_rows = 0

    def features(self, table: Table) -> Matrix:
        """As (rows, features), with NaN for what is missing."""
        places, _ = locate(table, self._model, self._layout, self.reading)
        if self._layout.mixes_conventions:
            table = dataclasses.replace(table, conventions=frozenset())
        self._note(table, table.notes)
        self._n_empty_rows += table.n_empty_rows
        # Each file has its own spelling, so what one has shown does not hold for the next.
        if table.source not in self._readers:
            self._warn_of_cells()
            self._readers = {table.source: {}}
        readers, x = (
            self._readers[table.source],
            MatrixBuilder(table, self.reading, self._model.n_features),
        )
        for feature, place in zip(self._layout.features, places, strict=False):
            is_plain = (
                feature.kind == "number"
                and not (feature.unit or self.reading.missing)
                and feature.decimal != ","
            )
            if is_plain and x.copy_stored(place):
                continue
            if x.width not in readers:
                readers[x.width] = self._new_reader(feature)
            zeros = pa.repeat(0.0, len(table)) if place is None else None
            x.append(readers[x.width].read(Cells(table, place or 0, zeros)))
        return x.finish()

    def report(self) -> None:
        for note in self._notes:
            log.warning(note)
        if self._n_empty_rows:
            log.warning(f"Left out {self._n_empty_rows} row(s) in which every cell is empty.")
        self._warn_of_cells()

    def labelled_data(self, table: Table, with_groups: bool = False) -> Dataset:
        """The table has the targets too."""
        data = self._labelled(table, with_groups)
        self.report()
        return data

    def labelled_block(self, table: Table) -> Dataset:
        """The caller reports after the last one."""
        return self._labelled(table, with_groups=False)

    def labelled_blocks(self, blocks: Iterable[Table]) -> Iterator[Dataset]:
        """For those blocks that have a row with a target."""
        for block in filter(len, blocks):
            try:
                yield self.labelled_block(block)
            except NoAnswersError:
                log.warning(f"{block.source}: left out {len(block)} row(s) without a target.")
        self.report()

    def labelled_parts(self, x: Table | Matrix, y: Any, weight: Any, group: Any) -> Dataset:
        """An array `x` holds the model's features as they are."""
        roles = Roles.given(y, weight, group, x)
        if isinstance(x, Table):
            trained = [] if roles.weights else [feature.name for feature in self._layout.weights]
            roles.weights.extend(self._find(x, self.reading.weight, trained))
            roles.groups.extend(
                self._find(x, self.reading.group, [] if roles.groups else self._layout.groups)
            )
            roles = roles._replace(times=self._times(x))
        data = self._dataset(x, roles)
        self.report()
        return data

    def _labelled(self, table: Table, with_groups: bool) -> Dataset:
        reading, layout = self.reading, self._layout
        table = without_totals(table, reading)
        _, targets = locate(table, self._model, layout, reading)
        self._note(table, rows_cut(table))
        if not targets:
            wanted = listed([quoted(name) for name in self._model.target_names])
            error = table.names.error(f" has no column {wanted} to test against. Name it with ")
            raise NoTargetError(*error.args[:2], Option("target"), ".", *error.args[2:])
        trained = self._unless_ignored(table, [feature.name for feature in layout.weights])
        weights = columns_of(table, table.weights)
        weights += [
            c for c in self._find(table, reading.weight, trained) if c.index not in table.weights
        ]
        absent = [quoted(name) for name in trained if name not in [c.name for c in weights]]
        if (
            absent
            and not reading.weight
            and sum(c.name != SAMPLE_FACTOR for c in weights) < len(trained)
        ):
            self._note(table, [Remark(f"there is no {listed(absent)}, so it counts as 1.")])
        groups = self._find(table, reading.group, layout.groups if with_groups else ())
        times = self._times(table) if with_groups else ()
        return self._dataset(table, Roles(columns_of(table, targets), weights, groups, times))

    def _times(self, table: Table) -> list[Cells]:
        return self._find(table, self.reading.time, [time.name for time in self._layout.times])

    def _find(self, table: Table, chosen: Sequence[Choice], trained: Sequence[str]) -> list[Cells]:
        """The columns that the user has chosen for a role, or else those that had it."""
        names = table.names
        if chosen:
            return columns_of(table, names.find(chosen))
        if not names.are_given and tuple(names.own) != self._layout.columns:
            trained = [name for name in trained if name in names.derived]
        kept = self._unless_ignored(table, trained)
        found = (names.named(name, self._layout.columns) for name in kept)
        return columns_of(table, [place for place in found if place is not None])

    def _unless_ignored(self, table: Table, names: Sequence[str]) -> list[str]:
        ignored = {table.names.all[place] for place in table.names.present(self.reading.ignore)}
        kept = [name for name in names if name not in ignored]
        uses = table.derivation.uses if table.derivation else {}
        for name in kept:
            if used := ignored.intersection(uses.get(name, ())):
                still = f"{quoted(name)} still uses {quoted(min(used))}. To do without it, pass "
                self._note(table, [Remark(still, Option("ignore", name), ".")])
        return kept

    def _dataset(self, x: Table | Matrix, roles: Roles) -> Dataset:
        model, target_table = self._model, roles.targets[0].table
        y, unknown = self._answers(roles.targets)
        has_answer = complete_rows(y)
        self._note(target_table, rows_without_answer(target_table, has_answer))
        y, kept = y[has_answer], roles.rows(has_answer)
        check_targets(y, f"{target_table.source}: the target")
        factors = [self._numbers(cells, self._layout.weights) for cells in kept.weights]
        moments = [self._numbers(cells, self._layout.times) for cells in kept.times]
        return Dataset(
            self.features(x.rows(has_answer)) if isinstance(x, Table) else x[has_answer],
            y[:, 0].astype(np.int32) if model.classes else y,
            model,
            unknown_labels=unknown,
            row_numbers=source_rows(x, has_answer),
            **row_fields(kept, factors, moments, self.reading),
        )

    def _answers(self, targets: Sequence[Cells]) -> tuple[NDArray[np.float64], tuple[str, ...]]:
        """As (rows, targets), and the labels that training never saw."""
        model, table = self._model, targets[0].table
        is_declared = table.task and [cells.index for cells in targets] == list(table.targets)
        if is_declared and not model.label_classes:
            n_targets = 0 if table.n_classes else len(targets)
            Schema(1, tuple(range(table.n_classes)), n_targets).check_outputs(model, table.source)
        if len(targets) != (n_columns := len(model.target_names)):
            raise DataError(f"The model predicts {n_columns} column(s), not {len(targets)}.")
        if model.label_classes:
            return np.hstack(
                list(map(self._indicators, targets, model.label_classes, strict=True))
            ), ()
        if model.classes and not is_declared:  # an @header's labels are places among the classes
            places, unknown = match_labels(targets[0], model.classes, self.reading, self._markers)
            return places[:, None], unknown
        trained = self._layout.targets or [None] * len(targets)
        columns = [
            self._numbers(c, [f] if f else [], True) for c, f in zip(targets, trained, strict=False)
        ]
        return np.column_stack(columns), ()

    def _indicators(self, cells: Cells, classes: Sequence[Label]) -> NDArray[np.float64]:
        places, _ = match_labels(cells, classes, self.reading, self._markers)
        return np.where(np.isnan(places)[:, None], np.nan, indicators(places, len(classes)))

    def _numbers(
        self, cells: Cells, trained: Sequence[Feature], is_same_column: bool = False
    ) -> NDArray[np.float64]:
        """Of a target, a weight or a time, read as in training if training had it."""
        feature = next((f for f in trained if is_same_column or f.name == cells.name), None)
        if feature is None:
            return Inference(cells.table, self.reading).numbers(cells, is_strict=True).numbers
        knows_units = self._layout.knows_units
        return ValueReader(feature, self.reading, self._markers, knows_units, True).read(cells)

    def _new_reader(self, feature: Feature) -> CategoryReader | ValueReader:
        if not feature.categories:
            return ValueReader(feature, self.reading, self._markers, self._layout.knows_units)
        vocabulary = self._model.vocabularies[feature.name]
        return CategoryReader(feature, vocabulary, self.reading, self._markers)

    def _note(self, table: Table, notes: Iterable[Note]) -> None:
        self._notes |= {Remark(f"{table.source}: ", *note.parts()): None for note in notes}

    def _warn_of_cells(self) -> None:
        for reader in (reader for readers in self._readers.values() for reader in readers.values()):
            for warning in reader.warnings():
                log.warning(warning)
