"""Reads two labellings whose labels have nothing to do with each other."""

from ..errors import InputError
from ..kernels.arrays import Ints
from .batch import Batch
from .form import Form
from .keys import key_numbers
from .labels import read_labels
from .reader import Reader
from .rows import Layout, Rows, Schema
from .selection import Selection


class ClusterReader(Reader):
    """Gives a number for each sample's true and predicted cluster, the same on every worker."""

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
        truth, pred = _read_clusters(selection, "y_true"), _read_clusters(selection, "y_pred")
        return Rows.of(selection, schema or Schema(Layout.VALUES), truth, pred)


def _read_clusters(selection: Selection, argument: str) -> Ints:
    remedy = "Clusters are named by whole numbers, bools or strings."
    return key_numbers(read_labels(selection, argument, remedy))
