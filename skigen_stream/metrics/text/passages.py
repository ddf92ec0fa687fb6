"""Some rows' texts, and their tokens as arrays, in the form that the formulas work on."""

from collections import defaultdict
from collections.abc import Callable
from itertools import chain, count, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from ...inputs.cached import cached
from ...inputs.column import lengths_of
from ...inputs.rows import Rows
from ...kernels.arrays import Array, Floats, Ints
from ...kernels.ngrams import count_matches
from ...kernels.runs import rows_of_runs, starts_of_sizes

Tokenizer: TypeAlias = Callable[[str], list[str]]

# Rows are scored in parts of about this many characters, which bounds the working memory.
_PART_CHARACTERS = 2**17


class Tokens(NamedTuple):
    """Text i has `ids[offsets[i]:offsets[i + 1]]`. Equal tokens have equal ids."""

    ids: Ints
    offsets: Ints

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def take(self, texts: Ints) -> "Tokens":
        """Return these texts, in this order."""
        positions, lengths = rows_of_runs(self.offsets, texts)
        return Tokens(self.ids[positions], starts_of_sizes(lengths))

    def as_lists(self) -> list[list[int]]:
        """Return the ids of each text."""
        ids = self.ids.tolist()
        return [ids[start:stop] for start, stop in pairwise(self.offsets.tolist())]


class Overlap(NamedTuple):
    """Counts of n-grams, as matrices of (pair, order)."""

    matches: Ints
    in_hypothesis: Ints
    in_reference: Ints


class Passages:
    """Consecutive rows. `texts` has each row's hypothesis and then its references.

    A pair is one reference with its row's hypothesis.
    """

    def __init__(self, texts: list[str], row_starts: Ints) -> None:
        self.texts, self.row_starts = texts, row_starts
        self.n_references: Ints = row_starts[1:] - row_starts[:-1] - 1
        self.has_one_reference_each = len(texts) == 2 * len(self.n_references)
        self._tokens: dict[Tokenizer, Tokens] = {}

    @cached
    def first_pairs(self) -> Ints:
        """The first pair of each row."""
        return starts_of_sizes(self.n_references)[:-1]

    @cached
    def pairs(self) -> Ints:
        """A matrix with the position in `texts` of each pair's hypothesis and reference."""
        hypotheses = self.row_starts[:-1]
        references = np.delete(np.arange(len(self.texts)), hypotheses)
        return np.column_stack([hypotheses.repeat(self.n_references), references])

    def tokens(self, tokenizer: Tokenizer) -> Tokens:
        """Return the tokens of all texts, which are worked out once for equal tokenisers."""
        if tokenizer not in self._tokens:
            split = list(map(tokenizer, self.texts))
            offsets = starts_of_sizes(lengths_of(split))
            numbers: dict[str, int] = defaultdict(count().__next__)
            ids = map(numbers.__getitem__, chain.from_iterable(split))
            self._tokens[tokenizer] = Tokens(np.fromiter(ids, np.int64, offsets[-1]), offsets)
        return self._tokens[tokenizer]

    def characters(self) -> Tokens:
        """Return the characters of all texts, without white space."""
        texts = ["".join(text.split()) for text in self.texts]
        codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
        return Tokens(codes.astype(np.int64), starts_of_sizes(lengths_of(texts)))

    def overlap(self, tokens: Tokens, max_order: int) -> Overlap:
        """Count the n-grams of each pair, up to this order."""
        if not self.has_one_reference_each:
            tokens = tokens.take(self.pairs.ravel())
        matches = count_matches.run(*tokens, np.arange(0, len(tokens.offsets), 2), max_order)
        n_ngrams = count_ngrams(tokens.lengths, max_order)
        return Overlap(matches, n_ngrams[::2], n_ngrams[1::2])

    def best_pairs(self, scores: Array) -> Ints:
        """Return the first of each row's pairs that has its highest score."""
        if self.has_one_reference_each:
            return self.first_pairs
        highest = np.maximum.reduceat(scores, self.first_pairs).repeat(self.n_references)
        best = np.flatnonzero(scores == highest)
        return best[best.searchsorted(self.first_pairs)]


def passages_of(rows: Rows) -> list[Passages]:
    """Return the rows in parts. Metrics that keep the same rows of a batch get the same objects."""
    selection = rows.selection
    key = Passages, None if selection.source is None else selection.source.tobytes()
    parts = selection.batch.shared.get(key)
    if not isinstance(parts, list):
        parts = selection.batch.shared[key] = _cut_into_parts(rows.truth, rows.pred)
    return parts


def _cut_into_parts(references: Array, hypotheses: Array) -> list[Passages]:
    if isinstance(references[0], str):
        texts: list[str] = np.column_stack([hypotheses, references]).ravel().tolist()
        row_starts = np.arange(0, len(texts) + 1, 2)
    else:
        texts = []
        for hypothesis, its_references in zip(hypotheses, references, strict=True):
            texts += hypothesis, *its_references
        row_starts = starts_of_sizes(lengths_of(references) + 1)
    part_of_row = starts_of_sizes(lengths_of(texts))[row_starts[:-1]] // _PART_CHARACTERS
    cuts = np.flatnonzero(part_of_row[1:] != part_of_row[:-1]) + 1
    parts = []
    for first, stop in pairwise([0, *cuts.tolist(), len(hypotheses)]):
        starts = row_starts[first : stop + 1]
        parts.append(Passages(texts[starts[0] : starts[-1]], starts - starts[0]))
    return parts


def count_ngrams(lengths: Ints, max_order: int) -> Ints:
    """Return how many n-grams texts of these lengths have, as a matrix of (text, order)."""
    counts: Ints = np.maximum(lengths[:, None] - np.arange(max_order), 0)
    return counts


def ratio(numerator: Array, denominator: Array) -> Floats:
    """Divide, with 0 where the denominator is 0."""
    zeros = np.zeros(numerator.shape)
    quotient: Floats = np.divide(numerator, denominator, out=zeros, where=denominator > 0)
    return quotient
