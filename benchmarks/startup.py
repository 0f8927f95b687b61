"""Time small commands of an installed wheel, each in turn with the imports that it cannot avoid.

Run it with the Python of a new environment that has only the wheel, so that its first runs are the
first since installing.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

BIN = Path(sys.executable).parent
TABLES = Path(__file__).resolve().parents[1] / "DataSet/Classification"
LIBRARIES = "import numpy, click, lxml.etree, llvmlite.binding"
WITH_ARROW = f"{LIBRARIES}, pyarrow.csv, pyarrow.compute"
REPEATS = 15


def run(*command):
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


@click.command(help=__doc__)
@click.option("--sonar", type=click.Path(resolve_path=True), required=True, help="sonar.data")
def main(sonar):
    penguins, events = TABLES / "penguins.csv", TABLES / "two_observables.csv"
    commands = {
        "rf-train, sonar": (LIBRARIES, "rf-train", "-d", sonar, "-o", "s"),
        "rf-test, sonar": (LIBRARIES, "rf-test", "-c", "s", "-d", sonar),
        "rf-train, penguins.csv": (
            WITH_ARROW,
            "rf-train",
            "-d",
            penguins,
            "--target",
            "1",
            "-o",
            "p",
        ),
        "rf-predict, penguins.csv": (WITH_ARROW, "rf-predict", "-c", "p", "-d", penguins),
        "Boosting, 100 trees": (
            WITH_ARROW,
            "rf-train",
            "-d",
            events,
            "--method",
            "gradient",
            "--trees",
            "100",
        ),
        "SHAP, penguins.csv": (WITH_ARROW, "rf-analyze", "explain", "-c", "p", "-d", penguins),
    }
    print(
        "| Command | First run, s | Later, s | Imports, s | Ratio | Peak MB |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = folder
        for title, (imports, name, *arguments) in commands.items():
            command = BIN / name, *arguments, "--quiet"
            first, memory = run(*command)
            pairs = [
                (run(*command)[0], run(sys.executable, "-c", imports)[0]) for _ in range(REPEATS)
            ]
            later, baseline = map(statistics.median, zip(*pairs, strict=True))
            times = " | ".join(f"{seconds:.3f}" for seconds in (first, later, baseline))
            print(f"| {title} | {times} | {later / baseline:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
