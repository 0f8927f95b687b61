"""What rf-train shows while it works."""

import contextlib
from collections.abc import Sequence

from rfcli import formats
from rfcli.api.training import Progress
from rfcli.cli import common
from rfcli.cli.console import summaries
from rfcli.data.dataset import Dataset
from rfcli.errors import log
from rfcli.notes import Note
from rfcli.settings.defaults import for_data
from rfcli.settings.options import ModelFormat, Options
from rfcli.training.forest.out_of_bag import BagScore
from rfcli.training.forest.stages import Watcher
from rfcli.training.holdout import held_out


class ConsoleProgress(Progress, contextlib.ExitStack):
    def __init__(self, output: str | None, has_config: bool, as_json: bool, quiet: bool) -> None:
        super().__init__()
        self._output, self._has_config = output, has_config
        self._as_json, self._quiet = as_json, quiet
        self.notes: list[str] = []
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
            formats.choose_format(self._output, self.format, options, data.schema)
        if data and not self._as_json:
            common.print_progress(self._opening(options, data))
        bar = self.enter_context(common.progress_bar("Growing trees", options.trees, self._quiet))
        return Watcher(summaries.trees_between_lines(options.trees), self._show_score, bar)

    def _opening(self, given: Options, data: Dataset) -> list[str]:
        n_rows = len(data.y) - (int(held_out(data, given).sum()) if given.holdout else 0)
        schema = data.schema
        options = for_data(given, schema.n_classes, n_rows, schema.n_features, warns=False)
        block = summaries.data_block(data.schema, n_rows, "training")
        if not common.is_original():
            return [*block, *summaries.parameters(options)]
        is_default = not (self._has_config or given.changed())
        shown = given if self._has_config else options
        return [*block, *summaries.original_parameters(shown, is_default)]

    def _show_score(self, n_trees: int, score: BagScore) -> None:
        if not (self._as_json or self._quiet) and score.unscored_share < 1:
            common.print_progress([summaries.progress_line(n_trees, score)])
