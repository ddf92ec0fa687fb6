"""Gets the findings of `evaluate` and `compare`, from files of rows or from saved states.

Each way first looks for mistakes in the options, since those would waste the reading.
"""

import sys
from collections.abc import Sequence

import attrs

from ..accumulator import Accumulator
from ..composition.compare import as_comparison
from ..composition.slices import joined_slices, slices_of
from ..errors import InputError
from ..reports.findings import Findings
from ..tables.feeding import feed_each
from ..tables.model_files import ModelFiles
from ..tables.progress import progress_bar
from .building import build_accumulator
from .detection import build_detection, feed_detection
from .gates import parse_gates, require_groups, require_known_metric
from .job import Job
from .messages import say
from .models import file_names, state_names
from .options import Inputs, Outputs, Task
from .shards import load_state
from .targets import require_writable
from .windows import in_window, warn_of_dates_as_steps


def evaluate_files(files: list[str], inputs: Inputs, outputs: Outputs) -> Findings:
    """Return the findings for one model."""
    if inputs.task is Task.detection:
        return _run_detection(files, inputs, outputs, models=[])
    return _run(Job.from_options(files, inputs, is_comparison=False), outputs)


def compare_files(
    files: list[str], inputs: Inputs, outputs: Outputs, fail_if_worse: list[str], unpaired: bool
) -> Findings:
    """Return the findings for several models. Without options for reading, files are states."""
    if unpaired and outputs.save:
        raise InputError(
            "An unpaired comparison cannot be saved. Leave out --save; keep each side's own "
            "state, from `skigen-stream evaluate --ci --save`."
        )
    are_saved_states = attrs.evolve(inputs, sequential=None) == Inputs() and len(files) > 1
    if are_saved_states:
        return _compare_states(files, inputs, outputs, unpaired)
    if unpaired:
        if len(files) < 2:
            raise InputError("--unpaired needs a file or a state for each side. Name two or more.")
        if inputs.task is Task.detection:
            raise InputError("Both models' results are for the same images. Leave out --unpaired.")
        return _run_apart(files, inputs, outputs, fail_if_worse, unpaired=True)
    if inputs.task is Task.detection:
        return _run_detection(files, inputs, outputs, file_names(files), fail_if_worse)
    job = Job.from_options(files, inputs, is_comparison=True)
    if job.compares_runs:  # Each has rows of its own, so it is the queries that pair.
        by_query = attrs.evolve(inputs, units=inputs.units or inputs.per)
        return _run_apart(files, by_query, outputs, fail_if_worse, unpaired=False)
    return _run(job, outputs, fail_if_worse)


def _compare_states(files: list[str], inputs: Inputs, outputs: Outputs, unpaired: bool) -> Findings:
    if inputs.sequential:
        raise InputError(
            "Saved states keep the --sequential that they were made with. Pass it to "
            "`skigen-stream evaluate`, and leave it out here."
        )
    require_writable([outputs.save, outputs.report], files)
    states = [load_state(path) for path in files]
    return Findings(_compared(states, state_names(files), unpaired))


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


def _run_apart(
    files: list[str], inputs: Inputs, outputs: Outputs, fail_if_worse: Sequence[str], unpaired: bool
) -> Findings:
    """Evaluate each file alone, and compare the results."""
    inputs, names = attrs.evolve(inputs, ci=True), file_names(files)
    jobs = [Job.from_options([file], inputs, is_comparison=False) for file in files]
    read_files = [file for job in jobs for file in _files_of(job)]
    require_writable([outputs.save, outputs.report], read_files)
    templates = [in_window(build_accumulator(job, with_plots=False), job) for job in jobs]
    # The templates have no rows to pair, and the values' names are the same either way.
    _check_gate_names(_compared(templates, names, unpaired=True), outputs, fail_if_worse)

    sides = [_read(job, template) for job, template in zip(jobs, templates, strict=True)]
    comparison = _compared([side.accumulator for side in sides], names, unpaired)
    # Each side has rows of its own, and a comparison counts those of the larger.
    for file, side in zip(files, sides, strict=True):
        say("note", f"{file}: {side.row_counts()}.")
    return Findings(comparison)


def _run_detection(
    files: list[str],
    inputs: Inputs,
    outputs: Outputs,
    models: list[str],
    fail_if_worse: Sequence[str] = (),
) -> Findings:
    """Evaluate or compare the results in COCO's files."""
    accumulator = build_detection(inputs, models)
    require_writable([outputs.save, outputs.report], [*files, *(inputs.truth_file or ())])
    _check_gate_names(accumulator, outputs, fail_if_worse)
    feed_detection(accumulator, files, inputs, models)
    return Findings(accumulator, accumulator.n_samples)


def _run(job: Job, outputs: Outputs, fail_if_worse: Sequence[str] = ()) -> Findings:
    """Evaluate or compare the rows of tables."""
    require_writable([outputs.save, outputs.report], _files_of(job))
    # What is saved must not depend on --report, or shards would not merge.
    with_plots = not job.metric if outputs.save else bool(outputs.report)
    template = in_window(build_accumulator(job, with_plots), job)
    _check_gate_names(template, outputs, fail_if_worse)
    return _read(job, template, may_be_empty=bool(outputs.save))


def _files_of(job: Job) -> list[str]:
    """Return every file that the job reads, with folders and globs expanded."""
    files = [*job.sources.predictions, *(job.sources.truth or ())]
    if isinstance(job.sources, ModelFiles):
        files += [file for model in job.sources.by_model.values() for file in model.predictions]
    return [str(file) for file in files]


def _read(job: Job, template: Accumulator, may_be_empty: bool = False) -> Findings:
    """Return the findings of an accumulator like `template`, for the job's rows."""
    parts: list[Accumulator] = [*slices_of(template).values()] or [template]
    with progress_bar(sys.stderr.isatty()) as report_progress:
        parts, counts = feed_each(
            parts, job.sources, job.columns, report_progress, group_each=bool(job.slice)
        )
    filled = joined_slices(dict(zip(job.slice, parts, strict=True))) if job.slice else parts[0]
    warn_of_dates_as_steps(filled)
    n_skipped = counts.n_skipped_lines
    if n_skipped:
        lines_were = "1 line was" if n_skipped == 1 else f"{n_skipped:,} lines were"
        say("note", f"{lines_were} skipped, as standing above the header or repeating it.")
    if not counts.n_rows and not may_be_empty:
        raise InputError(f"{job.sources.predictions[0]} has a header but no rows.")
    return Findings(filled, counts.n_rows, n_skipped, counts.n_queries_left_out)


def _check_gate_names(
    template: Accumulator, outputs: Outputs, fail_if_worse: Sequence[str]
) -> None:
    """Refuse gates on values that the accumulator, which has no rows yet, will not have."""
    gates, empty = parse_gates(outputs), Findings(template)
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
