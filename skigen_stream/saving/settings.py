"""Declares settings, and checks their values when an accumulator is made."""

import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeAlias, TypeVar, cast, dataclass_transform

import attrs
import numpy as np

from ..description import UnstatedFlag
from ..errors import InputError
from ..inputs.vocabulary import Label
from .help import list_settings

T = TypeVar("T")

# Returns the value in its plain form, or fails a `require` with what it should have been.
Check: TypeAlias = Callable[[Any], Any]


def setting(
    *,
    check: Check | None = None,
    default: object = attrs.NOTHING,
    kw_only: bool = True,
    alias: str | None = None,
    may_differ: bool = False,
) -> Any:
    """Declare a setting of a class that is decorated `with_settings`.

    Args:
        check: returns the value as it is to be kept, or raises. Saved state holds numbers,
            strings, bools, None, and tuples of them; by default, any of those will do.
        default: without one, the setting must be given.
        kw_only: False lets it be given by position too.
        alias: the keyword, if it is not the attribute's name.
        may_differ: between two accumulators that are merged.
    """

    def convert(value: object, field: "attrs.Attribute[object]") -> object:
        return checked(field.alias or field.name, value, check or _plain)

    converter = attrs.Converter(convert, takes_field=True)
    return attrs.field(
        default=default,
        kw_only=kw_only,
        converter=converter,
        alias=alias,
        metadata={"may_differ": may_differ},
    )


@dataclass_transform(
    eq_default=False, kw_only_default=True, frozen_default=True, field_specifiers=(setting,)
)
def with_settings(cls: type[T]) -> type[T]:
    """Make annotated attributes settings: read-only, saved, and compared in merges."""
    frozen = attrs.frozen(cls, eq=False, repr=False, slots=False, match_args=False)
    # attrs would show what the converters take, which is anything.
    fields = attrs.fields(cast(type[attrs.AttrsInstance], frozen))
    frozen.__init__.__annotations__ |= {field.alias: field.type for field in fields}
    frozen.__init__.__doc__ = None
    list_settings(frozen)
    return frozen


def checked(name: str, value: object, check: Check) -> Any:
    """Return the value as `check` keeps it, or raise an `InputError` that names the setting."""
    # A timedelta64 of months or nanoseconds would turn into a bare number.
    is_scalar = isinstance(value, np.generic) and not isinstance(value, np.timedelta64)
    try:
        return check(cast(np.generic, value).item() if is_scalar else value)
    except _WrongSettingError as wanted:
        raise InputError(f"{name} is {value!r:.80}. It must be {wanted}.") from None


class _WrongSettingError(Exception):
    """Its message says what the value should have been. `checked` adds the name."""


def require(condition: object, wanted: str) -> None:
    """Within a check, refuse the value unless `condition` holds. `wanted` ends "It must be"."""
    if not condition:
        refuse(wanted)


def refuse(wanted: str) -> NoReturn:
    """Within a check, refuse the value. `wanted` ends "It must be"."""
    raise _WrongSettingError(wanted)


def _plain(value: object) -> object:
    """Accept any value that saved state can hold, and turn lists into tuples."""
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_plain, items(value)))
    require(isinstance(value, int | float | str | None), "a number, string, bool, None or list")
    return value


def flag(value: object) -> bool:
    """Accept True or False."""
    require(isinstance(value, bool), "True or False")
    return bool(value)


def flag_or_unstated(value: object) -> bool | UnstatedFlag:
    """Accept True, False, or the default that stands for neither having been passed."""
    return value if isinstance(value, UnstatedFlag) else flag(value)


def text(value: object) -> str:
    """Accept a string that is not empty."""
    require(isinstance(value, str) and value, "a string that is not empty")
    return str(value)


def one_of(*choices: str | None) -> Check:
    """Return a check that accepts only these values."""

    def check(value: object) -> object:
        is_known = isinstance(value, str | None) and value in choices
        require(is_known, "one of " + ", ".join(map(repr, choices)))
        return value

    return check


def whole_number(lowest: int, highest: int = 2**62) -> Check:
    """Return a check that accepts an integer in this range, ends included."""

    def check(value: Any) -> int:
        wanted = f"a whole number from {lowest}"
        if highest < 2**62:
            wanted += f" to {highest:,}"
        require(type(value) is int and lowest <= value <= highest, wanted)
        return int(value)

    return check


def number(wanted: str = "a number", test: Callable[[float], bool] = math.isfinite) -> Check:
    """Return a check that accepts a real number which passes `test`, as a float."""

    def check(value: Any) -> float:
        require(isinstance(value, numbers.Real) and test(float(value)), wanted)
        return float(value)

    return check


def allowing(check: Check, *exceptions: str | None) -> Check:
    """Return a check that accepts a few special values, and whatever `check` does."""

    def either(value: object) -> object:
        if isinstance(value, str | None) and value in exceptions:
            return value
        try:
            return check(value)
        except _WrongSettingError as wanted:
            raise _WrongSettingError(", ".join(map(repr, exceptions)) + f" or {wanted}") from None

    return either


def label(value: Any) -> Label:
    """Accept a class's label, as a string or an integer."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        return str.__str__(value)  # A plain string, even from a subclass such as an enum.
    is_whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    require(is_whole and abs(value) < 2**63, "made of labels: strings, whole numbers or bools")
    return int(value)


def items(value: Any) -> list[Any]:
    """Accept an ordered collection, as a list."""
    is_text_or_set = isinstance(value, str | bytes | set | frozenset)
    require(isinstance(value, Iterable) and not is_text_or_set, "a list")
    return list(value.tolist() if hasattr(value, "tolist") else value)


def label_list(value: object) -> tuple[Label, ...]:
    """Accept distinct labels of one type, as a tuple."""
    labels = tuple(map(label, items(value)))
    require(labels and len(set(labels)) == len(labels), "a list of distinct labels")
    require(len(set(map(type, labels))) == 1, "all strings or all numbers")
    return labels


fraction = number("a number from 0 to 1", lambda value: 0 <= value <= 1)
non_negative = number("a finite number, 0 or more", lambda value: 0 <= value < math.inf)
confidence_level = number("a number between 0 and 1, such as 0.95", lambda value: 0 < value < 1)
zero_division = allowing(
    number("0, 1 or NaN", lambda value: value in (0, 1) or math.isnan(value)), "warn"
)
