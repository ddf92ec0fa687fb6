"""Reads chunks from any source, or from two: one with the predictions and one with the truth."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Any

import attrs
import numpy as np

from ..errors import InputError, Remedy, Sentence, needing_extra, warn
from .by_position import pair_by_position, warn_if_order_differs
from .chunk import Chunk
from .columns import ColumnNames, Name, Wanted, are_numbers, normalized
from .file_order import natural_key, warn_if_order_is_in_doubt
from .frames import frame_chunks, header_of
from .paths import collect_paths, expand, is_paths
from .qualified_names import InEither, InTruth, qualify, unqualified
from .run_columns import RunColumns
from .text_options import TextOptions

_ARGUMENTS_IN_EITHER = "sample_weight", "groups", "step", "units", "per", "scale"
_TYPED_FORMATS = "parquet", "ipc", "delta"


def chunks_of(
    source: Any, wanted: Wanted, options: TextOptions, keep_batches: bool = False
) -> Generator[Chunk, None, None]:
    """Yield the chunks of one source. With `keep_batches`, a table in memory is not split."""
    if not is_paths(source):
        yield from frame_chunks(source, wanted, keep_batches)
        return
    with needing_extra("files"):
        from .files import file_chunks

        yield from file_chunks(expand(source), wanted, options)


def first_chunk(source: Any, wanted: Wanted, options: TextOptions) -> Chunk | None:
    """Return the first chunk of a source that can be read again, or None if it has none."""
    with closing(chunks_of(source, wanted, options)) as chunks:
        return next(chunks, None)


def chunks_with_ids(
    source: Any, wanted: Wanted, ids: list[Name], options: TextOptions, keep_batches: bool = False
) -> Generator[Chunk, None, None]:
    """Yield a source's chunks, with one type for each column of `ids` in all its files."""
    typed_files = []
    if ids and is_paths(source) and len(source) > 1:
        typed_files = [file for file in source if file.format in _TYPED_FORMATS]
    has_rows = any(file.size for file in typed_files)
    model = first_chunk(typed_files, wanted, options) if has_rows else None
    with closing(chunks_of(source, wanted, options, keep_batches)) as chunks:
        if model is None:
            yield from chunks
            return
        from .id_types import with_id_types_of  # It needs pyarrow, which tables in memory do not.

        for chunk in chunks:
            yield with_id_types_of(model, chunk, ids)


def _expand_if_paths(source: Any) -> Any:
    source = collect_paths(source)
    return expand(source) if is_paths(source) else source


