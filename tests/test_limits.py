"""Input past a stated limit is refused, and input near one is served, in little memory and time.

The caps only end a run that has gone astray; they are far above what any of these needs.
"""

import gzip
import resource
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import pytest
import xlsxwriter
from support import BIN, PENGUINS, exact_tree

import rfcli

MOST_BYTES, MOST_CPU_SECONDS = 2_500_000_000, 60


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    """Compiling must not count against the caps."""
    rfcli.train(PENGUINS, trees=1).predict(PENGUINS)


def capped(name, *arguments):
    def set_caps():
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))

    command = [BIN / name, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=set_caps)


def text(content):
    return lambda file: file.write_text(content)


def header(rows, features, classes):
    return text(f"@total_sample_num={rows}\n@variable_num={features}\n@class_num={classes}\n0 1\n")


def endless_line(file):
    with gzip.open(file, "wb", 1) as stream:
        stream.writelines([b"1" * 10**7] * 300)


def many_categories(file):
    numbers = np.arange(2_000_001)
    words = pc.binary_join_element_wise("shop ", pa.array(numbers).cast(pa.string()), "")
    pyarrow.parquet.write_table(pa.table({"shop": words, "y": numbers % 2}), file)


def far_cell(file):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("XFD1048576", "stray")


DATA = {
    "rows": (header(10**9 + 1, 1, 2), "1 to 1,000,000,000 are allowed"),
    "features": (header(1, 4_000_001, 2), "1 to 4,000,000 are allowed"),
    "classes": (header(1, 1, 10_001), "1 to 10,000 are allowed"),
    "false header": (header(10**9, 4_000_000, 10_000), "expected 4000001 columns"),
    "columns": (lambda file: file.write_text("1," * 5_000_000), "too many columns"),
    "labels": (text("a,y\n" + "".join(f"1,c{n // 2}\n" for n in range(20_002))), "limit is 10,000"),
    "sparse index": (text("1 1:1 999999999:1\n"), "must be under 4,000,000"),
    "line": (endless_line, "over 200,000,000 characters"),
    "categories": (many_categories, "over 2,000,000 categories"),
    "cells of a sheet": (far_cell, "limit exceeded"),
}


@pytest.mark.parametrize("case", DATA)
def test_data_past_a_limit_is_refused(case):
    make, message = DATA[case]
    make(Path("data"))
    result = capped("rf-train", "-d", "data", "--jobs", 2, "-o", "m")
    assert (result.returncode, Path("m").exists()) == (1, False)
    assert message in result.stderr


MODELS = {
    "nested XML": ("<MethodSetup>" + "<Node>" * 10**6, "malformed"),
    "nested JSON": ('{"a":' + "[" * 10**6, "malformed"),
    "nested YAML": ("%YAML:1.0\na: " + "[" * 10**6, "deep nesting"),
    "indented YAML": ("%YAML:1.0\na:\n " + "- " * 10**6, "deep nesting"),
    "entities": ('<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><a>&c;</a>', "DOCTYPE"),
    "comments": ("<a>" + "<!--" * 10**6, "malformed"),
}


@pytest.mark.parametrize("case", MODELS)
def test_a_model_past_a_limit_is_refused(case):
    content, message = MODELS[case]
    Path("m").write_text(content)
    result = capped("rf-model", "info", "m")
    assert result.returncode == 1
    assert message in result.stderr


def test_too_many_trees_are_refused():
    result = capped("rf-train", "-d", PENGUINS, "--trees", 1_000_001)
    assert (result.returncode, "1,000,000" in result.stderr) == (2, True)


def test_a_very_deep_tree_is_served_or_refused_by_each_format():
    x, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    model = exact_tree(x, y)
    assert model.forest.trees.depths()[0] == 2999
    model.save("deep.rf")
    for name in "deep.xml", "deep.txt", "deep.yml":
        assert capped("rf-model", "convert", "deep.rf", name).returncode == 0
        assert np.array_equal(rfcli.load(name).predict(x), y)
    assert "deeper than 1000" in capped("rf-model", "convert", "deep.rf", "deep.onnx").stderr
