"""Pairs the rows of a source of predictions with those of a source of the truth."""

from collections.abc import Generator, Iterable
from itertools import chain

from ..errors import InputError, Remedy, warn
from .chunk import Chunk

_ROWS_COMPARED = 1000


def warn_of_other_order(heads: list[Chunk]) -> None:
    """From the first rows of columns that both files have: one that looks like an id must agree."""
    size = min(_ROWS_COMPARED, *(own.n_rows for own in heads)) if len(heads) == 2 else 0
    for name in heads[0].columns if size else ():
        first, second = (
            [str(cell).strip() for cell in own.columns[name][:size].to_pylist()] for own in heads
        )
        if first != second and len(set(first)) == len(set(second)) == size:
            text = f"Rows are paired by position, but the column {name!r} differs between the two."
            return warn(text, Remedy.ON)
    return None


def by_position(
    truth: Iterable[Chunk], predictions: Iterable[Chunk]
) -> Generator[Chunk, None, None]:
    streams = [(chunk for chunk in own if chunk.n_rows) for own in (truth, predictions)]
    first, second = (next(own, None) for own in streams)
    n_paired = 0
    while first is not None and second is not None:
        size = min(first.n_rows, second.n_rows)
        yield second.part(0, size).beside(first.part(0, size))
        n_paired += size
        first, second = (
            own.part(size, own.n_rows) if own.n_rows > size else next(rest, None)
            for own, rest in zip((first, second), streams, strict=True)
        )
    n_truth, n_predictions = (
        n_paired + sum(chunk.n_rows for chunk in chain(filter(None, [own]), rest))
        for own, rest in zip((first, second), streams, strict=True)
    )
    if n_truth != n_predictions:
        raise InputError(
            f"The truth has {n_truth:,} rows and the predictions have {n_predictions:,}, so they "
            "cannot be paired by position.",
            *[Remedy.ONE_HEADER] * (abs(n_truth - n_predictions) == 1),
            Remedy.ON,
        )
