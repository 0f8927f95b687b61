import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ARM, BIN, PENGUINS, mixed_frame, run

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
