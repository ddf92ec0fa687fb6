"""Pairs the rows of the truth with those of the predictions, by their position."""

from collections.abc import Generator, Iterable

from ..errors import InputError, Remedy, Sentence, warn
from .chunk import Chunk, Origin
from .columns import Name

_ROWS_COMPARED = 1000


def warn_if_order_differs(truth: Chunk, predictions: Chunk) -> None:
    """Warn if a column that both files have looks like an id, and differs in their first rows."""
    n_rows = min(_ROWS_COMPARED, truth.n_rows, predictions.n_rows)
    if not n_rows:
        return
    for name in truth.columns:
        true_ids = _first_cells(truth, name, n_rows)
        predicted_ids = _first_cells(predictions, name, n_rows)
        are_unique = len(set(true_ids)) == n_rows and len(set(predicted_ids)) == n_rows
        if are_unique and true_ids != predicted_ids:
            warn(
                f"Rows are paired by position, but the column {name!r} differs between the two.",
                Remedy.ON,
            )
            return


def _first_cells(chunk: Chunk, name: Name, n_rows: int) -> list[str]:
    return [str(cell).strip() for cell in chunk.columns[name][:n_rows].to_pylist()]


class _RowCursor:
    """Steps through the rows of a stream of chunks. `chunk` is None once they are used up."""

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._later_chunks = (chunk for chunk in chunks if chunk.n_rows)
        self.chunk = next(self._later_chunks, None)

    def advance(self, n_rows: int) -> None:
        """Drop the first rows of the current chunk, and move to the next if none are left."""
        if self.chunk is not None and self.chunk.n_rows > n_rows:
            self.chunk = self.chunk.sliced(n_rows, self.chunk.n_rows)
        else:
            self.chunk = next(self._later_chunks, None)

    def count_remaining(self) -> int:
        """Read to the end, and return the number of rows that were left."""
        if self.chunk is None:
            return 0
        return self.chunk.n_rows + sum(chunk.n_rows for chunk in self._later_chunks)


def pair_by_position(
    truth: Iterable[Chunk],
    predictions: Iterable[Chunk],
    sides: tuple[str, str] = ("The truth has", "the predictions have"),
) -> Generator[Chunk, None, None]:
    """Yield chunks with the columns of both sources, which must have equally many rows."""
    true_rows, predicted_rows = _RowCursor(truth), _RowCursor(predictions)
    origins = [rows.chunk.origin for rows in (true_rows, predicted_rows) if rows.chunk is not None]
    n_paired = 0
    while true_rows.chunk is not None and predicted_rows.chunk is not None:
        size = min(true_rows.chunk.n_rows, predicted_rows.chunk.n_rows)
        yield predicted_rows.chunk.sliced(0, size).with_columns_of(true_rows.chunk.sliced(0, size))
        n_paired += size
        true_rows.advance(size)
        predicted_rows.advance(size)

    n_true = n_paired + true_rows.count_remaining()
    n_predicted = n_paired + predicted_rows.count_remaining()
    if n_true != n_predicted:
        raise InputError(
            f"{sides[0]} {n_true:,} rows and {sides[1]} {n_predicted:,}, so they "
            "cannot be paired by position.",
            *_remedies(origins, abs(n_true - n_predicted)),
        )


def _remedies(origins: list[Origin], n_unpaired: int) -> list[Sentence]:
    """Return the advice that suits sources of these formats, whose numbers of rows differ."""
    remedies: list[Sentence] = []
    if n_unpaired == 1 and any(origin.may_lack_header for origin in origins):
        remedies.append(Remedy.ONE_HEADER)
    if any(origin.is_read_by_line for origin in origins):  # Such a file has no key to pair by.
        return [*remedies, "Each line is a row, even an empty one. Give each sample one in both."]
    return [*remedies, Remedy.ON]
