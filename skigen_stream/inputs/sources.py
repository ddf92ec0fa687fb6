"""Arguments that are dicts: which part of a batch belongs to one head of a model."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from ..errors import InputError
from .batch import SCORED, Batch


@attrs.frozen
class Source:
    """One of several that share a batch."""

    key: str
    keys: frozenset[str]

    def part_of(self, batch: Batch) -> Batch | None:
        """None if it sits this batch out."""
        if self not in batch.converted:
            picked = self._picked(batch)
            batch.converted[self] = None if picked is None else attrs.evolve(batch, **picked)
        return batch.converted[self]  # type: ignore[no-any-return]

    def _picked(self, batch: Batch) -> dict[str, Any] | None:
        raise NotImplementedError


class Head(Source):
    def _picked(self, batch: Batch) -> dict[str, Any] | None:
        picked = {}
        for argument in (*SCORED, "sample_weight", "mask"):
            if isinstance(given := getattr(batch, argument), Mapping):
                if strays := given.keys() - self.keys:
                    raise InputError(
                        f"{argument} has {sorted(map(str, strays))!r:.80}, but the heads are "
                        f"{sorted(self.keys)!r:.200}. Pass only those."
                    )
                picked[argument] = given.get(self.key)
        # A truth that all heads share says nothing of which are present.
        telling = ["y_true"] if "y_true" in picked else picked.keys() & SCORED
        return None if telling and all(picked[name] is None for name in telling) else picked

    def __str__(self) -> str:
        return f"Head {self.key!r:.80}:"


def arrays_in(given: Any) -> Iterator[Any]:
    """The argument itself, or what its dicts hold."""
    if isinstance(given, Mapping):
        for own in given.values():
            yield from arrays_in(own)
    elif given is not None:
        yield given
