"""Arguments that are dicts: which part of a batch belongs to one head, or to one model."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from ..errors import InputError
from .batch import SCORED, Batch
from .selection import Selection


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
        for argument in (*SCORED, "sample_weight", "mask", "per", "scale"):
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


class Model(Source):
    def _picked(self, batch: Batch) -> dict[str, Any] | None:
        # The first argument holds the models' own values for a metric such as `Mean`.
        has_values = isinstance(batch.y_true, Mapping) and (
            batch.y_true.keys() == self.keys or batch.y_pred is batch.y_score is None
        )
        split = [
            argument
            for argument in SCORED[not has_values :]
            if isinstance(own := getattr(batch, argument), Mapping)
            or (own is not None and not has_values)
        ]
        for argument in split or ["y_pred" if batch.y_pred is not None else "y_true"]:
            given = getattr(batch, argument)
            if not isinstance(given, Mapping) or given.keys() != self.keys:
                has = sorted(map(str, given)) if isinstance(given, Mapping) else "no models"
                raise InputError(
                    f"{argument} has {has!s:.200}. Pass the predictions as a dict with just the "
                    f"keys {sorted(self.keys)!r:.200}."
                )
        return {argument: getattr(batch, argument)[self.key] for argument in split}

    def __str__(self) -> str:
        return f"Model {self.key!r:.80}:"


def require_same_rows(batch: Batch, metric: Hashable, selection: Selection | None) -> None:
    """For each model in turn. `metric` stands for what they have in common."""
    kept: list[Any] = (
        [0] if selection is None else [selection.n_samples, selection.source, selection.keep]
    )
    if not all(map(np.array_equal, kept, batch.converted.setdefault(metric, kept))):
        raise InputError(
            "it lacks or drops other rows than the baseline does, so they cannot be paired. Leave "
            "them out for all models, as with mask."
        )


def arrays_in(given: Any) -> Iterator[Any]:
    """The argument itself, or what its dicts hold."""
    if isinstance(given, Mapping):
        for own in given.values():
            yield from arrays_in(own)
    elif given is not None:
        yield given
