"""Parse an expression into a tree."""

import functools
import re
from typing import Any, NamedTuple

import lark

from rfcli.errors import OptionError
from rfcli.notes import quoted
from rfcli.tables.limits import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH
from rfcli.tables.spelling import clean
from rfcli.tables.values import ISO_DATE, to_date

# The operators bind as in C. ^ is a power, which binds tighter than a sign, and from the left.
_GRAMMAR = r"""
?choice: either | either "?" choice ":" choice -> choose
!?either: both | either "||" both -> binary
!?both: bits_or | both "&&" bits_or -> binary
!?bits_or: bits_and | bits_or "|" bits_and -> binary
!?bits_and: equality | bits_and "&" equality -> binary
!?equality: order | equality ("==" | "!=") order -> binary
!?order: shift | order ("<" | "<=" | ">" | ">=") shift -> binary
!?shift: sum | shift ("<<" | ">>") sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: signed | product ("*" | "/" | "%") signed -> binary
!?signed: power | ("-" | "+") signed -> unary
!?power: negation | power ("^" | "**") exponent -> binary
!?exponent: negation | ("-" | "+") exponent -> unary
!?negation: atom | "!" negation -> unary
?atom: NUMBER -> number
    | TEXT -> text
    | column
    | column "[" choice "]" -> element
    | NAME "(" [choice ("," choice)*] ")" -> call
    | "(" choice ")" -> group
column: NAME | QUOTED_NAME
NUMBER: /0[xX][0-9a-fA-F]+|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /[^\W\d]\w*((\.|::)\w+)*\$?/
QUOTED_NAME: /`[^`]+`/
TEXT: /"[^"]*"|'[^']*'/
%ignore /\s+/
"""
COMPARISONS = "==", "!=", "<", "<=", ">", ">="
_PRODUCTS, _SHIFTS = ("*", "/", "%"), ("<<", ">>")
_HINTS = {
    r"^[^(]*\d,\d": " Write numbers with a decimal point.",
    r"\b(and|or|not)\b": " Write &&, || and ! for and, or and not.",
    r"(?<![=!<>])=(?!=)": " Write == to compare.",
    r"\w\s+\w": " Put a name with spaces between backticks, as in `sale price`.",
}


class Node(NamedTuple):
    # "number", "text", "column", "element", "call", "sign", "?:" or an operator
    kind: str
    value: Any = None  # the number, the text, or the name of the column or the function
    operands: tuple[Node, ...] = ()
    depth: int = 1
    size: int = 1  # in nodes
    is_grouped: bool = False  # it stands in parentheses

    @staticmethod
    def of(kind: str, value: Any, *operands: Node) -> Node:
        depth = 1 + max((operand.depth for operand in operands), default=0)
        size = 1 + sum(operand.size for operand in operands)
        if depth > MAX_EXPRESSION_DEPTH or size > MAX_EXPRESSION_LENGTH:
            raise OptionError(
                f"it may nest {MAX_EXPRESSION_DEPTH} operations deep, and have"
                f" {MAX_EXPRESSION_LENGTH:,} in all."
            )
        return Node(kind, value, operands, depth, size)

    def is_bare(self, kinds: tuple[str, ...]) -> bool:
        return self.kind in kinds and not self.is_grouped


@lark.v_args(inline=True)
class _Builder(lark.Transformer[lark.Token, Node]):
    def number(self, token: str) -> Node:
        is_hexadecimal = token[:2].lower() == "0x"
        if (is_hexadecimal or token.isdigit()) and len(token) <= 20:  # with every digit
            return Node("number", int(token, 16 if is_hexadecimal else 10))
        if is_hexadecimal:
            raise OptionError("a hexadecimal number is too long.")
        return Node("number", float(token))

    def text(self, token: str) -> Node:
        word = clean(token[1:-1])
        if ISO_DATE.match(word) and (date := to_date(word)).exists:
            return Node("number", date.first, (Node("text", word),))
        return Node("text", word)

    def column(self, token: str) -> Node:
        return Node("column", clean(token.strip("`")))

    def element(self, column: Node, index: Node) -> Node:
        return Node.of("element", column.value, index)

    def call(self, name: str, *arguments: Node | None) -> Node:
        return Node.of("call", str(name), *(each for each in arguments if each is not None))

    def group(self, inner: Node) -> Node:
        return inner._replace(is_grouped=True)

    def choose(self, *operands: Node) -> Node:
        return Node.of("?:", None, *operands)

    def unary(self, sign: str, operand: Node) -> Node:
        return operand if sign == "+" else Node.of("sign" if sign == "-" else "!", None, operand)

    def binary(self, left: Node, token: str, right: Node) -> Node:
        sign = "^" if token == "**" else str(token)
        _refuse_doubtful_order(left, sign, right)
        return Node.of(sign, None, left, right)


def _refuse_doubtful_order(left: Node, sign: str, right: Node) -> None:
    """ROOT and C take these in different orders, and 1 < x < 2 means neither's to most people."""
    doubtful: tuple[str, ...] = ()
    if sign in COMPARISONS:
        doubtful = *COMPARISONS, *_SHIFTS
    elif sign in _SHIFTS:
        doubtful = *_SHIFTS, *_PRODUCTS, "+", "-"
    inner = next((side.kind for side in (left, right) if side.is_bare(doubtful)), None)
    if inner or (sign in _PRODUCTS and left.is_bare(("%",))):
        is_range = sign in COMPARISONS and inner in COMPARISONS
        example = " For a range, write 1 < x && x < 2." * is_range
        raise OptionError(
            f"put parentheses to say which of {inner or '%'} and {sign} comes first.{example}"
        )


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", start="choice", transformer=_Builder())


@functools.lru_cache(1000)
def parse(text: str) -> Node:
    try:
        if len(text) > MAX_EXPRESSION_LENGTH:
            raise OptionError(f"it may have {MAX_EXPRESSION_LENGTH:,} characters at most.")
        tree: Any = _parser().parse(text)
    except lark.UnexpectedInput as error:
        is_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        problem = (
            "it ends too early."
            if is_end
            else f"{quoted(text[error.pos_in_stream :])} cannot follow there."
        )
        hint = next((hint for form, hint in _HINTS.items() if re.search(form, text)), "")
        raise refusal(text, problem + hint) from None
    except OptionError as error:
        raise refusal(text, str(error)) from None
    return tree


def refusal(text: str, problem: str) -> OptionError:
    return OptionError(f"In the expression {quoted(text)}, {problem}")
