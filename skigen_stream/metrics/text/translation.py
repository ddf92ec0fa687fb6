"""BLEU and chrF, as sacreBLEU scores a corpus, but from 0 to 1."""

from typing import Literal

import attrs
import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.ngrams import count_matches
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.sums import MeanOf
from .base import TextFormula, TextMetric
from .passages import Passages, count_ngrams, ratio
from .tokenizers import SACREBLEU_TOKENIZERS, BleuTokenizer, chrf_words

_MAX_ORDER = 32
_CHARACTER_ORDER = 6
_FLOOR = 0.1  # The matches that `smooth="floor"` grants an order without any.


@attrs.frozen
class _BleuCounts(TextFormula):
    """A row's matches by order, its n-grams by order, and the length of its nearest reference."""

    tokenizer: BleuTokenizer
    max_order: int

    @property
    def width(self) -> int:
        return 2 * self.max_order + 1

    def of_rows(self, passages: Passages) -> Array:
        tokens = passages.tokens(self.tokenizer)
        matches = count_matches.run(*tokens, passages.row_starts, self.max_order)
        hypothesis_lengths, reference_lengths = tokens.lengths[passages.pairs].T
        excess = reference_lengths - hypothesis_lengths
        distances = np.abs(excess) + 0.5 * (excess > 0)  # Of two as near, the shorter one wins.
        nearest = passages.best_pairs(-distances)
        n_ngrams = count_ngrams(hypothesis_lengths[nearest], self.max_order)
        return np.column_stack([matches, n_ngrams, reference_lengths[nearest]])


@with_settings
class Bleu(TextMetric):
    """BLEU of the whole corpus, from 0 to 1. A row's reference may be a list of several.

    tokenize: sacreBLEU's tokeniser: "13a", "intl", "zh" for Chinese, "char" or "none".
    lowercase: compare the texts in lower case.
    max_order: the length of the longest n-grams.
    smooth: what an order without matches gets: "exp", "floor", "add-k" or "none", as in sacreBLEU.

    >>> round(Bleu().update(["the tide is going out now"], ["the tide is going out"]).compute(), 4)
    0.8187
    """

    tokenize: Literal["13a", "intl", "zh", "char", "none"] = setting(
        default="13a", check=checks.one_of(*SACREBLEU_TOKENIZERS)
    )
    lowercase: bool = setting(default=False, check=checks.flag)
    max_order: int = setting(default=4, check=checks.whole_number(1, _MAX_ORDER))
    smooth: Literal["exp", "floor", "add-k", "none"] = setting(
        default="exp", check=checks.one_of("exp", "floor", "add-k", "none")
    )

    def _sample_formula(self) -> TextFormula:
        return _BleuCounts(BleuTokenizer(self.tokenize, self.lowercase), self.max_order)

    def _of_sums(self, sums: MeanOf) -> Floats:
        totals = sums.total
        matches, n_ngrams = np.hsplit(totals[:, :-1], 2)
        hypothesis_length, reference_length = n_ngrams[:, 0], totals[:, -1]
        brevity = np.exp(np.minimum(1 - ratio(reference_length, hypothesis_length), 0))
        precision = (self._precisions(matches, n_ngrams) ** (1 / self.max_order)).prod(axis=1)
        return np.where(matches[:, 0] > 0, brevity * precision, 0.0)

    def _precisions(self, matches: Floats, n_ngrams: Floats) -> Floats:
        if self.smooth == "add-k":
            added = np.arange(self.max_order) > 0
            return ratio(matches + added, n_ngrams + added)
        if self.smooth == "none":
            return ratio(matches, n_ngrams)
        lacks_matches = matches <= 0
        granted = 0.5 ** lacks_matches.cumsum(axis=1) if self.smooth == "exp" else _FLOOR
        # Small weights can make the n-grams total less than one, and a precision must stay below 1.
        granted = granted * np.minimum(n_ngrams, 1)
        return ratio(np.where(lacks_matches, granted, matches), n_ngrams)


@attrs.frozen
class _ChrFCounts(TextFormula):
    """By order, a row's matches, its n-grams, and those of its best reference."""

    word_order: int
    beta: float
    lowercase: bool

    @property
    def width(self) -> int:
        return 3 * (_CHARACTER_ORDER + self.word_order)

    def of_rows(self, passages: Passages) -> Array:
        if self.lowercase:
            passages = Passages(list(map(str.lower, passages.texts)), passages.row_starts)
        overlaps = [passages.overlap(passages.characters(), _CHARACTER_ORDER)]
        if self.word_order:
            overlaps.append(passages.overlap(passages.tokens(chrf_words), self.word_order))
        matches, in_hypothesis, in_reference = map(np.hstack, zip(*overlaps, strict=True))
        # An order for which the reference is too short does not count against the hypothesis.
        counts = np.hstack([matches, in_hypothesis * (in_reference > 0), in_reference])
        if passages.has_one_reference_each:
            return counts
        # Percentages round as sacreBLEU's do, so that near ties go to the same reference.
        return counts[passages.best_pairs(100 * _f_score(counts, self.beta))]


def _f_score(counts: Array, beta: float) -> Floats:
    """Return the F-score of the mean precision and recall over the orders that both texts have."""
    matches, in_hypothesis, in_reference = np.hsplit(counts, 3)
    n_orders = ((in_hypothesis > 0) & (in_reference > 0)).sum(axis=1)
    precision = ratio(ratio(matches, in_hypothesis).cumsum(axis=1)[:, -1], n_orders)
    recall = ratio(ratio(matches, in_reference).cumsum(axis=1)[:, -1], n_orders)
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


@with_settings
class ChrF(TextMetric):
    """The F-score of the corpus's character n-grams up to 6, from 0 to 1.

    A row's reference may be a list of several, of which the best counts.

    word_order: also count word n-grams up to this length. 2 gives chrF++.
    beta: how many times as much recall matters as precision.
    lowercase: compare the texts in lower case.

    >>> round(ChrF().update(["the harbour"], ["the harbor"]).compute(), 4)
    0.7557
    """

    word_order: int = setting(default=0, check=checks.whole_number(0, _MAX_ORDER))
    beta: float = setting(
        default=2.0, check=checks.number("a number from 0 to 1000", lambda beta: 0 <= beta <= 1000)
    )
    lowercase: bool = setting(default=False, check=checks.flag)

    @classmethod
    def _default_name(cls) -> str:
        return "chrf"

    def _sample_formula(self) -> TextFormula:
        return _ChrFCounts(self.word_order, self.beta, self.lowercase)

    def _of_sums(self, sums: MeanOf) -> Floats:
        return _f_score(sums.total, self.beta)
