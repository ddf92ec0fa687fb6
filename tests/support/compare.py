import warnings

import numpy as np


def quietly(function, *args, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*args, **kwargs)


def value(accumulator):
    return quietly(accumulator.compute)


def assert_same(got, wanted, tolerance=1e-12):
    """Equal in structure, and within `tolerance * max(1, |wanted|)`. 0 means bit for bit."""
    if isinstance(wanted, dict):
        assert got.keys() == wanted.keys()
        for key in wanted:
            assert_same(got[key], wanted[key], tolerance)
    elif isinstance(wanted, tuple):
        assert len(got) == len(wanted)
        for own, other in zip(got, wanted, strict=True):
            assert_same(own, other, tolerance)
    elif wanted is None:
        assert got is None
    else:
        assert np.shape(got) == np.shape(wanted)
        np.testing.assert_allclose(got, wanted, rtol=tolerance / 2, atol=tolerance / 2)
