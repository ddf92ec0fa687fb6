"""What the cluster engines share: partitions to states, and states to one."""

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
    """Travels to the workers. Its methods are pure, so a task that is retried counts once."""

    template: A = attrs.field(converter=blank_copy)
    names: ColumnNames

    def __attrs_post_init__(self) -> None:
        require_step(self.template, self.names)

    def columns_among(self, present: Iterable[Any]) -> list[Any]:
        header = list(present)
        found: dict[Name, int] = find_columns(self.names.distinct(), header)
        return list(dict.fromkeys(header[at] for at in found.values()))

    def state_of(self, partition: Any) -> bytes:
        return feed(self.template, Sources(partition), self.names)[0].to_bytes()

    def total_of(self, states: Iterable[bytes]) -> A:
        total = blank_copy(self.template)
        for state in states:
            total.merge(from_bytes(state))
        return total

    def merged(self, states: Iterable[bytes]) -> bytes:
        return self.total_of(states).to_bytes()


@contextmanager
def unwrapping_our_errors() -> Iterator[None]:
    """Engines hand back a worker's exception as the text of its traceback."""
    try:
        yield
    except Exception as error:
        chain = f"{error.__cause__}\n{error}"
        found = re.findall(r"skigen_stream\.errors\.(InputError|MergeError): (.*)", chain)
        if not found:
            raise
        kind, message = found[-1]
        raise (InputError if kind == "InputError" else MergeError)(message) from error
