"""Findings on standard output."""

import csv
import enum
import io
import json
import math
import shutil
import sys
from typing import Any

import attrs
from rich.console import Console
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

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
        by_group = findings.slice_parts(shutil.get_terminal_size((100, 24)).columns)
        tables = [findings.overall_cells(), *findings.matrices().values(), *by_group]
        print("\n\n".join([*map(_aligned, tables), findings.row_counts()]))


def _write_csv(findings: Findings) -> None:
    if findings.slices is None:
        rows: list[Any] = [("metric", "value"), *findings.flat.items()]
    else:
        table = findings.slices
        if findings.n_read is None and (own := getattr(findings.accumulator, "column", None)):
            # Scripts read the keys of a saved state under this header, whatever their column was.
            named = {"group" if name == own else name: keys for name, keys in table.groups.items()}
            table = attrs.evolve(table, groups=named)
        columns = table.to_columns()
        rows = [columns, *zip(*columns.values(), strict=True)]
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):  # A spreadsheet would run text that starts like a formula.
        return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
    return "" if value != value else value


def _aligned(cells: Cells) -> str:
    table = Table(box=None, pad_edge=False)
    for at, name in enumerate(cells[0]):
        table.add_column(Text(name), justify="right" if at else "left", no_wrap=True)
    table.add_row(*[Rule(characters="-")] * len(cells[0]))
    for row in cells[1:]:
        table.add_row(*map(Text, row))
    console = Console(file=io.StringIO(), width=10**6, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
