"""Parses a file's text columns as numbers, labels or keys, as each column's argument needs."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..accumulator import Accumulator
from ..errors import BadValueError, Remedy, Sentence, warn
from ..inputs.arguments import SCORED
from ..inputs.column import object_array
from ..inputs.distribution_readers import CategoryReader, MeasurementReader
from ..inputs.label_reader import LabelReader
from ..inputs.list_reader import ListReader
from ..inputs.number_readers import LossReader, NumberReader, ValueReader
from ..inputs.reader import each_ignored
from ..inputs.score_readers import ScoreReader
from ..kernels.arrays import Array, ArrayLike, Bools, Floats
from .chunk import Chunk, Origin
from .column_types import (
    category_columns,
    label_entries,
    list_arguments,
    steps_are_times,
    tag_arguments,
    text_arguments,
)
from .columns import ColumnNames, Name, normalized
from .id_cells import parse_id_cells, parse_tag_cells
from .numerals import (
    NULL_WORDS,
    NumberParser,
    currency_of,
    matches,
    remedy_for_unreadable,
    without_currency,
)
from .refusals import uneven_list_error
from .run_columns import ranks_ids, ranks_scores
from .spelling import LabelSpelling
from .text_cells import looks_like_list, parse_text_cells
from .text_options import TextOptions

_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,18})(?:[.,]0*)?")  # Such as 3, 3.0 or 3,00.
_KEY_ARGUMENTS = "groups", "units", "per"
_BOOLEANS = {"true": True, "false": False}


class _TextColumn(NamedTuple):
    """A column that is being parsed, and its place among the arguments, for errors."""

    text: pa.Array
    argument: str
    position: int

    def error(self, problem: str, value: str, row: int, remedy: Sentence) -> BadValueError:
        return BadValueError(self.argument, problem, value, row, self.position, remedy)


class Parser:
    """Parses the text columns of a source, chunk by chunk.

    A column's argument says whether it holds numbers, labels or keys. The first rows that show it
    settle a file's decimal mark, a column's currency, and whether labels are text or numbers. A
    later value that disagrees is refused, and is never converted to fit.
    """

    def __init__(self, metric: Accumulator, names: ColumnNames, options: TextOptions) -> None:
        self._names = names
        self._options = options
        self._numeric_arguments = _numeric_arguments(metric, names)
        self._category_columns = category_columns(metric, names)
        self._label_columns = {
            name for entry in label_entries(metric, names) for name in entry.names
        }
        self._has_histogram = any(
            isinstance(plan.reader, MeasurementReader) for plan in metric._plans
        )
        self._ranks_scores = ranks_scores(metric)
        self._list_arguments = list_arguments(metric)
        self._text_arguments = text_arguments(metric)
        self._tag_arguments = tag_arguments(metric)
        self._id_arguments = SCORED if ranks_ids(metric) else ()
        self._steps_are_times = steps_are_times(metric)
        self._spelling = LabelSpelling(metric)
        self._stated_labels = self._spelling.stated_labels
        self._ignored_labels = {
            label for plan in metric._plans for label in each_ignored(plan.reader.ignore_index)
        }
        self._keeps_text = options.text_labels or bool(self._stated_labels)

        # What the chunks so far have shown.
        # By column of categories. All other labels are of one kind, which is under None.
        self._labels_are_text: dict[Name | None, bool] = {}
        self._number_parsers: dict[Origin, NumberParser] = {}
        self._currencies: dict[Name, str | None] = {}
        self._first_spellings: dict[tuple[str, str], str] = {}
        self._has_warned_of_spelling = False
        self._has_warned_of_lists = False

    def start(self, chunk: Chunk) -> None:
        """Make this the current chunk, and find its currencies and its files' decimal marks."""
        self._chunk = chunk
        self._without_currency: dict[Name, pa.Array] = {}
        columns_by_origin: dict[Origin, list[pa.Array]] = {}
        without_numerals = {*_KEY_ARGUMENTS, *self._id_arguments}
        without_numerals |= self._text_arguments | self._tag_arguments
        if self._steps_are_times:
            without_numerals.add("step")
        for entry in self._names.entries():
            if entry.argument in without_numerals:
                continue
            for name in filter(chunk.is_text, entry.names):
                text = chunk.columns[name]
                if self._is_numeric(entry.argument, name):
                    text = self._strip_currency(name, text)
                columns_by_origin.setdefault(chunk.span_of(name).origin, []).append(text)

        # Only the current files keep a parser, so that memory does not grow with their number.
        earlier_parsers, self._number_parsers = self._number_parsers, {}
        for origin, columns in columns_by_origin.items():
            number_parser = earlier_parsers.get(origin)
            if number_parser is None:
                number_parser = NumberParser(self._options.decimal, origin.delimiter)
            if number_parser.decimal_mark is None:
                number_parser.detect_decimal_mark([_flatten_lists(text) for text in columns])
            self._number_parsers[origin] = number_parser

    def _is_category(self, argument: str, name: Name) -> bool:
        return argument == "y_true" and name in self._category_columns

    def _is_numeric(self, argument: str, name: Name) -> bool:
        return argument in self._numeric_arguments and not self._is_category(argument, name)

    def _strip_currency(self, name: Name, text: pa.Array) -> pa.Array:
        """Return the column without the currency symbol of its first value, and keep the result."""
        if name not in self._currencies:
            self._currencies[name] = currency_of(text)
        symbol = self._currencies[name]
        if symbol is None:
            return text
        self._without_currency[name] = without_currency(text, symbol)
        return self._without_currency[name]

    def parse(self, argument: str, name: Name, position: int) -> ArrayLike:
        """Parse a column of the current chunk, which is at `position` among its argument's."""
        column = _TextColumn(self._chunk.columns[name], argument, position)
        origin = self._chunk.span_of(name).origin
        if argument in _KEY_ARGUMENTS:
            return self._parse_keys(column, origin)
        if argument == "step" and self._steps_are_times:
            return column.text  # A window reads ISO text itself.
        if argument in self._id_arguments:
            return parse_id_cells(column.text.to_pylist(), argument, position)
        if argument in self._text_arguments:
            return self._parse_free_text(column, name, origin)
        if argument in self._tag_arguments:
            return parse_tag_cells(column.text.to_pylist(), argument, position)
        try:
            return self._parse_values(column, name, self._number_parsers[origin])
        except BadValueError as error:
            may_be_ids = self._ranks_scores and self._names.per is None
            if may_be_ids and argument in SCORED:
                error.sentences += (Remedy.IDS,)
            if name in self._label_columns and _holds_lists(column.text):
                error.sentences += (Remedy.TAGS,)
            if argument == "step":
                error.sentences = (error.sentences[0], Remedy.WHOLE_STEPS)
            raise

    def _parse_free_text(self, column: _TextColumn, name: Name, origin: Origin) -> Array:
        cells = column.text.to_pylist()
        # A CSV file cannot tell a list from text that looks like one.
        may_be_lists = column.argument == "y_true" and origin.delimiter is not None
        if may_be_lists and not self._has_warned_of_lists and any(map(looks_like_list, cells)):
            self._has_warned_of_lists = True
            warn(
                f"{origin.name}: column {name!r} has cells that look like lists, and each is read "
                "as one text. For several references, give each a column and name them all, or "
                "save the lists as JSON Lines or Parquet."
            )
        texts = parse_text_cells(cells)
        if column.argument != "y_true":  # The metric itself checks references, which may be lists.
            for row, text in enumerate(texts):
                if isinstance(text, list) and len(text) == 1:
                    text = texts[row] = text[0]
                if not isinstance(text, str | None):
                    raise column.error("a value that is not text", text, row, "Give one string.")
        return texts

    def _parse_values(
        self, column: _TextColumn, name: Name, parser: NumberParser
    ) -> Array | pa.Array:
        if _holds_lists(column.text):
            may_be_ragged = self._ranks_scores or column.argument in self._list_arguments
            return _parse_ragged_lists(column) if may_be_ragged else _parse_lists(column)
        if self._is_numeric(column.argument, name):
            return self._parse_numbers(column, name, parser)
        category = name if self._is_category(column.argument, name) else None
        return self._parse_labels(column, parser, category)

    def _parse_numbers(self, column: _TextColumn, name: Name, parser: NumberParser) -> Floats:
        numbers, is_unreadable = parser.parse(self._without_currency.get(name, column.text))
        if not is_unreadable.any():
            return numbers
        row = int(is_unreadable.argmax())
        value = column.text[row].as_py()
        symbol = self._currencies.get(name)
        if symbol is None:
            remedy = remedy_for_unreadable(value)
        elif symbol in value:
            remedy = remedy_for_unreadable(value.replace(symbol, ""))
        else:
            remedy = f"Give every value the column's {symbol}, or none."
        error = column.error("a value that is not a number", value, row, remedy)
        if self._has_histogram and column.argument == "y_true" and remedy is not Remedy.DECIMAL:
            error.sentences += (Remedy.NOT_NUMBERS,)
        raise error

    def _parse_labels(
        self, column: _TextColumn, parser: NumberParser, category: Name | None
    ) -> Array | pa.Array:
        """Return labels as text, integers or floats. Each distinct word is parsed only once.

        `category` is the column's name, if its values are just counted, and so stand alone.
        """
        words, codes = _factorize(column.text)
        words = [self._spelling.respell(word) for word in words]
        is_null = np.array(
            [word in NULL_WORDS and word not in self._stated_labels for word in words]
        )
        numbers, is_text = parser.parse(pa.array(words))
        is_text |= np.isnan(numbers) & ~is_null  # As a label, "None" is a class and not a null.
        keeps_text = self._keeps_text
        if category is not None and normalized(category) in self._options.text_categories:
            keeps_text = True
        if not keeps_text:
            is_number = ~is_text & ~is_null
            self._refuse_mixed_labels(column, words, codes, is_text, is_number, category)

        had_text_earlier = category is not None and self._labels_are_text.get(category)
        if keeps_text or is_text.any() or had_text_earlier:
            if category is None:
                self._warn_of_look_alikes(words, "classes")
            else:
                self._warn_of_look_alikes(words, f"values of {category!r}")
                # Nothing would refuse a code such as Namibia's that was taken as missing.
                if "NA" in words and not self._chunk.span_of(category).origin.is_na_null():
                    is_null &= np.array(words) != "NA"
            labels = [
                None if is_missing else self._match_stated_number(word)
                for word, is_missing in zip(words, is_null, strict=True)
            ]
            return pa.DictionaryArray.from_arrays(pa.array(codes), pa.array(labels, pa.string()))

        whole_numbers = [_WHOLE_NUMBER.fullmatch(word) for word in words]
        # 1,000 may be one or a thousand, which only the file's decimal mark can tell.
        if any(re.search(r"[.,]000$", word) for word in words):
            return numbers[codes]
        integers = [int(match[1]) if match else None for match in whole_numbers]
        if None not in integers:
            return np.array(integers)[codes]
        if category is not None and integers.count(None) == is_null.sum():
            return pa.array(integers, pa.int64()).take(codes)  # Floats would round long codes.
        return numbers[codes]

    def _match_stated_number(self, word: str) -> str:
        """Return "1" for "1.0" if only the first is a stated label, and otherwise the word."""
        match = _WHOLE_NUMBER.fullmatch(word)
        if match and word not in self._stated_labels and match[1] in self._stated_labels:
            return match[1]
        return word

    def _refuse_mixed_labels(
        self,
        column: _TextColumn,
        words: list[str],
        codes: Array,
        is_text: Bools,
        is_number: Bools,
        category: Name | None,
    ) -> None:
        """Refuse a word among numbers, or the reverse, as likelier to be a fault than a class."""
        is_counted = np.array([word not in self._ignored_labels for word in words])
        text_rows = (is_text & is_counted)[codes]
        number_rows = is_number[codes]
        if category not in self._labels_are_text and (text_rows.any() or number_rows.any()):
            self._labels_are_text[category] = bool(text_rows.sum() > number_rows.sum())
        if self._labels_are_text.get(category):
            is_stray, problem = number_rows, "a number among labels that are text"
        else:
            is_stray, problem = text_rows, "text among labels that are numbers"
        if is_stray.any():
            row = int(is_stray.argmax())
            raise column.error(problem, words[codes[row]], row, Remedy.TEXT_LABELS)

    def _parse_keys(self, column: _TextColumn, origin: Origin) -> Array | pa.Array:
        words, codes = _factorize(column.text)
        if column.argument == "groups":
            self._warn_of_look_alikes(words, "groups")
        null_words = ("", "NA") if "NA" in words and origin.is_na_null() else ("",)
        keys = [None if word in null_words else parse_key(word) for word in words]
        key_types = {type(key) for key in keys if key is not None}
        if len(key_types) > 1:  # An Arrow array holds only one type.
            return object_array(keys)[codes]
        dictionary = pa.array(keys) if key_types else pa.array(keys, pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(codes), dictionary)

    def _warn_of_look_alikes(self, words: list[str], plural_noun: str) -> None:
        """Warn, once for a source, of two words that differ only in case, form or a final dot."""
        if self._has_warned_of_spelling:
            return
        for word in words:
            simplified = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
            first = self._first_spellings.setdefault((plural_noun, simplified), word)
            if first != word and not {first, word} <= self._stated_labels:
                self._has_warned_of_spelling = True
                warn(
                    f"{first!r:.60} and {word!r:.60} count as two {plural_noun}. "
                    "If they are one, spell them alike."
                )
                return


