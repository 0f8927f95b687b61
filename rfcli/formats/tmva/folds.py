"""TMVA's CrossValidation: a file with the rule for the folds, and beside it each fold's BDT."""

import dataclasses
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from rfcli.data.schema import Definition, Feature, Layout
from rfcli.errors import ModelError, RfcliError, log
from rfcli.files import check_output, open_input, skip_blank_start, write_whole
from rfcli.formats.tmva import read as single_reader
from rfcli.formats.tmva import write as single_writer
from rfcli.formats.tmva.elements import add_element, read_whole
from rfcli.formats.tmva.variables import NAME
from rfcli.model.forest import MOST_FOLD_MODELS, Folds, Forest
from rfcli.notes import quoted
from rfcli.safe_xml import finished_elements

_OWN_FOLD = "rfcli fold"  # the name of the fold's column, in a file of ours


def _fold_file(main: Path, job: str, name: str, fold: int) -> Path:
    return main.parent / Path(f"{job}_{name}_fold{fold + 1}.weights.xml").name


def read(stream: io.BufferedIOBase, path: Path) -> Forest:
    *_, root = finished_elements(stream, (), ModelError)
    if (rule := root.find("Weights")) is None or not 2 <= (
        n_folds := read_whole(rule, "NumFolds")
    ) <= MOST_FOLD_MODELS:
        raise ModelError(f"it needs 2 to {MOST_FOLD_MODELS} folds.")
    if not rule.get("SplitExpr") or rule.get("OutputEnsembling", "None") != "None":
        raise ModelError("rfcli reads CrossValidation with a SplitExpr and OutputEnsembling=None.")
    models = []
    for fold in range(n_folds):
        file = _fold_file(
            path, rule.get("JobName", ""), rule.get("EncapsulatedMethodName", ""), fold
        )
        if not file.is_file():
            raise ModelError(f"the file of a fold, {file.name}, is not beside it.")
        with open_input(file) as own:
            skip_blank_start(own)
            models.append(single_reader.read(own))
        models[-1].check()
    schema = models[0].schema
    if not schema.layout or any(model.schema != schema for model in models):
        raise ModelError("its folds differ in their variables.")
    if (ours := root.find(f"GeneralInfo/Info[@name='{_OWN_FOLD}']")) is not None:
        name = ours.get("value", "")
    else:
        name = re.sub(r"\[(\w*)\]", lambda m: _parameter(m[1], n_folds), rule.get("SplitExpr"))
        definitions = (*schema.layout.definitions, Definition(name, name))
        layout = dataclasses.replace(schema.layout, definitions=definitions)
        schema = dataclasses.replace(schema, layout=layout)
        models = [dataclasses.replace(model, schema=schema) for model in models]
    return Forest.of_folds(
        schema.with_fold(Feature(name)), Folds(tuple(range(n_folds)), tuple(models))
    )


def _parameter(name: str, n_folds: int) -> str:
    """TMVA holds a spectator as float32."""
    return str(n_folds) if name in ("NumFolds", "numFolds") else f"float({name})"


def check_numbering(values: Sequence[float], fold_name: str) -> None:
    if list(values) != list(range(len(values))):
        raise RfcliError(
            f"TMVA counts folds from 0 without gaps, and {quoted(fold_name)} does not."
        )


def writer(forest: Forest, path: Path) -> Callable[[Forest, IO[bytes]], None]:
    """It writes the main file to its stream, and the folds' files beside `path`."""
    assert forest.folds
    assert forest.schema.layout
    values, fold_name = forest.folds.values, forest.schema.features[-1].name
    check_numbering(values, fold_name)
    job, _, name = re.sub(r"(\.weights)?\.xml$", "", path.name).partition("_")
    files = [_fold_file(path, job, name := name or "BDT", fold) for fold in values]
    for file in files:
        check_output(file)
    layout, split = _with_split(forest.folds.models[0].schema.layout or Layout(()), fold_name)

    def write(forest: Forest, stream: IO[bytes]) -> None:
        for value, file in zip(values, files, strict=True):
            model = forest.of_fold(value)
            model = dataclasses.replace(
                model, schema=dataclasses.replace(model.schema, layout=layout)
            )
            with write_whole(file) as own:
                single_writer.write(model, own)
        root = single_writer.new_root(forest, f"CrossValidation::{name}", {_OWN_FOLD: fold_name})
        rule = {
            "EncapsulatedMethodName": name,
            "EncapsulatedMethodTypeName": "BDT",
            "NumFolds": str(len(values)),
            "OutputEnsembling": "None",
            "SplitExpr": split,
        }
        options = add_element(root, "Options")
        for option, text in rule.items():
            add_element(options, "Option", text, name=option, modified="Yes")
        plain = dataclasses.replace(model.output, transforms=())
        single_writer.add_inputs(root, dataclasses.replace(model, output=plain))
        add_element(root, "Weights", None, JobName=job, **rule)
        stream.write(single_writer.as_text(root))

    return write


def _with_split(layout: Layout, fold_name: str) -> tuple[Layout, str]:
    """TMVA's SplitExpr can use spectators alone, which it holds as float32. Where those will not
    do, the fold becomes one more."""
    expression = next((d.expression for d in layout.definitions if d.name == fold_name), fold_name)
    used = NAME.findall(expression)
    is_remainder = re.fullmatch(
        r"(?:(?:int|f?abs|float|)\()*\w+\)*%(?:int\()?\d+\)?", expression.replace(" ", "")
    )
    if (
        is_remainder
        and len(used) == 1
        and used[0] in {*layout.spectators} - {*layout.large_spectators}
    ):
        number, n_folds = NAME.sub(r"[\g<0>]", expression).replace("float(", "(").split("%")
        return layout, f"int({re.sub(r'f?abs[(]', 'fabs(', number.strip())})%int({n_folds.strip()})"
    if fold_name in layout.spectators and fold_name.isidentifier():
        return layout, f"int([{fold_name}])"
    label = fold_name if fold_name.isidentifier() else "fold"
    definitions = (*layout.definitions, *[Definition(label, expression)] * (label != fold_name))
    shown = label if label == expression else f"{label} := {expression}"
    log.warning(
        f"The Reader program must declare the fold as its last spectator, {quoted(shown)}. Compute"
        " it in 64-bit integers, since TTreeFormula rounds large event numbers."
    )
    layout = dataclasses.replace(
        layout, definitions=definitions, spectators=(*layout.spectators, label)
    )
    return layout, f"int([{label}])"
