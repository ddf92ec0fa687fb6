"""The chunks of any source, or of two: one with the predictions and one with the truth."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Any, Self

import attrs
import numpy as np

from ..errors import InputError, Remedy, needing_extra, warn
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
        """With two sources: under names that say which of them each column is to come from."""
        if self.truth is None:
            return names
        of_either = {own: _marked(getattr(names, own), _OfEither) for own in _OF_EITHER}
        return names._replace(y_true=_marked(names.y_true, _OfTruth), **of_either)

    def chunks(self, names: ColumnNames, whole: bool = False) -> Generator[Chunk, None, None]:
        """For `named` columns."""
        if self.truth is None:
            yield from chunks_of(self.predictions, Wanted(names.distinct()), self.options, whole)
            return
        options = attrs.evolve(self.options, is_paired_by_position=not self.keys)
        keys: list[list[Name]] = [[_OfTruth(key) for key in self.keys], self.keys]
        # From each column's name here to its name in its source.
        written = {
            n: n.name if isinstance(n, _Marked) else n
            for n in (*names.distinct(), *keys[0], *keys[1])
        }
        of_truth: dict[Name, Name] = {n: own for n, own in written.items() if type(n) is _OfTruth}
        of_either: dict[Name, Name] = {n: own for n, own in written.items() if type(n) is _OfEither}
        with ExitStack() as streams:

            def opened(source: Any, required: Mapping[Name, Name], *optional: Name) -> Any:
                wanted = Wanted([*dict.fromkeys(required.values())], optional)
                return streams.enter_context(closing(chunks_of(source, wanted, options)))

            truth = opened(self.truth, of_truth, *of_either.values())
            head = [*islice(truth, 1)]
            of_truth |= {
                n: own for n, own in of_either.items() if not head or own in head[0].columns
            }
            rest = {n: own for n, own in written.items() if n not in of_truth}
            truth = (chunk.renamed(of_truth) for chunk in chain(head, truth))
            predictions = (chunk.renamed(rest) for chunk in opened(self.predictions, rest))
            if is_paths(self.truth) and is_paths(self.predictions):
                self._warn_of_pairing([*of_truth.values()], [*rest.values()])
            if not self.keys:
                yield from by_position(truth, predictions)
                return
            with needing_extra("files"):
                from .by_key import by_key
            yield from by_key(truth, predictions, keys, names.distinct())

    def _warn_of_pairing(self, of_truth: Sequence[Name], of_predictions: Sequence[Name]) -> None:
        from .files import header_of_file

        if self.truth == self.predictions and of_predictions[0] in of_truth:
            warn("One column of one file is both the truth and the prediction, so it is perfect.")
        sides = (self.truth[0], of_truth), (self.predictions[0], of_predictions)
        if self.keys or any(file.format == "npy" for file, _ in sides):
            return
        first, second = (header_of_file(file, self.options, used) for file, used in sides)
        spare = Counter(map(folded, first)) & Counter(map(folded, second))
        used = {"", *map(folded, (*of_truth, *of_predictions))}
        if shared := [n for n in first if spare[folded(n)] == 1 and folded(n) not in used]:
            heads: list[Chunk] = []
            for file, _ in sides:
                with closing(chunks_of([file], Wanted(shared), self.options)) as chunks:
                    heads += islice(chunks, 1)
            warn_of_other_order(heads)


class _Marked(str):
    """It reads as a column's name, but equals only one that has the same mark."""

    name: Name

    def __new__(cls, name: Name) -> Self:
        own = super().__new__(cls, name)
        own.name = name
        return own

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.name == other.name

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.name,))


class _OfTruth(_Marked):
    pass


class _OfEither(_Marked):
    """From the truth's source if that has it."""


def _marked(names: Any, mark: type[_Marked]) -> Any:
    if isinstance(names, Mapping):
        return {key: _marked(own, mark) for key, own in names.items()}
    if isinstance(names, list | tuple):
        return list(map(mark, names))
    return mark(names) if isinstance(names, str | int) else names
