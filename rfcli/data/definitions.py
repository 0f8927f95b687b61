"""Find out which expressions a table is to get as columns, and on which of its own they rest."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rfcli.data.schema import Definition, Layout
from rfcli.errors import DataError, OptionError, suggest
from rfcli.notes import Option, listed, quoted
from rfcli.settings.reading import Choice, Reading
from rfcli.tables.limits import MAX_EXPRESSION_DEPTH
from rfcli.tables.spelling import clean, split_label, split_list

if TYPE_CHECKING:  # PyArrow and the parser are imported only for a job that needs them
    from rfcli.tables.expressions.syntax import Node
    from rfcli.tables.table import Names

# What no plain name, position or pattern has, but for a * between two words.
_OPERATOR = re.compile(r"[+/%^<>=!&|?(\[`$]|-(?!\d+$)|\w\s*-|\w\s*\*+\s*\w|^\d*\.\d")
_DEFINITION = re.compile(r"([^=]*?[^=\s:<>!])\s*:?=(?!=)(.*\S.*)", re.DOTALL)


def given_definitions(reading: Reading) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    for text in reading.define:
        if not (match := isinstance(text, str) and _DEFINITION.fullmatch(text)):
            raise OptionError(Option("define"), f" takes NAME=EXPRESSION, not {text!r}.")
        if (name := clean(match[1]).strip("`")) in found:
            raise OptionError(f"{quoted(name)} is defined twice.")
        found[name] = Definition(name, match[2].strip())
    return found


def possible_expressions(choices: Iterable[Choice | None]) -> Iterator[str]:
    """Those of a user's choices of columns that have an operator."""
    return (choice for choice in choices if isinstance(choice, str) and _OPERATOR.search(choice))


def sharing_inputs(layout: Layout, name: str) -> list[str]:
    """The other features that rest on a column or definition that this feature rests on."""
    if not layout.definitions:
        return []
    from rfcli.tables.expressions.evaluation import names_in
    from rfcli.tables.expressions.syntax import parse

    expressions = {each.name: each.expression for each in layout.definitions}

    def inputs(feature: str) -> set[str]:
        found, pending = set[str](), [feature]
        while pending:
            if (used := pending.pop()) not in found:
                found.add(used)
                pending += names_in(parse(expressions[used])) if used in expressions else ()
        return found

    own = inputs(name)
    return [f.name for f in layout.features if f.name != name and inputs(f.name) & own]


class LackingError(DataError):
    """An expression uses a column that the table does not have."""


