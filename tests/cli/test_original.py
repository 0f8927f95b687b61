"""Under the names rf_train and rf_test, scripts written for the original are not misled."""

import re
import subprocess
from pathlib import Path

import pytest
from support import BIN, DIABETES, PENGUINS, write_table


def call(name, *arguments):
    return subprocess.run([BIN / name, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["rf_train"],
        ["rf_train", "-d", "absent"],
        ["rf_train", "--nosuch"],
        ["rf_test", "-c", "absent", "-d", PENGUINS],
    ],
    ids=str,
)
def test_a_failure_exits_with_255(arguments):
    result = call(*arguments)
    assert (result.returncode, result.stdout) == (255, "")


@pytest.mark.parametrize("name", ["model", "model.txt", "model.onnx"])
def test_any_name_gets_xml(name):
    assert call("rf_train", "-d", PENGUINS, "--trees", 2, "-o", name).returncode == 0
    assert "<RandomClassificationForestModel>" in Path(name).read_text()


def test_the_last_lines_are_the_originals_also_for_a_table():
    file = write_table("v,w,y", "1,1,a", "2,3,b")
    trained = call("rf_train", "-d", file, "--weight", "w", "--seed", 3, "-o", "m")
    assert trained.stdout.startswith("*****")
    assert trained.stdout.endswith("error rate oob:    0%\nerror rate in-bag: 0%\n")
    assert ("Seed" in trained.stdout, "target: y" in trained.stderr) == (False, True)
    assert call("rf_test", "-c", "m", "-d", file).stdout.endswith("0/40\t\terror rate: 0%\n")
    *_, last = call("rf_train", "-p", 1, "-d", DIABETES).stdout.splitlines()
    assert 2000 < float(last) < 5000


def test_without_a_config_it_says_so():
    assert (
        "\nDefault parameters for Random Forests are used.\n"
        in call("rf_train", "-d", PENGUINS).stdout
    )


@pytest.mark.parametrize("case", ["cls", "reg", "reg2"])
def test_stdout_has_the_originals_lines_and_no_others(shared, case):
    def shapes(text):
        lines = (line for line in text.splitlines() if not line.startswith(">>>>"))
        return [re.sub(r"\d[\d.e+]*", "N", line) for line in lines]

    stem, task = f"{shared}/formats/golden/rf_train/{case}", int(case != "cls")
    trained = call("rf_train", "-p", task, "-c", f"{stem}.config.xml", "-d", f"{stem}.train.data")
    tested = call("rf_test", "-p", task, "-c", f"{stem}.model.xml", "-d", f"{stem}.rows.data")
    assert shapes(trained.stdout) == shapes(Path(f"{stem}.rf_train.stdout").read_text())
    assert shapes(tested.stdout) == shapes(Path(f"{stem}.rf_test.stdout").read_text())
