"""Looks at the first cells of the truth, where the options do not say what they hold."""

import re

import numpy as np

from ..tables.columns import Name, Wanted
from ..tables.sources import first_chunk
from .job import Job

_ROWS_TO_JUDGE = 10_000
_STARTS_LIST_OF_TEXT = re.compile(r"""\s*[\[{(]\s*["']""")


def _first_true_cells(job: Job) -> list[object]:
    """Return the first cells of the truth. Lists that a text file holds are still text."""
    names: list[Name] = list(job.true) if job.sources.truth else job.columns.distinct()
    chunk = first_chunk(
        job.sources.truth or job.sources.predictions, Wanted(names), job.text_options
    )
    if chunk is None:
        return []
    cells = chunk.columns[job.true[0]][:_ROWS_TO_JUDGE]
    return list(cells.tolist())


def has_lists_of_text(job: Job) -> bool:
    """Return whether the truth is one column with a list of strings in each row."""
    return len(job.true) == 1 and any(map(_is_list_of_text, _first_true_cells(job)))


def has_one_value_a_row(job: Job) -> bool:
    """Return whether the truth is one column, and not of lists."""
    return len(job.true) == 1 and not any(map(_is_list, _first_true_cells(job)))


def _is_list_of_text(cell: object) -> bool:
    """Return whether it is a list with strings other than "0" and "1", which are indicators."""
    if isinstance(cell, str) and _STARTS_LIST_OF_TEXT.match(cell):
        cell = re.findall(r"""["'](.*?)["']""", cell)
    if not isinstance(cell, list):
        return False
    return any(isinstance(item, str) and item not in ("0", "1") for item in cell)


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | np.ndarray) or str(cell).lstrip().startswith("[")
