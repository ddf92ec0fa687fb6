"""Encodes group keys of any kind as int64 tokens."""

import copy
import datetime as dt
from collections.abc import Sequence
from itertools import islice, repeat
from typing import TypeGuard, cast

import numpy as np

from ..inputs.column import Column
from ..inputs.keys import Key, normalised
from ..kernels.arrays import Ints

# An integer is its own token. Other keys are numbered from the bottom of the range.
_FIRST_TOKEN = -(2**63)
_FIRST_INTEGER = _FIRST_TOKEN + 2**32
_LAST_INTEGER = 2**63 - 1


class KeyEncoder:
    """Gives each key of one column of groups a token.

    It only appends, so putting back its attributes takes back what was added since.
    """

    def __init__(self) -> None:
        self._tokens: dict[Key, int] = {}
        self.size = 0
        self.has_integers = False  # Until then, the tokens 0 and 1 came from bools.

    @property
    def named(self) -> list[Key]:
        """Return the keys that are not their own tokens, in the order of their tokens."""
        return list(islice(self._tokens, self.size))

    def copy(self) -> "KeyEncoder":
        twin = copy.copy(self)
        twin._tokens = self._tokens.copy()
        return twin

    def peek(self, key: Key) -> int:
        """Return the key's token without adding it; for an unknown key, one that nothing has."""
        if _is_own_token(key):
            return key
        return self._tokens.get(key, _FIRST_INTEGER - 1)

    def read(self, column: Column) -> Ints:
        """Return the token of each element of a vector, and add the keys that are new."""
        values = column.values
        if column.null is not None:
            tokens = np.full(len(values), self.tokens_of([None])[0])
            if not column.null.all():
                tokens[~column.null] = self.read(Column(values[~column.null], column.names))
            return tokens
        if column.names is not None:
            used = np.flatnonzero(np.bincount(values))
            by_code = np.zeros(used[-1] + 1, np.int64)
            by_code[used] = self.tokens_of([column.names[code] for code in used.tolist()])
            return by_code[values]
        if np.can_cast(values.dtype, np.int64) and int(values.min()) >= _FIRST_INTEGER:
            self.has_integers |= values.dtype != bool
            return np.ascontiguousarray(values, np.int64)
        distinct, codes = np.unique(values, return_inverse=True)
        return self.tokens_of(distinct.tolist())[codes]

    def tokens_of(self, keys: Sequence[object]) -> Ints:
        """Return the token of each key, and add those that are new."""
        while len(self._tokens) > self.size:  # They were added by a change that was taken back.
            self._tokens.popitem()
        known = cast(dict[object, int], self._tokens)
        # No named key has the token 0, so here it marks integers and keys that are new.
        tokens = np.fromiter(map(known.get, keys, repeat(0)), np.int64, len(keys))
        for position in np.flatnonzero(tokens == 0).tolist():
            tokens[position] = self._token(normalised(keys[position]))
        return tokens

    def translate(self, other: "KeyEncoder", tokens: Ints) -> Ints:
        """Return our tokens for the keys that these tokens of another encoder stand for."""
        is_named, tokens = tokens < _FIRST_INTEGER, tokens.copy()
        tokens[is_named] = self.tokens_of(other.keys_of(tokens[is_named]))
        self.has_integers |= other.has_integers
        return tokens

    def keys_of(self, tokens: Ints) -> list[Key]:
        """Return the key that each token stands for."""
        if self.has_integers and not self.size:
            return list(tokens.tolist())
        named = self.named
        number_type = int if self.has_integers else bool
        return [
            named[token - _FIRST_TOKEN] if token < _FIRST_INTEGER else number_type(token)
            for token in tokens.tolist()
        ]

    def holds(self, tokens: Ints) -> bool:
        """Return whether it could have given out all these tokens."""
        is_named = tokens < _FIRST_TOKEN + self.size
        lowest, highest = (_FIRST_INTEGER, _LAST_INTEGER) if self.has_integers else (0, 1)
        return bool((is_named | ((tokens >= lowest) & (tokens <= highest))).all())

    def _token(self, key: Key) -> int:
        if _is_own_token(key):
            self.has_integers |= not isinstance(key, bool)
            return int(key)
        token = self._tokens.setdefault(key, _FIRST_TOKEN + self.size)
        self.size = len(self._tokens)
        return token


def _is_own_token(key: Key) -> TypeGuard[int]:
    return isinstance(key, int) and _FIRST_INTEGER <= key <= _LAST_INTEGER


def sort_order(key: object) -> tuple[int, object]:
    """Return what to sort a key by: numbers come first, then text, dates, tuples and None."""
    if key is None:
        return 5, 0
    if isinstance(key, tuple):
        return 4, tuple(map(sort_order, key))
    if isinstance(key, dt.date):
        return 3, key.isoformat()
    if isinstance(key, str):
        return 2, key
    return 1, key
