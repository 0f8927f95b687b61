"""Answers as the named columns of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.schema import Schema
from rfcli.model.output import Output
from rfcli.model.task import SeveralLabels
from rfcli.prediction.answers import Answers


def answer_columns(
    answers: Answers, schema: Schema, output: Output, proba: bool, bound_names: Sequence[str] = ()
) -> dict[str, Any]:
    """As Arrow's arrays."""
    import pyarrow as pa

    values, bounds, responses = answers
    if not schema.n_classes:
        named = dict(zip(bound_names, () if bounds is None else bounds, strict=True))
        parts = {"prediction": values} | named
        return {
            title if schema.n_targets == 1 else f"{title}_{name}": pa.array(part[:, target])
            for target, name in enumerate(schema.target_names)
            for title, part in parts.items()
        }
    if schema.classes:
        columns = label_columns("prediction", schema, output.winners(values)[:, None])
    else:
        winners = SeveralLabels(schema.label_spans).winners(values)
        columns = label_columns("prediction", schema, winners)
    columns |= {} if responses is None else {"response": pa.array(responses)}
    shares = zip(schema.output_names, values.T, strict=True) if proba else ()
    return columns | {f"p_{name}": pa.array(own) for name, own in shares}


def label_columns(title: str, schema: Schema, places: NDArray[np.intp]) -> dict[str, Any]:
    """From (rows, columns of labels). Of several, a label that the model lacks is missing."""
    import pyarrow as pa

    if schema.classes:
        return {title: pa.array(schema.classes).take(places[:, 0])}
    labels = zip(schema.target_names, schema.label_classes, places.T, strict=True)
    return {f"{title}_{name}": pa.array([*own, None]).take(chosen) for name, own, chosen in labels}
