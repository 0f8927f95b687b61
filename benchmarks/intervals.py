"""Print how many held-out values the 90% intervals hold, on the larger regression sets."""

from pathlib import Path

import click
import numpy as np

import rfcli

FILES = """abalone.data bike_sharing.data elevators.data flights.data.gz parkinsons.data
power_plant.data tetouan.data.gz"""


@click.command(help=__doc__)
@click.option("--data", type=Path, default="DataSet", help="The folder of the published sets.")
def main(data):
    print("\n| Data | Coverage per target, % |\n|---|---|")
    for file in (data / "Regression" / name for name in FILES.split()):
        if file.exists():
            x, y = rfcli.read_data(file)
            is_test = np.random.default_rng(0).permutation(len(y)) % 4 == 0
            model = rfcli.train(x[~is_test], y[~is_test], task="regression")
            lower, upper = model.predict_interval(x[is_test], 0.9)
            shares = np.atleast_1d(((lower <= y[is_test]) & (y[is_test] <= upper)).mean(axis=0))
            print(f"| {file.name.split('.')[0]} | {' '.join(f'{100 * s:.1f}' for s in shares)} |")


if __name__ == "__main__":
    main()
