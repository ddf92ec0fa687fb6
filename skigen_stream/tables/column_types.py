"""Tells which columns a metric reads as free text, or as lists."""

from collections.abc import Collection

from ..accumulator import Accumulator
from ..inputs.convert import ColumnType
from ..inputs.row_reader import RowReader
from ..inputs.span_reader import SpanReader
from ..inputs.tag_reader import TagReader
from .columns import ColumnNames, normalized
from .qualified_names import unqualified

_TEXT_TYPES = ColumnType.TEXT, ColumnType.TEXT_OR_LISTS


def _arguments_of(metric: Accumulator, types: Collection[ColumnType]) -> set[str]:
    """Return the arguments that any of its metrics takes as one of these types."""
    return {
        argument
        for plan in metric._plans
        for argument, column_type in plan.reader.column_types.items()
        if column_type in types
    }


def text_arguments(metric: Accumulator) -> set[str]:
    """Return the arguments whose cells are text, whatever they look like."""
    return _arguments_of(metric, _TEXT_TYPES)


def list_arguments(metric: Accumulator) -> set[str]:
    """Return the arguments that take a list in each row."""
    return _arguments_of(metric, [ColumnType.LISTS])


def tag_arguments(metric: Accumulator) -> set[str]:
    """Return the arguments that take lists whose items may be text."""
    readers = (plan.reader for plan in metric._plans)
    if any(isinstance(reader, TagReader | SpanReader | RowReader) for reader in readers):
        return list_arguments(metric)
    return set()


def free_text_columns(metric: Accumulator, names: ColumnNames) -> frozenset[str]:
    """Return the normalized names, in their files, of the columns of `text_arguments`."""
    arguments = text_arguments(metric)
    entries = [entry for entry in names.entries() if entry.argument in arguments]
    return frozenset(normalized(unqualified(name)) for entry in entries for name in entry.names)
