"""Exact TreeSHAP values (Lundberg et al., 2020), by quadrature.

On the way to a leaf, let z be the share of the training weight that follows a feature's splits, and
o be 1 if the row itself does. With C(t) the product over the path's features of z (1 - t) + o t,
the leaf gives a feature its value times the integral from 0 to 1 of (o - z) C / (z (1 - t) + o t).

That is a polynomial, so a few Gauss-Legendre points give it exactly. All its factors lie between 0
and 1, so no digits cancel however deep the tree. As in Linear TreeSHAP (Yu et al., 2022), leaves
are summed upwards and each edge takes its feature's part, less that of the feature's edge before.
"""

from rfcli.kernels.marks import LEAF
from rfcli.kernels.prediction.packing import PackedTrees, left_child, side_of, split_feature
from rfcli.kernels.runtime.jit import helper, kernel
from rfcli.kernels.runtime.lanes import floats, load, store, where
from rfcli.kernels.runtime.memory import Floats, Ints, Longs, Struct

BLOCK_ROWS = 64


class Explainer(Struct):
    trees: PackedTrees
    cover: Floats  # per node: its share of its parent's weight
    entry_start: Longs  # per node
    entry_output: Ints
    entry_value: Floats
    n_points: int
    points: Floats
    point_weights: Floats
    # One thread's scratch
    n_rows: int = 0  # in whole lanes
    last_level: Ints  # per feature: that of its last edge on the path, or 0
    # Per level of the path. Level 0 is the root, and each other has the edge to its node.
    node: Ints
    n_children_done: Ints
    earlier_level: Ints  # of the same feature
    share: Floats  # z
    follows: Floats  # per row: o
    side: Floats  # per row: the one that it takes at this node
    product: Floats  # per point and row: C
    sums: Floats  # per output, point and row: over the leaves below, value times C
    has_sums: Ints  # per output; all zero between uses
    n_summed: Ints
    summed: Ints  # the outputs that have


@kernel
def explain_rows(job: Explainer, x: Floats, n_rows: int, values: Floats) -> None:
    """Add to `values`, which is (features, outputs, BLOCK_ROWS)."""
    trees = job.trees
    job.n_rows, job.share[0] = (n_rows + 7) & -8, 1.0
    for row in range(BLOCK_ROWS):
        job.follows[row] = 1.0
        for point in range(job.n_points):
            job.product[point * BLOCK_ROWS + row] = 1.0
    for tree in range(trees.n_trees):
        level, job.node[0], job.n_children_done[0] = 0, trees.roots[tree], 0
        while level >= 0:
            node, n_done = job.node[level], job.n_children_done[level]
            feature = split_feature(trees, node)
            if feature != LEAF and n_done < 2:
                if n_done == 0:
                    for row in range(n_rows):
                        value = x[row * trees.n_features + feature]
                        job.side[level * BLOCK_ROWS + row] = side_of(trees, node, feature, value)
                job.n_children_done[level] += 1
                level += 1
                _descend(job, level, feature, left_child(trees, node) + n_done, n_done)
            else:
                _ascend(job, level, values)
                level -= 1


@helper
def _descend(job: Explainer, level: int, feature: int, child: int, side: int) -> None:
    earlier, cover = job.last_level[feature], job.cover[child]
    job.node[level], job.n_children_done[level] = child, 0
    job.earlier_level[level], job.last_level[feature] = earlier, level
    share, n_rows = job.share[earlier], job.n_rows
    job.share[level] = share * cover
    followed, follows = job.follows[earlier * BLOCK_ROWS :], job.follows[level * BLOCK_ROWS :]
    for row in range(0, n_rows, 8):
        is_taken = load(job.side, (level - 1) * BLOCK_ROWS + row, 8) == side
        store(follows, row, where(is_taken, load(followed, row, 8), 0.0))
    for point in range(job.n_points):
        t = job.points[point]
        inverse = 1.0 / (share * (1.0 - t) + t)
        if_left_here = share * cover * (1.0 - t) * inverse
        if_following = if_left_here + t * inverse
        above = job.product[((level - 1) * job.n_points + point) * BLOCK_ROWS :]
        below = job.product[(level * job.n_points + point) * BLOCK_ROWS :]
        for row in range(0, n_rows, 8):
            ratio = where(load(followed, row, 8) > 0.0, if_left_here, cover)
            ratio = where(load(follows, row, 8) > 0.0, if_following, ratio)
            store(below, row, load(above, row, 8) * ratio)


@helper
def _ascend(job: Explainer, level: int, values: Floats) -> None:
    """Credit the edge above a finished node, and hand the node's sums to its parent."""
    n_outputs, node = job.trees.n_outputs, job.node[level]
    size = job.n_points * BLOCK_ROWS
    if level:
        feature = split_feature(job.trees, job.node[level - 1])
        job.last_level[feature] = job.earlier_level[level]
        own_values = values[feature * n_outputs * BLOCK_ROWS :]
        for entry in range(job.entry_start[node], job.entry_start[node + 1]):
            output, product = job.entry_output[entry], job.product[level * size :]
            _credit(job, level, output, product, job.entry_value[entry], own_values)
        for each in range(job.n_summed[level]):
            output = job.summed[level * n_outputs + each]
            sums = job.sums[(level * n_outputs + output) * size :]
            _credit(job, level, output, sums, 1.0, own_values)
    for each in range(job.n_summed[level]):
        job.has_sums[level * n_outputs + job.summed[level * n_outputs + each]] = 0
    job.n_summed[level] = 0


@helper
def _credit(
    job: Explainer, level: int, output: int, sums: Floats, factor: float, values: Floats
) -> None:
    n_outputs, n_rows, earlier = job.trees.n_outputs, job.n_rows, job.earlier_level[level]
    place = (level - 1) * n_outputs + output
    is_first = not job.has_sums[place]
    if is_first:
        job.has_sums[place] = 1
        job.summed[(level - 1) * n_outputs + job.n_summed[level - 1]] = output
        job.n_summed[level - 1] += 1
    followed, follows = job.follows[earlier * BLOCK_ROWS :], job.follows[level * BLOCK_ROWS :]
    share, new_share, credits = job.share[earlier], job.share[level], values[output * BLOCK_ROWS :]
    for point in range(job.n_points):
        t, weight = job.points[point], job.point_weights[point]
        before = (1.0 - share) / (share * (1.0 - t) + t)
        if_following = weight * ((1.0 - new_share) / (new_share * (1.0 - t) + t) - before)
        if_left_here = weight * (-1.0 / (1.0 - t) - before)
        own = sums[point * BLOCK_ROWS :]
        above = job.sums[(place * job.n_points + point) * BLOCK_ROWS :]
        for row in range(0, n_rows, 8):
            total = load(own, row, 8) * factor
            part = where(load(followed, row, 8) > 0.0, if_left_here, 0.0)
            part = where(load(follows, row, 8) > 0.0, if_following, part)
            store(credits, row, load(credits, row, 8) + part * total)
            store(above, row, total + (floats(0.0, 8) if is_first else load(above, row, 8)))
