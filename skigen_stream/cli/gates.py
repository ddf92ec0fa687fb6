"""Checks the limits that set the exit status: --fail-under and --fail-over."""

import math
from collections.abc import Sequence
from typing import NamedTuple, NoReturn, Protocol

import typer

from ..errors import InputError, warn
from ..reports.findings import Findings
from ..reports.verdicts import listed
from ..values import Difference
from .messages import say
from .options import Outputs

ANY_GROUP = "*/"
EXIT_MISSED_GATE = 1


class Gated(Protocol):
    """The values that gates judge, by their flat keys, as `Findings` describes them."""

    @property
    def flat_values(self) -> dict[str, float]: ...
    @property
    def overall_values(self) -> dict[str, float]: ...
    @property
    def group_names(self) -> list[str]: ...
    @property
    def has_groups(self) -> bool: ...


class Gate(NamedTuple):
    """A floor or a ceiling for one value, which is named by its key in `compute_flat`."""

    name: str
    limit: float
    is_floor: bool

    @classmethod
    def parse(cls, text: str, is_floor: bool) -> "Gate":
        """Return the gate that is written as NAME=VALUE."""
        name, _, number = text.rpartition("=")
        try:
            limit = float(number)
        except ValueError:
            limit = math.nan
        if not name or not math.isfinite(limit):
            raise InputError(
                f"The gate {text!r} is malformed. Write NAME=VALUE, as in accuracy=0.9."
            )
        return cls(name.strip(), limit, is_floor)

    def require_model_and_part(self, models: Sequence[str]) -> None:
        """Refuse a gate on a comparison that could mean a metric's value or its difference."""
        candidates = list(models[1:])
        names_model = any(f"/{model}/" in f"/{self.name}" for model in candidates)
        names_part = self.name.rpartition("/")[2] in Difference._fields
        if not (names_model and names_part):
            raise InputError(
                f"The gate on {self.name!r} is unclear. Write MODEL/METRIC/PART, with a model of "
                f"{candidates!r:.200} and a part of {list(Difference._fields)}."
            )

    def check(self, findings: Gated) -> list[str]:
        """Return a message for each value that misses the gate, as an undefined one does."""
        if isinstance(findings, Findings) and findings.comparison is not None:
            self.require_model_and_part(findings.comparison.models)
            self._warn_if_only_a_better_model_fails(findings)
        values = findings.flat_values | findings.overall_values
        if self.name.startswith(ANY_GROUP):
            gated = self._values_by_group(findings, values)
        else:
            value = _look_up(self.name, values)
            if value is None:
                raise unknown_value(self.name, list(values))
            gated = {self.name: value}
        bound = "at least" if self.is_floor else "at most"
        return [
            f"{name} is {self._shown(value)}, and must be {bound} {self.limit!r}."
            for name, value in gated.items()
            if not self._is_met_by(value)
        ]

    def _warn_if_only_a_better_model_fails(self, findings: Findings) -> None:
        """Warn of a floor under the difference in a loss, or a ceiling over that in a score."""
        gated_metric, _, part = self.name.rpartition("/")
        if part not in ("difference", "low", "high"):
            return
        for row in findings.differences.rows:
            is_gated = f"/{gated_metric}".endswith(f"/{row.model}/{row.metric}")
            higher_is_better = row.direction
            if not is_gated or higher_is_better is None:
                continue
            if higher_is_better and not self.is_floor:
                better, right_gate = "Higher", f"--fail-under {gated_metric}/low"
            elif not higher_is_better and self.is_floor:
                better, right_gate = "Lower", f"--fail-over {gated_metric}/high"
            else:
                continue
            warn(
                f"The gate on {self.name} cannot catch a worse model. {better} is better, so "
                f"limit the harm with {right_gate}=VALUE."
            )

    def _is_met_by(self, value: float) -> bool:
        return value >= self.limit if self.is_floor else value <= self.limit

    def _shown(self, missing_value: float) -> str:
        """Return a value rounded for reading, unless it would then seem to meet the gate."""
        rounded = float(f"{missing_value:.6g}")
        return repr(missing_value if self._is_met_by(rounded) else rounded)

    def _values_by_group(self, findings: Gated, values: dict[str, float]) -> dict[str, float]:
        """Return each group's value where it is defined; or one NaN, if it is nowhere."""
        require_groups(self.name, findings)
        name = self.name.removeprefix(ANY_GROUP)
        if _look_up(name, findings.overall_values) is None:
            raise unknown_value(self.name, list(findings.overall_values))
        defined, undefined = {}, []
        for group in findings.group_names:
            value = _look_up(f"{group}/{name}", values)
            if value is None or math.isnan(value):
                undefined.append(group)
            else:
                defined[f"{group}/{name}"] = value
        warn_of_undefined(self.name, undefined)
        return defined or {self.name: math.nan}


def parse_gates(outputs: Outputs) -> list[Gate]:
    """Return the gates that the options set."""
    floors = [Gate.parse(text, is_floor=True) for text in outputs.fail_under or ()]
    ceilings = [Gate.parse(text, is_floor=False) for text in outputs.fail_over or ()]
    return floors + ceilings


def exit_with(misses: list[str]) -> NoReturn:
    """Print the missed gates, and exit with a status that says whether there were any."""
    for miss in misses:
        say("missed", miss)
    raise typer.Exit(EXIT_MISSED_GATE if misses else 0)


def _look_up(name: str, values: dict[str, float]) -> float | None:
    """Return the value of this name, if there is one. A metric's bare name means its estimate."""
    for key in (name, f"{name}/estimate", f"{name}/value"):
        if key in values:
            return values[key]
    return None


def require_groups(name: str, findings: Gated) -> None:
    """Refuse a gate on any group where there are no groups."""
    if name.startswith(ANY_GROUP) and not findings.has_groups:
        raise InputError(f"The gate on {name!r} needs groups. Pass --by or --slice.")


def warn_of_undefined(name: str, groups: list[str]) -> None:
    """Name the groups that a gate on any group cannot judge."""
    if groups:
        warn(f"The gate on {name} skips the groups where it is undefined: {listed(groups)}.")


def require_known_metric(name: str, metric_keys: list[str]) -> None:
    """Refuse a gate's name unless it contains a metric's key. This needs no rows to be read."""
    if not any(f"/{key}/" in f"/{name}/" for key in metric_keys):
        raise InputError(
            *unknown_value(name, metric_keys).sentences, "A part of a metric is METRIC/PART."
        )


def unknown_value(name: str, known_names: list[str]) -> InputError:
    """Return the error for a gate on a value that the results do not have."""
    names = ", ".join(known_names[:40])
    return InputError(f"There is no value {name!r} to gate. There are {names}.")
