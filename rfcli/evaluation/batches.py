"""Predict or test the rows of files: here, or part by part on a cluster."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.inputs import wanted_by
from rfcli.errors import DataError, OptionError
from rfcli.files import PathLike, list_parts
from rfcli.model.forest import Forest
from rfcli.notes import quoted
from rfcli.parallel import blocks
from rfcli.prediction.answers import Answerer
from rfcli.prediction.columns import answer_columns
from rfcli.settings.reading import DataFiles, Reading, Samples
from rfcli.tables.source import read_blocks

if TYPE_CHECKING:
    from rfcli.tables.table import Table
    from rfcli.training.cluster import Cluster


@dataclass(frozen=True)
class Request:
    forest: Forest
    reading: Reading
    keep: Sequence[str] = ()
    proba: bool = False
    bounds: Mapping[str, float] = dataclasses.field(default_factory=dict)  # names and ends


def parts_for_workers(data: DataFiles) -> list[PathLike]:
    """With full names, since a worker has a folder of its own."""
    if not isinstance(data, str | os.PathLike) or data == "-":
        raise OptionError(
            "On a cluster, the data is a file, a folder or a pattern that every worker sees."
        )
    return [Path(part).absolute() for part in list_parts(data)]


def predictions(
    request: Request, data: DataFiles, jobs: int, cluster: "Cluster | None" = None
) -> Iterator[dict[str, Any]]:
    """Blocks of rf-predict's columns."""
    if cluster:
        key, parts = cluster.share(request), parts_for_workers(data)
        # A few at a time, so that a slow part does not make all later results pile up here.
        for some in blocks(len(parts), 4 * cluster.n_calls):
            with cluster.calls(_predict_part, key, zip(parts[some])) as done:
                yield from itertools.chain.from_iterable(done)
        return
    from rfcli.data.matching import Matcher

    forest, reading, keep = request.forest, request.reading, request.keep
    matcher, answerer = Matcher(forest.schema, reading), Answerer(forest)
    for table in read_blocks(
        data, wanted_by(forest.schema, reading, data, forest.signal, keep, True)
    ):
        answers = answerer.answer(matcher.features(table), jobs, list(request.bounds.values()))
        results = answer_columns(
            answers, forest.schema, forest.output, request.proba, list(request.bounds)
        )
        # Nothing else would tell signal from background in the output.
        places = dict.fromkeys(
            [*(table.targets if isinstance(data, Samples) else ()), *table.names.find(keep)]
        )
        results |= _spectators(
            table, forest, reading, [*results, *(table.names.all[i] for i in places)]
        )
        names = [*(table.names.all[place] for place in places), *results]
        if len(set(names)) < len(names):
            twice = quoted(max(names, key=names.count))
            raise OptionError(f"The output would have two columns named {twice}. Keep fewer.")
        yield {table.names.all[place]: table.columns[place] for place in places} | results
    matcher.report()


def _spectators(
    table: "Table", forest: Forest, reading: Reading, taken: list[str]
) -> dict[str, Any]:
    """The model's own, as far as the table has them, and any that the user names."""
    names, layout = table.names, forest.schema.layout
    own = [
        names.places[name] for name in (layout.spectators if layout else ()) if name in names.places
    ]
    places = [*own * (names.are_given or bool(names.derived)), *names.find(reading.spectator)]
    return {names.all[i]: table.columns[i] for i in places if names.all[i] not in taken}


def _predict_part(request: Request, path: PathLike) -> list[dict[str, Any]]:
    return list(predictions(request, path, 1))


def answers_on_cluster(
    request: Request, data: DataFiles, cluster: "Cluster"
) -> tuple[Dataset, NDArray[np.float64], list[NDArray[np.uint64]]]:
    """The rows without their features, the model's answers, and their probes for each sketch."""
    key, schema = cluster.share(request), request.forest.schema
    with cluster.calls(_test_part, key, zip(parts_for_workers(data))) as by_part:
        tested = [block for part in by_part for block in part]
    if not tested:
        raise DataError(f"{data} has no rows of data.")
    parts, answers, *probes = zip(*tested, strict=True)
    unknown = tuple(dict.fromkeys(label for part in parts for label in part.unknown_labels))

    def renumbered(part: Dataset) -> NDArray[Any]:
        places = [
            *range(len(schema.classes)),
            *(len(schema.classes) + unknown.index(label) for label in part.unknown_labels),
        ]
        return np.array(places, np.int32)[part.y] if schema.classes else part.y

    y = np.concatenate(list(map(renumbered, parts)))
    is_weighted = any(part.weight is not None for part in parts)
    weight = np.concatenate([part.weight_or_ones for part in parts]) if is_weighted else None
    rows = Dataset(np.empty((len(y), 0)), y, schema, weight, unknown_labels=unknown)
    return rows, np.concatenate(answers), list(map(np.concatenate, probes))


def _test_part(request: Request, path: PathLike) -> list[tuple[Any, ...]]:
    from rfcli.data.matching import Matcher

    schema, answerer = request.forest.schema, Answerer(request.forest)
    tables = read_blocks(path, wanted_by(schema, request.reading))
    return [
        (
            dataclasses.replace(data, x=np.empty((0, 0))),
            answerer.answer(data.x, 1).values,
            *(sketch.rounding.probes(data) for sketch in request.forest.sketches),
        )
        for data in Matcher(schema, request.reading).labelled_blocks(tables)
    ]
