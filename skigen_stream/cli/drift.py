"""The command `drift`, whose docstring is its help."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from typer import Argument, Option

from ..composition.drift import measured, warn_of_pairs
from ..errors import InputError, Remedy, warn
from ..metrics.distributions import DistributionMetric, Histogram, ValueCounts
from ..reports.drift_findings import DriftFindings, figures_of, is_missed_by_psi
from ..reports.verdicts import listed
from ..results.summary import sorted_keys
from ..tables.columns import normalized
from ..values import Drift
from . import output
from .drift_sides import FileSide, Kind, Side, SideColumn, StateSide, open_side
from .gates import ANY_GROUP, Gate, exit_with, parse_gates, require_known_metric, unknown_value
from .messages import IN_FLAGS, reporting_problems, say
from .options import Inputs, Outputs, Repeated
from .targets import require_writable

SHARED_OPTIONS = (
    *("by", "weight", "encoding", "delimiter", "decimal", "quoting", "text_labels", "header"),
    *("sheet", "output_format", "report", "fail_under", "fail_over"),
)
_IN_FLAGS = IN_FLAGS | {
    Remedy.NOT_NUMBERS: "If the column has categories, name it with --category.",
    Remedy.NOT_CATEGORIES: "For measurements, name the column with --value.",
    Remedy.MAX_VALUES: "If you do want this many, raise --max-values.",
}
_KIND_NAMES = {Histogram: "numbers", ValueCounts: "categories"}


def drift(
    old: Annotated[
        str,
        Argument(
            metavar="OLD",
            help="The reference: a file, folder, glob or URI of rows; or a saved state, or a "
            "quoted glob of those.",
        ),
    ],
    new: Annotated[
        str | None,
        Argument(metavar="NEW", help="The same for now. Leave it out to just --save OLD."),
    ] = None,
    *,
    value: Annotated[
        Repeated,
        Option(
            metavar="COL",
            help="A column of numbers, or of categories that are words. May be repeated. By "
            "default, the columns of a saved state.",
        ),
    ] = None,
    category: Annotated[
        Repeated,
        Option(metavar="COL", help="A column of categories, even if they are numbers."),
    ] = None,
    max_bins: Annotated[
        int | None,
        Option(metavar="N", help="Distinct numbers that are kept apart; by default 65,536."),
    ] = None,
    max_values: Annotated[
        int | None,
        Option(metavar="N", help="More categories than this are refused; by default 10,000."),
    ] = None,
    save: Annotated[
        str | None,
        Option(metavar="STATE", help="Save NEW's distributions, to be the OLD of a later run."),
    ] = None,
    inputs: Inputs,
    outputs: Outputs,
) -> None:
    """Measure how far the distributions of columns have moved.

    The figures are ks, wasserstein, psi and jensen_shannon. A gate names one column's, as in
    --fail-over score/psi=0.2, or every column's, as in --fail-over psi=0.2.
    """
    misses = []
    with reporting_problems(_IN_FLAGS):
        if new is None and (not save or outputs.report or parse_gates(outputs)):
            raise InputError("NEW is missing. Name both sides; or one, with just --save.")
        if old == new == "-":
            raise InputError("Standard input can be only one of the sides. Name a file.")
        sides = [open_side(path, inputs) for path in (old, new) if path is not None]
        if save and isinstance(sides[-1], StateSide):
            raise InputError(f"{sides[-1].name} is saved state already. Leave out --save.")
        files = [str(file) for side in sides for file in side.files]
        require_writable([save, outputs.report], files)

        kinds = _kinds_of_columns(sides, value or [], category or [])
        metrics = {name: _metric(kind, max_bins, max_values) for name, kind in kinds.items()}
        by = _group_columns(sides, inputs.by or [])
        gates = [
            each
            for gate in parse_gates(outputs)
            for each in _by_column(gate, kinds, by is not None)
        ]
        text_columns = [name for name in kinds if any(side.stores_as_text(name) for side in sides)]
        columns = [side.read(metrics, by, text_columns) for side in sides]
        if save and isinstance(sides[-1], FileSide):  # First, so that no error loses the reading.
            sides[-1].accumulator.save(save)
        if new is None:
            say("note", f"Saved {_described(kinds)}, of {sides[0].accumulator.n_samples:,} rows.")
        else:
            findings = _compared(columns[0], columns[1], by)
            misses = [miss for gate in gates for miss in gate.check(findings)]
            if outputs.report:
                findings.write_report(outputs.report, sides[0].name, sides[1].name)
            output.write_drift(findings, outputs.output_format)
    exit_with(misses)


def _kinds_of_columns(
    sides: Sequence[Side], values: list[str], categories: list[str]
) -> dict[str, Kind]:
    """Return each column's kind, which its option or its type gives."""
    names = [*values, *categories]
    if len(set(map(normalized, names))) < len(names):
        raise InputError("A column is named twice. Name each once, with --value or --category.")
    if not names:
        names = values = _saved_names(sides)
    kinds: dict[str, Kind] = {}
    for side in sides:
        side.look_up(names, categories)
    for name in values:
        stated = [(side, kind) for side in sides if (kind := side.kind_of(name))]
        # Integers may be codes, so a state that has counted them settles it.
        if [kind for side, kind in stated if isinstance(side, StateSide)] == [ValueCounts]:
            kinds[name] = ValueCounts
            continue
        if len({kind for _, kind in stated}) > 1:
            (old, old_kind), (new, new_kind) = stated
            raise InputError(
                f"{name!r} is {_KIND_NAMES[old_kind]} in {old.name}, and {_KIND_NAMES[new_kind]} "
                f"in {new.name}. Give it one type in both."
            )
        kinds[name] = stated[0][1] if stated else Histogram
    return kinds | dict.fromkeys(categories, ValueCounts)


