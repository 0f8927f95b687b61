"""Write a model as one C99 file: tables, and a short loop.

Users' text appears only in string literals, with everything but letters and digits escaped.
"""

import re
import string
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from rfcli.errors import OptionError
from rfcli.formats.terms import Term, widest
from rfcli.kernels.marks import IS_SUBSET, LEAF
from rfcli.model.forest import Forest
from rfcli.model.output import Output
from rfcli.parallel import starts_of

_PER_LINE = 8

_INTERFACE = """\
/* A model exported by rfcli. It is C99 and C++, keeps no state, and any thread may call it.
 *
 * x holds the features in the order of ${name}_feature_names. NaN is a missing value, a date is
 * seconds since 1970, and a category is the number that ${name}_category gives.
 *
 * For the declarations alone, define ${NAME}_DECLARATIONS_ONLY and include this file. */
#define ${NAME}_N_FEATURES $n_features
#define ${NAME}_N_OUTPUTS $n_outputs
#ifdef __cplusplus
extern "C" {
#endif
extern const char *const ${name}_feature_names[${NAME}_N_FEATURES];
extern const char *const ${name}_output_names[${NAME}_N_OUTPUTS];
/* Fills out with each class's probability, or with the targets. Returns the place of the
 * predicted class, under the model's threshold or costs, or 0 in regression. */
int ${name}_predict(const double *x, double *out);
/* NaN for a text that is not spelt exactly as one of the feature's categories. */
double ${name}_category(int feature, const char *text);
$response_declaration#ifdef __cplusplus
}
#endif

#ifndef ${NAME}_DECLARATIONS_ONLY
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "Missing values need NaN. Compile this file without -ffast-math."
#endif

/* A split's test is 4 * feature, plus 1 if missing values go left, plus 2 if value numbers a subset
 * of categories. Its children are next and next + 1. A leaf has -test entries, from next on. */
typedef struct { double value; int32_t test, next; } ${name}_node;

"""
_FUNCTIONS = """
double ${name}_category(int feature, const char *text) {
    if (feature < 0 || feature >= ${NAME}_N_FEATURES) return NAN;
    for (int32_t i = ${name}_category_start[feature]; i < ${name}_category_start[feature + 1]; i++)
        if (!strcmp(${name}_categories[i], text)) return i - ${name}_category_start[feature];
    return NAN;
}

static int ${name}_goes_left(const ${name}_node *node, double value) {
    if ($is_missing) return node->test & 1;
    if (!(node->test & 2)) return (value > DBL_MAX ? DBL_MAX : value) <= node->value;
    const int32_t *subset = ${name}_subset_start + (int32_t)node->value;
    int32_t low = subset[0], high = subset[1];
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (${name}_members[middle] < value) low = middle + 1; else high = middle;
    }
    return low < subset[1] && ${name}_members[low] == value;
}

static void ${name}_add_trees(const double *x, double *sums) {
    for (int32_t tree = 0; tree < $n_trees; tree++) {
        const ${name}_node *node = ${name}_nodes + ${name}_roots[tree];
        while (node->test >= 0)
            node = ${name}_nodes + node->next + !${name}_goes_left(node, x[node->test / 4]);
        for (int32_t i = node->next; i < node->next - node->test; i++)
            sums[${name}_outputs[i]] = ($sum_type)(sums[${name}_outputs[i]] + ${name}_values[i]);
    }
}
"""
_PREDICT = """
int ${name}_predict(const double *x, double *out) {
    int best = 0;
$steps    for (int i = 0; i < ${NAME}_N_OUTPUTS; i++) out[i] = $scores;
    for (int i = 0; i < $n_classes; i++) if (out[i] > out[best]) best = i;
    for (int i = 0; i < ${NAME}_N_OUTPUTS; i++) out[i] = $values;
    return best;
}
"""
_RESPONSE = """
double ${name}_response(const double *x) {
$steps    return $response;
}
"""


