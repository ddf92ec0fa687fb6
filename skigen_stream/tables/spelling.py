"""Matches the labels in a table to those that the metric's settings state."""

from collections import Counter
from typing import TypeVar

import attrs

from ..accumulator import Accumulator
from ..inputs.containers import to_column
from ..kernels.arrays import ArrayLike
from .column_types import tag_arguments, text_arguments

Label = TypeVar("Label")


class LabelSpelling:
    """Respells a table's labels as they are stated in `labels` and `pos_label`.

    Spaces around a label are always ignored. Letter case is ignored for those in `labels`.
    """

    def __init__(self, metric: Accumulator) -> None:
        class_labels: set[str] = set()
        positive_labels: set[str] = set()
        self._verbatim_arguments = text_arguments(metric) | tag_arguments(metric)
        for plan in metric._plans:
            labels = getattr(plan.reader, "labels", None) or ()
            class_labels.update(label for label in labels if isinstance(label, str))
            unwrapped = getattr(plan.metric, "metric", plan.metric)
            pos_label = getattr(unwrapped, "pos_label", None)
            if isinstance(pos_label, str):
                positive_labels.add(pos_label)
        self.stated_labels = class_labels | positive_labels
        self._by_trimmed = _unambiguous([(label.strip(), label) for label in self.stated_labels])
        self._by_caseless = _unambiguous(
            [(label.strip().casefold(), label) for label in class_labels]
        )

    def respell(self, label: Label) -> Label | str:
        """Return the stated label that this one matches, or else this one."""
        if not isinstance(label, str) or label in self.stated_labels:
            return label
        trimmed = label.strip()
        return self._by_trimmed.get(trimmed) or self._by_caseless.get(trimmed.casefold(), label)

    def respell_column(self, data: ArrayLike, argument: str) -> ArrayLike:
        """Return the column with its labels respelled, or the same object if none changes."""
        if not self.stated_labels or argument in self._verbatim_arguments:
            return data
        column = to_column(data, argument)
        if column.names is None:
            return data
        respelled = [self.respell(label) for label in column.names]
        if respelled == list(column.names):
            return data
        return attrs.evolve(column, names=respelled).objects()


def _unambiguous(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Make a dict of the pairs, leaving out each key that occurs more than once."""
    counts = Counter(key for key, _ in pairs)
    return {key: label for key, label in pairs if counts[key] == 1}
