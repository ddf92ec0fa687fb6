"""Columns of strings that are kept as strings, and not numbered."""

import numpy as np

from ..kernels.arrays import Array, ArrayLike
from .column import Column, Shape, TypedColumn, object_array
from .containers import is_short_text, library_of, to_column


class Text(TypedColumn):
    """Strings, as Python objects or as NumPy's fixed-width text.

    Nobody has looked at each yet, so objects may also be None, NaN or anything else.
    """

    def __init__(self, strings: Array) -> None:
        self.strings = strings
        self._numbered: Column | None = None

    @property
    def shape(self) -> Shape:
        return self.strings.shape

    def slice_rows(self, start: int, stop: int) -> "Text":
        return Text(self.strings[start:stop])

    def dense(self, argument: str) -> Column:
        if self._numbered is None:
            self._numbered = to_column(self.strings, argument)
        return self._numbered

    def plain(self) -> Array:
        return self.strings


def read_text(data: ArrayLike, max_rows: float) -> Text | None:
    """Read a container of up to `max_rows` strings. Return None for any other."""
    strings = _strings_of(data, max_rows)
    return None if strings is None else Text(strings)


def read_objects(data: ArrayLike) -> Text | None:
    """Keep a vector of Python objects as it is, since its rows may mix strings and lists."""
    if isinstance(data, list | tuple):
        return Text(object_array(data)) if data else None
    is_plain = type(data) is np.ndarray or library_of(data) == "pandas"
    if is_plain and getattr(data, "dtype", None) == np.dtype(object) and data.ndim == 1:
        return Text(np.asarray(data)) if len(data) else None
    return None


def _strings_of(data: ArrayLike, max_rows: float) -> Array | None:
    if type(data) is np.ndarray:
        if not data.ndim or not 0 < len(data) <= max_rows or not data.size:
            return None
        is_text = type(data.flat[0]) is str if data.dtype == object else is_short_text(data.dtype)
        return data if is_text else None
    if type(data) is list:
        is_text = 0 < len(data) <= max_rows and type(data[0]) is str
        return object_array(data) if is_text else None
    library = library_of(data)
    type_name = type(getattr(data, "dtype", None)).__name__
    if library == "pandas" and type_name in ("StringDtype", "CategoricalDtype"):
        return _from_pandas(getattr(data, "array", data), max_rows)
    if library == "polars" and type_name in ("String", "Categorical", "Enum"):
        return np.asarray(data.to_numpy()) if len(data) <= max_rows else None
    if library == "pyarrow" and hasattr(data, "to_numpy") and str(data.type).endswith("string"):
        return np.asarray(data.to_numpy(zero_copy_only=False)) if len(data) <= max_rows else None
    return None


def _from_pandas(array: ArrayLike, max_rows: float) -> Array | None:
    if len(array) > max_rows:
        return None
    if hasattr(array, "codes"):
        categories = _strings_of(array.categories, len(array))
        if categories is None:
            return None
        with_null = np.append(categories, np.full(1, None))  # The code of a null is -1.
        return np.asarray(with_null[array.codes])
    if array.dtype.storage == "pyarrow":
        return np.asarray(array.__arrow_array__().to_numpy())
    return np.asarray(array)
