"""The queue's storage: a buffer for each column, which takes only values that no check refuses."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..inputs.arguments import Converted
from ..inputs.column import Shape, TypedColumn
from ..inputs.constraints import Check, Constraint, common_range
from ..inputs.containers import is_short_text, padded_to_int64
from ..inputs.text import Text
from ..inputs.times import Clock, Instant, Times
from ..kernels.arrays import Array
from ..kernels.checks import COPY_KERNELS
from ..kernels.key_table import KeyTable

_ARRAY = np.ndarray
_WIDEST_TYPES = {"f": np.float64, "i": np.int64, "u": np.int64, "b": np.bool_}
_LOWEST_INT, _HIGHEST_INT = -(2**63), 2**63 - 1

# More distinct strings than this are ids, which would pile up for ever if we remembered them.
_MAX_REMEMBERED_STRINGS = 2**15

# A constraint, and the value, if any, that it is not applied to.
_Rule: TypeAlias = tuple[Constraint, int | float | str | None]


class ColumnForm(NamedTuple):
    """What must be the same in all the columns that share a buffer."""

    dtype: np.dtype[np.generic]
    row_shape: Shape
    headers: Sequence[object] | None
    clock: Clock | None = None  # If they are times.


def form_of_column(column: Array | TypedColumn) -> ColumnForm | None:
    """Return the column's form, or None if no buffer can hold it without loss."""
    if isinstance(column, Times):
        return ColumnForm(column.ticks.dtype, column.shape[1:], None, column.clock)
    values = column if isinstance(column, np.ndarray) else column.plain()
    if values is None:
        return None
    dtype = values.dtype
    if is_short_text(dtype):
        dtype = padded_to_int64(dtype)
    elif dtype == np.uint64 or dtype.itemsize > 8:
        return None
    return ColumnForm(dtype, values.shape[1:], getattr(column, "headers", None))


class Buffer:
    """Holds one argument of the batches that wait."""

    def write(self, column: Converted, start: int, n_rows: int) -> bool:
        """Copy a column to these rows. Return False if it has another form, or fails a check."""
        raise NotImplementedError

    def read(self, ends: Sequence[int]) -> Converted:
        """Return, as one column, the batches from row `ends[0]` on, which end at the other rows."""
        raise NotImplementedError


class DictBuffer(Buffer):
    """Holds a dict of columns, in a buffer for each key."""

    def __init__(self, dict_class: type[dict[str, Converted]], buffers: dict[str, Buffer]) -> None:
        self._dict_class, self._buffers = dict_class, list(buffers.items())

    def write(self, column: Converted, start: int, n_rows: int) -> bool:
        if type(column) is not self._dict_class or len(column) != len(self._buffers):
            return False
        for key, buffer in self._buffers:  # noqa: SIM110 (a generator would be slower)
            if not buffer.write(column.get(key), start, n_rows):
                return False
        return True

    def read(self, ends: Sequence[int]) -> dict[str, Converted]:
        return self._dict_class({key: buffer.read(ends) for key, buffer in self._buffers})


class StepBuffer(Buffer):
    """Holds `step`, where it is one number or one time a batch: at the batch's first row."""

    def __init__(self, step_class: type[int], capacity: int) -> None:
        self._step_class = step_class
        self._steps = np.empty(capacity, np.int64)

    def write(self, column: Converted, start: int, n_rows: int) -> bool:
        if type(column) is not self._step_class:
            return False
        self._steps[start] = column
        return True

    def read(self, ends: Sequence[int]) -> Array | Times:
        """Return a step for each batch, and not for each row."""
        steps = self._steps[list(ends[:-1])]
        if issubclass(self._step_class, Instant):
            return Times(steps, Clock(1000, self._step_class.has_zone))
        return steps


class TimesBuffer(Buffer):
    """Holds a time for each row, as the ticks of one clock."""

    def __init__(self, clock: Clock, ticks: "NumberBuffer") -> None:
        self._clock, self._ticks = clock, ticks

    def write(self, column: Converted, start: int, n_rows: int) -> bool:
        if type(column) is not Times or column.clock != self._clock:
            return False
        return self._ticks.write(column.ticks, start, n_rows)

    def read(self, ends: Sequence[int]) -> Times:
        return Times(self._ticks.read(ends), self._clock)


