"""Give a table the columns that expressions define, and drop the rows that fail the cuts."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rfcli.data.definitions import LackingError, Resolver, given_definitions
from rfcli.data.expression_inputs import TableColumns, as_column
from rfcli.data.schema import Definition, Layout
from rfcli.data.totals import without_totals
from rfcli.errors import DataError, OptionError, log
from rfcli.notes import Option, quoted
from rfcli.settings.reading import Choice, Reading
from rfcli.tables.columns import Column
from rfcli.tables.expressions.arithmetic import Values
from rfcli.tables.expressions.evaluation import evaluate, looped_arrays, names_in
from rfcli.tables.expressions.syntax import Node, refusal
from rfcli.tables.sparse_columns import SparseColumns
from rfcli.tables.spelling import split_list
from rfcli.tables.table import SAMPLE_FACTOR, Derivation, Names, Table


class _Plan(NamedTuple):
    """For the blocks of one source."""

    source_names: Names  # under which the expressions find its columns
    names: Names  # of the result
    columns: dict[str, Node]
    cuts: dict[str, Node]
    resolver: Resolver


class Deriver:
    """For the tables of one job. With a model's `layout` they are later data."""

    def __init__(
        self,
        reading: Reading,
        layout: Layout | None = None,
        extra: Sequence[Choice] = (),
        only_to_predict: bool = False,
    ) -> None:
        self._reading, self._layout, self._extra = reading, layout, extra
        self._only_to_predict = only_to_predict
        self._inputs = {feature.name: feature for feature in layout.inputs} if layout else {}
        self._plan: tuple[Names, _Plan] | None = None
        self._rows_before = Counter[str]()  # by source
        self._warned: set[str] = set()

    def inputs(self, names: Names, factor: str | None) -> set[str]:
        plan = self._plan_for(names, names.arrays, factor)
        trees = *plan.columns.values(), *plan.cuts.values()
        return {name for tree in trees for name in names_in(tree)}

    def apply(self, table: Table, factor: str | None = None) -> Table:
        own = table.columns if isinstance(table.columns, list) else []
        lists = (
            n for n, c in zip(table.names.all, own, strict=False) if hasattr(c.type, "value_field")
        )
        is_by_name = bool(table.task or table.is_sparse)
        plan = self._plan_for(table.names, table.names.arrays.union(lists), factor, is_by_name)
        if not (plan.columns or plan.cuts):
            return table
        if not self._only_to_predict:  # a cut would leave nothing to tell them by
            table = without_totals(table, self._reading)
        source = TableColumns(
            dataclasses.replace(table, names=plan.source_names),
            self._reading,
            self._inputs,
            self._rows_before[table.source],
        )
        self._rows_before[table.source] += len(table)
        is_kept = np.ones(len(table), bool)
        for text, tree in plan.cuts.items():
            passes = self._values(text, tree, source, is_kept)
            is_kept = is_kept & passes.is_true & ~passes.is_lacking
        new: dict[str, tuple[Column, bool]] = {}  # and whether its type is declared
        for name, tree in plan.columns.items():
            if (
                tree.kind == "column"
                and (place := plan.source_names.places.get(tree.value)) is not None
            ):
                new[name] = table.columns[place], table.is_declared[place]
            else:
                values = self._values(name, tree, source, is_kept)
                new[name] = as_column(values, prefers_integers=not self._only_to_predict), True
        self._warn(*source.warnings())
        definitions = {name: d.expression for name, d in plan.resolver.definitions.items()}
        derivation = Derivation(definitions, plan.resolver.uses, self._inputs, is_kept)
        return _with_columns(table, plan.names, new, derivation).rows(is_kept)

    def _values(self, text: str, tree: Node, source: TableColumns, is_kept: Any) -> Values:
        try:
            values = evaluate(tree, source)
            if text in self._reading.cut:
                _ = values.floats  # it refuses words
        except OptionError as error:
            raise refusal(text, str(error)) from None
        if (
            text not in self._warned
            and (odd := values.is_stand_in & ~values.is_lacking & is_kept).any()
        ):
            self._warned.add(text)
            log.warning(
                f"{source.table.place(int(odd.argmax()))}: {quoted(text)} divides by 0, or takes a"
                " function outside its range. As in ROOT, that part counts as 0, and sqrt(-x) as"
                " sqrt(x). Guard it with ?: to choose another value."
            )
        return values

    def _warn(self, *warnings: str) -> None:
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                log.warning(warning)

    def _plan_for(
        self, names: Names, arrays: frozenset[str], factor: str | None, is_by_name: bool = False
    ) -> _Plan:
        if not (self._plan and self._plan[0] is names):
            own = names if is_by_name else self._as_in_training(names)
            self._plan = names, self._new_plan(own, arrays, factor)
            if not self._plan[1].columns:
                self._plan = names, self._plan[1]._replace(names=names)
        return self._plan[1]

    def _as_in_training(self, names: Names) -> Names:
        """A table without names has the training table's columns, with or without the targets."""
        layout = self._layout
        if (
            not layout
            or (names.are_given and layout.is_named)
            or not (layout.definitions or layout.cut)
        ):
            return names
        if layout.is_named and names.all[:1] == ["column1"] and self._reading.header is None:
            return names  # it is refused for its lack of a header
        targets = {target.name for target in layout.targets}
        for expected in layout.columns, [name for name in layout.columns if name not in targets]:
            if len(expected) == len(names.all):
                return Names(names.source, expected, are_exact=True)
        if not layout.derives_features:
            return Names(names.source, [f"#{name}" for name in names.all], are_exact=True)
        raise names.error(
            f" has {len(names.all)} columns without names. The model computes its features from the"
            f" {len(layout.columns)} of its training table, so give those."
        )

    def _new_plan(self, names: Names, arrays: frozenset[str], factor: str | None) -> _Plan:
        reading, layout = self._reading, self._layout or Layout(())
        stored, given = {d.name: d for d in layout.definitions}, given_definitions(reading)
        for name in stored.keys() & given.keys():
            if (
                stored[name].expression.split() != given[name].expression.split()
                and not stored[name].aliases
            ):
                raise OptionError(f"The model defines {quoted(name)} as {stored[name].expression}.")
        resolver = Resolver(names, stored | given, arrays, frozenset(stored.keys() - given.keys()))
        chosen = *reading.features, *reading.target, *reading.group, *reading.time
        needed = resolver.add_choices([*chosen, *reading.spectator, reading.fold_by, *self._extra])
        needed += resolver.add_choices(reading.weight, is_weight=True)
        listed = (part for each in (*chosen, *reading.weight) for part in split_list(str(each)))
        needed += [name for name in listed if name in given and self._definition(resolver, name)]
        needed += [feature.name for feature in layout.features if feature.name in stored]
        if factor is not None:
            resolver.definitions[SAMPLE_FACTOR] = Definition(SAMPLE_FACTOR, factor)
            needed.append(SAMPLE_FACTOR)
        # A definition with several values in a row only serves others.
        trees = {name: self._definition(resolver, name) for name in given}
        columns = {
            n: t for n, t in trees.items() if t and not looped_arrays(t, arrays.__contains__)
        }
        columns |= {name: resolver.tree(name) for name in needed}
        optional = layout.spectators if self._only_to_predict else layout.roles
        for name in (name for name in optional if name in stored and name not in columns):
            try:
                columns[name] = resolver.tree(name)
            except LackingError, OptionError:
                is_weight = any(weight.name == name for weight in layout.weights)
                if (
                    is_weight
                    and not reading.weight
                    and resolver.has_inputs(stored[name].expression)
                ):
                    raise
        cuts = self._cuts(resolver)
        for text, tree in (columns | cuts).items():
            for array in looped_arrays(tree, arrays.__contains__):
                remedy = f"Take an element, as in {array}[0], or reduce it, as with Sum$."
                raise refusal(text, f"{array} has several values in a row. {remedy}")
        derived = [name for name in columns if name not in names.places]
        result = Names(
            names.source,
            [*names.all, *derived],
            names.are_given,
            names.are_exact,
            names.advice,
            derived,
        )
        result.repeated = names.repeated
        return _Plan(names, result, columns, cuts, resolver)

    def _definition(self, resolver: Resolver, name: str) -> Node | None:
        """None for a weight of which this sample has no part, as real data has none."""
        try:
            return resolver.tree(name)
        except LackingError:
            is_weight = any(name in str(choice).split(",") for choice in self._reading.weight)
            if is_weight and not resolver.has_inputs(resolver.definitions[name].expression):
                return None
            raise

    def _cuts(self, resolver: Resolver) -> dict[str, Node]:
        reading, cuts = self._reading, {}
        for text in reading.cut:
            if not isinstance(text, str | int):
                raise OptionError(Option("cut"), ' takes a condition as text, such as "x > 0".')
            if not isinstance(text, str) or text.strip().lstrip("-").isdigit():
                raise OptionError(
                    Option("cut"),
                    " takes a condition on the rows. Did you mean ",
                    Option("cuts"),
                    "?",
                )
            cuts[text], resolver.uses[text] = resolver.bind(text)
        is_asked = (
            not self._only_to_predict if reading.training_cut is None else reading.training_cut
        )
        for text in self._layout.cut if self._layout and is_asked else ():
            try:
                cuts[text] = resolver.bind(text)[0]
            except LackingError as error:
                remedy = (
                    " That is the model's training cut, which ",
                    Option("training_cut", False),
                    " skips.",
                )
                raise DataError(*error.args, *remedy) from None
        return cuts


def _with_columns(
    table: Table, names: Names, new: dict[str, tuple[Column, bool]], derivation: Derivation
) -> Table:
    added = {names.places[name]: column for name, (column, _) in new.items()}
    columns: Sequence[Column]
    if isinstance(own := table.columns, SparseColumns):
        matrix = dataclasses.replace(own.matrix, n_columns=len(names.all))
        columns = SparseColumns(matrix, own.others | added, own.bools)
    elif not added:
        columns = own
    else:
        columns = [added[i] if i in added else own[i] for i in range(len(names.all))]
    is_declared = [new[n][1] if n in new else table.is_declared[i] for i, n in enumerate(names.all)]
    return dataclasses.replace(
        table,
        names=names,
        columns=columns,
        is_declared=is_declared,
        weights=(*table.weights, *([names.places[SAMPLE_FACTOR]] if SAMPLE_FACTOR in new else [])),
        arrays={},
        derivation=derivation,
    )
