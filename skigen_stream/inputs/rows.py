"""What a reader hands to the statistics."""

import enum
from typing import NamedTuple

import attrs
import numpy as np

from ..kernels.arrays import Array, Bools, Floats, Ints
from ..kernels.counts import TRUE_POSITIVE
from .class_scores import ClassScores
from .column import Column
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
    TAGS = "lists of tags"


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
        """Return how many classes the statistics have room for."""
        return self.vocabulary.room if self.positive is None else 2

    @property
    def is_multilabel(self) -> bool:
        """Return whether a sample may have any number of labels."""
        return self.layout in (Layout.MULTILABEL, Layout.TAGS)

    def with_labels(self, vocabulary: Vocabulary) -> "Schema":
        return Schema(self.layout, self.width, vocabulary, self.positive)

    def detached(self) -> "Schema":
        """Return an equal schema for another stream, which may grow on another thread."""
        return self if self.vocabulary.is_tidy else self.with_labels(self.vocabulary.detached())

    def codes(self, labels: Column) -> tuple[Ints, bool]:
        """Return each label's code, and whether all were known. If not, -1 marks the others."""
        codes, all_found = self.vocabulary.find(labels)
        if all_found and self.positive is not None:
            position = self.vocabulary.position(self.positive)
            if position != 1:
                codes = (codes == position).astype(np.int64)
        return codes, all_found

    @property
    def classes(self) -> list[Label]:
        """Return the label that each code stands for."""
        labels: list[Label] = self.vocabulary.labels.tolist()
        if self.positive is None:
            return labels
        for label in labels:
            if label != self.positive:
                return [label, self.positive]
        # The negative label has not been seen yet.
        if self.positive in (0, 1):
            return [1 - int(self.positive), self.positive]
        return [f"not {self.positive}", self.positive]

    def positions_of(self, other: "Schema") -> Ints:
        """Return our code for each code of another schema, all of whose labels we have."""
        if self.positive is not None or self.vocabulary is other.vocabulary:
            return np.arange(self.n_classes)
        return self.vocabulary.positions_of(other.vocabulary)

    def __str__(self) -> str:
        return self.layout.value + (f" in {self.width} columns" if self.width > 1 else "")


class TagOutcomes(NamedTuple):
    """An entry for each tag or span that is true, predicted or both. True negatives have none."""

    samples: Ints
    classes: Ints
    outcomes: Ints  # As `kernels.counts` numbers them.

    def take(self, samples: slice | Bools, n_samples: int) -> "TagOutcomes":
        """Return the entries of some samples, which are numbered anew."""
        is_taken = np.zeros(n_samples, bool)
        is_taken[samples] = True
        entries = is_taken[self.samples]
        numbers = is_taken.cumsum() - 1
        return TagOutcomes(
            numbers[self.samples[entries]], self.classes[entries], self.outcomes[entries]
        )


@attrs.define(eq=False)
class Rows:
    """Checked samples. The arrays may be the caller's, so they are neither changed nor kept."""

    schema: Schema
    truth: Array
    pred: Array
    selection: Selection
    weight: Floats | None = None
    keep: Bools | None = None  # Where samples have columns: the elements that count.
    # If set, the range is still unchecked: no number may be further from 0, and no code negative.
    unchecked_limit: float | None = None

    # What only a metric's `SampleFormula` reads.
    class_scores: ClassScores | None = None  # If set, `pred` is the highest of each sample's.
    scale: Floats | None = None

    # What the slot index fills in.
    units: Array | None = None  # The hash of each sample's unit.
    items: Ints | None = None  # The id of each sample's item, or its index along the first axis.

    tags: TagOutcomes | None = None  # For `Layout.TAGS`.

    @classmethod
    def of(
        cls,
        kept: Selection,
        schema: Schema,
        truth: Array,
        pred: Array,
        unchecked_limit: float | None = None,
    ) -> "Rows":
        """Make rows with the selection's weights."""
        return cls(schema, truth, pred, kept, kept.weight, kept.keep, unchecked_limit)

    @classmethod
    def of_tags(cls, kept: Selection, schema: Schema, tags: TagOutcomes) -> "Rows":
        """Make rows whose `truth` and `pred` are equal where all of a sample's tags are right."""
        n_tags = np.bincount(tags.samples, minlength=kept.n_samples)
        n_right = np.bincount(tags.samples[tags.outcomes == TRUE_POSITIVE], minlength=len(n_tags))
        return cls(schema, n_tags, n_right, kept, kept.weight, tags=tags)

    def with_values(self, truth: Array, pred: Array) -> "Rows":
        """Return the same samples, with the results of a `SampleFormula`."""
        return Rows(self.schema, truth, pred, self.selection, self.weight, self.keep)

    def with_outputs(self, outputs: Floats, schema: Schema) -> "Rows":
        """Return the same samples with a matrix of results, each column of which is an output."""
        weight = self.weight
        if schema.width == 1:
            outputs = outputs[:, 0]
        elif weight is not None:
            weight = weight[:, None].repeat(schema.width, axis=1)
        return Rows(schema, outputs, outputs, self.selection, weight)

    def take(self, samples: slice | Bools) -> "Rows":
        """Return some of the samples, once any formula has been applied."""
        return Rows(
            self.schema,
            self.truth[samples],
            self.pred[samples],
            self.selection,
            weight=None if self.weight is None else self.weight[samples],
            keep=None if self.keep is None else self.keep[samples],
            unchecked_limit=self.unchecked_limit,
            units=None if self.units is None else self.units[samples],
            items=None if self.items is None else self.items[samples],
            tags=None if self.tags is None else self.tags.take(samples, len(self.truth)),
        )
