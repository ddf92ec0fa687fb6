"""Reads JSON objects as rows, from JSON Lines or from one array."""

import codecs
import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..columns import Name, normalized
from ..text_cells import JSON_MARK
from .base import Batch
from .nested import FieldPath, dotted, json_fields, without_shadowed
from .text import TextFile

_MAX_RECORDS_FOR_KEYS = 10_000


class JsonFile(TextFile):
    """A file of JSON objects, one on each line or all in one array. Their keys are its columns."""

    _is_array = False
    _paths: Sequence[FieldPath] = ()

    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """Collect keys until all wanted ones are seen, as a record may omit a missing value."""
        wanted_names = set(map(normalized, wanted))
        paths: dict[FieldPath, None] = {}  # A set that keeps its order.
        unseen = set(wanted_names)
        for place, text in islice(self._records(lines), _MAX_RECORDS_FOR_KEYS):
            try:
                record = json.loads(text)
                unseen.difference_update(map(normalized, record.keys()))
                # Where no column is named, a lone key is the column, whatever it holds.
                found = json_fields(record) if wanted else ((key,) for key in record)
                paths |= dict.fromkeys(found)
            except (ValueError, AttributeError, RecursionError):
                raise InputError(
                    f"{place} is not a JSON object ({text.strip()!r:.60}). "
                    "Put one whole object on each line, or all the objects in one array."
                ) from None
            if paths and not unseen:
                break
        self._paths = without_shadowed(list(paths))
        self.header = [dotted(path) for path in self._paths]

    def _records(self, lines: Iterator[str]) -> Iterator[tuple[str, str]]:
        """Yield what messages call each record, and its text."""
        filled = ((f"Line {number}", line) for number, line in enumerate(lines, 1) if line.strip())
        head = list(islice(filled, 1))
        self._is_array = any(line.lstrip().startswith("[") for _, line in head)
        if not self._is_array:
            yield from chain(head, filled)
            return
        batches = self.query(f"{self._select('json')} LIMIT {_MAX_RECORDS_FOR_KEYS}")
        items = (item.as_py() for batch, _ in batches for item in batch[0])
        for number, item in enumerate(items, 1):
            yield f"Item {number} of its array", item or "null"

    def _select(self, cells: str) -> str:
        layout = "array" if self._is_array else "newline_delimited"
        return f"""
            SELECT {cells} FROM read_json_objects($path,
                format = '{layout}', compression = $compression, hive_partitioning = false)
        """

    @property
    def n_columns(self) -> int:
        return sum(len(path) == 1 for path in self._paths)

    def needs_clean_copy(self) -> bool:
        with pa.input_stream(self.path, self.compression) as stream:
            return not self.is_utf8 or stream.read(3) == codecs.BOM_UTF8

    def refuse_if_ended_early(self, blocks: Iterator[bytes]) -> None:
        """Refuse an array that is cut short after a comma."""
        if not self._is_array:
            super().refuse_if_ended_early(blocks)
            return
        last_byte = b""
        for block in blocks:
            last_byte = block.rstrip()[-1:] or last_byte
        if last_byte != b"]":
            raise InputError("It is malformed. Its array is never closed, so it may be cut short.")

    def data_lines(self, text: TextIO) -> Iterator[int]:
        if self._is_array:
            return iter(())
        return (line_number for line_number, line in enumerate(text, 1) if line.strip())

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        cells = "json_extract_string(json, $keys)"
        if self.options.decimal == ",":  # That describes its strings, so numbers must match.
            # Each pair is a value's text and its JSON type.
            cells = f"""[
                CASE pair[2] WHEN 'DOUBLE' THEN replace(pair[1], '.', ',') ELSE pair[1] END
                FOR pair IN list_zip({cells}, json_type(json, $keys))]"""
        pointers = [_json_pointer(self._paths[position]) for position in positions]
        parameters: dict[str, object] = {"keys": pointers}
        is_free_text = [self.is_free_text(position) for position in positions]
        if any(is_free_text):
            parameters |= {"is_free_text": is_free_text, "mark": JSON_MARK}
            # Each cell is a value's text as above, its plain text, its JSON type, and that flag.
            cells = f"""[
                CASE WHEN NOT cell[4] THEN cell[1] WHEN cell[3] = 'VARCHAR' THEN cell[2]
                    WHEN cell[2] IS NOT NULL THEN $mark || cell[2] END
                FOR cell IN list_zip({cells}, json_extract_string(json, $keys),
                    json_type(json, $keys), $is_free_text)]"""
        for batch, share_read in self.query(self._select(cells), **parameters):
            arrays = [pc.list_element(batch[0], index) for index in range(len(positions))]
            yield Batch(arrays, share_read)


def _json_pointer(path: FieldPath) -> str:
    """Return the JSON Pointer to a field, whose keys may hold any character."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
