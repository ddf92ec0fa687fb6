"""Reads Arrow's arrays and tables as rectangular columns."""

import numpy as np
import pyarrow as pa

from ..kernels.arrays import ArrayLike
from .column import Column, from_codes, from_objects, side_by_side
from .containers import from_large_decimals, may_be_rounded

_SPARK_VECTOR = ["type", "size", "indices", "values"]


def from_arrow(data: ArrayLike) -> Column:
    """Read an array, chunked array, scalar or table."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        return side_by_side([from_arrow(column) for column in data.columns], data.schema.names)
    if isinstance(data, pa.Scalar):
        return from_arrow(pa.repeat(data, 1))
    if isinstance(data, pa.ChunkedArray):
        data = data.chunk(0) if data.num_chunks == 1 else data.combine_chunks()
    if is_uuid(data.type):
        return from_arrow(uuids_as_text(data))
    data = getattr(data, "storage", data)
    data_type = data.type
    if pa.types.is_null(data_type):
        return from_arrow(data.cast(pa.float64()))
    if pa.types.is_decimal(data_type):
        return _from_decimals(data)
    if (
        pa.types.is_integer(data_type)
        or pa.types.is_floating(data_type)
        or pa.types.is_boolean(data_type)
    ):
        if not data.null_count:
            return Column(data.to_numpy(zero_copy_only=False))
        values = data.fill_null(pa.scalar(0).cast(data_type)).to_numpy(zero_copy_only=False)
        return Column(values, None, data.is_null().to_numpy(zero_copy_only=False))
    if hasattr(data, "value_lengths"):
        return _from_lists(data)
    if is_spark_vector(data_type):
        return _from_spark_vectors(data)
    if pa.types.is_struct(data_type):
        raise TypeError(f"it holds structs of {[field.name for field in data_type]}")
    coded = data.dictionary_encode()
    codes = coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    return from_codes(codes, coded.dictionary.to_pylist())


def is_spark_vector(data_type: pa.DataType) -> bool:
    """Return whether it is the struct in which Spark stores a vector."""
    if not pa.types.is_struct(data_type):
        return False
    return sorted(field.name for field in data_type) == sorted(_SPARK_VECTOR)


def is_uuid(data_type: pa.DataType) -> bool:
    return getattr(data_type, "extension_name", None) == "arrow.uuid"


def uuids_as_text(data: ArrayLike) -> pa.Array:
    """Return UUIDs in their usual text, as a CSV file would have them."""
    coded = data.storage.dictionary_encode()
    distinct = pa.ExtensionArray.from_storage(data.type, coded.dictionary).to_pylist()
    return pa.array(map(str, distinct), pa.string()).take(coded.indices)


def _from_decimals(data: ArrayLike) -> Column:
    if data.type.scale > 0:  # Through text, since Arrow's own cast is not the nearest float.
        floats = from_arrow(data.cast(pa.string()).cast(pa.float64()))
        return from_large_decimals(data.to_pylist()) if may_be_rounded(floats.values) else floats
    try:
        return from_arrow(data.cast(pa.int64()))
    except pa.ArrowInvalid:  # They may be keys, so they stay exact.
        return from_objects(data.to_pylist(), (len(data),))


def _from_lists(data: ArrayLike) -> Column:
    widths = data.value_lengths().drop_null().unique().to_pylist() or [1]
    if len(widths) > 1:
        raise ValueError(f"its lists have lengths {sorted(widths)[:5]}")
    if data.null_count:
        rows = [[None] * widths[0] if row is None else row for row in data.to_pylist()]
        return from_arrow(pa.array(rows, data.type))
    flat = from_arrow(data.flatten())
    return flat.reshape((len(data), widths[0], *flat.shape[1:]))


def _from_spark_vectors(data: ArrayLike) -> Column:
    """Read vectors, each of which is dense (type 1), or sparse, with a size and indices."""
    fields = dict(zip((field.name for field in data.type), data.flatten(), strict=True))
    is_dense = fields["type"].fill_null(1).to_numpy() == 1
    is_null = data.is_null().to_numpy(zero_copy_only=False)
    n_stored = fields["values"].value_lengths().fill_null(0).to_numpy()
    lengths = np.where(is_dense, n_stored, fields["size"].fill_null(0).to_numpy())
    widths = np.unique(lengths[~is_null])
    if len(widths) > 1:
        raise ValueError(f"its vectors have lengths {widths[:5].tolist()}")

    # The row and the column of each stored value.
    rows = np.arange(len(data)).repeat(n_stored)
    row_starts = n_stored.cumsum() - n_stored
    columns = np.arange(len(rows)) - row_starts[rows]
    sparse_indices = fields["indices"].filter(pa.array(~is_dense)).flatten()
    columns[~is_dense[rows]] = sparse_indices.to_numpy(zero_copy_only=False)

    table = np.zeros((len(data), widths.max(initial=1)))
    table[rows, columns] = fields["values"].flatten().to_numpy(zero_copy_only=False)
    table[is_null] = np.nan
    return Column(table)
