"""ROUGE, as the mean of rouge-score's F-measures."""

from collections import Counter
from itertools import chain
from typing import Literal

import attrs
import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.subsequences import positions_in_common
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from .base import TextFormula, TextMetric
from .extra import text_module
from .passages import Passages, ratio
from .tokenizers import RougeTokenizer


@attrs.frozen
class _RougeScore(TextFormula):
    """A row's F-measure against its best reference."""

    kind: str
    tokenizer: RougeTokenizer

    def of_rows(self, passages: Passages) -> Array:
        if self.kind == "Lsum":
            scores = self._of_lines(passages)
        elif self.kind == "L":
            scores = self._of_subsequences(passages)
        else:
            overlap = passages.overlap(passages.tokens(self.tokenizer), int(self.kind))
            scores = ratio(2 * overlap.matches, overlap.in_hypothesis + overlap.in_reference)[:, -1]
        return scores[passages.best_pairs(scores)]

    def _of_subsequences(self, passages: Passages) -> Floats:
        common_length = text_module("rapidfuzz.distance").LCSseq.similarity
        tokens = passages.tokens(self.tokenizer)
        texts = tokens.as_lists()
        lengths = [
            common_length(texts[one], texts[other]) for one, other in passages.pairs.tolist()
        ]
        return ratio(2 * np.array(lengths), tokens.lengths[passages.pairs].sum(axis=1))

    def _of_lines(self, passages: Passages) -> Floats:
        texts = [list(filter(None, map(self.tokenizer, t.split("\n")))) for t in passages.texts]
        pairs = passages.pairs.tolist()
        return np.array([_summary_score(texts[one], texts[other]) for one, other in pairs])


def _summary_score(hypothesis: list[list[str]], reference: list[list[str]]) -> float:
    """Score the tokens that each line of the reference shares, in order, with any line."""
    shared = Counter(line[at] for line in reference for at in positions_in_common(line, hypothesis))
    available = Counter(chain.from_iterable(hypothesis))
    n_tokens = available.total() + sum(map(len, reference))
    return 2 * (shared & available).total() / max(n_tokens, 1)


@with_settings
class Rouge(TextMetric):
    """The mean over rows of ROUGE's F-measure, each against the best of the row's references.

    kind: "1" or "2" for n-grams of that length, "L" for the longest common subsequence, or "Lsum"
        for that of each line, where a line is a sentence.
    use_stemmer: reduce English words to their Porter stems.
    tokenize: "ascii" keeps only a to z and 0 to 9, as rouge-score does. "unicode" keeps the
        letters, marks and digits of any script, and each Han or kana character is a token.

    >>> Rouge("L").update(["rain closed the pass"], ["snow closed the pass"]).compute()
    0.75
    """

    kind: Literal["1", "2", "L", "Lsum"] = setting(
        kw_only=False, check=checks.one_of("1", "2", "L", "Lsum")
    )
    use_stemmer: bool = setting(default=False, check=checks.flag)
    tokenize: Literal["ascii", "unicode"] = setting(
        default="ascii", check=checks.one_of("ascii", "unicode")
    )

    def _own_name(self) -> str:
        return f"rouge_{self.kind.lower()}"

    def _sample_formula(self) -> TextFormula:
        return _RougeScore(self.kind, RougeTokenizer(self.tokenize, self.use_stemmer))
