"""A TTree or an RNTuple in a ROOT file, through uproot."""

import itertools
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rfcli.errors import DataError, RfcliError, import_extra, log, suggest
from rfcli.notes import ColumnsLeftOut, listed, quoted
from rfcli.parallel import count_jobs
from rfcli.tables.columns import Column
from rfcli.tables.joining import bookkeeping
from rfcli.tables.table import Names, Table
from rfcli.tables.wanted import USUAL_TARGET_NAMES, Wanted

# A basket that two blocks share is unpacked twice, so blocks end where baskets do if they can.
_BLOCK_CELLS, _CELLS_PER_ARRAY, _LEAST_COLUMNS = 1 << 21, 16, 16
_TREE_CLASSES = ["TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"]
_FLAT_TYPE = re.compile(
    r"(?:(?:std::)?(?:u?int\d+_t|string)|bool|float|double|char\*|Float16_t|Double32_t|TString)"
    r"(?:\[(\d{1,3})\])?"
)
_ARRAY_TYPE = re.compile(
    r"(?:(?:std::)?vector<|ROOT::(?:VecOps::)?RVec<)?"
    r"(?:(?:std::)?u?int\d+_t|bool|float|double|Float16_t|Double32_t)(?:>|\[\d*\])"
)


def _places_in_use(names: Names, wanted: Wanted, inputs: set[str]) -> set[int]:
    """A tree can have thousands of branches, so only those that will be used are read.

    A choice that is not there is reported when its role is looked up.
    """
    reading = wanted.reading
    roles = names.present([*reading.target, *reading.about_rows, *reading.spectator, *wanted.extra])
    roles += names.present([reading.fold_by] if reading.fold_by else [])
    roles += [names.places[name] for name in inputs if name in names.places]
    if not (wanted.features or reading.features):
        return set(range(len(names.all))).difference(names.present(reading.ignore)).union(roles)
    own = [names.places[name] for name in (*wanted.features, *wanted.roles) if name in names.places]
    usual = [place for place, name in enumerate(names.all) if name.lower() in USUAL_TARGET_NAMES]
    return {*roles, *names.present(reading.features), *own, *usual}


class _Branch(NamedTuple):
    name: str
    key: str
    element: int | None  # of an array of fixed length
    is_optional: bool = False  # an RNTuple's field that an event may lack


def read_root(file: Any, source: str, tree_name: str | None, wanted: Wanted) -> Iterator[Table]:
    uproot = import_extra("uproot", "Reading ROOT files")
    unpackers = ThreadPoolExecutor(count_jobs(None))
    try:
        folder = uproot.open(file, array_cache=None, decompression_executor=unpackers)
        tree = _choose_tree(folder, source, tree_name)
        branches, arrays, others = _list_branches(tree)
        names = Names(source, [branch.name for branch in branches], are_exact=True, arrays=arrays)
        reading = wanted.reading
        inputs = wanted.deriver.inputs(names, wanted.factor) if wanted.deriver else set()
        chosen = [*reading.features, *reading.target, *reading.weight, *wanted.features]
        chosen += [*reading.spectator, *wanted.extra]
        if refused := [name for name in others if name in ",".join(map(str, chosen)).split(",")]:
            name, problem = refused[0], "is not one value per event"
            problem += f". Take an element, as in {name}[0], or Sum$({name})" * (name in arrays)
            raise DataError(f"{source}: the branch {quoted(name)} {problem}.")
        if others and wanted.only_to_predict and "*" in wanted.extra:
            log.warning(
                f"{source}: not kept, as they are not one value per event: {listed(others)}."
            )
        is_noted = others and not (wanted.features or reading.features)
        left_out = ColumnsLeftOut(tuple((name, "not one value per event") for name in others))
        places, used_arrays = sorted(_places_in_use(names, wanted, inputs)), inputs & {*arrays}
        n_cells = max(_LEAST_COLUMNS, len(places) + _CELLS_PER_ARRAY * len(used_arrays))
        is_whole = not (wanted.only_to_predict or reading.cut or used_arrays)
        size = tree.num_entries if is_whole else _BLOCK_CELLS // n_cells
        keys = {*used_arrays, *(branches[place].key for place in places)}
        for events in _event_blocks(tree, keys, max(1000, size)):
            columns = [pa.nulls(events.stop - events.start)] * len(branches)
            for place in places:
                columns[place] = _read_branch(tree, branches[place], events)
            yield Table.declared(
                names,
                columns,
                events.start,
                "entry",
                notes=(left_out,) if is_noted else (),
                suspects=bookkeeping(names.all),
                arrays={key: _read_array(tree, key, events) for key in used_arrays},
            )
    except RfcliError, MemoryError:
        raise
    except Exception as error:  # uproot and its decompressors raise many kinds
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DataError(f"{source} is not a usable ROOT file ({reason}).") from None
    finally:
        unpackers.shutdown(cancel_futures=True)


