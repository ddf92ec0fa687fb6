"""A metric for each group of rows."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

from ..errors import InputError
from ..kernels.arrays import Bools
from ..results.evaluation import Result, is_by_group
from ..results.summary import ALL, Readout, Scope, sorted_keys
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..slots.axes import Axes
from ..slots.group_keys import normalised
from ..state.channel import Channel
from ..state.placement import Placement
from .columns import group_names, to_table
from .members import Wrapper


@with_settings
class Grouped(Wrapper):
    """`{key: value}`, from `update(..., groups=keys)`.

    `groups` is a column, or a dict of columns for tuple keys. Nulls are the group None. More than
    `max_groups` groups are refused.

    >>> from skigen_stream import Accuracy
    >>> Grouped(Accuracy()).update([1, 1, 0], [1, 0, 0], groups=["de", "de", "fr"]).compute()
    {'de': 0.5, 'fr': 1.0}
    """

    max_groups: int = setting(default=200_000, check=checks.whole_number(1, 2**28))

    def __getitem__(self, key: Any) -> Any:
        """A new accumulator of the wrapped kind, with that group's rows."""
        wanted = normalised(key)

        def is_wanted(channel: Channel) -> Bools:
            assert channel.index is not None
            return channel.index.sites_in_group(wanted)

        part = self.metric._blank()
        part._intake.merge(self._intake, is_wanted)
        if not part.n_samples:
            raise KeyError(f"There is no group {key!r}.")
        return part

    def keys(self) -> list[Any]:
        """The groups that have rows, in order."""
        readouts = self._intake.read(lambda state: [Readout(c, False) for c in state.channels])
        return sorted_keys(*(readout.sites.get(ALL, ()) for readout in readouts))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def overall(self) -> Any:
        """The value of all groups' rows together."""
        return self.pooled().compute()

    def rollup(self, *columns: str) -> Self:
        """A new `Grouped` by just these of the group columns. One column gives plain keys."""
        known = group_names(self)
        if (
            not columns
            or len(set(columns)) < len(columns)
            or (self.n_samples and set(columns) - set(known))
        ):
            raise InputError(
                f"Cannot roll up to {list(columns)}. Name distinct columns of the dict that was "
                f"passed as groups, which has {list(known)}."
            )
        coarser = self._blank()
        coarser._intake.merge(self._intake, None, columns)
        return coarser

    def to_columns(self) -> dict[str, list[Any]]:
        """The keys, "rows", and a column for each flat value, ready for pandas or Polars."""
        return to_table(self, by_step=False).to_columns()

    def _place(self, axes: Axes) -> list[Placement]:
        return self._place_with(axes, max_groups=self.max_groups)

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[Any]:
        own = list(islice(results, len(self.metric._placements)))
        if is_by_group(scope):  # A table has split them by group already.
            return self.metric._arrange(iter(own), scope, flat, named)
        split = {step: sorted_keys(*(r.sites.get(step, ()) for r in own)) for step in scope}
        values = iter(self.metric._arrange(iter(own), split, flat, named))
        return [dict(zip(groups, values, strict=False)) for groups in split.values()]
