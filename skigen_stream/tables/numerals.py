"""Parses numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import Remedy, Sentence
from ..kernels.arrays import Bools, Floats

NULL_WORDS = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A", "<NA>", "\\N"]

_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_INFINITY = r"(?i)^[+-]?inf(inity)?$"
_CURRENCY_SYMBOL = r"[A-Z]{0,3}[$¢£¤¥\u20a0-\u20bf]"
_THOUSANDS_SEPARATOR_FOR = {".": ",", ",": "."}  # By decimal mark.
_UNREADABLE = "?"  # Put into a value, it makes sure that the value is refused.


def _thousands_pattern(separator: str) -> str:
    """Return a pattern for text that starts with digits in groups of three, such as 1,234."""
    return rf"^[+-]?[1-9]\d{{0,2}}([{separator}]\d{{3}})+"


def matches(text: pa.Array, pattern: str) -> Bools:
    """Return which values contain the regular expression. A null does not."""
    found = pc.match_substring_regex(text, pattern).fill_null(False)
    mask: Bools = found.to_numpy(zero_copy_only=False)
    return mask


class NumberParser:
    """Parses the numbers of one file, which has one decimal mark throughout."""

    def __init__(self, decimal: str | None, delimiter: str | None) -> None:
        self.decimal_mark = decimal  # None until the file's values have shown it.
        self._is_mark_stated = decimal is not None
        self._usual_mark = "," if delimiter == ";" else "."

    def detect_decimal_mark(self, columns: Sequence[pa.Array]) -> None:
        """Settle the decimal mark, if these columns show it.

        A value such as 0,5 has only one reading, and counts as a vote. One such as 1,500 has two,
        and settles the mark only if that is the usual one for the file's delimiter.
        """
        if self.decimal_mark is not None:
            return
        possible_marks = set()
        votes = {".": 0, ",": 0}
        for mark, separator in _THOUSANDS_SEPARATOR_FOR.items():
            decimal_pattern = rf"^[+-]?[\d{separator}]*[{mark}]\d*([eE][+-]?\d+)?$"
            for column in columns:
                values = pc.utf8_trim_whitespace(column.filter(pc.match_substring(column, mark)))
                may_be_decimal = matches(values, decimal_pattern)
                may_be_thousands = matches(values, _thousands_pattern(mark) + "$")
                if may_be_decimal.any():
                    possible_marks.add(mark)
                votes[mark] += int(np.count_nonzero(may_be_decimal & ~may_be_thousands))
        if any(votes.values()):
            self.decimal_mark = "," if votes[","] > votes["."] else "."
        elif possible_marks == {self._usual_mark}:
            self.decimal_mark = self._usual_mark

    def parse(self, text: pa.Array) -> tuple[Floats, Bools]:
        """Return the numbers, with NaN where there is none, and a mask of unreadable values.

        A null, or a word for one such as NA, gives NaN but is not unreadable.
        """
        if self.decimal_mark == ".":
            try:
                numbers = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
                return numbers, np.zeros(len(text), bool)
            except pa.ArrowInvalid:
                pass  # Some value is not a plain number, so the slower rules below apply.
        text = pc.utf8_trim_whitespace(text.fill_null(""))
        text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
        is_null = pc.is_in(text, pa.array([*NULL_WORDS, "None"])).to_numpy(zero_copy_only=False)
        text = self._with_decimal_points(text)
        is_number = matches(text, f"{_PLAIN_NUMBER}|{_INFINITY}")
        floats = pc.if_else(is_number, text, "nan").cast(pa.float64())
        numbers = floats.to_numpy(zero_copy_only=False, writable=True)
        if not (is_number | is_null).all():
            for word, value in (("false", 0), ("true", 1)):
                is_word = matches(text, f"(?i)^{word}$")
                numbers[is_word] = value
                is_number = is_number | is_word
        return numbers, ~(is_number | is_null)

    def _with_decimal_points(self, text: pa.Array) -> pa.Array:
        """Rewrite 1.234,5 or 1,234.5 as 1234.5. A value with two readings becomes unreadable."""
        if self.decimal_mark is None:
            return pc.replace_substring(text, ".", _UNREADABLE)
        separator = _THOUSANDS_SEPARATOR_FOR[self.decimal_mark]
        fraction = rf"([{self.decimal_mark}]\d*)"
        if self._is_mark_stated:  # Only then is 1,234 sure to be a whole number.
            fraction += "?"
        has_thousands = matches(text, f"{_thousands_pattern(separator)}{fraction}$")
        text = pc.if_else(
            has_thousands,
            pc.replace_substring(text, separator, ""),
            pc.replace_substring(text, separator, _UNREADABLE),
        )
        return pc.replace_substring(text, ",", ".")


def remedy_for_unreadable(value: str) -> Sentence:
    """Return what to tell the user about a value that could not be parsed."""
    looks_numeric = set(value.strip()) <= set("0123456789+-.,")
    if looks_numeric and ("." in value or "," in value):
        return Remedy.DECIMAL
    return "Correct it, or remove the row."


def has_only_words(text: pa.Array) -> bool:
    """Return whether a column has values, and none starts like a number or a sum of money."""
    cells = pc.utf8_trim_whitespace(text.unique().drop_null()).to_pylist()
    values = [cell for cell in cells if cell not in NULL_WORDS]
    has_number = any(re.match(r"\W*(\d|inf(inity)?$)", value, re.IGNORECASE) for value in values)
    return bool(values) and not has_number and currency_of(text) is None


def currency_of(text: pa.Array) -> str | None:
    """Return the currency symbol before or after a column's first number, if it has one."""
    words = pc.utf8_trim_whitespace(text[:1000]).to_pylist()
    first = next((word for word in words if word is not None and word not in NULL_WORDS), "")
    symbol_before = rf"[+-]?({_CURRENCY_SYMBOL})\s*[+-]?[\d.,]+"
    symbol_after = rf"[+-]?[\d.,]+\s*({_CURRENCY_SYMBOL})"
    match = re.fullmatch(f"{symbol_before}|{symbol_after}", first)
    if match is None:
        return None
    return match[1] or match[2]


def without_currency(text: pa.Array, symbol: str) -> pa.Array:
    """Strip the symbol. A value that lacks it becomes unreadable, as it may be in another unit."""
    text = pc.utf8_trim_whitespace(text)
    padded_symbol = rf"[\s\pZ]*\Q{symbol}\E[\s\pZ]*"
    stripped = pc.replace_substring_regex(text, rf"^([+-]?){padded_symbol}|{padded_symbol}$", r"\1")
    had_symbol = pc.not_equal(stripped, text)
    is_null = pc.is_in(text, pa.array(NULL_WORDS))
    return pc.if_else(pc.or_(had_symbol, is_null), stripped, _UNREADABLE)
