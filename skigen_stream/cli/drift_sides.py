"""One side of `drift`: files of rows, or saved states. Either gives a distribution a column."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
import pyarrow as pa

from ..accumulator import Accumulator
from ..composition.drift import distributions_of, group_columns_of
from ..composition.grouped import Grouped
from ..composition.metric_set import MetricSet
from ..composition.multi_task import MultiTask
from ..composition.slices import slices_of
from ..composition.windowed import Windowed
from ..errors import InputError
from ..metrics.distributions import (
    Categories,
    Distribution,
    DistributionMetric,
    Histogram,
    ValueCounts,
)
from ..results.summary import Key
from ..saving.archive import starts_as_state
from ..tables.columns import ColumnNames, Wanted, normalized
from ..tables.feeding import feed
from ..tables.numerals import has_only_words
from ..tables.paths import warn_of_duplicates
from ..tables.progress import progress_bar
from ..tables.source_file import SourceFile
from ..tables.sources import Sources, first_chunk
from .building import grouped_by
from .messages import say
from .models import sources_of
from .options import Inputs
from .shards import load_state, merged

Kind: TypeAlias = type[DistributionMetric]


@attrs.frozen
class SideColumn:
    """The distribution of one column on one side."""

    metric: DistributionMetric  # With the rows of all groups and steps.
    keys: tuple["_Member", ...] = ()  # Those of the sets around it, from the outermost in.
    by_group: dict[Key, Distribution] | None = None
    by: Sequence[str] = ()  # The columns of the groups, as far as the state has their names.

    @property
    def name(self) -> str | None:
        """Return its head's key; or else its own name, or its key in a set, unless the default."""
        default = self.metric._own_name()
        heads = [member.key for member in self.keys if member.is_head]
        if not heads and self.metric.name != default:
            return self.metric.name
        return "/".join(heads or [key for key, _ in self.keys if key != default]) or None

    @property
    def overall(self) -> Distribution:
        distribution: Distribution = distributions_of(self.metric)
        return distribution

    def of_group(self, group: Key) -> Distribution:
        return (self.by_group or {}).get(group) or self.metric._empty_distribution()


class _Member(NamedTuple):
    key: str
    is_head: bool  # Whether the set is a `MultiTask`.


def _columns_in(accumulator: Accumulator) -> Iterator[SideColumn]:
    """Yield each distribution inside any sets and wrappers."""
    if isinstance(accumulator, DistributionMetric):
        yield SideColumn(accumulator)
    elif isinstance(accumulator, Windowed):
        yield from _columns_in(accumulator.pooled())
    elif isinstance(accumulator, MetricSet):
        for key in accumulator:
            member = _Member(key, isinstance(accumulator, MultiTask))
            for column in _columns_in(accumulator[key]):
                yield attrs.evolve(column, keys=(member, *column.keys))
    elif isinstance(accumulator, Grouped):
        nested_by_group, by = distributions_of(accumulator), group_columns_of(accumulator)
        for column in _columns_in(accumulator.pooled()):
            by_group = {
                _plain_key(group): distribution
                for group, nested in nested_by_group.items()
                if (distribution := reduce(_member_of, column.keys, nested))
            }
            yield attrs.evolve(column, by_group=by_group, by=by)


def _member_of(nested: Any, member: _Member) -> Any:
    """Return a member's part of a set's result, or None for a head that has had no rows."""
    return None if nested is None else nested.get(member.key)


def _plain_key(group: Key) -> Key:
    """Return the key of one column as itself, even if the column came in a dict."""
    return group[0] if isinstance(group, tuple) and len(group) == 1 else group


class Side:
    """Where one side's distributions come from."""

    accumulator: Accumulator  # It has them, at the latest after `read`.

    def __init__(self, name: str, files: list[SourceFile]) -> None:
        self.name, self.files = name, files

    def look_up(self, names: Sequence[str], categories: Sequence[str]) -> None:
        """Find the columns, of which `categories` must be counted. This reads little or nothing."""
        raise NotImplementedError

    def kind_of(self, name: str) -> Kind | None:
        """Return the metric that suits a column's type, or None if it has no type."""
        raise NotImplementedError

    def stores_as_text(self, name: str) -> bool:
        """Return whether a column's type is text. The cells of a CSV file have no type."""
        raise NotImplementedError

    def read(
        self,
        metrics: Mapping[str, DistributionMetric],
        by: list[str] | None,
        text_columns: Sequence[str],
    ) -> dict[str, SideColumn]:
        """Return each column's distribution, with that in each group if there are groups.

        `text_columns` are those that either side stores as text. A CSV file then reads them as
        text too, so that its 007 matches the other side's "007".
        """
        raise NotImplementedError


