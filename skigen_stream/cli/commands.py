"""The commands `evaluate`, `compare`, `drift`, `merge` and `show`. Docstrings are their help."""

import sys
from collections.abc import Sequence
from typing import Annotated

import attrs
import typer
from typer import Argument, Option

from .. import __version__
from ..accumulator import Accumulator, load
from ..composition.compare import as_comparison
from ..composition.slices import joined_slices, slices_of
from ..errors import InputError, StateError
from ..reports.findings import Findings
from ..tables.feeding import feed_each
from ..tables.model_files import ModelFiles
from ..tables.progress import progress_bar
from . import output
from .building import build_accumulator
from .detection import build_detection, feed_detection
from .drift import SHARED_OPTIONS, drift
from .gates import Gate, exit_with, parse_gates, require_groups, require_known_metric
from .help import CommandWithHelp
from .job import Job
from .messages import reporting_problems, say
from .models import file_names, state_names
from .options import (
    FormatOption,
    Inputs,
    Outputs,
    Repeated,
    ReportOption,
    Task,
    with_shared_options,
)
from .output import Format
from .regressions import find_regressions
from .shards import merged
from .targets import require_writable
from .windows import in_window

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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


@app.command(cls=CommandWithHelp)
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
        findings = _run_one_model(files, inputs, outputs)
        misses = _conclude(findings, files, outputs)
    exit_with(misses)


@app.command(cls=CommandWithHelp)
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
        if unpaired and outputs.save:
            raise InputError(
                "An unpaired comparison cannot be saved. Leave out --save; keep each side's own "
                "state, from `skigen-stream evaluate --ci --save`."
            )
        are_saved_states = attrs.evolve(inputs, sequential=None) == Inputs() and len(files) > 1
        if are_saved_states:
            if inputs.sequential:
                raise InputError(
                    "Saved states keep the --sequential that they were made with. Pass it to "
                    "`skigen-stream evaluate`, and leave it out here."
                )
            require_writable([outputs.save, outputs.report], files)
            states = [_load(path) for path in files]
            findings = Findings(_compared(states, state_names(files), unpaired))
        elif unpaired:
            findings = _run_apart(files, inputs, outputs)
        elif inputs.task is Task.detection:
            findings = _run_detection(files, inputs, outputs, file_names(files), gated_metrics)
        else:
            job = Job.from_options(files, inputs, is_comparison=True)
            findings = _run(job, outputs, gated_metrics)
        misses = _conclude(findings, files, outputs, gated_metrics)
    exit_with(misses)


app.command(cls=CommandWithHelp)(with_shared_options(drift, only=SHARED_OPTIONS))


@app.command(cls=CommandWithHelp)
def merge(
    states: Annotated[list[str], Argument(metavar="STATE...", help="States that --save wrote.")],
    target: Annotated[
        str, Option("--output", "-o", metavar="STATE", help="Where to save their sum.")
    ],
) -> None:
    """Merge saved states into one."""
    with reporting_problems():
        require_writable([target], [])
        merged((path, _load(path)) for path in states).save(target)


@app.command(cls=CommandWithHelp)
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
        _present(Findings(_load(state)), [state], output_format, report)


def _compared(states: list[Accumulator], names: list[str], unpaired: bool) -> Accumulator:
    """Return the comparison of models that were evaluated apart."""
    slices = [slices_of(state) for state in states]
    if not slices[0] or any(each.keys() != slices[0].keys() for each in slices):
        return as_comparison(states, names, groups_first=True, paired=not unpaired)
    by_column = {
        column: _compared([each[column] for each in slices], names, unpaired)
        for column in slices[0]
    }
    return joined_slices(by_column)


