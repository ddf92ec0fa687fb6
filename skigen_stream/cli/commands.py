"""The commands and their options."""

import enum
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import __version__
from ..accumulator import Accumulator, load
from ..errors import InputError, MergeError, StateError
from ..saving.files import replacing
from ..tables.columns import TextOptions
from ..tables.feeding import feed
from ..tables.paths import expand
from ..tables.progress import progress_bar
from . import output
from .findings import Findings
from .gates import Gate
from .job import Job, Task
from .messages import reporting_problems, say
from .output import Format

MISSED_GATE = 1

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class NanPolicy(enum.StrEnum):
    refuse = "raise"
    omit = "omit"


class Quoting(enum.StrEnum):
    double = "double"
    backslash = "backslash"
    none = "none"


def _columns(text: str) -> Any:
    return Option(metavar="COL", help=text, show_default=False)


def _gates(side: str) -> Any:
    return Option(
        metavar="NAME=VALUE", help=f"Exit with 1 if the value is {side} this, or undefined."
    )


Texts = list[str] | None
FormatOption = Annotated[Format, Option("--format", help="What goes to standard output.")]
ReportOption = Annotated[
    Path | None, Option(metavar="FILE.html", help="Write a self-contained report.")
]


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
def evaluate(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Files, folders or globs.")],
    task: Annotated[Task, Option(help="What is predicted.")],
    true: Annotated[list[str], _columns("The truth.")],
    pred: Annotated[Texts, _columns("Predicted values or labels.")] = None,
    score: Annotated[
        Texts, _columns("Scores; for several classes, repeat it or name a column of lists.")
    ] = None,
    weight: Annotated[str | None, _columns("Sample weights.")] = None,
    by: Annotated[Texts, _columns("Also give results for each group. May be repeated.")] = None,
    metric: Annotated[
        Texts, Option(metavar="NAME[:KEY=VALUE,...]", help="In place of the task's usual metrics.")
    ] = None,
    pos_label: Annotated[str | None, Option(metavar="X", help="The positive class.")] = None,
    labels: Annotated[
        str | None, Option(metavar="A,B,C", help="The classes, in the order of the scores.")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="T", help="Scores from here up are positive.")
    ] = None,
    from_logits: Annotated[bool, Option("--from-logits", help="The scores are logits.")] = False,
    nan_policy: Annotated[
        NanPolicy, Option(help="What to do where the truth is missing.")
    ] = NanPolicy.refuse,
    ci: Annotated[bool, Option("--ci", help="Add 95% confidence intervals.")] = False,
    form: FormatOption = Format.table,
    save: Annotated[
        Path | None, Option(metavar="STATE", help="Save the state, for merge and show.")
    ] = None,
    report: ReportOption = None,
    fail_under: Annotated[Texts, _gates("under")] = None,
    fail_over: Annotated[Texts, _gates("over")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of text files.")] = "utf-8",
    delimiter: Annotated[
        str | None, Option(metavar="CHAR", help="Of CSV files; by default found from the header.")
    ] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")] = None,
    quoting: Annotated[
        Quoting,
        Option(help="How a quoted CSV cell holds a quotation mark, or that none is quoted."),
    ] = Quoting.double,
    text_labels: Annotated[
        bool, Option("--text-labels", help="Labels are text, even those that look like numbers.")
    ] = False,
) -> None:
    """Compute metrics from Parquet, CSV, TSV, JSON Lines or Arrow files."""
    with reporting_problems():
        job = Job(
            files=files,
            task=task,
            true=true,
            pred=pred or [],
            score=score or [],
            weight=weight,
            by=by or [],
            metric=metric or [],
            pos_label=pos_label,
            labels=labels,
            threshold=threshold,
            from_logits=from_logits,
            nan_policy=nan_policy.value,
            ci=ci,
            text=TextOptions(encoding, delimiter, decimal, text_labels, quoting.value),
        )
        gates = [Gate.parse(text, True) for text in fail_under or ()]
        gates += [Gate.parse(text, False) for text in fail_over or ()]
        paths = expand(files)
        _require_writable([save, report], paths)
        # What is saved must not depend on --report, or shards would not merge.
        template = job.accumulator(with_pictures=not metric if save else bool(report))
        for gate in gates:
            gate.require_metric(list(Findings(template).metrics))
        with progress_bar(sys.stderr.isatty()) as advance:
            filled, n_read = feed(template, paths, job.columns, job.text, advance)
        if not n_read and not save:
            raise InputError(f"{files[0]} has a header but no rows.")
        findings = Findings(filled, n_read, job.by[0] if len(job.by) == 1 else None)
        if save:  # First, so that a gate on a misspelt group does not lose the reading.
            filled.save(save)
        misses = [miss for gate in gates if (miss := gate.miss(findings))]
        _present(findings, files, form, report)
    for miss in misses:
        say("missed", miss)
    raise typer.Exit(MISSED_GATE if misses else 0)


@app.command()
def merge(
    states: Annotated[list[Path], Argument(metavar="STATE...", help="States that --save wrote.")],
    target: Annotated[
        Path, Option("--output", "-o", metavar="STATE", help="Where to save their sum.")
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
        Path, Argument(metavar="STATE", help="A state that --save, merge or save() wrote.")
    ],
    form: FormatOption = Format.table,
    report: ReportOption = None,
) -> None:
    """Show the results in a saved state."""
    with reporting_problems():
        _require_writable([report], [state])
        _present(Findings(_load(state)), [str(state)], form, report)


def _load(path: Path) -> Accumulator:
    try:
        loaded: Accumulator = load(path)
    except StateError as error:
        raise StateError(f"{path}: {error}") from None
    return loaded


def _present(findings: Findings, sources: Sequence[str], form: Format, report: Path | None) -> None:
    if report:
        from .report import render

        page = render(findings, sources)
        with replacing(report) as file:
            file.write(page.encode())
    output.write(findings, form)


def _require_writable(targets: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Before the work, so that hours of reading are not lost to a mistyped path."""
    taken = {path.resolve() for path in inputs}
    for target in filter(None, targets):
        if target.resolve() in taken:
            raise InputError(f"{target} is already an input or an output. Write to another file.")
        if (target.exists() and not target.is_file()) or not os.access(
            target.resolve().parent, os.W_OK
        ):
            raise InputError(f"{target} cannot be written. Name a file in a folder that exists.")
        taken.add(target.resolve())
