"""What adapters share whose framework wants a fixed list of named numbers."""

from collections.abc import Iterator
from typing import NamedTuple

from ..accumulator import Accumulator, blank_copy
from ..composition.unwrap import plain_metrics
from ..errors import InputError
from ..kernels.arrays import ArrayLike


class Number(NamedTuple):
    name: str
    value: float
    higher_is_better: bool


class Numbers:
    """The settings of a metric or a set, each of whose values is one number."""

    def __init__(self, metric: Accumulator) -> None:
        self.template = blank_copy(metric)._plain()._blank()
        self.metrics = dict(plain_metrics(self.template))
        self.is_single = len(self.metrics) == 1
        if any(own.axes.is_sliced for own in self.template._plans):
            raise InputError(
                "The framework passes no groups, steps or units. Leave out the wrapper."
            )
        for name, own in self.metrics.items():
            if own.higher_is_better is None:
                raise InputError(f"{name} is not a number with a better side. Leave it out.")

    def of(self, filled: Accumulator) -> Iterator[Number]:
        """An operating point counts as its value."""
        flat = filled.compute_flat()
        for name, own in self.metrics.items():
            value = flat.get(name, flat.get(f"{name}/value"))
            if value is not None:
                yield Number(name, value, bool(own.higher_is_better))
            elif any(key.startswith(f"{name}/") for key in flat):
                raise _not_a_number(name)

    def of_batch(self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike) -> list[Number]:
        """For a model's probabilities or values."""
        has_scores = any(getattr(own, "optional", False) for own in self.metrics.values())
        scores = y_pred if has_scores else None
        filled = blank_copy(self.template)
        return list(self.of(filled.update(y_true, y_pred, y_score=scores, sample_weight=weight)))


def _not_a_number(name: str) -> InputError:
    return InputError(f"{name} is not one number. Leave it out, or give it an average.")