class FileSide(Side):
    """Rows that are still to be read."""

    def __init__(self, name: str, sources: Sources, weight: str | None) -> None:
        super().__init__(name, sources.predictions)
        self._sources, self._weight = sources, weight

    def look_up(self, names: Sequence[str], categories: Sequence[str]) -> None:
        self._first_chunk = first_chunk(self.files, Wanted(names), self._sources.options)

    def kind_of(self, name: str) -> Kind | None:
        chunk = self._first_chunk
        if chunk is None:
            return None
        if chunk.is_text(name):  # Its numbers may be codes, which the other side may know.
            return ValueCounts if has_only_words(chunk.columns[name]) else None
        return _kind_of_type(chunk.columns[name])

    def stores_as_text(self, name: str) -> bool:
        chunk = self._first_chunk
        if chunk is None or chunk.is_text(name) or self.kind_of(name) is not ValueCounts:
            return False
        return any(isinstance(cell, str) for cell in chunk.columns[name].tolist())

    def read(
        self,
        metrics: Mapping[str, DistributionMetric],
        by: list[str] | None,
        text_columns: Sequence[str],
    ) -> dict[str, SideColumn]:
        template: Accumulator = MultiTask(metrics)
        names = ColumnNames({name: name for name in metrics}, sample_weight=self._weight)
        if by is not None:
            template = grouped_by(by, template)
            names = names._replace(groups=by[0] if len(by) == 1 else by)
        text_categories = frozenset(map(normalized, text_columns))
        options = attrs.evolve(self._sources.options, text_categories=text_categories)
        sources = attrs.evolve(self._sources, options=options)
        with progress_bar(sys.stderr.isatty()) as report_progress:
            self.accumulator, counts = feed(template, sources, names, report_progress)
        if n_lines := counts.n_skipped_lines:
            say("note", f"{self.name}: lines above the header, or repeats of it: {n_lines:,}.")
        return dict(zip(metrics, _columns_in(self.accumulator), strict=True))


def _kind_of_type(column: pa.Array | np.ndarray) -> Kind | None:
    if isinstance(column, np.ndarray):
        return ValueCounts if column.dtype.kind in "bSU" else Histogram
    if pa.types.is_null(column.type):
        return None
    are_categories = (
        pa.types.is_boolean,
        pa.types.is_dictionary,
        pa.types.is_string,
        pa.types.is_large_string,
        lambda column_type: str(column_type) == "string_view",
    )
    return ValueCounts if any(test(column.type) for test in are_categories) else Histogram


class StateSide(Side):
    """Distributions that were saved."""

    def __init__(self, name: str, files: list[SourceFile], by: Sequence[str]) -> None:
        super().__init__(name, files)
        warn_of_duplicates(files)
        self.accumulator = merged((str(file), load_state(file)) for file in files)
        if slices := slices_of(self.accumulator):  # Each has all the rows.
            chosen = [column for column in slices if normalized(column) in map(normalized, by)]
            self.accumulator = slices[(chosen or list(slices))[0]]
        self._columns = list(_columns_in(self.accumulator))
        if not self._columns:
            raise InputError(
                f"{name} holds no distribution. Save one with `skigen-stream drift FILE --value "
                "COL --save STATE`, or save a Histogram or ValueCounts from Python."
            )
        self._chosen: dict[str, SideColumn] = {}

    @property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self._columns if column.name))

    @property
    def by(self) -> list[str] | None:
        """Return the names of its group columns, if it has them; or None, without groups."""
        if any(column.by_group is None for column in self._chosen.values()):
            return None
        return list(next(iter(self._chosen.values())).by)

    def look_up(self, names: Sequence[str], categories: Sequence[str]) -> None:
        for name in names:
            found = self._columns_named(name, is_alone=len(names) == 1)
            if name in categories:
                found = [column for column in found if isinstance(column.metric, ValueCounts)]
            if not found:
                raise InputError(f"{self.name} has {name!r} as numbers. Name it with --value.")
            self._chosen[name] = found[0]

    def _columns_named(self, name: str, is_alone: bool) -> list[SideColumn]:
        """Return the distributions of a column. A state that names none is of any one column."""
        if is_alone and not self.column_names:
            return self._columns
        found = [column for column in self._columns if column.name == name] or [
            column for column in self._columns if normalized(column.name or "") == normalized(name)
        ]
        if not found:
            known = ", ".join(map(repr, self.column_names)) or "one, without a name"
            raise InputError(
                f"{self.name} has no column {name!r}. It has {known:.500}. Name columns that both "
                "sides have, with --value."
            )
        return found

    def kind_of(self, name: str) -> Kind:
        return type(self._chosen[name].metric)

    def stores_as_text(self, name: str) -> bool:
        saved = self._chosen[name].overall
        return isinstance(saved, Categories) and any(isinstance(key, str) for key in saved.counts)

    def read(
        self,
        metrics: Mapping[str, DistributionMetric],
        by: list[str] | None,
        text_columns: Sequence[str],
    ) -> dict[str, SideColumn]:
        if by is not None:
            for column in self._chosen.values():
                self._require_groups(column, by)
        return self._chosen

    def _require_groups(self, column: SideColumn, by: list[str]) -> None:
        if column.by_group is None:
            raise InputError(f"{self.name} has no groups. Save it with --by, or leave that out.")
        saved = list(map(normalized, column.by))
        if saved != list(map(normalized, by)) and (saved or len(by) > 1):
            raise InputError(
                f"{self.name} is grouped by {list(column.by) or 'one column'}, and not by {by}. "
                "Group both sides by the same columns, in the same order."
            )


def open_side(path: str, inputs: Inputs) -> Side:
    """Return the side that a path stands for. Several states are merged."""
    sources = sources_of([path], inputs)
    files, name = sources.predictions, "standard input" if path == "-" else path
    if files and _is_state(files[0]):
        return StateSide(name, files, inputs.by or ())
    return FileSide(name, sources, inputs.weight)


def _is_state(file: SourceFile) -> bool:
    if file.is_delta:
        return False
    with file.open() as stream:
        return starts_as_state(stream)
