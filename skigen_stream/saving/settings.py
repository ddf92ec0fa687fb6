"""Declaring settings, and checking them at construction."""

import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar, cast, dataclass_transform

import attrs
import numpy as np

from ..errors import InputError
from ..inputs.vocabulary import Label
from .help import list_settings

T = TypeVar("T")

# Returns the value in its plain form, or fails a `require` with what it should have been.
Check: TypeAlias = Callable[[Any], Any]


def setting(
    *,
    check: Check | None = None,
    default: Any = attrs.NOTHING,
    kw_only: bool = True,
    alias: str | None = None,
    may_differ: bool = False,
) -> Any:
    """Declares a setting of a class that is decorated `with_settings`.

    Args:
        check: returns the value as it is to be kept, or raises. Saved state holds numbers,
            strings, bools, None, and tuples of them; by default, any of those will do.
        default: without one, the setting must be given.
        kw_only: False lets it be given by position too.
        alias: the keyword, if it is not the attribute's name.
        may_differ: between two accumulators that are merged.
    """

    def convert(value: Any, field: "attrs.Attribute[Any]") -> Any:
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
    made: Any = attrs.frozen(cls, eq=False, repr=False, slots=False, match_args=False)
    # attrs would show what the converters take, which is anything.
    made.__init__.__annotations__ |= {own.alias: own.type for own in attrs.fields(made)}
    made.__init__.__doc__ = None
    list_settings(made)
    return cast(type[T], made)


def checked(name: str, value: Any, check: Check) -> Any:
    try:
        return check(value.item() if isinstance(value, np.generic) else value)
    except _WrongSettingError as wanted:
        raise InputError(f"{name} is {value!r:.80}. It must be {wanted}.") from None


class _WrongSettingError(Exception):
    pass


def require(condition: object, wanted: str) -> None:
    if not condition:
        raise _WrongSettingError(wanted)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_plain, items(value)))
    require(isinstance(value, int | float | str | None), "a number, string, bool, None or list")
    return value


def flag(value: Any) -> bool:
    require(isinstance(value, bool), "True or False")
    return bool(value)


def text(value: Any) -> str:
    require(isinstance(value, str) and value, "a string that is not empty")
    return str(value)


def one_of(*choices: str | None) -> Check:
    def check(value: Any) -> Any:
        known = isinstance(value, str | None) and value in choices
        require(known, "one of " + ", ".join(map(repr, choices)))
        return value

    return check


def whole_number(lowest: int, highest: int = 2**62) -> Check:
    def check(value: Any) -> int:
        wanted = f"a whole number from {lowest}" + (f" to {highest:,}" if highest < 2**62 else "")
        require(type(value) is int and lowest <= value <= highest, wanted)
        return int(value)

    return check


def number(wanted: str = "a number", test: Callable[[float], bool] = math.isfinite) -> Check:
    def check(value: Any) -> float:
        require(isinstance(value, numbers.Real) and test(float(value)), wanted)
        return float(value)

    return check


def allowing(check: Check, *exceptions: str | None) -> Check:
    """`check`, or else one of a few special values."""

    def either(value: Any) -> Any:
        if isinstance(value, str | None) and value in exceptions:
            return value
        try:
            return check(value)
        except _WrongSettingError as wanted:
            raise _WrongSettingError(", ".join(map(repr, exceptions)) + f" or {wanted}") from None

    return either


def label(value: Any) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        return str.__str__(value)
    whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    require(whole and abs(value) < 2**63, "made of labels: strings, whole numbers or bools")
    return int(value)


def items(value: Any) -> list[Any]:
    ordered = isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset)
    require(ordered, "a list")
    return list(value.tolist() if hasattr(value, "tolist") else value)


def label_list(value: Any) -> tuple[Label, ...]:
    labels = tuple(map(label, items(value)))
    require(labels and len(set(labels)) == len(labels), "a list of distinct labels")
    require(len(set(map(type, labels))) == 1, "all strings or all numbers")
    return labels


fraction = number("a number from 0 to 1", lambda value: 0 <= value <= 1)
non_negative = number("a finite number, 0 or more", lambda value: 0 <= value < math.inf)
confidence_level = number("a number between 0 and 1, such as 0.95", lambda value: 0 < value < 1)
zero_division = allowing(number("0, 1 or NaN", lambda v: v in (0, 1) or math.isnan(v)), "warn")
