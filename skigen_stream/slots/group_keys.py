"""Group keys of any kind as int64 tokens."""

import copy
import datetime as dt
from itertools import islice, repeat
from typing import Any

import numpy as np

from ..inputs.column import Column
from ..inputs.keys import normalised
from ..kernels.arrays import Ints

# An integer is its own token. Other keys are numbered from the bottom of the range.
_FIRST_TOKEN = -(2**63)
_FIRST_INTEGER = _FIRST_TOKEN + 2**32
_LAST_INTEGER = 2**63 - 1


class KeyEncoder:
    """The tokens of one column of keys.

    It only appends, so putting back its attributes takes back what was added since.
    """

    def __init__(self) -> None:
        self._tokens: dict[Any, int] = {}
        self.size = 0
        self.has_integers = False  # Until then, the tokens 0 and 1 came from bools.

    @property
    def named(self) -> list[Any]:
        """The keys that are not their own tokens, in order."""
        return list(islice(self._tokens, self.size))

    def copy(self) -> "KeyEncoder":
        twin = copy.copy(self)
        twin._tokens = self._tokens.copy()
        return twin

    def peek(self, key: Any) -> int:
        """Its token, or one that no site has."""
        return key if _is_own_token(key) else self._tokens.get(key, _FIRST_INTEGER - 1)

    def read(self, column: Column) -> Ints:
        """The token of each element of a vector."""
        values = column.values
        if column.null is not None:
            tokens = np.full(len(values), self.tokens_of([None])[0])
            if not column.null.all():
                tokens[~column.null] = self.read(Column(values[~column.null], column.names))
            return tokens
        if column.names is not None:
            used = np.flatnonzero(np.bincount(values))
            by_code = np.zeros(used[-1] + 1, np.int64)
            by_code[used] = self.tokens_of(list(map(column.names.__getitem__, used.tolist())))
            return by_code[values]
        if np.can_cast(values.dtype, np.int64) and int(values.min()) >= _FIRST_INTEGER:
            self.has_integers |= values.dtype != bool
            return np.ascontiguousarray(values, np.int64)
        distinct, codes = np.unique(values, return_inverse=True)
        return self.tokens_of(distinct.tolist())[codes]

    def tokens_of(self, keys: list[Any]) -> Ints:
        while len(self._tokens) > self.size:
            self._tokens.popitem()
        tokens = np.fromiter(map(self._tokens.get, keys, repeat(0)), np.int64, len(keys))
        for position in np.flatnonzero(tokens == 0).tolist():
            tokens[position] = self._token(normalised(keys[position]))
        return tokens

    def translate(self, other: "KeyEncoder", tokens: Ints) -> Ints:
        """Our tokens for another book's."""
        is_named, tokens = tokens < _FIRST_INTEGER, tokens.copy()
        tokens[is_named] = self.tokens_of(other.keys_of(tokens[is_named]))
        self.has_integers |= other.has_integers
        return tokens

    def keys_of(self, tokens: Ints) -> list[Any]:
        if self.has_integers and not self.size:
            return list(tokens.tolist())
        named, number = self.named, int if self.has_integers else bool
        return [
            named[token - _FIRST_TOKEN] if token < _FIRST_INTEGER else number(token)
            for token in tokens.tolist()
        ]

    def holds(self, tokens: Ints) -> bool:
        named = tokens < _FIRST_TOKEN + self.size
        lowest, highest = (_FIRST_INTEGER, _LAST_INTEGER) if self.has_integers else (0, 1)
        return bool((named | (tokens >= lowest) & (tokens <= highest)).all())

    def _token(self, key: Any) -> int:
        if _is_own_token(key):
            self.has_integers |= not isinstance(key, bool)
            return int(key)
        token = self._tokens.setdefault(key, _FIRST_TOKEN + self.size)
        self.size = len(self._tokens)
        return token


def _is_own_token(key: Any) -> bool:
    return isinstance(key, int) and _FIRST_INTEGER <= key <= _LAST_INTEGER


def sort_order(key: Any) -> Any:
    """Orders keys of mixed kinds, with None last."""
    if isinstance(key, tuple):
        return 4, tuple(map(sort_order, key))
    if isinstance(key, dt.date):
        return 3, key.isoformat()
    return (5, 0) if key is None else (2 if isinstance(key, str) else 1, key)
