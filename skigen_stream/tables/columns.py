"""Says which columns feed which argument of `update`, and finds them in a header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..errors import InputError, Remedy, warn
from ..inputs.column import side_by_side
from ..inputs.containers import to_column
from ..kernels.arrays import ArrayLike

Name: TypeAlias = str | int
Names: TypeAlias = Name | Sequence[Name]
Columns: TypeAlias = Names | Mapping[str, "Columns"]

# A table's column names. Those of a data frame need not be text.
Header: TypeAlias = Sequence[Hashable]

_MAX_NAMES_SHOWN = 60


class Wanted(NamedTuple):
    """The columns that a source must have, and those to read only if it has them."""

    required: Sequence[Name]
    optional: Sequence[Name] = ()

    def positions(self, header: Header) -> dict[Name, int]:
        """Return the position in `header` of each column that is to be read."""
        known = known_names(header)
        present = [name for name in self.optional if normalized(name) in known]
        return find_columns([*self.required, *present], header)


class ArgumentColumns(NamedTuple):
    """The columns of one argument of `update`, or of one entry if the argument is a dict."""

    argument: str
    keys: tuple[str, ...]  # The path to the entry, through nested dicts of models and heads.
    names: list[Name]


class ColumnNames(NamedTuple):
    """The columns of each argument of `update`, or a dict of them by model or head."""

    y_true: Columns
    y_pred: Columns | None = None
    y_score: Columns | None = None
    sample_weight: Columns | None = None
    groups: Names | None = None
    step: Name | None = None
    units: Name | None = None
    per: Name | None = None
    scale: Names | None = None

    def entries(self) -> Iterator[ArgumentColumns]:
        """Yield the columns of each argument that has some, with dicts flattened."""
        for argument, names in self._asdict().items():
            if names is not None:
                yield from _flatten(argument, (), names)

    def distinct(self) -> list[Name]:
        """Return the name of every column once, in order of first use."""
        return list(dict.fromkeys(name for entry in self.entries() for name in entry.names))

    def ids(self) -> list[Name]:
        """Return the columns of keys, such as groups, by their names in the files."""
        return [
            getattr(name, "plain", name)
            for entry in self.entries()
            if entry.argument in ("groups", "units", "per")
            for name in entry.names
        ]

    def combine(self, argument: str, columns: Mapping[Name, ArrayLike]) -> ArrayLike:
        """Combine one argument's columns into the value that `update` takes."""
        if argument == "groups" and isinstance(self.groups, list | tuple):
            return {str(name): column for name, column in columns.items()}
        if len(columns) == 1:
            return next(iter(columns.values()))
        converted = [to_column(column, f"Column {name!r}") for name, column in columns.items()]
        table = side_by_side(converted)
        return table.filled() if table.names is None else np.asarray(table.objects())


def _flatten(argument: str, keys: tuple[str, ...], names: object) -> Iterator[ArgumentColumns]:
    """Yield an entry for each name or list of names in what the user passed for `argument`."""
    if isinstance(names, Mapping) and names and argument not in ("groups", "step", "units"):
        for key, inner_names in names.items():
            yield from _flatten(argument, (*keys, key), inner_names)
        return
    items = names if isinstance(names, list | tuple) else [names]
    valid_names = [item for item in items if isinstance(item, str | int)]
    if not items or len(valid_names) < len(items):
        raise InputError(f"{argument} is {names!r:.60}. Pass a column's name, or a list of names.")
    yield ArgumentColumns(argument, keys, valid_names)


def normalized(name: object) -> str:
    """Return a name in a form that ignores letter case, and spaces against underscores."""
    words = unicodedata.normalize("NFC", str(name)).replace("_", " ").casefold().split()
    return " ".join(words)


def known_names(header: Header) -> set[str]:
    """Return the header's normalized names, plus name.1, name.2 and so on for repeated ones."""
    counts = Counter(map(normalized, header))
    repeats = {f"{name}.{repeat}" for name, count in counts.items() for repeat in range(1, count)}
    return set(counts) | repeats


def _is_number(cell: object) -> bool:
    return bool(re.fullmatch(r"\s*[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?\s*", str(cell)))


def are_numbers(cells: Sequence[object]) -> bool:
    """Return whether some cells are filled, and all of those look like numbers."""
    filled = [cell for cell in cells if str(cell).strip()]
    return bool(filled) and all(map(_is_number, filled))


def find_columns(wanted: Sequence[Name], header: Header) -> dict[Name, int]:
    """Return the position of each wanted column, preferring an exact match to a loose one."""
    exact: dict[Hashable, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for position, heading in enumerate(header):
        exact.setdefault(heading, []).append(position)
        loose.setdefault(normalized(heading), []).append(position)

    found = {}
    for name in wanted:
        matches = exact.get(name) or loose.get(normalized(name)) or _find_repeat(name, loose)
        if not matches:
            raise _no_such_column(name, header)
        if len(matches) > 1:
            warn(
                f"{len(matches)} columns are named {name!r}, and the first is read. "
                f"The second is {name}.1."
            )
        found[name] = matches[0]
    return found


def _find_repeat(name: Name, positions: Mapping[str, list[int]]) -> list[int]:
    """Look up "x.1" as the second column named x, as in pandas. Return one position or none."""
    match = re.fullmatch(r"(.+)\.([1-9]\d*)", str(name))
    if match is None:
        return []
    stem, repeat = normalized(match[1]), int(match[2])
    return positions.get(stem, [])[repeat : repeat + 1]


def _no_such_column(name: Name, header: Header) -> InputError:
    listed = ", ".join(f"{heading!r:.60}" for heading in header[:_MAX_NAMES_SHOWN])
    if len(header) > _MAX_NAMES_SHOWN:
        listed += ", ..."
    problem = f"There is no column {name!r}. The columns are {listed or 'none'}."
    header_may_be_data = isinstance(name, str) and (name.isdigit() or are_numbers(header))
    if header_may_be_data:
        return InputError(problem, Remedy.NO_HEADER)
    return InputError(problem)
