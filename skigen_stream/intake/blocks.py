"""A huge batch goes block by block, which bounds scratch memory, and on several threads."""

import os
import threading
from collections.abc import Callable, Iterator
from functools import partial

from ..inputs.batch import Batch
from ..inputs.containers import element_count
from ..state.channel import Channel
from ..state.state import State
from ..statistics.undo import NO_UNDO

Cut = Callable[[range], Iterator[Batch]]

BLOCK_SAMPLES = 2**17
BLOCK_SCORES = 2**19
WHOLE_BLOCKS = 2  # A batch of no more than this is not cut.

# More threads would pass the limit on scratch memory, and soon the bandwidth of memory too.
MAX_THREADS = 4
MIN_BLOCKS_PER_THREAD = 8


def count_blocks(state: State, batch: Batch, n_samples: int) -> int:
    n_scores = max(element_count(batch.y_pred, "y_pred"), element_count(batch.y_score, "y_score"))
    if n_samples <= WHOLE_BLOCKS * BLOCK_SAMPLES and n_scores <= WHOLE_BLOCKS * BLOCK_SCORES:
        return 1
    parts = [(own.reader, part) for own in state.channels if (part := own.part_of(batch))]
    if len({part.n_rows() for _, part in parts}) != 1 or not all(
        reader.samples_come_first(part) for reader, part in parts
    ):
        return 1
    return min(
        _n_rows(state, batch), max(-(-n_samples // BLOCK_SAMPLES), -(-n_scores // BLOCK_SCORES))
    )


def _n_rows(state: State, batch: Batch) -> int:
    return next((part.n_rows() for own in state.channels if (part := own.part_of(batch))), 0)


def with_blocks_added(state: State, batch: Batch, n_blocks: int) -> State:
    """A new state. Copying the old one once costs less than keeping it for every block's undo."""
    result = state.with_channels([channel.copy() for channel in state.channels])
    cut = partial(batch.blocks, n_blocks=n_blocks, n_rows=_n_rows(state, batch))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    n_threads = min(cores or 1, MAX_THREADS, n_blocks // MIN_BLOCKS_PER_THREAD)
    shared = [channel for channel in result.channels if n_threads > 1 and _suits_threads(channel)]
    if shared:
        _add_on_threads(state.with_channels(shared), cut, n_blocks, n_threads)
    if rest := [channel for channel in result.channels if channel not in shared]:
        _add(state.with_channels(rest), cut, range(n_blocks), threading.Event())
    return result


def _suits_threads(channel: Channel) -> bool:
    return channel.reader.is_thread_safe and not any(n.costly_to_merge for n in channel.needs)


def _add_on_threads(state: State, cut: Cut, n_blocks: int, n_threads: int) -> None:
    from concurrent.futures import ThreadPoolExecutor

    parts = [state, *(state.empty_like() for _ in range(n_threads - 1))]
    edges = [n_blocks * thread // n_threads for thread in range(n_threads + 1)]
    stop = threading.Event()
    with ThreadPoolExecutor(n_threads) as pool:
        try:
            jobs = [
                pool.submit(_add, part, cut, wanted, stop)
                for part, wanted in zip(parts, map(range, edges, edges[1:]), strict=True)
            ]
            for job in jobs:  # In order, so that the earliest rows' error is the one raised.
                job.result()
        finally:
            stop.set()
    for part in parts[1:]:
        state.merge(part, NO_UNDO)


def _add(state: State, cut: Cut, wanted: range, stop: threading.Event) -> None:
    for block in cut(wanted):
        if stop.is_set():
            return
        state.add(block, NO_UNDO, defer_range_check=True)