def _event_blocks(tree: Any, keys: set[str], size: int) -> list[slice]:
    n_events, starts = tree.num_entries, [0]
    if n_events <= size:
        return [slice(0, n_events)]
    if hasattr(tree, "cluster_summaries"):  # an RNTuple
        ends = np.array([c.num_first_entry + c.num_entries for c in tree.cluster_summaries])
    else:
        ends = np.array(tree.common_entry_offsets(filter_name=lambda name: name in keys))
    while starts[-1] < n_events:
        near = ends[(ends > starts[-1] + size // 2) & (ends <= starts[-1] + 2 * size)]
        starts.append(int(near[0]) if len(near) else min(starts[-1] + size, n_events))
    return list(itertools.starmap(slice, itertools.pairwise(starts)))


def _choose_tree(folder: Any, source: str, name: str | None) -> Any:
    trees = list(dict.fromkeys(folder.keys(filter_classname=_TREE_CLASSES, cycle=False)))
    if not trees:
        raise DataError(f"{source} holds no tree.")
    if name is None and len(trees) > 1:
        raise DataError(f"{source} holds the trees {listed(trees)}. Name one: {source}:{trees[0]}")
    if name and name.partition(";")[0] not in trees:
        raise DataError(f"{source}: there is no tree {quoted(name)}. {suggest(name, trees)}")
    return folder[name or trees[0]]


def _list_branches(tree: Any) -> tuple[list[_Branch], list[str], list[str]]:
    """The columns, the arrays of numbers, and the branches that make no column."""
    branches, arrays, others = [], [], []
    for key, kind in tree.typenames().items():
        is_optional = kind.startswith("std::optional<")
        kind = kind.removeprefix("std::optional<")[: -1 if is_optional else None]
        kind = re.sub(r"std::array<([^<>,]+), ?(\d+)>", r"\1[\2]", kind)  # an RNTuple's arrays
        arrays += [key] if _ARRAY_TYPE.fullmatch(kind) and not is_optional else []
        if not (flat := _FLAT_TYPE.fullmatch(kind)) or (is_optional and flat[1]):
            others.append(key)
        elif flat[1]:
            branches += [_Branch(f"{key}[{i}]", key, i) for i in range(int(flat[1]))]
        else:
            branches.append(_Branch(key, key, None, is_optional))
    records = {branch.key.rpartition(".")[0] for branch in branches}  # their members are columns
    return branches, arrays, [key for key in others if key not in records]


def _read_branch(tree: Any, branch: _Branch, events: slice) -> Column:
    if branch.is_optional:
        awkward = import_extra("awkward", "Reading a ROOT file's optional fields")
        found = tree[branch.key].array(entry_start=events.start, entry_stop=events.stop)
        column = awkward.to_arrow(found, extensionarray=False)
        return column.cast(pa.int8()) if pa.types.is_boolean(column.type) else column
    values = tree[branch.key].array(library="np", entry_start=events.start, entry_stop=events.stop)
    values = values if branch.element is None else values[:, branch.element]
    values = values.view(np.int8) if values.dtype == bool else values  # TMVA has no categories
    return pa.array(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))


def _read_array(tree: Any, key: str, events: slice) -> Column:
    awkward = import_extra("awkward", "Reading a ROOT file's arrays")  # uproot installs it
    lists = tree[key].array(library="ak", entry_start=events.start, entry_stop=events.stop)
    starts = np.append(0, np.cumsum(awkward.to_numpy(awkward.num(lists)), dtype=np.int64))
    values = awkward.to_numpy(awkward.flatten(lists))
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    return pa.LargeListArray.from_arrays(pa.array(starts), pa.array(values))
