"""Numba twin of `moments`."""

from numba.extending import register_jitable

from .arrays import Floats, Ints
from .instructions_numba import greater, lesser
from .jit import FLOAT, FLOATS, INTS, VECTORISED, compiled, helper, writes
from .moments import combine
from .sums_numba import CHUNK

register_jitable(combine)


@helper(VECTORISED)
def _summarise(x: Floats, y: Floats, weight: Floats) -> tuple[float, ...]:
    total = sum_x = sum_y = 0.0
    lowest = highest = x[0]
    for i in range(len(x)):
        w = weight[i] if len(weight) else 1.0
        total += w
        sum_x += w * x[i]
        sum_y += w * y[i]
        lowest, highest = lesser(lowest, x[i]), greater(highest, x[i])
    mean_x, mean_y = sum_x / total, sum_y / total
    rest_x = rest_y = product = 0.0
    for i in range(len(x)):
        w = weight[i] if len(weight) else 1.0
        dx, dy = x[i] - mean_x, y[i] - mean_y
        rest_x += w * dx
        rest_y += w * dy
        product += w * dx * dy
    error_x, error_y = rest_x / total, rest_y / total
    return total, mean_x, error_x, mean_y, error_y, product - rest_x * error_y, lowest, highest


@compiled(writes(FLOAT, 2), FLOATS, FLOATS, FLOATS, INTS, INTS)
def add_moments(
    state: Floats, x: Floats, y: Floats, weight: Floats, starts: Ints, cells: Ints
) -> None:
    is_variance = x.ctypes.data == y.ctypes.data
    for run, cell in enumerate(cells):
        for a in range(starts[run], starts[run + 1], CHUNK):
            b = min(a + CHUNK, starts[run + 1])
            own = x[a:b]
            if is_variance:  # The compiler then drops the work on y.
                combine(state[cell], _summarise(own, own, weight[a:b]))
            else:
                combine(state[cell], _summarise(own, y[a:b], weight[a:b]))
