"""Numba twin of `moments`."""

from numba.extending import register_jitable

from .arrays import Floats, Ints
from .instructions_numba import greater, lesser, use_widest_vectors
from .jit import FLOAT, FLOATS, INTS, VECTORISED, compiled, helper, writes
from .moments import N_FOR_A_GUESS, combine, is_near_mean
from .sums_numba import CHUNK

register_jitable(combine)
register_jitable(is_near_mean)


@helper(VECTORISED)
def _means(x: Floats, y: Floats, weight: Floats) -> tuple[float, float]:
    use_widest_vectors()
    total = sum_x = sum_y = 0.0
    for i in range(len(x)):
        row_weight = weight[i] if len(weight) else 1.0
        total += row_weight
        sum_x += row_weight * x[i]
        sum_y += row_weight * y[i]
    return sum_x / total, sum_y / total


@helper(VECTORISED)
def _moments_around(
    x: Floats, y: Floats, weight: Floats, centre_x: float, centre_y: float
) -> tuple[float, ...]:
    """Return the moments of some rows as `combine` takes them, from a point near their mean."""
    use_widest_vectors()
    total = sum_dx = sum_dy = product = 0.0
    lowest = highest = x[0]
    for i in range(len(x)):
        row_weight = weight[i] if len(weight) else 1.0
        dx, dy = x[i] - centre_x, y[i] - centre_y
        total += row_weight
        sum_dx += row_weight * dx
        sum_dy += row_weight * dy
        product += row_weight * dx * dy
        lowest, highest = lesser(lowest, x[i]), greater(highest, x[i])
    error_x, error_y = sum_dx / total, sum_dy / total
    return total, centre_x, error_x, centre_y, error_y, product - sum_dx * error_y, lowest, highest


@helper()
def _variance_moments(x: Floats, weight: Floats) -> tuple[float, ...]:
    """Try the mean of the first few rows as the centre, which mostly saves a pass."""
    centre, _ = _means(x[:N_FOR_A_GUESS], x[:N_FOR_A_GUESS], weight[:N_FOR_A_GUESS])
    part = _moments_around(x, x, weight, centre, centre)
    if is_near_mean(part[0], part[2], part[5]):
        return part
    centre += part[2]
    return _moments_around(x, x, weight, centre, centre)


@compiled(writes(FLOAT, 2), FLOATS, FLOATS, FLOATS, INTS, INTS)
def add_moments(
    state: Floats, x: Floats, y: Floats, weight: Floats, starts: Ints, cells: Ints
) -> None:
    is_variance = x.ctypes.data == y.ctypes.data
    for run, cell in enumerate(cells):
        for start in range(starts[run], starts[run + 1], CHUNK):
            end = min(start + CHUNK, starts[run + 1])
            x_chunk, y_chunk, weights = x[start:end], y[start:end], weight[start:end]
            if is_variance:
                combine(state[cell], _variance_moments(x_chunk, weights))
            else:
                mean_x, mean_y = _means(x_chunk, y_chunk, weights)
                combine(state[cell], _moments_around(x_chunk, y_chunk, weights, mean_x, mean_y))
