"""Split a categorical column: order its categories by their steps, and cut that order."""

from rfcli.kernels.boosting.bins.cuts import best_cut, best_worth, count_of
from rfcli.kernels.boosting.bins.state import Bins, BinScratch
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import longs, store
from rfcli.kernels.runtime.memory import Longs
from rfcli.kernels.sorting import POSITION_MASK, sort_by_score
from rfcli.kernels.structs import GO_LEFT, GO_RIGHT

# Each category beyond two is charged this share of `chance_gain`, since in pure noise the best
# subset gains about 0.64 of that for each. Categories of one or two rows can gain all of it.
_CHANCE_SHARE = 0.75


@inline
def _cell_of(sums: tuple[Longs, Longs], code: int) -> tuple[int, int]:
    if code == 0:
        return sums[0][0], sums[1][0]
    return sums[0][code] - sums[0][code - 1], sums[1][code] - sums[1][code - 1]


@helper
def _order(
    bins: Bins, scratch: BinScratch, node: int, sums: tuple[Longs, Longs], n_known: int
) -> tuple[tuple[Longs, Longs], Longs, int]:
    """Return the running sums in that order, the order, and the number of categories in the node.

    Missing is a category like the others. Rare ones are drawn towards the middle.
    """
    cell, n_present = bins.node_cells[2 * node :], 0
    mean = cell[0] / max(float(cell[1]), 1.0)
    for code in range(n_known + 1):
        gradient, curvature = _cell_of(sums, code)
        excess = gradient - mean * curvature
        scratch.score[n_present] = excess / (abs(float(curvature)) + bins.category_smoothing)
        scratch.category[n_present] = code
        n_present += curvature != 0
    order = sort_by_score(scratch.sorter, scratch.score, n_present)
    ordered = scratch.ordered, scratch.ordered[n_present + 8 :]
    gradients = curvatures = 0
    for place in range(n_present):
        gradient, curvature = _cell_of(sums, scratch.category[order[place] & POSITION_MASK])
        ordered[0][place] = gradients = gradients + gradient
        ordered[1][place] = curvatures = curvatures + curvature
    store(ordered[0], n_present, longs(gradients, 8))
    store(ordered[1], n_present, longs(curvatures, 8))
    return ordered, order, n_present


@helper
def subset_worth(
    bins: Bins, scratch: BinScratch, node: int, sums: tuple[Longs, Longs], n_known: int
) -> float:
    """Lowered, since many categories can fit any noise. Two are no freer than a number."""
    ordered, _, n_present = _order(bins, scratch, node, sums, n_known)
    per_row = n_present / count_of(bins, bins.node_cells[2 * node + 1])
    by_chance = (_CHANCE_SHARE + per_row) * bins.chance_gain * max(0, n_present - 2)
    return float(best_worth(bins, node, 0, ordered, n_present) - by_chance)


@helper
def record_subset(
    bins: Bins, scratch: BinScratch, node: int, sums: tuple[Longs, Longs], n_known: int
) -> tuple[int, int]:
    """Return the left child's cell.

    The smaller side is kept and goes left, so categories that the node lacks join the larger.
    """
    draft, cell, goes_left = bins.booster.draft, bins.node_cells[2 * node :], scratch.goes_left
    ordered, order, n_present = _order(bins, scratch, node, sums, n_known)
    last, _, gradient, curvature = best_cut(bins, node, 0, ordered, n_present)
    first, end = 0, last + 1
    if 2 * count_of(bins, curvature) > count_of(bins, cell[1]):
        first, end, gradient, curvature = end, n_present, cell[0] - gradient, cell[1] - curvature
    for place in range(first, end):
        goes_left[scratch.category[order[place] & POSITION_MASK]] = 1
    draft.threshold[node], draft.member_start[node] = 0.0, draft.n_members
    draft.missing[node], goes_left[n_known] = GO_LEFT if goes_left[n_known] else GO_RIGHT, 0
    for code in range(n_known):
        draft.members[draft.n_members] = code
        draft.n_members += goes_left[code]
        goes_left[code] = 0
    draft.member_end[node] = draft.n_members
    return gradient, curvature
