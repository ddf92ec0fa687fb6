"""Reads each library's containers, without importing a library that the caller has not."""

import functools
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import cast

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Array, ArrayLike
from ..kernels.key_table import KeyTable
from .column import Column, Shape, from_codes, from_objects, python_times, side_by_side

# What the libraries raise for contents that they cannot hand over.
CONVERSION_ERRORS = TypeError, ValueError, RuntimeError, OverflowError, AttributeError

# Types of pandas' columns that never hold lists.
_FLAT_TYPES = {"float64", "float32", "int64", "int32", "bool", "category", "str", "string"}

# From this many strings on, numbering them as rows of integers beats making Python objects.
_MANY_STRINGS = 4096


def to_column(data: ArrayLike, argument: str) -> Column:
    """Read any container as a rectangular column, or raise an error that names the argument."""
    try:
        return read_container(data)
    except CONVERSION_ERRORS as error:
        raise unreadable(argument, type(data).__name__, str(error)) from error


def read_container(data: ArrayLike) -> Column:
    """Read any container as a rectangular column, or raise one of the `CONVERSION_ERRORS`."""
    return _READERS.get(library_of(data), _from_sequence)(data)


def unreadable(argument: str, container: str, reason: str) -> InputError:
    """Return the error for an argument that cannot be made a rectangular column."""
    return InputError(
        f"{argument} ({container}) cannot be read: {reason:.200}. "
        "Pass a list, array, column or tensor of numbers or labels, with rows of equal length."
    )


def headers_of(data: ArrayLike) -> tuple[object, ...]:
    """Return the names of a table's columns, without reading it. Other containers have none."""
    if not hasattr(type(data), "columns"):
        return ()
    return tuple(data.column_names if hasattr(type(data), "column_names") else data.columns)


def library_of(data: ArrayLike) -> str:
    """Return the package that defines the container or a base class of it; "" if it is unknown."""
    return _library_of_class(cast(type, type(data)))


@functools.lru_cache(maxsize=256)
def _library_of_class(container_class: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in container_class.__mro__)
    return next((package for package in packages if package in _READERS), "")


def take_rows(data: ArrayLike, start: int, stop: int) -> ArrayLike:
    """Slice a container, or each one in a dict. A scalar stays as it is."""
    if isinstance(data, Mapping):
        return {name: take_rows(column, start, stop) for name, column in data.items()}
    if not is_sliceable(data):
        return data
    if library_of(data) == "scipy":
        data = data.tocsr()
    by_position = data.iloc if hasattr(data, "iloc") else data
    return by_position[start:stop]


def is_sliceable(data: ArrayLike) -> bool:
    """Return whether it has rows, unlike a scalar or a string."""
    return (
        isinstance(data, list | tuple | range)
        or len(getattr(data, "shape", ())) > 0
        or (library_of(data) == "pyarrow" and hasattr(data, "slice"))
    )


def length_of(data: ArrayLike) -> int:
    """Return the number of rows of a sliceable container. A sparse matrix has no `len`."""
    return int(data.shape[0]) if hasattr(data, "shape") else len(data)


def shape_of(data: ArrayLike, argument: str) -> Shape:
    """Return the shape that it will have as a column. At most its first row is read."""
    if not is_sliceable(data):
        return (1,)
    if library_of(data) in ("numpy", "torch", "scipy") and data.dtype != object:
        return tuple(data.shape)
    type_name = getattr(getattr(data, "dtype", None), "name", "object")
    if str(type_name) in _FLAT_TYPES:
        return tuple(data.shape)
    first_row = to_column(take_rows(data, 0, 1), argument)
    return len(data), *first_row.shape[1:]


def _from_sequence(data: ArrayLike) -> Column:
    if not isinstance(data, list | tuple) or not data:
        return _from_numpy(_as_array(data))
    if type(data[0]) is str:
        return _from_numpy(np.asarray(data, object))
    if library_of(data[0]):
        item_classes = set(map(type, data))
        if "torch" in map(_library_of_class, item_classes):
            data = [tensor_values(item) if library_of(item) == "torch" else item for item in data]
        if np.ma.MaskedArray in item_classes:
            return _from_numpy(np.ma.stack(data))
    array = _as_array(data)
    # NumPy would round [2**63 + 1, 5].
    if array.dtype == np.float64 and may_be_rounded(array):
        array = np.asarray(data, object)
    return _from_numpy(array)


def may_be_rounded(floats: Array) -> bool:
    """Return whether any is so large that several integers, which may be keys, round to it."""
    return bool((np.abs(floats) >= 2.0**53).any())


def from_large_decimals(values: list[Decimal | None]) -> Column:
    """Read whole decimals exactly, as they may be keys, and the others as the nearest floats."""
    numbers = [
        value if value is None or value == value.to_integral() else float(value) for value in values
    ]
    return from_objects(numbers, (len(numbers),))


