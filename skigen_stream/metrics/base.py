"""What all metrics share."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from ..accumulator import Accumulator
from ..errors import ApproximationWarning, InputError, Remedy, Sentence
from ..inputs.ranges import Domain
from ..inputs.reader import Ignored, Reader, each_ignored
from ..inputs.rows import Schema
from ..kernels.arrays import Array, Bools, Floats
from ..results.evaluation import Result, evaluate_all, warn_of
from ..results.summary import WHOLE, Readout, Scope, Summary
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.description import class_name
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from ..state.state import State
from ..statistics.base import Statistic

Scale = Literal["linear", "log", "fisher"]

LOOSE_BOUND = 1e-3


def _ignorable(value: Any) -> Any:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        listed = value.tolist() if hasattr(value, "tolist") else value
        each = set(map(_ignorable, listed if isinstance(listed, Iterable) else [listed]))
        checks.require(not any(isinstance(own, tuple) for own in each), "a flat list")
        ordered = sorted(each, key=lambda own: (isinstance(own, str), own))
        return tuple(ordered) if len(each) > 1 else next(iter(each), None)
    value = value.item() if isinstance(value, np.generic) else value
    return checks.label(value) if isinstance(value, str | int) else checks.number()(value)


@with_settings
class Metric(Accumulator):
    """Settings of every metric.

    name: its key in sets and flat results; by default the class name in snake case.
    flatten: make every element of same-shape input a sample.
    ignore_index: drop the elements whose truth is this, or is in this list.
    nan_policy: "omit" drops the elements whose truth is missing.
    """

    name: str = setting(default=None, check=checks.allowing(checks.text, None))
    flatten: bool = setting(default=False, check=checks.flag)
    ignore_index: Ignored = setting(default=None, check=checks.allowing(_ignorable, None))
    nan_policy: Literal["raise", "omit"] = setting(
        default="raise", check=checks.one_of("raise", "omit")
    )

    # The range of its values, and what makes it undefined.
    _limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    _undefined_when: ClassVar[str] = "its formula divides by 0, or passes the range of float64"
    _has_interval: ClassVar[bool] = True
    # For intervals: where its errors are most nearly normal, and whether a few rows can sway it.
    _scale: ClassVar[Scale] = "linear"
    _has_heavy_tails: ClassVar[bool] = False
    _is_biased: ClassVar[bool] = False  # On few rows, by more than its standard error.
    _is_exponential: ClassVar[bool] = False  # Of a mean, so that two are compared by their ratio.

    def __attrs_post_init__(self) -> None:
        vars(self)["name"] = self.name or self._own_name()
        super().__attrs_post_init__()

    @property
    def higher_is_better(self) -> bool | None:
        """None for curves, matrices and reports."""
        return True

    @property
    def needs(self) -> tuple[Statistic, ...]:
        """The statistics that `formula` is given, in order."""
        raise NotImplementedError

    def __repr__(self) -> str:
        if self._intake is None or not self._has_interval or not self.n_samples:
            return super().__repr__()
        value = None
        with suppress(InputError):
            (value,) = self._intake.read(evaluate_all)[0].get(WHOLE, False)
        return super().__repr__() + (f": {value:.6g}" if isinstance(value, float) else "")

    @property
    def _key(self) -> str:
        return self.name

    @property
    def _is_number(self) -> bool:
        """Or an array of them, with one for each class or output."""
        return self._has_interval

    @property
    def _is_sum(self) -> bool:
        return getattr(self, "normalize", True) is False

    @property
    def _has_many_values(self) -> bool:
        return (
            getattr(self, "average", "") is None or getattr(self, "multioutput", "") == "raw_values"
        )

    @property
    def _is_share(self) -> bool:
        """Whether its interval is that of a proportion of its range."""
        return self._limits == (0.0, 1.0)

    def _ignores(self, label: Any) -> bool:
        return label in each_ignored(self.ignore_index)

    def _reader(self) -> Reader:
        raise NotImplementedError

    def _reader_of(self, kind: type[Reader], **overrides: Any) -> Reader:
        """A reader with our settings of the same names."""
        names = [
            field.name for field in attrs.fields(kind) if field.init and field.name != "by_item"
        ]
        return kind(
            **{name: getattr(self, name) for name in names if name not in overrides}, **overrides
        )

    def _check_schema(self, schema: Schema) -> None:
        """Raise `InputError` if the metric does not apply to a stream of this form."""

    def _domains(self) -> tuple[Domain, ...]:
        return ()

    def _evaluate(self, summary: Summary) -> Values:
        raise NotImplementedError

    def _finished(self, summary: Summary) -> Summary:
        """Its statistics as `_evaluate` takes them. From here on, slots are only pooled."""
        return summary

    def _evaluate_finished(self, summary: Summary) -> Values:
        return self._evaluate(self._finished(summary))

    def _value_names(self, schema: Schema) -> list[Any] | None:
        """The classes or outputs that it may have a value for, if it has several."""
        return None

    def _without_rows(self) -> Any:
        return math.nan

    def _share_of_rows(self, summary: Summary) -> Array | float:
        """For a proportion: which share of the rows its denominator counts."""
        return 1.0

    def _unsaved(self) -> tuple[type | None, Any]:
        """What a pickle holds beside saved state: a user's own class, and a user's function."""
        return None if class_name(type(self)) == type(self).__name__ else type(self), None

    def _noting_undefined(self, values: Values) -> Values:
        """A result that is not a finite number never passes in silence."""
        undefined = ~np.isfinite(values.data)
        note = Note(any_in_slot(undefined), f"is not a finite number: {self._undefined_when}")
        values.notes.append(note)
        return values

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        rules = self._domains(), self._check_schema
        results = self._evaluate_finished, self._without_rows
        return [MetricPlan(self, self._reader(), axes, self.needs, *rules, *results)]

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[Any]:
        values = next(results).get(scope, flat)
        return [{self.name: value} for value in values] if flat and not named else values

    def _summary(self) -> Summary | None:
        """A snapshot of its statistics, in one slot."""
        channel = self._intake.read(State.copy).channels[0]
        return Readout(channel, False).summary(channel.plans[0].needs)


class Bounded(Metric):
    """A metric that is exact up to `max_bins` distinct scores, and bounded beyond."""

    def bounds(self) -> tuple[Any, Any]:
        """`(low, high)`, between which the exact value certainly lies."""
        return bounds_of(self)


def bounds_of(accumulator: Accumulator) -> tuple[Any, Any]:
    result = accumulator._intake.read(evaluate_all)[0]
    values = result.values
    if values is None or values.bounds is None or np.isnan(values.bounds()[0]).any():
        result.get(WHOLE, False)
        warn_of([result])
    if values is None or values.bounds is None:
        return math.nan, math.nan
    low, high = values.bounds()
    return values.pick(low, 0), values.pick(high, 0)


def loose_note(is_loose: Bools, *advice: Sentence) -> Note:
    text = f"may be off by more than {LOOSE_BOUND:g}"
    return Note(any_in_slot(is_loose), text, ApproximationWarning, (Remedy.MAX_BINS, *advice))


def any_in_slot(marks: Bools) -> Bools:
    return marks if marks.ndim == 1 else np.asarray(marks.reshape(len(marks), -1).any(axis=1))


def averaged(values: Floats, weights: Array, included: Bools) -> Floats:
    """The weighted mean along the last axis; the plain mean where all weights are 0."""
    weights = np.where(included, weights, 0.0)
    weights = np.where(weights.any(axis=-1, keepdims=True), weights, included)
    mean: Floats = np.where(weights > 0, values * weights, 0.0).sum(axis=-1) / weights.sum(axis=-1)
    return mean
