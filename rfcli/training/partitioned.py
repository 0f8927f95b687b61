"""Train on a table in many parts that no one machine can hold.

Workers deal every part's rows at random into *shares*, through files in a folder that they all see.
Each tree grows on one share. Every task can be run again, so a lost worker changes nothing.
"""

import contextlib
import dataclasses
import itertools
import math
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfcli.data import survey
from rfcli.data.dataset import Dataset
from rfcli.data.inputs import wanted_by
from rfcli.data.leaks import warn_of_leaks
from rfcli.data.matching import Matcher
from rfcli.data.schema import Schema
from rfcli.errors import DataError, OptionError, RfcliError
from rfcli.files import PathLike
from rfcli.model.decision import with_settings
from rfcli.model.forest import Forest
from rfcli.model.output import Output, plain_pooling
from rfcli.model.seen import Rounding, Sketch, lowest
from rfcli.model.trees import Trees
from rfcli.notes import ColumnsLeftOut, Note, Option, Remark
from rfcli.parallel import blocks
from rfcli.settings.defaults import for_data
from rfcli.settings.options import Options, TaskName
from rfcli.settings.reading import Reading
from rfcli.tables.matrix import dense
from rfcli.tables.source import read_blocks
from rfcli.training import rare_classes
from rfcli.training.fitting import check_settings
from rfcli.training.forest.stages import grow_stages, make_plan
from rfcli.training.workers import Workers

if TYPE_CHECKING:
    from rfcli.training.cluster import Cluster

# A worker's memory while it grows trees, as measured. Dask pauses one at 80% of its limit.
_IDLE_BYTES, _BYTES_PER_ROW, _BYTES_PER_CELL, _USABLE_SHARE = 400e6, 600, 32, 0.75
_BYTES_WITHOUT_LIMIT, _LEAST_SHARE_ROWS = 4e9, 10_000


@dataclass(frozen=True)
class _Job:
    paths: Sequence[PathLike]
    reading: Reading
    schema: Schema
    options: Options
    n_shares: int
    scratch: Path
    rounding: Rounding


class _Dealt(NamedTuple):
    n_by_class: NDArray[np.intp]  # the part's rows; one count in regression
    saw_missing: bool
    hashes: NDArray[np.uint64]  # for the sketch


def train_partitioned(
    paths: Sequence[PathLike],
    reading: Reading,
    task: TaskName | None,
    options: Options,
    cluster: Cluster,
    share_rows: int | None,
    scratch: PathLike,
    on_trees: Callable[[int], None],
) -> tuple[Forest, list[Note]]:
    """The model, and notes on how the data was read."""
    if (
        options.is_boosted
        or options.holdout
        or options.patience
        or options.stop_error >= 0
        or reading.group
        or reading.time
    ):
        raise OptionError(
            Option("partitioned", True),
            " grows a random forest, without groups, a time, a holdout or early stopping.",
        )
    draft, n_rows = _agree_on_schema(paths, reading, task, cluster)
    schema = draft.schema
    if schema.label_classes:
        raise OptionError(Option("partitioned", True), " takes one column of labels.")
    options = for_data(options, schema.n_classes, n_rows, schema.n_features)
    check_settings(draft, options)
    n_shares = math.ceil(n_rows / (share_rows or _rows_that_fit(cluster, schema)))
    try:
        folder = tempfile.TemporaryDirectory(
            prefix=".rfcli-", dir=scratch, ignore_cleanup_errors=True
        )
    except OSError as error:
        raise RfcliError(
            f"{scratch}: cannot write there ({error.strerror}). Pass ", Option("scratch"), "."
        ) from None
    with folder:
        rounding = Rounding.of(draft)
        key = cluster.share(
            _Job(paths, reading, schema, options, n_shares, Path(folder.name).resolve(), rounding)
        )
        with cluster.calls(_deal, key, zip(range(len(paths)))) as results:
            counts, saw_missing, hashes = np.zeros(1, np.intp), False, np.empty(0, np.uint64)
            for dealt in results:
                counts, saw_missing = counts + dealt.n_by_class, saw_missing or dealt.saw_missing
                hashes = lowest(np.concatenate([hashes, dealt.hashes]))
        copies = rare_classes.copies_by_class(counts, n_shares)
        if copies.max() > 1:
            with cluster.calls(
                _set_rare_aside, key, [(p, copies) for p in range(len(paths))]
            ) as done:
                list(done)
        tasks, grown = (
            [(*task, copies) for task in _tasks(options.trees, n_shares, cluster.n_calls)],
            [],
        )
        with cluster.calls(_grow, key, tasks) as results:
            for (_, numbers, _), trees in zip(tasks, results, strict=True):
                grown.append(trees)
                on_trees(numbers.stop)
    n_used = int(counts.sum())
    notes: list[Note] = [
        Remark(
            f"{n_used:,} rows in {len(paths)} part(s) were mixed into {n_shares} share(s), as ",
            Option("share_rows", math.ceil(n_rows / n_shares)),
            " does. The counts below are those of a sample.",
        ),
        *[Remark(f"Only {options.trees} of the shares have a tree.")] * (n_shares > options.trees),
        *draft.notes,
    ]
    trees, sketches = Trees.join(grown), (Sketch.of(rounding, hashes),)
    output = with_settings(Output(plain_pooling(schema, trees.is_weighted)), schema, options)
    forest = Forest(trees, schema, options, n_used, output, None, saw_missing, sketches=sketches)
    return forest, notes