def _as_array(data: ArrayLike) -> Array:
    array = np.asarray(data)
    # NumPy would turn the 1 and the NaN of [1, "a", nan] into text.
    return np.asarray(data, object) if array.dtype.kind in "US" else array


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
    if array.size > _MANY_STRINGS and is_short_text(array.dtype):
        return _from_fixed_width_text(array)
    items = array.astype(str) if array.dtype.kind == "S" else array
    return from_objects(items.ravel().tolist(), array.shape)


def is_short_text(dtype: np.dtype[np.generic]) -> bool:
    """Return whether it is NumPy's fixed-width text, of up to 64 characters."""
    return dtype.kind == "U" and 0 < dtype.itemsize <= 256


def padded_to_int64(text_type: np.dtype[np.generic]) -> np.dtype[np.generic]:
    """Return a fixed-width text type that is at least as wide, and can be viewed as int64."""
    n_integers = -(-text_type.itemsize // 8)
    return np.dtype(f"U{2 * n_integers}")


def _from_fixed_width_text(array: Array) -> Column:
    """Number the strings as rows of integers, without making a Python object for each."""
    text = np.ascontiguousarray(array, padded_to_int64(array.dtype))
    integers = text.reshape(-1, 1).view(np.int64)
    table = KeyTable(integers.shape[1])
    table.number(integers[:: len(integers) // 256].copy())  # So that few rows are left to sort.
    codes = table.number(integers)
    return Column(codes.reshape(array.shape), table.keys.view(text.dtype)[:, 0].tolist())


def _from_datetimes(array: Array) -> Column:
    distinct, codes = np.unique(array, return_inverse=True)
    return from_codes(codes.reshape(array.shape), python_times(distinct))


def tensor_values(tensor: ArrayLike) -> Array:
    """Return a PyTorch tensor as an array on the host. Half precision becomes float32."""
    if tensor.itemsize < 4 and tensor.is_floating_point():
        tensor = tensor.detach().cpu().float()
    return cast(Array, tensor.numpy(force=tensor.requires_grad or not tensor.is_cpu))


def _from_torch(tensor: ArrayLike) -> Column:
    return _from_numpy(tensor_values(tensor))


def _from_pandas(data: ArrayLike) -> Column:
    if getattr(data, "ndim", 0) == 2:
        columns = [_from_pandas(column) for _, column in data.items()]
        return side_by_side(columns, list(data.columns))
    if not hasattr(data, "dtype") or isinstance(data.dtype, np.dtype):
        return _from_numpy(np.asarray(getattr(data, "values", data)))  # The quicker way.
    if hasattr(data.dtype, "pyarrow_dtype"):
        array = data.array if hasattr(data, "array") else data
        return _from_arrow(array.__arrow_array__())
    if data.dtype.kind in "fiub" and hasattr(data.dtype, "numpy_dtype"):
        null = np.asarray(data.isna())
        values = data.to_numpy(data.dtype.numpy_dtype, na_value=data.dtype.numpy_dtype.type(0))
        return Column(values, None, null if null.any() else None)
    codes, names = data.factorize()
    return from_codes(codes, names.tolist())


def _from_polars(data: ArrayLike) -> Column:
    import polars as pl

    if isinstance(data, pl.DataFrame):
        return side_by_side([_from_polars(column) for column in data], data.columns)
    if not isinstance(data, pl.Series):
        raise TypeError("it is not a Series or a DataFrame")
    dtype = data.dtype
    if isinstance(dtype, pl.Decimal) and dtype.scale:  # Through text, for the nearest float.
        floats = _from_polars(data.cast(pl.String).cast(pl.Float64))
        return from_large_decimals(data.to_list()) if may_be_rounded(floats.values) else floats
    if dtype.is_decimal() or "128" in str(dtype.base_type()):
        narrow = data.cast(pl.Int64, strict=False)
        fits = narrow.null_count() == data.null_count()
        return _from_polars(narrow) if fits else from_objects(data.to_list(), data.shape)
    if dtype == pl.Object:
        return from_objects(data.to_list(), data.shape)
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


def _from_arrow(data: ArrayLike) -> Column:
    from .arrow_columns import from_arrow

    return from_arrow(data)


def _from_sparse(data: ArrayLike) -> Column:
    if not np.isin(data.tocsr().data, (0, 1)).all():
        raise ValueError(
            "a sparse matrix serves only for indicators of 0 and 1, since an absent score or "
            "value need not be 0. If it is, pass .toarray()"
        )
    return Column(data.astype(np.int8).toarray())


_READERS: dict[str, Callable[[ArrayLike], Column]] = {
    "numpy": _from_numpy,
    "torch": _from_torch,
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_arrow,
    "scipy": _from_sparse,
}
