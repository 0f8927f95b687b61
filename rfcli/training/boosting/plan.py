"""Check that the data and the settings of a boosting run fit, and work out what follows."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.events import check_both_classes, find_signal
from rfcli.errors import DataError, OptionError
from rfcli.metrics.judged import loss_title
from rfcli.model.decision import with_settings
from rfcli.model.output import Output, transformed_targets
from rfcli.notes import Option, quoted
from rfcli.settings.defaults import for_data
from rfcli.settings.options import MAX_TREES, UNTIL_BEST, Options
from rfcli.tables.spelling import label_text
from rfcli.training.boosting.losses import LOSSES, Loss, Truth, check_loss
from rfcli.training.directions import find_directions
from rfcli.training.forest.bagging import training_weights

_MOST_ROUNDS = 5000  # unless more are asked for


@dataclass(frozen=True)
class Plan:
    data: Dataset
    options: Options  # with the defaults that depend on the data
    loss: Loss | None  # None for AdaBoost
    signal: int | None  # its place, if the model has one score for two classes
    direction: NDArray[np.int32]  # per feature
    is_left_out: NDArray[np.bool_] | None = None  # rows for which the features are encoded too

    @staticmethod
    def of(data: Dataset, options: Options) -> Plan:
        classes, signal = data.schema.classes, None
        if data.schema.label_classes:
            raise OptionError("Boosting takes one column of labels. A forest takes several.")
        options = for_data(options, len(classes), len(data.y), data.schema.n_features)
        is_gradient = options.method == "gradient"
        if is_gradient:
            check_loss(data, options)
        if len(classes) == 1:
            raise DataError(
                f"Boosting needs two classes or more, and all rows have {label_text(classes[0])}."
            )
        if not is_gradient and len(classes) > 2:
            raise DataError(
                f"AdaBoost is for two classes, but here there are {len(classes)}. Take ",
                Option("method", "gradient"),
                ", which is TMVA's BoostType=Grad.",
            )
        if not is_gradient or options.loss == "logistic":
            signal = find_signal(data.schema, options.signal_class, "AdaBoost")
            check_both_classes(data)
            options = dataclasses.replace(options, signal_class=label_text(classes[signal]))
        if options.prune_strength:
            raise OptionError(Option("prune_strength"), " is for regression.")
        if options.balance_classes and not classes:
            raise OptionError(
                "A regression has no classes. Pass ", Option("balance_classes", False), "."
            )
        if options.monotone and options.loss == "softmax":
            raise OptionError(
                Option("monotone"), " needs one score to order, which softmax does not have."
            )
        loss = LOSSES[options.loss] if is_gradient else None
        plan = Plan(data, options, loss, signal, find_directions(data.schema, options.monotone))
        if options.trees * plan.n_outputs > MAX_TREES:
            raise OptionError(
                f"A model may have {MAX_TREES:,} trees at most, for all outputs together."
            )
        return plan

    def with_rounds(self, n_rounds: int) -> Plan:
        options = dataclasses.replace(self.options, trees=n_rounds, patience=0)
        return dataclasses.replace(self, options=options)

    @property
    def measure(self) -> str:
        """The name of the loss on other rows. Each of several targets is relative to its start."""
        assert self.loss
        if self.options.metric != "auto":
            return loss_title(self.options.metric, self.data)
        of_what = " of the logarithm" * (self.options.target_transform != "none")
        return "relative " * (self.data.schema.n_targets > 1) + self.loss.title + of_what

    @property
    def most_rounds(self) -> int:
        if self.options.trees != UNTIL_BEST:
            return self.options.trees
        return min(_MOST_ROUNDS, MAX_TREES // self.n_outputs)

    @property
    def n_outputs(self) -> int:
        return self.data.schema.n_outputs if self.signal is None else 1

    @functools.cached_property
    def truth(self) -> Truth:
        """Of the rows in training. Their weights have a mean size of 1, so L2 counts in rows."""
        truth = self.truth_of(self.data)
        weight = truth.weight
        if self.is_left_out is not None:
            weight = weight * ~self.is_left_out
        if weight.min() < weight.max():
            weight = weight * (np.count_nonzero(weight) / np.abs(weight).sum())
        return truth._replace(weight=weight)

    @property
    def n_used(self) -> int:
        return int(np.count_nonzero(self.truth.weight))

    @functools.cached_property
    def start(self) -> NDArray[np.float64]:
        """Per output. As in TMVA, classes on a grid start level."""
        if not self.loss or (self.loss.is_for_classes and not self.options.uses_bins):
            return np.zeros(self.n_outputs)
        return np.array(self.loss.start(self.truth), np.float64)

    def truth_of(self, data: Dataset) -> Truth:
        if data.unknown_labels:
            raise DataError(f"The label {quoted(data.unknown_labels[0])} is none of the model's.")
        weight = training_weights(data, self.options)
        y = transformed_targets(data.y, self.options.target_transform)
        return Truth(
            1 - y if self.signal == 0 else y,
            np.broadcast_to(1.0, len(data.y)) if weight is None else weight,
            self.n_outputs,
            0.5 if self.options.quantile < 0 else self.options.quantile,
        )

    def output(self, tree_weight: NDArray[np.float64]) -> Output:
        signal = 1 if self.signal is None else self.signal
        if self.loss is None:
            output = Output.of_adaboost(self.options, tree_weight, signal)
        else:
            output = Output(self.loss.pooling, tree_weight=tree_weight, signal=signal)
        return with_settings(output, self.data.schema, self.options)