def _agree_on_schema(
    paths: Sequence[PathLike], reading: Reading, task: TaskName | None, cluster: Cluster
) -> tuple[Dataset, int]:
    def each_part(function: Callable[..., Any], argument: Any) -> list[Any]:
        with cluster.calls(function, key, [(path, argument) for path in paths]) as results:
            return list(results)

    key = cluster.share(reading)
    samples, counts = zip(*each_part(survey.sample_part, len(paths)), strict=True)
    draft = survey.draft_schema(reading, samples, task)
    schema = draft.schema
    listed = [f.name for f in schema.features if f.categories] + [*schema.target_names] * bool(
        schema.classes
    )
    if listed:
        more = each_part(survey.one_of_each, listed)
        whole = survey.draft_schema(
            survey.with_fixed_columns(reading, draft), [*samples, *more], schema.task
        )
        left_out = [note for note in draft.notes if isinstance(note, ColumnsLeftOut)]
        draft = dataclasses.replace(whole, notes=list(dict.fromkeys([*whole.notes, *left_out])))
    warn_of_leaks(draft)
    return draft, sum(counts)


def _rows_that_fit(cluster: Cluster, schema: Schema) -> int:
    room = min(
        (_USABLE_SHARE * (worker["memory_limit"] or _BYTES_WITHOUT_LIMIT) - _IDLE_BYTES)
        / worker["nthreads"]
        for worker in cluster.workers
    )
    per_row = _BYTES_PER_ROW + _BYTES_PER_CELL * (schema.n_features + 2 * schema.n_targets)
    return max(int(room / per_row), _LEAST_SHARE_ROWS)


