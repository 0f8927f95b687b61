"""Put a long text together from many short pieces."""

from rfcli.kernels.runtime.jit import kernel
from rfcli.kernels.runtime.lanes import load, store
from rfcli.kernels.runtime.memory import Bytes, Ints, Longs

STEP = 32  # bytes are copied so many at a time, so both texts need as many to spare


@kernel
def join_pieces(
    source: Bytes,
    starts: Ints,
    sizes: Ints,
    owners: Ints,
    n_owners: int,
    n_lists: int,
    next_piece: Longs,
    joined: Bytes,
) -> None:
    """Write each owner's pieces in turn: those of the first list, then of the second, and so on.

    The lists lie end to end, and `next_piece` starts at the first piece of each. A list's owners
    rise, and a last piece with the owner -1 ends it.
    """
    at = 0
    for owner in range(n_owners):
        for own in range(n_lists):
            piece = next_piece[own]
            while owners[piece] == owner:
                for done in range(0, sizes[piece], STEP):
                    store(joined, at + done, load(source, starts[piece] + done, STEP))
                at, piece = at + sizes[piece], piece + 1
            next_piece[own] = piece
