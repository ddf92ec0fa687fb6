"""Reads several models' predictions side by side, each from files of its own."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any, Self

import attrs
import numpy as np

from ..errors import InputError, Remedy, Sentence, led_by, needing_extra
from ..inputs.containers import to_column
from .by_position import pair_by_position
from .chunk import Chunk
from .columns import ColumnNames, Name, Wanted
from .file_order import warn_if_order_is_in_doubt
from .qualified_names import InEither, InTruth, QualifiedName, qualify, unqualified
from .run_columns import RunColumns
from .sources import Sources, chunks_with_ids, first_chunk

_ROWS_COMPARED = 1000  # Of each chunk, to see that two files have the same truth.


class _OfModel(QualifiedName):
    """The name of a column of one model's files."""

    model: str

    @classmethod
    def of(cls, model: str, name: Name) -> Self:
        qualified = cls(name)
        qualified.model = model
        return qualified

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _OfModel) and (self.model, self.plain) == (
            other.model,
            other.plain,
        )

    def __hash__(self) -> int:
        return hash((self.model, self.plain))


@attrs.frozen
class ModelFiles(Sources):
    """The files of each model, whose rows are paired by the key `on`, or else by position.

    `predictions` has the first model's files. What the models share is read from `truth`, or else
    from those.
    """

    by_model: Mapping[str, Sources] = attrs.field(kw_only=True)

    def __attrs_post_init__(self) -> None:
        """A key needs no `truth` here, since it pairs the models with each other."""

    def qualify(self, names: ColumnNames) -> ColumnNames:
        """Return the names with each marked by its source. A dict has each model's columns."""
        marked: dict[str, Any] = {}
        for argument, columns in names._asdict().items():
            if isinstance(columns, Mapping):
                marked[argument] = {model: _of_model(model, columns[model]) for model in columns}
            else:
                marked[argument] = qualify(columns, InTruth if argument == "y_true" else InEither)
        return ColumnNames(**marked)

    def chunks(
        self,
        names: ColumnNames,
        keep_batches: bool,
        run: RunColumns | None = None,
        advice: Sequence[Sentence] = (),
    ) -> Generator[Chunk, None, None]:
        """Yield chunks with all these columns, in the order of the truth or of the first model.

        Keys must match, except where lists of ids are joined to a truth of their own.
        """
        if run is not None and (run.query_key is not None or not self.truth):
            run = None
        columns = names.distinct()
        ids = names.ids()
        true_names = [name for name in columns if isinstance(name, InTruth)]
        in_truth = self._found_in_truth(columns)
        first_model = next(iter(self.by_model))
        with ExitStack() as streams:
            paired: Iterator[Chunk] | None = None
            if self.truth:
                paired = streams.enter_context(closing(self._read(self.truth, in_truth, ids)))
            for model, sources in self.by_model.items():
                files = sources.predictions
                wanted = [name for name in columns if getattr(name, "model", None) == model]
                self._warn_of_order(files, true_names, wanted)
                repeated: list[Name] = []
                if model == first_model:
                    shared = [name for name in columns if not isinstance(name, _OfModel)]
                    wanted += [name for name in shared if name not in in_truth]
                elif not self.truth:
                    repeated = self._found_in(files, true_names)
                    wanted += [_OfModel.of(model, unqualified(name)) for name in repeated]
                if paired is None:
                    paired = streams.enter_context(closing(self._read(files, wanted, ids)))
                    continue
                stream = streams.enter_context(
                    closing(self._read_in_order(files, wanted, ids, run))
                )
                sides = f"{self._reference[0]} has", f"{files[0]} has"
                paired = _with_same_truth(pair_by_position(paired, stream, sides), model, repeated)
            yield from paired or ()

    @property
    def _reference(self) -> Any:
        """The files whose order of rows all others are read in."""
        return self.truth or self.predictions

    def _found_in_truth(self, columns: list[Name]) -> list[Name]:
        if not self.truth:
            return []
        true_names = [name for name in columns if isinstance(name, InTruth)]
        in_either = [name for name in columns if isinstance(name, InEither)]
        return [*true_names, *self._found_in(self.truth, in_either)]

    def _found_in(self, files: Any, names: Sequence[Name]) -> list[Name]:
        """Return those of the columns that the files have."""
        if not names:
            return []
        chunk = first_chunk(files, Wanted([], list(map(unqualified, names))), self.options)
        return [name for name in names if chunk and unqualified(name) in chunk.columns]

    def _warn_of_order(self, files: Any, true_names: Sequence[Name], names: list[Name]) -> None:
        """Warn if rows that are paired by position seem to be in different orders."""
        if self.keys:
            return
        if self.file_order is None:
            warn_if_order_is_in_doubt(files)
        if files != self._reference:
            predicted = list(map(unqualified, names))
            in_reference = list(map(unqualified, true_names)) or predicted
            pair = Sources(files, self._reference, options=self.options)
            pair.warn_of_mispairing(in_reference, predicted)

    def _read(
        self, files: Any, names: Sequence[Name], ids: list[Name]
    ) -> Generator[Chunk, None, None]:
        old_names = {name: unqualified(name) for name in names}
        wanted = Wanted(list(dict.fromkeys(old_names.values())))
        options = attrs.evolve(self.options, is_paired_by_position=not self.keys)
        with closing(chunks_with_ids(files, wanted, ids, options)) as chunks:
            for chunk in chunks:
                yield chunk.renamed(old_names)

    def _read_in_order(
        self, files: Any, names: list[Name], ids: list[Name], run: RunColumns | None
    ) -> Generator[Chunk, None, None]:
        """Yield the files' rows in the order of the reference's rows."""
        if not self.keys:
            yield from self._read(files, names, ids)
            return
        with needing_extra("files"):
            from .by_key import pair_by_key
            from .runs import pair_run
        keys = self.keys
        reference = self._read(self._reference, keys, ids)
        rows = self._read(files, [*names, *keys], ids)
        try:
            with closing(reference), closing(rows):
                if run is None:
                    yield from pair_by_key(reference, rows, keys, keys, names, in_truth_order=True)
                else:
                    yield from pair_run(
                        reference, rows, keys, keys, names, run, in_truth_order=True
                    )
        except InputError as error:
            sides = f"With {self._reference[0]} as the truth and {files[0]} as the predictions:"
            raise led_by(sides, error) from None


