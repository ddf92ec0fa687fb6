"""Readers of one array in which a missing value is counted, and not refused.

Their rows have the values as `truth`, and as `pred` a mark on those that are missing.
"""

import attrs
import numpy as np

from ..errors import BadValueError, InputError, Remedy
from ..kernels.arrays import Array, Bools, Ints
from .column import Column
from .constraints import NUMBERS
from .labels import labels_of, unknown_labels
from .number_readers import ValueReader
from .reader import require_layout
from .rows import Layout, Rows, Schema
from .selection import Selection


class MeasurementReader(ValueReader):
    """Reads finite numbers."""

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        present, column, is_missing = _kept_values(selection)
        try:
            values = present.numbers("y_true", NUMBERS, column)
        except BadValueError as error:
            if isinstance(error.value, str):
                error.sentences = (*error.sentences, Remedy.NOT_NUMBERS)
            raise
        return Rows.of(
            selection, schema or Schema(Layout.VALUES), _with_gaps(values, is_missing), is_missing
        )


@attrs.frozen(kw_only=True)
class CategoryReader(ValueReader):
    """Reads text, whole numbers or bools, and gives the position of each in the vocabulary."""

    max_values: int

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        schema = schema or Schema(Layout.LABELS)
        present, column, is_missing = _kept_values(selection)
        if not present.n_samples:
            selection.batch.log.forbid_queueing()  # No value has been checked.
            return Rows.of(selection, schema, np.zeros(len(is_missing), np.int64), is_missing)
        labels = labels_of(column, present, "y_true", Remedy.NOT_CATEGORIES)
        schema, codes = self._encode(labels, schema, present)
        return Rows.of(selection, schema, _with_gaps(codes, is_missing), is_missing)

    def _encode(self, labels: Column, schema: Schema, selection: Selection) -> tuple[Schema, Ints]:
        """Return the schema, grown by any new values, and each value's code in it."""
        codes, all_found = schema.codes(labels)
        if not all_found:
            new, known = unknown_labels(labels, codes, selection, "y_true"), schema.vocabulary
            self._require_few(known.size + len(new))
            if known.size and known.is_text != (new.dtype == object):
                raise InputError(
                    f"The values mix numbers and text ({known.labels[0]!s:.40} and "
                    f"{new[0]!s:.40}). Pass them all as text."
                )
            schema = schema.with_labels(known.extended(new))
            codes, _ = schema.codes(labels)
        # A new value may be one too many, which only a reading can tell.
        selection.note_checked("y_true", (schema.vocabulary.as_constraint(),))
        return schema, codes

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.LABELS, 1)
        if schema.positive is not None:
            raise InputError("Counted values have no positive class.")
        self._require_few(schema.vocabulary.size)

    def _require_few(self, n_values: int) -> None:
        if n_values > self.max_values:
            raise InputError(
                f"There are at least {n_values:,} distinct values, and the limit is "
                f"{self.max_values:,}. Is this a column of ids?",
                Remedy.NOT_CATEGORIES,
                Remedy.MAX_VALUES,
            )


def _kept_values(selection: Selection) -> tuple[Selection, Column, Bools]:
    """Return a selection of the values that are there, their column, and a mark on the others."""
    column = selection.batch.column("y_true")
    gaps = column.missing()
    if gaps is None:
        return selection, column, np.zeros(selection.n_samples, bool)
    is_missing = selection.take(gaps)
    return selection.without(is_missing), Column(column.values, column.names), is_missing


def _with_gaps(values: Array, is_missing: Bools) -> Array:
    """Return an entry for each sample: these values, and 0 where one is missing."""
    if len(values) == len(is_missing):
        return values
    spread = np.zeros(len(is_missing), values.dtype)
    spread[~is_missing] = values
    return spread
