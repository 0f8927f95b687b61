"""Find a node's best split among the features that it draws."""

from rfcli.kernels.forest.buckets import search_buckets
from rfcli.kernels.forest.candidate import add_rest, move_missing_up, skip_missing
from rfcli.kernels.forest.categories import keep_subset, search_subsets
from rfcli.kernels.forest.criteria import prepare_logarithms, uses_logarithms
from rfcli.kernels.forest.determinant import prepare_determinant, search_determinant
from rfcli.kernels.forest.gain import set_limits
from rfcli.kernels.forest.grid import lay_grid, snap_to_grid
from rfcli.kernels.forest.leaf_size import merge_ends
from rfcli.kernels.forest.lists import fetch, fetch_sparse, is_absent
from rfcli.kernels.forest.pairs import (
    CLASS_PAIRS_LIMIT,
    TARGET_PAIRS_LIMIT,
    begin_pairs,
    finish_pairs,
    search_pairs,
)
from rfcli.kernels.forest.sampling import draw_feature
from rfcli.kernels.forest.scan import scan_buckets
from rfcli.kernels.forest.sorted_rows import search_sorted
from rfcli.kernels.forest.state import DETERMINANT, NO_GAIN, Grower
from rfcli.kernels.runtime.jit import helper, inline, spliced
from rfcli.kernels.runtime.memory import rarely

NO_SPLIT, AT_CUT, BY_SUBSET = 0, 1, 2
_PAIRS, _BUCKETS, _SORTED, _DETERMINANT = range(4)


@helper
def find_split(grower: Grower, reach: int) -> int:
    """Return the kind of the best split, which is left in `grower.best` or `grower.subsets`.

    A feature that was constant in a node of at least this `reach` is constant here too.
    """
    settings, columns = grower.settings, grower.columns
    best, subsets, method = grower.best, grower.subsets, _begin_search(grower)
    # Under these limits many nodes have no allowed cut, and would each go through all features.
    gives_up, has_tried = settings.min_leaf_rows > 1 or settings.is_monotone, False
    has_lists, is_sized = columns.has_lists, settings.min_leaf_rows > 1
    for draw in range(columns.n_features + 1):
        if draw >= settings.split_variables:
            if method == _PAIRS:
                finish_pairs(grower)
            elif grower.promising.top_bound > best.gain:
                scan_buckets(grower, grower.promising)
                grower.promising.top_bound = NO_GAIN
            is_found = best.gain > NO_GAIN or subsets.best_is_convincing
            if is_found or (gives_up and has_tried) or draw == columns.n_features:
                break
        feature, candidate = draw_feature(grower, draw), grower.candidate
        if rarely(bool(has_lists)) and is_absent(grower, feature, draw):
            continue
        if grower.constant_until[feature] >= reach:
            continue
        search = method
        if rarely(is_sized or (method == _BUCKETS and columns.common[feature] > 0)):
            search = _search_for(grower, feature, method)
        if (search == _BUCKETS or search == _SORTED) and columns.sparse[feature]:
            fetch_sparse(grower, candidate, feature)
            if rarely(search == _SORTED):
                add_rest(grower, candidate, feature)
        else:
            fetch(grower, candidate, feature)
        if candidate.lowest == candidate.highest:
            grower.constant_until[feature] = reach
        elif columns.is_categorical[feature]:
            _try_subsets(grower, feature, method)
        else:
            _try_cuts(grower, feature, search, draw)
            has_tried = True

    # A subset that is no better than chance is the last resort.
    if best.gain > NO_GAIN and not (subsets.best_is_convincing and subsets.best_gain > best.gain):
        return AT_CUT
    return BY_SUBSET if subsets.best_gain > NO_GAIN else NO_SPLIT


