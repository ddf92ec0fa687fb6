"""Looks at the first cells of the truth, where the options do not say what they hold."""

import re

from ..inputs.containers import to_column
from ..tables.chunk import Chunk
from ..tables.columns import Name, Wanted
from ..tables.parsing import parse_key
from ..tables.sources import first_chunk
from ..tables.text_cells import is_list_cell
from .job import Job

_ROWS_TO_JUDGE = 10_000
_ROWS_TO_JUDGE_LABELS = 1000
_STARTS_LIST_OF_TEXT = re.compile(r"""\s*[\[{(]\s*["']""")


def _first_true_chunk(job: Job) -> Chunk | None:
    names: list[Name] = list(job.true) if job.sources.truth else job.columns.distinct()
    source = job.sources.truth or job.sources.predictions
    return first_chunk(source, Wanted(names), job.text_options)


def _first_true_cells(job: Job) -> list[object]:
    """Return the first cells of the truth. Lists that a text file holds are still text."""
    chunk = _first_true_chunk(job)
    return [] if chunk is None else list(chunk.columns[job.true[0]][:_ROWS_TO_JUDGE].tolist())


def has_text_labels(job: Job) -> bool:
    """Return whether the true labels are text."""
    chunk = _first_true_chunk(job)
    if chunk is None or job.text_labels:
        return job.text_labels
    column = to_column(chunk.columns[job.true[0]][:_ROWS_TO_JUDGE_LABELS], "--true")
    if not chunk.is_text(job.true[0]):
        return column.names is not None
    words = [str(word).strip() for word in column.objects() if word]
    return sum(map(_is_text_label, words)) > len(words) / 2


def _is_text_label(word: str) -> bool:
    return not word.isdecimal() and isinstance(parse_key(word), str) and word != "NA"


def has_lists_of_text(job: Job) -> bool:
    """Return whether the truth has lists of strings, other than the indicators "0" and "1"."""
    return bool(_strings_in_true_lists(job) - {"0", "1"})


def has_lists_of_numbers(job: Job) -> bool:
    """Return whether the truth's lists, if it has any, are free of strings."""
    return not _strings_in_true_lists(job)


def has_one_value_a_row(job: Job) -> bool:
    """Return whether the truth is one column, and not of lists."""
    return len(job.true) == 1 and not any(map(is_list_cell, _first_true_cells(job)))


def _strings_in_true_lists(job: Job) -> set[str]:
    """Return the strings in the first lists of the truth, if that is one column."""
    cells = _first_true_cells(job) if len(job.true) == 1 else []
    return {item for cell in cells for item in _strings_in(cell)}


def _strings_in(cell: object) -> list[str]:
    if isinstance(cell, str) and _STARTS_LIST_OF_TEXT.match(cell):
        return re.findall(r"""["'](.*?)["']""", cell)
    return [item for item in cell if isinstance(item, str)] if isinstance(cell, list) else []
