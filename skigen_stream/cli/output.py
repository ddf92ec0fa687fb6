"""Prints findings to standard output, as aligned tables, JSON, CSV or Markdown."""

import csv
import enum
import io
import json
import math
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence

import attrs
from rich.console import Console
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ..reports.drift_findings import DriftFindings
from ..reports.findings import Findings
from ..results.cells import Cells, first_rows, markdown, markdown_text
from ..results.text import printable
from .messages import say


class Format(enum.StrEnum):
    """The choices of --format."""

    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"


def write(findings: Findings, output_format: Format) -> None:
    """Print the findings in the chosen format."""
    if output_format is Format.table:
        _write_tables(findings)
        return
    if output_format is Format.markdown:
        _write_markdown(findings)
        return
    if findings.accumulator.n_samples and not findings.flat_values:
        note = "leaves out curves and matrices. Pass --report to see them."
        say("note", f"--format {output_format} {note}")
    if output_format is Format.json:
        _write_json(findings.flat_values)
    else:
        _write_csv(_csv_rows(findings))


def write_drift(findings: DriftFindings, output_format: Format) -> None:
    """Print the drift of each column in the chosen format."""
    if output_format is Format.json:
        _write_json(findings.overall_values | findings.flat_values)
    elif output_format is Format.csv:
        _write_csv(findings.rows())
    else:
        tables = [findings.overall_cells()]
        if findings.has_groups:
            tables.append(findings.group_cells())
        if output_format is Format.markdown:
            print("\n\n".join([*map(markdown, tables), markdown_text(findings.row_counts())]))
        else:
            print("\n\n".join([*map(_align, tables), findings.row_counts()]))


def _write_tables(findings: Findings) -> None:
    terminal_width = shutil.get_terminal_size((100, 24)).columns
    breakdown = findings.breakdown_tables(terminal_width)
    if findings.whole_window is not findings:
        breakdown = findings.whole_window.breakdown_tables(terminal_width) + breakdown
    tables = [findings.overall_cells(), *findings.confusion_matrices(), *breakdown]
    if len(distributions := findings.distribution_cells()) > 1:
        tables = [cells for cells in tables if len(cells) > 1] + [distributions]
    print("\n\n".join([*map(_align, tables), findings.row_counts()]))


def _write_markdown(findings: Findings) -> None:
    if not findings.slices:
        print(findings.accumulator.to_markdown())
        return
    cells, notes = first_rows(findings.long_table, len(findings.long_table.rows))
    print("\n\n".join([markdown(cells), *map(markdown_text, notes)]))


def _write_json(flat_values: Mapping[str, float]) -> None:
    # JSON has no NaN or infinity.
    values = {key: value if math.isfinite(value) else None for key, value in flat_values.items()}
    print(json.dumps(values, indent=2))


def _write_csv(rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_rows(findings: Findings) -> list[Sequence[object]]:
    """Return a header, and a row for each group or step, or for each value if there are none."""
    table = findings.breakdown
    if table is None:
        return [("metric", "value"), *findings.flat_values.items()]
    group_column = getattr(findings.accumulator, "column", None)
    is_saved_state = findings.n_read is None
    if is_saved_state and group_column:
        # Scripts read the keys of a saved state under this header, whatever their column was.
        groups = {
            "group" if name == group_column else name: keys for name, keys in table.groups.items()
        }
        table = attrs.evolve(table, groups=groups)
    columns = table.to_columns()
    return [list(columns), *zip(*columns.values(), strict=True)]


def _csv_cell(value: object) -> object:
    """Return a cell that is safe to open in a spreadsheet. NaN becomes an empty one."""
    if isinstance(value, str):
        # A spreadsheet would run text that starts like a formula.
        is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{printable(value)}" if is_formula else printable(value)
    is_nan = value != value
    return "" if is_nan else value


def _align(cells: Cells) -> str:
    """Return the table as plain text, with the first column to the left and the others right."""
    header, *rows = cells
    table = Table(box=None, pad_edge=False)
    for position, name in enumerate(header):
        table.add_column(Text(name), justify="left" if position == 0 else "right", no_wrap=True)
    table.add_row(*(Rule(characters="-") for _ in header))
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(file=io.StringIO(), width=10**6, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