@spliced
def _begin_search(grower: Grower) -> int:
    """Return the method that suits the node."""
    node, best, subsets = grower.node, grower.best, grower.subsets
    set_limits(node)
    best.gain = subsets.best_gain = grower.promising.top_bound = grower.promising.promise = NO_GAIN
    subsets.best_is_convincing = subsets.has_row_cells = False
    if rarely(uses_logarithms(grower)):
        prepare_logarithms(grower)
    if uses_logarithms(grower) or grower.settings.is_monotone:
        return _SORTED
    if grower.settings.criterion == DETERMINANT and prepare_determinant(grower):
        return _DETERMINANT
    if node.size > (CLASS_PAIRS_LIMIT if node.is_classes else TARGET_PAIRS_LIMIT):
        return _BUCKETS
    begin_pairs(grower)
    return _PAIRS


@inline
def _search_for(grower: Grower, feature: int, method: int) -> int:
    """The node's method, unless this feature needs the sorted search."""
    if method == _BUCKETS and grower.columns.common[feature]:
        return _SORTED
    has_least_size = grower.settings.min_leaf_rows > 1 and method != _DETERMINANT
    return _SORTED if has_least_size and grower.columns.has_missing[feature] else method


@spliced
def _try_cuts(grower: Grower, feature: int, search: int, draw: int) -> None:
    candidate, settings = grower.candidate, grower.settings
    has_missing = grower.columns.has_missing[feature] > 0 and candidate.lowest == 0
    if has_missing and search == _BUCKETS:
        candidate.lowest = candidate.lowest_member
    elif has_missing:
        skip_missing(candidate)
    has_cut = candidate.lowest < candidate.highest
    if settings.grid_cuts:
        lay_grid(grower, candidate)
        snap_to_grid(grower, candidate)
    is_searched = True
    if rarely(settings.min_leaf_rows > 1) and search < _SORTED:
        merge_ends(grower, candidate)
        is_searched = candidate.lowest < candidate.highest
    if is_searched and search == _BUCKETS:
        _try_buckets(grower, has_missing)
    elif is_searched:
        # Missing values go left first, if that leaves a cut. Then they go right, or by themselves.
        for goes_right in range(0 if has_cut else 1, 2 if has_missing else 1):
            if goes_right:
                move_missing_up(candidate)
            if rarely(search != _PAIRS):
                _search_in_order(grower, search)
            else:
                search_pairs(grower, candidate, draw)


@inline
def _search_in_order(grower: Grower, search: int) -> None:
    if search == _SORTED:
        search_sorted(grower, grower.candidate)
    else:
        search_determinant(grower, grower.candidate)


@spliced
def _try_buckets(grower: Grower, has_missing: bool) -> None:
    """Search `grower.candidate`."""
    grower.candidate.n_missing_sides = 2 if has_missing else 1
    if has_missing:
        grower.candidate.lowest = 0
    search_buckets(grower, grower.candidate)
    # The scan of the more promising feature waits: a later one may make it needless.
    if grower.candidate.promise > grower.promising.promise:
        grower.promising, grower.candidate = grower.candidate, grower.promising
    if grower.candidate.top_bound > grower.best.gain:
        scan_buckets(grower, grower.candidate)


@spliced
def _try_subsets(grower: Grower, feature: int, method: int) -> None:
    subsets = grower.subsets
    gain, lowered, is_convincing = search_subsets(grower, grower.candidate)
    if gain > NO_GAIN and rarely(method >= _SORTED):
        # Variance picks the subset, and the method scores it.
        share = lowered / gain if method == _SORTED and gain > 0.0 else 1.0
        gain = _score_subset(grower, method)
        lowered = gain * share
    if gain > NO_GAIN and (int(is_convincing), lowered) > (
        subsets.best_is_convincing,
        subsets.best_gain,
    ):
        keep_subset(grower, feature, lowered, is_convincing)


@spliced
def _score_subset(grower: Grower, method: int) -> float:
    subsets, candidate, best = grower.subsets, grower.candidate, grower.best
    for slot in range(subsets.n_slots):
        subsets.slot_of[subsets.code[slot]] = slot
    for position in range(candidate.count):
        candidate.codes[position] = subsets.is_left[subsets.slot_of[candidate.codes[position]]]
    candidate.lowest, candidate.highest = 0, 1
    before, best.gain = (best.gain, best.trial, best.cut), NO_GAIN
    _search_in_order(grower, method)
    gain = best.gain
    best.gain, best.trial, best.cut = before
    return gain
