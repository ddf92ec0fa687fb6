"""What the wrappers around a metric ask for."""

import attrs

from ..inputs.parts import Model, Source


@attrs.frozen
class Axes:
    """How a metric's rows are divided among slots. A field is None where its wrapper is absent."""

    max_groups: int | None = None  # From `Grouped`.
    window: int | None = None  # The steps in a `Windowed`.
    every: int | None = None  # The microseconds in each, if it is a window of time.
    seed: int | None = None  # From `ConfidenceInterval` or `Comparison`.
    max_folds: int | None = None  # From the same, if the user has set it.
    by_item: bool = False  # Whether the metric is a mean over items.
    is_averaged: bool = False  # From `Averaged`, which then has `per=` for its own items.
    sources: tuple[Source, ...] = ()  # The heads and models that it is for, from the outermost in.

    @property
    def has_folds(self) -> bool:
        """Return whether rows are divided at random, for an interval or a test."""
        return self.seed is not None

    @property
    def is_keyed(self) -> bool:
        """Return whether rows go to a site by their group or their step."""
        return self.max_groups is not None or self.window is not None

    @property
    def is_sliced(self) -> bool:
        """Return whether it has groups, steps or folds."""
        return self.is_keyed or self.has_folds

    @property
    def has_slots(self) -> bool:
        """Return whether it needs a `SlotIndex`."""
        return self.by_item or self.is_sliced

    @property
    def is_compared(self) -> bool:
        return any(isinstance(source, Model) for source in self.sources)

    def within(self, source: Source) -> "Axes":
        """Return the axes of a metric that reads only this head's or model's part of a batch."""
        return attrs.evolve(self, sources=(*self.sources, source))
