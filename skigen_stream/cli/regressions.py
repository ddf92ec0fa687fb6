"""Checks --fail-if-worse: for all groups together, for one group, or for any."""

import attrs

from ..errors import InputError, warn
from ..reports.findings import Findings
from ..reports.verdicts import group_names, is_undefined, listed, outcome, value_name
from ..results.long_table import Row
from ..results.rounding import rounded_p_value
from .gates import ANY_GROUP, require_groups, unknown_value, warn_of_undefined


def find_regressions(name: str, findings: Findings) -> list[str]:
    """Return a message for each model that is clearly worse in a metric, or has it undefined."""
    require_groups(name, findings)
    by_group = findings.whole_window.long_table.rows if findings.has_groups else []
    groups = group_names(by_group)
    if name.startswith(ANY_GROUP):
        rows = _of_metric(name.removeprefix(ANY_GROUP), by_group)
        if rows:
            return _in_any_group(name, _with_directions(rows, findings), groups)
    elif rows := [row for row in findings.differences.rows if _is_under(name, value_name(row))]:
        _warn_of_worse_groups(name, _with_directions(_of_metric(name, by_group), findings), groups)
        return [
            _message(row, value_name(row))
            for row in _with_directions(rows, findings)
            if outcome(row) in ("worse", "undefined")
        ]
    elif rows := [row for row in by_group if _is_in_group(name, groups[row.group], row)]:
        return [
            _message(row, f"{groups[row.group]}/{row.metric}")
            for row in _with_directions(rows, findings)
            if outcome(row) in ("worse", "undefined")
        ]
    known = [*map(value_name, findings.differences.rows)]
    known += [f"{groups[row.group]}/{row.metric}" for row in by_group]
    raise unknown_value(name, list(dict.fromkeys(known)))


def _is_under(name: str, key: str) -> bool:
    """Return whether the key is this name, or one of its parts, such as a class."""
    return f"{key}/".startswith(f"{name}/")


def _is_in_group(name: str, group: str, row: Row) -> bool:
    return name.startswith(f"{group}/") and _is_under(name, f"{group}/{row.metric}")


def _of_metric(name: str, rows: list[Row]) -> list[Row]:
    return [row for row in rows if _is_under(name, row.metric)]


def _with_directions(rows: list[Row], findings: Findings) -> list[Row]:
    """Return the rows, each with a worse side. Where nobody has stated one, lower is better."""
    directed = []
    for row in rows:
        if row.direction is None:
            direction = findings.metric_of(row).higher_is_better
            if direction is None:
                raise InputError(
                    f"{row.metric} has no worse side. Gate its ends: --fail-under or --fail-over."
                )
            if not direction:
                warn(
                    f"--fail-if-worse takes lower as better for {row.metric}, since no direction "
                    "was stated. For passes and failures use --metric pass_rate, or else state it, "
                    "as in --metric mean:higher_is_better=true (or false)."
                )
            row = attrs.evolve(row, direction=direction)
        directed.append(row)
    return directed


def _in_any_group(name: str, rows: list[Row], groups: dict[object, str]) -> list[str]:
    undefined = dict.fromkeys(groups[row.group] for row in rows if is_undefined(row))
    warn_of_undefined(name, list(undefined))
    judged = {row.model for row in rows if not is_undefined(row)}
    misses = [
        f"{model} is undefined in {name}, for every group."
        for model in dict.fromkeys(row.model for row in rows)
        if model not in judged
    ]
    for row in rows:
        if row.verdict == "worse":
            message = _message(row, f"{groups[row.group]}/{row.metric}")
            misses.append(f"{message} The adjusted p is {rounded_p_value(row.adjusted_p_value)}.")
    return misses


def _warn_of_worse_groups(name: str, rows: list[Row], groups: dict[object, str]) -> None:
    for model in dict.fromkeys(row.model for row in rows):
        worse = [groups[row.group] for row in rows if row.model == model and row.verdict == "worse"]
        if worse:
            warn(
                f"{model} is clearly worse in {name} in these groups: "
                f"{listed(list(dict.fromkeys(worse)))}. This gate judges all groups together. "
                f"To fail for any one, pass --fail-if-worse '{ANY_GROUP}{name}'."
            )


def _message(row: Row, name: str) -> str:
    return (
        f"{row.model} is {outcome(row)} in {name}: the difference is {row.estimate.estimate:.4g}."
    )
