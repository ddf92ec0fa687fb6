"""What label metrics and score metrics share: the classes, and averaging over them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..description import UnstatedLabel
from ..errors import InputError, Remedy, UndefinedMetricWarning
from ..inputs.rows import Layout, Schema
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, Bools, Floats
from ..results.values import Note
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from .base import Metric, any_in_slot, averaged

UNSTATED = UnstatedLabel(1)

optional_labels = checks.allowing(checks.label_list, None)


def _positive_label(value: Any) -> Label:
    return UNSTATED if value is None or isinstance(value, UnstatedLabel) else checks.label(value)


@with_settings
class ClassMetric(Metric):
    """Settings of every classification metric.

    labels: fixes the classes and their order; column i of class scores is `labels[i]`.
    pos_label: the class that binary scores belong to. Needed unless labels are 0/1, -1/1 or bools.
    from_logits: scores are logits.
    class_axis: the axis of class scores that runs over the classes; by default the last.
    one_hot: the truth has that axis too.
    """

    labels: Sequence[Label] | None = setting(default=None, check=optional_labels)
    pos_label: Label | None = setting(default=UNSTATED, check=_positive_label)
    from_logits: bool = setting(default=False, check=checks.flag)
    class_axis: int | None = setting(
        default=None, check=checks.allowing(checks.whole_number(-32, 32), None)
    )
    one_hot: bool = setting(default=False, check=checks.flag)

    _limits = (0.0, 1.0)

    def _check_schema(self, schema: Schema) -> None:
        if schema.positive is not None:
            self._require_positive_class(schema.vocabulary.labels.tolist())

    def _require_positive_class(self, labels: list[Label]) -> None:
        seen = set(labels)
        if self.pos_label is UNSTATED and not (seen <= {0, 1} or seen <= {-1, 1}):
            raise InputError(
                f"The labels are {labels!r:.80}, and which is positive is never guessed.",
                Remedy.POS_LABEL,
            )

    def _refuse_multilabel(self, schema: Schema) -> None:
        if schema.layout is Layout.MULTILABEL:
            raise InputError(
                f"{type(self).__name__} does not take multilabel data ({schema.width} columns). "
                "To make every element a sample, pass flatten=True."
            )

    def _is_class(self, label: Label, schema: Schema) -> bool:
        """The ignored label is no class. The names of multilabel columns are not labels."""
        return not self._ignores(label) or schema.layout is Layout.MULTILABEL


def check_average_over(metric: Any, schema: Schema | None = None) -> None:
    """The classes to average must be able to occur."""
    if metric.average_over is None:
        return
    if metric.average == "binary":
        raise InputError('average_over needs an average other than "binary", such as "macro".')
    if schema is not None and not any(metric._is_class(n, schema) for n in metric.average_over):
        raise InputError("average_over has only the ignored label, which is no class. Add others.")
    fixed = metric.labels
    if schema is not None and schema.vocabulary.size:
        fixed = schema.classes if schema.width > 1 else fixed
        if schema.vocabulary.is_text != isinstance(metric.average_over[0], str):
            fixed = schema.classes
    if fixed is not None and (strays := set(metric.average_over) - set(fixed)):
        raise InputError(f"average_over has {sorted(strays)!r:.80}. Pick from {list(fixed)!r:.80}.")


def fill_undefined(
    values: Floats, included: Bools, zero_division: Any, default: float, reason: str
) -> tuple[Floats, list[Note]]:
    """Replace NaN as `zero_division` says. With "warn", that is by `default`, and noted."""
    undefined = np.isnan(values)
    if not np.count_nonzero(undefined):
        return values, []
    filled = np.where(undefined, default if zero_division == "warn" else zero_division, values)
    if zero_division != "warn":
        return filled, []
    where = any_in_slot(undefined.reshape(-1, *included.shape)[0] & included)
    return filled, [undefined_note(where, default, reason)]


def undefined_note(where: Bools, default: float, reason: str) -> Note:
    outcome = (
        "is NaN, and left out of averages" if math.isnan(default) else f"counts as {default:g}"
    )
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
    """The share of the rows that an average is as certain as, from the share behind each class.

    A rare class counts as much as any in a macro average, and so makes it uncertain.
    """
    if average is None:
        return shares
    if average == "micro":
        return np.asarray(np.minimum(np.nansum(shares * included, axis=-1), 1.0))
    weights = np.where(included & (shares > 0), support if average == "weighted" else 1.0, 0.0)
    weights /= weights.sum(axis=-1, keepdims=True)
    return np.asarray(np.minimum(1 / np.nansum(weights**2 / shares, axis=-1), 1.0))
