"""Matches the labels in a table to those that the user stated."""

from collections import Counter
from typing import Any

import attrs

from ..accumulator import Accumulator
from ..inputs.containers import to_column


class Spelling:
    """Spaces around a label never count. Letter case does not where `labels` lists the classes."""

    def __init__(self, metric: Accumulator) -> None:
        readers = [own.reader for own in metric._plans]
        inner = [getattr(own.metric, "metric", own.metric) for own in metric._plans]
        listed = {
            n for own in readers for n in getattr(own, "labels", None) or () if isinstance(n, str)
        }
        positive = (getattr(own, "pos_label", None) for own in inner)
        self.stated = listed | {name for name in positive if isinstance(name, str)}
        self._by_trimmed = _unambiguous([(name.strip(), name) for name in self.stated])
        self._by_folded = _unambiguous([(name.strip().casefold(), name) for name in listed])

    def of_word(self, word: Any) -> Any:
        if not isinstance(word, str) or word in self.stated:
            return word
        return self._by_trimmed.get(word.strip()) or self._by_folded.get(
            word.strip().casefold(), word
        )

    def of_column(self, data: Any, argument: str) -> Any:
        if not self.stated or (column := to_column(data, argument)).names is None:
            return data
        names = list(map(self.of_word, column.names))
        return data if names == list(column.names) else attrs.evolve(column, names=names).objects()


def _unambiguous(pairs: list[tuple[str, str]]) -> dict[str, str]:
    counts = Counter(key for key, _ in pairs)
    return {key: name for key, name in pairs if counts[key] == 1}
