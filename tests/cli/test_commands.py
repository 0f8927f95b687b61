import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from support import ARM, BIN, DIABETES, PENDIGITS, PENGUINS, ROOT, run, run_json

import rfcli


def test_classification_from_end_to_end():
    config, test_file = ROOT / "configs/classification.xml", PENDIGITS.with_suffix(".tes")
    printed = run(
        "rf-train", "-p", 0, "-c", config, "-d", PENDIGITS, "-o", "m.xml", "--trees", 20
    ).stdout
    assert re.findall(r"^Tree: (\d+)\tOOB error rate: [\d.]+%$", printed, re.MULTILINE) == [
        "10",
        "20",
    ]
    assert f"error rate oob:    {100 * rfcli.train(PENDIGITS, trees=20).oob_error:g}%\n" in printed

    summary = run_json("rf-test", "-P", 0, "-C", "m.xml", "-D", test_file, "-O", "out")
    truth, predicted = np.loadtxt("out", skiprows=1).T
    assert np.array_equal(truth, rfcli.read_data(test_file).y)
    assert summary["confusion"] == metrics.confusion_matrix(truth, predicted).tolist()
    assert summary["error_rate"] == (truth != predicted).mean() < 0.05


def test_regression_from_end_to_end():
    summary = run_json("rf-train", "-d", ARM, "-o", "m", "--trees", 20)
    assert (summary["trees"], list(summary["seconds"])) == (20, ["read", "fit", "save"])
    assert (np.array(summary["in_bag_mse"]) < summary["oob_mse"]).all()
    assert summary["mean_nodes"] == pytest.approx(2 * summary["mean_leaves"] - 1)

    x, y = rfcli.read_data(ARM.with_suffix(".tes"))
    scores = run_json("rf-test", "-c", "m", "-d", ARM.with_suffix(".tes"), "-o", "out")
    peers = {
        "mse": metrics.mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    for name, peer in peers.items():
        assert scores[name] == pytest.approx(
            peer(y, rfcli.load("m").predict(x), multioutput="raw_values")
        )
    assert re.fullmatch(
        r"target\ttarget\(predicted\)\n(\[\S+,\S+,\S+\]\t\[\S+,\S+,\S+\]\n){500}",
        Path("out").read_text(),
    )


def test_the_stored_voting_rule_is_used_unless_overridden():
    run(
        "rf-train",
        "-d",
        PENDIGITS,
        "-o",
        "m.txt",
        "--trees",
        5,
        "--max-depth",
        3,
        "--voting",
        "hard",
    )
    stored, hard, soft = (
        run_json("rf-test", "-c", "m.txt", "-d", PENDIGITS, *flags)
        for flags in ([], ["--voting", "hard"], ["--voting", "soft"])
    )
    assert stored == hard
    assert soft["error_rate"] != hard["error_rate"]


def test_without_bootstrap_there_is_no_out_of_bag_error():
    flags = ["-d", PENGUINS, "-c", ROOT / "configs/extra-trees.xml"]
    assert run_json("rf-train", *flags)["oob_error"] is None
    assert "error rate oob:    undefined" in run("rf-train", *flags).stdout
    assert run_json("rf-train", *flags, "--bootstrap")["oob_error"] < 0.1


def test_warnings_go_to_stderr_and_quiet_silences_them():
    flags = ["-d", PENGUINS, "--split-variables", 9]
    assert "only 4 features" in run("rf-train", *flags).stderr
    quiet = run("rf-train", *flags, "--quiet")
    assert (quiet.stderr, "Tree:" in quiet.stdout) == ("", False)


@pytest.mark.parametrize(
    ("command", "arguments", "status", "message"),
    [
        ("rf-train", ["-d"], 2, "requires an argument"),
        ("rf-train", ["-d", PENGUINS, "-d", PENGUINS], 2, "only once"),
        ("rf-train", ["-d", PENGUINS, "-p", 2], 2, "'2' is not one of"),
        ("rf-train", ["-d", PENGUINS, "--randomness", 4], 2, "from 1 to 3"),
        ("rf-train", ["-d", PENGUINS, "-j", 0], 2, "from 1 to"),
        ("rf-train", ["-d", PENGUINS, "-p", 1], 1, "holds classification data"),
        ("rf-train", ["-d", "absent"], 1, "absent: cannot read"),
        ("rf-train", ["-d", PENGUINS, "-c", PENGUINS], 1, "XML is malformed"),
        ("rf-train", ["-d", PENGUINS, "-o", "no/folder"], 1, "folder does not exist"),
        ("rf-train", ["-d", PENGUINS, "-o", "."], 1, "is a folder"),
        ("rf-test", ["-d", PENGUINS], 2, "Missing option"),
        ("rf-test", ["-c", "m", "-d", PENGUINS, "-o", "./m"], 1, "also an input"),
        ("rf-test", ["-c", "m", "-d", PENGUINS, "-p", 1], 1, "is a classification model"),
        ("rf-test", ["-c", "m", "-d", DIABETES], 1, "holds regression data"),
        ("rf-test", ["-c", "m", "-d", PENDIGITS], 1, "16 features, but the model has 4"),
        ("rf-test", ["-c", PENGUINS, "-d", PENGUINS], 1, "not a usable model"),
    ],
)
def test_errors(command, arguments, status, message):
    rfcli.train(PENGUINS, trees=1).save("m")
    result = run(command, *arguments, status=status)
    assert (result.stdout, message in result.stderr) == ("", True), result.stderr


def test_outputs_may_be_pipes_and_links():
    Path("link").symlink_to("m")
    run("rf-train", "-d", PENGUINS, "-o", "link", "--trees", 3)
    assert Path("link").is_symlink()
    command = [BIN / "rf_test", "-c", "m", "-d", "/dev/stdin", "-o", "/dev/stdout"]
    assert subprocess.check_output(command, input=PENGUINS.read_bytes()).startswith(b"label\t")


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["--trees", "x"]])
@pytest.mark.parametrize("command", ["rf_train", "rf-test"])
def test_help_and_usage_errors_import_nothing_heavy(command, arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", BIN / command, *arguments],
        capture_output=True,
        text=True,
    )
    assert " click\n" in result.stderr
    assert not re.search("numpy|numba|lxml|rich", result.stderr)


def test_a_header_file_needs_no_pyarrow():
    code = (
        "import sys; from rfcli.cli.train import command;"
        " command(standalone_mode=False); assert 'pyarrow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, "-d", PENGUINS, "-o", "m"], check=True)


def test_a_command_reads_a_table_without_pandas_or_numba():
    command = [BIN / "rf-train", "-d", PENGUINS.with_suffix(".csv"), "--target", "species"]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert " pyarrow.csv" in imports.stderr
    assert not re.search(r" (pandas|numba)\.core| rich", imports.stderr)
