"""What label metrics and score metrics share: the classes, and averaging over them."""

import math
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from ..description import UnstatedLabel
from ..errors import InputError, Remedy, UndefinedMetricWarning
from ..inputs.reader import Reader
from ..inputs.rows import Layout, Schema
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, Bools, Floats
from ..results.values import Note
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from .base import Metric, any_in_slot, averaged

ZeroDivision: TypeAlias = Literal["warn"] | float

UNSTATED = UnstatedLabel(1)  # The default `pos_label`: 1, but only where the labels make it clear.

optional_labels = checks.allowing(checks.label_list, None)


def _positive_label(value: object) -> Label:
    if value is None or isinstance(value, UnstatedLabel):
        return UNSTATED
    return checks.label(value)


@with_settings
class ClassMetric(Metric):
    """Settings of every classification metric.

    labels: fixes the classes and their order; column i of class scores is `labels[i]`.
    pos_label: the class that binary scores belong to. Needed unless labels are 0/1, -1/1 or bools.
    from_logits: scores are logits.
    class_axis: the axis of class scores that runs over the classes; by default the last.
    one_hot: the truth has that axis too.
    multilabel: each index of that axis is a label of its own, as in masks that overlap.
    """

    labels: Sequence[Label] | None = setting(default=None, check=optional_labels)
    pos_label: Label | None = setting(default=UNSTATED, check=_positive_label)
    from_logits: bool = setting(default=False, check=checks.flag)
    class_axis: int | None = setting(
        default=None, check=checks.allowing(checks.whole_number(-32, 32), None)
    )
    one_hot: bool = setting(default=False, check=checks.flag)
    multilabel: bool = setting(default=False, check=checks.flag)

    _limits = (0.0, 1.0)

    def _reader_of(self, reader_class: type[Reader], **overrides: Any) -> Reader:
        if self.multilabel:
            if self.one_hot:
                raise InputError(
                    "one_hot gives each sample one class, and multilabel any number of labels. "
                    "Leave out one of them."
                )
            overrides["flatten"] = False  # It plays no part, so it need not prevent sharing.
        return super()._reader_of(reader_class, **overrides)

    def _check_schema(self, schema: Schema) -> None:
        if schema.positive is not None:
            self._require_positive_class(schema.vocabulary.labels.tolist())

    def _require_positive_class(self, labels: list[Label]) -> None:
        """Raise unless `pos_label` was stated, or the labels are 0 and 1, or -1 and 1."""
        seen = set(labels)
        if self.pos_label is UNSTATED and not (seen <= {0, 1} or seen <= {-1, 1}):
            raise InputError(
                f"The labels are {labels!r:.80}, and which is positive is never guessed.",
                Remedy.POS_LABEL,
            )

    def _refuse_multilabel(self, schema: Schema) -> None:
        if schema.layout is Layout.TAGS:
            raise InputError(
                f"{type(self).__name__} does not take multilabel data. Give each row one label "
                "and leave out tags, or use a metric such as F1Score."
            )
        if schema.layout is Layout.MULTILABEL:
            instead = " in place of multilabel" if self.multilabel else ""
            raise InputError(
                f"{type(self).__name__} does not take multilabel data ({schema.width} columns). "
                f"To make every element a sample, pass flatten=True{instead}."
            )

    def _is_class(self, label: Label, schema: Schema) -> bool:
        """Return False for an ignored label. The name of a multilabel column is never one."""
        return not self._ignores(label) or schema.layout is Layout.MULTILABEL


class _AveragesClasses(Protocol):
    """A classification metric that has the settings `average` and `average_over`."""

    @property
    def labels(self) -> Sequence[Label] | None: ...
    @property
    def average(self) -> str | None: ...
    @property
    def average_over(self) -> Sequence[Label] | None: ...
    def _is_class(self, label: Label, schema: Schema) -> bool: ...


def check_average_over(metric: _AveragesClasses, schema: Schema | None = None) -> None:
    """Raise if `average_over` names classes that cannot occur, as far as is known yet."""
    wanted = metric.average_over
    if wanted is None:
        return
    if metric.average == "binary":
        raise InputError('average_over needs an average other than "binary", such as "macro".')
    if schema is not None and not any(metric._is_class(label, schema) for label in wanted):
        raise InputError("average_over has only the ignored label, which is no class. Add others.")
    possible = metric.labels  # None while any class may still turn up.
    if schema is not None and schema.vocabulary.size:
        is_other_type = schema.vocabulary.is_text != isinstance(wanted[0], str)
        if schema.width > 1 or schema.layout is Layout.MULTILABEL or is_other_type:
            possible = schema.classes
    if possible is None:
        return
    unknown = sorted(set(wanted) - set(possible))
    if unknown:
        raise InputError(f"average_over has {unknown!r:.80}. Pick from {list(possible)!r:.80}.")


def fill_undefined(
    values: Floats, included: Bools, zero_division: ZeroDivision, default: float, reason: str
) -> tuple[Floats, list[Note]]:
    """Replace NaN by `zero_division`; or with "warn", by `default`, with a note of the `reason`.

    `values` is (slot, class), or a stack of those with the estimates first and then their bounds.
    Only the `included` classes cause a note.
    """
    undefined = np.isnan(values)
    if not np.count_nonzero(undefined):
        return values, []
    if zero_division != "warn":
        return np.where(undefined, zero_division, values), []
    undefined_estimates = undefined.reshape(-1, *included.shape)[0]
    note = undefined_note(any_in_slot(undefined_estimates & included), default, reason)
    return np.where(undefined, default, values), [note]


def undefined_note(where: Bools, default: float, reason: str) -> Note:
    """Return the warning that `default` stands in for an undefined value in these slots."""
    if math.isnan(default):
        outcome = "is NaN, and left out of averages"
    else:
        outcome = f"counts as {default:g}"
    text = f"is undefined for {reason}, so it {outcome}"
    return Note(where, text, UndefinedMetricWarning, (Remedy.ZERO_DIVISION,))


def average_classes(values: Floats, support: Array, included: Bools, average: str | None) -> Floats:
    """Average along the last axis, leaving out the classes that are NaN."""
    if average is None:
        return values
    if values.shape[-1] == 1 and np.count_nonzero(included) == included.size:
        return values[..., 0]
    weights = support if average == "weighted" else np.ones(values.shape)
    return averaged(values, weights, included & ~np.isnan(values))


def deciding_share(shares: Floats, support: Array, included: Bools, average: str | None) -> Floats:
    """Return the effective share of the rows behind an average, from the share behind each class.

    A rare class counts as much as any in a macro average, and so makes it uncertain.
    """
    if average is None:
        return shares
    if average == "micro":
        return np.asarray(np.minimum(np.nansum(shares * included, axis=-1), 1.0))
    weights = np.where(included & (shares > 0), support if average == "weighted" else 1.0, 0.0)
    weights /= weights.sum(axis=-1, keepdims=True)
    return np.asarray(np.minimum(1 / np.nansum(weights**2 / shares, axis=-1), 1.0))
