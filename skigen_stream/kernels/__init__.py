"""The hot loops. Each NumPy kernel in `x.py` has a twin of the same name in `x_numba.py`."""

import numpy as np

# glibc hands freed blocks back to the system until it has seen a larger one freed, and each
# temporary array then pays for its pages again: up to six times the cost of the work itself.
np.empty(2**24, np.uint8)
