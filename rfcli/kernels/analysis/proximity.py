"""Proximities, one row at a time, from the rows that share its leaves.

All kinds have one form. In each tree in which a row *asks*, each *source* in its leaf gets the
source's copies, times its weight, times the leaf's scale.
"""

import math

from rfcli.kernels.runtime.jit import helper, inline, kernel
from rfcli.kernels.runtime.memory import Bytes, Floats, Ints, Longs, Struct


class Members(Struct):
    """Some of each leaf's rows, in the order of their classes."""

    start: Longs  # per node
    end: Longs
    rows: Ints
    copies: Bytes


class Neighbours(Struct):
    n_rows: int
    n_trees: int
    n_nodes: int
    leaves: Ints  # (rows, trees)
    copies: Bytes  # (rows, trees): as a source
    asks: Bytes  # (rows, trees)
    weight: Floats
    labels: Ints
    scale: Floats  # per node
    sources: Members
    # One thread's scratch
    sums: Floats  # per row; all zero between uses
    found: Ints  # the rows with a sum


@kernel
def list_members(
    leaves: Ints, copies: Bytes, order: Ints, n_rows: int, roots: Longs, tree: int, members: Members
) -> None:
    """`leaves` and `copies` are the tree's. `members.end` starts at zero."""
    for row in range(n_rows):
        members.end[leaves[row]] += copies[row] > 0
    place = tree * n_rows
    for node in range(roots[tree], roots[tree + 1]):
        members.start[node], members.end[node], place = place, place, place + members.end[node]
    for each in range(n_rows):
        row = order[each]
        if copies[row]:
            place = members.end[leaves[row]]
            members.rows[place], members.copies[place] = row, copies[row]
            members.end[leaves[row]] += 1


@helper
def _gather(job: Neighbours, row: int, largest_leaf: int, most_per_leaf: int) -> int:
    """Fill `sums`, without the rows' own weights, and `found`. Return how many were found.

    Leaves with over `largest_leaf` sources are skipped, and those over `most_per_leaf` sampled.
    """
    sums, found, rows, copies = job.sums, job.found, job.sources.rows, job.sources.copies
    n_found = 0
    for cell in range(row * job.n_trees, (row + 1) * job.n_trees):
        if job.asks[cell]:
            leaf = job.leaves[cell]
            start, end = job.sources.start[leaf], job.sources.end[leaf]
            step = 1 + (end - start) // most_per_leaf if end - start > most_per_leaf else 1
            scale = job.scale[leaf] * step
            if end - start > largest_leaf:
                continue
            for member in range(start + cell % step, end, step):
                found[n_found] = other = rows[member]
                n_found += sums[other] == 0.0
                sums[other] += scale * copies[member]
    return n_found


@kernel
def list_neighbours(
    job: Neighbours, row: int, divisor: float, most: int, others: Ints, values: Floats
) -> int:
    """Write the row's proximities above 0, or only the `most` largest to other rows, largest first.

    A `divisor` of 0 stands for the trees in which both rows ask. Return how many were written.
    """
    n_trees, count = job.n_trees, 0
    for each in range(_gather(job, row, job.n_rows, job.n_rows)):
        other, n_both = job.found[each], 0
        if not divisor:
            own_asks, other_asks = job.asks[row * n_trees :], job.asks[other * n_trees :]
            for tree in range(n_trees):
                n_both += own_asks[tree] & other_asks[tree]
        value = job.sums[other] * job.weight[other] / (divisor + n_both)
        job.sums[other], place = 0.0, count
        if most and other == row:
            continue
        while most and place and (value, -other) > (values[place - 1], -others[place - 1]):
            others[place], values[place] = others[place - 1], values[place - 1]
            place -= 1
        others[place], values[place] = other, value
        count += not most or count < most
    return count


@kernel
def square_small_leaves(
    job: Neighbours, first: int, end: int, order: Ints, largest: int, squares: Floats
) -> None:
    """For these places of `order`: the sum of squares, over the row's class, of what leaves with up
    to `largest` sources give."""
    sums, found, labels, weight = job.sums, job.found, job.labels, job.weight
    for place in range(first, end):
        row, total = order[place], 0.0
        for each in range(_gather(job, row, largest, job.n_rows)):
            other = found[each]
            total += (sums[other] * weight[other]) ** 2 if labels[other] == labels[row] else 0.0
            sums[other] = 0.0
        squares[row] = total


