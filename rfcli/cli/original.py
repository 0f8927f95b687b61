"""rf_train and rf_test: the same commands, for scripts that were written for the original."""

import sys

import click

from rfcli.cli import common

# The original ends with 1 on success, so its scripts would take our failure for one.
_FAILURE = 255


def rf_train() -> None:
    from rfcli.cli.train import command

    _run(command)


def rf_test() -> None:
    from rfcli.cli.test import command

    _run(command)


def _run(command: click.Command) -> None:
    try:
        command.main(obj=common.ORIGINAL)
    except SystemExit as ending:
        sys.exit(_FAILURE if ending.code in (1, 2) else ending.code)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(_FAILURE)
