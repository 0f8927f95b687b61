"""The second search of a large node: try every cut inside the buckets that could hold a better one.

Their rows are sorted in linear time, so no input makes the search quadratic.
"""

from rfcli.kernels.forest.candidate import marked_first, member_key
from rfcli.kernels.forest.gain import gain_of
from rfcli.kernels.forest.state import Candidate, Grower
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import ints, lane_numbers, load, mask_bits, mask_count, store
from rfcli.kernels.runtime.memory import Longs
from rfcli.kernels.sorting import POSITION_MASK, sort_keys


@helper
def scan_buckets(grower: Grower, candidate: Candidate) -> None:
    """Finish the search that `search_buckets` began for this candidate."""
    count = _select_members(grower, candidate)
    ordered = sort_keys(grower.sorter, count)
    for missing_side in range(candidate.n_missing_sides):
        if grower.node.is_classes:
            _scan_classes(grower, candidate, missing_side, ordered, count)
        else:
            _scan_targets(grower, candidate, missing_side, ordered, count)


@inline
def _select_members(grower: Grower, candidate: Candidate) -> int:
    """Write the keys of the members of promising buckets to the sorter, and count them."""
    codes, bound, to_beat = candidate.codes, candidate.bound, grower.best.gain
    highest, shift, n_members = candidate.highest, candidate.shift, candidate.count
    # A rough pass first. It works on lanes, because 32 groups of buckets fit in the bits of one.
    group_shift = promising = 0
    while candidate.n_buckets > 32 << group_shift:
        group_shift += 1
    for bucket in range(candidate.n_buckets):
        promising |= (bound[bucket] > to_beat) << (bucket >> group_shift)
    members, packing, n_rough = grower.scanned_members, grower.packing, 0
    for first in range(0, n_members, 8):
        groups = (highest - load(codes, first, 8)) >> shift >> group_shift
        places = lane_numbers(8) + first
        is_kept = ((ints(promising, 8) >> groups & 1) > 0) & (places < n_members)
        store(members, n_rough, marked_first(packing, mask_bits(is_kept), places))
        n_rough += mask_count(is_kept)
    keys, count = grower.sorter.keys, 0
    for i in range(n_rough):
        keys[count] = key = member_key(candidate, members[i])
        count += bound[key >> 32 + shift] > to_beat
    return count


@inline
def _offer_cut(
    grower: Grower, candidate: Candidate, missing_side: int, gain: float, key: int, next_key: int
) -> None:
    """Offer the cut that sends this key's row, and those before it, to the right."""
    best = grower.best
    if (gain > best.gain) & (key >> 32 != next_key >> 32):
        best.gain = gain
        best.trial = candidate.trial + missing_side
        best.cut = candidate.highest - (key >> 32)


@inline
def _scan_classes(
    grower: Grower, candidate: Candidate, missing_side: int, keys: Longs, count: int
) -> None:
    node, class_right, bucket_shift = grower.node, grower.right_sums, 32 + candidate.shift
    shares, weight, output_of = node.output_mean, node.weight, node.output_of
    n_buckets, i = candidate.n_buckets, 0
    sums_before = candidate.sums_before[missing_side * node.n_outputs * n_buckets :]
    while i < count:
        bucket = keys[i] >> bucket_shift
        right, squares, overlap = (
            candidate.weight_before[missing_side * n_buckets + bucket],
            0.0,
            0.0,
        )
        before = 0.0
        for output in range(node.n_outputs):
            if output == 1 and node.n_outputs == 2:  # only the first was followed
                before = right - before
            else:
                before = sums_before[output * n_buckets + bucket]
            class_right[output] = before
            squares += before * before
            overlap += before * shares[output]
        i += 1
        while i < count and keys[i] >> bucket_shift == bucket:
            position = keys[i - 1] & POSITION_MASK
            output, added = output_of[position], weight[position]
            squares += added * (2.0 * class_right[output] + added)
            overlap += added * shares[output]
            class_right[output] += added
            right += added
            centred = squares + right * (right * node.share_squares - 2.0 * overlap)
            if grower.targets.is_weighted:  # that form would lose light rows beside a heavy one
                centred = 0.0
                for each in range(node.n_outputs):
                    centred += (class_right[each] - right * shares[each]) ** 2
            _offer_cut(
                grower, candidate, missing_side, gain_of(node, centred, right), keys[i - 1], keys[i]
            )
            i += 1


@inline
def _scan_targets(
    grower: Grower, candidate: Candidate, missing_side: int, keys: Longs, count: int
) -> None:
    node, sums, bucket_shift = grower.node, grower.right_sums, 32 + candidate.shift
    weight, residual = node.weight, node.residual
    n_buckets, i = candidate.n_buckets, 0
    sums_before = candidate.sums_before[missing_side * node.n_outputs * n_buckets :]
    while i < count:
        bucket = keys[i] >> bucket_shift
        right = candidate.weight_before[missing_side * n_buckets + bucket]
        for target in range(node.n_outputs):
            sums[target] = sums_before[target * n_buckets + bucket]
        i += 1
        while i < count and keys[i] >> bucket_shift == bucket:
            position = keys[i - 1] & POSITION_MASK
            right += weight[position]
            squares = 0.0
            for target in range(node.n_outputs):
                sums[target] += residual[target * node.plane + position]
                squares += sums[target] * sums[target]
            _offer_cut(
                grower, candidate, missing_side, gain_of(node, squares, right), keys[i - 1], keys[i]
            )
            i += 1
