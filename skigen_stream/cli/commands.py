"""The commands and their options."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .. import __version__
from ..accumulator import Accumulator, load
from ..composition.compare import as_comparison
from ..errors import InputError, MergeError, StateError
from ..saving.files import replacing
from ..saving.locations import resolve
from ..tables.feeding import feed
from ..tables.progress import progress_bar
from . import output
from .findings import Findings
from .gates import Gate, clearly_worse
from .job import Job
from .messages import reporting_problems, say
from .options import FormatOption, Inputs, Outputs, ReportOption, Texts, with_shared_options
from .output import Format

MISSED_GATE = 1

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def commands(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Evaluation metrics for files of predictions, of any size."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")


@app.command()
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
        findings = _read(Job.of(files, inputs, compares=False), outputs, [])
        misses = _conclude(findings, files, outputs, [])
    _exit(misses)


@app.command()
@with_shared_options
def compare(
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...",
            help="Files with a --pred or --score for each model; or, without options for reading, "
            "states that were saved with --units. The first model is the baseline.",
        ),
    ],
    *,
    fail_if_worse: Annotated[
        Texts,
        Option(metavar="METRIC", help="Exit with 1 if its whole interval is on the worse side."),
    ] = None,
    inputs: Inputs,
    outputs: Outputs,
) -> None:
    """Test whether models differ, on the same rows."""
    with reporting_problems():
        if inputs != Inputs() or len(files) < 2:
            findings = _read(Job.of(files, inputs, compares=True), outputs, fail_if_worse or [])
        else:
            _require_writable([outputs.save, outputs.report], files)
            choices = (
                [Path(path).stem for path in files],
                files,
                [f"{n} ({at + 1})" for at, n in enumerate(files)],
            )
            names = next(own for own in choices if len(set(own)) == len(own))
            findings = Findings(as_comparison(list(map(_load, files)), names, groups_first=True))
        misses = _conclude(findings, files, outputs, fail_if_worse or [])
    _exit(misses)


def _gates(outputs: Outputs) -> list[Gate]:
    floors = [Gate.parse(text, True) for text in outputs.fail_under or ()]
    return floors + [Gate.parse(text, False) for text in outputs.fail_over or ()]


def _read(job: Job, outputs: Outputs, not_worse: list[str]) -> Findings:
    gates, paths = _gates(outputs), [*job.sources.predictions, *(job.sources.truth or ())]
    _require_writable([outputs.save, outputs.report], list(map(str, paths)))
    # What is saved must not depend on --report, or shards would not merge.
    template = job.accumulator(not job.metric if outputs.save else bool(outputs.report))
    comparison = Findings(template).comparison
    for gate in gates:
        if comparison is not None:
            gate.require_part(comparison.models)
        gate.require_metric(list(Findings(template).metrics))
    if comparison is not None:
        for name in not_worse:
            Gate(name, 0, True).require_metric(list(Findings(comparison.metric).metrics))
    with progress_bar(sys.stderr.isatty()) as advance:
        filled, (n_read, n_skipped) = feed(template, job.sources, job.columns, advance)
    if n_skipped:
        lines = "1 line was" if n_skipped == 1 else f"{n_skipped:,} lines were"
        say("note", f"{lines} skipped, as standing above the header or repeating it.")
    if not n_read and not outputs.save:
        raise InputError(f"{paths[0]} has a header but no rows.")
    return Findings(filled, n_read, n_skipped)


def _conclude(
    findings: Findings, sources: Sequence[str], outputs: Outputs, not_worse: list[str]
) -> list[str]:
    """Save and show the findings, and return the gates that they miss."""
    if outputs.save:  # First, so that a gate on a misspelt group does not lose the reading.
        findings.accumulator.save(outputs.save)
    misses = [miss for gate in _gates(outputs) if (miss := gate.miss(findings))]
    misses += [miss for name in not_worse for miss in clearly_worse(name, findings)]
    _present(findings, sources, outputs.form, outputs.report)
    return misses


def _exit(misses: list[str]) -> None:
    for miss in misses:
        say("missed", miss)
    raise typer.Exit(MISSED_GATE if misses else 0)


@app.command()
def merge(
    states: Annotated[list[str], Argument(metavar="STATE...", help="States that --save wrote.")],
    target: Annotated[
        str, Option("--output", "-o", metavar="STATE", help="Where to save their sum.")
    ],
) -> None:
    """Merge saved states into one."""
    with reporting_problems():
        _require_writable([target], [])
        total = _load(states[0])
        for path in states[1:]:
            part = _load(path)
            try:
                total.merge(part)
            except MergeError as error:
                # A shard without rows could not show whether its labels are text.
                if total.n_samples and part.n_samples:
                    raise MergeError(f"{path}:", *error.sentences) from None
                total = part if part.n_samples else total
        total.save(target)


@app.command()
def show(
    state: Annotated[
        str, Argument(metavar="STATE", help="A state that --save, merge or save() wrote.")
    ],
    form: FormatOption = Format.table,
    report: ReportOption = None,
) -> None:
    """Show the results in a saved state."""
    with reporting_problems():
        _require_writable([report], [state])
        _present(Findings(_load(state)), [str(state)], form, report)


def _load(path: str) -> Accumulator:
    try:
        loaded: Accumulator = load(path)
    except StateError as error:
        raise StateError(f"{path}: {error}") from None
    return loaded


def _present(findings: Findings, sources: Sequence[str], form: Format, report: str | None) -> None:
    if report:
        from .report import render

        page = render(findings, sources)
        with replacing(report) as file:
            file.write(page.encode())
    output.write(findings, form)


def _require_writable(targets: Sequence[str | None], inputs: Sequence[str]) -> None:
    """Before the work, so that hours of reading are not lost to a mistyped path."""

    def identity(text: str) -> tuple[object, str]:
        system, path = resolve(text)
        return system, path if system else os.path.realpath(path)

    taken = set(map(identity, inputs))
    for target in filter(None, targets):
        system, path = identity(target)
        if (system, path) in taken:
            raise InputError(f"{target} is already an input or an output. Write to another file.")
        if not system and (os.path.isdir(path) or not os.access(os.path.dirname(path), os.W_OK)):
            raise InputError(f"{target} cannot be written. Name a file in a folder that exists.")
        taken.add((system, path))
