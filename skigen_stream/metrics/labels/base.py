"""The family of metrics that compare predicted labels with true ones."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, TypeAlias

import attrs
import numpy as np

from ...errors import InputError, Remedy
from ...inputs.label_reader import LabelReader
from ...inputs.reader import Reader, each_ignored
from ...inputs.rows import Layout, Schema
from ...inputs.vocabulary import Label
from ...kernels.arrays import Array, Bools, Floats
from ...results.summary import Summary
from ...results.values import Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Block, Statistic
from ...statistics.counts import ClassCounts, Outcomes
from ...statistics.sums import SampleMeans
from ..class_base import (
    ClassMetric,
    average_classes,
    check_average_over,
    deciding_share,
    fill_undefined,
    optional_labels,
    undefined_note,
)

Average: TypeAlias = Literal["binary", "micro", "macro", "weighted", "samples"] | None
ZeroDivision: TypeAlias = Literal["warn"] | float

check_average = checks.one_of("binary", "micro", "macro", "weighted", "samples", None)


@attrs.frozen(eq=False)
class Classes:
    """Outcomes in the order that results have, and which classes each slot has met."""

    names: list[Label]
    outcomes: Outcomes
    present: Bools


@with_settings
class LabelMetric(ClassMetric):
    """threshold: `y_pred` holds binary scores, positive from this value up."""

    threshold: float | None = setting(
        default=None, check=checks.allowing(checks.number(test=lambda t: not math.isnan(t)), None)
    )

    def _check_settings(self) -> None:
        if self.from_logits and self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(
                f"threshold is {self.threshold}. With from_logits it is a probability, from 0 to 1."
            )

    def _reader(self) -> Reader:
        # Without a threshold the positive class plays no part, so it need not prevent sharing.
        return self._reader_of(
            LabelReader, pos_label=1 if self.threshold is None else self.pos_label
        )

    def _class_order(self, schema: Schema) -> list[Label]:
        if self.labels is not None and schema.positive is None:
            return list(self.labels)
        if schema.positive is None:
            return schema.classes
        # The unseen class of a binary stream may have a name of another type.
        order = self.labels or sorted(
            schema.classes, key=lambda name: (isinstance(name, str), name)
        )
        return [*order, *(name for name in schema.classes if name not in order)]

    def _classes(self, counts: ClassCounts, wanted: Sequence[Label] | None = None) -> Classes:
        """The `wanted` classes, seen or not; by default, all but the ignored label."""
        schema, outcomes = counts.schema, counts.outcomes()
        names = list(wanted or (n for n in self._class_order(schema) if self._is_class(n, schema)))
        if names != (held := schema.classes):
            position = {name: at for at, name in enumerate(held)}
            columns = np.array([position.get(name, -1) for name in names], np.int64)
            total = (outcomes.support + outcomes.fp + outcomes.tn)[:, :1]
            unseen = (total * 0, total * 0, total * 0, total)
            parts = zip(attrs.astuple(outcomes, recurse=False), unseen, strict=True)
            outcomes = Outcomes(*(np.hstack(pair)[:, columns] for pair in parts))
        always = wanted is not None or self.labels is not None or schema.layout is Layout.MULTILABEL
        return Classes(names, outcomes, always | (outcomes.support + outcomes.fp > 0))


@with_settings
class ClassRatio(LabelMetric):
    """A metric of one class against the rest: give a `formula` of `Outcomes`, NaN where undefined.

    average: "binary" (for `pos_label`), "micro", "macro", "weighted", "samples", or None for all.
    average_over: the classes to average, in the order that `average=None` gives them.
    zero_division: the value where it is undefined; NaN leaves such classes out of the average.
    """

    _result: ClassVar[float | Floats]

    average: Average = setting(default="binary", check=check_average)
    average_over: Sequence[Label] | None = setting(default=None, check=optional_labels)
    zero_division: ZeroDivision = setting(default="warn", check=checks.zero_division)

    _undefined_when: ClassVar[str] = "a zero denominator"

    def formula(self, counts: Outcomes) -> Floats:
        raise NotImplementedError

    @property
    def needs(self) -> tuple[Statistic, ...]:
        return (SampleMeans(self._of_samples) if self.average == "samples" else ClassCounts(),)

    @property
    def classes(self) -> list[Label]:
        """The classes that `average=None` gives values for, in order."""
        summary = self._summary()
        if summary is None or self.average == "samples":
            return list(self.average_over or self.labels or ())
        classes = self._classes(summary.statistics[0], self._picked(summary.schema))
        return [name for name, met in zip(classes.names, classes.present[0], strict=True) if met]

    def _check_settings(self) -> None:
        super()._check_settings()
        check_average_over(self)

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        check_average_over(self, schema)
        is_multilabel = schema.layout is Layout.MULTILABEL
        if self.average == "samples" and not is_multilabel:
            raise InputError('average="samples" is for multilabel data. Use "micro" or "macro".')
        if self.average != "binary":
            return
        labels = [
            name
            for name in schema.vocabulary.labels[
                : 3 + len(each_ignored(self.ignore_index))
            ].tolist()
            if not self._ignores(name)
        ]
        if is_multilabel or len(labels) > 2:
            raise InputError(
                Remedy.BINARY_NEEDS,
                f"two classes, but there are {schema.vocabulary.size}: "
                f"{schema.vocabulary.preview()}.",
                Remedy.AVERAGE,
            )
        self._require_positive_class(labels)
        if len({*labels, self.pos_label}) > 2 or (
            labels and schema.vocabulary.is_text != isinstance(self.pos_label, str)
        ):
            stated = f"{self.pos_label!r}, but the labels are {labels}."
            raise InputError("Here", Remedy.POS_LABEL_IS, stated, Remedy.POS_LABEL)

    def _value_names(self, schema: Schema) -> list[Any] | None:
        known = (name for name in self._class_order(schema) if self._is_class(name, schema))
        return (self._picked(schema) or list(known)) if self.average is None else None

    def _picked(self, schema: Schema) -> list[Label] | None:
        return [name for name in self.average_over or () if self._is_class(name, schema)] or None

    def _wanted_classes(self, summary: Summary) -> Classes:
        wanted: Any = [self.pos_label] if self.average == "binary" else self._picked(summary.schema)
        return self._classes(summary.statistics[0], wanted)

    def _averaged_classes(self, summary: Summary) -> Classes:
        classes = self._wanted_classes(summary)
        if self.average != "micro":
            return classes
        parts = attrs.astuple(classes.outcomes, recurse=False)
        pooled = Outcomes(*((part * classes.present).sum(axis=1, keepdims=True) for part in parts))
        return Classes(["micro"], pooled, np.ones(pooled.tp.shape, bool))

    def _evaluate(self, summary: Summary) -> Values:
        if self.average == "samples":
            return mean_of_samples(
                summary.statistics[0], self.zero_division, 0.0, self._undefined_when
            )
        classes = self._averaged_classes(summary)
        values, notes = fill_undefined(
            self.formula(classes.outcomes),
            classes.present,
            self.zero_division,
            0.0,
            self._undefined_when,
        )
        data = average_classes(values, classes.outcomes.support, classes.present, self.average)
        if self.average is None:
            return Values(data, classes.names, classes.present, notes)
        return Values(data, notes=notes)

    def _trials(self, counts: Outcomes) -> Floats:
        """The weight of the rows that decide the value."""
        return counts.support + counts.fp

    def _share_of_rows(self, summary: Summary) -> Array | float:
        if self.average == "samples":
            return 1.0
        classes = self._wanted_classes(summary)
        counts = classes.outcomes
        shares = self._trials(counts) / (counts.support + counts.fp + counts.tn)
        return deciding_share(shares, counts.support, classes.present, self.average)

    def _of_samples(self, block: Block) -> Floats:
        rows = block.rows
        kept = np.ones(rows.truth.shape, bool) if rows.keep is None else rows.keep
        if self.average_over is not None:
            kept = kept & [name in self.average_over for name in rows.schema.classes]
        outcome = 2 * rows.truth + rows.pred
        tn, fp, fn, tp = (((outcome == code) & kept).sum(axis=1) * 1.0 for code in range(4))
        return self.formula(Outcomes(tp, fp, fn, tn))


def mean_of_samples(means: SampleMeans, zero_division: Any, default: float, reason: str) -> Values:
    if zero_division != "warn":
        return Values(means.mean(zero_division))
    reason = reason.replace("a class", "a sample")
    return Values(means.mean(default), notes=[undefined_note(means.undefined > 0, default, reason)])
