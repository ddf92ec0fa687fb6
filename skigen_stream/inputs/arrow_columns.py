"""Arrow's arrays and tables as columns."""

from typing import Any

import numpy as np
import pyarrow as pa

from .column import Column, from_codes, from_objects, side_by_side

_SPARK_VECTOR = ["type", "size", "indices", "values"]


def from_arrow(data: Any) -> Column:
    if isinstance(data, pa.Table | pa.RecordBatch):
        return side_by_side([from_arrow(column) for column in data.columns], data.schema.names)
    if isinstance(data, pa.Scalar):
        return from_arrow(pa.repeat(data, 1))
    if isinstance(data, pa.ChunkedArray):
        data = data.chunk(0) if data.num_chunks == 1 else data.combine_chunks()
    data = getattr(data, "storage", data)
    kind = data.type
    if pa.types.is_null(kind):
        return from_arrow(data.cast(pa.float64()))
    if pa.types.is_decimal(kind):
        return _from_decimals(data)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        if not data.null_count:
            return Column(data.to_numpy(zero_copy_only=False))
        values = data.fill_null(pa.scalar(0).cast(kind)).to_numpy(zero_copy_only=False)
        return Column(values, None, data.is_null().to_numpy(zero_copy_only=False))
    if hasattr(data, "value_lengths"):
        return _from_lists(data)
    if is_spark_vector(kind):
        return _from_spark_vectors(data)
    if pa.types.is_struct(kind):
        raise TypeError(f"it holds structs of {[field.name for field in kind]}")
    coded = data.dictionary_encode()
    codes = coded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    return from_codes(codes, coded.dictionary.to_pylist())


def is_spark_vector(kind: Any) -> bool:
    return pa.types.is_struct(kind) and sorted(own.name for own in kind) == sorted(_SPARK_VECTOR)


def _from_decimals(data: Any) -> Column:
    if data.type.scale > 0:  # Through text, since Arrow's own cast is not the nearest float.
        return from_arrow(data.cast(pa.string()).cast(pa.float64()))
    try:
        return from_arrow(data.cast(pa.int64()))
    except pa.ArrowInvalid:  # They may be keys, so they stay exact.
        return from_objects(data.to_pylist(), (len(data),))


def _from_lists(data: Any) -> Column:
    widths = data.value_lengths().drop_null().unique().to_pylist() or [1]
    if len(widths) > 1:
        raise ValueError(f"its lists have lengths {sorted(widths)[:5]}")
    if data.null_count:
        rows = [[None] * widths[0] if row is None else row for row in data.to_pylist()]
        return from_arrow(pa.array(rows, data.type))
    flat = from_arrow(data.flatten())
    shape = (len(data), widths[0], *flat.shape[1:])
    null = None if flat.null is None else flat.null.reshape(shape)
    return Column(flat.values.reshape(shape), flat.names, null)


def _from_spark_vectors(data: Any) -> Column:
    """Each is dense (type 1), or sparse, with a size and indices."""
    fields = data.flatten()
    kinds, sizes, indices, values = (fields[data.type.get_field_index(n)] for n in _SPARK_VECTOR)
    lengths = values.value_lengths().fill_null(0).to_numpy()
    is_dense, is_null = kinds.fill_null(1).to_numpy() == 1, data.is_null().to_numpy(False)
    widths = np.unique(np.where(is_dense, lengths, sizes.fill_null(0).to_numpy())[~is_null])
    if len(widths) > 1:
        raise ValueError(f"its vectors have lengths {widths[:5].tolist()}")
    rows = np.arange(len(data)).repeat(lengths)
    columns = np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]
    columns[~is_dense[rows]] = indices.filter(pa.array(~is_dense)).flatten().to_numpy(False)
    table = np.zeros((len(data), widths.max(initial=1)))
    table[rows, columns], table[is_null] = values.flatten().to_numpy(False), np.nan
    return Column(table)
