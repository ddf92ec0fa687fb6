"""JSON Lines files."""

import codecs
import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..columns import Name, folded
from .text import TextFile


class JsonFile(TextFile):
    def read_header(self, lines: Iterator[str], wanted: Sequence[Name]) -> None:
        """The keys of the first records. A record may leave out a key whose value is missing."""
        names, keys = set(map(folded, wanted)), dict[str, None]()
        for number, line in enumerate(islice(lines, 10_000), 1):
            try:
                keys |= dict.fromkeys(json.loads(line).keys() if line.strip() else ())
            except (ValueError, AttributeError, RecursionError):
                raise InputError(
                    f"Line {number} is not a JSON object ({line.strip()!r:.60}). "
                    "JSON Lines has one whole object on each line."
                ) from None
            if keys and names <= set(map(folded, keys)):
                break
        self.header = list(keys)

    def needs_rewriting(self) -> bool:
        with pa.input_stream(self.path, self.compression) as stream:
            return not self.is_utf8 or stream.read(3) == codecs.BOM_UTF8

    def data_lines(self, text: TextIO) -> Iterator[int]:
        return (number for number, line in enumerate(text, 1) if line.strip())

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        cells = "json_extract_string(json, $keys)"
        if self.options.decimal == ",":  # That is said of its strings. Its numbers must follow.
            cells = f"""[CASE own[2] WHEN 'DOUBLE' THEN replace(own[1], '.', ',') ELSE own[1] END
                FOR own IN list_zip({cells}, json_type(json, $keys))]"""
        sql = f"""
            SELECT {cells} FROM read_json_objects($path,
                format = 'newline_delimited', compression = $compression, hive_partitioning = false)
        """
        pointers = ["/" + self.header[at].replace("~", "~0").replace("/", "~1") for at in positions]
        for batch, share in self.query(sql, keys=pointers):
            yield [pc.list_element(batch[0], at) for at in range(len(positions))], share
