"""A TTree or an RNTuple in a ROOT file, through uproot."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rfcli.errors import DataError, RfcliError, import_extra, suggest
from rfcli.notes import ColumnsLeftOut, listed, quoted
from rfcli.parallel import blocks, count_jobs
from rfcli.tables.columns import Column
from rfcli.tables.joining import bookkeeping
from rfcli.tables.table import Names, Table
from rfcli.tables.wanted import USUAL_TARGET_NAMES, Wanted

# A basket that two blocks share is unpacked twice, so blocks are large.
_BLOCK_CELLS = 1 << 23
_TREE_CLASSES = ["TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"]
_FLAT_TYPE = re.compile(
    r"(?:(?:std::)?(?:u?int\d+_t|string)|bool|float|double|char\*|Float16_t|Double32_t|TString)"
    r"(?:\[(\d{1,3})\])?"
)


def _places_in_use(names: Names, wanted: Wanted) -> set[int]:
    """A tree can have thousands of branches, so only those that will be used are read.

    A choice that is not there is reported when its role is looked up.
    """
    reading = wanted.reading
    roles = names.present([*reading.target, *reading.about_rows, *wanted.extra])
    if not (wanted.features or reading.features):
        return set(range(len(names.all))).difference(names.present(reading.ignore)).union(roles)
    own = [names.places[name] for name in (*wanted.features, *wanted.roles) if name in names.places]
    usual = [place for place, name in enumerate(names.all) if name.lower() in USUAL_TARGET_NAMES]
    return {*roles, *names.present(reading.features), *own, *usual}


class _Branch(NamedTuple):
    name: str
    key: str
    element: int | None  # of an array of fixed length


def read_root(file: Any, source: str, tree_name: str | None, wanted: Wanted) -> Iterator[Table]:
    uproot = import_extra("uproot", "Reading ROOT files")
    unpackers = ThreadPoolExecutor(count_jobs(None))
    try:
        folder = uproot.open(file, array_cache=None, decompression_executor=unpackers)
        tree = _choose_tree(folder, source, tree_name)
        branches, others = _list_branches(tree)
        names = Names(source, [branch.name for branch in branches], are_exact=True)
        reading = wanted.reading
        chosen = [*reading.features, *reading.target, *reading.weight, *wanted.features]
        if refused := [name for name in others if name in ",".join(map(str, chosen)).split(",")]:
            raise DataError(
                f"{source}: the branch {quoted(refused[0])} is not one value per event."
            )
        is_noted = others and not (wanted.features or reading.features)
        left_out = ColumnsLeftOut(tuple((name, "not one value per event") for name in others))
        places, n_events = sorted(_places_in_use(names, wanted)), tree.num_entries
        step = _BLOCK_CELLS // max(1, len(places)) if wanted.only_to_predict else n_events
        for events in blocks(n_events, max(1000, step)) or [slice(0, 0)]:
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
        kind = re.sub(r"std::array<([^<>,]+), ?(\d+)>", r"\1[\2]", kind)  # an RNTuple's arrays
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
