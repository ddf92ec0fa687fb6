"""Tables of detections as saved arrays, and back. docs/reference/saved-state.md describes them."""

import numpy as np

from ..errors import require_intact
from ..kernels.arrays import Array, Floats
from ..kernels.bins import MAX_LEVEL, parting_levels
from ..kernels.runs import cells_of_runs, starts_of_sizes
from .base import ReadArray
from .match_store import N_SIZES, MatchBins, MatchTables

# The type of a saved weight, by its number of bytes.
_TYPES = {1: "u1", 2: "<u2", 4: "<u4", 8: "<f8"}

# With so few bins, nearly all come to hold matches, and more than a byte's worth. They are saved
# that way once they are full, so that the size of a checkpoint is known early.
_FEW_BINS = 1024


def tables_to_arrays(tables: MatchTables, n_cells: int, max_bins: int) -> dict[str, Array]:
    """Return the arrays for the first cells, which have all the bins."""
    bins, starts, levels = tables
    is_coarse, has_few_bins = levels[bins.cells] > 0, max_bins <= _FEW_BINS
    min_bytes = 2 if has_few_bins else 1
    has_row = is_coarse & has_few_bins
    has_row[bins.matched_bins] = True
    packed = _packed(bins.matched, min_bytes)
    matched = np.zeros((np.count_nonzero(has_row), *packed.shape[1:]), np.uint8)
    matched[(has_row.cumsum() - 1)[bins.matched_bins]] = packed
    return {
        "levels": levels[:n_cells],
        "sizes": np.diff(starts[: n_cells + 1]),
        "lowest": bins.lowest,
        "highest": bins.highest[is_coarse],
        "unmatched": _packed(bins.unmatched, min_bytes),
        "has_row": has_row.astype(np.uint8),
        "matched": matched,
    }


def read_tables(read: ReadArray, n_cells: int, n_thresholds: int, max_bins: int) -> MatchTables:
    """Return the saved tables, or raise `StateError` if no stream could have made them."""
    levels, sizes = read("levels", np.int64, (n_cells,)), read("sizes", np.int64, (n_cells,))
    lowest = read("lowest", np.float64, (None,))
    require_intact(
        ((levels >= 0) & (levels <= MAX_LEVEL)).all()
        and ((sizes >= 0) & (sizes <= min(max_bins, len(lowest)))).all()
        and sizes.sum() == len(lowest),
        "its tables of detections have impossible sizes",
    )
    starts = starts_of_sizes(sizes)
    cells, highest = cells_of_runs(starts), lowest.copy()
    is_coarse = levels[cells] > 0
    highest[is_coarse] = read("highest", np.float64, (int(is_coarse.sum()),))
    has_row = read("has_row", np.uint8, lowest.shape)
    matched_bins = np.flatnonzero(has_row)
    unmatched = _unpacked(read("unmatched", np.uint8, (len(lowest), N_SIZES, None)))
    shape = len(matched_bins), 2 * N_SIZES * n_thresholds, None
    matched = _unpacked(read("matched", np.uint8, shape))

    ends = np.column_stack([lowest, highest]).ravel()  # Each bin's two, and then the next bin's.
    require_intact(np.isfinite(ends).all(), "its detections have impossible scores")
    is_apart = parting_levels(ends) >= levels[cells].repeat(2)[1:]
    is_ascending = ends[1:] >= ends[:-1]
    is_one_bin = is_ascending[::2] & ~is_apart[::2]
    is_below_next = (is_ascending[1::2] & is_apart[1::2]) | (cells[1:] != cells[:-1])
    require_intact(
        is_one_bin.all() and is_below_next.all() and (has_row <= 1).all(),
        "its tables of detections have impossible bins",
    )
    bins = MatchBins(cells, lowest, highest, unmatched, matched_bins, matched)
    return MatchTables(bins, starts, levels)


def require_weights(weights: Floats) -> Floats:
    """Return saved weights, if all are finite and none is negative."""
    is_sound = 0 <= weights.min(initial=0) <= weights.max(initial=0) < np.inf
    require_intact(is_sound, "its boxes have impossible weights")
    return weights


def _packed(weights: Floats, min_bytes: int) -> Array:
    """Return each weight's bytes along a new last axis, in the narrowest type that holds all."""
    largest = weights.max(initial=0)
    n_bytes = next((n for n in (1, 2, 4) if n >= min_bytes and largest < 256**n), 8)
    narrow = weights.astype(_TYPES[n_bytes])
    if not np.array_equal(narrow, weights):
        narrow = weights.astype(_TYPES[8])
    return narrow.view(np.uint8).reshape(*weights.shape, narrow.itemsize)


def _unpacked(packed: Array) -> Floats:
    require_intact(packed.shape[-1] in _TYPES, "its boxes have weights of an unknown type")
    narrow = np.ascontiguousarray(packed).view(_TYPES[packed.shape[-1]])
    return require_weights(narrow[..., 0].astype(np.float64))
