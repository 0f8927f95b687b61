"""Data and short calls for the tests of gradient boosting."""

import numpy as np
import pytest

import rfcli

SEARCHES = pytest.mark.parametrize("search", [{}, {"cuts": 20}, {"cuts": -1}], ids=str)
TASKS = {"logistic": "classification", "softmax": "classification"}
UNSAMPLED = {"bagged_boost": False, "split_noise": 0}


def boost(x, y, loss="auto", **settings):
    task = None if loss == "auto" else TASKS.get(loss, "regression")
    return rfcli.train(x, y, task=task, method="gradient", loss=loss, **settings)


def sample(loss, n_rows=2000, n_features=4, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, n_features))
    mean = x[:, 0] + np.sin(2 * x[:, -1])
    noisy = mean + rng.logistic(size=n_rows)
    by_loss = {
        "logistic": (noisy > 0.5).astype(int),
        "softmax": np.digitize(noisy, [-1, 1]),
        "poisson": rng.poisson(np.exp(mean / 2)) * 1.0,
    }
    return x, by_loss.get(loss, noisy)


def answers(model, x):
    return model.predict_proba(x) if model.task == "classification" else model.predict(x)
