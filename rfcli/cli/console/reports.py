"""What rf-train and rf-test print, from the same figures as `--json` has."""

from collections.abc import Iterator, Sequence
from typing import Any

from rfcli.cli.common import as_flag
from rfcli.cli.console import original
from rfcli.cli.console.summaries import (
    aligned,
    decision_lines,
    events,
    ranking,
    setting_lines,
    tree_count,
    tree_sizes,
)
from rfcli.data.schema import Schema
from rfcli.metrics.choosing import shown_metrics
from rfcli.notes import Option
from rfcli.settings.options import Options
from rfcli.tables.spelling import figure_text, label_text

_CURVE_POINTS, _MOST_CLASSES_IN_MATRIX, _MOST_TARGETS, _N_TOP = 7, 40, 10, 5
_ROWS = {
    "out-of-bag": "Out of bag, on {} rows",
    "later": "On {} later rows, by trees of the earlier ones",
    "set-aside": "On {} rows set aside, by a trial run without them",
    "validation": "On the {} validation rows",
    "folds": "On {} rows, each by the model that has not seen its fold",
    "holdout": "On the {} held-out rows",
    "held-out": "On {} rows that the model has not seen",
    "training": "On the {} training rows, which flatter it",
    "in-sample": "On {} rows, in-sample, so that any training rows flatter it",
}
_SPLITS = {"rows": "stratified folds", "groups": "folds of whole groups", "time": "folds in time"}


def training(summary: dict[str, Any], options: Options, output: str | None) -> Iterator[str]:
    """For tables. The notes on how they were read come before it."""
    is_events = summary.get("origin") == "events"
    yield from decision_lines(summary) if not is_events or summary["threshold"] else ()
    model = f"{options.title} with {tree_count(summary)}"
    if folds := summary["folds"]:
        model = f"{len(folds['values'])} models, one for each {folds['by']}: {model} in all,"
    yield f"\nTrained {model} on {summary['rows']} rows."
    if reason := summary["stopped_because"]:
        yield f"Stopped at {tree_count(summary)}: {reason}."
    yield tree_sizes(summary)
    yield from _calibration(summary)
    if summary["validation"] and not summary["validation"]["is_set_aside"]:
        yield from ("", *_validation(summary))
    if is_events and "events" in summary:
        yield from ("", *events(summary["events"], "Training events"))
    yield from _scores(summary)
    if is_events and "ranking" in summary:
        yield from ("", *ranking(summary, "gain"))
    elif top := summary["top_features"][:_N_TOP]:
        rows = ([entry["feature"], f"{entry['importance']:.1%}"] for entry in top)
        yield from ("", *aligned(["Top features", "share of the splits' gain"], rows))
    seconds = summary["seconds"]
    steps = {"read": "Read", "cv": "cross-validated", "fit": "trained"}
    times = ", ".join(
        f"{verb} in {_duration(seconds[k])}" for k, verb in steps.items() if k in seconds
    )
    yield f"\n{times[0].upper()}{times[1:]}."
    yield (
        f"Saved the model to {output}." if output else "The model was not saved; -o names its file."
    )


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{max(1, round(1000 * seconds))} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


def _calibration(summary: dict[str, Any]) -> Iterator[str]:
    if found := summary["calibration"]:
        rows = (
            "on later rows" if (summary["unseen"] or {}).get("basis") == "later" else "out of bag"
        )
        yield f"probabilities calibrated {rows}: (share + {found['floor']:g})^{found['power']:g}"


def _scores(summary: dict[str, Any], with_unseen: bool = True) -> Iterator[str]:
    """The fairest figures that there are: of the folds or else unseen rows, and of a holdout."""
    cv, unseen, holdout = map(summary.get, ("cv", "unseen", "holdout"))
    if cv:
        title = f"In {cv['folds']} {_SPLITS[cv['split_by']]}, on {cv['rows']} rows"
        columns = {"mean": cv["mean"], "deviation": cv["deviation"], "baseline": cv["baseline"]}
        yield from ("", f"{title}:", *_metric_table(columns, cv["metric"], summary["targets"]))
        yield "The deviation is that among the folds. " + _baseline({"task": summary["task"], **cv})
        if cv["pooled"]:
            yield "Where it is -, the folds are too small, and all their rows are judged together."
    elif unseen and with_unseen and not holdout:
        yield from ("", *_figures(unseen, unseen["basis"], summary["targets"]))
    if holdout:
        yield from ("", *_figures(holdout, "holdout", summary["targets"]))
    if with_unseen and not (cv or unseen or holdout):
        if "training" in summary:
            yield from ("", *_figures(summary["training"], "training", summary["targets"]))
        remedy = f"{as_flag(Option('cv', 5))} or rf-test" if "origin" in summary else "rf-test"
        yield f"\nNo rows were left to judge the model on. Measure it with {remedy}."


def _figures(found: dict[str, Any], basis: str, targets: Sequence[str]) -> Iterator[str]:
    columns, is_weighted = {"model": found}, "unweighted" in found
    columns |= {"95% interval": found["confidence"]} if "confidence" in found else {}
    columns |= {"baseline": found["baseline"]}
    columns |= {"unweighted": found["unweighted"]} if is_weighted else {}
    yield _ROWS[basis].format(found["rows"]) + ", with their weights" * is_weighted + ":"
    yield from _metric_table(columns, found["metric"], targets)
    if "exact_match" in found:
        yield f"exact_match: {figure_text(found['exact_match'])}"
    if "share_below" in found:
        yield f"share_below: {', '.join(map(figure_text, found['share_below']))}"
    yield _baseline(found)


