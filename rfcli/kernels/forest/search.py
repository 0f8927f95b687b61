"""Find a node's best split among the features that it draws."""

from rfcli.kernels.forest.buckets import search_buckets
from rfcli.kernels.forest.candidate import gather, gather_sparse, move_missing_up, skip_missing
from rfcli.kernels.forest.categories import keep_subset, search_subsets
from rfcli.kernels.forest.determinant import prepare_determinant, search_determinant
from rfcli.kernels.forest.gain import set_limits
from rfcli.kernels.forest.grid import lay_grid, snap_to_grid
from rfcli.kernels.forest.pairs import (
    CLASS_PAIRS_LIMIT,
    TARGET_PAIRS_LIMIT,
    begin_pairs,
    finish_pairs,
    search_pairs,
)
from rfcli.kernels.forest.sampling import draw_feature
from rfcli.kernels.forest.scan import scan_buckets
from rfcli.kernels.forest.state import NO_GAIN, Grower
from rfcli.kernels.runtime.jit import helper, spliced

NO_SPLIT, AT_CUT, BY_SUBSET = 0, 1, 2
_PAIRS, _BUCKETS, _DETERMINANT = 0, 1, 2


@helper
def find_split(grower: Grower, node_end: int) -> int:
    """Return the kind of the best split, which is left in `grower.best` or `grower.subsets`."""
    node, settings, columns = grower.node, grower.settings, grower.columns
    best, subsets = grower.best, grower.subsets
    set_limits(node)
    method = _BUCKETS
    if settings.determinant and prepare_determinant(grower):
        method = _DETERMINANT
    elif node.size <= (CLASS_PAIRS_LIMIT if node.is_classes else TARGET_PAIRS_LIMIT):
        method = _PAIRS
    best.gain = subsets.best_gain = grower.promising.top_bound = grower.promising.promise = NO_GAIN
    subsets.best_is_convincing = subsets.has_row_cells = False
    if method == _PAIRS:
        begin_pairs(grower)

    for draw in range(columns.n_features + 1):
        if draw >= settings.split_variables:
            if method == _PAIRS:
                finish_pairs(grower)
            elif grower.promising.top_bound > best.gain:
                scan_buckets(grower, grower.promising)
                grower.promising.top_bound = NO_GAIN
            if best.gain > NO_GAIN or subsets.best_is_convincing or draw == columns.n_features:
                break
        feature, candidate = draw_feature(grower, draw), grower.candidate
        # Nodes are split depth first from the left, so only an ancestor ends this late.
        if grower.constant_until[feature] >= node_end:
            continue
        if method == _BUCKETS and columns.sparse[feature]:
            gather_sparse(grower, candidate, feature)
        else:
            gather(grower, candidate, feature)
        if candidate.lowest == candidate.highest:
            grower.constant_until[feature] = node_end
            continue
        if columns.is_categorical[feature]:
            _try_subsets(grower, feature, method)
            continue
        has_missing = columns.has_missing[feature] > 0 and candidate.lowest == 0
        if has_missing and method == _BUCKETS:
            candidate.lowest = candidate.lowest_member
        elif has_missing:
            skip_missing(candidate)
        has_cut = candidate.lowest < candidate.highest
        if settings.grid_cuts:
            lay_grid(grower, candidate)
            snap_to_grid(grower, candidate)
        if method == _BUCKETS:
            _try_buckets(grower, has_missing)
            continue
        # Missing values go left first, if that leaves a cut. Then they go right, or by themselves.
        for goes_right in range(0 if has_cut else 1, 2 if has_missing else 1):
            if goes_right:
                move_missing_up(candidate)
            if method == _PAIRS:
                search_pairs(grower, candidate, draw)
            else:
                search_determinant(grower, candidate)

    # A subset that is no better than chance is the last resort.
    if best.gain > NO_GAIN and not (subsets.best_is_convincing and subsets.best_gain > best.gain):
        return AT_CUT
    return BY_SUBSET if subsets.best_gain > NO_GAIN else NO_SPLIT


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
    subsets, candidate, best = grower.subsets, grower.candidate, grower.best
    gain, is_convincing = search_subsets(grower, candidate)
    if gain == NO_GAIN:
        return
    if method == _DETERMINANT:  # variance picks the subset, and the determinant scores it
        for position in range(candidate.count):
            candidate.codes[position] = subsets.is_left[subsets.slot_of[candidate.codes[position]]]
        candidate.lowest, candidate.highest = 0, 1
        before, best.gain = (best.gain, best.trial, best.cut), NO_GAIN
        search_determinant(grower, candidate)
        gain = best.gain
        best.gain, best.trial, best.cut = before
    if (int(is_convincing), gain) > (subsets.best_is_convincing, subsets.best_gain):
        keep_subset(grower, feature, gain, is_convincing)
