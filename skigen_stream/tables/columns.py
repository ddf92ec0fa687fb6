"""Which columns play which part, and finding them in a header."""

import codecs
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np

from ..errors import InputError, Remedy, warn
from ..inputs.column import side_by_side
from ..inputs.containers import to_column

Name: TypeAlias = str | int
Names: TypeAlias = Name | Sequence[Name]
Columns: TypeAlias = Names | Mapping[str, "Columns"]


class Wanted(NamedTuple):
    """The columns that a source must have, and those to read if it has them."""

    required: Sequence[Name]
    optional: Sequence[Name] = ()

    def positions(self, present: Sequence[Any]) -> dict[Name, int]:
        known = known_names(present)
        return find_columns(
            [*self.required, *(n for n in self.optional if folded(n) in known)], present
        )


class Part(NamedTuple):
    """The columns of one argument of `update`, or of one entry of it."""

    argument: str
    keys: tuple[str, ...]
    names: list[Name]


class ColumnNames(NamedTuple):
    """For each argument of `update`, its columns; or a dict of those, by model or head."""

    y_true: Columns
    y_pred: Columns | None = None
    y_score: Columns | None = None
    sample_weight: Columns | None = None
    groups: Names | None = None
    step: Name | None = None
    units: Name | None = None
    per: Name | None = None
    scale: Names | None = None

    def parts(self) -> Iterator[Part]:
        for argument, names in self._asdict().items():
            if names is not None:
                yield from _parts(argument, (), names)

    def given(self) -> Iterator[tuple[str, list[Name]]]:
        return ((part.argument, part.names) for part in self.parts())

    def distinct(self) -> list[Name]:
        return list(dict.fromkeys(name for _, names in self.given() for name in names))

    def joined(self, argument: str, columns: Mapping[Name, Any]) -> Any:
        """One argument's columns, in the form that `update` takes."""
        if argument == "groups" and isinstance(self.groups, list | tuple):
            return {str(name): column for name, column in columns.items()}
        if len(columns) == 1:
            return next(iter(columns.values()))
        table = side_by_side(
            [to_column(column, f"Column {name!r}") for name, column in columns.items()]
        )
        return table.filled() if table.names is None else np.asarray(table.objects())


def _parts(argument: str, keys: tuple[str, ...], names: Any) -> Iterator[Part]:
    listed = list(names) if isinstance(names, list | tuple) else [names]
    if isinstance(names, Mapping) and names and argument not in ("groups", "step", "units"):
        for key, own in names.items():
            yield from _parts(argument, (*keys, key), own)
    elif listed and all(isinstance(name, str | int) for name in listed):
        yield Part(argument, keys, listed)
    else:
        raise InputError(f"{argument} is {names!r:.60}. Pass a column's name, or a list of names.")


def _with_tab_spelled_out(delimiter: str | None) -> str | None:
    return "\t" if delimiter in ("\\t", "tab") else delimiter


@attrs.frozen
class TextOptions:
    encoding: str = "utf-8"
    delimiter: str | None = attrs.field(default=None, converter=_with_tab_spelled_out)
    decimal: str | None = None
    text_labels: bool = False
    quoting: str = "double"
    header: bool | None = None
    sheet: str | None = None
    is_paired_by_position: bool = False  # Then a row that goes unseen shifts all below it.

    def __attrs_post_init__(self) -> None:
        if self.quoting not in ("double", "backslash", "none"):
            raise InputError(f"quoting is {self.quoting!r}. It must be double, backslash or none.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal is {self.decimal!r}. It must be "." or ",".')
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"delimiter is {self.delimiter!r}. It must be one character.")
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError:
            raise InputError(
                f"encoding is {self.encoding!r}. Use a name such as cp1252 or utf-16."
            ) from None


def folded(name: Any) -> str:
    """A header as it is compared: letter case, and spaces against underscores, do not count."""
    words = unicodedata.normalize("NFC", str(name)).replace("_", " ").casefold().split()
    return " ".join(words)


def known_names(header: Sequence[Any]) -> set[str]:
    """Folded, and with those by which repeated ones are known, such as name.1."""
    counts = Counter(map(folded, header))
    return {*counts, *(f"{name}.{at}" for name, count in counts.items() for at in range(1, count))}


def is_number(cell: Any) -> bool:
    return bool(re.fullmatch(r"\s*[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?\s*", str(cell)))


def is_of_numbers(cells: Sequence[Any]) -> bool:
    filled = [cell for cell in cells if str(cell).strip()]
    return bool(filled) and all(map(is_number, filled))


def find_columns(wanted: Sequence[Name], present: Sequence[Any]) -> dict[Name, int]:
    """The position of each wanted column. An exact match comes before a loose one."""
    positions: dict[Any, list[int]] = {}
    for at, name in enumerate(present):
        for key in (name, (folded(name),)):
            positions.setdefault(key, []).append(at)
    found = {}
    for name in wanted:
        matches = positions.get(name) or positions.get((folded(name),), [])
        if not matches and (
            repeat := re.fullmatch(r"(.+)\.([1-9]\d*)", str(name))
        ):  # As in pandas.
            matches = positions.get((folded(repeat[1]),), [])[int(repeat[2]) :][:1]
        if not matches:
            listed = ", ".join(f"{own!r:.60}" for own in present[:60]) + ", ..." * (
                len(present) > 60
            )
            is_data = isinstance(name, str) and (name.isdigit() or is_of_numbers(present))
            raise InputError(
                f"There is no column {name!r}. The columns are {listed or 'none'}.",
                *[Remedy.NO_HEADER] * is_data,
            )
        if len(matches) > 1:
            warn(
                f"{len(matches)} columns are named {name!r}, and the first is read. "
                f"The second is {name}.1."
            )
        found[name] = matches[0]
    return found
