"""An array in each library's container."""

import numpy as np
import pytest


def narrow(array):
    return array.astype({"f": np.float32, "i": np.int16}.get(array.dtype.kind, array.dtype))


def is_image(row):
    return isinstance(row, dict) and "boxes" in row


def table_of(library, column, table):
    def convert(array):
        module = pytest.importorskip(library)
        if library != "pandas" and array.size and is_image(array.flat[0]):
            # These libraries take no matrix inside a dict.
            rows = [{key: own.tolist() for key, own in row.items()} for row in array]
            return getattr(module, column)(rows)
        if array.ndim == 2:
            return getattr(module, table)({str(at): own for at, own in enumerate(array.T)})
        return getattr(module, column)(array) if array.ndim == 1 else array

    return convert


def tensor(array):
    return pytest.importorskip("torch").tensor(array) if array.dtype.kind in "fib" else array


CONTAINERS = {
    "numpy": np.asarray,
    "narrow": narrow,
    "strided": lambda array: array.repeat(2, axis=0)[::2],
    "list": np.ndarray.tolist,
    "pandas": table_of("pandas", "Series", "DataFrame"),
    "polars": table_of("polars", "Series", "DataFrame"),
    "arrow": table_of("pyarrow", "array", "table"),
    "torch": tensor,
}
