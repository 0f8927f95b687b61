"""A forest, random or boosted: its trees, the columns that it expects, and how it was grown."""

import dataclasses
import functools
import json
from dataclasses import dataclass
from typing import Any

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
from rfcli.notes import Option, quoted
from rfcli.settings.options import Options, Voting
from rfcli.tables.limits import MAX_FEATURES, MAX_OUTPUTS

# Of the description, and so of every format that stores one.
FORMAT_VERSION = 6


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

    @property
    def runs(self) -> tuple[tuple[int, int], ...]:
        return self.merged_runs or ((self.options.seed, len(self.trees)),)

    @property
    def trees_per_round(self) -> int:
        """Boosted trees take the classes or targets in turn. The setting `trees` counts rounds."""
        return self.output.n_sums(self.schema) if self.boosting else 1

    @property
    def n_rounds(self) -> int:
        return len(self.trees) // self.trees_per_round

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
        return self.output.votes(self.trees, self.options)

    def known(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Of another library's model, only those that its trees show."""
        is_foreign = self.boosting and self.boosting.trained_by
        return {k: v for k, v in settings.items() if not is_foreign or k in ("method", "trees")}

    def with_voting(self, voting: Voting | None) -> "Forest":
        """A calibration holds only for the votes that it was fitted to."""
        options = Options.from_values(self.options.in_use(), {"voting": voting})
        if options.voting == self.options.voting:
            return self
        if self.schema.label_classes:
            raise OptionError(Option("voting"), " does not apply to several columns of labels.")
        output = dataclasses.replace(self.output, calibration=None)
        return dataclasses.replace(self, options=options, output=output)

    def with_decision(self, threshold: Any, costs: Any, positive: Any = None) -> "Forest":
        """None leaves a setting as it is, but new costs replace a threshold too."""
        if threshold is None and costs is None and positive is None:
            return self
        own = self.options.in_use() | ({} if costs is None else {"threshold": None})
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
        return dataclasses.replace(self, options=options, output=output)

    def check(self) -> None:
        schema = self.schema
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
        return {
            **self.schema.describe(),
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
        }

    @staticmethod
    def restore(description: Any, trees: Trees, version: int) -> "Forest":
        """The inverse of `describe`, for a file of this format version."""
        kinds = {"options": dict, "n_training_rows": int}
        if not isinstance(description, dict) or not all(
            isinstance(description.get(k), kind) for k, kind in kinds.items()
        ):
            raise ModelError("its description is damaged.")
        schema = Schema.restore(description, version)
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
        except (TypeError, ValueError, OverflowError):
            raise ModelError("its list of merged runs is damaged.") from None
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
    except (ValueError, RecursionError):
        description = None
    if not isinstance(description, dict):
        raise ModelError("its description is damaged.")
    return description
