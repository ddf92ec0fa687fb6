"""Checks the gates that set the exit status: --fail-under, --fail-over and --fail-if-worse."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..values import Difference
from .findings import Findings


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

    def check(self, findings: Findings) -> str | None:
        """Return a message if the gate is missed, which it also is by an undefined value."""
        if findings.comparison is not None:
            self.require_model_and_part(findings.comparison.models)
        value = self._look_up(findings)
        is_met = value >= self.limit if self.is_floor else value <= self.limit
        if is_met:
            return None
        bound = "at least" if self.is_floor else "at most"
        return f"{self.name} is {value!r}, and must be {bound} {self.limit!r}."

    def _look_up(self, findings: Findings) -> float:
        """Return the gated value. A metric's bare name means its estimate over all groups."""
        values = findings.flat_values | findings.overall_values
        for key in (self.name, f"{self.name}/estimate", f"{self.name}/value"):
            if key in values:
                return values[key]
        raise _unknown_value(self.name, list(values))


def require_known_metric(name: str, metric_keys: list[str]) -> None:
    """Refuse a gate's name unless it contains a metric's key. This needs no rows to be read."""
    if not any(f"/{key}/" in f"/{name}/" for key in metric_keys):
        raise _unknown_value(name, metric_keys)


def find_regressions(name: str, findings: Findings) -> list[str]:
    """Return a message for each model that is clearly worse in a metric, or has it undefined."""
    verdicts = [
        verdict for verdict in findings.verdicts if f"{verdict.name}/".startswith(f"{name}/")
    ]
    if not verdicts:
        known_names = dict.fromkeys(verdict.name for verdict in findings.verdicts)
        raise _unknown_value(name, list(known_names))
    if any(verdict.higher_is_better is None for verdict in verdicts):
        raise InputError(f"{name} has no worse side. Gate its ends: --fail-under or --fail-over.")
    return [
        f"{verdict.model} is {verdict.outcome} in {verdict.name}: "
        f"the difference is {verdict.difference:.4g}."
        for verdict in verdicts
        if verdict.outcome in ("worse", "undefined")
    ]


def _unknown_value(name: str, known_names: list[str]) -> InputError:
    listed = ", ".join(known_names[:40])
    return InputError(f"There is no value {name!r} to gate. There are {listed}.")
