"""Reads two labellings whose labels have nothing to do with each other."""

import numpy as np

from ..errors import InputError
from ..kernels.arrays import Ints
from .batch import Batch
from .keys import key_numbers
from .ranges import Range
from .reader import Reader, require_layout
from .rows import Layout, Rows, Schema
from .selection import Form, Selection
from .vocabulary import read_labels

_ANY_LABEL = Range(-(2.0**62), 2.0**62, is_whole=True, has_word=lambda word: True)


class ClusterReader(Reader):
    prefers = ("y_pred",)

    def form(self, batch: Batch) -> Form:
        form = super().form(batch)
        if form.has_columns:
            raise InputError(
                f"The labels have shape {batch.shown(form.shape)}. Give each sample one cluster; "
                "to make every element a sample, pass flatten=True."
            )
        return form

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        truth, pred = (_labels(selection, name) for name in ("y_true", "y_pred"))
        return Rows.of(selection, schema or Schema(Layout.VALUES), truth, pred)

    def value_ranges(self, form: Form, schema: Schema) -> list[tuple[str, Range]] | None:
        return [("y_true", _ANY_LABEL), ("y_pred", _ANY_LABEL)]

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.VALUES, 1)


def _labels(selection: Selection, argument: str) -> Ints:
    remedy = "Clusters are named by whole numbers, bools or strings."
    return np.asarray(key_numbers(read_labels(selection, argument, remedy)))
