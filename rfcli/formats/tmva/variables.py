"""A weights file's variables and spectators as a model's columns, both ways."""

import re
from collections.abc import Sequence

from rfcli.data.schema import Definition, Feature, Layout
from rfcli.errors import ModelError, RfcliError, log
from rfcli.notes import listed
from rfcli.safe_xml import Element
from rfcli.tables.limits import MAX_EXPRESSION_LENGTH

# A name in an expression, unless it is a function's or part of a number.
NAME = re.compile(
    r"`[^`]+`|(?<![\w.:$])[^\W\d][\w.]*+(?![$(]|::)|(?<=[^:]:)[^\W\d][\w.]*+(?![$(]|::)"
)
# The calls and constants that rfcli takes and that TTreeFormula does not.
_UNKNOWN_TO_ROOT = re.compile(
    r"(?<![\w.:$])(?:(?:k?(?i:true|false))(?![\w.(])|(?:nint|float|double|power|pi|twopi|e|year"
    r"|quarter|month|week|day|dayofyear|weekday|hour|minute|second|std::(?!abs)\w+|TMath::[a-z]\w*"
    r"|[a-z0-9]*[A-Z]\w*|(?!(?:Sum|Min|Max|Length|MinIf|MaxIf|Alt)\$)\w+\$)(?=\())"
)


def read_layout(root: Element, target: str) -> Layout:
    """A variable has the name of its expression, and a spectator that of its label."""
    variables = root.findall("Variables/Variable")
    names = tuple(variable.get("Expression", "") for variable in variables)
    if not all(names) or len(set(names)) < len(names):
        raise ModelError("a variable has no expression, or the same as another.")
    found = [_definition(name, each) for name, each in zip(names, variables, strict=True)]
    found += [_definition(target, each) for each in root.findall("Targets/Target")[:1]]
    used, spectators = {name for each in found for name in NAME.findall(each.expression)}, []
    for each in root.iterfind("Spectators/Spectator"):
        expression, label = each.get("Expression", ""), each.get("Label", "")
        # A label must not hide a column that a variable uses.
        spectators.append(expression if label in used or label in names or not label else label)
        found.append(_definition(spectators[-1], each))
    definitions = {
        d.name: d
        for d in found
        if d.aliases or not d.expression.isidentifier() or d.name != d.expression
    }
    return Layout(
        tuple(map(Feature, names)),
        (Feature(target),),
        columns=names,
        spectators=tuple(spectators),
        definitions=tuple(definitions.values()),
    )


def _definition(name: str, element: Element) -> Definition:
    aliases = dict.fromkeys(element.get(key, name) for key in ("Label", "Internal"))
    return Definition(
        name, element.get("Expression", ""), tuple(a for a in aliases if a and a != name)
    )


def declared(names: Sequence[str], layout: Layout | None) -> list[dict[str, object]]:
    """The attributes of these columns, as TMVA would write them for `label := expression`."""
    definitions = {each.name: each for each in layout.definitions} if layout else {}
    found: list[dict[str, object]] = []
    for name in names:
        own = definitions.get(name, Definition(name, name))
        # The Reader drops spaces from what it is given, and splits that at :=.
        expression, label = (
            re.sub(r"[\x00- \x7f\ufffe\uffff`]|:(?==)", "", text)
            for text in (
                _written_out(own, definitions),
                (*own.aliases, name)[0] if name == own.expression else name,
            )
        )
        internal = re.sub(r"\W", "_", label, flags=re.ASCII)
        spellings = {"Expression": expression, "Label": label, "Title": label, "Unit": ""}
        found.append({**spellings, "Internal": internal, "Type": "F", "Min": 0, "Max": 1})
    expressions = [str(each["Expression"]) for each in found]
    if len(set(expressions)) < len(found):
        twice = max(expressions, key=expressions.count)
        raise RfcliError(f"Without spaces, two variables would be {twice}.")
    if unknown := dict.fromkeys(word for e in expressions for word in _UNKNOWN_TO_ROOT.findall(e)):
        log.warning(
            f"ROOT's formulas do not know {listed(list(unknown))}. The Reader program must compute"
            " those variables itself."
        )
    return found


def _written_out(definition: Definition, definitions: dict[str, Definition]) -> str:
    """Without the names of other definitions, which TMVA would not know."""
    others = {k: d for k, d in definitions.items() if k not in (definition.name, d.expression)}

    def replace(match: re.Match[str]) -> str:
        other = others.get(match[0].strip("`"))
        return f"({other.expression})" if other else match[0]

    text = definition.expression
    while (longer := NAME.sub(replace, text)) != text:
        if len(text := longer) > MAX_EXPRESSION_LENGTH:
            raise RfcliError(f"Written out, the expression of {definition.name} is too long.")
    return text
