"""A forest, random or boosted: its trees, the columns that it expects, and how it was grown."""

import dataclasses
import functools
import itertools
import json
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rfcli.data.events import usual_signal
from rfcli.data.schema import Schema
from rfcli.errors import ModelError, OptionError
from rfcli.model.boosting import Boosting
from rfcli.model.decision import positive_class, with_settings
from rfcli.model.intervals import Intervals
from rfcli.model.migrations import to_version_4, to_version_5, to_version_6
from rfcli.model.output import Output
from rfcli.model.seen import Sketch
from rfcli.model.task import task_of
from rfcli.model.trees import Trees
from rfcli.notes import Option, listed, quoted
from rfcli.settings.options import OF_BOOSTED_CLASSES, Options, Voting
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS

# Of the description, and so of every format that stores one.
FORMAT_VERSION = 6
MOST_FOLD_MODELS = 100


class Folds(NamedTuple):
    """Each model scores the rows whose fold has its value, and was trained on all the others."""

    values: tuple[int, ...]
    models: tuple[Forest, ...]


@dataclass(frozen=True)
class Forest:
    trees: Trees
    schema: Schema
    options: Options  # `voting` applies to prediction too
    n_training_rows: int
    output: Output
    intervals: Intervals | None = None
    saw_missing: bool = False  # in training
    boosting: Boosting | None = None
    fingerprint: str | None = None  # of the data that rfcli trained it on, a holdout included
    sketches: tuple[Sketch, ...] = ()  # of the training rows; one for each data set
    merged_runs: tuple[tuple[int, int], ...] = ()  # each one's seed and trees
    # As OpenCV's files have them: the error rate or the MSE, and each feature's share.
    oob_error: float | None = None
    importance: tuple[float, ...] = ()
    # With these, the other fields only describe the models together, and nothing predicts by them.
    folds: Folds | None = None

    @staticmethod
    def of_folds(schema: Schema, folds: Folds) -> Forest:
        models, first = folds.models, folds.models[0]
        trees, boosting, weights = Trees.join([model.trees for model in models]), None, None
        if first.boosting:
            weights = np.concatenate([np.asarray(model.output.tree_weight) for model in models])
            sums: Any = [model.boosting and model.boosting.ranking_sums for model in models]
            is_ranked = all(each is not None for each in sums)
            boosting = (
                Boosting.of_sums(np.pad(sum(sums), [(0, 0), (0, 1)])) if is_ranked else Boosting()
            )
        return Forest(
            trees,
            schema,
            dataclasses.replace(first.options, trees=max(model.n_rounds for model in models)),
            sum(model.n_training_rows for model in models) // (len(models) - 1),
            dataclasses.replace(first.output, tree_weight=weights, calibration=None),
            first.intervals if all(model.intervals for model in models) else None,
            any(model.saw_missing for model in models),
            boosting,
            folds=folds,
        )

    def with_each_fold(self, change: Callable[[Forest], Forest]) -> Forest:
        assert self.folds
        models = tuple(map(change, self.folds.models))
        return Forest.of_folds(self.schema, self.folds._replace(models=models))

    def of_fold(self, value: int) -> Forest:
        """The model that scores the rows with this value."""
        if not self.folds or value not in self.folds.values:
            known = (
                f"the folds {listed(list(map(str, self.folds.values)))}"
                if self.folds
                else "no folds"
            )
            raise OptionError(f"The model has {known}.")
        return self.folds.models[self.folds.values.index(value)]

    def refuse_folds(self, purpose: str) -> None:
        if self.folds:
            raise OptionError(
                f"{purpose} takes a single model, and this one has {len(self.folds.values)} folds."
                f" Take one out with `rf-model convert IN OUT --fold {self.folds.values[0]}`, or"
                " with Model.fold."
            )

    @property
    def runs(self) -> tuple[tuple[int, int], ...]:
        return self.merged_runs or ((self.options.seed, len(self.trees)),)

    @property
    def trees_per_round(self) -> int:
        """Boosted trees take the classes or targets in turn. The setting `trees` counts rounds."""
        return self.output.n_sums(self.schema) if self.boosting else 1

    @property
    def n_rounds(self) -> int:
        return self.options.trees if self.folds else len(self.trees) // self.trees_per_round

    @functools.cached_property
    def leaf_schema(self) -> Schema:
        """What the leaves hold. In boosted trees those are numbers, as a regression's are."""
        if self.boosting is None:
            return self.schema
        return dataclasses.replace(self.schema, classes=(), n_targets=self.trees_per_round)

    @property
    def signal(self) -> int:
        """The place of the positive one of two classes."""
        is_stored = self.output.has_response or self.options.signal_class
        return self.output.signal if is_stored else usual_signal(self.schema)

    @property
    def knows_rows(self) -> bool:
        """Whether it recognises a part of its training data."""
        return any(len(sketch.hashes) for sketch in self.sketches)

    @functools.cached_property
    def votes(self) -> Trees:
        """The trees with each leaf holding just what it adds to the sums."""
        self.refuse_folds("An analysis of the trees themselves")
        return self.output.votes(self.trees, self.options)

    def known(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Of another library's model, only those that its trees show."""
        if self.boosting and not self.schema.n_classes:
            settings = {k: v for k, v in settings.items() if k not in OF_BOOSTED_CLASSES}
        is_foreign = self.boosting and self.boosting.trained_by
        return {k: v for k, v in settings.items() if not is_foreign or k in ("method", "trees")}

    def with_voting(self, voting: Voting | None) -> Forest:
        """A calibration holds only for the votes that it was fitted to."""
        if self.folds and voting:
            return self.with_each_fold(lambda model: model.with_voting(voting))
        options = Options.from_values(self.options.in_use(), {"voting": voting})
        if options.voting == self.options.voting:
            return self
        if self.schema.label_classes:
            raise OptionError(Option("voting"), " does not apply to several columns of labels.")
        output = dataclasses.replace(self.output, calibration=None)
        return dataclasses.replace(self, options=options, output=output, oob_error=None)

    def with_decision(self, threshold: Any, costs: Any, positive: Any = None) -> Forest:
        """None leaves a setting as it is, but other costs replace a threshold too."""
        if threshold is None and costs is None and positive is None:
            return self
        if self.folds:
            return self.with_each_fold(
                lambda model: model.with_decision(threshold, costs, positive)
            )
        is_same = costs is None or Options.from_values({"costs": costs}).costs == self.options.costs
        own = self.options.in_use() | ({} if is_same else {"threshold": None})
        given = {"threshold": threshold, "costs": costs, "signal_class": positive}
        options = Options.from_values(own, given)
        if positive is not None and positive_class(self.schema, options) != self.signal:
            is_in_trees = self.output.has_response or options.monotone
            if is_in_trees or (self.output.has_decision and threshold is None and costs is None):
                own_class = quoted(self.schema.output_names[self.signal])
                holder = "trees are" if is_in_trees else "threshold or costs are"
                raise OptionError(
                    f"This model's {holder} for the positive class {own_class}. For the other,"
                    " train it with ",
                    Option("positive_class", positive),
                    ".",
                )
        output = with_settings(self.output, self.schema, options)
        is_alike = (threshold, costs) == (None, None) or options == self.options
        oob_error = self.oob_error if is_alike else None
        return dataclasses.replace(self, options=options, output=output, oob_error=oob_error)

    def check(self) -> None:
        schema = self.schema
        if schema.has_fold != bool(self.folds) or len(self.importance) not in (
            0,
            schema.n_features,
        ):
            raise ModelError("its folds or importances do not fit its features.")
        if self.folds:
            for model in self.folds.models:
                model.check()
            if len({(m.options.method, m.output.pooling, m.signal) for m in self.folds.models}) > 1:
                raise ModelError("its folds hold different kinds of model.")
            return
        if not (1 <= schema.n_features <= MAX_FEATURES and 1 <= schema.n_outputs <= MAX_OUTPUTS):
            raise ModelError("its number of features, classes or targets is out of range.")
        if not 0 <= self.n_training_rows <= 2**53:
            raise ModelError("its number of training rows is out of range.")
        if (declared := self.options.trees * self.trees_per_round) != len(self.trees):
            raise ModelError(f"it declares {declared} trees but holds {len(self.trees)}.")
        if not self.options.is_boosted == (self.boosting is not None) == self.output.is_boosted:
            raise ModelError("its method and its trees disagree.")
        seeds, counts = zip(*self.runs, strict=True)
        if sum(counts) != len(self.trees) or min(*seeds, *counts) < 0 or max(seeds) >= 2**63:
            raise ModelError("its list of merged runs is damaged.")
        self.trees.check(self.leaf_schema)
        if self.boosting:
            self.boosting.check(self.trees, schema.n_features, self.trees_per_round)
        else:
            task_of(schema, self.output).check_leaves(self.trees, schema)
        self.output.check(self.trees, schema)
        most = float(np.finfo("f4" if self.output.single_precision else "f8").max) / len(self.trees)
        most /= max(1.0, self.trees.leaf_factors().max()) if self.trees.is_weighted else 1.0
        if max(self.trees.entry_value.max(), -self.trees.entry_value.min()) > most:
            raise ModelError("its leaves are too large to be added up.")

    def describe(self) -> dict[str, Any]:
        """Everything but the trees, as JSON values. Every format of ours stores this."""
        if self.folds:
            models = [m._without_schema() | {"n_trees": len(m.trees)} for m in self.folds.models]
            return self.schema.describe() | {"folds": self.folds.values, "models": models}
        return self.schema.describe() | self._without_schema()

    def _without_schema(self) -> dict[str, Any]:
        return {
            "options": self.options.in_use(),
            "n_training_rows": self.n_training_rows,
            "output": self.output.describe(),
            "intervals": self.intervals and self.intervals.describe(),
            "boosting": self.boosting and self.boosting.describe(),
            "fingerprint": self.fingerprint,
            "merged_runs": self.merged_runs,
            "saw_missing": self.saw_missing,
            "is_weighted": self.trees.is_weighted,
            "sketches": [sketch.describe() for sketch in self.sketches],
            "oob_error": self.oob_error,
            "importance": self.importance,
        }

    @staticmethod
    def restore(description: Any, trees: Trees, version: int) -> Forest:
        """The inverse of `describe`, for a file of this format version."""
        if not isinstance(description, dict):
            raise ModelError("its description is damaged.")
        schema = Schema.restore(description, version)
        if not schema.has_fold:
            return Forest._restore_one(description, schema, trees, version)
        try:
            models = description["models"]
            sizes = [operator.index(model["n_trees"]) for model in models]
            numbers = tuple(map(operator.index, description["folds"]))
        except KeyError, TypeError:
            raise ModelError("its list of folds is damaged.") from None
        if not (
            2 <= len(sizes) == len(numbers) == len(set(numbers)) <= MOST_FOLD_MODELS
            and min(sizes) > 0
            and sum(sizes) == len(trees)
            and max(map(abs, numbers)) < 2**53
        ):
            raise ModelError("its list of folds is damaged.")
        trees.check(inner := schema.without_fold())
        parts = zip(models, trees.parts(itertools.accumulate(sizes)), strict=True)
        found = [Forest._restore_one(model, inner, own, version) for model, own in parts]
        for model in found:
            model.check()
        return Forest.of_folds(schema, Folds(numbers, tuple(found)))

    @staticmethod
    def _restore_one(description: Any, schema: Schema, trees: Trees, version: int) -> Forest:
        kinds = {"options": dict, "n_training_rows": int}
        if not all(isinstance(description.get(k), kind) for k, kind in kinds.items()):
            raise ModelError("its description is damaged.")
        options = stored_options(description["options"])
        if version < 4:
            description = to_version_4(description, schema, options)
            options = dataclasses.replace(options, calibrate=options.method == "gradient")
        if version < 5:
            description, options = to_version_5(description, options)
        if version < 6:
            description = to_version_6(description)
        intervals, boosting, fingerprint, sketches = map(
            description.get, ("intervals", "boosting", "fingerprint", "sketches")
        )
        if not isinstance(sketches, list | None):
            raise ModelError("its sketch of the training rows is damaged.")
        try:
            runs = tuple((int(seed), int(n)) for seed, n in description.get("merged_runs", ()))
            oob_error = None if (error := description.get("oob_error")) is None else float(error)
            importance = tuple(map(float, description.get("importance", ())))
        except TypeError, ValueError, OverflowError:
            raise ModelError("its list of merged runs, or of its figures, is damaged.") from None
        if version == 1:  # it had no missing values
            trees.check(schema)
            trees = trees.with_missing_to_heavier_side()
        return Forest(
            trees,
            schema,
            options,
            description["n_training_rows"],
            Output.restore(description.get("output")),
            None if intervals is None else Intervals.restore(intervals, schema.n_targets),
            boosting=None if boosting is None else Boosting.restore(boosting),
            merged_runs=runs,
            oob_error=oob_error,
            importance=importance,
            fingerprint=None if fingerprint is None else str(fingerprint),
            saw_missing=bool(description.get("saw_missing")),
            sketches=tuple(
                Sketch.restore(each, schema.n_features, schema.n_targets) for each in sketches or ()
            ),
        )


def stored_options(settings: dict[str, Any]) -> Options:
    """Settings read from a model file, where a bad one is the file's fault."""
    try:
        return Options.from_values(settings)
    except OptionError as error:
        raise ModelError("its settings are not usable. ", *error.args) from None


def parse_description(text: bytes) -> dict[str, Any]:
    try:
        description = json.loads(text)
    except ValueError, RecursionError:
        description = None
    if not isinstance(description, dict):
        raise ModelError("its description is damaged.")
    return description
