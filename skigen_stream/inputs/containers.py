"""Reads each library's containers, without importing a library that the caller has not."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, ArrayLike
from ..kernels.key_table import KeyTable
from .class_scores import ReducedScores
from .column import Column, from_codes, from_objects, side_by_side
from .short_text import short_text

_FLAT_TYPES = {"float64", "float32", "int64", "int32", "bool", "category", "str", "string"}


def to_column(data: ArrayLike, argument: str) -> Column:
    if type(data) is np.ndarray and data.ndim and data.dtype.kind in "fiub":
        return Column(data)
    if type(data) is ReducedScores:
        return Column(cast(Array, data))  # Readers ask a column of class scores only its shape.
    if isinstance(data, Mapping):
        raise InputError(
            f"{argument} is a dict. Pass one array; for a model with several heads, use MultiTask."
        )
    try:
        return _CONVERTERS.get(library_of(data), _from_sequence)(data)
    except (TypeError, ValueError, RuntimeError, OverflowError) as error:
        raise InputError(
            f"{argument} ({type(data).__name__}) cannot be read: {error!s:.200}. "
            "Pass a list, array, column or tensor of numbers or labels, with rows of equal length."
        ) from error


def plain_array(data: ArrayLike, max_rows: int) -> Array | None:
    """Short input on the host as an array of numbers or objects; None if there is more to it."""
    try:
        if type(data).__name__ == "Tensor" and data.is_cpu and data.itemsize >= 4:
            array: Array = data.numpy(force=data.requires_grad)
            return array if array.ndim else array.reshape(1)
        if type(data) is ReducedScores or not getattr(data, "is_cpu", True):
            return None
        if (words := short_text(library_of(data), data, max_rows)) is not None:
            return words
        is_long = is_sliceable(data) and length_of(data) > max_rows
        return None if is_long else to_column(data, "").plain()
    except (
        InputError,
        TypeError,
        RuntimeError,
        AttributeError,
    ):  # A reading will say what is wrong.
        return None


def headers_of(data: ArrayLike) -> tuple[Any, ...]:
    """Those of a table, without reading it."""
    if not hasattr(type(data), "columns"):
        return ()
    return tuple(data.column_names if hasattr(type(data), "column_names") else data.columns)


def library_of(data: ArrayLike) -> str:
    """The package that defines the container, or the class that it derives from."""
    return _library_of_class(cast(type, type(data)))


@functools.lru_cache(maxsize=256)
def _library_of_class(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((package for package in packages if package in _CONVERTERS), "")


def take_rows(data: ArrayLike, start: int, stop: int) -> ArrayLike:
    if isinstance(data, Mapping):
        return {name: take_rows(column, start, stop) for name, column in data.items()}
    if not is_sliceable(data):
        return data
    data = data.tocsr() if library_of(data) == "scipy" else data
    return (data.iloc if hasattr(data, "iloc") else data)[start:stop]


def is_sliceable(data: ArrayLike) -> bool:
    return (
        isinstance(data, list | tuple | range)
        or len(getattr(data, "shape", ())) > 0
        or (library_of(data) == "pyarrow" and hasattr(data, "slice"))
    )


def length_of(data: ArrayLike) -> int:
    """Of what is sliceable. A sparse matrix has no `len`."""
    return int(data.shape[0]) if hasattr(data, "shape") else len(data)


def shape_of(data: ArrayLike, argument: str) -> tuple[int, ...]:
    """The shape that it will have, from its first row alone, as it may be huge."""
    if not is_sliceable(data):
        return (1,)
    is_plain = library_of(data) in ("numpy", "torch", "scipy") and data.dtype != object
    if is_plain or type(data) is ReducedScores:
        return tuple(data.shape)
    if str(getattr(getattr(data, "dtype", None), "name", "object")) in _FLAT_TYPES:
        return tuple(data.shape)
    return len(data), *to_column(take_rows(data, 0, 1), argument).shape[1:]


def element_count(data: ArrayLike, argument: str) -> int:
    """How many numbers the host will hold of it."""
    if type(data) is np.ndarray and data.dtype != object:
        return data.size
    if data is None:
        return 0
    if isinstance(data, Mapping):
        return sum(element_count(own, argument) for own in data.values())
    size = math.prod(shape_of(data, argument))
    return size // data.n_classes if type(data) is ReducedScores else size


def _from_sequence(data: ArrayLike) -> Column:
    if isinstance(data, list | tuple) and data and library_of(data[0]):
        kinds = set(map(type, data))
        if "torch" in map(_library_of_class, kinds):
            data = [_tensor_values(item) if library_of(item) == "torch" else item for item in data]
        if np.ma.MaskedArray in kinds:
            return _from_numpy(np.ma.stack(data))
    is_text = isinstance(data, list | tuple) and bool(data) and type(data[0]) is str
    array = np.asarray(data, object if is_text else None)
    # NumPy would turn the 1 and the NaN of [1, "a", nan] into text, and round [2**63 + 1, 5].
    is_altered = array.dtype.kind in "US" or (
        array.dtype == np.float64
        and isinstance(data, list | tuple)
        and (np.abs(array) >= 2.0**53).any()
    )
    return _from_numpy(np.asarray(data, object) if is_altered else array)


def _from_numpy(data: Array) -> Column:
    if isinstance(data, np.ma.MaskedArray):
        column = _from_numpy(data.data)
        column.masked = np.ma.getmaskarray(data).reshape(column.shape)
        return column
    array = np.atleast_1d(np.asarray(data))
    if array.dtype.kind in "fiub":
        return Column(array)
    if array.dtype.kind == "V" and array.dtype.names is None:  # JAX's bfloat16 and its kin.
        return Column(array.astype(np.float32))
    if array.dtype.kind == "M":
        return _from_datetimes(array)
    if array.dtype.kind not in "OUST":
        raise TypeError(f"its type is {array.dtype}")
    if array.dtype == object and array.size and isinstance(array.flat[0], list | np.ndarray):
        return _from_sequence(array.tolist())
    if array.size > 4096 and is_short_text(array.dtype):
        return _from_fixed_width_text(array)
    items = array.astype(str) if array.dtype.kind == "S" else array
    return from_objects(items.ravel().tolist(), array.shape)


def is_short_text(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "U" and 0 < dtype.itemsize <= 256


def in_whole_words(text: np.dtype[Any]) -> np.dtype[Any]:
    """Text that is padded to be seen as int64."""
    return np.dtype(f"U{-(-text.itemsize // 8) * 2}")


def _from_fixed_width_text(array: Array) -> Column:
    """Each string is a row of integers, which can be numbered without making Python objects."""
    text = np.ascontiguousarray(array, in_whole_words(array.dtype))
    words = text.reshape(-1, 1).view(np.int64)
    table = KeyTable(words.shape[1])
    table.number(words[:: len(words) // 256].copy())  # So that few rows are left to sort.
    codes = table.number(words)
    return Column(codes.reshape(array.shape), table.keys.view(text.dtype)[:, 0].tolist())


def _from_datetimes(array: Array) -> Column:
    distinct, codes = np.unique(array, return_inverse=True)
    if np.datetime_data(array.dtype)[0] not in ("Y", "M", "W", "D"):
        exact, distinct = distinct, distinct.astype("datetime64[us]")
        if ((exact != distinct) & ~np.isnat(exact)).any():
            raise ValueError("it has times finer than a microsecond")
    return from_codes(codes.reshape(array.shape), distinct.tolist())


def _tensor_values(tensor: Any) -> Array:
    narrow = tensor.itemsize < 4 and tensor.is_floating_point()
    tensor = tensor.detach().cpu().float() if narrow else tensor
    return cast(Array, tensor.numpy(force=tensor.requires_grad or not tensor.is_cpu))


def _from_torch(tensor: Any) -> Column:
    array = _tensor_values(tensor)
    return Column(array) if array.ndim and array.dtype.kind != "c" else _from_numpy(array)


def _from_pandas(data: Any) -> Column:
    if getattr(data, "ndim", 0) == 2:
        return side_by_side(
            [_from_pandas(column) for _, column in data.items()], list(data.columns)
        )
    if not hasattr(data, "dtype") or isinstance(data.dtype, np.dtype):
        return _from_numpy(np.asarray(getattr(data, "values", data)))  # The quicker way.
    if hasattr(data.dtype, "pyarrow_dtype"):
        return _from_arrow(getattr(data, "array", data).__arrow_array__())
    if data.dtype.kind in "fiub" and hasattr(data.dtype, "numpy_dtype"):
        null = np.asarray(data.isna())
        values = data.to_numpy(data.dtype.numpy_dtype, na_value=data.dtype.numpy_dtype.type(0))
        return Column(values, None, null if null.any() else None)
    codes, names = data.factorize()
    return from_codes(codes, names.tolist())


def _from_polars(data: Any) -> Column:
    import polars as pl

    if isinstance(data, pl.DataFrame):
        return side_by_side([_from_polars(column) for column in data], data.columns)
    if not isinstance(data, pl.Series):
        raise TypeError("it is not a Series or a DataFrame")
    dtype = data.dtype
    if isinstance(dtype, pl.Decimal) and dtype.scale:  # Through text, for the nearest float.
        return _from_polars(data.cast(pl.String).cast(pl.Float64))
    if dtype.is_decimal() or "128" in str(dtype.base_type()):
        narrow = data.cast(pl.Int64, strict=False)
        fits = narrow.null_count() == data.null_count()
        return _from_polars(narrow) if fits else from_objects(data.to_list(), data.shape)
    if dtype == pl.Struct:
        return _from_arrow(data.to_arrow())
    if dtype.is_numeric() or dtype == pl.Boolean:
        null = data.is_null().to_numpy() if data.null_count() else None
        return Column(data.fill_null(strategy="zero").to_numpy(), None, null)
    if dtype.is_nested() and len(data):
        return _from_numpy(data.to_numpy())
    names = data.unique().drop_nulls()
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        codes = data.cast(pl.String).cast(pl.Enum(names.cast(pl.String))).to_physical()
    else:
        codes = data.replace_strict(names, range(len(names)), default=None, return_dtype=pl.Int64)
    return from_codes(codes.cast(pl.Int64).fill_null(-1).to_numpy(), names.to_list())


def _from_arrow(data: Any) -> Column:
    from .arrow_columns import from_arrow

    return from_arrow(data)


def _from_sparse(data: Any) -> Column:
    if not np.isin(data.tocsr().data, (0, 1)).all():
        raise ValueError(
            "a sparse matrix serves only for indicators of 0 and 1, since an absent score or "
            "value need not be 0. If it is, pass .toarray()"
        )
    return Column(data.astype(np.int8).toarray())


_CONVERTERS: dict[str, Callable[[Any], Column]] = {
    "numpy": _from_numpy,
    "torch": _from_torch,
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_arrow,
    "scipy": _from_sparse,
}
