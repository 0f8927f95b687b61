"""Print docs/commands.md, from the commands' own help. `make docs` runs this."""

import click

from rfcli.cli import analyze, model, page, predict, test, train, tune

COMMANDS = [
    train.command,
    test.command,
    predict.command,
    model.command,
    analyze.command,
    tune.command,
    page.command,
]
INTRODUCTION = """# Commands

Generated from `--help` by `make docs`.

Results go to stdout, and warnings and the progress bar to stderr. The exit status is 0 on success,
1 for bad data or a failed run, 2 for bad usage, and 130 after Ctrl-C. An output file is written
whole or not at all, and its name is checked before the work starts.
"""


def sections(command, parent=None):
    settings = {"info_name": command.name, "terminal_width": 100, **command.context_settings}
    context = click.Context(command, parent, **settings)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for subcommand in getattr(command, "commands", {}).values():
        yield from sections(subcommand, context)


if __name__ == "__main__":
    print("\n".join([INTRODUCTION, *(text for c in COMMANDS for text in sections(c))]), end="")
