"""Finds the spans in tagged sentences, as seqeval does in its default mode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Array, Bools, Ints

OUTSIDE = "O"
_NO_TYPE = "_"


class Spans(NamedTuple):
    """Spans in order. Their positions run through all the sentences."""

    sentences: Ints
    starts: Ints
    ends: Ints
    last_tags: Ints  # The tag of each one's last token, whose type it has.


def is_in_scheme(tag: str) -> bool:
    """Return whether the tag is O, or one of B, I, E and S, alone or before a dash and a type."""
    return tag == OUTSIDE or (tag[0] in "BIES" and tag[1:2] in ("", "-"))


def type_of(tag: str) -> str:
    """Return the "PER" of "B-PER". A tag without a dash only loses its first letter."""
    before, dash, after = tag[1:].partition("-")
    return (after if dash else before) or _NO_TYPE


def find_spans(tags: Ints, names: Sequence[str], sentences: Ints, n_sentences: int) -> Spans:
    """Return the spans of tokens whose `tags` are positions among `names`.

    `sentences` has each token's sentence, in order. No span reaches beyond its sentence.
    """
    names = [*names, OUTSIDE]
    letter_of_tag = np.array([name[0] for name in names])
    _, type_of_tag = np.unique([type_of(name) for name in names], return_inverse=True)

    # Lay the sentences end to end, with an O before the first and after each.
    line = np.full(len(tags) + n_sentences + 1, len(names) - 1)
    line[np.arange(len(tags)) + sentences + 1] = tags
    lengths = np.bincount(sentences, minlength=n_sentences)
    first_tokens = (lengths + 1).cumsum() - (lengths + 1)
    previous, current = line[:-1], line[1:]

    def has_letter(tokens: Array, letters: str) -> Bools:
        return np.asarray(np.isin(letter_of_tag, list(letters))[tokens])

    type_changes = type_of_tag[previous] != type_of_tag[current]
    follows_an_end = (
        has_letter(previous, "ES")
        | (has_letter(previous, "BI") & has_letter(current, "BSO"))
        | (~has_letter(previous, "O.") & type_changes)
    )
    is_start = (
        has_letter(current, "BS")
        | (has_letter(previous, "ESO") & has_letter(current, "EI"))
        | (~has_letter(current, "O.") & type_changes)
    )
    is_start[first_tokens] = True  # For a tag outside the scheme, which may end without a start.
    latest_start = np.maximum.accumulate(np.where(is_start, np.arange(len(current)), 0))
    ends = np.flatnonzero(follows_an_end) - 1
    sentence_of_span = np.searchsorted(first_tokens, ends, "right") - 1
    return Spans(sentence_of_span, latest_start[ends], ends, current[ends])