def _saved_names(sides: Sequence[Side]) -> list[str]:
    """Return the columns to compare where none are named: all those of the saved states."""
    states = [side for side in sides if isinstance(side, StateSide)]
    names = {normalized(name): name for state in states for name in state.column_names}
    if not names and len(states) < len(sides):
        raise InputError("Name the columns, each with --value or --category.")
    return list(names.values()) or ["value"]


def _metric(kind: Kind, max_bins: int | None, max_values: int | None) -> DistributionMetric:
    if kind is Histogram:
        return Histogram() if max_bins is None else Histogram(max_bins=max_bins)
    return ValueCounts() if max_values is None else ValueCounts(max_values=max_values)


def _group_columns(sides: Sequence[Side], by: list[str]) -> list[str] | None:
    """Return the columns of the groups: those of --by, or else those that both states have."""
    if by:
        return by
    grouped = [side for side in sides if isinstance(side, StateSide) and side.by is not None]
    if len(grouped) == 2:
        return grouped[0].by or grouped[1].by or ["group"]
    for side in grouped:
        say("note", f"{side.name} has groups, which are taken together, as there is no --by.")
    return None


def _by_column(gate: Gate, kinds: dict[str, Kind], has_groups: bool) -> Iterator[Gate]:
    """Yield a gate for each column that this one is on. Refuse one that could judge nothing."""
    if gate.name.startswith(ANY_GROUP) and not has_groups:
        raise InputError(
            f"The gate on {gate.name!r} needs groups. Pass --by; or, for every column, name just "
            "the figure, as in psi=0.2."
        )
    keys = [f"{name}/{figure}" for name, kind in kinds.items() for figure in figures_of(kind)]
    name = gate.name.removeprefix(ANY_GROUP)
    if name not in Drift._fields:
        require_known_metric(gate.name, keys)
        if not has_groups and name not in keys:
            raise unknown_value(gate.name, keys)
        yield gate
        return
    gated = [key for key in keys if key.endswith(f"/{name}")]
    if not gated:
        raise unknown_value(gate.name, keys)
    prefix = gate.name.removesuffix(name)
    yield from (gate._replace(name=prefix + key) for key in gated)


def _compared(
    old: dict[str, SideColumn], new: dict[str, SideColumn], by: list[str] | None
) -> DriftFindings:
    overall = [measured(old[name].overall, new[name].overall, (name,)) for name in old]
    by_group = [
        measured(old[name].of_group(group), new[name].of_group(group), (group, name))
        for name in old
        if by is not None
        for group in sorted_keys(old[name].by_group or (), new[name].by_group or ())
    ]
    warn_of_pairs(overall + by_group)
    findings = DriftFindings(overall, by_group, by or [])
    if names := [findings.name_of(pair) for pair in overall + by_group if is_missed_by_psi(pair)]:
        warn(
            f"psi is low, but ks shows that many values have moved, in {listed(names)}. psi sees "
            "only moves across the old deciles. Gate on ks too; or, for codes, use --category."
        )
    return findings


def _described(kinds: dict[str, Kind]) -> str:
    return ", ".join(f"{name!r} as {_KIND_NAMES[kind]}" for name, kind in kinds.items())