@dataclass
class Resolver:
    """Gives expressions as trees in which every name is one of the table's own."""

    names: Names
    definitions: dict[str, Definition]
    arrays: frozenset[str]  # the names that hold several values in a row
    stored: frozenset[str] = frozenset()  # a model's definitions, whose result a table may hold
    uses: dict[str, frozenset[str]] = field(default_factory=dict)  # as in `Derivation`
    _trees: dict[str, Node] = field(default_factory=dict)
    _open: list[str] = field(default_factory=list)

    def add_choices(self, choices: Iterable[Choice | None], is_weight: bool = False) -> list[str]:
        """Define those that are expressions, and return their names. A column's own name wins."""
        found = []
        for choice in possible_expressions(choices):
            for part in (
                [] if choice in self.names.places else possible_expressions(split_list(choice))
            ):
                name, expression = split_label(part)
                if clean(part) not in self.names.places and self._add(name, expression, is_weight):
                    found.append(name)
        return found

    def _add(self, name: str, expression: str, is_weight: bool) -> bool:
        is_labelled = name != clean(expression)
        if known := self.definitions.get(name):
            if is_labelled and "".join(known.expression.split()) != "".join(expression.split()):
                raise OptionError(f"{quoted(name)} is defined twice, in different ways.")
            return True
        as_columns = [] if is_labelled else self.names.present([expression])
        self.definitions[name] = Definition(name, expression)
        try:
            self.tree(name)
        except (LackingError, OptionError) as error:
            del self.definitions[name]
            # Real data has no weights. A sample that has a part of them is a mistake.
            is_optional = (
                is_weight and isinstance(error, LackingError) and not self.has_inputs(expression)
            )
            if as_columns or is_optional:
                return False
            raise
        if as_columns and "*" in expression:
            matches = listed([self.names.all[place] for place in as_columns], 3)
            raise OptionError(
                f"{quoted(expression)} is a product, but as a pattern it matches {matches}. Put the"
                " product in parentheses, or list the columns."
            )
        return True

    def has_inputs(self, expression: str) -> bool:
        """Any of them."""
        from rfcli.tables.expressions.evaluation import names_in
        from rfcli.tables.expressions.syntax import parse

        return any(self._own_name(name) for name in names_in(parse(expression)))

    def tree(self, name: str) -> Node:
        """Of a definition."""
        from rfcli.tables.expressions.syntax import Node

        if name in self._trees:
            return self._trees[name]
        definition, is_stored = self.definitions[name], name in self.stored
        if name in self.names.places and not is_stored:
            raise OptionError(
                f"{self.names.source} has a column {quoted(name)}. Define another name."
            )
        if name in self._open or len(self._open) > MAX_EXPRESSION_DEPTH // 10:
            raise OptionError(
                f"The definition of {quoted(name)} uses itself, or a long chain of others."
            )
        spellings = [clean(definition.expression), name, *definition.aliases] if is_stored else []
        held = [spelling for spelling in spellings if spelling in self.names.places]
        self._open.append(name)
        try:
            if held[:1] == spellings[:1] != []:
                tree, self.uses[name] = Node("column", held[0]), frozenset(held[:1])
            else:
                tree, self.uses[name] = self.bind(definition.expression)
        except LackingError, OptionError:
            if not held:
                raise
            tree, self.uses[name] = Node("column", held[0]), frozenset(held[:1])
        finally:
            self._open.pop()
        self._trees[name] = tree
        return tree

    def bind(self, expression: str) -> tuple[Node, frozenset[str]]:
        """Also the columns and definitions that it rests on."""
        from rfcli.tables.expressions.syntax import parse, refusal

        tree, used = parse(expression), set[str]()
        try:
            return self._bound(tree, expression, used), frozenset(used)
        except OptionError as error:
            if len(error.args) > 1 or str(error)[0].isupper():  # another definition's
                raise
            raise refusal(expression, str(error)) from None

    def _bound(self, node: Node, expression: str, used: set[str]) -> Node:
        from rfcli.tables.expressions.evaluation import CONSTANTS, COUNTERS, check_call
        from rfcli.tables.expressions.syntax import Node

        if node.kind in ("number", "text"):
            return node
        if node.kind == "call":
            check_call(node)
        name, operands = node.value, [self._bound(each, expression, used) for each in node.operands]
        if node.kind not in ("column", "element") or (name in COUNTERS and not operands):
            return Node.of(node.kind, name, *operands)
        if (
            operands
            and operands[0].kind == "number"
            and f"{name}[{operands[0].value}]" in self.names.places
        ):
            name, operands = f"{name}[{operands[0].value}]", []
        if name in self.definitions and [name] != self._open[-1:]:
            tree = self.tree(name)
            used |= {name, *self.uses[name]}
            if not operands:
                return tree
            if tree.kind != "column":
                raise OptionError(f"only a column takes an index, and {name} is a definition.")
            return Node.of("element", tree.value, *operands)
        if own := self._own_name(name):
            used.add(own)
            return Node.of("element" if operands else "column", own, *operands)
        if name in CONSTANTS and not operands:
            return Node("number", CONSTANTS[name])
        usable = (defined for defined in self.definitions if defined not in self._open)
        hint = suggest(name, [*self.names.all, *self.arrays, *usable])
        if name.lower() in ("nan", "na", "null"):
            hint = "Test for a missing value with IsNaN(x)."
        elif re.search(rf"[=!]=\s*{re.escape(name)}(?!\w)", expression):
            hint = f'{hint} If that is a word, put it in quotes, as in "{name}".'.strip()
        for_what = f", which {quoted(expression)} uses" * (clean(expression) != name)
        raise LackingError(f"{self.names.source} has no column {quoted(name)}{for_what}. {hint}")

    def _own_name(self, name: str) -> str | None:
        if name in self.arrays:
            return name
        place = self.names.named(name)
        return None if place is None else self.names.all[place]
