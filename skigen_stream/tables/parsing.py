"""Gives the text of a file's columns the type that their part calls for."""

import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..accumulator import Accumulator
from ..errors import BadValueError, Remedy, warn
from ..inputs.column import object_array
from ..inputs.label_reader import LabelReader
from ..inputs.list_reader import ListReader
from ..inputs.number_readers import LossReader, NumberReader, ValueReader
from ..inputs.reader import each_ignored
from ..inputs.score_readers import ScoreReader
from ..kernels.arrays import Bools
from .chunk import Chunk, Origin
from .columns import ColumnNames, Name, TextOptions
from .numerals import NULL_WORDS, Numerals, currency_of, matches, without_currency
from .spelling import Spelling

_WHOLE = re.compile(r"([+-]?[0-9]{1,18})(?:[.,]0*)?")
_KEYS = "groups", "units", "per"
_TRUTHS = {"true": True, "false": False}


class Parser:
    """A value's type depends on the value and the settings alone, never on a sample of the file."""

    def __init__(self, metric: Accumulator, names: ColumnNames, options: TextOptions) -> None:
        self._names, self._options = names, options
        self._numeric = _numeric_arguments(metric, names)
        self._spelling = Spelling(metric)
        self._stated_labels = self._spelling.stated
        self._ignored = {
            label for own in metric._plans for label in each_ignored(own.reader.ignore_index)
        }
        self._keeps_text = options.text_labels or bool(self._stated_labels)
        self._labels_are_text: bool | None = None
        self._origin: Origin | None = None
        self._by_origin: dict[Origin, Numerals] = {}
        self._currencies: dict[Name, str | None] = {}
        self._cells: dict[Name, Any] = {}  # Of the chunk at hand, without their currency.
        self._spellings: dict[tuple[bool, str], str] = {}
        self._has_warned = False

    def start(self, chunk: Chunk) -> None:
        """Settle each file's decimal mark, and each column's currency."""
        self._chunk, self._cells = chunk, {}
        by_origin: dict[Origin, list[Any]] = {}
        for argument, names in self._names.given():
            for name in (own for own in names if argument not in _KEYS and chunk.is_text(own)):
                text, origin = chunk.columns[name], chunk.span_of(name).origin
                if argument in self._numeric and (symbol := self._currency(name, text)):
                    text = self._cells[name] = without_currency(text, symbol)
                by_origin.setdefault(origin, []).append(text)
        self._by_origin = {
            origin: self._by_origin.get(origin) or Numerals(self._options.decimal, origin.delimiter)
            for origin in by_origin
        }
        for origin, columns in by_origin.items():
            if self._by_origin[origin].mark is None:
                items = [_items(own).flatten() if _holds_lists(own) else own for own in columns]
                self._by_origin[origin].observe(items)

    def _currency(self, name: Name, text: Any) -> str | None:
        if name not in self._currencies:
            self._currencies[name] = currency_of(text)
        return self._currencies[name]

    def parse(self, argument: str, name: Name, column: int) -> Any:
        """`column` is its position among the argument's columns, for errors."""
        text, self._origin = self._chunk.columns[name], self._chunk.span_of(name).origin
        if argument in _KEYS:
            return self._keys(argument, text)
        self._numerals = self._by_origin[self._origin]
        if _holds_lists(text):
            return self._lists(argument, text, column)
        if argument not in self._numeric:
            return self._labels(argument, text, column)
        numbers, unreadable = self._numerals.parse(self._cells.get(name, text))
        if unreadable.any():
            row = int(unreadable.argmax())
            value = text[row].as_py()
            raise BadValueError(
                argument,
                "a value that is not a number",
                value,
                row,
                column,
                f"Give every value the column's {symbol}, or none."
                if (symbol := self._currencies.get(name)) and symbol not in value
                else self._numerals.remedy(value.replace(symbol or "", "")),
            )
        return numbers

    def _lists(self, argument: str, text: Any, column: int) -> Any:
        lists = _items(text)
        lengths = lists.value_lengths().fill_null(0).to_numpy()
        numbers, unreadable = Numerals(".", None).parse(lists.flatten())  # Commas part the items.
        usual = np.bincount(lengths).argmax()
        odd = lengths != usual
        odd[np.repeat(np.arange(len(text)), lengths)[unreadable]] = True
        if odd.any():
            row, remedy = int(odd.argmax()), f"Give every row a list of {usual} numbers."
            raise BadValueError(
                argument, "a list unlike the others", text[row].as_py(), row, column, remedy
            )
        return numbers.reshape(len(text), -1)

    def _labels(self, argument: str, text: Any, column: int) -> Any:
        words, codes = _distinct(text)
        words = list(map(self._spelling.of_word, words))
        is_null = np.array([w in NULL_WORDS and w not in self._stated_labels for w in words])
        numbers, is_text = self._numerals.parse(pa.array(words))
        is_text |= np.isnan(numbers) & ~is_null
        if not self._keeps_text:
            self._require_one_kind(argument, column, words, codes, is_text, ~is_text & ~is_null)
        if self._keeps_text or is_text.any():
            self._warn_of_look_alikes(words, are_labels=True)
            labels = pa.array(
                [None if no else self._as_stated(w) for w, no in zip(words, is_null, strict=True)],
                pa.string(),
            )
            return pa.DictionaryArray.from_arrays(pa.array(codes), labels)
        wholes = [_WHOLE.fullmatch(word) for word in words]
        if all(wholes) and not any(re.search(r"[.,]000$", word) for word in words):
            return np.array([int(whole[1]) for whole in wholes if whole])[codes]
        return numbers[codes]

    def _warn_of_look_alikes(self, words: list[str], are_labels: bool) -> None:
        for word in () if self._has_warned else words:
            gist = unicodedata.normalize("NFKC", word).casefold().rstrip(".")
            first = self._spellings.setdefault((are_labels, gist), word)
            if first != word and not {first, word} <= self._stated_labels:
                self._has_warned = True
                kind = "classes" if are_labels else "groups"
                warn(
                    f"{first!r:.60} and {word!r:.60} count as two {kind}. "
                    "If they are one, spell them alike."
                )
                return

    def _as_stated(self, word: str) -> str:
        whole = _WHOLE.fullmatch(word)
        return (
            whole[1]
            if whole and word not in self._stated_labels and whole[1] in self._stated_labels
            else word
        )

    def _require_one_kind(
        self,
        argument: str,
        column: int,
        words: list[str],
        codes: Any,
        is_text: Bools,
        is_number: Bools,
    ) -> None:
        """A stray word among numbers is likelier to be a fault than a new class."""
        counted = np.array([word not in self._ignored for word in words])
        text_rows, number_rows = (is_text & counted)[codes], is_number[codes]
        if self._labels_are_text is None and (text_rows.any() or number_rows.any()):
            self._labels_are_text = bool(text_rows.sum() > number_rows.sum())
        odd = number_rows if self._labels_are_text else text_rows
        if odd.any():
            row = int(odd.argmax())
            problem = (
                "a number among labels that are text"
                if self._labels_are_text
                else "text among labels that are numbers"
            )
            raise BadValueError(
                argument, problem, words[codes[row]], row, column, Remedy.TEXT_LABELS
            )

    def _keys(self, argument: str, text: Any) -> Any:
        words, codes = _distinct(text)
        if argument == "groups":
            self._warn_of_look_alikes(words, are_labels=False)
        is_na_null = "NA" in words and self._origin is not None and self._origin.is_na_null()
        nulls = ("", "NA") if is_na_null else ("",)
        keys = [None if word in nulls else key_of(word) for word in words]
        if len(set(map(type, keys)) - {type(None)}) > 1:
            return object_array(keys)[codes]
        return pa.DictionaryArray.from_arrays(
            pa.array(codes),
            pa.array(keys, None if any(k is not None for k in keys) else pa.string()),
        )


