"""Parses the cells of a text file that hold free text, which stays as it is written."""

import json
import math
import re
from contextlib import suppress

import numpy as np

from ..inputs.column import object_array
from ..kernels.arrays import Array

# In a column of free text, this starts a JSON value that is not a string, so that the list ["a"]
# and the string '["a"]' stay apart. Unicode reserves its first character for programs.
JSON_MARK = "\ufdd0json:"

_LIST_OF_STRINGS = re.compile(r"""\[\s*["'].*["']\s*\]""", re.DOTALL)


def parse_text_cells(cells: list[str | None]) -> Array:
    """Return each cell as it is, or as the JSON value that it stands for."""
    return object_array([as_written(cell) for cell in cells])


def as_written(cell: object) -> object:
    """Return the value of a cell that has the mark, and any other cell as it is."""
    if isinstance(cell, str) and cell.startswith(JSON_MARK):
        with suppress(ValueError):
            return json.loads(cell.removeprefix(JSON_MARK))
        return math.nan  # DuckDB accepts spellings of it that Python does not.
    return cell


def looks_like_list(cell: object) -> bool:
    """Return whether the cell is text that is written as a list of strings."""
    return isinstance(cell, str) and bool(_LIST_OF_STRINGS.fullmatch(cell))


def is_list_cell(cell: object) -> bool:
    """Return whether the cell is a list, or text that starts as one."""
    return isinstance(cell, list | np.ndarray) or str(cell).lstrip().startswith("[")
