"""Boost by the method that the settings name, on the features as they transform them."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.model.forest import Forest
from rfcli.model.transforms import Transform
from rfcli.settings.options import Options
from rfcli.training.boosting.adaboost_r2 import train_adaboost_r2
from rfcli.training.boosting.calibration import calibrated
from rfcli.training.boosting.driver import OnTrees, train_boosted
from rfcli.training.boosting.transforms import learn_transforms, transformed
from rfcli.training.trained import Trained


def boost(
    data: Dataset,
    options: Options,
    jobs: int,
    on_trees: OnTrees | None,
    begun: Forest | None,
    validation: Dataset | None,
    twins: NDArray[np.uint64] | None,
) -> Trained:
    transforms = learn_transforms(data, options) if options.var_transform else ()
    if transforms:
        data, validation = (
            transformed(data, transforms),
            validation and transformed(validation, transforms),
        )
        begun = begun and _with_transforms(begun, ())
    if options.method == "adaboost" and not data.schema.n_classes:
        trained = train_adaboost_r2(data, options, jobs, on_trees)
    else:
        trained = train_boosted(data, options, jobs, on_trees, begun, validation, twins)
    forest = trained.forest
    if options.method == "adaboost" and options.calibrate:
        forest = calibrated(forest, data, jobs)
    return dataclasses.replace(trained, forest=_with_transforms(forest, transforms))


def _with_transforms(forest: Forest, transforms: tuple[Transform, ...]) -> Forest:
    return dataclasses.replace(
        forest, output=dataclasses.replace(forest.output, transforms=transforms)
    )
