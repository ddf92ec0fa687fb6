"""--fail-under, --fail-over and --fail-if-worse."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..values import Difference
from .findings import Findings


class Gate(NamedTuple):
    name: str
    limit: float
    is_floor: bool

    @classmethod
    def parse(cls, text: str, is_floor: bool) -> "Gate":
        name, _, number = text.rpartition("=")
        try:
            if name and math.isfinite(float(number)):
                return cls(name.strip(), float(number), is_floor)
        except ValueError:
            pass
        raise InputError(f"The gate {text!r} is malformed. Write NAME=VALUE, as in accuracy=0.9.")

    def require_metric(self, keys: list[str]) -> None:
        """Catches a misspelt name before the files are read."""
        if not any(f"/{key}/" in f"/{self.name}/" for key in keys):
            raise self.unknown(keys)

    def require_part(self, models: Sequence[str]) -> None:
        """In a comparison, a metric's name alone could mean its value or its difference."""
        is_of_model = any(f"/{model}/" in f"/{self.name}" for model in models[1:])
        if not is_of_model or self.name.rpartition("/")[2] not in Difference._fields:
            raise InputError(
                f"The gate on {self.name!r} is unclear. Write MODEL/METRIC/PART, with a model of "
                f"{list(models[1:])!r:.200} and a part of {list(Difference._fields)}."
            )

    def miss(self, findings: Findings) -> str | None:
        """Why it is missed, if it is. A bare name means all groups together, and the estimate."""
        if findings.comparison is not None:
            self.require_part(findings.comparison.models)
        values = findings.flat | findings.overall
        keys = [
            key
            for key in (self.name + part for part in ("", "/estimate", "/value"))
            if key in values
        ]
        if not keys:
            raise self.unknown(list(values))
        value = values[keys[0]]
        if value >= self.limit if self.is_floor else value <= self.limit:
            return None
        side = "least" if self.is_floor else "most"
        return f"{self.name} is {value!r}, and must be at {side} {self.limit!r}."

    def unknown(self, keys: list[str]) -> InputError:
        return InputError(
            f"There is no value {self.name!r} to gate. There are {', '.join(keys[:40])}."
        )


def clearly_worse(name: str, findings: Findings) -> list[str]:
    """For --fail-if-worse: why it is missed, for each model that misses it."""
    chosen = [own for own in findings.verdicts if f"{own.name}/".startswith(f"{name}/")]
    if not chosen:
        raise Gate(name, 0, True).unknown([*{own.name: 0 for own in findings.verdicts}])
    if any(own.higher_is_better is None for own in chosen):
        raise InputError(f"{name} has no worse side. Gate its ends: --fail-under or --fail-over.")
    return [
        f"{own.model} is {own.word} in {own.name}: the difference is {own.difference:.4g}."
        for own in chosen
        if own.word in ("worse", "undefined")
    ]
