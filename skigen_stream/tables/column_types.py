"""Tells which columns a metric reads as free text, lists, labels, categories or times."""

from collections.abc import Collection

from ..accumulator import Accumulator
from ..inputs.convert import ColumnType
from ..inputs.distribution_readers import CategoryReader, MeasurementReader
from ..inputs.label_reader import LabelReader
from ..inputs.reader import Reader
from ..inputs.row_reader import RowReader
from ..inputs.span_reader import SpanReader
from ..inputs.tag_reader import TagReader
from .columns import ArgumentColumns, ColumnNames, Name, normalized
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


def _readers_of(metric: Accumulator, entry: ArgumentColumns) -> list[Reader]:
    """Return the readers of the model and the head that the entry is for."""
    return [
        plan.reader
        for plan in metric._plans
        if set(entry.keys) <= {source.key for source in plan.axes.sources}
    ]


def label_entries(metric: Accumulator, names: ColumnNames) -> list[ArgumentColumns]:
    """Return the entries that a label metric reads, and not as tags."""
    return [
        entry
        for entry in names.entries()
        if entry.argument in ("y_true", "y_pred")
        and any(isinstance(reader, LabelReader) for reader in _readers_of(metric, entry))
    ]


def steps_are_times(metric: Accumulator) -> bool:
    """Return whether it has a window of time."""
    return any(plan.axes.every for plan in metric._plans)


def category_columns(metric: Accumulator, names: ColumnNames) -> set[Name]:
    """Return the columns whose values are counted, and which no metric reads in another way."""
    counted: set[Name] = set()
    others: set[Name] = set()
    for entry in names.entries():
        if entry.argument != "y_true":
            continue
        for reader in _readers_of(metric, entry):
            (counted if isinstance(reader, CategoryReader) else others).update(entry.names)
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
