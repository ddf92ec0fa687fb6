"""The hot loops. Each NumPy kernel in `x.py` has a twin of the same name in `x_numba.py`."""
