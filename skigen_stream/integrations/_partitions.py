"""Serves the cluster engines: it turns partitions into states, and merges those into one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import attrs

from ..accumulator import Accumulator, blank_copy, from_bytes
from ..errors import InputError, MergeError
from ..tables.columns import ColumnNames, Name, find_columns
from ..tables.feeding import feed, require_step
from ..tables.sources import Sources

A = TypeVar("A", bound=Accumulator)

# States merged by one task, and so the most that any process holds at once.
FAN_IN = 16


@attrs.frozen
class Plan(Generic[A]):
    """The metric and the column names, which travel to the workers.

    Its methods are pure, so a task that is retried counts once.
    """

    template: A = attrs.field(converter=blank_copy)
    names: ColumnNames

    def __attrs_post_init__(self) -> None:
        require_step(self.template, self.names)

    def columns_among(self, present: Iterable[Any]) -> list[Any]:
        """Return those of the data's column labels that the metric reads, each once."""
        header = list(present)
        positions: dict[Name, int] = find_columns(self.names.distinct(), header)
        return list(dict.fromkeys(header[position] for position in positions.values()))

    def state_of(self, partition: Any) -> bytes:
        """Return the saved state of the partition's rows."""
        return feed(self.template, Sources(partition), self.names)[0].to_bytes()

    def total_of(self, states: Iterable[bytes]) -> A:
        """Return a new accumulator with the rows of all the saved states."""
        total = blank_copy(self.template)
        for state in states:
            total.merge(from_bytes(state))
        return total

    def merged(self, states: Iterable[bytes]) -> bytes:
        """Merge saved states into one saved state."""
        return self.total_of(states).to_bytes()


@contextmanager
def unwrapping_our_errors() -> Iterator[None]:
    """Raise a worker's `InputError` or `MergeError` as itself, where engines give only its text."""
    try:
        yield
    except Exception as error:
        chain = f"{error.__cause__}\n{error}"
        matches = re.findall(r"skigen_stream\.errors\.(InputError|MergeError): (.*)", chain)
        if not matches:
            raise
        class_name, message = matches[-1]
        error_class = InputError if class_name == "InputError" else MergeError
        raise error_class(message) from error
