"""Join forests, and keep a model's first trees."""

import dataclasses
import hashlib
import operator
from collections.abc import Callable, Sequence

import numpy as np

from rfcli.data.schema import Schema
from rfcli.errors import ModelError, OptionError, log
from rfcli.model.forest import Forest
from rfcli.model.output import plain_pooling
from rfcli.model.trees import Trees
from rfcli.settings.options import MAX_TREES
from rfcli.settings.setting import directions_in
from rfcli.tables.values import PERCENT

# What the predictions depend on, besides the trees.
_MUST_AGREE: dict[str, Callable[[Forest], object]] = {
    "classes": lambda forest: (forest.schema.classes, forest.schema.label_classes),
    "targets": lambda forest: forest.schema.target_names,
    "features or their categories": lambda forest: [
        (f.name, f.kind, f.categories, f.unit == PERCENT) for f in forest.schema.features
    ],
    "expressions": lambda forest: (forest.schema.layout and forest.schema.layout.definitions) or (),
    "cuts": lambda forest: (forest.schema.layout and forest.schema.layout.cut) or (),
    "markers for missing values": lambda forest: (
        _markers(forest.schema),
        forest.output.missing_range,
        forest.output.nan_goes_right,
    ),
    "voting": lambda forest: forest.options.voting,
    "threshold or costs": lambda forest: (
        forest.output.has_decision and forest.signal,
        forest.output.threshold,
        np.asarray(forest.output.costs).tolist(),
    ),
    "transformation of the target": lambda forest: forest.output.target_transform,
    "monotone features": lambda forest: {
        (name, sign, forest.signal) for name, sign in directions_in(forest.options.monotone) if sign
    },
    "precision": lambda forest: forest.output.single_precision,
}
bag_settings = operator.attrgetter("bootstrap", "sample_fraction", "stratify", "priors", "holdout")


def _markers(schema: Schema) -> tuple[str, ...]:
    return schema.layout.missing if schema.layout else ()


def merge(forests: Sequence[Forest], names: Sequence[str]) -> Forest:
    if len(forests) < 2:
        raise OptionError("Merging needs two models or more.")
    first = forests[0]
    for forest, name in zip(forests, names, strict=True):
        forest.refuse_folds("Merging")
        if forest.boosting:
            raise ModelError(
                f"{name} is boosted. Its trees build on each other, and cannot be merged."
            )
        for what, of in _MUST_AGREE.items():
            if of(forest) != of(first):
                raise ModelError(f"{names[0]} and {name} differ in their {what}.")
    _refuse_duplicates(forests, names)
    trees = Trees.join([forest.trees for forest in forests])
    if len(trees) > MAX_TREES:
        raise ModelError(f"A model may have {MAX_TREES:,} trees at most.")
    # Different seeds hold out different rows, so together the trees have seen them all.
    is_alike = not first.options.holdout and all(
        (forest.fingerprint, bag_settings(forest.options))
        == (first.fingerprint, bag_settings(first.options))
        for forest in forests
    )
    if not is_alike and any(forest.fingerprint for forest in forests):
        log.warning(
            "The models' data or bags differ, so the result has no bags, holdout, intervals or"
            " calibration."
        )
    output = dataclasses.replace(
        first.output,
        pooling=plain_pooling(first.schema, trees.is_weighted),
        calibration=first.output.calibration if is_alike else None,
    )
    sketches = {
        (sketch.digest, sketch.hashes.tobytes()): sketch
        for forest in forests
        for sketch in forest.sketches
    }
    return dataclasses.replace(
        first,
        trees=trees,
        options=dataclasses.replace(first.options, trees=len(trees), holdout=0.0),
        output=output,
        intervals=first.intervals if is_alike else None,
        sketches=tuple(sketches.values()),
        saw_missing=any(forest.saw_missing for forest in forests),
        fingerprint=first.fingerprint if is_alike else None,
        oob_error=None,
        importance=(),
        merged_runs=tuple(run for forest in forests for run in forest.runs),
    )


def _refuse_duplicates(forests: Sequence[Forest], names: Sequence[str]) -> None:
    """Small trees can be equal by chance, if they come from seeds that are known to differ."""
    owners: dict[bytes, list[int]] = {}
    seeds = [
        {seed for seed, _ in forest.runs} if forest.fingerprint else None for forest in forests
    ]
    for number, (forest, own) in enumerate(zip(forests, seeds, strict=True)):
        digests = {
            hashlib.sha256(b"".join(array.tobytes() for array in vars(tree).values())).digest()
            for tree in forest.trees.groups(1)
        }
        for earlier in sorted({other for digest in digests for other in owners.get(digest, [])}):
            if own is None or own & (seeds[earlier] or own):
                raise ModelError(
                    f"{names[earlier]} and {names[number]} hold the same trees. Train each with a"
                    " seed of its own."
                )
        for digest in digests:
            owners.setdefault(digest, []).append(number)


def trim(forest: Forest, n_trees: int) -> Forest:
    """As `trees` does in training, the number counts rounds."""
    if not 1 <= n_trees <= forest.n_rounds:
        each = " for each class or target" * (forest.trees_per_round > 1)
        raise OptionError(
            f"The model has {forest.n_rounds} trees{each}, so keep 1 to {forest.n_rounds}."
        )
    if n_trees == forest.n_rounds:
        return forest
    if forest.folds:
        return forest.with_each_fold(lambda model: trim(model, min(n_trees, model.n_rounds)))
    if forest.intervals:
        log.warning("Fewer trees would need wider intervals, so the result has none.")
    if forest.output.is_calibrated:
        log.warning("Fewer trees would need another calibration, so the result has none.")
    runs, n_left = [], n_trees
    for seed, count in forest.merged_runs:
        runs += [(seed, min(count, n_left))] * (n_left > 0)
        n_left -= count
    boosting = forest.boosting and dataclasses.replace(
        forest.boosting, gain=None, tmva_ranking=None, ranking_sums=None, validation=None
    )
    return dataclasses.replace(
        forest,
        trees=next(forest.trees.parts([n_trees * forest.trees_per_round])),
        options=dataclasses.replace(forest.options, trees=n_trees),
        output=forest.output.first_trees(n_trees * forest.trees_per_round),
        intervals=None,
        boosting=boosting,
        merged_runs=tuple(runs),
        oob_error=None,
        importance=(),
    )
