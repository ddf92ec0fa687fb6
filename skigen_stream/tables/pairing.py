"""Pairs the rows of a source of predictions with those of a source of the truth."""

from collections.abc import Generator, Iterable
from itertools import chain

from ..errors import InputError, Remedy
from .chunk import Chunk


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
            Remedy.ON,
        )