@attrs.frozen
class Sources:
    """Where the rows are. Each source is a list of files, or a user's table or stream.

    Without `truth`, the predictions' source has every column. With it, rows are paired by the key
    columns `on`, or else by position.
    """

    predictions: Any = attrs.field(converter=_expand_if_paths)
    truth: Any = attrs.field(default=None, converter=_expand_if_paths)
    on: Name | Sequence[Name] | None = None
    options: TextOptions = attrs.Factory(TextOptions)
    file_order: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.on is not None and self.truth is None:
            raise InputError("A key joins two sources, but there is one.", Remedy.TRUTH)
        if self.file_order not in (None, "natural", "text"):
            raise InputError(f'file_order is {self.file_order!r}. It must be "natural" or "text".')
        for source in (self.predictions, self.truth):
            if self.file_order == "natural" and is_paths(source):
                source.sort(key=natural_key)

    @property
    def keys(self) -> list[Name]:
        """Return the names of the key columns, as a list."""
        if self.on is None:
            return []
        if isinstance(self.on, str | int):
            return [self.on]
        return list(self.on)

    def only_columns(self, source: Any, remedy: Remedy, is_matrix: bool = False) -> list[Name]:
        """Return the columns to read where none are named: a lone one, or those of a lone array.

        Keys do not count. If there is a choice to make, the error ends with `remedy`.
        With `is_matrix`, any source is taken as an array.
        """
        if self.truth is None:
            raise InputError(remedy)
        if is_paths(source):
            with needing_extra("files"):
                from .files import header_of_file
            header = header_of_file(source[0], self.options)
            is_array = source[0].format == "npy"
        else:
            header = header_of(source)
            is_array = isinstance(source, np.ndarray)
        keys = set(map(normalized, self.keys))
        names: list[Name] = [
            name for name in header if str(name).strip() and normalized(name) not in keys
        ]
        if not names or (len(names) > 1 and not (is_array or is_matrix)):
            may_be_data = is_paths(source) and self.options.header is None and are_numbers(header)
            remedies: list[Sentence] = [remedy, Remedy.NO_HEADER] if may_be_data else [remedy]
            if is_paths(source) and source[0].format is None and self.options.reads_txt_by_line:
                remedies.append("If each line is one text, give the file the suffix .txt.")
            raise InputError(f"There are the columns {names!r:.200}.", *remedies)
        return names

    def qualify(self, names: ColumnNames) -> ColumnNames:
        """Return the names with each marked by the source to read it from, if there are two."""
        if self.truth is None:
            return names
        in_either = {
            argument: qualify(getattr(names, argument), InEither)
            for argument in _ARGUMENTS_IN_EITHER
        }
        return names._replace(y_true=qualify(names.y_true, InTruth), **in_either)

    def chunks(
        self,
        names: ColumnNames,
        keep_batches: bool,
        run: RunColumns | None = None,
        advice: Sequence[Sentence] = (),
    ) -> Generator[Chunk, None, None]:
        """Yield chunks with all these columns, whose names must come from `qualify`.

        The keys of a `run` need not match. If other keys do not, the error ends with `advice`.
        """
        ids = names.ids()
        if self.truth is None:
            wanted = Wanted(names.distinct())
            yield from chunks_with_ids(self.predictions, wanted, ids, self.options, keep_batches)
        else:
            yield from self._paired_chunks(names.distinct(), ids, run, advice)

    def _paired_chunks(
        self, names: list[Name], ids: list[Name], run: RunColumns | None, advice: Sequence[Sentence]
    ) -> Generator[Chunk, None, None]:
        for source in (self.predictions, self.truth):
            if not self.keys and self.file_order is None and is_paths(source):
                warn_if_order_is_in_doubt(source)
        options = attrs.evolve(self.options, is_paired_by_position=not self.keys)
        truth_keys = [InTruth(key) for key in self.keys]
        # Each of these maps a column's name in the chunks to its name in its source.
        columns = {name: unqualified(name) for name in (*names, *truth_keys, *self.keys)}
        in_truth: dict[Name, Name] = {
            name: plain for name, plain in columns.items() if isinstance(name, InTruth)
        }
        in_either = {name: plain for name, plain in columns.items() if isinstance(name, InEither)}

        with ExitStack() as streams:

            def open_stream(
                source: Any, required: Mapping[Name, Name], optional: Sequence[Name] = ()
            ) -> Iterator[Chunk]:
                wanted = Wanted(list(dict.fromkeys(required.values())), optional)
                chunks = chunks_with_ids(source, wanted, ids, options)
                return streams.enter_context(closing(chunks))

            # The truth's first chunk shows which of the optional columns it has.
            truth_stream = open_stream(self.truth, in_truth, list(in_either.values()))
            head = list(islice(truth_stream, 1))
            for name, plain in in_either.items():
                if not head or plain in head[0].columns:
                    in_truth[name] = plain
            in_predictions = {
                name: plain for name, plain in columns.items() if name not in in_truth
            }
            prediction_stream = open_stream(self.predictions, in_predictions)

            truth = (chunk.renamed(in_truth) for chunk in chain(head, truth_stream))
            predictions = (chunk.renamed(in_predictions) for chunk in prediction_stream)
            if is_paths(self.truth) and is_paths(self.predictions):
                self.warn_of_mispairing(list(in_truth.values()), list(in_predictions.values()))
            if run is not None:
                with needing_extra("files"):
                    from .runs import pair_run
                yield from pair_run(truth, predictions, truth_keys, self.keys, names, run)
            elif self.keys:
                with needing_extra("files"):
                    from .by_key import pair_by_key
                yield from pair_by_key(truth, predictions, truth_keys, self.keys, names, advice)
            else:
                yield from pair_by_position(truth, predictions)

    def warn_of_mispairing(self, true_names: list[Name], predicted_names: list[Name]) -> None:
        """Warn if files are paired with themselves, or seem to have their rows in other orders."""
        from .files import header_of_file

        if self.truth == self.predictions and predicted_names[0] in true_names:
            warn("One column of one file is both the truth and the prediction, so it is perfect.")
        true_file, predicted_file = self.truth[0], self.predictions[0]
        if self.keys or true_file.format == "npy" or predicted_file.format == "npy":
            return

        true_header = header_of_file(true_file, self.options, true_names)
        predicted_header = header_of_file(predicted_file, self.options, predicted_names)
        in_both = Counter(map(normalized, true_header)) & Counter(map(normalized, predicted_header))
        excluded = {"", *map(normalized, true_names + predicted_names)}
        possible_ids = [
            name
            for name in true_header
            if in_both[normalized(name)] == 1 and normalized(name) not in excluded
        ]
        if possible_ids:
            truth = first_chunk([true_file], Wanted(possible_ids), self.options)
            predictions = first_chunk([predicted_file], Wanted(possible_ids), self.options)
            if truth is not None and predictions is not None:
                warn_if_order_differs(truth, predictions)
