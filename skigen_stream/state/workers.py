"""Shares the blocks of one huge update among threads."""

import os
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# More threads would pass the limit on scratch memory, and soon the bandwidth of memory too.
MAX_THREADS = 4
MIN_BLOCKS_PER_THREAD = 8


def map_ranges(work: Callable[[range], T], n_blocks: int, may_share: bool) -> list[T]:
    """Apply `work` to consecutive ranges of the blocks. The earliest range's error is raised."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    n_threads = min(cores or 1, MAX_THREADS, n_blocks // MIN_BLOCKS_PER_THREAD)
    if n_threads < 2 or not may_share:
        return [work(range(n_blocks))]
    from concurrent.futures import ThreadPoolExecutor

    edges = [n_blocks * thread // n_threads for thread in range(n_threads + 1)]
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, map(range, edges, edges[1:])))
