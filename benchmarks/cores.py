"""Time forests and gradient boosting on one thread, and give the gain from more."""

from functools import partial

import click
import numpy as np
from timing import best_time
from workloads import amounts, two_classes

import rfcli
from rfcli.parallel import count_jobs

BOOSTING = {"method": "gradient", "max_depth": 6, "patience": 0}
JOBS = {
    "Forest, 20,000 x 20, 200 trees": (partial(two_classes, 20), 20_000, {"trees": 200}),
    "Forest, 200,000 x 20, 200 trees": (partial(two_classes, 20), 200_000, {"trees": 200}),
    "Regression forest, 100,000 x 20, 200 trees": (amounts, 100_000, {"trees": 200}),
    "Boosting, 200,000 x 28, 200 trees": (partial(two_classes, 28), 200_000, BOOSTING),
    "Boosting, 2,000,000 x 28, 200 trees": (partial(two_classes, 28), 2_000_000, BOOSTING),
}


@click.command(help=__doc__)
@click.option("-j", "--jobs", "counts", multiple=True, default=[count_jobs(None)])
def main(counts):
    gains = " | ".join(f"{jobs} threads" for jobs in counts)
    print(f"| Job | Fit, s | {gains} | Predict, s | {gains} |")
    print("|---" * (3 + 2 * len(counts)) + "|")
    for name, (make, n_rows, settings) in JOBS.items():
        x, y = make(np.random.default_rng(0), n_rows)
        new_rows = make(np.random.default_rng(1), n_rows)[0]
        train = partial(rfcli.train, **{"trees": 200} | settings)
        train(x[:1000], y[:1000])
        fits = [best_time(partial(train, x, y, jobs=jobs), 2) for jobs in (1, *counts)]
        predict = partial(fits[0][1].predict, new_rows)
        predictions = [best_time(partial(predict, jobs=jobs), 1) for jobs in (1, *counts)]
        cells = [name]
        for (alone, _), *others in fits, predictions:
            cells += f"{alone:.3g}", *(f"{alone / seconds:.1f}" for seconds, _ in others)
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
