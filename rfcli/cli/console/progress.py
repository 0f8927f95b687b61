"""What rf-train shows while it works."""

import contextlib
import math
from collections.abc import Sequence

from rfcli import formats
from rfcli.api.training import Progress
from rfcli.cli import common
from rfcli.cli.console import original, reports
from rfcli.data.dataset import Dataset
from rfcli.errors import log
from rfcli.notes import Note
from rfcli.settings.defaults import for_data
from rfcli.settings.options import ModelFormat, Options
from rfcli.training.forest.out_of_bag import BagScore
from rfcli.training.holdout import held_out
from rfcli.training.trained import Watcher


class ConsoleProgress(Progress, contextlib.ExitStack):
    def __init__(self, output: str | None, has_config: bool, as_json: bool, quiet: bool) -> None:
        super().__init__()
        self._output, self._has_config = output, has_config
        self._as_json, self._quiet = as_json, quiet
        self.notes: list[str] = []
        self.closing_warnings: list[Note] = []  # they belong below the report
        self.format: ModelFormat | None = None  # of the output, unless its name tells

    def on_notes(self, notes: Sequence[Note]) -> None:
        self.notes = list(map(common.note_text, notes))
        if common.is_original():
            for note in notes:
                log.warning(note)
        elif not self._as_json:
            common.print_progress(self.notes)

    def on_start(self, options: Options, data: Dataset | None) -> Watcher:
        if common.is_original():
            self.format = "tmva" if options.is_boosted else "xml"
        if data and self._output:  # a format that cannot hold the model is refused before the work
            format = formats.choose_format(self._output, self.format, options, data.schema)
            if options.method == "adaboost" and not data.schema.n_classes:
                formats.check_holds_median(format)
            if format == "tmva" and data.schema.has_fold:
                from rfcli.formats.tmva.folds import check_numbering

                folds = {*data.x[:, data.schema.n_features - 1].tolist()}
                if not any(map(math.isnan, folds)):  # training explains a missing one
                    check_numbering(sorted(folds), data.schema.features[-1].name)
        is_original = common.is_original() or bool(data and data.origin == "header")
        if data and is_original and not (self._as_json or data.schema.has_fold):
            common.print_progress(self._opening(options, data))
        self._bar = self.enter_context(
            common.progress_bar("Growing trees", options.trees, self._quiet)
        )
        shows_scores = is_original and not (self._as_json or self._quiet)
        self._n_trees, on_score = options.trees, self._show_score if shows_scores else None
        every = original.trees_between_lines(options.trees)
        return Watcher(every, on_score, self._bar, scores_bags=is_original or self._as_json)

    def on_folds(self, n_done: int, n_folds: int) -> None:
        self._bar(self._n_trees * n_done / n_folds)

    def on_later_rows(self, warning: Note) -> None:
        self.closing_warnings.append(warning)

    def _opening(self, given: Options, data: Dataset) -> list[str]:
        n_rows = len(data.y) - (int(held_out(data, given).sum()) if given.holdout else 0)
        schema = data.schema
        options = for_data(given, schema.n_classes, n_rows, schema.n_features, warns=False)
        block = original.data_block(data.schema, n_rows, "training")
        if not common.is_original():
            return [*block, *reports.parameters(options)]
        is_default = not (self._has_config or given.changed())
        shown = given if self._has_config else options
        return [*block, *original.parameters(shown, is_default)]

    def _show_score(self, n_trees: int, score: BagScore) -> None:
        if score.unscored_share < 1:
            common.print_progress([original.progress_line(n_trees, score)])
