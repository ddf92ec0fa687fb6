"""Names the fields inside a column, such as doc.answer, so that they can be read as columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import pyarrow as pa

from ...inputs.arrow_columns import is_spark_vector
from ..columns import known_names, normalized

# A column's name, and then the names of the fields that lead to a value inside it.
FieldPath: TypeAlias = tuple[str, ...]


def dotted(path: FieldPath) -> str:
    """Return the name by which the user asks for a field."""
    return ".".join(path)


def without_shadowed(paths: Sequence[FieldPath]) -> list[FieldPath]:
    """Leave out each nested field whose dotted name is also the name of a column."""
    columns = known_names([path[0] for path in paths if len(path) == 1])
    return [path for path in paths if len(path) == 1 or normalized(dotted(path)) not in columns]


def arrow_fields(
    fields: Iterable[pa.Field], parents: FieldPath = ()
) -> Iterator[tuple[FieldPath, pa.Field]]:
    """Yield the fields of a schema with their paths, and a struct's fields in its place."""
    for field in fields:
        path = (*parents, field.name)
        is_struct = pa.types.is_struct(field.type) and not extension_name(field)
        if is_struct and not is_spark_vector(field.type):
            yield from arrow_fields(field.type, path)
        else:
            yield path, field


def extension_name(field: pa.Field) -> str:
    """Return the name of a field's extension type, or "" if it has a plain type."""
    # An extension type that this process has not registered shows only in the metadata.
    saved = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return str(getattr(field.type, "extension_name", saved))


def arrow_column(column: pa.Array, path: FieldPath) -> pa.Array:
    """Return a field of the column that starts its path. It is null where a struct around it is."""
    for name in path[1:]:
        column = column.flatten()[column.type.get_field_index(name)]
    return column


def json_fields(record: dict[str, object], parents: FieldPath = ()) -> Iterator[FieldPath]:
    """Yield the path of each key of a JSON object, and of the objects inside it."""
    for key, value in record.items():
        yield (*parents, key)
        if isinstance(value, dict):
            yield from json_fields(value, (*parents, key))