def _of_model(model: str, names: Name | list[Name]) -> Name | list[Name]:
    if isinstance(names, list):
        return [_OfModel.of(model, name) for name in names]
    return _OfModel.of(model, names)


def _with_same_truth(chunks: Iterator[Chunk], model: str, names: list[Name]) -> Iterator[Chunk]:
    """Yield the chunks, unless a model's own copy of the truth shows that rows are mispaired."""
    for chunk in chunks:
        for name in names:
            copy = _OfModel.of(model, unqualified(name))
            cells = [_first_cells(chunk, each) for each in (name, copy)]
            for row, (ours, theirs) in enumerate(zip(*cells, strict=True)):
                if not _are_alike(ours, theirs):
                    raise InputError(
                        f"The truth differs: column {name!r} is {ours!r:.60} in "
                        f"{chunk.span_of(name).locate(row)}, and {theirs!r:.60} in "
                        f"{chunk.span_of(copy).locate(row)}. Models are compared on the same rows.",
                        Remedy.ON,
                        Remedy.UNPAIRED,
                    )
        yield chunk


def _first_cells(chunk: Chunk, name: Name) -> list[Any]:
    column = chunk.columns[name][:_ROWS_COMPARED]
    if hasattr(column, "to_pylist"):
        return list(column.to_pylist())
    return list(to_column(column, str(name)).objects().tolist())


def _are_alike(ours: Any, theirs: Any) -> bool:
    """Return whether two cells agree, as far as files of different formats can."""
    if ours == theirs:
        return True
    words = [str("" if cell is None else cell).strip().casefold() for cell in (ours, theirs)]
    if words[0] == words[1]:
        return True
    spellings = {"true": "1", "false": "0", "": "nan", "na": "nan"}
    try:
        first, second = (float(spellings.get(word, word.replace(",", "."))) for word in words)
    except ValueError:
        return False
    return bool(np.isclose(first, second, rtol=1e-4, equal_nan=True))
