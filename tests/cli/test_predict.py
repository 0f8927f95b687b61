import io
import subprocess
import sys
from pathlib import Path

import awkward
import numpy as np
import pandas as pd
import pytest
import uproot
from support import ARM, BIN, PENGUINS, mixed_frame, run, run_json

import rfcli
from rfcli.tables.readers import delimited

FRAME = mixed_frame()


@pytest.fixture
def model():
    FRAME.to_csv("t.csv", index=False)
    run(
        "rf-train", "-d", "t.csv", "--target", "kind", "--ignore", "score", "--trees", 20, "-o", "m"
    )
    return rfcli.load("m")


def predicted(*arguments, **how):
    printed = run("rf-predict", "-c", "m", *arguments, **how).stdout
    return pd.read_csv(io.StringIO(printed), engine="pyarrow")  # which reads every digit


def test_labels_shares_and_kept_columns(model, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 2000)
    later = FRAME.drop(columns="kind").to_csv(index=False)
    table = predicted("-d", "-", "--proba", "--keep", "town,score", stdin=later)
    assert list(table) == ["town", "score", "prediction", "p_high", "p_low", "p_middle"]
    assert np.array_equal(table["prediction"], model.predict(FRAME))
    assert np.array_equal(table.iloc[:, 3:], model.predict_proba(FRAME))
    assert table["town"].equals(FRAME["town"])
    assert list(predicted("-d", "t.csv", "--keep")) == [*FRAME, "prediction"]
    run("rf-predict", "-c", "m", "-d", "t.csv", "--proba", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet").equals(table.iloc[:, 2:])


def test_several_targets_with_intervals():
    model = rfcli.train(ARM, trees=30)
    model.save("m")
    table = predicted("-d", ARM, "--interval", 0.9)
    assert list(table)[:4] == ["prediction_y1", "lower_y1", "upper_y1", "prediction_y2"]
    assert np.array_equal(table.iloc[:, ::3], model.predict(ARM))
    assert np.array_equal(table.iloc[:, 2::3], model.predict_interval(ARM)[1])


def test_a_header_file_may_lack_its_labels():
    rfcli.train(PENGUINS, trees=5).save("m")
    lines = PENGUINS.read_text().splitlines(True)
    without = "".join(lines[:3] + [line[2:] for line in lines[3:]])
    assert predicted("-d", "-", stdin=without).equals(predicted("-d", PENGUINS))


def test_no_rows_give_a_header(model):
    assert (
        run("rf-predict", "-c", "m", "-d", "-", stdin="town,colour,size\n").stdout == "prediction\n"
    )


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["--interval", 0.9], "", "Intervals need a regression forest"),
        (["--keep", "tonw"], "town,colour,size\na,b,1\n", "Did you mean town"),
        (["--keep"], "town,colour,size,prediction\na,b,1,2\n", "two columns named 'prediction'"),
        ([], "town,colour,size\na,red,big\nb,red,small\n", "trained on numbers"),
        ([], "1.5,red,town 3\n2.5,red,town 3\n", "--no-header"),
    ],
)
def test_errors_leave_the_earlier_output(model, arguments, stdin, message):
    Path("out").write_text("earlier")
    assert (
        message
        in run(
            "rf-predict", "-c", "m", "-d", "-", "-o", "out", *arguments, stdin=stdin, status=1
        ).stderr
    )
    assert Path("out").read_text() == "earlier"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_rows(model):
    header, body = FRAME.assign(note="x" * 200).to_csv(index=False).encode().split(b"\n", 1)
    command = [BIN / "rf-predict", "-c", "m", "-d", "-", "--keep"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(header + b"\n")
        peaks = []
        for n_megabytes in 60, 240:
            process.stdin.writelines([body] * (n_megabytes * 10**6 // len(body)))
            peaks.append(
                int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            )
    assert process.returncode == 0
    assert peaks[1] - peaks[0] < 40_000  # kB


@pytest.mark.parametrize(
    ("name", "read"),
    [("o.csv", pd.read_csv), ("o.tsv", pd.read_table), ("o.parquet", pd.read_parquet)],
)
def test_rf_test_writes_a_table_that_can_be_joined_to_its_input(name, read, model):
    rows = FRAME.assign(kind=FRAME["kind"].astype(object).mask(FRAME.index % 50 == 0, "new"))
    rows.to_csv("new.csv", index=False)
    for _ in range(2):  # it may replace its own output
        run("rf-test", "-c", "m", "-d", "new.csv", "--in-sample", "--cut", "size > 0", "-o", name)
    table = read(name)
    chosen = rows.iloc[table["row"]]
    assert len(chosen) == (rows["size"] > 0).sum() < len(rows)
    assert table["truth"].tolist() == chosen["kind"].tolist()
    assert table["prediction"].tolist() == model.predict(chosen).tolist()
    assert table.filter(like="p_").to_numpy() == pytest.approx(model.predict_proba(chosen))


def test_rf_tests_text_keeps_the_digits_of_a_tables_amounts():
    rows = pd.DataFrame({"x": np.arange(50.0), "y": 1.7e9 + np.arange(50) / 4})
    rows.to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "--target", "y", "-o", "m")
    run("rf-test", "-c", "m", "-d", "t.csv", "--in-sample", "-o", "p.out")
    written = pd.read_table("p.out").map(lambda cell: float(cell.strip("[]")))
    assert written["target"].tolist() == rows["y"].tolist()


def test_rf_test_can_ignore_the_models_weight():
    FRAME.assign(w=1 + np.arange(len(FRAME)) % 7).to_csv("t.csv", index=False)
    FRAME.to_csv("plain.csv", index=False)
    run("rf-train", "-d", "t.csv", "--target", "score", "--weight", "w", "--trees", 5, "-o", "m")
    weighted, ignored, plain = (
        run_json("rf-test", "-c", "m", "--in-sample", "-d", *words)["mse"]
        for words in (["t.csv"], ["t.csv", "--ignore", "w"], ["plain.csv"])
    )
    assert weighted != ignored == plain
    run("rf-train", "-d", "t.csv", "--target", "score", "--weight", "w*2", "--trees", 5, "-o", "m")
    tested = "rf-test", "-c", "m", "--in-sample", "-d", "t.csv", "--ignore"
    assert "'w*2' still uses 'w'" in run(*tested, "w").stderr
    assert run_json(*tested, "w*2")["mse"] == pytest.approx(plain)


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.parquet", "o.root"])
@pytest.mark.parametrize("target", ["score", "score,size"])
def test_predictions_replace_only_predictions(name, target):
    FRAME.dropna().to_csv("t.csv", index=False)
    run("rf-train", "-d", "t.csv", "--target", target, "--trees", 2, "-o", "m")
    commands = ["rf-test", "--in-sample"], ["rf-predict"]
    for command in commands * 2:
        run(*command, "-c", "m", "-d", "t.csv", "-o", name)
    notes = pd.DataFrame({"prediction_date": [1, 2], "note": ["prediction", "predictions"]})
    if name == "o.root":
        with uproot.recreate(name) as file:
            file.mktree("events", {"prediction_date": np.arange(2)})
    else:
        notes.to_parquet(name) if name == "o.parquet" else notes.to_csv(name)
    for command in commands:
        assert (
            "holds a table" in run(*command, "-c", "m", "-d", "t.csv", "-o", name, status=1).stderr
        )


def test_arrays_that_cannot_be_kept_are_named():
    events = {"x": np.arange(40.0), "label": np.arange(40) // 20}
    with uproot.recreate("t.root") as file:
        file.mktree("events", events | {"jets": awkward.Array([[1.0], []] * 20)})
    pd.DataFrame(events | {"jets": [[1.0], []] * 20}).to_parquet("t.parquet")
    run("rf-train", "-d", "t.root", "--target", "label", "--features", "x", "-o", "m")
    predict = "rf-predict", "-c", "m", "-o", "o.root", "-d"
    assert "one value per event: jets" in run(*predict, "t.root", "--keep").stderr
    assert "Sum$(jets)" in run(*predict, "t.root", "--keep", "jets", status=1).stderr
    assert "'jets' is not one number" in run(*predict, "t.parquet", "--keep", status=1).stderr
