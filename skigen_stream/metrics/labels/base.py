"""The family of metrics that compare predicted labels with true ones."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import ClassVar, Literal, TypeAlias

import attrs
import numpy as np

from ...errors import InputError, Remedy
from ...inputs.label_reader import LabelReader
from ...inputs.reader import Reader, each_ignored
from ...inputs.rows import Layout, Rows, Schema, TagOutcomes
from ...inputs.tag_reader import TagReader
from ...inputs.vocabulary import Label
from ...kernels.arrays import Array, Bools, Floats
from ...results.summary import Summary
from ...results.values import Note, Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.base import Block, Statistic
from ...statistics.counts import ClassCounts, Outcomes
from ...statistics.sums import SampleMeans
from ..base import any_in_slot
from ..class_base import (
    ClassMetric,
    ZeroDivision,
    average_classes,
    check_average_over,
    deciding_share,
    fill_undefined,
    optional_labels,
    undefined_note,
)

Average: TypeAlias = Literal["binary", "micro", "macro", "weighted", "samples"] | None

check_average = checks.one_of("binary", "micro", "macro", "weighted", "samples", None)


@attrs.frozen(eq=False)
class Classes:
    """Some classes and their outcomes, in the order that results have."""

    names: list[Label]
    outcomes: Outcomes
    present: Bools  # Whether each (slot, class) is part of that slot's result.

    def pooled(self) -> "Classes":
        """Return one class whose outcomes are the sums of all those present: the micro average."""

        def total(counts: Floats) -> Floats:
            sums: Floats = (counts * self.present).sum(axis=1, keepdims=True)
            return sums

        counts = self.outcomes
        sums = Outcomes(total(counts.tp), total(counts.fp), total(counts.fn), total(counts.tn))
        return Classes(["micro"], sums, np.ones(sums.tp.shape, bool))

    def averaged(
        self, ratios: Floats, average: str | None, zero_division: ZeroDivision, reason: str
    ) -> Values:
        """Return the average of a ratio for each (slot, class), which is NaN for this `reason`."""
        values, notes = fill_undefined(ratios, self.present, zero_division, 0.0, reason)
        data = average_classes(values, self.outcomes.support, self.present, average)
        if average is None:
            return Values(data, self.names, self.present, notes)
        no_classes = Note(~any_in_slot(self.present), "is NaN, as there are no classes to average")
        return Values(data, notes=[*notes, no_classes])


def _select_classes(counts: ClassCounts, counted: list[Label], wanted: list[Label]) -> Outcomes:
    """Return the outcomes of the wanted classes. For an unseen one, all rows are true negatives."""
    column_of = {name: column for column, name in enumerate(counted)}
    columns = np.array([column_of.get(name, -1) for name in wanted], np.int64)
    outcomes = counts.outcomes()
    total = (outcomes.support + outcomes.fp + outcomes.tn)[:, :1]
    if not counted:  # Only lists of tags can all be empty.
        total = counts.slot_weights()[:, None]
    zero = total * 0

    def select(counts: Floats, if_unseen: Floats) -> Floats:
        return np.hstack([counts, if_unseen])[:, columns]

    return Outcomes(
        tp=select(outcomes.tp, zero),
        fp=select(outcomes.fp, zero),
        fn=select(outcomes.fn, zero),
        tn=select(outcomes.tn, total),
    )


@with_settings
class LabelMetric(ClassMetric):
    """A metric of predicted labels.

    threshold: `y_pred` holds binary scores, positive from this value up.
    tags: each row of `y_true` and of `y_pred` is a list or set of labels.
    """

    threshold: float | None = setting(
        default=None, check=checks.allowing(checks.number(test=lambda t: not math.isnan(t)), None)
    )
    tags: bool = setting(default=False, check=checks.flag)

    def _check_settings(self) -> None:
        if self.tags:
            self._refuse_settings_of_matrices()
        if self.from_logits and self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError(
                f"threshold is {self.threshold}. With from_logits it is a probability, from 0 to 1."
            )

    def _refuse_settings_of_matrices(self) -> None:
        unset = {
            "threshold": None,
            "class_axis": None,
            "from_logits": False,
            "one_hot": False,
            "multilabel": False,
            "flatten": False,
        }
        for name, value in unset.items():
            if getattr(self, name) is not value:
                raise InputError(
                    f"tags=True takes lists of labels, to which {name} does not apply. Pass "
                    f"{name}={value}; or for matrices of indicators or scores, leave out tags."
                )

    def _reader(self) -> Reader:
        if self.tags:
            return self._reader_of(TagReader, pos_label=1)
        # Without a threshold the positive class plays no part, so it need not prevent sharing.
        return self._reader_of(
            LabelReader, pos_label=1 if self.threshold is None else self.pos_label
        )

    def _class_order(self, schema: Schema) -> list[Label]:
        """Return the labels in the order that results have: that of `labels`, or else sorted."""
        if schema.positive is None:
            return schema.classes if self.labels is None else list(self.labels)
        # The unseen class of a binary stream may have a name of another type.
        order = self.labels or sorted(
            schema.classes, key=lambda name: (isinstance(name, str), name)
        )
        return [*order, *(name for name in schema.classes if name not in order)]

    def _class_names(self, schema: Schema) -> list[Label]:
        """Return the labels in order, without any that is ignored."""
        return [name for name in self._class_order(schema) if self._is_class(name, schema)]

    def _classes(self, counts: ClassCounts, wanted: Sequence[Label] | None = None) -> Classes:
        """Return the `wanted` classes, seen or not; by default, all but the ignored label."""
        schema = counts.schema
        names = list(wanted) if wanted else self._class_names(schema)
        counted = schema.classes
        outcomes = (
            counts.outcomes() if names == counted else _select_classes(counts, counted, names)
        )
        are_fixed = (
            wanted is not None or self.labels is not None or schema.layout is Layout.MULTILABEL
        )
        occurs = outcomes.support + outcomes.fp > 0
        return Classes(names, outcomes, are_fixed | occurs)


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
        """Return the value for each entry of the counts, and NaN where it is undefined."""
        raise NotImplementedError

    @property
    def needs(self) -> tuple[Statistic, ...]:
        if self.average == "samples":
            self._require_known_labels()
            return (SampleMeans(self._of_samples),)
        return (ClassCounts(),)

    @property
    def classes(self) -> list[Label]:
        """The classes that `average=None` gives values for, in order."""
        summary = self._summary()
        if summary is None or self.average == "samples":
            return list(self.average_over or self.labels or ())
        classes = self._classes(summary.statistic(ClassCounts), self._chosen_names(summary.schema))
        return list(compress(classes.names, classes.present[0]))

    def _check_settings(self) -> None:
        super()._check_settings()
        check_average_over(self)

    def _require_known_labels(self) -> None:
        """Raise if a row's value needs its true negatives, while more tags may yet turn up."""
        if not self.tags or self.labels or self.average_over:
            return
        tp, fp, fn = np.full(2, 2.0), np.full(2, 3.0), np.full(2, 5.0)
        with_few, with_many = self.formula(Outcomes(tp, fp, fn, tn=np.array([7.0, 110.0])))
        if with_few != with_many:
            raise InputError(
                f'{type(self).__name__} with average="samples" depends on how many labels there '
                "are. With tags=True, list them all as labels=."
            )

    def _check_schema(self, schema: Schema) -> None:
        super()._check_schema(schema)
        check_average_over(self, schema)
        if self.average == "samples" and not schema.is_multilabel:
            raise InputError('average="samples" is for multilabel data. Use "micro" or "macro".')
        if self.average == "binary":
            self._require_binary(schema)

    def _require_binary(self, schema: Schema) -> None:
        """Raise unless there are at most two classes, of which `pos_label` can be one."""
        if schema.layout is Layout.TAGS:
            raise InputError(Remedy.BINARY_NEEDS, "two classes, and not tags.", Remedy.AVERAGE)
        if self.multilabel:
            raise InputError(Remedy.BINARY_NEEDS, "two classes, and not masks.", Remedy.AVERAGE)
        vocabulary = schema.vocabulary
        # Three classes are enough to refuse, however many there are.
        first_labels = vocabulary.labels[: 3 + len(each_ignored(self.ignore_index))].tolist()
        labels = [label for label in first_labels if not self._ignores(label)]
        if schema.layout is Layout.MULTILABEL or len(labels) > 2:
            raise InputError(
                Remedy.BINARY_NEEDS,
                f"two classes, but there are {vocabulary.size}: {vocabulary.preview()}.",
                Remedy.AVERAGE,
            )
        self._require_positive_class(labels)
        is_third_class = len({*labels, self.pos_label}) > 2
        is_other_type = bool(labels) and vocabulary.is_text != isinstance(self.pos_label, str)
        if is_third_class or is_other_type:
            stated = f"{self.pos_label!r}, but the labels are {labels}."
            raise InputError("Here", Remedy.POS_LABEL_IS, stated, Remedy.POS_LABEL)

    def _value_names(self, schema: Schema) -> list[Label] | None:
        if self.average is not None:
            return None
        return self._chosen_names(schema) or self._class_names(schema)

    def _chosen_names(self, schema: Schema) -> list[Label] | None:
        """Return the classes that `average_over` names, or None if it names none."""
        names = [name for name in self.average_over or () if self._is_class(name, schema)]
        return names if names else None

    def _wanted_classes(self, summary: Summary) -> Classes:
        """Return the classes that the settings ask about."""
        counts = summary.statistic(ClassCounts)
        if self.average == "binary":
            assert self.pos_label is not None  # Its check turns None into the default.
            return self._classes(counts, [self.pos_label])
        return self._classes(counts, self._chosen_names(summary.schema))

    def _averaged_classes(self, summary: Summary) -> Classes:
        """Return the classes that the formula is applied to, pooled into one for "micro"."""
        classes = self._wanted_classes(summary)
        return classes.pooled() if self.average == "micro" else classes

    def _evaluate(self, summary: Summary) -> Values:
        if self.average == "samples":
            means = summary.statistic(SampleMeans)
            return mean_of_samples(means, self.zero_division, 0.0, self._undefined_when)
        classes = self._averaged_classes(summary)
        ratios = self.formula(classes.outcomes)
        return classes.averaged(ratios, self.average, self.zero_division, self._undefined_when)

    def _trials(self, counts: Outcomes) -> Floats:
        """Return the weight of the rows that decide the value, for its confidence interval."""
        return counts.support + counts.fp

    def _share_of_rows(self, summary: Summary) -> Array | float:
        if self.average == "samples":
            return 1.0
        classes = self._wanted_classes(summary)
        counts = classes.outcomes
        shares = self._trials(counts) / (counts.support + counts.fp + counts.tn)
        return deciding_share(shares, counts.support, classes.present, self.average)

    def _of_samples(self, block: Block) -> Floats:
        """Return the formula's value for each multilabel sample, counting across its labels."""
        rows = block.rows
        if rows.tags is not None:
            return self.formula(self._outcomes_by_sample(rows, rows.tags))
        kept = np.ones(rows.truth.shape, bool) if rows.keep is None else rows.keep
        if self.average_over is not None:
            kept = kept & [name in self.average_over for name in rows.schema.classes]
        codes = 2 * rows.truth + rows.pred

        def count(code: int) -> Floats:
            return np.asarray(((codes == code) & kept).sum(axis=1), np.float64)

        return self.formula(Outcomes(tn=count(0), fp=count(1), fn=count(2), tp=count(3)))

    def _outcomes_by_sample(self, rows: Rows, tags: TagOutcomes) -> Outcomes:
        cells, n_labels = tags.samples * 4 + tags.outcomes, len(self._class_names(rows.schema))
        if chosen := self._chosen_names(rows.schema):
            codes = [rows.schema.vocabulary.position(name) for name in chosen]
            cells, n_labels = cells[np.isin(tags.classes, codes)], len(chosen)
        counts = np.bincount(cells, minlength=4 * len(rows.truth)).reshape(-1, 4)
        _, fp, fn, tp = counts.T.astype(np.float64)
        return Outcomes(tp, fp, fn, tn=n_labels - (tp + fp + fn))


def mean_of_samples(
    means: SampleMeans, zero_division: ZeroDivision, default: float, reason: str
) -> Values:
    """Return the mean over the samples, treating undefined ones as `fill_undefined` does."""
    if zero_division != "warn":
        return Values(means.mean(zero_division))
    reason = reason.replace("a class", "a sample")
    return Values(means.mean(default), notes=[undefined_note(means.undefined > 0, default, reason)])