class _Statements:
    """The `Steps` of an output rule. A term of several columns is an expression in the column i."""

    def __init__(self, n_features: int) -> None:
        self.lines: list[str] = []
        self._n_features = n_features
        self.n_lines_to: dict[str, int] = {}  # for each variable

    def _term(self, form: str, *operands: Any, n_columns: int = 0) -> Term:
        text = form.format(*(o.text if isinstance(o, Term) else repr(o) for o in operands))
        if (n_columns := n_columns or widest(*operands)) > 1:
            return Term(text, n_columns, self.combine)
        return self._variable(text)

    def _variable(self, value: str, loop: str = "") -> Term:
        name = f"step{len(self.n_lines_to)}"
        self.lines += [f"    double {name} = {value};\n"]
        self.lines += [f"    for (int i = 0; {loop.replace('@', name)};\n"] * bool(loop)
        self.n_lines_to[name] = len(self.lines)
        return Term(name, 1, self.combine)

    def array(self, name: str, count: int) -> Term:
        return Term(f"{name}[{'i' if count > 1 else 0}]", count, self.combine)

    def stored(self, x: Term) -> str:
        """The name of a new array that holds it."""
        name, count = f"array{len(self.lines)}", x.n_columns
        self.lines += [f"    double {name}[{count}];\n"]
        self.lines += [f"    for (int i = 0; i < {count}; i++) {name}[i] = {x.text};\n"]
        return name

    def row(self, values: Any) -> Term:
        name, cells = f"array{len(self.lines)}", ", ".join(map(repr, values.ravel().tolist()))
        self.lines += [f"    static const double {name}[] = {{{cells}}};\n"]
        return self.array(name, values.size)

    def times_matrix(self, x: Term, matrix: Any) -> Term:
        given, cells, count = self.stored(x), self.row(matrix).text.partition("[")[0], len(matrix)
        name = self.stored(Term("0", count, self.combine))
        loops = f"for (int i = 0; i < {count}; i++) for (int j = 0; j < {count}; j++)"
        self.lines += [f"    {loops} {name}[i] += {cells}[i * {count} + j] * {given}[j];\n"]
        return self.array(name, count)

    def combine(self, sign: str, left: Any, right: Any) -> Term:
        return self._term(f"({{}} {sign} {{}})", left, right)

    def apply(self, function: str, x: Term) -> Term:
        return self._term(function + "({})", x)

    def power(self, x: Term, exponent: float) -> Term:
        return self._term("pow({}, {})", x, exponent)

    def clip(self, x: Term, low: float, high: float) -> Term:
        return self._term("({0} < {1} ? {1} : {0} > {2} ? {2} : {0})", x, low, high)

    def to_float32(self, x: Term) -> Term:
        return self._term("(float){}", x)

    def total(self, x: Term) -> Term:
        return self._variable("0", f"i < {x.n_columns}; i++) @ += {x.text}")

    def largest(self, x: Term) -> Term:
        return self._variable("-DBL_MAX", f"i < {x.n_columns}; i++) if ({x.text} > @) @ = {x.text}")

    def columns(self, x: Term, start: int, stop: int) -> Term:
        index = f"[i + {start}]" if stop - start > 1 else f"[{start}]"
        return Term(x.text.replace("[i]", index), stop - start, self.combine)

    def side_by_side(self, first: Term, second: Term) -> Term:
        return self._term("(i ? {1} : {0})", first, second, n_columns=2)

    def if_missing(self, value: float, x: Term) -> Term:
        return self._variable(x.text, f"i < {self._n_features}; i++) if (x[i] != x[i]) @ = {value}")


