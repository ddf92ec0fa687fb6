"""A huge batch goes block by block, which bounds scratch memory, and on several threads."""

import math
import os
import threading
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..inputs.arguments import count_values
from ..inputs.batch import Batch
from ..inputs.parts import part_of
from ..state.channel import Channel
from ..state.state import State
from ..statistics.undo import NO_UNDO

BLOCK_SAMPLES = 2**17
BLOCK_SCORES = 2**19
WHOLE_BLOCKS = 2  # A batch of no more blocks than this is not cut.

# More threads would pass the limit on scratch memory, and soon the bandwidth of memory too.
MAX_THREADS = 4
MIN_BLOCKS_PER_THREAD = 8


class Blocks(NamedTuple):
    """A batch, and how it is cut along its first axis."""

    batch: Batch
    n_rows: int
    n_blocks: int

    def block(self, number: int) -> Batch:
        start = self.n_rows * number // self.n_blocks
        stop = self.n_rows * (number + 1) // self.n_blocks
        return self.batch.block(start, stop, self.n_rows)


def cut_into_blocks(state: State, batch: Batch, n_samples: int) -> Blocks | None:
    """Return how to cut the batch, or None if it is small, or if the readers need it whole."""
    arguments = batch.arguments
    n_scores = count_values(arguments.get("y_pred"))
    if "y_score" in arguments:
        n_scores = max(n_scores, count_values(arguments["y_score"]))
    if n_samples <= WHOLE_BLOCKS * BLOCK_SAMPLES and n_scores <= WHOLE_BLOCKS * BLOCK_SCORES:
        return None
    lengths = set()
    for channel in state.channels:
        part = part_of(batch, channel.axes.sources)
        if part is not None:
            if not channel.reader.samples_come_first(part):
                return None
            lengths.add(part.n_rows())
    if len(lengths) != 1:  # Heads may have unequal numbers of rows.
        return None
    (n_rows,) = lengths
    count = min(n_rows, math.ceil(max(n_samples / BLOCK_SAMPLES, n_scores / BLOCK_SCORES)))
    return Blocks(batch, n_rows, count) if count > 1 else None


def with_blocks_added(state: State, blocks: Blocks) -> State:
    """Return a new state. Copying the old one once costs less than an undo for every block."""
    result = state.with_channels([channel.copy() for channel in state.channels])
    n_threads = min(_count_cores(), MAX_THREADS, blocks.n_blocks // MIN_BLOCKS_PER_THREAD)
    threaded = [channel for channel in result.channels if n_threads > 1 and _suits_threads(channel)]
    others = [channel for channel in result.channels if channel not in threaded]
    if threaded:
        _add_on_threads(state.with_channels(threaded), blocks, n_threads)
    if others:
        _add(state.with_channels(others), blocks, range(blocks.n_blocks), threading.Event())
    result.align_windows(NO_UNDO)
    return result


def _count_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _suits_threads(channel: Channel) -> bool:
    if channel.axes.window is not None:  # Which rows are late depends on their order.
        return False
    formula = channel.plan.formula
    if formula is not None and not formula.is_thread_safe:
        return False
    return not any(need.costly_to_merge for need in channel.needs)


def _add_on_threads(state: State, blocks: Blocks, n_threads: int) -> None:
    """Give each thread a run of blocks and a state of its own, and merge those into the first."""
    from concurrent.futures import ThreadPoolExecutor

    states = [state, *(state.empty_like() for _ in range(n_threads - 1))]
    edges = [blocks.n_blocks * thread // n_threads for thread in range(n_threads + 1)]
    stop = threading.Event()
    with ThreadPoolExecutor(n_threads) as pool:
        try:
            jobs = [
                pool.submit(_add, threads_state, blocks, range(first, end), stop)
                for threads_state, (first, end) in zip(states, pairwise(edges), strict=True)
            ]
            for job in jobs:  # In order, so that the earliest rows' error is the one raised.
                job.result()
        finally:
            stop.set()
    for threads_state in states[1:]:
        state.merge(threads_state, NO_UNDO)


def _add(state: State, blocks: Blocks, numbers: Sequence[int], stop: threading.Event) -> None:
    for number in numbers:
        if stop.is_set():
            return
        state.add(blocks.block(number), NO_UNDO, defer_range_check=True)
