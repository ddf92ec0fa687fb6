"""Result types. Pickles name this module, so they stay here."""

from typing import Any, NamedTuple


class Interval(NamedTuple):
    """An estimate and its confidence interval: floats, or arrays with one for each class."""

    estimate: Any
    low: Any
    high: Any