def _baseline(found: dict[str, Any]) -> str:
    if "baseline_class" in found:
        return f"The baseline always guesses {label_text(found['baseline_class'])}."
    is_classes = "error_rate" in found or found.get("task") == "classification"
    of_amounts = "mean" + ", or for the pinball loss the quantile" * (
        "pinball_loss" in found["baseline"]
    )
    return f"The baseline always guesses the {'commonest class' if is_classes else of_amounts}."


def _metric_table(
    columns: dict[str, dict[str, Any]], first: str, targets: Sequence[str]
) -> Iterator[str]:
    names = shown_metrics(columns["baseline"], first)
    is_per_target = isinstance(columns["baseline"][first], list)

    def cell(value: Any, target: int) -> Any:
        value = value[target] if is_per_target else value
        return " to ".join(map(figure_text, value)) if isinstance(value, list) else value

    rows = [
        [f"{name} of {target}" if len(targets) > 1 else name]
        + [cell(column[name], place) for column in columns.values()]
        for place, target in enumerate(targets[:_MOST_TARGETS])
        for name in names
    ]
    yield from aligned(["", *columns], rows)
    if len(targets) > _MOST_TARGETS:
        yield f"and {len(targets) - _MOST_TARGETS} more targets, which --json has"


def testing(summary: dict[str, Any]) -> Iterator[str]:
    if summary["origin"] == "events" and "events" in summary:
        yield from (*events(summary["events"], "Events"), "")
    yield from decision_lines(summary)
    yield from _figures(summary, summary["basis"], summary["targets"])
    if "quantiles" in summary:
        rows = (
            [level, *(", ".join(map(figure_text, values)) for values in figures)]
            for level, *figures in map(dict.values, summary["quantiles"])
        )
        yield from ("", *aligned(["Quantile", "pinball_loss", "share_below"], rows))
    if "confusion" in summary:
        yield from _confusion_matrix(summary)


def _confusion_matrix(summary: dict[str, Any]) -> Iterator[str]:
    labels = list(map(label_text, summary["classes"]))
    if len(labels) > _MOST_CLASSES_IN_MATRIX:
        yield "\nThe confusion matrix is too wide to show. --json has it."
        return
    rule = f" under {summary['voting']} voting" if "voting" in summary else ""
    yield f"\nConfusion matrix{rule} (true down, predicted across):"
    table = [
        ["", *labels],
        *([label, *map(str, row)] for label, row in zip(labels, summary["confusion"], strict=True)),
    ]
    widths = [2 + max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        yield "".join(map(str.rjust, row, widths, strict=True))


# For @header data, the original's lines come first.


def parameters(options: Options) -> Iterator[str]:
    shown = {name: value for name, value in options.shown().items() if name != "voting"}
    yield from (original.RULE, "Parameters:", *setting_lines(shown), original.RULE)


def header_training(summary: dict[str, Any]) -> Iterator[str]:
    if reason := summary["stopped_because"]:
        yield f"Stopped at {tree_count(summary)}: {reason}."
    yield from _boosting(summary) if "training" in summary else _bagging(summary)
    settings = summary["settings"]
    is_timed = (summary["unseen"] or {}).get("basis") == "later"
    yield from _scores(summary, "training" in summary or settings["metric"] != "auto" or is_timed)


def _boosting(summary: dict[str, Any]) -> Iterator[str]:
    if summary["validation"]:
        yield from (*_validation(summary), "")
    if "ranking" in summary:
        yield from (*ranking(summary, "gain"), "")
    seconds = _duration(summary["seconds"]["fit"])
    yield f"Boosted {tree_count(summary)} in {seconds}; {tree_sizes(summary)}"


def _validation(summary: dict[str, Any]) -> Iterator[str]:
    """Some points of the curve."""
    from rfcli.evaluation.study import stage_ends

    curve, best = summary["validation"], summary["validation"]["best"]
    points = list(zip(curve["trees"], curve["loss"], strict=True))
    shown = {points[end - 1][0] for end in stage_ends(len(points), _CURVE_POINTS)} | {best}
    rows = ([trees, loss, "best" * (trees == best)] for trees, loss in points if trees in shown)
    yield from aligned(["Trees", curve["measure"], ""], rows)
    if curve["is_set_aside"]:
        yield "The model was then trained again, on all rows."


def _bagging(summary: dict[str, Any]) -> Iterator[str]:
    unweighted = summary.get("unweighted", {})
    label = " (weighted)" if unweighted else ""
    yield from original.training(summary, label)
    if summary["task"] == "regression":
        yield f"in-bag mean squared error:{label} {original.per_target(summary['in_bag_mse'], ' ')}"
        if unweighted:
            plain = original.per_target(unweighted.get("oob_mse"), " ")
            yield f"unweighted out-of-bag MSE: {plain}"
    elif unweighted:
        yield f"unweighted out-of-bag error rate: {original.percent(unweighted.get('oob_error'))}"
    if share := summary["never_oob_share"]:
        yield f"rows never out of bag, and left out of that figure: {original.percent(share)}"
    yield from _calibration(summary)
    yield tree_sizes(summary)


def header_testing(summary: dict[str, Any], schema: Schema, options: Options) -> Iterator[str]:
    role = "training" if summary["basis"] in ("out-of-bag", "later") else "test"
    yield from (*original.data_block(schema, summary["rows"], role), *parameters(options))
    yield from ["unweighted counts:"] * ("unweighted" in summary and "confusion" in summary)
    yield from () if schema.label_classes else original.testing(summary)
    yield from ("", *testing(summary))
