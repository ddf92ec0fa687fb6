"""Tells which columns a metric reads as free text, as lists, or as categories."""

from collections.abc import Collection

from ..accumulator import Accumulator
from ..inputs.convert import ColumnType
from ..inputs.distribution_readers import CategoryReader, MeasurementReader
from ..inputs.row_reader import RowReader
from ..inputs.span_reader import SpanReader
from ..inputs.tag_reader import TagReader
from .columns import ColumnNames, Name, normalized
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


def category_columns(metric: Accumulator, names: ColumnNames) -> set[Name]:
    """Return the columns whose values are counted, and which no metric reads in another way."""
    counted: set[Name] = set()
    others: set[Name] = set()
    for entry in names.entries():
        if entry.argument != "y_true":
            continue
        for plan in metric._plans:
            if set(entry.keys) <= {source.key for source in plan.axes.sources}:
                is_counted = isinstance(plan.reader, CategoryReader)
                (counted if is_counted else others).update(entry.names)
    return counted - others


def counts_missing_values(metric: Accumulator) -> bool:
    """Return whether any of its metrics counts missing values, and does not refuse them."""
    readers = (plan.reader for plan in metric._plans)
    return any(isinstance(reader, CategoryReader | MeasurementReader) for reader in readers)


def free_text_columns(metric: Accumulator, names: ColumnNames) -> frozenset[str]:
    """Return the normalized names, in their files, of the columns of `text_arguments`."""
    arguments = text_arguments(metric)
    entries = [entry for entry in names.entries() if entry.argument in arguments]
    return frozenset(normalized(unqualified(name)) for entry in entries for name in entry.names)
