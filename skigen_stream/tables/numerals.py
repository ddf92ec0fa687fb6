"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import Remedy, Sentence
from ..kernels.arrays import Bools, Floats

NULL_WORDS = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "#N/A", "<NA>", "\\N"]

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_OTHER = {".": ",", ",": "."}


def _grouped(separator: str) -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}([{separator}]\d{{3}})+"


def matches(text: Any, pattern: str) -> Bools:
    found: Bools = pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(False)
    return found


class Numerals:
    """Parses the numbers of one file, which has one decimal mark throughout."""

    def __init__(self, decimal: str | None, delimiter: str | None) -> None:
        self.mark, self._is_stated = decimal, decimal is not None
        self._usual_mark = "," if delimiter == ";" else "."

    def observe(self, columns: Sequence[Any]) -> None:
        """Settle the mark, by a value such as 0,5 that has only one reading if there is one."""
        if self.mark is not None:
            return
        seen, proofs = set[str](), dict[str, Any]()
        for mark in ".,":
            for column in columns:
                marked = pc.utf8_trim_whitespace(column.filter(pc.match_substring(column, mark)))
                ends = matches(marked, rf"^[+-]?[\d{_OTHER[mark]}]*[{mark}]\d*([eE][+-]?\d+)?$")
                seen |= {mark} if ends.any() else set()
                proofs[mark] = proofs.get(mark, 0) + np.count_nonzero(
                    ends & ~matches(marked, _grouped(mark) + "$")
                )
        if any(proofs.values()):
            self.mark = max(proofs, key=proofs.__getitem__)
        elif seen == {self._usual_mark}:
            self.mark = self._usual_mark

    def parse(self, text: Any) -> tuple[Floats, Bools]:
        """The numbers, NaN where there is none, and which values are neither numbers nor nulls."""
        if self.mark == ".":
            try:
                return text.cast(pa.float64()).to_numpy(False), np.zeros(len(text), bool)
            except pa.ArrowInvalid:
                pass
        text = pc.replace_substring(
            pc.utf8_trim_whitespace(text.fill_null("")), "\N{MINUS SIGN}", "-"
        )
        is_null = pc.is_in(text, pa.array([*NULL_WORDS, "None"])).to_numpy(False)
        text = self._with_points(text)
        is_number = matches(text, _PLAIN + r"|(?i)^[+-]?inf(inity)?$")
        numbers = pc.if_else(is_number, text, "nan").cast(pa.float64()).to_numpy(False, True)
        if not (is_number | is_null).all():
            for value, word in enumerate(("false", "true")):
                is_word = matches(text, f"(?i)^{word}$")
                numbers[is_word], is_number = value, is_number | is_word
        return numbers, ~(is_number | is_null)

    def _with_points(self, text: Any) -> Any:
        """Rewrite with a decimal point. What could be read two ways becomes unreadable."""
        if self.mark is None:
            return pc.replace_substring(text, ".", "?")
        other, ending = _OTHER[self.mark], rf"([{self.mark}]\d*){'?' * self._is_stated}$"
        grouped = matches(text, _grouped(other) + ending)
        text = pc.if_else(
            grouped, pc.replace_substring(text, other, ""), pc.replace_substring(text, other, "?")
        )
        return pc.replace_substring(text, ",", ".")

    def remedy(self, value: str) -> Sentence:
        if set(value.strip()) <= set("0123456789+-.,") and set(value) & set(".,"):
            return Remedy.DECIMAL
        return "Correct it, or remove the row."


_SYMBOL = r"[A-Z]{0,3}[$¢£¤¥\u20a0-\u20bf]"


def currency_of(text: Any) -> str | None:
    """The symbol before or after a column's first number."""
    words = (
        word
        for word in pc.utf8_trim_whitespace(text[:1000]).to_pylist()
        if word not in (None, *NULL_WORDS)
    )
    found = re.fullmatch(
        rf"[+-]?({_SYMBOL})\s*[+-]?[\d.,]+|[+-]?[\d.,]+\s*({_SYMBOL})", next(words, "")
    )
    return found and (found[1] or found[2])


def without_currency(text: Any, symbol: str) -> Any:
    """A value that lacks the symbol becomes unreadable, since it may be in another unit."""
    text, sign = pc.utf8_trim_whitespace(text), rf"[\s\pZ]*\Q{symbol}\E[\s\pZ]*"
    bare = pc.replace_substring_regex(text, rf"^([+-]?){sign}|{sign}$", r"\1")
    is_null = pc.is_in(text, pa.array(NULL_WORDS))
    return pc.if_else(pc.or_(pc.not_equal(bare, text), is_null), bare, "?")
