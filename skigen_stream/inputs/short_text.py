"""A short column of text as Python objects. Numbering so few would take several times as long."""

from typing import Any

import numpy as np

from ..kernels.arrays import Array, ArrayLike
from .column import object_array


def short_text(library: str, data: ArrayLike, max_rows: int) -> Array | None:
    """With None or NaN where it is missing. None if it is longer, or anything else."""
    kind = getattr(data, "type" if library == "pyarrow" else "dtype", None)
    if library == "pandas":
        is_text = type(kind).__name__ in ("StringDtype", "CategoricalDtype")
        return _from_pandas(getattr(data, "array", data), max_rows) if is_text else None
    if library == "pyarrow" and str(kind).endswith("string") and hasattr(data, "to_numpy"):
        return data.to_numpy(zero_copy_only=False) if len(data) <= max_rows else None
    if library == "polars" and type(kind).__name__ in ("String", "Categorical", "Enum"):
        return data.to_numpy() if len(data) <= max_rows else None
    is_text = type(data) is list and 0 < len(data) <= max_rows and type(data[0]) is str
    return object_array(data) if is_text else None


def _from_pandas(array: Any, max_rows: int) -> Array | None:
    if len(array) > max_rows:
        return None
    if hasattr(array, "codes"):
        names = short_text("pandas", array.categories, len(array))
        return None if names is None else np.append(names, np.full(1, None))[array.codes]
    if array.dtype.storage == "pyarrow":
        return np.asarray(array.__arrow_array__().to_numpy())
    return np.asarray(array)
