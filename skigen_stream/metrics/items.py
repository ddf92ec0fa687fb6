"""The family of metrics that are the mean of a value for each image, user, series or query."""

from typing import Any, ClassVar

import attrs
import numpy as np

from ..errors import InputError, Remedy
from ..inputs.rows import Schema
from ..kernels.arrays import Floats
from ..results.summary import Summary
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..state.plan import MetricPlan
from ..statistics.base import Statistic
from ..statistics.items import FinishedItems, Items, OpenItems
from ..statistics.undo import NO_UNDO
from .base import LOOSE_BOUND, Metric, any_in_slot, loose_note

# What is summed over items. The first three are weighted.
_WEIGHT, _VALUE, _SLACK, _ITEMS, _LEFT_OUT, _FILLED_IN = _FIELDS = range(6)

MAX_ITEMS = 10_000_000


def max_items_setting() -> Any:
    return setting(default=MAX_ITEMS, check=checks.whole_number(1, 2**28))


@with_settings
class ItemMetric(Metric):
    """max_items: with `per=`, more items than this are refused."""

    max_items: int = max_items_setting()

    _warns_of_left_out: ClassVar[bool] = True
    _undefined_when = "no item has a value, or one is infinite"

    @property
    def _item_needs(self) -> tuple[Statistic, ...]:
        raise NotImplementedError

    def _of_items(self, items: Summary) -> Values:
        """From a summary with a slot for each item. NaN leaves an item out."""
        raise NotImplementedError

    def _item_weights(self, items: Items) -> Floats:
        raise NotImplementedError

    @property
    def _may_refuse_items(self) -> bool:
        return False

    @property
    def needs(self) -> tuple[Statistic, ...]:
        inner = self._item_needs
        finished = FinishedItems(
            inner, self._fields, len(_FIELDS), self._has_many_values, self._may_refuse_items
        )
        return finished, OpenItems(inner, self.max_items)

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        if axes.by_item:
            raise InputError(f"{self.name} is a mean over items already. Leave out Averaged.")
        (own,) = super()._plan(attrs.evolve(axes, by_item=True))
        return [own._replace(reader=attrs.evolve(own.reader, by_item=True))]

    def _fields(self, items: Items) -> Floats:
        values = self._of_items(Summary(items.schema, items.counts, items.statistics))
        data = values.data.reshape(len(items.counts), -1)
        present = np.ones(data.shape, bool) if values.present is None else values.present
        counts = present & ~np.isnan(data)
        weights = np.where(counts, self._item_weights(items)[:, None], 0.0)
        fields = np.zeros((*data.shape, len(_FIELDS)))
        fields[..., _WEIGHT], fields[..., _VALUE] = weights, np.where(counts, weights * data, 0.0)
        if values.bounds is not None:
            low, high = (own.reshape(data.shape) for own in values.bounds())
            fields[..., _SLACK] = np.where(
                counts, weights * np.maximum(high - data, data - low), 0.0
            )
        fields[..., _ITEMS], fields[..., _LEFT_OUT] = present, present & ~counts
        for note in values.notes:
            if Remedy.ZERO_DIVISION in note.advice:
                fields[:, 0, _FILLED_IN] += note.where & (counts == present).all(axis=1)
        if values.names is None:
            return fields
        columns = self._positions(items.schema, values.names)
        by_column = np.zeros((len(fields), max(columns) + 1, len(_FIELDS)))
        by_column[:, columns] = fields
        return by_column

    def _positions(self, schema: Schema, names: list[Any]) -> list[int]:
        known = schema.classes if schema.n_classes else self._value_names(schema) or []
        positions = {name: at for at, name in enumerate(known)}
        return [positions[name] for name in names]

    def _finished(self, summary: Summary) -> Summary:
        finished, still_open = summary.statistics
        finished = finished.copied(summary.schema)
        finished.add_items(still_open.items(), NO_UNDO)
        n_items = finished.field(_ITEMS).max(axis=1).astype(np.int64)
        return attrs.evolve(summary, counts=n_items, statistics=(finished,))

    def _sums(self, summary: Summary) -> list[Floats]:
        """The fields that each value has, in the shape of the values."""
        (finished,), names = summary.statistics, self._value_names(summary.schema)
        columns = 0 if names is None else self._positions(summary.schema, names)
        return [finished.field(at)[:, columns] for at in _FIELDS[:-1]]

    def _share_of_rows(self, summary: Summary) -> Floats:
        *_, n_items, n_left_out = self._sums(summary)
        return np.asarray(((n_items - n_left_out).T / summary.counts).T)

    def _evaluate(self, summary: Summary) -> Values:
        (finished,), names = summary.statistics, self._value_names(summary.schema)
        weight, total, slack, n_items, n_left_out = self._sums(summary)
        mean, slack = total / weight, slack / weight
        values = Values(mean, names, None if names is None else n_items > 0)
        values.bounds = lambda: (mean - slack, mean + slack)
        is_undefined = ~np.isfinite(mean) & (n_items > 0)
        values.notes.append(
            Note(any_in_slot(is_undefined), f"is not a finite number: {self._undefined_when}")
        )
        if self._warns_of_left_out:
            some = f"{n_left_out.sum():,.0f} of {n_items.sum():,.0f} items"
            text = f"leaves out {some}, whose value is undefined"
            values.notes.append(Note(any_in_slot(n_left_out > 0), text))
        n_filled = finished.field(_FILLED_IN).sum(axis=1)
        text = f"has a zero denominator in {n_filled.sum():,.0f} items, and fills in a default"
        values.notes.append(Note(n_filled > 0, text, advice=(Remedy.ZERO_DIVISION,)))
        values.notes.append(loose_note(slack > LOOSE_BOUND * np.maximum(np.abs(mean), 1.0)))
        return values
