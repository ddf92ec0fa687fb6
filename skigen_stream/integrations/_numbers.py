"""Serves the adapters whose framework wants a fixed list of named numbers."""

from collections.abc import Iterator
from typing import NamedTuple

from ..accumulator import Accumulator, blank_copy
from ..composition.unwrap import plain_metrics
from ..errors import InputError
from ..kernels.arrays import ArrayLike


class Number(NamedTuple):
    """One value of a metric, as a framework logs it."""

    name: str
    value: float
    higher_is_better: bool


class Numbers:
    """The settings of a metric or a set, each of whose values is one number."""

    def __init__(self, metric: Accumulator) -> None:
        self.template = blank_copy(metric)._plain()._blank()
        self.metrics = dict(plain_metrics(self.template))
        self.is_single = len(self.metrics) == 1
        if any(plan.axes.is_sliced for plan in self.template._plans):
            raise InputError(
                "The framework passes no groups, steps or units. Leave out the wrapper."
            )
        for name, member in self.metrics.items():
            if member.higher_is_better is None:
                raise InputError(f"{name} is not a number with a better side. Leave it out.")

    def of(self, accumulator: Accumulator) -> Iterator[Number]:
        """Yield the values of an accumulator with our settings.

        An operating point counts as its value, and a skipped metric is left out.
        """
        flat = accumulator.compute_flat()
        for name, metric in self.metrics.items():
            value = flat.get(name, flat.get(f"{name}/value"))
            if value is not None:
                yield Number(name, value, bool(metric.higher_is_better))
            elif any(key.startswith(f"{name}/") for key in flat):
                raise InputError(f"{name} is not one number. Leave it out, or give it an average.")

    def of_batch(
        self, y_true: ArrayLike, y_pred: ArrayLike, weight: ArrayLike, per: ArrayLike = None
    ) -> list[Number]:
        """Return the values on one batch of a model's probabilities or predicted values."""
        # An optional metric would be skipped unless the predictions also came as `y_score`.
        has_optional = any(getattr(metric, "optional", False) for metric in self.metrics.values())
        y_score = y_pred if has_optional else None
        accumulator = blank_copy(self.template)
        accumulator.update(y_true, y_pred, y_score=y_score, sample_weight=weight, per=per)
        return list(self.of(accumulator))
