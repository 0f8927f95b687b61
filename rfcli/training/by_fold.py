"""Train one model for each fold that the user's expression gives, on the other folds' rows."""

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.errors import DataError, OptionError
from rfcli.metrics.judged import Judged
from rfcli.model.forest import MOST_FOLD_MODELS, Folds, Forest
from rfcli.notes import Option, quoted
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import Options
from rfcli.training.fitting import fit
from rfcli.training.trained import Trained, Watcher
from rfcli.training.workers import Workers


def fit_by_fold(
    data: Dataset, options: Options, jobs: int, workers: Workers, watcher: Watcher | None
) -> Trained:
    for name, is_given in ("holdout", options.holdout), ("time", data.time is not None):
        if is_given:
            both = Option("fold_by"), " and ", Option(name)
            raise OptionError(*both, " would choose different rows to test on. Give one of them.")
    fold = np.asarray(data.x[:, data.x.shape[1] - 1])
    values, inner, models = _fold_values(data, fold), data.without_fold(), list[Forest]()

    def on_trees(n_trees: int) -> None:
        if watcher:
            watcher.on_trees((len(models) * max(0, options.trees) + n_trees) // len(values))

    own_watcher = watcher and Watcher(watcher.every, None, on_trees)
    for value in values:
        try:
            models.append(
                fit(inner.rows(fold != value), options, jobs, workers, own_watcher).forest
            )
        except DataError as error:
            raise DataError(f"Without fold {value}: ", *error.args) from None
    forest = Forest.of_folds(data.schema, Folds(values, tuple(models)))

    def unseen() -> Judged:
        answers = Answerer(forest).answer(data.x, jobs).values
        return Judged(data.without_features(), answers, forest.output, forest.options)

    return Trained(forest, None, unseen=unseen, basis="folds")


def _fold_values(data: Dataset, fold: NDArray[np.float64]) -> tuple[int, ...]:
    values, name = np.unique(fold), quoted(data.schema.features[-1].name)
    if np.isnan(values).any():
        raise DataError(f"The fold {name} is missing in {np.isnan(fold).sum()} row(s).")
    if (
        not 2 <= len(values) <= MOST_FOLD_MODELS
        or (np.abs(values) >= 2**53).any()
        or (values % 1).any()
    ):
        raise DataError(
            f"The fold {name} has {len(values)} different value(s). It needs 2 to"
            f" {MOST_FOLD_MODELS} whole numbers, as 'event % 2' gives."
        )
    if data.group is not None and len(np.unique([data.group, fold], axis=1).T) > len(
        np.unique(data.group)
    ):
        raise DataError(
            f"A group has rows in several folds. Compute the fold {name} from the group."
        )
    return tuple(map(int, values))