class _ArrayBuffer(Buffer):
    """Holds columns of one form, in an array."""

    def __init__(
        self, form: ColumnForm, capacity: int, stored_type: type | np.dtype[np.generic]
    ) -> None:
        self._dtype, self._row_shape, self._headers = form.dtype, form.row_shape, form.headers
        self._rows: Array = np.empty((capacity, *form.row_shape), stored_type)

    def _values_of(self, column: Converted) -> Array | None:
        """Return the column as one array, if it is one and has our headers."""
        if isinstance(column, TypedColumn) and column.headers == self._headers:
            return column.plain()
        return None


class NumberBuffer(_ArrayBuffer):
    """Holds numbers or bools. One kernel copies them and checks their range."""

    def __init__(self, form: ColumnForm, capacity: int, checks: Sequence[Check]) -> None:
        super().__init__(form, capacity, _WIDEST_TYPES[form.dtype.kind])
        self._flat, self._row_size = self._rows.reshape(-1), math.prod(form.row_shape)
        is_float, is_bool = form.dtype.kind == "f", form.dtype.kind == "b"
        rules = _rules_of(checks)
        if is_bool:  # Most rules allow both values, and so need no test.
            both = np.array([0.0, 1.0])
            rules = [
                (r, ignored) for r, ignored in rules if r.test or not r.is_in_range(both).all()
            ]

        # The kernel tests the range that all rules share. The others are left to NumPy.
        limits = _kernel_limits(rules, is_float) if rules and not is_bool else None
        self._has_limits, self._limits = limits is not None, limits or (0, 0, 0)
        self._other_rules = [
            (rule, ignored)
            for rule, ignored in rules
            if rule.test is not None or (rule.whole and is_float) or not self._has_limits
        ]
        # Where a kernel takes the values as they come, and tests all there is, it does the copying.
        self._kernel = None
        if self._has_limits and not self._other_rules:
            self._kernel = COPY_KERNELS.get(form.dtype)

    def write(self, column: Converted, start: int, n_rows: int) -> bool:
        # Every small batch comes through here, so each test is the quickest of its kind.
        values = column if type(column) is _ARRAY else self._values_of(column)
        if values is None or (values.dtype is not self._dtype and values.dtype != self._dtype):
            return False
        first = start
        if self._row_shape or values.ndim != 1:
            if values.shape != (n_rows, *self._row_shape):
                return False
            first *= self._row_size
        elif len(values) != n_rows:
            return False
        if self._kernel is not None:
            lowest, highest, exempt = self._limits
            return self._kernel.run(values.ravel(), self._flat, first, lowest, highest, exempt)
        self._rows[start : start + n_rows] = values
        return self._all_pass(start, n_rows)

    def _all_pass(self, start: int, n_rows: int) -> bool:
        """Check rows that have been copied in."""
        rows = self._rows[start : start + n_rows]
        if self._has_limits:  # The kernel copies them onto themselves.
            kernel, first = COPY_KERNELS[rows.dtype], start * self._row_size
            if not kernel.run(rows.ravel(), self._flat, first, *self._limits):
                return False
        return all(_numbers_pass(rows, rule, ignored) for rule, ignored in self._other_rules)

    def read(self, ends: Sequence[int]) -> Array:
        return self._rows[ends[0] : ends[-1]]


def _rules_of(checks: Sequence[Check]) -> list[_Rule]:
    rules = ((constraint, check.ignored) for check in checks for constraint in check.constraints)
    return list(dict.fromkeys(rules))


