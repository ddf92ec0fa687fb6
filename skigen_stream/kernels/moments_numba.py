"""Numba twin of `moments`."""

from numba.extending import register_jitable

from .arrays import Floats, Ints
from .instructions_numba import greater, lesser, use_widest_vectors
from .jit import FLOAT, FLOATS, INTS, VECTORISED, compiled, helper, writes
from .moments import combine
from .sums_numba import CHUNK

register_jitable(combine)


@helper(VECTORISED)
def _summarise(x: Floats, y: Floats, weight: Floats) -> tuple[float, ...]:
    """Return the moments of some rows as `combine` takes them, in two passes."""
    use_widest_vectors()
    total = sum_x = sum_y = 0.0
    lowest = highest = x[0]
    for i in range(len(x)):
        row_weight = weight[i] if len(weight) else 1.0
        total += row_weight
        sum_x += row_weight * x[i]
        sum_y += row_weight * y[i]
        lowest, highest = lesser(lowest, x[i]), greater(highest, x[i])
    mean_x, mean_y = sum_x / total, sum_y / total
    sum_dx = sum_dy = product = 0.0
    for i in range(len(x)):
        row_weight = weight[i] if len(weight) else 1.0
        dx, dy = x[i] - mean_x, y[i] - mean_y
        sum_dx += row_weight * dx
        sum_dy += row_weight * dy
        product += row_weight * dx * dy
    error_x, error_y = sum_dx / total, sum_dy / total
    return total, mean_x, error_x, mean_y, error_y, product - sum_dx * error_y, lowest, highest


@compiled(writes(FLOAT, 2), FLOATS, FLOATS, FLOATS, INTS, INTS)
def add_moments(
    state: Floats, x: Floats, y: Floats, weight: Floats, starts: Ints, cells: Ints
) -> None:
    is_variance = x.ctypes.data == y.ctypes.data
    for run, cell in enumerate(cells):
        for start in range(starts[run], starts[run + 1], CHUNK):
            end = min(start + CHUNK, starts[run + 1])
            x_chunk = x[start:end]
            if is_variance:  # The compiler then drops the work on y.
                combine(state[cell], _summarise(x_chunk, x_chunk, weight[start:end]))
            else:
                combine(state[cell], _summarise(x_chunk, y[start:end], weight[start:end]))
