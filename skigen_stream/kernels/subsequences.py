"""Finds which tokens make up a longest common subsequence, where its length is not enough."""

from collections.abc import Sequence

# Only one column of the table is kept for each stretch of this many, to bound the memory.
_STRETCH = 1024


def positions_in_common(reference: Sequence[str], others: Sequence[Sequence[str]]) -> set[int]:
    """Return the reference's positions that are in its longest common subsequence with any other.

    Among several of one length, it takes the one that rouge-score does.
    """
    places: dict[str, int] = {}  # For each token, a bit for each position that has it.
    for position, token in enumerate(reference):
        places[token] = places.get(token, 0) | 1 << position
    positions: set[int] = set()
    for other in others:
        positions.update(_trace_back(reference, other, places))
    return positions


def _trace_back(
    reference: Sequence[str], other: Sequence[str], places: dict[str, int]
) -> list[int]:
    all_ones = (1 << len(reference)) - 1
    stretches = [other[start : start + _STRETCH] for start in range(0, len(other), _STRETCH)]
    first_columns = [all_ones]
    for stretch in stretches[:-1]:
        first_columns.append(_columns(first_columns[-1], stretch, places, all_ones)[-1])

    positions: list[int] = []
    n_left = len(reference)
    for stretch, first in zip(reversed(stretches), reversed(first_columns), strict=False):
        columns = _columns(first, stretch, places, all_ones)
        for token, column in zip(reversed(stretch), reversed(columns), strict=True):
            # Go up the column to the nearest match, or to where the subsequence would get shorter.
            stops = (places.get(token, 0) | ~column) & ((1 << n_left) - 1)
            n_left = stops.bit_length()
            if not n_left:
                return positions
            if reference[n_left - 1] == token:
                n_left -= 1
                positions.append(n_left)
    return positions


def _columns(
    column: int, tokens: Sequence[str], places: dict[str, int], all_ones: int
) -> list[int]:
    """Return the table's column after each token. A bit is 0 where the length grows by one."""
    columns = []
    for token in tokens:
        matched = column & places.get(token, 0)
        column = ((column + matched) | (column - matched)) & all_ones
        columns.append(column)
    return columns
