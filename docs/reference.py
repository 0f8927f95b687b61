"""Print docs/commands.md, from the commands' own help. `make docs` runs this."""

import click

from rfcli.cli import analyze, model, predict, report, test, train, tune

COMMANDS = [
    train.command,
    test.command,
    predict.command,
    model.command,
    analyze.command,
    tune.command,
    report.command,
]
INTRODUCTION = """# Commands

This page lists every flag of every command. `make docs` generates it from their `--help`. In all of them, `-d` is
the data and `-o` the output. `-c` is the config for a command that trains, and the model for any other:

```sh
rf-train -c configs/default.xml -d DataSet/Classification/pendigits.tra -o digits.rf > training.txt
rf-test -c digits.rf -d DataSet/Classification/pendigits.tes --json | python -c '
import json, sys
print(json.load(sys.stdin)["rows"], "rows")'
rf-test -c digits.rf -d DataSet/Classification/pendigits.tes --fail-under accuracy=0.9 > test.txt && echo passed
```

```text
3498 rows
passed
```

Results go to stdout, and warnings and the progress bar to stderr. The exit status is 0 on success, 1 for bad data
or a failed run, 2 for bad usage, and 130 after Ctrl-C. `rf_train` and `rf_test` exit with 255 on any failure, as
the originals do. An output file is written whole or not at all, and its name is checked before the work starts.

`--json` prints one object, in which rates are fractions, values per target are lists, and a figure
that is undefined is null. A key means the same in every command:

| Keys | Meaning | Commands |
|---|---|---|
| `task`, `classes`, `targets`, `n_features`, `training_rows`, `trees`, `trees_per_round`, `settings`, `mean_depth`, `mean_nodes`, `mean_leaves`, `max_nodes`, `max_leaves` | The model | rf-train, rf-model info |
| `folds` | With `--fold-by`, what the folds go `by`, and their `values` | rf-train, rf-model info |
| `features` | A list of features | rf-model info, rf-analyze dependence |
| `rows` | The rows that the command has used | rf-train, rf-test, rf-analyze |
| `basis`, `seen_rows` | What those rows are to the model, and how many of the given ones it was trained on | rf-test, rf-analyze |
| `calibration`, `ranking`, `tmva_ranking` | A forest's floor and power; boosted trees' variables by gain, and as TMVA ranks them | rf-train, rf-model info |
| `validation` | Gradient boosting's loss against the number of rounds | rf-train, rf-model info |
| `oob_error`, `oob_mse`, `in_bag_error`, `in_bag_mse` | A forest's own scores | rf-train |
| `error_rate`, `accuracy`, `balanced_accuracy`, `roc_auc`, `pr_auc`, `log_loss`, `brier`, `precision`, `recall`, `f1`, `mcc`, `confusion`, `rmse`, `mse`, `mae`, `r2` | [Metrics](validation.md#metrics); `unweighted` has them without weights | rf-test |
| `metric`, `baseline`, `baseline_class`, `confidence` | The metric that leads; all of them for a constant guess, and that guess; the ends of their 95% intervals | rf-test |
| `quantiles` | Each tested `level`, with its `pinball_loss` and `share_below` | rf-test |
| `unseen`, `holdout` | rf-test's figures, without intervals, on rows that the trees did not see and on the holdout. Boosted trees have `training` too | rf-train |
| `cv` | The `mean`, `deviation` and `baseline` of each metric, and their values `by_fold` | rf-train |
| `later` | If later rows fare clearly worse: the date's `column`, the `metric`, and its values `out_of_bag` and `later` | rf-train |
| `top_features` | Up to ten, by their share of the splits' gain | rf-train |
| `positive_class`, `threshold` | Of two classes, the one that is sought, and the probability from which it is predicted | rf-train, rf-test, rf-model info |
| `origin` | Which report the data gets: `table`, `header` or `events` | rf-train, rf-test |
| `exact_match` | With several columns of labels, the share of rows that have all right. The other metrics are then lists | rf-test |
| `notes`, `seconds` | How the table was read; the time to `read`, `fit` and `save` | rf-train |
| `table` | The columns that `-o` or `--table` writes | rf-analyze, rf-tune |
"""  # noqa: E501


def sections(command, parent=None):
    settings = {"info_name": command.name, "terminal_width": 100, **command.context_settings}
    context = click.Context(command, parent, **settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for subcommand in getattr(command, "commands", {}).values():
        yield from sections(subcommand, context)


if __name__ == "__main__":
    print("\n".join([INTRODUCTION, *(text for c in COMMANDS for text in sections(c))]), end="")