def _tasks(n_trees: int, n_shares: int, n_calls: int) -> list[tuple[int, range]]:
    """Each share has a run of the trees. With few shares, several tasks load the same one."""
    n_used = min(n_shares, n_trees)
    ends = [n_trees * share // n_used for share in range(n_used + 1)]
    return [
        (share, range(first, end)[part])
        for share, (first, end) in enumerate(itertools.pairwise(ends))
        for part in blocks(end - first, -(-n_trees // n_calls))
    ]


def _deal(job: _Job, part: int) -> _Dealt:
    """Write the part's rows, block by block and within a block by share, and where each run ends.

    A row is its features, its label or targets, and its weight.
    """
    if not job.scratch.is_dir():
        raise RfcliError(
            f"A worker does not see {job.scratch.parent}. Name a shared folder with ",
            Option("scratch"),
            ".",
        )
    matcher, random = Matcher(job.schema, job.reading), np.random.PCG64([job.options.seed, part])
    draft, sizes, saw_missing = job.scratch / uuid.uuid4().hex, [], False
    counts, hashes = np.zeros(len(job.schema.classes) or 1, np.intp), np.empty(0, np.uint64)
    with _writing_in(job.scratch), draft.open("wb") as stream:
        for data in matcher.labelled_blocks(
            read_blocks(job.paths[part], wanted_by(job.schema, job.reading))
        ):
            if data.first_negative or data.unknown_labels:
                raise DataError(
                    f"{data.first_negative or job.paths[part]}: a forest takes no negative weight,"
                    " and no label that the other parts spell differently."
                )
            share = (random.random_raw(len(data.y)) % job.n_shares).astype(np.intp)
            x = dense(data.x, "Dealing rows into shares")
            rows = np.column_stack([x, data.y, data.weight_or_ones])
            stream.write(rows[np.argsort(share, kind="stable")].tobytes())
            sizes.append(np.bincount(share, minlength=job.n_shares))
            saw_missing |= bool(np.isnan(x).any())
            counts += np.bincount(data.y, None, len(counts)) if job.schema.classes else len(data.y)
            hashes = lowest(np.concatenate([hashes, job.rounding.hashes(data)]))
        # The index is at the end of the same file, so that both appear at once.
        stream.write(np.append(np.array(sizes, np.int64), len(sizes)).astype(np.int64).tobytes())
    draft.replace(job.scratch / f"part{part}")
    return _Dealt(counts, saw_missing, hashes)


def _row_width(schema: Schema) -> int:
    return schema.n_features + (schema.n_targets or 1) + 1


def _run_sizes(job: _Job, file: Path) -> NDArray[np.int64]:
    end = file.stat().st_size - 8
    n_runs = int(np.fromfile(file, np.int64, offset=end)[0]) * job.n_shares
    return np.fromfile(file, np.int64, n_runs, offset=end - 8 * n_runs)


def _set_rare_aside(job: _Job, part: int, copies: NDArray[np.intp]) -> None:
    """Write the part's rows that go to several shares into a file of their own."""
    file, draft = job.scratch / f"part{part}", job.scratch / uuid.uuid4().hex
    rows = np.memmap(
        file, np.float64, "r", shape=(int(_run_sizes(job, file).sum()), _row_width(job.schema))
    )
    with _writing_in(job.scratch):
        draft.write_bytes(rows[copies[rows[:, -2].astype(np.intp)] > 1].tobytes())
    draft.replace(job.scratch / f"rare{part}")


def _with_rare_rows(job: _Job, share: int, rows: Any, copies: NDArray[np.intp]) -> Any:
    files = (job.scratch / f"rare{part}" for part in range(len(job.paths)))
    rare = np.concatenate([np.fromfile(file) for file in files]).reshape(-1, rows.shape[1])
    return rare_classes.mix_in(rows, rare, copies, share, job.n_shares)


@contextlib.contextmanager
def _writing_in(scratch: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"{scratch.parent}: cannot write the shares there ({error.strerror})."
        raise RfcliError(problem, " Name another folder with ", Option("scratch"), ".") from None


def _load_share(job: _Job, share: int, copies: NDArray[np.intp]) -> Dataset:
    n_features, is_classes = job.schema.n_features, bool(job.schema.classes)
    width, runs = _row_width(job.schema), []
    for part in range(len(job.paths)):
        file = job.scratch / f"part{part}"
        sizes = _run_sizes(job, file)
        starts = np.cumsum(sizes) - sizes
        runs += [(file, starts[run], sizes[run]) for run in range(share, len(sizes), job.n_shares)]
    rows: NDArray[np.float64] = np.empty((sum(size for _, _, size in runs), width))
    filled = 0
    for file, start, size in runs:
        cells = np.fromfile(file, count=size * width, offset=8 * start * width)
        rows[filled : filled + size] = cells.reshape(size, width)
        filled += size
    rows = _with_rare_rows(job, share, rows, copies) if copies.max() > 1 else rows
    if not rows[:, -1].any():
        raise DataError("A share has no row with a weight. Raise ", Option("share_rows"), ".")
    y = rows[:, n_features].astype(np.int32) if is_classes else rows[:, n_features:-1]
    return Dataset(rows[:, :n_features], y, job.schema, rows[:, -1].copy())


def _grow(job: _Job, share: int, numbers: range, copies: NDArray[np.intp]) -> Trees:
    plan = make_plan(
        _load_share(job, share, copies), dataclasses.replace(job.options, trees=numbers.stop), 1
    )
    [(_, batch)] = grow_stages(plan, numbers.start, numbers.stop, 1, Workers())
    if copies.max() == 1 or job.options.balances_priors:
        return batch.trees
    return rare_classes.with_clusters_at_full_weight(batch.trees, copies)
