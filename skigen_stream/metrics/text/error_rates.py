"""Error rates of transcripts: the edits that they need, over the length of their references."""

import math
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from ...inputs.column import lengths_of
from ...kernels.arrays import Array, Floats
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.sums import MeanOf
from .base import TextFormula, TextMetric
from .extra import text_module
from .passages import Passages
from .tokenizers import transcript_words, without_punctuation


@attrs.frozen
class _Edits(TextFormula):
    """A row's edit distance, and the length of its reference."""

    split: Callable[[str], Sequence[str]]
    lowercase: bool
    remove_punctuation: bool

    takes_several = False

    @property
    def width(self) -> int:
        return 2

    def of_rows(self, passages: Passages) -> Array:
        distance = text_module("rapidfuzz.distance").Levenshtein.distance
        texts = passages.texts
        if self.lowercase:
            texts = list(map(str.lower, texts))
        if self.remove_punctuation:
            texts = list(map(without_punctuation, texts))
        hypotheses = map(self.split, texts[::2])  # Each is followed by its one reference.
        references = list(map(self.split, texts[1::2]))
        n_edits = np.fromiter(map(distance, references, hypotheses), np.int64)
        return np.column_stack([n_edits, lengths_of(references)])


@with_settings
class ErrorRate(TextMetric):
    """Settings of the error rates.

    lowercase: compare the texts in lower case.
    remove_punctuation: delete the punctuation of every script first.
    """

    lowercase: bool = setting(default=False, check=checks.flag)
    remove_punctuation: bool = setting(default=False, check=checks.flag)

    _limits = (0.0, math.inf)

    @property
    def higher_is_better(self) -> bool:
        return False

    def _of_sums(self, sums: MeanOf) -> Floats:
        n_edits, length = sums.total.T
        # Where every reference is empty, jiwer gives the number of insertions.
        return np.asarray(n_edits / np.where(length > 0, length, 1.0))


class WordErrorRate(ErrorRate):
    """The words substituted, deleted and inserted in all rows, over the words of all references.

    >>> WordErrorRate().update(["a b c d", "e"], ["a b c d", "f"]).compute()
    0.2
    """

    def _sample_formula(self) -> TextFormula:
        return _Edits(transcript_words, self.lowercase, self.remove_punctuation)


class CharacterErrorRate(ErrorRate):
    """The characters edited in all rows, over those of all references. Inner spaces count.

    >>> CharacterErrorRate().update(["kitten", "on"], ["mitten", "in"]).compute()
    0.25
    """

    def _sample_formula(self) -> TextFormula:
        return _Edits(str.strip, self.lowercase, self.remove_punctuation)