def _kernel_limits(rules: Sequence[_Rule], is_float: bool) -> tuple[float, float, float] | None:
    """Return `(lowest, highest, exempt)`, or None if the rules leave no range at all.

    `exempt` is one value outside the range that passes all the same, such as the padding -100.
    Where there is none, it is `lowest`. For a column of integers, all three are integers.
    """
    lowest, highest = common_range(constraint for constraint, _ in rules)
    if not is_float:
        lowest = math.ceil(min(max(lowest, _LOWEST_INT), _HIGHEST_INT + 1))
        highest = math.floor(max(min(highest, _HIGHEST_INT), _LOWEST_INT - 1))
    if lowest > highest:
        return None
    exempt = lowest
    for candidate in {_exact_number(ignored) for _, ignored in rules}:
        if candidate is not None and (is_float or candidate.is_integer()):
            passes = (
                ignored == candidate or constraint.lowest <= candidate <= constraint.highest
                for constraint, ignored in rules
            )
            if all(passes) and not lowest <= candidate <= highest:
                exempt = candidate
    number_type = float if is_float else int
    return number_type(lowest), number_type(highest), number_type(exempt)


def _exact_number(ignored: int | float | str | None) -> float | None:
    """Return the ignored value, if it is a number that float64 tells from its neighbours."""
    if isinstance(ignored, int | float) and abs(ignored) < 2**53:
        return float(ignored)
    return None


def _numbers_pass(values: Array, constraint: Constraint, ignored: int | float | str | None) -> bool:
    if ignored is not None and (exempt := _exact_number(ignored)) is not None:
        values = values[values != exempt]
    if not values.size:
        return True
    if constraint.has_range and not constraint.is_in_range(values.astype(np.float64)).all():
        return False
    if constraint.test is None:
        return True
    passes = constraint.test(values)
    return bool(np.count_nonzero(passes) == passes.size)  # That is quicker than `all`.


class TextBuffer(_ArrayBuffer):
    """Holds strings as Python objects."""

    def __init__(self, form: ColumnForm, capacity: int, checks: Sequence[Check]) -> None:
        super().__init__(form, capacity, form.dtype)
        self._rules = _rules_of(checks)

    def write(self, column: Converted, start: int, n_rows: int) -> bool:
        values = self._values_of(column)
        if values is None or values.shape != (n_rows, *self._row_shape) or not self._fits(values):
            return False
        copied = self._rows[start : start + n_rows]
        copied[...] = values
        return self._all_pass(copied.reshape(-1))

    def read(self, ends: Sequence[int]) -> Text:
        return Text(self._rows[ends[0] : ends[-1]])

    def _fits(self, values: Array) -> bool:
        return values.dtype.kind == "O"

    def _all_pass(self, values: Array) -> bool:
        try:
            distinct = set(values.tolist())
        except TypeError:
            return False
        if set(map(type, distinct)) != {str}:
            return False
        return all(
            string in constraint.words or string == ignored
            for constraint, ignored in self._rules
            for string in distinct
        )


class FixedWidthTextBuffer(TextBuffer):
    """Holds NumPy's fixed-width strings. It checks each once, and then knows it by its bytes."""

    def __init__(self, form: ColumnForm, capacity: int, checks: Sequence[Check]) -> None:
        super().__init__(form, capacity, checks)
        self._n_integers = form.dtype.itemsize // 8
        self._passed = KeyTable(self._n_integers)

    def _fits(self, values: Array) -> bool:
        return is_short_text(values.dtype) and values.itemsize <= self._dtype.itemsize

    def _all_pass(self, values: Array) -> bool:
        if not self._rules:
            return True
        as_integers = values.view(np.int64).reshape(len(values), -1)
        ids, n_unknown = self._passed.find(as_integers)
        if not n_unknown:
            return True
        if not super()._all_pass(values[ids < 0]):
            return False
        if self._passed.size > _MAX_REMEMBERED_STRINGS:
            self._passed = KeyTable(self._n_integers)
        self._passed.number(as_integers)  # Which adds the new ones.
        return True


def buffer_for(form: ColumnForm, capacity: int, checks: Sequence[Check]) -> Buffer:
    """Make a buffer of this many rows, for columns of this form that pass these checks."""
    if form.clock is not None:
        return TimesBuffer(form.clock, NumberBuffer(form, capacity, checks))
    if form.dtype.kind == "U":
        return FixedWidthTextBuffer(form, capacity, checks)
    if form.dtype.kind == "O":
        return TextBuffer(form, capacity, checks)
    return NumberBuffer(form, capacity, checks)
