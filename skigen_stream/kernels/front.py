"""A copy of one histogram's busy bins that is small enough for the second-level cache.

A place holds a float32 range that lies inside its bin, and two int32 counts. A score in that range
is certainly in that bin and stretches nothing, so it is only counted.
"""

import numpy as np

from .arrays import Array, Floats, Ints
from .backend import Kernel
from .bins import HIGH, LOW, NEGATIVE, bin_keys

N_PLACES = 2**16


class Front:
    def __init__(self, level: int, places: Array, owners: Array) -> None:
        self._level, self.places, self._owners = level, places, owners

    @classmethod
    def of(cls, bins: Floats, level: int) -> "Front":
        front = cls(level, np.zeros((N_PLACES, 4), np.float32), np.full(N_PLACES, -1, np.int32))
        front.places[:, LOW] = np.inf
        # A bin of few scores spans little of its width, and would only take a busier one's place.
        front.mirror(bins, np.flatnonzero(bins[:, NEGATIVE] + bins[:, NEGATIVE + 1] >= 4))
        return front

    @property
    def nbytes(self) -> int:
        return self.places.nbytes + self._owners.nbytes

    def copy(self) -> "Front":
        return Front(self._level, self.places.copy(), self._owners.copy())

    def count(self, scores: Floats, sides: Ints) -> Ints:
        """Count the scores that it can, and return the positions of the others."""
        return count_inside.run(self.places, self._level, scores, sides)

    def mirror(self, bins: Floats, rows: Ints) -> None:
        """Copy the ranges of these bins, where their places are their own or free."""
        copy_ranges.run(self.places, self._owners, bins, self._level, rows)

    def add_counts_to(self, bins: Floats) -> None:
        owned = np.flatnonzero(self._owners >= 0)
        counts, first = self.places.view(np.int32).take(owned, axis=0), self._owners[owned] * 4
        for side in (NEGATIVE, NEGATIVE + 1):
            np.add.at(bins.reshape(-1), first + side, counts[:, side].astype(np.float64))


def _places_of(scores: Floats, level: int) -> Ints:
    return bin_keys(scores, np.array([level])) & (N_PLACES - 1)


@Kernel
def count_inside(places: Array, level: int, scores: Floats, sides: Ints) -> Ints:
    first, flat = _places_of(scores, level) * 4, places.reshape(-1)
    inside = (flat.take(first + LOW) <= scores) & (scores <= flat.take(first + HIGH))
    np.add.at(flat.view(np.int32), first + NEGATIVE + sides, inside.astype(np.int32))
    return np.flatnonzero(~inside)


@Kernel
def copy_ranges(places: Array, owners: Array, bins: Floats, level: int, rows: Ints) -> None:
    at = _places_of(bins[rows, LOW], level)
    free = np.flatnonzero(owners[at] < 0)[::-1]  # Backwards, so that the first claim stands.
    owners[at[free]] = rows[free]
    at, rows = at[owners[at] == rows], rows[owners[at] == rows]
    with np.errstate(over="ignore"):
        for field, inwards in ((LOW, np.float32(np.inf)), (HIGH, np.float32(-np.inf))):
            exact = bins[rows, field]
            near = exact.astype(np.float32)
            outside = near < exact if field == LOW else near > exact
            places[at, field] = np.where(outside, np.nextafter(near, inwards), near)
