"""Metrics of the spans, such as named entities, that a tag for each token marks."""

from collections.abc import Sequence
from itertools import compress
from typing import ClassVar, Literal

import numpy as np

from ..errors import InputError
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..inputs.span_reader import SpanReader
from ..inputs.vocabulary import Label
from ..kernels.arrays import Floats
from ..results.summary import Summary
from ..results.values import Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.counts import ClassCounts, Outcomes
from .base import Metric
from .class_base import ZeroDivision, deciding_share
from .labels.base import Classes
from .labels.ratios import f_beta


def _tag_names(value: object) -> tuple[str, ...]:
    names = checks.items(value)
    are_tags = all(isinstance(name, str) and name for name in names)
    is_list = not isinstance(value, dict)  # The keys of a dict need not be in the order of its ids.
    checks.require(names and are_tags and is_list, "a list of the tags' names, in the order of ids")
    return tuple(map(str.__str__, names))


@with_settings
class _SpanRatio(Metric):
    """average: "micro", "macro" or "weighted" over the types of span, or None for each type.

    labels: the tags' names, for ids or class scores: id i, or column i, is `labels[i]`.
    zero_division: the value where it is undefined; NaN leaves such types out of the average.
    """

    _result: ClassVar[float | Floats]

    average: Literal["micro", "macro", "weighted"] | None = setting(
        default="micro", check=checks.one_of("micro", "macro", "weighted", None)
    )
    labels: Sequence[str] | None = setting(default=None, check=checks.allowing(_tag_names, None))
    zero_division: ZeroDivision = setting(default="warn", check=checks.zero_division)

    needs = (ClassCounts(),)
    _limits = (0.0, 1.0)

    def _ratio(self, counts: Outcomes) -> Floats:
        return counts.tp / self._trials(counts)

    def _trials(self, counts: Outcomes) -> Floats:
        """Return the weight of the spans that decide the value."""
        raise NotImplementedError

    @property
    def classes(self) -> list[Label]:
        """The types of span that `average=None` gives values for, in order."""
        summary = self._summary()
        if summary is None:
            return []
        types = _types_in(summary)
        return list(compress(types.names, types.present[0]))

    def _check_settings(self) -> None:
        if self.flatten:
            raise InputError(f"{type(self).__name__} scores whole sentences. Leave out flatten.")

    def _reader(self) -> Reader:
        return self._reader_of(SpanReader)

    def _value_names(self, schema: Schema) -> list[Label] | None:
        return schema.classes if self.average is None else None

    def _evaluate(self, summary: Summary) -> Values:
        types = _types_in(summary)
        if self.average == "micro":
            types = types.pooled()
        ratios = self._ratio(types.outcomes)
        return types.averaged(ratios, self.average, self.zero_division, self._undefined_when)

    def _share_of_rows(self, summary: Summary) -> Floats:
        types = _types_in(summary)
        n_sentences = summary.statistic(ClassCounts).slot_weights()[:, None]
        shares = np.minimum(self._trials(types.outcomes) / n_sentences, 1.0)
        return deciding_share(shares, types.outcomes.support, types.present, self.average)


def _types_in(summary: Summary) -> Classes:
    outcomes = summary.statistic(ClassCounts).outcomes()
    return Classes(summary.schema.classes, outcomes, outcomes.support + outcomes.fp > 0)


class SpanPrecision(_SpanRatio):
    """The share of predicted spans that are right, in both ends and in type.

    >>> SpanPrecision().update([["B-PER", "O"]], [["B-PER", "B-LOC"]]).compute()
    0.5
    """

    _undefined_when = "a type with no predicted spans"

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.predicted


class SpanRecall(_SpanRatio):
    """The share of true spans that were found, with both ends and their type.

    >>> SpanRecall().update([["B-PER", "B-LOC"]], [["B-PER", "O"]]).compute()
    0.5
    """

    _undefined_when = "a type with no true spans"

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.support


class SpanF1(_SpanRatio):
    """The harmonic mean of `SpanPrecision` and `SpanRecall`, from a list of tags a sentence.

    >>> SpanF1().update([["B-PER", "I-PER", "B-LOC"]], [["B-PER", "O", "B-LOC"]]).compute()
    0.5
    """

    _undefined_when = "rows with no true or predicted spans"

    def _ratio(self, counts: Outcomes) -> Floats:
        return f_beta(counts, 1.0)

    def _trials(self, counts: Outcomes) -> Floats:
        return counts.support + counts.fp
