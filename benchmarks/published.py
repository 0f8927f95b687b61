"""Rerun the table FOLDER/published.csv, and fail if a mean is over its limit.

The table has the columns file, problem (0 or 1), trees, split_variables, max_depth,
min_samples_split, published and limit. Errors are out of bag: in percent, or one MSE per target.
"""

import csv
import sys
from pathlib import Path

import click
import numpy as np

import rfcli


def rerun(folder, row, n_seeds):
    """The errors as (seeds, targets)."""
    x, y = rfcli.read_data(folder / row["file"])
    task = ["classification", "regression"][int(row["problem"])]
    names = "trees", "split_variables", "max_depth", "min_samples_split"
    settings = {name: int(row[name]) for name in names}
    models = (rfcli.train(x, y, task=task, seed=seed, **settings) for seed in range(n_seeds))
    return np.array([m.oob_mse if task == "regression" else [100 * m.oob_error] for m in models])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seeds", type=click.IntRange(1), default=10, show_default=True)
def main(folder, seeds):
    if not (folder / "published.csv").exists():
        raise click.UsageError(f"{folder} has no published.csv.")
    print("| Data | Mean | Deviation | Published | Limit | Result |\n|---|---|---|---|---|---|")
    n_over = 0
    for row in csv.DictReader((folder / "published.csv").read_text("utf-8-sig").splitlines()):
        errors = rerun(folder, row, seeds)
        is_over = (errors.mean(axis=0) > np.array(row["limit"].split(), float)).any()
        n_over += is_over
        cells = [
            Path(row["file"]).name.split(".")[0],
            " ".join(f"{mean:.5g}" for mean in errors.mean(axis=0)),
            " ".join(f"{deviation:.2g}" for deviation in errors.std(axis=0)),
            row["published"],
            row["limit"],
            "OVER" if is_over else "ok",
        ]
        print("| " + " | ".join(cells) + " |", flush=True)
    sys.exit(1 if n_over else 0)


if __name__ == "__main__":
    main()