def key_of(word: str) -> Any:
    """A number or a bool only if nothing is lost: 007 and 1.10 stay text."""
    whole = _WHOLE.fullmatch(word)
    if whole and str(int(whole[1])) == whole[1] and len(word) - len(whole[1]) < 4:
        return int(whole[1])
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", word) and repr(float(word)) == word:
        return float(word)
    return _TRUTHS.get(word.lower(), word)


def _distinct(text: Any) -> tuple[list[str], Any]:
    coded = text.fill_null("").dictionary_encode()
    words = pc.utf8_normalize(pc.utf8_trim_whitespace(coded.dictionary), "NFC").to_pylist()
    # After a space, a quotation mark no longer opens a quoted cell.
    unquoted = [w[1:-1] if len(w) > 1 and w[0] == w[-1] == '"' else w for w in words]
    return unquoted, coded.indices.to_numpy()


def _holds_lists(text: Any) -> bool:
    return bool(
        matches(text.drop_null()[:1], r"^\s*\[[-+\d\s.,eE]*(\]|true|false|null|NaN|\")").any()
    )


def _items(text: Any) -> Any:
    return pc.split_pattern_regex(pc.utf8_trim(text, "[] \n"), r"\s*,\s*|\s+")


def _numeric_arguments(metric: Accumulator, names: ColumnNames) -> set[str]:
    """The arguments that hold numbers; the others may hold labels."""
    readers = [own.reader for own in metric._plans]
    numeric = {"y_score", "sample_weight", "step", "scale"} | {
        a for a, own in names.given() if len(own) > 1
    }
    if any(
        isinstance(r, NumberReader | ValueReader | ListReader) and not isinstance(r, LossReader)
        for r in readers
    ):
        numeric |= {"y_true", "y_pred"}
    if any(isinstance(r, LabelReader) and r.threshold is not None for r in readers) or (
        names.y_score is None
        and any(isinstance(r, ScoreReader) and not r.optional for r in readers)
    ):
        numeric.add("y_pred")
    if any(getattr(own.metric, "soft_labels", False) for own in metric._plans):
        numeric.add("y_true")
    return numeric
