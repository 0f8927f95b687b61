"""The gain that every search maximises.

Let S be the sum over one side of weight * (y - node mean), with y the targets or the one-hot
class. Then |S|^2 / (one side's weight * the other's) is the fall in variance or Gini impurity that
the split brings. Only one side has to be summed.
"""

from rfcli.kernels.forest.state import NO_GAIN, Node
from rfcli.kernels.runtime.jit import inline
from rfcli.kernels.runtime.lanes import Lanes, floats, lane_max, larger, where

# A side's weight can round to nothing beside the other's, so no gain is divided by less than this
# share of the node's squared weight.
_LEAST_DIVISOR = 1e-10


@inline
def set_limits(node: Node) -> None:
    node.least_divisor = _LEAST_DIVISOR * node.total * node.total
    # The product of the sides' weights grows with the lighter side, so one test covers both.
    least = node.least_leaf * (1.0 - 1e-12)
    node.least_product = least * (node.total - least) if least > 0.0 else NO_GAIN


@inline
def gains_of(node: Node, squares: Lanes, side: Lanes) -> Lanes:
    """From |S|^2 and that side's weight. NO_GAIN where a side is too light for a leaf."""
    product = side * (node.total - side)
    return where(
        product >= node.least_product, squares / larger(product, node.least_divisor), NO_GAIN
    )


@inline
def gain_of(node: Node, squares: float, side: float) -> float:
    return lane_max(gains_of(node, floats(squares, 1), floats(side, 1)))
