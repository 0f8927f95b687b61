"""The Makefile's pipeline, on a folder of one's own."""

import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, DIABETES, PENGUINS, ROOT


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_only_what_changed_is_rebuilt(tmp_path):
    Path("venv").mkdir()
    Path("venv/installed").touch()
    Path("mine/sub").mkdir(parents=True)
    shutil.copy(DIABETES, "mine/sub/d.tra")
    shutil.copy(DIABETES.with_suffix(".tes"), "mine/sub/d.tes")
    Path("mine/p.data.gz").write_bytes(gzip.compress(PENGUINS.read_bytes()))
    Path("few.xml").write_text("<RandomForestConfig><TreesNum>4</TreesNum></RandomForestConfig>")

    def make(*more):
        paths = {"VENV": "venv", "DATA": "mine/", "OUT": "out", "CONFIGS": "few.xml"}
        variables = [f"{name}={tmp_path}/{path}" for name, path in paths.items()]
        command = ["make", "-j4", "-C", ROOT, "metrics", f"BIN={BIN}", *variables, *more]
        printed = subprocess.check_output(command, text=True, env=os.environ | {"MAKEFLAGS": ""})
        assert printed.count('"oob_') == 2
        return printed.count("rf-train"), printed.count("rf-test")

    assert [make(), make()] == [(2, 1), (0, 0)]
    assert json.loads(Path("out/few/sub/d.test.json").read_text())["trees"] == 4
    for changed, expected in (
        ("mine/sub/d.tes", (0, 1)),
        ("mine/p.data.gz", (1, 0)),
        ("few.xml", (2, 1)),
    ):
        Path(changed).touch()
        assert make() == expected
    assert [make("FLAGS=--seed 1"), make("FLAGS=--seed 1"), make()] == [(2, 1), (0, 0), (2, 1)]
