"""What wrappers ask of a stream, and how the stream has answered."""

import attrs

from ..errors import InputError
from ..inputs.parts import Model, Source


@attrs.frozen
class Axes:
    """What the wrappers around a metric ask for. None where there is no such wrapper."""

    max_groups: int | None = None
    window: int | None = None
    seed: int | None = None
    max_folds: int | None = None  # If the user has set it.
    by_item: bool = False
    sources: tuple[Source, ...] = ()  # From the outermost in.

    @property
    def has_slots(self) -> bool:
        return self.by_item or self.is_sliced

    @property
    def is_sliced(self) -> bool:
        return not self.max_groups is self.window is self.seed is None

    @property
    def is_compared(self) -> bool:
        return any(isinstance(source, Model) for source in self.sources)

    def within(self, source: Source) -> "Axes":
        return attrs.evolve(self, sources=(*self.sources, source))


@attrs.frozen
class StreamUsage:
    """How the stream has gone. Each is None until an update has shown it."""

    group_names: tuple[str, ...] | None = None  # Empty for a single, unnamed column.
    steps_given: bool | None = None
    units_given: bool | None = None
    latest_step: int | None = None
    per_given: bool | None = None

    def joined(self, other: "StreamUsage") -> "StreamUsage":
        if len({frozenset(n) for n in (self.group_names, other.group_names) if n is not None}) > 1:
            ours, theirs = (
                list(n) if n else "one column" for n in (self.group_names, other.group_names)
            )
            raise InputError(f"groups was {ours} and is now {theirs}. Keep the same columns.")
        for argument, given in (
            ("step", {self.steps_given, other.steps_given}),
            ("units", {self.units_given, other.units_given}),
            ("per", {self.per_given, other.per_given}),
        ):
            if given >= {True, False}:
                raise InputError(f"Only some updates had {argument}=. Pass it always, or never.")
        steps = [step for step in (self.latest_step, other.latest_step) if step is not None]
        return StreamUsage(
            other.group_names if self.group_names is None else self.group_names,
            other.steps_given if self.steps_given is None else self.steps_given,
            other.units_given if self.units_given is None else self.units_given,
            max(steps, default=None),
            other.per_given if self.per_given is None else self.per_given,
        )
