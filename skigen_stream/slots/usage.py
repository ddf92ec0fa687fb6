"""What a stream's updates have shown so far of its groups, steps, units and items."""

import attrs

from ..errors import InputError
from ..inputs.times import MIXED_ZONES

UNNAMED = ""  # Stands for the name of a single column of groups.


@attrs.frozen
class StreamUsage:
    """Which arguments a stream uses, and how far it has come. None is what is not known yet."""

    group_names: tuple[str, ...] | None = None  # Empty for a single, unnamed column.
    steps_given: bool | None = None
    units_given: bool | None = None
    latest_step: int | None = None
    times_have_zone: bool | None = None
    per_given: bool | None = None
    # An item that came whole, but with elements in several groups or steps, is scored in pieces.
    # These are the group columns that have cut one, and the last step that a later piece followed.
    cutting_columns: frozenset[str] = frozenset()
    latest_cut_step: int | None = None

    def joined(self, other: "StreamUsage") -> "StreamUsage":
        """Return the usage of both streams as one, or raise if they contradict each other."""
        ours, theirs = self.group_names, other.group_names
        if ours is not None and theirs is not None and set(ours) != set(theirs):
            before, now = list(ours) or "one column", list(theirs) or "one column"
            raise InputError(f"groups was {before} and is now {now}. Keep the same columns.")
        zones = {self.times_have_zone, other.times_have_zone} - {None}
        if len(zones) > 1:
            raise InputError(MIXED_ZONES)
        return StreamUsage(
            group_names=theirs if ours is None else ours,
            steps_given=_agreed("step", self.steps_given, other.steps_given),
            units_given=_agreed("units", self.units_given, other.units_given),
            latest_step=_later(self.latest_step, other.latest_step),
            times_have_zone=next(iter(zones), None),
            per_given=_agreed("per", self.per_given, other.per_given),
            cutting_columns=self.cutting_columns | other.cutting_columns,
            latest_cut_step=_later(self.latest_cut_step, other.latest_cut_step),
        )


def _agreed(argument: str, first: bool | None, second: bool | None) -> bool | None:
    if first is None:
        return second
    if second is not None and second != first:
        raise InputError(f"Only some updates had {argument}=. Pass it always, or never.")
    return first


def _later(first: int | None, second: int | None) -> int | None:
    if first is None or second is None:
        return second if first is None else first
    return max(first, second)
