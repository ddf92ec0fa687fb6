"""The commands `evaluate`, `compare`, `drift`, `merge` and `show`. Docstrings are their help."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import __version__
from ..reports.findings import Findings
from . import output
from .drift import SHARED_OPTIONS, drift
from .gates import exit_with, parse_gates
from .help import CommandWithHelp
from .messages import reporting_problems, say
from .options import (
    FormatOption,
    Inputs,
    Outputs,
    Repeated,
    ReportOption,
    with_shared_options,
)
from .output import Format
from .regressions import find_regressions
from .running import compare_files, evaluate_files
from .shards import load_state, merged
from .targets import require_writable, warn_of_repeats

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class _Command(CommandWithHelp):
    """A command that says when a later option replaces an earlier one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        as_given = list(args)  # Parsing uses them up.
        rest = super().parse_args(ctx, args)
        # That keeps only an option's last value. The parser itself lists each occurrence.
        _, _, occurrences = self.make_parser(ctx).parse_args(as_given)
        for option, count in Counter(occurrences).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                say("warning", f"{option.opts[0]} takes one value, so only the last counts.")
        return rest


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(__version__)
        raise typer.Exit


@app.callback()
def commands(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Evaluation metrics for files of predictions, of any size."""
    # A label that the terminal's encoding lacks must not end the run.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")


@app.command(cls=_Command)
@with_shared_options
def evaluate(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="Files, folders, globs or URIs; - for standard input."),
    ],
    *,
    inputs: Inputs,
    outputs: Outputs,
) -> None:
    """Compute metrics from Parquet, CSV, TSV, JSON Lines, Arrow, .xlsx or .npy files."""
    with reporting_problems():
        findings = evaluate_files(files, inputs, outputs)
        misses = _conclude(findings, files, outputs)
    exit_with(misses)


@app.command(cls=_Command)
@with_shared_options
def compare(
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="Files with a --pred, --score or --value for each model; a file for each model; "
            "or, without options for reading, saved states. The first model is the baseline.",
        ),
    ],
    *,
    fail_if_worse: Annotated[
        Repeated,
        Option(
            metavar="METRIC",
            help="Exit with 1 if it is clearly worse. GROUP/METRIC is one group's; '*/METRIC' is "
            "any group's, by adjusted p-values.",
        ),
    ] = None,
    unpaired: Annotated[
        bool, Option("--unpaired", help="The states or files have independent rows: Welch's test.")
    ] = False,
    inputs: Inputs,
    outputs: Outputs,
) -> None:
    """Test whether models differ."""
    gated_metrics = fail_if_worse or []
    with reporting_problems():
        findings = compare_files(files, inputs, outputs, gated_metrics, unpaired)
        misses = _conclude(findings, files, outputs, gated_metrics)
    exit_with(misses)


app.command(cls=_Command)(with_shared_options(drift, only=SHARED_OPTIONS))


@app.command(cls=_Command)
def merge(
    states: Annotated[list[str], Argument(metavar="STATE...", help="States that --save wrote.")],
    target: Annotated[
        str, Option("--output", "-o", metavar="STATE", help="Where to save their sum.")
    ],
) -> None:
    """Merge saved states into one."""
    with reporting_problems():
        require_writable([target], [])
        warn_of_repeats(states)
        merged((path, load_state(path)) for path in states).save(target)


@app.command(cls=_Command)
def show(
    state: Annotated[
        str, Argument(metavar="STATE", help="A state that --save, merge or save() wrote.")
    ],
    output_format: FormatOption = Format.table,
    report: ReportOption = None,
) -> None:
    """Show the results in a saved state."""
    with reporting_problems():
        require_writable([report], [state])
        _present(Findings(load_state(state)), [state], output_format, report)


def _conclude(
    findings: Findings, sources: Sequence[str], outputs: Outputs, fail_if_worse: Sequence[str] = ()
) -> list[str]:
    """Save and show the findings, and return a message for each gate that they miss."""
    if outputs.save:  # First, so that a gate on a misspelt group does not lose the reading.
        findings.accumulator.save(outputs.save)
    misses = []
    for gate in parse_gates(outputs):
        misses += gate.check(findings)
    for name in fail_if_worse:
        misses += find_regressions(name, findings)
    _present(findings, sources, outputs.output_format, outputs.report)
    return misses


def _present(
    findings: Findings, sources: Sequence[str], output_format: Format, report: str | None
) -> None:
    """Write the HTML report if one is asked for, and print the findings."""
    if report:
        findings.write_report(report, sources)
    output.write(findings, output_format)
