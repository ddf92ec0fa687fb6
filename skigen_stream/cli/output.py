"""Findings on standard output."""

import csv
import enum
import json
import math
import shutil
import sys
from typing import Any

from rich.cells import cell_len

from ..results.text import printable
from .findings import Findings
from .messages import say
from .verdicts import Cells


class Format(enum.StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def write(findings: Findings, form: Format) -> None:
    if form is not Format.table and findings.accumulator.n_samples and not findings.flat:
        say("note", f"--format {form} leaves out curves and matrices. Pass --report to see them.")
    if form is Format.json:
        print(
            json.dumps(
                {k: v if math.isfinite(v) else None for k, v in findings.flat.items()}, indent=2
            )
        )
    elif form is Format.csv:
        _write_csv(findings)
    else:
        tables = [findings.overall_cells(), *findings.matrices().values(), *_fitted(findings)]
        print("\n\n".join([*map(_aligned, tables), findings.row_counts()]))


def _write_csv(findings: Findings) -> None:
    if findings.slices is None:
        rows: list[Any] = [("metric", "value"), *findings.flat.items()]
    else:
        columns = findings.slices.to_columns()
        rows = [columns, *zip(*columns.values(), strict=True)]
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):  # A spreadsheet would run text that starts like a formula.
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
    return "" if value != value else value


def _fitted(findings: Findings) -> list[Cells]:
    """The table of groups, cut into parts that fit the terminal and each repeat the keys."""
    cells = findings.slice_cells()
    if findings.slices is None or len(cells) < 2:
        return []
    widths, room = _widths(cells), shutil.get_terminal_size((100, 24)).columns
    keys = list(range(len(findings.slices.groups) + (findings.slices.steps is not None)))
    parts = [[*keys, len(keys)]]
    for column in range(len(keys) + 1, len(widths)):
        if sum(widths[at] + 2 for at in (*parts[-1], column)) > room:
            parts.append([*keys])
        parts[-1].append(column)
    return [[[row[at] for at in part] for row in cells] for part in parts]


def _widths(cells: Cells) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*cells, strict=True)]


def _aligned(cells: Cells) -> str:
    widths = _widths(cells)
    lines = []
    for first, *others in (cells[0], ["-" * width for width in widths], *cells[1:]):
        padded = (
            " " * (w - cell_len(cell)) + cell for cell, w in zip(others, widths[1:], strict=True)
        )
        lines.append("  ".join([first + " " * (widths[0] - cell_len(first)), *padded]).rstrip())
    return "\n".join(lines)
