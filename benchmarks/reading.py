"""Time the reading of tables, for training and for prediction.

    python benchmarks/reading.py --data FOLDER [--beside OTHER_CHECKOUT]

Each figure is the best of several runs, in a process of its own. With --beside, the two checkouts
take turns. Reading for training is timed as a fit of one stump.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best_time

PUBLISHED = {
    "flights.csv.gz": "origin",
    "adult.csv.gz": -1,
    "ames.tsv": "Street",
    "air_quality.csv": "T",
    "titanic.csv": "Survived",
    "credit_g.arff": -1,
}


def write_files(folder, raw):
    rng = np.random.default_rng(0)
    tall = pd.DataFrame(rng.normal(size=(300_000, 20)).round(4)).add_prefix("v")
    tall["y"] = rng.choice(["a", "b"], len(tall))
    tall.to_csv(folder / "tall.csv", index=False)
    tall.to_parquet(folder / "tall.parquet")
    gaps = tall.mask(rng.random(tall.shape) < 0.05).assign(y=tall["y"])
    gaps.to_csv(folder / "tall_with_NA.csv", index=False, na_rep="NA")
    tall.to_csv(folder / "decimal_commas.csv", index=False, sep=";", decimal=",")
    tall[:10_000].to_excel(folder / "sheet.xlsx", index=False)
    wide = pd.DataFrame(rng.normal(size=(200, 20_000)).round(3)).add_prefix("g")
    wide.assign(y=tall["y"][:200]).to_csv(folder / "wide.csv", index=False)
    made = {str(file): "y" for file in sorted(folder.iterdir())}
    return made | {str(raw / name): target for name, target in PUBLISHED.items()}


def measure(file, target, as_frame):
    import rfcli

    logging.disable()
    data = pd.read_csv(file) if as_frame else file

    def train():
        return rfcli.train(data, target=target, trees=1, max_depth=1, split_variables=1)

    model = train()
    return best_time(train, 1)[0], best_time(lambda: model.predict(data), 1)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure(*json.loads(arguments.measure))))
        return
    checkouts = [Path(__file__).parents[1], *filter(None, [arguments.beside])]
    with tempfile.TemporaryDirectory() as folder:
        files = write_files(Path(folder), arguments.data.resolve() / "raw")
        cases = [(file, target, False) for file, target in files.items()]
        cases += [
            (f, t, True)
            for f, t, _ in cases
            if Path(f).name in ("flights.csv.gz", "titanic.csv", "wide.csv")
        ]
        print("| Data | Train, s | Predict, s |\n|---|---|---|")
        for case in cases:
            name = Path(case[0]).name + ", as a frame" * case[2]
            if arguments.names and not any(word in name for word in arguments.names):
                continue
            command = [sys.executable, __file__, "--measure", json.dumps(case)]
            found = [
                json.loads(
                    subprocess.check_output(
                        command, env=os.environ | {"PYTHONPATH": str(c.resolve())}
                    )
                )
                for c in checkouts
            ]
            cells = (
                " against ".join(f"{t:.3g}" for t in times) for times in zip(*found, strict=True)
            )
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
