"""Predict or test the rows of files: here, or part by part on a cluster."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data.dataset import Dataset
from rfcli.data.inputs import wanted_by, with_origin
from rfcli.errors import DataError, OptionError, log
from rfcli.files import PathLike, list_parts, split_tree
from rfcli.model.forest import Forest
from rfcli.model.seen import digest, find_seen
from rfcli.notes import quoted
from rfcli.parallel import blocks
from rfcli.prediction.answers import Answerer
from rfcli.prediction.columns import answer_columns
from rfcli.settings.reading import DataFiles, Reading, Samples
from rfcli.tables.source import read_blocks
from rfcli.training.fitting import checksums, features_word

if TYPE_CHECKING:
    from rfcli.tables.table import Table
    from rfcli.training.cluster import Cluster

LEAST_STREAMED_BYTES = 1 << 25


@dataclass(frozen=True)
class Request:
    forest: Forest
    reading: Reading
    keep: Sequence[str] = ()
    proba: bool = False
    bounds: Mapping[str, float] = dataclasses.field(default_factory=dict)  # names and ends

    @property
    def links_rows(self) -> bool:
        """By groups or times."""
        layout, reading = self.forest.schema.layout, self.reading
        return bool(reading.group or reading.time or (layout and (layout.groups or layout.times)))


def parts_for_workers(data: DataFiles) -> list[PathLike]:
    """With full names, since a worker has a folder of its own."""
    if not isinstance(data, str | os.PathLike) or data == "-":
        raise OptionError(
            "On a cluster, the data is a file, a folder or a pattern that every worker sees."
        )
    return [Path(part).absolute() for part in list_parts(data)]


def predictions(
    request: Request, data: DataFiles, jobs: int, cluster: Cluster | None = None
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
    n_kept = n_rows = 0
    for table in read_blocks(
        data, wanted_by(forest.schema, reading, data, forest.signal, keep, True)
    ):
        n_kept += len(table)
        n_rows += len(table.passed_cuts)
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
    if n_kept < n_rows:
        log.warning(f"{n_kept} of {n_rows} rows pass the cuts, and the output has only those.")


def _spectators(table: Table, forest: Forest, reading: Reading, taken: list[str]) -> dict[str, Any]:
    """The model's own, as far as the table has them, and any that the user names."""
    names, layout = table.names, forest.schema.layout
    own = [
        names.places[name] for name in (layout.spectators if layout else ()) if name in names.places
    ]
    places = [*own * (names.are_given or bool(names.derived)), *names.find(reading.spectator)]
    return {names.all[i]: table.columns[i] for i in places if names.all[i] not in taken}


def _predict_part(request: Request, path: PathLike) -> list[dict[str, Any]]:
    return list(predictions(request, path, 1))


class Tested(NamedTuple):
    """All that the metrics need of some test rows."""

    rows: Dataset  # without their features
    answers: NDArray[np.float64]
    probes: list[NDArray[np.uint64]]  # for each of the model's sketches

    @staticmethod
    def of(rows: Dataset, forest: Forest, answerer: Answerer, jobs: int) -> Tested:
        probes = [sketch.rounding.probes(rows) for sketch in forest.sketches]
        return Tested(rows.without_features(), answerer.answer(rows.x, jobs).values, probes)

    @staticmethod
    def join(tested: Sequence[Tested]) -> Tested:
        parts, answers, probes = zip(*tested, strict=True)
        schema = parts[0].schema
        unknown = tuple(dict.fromkeys(label for part in parts for label in part.unknown_labels))

        def renumbered(part: Dataset) -> NDArray[Any]:
            places = [
                *range(len(schema.classes)),
                *(len(schema.classes) + unknown.index(label) for label in part.unknown_labels),
            ]
            return np.array(places, np.int32)[part.y] if schema.classes else part.y

        y = np.concatenate(list(map(renumbered, parts)))
        is_weighted = any(part.weight is not None for part in parts)
        rows = Dataset(
            np.empty((len(y), 0)),
            y,
            schema,
            np.concatenate([part.weight_or_ones for part in parts]) if is_weighted else None,
            unknown_labels=unknown,
            first_negative=next(filter(None, (part.first_negative for part in parts)), None),
            origin=parts[0].origin,
        )
        by_sketch = zip(*probes, strict=True)
        return Tested(rows, np.concatenate(answers), list(map(np.concatenate, by_sketch)))


def tested_on_cluster(request: Request, data: DataFiles, cluster: Cluster) -> Tested:
    key = cluster.share(request)
    with cluster.calls(_test_part, key, zip(parts_for_workers(data))) as by_part:
        tested = [block for part in by_part for block in part]
    if not tested:
        raise DataError(f"{data} has no rows of data.")
    return Tested.join(tested)


def _test_part(request: Request, path: PathLike) -> list[Tested]:
    from rfcli.data.matching import Matcher

    forest, answerer = request.forest, Answerer(request.forest)
    tables = read_blocks(path, wanted_by(forest.schema, request.reading))
    labelled = Matcher(forest.schema, request.reading).labelled_blocks(tables)
    return [Tested.of(rows, forest, answerer, 1) for rows in labelled]


def tested_in_blocks(request: Request, data: Any, jobs: int, in_sample: bool) -> Tested | None:
    """Of large files, without ever holding all features. None if the test needs the whole table.

    It does for text, which may end in rows of totals, for rows that the model may have seen, and to
    say which rows were left out.
    """
    forest, reading, layout = request.forest, request.reading, request.forest.schema.layout
    if not (layout and _size_on_disk(data) >= LEAST_STREAMED_BYTES):
        return None
    if request.links_rows or layout.cut or reading.cut:
        return None
    from rfcli.data.matching import Matcher

    matcher, answerer, found = Matcher(forest.schema, reading), Answerer(forest), list[Tested]()
    recognises_rows, checksum = not (in_sample or forest.folds), 0
    for table in read_blocks(data, wanted_by(forest.schema, reading)):
        if table.is_sparse or not all(table.is_declared):
            return None
        try:
            rows = matcher.labelled_block(table)
        except DataError:  # such as a class whose weights cancel out in this block
            return None
        found.append(Tested.of(with_origin(rows, data, table), forest, answerer, jobs))
        checksum += checksums(rows.x, jobs)[0]
        looks_seen = len(found) == 1 and find_seen(forest.sketches, found[0].probes)
        if len(rows.y) < len(table) or (recognises_rows and looks_seen):
            return None
    tested = Tested.join(found)
    shape = len(tested.answers), forest.schema.n_features
    if recognises_rows and (
        not (forest.knows_rows and forest.fingerprint)
        or forest.fingerprint.startswith(features_word(shape, checksum))
        or digest(tested.rows, tested.probes[0][:, 0].copy()) == forest.sketches[0].digest
        or find_seen(forest.sketches, tested.probes)
    ):
        return None
    matcher.report()
    return tested


def _size_on_disk(data: Any) -> int:
    if not isinstance(data, str | os.PathLike):
        return 0
    files = (Path(split_tree(part)[0]) for part in list_parts(data))
    return sum(file.stat().st_size for file in files if file.is_file())
