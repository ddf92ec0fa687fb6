"""Loads saved states, and adds them up."""

from collections.abc import Iterator

from ..accumulator import Accumulator, from_bytes, load
from ..errors import MergeError, StateError
from ..tables.source_file import SourceFile


def load_state(file: str | SourceFile) -> Accumulator:
    """Load a saved state, and name its file in any error."""
    try:
        if isinstance(file, str):
            loaded: Accumulator = load(file)
        else:
            with file.open() as stream:
                loaded = from_bytes(stream.read())
    except StateError as error:
        raise StateError(f"{file}: {error}") from None
    return loaded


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