def _run_apart(files: list[str], inputs: Inputs, outputs: Outputs) -> Findings:
    """Evaluate each file alone, and compare the results as those of independent rows."""
    if len(files) < 2:
        raise InputError("--unpaired needs a file or a state for each side. Name two or more.")
    parse_gates(outputs)
    require_writable([outputs.report], [*files, *(inputs.truth_file or ())])
    inputs = attrs.evolve(inputs, ci=True)
    if inputs.task is Task.detection:
        raise InputError("Both models' results are for the same images. Leave out --unpaired.")
    jobs = [Job.from_options([file], inputs, is_comparison=False) for file in files]
    sides = [_run(job, Outputs()) for job in jobs]
    comparison = _compared([side.accumulator for side in sides], file_names(files), unpaired=True)
    # Each side has rows of its own, and a comparison counts those of the larger.
    for file, side in zip(files, sides, strict=True):
        say("note", f"{file}: {side.row_counts()}.")
    return Findings(comparison)


def _run_one_model(files: list[str], inputs: Inputs, outputs: Outputs) -> Findings:
    if inputs.task is Task.detection:
        return _run_detection(files, inputs, outputs, models=[])
    return _run(Job.from_options(files, inputs, is_comparison=False), outputs)


def _run_detection(
    files: list[str],
    inputs: Inputs,
    outputs: Outputs,
    models: list[str],
    fail_if_worse: Sequence[str] = (),
) -> Findings:
    """Do as `_run` does, for COCO's files."""
    accumulator = build_detection(inputs, models)
    require_writable([outputs.save, outputs.report], [*files, *(inputs.truth_file or ())])
    _check_gate_names(Findings(accumulator), parse_gates(outputs), fail_if_worse)
    feed_detection(accumulator, files, inputs, models)
    return Findings(accumulator, accumulator.n_samples)


def _run(job: Job, outputs: Outputs, fail_if_worse: Sequence[str] = ()) -> Findings:
    """Check the options for mistakes that would waste the reading, and then read the files."""
    gates = parse_gates(outputs)
    files = [*job.sources.predictions, *(job.sources.truth or ())]
    if isinstance(job.sources, ModelFiles):
        files += [file for model in job.sources.by_model.values() for file in model.predictions]
    require_writable([outputs.save, outputs.report], [str(file) for file in files])
    # What is saved must not depend on --report, or shards would not merge.
    with_plots = not job.metric if outputs.save else bool(outputs.report)
    template = in_window(build_accumulator(job, with_plots), job)
    _check_gate_names(Findings(template), gates, fail_if_worse)

    with progress_bar(sys.stderr.isatty()) as report_progress:
        parts: list[Accumulator] = [*slices_of(template).values()] or [template]
        parts, counts = feed_each(
            parts, job.sources, job.columns, report_progress, group_each=bool(job.slice)
        )
    filled = joined_slices(dict(zip(job.slice, parts, strict=True))) if job.slice else parts[0]
    n_skipped = counts.n_skipped_lines
    if n_skipped:
        lines_were = "1 line was" if n_skipped == 1 else f"{n_skipped:,} lines were"
        say("note", f"{lines_were} skipped, as standing above the header or repeating it.")
    if not counts.n_rows and not outputs.save:
        raise InputError(f"{files[0]} has a header but no rows.")
    return Findings(filled, counts.n_rows, n_skipped, counts.n_queries_left_out)


def _check_gate_names(empty: Findings, gates: list[Gate], fail_if_worse: Sequence[str]) -> None:
    """Refuse gates on values that the accumulator, which has no rows yet, will not have."""
    comparison = empty.comparison
    for name in (*(gate.name for gate in gates), *fail_if_worse):
        require_groups(name, empty)
    for gate in gates:
        if comparison is not None:
            gate.require_model_and_part(comparison.models)
        require_known_metric(gate.name, list(empty.metrics))
    if comparison is not None:
        for name in fail_if_worse:
            require_known_metric(name, list(Findings(comparison.metric).metrics))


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


def _load(path: str) -> Accumulator:
    """Load a saved state, and name its file in any error."""
    try:
        loaded: Accumulator = load(path)
    except StateError as error:
        raise StateError(f"{path}: {error}") from None
    return loaded


def _present(
    findings: Findings, sources: Sequence[str], output_format: Format, report: str | None
) -> None:
    """Write the HTML report if one is asked for, and print the findings."""
    if report:
        findings.write_report(report, sources)
    output.write(findings, output_format)
