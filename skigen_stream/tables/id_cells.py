"""Parses cells of text that hold ids or tags: one, a list or set, or a dict of relevance."""

import ast
import json
import re
from contextlib import suppress

from ..errors import BadValueError

_NUMPY_ITEM = re.compile(r"""-?\d+|'[^'\\]*'|"[^"\\]*\"""")
_NUMPY_LIST = re.compile(rf"\[\s*(?:{_NUMPY_ITEM.pattern})(?:\s+(?:{_NUMPY_ITEM.pattern}))+\s*\]")
_WRITTEN_AS_FLOAT = re.compile(r"(-?[1-9]\d*|0)\.0")
_MALFORMED = ValueError, TypeError, SyntaxError, RecursionError, MemoryError


def parse_id_cells(cells: list[str | None], argument: str, position: int) -> list[object]:
    """Return each cell as JSON, Python or NumPy wrote it. An empty one is None."""
    rows = []
    for row, cell in enumerate(cells):
        try:
            rows.append(_parse((cell or "").strip()))
        except _MALFORMED:
            remedy = 'Write it as JSON, such as ["a", "b"], [7, 9] or {"a": 2}.'
            raise BadValueError(
                argument, "not a list of ids", cell, row, position, remedy
            ) from None
    return rows


def parse_tag_cells(cells: list[str | None], argument: str, position: int) -> list[object]:
    """Return each cell's list of tags, or of their ids or scores. An empty cell is None."""
    rows: list[object] = []
    for row, cell in enumerate(cells):
        text = (cell or "").strip()
        try:
            tags = _parse(text)
        except _MALFORMED:
            tags = text
        if not isinstance(tags, list | tuple | set | None):
            remedy = 'Write a list in each row, as JSON, such as ["a", "b"] or [].'
            raise BadValueError(argument, "not a list", cell, row, position, remedy)
        if _NUMPY_LIST.fullmatch(text) and not re.search("['\"]", text):
            tags = list(map(int, _items(text)))
        rows.append(None if tags is None else list(tags))
    return rows


def _parse(cell: str) -> object:
    if cell == "set()":
        return []
    if not cell.startswith(("[", "{", "(")):
        # pandas writes the integers of a column with gaps so.
        whole = _WRITTEN_AS_FLOAT.fullmatch(cell)
        return whole[1] if whole else cell or None
    with suppress(ValueError):
        return json.loads(cell)
    if _NUMPY_LIST.fullmatch(cell):  # It has no commas, so Python would join its strings.
        return [item.strip(item[0]) if item[0] in "'\"" else item for item in _items(cell)]
    if "," not in cell and len(_items(cell)) > 1 and not cell.startswith("{"):
        raise ValueError(cell)
    return ast.literal_eval(cell)


def _items(cell: str) -> list[str]:
    return _NUMPY_ITEM.findall(cell)
