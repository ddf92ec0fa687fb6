"""What a reader hands to the statistics."""

import enum
from typing import Any

import attrs
import numpy as np

from ..kernels.arrays import Array, Bools, Floats, Ints
from .column import Column
from .ranges import Domain
from .selection import Selection
from .vocabulary import Label, Vocabulary

NO_LABELS = Vocabulary()
_BY_SAMPLE = "truth", "pred", "weight", "keep", "units", "items"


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
    def room(self) -> int:
        """How many classes the statistics have room for."""
        return self.vocabulary.room if self.positive is None else 2

    def with_labels(self, vocabulary: Vocabulary) -> "Schema":
        return Schema(self.layout, self.width, vocabulary, self.positive)

    def detached(self) -> "Schema":
        """An equal one for another stream."""
        return self if self.vocabulary.is_tidy else self.with_labels(self.vocabulary.detached())

    def codes(self, labels: Column) -> tuple[Ints, bool]:
        """Each label's code, and whether all were known. If not, -1 marks the others."""
        codes, all_found = self.vocabulary.find(labels)
        if all_found and self.positive is not None:
            position = self.vocabulary.position(self.positive)
            codes = codes if position == 1 else (codes == position).astype(np.int64)
        return codes, all_found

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
    """Checked samples. The arrays may be the caller's, so they are neither changed nor kept."""

    schema: Schema
    truth: Array
    pred: Array
    selection: Selection
    weight: Floats | None = None
    keep: Bools | None = None
    # If set, the range is still unchecked: no number may be further from 0, and no code negative.
    limit: float | None = None
    units: Array | None = None  # The hash of each one's unit.
    items: Ints | None = None  # Each one's id, or index along the first axis.

    @classmethod
    def of(
        cls, kept: Selection, schema: Schema, truth: Array, pred: Array, limit: float | None = None
    ) -> "Rows":
        return cls(schema, truth, pred, kept, kept.weight, kept.keep, limit)

    def require(self, domain: Domain) -> None:
        values = self.truth if domain.argument == "y_true" else self.pred
        outside = (values < domain.lowest) | (values > domain.highest)
        self.selection.refuse(outside, domain.argument, domain.problem, values, *domain.remedy)

    def take(self, samples: slice | Bools) -> "Rows":
        arrays = {name: getattr(self, name) for name in _BY_SAMPLE}
        return attrs.evolve(
            self, **{n: own[samples] for n, own in arrays.items() if own is not None}
        )
