"""Each loss's gradient and curvature, for eight rows at a time."""

import math

from rfcli.kernels.boosting.jobs import run_end, runs_of
from rfcli.kernels.boosting.state import (
    CHUNK_ROWS,
    CURVATURE_SIZE,
    GRADIENT_SIZE,
    GRADIENT_SQUARES,
    HUBER,
    LARGEST_TERM,
    LOGISTIC,
    N_FIGURES,
    POISSON,
    SOFTMAX,
    SQUARED,
    Booster,
)
from rfcli.kernels.runtime.jit import helper, inline
from rfcli.kernels.runtime.lanes import (
    Lanes,
    bits_as_floats,
    floats,
    interleave,
    lane_max,
    lane_numbers,
    lane_sum,
    larger,
    load,
    longs,
    smaller,
    store,
    to_floats,
    to_longs,
    where,
)

LARGEST_EXPONENT = 230.0  # about 1e100
_LOG2_E = math.log2(math.e)
# ln 2 in two parts, of which the first times a whole exponent is exact.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10


@inline
def _exp(x: Lanes) -> Lanes:
    """To about 1e-14, and the same on every machine, which the C library's is not."""
    x = larger(smaller(x, LARGEST_EXPONENT), -LARGEST_EXPONENT)
    whole = math.floor(x * _LOG2_E + 0.5)
    r = x - whole * _LN2_HIGH - whole * _LN2_LOW
    # Taylor's series, in groups that do not wait for each other.
    r2 = r * r
    r4 = r2 * r2
    low = 1.0 + r + r2 * (1 / 2 + r * (1 / 6))
    middle = 1 / 24 + r * (1 / 120) + r2 * (1 / 720 + r * (1 / 5040))
    high = 1 / 40320 + r * (1 / 362880) + r2 * (1 / 3628800 + r * (1 / 39916800))
    power = bits_as_floats(to_longs(whole) + longs(1023, 8) << 52)
    return (low + r4 * (middle + r4 * high)) * power


@inline
def _softmax_probability(booster: Booster, row: int) -> Lanes:
    """As at the start of the round, so that the order of the classes does not matter."""
    scores, stride, n_classes = booster.scores[row:], booster.rows.stride, booster.rows.n_outputs
    if booster.output == 0:
        largest, total = load(scores, 0, 8), floats(0.0, 8)
        for label in range(1, n_classes):
            largest = larger(largest, load(scores, label * stride, 8))
        for label in range(n_classes):
            total += _exp(load(scores, label * stride, 8) - largest)
        store(booster.softmax_shift, row, largest)
        store(booster.softmax_scale, row, 1.0 / total)
    own = load(scores, booster.output * stride, 8) - load(booster.softmax_shift, row, 8)
    return _exp(own) * load(booster.softmax_scale, row, 8)


@inline
def _derivatives(booster: Booster, loss: int, row: int) -> tuple[Lanes, Lanes]:
    """For rows of weight 1."""
    rows = booster.rows
    place = booster.output * rows.stride + row
    score, one = load(booster.scores, place, 8), floats(1.0, 8)
    if loss == LOGISTIC:  # by the log odds, which are twice the score
        sign = to_floats(load(rows.labels, row, 8)) * 2.0 - 1.0
        odds_against = _exp(score * sign * -2.0)
        hit = 1.0 / (1.0 + odds_against)
        return odds_against * hit * sign, odds_against * hit * hit
    if loss == SOFTMAX:  # the factor is Friedman's (2001), since all classes step at once
        chance, factor = _softmax_probability(booster, row), 1.0 + 1.0 / (rows.n_outputs - 1)
        is_own = load(rows.labels, row, 8) == booster.output
        return where(is_own, one, 0.0) - chance, chance * (1.0 - chance) * factor
    target = load(rows.targets, place, 8)
    if loss == SQUARED:
        return target - score, one
    if loss == POISSON:
        mean = _exp(score)
        return target - mean, mean
    if loss == HUBER:
        return larger(smaller(target - score, booster.huber_limit), -booster.huber_limit), one
    level = booster.rules.quantile
    return where(target > score, one * level, where(target < score, level - one, 0.0)), one


@helper
def set_gradients(booster: Booster, block: int) -> None:
    """Also fill in the figures of the block's chunks."""
    rows, gradients, loss = booster.rows, booster.gradients, booster.rules.loss
    is_weighted, inverts_negative = rows.is_weighted, booster.rules.inverts_negative
    for run in runs_of(booster, block):
        end = run_end(booster, run)
        for chunk in range(run, end, CHUNK_ROWS):
            gradient_size = curvature_size = squares = largest = floats(0.0, 8)
            for row in range(chunk, min(chunk + CHUNK_ROWS, end), 8):
                slope, bend = _derivatives(booster, loss, row)
                if is_weighted:
                    weight = load(rows.weight, row, 8)
                else:
                    weight = where(lane_numbers(8) < end - row, 1.0, 0.0)
                # Negative weights could cancel the curvature, and make a leaf's step huge.
                gradient = weight * slope
                curvature = (abs(weight) if inverts_negative else weight) * bend
                store(gradients, 2 * row, interleave(gradient, curvature))
                gradient_size += abs(gradient)
                curvature_size += abs(curvature)
                squares += gradient * gradient
                largest = larger(where(weight == 0.0, 0.0, abs(slope)), largest)
            figures = booster.chunk_figures[N_FIGURES * (chunk // CHUNK_ROWS) :]
            figures[GRADIENT_SIZE] = lane_sum(gradient_size)
            figures[CURVATURE_SIZE] = lane_sum(curvature_size)
            figures[GRADIENT_SQUARES], figures[LARGEST_TERM] = lane_sum(squares), lane_max(largest)


@inline
def gather_figures(booster: Booster) -> None:
    total = largest = floats(0.0, N_FIGURES)
    for chunk in range(-(-booster.rows.n_rows // CHUNK_ROWS)):
        figures = load(booster.chunk_figures, N_FIGURES * chunk, N_FIGURES)
        total, largest = total + figures, larger(figures, largest)
    store(booster.figures, 0, where(lane_numbers(N_FIGURES) == LARGEST_TERM, largest, total))
