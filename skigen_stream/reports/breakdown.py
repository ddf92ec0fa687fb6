"""Lays out the results by group or by step, as tables of text that fit a width."""

from collections.abc import Mapping

import attrs

from ..composition.grouped import Grouped
from ..results.cells import Cells, display_width
from ..results.long_table import LongTable, Row, with_adjusted_p_values
from ..results.summary import ALL, Key
from ..results.table import Table, to_table
from ..results.text import printable
from ..results.values import key_texts
from .verdicts import estimate_text, is_undefined, outcome

_COLUMN_GAP = 2


def slice_names(column: str, keys: list[Key]) -> dict[Key, str]:
    """Return the name, COL=VALUE, of each distinct key of a column."""
    distinct = list(dict.fromkeys(keys))
    texts = key_texts(distinct, "/")
    return {key: f"{column}={text}" for key, text in zip(distinct, texts, strict=True)}


def table_of_slices(slices: Mapping[str, Grouped]) -> Table:
    """Return one table with a row for each value of each column."""
    tables = [to_table(grouped, by_step=False) for grouped in slices.values()]
    groups: list[Key] = []
    for column, table in zip(slices, tables, strict=True):
        (keys,) = table.groups.values()
        groups += slice_names(column, keys).values()
    values: dict[str, list[float]] = {name: [] for table in tables for name in table.values}
    for name, numbers in values.items():
        for table in tables:
            numbers += table.values.get(name, [float("nan")] * len(table.rows))
    return Table(None, {"group": groups}, [n for table in tables for n in table.rows], values)


def long_table_of_slices(slices: Mapping[str, Grouped]) -> LongTable:
    """Return one long table, whose p-values are adjusted over the groups of all the columns."""
    rows: list[Row] = []
    for column, grouped in slices.items():
        table = grouped._long_table()
        names = slice_names(column, [row.group for row in table.rows])
        rows += [attrs.evolve(row, group=names[row.group]) for row in table.rows]
    groups = {"group": [row.group for row in rows]}
    return LongTable(with_adjusted_p_values(rows), groups, table.left_out)


def value_cells(breakdown: Table, max_rows: int | None) -> Cells:
    """Return a table with a row for each group or step: its keys, its size and its values."""
    keys_and_sizes = attrs.evolve(breakdown, values={}).to_columns()
    columns = [
        [printable(name), *map(printable, values[:max_rows])]
        for name, values in keys_and_sizes.items()
    ]
    for name, series in breakdown.series().items():
        texts = [estimate_text(*numbers) for numbers in series.T[:max_rows].tolist()]
        columns.append([printable(name), *texts])
    return [list(row) for row in zip(*columns, strict=True)]


def difference_cells(table: LongTable, max_rows: int | None) -> Cells:
    """Return a table with a row for each group or step, and a column for each model and metric.

    Of too many rows, those with something clearly worse are kept first.
    """
    keys: dict[tuple[Key, Key], list[str]] = {}
    sizes: dict[tuple[Key, Key], int] = {}
    columns: dict[str, dict[tuple[Key, Key], str]] = {}
    for position, row in enumerate(table.rows):
        site = row.step, row.group
        parts = [column[position] for column in table.groups.values()]
        parts = parts if row.step is None else [row.step, *parts]
        keys[site] = ["(all)" if part is ALL else printable(part) for part in parts]
        sizes[site] = max(sizes.get(site, 0), row.rows)
        text = estimate_text(*row.estimate)
        if row.pairing is not None and not is_undefined(row):
            text += f" {outcome(row, is_adjusted=True):>7}"
        name = row.metric if row.model is None else f"{row.model}/{row.metric}"
        columns.setdefault(name, {})[site] = text

    worse = {(row.step, row.group) for row in table.rows if row.verdict == "worse"}
    shown = set(sorted(keys, key=lambda site: site not in worse)[:max_rows])
    step = ["step"] if any(row.step is not None for row in table.rows) else []
    cells = [list(map(printable, [*step, *table.groups, "rows", *columns]))]
    for site in filter(shown.__contains__, keys):
        texts = [column.get(site, "undefined") for column in columns.values()]
        cells.append([*keys[site], str(sizes[site]), *texts])
    return cells


def split_to_fit(cells: Cells, n_keys: int, max_width: int) -> list[Cells]:
    """Split a wide table into several, each with the first `n_keys` columns and some others."""
    widths = [max(map(display_width, column)) + _COLUMN_GAP for column in zip(*cells, strict=True)]
    key_columns = list(range(n_keys))
    selections = [[*key_columns, n_keys]]
    for column in range(n_keys + 1, len(widths)):
        width_so_far = sum(widths[earlier] for earlier in selections[-1])
        if width_so_far + widths[column] > max_width:
            selections.append(key_columns.copy())
        selections[-1].append(column)
    return [select_columns(cells, selection) for selection in selections]


def select_columns(cells: Cells, columns: list[int]) -> Cells:
    """Return the table with just these columns."""
    return [[row[column] for column in columns] for row in cells]
