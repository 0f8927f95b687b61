"""Time whole commands on long and wide tables, on XML models, and on ten times the rows."""

import contextlib
import multiprocessing
import tempfile
from pathlib import Path

import click
from commands import BIN, run

TRAIN, TEST, PREDICT = (BIN / f"rf-{name}" for name in ("train", "test", "predict"))


def write_table(name, n_rows, n_features, seed):
    import numpy as np
    import pandas as pd
    from workloads import two_classes

    x, y = two_classes(n_features, np.random.default_rng(seed), n_rows)
    table = pd.DataFrame(x).add_prefix("x").assign(label=y)
    if name.endswith(".csv"):
        table.to_csv(name, index=False, float_format="%.4f")
    else:
        table.to_parquet(name)


def elsewhere(function, *arguments):
    """A child starts with its parent's peak memory, so this process must stay small."""
    with multiprocessing.Pool(1) as pool:
        return pool.apply(function, arguments)


def show(what, *command, repeats=3):
    print("| {} | {:.2f} | {:.0f} |".format(what, *run(*command, repeats=repeats)), flush=True)


def long_and_wide():
    print("| Command | Seconds | Peak, MB |\n|---|---|---|")
    for seed, name in enumerate(["long.parquet", "new.parquet"]):
        elsewhere(write_table, name, 3_000_000, 10, seed)
    elsewhere(write_table, "wide.csv", 200, 20_000, 0)
    long = TRAIN, "-d", "long.parquet", "--trees"
    show("rf-train, 3,000,000 x 10, boosting", *long, "100", "--method", "gradient", "-o", "b.rf")
    show("rf-test, that model", TEST, "-d", "new.parquet", "-c", "b.rf")
    show("rf-train, 3,000,000 x 10, forest", *long, "10", "-o", "f.rf")
    show("rf-test, that model", TEST, "-d", "new.parquet", "-c", "f.rf")
    show("rf-train, 200 x 20,000", TRAIN, "-d", "wide.csv", "-o", "w.rf")
    show("rf-predict, that model", PREDICT, "-d", "wide.csv", "-c", "w.rf")


def opencv_seconds(path):
    import cv2
    from timing import best_time

    import rfcli

    return best_time(lambda: rfcli.load(path), 3)[0], best_time(
        lambda: cv2.ml.RTrees_load(path), 3
    )[0]


def xml_models(data):
    print("\n| Seconds | XML | Binary | Ratio |\n|---|---|---|---|")
    if chess := next(data.glob("Classification/chess_krvk.*"), None):
        for command, flags in (TRAIN, ["-o"]), (TEST, ["--in-sample", "-c"]):
            xml, binary = (run(command, "-d", chess, *flags, m)[0] for m in ("m.xml", "m.rf"))
            print(f"| {command.name}, chess_krvk | {xml:.2f} | {binary:.2f} | {xml / binary:.1f} |")
    digits = Path(__file__).resolve().parents[1] / "DataSet/Classification/pendigits.tra"
    run(TRAIN, "-d", digits, "--voting", "hard", "-o", "digits.rf", repeats=1)
    run(BIN / "rf-model", "convert", "digits.rf", "cv.xml", "--to", "opencv", repeats=1)
    megabytes, seconds = Path("cv.xml").stat().st_size / 1e6, elsewhere(opencv_seconds, "cv.xml")
    print("\nOpenCV's XML of {:.0f} MB: rfcli {:.3f} s, cv2 {:.3f} s.".format(megabytes, *seconds))


def analyses():
    print("\n| Default flags | 5,000 rows | 50,000 rows | Factor |\n|---|---|---|---|")
    for n_rows in 5000, 50_000:
        elsewhere(write_table, f"{n_rows}.csv", n_rows, 10, 0)
        run(TRAIN, "-d", f"{n_rows}.csv", "-o", f"{n_rows}.rf", repeats=1)
    for name, *words in (
        ["rf-analyze", "explain"],
        ["rf-analyze", "proximity"],
        ["rf-report", "-o", "report.html"],
    ):
        few, many = (
            run(BIN / name, *words, "-c", f"{n}.rf", "-d", f"{n}.csv", repeats=1)
            for n in (5000, 50_000)
        )
        cells = " | ".join("{:.1f} s, {:.0f} MB".format(*cost) for cost in (few, many))
        title = words[0] if name == "rf-analyze" else name
        print(f"| {title} | {cells} | {many[0] / few[0]:.1f} |", flush=True)


@click.command(help=__doc__)
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(data):
    data = data.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        long_and_wide()
        xml_models(data)
        analyses()


if __name__ == "__main__":
    main()
