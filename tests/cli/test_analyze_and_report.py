import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import PENGUINS, mixed_frame, run, run_json

ODD = [
    "<script>document.title='run'</script>",
    "温度 $x^{$ & <b>",
    '"><img src=x onerror=alert(1)>',
]
MODELS = {
    "classes": ["--target", "kind"],
    "targets": ["--target", "score,twice"],
    "two": ["--target", "high", "--holdout", 0.3],
    "boosted": ["--target", "high", "--method", "gradient", "--holdout", 0.3],
}
ANALYSES = {
    "importance": ["--per-class"],
    "margin": [],
    "curve": [],
    "proximity": ["-k", 2],
    "outliers": [],
    "explain": ["--sample", 20],
    "dependence": ["--feature", 1, "--feature", 2],
}
REFUSED = {("targets", "margin"), ("boosted", "proximity"), ("boosted", "outliers")}


def train(kind):
    frame = mixed_frame(200).rename(columns=dict(zip(["size", "colour", "town"], ODD, strict=True)))
    frame["high"] = np.where(frame["score"] > 0, "=1+1", "<i>low</i>")
    frame.assign(twice=2 * frame["score"], w=np.arange(200) % 4).to_csv("t.csv", index=False)
    run(
        "rf-train",
        "-d",
        "t.csv",
        "--features",
        "1,2,3",
        "--weight",
        "w",
        "--trees",
        15,
        "-o",
        "m",
        *MODELS[kind],
    )


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("analysis", ANALYSES)
def test_every_analysis_has_every_output(analysis, kind):
    train(kind)
    arguments = "rf-analyze", analysis, "-c", "m", "-d", "t.csv", *ANALYSES[analysis]
    if (kind, analysis) in REFUSED:
        assert "need" in run(*arguments, status=1).stderr
        return
    assert 2 <= len(run(*arguments, "-o", "out.csv", "--plot", "p.svg").stdout.splitlines()) < 25
    table, written = run_json(*arguments)["table"], pd.read_csv("out.csv")
    assert list(written) == list(table)
    assert len(written) == len(table[written.columns[0]])
    assert "<script" not in Path("p.svg").read_text()
    assert ",=1+1" not in Path("out.csv").read_text()


def test_rows_keep_their_numbers_when_some_lack_a_label():
    frame = mixed_frame().drop(columns="score")
    frame.assign(kind=frame["kind"].mask(frame.index % 7 == 0)).to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "--target", "kind", "-o", "m")
    found = run_json("rf-analyze", "outliers", "-c", "m", "-d", "t.csv")["table"]
    assert found["label"] == frame["kind"][found["row"]].tolist()


@pytest.mark.parametrize(
    "model", ["rf_train/cls.model.xml", "opencv/catcls.model.xml", "tmva/decorr.weights.xml"]
)
def test_imported_models(shared, model):
    file = shared / "formats/golden" / model
    rows = file.with_name(
        "test.data" if "tmva" in model else file.name.split(".")[0] + ".rows.data"
    )
    assert "taken as held-out" in run("rf-analyze", "importance", "-c", file, "-d", rows).stderr
    run("rf-report", "-c", file, "-d", rows, "-o", "r.html")
    assert Path("r.html").read_text().count("<img") >= 4


def test_outputs_are_checked_first():
    arguments = "rf-analyze", "curve", "-c", "absent", "-d", PENGUINS
    assert ".png, .svg or .pdf" in run(*arguments, "--plot", "p.gif", status=1).stderr
    assert "also an input" in run(*arguments, "-o", PENGUINS, status=1).stderr


@pytest.mark.parametrize("kind", MODELS)
def test_the_page_renders_in_a_browser_and_names_stay_text(kind):
    train(kind)
    run("rf-report", "-c", "m", "-d", "t.csv", "-o", "r.html", "--title", ODD[0])
    assert "<script" not in Path("r.html").read_text()
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        browser = playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=os.geteuid() != 0
        )
        page, requests, problems = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.goto(Path("r.html").resolve().as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) >= 6
        assert min(widths) > 300
        assert page.title() == ODD[0]
        assert set(ODD) <= set(page.locator("td").all_inner_texts())
        assert page.locator("script, b, i").count() == 0
        assert ([url for url in requests if not url.startswith("data:")], problems) == (
            [page.url],
            [],
        )
