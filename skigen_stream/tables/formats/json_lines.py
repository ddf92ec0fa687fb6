"""Reads JSON Lines files."""

import codecs
import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..columns import Name, normalized
from .base import Batch
from .text import TextFile

_MAX_LINES_FOR_KEYS = 10_000


class JsonFile(TextFile):
    """A file with one JSON object on each line, whose keys are its columns."""

    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """Collect keys until all wanted ones are seen, as a record may omit a missing value."""
        wanted_names = set(map(normalized, wanted))
        keys: dict[str, None] = {}  # A set that keeps its order.
        for line_number, line in enumerate(islice(lines, _MAX_LINES_FOR_KEYS), 1):
            if not line.strip():
                continue
            try:
                keys |= dict.fromkeys(json.loads(line).keys())
            except (ValueError, AttributeError, RecursionError):
                raise InputError(
                    f"Line {line_number} is not a JSON object ({line.strip()!r:.60}). "
                    "JSON Lines has one whole object on each line."
                ) from None
            if keys and wanted_names <= set(map(normalized, keys)):
                break
        self.header = list(keys)

    def needs_clean_copy(self) -> bool:
        with pa.input_stream(self.path, self.compression) as stream:
            return not self.is_utf8 or stream.read(3) == codecs.BOM_UTF8

    def data_lines(self, text: TextIO) -> Iterator[int]:
        return (line_number for line_number, line in enumerate(text, 1) if line.strip())

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        cells = "json_extract_string(json, $keys)"
        if self.options.decimal == ",":  # That describes its strings, so numbers must match.
            # Each pair is a value's text and its JSON type.
            cells = f"""[
                CASE pair[2] WHEN 'DOUBLE' THEN replace(pair[1], '.', ',') ELSE pair[1] END
                FOR pair IN list_zip({cells}, json_type(json, $keys))]"""
        sql = f"""
            SELECT {cells} FROM read_json_objects($path,
                format = 'newline_delimited', compression = $compression, hive_partitioning = false)
        """
        pointers = [_json_pointer(self.header[position]) for position in positions]
        for batch, share_read in self.query(sql, keys=pointers):
            arrays = [pc.list_element(batch[0], index) for index in range(len(positions))]
            yield Batch(arrays, share_read)


def _json_pointer(key: str) -> str:
    """Return the JSON Pointer to a top-level key, which may hold any character."""
    return "/" + key.replace("~", "~0").replace("/", "~1")
