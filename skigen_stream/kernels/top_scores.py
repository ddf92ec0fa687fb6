"""The best distinct scores of many lists.

An entry is a row: a score, and then amounts that add up over the items with that score. List i
owns rows `starts[i]:starts[i + 1]`, from its highest score down.
"""

import numpy as np

from .arrays import Floats, Ints
from .backend import Kernel
from .runs import run_starts, sorted_runs


@Kernel
def merge_top(
    starts: Ints, entries: Floats, lists: Ints, extra: Floats, k: int
) -> tuple[Ints, Floats]:
    """Merge in unordered `extra` entries, and keep the `k` best of each list."""
    n_lists = len(starts) - 1
    owners = np.concatenate([np.repeat(np.arange(n_lists), np.diff(starts)), lists])
    entries = np.concatenate([entries, extra])
    order = np.argsort(-entries[:, 0])
    order = order[sorted_runs(owners[order], n_lists)[0]]
    owners, entries = owners[order], entries.take(order, axis=0)
    firsts = run_starts(owners, entries[:, 0])[:-1]
    owners, joined = owners[firsts], np.add.reduceat(entries, firsts)
    joined[:, 0] = entries[firsts, 0]
    list_starts = np.searchsorted(owners, np.arange(n_lists))
    is_kept = np.arange(len(owners)) - list_starts[owners] < k
    return np.searchsorted(owners[is_kept], np.arange(n_lists + 1)), joined[is_kept]
