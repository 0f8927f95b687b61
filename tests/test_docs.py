import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import BIN, ROOT, run, run_json

import rfcli

PAGES = [ROOT / "README.md", ROOT / "DataSet/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_command_reference_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "docs/reference.py"], text=True)
    assert generated == (ROOT / "docs/commands.md").read_text(), "run `make docs`"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture
def clone(monkeypatch):
    """The top folder, with the files that the examples name."""
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    for name in "DataSet", "configs":
        Path(name).symlink_to(ROOT / name)
    rng = np.random.default_rng(0)
    people = pd.DataFrame(
        {"age": rng.integers(18, 70, 200), "home": rng.choice(["own", "rent"], 200)}
    )
    for name in "train.csv", "test.csv":
        people.assign(label=np.where(people["age"] < 40, "young", "old")).to_csv(name, index=False)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p, "(?:sh|python)")], ids=lambda page: page.name
)
def test_the_examples_print_what_they_show(page):
    """But for times, and for last digits, which may differ between machines."""
    shown = page.read_text()
    printed = runpy.run_path(ROOT / "docs/outputs.py")["with_outputs"](shown)
    number = r"\d+(?:\.\d+)?(?:e-\d+)?"
    texts = [re.sub(r"(?m)^Read in .*", "", text) for text in (printed, shown)]
    words, expected = (re.sub(number, "#", text).split() for text in texts)
    assert words == expected, "run `make docs`"
    numbers, expected = (list(map(float, re.findall(number, text))) for text in texts)
    assert numbers == pytest.approx(expected, rel=0.02, abs=1e-3), "run `make docs`"


def test_the_c_and_make_examples_run(clone):
    page = ROOT / "docs/shipping.md"
    Path("Makefile").write_text(examples(page, "make")[0])
    subprocess.run(["make", "-j2", "model.rf"], check=True, env=os.environ | {"MAKEFLAGS": ""})
    run("rf-model", "convert", "model.rf", "model.c", "--prefix", "credit")
    includes, body = examples(page, "c")[0].split("\n\n")
    main = f"#include <stdio.h>\n{includes}\nint main(void) {{\n{body}puts(label);\n}}\n"
    Path("main.c").write_text(main)
    subprocess.run(["cc", "main.c", "model.c"], check=True)
    assert subprocess.check_output("./a.out", text=True) == "young\n"


def test_the_example_config_is_read(clone):
    Path("c.xml").write_text(examples(ROOT / "docs/forest.md", "xml")[0])
    assert rfcli.train("train.csv", config="c.xml").n_trees == 500


def test_the_json_keys_are_as_listed(clone):
    found = {*run_json("rf-train", "-d", "train.csv", "-o", "m")}
    found |= {*run_json("rf-train", "-d", "train.csv", "--target", "age", "-p", 1, "-o", "r")}
    for model in "m", "r":
        found |= {*run_json("rf-test", "-c", model, "-d", "test.csv")}
    found |= {*run_json("rf-train", "-d", "train.csv", "--method", "gradient", "--trees", 3)}
    found |= {*run_json("rf-train", "-d", "train.csv", "--cv", 2, "--holdout", 0.2, "--trees", 3)}
    about_the_model = {*run_json("rf-model", "info", "m")}
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs/commands.md").read_text())
    shared, *others = ({*re.findall(r"\w+", row)} for row in rows)
    assert shared <= found & about_the_model
    assert set().union(*others) - found == {"features", "table", "exact_match", "quantiles"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((\S+?)\)", page.read_text())
    ):
        text = (page.parent / file if file else page).read_text(errors="replace")  # or a picture
        headings = [
            re.sub(r"[^\w-]", "", h.lower().replace(" ", "-"))
            for h in re.findall(r"(?m)^#+ (.*)", text)
        ]
        assert not anchor or anchor in headings
