import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "DataSet/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_command_reference_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "docs/reference.py"], text=True)
    assert generated == (ROOT / "docs/commands.md").read_text(), "run `make docs`"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_run(page):
    Path("DataSet").symlink_to(ROOT / "DataSet")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    exec("".join(examples), names)
    assert names["model"].n_trees > 0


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
