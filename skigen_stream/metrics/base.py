"""What all metrics share."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from ..accumulator import Accumulator
from ..errors import ApproximationWarning, InputError, Remedy, Sentence
from ..inputs.constraints import ArgumentConstraint
from ..inputs.formula import SampleFormula
from ..inputs.reader import Ignored, Reader, each_ignored
from ..inputs.rows import Schema
from ..inputs.vocabulary import Label
from ..kernels.arrays import Array, Bools, Floats
from ..results.evaluation import Result, evaluate_all, warn_of
from ..results.long_table import Entry
from ..results.summary import WHOLE, Readout, Scope, Summary
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.description import class_name
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan, Unsaved
from ..state.state import State
from ..statistics.base import Statistic

Scale = Literal["linear", "log", "fisher"]

LOOSE_BOUND = 1e-3


def _ignorable(value: object) -> Ignored:
    """Check `ignore_index`: one value, or a list, which is then sorted."""
    if not isinstance(value, Iterable) or isinstance(value, str | bytes):
        return _one_ignorable(value)
    listed = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(listed, Iterable):  # It was an array without axes.
        return _one_ignorable(listed)
    distinct: set[Label | float] = set()
    for item in listed:
        checked = _ignorable(item)
        checks.require(not isinstance(checked, tuple), "a flat list")
        distinct.update(each_ignored(checked))
    ordered = sorted(distinct, key=lambda item: (isinstance(item, str), item))
    if len(ordered) > 1:
        return tuple(ordered)
    return ordered[0] if ordered else None


def _one_ignorable(value: object) -> Label | float:
    if isinstance(value, np.generic):
        value = value.item()
    return checks.label(value) if isinstance(value, str | int) else float(checks.number()(value))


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

    _limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)  # The range of its values.
    _undefined_when: ClassVar[str] = "its formula divides by 0, or passes the range of float64"
    _has_interval: ClassVar[bool] = True
    # What intervals and comparisons need to know of it.
    _has_truth: ClassVar[bool] = True  # If not, models may differ in the first argument alone.
    _scale: ClassVar[Scale] = "linear"  # The scale on which its errors are most nearly normal.
    _has_heavy_tails: ClassVar[bool] = False  # Whether a few rows can sway it.
    _is_biased: ClassVar[bool] = False  # On few rows, by more than its standard error.
    _is_exponential: ClassVar[bool] = False  # Of a mean, so that two are compared by their ratio.

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self._own_name())  # The class is frozen.
        super().__attrs_post_init__()

    @property
    def higher_is_better(self) -> bool | None:
        """Whether a higher value is a better one. It is None for curves, matrices and reports."""
        return True

    @property
    def _direction(self) -> bool | None:
        """Return `higher_is_better`, or None where that is a default which nobody has stated."""
        return self.higher_is_better

    @property
    def needs(self) -> tuple[Statistic, ...]:
        """The statistics that `formula` is given, in order."""
        raise NotImplementedError

    def __repr__(self) -> str:
        if self._intake is None or not self._is_number or not self.n_samples:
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
        """Return whether its value is a number, or an array with one for each class or output."""
        return self._has_interval

    @property
    def _is_sum(self) -> bool:
        """Return whether it is a total over the rows, and so grows with their number."""
        return getattr(self, "normalize", True) is False

    @property
    def _range(self) -> tuple[float, float]:
        """Return its `_limits`, of which the upper one does not hold for a total."""
        return (self._limits[0], math.inf) if self._is_sum else self._limits

    @property
    def _has_many_values(self) -> bool:
        """Return whether it has a value for each class or output."""
        by_class = getattr(self, "average", "") is None
        return by_class or getattr(self, "multioutput", "") == "raw_values"

    @property
    def _is_share(self) -> bool:
        """Return whether its interval is that of a proportion of its range."""
        return self._limits == (0.0, 1.0)

    def _ignores(self, label: object) -> bool:
        return label in each_ignored(self.ignore_index)

    # From a batch to rows

    def _reader(self) -> Reader:
        raise NotImplementedError

    def _reader_of(self, reader_class: type[Reader], **overrides: Any) -> Reader:
        """Make a reader, whose fields come from our settings of the same names or from these."""
        for field in attrs.fields(reader_class):
            if field.name != "by_item" and field.name not in overrides:
                overrides[field.name] = getattr(self, field.name)
        return reader_class(**overrides)

    def _check_schema(self, schema: Schema) -> None:
        """Raise `InputError` if the metric does not apply to a stream of this form."""

    def _constraints(self) -> tuple[ArgumentConstraint, ...]:
        """Return its rules for the values of the rows, beyond those of its reader."""
        return ()

    def _sample_formula(self) -> SampleFormula | None:
        """Return what turns the checked rows into the numbers that it sums, if anything does."""
        return None

    # From statistics to values

    def _finished(self, summary: Summary) -> Summary:
        """Return its statistics as `_evaluate` takes them. From here on, slots are only pooled."""
        return summary

    def _evaluate(self, summary: Summary) -> Values:
        """Work out its value for each slot."""
        raise NotImplementedError

    def _evaluate_finished(self, summary: Summary) -> Values:
        return self._evaluate(self._finished(summary))

    def _value_names(self, schema: Schema) -> list[Any] | None:
        """Return the classes or outputs that it may have a value for, if it has several."""
        return None

    def _without_rows(self) -> object:
        """Return its value where there are no rows."""
        return math.nan

    def _share_of_rows(self, summary: Summary) -> Array | float:
        """For a proportion, return the share of the rows that its denominator counts."""
        return 1.0

    def _noting_undefined(self, values: Values) -> Values:
        """Add a warning for the slots whose value is not a finite number."""
        is_undefined = any_in_slot(~np.isfinite(values.data))
        values.notes.append(Note(is_undefined, f"is not a finite number: {self._undefined_when}"))
        return values

    # As an accumulator

    def _unsaved(self) -> Unsaved:
        is_ours = class_name(type(self)) == type(self).__name__
        return None if is_ours else type(self), None

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        plan = MetricPlan(
            metric=self,
            reader=self._reader(),
            constraints=self._constraints(),
            formula=self._sample_formula(),
            axes=axes,
            needs=self.needs,
            check_schema=self._check_schema,
            evaluate=self._evaluate_finished,
            without_rows=self._without_rows,
        )
        return [plan]

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[object]:
        values = next(results).get(scope, flat)
        if flat and not named:
            return [{self.name: value} for value in values]
        return values

    def _entries(self, outer: Entry) -> Iterator[Entry]:
        yield outer._replace(path=outer.path or (self.name,))

    def _summary(self) -> Summary | None:
        """Return a copy of its statistics, or None if it has no rows."""
        channel = self._intake.read(State.copy).channels[0]
        return Readout(channel, False).summary(self._plans[0].needs)


class Bounded(Metric):
    """A metric that is exact up to `max_bins` distinct scores, and bounded beyond."""

    def bounds(self) -> tuple[Any, Any]:
        """Return `(low, high)`, between which the exact value certainly lies."""
        return bounds_of(self)


def metric_of(plan: MetricPlan) -> Metric:
    """Return a plan's metric, of which the layers below this one know only a part."""
    assert isinstance(plan.metric, Metric)
    return plan.metric


