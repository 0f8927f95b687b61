"""Keep a rare class alive when the rows are dealt into shares, by copying its rows to several."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from rfcli.model.trees import Trees
from rfcli.parallel import starts_of

# A share should have this many rows of each class, as far as that adds a quarter to its size.
_WANTED_CLASS_ROWS, _MOST_ADDED = 100, 0.25
# A pure leaf with up to the first number of rows is likely chance, and with the second a cluster.
_CLUSTER_ROWS = 3, 6


def copies_by_class(counts: NDArray[np.intp], n_shares: int) -> NDArray[np.intp]:
    """To how many shares each row of a class goes. A tree cannot find a class that it lacks."""
    wanted = min(_WANTED_CLASS_ROWS * n_shares, _MOST_ADDED * counts.sum() / len(counts))
    return np.asarray((wanted // np.maximum(counts, 1)).astype(np.intp).clip(1, n_shares))


def mix_in(
    rows: NDArray[np.float64],
    rare: NDArray[np.float64],
    copies: NDArray[np.intp],
    share: int,
    n_shares: int,
) -> NDArray[np.float64]:
    """A share's `rows` with its part of all `rare` ones. A row ends in its label and its weight.

    The copies of a row divide its weight, so its class does not seem commoner than it is.
    """
    rare = rare[np.argsort(rare[:, -2], kind="stable")]
    n_copies = copies[rare[:, -2].astype(np.intp)]
    rare[:, -1] /= n_copies
    first_share = np.cumsum(n_copies) - n_copies
    is_here = (share - first_share) % n_shares < n_copies
    return np.concatenate([rows[copies[rows[:, -2].astype(np.intp)] == 1], rare[is_here]])


def with_clusters_at_full_weight(trees: Trees, copies: NDArray[np.intp]) -> Trees:
    """Where copied rows gather with no other row among them, one machine's trees give them a whole
    vote. With their divided weight, the few trees that miss the place would outvote the rest."""
    n_copies = copies[trees.entry_output[starts_of(trees.leaf_size)[:-1]]]
    power = np.interp(trees.leaf_rows, _CLUSTER_ROWS, [0, 1]) * (trees.leaf_size == 1)
    return dataclasses.replace(trees, leaf_weight=trees.leaf_weight * n_copies**power)
