"""The interface that the reader of each file format implements."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import ClassVar, NamedTuple

from ...errors import InputError
from ...kernels.arrays import ArrayLike
from ..chunk import CHUNK_ROWS, Origin
from ..source_file import SourceFile


class Batch(NamedTuple):
    """Some rows of a file, and the fraction of the file that has been read with them."""

    arrays: list[ArrayLike]  # An Arrow or NumPy array for each column.
    share_read: float


class BadRowError(InputError):
    """A row of a file is malformed. Its location already includes the file's name."""

    def __init__(self, location: str, problem: str) -> None:
        super().__init__(location, problem)
        self.location = location
        self.problem = problem


class TableFile:
    """An open file, whose header is read at once and whose rows are read on demand."""

    is_text: ClassVar[bool] = False  # Whether every value comes as text, still to be parsed.

    def __init__(self, file: SourceFile) -> None:
        self.origin = Origin(str(file))
        self.header: list[str] = []
        self.resources = ExitStack()

    def batches(self, positions: list[int]) -> Iterator[Batch]:
        """Yield the columns at these ascending positions in the header, a batch at a time."""
        raise NotImplementedError

    def close(self) -> None:
        self.resources.close()


def rows_per_batch(values_per_row: int, max_values: int = 2**21) -> int:
    """Return a batch size that keeps memory bounded however wide the rows are."""
    return max(min(CHUNK_ROWS, max_values // values_per_row), 1)
