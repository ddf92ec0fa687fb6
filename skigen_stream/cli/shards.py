"""Adds up saved states."""

from collections.abc import Iterator

from ..accumulator import Accumulator
from ..errors import MergeError


def merged(shards: Iterator[tuple[str, Accumulator]]) -> Accumulator:
    """Return the sum of one or more states, each of which comes after its name for errors."""
    _, total = next(shards)
    for name, shard in shards:
        try:
            total.merge(shard)
        except MergeError as error:
            if total.n_samples and shard.n_samples:
                raise MergeError(f"{name}:", *error.sentences) from None
            # A shard without rows could not show whether its labels are text.
            if shard.n_samples:
                total = shard
    return total
