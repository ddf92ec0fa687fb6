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
    """Return whether the truth has lists of strings, other than the indicators "0" and "1"."""
    return bool(_strings_in_true_lists(job) - {"0", "1"})


def has_lists_of_numbers(job: Job) -> bool:
    """Return whether the truth's lists, if it has any, are free of strings."""
    return not _strings_in_true_lists(job)


def has_one_value_a_row(job: Job) -> bool:
    """Return whether the truth is one column, and not of lists."""
    return len(job.true) == 1 and not any(map(_is_list, _first_true_cells(job)))


def _strings_in_true_lists(job: Job) -> set[str]:
    """Return the strings in the first lists of the truth, if that is one column."""
    cells = _first_true_cells(job) if len(job.true) == 1 else []
    return {item for cell in cells for item in _strings_in(cell)}


def _strings_in(cell: object) -> list[str]:
    if isinstance(cell, str) and _STARTS_LIST_OF_TEXT.match(cell):
        return re.findall(r"""["'](.*?)["']""", cell)
    return [item for item in cell if isinstance(item, str)] if isinstance(cell, list) else []


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | np.ndarray) or str(cell).lstrip().startswith("[")