def write(forest: Forest, stream: IO[bytes], prefix: str) -> None:
    if not re.fullmatch(r"[A-Za-z]\w{0,39}", prefix, re.ASCII):
        raise OptionError(f"The prefix must be a short name in C, not {prefix!r}.")
    schema, output, steps = forest.schema, forest.output, _Statements(forest.schema.n_features)
    x, sums = steps.array("x", schema.n_features), steps.array("sums", output.n_sums(schema))
    seen = steps.stored(output.transformed(x, steps)) if output.transforms else "x"
    steps.lines += [
        f"    double sums[{sums.n_columns}] = {{0}};\n    {prefix}_add_trees({seen}, sums);\n"
    ]
    values, _, response = finished = output.finish(sums, schema, len(forest.trees), steps)
    scores = output.scores(finished, steps)
    fields: dict[str, Any] = {
        "name": prefix,
        "NAME": prefix.upper(),
        "n_features": schema.n_features,
        "n_outputs": schema.n_outputs,
        "n_classes": len(schema.classes),
        "n_trees": len(forest.trees),
        "sum_type": "float" if output.single_precision else "double",
        "is_missing": _missing_test(output),
        "values": values.text,
        "scores": scores.text,
        "response_declaration": "",
    }
    functions = _PREDICT.replace("$steps", "".join(steps.lines))
    if response:
        needed = steps.lines[: steps.n_lines_to[response.text]]
        functions += _RESPONSE.replace("$steps", "".join(needed))
        fields["response"] = response.text
        fields["response_declaration"] = f"double {prefix}_response(const double *x);\n"
    stream.write(string.Template(_INTERFACE).substitute(fields).encode())
    for kind, name, items in _tables(forest, prefix):
        # C has no empty arrays.
        items = items or ["0"]
        lines = (", ".join(items[i : i + _PER_LINE]) for i in range(0, len(items), _PER_LINE))
        body = ",\n".join(lines)
        stream.write(f"{kind} {prefix}_{name}[] = {{\n{body}\n}};\n".encode())
    stream.write(string.Template(f"{_FUNCTIONS}{functions}#endif\n").substitute(fields).encode())


def _missing_test(output: Output) -> str:
    """A NaN that is not missing fails the comparison with a threshold, and so goes right."""
    test = "(value != value && node->test & 2)" if output.nan_goes_right else "value != value"
    if not output.missing_range:
        return test
    low, high = (repr(end).replace("inf", "INFINITY") for end in output.missing_range)
    return f"{test} || (value >= {low} && value <= {high})"


def _literals(texts: Iterable[str]) -> list[str]:
    def escape(text: str) -> str:
        data = re.sub(
            rb"[^\w .-]", lambda byte: b"\\%03o" % byte[0][0], text.encode(errors="replace")
        )
        return f'"{data.decode()}"'

    return list(map(escape, texts))


def _tables(forest: Forest, prefix: str) -> Iterable[tuple[str, str, list[str]]]:
    trees, schema = forest.votes, forest.schema
    is_leaf, value = trees.feature == LEAF, trees.threshold.copy()
    value[trees.flags & IS_SUBSET > 0] = np.arange(len(trees.subset_size))
    test, following = 4 * trees.feature.astype(np.int64) + trees.flags, trees.left_children()
    test[is_leaf], following[is_leaf] = -trees.leaf_size, starts_of(trees.leaf_size)[:-1]
    nodes = map(
        "{{{!r}, {}, {}}}".format, value.tolist(), test.tolist(), following.tolist(), strict=True
    )
    yield "const char *const", "feature_names", _literals(f.name for f in schema.features)
    yield "const char *const", "output_names", _literals(schema.output_names)
    categories = (word for feature in schema.features for word in feature.categories)
    yield "static const char *const", "categories", _literals(categories)
    yield f"static const {prefix}_node", "nodes", list(nodes)
    arrays: dict[str, Any] = {
        "category_start": starts_of(np.array(schema.category_counts())),
        "roots": starts_of(trees.tree_size)[:-1],
        "subset_start": starts_of(trees.subset_size),
        "members": trees.subset_member,
        "outputs": trees.entry_output,
        "values": trees.entry_value,
    }
    for name, array in arrays.items():
        kind = "double" if array.dtype.kind == "f" else "int32_t"
        yield f"static const {kind}", name, list(map(repr, array.tolist()))