def bounds_of(accumulator: Accumulator) -> tuple[Any, Any]:
    """Return the bounds of an accumulator's first metric, and warn if they are undefined."""
    result = accumulator._intake.read(evaluate_all)[0]
    values = result.values
    if values is None or values.bounds is None or np.isnan(values.bounds()[0]).any():
        result.get(WHOLE, False)  # Which records why.
        warn_of([result])
    if values is None or values.bounds is None:
        return math.nan, math.nan
    low, high = values.bounds()
    return values.pick(low, 0), values.pick(high, 0)


def loose_note(is_loose: Bools, *advice: Sentence) -> Note:
    """Return the warning for values whose bounds are far apart."""
    text = f"may be off by more than {LOOSE_BOUND:g}"
    return Note(any_in_slot(is_loose), text, ApproximationWarning, (Remedy.MAX_BINS, *advice))


def any_in_slot(marks: Bools) -> Bools:
    """Mark the slots that have any of these marks, whose first axis runs over the slots."""
    return marks if marks.ndim == 1 else np.asarray(marks.reshape(len(marks), -1).any(axis=1))


def averaged(values: Floats, weights: Array, included: Bools) -> Floats:
    """Return the weighted mean along the last axis; the plain mean where all weights are 0."""
    weights = np.where(included, weights, 0.0)
    weights = np.where(weights.any(axis=-1, keepdims=True), weights, included)
    mean: Floats = np.where(weights > 0, values * weights, 0.0).sum(axis=-1) / weights.sum(axis=-1)
    return mean
