"""What a reader hands to the statistics."""

import enum
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import attrs
import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from .batch import Batch
from .selection import Selection
from .vocabulary import Label, Vocabulary

NO_LABELS = Vocabulary()


class Layout(enum.Enum):
    """The form of a stream, which its first rows fix. The values are part of saved state."""

    VALUES = "values"
    LABELS = "predicted labels"
    BINARY = "binary scores"
    CLASSES = "class scores"
    MULTILABEL = "multilabel"


@attrs.frozen(eq=False)
class Schema:
    """All that a stream has shown of its form."""

    layout: Layout
    width: int = 1  # Columns of the outputs, labels or class scores.
    vocabulary: Vocabulary = NO_LABELS
    # When set, rows are coded 1 for this label and 0 for the other, which may be yet unseen.
    positive: Label | None = None

    @property
    def n_classes(self) -> int:
        return self.vocabulary.size if self.positive is None else 2

    @property
    def classes(self) -> list[Any]:
        """The label that each code stands for."""
        labels: list[Any] = self.vocabulary.labels.tolist()
        if self.positive is None:
            return labels
        unseen = 1 - self.positive if self.positive in (0, 1) else f"not {self.positive}"
        return [next((label for label in labels if label != self.positive), unseen), self.positive]

    def positions_of(self, other: "Schema") -> Ints:
        """Our code for each code of a schema whose labels we have."""
        if self.positive is not None or self.vocabulary is other.vocabulary:
            return np.arange(self.n_classes)
        return self.vocabulary.positions_of(other.vocabulary)

    def __str__(self) -> str:
        return self.layout.value + (f" in {self.width} columns" if self.width > 1 else "")


@attrs.define(eq=False)
class Rows:
    """Checked samples. The arrays may be the caller's: `copy` them to keep them."""

    schema: Schema
    truth: Array
    pred: Array
    weight: Floats | None = None
    keep: Bools | None = None
    selection: Selection | None = None  # None if every row was kept, as it stood.
    keys: Ints | None = None  # For wrappers: each sample's row of group and step.
    folds: Ints | None = None

    def copy(self) -> "Rows":
        weight = None if self.weight is None else self.weight.copy()
        keys = None if self.keys is None else self.keys.copy()
        truth, pred = self.truth.copy(), self.pred.copy()
        return Rows(self.schema, truth, pred, weight, self.keep, None, keys, self.folds)

    def take(self, samples: slice | Bools) -> "Rows":
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return Rows(self.schema, **{n: a[samples] for n, a in arrays.items() if a is not None})

    def selected(self, batch: Batch) -> Selection:
        """Where in their batch these rows came from."""
        return self.selection or Selection(batch, self.truth.shape, False)


_ARRAYS = ("truth", "pred", "weight", "keep", "keys", "folds")


def concatenate(parts: Sequence[Rows]) -> Rows:
    """Join rows of one schema that all have the same arrays."""
    if len(parts) == 1:
        return parts[0]
    names = [name for name in _ARRAYS if getattr(parts[0], name) is not None]
    arrays: dict[str, Any] = {n: np.concatenate(list(map(attrgetter(n), parts))) for n in names}
    return Rows(parts[0].schema, **arrays)
