"""A TTree or an RNTuple in a ROOT file, through uproot."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rfcli.data.interpret import USUAL_TARGET_NAMES
from rfcli.data.readers.typed import typed_table
from rfcli.data.samples import bookkeeping
from rfcli.data.schema import Schema
from rfcli.data.table import Column, Table
from rfcli.errors import DataError, RfcliError, import_extra, listed, quoted, suggest
from rfcli.parallel import blocks, count_jobs
from rfcli.reading import Reading

# A basket that two blocks share is unpacked twice, so blocks are large.
_BLOCK_CELLS = 1 << 23
_TREE_CLASSES = ["TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"]
_FLAT_TYPE = re.compile(
    r"(?:(?:std::)?(?:u?int\d+_t|string)|bool|float|double|char\*|Float16_t|Double32_t|TString)"
    r"(?:\[(\d{1,3})\])?"
)


class Needs(NamedTuple):
    """A tree can have thousands of branches, so only those that will be used are read."""

    reading: Reading
    model: Schema | None
    extra: Sequence[str]

    def places(self, table: Table) -> set[int]:
        reading, layout = self.reading, self.model and self.model.layout
        is_by_name = layout and layout.is_named
        if not (is_by_name or reading.features):
            ignored = set(_present(table, reading.ignore)) - set(_present(table, self.extra))
            return set(range(len(table.names))) - ignored
        roles = [*reading.target, reading.weight, reading.group, *self.extra]
        places = _present(table, [*reading.features, *roles])
        if layout and is_by_name:
            own = [*(f.name for f in layout.features), *layout.targets, layout.weight, layout.group]
            places += [place for name in own if name and (place := table.named(name)) is not None]
        usual = [i for i, name in enumerate(table.names) if name.lower() in USUAL_TARGET_NAMES]
        return {*places, *usual}


def _present(table: Table, choices: Sequence[Any]) -> list[int]:
    """A choice that is not there is reported when its role is looked up."""
    places = []
    for choice in choices:
        with contextlib.suppress(DataError):
            places += [] if choice is None else table.find([choice])
    return places


class _Branch(NamedTuple):
    name: str
    key: str
    element: int | None  # of an array of fixed length


def read_root(
    file: Any, source: str, tree_name: str | None, needs: Needs, streams: bool
) -> Iterator[Table]:
    uproot = import_extra("uproot", "Reading ROOT files")
    unpackers = ThreadPoolExecutor(count_jobs(None))
    try:
        folder = uproot.open(file, array_cache=None, decompression_executor=unpackers)
        tree = _choose_tree(folder, source, tree_name)
        branches, others = _list_branches(tree)
        names = [branch.name for branch in branches]
        outline = typed_table(source, names, [pa.nulls(0)] * len(names))
        chosen = [*needs.reading.features, *needs.reading.target, needs.reading.weight]
        chosen += [f.name for f in needs.model.features] if needs.model else []
        if refused := [name for name in others if name in ",".join(map(str, chosen)).split(",")]:
            raise DataError(
                f"{source}: the branch {quoted(refused[0])} is not one value per event."
            )
        notes = [f"left out: {listed(others)} (not one value per event)"] if others else []
        places, n_events = sorted(needs.places(outline)), tree.num_entries
        step = max(1000, _BLOCK_CELLS // max(1, len(places))) if streams else max(1, n_events)
        for events in blocks(n_events, step) or [slice(0, 0)]:
            columns = [pa.nulls(events.stop - events.start)] * len(names)
            for place in places:
                columns[place] = _read_branch(tree, branches[place], events)
            yield typed_table(
                source,
                names,
                columns,
                events.start,
                unit="entry",
                notes=[] if needs.model or needs.reading.features else notes,
                suspects=bookkeeping(outline.names),
            )
    except (RfcliError, MemoryError):
        raise
    except Exception as error:  # uproot and its decompressors raise many kinds
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DataError(f"{source} is not a usable ROOT file ({reason}).") from None
    finally:
        unpackers.shutdown(cancel_futures=True)


def _choose_tree(folder: Any, source: str, name: str | None) -> Any:
    trees = list(dict.fromkeys(folder.keys(filter_classname=_TREE_CLASSES, cycle=False)))
    if not trees:
        raise DataError(f"{source} holds no tree.")
    if name is None and len(trees) > 1:
        raise DataError(f"{source} holds the trees {listed(trees)}. Name one: {source}:{trees[0]}")
    if name and name.partition(";")[0] not in trees:
        raise DataError(f"{source}: there is no tree {quoted(name)}. {suggest(name, trees)}")
    return folder[name or trees[0]]


def _list_branches(tree: Any) -> tuple[list[_Branch], list[str]]:
    """The columns, and the branches that make none."""
    branches, others = [], []
    for key, kind in tree.typenames().items():
        if not (flat := _FLAT_TYPE.fullmatch(kind)):
            others.append(key)
        elif flat[1]:
            branches += [_Branch(f"{key}[{i}]", key, i) for i in range(int(flat[1]))]
        else:
            branches.append(_Branch(key, key, None))
    return branches, others


def _read_branch(tree: Any, branch: _Branch, events: slice) -> Column:
    values = tree[branch.key].array(library="np", entry_start=events.start, entry_stop=events.stop)
    values = values if branch.element is None else values[:, branch.element]
    values = values.view(np.int8) if values.dtype == bool else values  # TMVA has no categories
    return pa.array(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
