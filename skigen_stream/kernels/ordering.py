"""An argsort by cell and score that uses NumPy's plain sort, which is several times as fast."""

import numpy as np

from .arrays import Array, Floats, Ints


def order_by_cell_and_score(cells: Ints, scores: Floats, n_cells: int) -> Ints:
    """Return the order that sorts by cell, and then by score. With one cell, `cells` is unused."""
    bits = np.ascontiguousarray(scores).view(np.int64)
    keys = bits
    if bits.min() < 0:  # Negative floats sort as their bits do, once those are flipped.
        keys = bits ^ ((bits >> 63) & (2**63 - 1))
    return _order(cells, (keys - keys.min()).view(np.uint64), n_cells)


def _order(cells: Ints, keys: Array, n_cells: int) -> Ints:
    """Sort 64-bit words, each a cell, as many leading bits of a key as fit, and a position."""
    position_bits, cell_bits = (len(keys) - 1).bit_length(), (n_cells - 1).bit_length()
    key_bits = 64 - cell_bits - position_bits
    bits_in_use = int(np.bitwise_or.reduce(keys))
    n_dropped = max(bits_in_use.bit_length() - key_bits, 0)
    if key_bits < 1:
        return np.lexsort((keys, cells))

    words = keys >> np.uint64(n_dropped)
    if cell_bits:
        words |= cells.view(np.uint64) << np.uint64(key_bits)
    words <<= np.uint64(position_bits)
    words |= np.arange(len(words), dtype=np.uint64)
    words.sort()
    order: Ints = words.view(np.int64) & (2**position_bits - 1)
    if bits_in_use % 2**n_dropped == 0:  # Only zeros were dropped, as from float32 scores.
        return order

    # Words that agree but for their positions are a tie, which the dropped bits must settle.
    is_tied = (words[1:] ^ words[:-1]) < np.uint64(2**position_bits)
    if is_tied.any():
        follows, leads = np.append(False, is_tied), np.append(is_tied, False)
        places = np.flatnonzero(follows | leads)
        tie_numbers = np.cumsum(~follows[places]) - 1
        rows = order[places]
        dropped = keys[rows] & np.uint64(2**n_dropped - 1)
        order[places] = rows[_order(tie_numbers, dropped, int(tie_numbers[-1]) + 1)]
    return order
