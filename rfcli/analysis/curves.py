"""The error and the margin, against the number of trees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import OptionError
from rfcli.evaluation.result import Result
from rfcli.evaluation.study import Study, stage_ends
from rfcli.model.task import task_of
from rfcli.tables.matrix import stored_values

# Each point costs a pass over the rows, so large jobs get fewer than one for each tree.
_CELLS_IN_ALL_STAGES = 10**8
_ZERO = 1e-190  # dividing by a smaller target could overflow
_FEWEST_STAGES, _MOST_STAGES = 20, 1000


def _ends(study: Study) -> list[int]:
    schema = study.forest.schema
    cells = stored_values(study.data.x).size + 8 * len(study.data.y) * schema.n_outputs
    n_stages = min(max(_FEWEST_STAGES, _CELLS_IN_ALL_STAGES // cells), _MOST_STAGES)
    return stage_ends(study.forest.n_rounds, n_stages)


def _mean(values: NDArray[Any], weight: NDArray[np.float64]) -> float:
    """Of those that are not NaN."""
    is_known = ~np.isnan(values)
    total = weight[is_known].sum()
    return float((values[is_known] * weight[is_known]).sum() / total) if total > 0 else np.nan


def curve(study: Study) -> Result:
    data, ends, schema = study.data, _ends(study), study.forest.schema
    weight, points = data.weight_or_ones, []
    for values, is_scored in study.stages(ends):
        if schema.n_classes:
            errors = np.where(
                is_scored, task_of(schema, study.forest.output).losses(data.y, values), np.nan
            )
            points.append({"error_rate": _mean(errors, weight)})
            continue
        point = {}
        for name, truth, predicted in zip(schema.output_names, data.y.T, values.T, strict=True):
            ending = f"_{name}" * (schema.n_targets > 1)
            relative = (predicted - truth) / np.where(np.abs(truth) > _ZERO, truth, np.nan)
            point[f"mse{ending}"] = _mean(np.square(predicted - truth), weight)
            point[f"relative_deviation{ending}"] = _mean(np.abs(relative), weight)
        points.append(point)
    table = {"trees": np.array(ends)} | {k: np.array([p[k] for p in points]) for k in points[0]}
    return Result("curve", study.facts(), table, {"schema": schema})


def margin(study: Study) -> Result:
    """Breiman's (2001): the share of hard votes for the true class, less the most for another."""
    data, ends, n_classes = study.data, _ends(study), len(study.forest.schema.classes)
    if not n_classes:
        raise OptionError(
            "A margin needs a classifier with one column of labels. For others, see `curve`."
        )
    is_true, means = data.y[:, None] == np.arange(n_classes), []
    for shares, _ in study.stages(ends, None if study.forest.boosting else "hard"):
        margins = (shares * is_true).sum(axis=1) - (shares * ~is_true).max(axis=1)
        means.append(_mean(margins, data.weight_or_ones))
    summary = study.facts() | {
        "mean_margin": means[-1],
        "by_trees": {"trees": ends, "mean_margin": means},
    }
    return Result("margin", summary, {"row": data.numbers, "label": data.labels, "margin": margins})