def parse_key(word: str) -> int | float | bool | str:
    """Return the word as a number or a bool if that loses nothing: 007 and 1.10 stay text."""
    match = _WHOLE_NUMBER.fullmatch(word)
    if match:
        digits = match[1]
        may_be_thousands = len(word) - len(digits) >= len(",000")
        if str(int(digits)) == digits and not may_be_thousands:
            return int(digits)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", word) and repr(float(word)) == word:
        return float(word)
    return _BOOLEANS.get(word.lower(), word)


def _factorize(text: pa.Array) -> tuple[list[str], Array]:
    """Return a column's distinct words, trimmed, and each row's index into them."""
    encoded = text.fill_null("").dictionary_encode()
    words = pc.utf8_normalize(pc.utf8_trim_whitespace(encoded.dictionary), "NFC").to_pylist()
    return [_unquote(word) for word in words], encoded.indices.to_numpy()


def _unquote(word: str) -> str:
    """Strip the quotation marks that the CSV reader leaves on a cell that starts with a space."""
    is_quoted = len(word) > 1 and word[0] == word[-1] == '"'
    return word[1:-1] if is_quoted else word


def _holds_lists(text: pa.Array) -> bool:
    """Return whether the column's first value is written as a list, such as [0.2, 0.8]."""
    first_value = text.drop_null()[:1]
    return bool(
        matches(first_value, r"^\s*\[[-+\d\s.,eE]*(\]|[Tt]rue|[Ff]alse|null|NaN|[Ii]nf|\")").any()
    )


