"""The family of metrics that are the mean of a value for each image, user, series or query."""

from typing import Any, ClassVar, NamedTuple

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


class _ItemSums(NamedTuple):
    """What is summed over items. The order is that of the fields in saved state."""

    weight: Floats  # Of the items that have a value.
    value: Floats  # Weighted.
    slack: Floats  # How far the value may be off, as it comes from bins. Weighted.
    n_items: Floats
    n_left_out: Floats  # Items whose value is undefined.
    n_filled_in: Floats  # Items whose value has a default in it, for a zero denominator.


_N_FIELDS = len(_ItemSums._fields)
_N_ITEMS, _N_FILLED_IN = map(_ItemSums._fields.index, ("n_items", "n_filled_in"))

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
        """Return the statistics that it keeps for each item."""
        raise NotImplementedError

    def _of_items(self, items: Summary) -> Values:
        """Return each item's value, from a summary with a slot for each. NaN leaves one out."""
        raise NotImplementedError

    def _item_weights(self, items: Items) -> Floats:
        """Return the weight of each item in the mean."""
        raise NotImplementedError

    @property
    def _may_refuse_items(self) -> bool:
        return False

    @property
    def needs(self) -> tuple[Statistic, ...]:
        item_needs = self._item_needs
        finished = FinishedItems(
            item_needs, self._fields_of, _N_FIELDS, self._has_many_values, self._may_refuse_items
        )
        return finished, OpenItems(item_needs, self.max_items)

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        if axes.by_item:
            raise InputError(f"{self.name} is a mean over items already. Leave out Averaged.")
        (plan,) = super()._plan(attrs.evolve(axes, by_item=True))
        return [plan._replace(reader=attrs.evolve(plan.reader, by_item=True))]

    def _fields_of(self, items: Items) -> Floats:
        """Return what each item adds to the sums, as an array of (item, column, field)."""
        values = self._of_items(Summary(items.schema, items.counts, items.statistics))
        data = values.data.reshape(len(items.counts), -1)
        is_present = np.ones(data.shape, bool) if values.present is None else values.present
        has_value = is_present & ~np.isnan(data)
        weight = np.where(has_value, self._item_weights(items)[:, None], 0.0)
        slack = np.zeros(data.shape)
        if values.bounds is not None:
            low, high = (bound.reshape(data.shape) for bound in values.bounds())
            slack = np.where(has_value, weight * np.maximum(high - data, data - low), 0.0)
        n_filled_in = np.zeros(data.shape)  # An item counts once, so in its first column.
        for note in values.notes:
            if Remedy.ZERO_DIVISION in note.advice and data.size:
                n_filled_in[:, 0] += note.where & (has_value == is_present).all(axis=1)
        sums = _ItemSums(
            weight=weight,
            value=np.where(has_value, weight * data, 0.0),
            slack=slack,
            n_items=is_present.astype(np.float64),
            n_left_out=(is_present & ~has_value).astype(np.float64),
            n_filled_in=n_filled_in,
        )
        fields = np.stack(sums).transpose(1, 2, 0)  # Each field stays contiguous, to be summed.
        if values.names is None:
            return fields
        columns = self._columns_of(items.schema, values.names)
        by_column = np.zeros((len(fields), max(columns, default=0) + 1, _N_FIELDS))
        by_column[:, columns] = fields
        return by_column

    def _columns_of(self, schema: Schema, names: list[Any]) -> list[int]:
        """Return the column of the sums that belongs to each of these classes or outputs."""
        all_names = schema.classes if schema.n_classes else self._value_names(schema) or []
        columns = {name: column for column, name in enumerate(all_names)}
        return [columns[name] for name in names]

    def _finished(self, summary: Summary) -> Summary:
        """Add the items that are still open to a copy of the sums. Its counts are of items."""
        finished = summary.statistic(FinishedItems).copied(summary.schema)
        finished.add_items(summary.statistic(OpenItems, 1).items(), NO_UNDO)
        n_items = finished.field(_N_ITEMS).max(axis=1).astype(np.int64)
        return attrs.evolve(summary, counts=n_items, statistics=(finished,))

    def _sums(self, summary: Summary) -> _ItemSums:
        """Return the sums, each in the shape of the values."""
        finished, names = summary.statistic(FinishedItems), self._value_names(summary.schema)
        columns = 0 if names is None else self._columns_of(summary.schema, names)
        return _ItemSums(*(finished.field(field)[:, columns] for field in range(_N_FIELDS)))

    def _share_of_rows(self, summary: Summary) -> Floats:
        sums = self._sums(summary)
        return np.asarray(((sums.n_items - sums.n_left_out).T / summary.counts).T)

    def _evaluate(self, summary: Summary) -> Values:
        sums, names = self._sums(summary), self._value_names(summary.schema)
        mean, slack = sums.value / sums.weight, sums.slack / sums.weight
        values = Values(mean, names, None if names is None else sums.n_items > 0)
        values.bounds = lambda: (mean - slack, mean + slack)

        is_undefined = any_in_slot(~np.isfinite(mean) & (sums.n_items > 0))
        values.notes.append(Note(is_undefined, f"is not a finite number: {self._undefined_when}"))
        if self._warns_of_left_out:
            some = f"{sums.n_left_out.sum():,.0f} of {sums.n_items.sum():,.0f} items"
            text = f"leaves out {some}, whose value is undefined"
            values.notes.append(Note(any_in_slot(sums.n_left_out > 0), text))
        n_filled_in = summary.statistic(FinishedItems).field(_N_FILLED_IN).sum(axis=1)
        text = f"has a zero denominator in {n_filled_in.sum():,.0f} items, and fills in a default"
        values.notes.append(Note(n_filled_in > 0, text, advice=(Remedy.ZERO_DIVISION,)))
        values.notes.append(loose_note(slack > LOOSE_BOUND * np.maximum(np.abs(mean), 1.0)))
        return values
