"""The flags that stand for the fields of `Options` and of `Reading`."""

import functools
from typing import Any

import click

from rfcli.cli.common import Decorator, Function, stacked
from rfcli.errors import OptionError
from rfcli.settings.options import SETTINGS, Options
from rfcli.settings.reading import DateOrder, DecimalMark, DurationUnit, PlainPercent
from rfcli.settings.setting import Method, choices_of

_MOST_CHOICES_IN_FLAG = 8


def setting_options(
    function: Function, is_hidden: bool = False, takes_any_method: bool = False
) -> Function:
    """One flag for each training setting. A flag that is not given has the value None."""

    def check(context: click.Context, option: click.Parameter, value: Any) -> Any:
        value = (",".join(value) or None) if option.multiple else value
        setting = SETTINGS[str(option.name)]
        if option.name == "method" and takes_any_method and str(value).lower() == "any":
            return value
        try:
            value = setting.parse(value, "it") if setting.names and value else value
            setting.check(value, "it")
        except OptionError as error:
            raise click.BadParameter(str(error)) from None
        return value

    for name, setting in reversed(SETTINGS.items()):
        flag = name.replace("_", "-")
        is_plain = setting.kind in (int, bool, float) and not (setting.unit or setting.names)
        choices, help = (
            setting.choices or setting.names,
            f"{setting.help} [{_describe_setting(name)}]",
        )
        if is_method_of_tuning := takes_any_method and name == "method":
            choices, help = (*choices, "any"), "any compares a forest with gradient boosting."
        if len(choices) > _MOST_CHOICES_IN_FLAG:
            choices, help = (), f"{help} One of {', '.join(choices[1:])}."
        function = click.option(
            *[f"--{setting.other_flag}"] * bool(setting.other_flag),
            f"--{flag}/--no-{flag}" if setting.kind is bool else f"--{flag}",
            name,
            type=setting.kind if is_plain else str,
            metavar=f"[{'|'.join(choices)}]" if choices else None,
            default=None,
            multiple=setting.is_pairs,
            callback=check,
            hidden=is_hidden
            and not (is_method_of_tuning or (takes_any_method and name == "metric")),
            help=help,
        )(function)
    return function


def unlisted_setting_options(function: Function) -> Function:
    """The same, for a command whose help refers to rf-train's."""
    return setting_options(function, is_hidden=True)


def tuning_options(function: Function) -> Function:
    """The same for rf-tune, which can choose the method too."""
    return setting_options(function, is_hidden=True, takes_any_method=True)


def _describe_setting(name: str) -> str:
    """Its element, the methods that have it unless all do, and their defaults."""
    setting = SETTINGS[name]
    methods: dict[str, list[str]] = {}
    for method in setting.methods[: 1 if name == "method" else None]:
        if (default := getattr(Options.defaults(method), name)) not in (-1, (), ""):
            methods.setdefault(f"{default}{setting.unit}".lower(), []).append(method)
    defaults = [
        f"{default} ({', '.join(names)})" if len(methods) > 1 else default
        for default, names in methods.items()
    ]
    parts = [setting.element]
    parts += [" and ".join(setting.methods) + " only"] * (setting.methods != choices_of(Method))
    return "; ".join(parts + [f"default: {', '.join(defaults)}"] * bool(defaults))


_COLUMN_HELP = {
    "target": "The column to predict: its name, or its position from 1 (-1 is the last). Repeat"
    " it for several. Every flag that takes columns also takes a list with commas, and * in names.",
    "features": "Learn from these columns only. Like the target and the weight, they may be"
    " expressions, as in 'x+y' or 'ht := Sum$(Jet_pt)'.",
    "ignore": "Leave this column out.",
    "categorical": "Take this column as categories, even if it holds numbers or many words.",
    "numeric": "Take this column as numbers, even if it looks like a row id or holds words.",
    "weight": "The column of row weights; several are multiplied. Boosting takes negative ones.",
    "group": "A column whose equal values keep rows together, in or out of each bag. With"
    " several, all must be equal. Folds and the holdout take each group whole.",
    "time": "The column of dates or numbers that orders the rows, or a date and a time of day."
    " Every test is then on later rows than the trees have seen.",
    "spectator": "A column that is no feature, and is written beside the predictions.",
}


def reading_options(*roles: str, is_hidden: bool = False) -> Decorator:
    """The flags of `Reading`: those on the file's form, and these roles of columns.

    Without any, it has all, and is for a command that trains.
    """
    option = functools.partial(click.option, hidden=is_hidden)
    columns = [
        option(
            f"--{role}",
            metavar="COLUMN",
            multiple=True,
            help=_COLUMN_HELP[role],
        )
        for role in roles or _COLUMN_HELP
    ]
    expressions = [
        option(
            "--define",
            multiple=True,
            metavar="NAME=EXPR",
            help="Add a column, as in 'ratio=debt/income'. A model stores its definitions.",
        ),
        option(
            "--cut",
            multiple=True,
            metavar="EXPR",
            help="Take only the rows for which this holds, as in 'pt>20 && abs(eta)<2.4'.",
        ),
    ]
    training_cut = option(
        "--training-cut/--no-training-cut",
        default=None,
        help="Apply the model's own cut. [default: where rows are judged, and not to predict]",
    )
    forms = [
        option(
            "--missing",
            multiple=True,
            metavar="VALUE",
            help="Marks a missing cell, besides an empty one, ?, NA, NaN and NULL.",
        ),
        option(
            "--not-missing",
            multiple=True,
            metavar="VALUE",
            help="Take this word, such as NA, as a value.",
        ),
        option(
            "--transpose", is_flag=True, default=None, help="The file has a feature in each row."
        ),
        option(
            "--header/--no-header",
            default=None,
            help="Whether the first row names the columns. [default: detected]",
        ),
        option(
            "--skip-rows",
            type=click.IntRange(0),
            metavar="N",
            help="The table starts after this many lines. [default: detected]",
        ),
        option(
            "--all-rows",
            is_flag=True,
            default=None,
            help="Keep rows that look like units, totals or repeats of the header.",
        ),
        option(
            "--exact-spelling",
            is_flag=True,
            default=None,
            help="Match categories and column names only as they are spelt.",
        ),
        option(
            "--separator",
            metavar="CHARACTER",
            help="Between cells; also tab or space. [default: detected]",
        ),
        option(
            "--decimal",
            type=click.Choice(choices_of(DecimalMark)),
            help="The decimal mark. [default: detected]",
        ),
        option(
            "--date-order",
            type=click.Choice(choices_of(DateOrder), False),
            help="Day or month first. [default: detected]",
        ),
        option(
            "--percent",
            type=click.Choice(choices_of(PlainPercent), False),
            help="What plain numbers are beside percentages: 35 (points) or 0.35 (fractions).",
        ),
        option(
            "--time-zone",
            metavar="NAME",
            help="Of the dates that have none, such as UTC or Europe/Paris.",
        ),
        option(
            "--duration-unit",
            type=click.Choice(choices_of(DurationUnit), False),
            help="What plain numbers count beside durations.",
        ),
        option("--sheet", metavar="NAME", help="The workbook's sheet. [default: the first]"),
        option("--encoding", metavar="NAME", help="Of a text file. [default: UTF-8]"),
    ]
    return stacked([*columns, *expressions, *[training_cut] * bool(roles), *forms])