def _split_lists(text: pa.Array) -> pa.ListArray:
    """Split each written list into its items, which commas or spaces separate."""
    return pc.split_pattern_regex(pc.utf8_trim(text, "[] \n"), r"\s*,\s*|\s+")


def _flatten_lists(text: pa.Array) -> pa.Array:
    """Return all the items of a column of lists, or any other column as it is."""
    return _split_lists(text).flatten() if _holds_lists(text) else text


def _parse_lists(column: _TextColumn) -> Floats:
    """Parse a column of equally long lists of numbers into a 2-D array."""
    lists = _split_lists(column.text)
    n_rows = len(column.text)
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    # Commas separate the items, so they cannot be decimal marks.
    numbers, is_unreadable = NumberParser(".", None).parse(lists.flatten())
    usual_length = np.bincount(lengths).argmax()
    row_of_item = np.repeat(np.arange(n_rows), lengths)
    is_faulty = lengths != usual_length
    is_faulty[row_of_item[is_unreadable]] = True
    if is_faulty.any():
        row = int(is_faulty.argmax())
        cell = column.text[row].as_py()
        raise uneven_list_error(column.argument, cell, row, column.position, int(usual_length))
    return numbers.reshape(n_rows, -1)


def _parse_ragged_lists(column: _TextColumn) -> Floats | pa.Array:
    """Parse lists of numbers of any lengths. If those are all equal, the result is a 2-D array."""
    lists = _split_lists(column.text)
    lengths = lists.value_lengths().fill_null(0).to_numpy()
    is_empty = matches(column.text, r"^\s*\[\s*\]\s*$")  # Splitting gave it one empty item.
    if lengths.min() == lengths.max() and not is_empty.any():
        return _parse_lists(column)
    numbers, is_unreadable = NumberParser(".", None).parse(lists.flatten())
    row_of_item = np.repeat(np.arange(len(lists)), lengths)
    # NumPy prints a long array with "..." in it, which is refused here as an unreadable item.
    is_faulty = ~matches(column.text, r"(?s)^\s*\[.*\]\s*$")
    is_faulty[row_of_item[is_unreadable]] = True
    is_missing = matches(column.text.fill_null(""), r"^\s*$")
    is_faulty &= ~is_missing
    if is_faulty.any():
        row = int(is_faulty.argmax())
        remedy = "Give every row a list of numbers, such as [0.2, 0.8]."
        raise column.error("not a list of numbers", column.text[row].as_py(), row, remedy)
    has_items = ~is_empty & ~is_missing
    offsets = np.concatenate([[0], np.cumsum(lengths * has_items)])
    items = numbers[has_items[row_of_item]]
    return pa.LargeListArray.from_arrays(offsets, items, mask=pa.array(is_missing))


def _numeric_arguments(metric: Accumulator, names: ColumnNames) -> set[str]:
    """Return the arguments that must hold numbers. The others may hold labels."""
    numeric = {"y_score", "sample_weight", "step", "scale"}
    numeric |= {entry.argument for entry in names.entries() if len(entry.names) > 1}
    for plan in metric._plans:
        reader = plan.reader
        reads_numbers = isinstance(reader, NumberReader | ValueReader | ListReader)
        if reads_numbers and not isinstance(reader, LossReader | CategoryReader):
            numeric |= {"y_true", "y_pred"}
        applies_threshold = isinstance(reader, LabelReader) and reader.threshold is not None
        needs_scores = isinstance(reader, ScoreReader) and not reader.optional
        if applies_threshold or (needs_scores and names.y_score is None):
            numeric.add("y_pred")
        if getattr(plan.metric, "soft_labels", False):
            numeric.add("y_true")
    return numeric
