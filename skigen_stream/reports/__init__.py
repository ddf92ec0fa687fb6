"""The findings of an evaluation, as tables of text and as an HTML page."""

import os

from ..accumulator import Accumulator
from ..errors import InputError


def report(accumulator: Accumulator, path: str | os.PathLike[str]) -> None:
    """Write the command's report: one self-contained HTML file, with tables and plots.

    Args:
        accumulator: any metric, set, wrapper or comparison.
        path: a path or a URI. The file is written whole or not at all.
    """
    from .findings import Findings

    if not isinstance(accumulator, Accumulator):
        raise InputError(
            f"A report needs an accumulator, and this is a {type(accumulator).__name__}. "
            "Pass the metric itself, and not what compute() returns."
        )
    Findings(accumulator._plain()).write_report(path)
