"""Timestamps, from any library or from ISO text, as whole numbers counted from 1970."""

import datetime as dt
import functools
import re
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np

from ..errors import InputError, Remedy
from ..kernels.arrays import Array, ArrayLike, Ints
from .column import Column, Shape, TypedColumn, is_null
from .constraints import Constraint
from .containers import library_of, read_container
from .durations import MICROSECOND
from .pending_columns import Unreadable

MIXED_ZONES = (
    "Some times have a time zone and some have none, so their order is unknown. Give all of them "
    "their zone."
)

_EPOCH = dt.datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=dt.UTC)
# The range of `datetime`, in microseconds.
EARLIEST, LATEST = ((end - _EPOCH) // MICROSECOND for end in (dt.datetime.min, dt.datetime.max))
_INT64 = np.dtype(np.int64)
_MISSING = -(2**63)  # As NumPy's NaT.

# NumPy's units that are kept as they are, and the nanoseconds in each. Others become microseconds.
_TICKS = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_TICK_OF_TYPE = {np.dtype(f"datetime64[{unit}]"): tick for unit, tick in _TICKS.items()}
# Each part keeps out text that Python would misread.
_ISO_DATE = re.compile(
    r"""
    [0-9]{4}-[0-9]{2}-[0-9]{2}        # Not bare digits, such as the milliseconds 1701011201230.
    (?!\+|-[0-9]{2}:?[0-9]{2}$)       # A date's zone, as in 2026-01-02+05:00, is no time of day.
    (?!.[0-9]{2}(:?[0-9]{2})?[.,])    # The 30 of 10.30 is no fraction of a second.
    """,
    re.VERBOSE,
)


class Instant(int):
    """One time for a whole batch, in microseconds from 1970. This kind has no time zone."""

    has_zone: ClassVar[bool] = False


class UtcInstant(Instant):
    has_zone = True


class Clock(NamedTuple):
    """What a column's whole numbers stand for."""

    tick: int  # In nanoseconds.
    has_zone: bool  # If so, they count from 1970 in UTC.


# For times without a zone, and then with one, the clock of each of NumPy's types.
_CLOCKS = [
    {dtype: Clock(tick, has_zone) for dtype, tick in _TICK_OF_TYPE.items()}
    for has_zone in (False, True)
]


class Times(TypedColumn):
    """Timestamps, as ticks of a clock from the start of 1970."""

    def __init__(self, ticks: Ints, clock: Clock) -> None:
        self.ticks, self.clock = ticks, clock

    @property
    def shape(self) -> Shape:
        return self.ticks.shape

    def slice_rows(self, start: int, stop: int) -> "Times":
        return Times(self.ticks[start:stop], self.clock)

    def dense(self, argument: str) -> Column:
        return Column(self.ticks)


@functools.cache
def valid_ticks(clock: Clock) -> Constraint:
    """Return the rule for a clock's ticks. A missing time breaks it."""
    lowest = max(-(-EARLIEST * 1000 // clock.tick), _MISSING + 1)
    highest = min(LATEST * 1000 // clock.tick, 2**63 - 1)
    problem = "times that are missing, or outside the years 1 to 9999"
    return Constraint(problem, (Remedy.MEND_OR_MASK,), lowest, highest)


def shown_ticks(ticks: Ints, clock: Clock) -> Array:
    """Return the ticks as text, for a message."""
    (dtype,) = (dtype for dtype, tick in _TICK_OF_TYPE.items() if tick == clock.tick)
    return np.datetime_as_string(ticks.view(dtype))


def steps_of(ticks: Ints, clock: Clock, every: int) -> Ints:
    """Return the step of each valid time. Steps last `every` microseconds, and 0 starts 1970."""
    ticks_a_step, rest = divmod(every * 1000, clock.tick)
    if not rest and ticks_a_step < 2**63:
        return ticks // ticks_a_step
    microseconds = ticks // 1000 if clock.tick == 1 else ticks * (clock.tick // 1000)
    return microseconds // every


def start_of(step: int, every: int, has_zone: bool) -> dt.datetime:
    """Return the time at which a step starts."""
    return (_UTC_EPOCH if has_zone else _EPOCH) + max(step * every, EARLIEST) * MICROSECOND


# Reading users' containers


class _NotTimesError(Exception):
    """Carries the sentences of the refusal."""


def read_instant(time: ArrayLike) -> Instant | Unreadable:
    """Read one time."""
    try:
        if library_of(time) == "pyarrow":
            time = time.as_py()
        elif isinstance(time, np.ndarray):
            time = time[()]
        microseconds, has_zone = _microseconds_of(time)
    except _NotTimesError as error:
        return _unreadable(*error.args)
    if not EARLIEST <= microseconds <= LATEST:
        return _unreadable(f"step is {time!r:.80}. Give the batch its time, from year 1 to 9999.")
    return UtcInstant(microseconds) if has_zone else Instant(microseconds)


def read_times(data: ArrayLike) -> Times | Unreadable:
    """Read a container of times, or of ISO text."""
    try:
        return read_typed_times(data) or _from_arrow_text(data) or _from_objects(data)
    except _NotTimesError as error:
        return _unreadable(*error.args)


def read_typed_times(data: ArrayLike) -> Times | None:
    """Read a container whose type is that of times or dates. Return None for any other."""
    library = library_of(data)
    dtype = getattr(data, "dtype", None)
    if library == "numpy" and data.dtype.kind == "M":
        return from_datetime64(np.ma.filled(data, np.datetime64("NaT")))
    if library == "pandas" and hasattr(dtype, "pyarrow_dtype"):
        return read_typed_times(_as_arrow(data))
    if library == "pandas" and getattr(dtype, "kind", None) == "M":
        return from_datetime64(data.to_numpy(data.dtype.base), hasattr(dtype, "tz"))
    if library == "polars" and type(dtype).__name__ in ("Datetime", "Date"):
        return from_datetime64(data.to_numpy(), getattr(dtype, "time_zone", None) is not None)
    if library == "pyarrow" and str(getattr(data, "type", "")).startswith(("timestamp", "date")):
        has_zone = getattr(data.type, "tz", None) is not None
        return from_datetime64(data.to_numpy(zero_copy_only=False), has_zone)
    return None


def from_datetime64(times: Array, has_zone: bool = False) -> Times:
    """Read NumPy's times. With `has_zone`, they are in UTC."""
    clock = _CLOCKS[has_zone].get(times.dtype)
    if clock is None:
        return from_datetime64(times.astype("datetime64[us]"), has_zone)
    return Times(times.view(_INT64), clock)


def _as_arrow(data: ArrayLike) -> ArrayLike:
    array = data.array if hasattr(data, "array") else data
    return array.__arrow_array__()


def _from_arrow_text(data: ArrayLike) -> Times | None:
    """Parse the commonest forms of ISO text, twenty times as fast. Return None for any others."""
    if library_of(data) != "pyarrow" or not str(getattr(data, "type", "")).endswith("string"):
        return None
    import pyarrow as pa

    first = data[:1].to_pylist()
    has_zone = bool(first) and _microseconds_of(first[0])[1]
    try:
        return read_typed_times(data.cast(pa.timestamp("us", "UTC" if has_zone else None)))
    except pa.ArrowInvalid:
        return None


def _from_objects(data: ArrayLike) -> Times:
    """Read Python's times or ISO text: those of a list one by one, and else each distinct one."""
    if isinstance(data, list | tuple) or getattr(data, "dtype", None) == np.dtype(object):
        times = np.asarray(data, object)
        return _from_each(times.flat, times.shape)
    column = read_container(data)
    if column.names is None:
        return _from_each(column.objects().flat, column.shape)
    of_names = _from_each(column.names, (len(column.names),))
    ticks = of_names.ticks[column.values]
    if column.null is not None:
        ticks[column.null] = _MISSING
    return Times(ticks, of_names.clock)


def _from_each(times: Iterable[object], shape: Shape) -> Times:
    ticks, zones = [], set()
    for time in times:
        microseconds, has_zone = _microseconds_of(time)
        ticks.append(microseconds)
        if microseconds != _MISSING:
            zones.add(has_zone)
    if len(zones) > 1:
        raise _NotTimesError(MIXED_ZONES)
    return Times(np.array(ticks, np.int64).reshape(shape), Clock(_TICKS["us"], True in zones))


def _microseconds_of(time: object) -> tuple[int, bool]:
    """Return a time's distance from 1970, or `_MISSING`, and whether it has a zone."""
    if isinstance(time, str):
        time = _parse(time)
    if isinstance(time, dt.datetime) and time == time:  # pandas' NaT is a datetime too.
        has_zone = time.utcoffset() is not None
        since = dt.datetime.__sub__(time, _UTC_EPOCH if has_zone else _EPOCH)  # Not pandas' own.
        return since // MICROSECOND, has_zone
    if isinstance(time, np.datetime64):
        return int(time.astype("datetime64[us]").view(np.int64)), False
    if is_null(time):
        return _MISSING, False
    if isinstance(time, dt.date):
        return (time - _EPOCH.date()) // MICROSECOND, False
    raise _NotTimesError(f"step has {time!r:.80}, which is not a time.", Remedy.TIMESTAMPS)


def _parse(text: str) -> dt.datetime | None:
    """Parse ISO 8601, or the form that ends in " UTC". An empty text is a missing time."""
    trimmed = text.strip().replace(" UTC", "Z")
    if not trimmed:
        return None
    try:
        if _ISO_DATE.match(trimmed):
            return dt.datetime.fromisoformat(trimmed)
    except ValueError:
        pass
    raise _NotTimesError(f"step has {text!r:.80}, which is not an ISO time.", Remedy.TIMESTAMPS)


def _unreadable(*sentences: str | Remedy) -> Unreadable:
    return Unreadable(lambda argument: InputError(*sentences))
