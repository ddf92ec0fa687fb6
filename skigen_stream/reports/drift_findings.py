"""Lays out the drift of several columns, as the command shows it."""

import math
from collections.abc import Sequence
from functools import cached_property

import attrs

from ..composition.drift import Pair
from ..errors import InputError, needing_extra
from ..metrics.distributions import Distribution, DistributionMetric, Measurements, ValueCounts
from ..results.cells import Cells
from ..results.rounding import rounded
from ..results.summary import Key, sorted_keys
from ..results.table import distinctly_named
from ..results.text import percent_text, printable
from ..results.values import key_texts
from ..saving.files import replacing
from ..values import Drift

MODERATE_PSI, LARGE_PSI = 0.1, 0.25  # A common rule of thumb.
LARGE_KS = 0.2  # That of a normal distribution which has shifted by `LARGE_PSI`.

_OF_CATEGORIES = "psi", "jensen_shannon"
_OF_SIDES = "old_rows", "new_rows", "old_missing", "new_missing"


def figures_of(kind: type[DistributionMetric]) -> Sequence[str]:
    """Return the fields of `Drift` that this kind of distribution has."""
    return _OF_CATEGORIES if kind is ValueCounts else Drift._fields


def _most_moved_first(pairs: Sequence[Pair]) -> list[Pair]:
    """Order them by the larger of the two figures that run from 0 to 1; undefined ones last."""

    def distance(pair: Pair) -> float:
        figures = pair.drift.ks, pair.drift.jensen_shannon
        return max((figure for figure in figures if not math.isnan(figure)), default=-1.0)

    return sorted(pairs, key=distance, reverse=True)


def is_missed_by_psi(pair: Pair) -> bool:
    """Return whether many values moved within one bin, as when a constant column falls."""
    return pair.drift.ks >= LARGE_KS and pair.drift.psi < MODERATE_PSI


def is_defined(pair: Pair) -> bool:
    return not math.isnan(pair.drift.psi)


@attrs.define(slots=False)
class DriftFindings:
    """The drift of each column, from the one that moved most.

    Attributes:
        overall: a pair for each column, with the rows of all groups. Its path is (column,).
        by_group: a pair for each group and column. Its path is (group, column).
        by: the names of the group columns, if there are groups.
    """

    overall: list[Pair] = attrs.field(converter=_most_moved_first)
    by_group: list[Pair] = attrs.field(converter=_most_moved_first)
    by: list[str]

    @property
    def has_groups(self) -> bool:
        return bool(self.by)

    @cached_property
    def _names_by_group(self) -> dict[Key, str]:
        groups = sorted_keys(dict.fromkeys(pair.path[0] for pair in self.by_group))
        return dict(zip(groups, key_texts(groups, "/"), strict=True))

    @property
    def group_names(self) -> list[str]:
        """Return the name of each group, with which its flat keys start."""
        return list(self._names_by_group.values())

    def name_of(self, pair: Pair) -> str:
        """Return COLUMN, or GROUP/COLUMN."""
        *groups, column = pair.path
        return "/".join([*(self._names_by_group[group] for group in groups), str(column)])

    @cached_property
    def overall_values(self) -> dict[str, float]:
        """Return every figure, for all groups together."""
        return self._flat(self.overall)

    @cached_property
    def flat_values(self) -> dict[str, float]:
        """Return every figure, group by group if there are groups."""
        if not self.has_groups:
            return self.overall_values
        values = self._flat(self.by_group)
        if shared := values.keys() & self.overall_values.keys():
            raise InputError(f"{min(shared)!r} is a column's key and a group's. Rename the column.")
        return values

    def _flat(self, pairs: Sequence[Pair]) -> dict[str, float]:
        return {
            f"{self.name_of(pair)}/{figure}": value
            for pair in pairs
            for figure, value in pair.drift._asdict().items()
        }

    def rows(self) -> list[Sequence[object]]:
        """Return a header and a row for each pair, with numbers in full."""
        fixed = ["column", *Drift._fields, *_OF_SIDES]
        groups = distinctly_named([("/".join(self.by), [])], taken=fixed) if self.by else {}
        rows: list[Sequence[object]] = [[*groups, *fixed]]
        for pair in (*self.overall, *self.by_group):
            sides = pair.reference, pair.current
            sizes = [side.n_rows for side in sides]
            group = [self._group_of(pair)] if self.has_groups else []
            rows.append([*group, pair.path[-1], *pair.drift, *sizes, *map(missing_share, sides)])
        return rows

    def _group_of(self, pair: Pair) -> str:
        return self._names_by_group[pair.path[0]] if len(pair.path) > 1 else "(all)"

    def overall_cells(self) -> Cells:
        """Return a table with a row for each column."""
        header = ["column", *Drift._fields, *_OF_SIDES[2:]]
        rows = [[printable(pair.path[0]), *_figures(pair), *_gaps(pair)] for pair in self.overall]
        return [header, *rows]

    def group_cells(self, max_rows: int | None = None) -> Cells:
        """Return a table with a row for each group and column."""
        cells = [[printable("/".join(self.by)), "column", *Drift._fields, *_OF_SIDES[:2]]]
        for pair in self.by_group[:max_rows]:
            keys = map(printable, (self._group_of(pair), pair.path[1]))
            sizes = (f"{side.n_rows:,}" for side in (pair.reference, pair.current))
            cells.append([*keys, *_figures(pair), *sizes])
        return cells

    def row_counts(self) -> str:
        """Return a line that says how many rows each side has."""
        n_old = max(pair.reference.n_rows for pair in self.overall)
        n_new = max(pair.current.n_rows for pair in self.overall)
        return f"{n_old:,} old rows, {n_new:,} new rows"

    def write_report(self, path: str, old_name: str, new_name: str) -> None:
        """Write the HTML page, which names the two sides at its top."""
        with needing_extra("plot"):
            from .drift_page import render  # It needs matplotlib, which is slow to import.
        page = render(self, old_name, new_name)
        with replacing(path) as file:
            file.write(page.encode())


def missing_share(side: Distribution) -> float:
    """Return the share of the weight whose value is missing."""
    return side.missing / side.total if side.n_rows else math.nan


def _figures(pair: Pair) -> list[str]:
    """Return a cell for each field of `Drift`, which is empty where that does not apply."""
    applicable = Drift._fields if isinstance(pair.reference, Measurements) else _OF_CATEGORIES
    figures = pair.drift._asdict()
    return [rounded(value) if name in applicable else "" for name, value in figures.items()]


def _gaps(pair: Pair) -> list[str]:
    sides = pair.reference, pair.current
    return [percent_text(missing_share(side)) if side.n_rows else "" for side in sides]
