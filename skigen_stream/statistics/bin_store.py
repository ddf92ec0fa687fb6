"""Many score histograms in one set of arrays, with the scores that wait to be binned."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import NO_INTS, Array, Floats, Ints
from ..kernels.backend import backend
from ..kernels.bins import (
    LOW,
    NEGATIVE,
    add_to_known_bins,
    bin_ordered_scores,
    bin_sorted_words,
    merge_bins,
)
from ..kernels.ordering import order_by_cell_and_score
from ..kernels.runs import rows_of_runs, starts_of_sizes
from .undo import Undo

# What waits may take twice the memory of full histograms, within these limits.
_MIN_WAITING_BYTES, _MAX_WAITING_BYTES = 2**18, 2**26
_BIN_BYTES = 32
_MAX_PARTS = 1024  # Of what waits. Each has a cost of its own, however few scores it has.

_SCORES_AT_ONCE = 2**18  # So many are sorted and binned while they are in the cache.
_NO_BINS: Floats = np.empty((0, 4))


class Histograms(NamedTuple):
    """A histogram for each cell, laid out as in `kernels.bins`. Its arrays are never changed."""

    starts: Ints
    bins: Floats
    levels: Ints


class _Words(NamedTuple):
    """Unweighted scores that are equally many in every cell. They sort fastest."""

    words: Array  # A row for each cell, as `kernels.score_words` packs them.


class _Scores(NamedTuple):
    """Any scores, each with its cell. The weight of a negative has a minus sign."""

    cells: Ints  # Empty if there is one cell.
    scores: Floats
    signed_weights: Floats


class _Bins(NamedTuple):
    """Bins that a merge has brought."""

    cells: Ints
    bins: Floats
    levels: Ints  # For each bin, the level of the histogram that it was in.


class _Contents(NamedTuple):
    """All that a store holds, so that one assignment, which Ctrl-C cannot split, changes it."""

    histograms: Histograms
    waiting: tuple[_Words | _Scores | _Bins, ...] = ()
    waiting_bytes: int = 0


class BinStore:
    """Holds histograms. New scores wait, so that one sort and one merge serve many batches.

    The bins depend on the set of scores alone, and not on how long any of them waited.
    """

    def __init__(self, histograms: Histograms, max_bins: int) -> None:
        self.n_cells, self.max_bins = len(histograms.levels), max_bins
        self._contents = _Contents(histograms)

    @classmethod
    def empty(cls, n_cells: int, max_bins: int) -> "BinStore":
        starts, levels = np.zeros(n_cells + 1, np.int64), np.zeros(n_cells, np.int64)
        return cls(Histograms(starts, _NO_BINS, levels), max_bins)

    @property
    def nbytes(self) -> int:
        histograms, _, waiting_bytes = self._contents
        return sum(array.nbytes for array in histograms) + waiting_bytes

    def copy(self) -> "BinStore":
        twin = BinStore(self._contents.histograms, self.max_bins)
        twin._contents = self._contents
        return twin

    def add_words(self, words: Array, undo: Undo) -> None:
        """Add unweighted scores and their labels, as a row of words for each cell."""
        self._wait(_Words(words), undo)

    def add_scores(
        self, cells: Ints, scores: Floats, sides: Ints, weights: Floats | None, undo: Undo
    ) -> None:
        """Add any scores. `sides` is 1 for a positive and 0 for a negative."""
        signed_weights = 2.0 * sides - 1.0
        if weights is not None:
            signed_weights *= weights
        cells = cells.astype(np.int64) if self.n_cells > 1 else NO_INTS
        if len(scores):
            self._wait(_Scores(cells, scores + 0.0, signed_weights), undo)  # That makes -0 into 0.

    def merge(self, other: "BinStore", sources: Ints, targets: Ints, undo: Undo) -> None:
        """Add each of the other's `sources` cells to our cell in `targets`, which may repeat."""
        theirs = other.histograms()
        rows, sizes = rows_of_runs(theirs.starts, sources)
        if not len(rows):
            return
        bins, levels = theirs.bins.take(rows, axis=0), theirs.levels[sources]
        ours, waiting, _ = self._contents
        if len(ours.bins) or waiting or (targets[1:] <= targets[:-1]).any():
            self._wait(_Bins(targets.repeat(sizes), bins, levels.repeat(sizes)), undo)
        else:  # No two histograms meet, so the bins stay as they are.
            our_sizes, our_levels = np.zeros((2, self.n_cells), np.int64)
            our_sizes[targets], our_levels[targets] = sizes, levels
            undo.keep_attribute(self, "_contents")
            self._contents = _Contents(Histograms(starts_of_sizes(our_sizes), bins, our_levels))

    def _wait(self, part: _Words | _Scores | _Bins, undo: Undo) -> None:
        undo.keep_attribute(self, "_contents")
        histograms, waiting, n_bytes = self._contents
        room = self._room()
        n_bytes += max(sum(array.nbytes for array in part), room // _MAX_PARTS)
        self._contents = _Contents(histograms, (*waiting, part), n_bytes)
        if n_bytes >= room:
            self.histograms()

    def _room(self) -> int:
        """Return how many bytes may wait."""
        histograms = self._contents.histograms
        when_full = _BIN_BYTES * self.n_cells * min(self.max_bins, 2**16)
        room = max(min(2 * when_full, _MAX_WAITING_BYTES), _MIN_WAITING_BYTES)
        return max(room, histograms.bins.nbytes // 2 + histograms.starts.nbytes)

    def histograms(self) -> Histograms:
        """Bin all that waits, and return the histograms."""
        histograms, waiting, _ = self._contents
        if not waiting:
            return histograms
        words = [part.words for part in waiting if isinstance(part, _Words)]
        scores = [part for part in waiting if isinstance(part, _Scores)]
        bins = [part for part in waiting if isinstance(part, _Bins)]
        for word_type in dict.fromkeys(matrix.dtype for matrix in words):
            histograms = self._with_words(histograms, [m for m in words if m.dtype == word_type])
        if scores:
            histograms = self._with_scores(histograms, scores)
        if bins:
            histograms = self._with_bins(histograms, bins)
        self._contents = _Contents(histograms)
        return histograms

    def _with_words(self, held: Histograms, matrices: list[Array]) -> Histograms:
        """Sort each cell's words by themselves, and bin them in one pass."""
        n_scores = sum(matrix.shape[1] for matrix in matrices)
        if self._is_worth_looking_up(held, n_scores, matrices[0].itemsize):
            held, others = _with_words_of_known_bins(held, np.concatenate(matrices, axis=1)[0])
            if not len(others):
                return held
            matrices, n_scores = [others[None]], len(others)
        bins = np.empty((self.n_cells * min(n_scores, self.max_bins), 4))
        starts, levels = [0], held.levels.tolist()
        n_at_once = max(_SCORES_AT_ONCE // n_scores, 1)
        for first in range(0, self.n_cells, n_at_once):
            block = np.concatenate([rows[first : first + n_at_once] for rows in matrices], axis=1)
            block.sort()
            for cell, words in enumerate(block, first):
                n_bins, levels[cell] = bin_sorted_words.run(
                    words, levels[cell], self.max_bins, bins[starts[-1] :]
                )
                starts.append(starts[-1] + n_bins)
        bins.resize((starts[-1], 4), refcheck=False)
        added = Histograms(np.array(starts), bins, np.array(levels))
        return self._merged(held, added) if len(held.bins) else added

    def _is_worth_looking_up(self, held: Histograms, n_scores: int, word_bytes: int) -> bool:
        """Return whether finding the scores' bins is quicker than sorting them.

        Once a histogram has merged bins, nearly every score falls into one that it has.
        """
        is_settled = self.n_cells == 1 and held.levels[0] > 0 and n_scores >= 2 * len(held.bins) > 0
        return bool(is_settled and word_bytes == 8 and backend.name == "numba")

    def _with_scores(self, held: Histograms, parts: list[_Scores]) -> Histograms:
        cells, scores, signed_weights = map(np.concatenate, zip(*parts, strict=True))
        order = order_by_cell_and_score(cells, scores, self.n_cells)
        starts = self._starts_of(cells) if self.n_cells > 1 else np.array([0, len(scores)])
        starts, bins = bin_ordered_scores.run(scores, signed_weights, order, starts, held.levels)
        return self._merged(held, Histograms(starts, bins, held.levels.copy()))

    def _with_bins(self, held: Histograms, parts: list[_Bins]) -> Histograms:
        cells, bins, their_levels = map(np.concatenate, zip(*parts, strict=True))
        levels = held.levels.copy()
        np.maximum.at(levels, cells, their_levels)
        bins = bins.take(order_by_cell_and_score(cells, bins[:, LOW], self.n_cells), axis=0)
        return self._merged(held, Histograms(self._starts_of(cells), bins, levels))

    def _starts_of(self, cells: Ints) -> Ints:
        return starts_of_sizes(np.bincount(cells, minlength=self.n_cells))

    def _merged(self, held: Histograms, added: Histograms) -> Histograms:
        """Merge in bins whose levels are no lower than those held. It may raise those in place."""
        starts, bins = merge_bins.run(
            held.starts, held.bins, added.starts, added.bins, added.levels, self.max_bins
        )
        return Histograms(starts, bins, added.levels)


def _with_words_of_known_bins(held: Histograms, words: Array) -> tuple[Histograms, Array]:
    """Return one histogram with the words that its bins can take, and the other words."""
    bins = held.bins.copy()
    bins[:, NEGATIVE:] = 0  # Counted apart, so that a fractional weight is rounded only once.
    others = add_to_known_bins.run(words, int(held.levels[0]), bins)
    bins[:, NEGATIVE:] += held.bins[:, NEGATIVE:]
    return held._replace(bins=bins), others