@kernel
def square_large_leaf(
    job: Neighbours, askers: Members, leaf: int, factor: Floats, shared: Floats, squares: Floats
) -> None:
    """Add the terms of those sums that involve this leaf to its askers' `squares`.

    A squared sum is a sum over pairs of leaves, each of which needs only what the two have in
    common. That takes time in proportion to the leaf's size, not to its square. `factor` is each
    leaf's scale, doubled for a small one, whose side of the pair has no call of its own. `shared`
    is per node, and all zero between uses.
    """
    n_trees, label = job.n_trees, -1
    for member in range(askers.start[leaf], askers.end[leaf]):
        row = askers.rows[member]
        if job.labels[row] != label:
            _share_sources(job, leaf, label, False, shared)
            label = job.labels[row]
            _share_sources(job, leaf, label, True, shared)
        leaves, asks, total = job.leaves[row * n_trees :], job.asks[row * n_trees :], 0.0
        for tree in range(n_trees):
            total += shared[leaves[tree]] * factor[leaves[tree]] * asks[tree]
        squares[row] += total * job.scale[leaf]
    _share_sources(job, leaf, label, False, shared)


@inline
def _share_sources(job: Neighbours, leaf: int, label: int, keep: bool, shared: Floats) -> None:
    """Add the leaf's sources of this class to each leaf that they are in. Or else clear them."""
    n_trees, size = job.n_trees, job.sources.end[leaf] - job.sources.start[leaf]
    if not keep and label >= 0 and 4 * size * n_trees > job.n_nodes:
        for node in range(job.n_nodes):
            shared[node] = 0.0
        return
    for member in range(job.sources.start[leaf], job.sources.end[leaf]):
        row = job.sources.rows[member]
        if job.labels[row] == label:
            leaves, copies = job.leaves[row * n_trees :], job.copies[row * n_trees :]
            amount = job.sources.copies[member] * job.weight[row] ** 2
            if keep:
                for tree in range(n_trees):
                    shared[leaves[tree]] += amount * copies[tree]
            else:
                for tree in range(n_trees):
                    shared[leaves[tree]] = 0.0


@kernel
def fill_row(
    job: Neighbours,
    row: int,
    most_per_leaf: int,
    x: Floats,
    n_features: int,
    n_categories: Ints,
    votes: Floats,
    filled: Floats,
) -> None:
    """Set the missing cells of `filled`, which is this row, from its neighbours' known ones.

    Those of its own class are used if they have any. `votes` is all zero between uses.
    """
    n_found = _gather(job, row, job.n_rows, most_per_leaf)
    for feature in range(n_features):
        if math.isnan(x[row * n_features + feature]):
            column, is_category = x[feature:], n_categories[feature] > 0
            value = _estimate(job, n_found, column, n_features, job.labels[row], is_category, votes)
            if math.isnan(value):
                value = _estimate(job, n_found, column, n_features, -1, is_category, votes)
            filled[feature] = filled[feature] if math.isnan(value) else value
    for each in range(n_found):
        job.sums[job.found[each]] = 0.0


@helper
def _estimate(
    job: Neighbours,
    n_found: int,
    column: Floats,
    step: int,
    label: int,
    is_category: bool,
    votes: Floats,
) -> float:
    """The weighted mean or mode among the rows found of this class, or of all for -1."""
    total, most_votes, estimate = 0.0, 0.0, math.nan
    for each in range(n_found):
        other = job.found[each]
        value, weight = column[other * step], job.sums[other] * job.weight[other]
        if math.isnan(value) or (label >= 0 and job.labels[other] != label):
            continue
        total += weight
        if is_category:
            votes[int(value)] += weight
            if votes[int(value)] > most_votes:
                most_votes, estimate = votes[int(value)], value
        else:  # a running mean, which equal values leave exactly as it is
            estimate = (
                value if math.isnan(estimate) else estimate + (value - estimate) * weight / total
            )
    if is_category:
        for each in range(n_found):
            value = column[job.found[each] * step]
            votes[0 if math.isnan(value) else int(value)] = 0.0
    return estimate
