"""Run an export, and compare its answers with the model's."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.errors import RfcliError, import_extra
from rfcli.evaluation.study import some_rows
from rfcli.kernels.marks import IS_SUBSET, LEAF
from rfcli.model.forest import Forest
from rfcli.model.output import ON_ARRAYS, Finished
from rfcli.model.task import task_of
from rfcli.parallel import starts_of
from rfcli.prediction.answers import Answerer
from rfcli.settings.options import ModelFormat

# As shares of the largest leaf. Sums in another order differ by far less.
_TOLERANCE, _FLOAT32_TOLERANCE = 1e-9, 1e-5
_MOST_SPLITS, _MOST_CELLS = 20_000, 20_000_000


class _Run(NamedTuple):
    values: NDArray[np.float64]
    winners: NDArray[Any] | None
    responses: NDArray[np.float64] | None


def verify(
    forest: Forest, export: bytes, format: ModelFormat, prefix: str, x: NDArray[Any], jobs: int
) -> str:
    """Return what was checked, or raise."""
    answerer = Answerer(forest)
    rows = np.ascontiguousarray(np.concatenate([x, _rows_on_cuts(answerer, x, jobs)]), np.float64)
    found = (
        _run_c(forest, export, prefix, rows) if format == "c" else _run_onnx(forest, export, rows)
    )
    expected = answerer.answer(rows, jobs)
    scale = task_of(forest.schema, forest.output).tolerance_scale(forest.trees)
    if not forest.schema.classes:  # boosted or transformed answers can be far above any leaf
        scale = max(scale, float(np.abs(expected.values).max()))
    tolerance = scale * (_FLOAT32_TOLERANCE if forest.output.single_precision else _TOLERANCE)
    gaps = np.abs(found.values - expected.values).max(axis=1)
    if found.responses is not None and expected.responses is not None:
        gaps = np.maximum(gaps, np.abs(found.responses - expected.responses))
    if found.winners is not None:  # of classes that tie to within the tolerance, any will do
        scores = forest.output.scores(Finished(expected.values, expected.values), ON_ARRAYS)
        lead = scores.max(axis=1) - scores[np.arange(len(rows)), found.winners]
        lead /= max(1.0, np.abs(scores).max())
        gaps = np.maximum(gaps, lead)
    if not (is_close := gaps <= tolerance).all():
        first = int(is_close.argmin())
        place = f"row {first} of the data" if first < len(x) else "a row on a cut"
        raise RfcliError(
            f"The export disagrees with the model on {np.count_nonzero(~is_close)} row(s), first on"
            f" {place}, by {gaps[first]:.3g}. Nothing was written."
        )
    return (
        f"Verified on {len(x)} rows and {len(rows) - len(x)} more on the cuts. The largest"
        f" difference is {gaps.max():.2g}."
    )


def _rows_on_cuts(answerer: Answerer, x: NDArray[Any], jobs: int) -> NDArray[np.float64]:
    """For each split, a row that reaches it if there is one, with the feature on the threshold, a
    step to either side, and missing. For a subset, with categories in and out of it."""
    trees, schema = answerer.forest.trees, answerer.forest.schema
    x, left = x[some_rows(len(x), 1 + _MOST_CELLS // len(trees))], trees.left_children()
    inner, visitor = np.flatnonzero(trees.feature != LEAF), np.zeros(len(left), np.intp)
    visitor[answerer.leaves(x, jobs)] = np.arange(len(x))[:, None]
    for _ in range(min(100, int(trees.depths().max()))):
        visitor[inner] = np.maximum(visitor[left[inner]], visitor[left[inner] + 1])
    nodes = inner[some_rows(len(inner), min(_MOST_SPLITS, 1 + _MOST_CELLS // (4 * x.shape[1])))]
    features, cuts = trees.feature[nodes], trees.threshold[nodes]
    largest = np.finfo(np.float64).max
    values = np.column_stack(
        [np.nextafter(cuts, -largest), cuts, np.nextafter(cuts, largest), cuts * np.nan]
    )
    is_subset, subsets = trees.flags & IS_SUBSET > 0, trees.subsets()
    subset_of, counts = starts_of(is_subset), schema.category_counts()
    for place in np.flatnonzero(is_subset[nodes]):
        members = subsets[subset_of[nodes[place]]] or [0]
        values[place, :3] = members[0], members[-1], (members[-1] + 1) % counts[features[place]]
    rows = x[visitor[nodes].repeat(4)].astype(np.float64)
    rows[np.arange(len(rows)), features.repeat(4)] = values.ravel()
    return rows


def _run_onnx(forest: Forest, export: bytes, rows: NDArray[np.float64]) -> _Run:
    runtime = import_extra("onnxruntime", "Verifying an ONNX export")
    try:
        session = runtime.InferenceSession(export, providers=["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs()]
        found = dict(zip(names, session.run(names, {"x": rows}), strict=True))
    except Exception as error:  # its exceptions share no base class
        raise RfcliError(
            f"onnxruntime {runtime.__version__} cannot run the export: {error}"
        ) from None
    if not forest.schema.classes:
        return _Run(found["prediction"], None, None)
    places = {label: place for place, label in enumerate(forest.schema.classes)}
    winners = np.array([places[label] for label in found["label"].tolist()])
    return _Run(found["probabilities"], winners, found.get("response"))


def _run_c(forest: Forest, export: bytes, prefix: str, rows: NDArray[np.float64]) -> _Run:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.c").write_bytes(export)
        command = [
            *compiler,
            "-std=c99",
            "-O1",
            "-shared",
            "-fPIC",
            "model.c",
            "-o",
            "model.so",
            "-lm",
        ]
        try:
            subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
        except FileNotFoundError:
            raise RfcliError(f"There is no C compiler {compiler[0]}. Name one in CC.") from None
        except subprocess.CalledProcessError as error:
            raise RfcliError(f"The export does not compile: {error.stderr[:500]}") from None
        library = ctypes.CDLL(f"{folder}/model.so")
    values, predict = np.empty((len(rows), forest.schema.n_outputs)), library[f"{prefix}_predict"]

    def addresses(table: NDArray[np.float64]) -> list[ctypes.c_void_p]:
        return [
            ctypes.c_void_p(table.ctypes.data + i * table.shape[1] * 8) for i in range(len(table))
        ]

    winners, responses = (
        np.array(list(map(predict, addresses(rows), addresses(values), strict=True))),
        None,
    )
    if forest.output.has_response:
        respond = library[f"{prefix}_response"]
        respond.restype = ctypes.c_double
        responses = np.array(list(map(respond, addresses(rows))))
    return _Run(values, winners if forest.schema.classes else None, responses)
