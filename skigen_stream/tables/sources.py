"""The chunks of any source, or of two: one with the predictions and one with the truth."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Any

import attrs
import numpy as np

from ..errors import InputError, Remedy, needing_extra
from .by_position import by_position, warn_of_other_order
from .chunk import Chunk
from .columns import ColumnNames, Name, TextOptions, Wanted, folded
from .frames import frame_chunks, header_of
from .paths import expand, is_paths, listed_if_paths

_OF_EITHER = "sample_weight", "groups", "step", "units", "per", "scale"


def chunks_of(
    source: Any, wanted: Wanted, options: TextOptions, whole: bool = False
) -> Generator[Chunk, None, None]:
    if not is_paths(source):
        yield from frame_chunks(source, wanted, whole)
        return
    with needing_extra("files"):
        from .files import file_chunks

        yield from file_chunks(expand(source), wanted, options)


def _expanded(source: Any) -> Any:
    source = listed_if_paths(source)
    return expand(source) if is_paths(source) else source


@attrs.frozen
class Sources:
    """Where the rows are. Without `truth`, the predictions' source has every column."""

    predictions: Any = attrs.field(converter=_expanded)
    truth: Any = attrs.field(default=None, converter=_expanded)
    on: Name | Sequence[Name] | None = None
    options: TextOptions = attrs.Factory(TextOptions)

    def __attrs_post_init__(self) -> None:
        if self.on is not None and self.truth is None:
            raise InputError("A key joins two sources, but there is one.", Remedy.TRUTH)

    @property
    def keys(self) -> list[Name]:
        return (
            [] if self.on is None else [self.on] if isinstance(self.on, str | int) else [*self.on]
        )

    def only_columns(self, source: Any, called: Remedy) -> list[Name]:
        """For a source that needs no name: its one column, or those of its one array."""
        if self.truth is None:
            raise InputError(called)
        if not is_paths(source):
            header, is_array = header_of(source), isinstance(source, np.ndarray)
        else:
            with needing_extra("files"):
                from .files import header_of_file
            header, is_array = header_of_file(source[0], self.options), source[0].format == "npy"
        keys = set(map(folded, self.keys))
        names = [name for name in header if str(name).strip() and folded(name) not in keys]
        if not names or (len(names) > 1 and not is_array):
            raise InputError(f"There are the columns {names!r:.200}.", called)
        return names

    def named(self, names: ColumnNames) -> ColumnNames:
        """With the truth's columns under names that those of the predictions cannot have."""
        return names if self.truth is None else names._replace(y_true=_renamed(names.y_true))

    def chunks(self, names: ColumnNames, whole: bool = False) -> Generator[Chunk, None, None]:
        """For `named` columns."""
        if self.truth is None:
            yield from chunks_of(self.predictions, Wanted(names.distinct()), self.options, whole)
            return
        of_truth = [n.name for n in names.distinct() if isinstance(n, _OfTruth)]
        of_either = [n for part in names.parts() if part.argument in _OF_EITHER for n in part.names]
        with ExitStack() as streams:
            wanted = Wanted([*dict.fromkeys([*of_truth, *self.keys])], of_either)
            truth = streams.enter_context(closing(chunks_of(self.truth, wanted, self.options)))
            head = [*islice(truth, 1)]
            # The truth's source serves what is not a prediction, as far as it has it.
            served = {n for n in of_either if not head or n in head[0].columns}
            predicted = {n for a, own in names.given() if a in ("y_pred", "y_score") for n in own}
            rest = [
                n
                for n in names.distinct()
                if n in predicted or not (n in served or isinstance(n, _OfTruth))
            ]
            wanted = Wanted([*dict.fromkeys([*rest, *self.keys])])
            predictions = streams.enter_context(
                closing(chunks_of(self.predictions, wanted, self.options))
            )
            renames = {_OfTruth(n): n for n in (*of_truth, *self.keys)} | {
                n: n for n in served - predicted
            }
            renamed = (chunk.renamed(renames) for chunk in chain(head, truth))
            if not self.keys:
                self._warn_of_unused_key([*of_truth, *rest, *served])
                yield from by_position(renamed, predictions)
                return
            with needing_extra("files"):
                from .by_key import by_key
            keys = [_OfTruth(key) for key in self.keys], self.keys
            yield from by_key(renamed, predictions, keys, names.distinct())

    def _warn_of_unused_key(self, used: Sequence[Name]) -> None:
        if not (is_paths(self.truth) and is_paths(self.predictions)):
            return
        from .files import header_of_file

        files = self.truth[0], self.predictions[0]
        first, second = (header_of_file(own, self.options) for own in files)
        spare = Counter(map(folded, first)) + Counter(map(folded, second))
        spare -= Counter([*map(folded, used)] * 2)
        shared = [n for n in first if n in second and spare[folded(n)] == 2 and folded(n)]
        if shared and "npy" not in (own.format for own in files):
            heads: list[Chunk] = []
            for own in files:
                with closing(chunks_of([own], Wanted(shared), self.options)) as chunks:
                    heads += islice(chunks, 1)
            warn_of_other_order(heads)


class _OfTruth(str):
    """A column of the truth's source. It reads as its name, but equals no other source's."""

    name: Name

    def __new__(cls, name: Name) -> "_OfTruth":
        own = super().__new__(cls, name)
        own.name = name
        return own

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _OfTruth) and self.name == other.name

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.name,))


def _renamed(names: Any) -> Any:
    if isinstance(names, Mapping):
        return {key: _renamed(own) for key, own in names.items()}
    return list(map(_OfTruth, names)) if isinstance(names, list | tuple) else _OfTruth(names)
