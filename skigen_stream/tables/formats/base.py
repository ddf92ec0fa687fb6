"""What a reader of one file format provides."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, ClassVar

from ..chunk import Origin
from ..source_file import SourceFile


class TableFile:
    is_text: ClassVar[bool] = False

    def __init__(self, file: SourceFile) -> None:
        self.origin = Origin(str(file))
        self.header: list[str] = []
        self.resources = ExitStack()

    def batches(self, positions: list[int]) -> Iterator[tuple[list[Any], float]]:
        """Arrow arrays of those columns, and the share of the file that has been read."""
        raise NotImplementedError

    def close(self) -> None:
        self.resources.close()
