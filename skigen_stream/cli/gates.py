"""--fail-under and --fail-over."""

import math
from typing import NamedTuple

from ..errors import InputError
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
            raise self._unknown(keys)

    def miss(self, findings: Findings) -> str | None:
        """Why it is missed, if it is. A bare name means all groups together, and the estimate."""
        values = findings.flat | findings.overall
        keys = [
            key
            for key in (self.name, f"{self.name}/estimate", f"{self.name}/value")
            if key in values
        ]
        if not keys:
            raise self._unknown(list(values))
        value = values[keys[0]]
        if value >= self.limit if self.is_floor else value <= self.limit:
            return None
        side = "least" if self.is_floor else "most"
        return f"{self.name} is {value!r}, and must be at {side} {self.limit!r}."

    def _unknown(self, keys: list[str]) -> InputError:
        return InputError(
            f"There is no value {self.name!r} to gate. There are {', '.join(keys[:40])}."
        )
