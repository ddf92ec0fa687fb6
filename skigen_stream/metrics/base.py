"""What all metrics share."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from .. import settings as checks
from ..accumulator import Accumulator
from ..arrays import Array, Bools, Floats
from ..description import class_name
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..results import Leaf, Result, evaluate_all, warn_of
from ..settings import setting, with_settings
from ..state.axes import Axes
from ..state.state import Request
from ..state.summary import Context, Readout, Summary
from ..statistics.base import DomainCheck, Statistic
from ..values import Note, Values


def _ignorable(value: Any) -> Any:
    return checks.label(value) if isinstance(value, str | int) else checks.number()(value)


@with_settings
class Metric(Accumulator):
    """Settings of every metric.

    name: its key in sets and flat results; by default the class name in snake case.
    flatten: make every element of same-shape input a sample.
    ignore_index: drop the elements whose truth is this.
    nan_policy: "omit" drops the elements whose truth is missing.
    """

    name: str = setting(default=None, check=checks.allowing(checks.text, None))
    flatten: bool = setting(default=False, check=checks.flag)
    ignore_index: int | float | str | None = setting(
        default=None, check=checks.allowing(_ignorable, None)
    )
    nan_policy: Literal["raise", "omit"] = setting(
        default="raise", check=checks.one_of("raise", "omit")
    )

    # The range of its values, and what makes it undefined.
    _limits: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    _undefined_when: ClassVar[str] = "there are no rows, or the numbers pass the range of float64"
    _has_interval: ClassVar[bool] = True

    def __attrs_post_init__(self) -> None:
        vars(self)["name"] = self.name or self._default_name()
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
        if self._state is None or not self._has_interval or not self.n_samples:
            return super().__repr__()
        (value,) = evaluate_all(self._leaves, self._state)[0].get([Context()], False)
        return super().__repr__() + (f": {value:.6g}" if isinstance(value, float) else "")

    @property
    def _key(self) -> str:
        return self.name

    def _reader(self) -> Reader:
        raise NotImplementedError

    def _reader_of(self, kind: type[Reader], **overrides: Any) -> Reader:
        """A reader with our settings of the same names."""
        names = [field.name for field in attrs.fields(kind) if field.init]
        return kind(
            **{name: getattr(self, name) for name in names if name not in overrides}, **overrides
        )

    def _check_schema(self, schema: Schema) -> None:
        """Raise `InputError` if the metric does not apply to a stream of this form."""

    def _domain_check(self) -> DomainCheck | None:
        return None

    def _evaluate(self, summary: Summary) -> Values:
        raise NotImplementedError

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

    def _place(self, axes: Axes) -> list[Leaf]:
        request = Request(
            self._reader(), axes, self.needs, self._check_schema, self._domain_check()
        )
        return [Leaf(self, request, self._evaluate, self._without_rows)]

    def _arrange(
        self, results: Iterator[Result], contexts: Sequence[Context], flat: bool, named: bool
    ) -> list[Any]:
        values = next(results).get(contexts, flat)
        return [{self.name: value} for value in values] if flat and not named else values

    def _summary(self) -> Summary | None:
        """A snapshot of its statistics, in one slot."""
        ((channel, positions),) = self.copy()._state.bindings
        return Readout(channel, False).summary(positions)


class Bounded(Metric):
    """A metric that is exact up to `max_bins` distinct scores, and bounded beyond."""

    def bounds(self) -> tuple[Any, Any]:
        """`(low, high)`, between which the exact value certainly lies."""
        (result,) = evaluate_all(self._leaves, self._state)
        values = result.values
        if values is None or values.bounds is None:
            warn_of([result])
            return math.nan, math.nan
        return values.pick(values.bounds[0], 0), values.pick(values.bounds[1], 0)


def any_in_slot(marks: Bools) -> Bools:
    return np.asarray(marks.reshape(len(marks), -1).any(axis=1))


def averaged(values: Floats, weights: Array, included: Bools) -> Floats:
    """The weighted mean along the last axis; the plain mean where all weights are 0."""
    weights = np.where(included, weights, 0.0)
    weights = np.where(weights.any(axis=-1, keepdims=True), weights, included)
    mean: Floats = np.where(weights > 0, values * weights, 0.0).sum(axis=-1) / weights.sum(axis=-1)
    return mean
