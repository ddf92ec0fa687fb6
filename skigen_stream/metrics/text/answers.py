"""Scores of short answers, each against the best of a row's references."""

from typing import Literal

import attrs
import numpy as np

from ...kernels.arrays import Array
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from .base import TextFormula, TextMetric
from .passages import Passages, ratio
from .tokenizers import squad_words


@attrs.frozen
class _IsEqual(TextFormula):
    normalize: str | None

    def of_rows(self, passages: Passages) -> Array:
        texts = passages.tokens(squad_words).as_lists() if self.normalize else passages.texts
        is_equal = np.array([texts[one] == texts[other] for one, other in passages.pairs.tolist()])
        return is_equal[passages.best_pairs(is_equal)]


@attrs.frozen
class _WordsInCommon(TextFormula):
    normalize: str | None

    def of_rows(self, passages: Passages) -> Array:
        overlap = passages.overlap(passages.tokens(squad_words if self.normalize else str.split), 1)
        n_words = overlap.in_hypothesis + overlap.in_reference
        scores = np.where(n_words > 0, ratio(2 * overlap.matches, n_words), 1.0)[:, 0]
        return scores[passages.best_pairs(scores)]


@with_settings
class ExactMatch(TextMetric):
    """The share of rows whose text equals its reference, or any of a list of them.

    normalize: "squad" ignores case, ASCII punctuation, English articles and extra white space.

    >>> ExactMatch().update([["4", "four"], ["Oslo"]], ["four", "oslo"]).compute()
    0.5
    """

    normalize: Literal["squad"] | None = setting(default=None, check=checks.one_of("squad", None))

    def _sample_formula(self) -> TextFormula:
        return _IsEqual(self.normalize)


@with_settings
class TokenF1(TextMetric):
    """The mean over rows of SQuAD's F1 of words. Two texts without words score 1.

    normalize: "squad" ignores case, ASCII punctuation and English articles. None only splits.

    >>> TokenF1().update(["The North Sea"], ["north shore"]).compute()
    0.5
    """

    normalize: Literal["squad"] | None = setting(
        default="squad", check=checks.one_of("squad", None)
    )

    def _sample_formula(self) -> TextFormula:
        return _WordsInCommon(self.normalize)
