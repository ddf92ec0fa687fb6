"""The lock of a state, and a short cut through it for the commonest update."""

import threading
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..inputs.batch import MAX_WHOLE_SAMPLES, Batch
from ..inputs.convert import host_view
from ..inputs.reader import Range
from ..kernels.checks import all_below, all_fit, all_within
from .channel import Channel

_ARRAY = np.ndarray
MAX_QUEUED_BATCH = 2048
_BUFFER_ROWS = 16384


class ExpressLock:
    """`with` locks the channels and brings them up to date. `take` is the short cut.

    Once a stream has a layout, each reader can state ranges within which it refuses nothing. Two
    plain vectors inside them need no other check. Short ones are read later, with others.
    """

    def __init__(self, channels: list[Channel]) -> None:
        self._channels = channels
        self._lock = threading.RLock()
        self._ranges: list[Range] = []
        self._limits: dict[str, Floats] | None = None  # None while the short cut is closed.
        self._buffer: Floats = np.empty(0)
        self._truth = self._pred = self._buffer
        self._n_queued = 0

    def __enter__(self) -> None:
        self._lock.acquire()
        try:
            self._read_queued()
            self._limits = None  # The holder may change what is safe.
        except BaseException:
            self._lock.release()
            raise

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def take(self, truth: Any, pred: Any) -> bool:
        """Take the batch if it is certain to be accepted, and say whether it was taken."""
        if self._limits is None:
            return False
        if not type(truth) is type(pred) is _ARRAY:
            truth, pred = host_view(truth), host_view(pred)
            if not type(truth) is type(pred) is _ARRAY:
                return False
        if not truth.ndim == pred.ndim == 1 or not 0 < (size := len(truth)) == len(pred):
            return False
        with self._lock:
            limits = (
                None
                if self._limits is None
                else self._limits.get(truth.dtype.kind + pred.dtype.kind)
            )
            if limits is None:
                return False
            if size > MAX_QUEUED_BATCH:
                return size <= MAX_WHOLE_SAMPLES and self._take_at_once(truth, pred)
            start = self._n_queued
            self._truth[start : start + size] = truth
            self._pred[start : start + size] = pred
            if not all_fit.run(self._buffer, start, start + size, limits):
                return False
            self._n_queued = start + size
            if self._n_queued > _BUFFER_ROWS - MAX_QUEUED_BATCH:
                self._read_queued()
        return True

    def open_after(self, batch: Batch) -> None:
        """Allow the short cut, if this batch suggests that the next could use it. Hold the lock."""
        if (
            type(batch.y_true) is not _ARRAY
            or not batch.y_score is batch.sample_weight is batch.mask is None
        ):
            return
        ranges = [own for channel in self._channels if (own := channel.safe_ranges()) is not None]
        if len(ranges) < len(self._channels):
            return
        if not self._buffer.size:
            self._buffer = np.empty((2, _BUFFER_ROWS))
            self._truth, self._pred = self._buffer[0], self._buffer[1]
        self._ranges, self._limits = _common_limits(tuple(ranges))

    def _take_at_once(self, truth: Array, pred: Array) -> bool:
        channel, (of_truth, of_pred) = self._channels[0], self._ranges
        if len(self._channels) > 1 or not channel.passes_through():
            return False
        if (of_truth.is_whole and truth.dtype.kind == "f") or (
            of_pred.is_whole and pred.dtype.kind == "f"
        ):
            return False
        truth, pred = _widened(truth, of_truth), _widened(pred, of_pred)
        if of_truth == of_pred and channel.add_if_within(truth, pred, of_truth.highest):
            return True
        if is_safe := _is_within(truth, of_truth) and _is_within(pred, of_pred):
            channel.add_as_they_are(truth, pred)
        return is_safe

    def _read_queued(self) -> None:
        if not self._n_queued:
            return
        truth, pred = (
            _widened(values[: self._n_queued], own)
            for values, own in zip((self._truth, self._pred), self._ranges, strict=True)
        )
        self._n_queued = 0
        for channel in self._channels:
            if channel.passes_through():
                channel.add_as_they_are(truth, pred)
            else:
                channel.add(*channel.read(Batch(truth, pred)))


def _widened(values: Array, safe: Range) -> Array:
    return np.ascontiguousarray(values, np.int64 if safe.is_whole else np.float64)


def _is_within(values: Array, safe: Range) -> bool:
    """A reader that passes rows through takes codes from 0 up, or numbers of either sign."""
    if safe.is_whole:
        return all_below.run(values, int(safe.highest) + 1)
    return all_within.run(values, safe.highest)


@lru_cache(maxsize=64)
def _common_limits(
    ranges: tuple[tuple[Range, Range], ...],
) -> tuple[list[Range], dict[str, Floats]]:
    """What is safe for all; and that as `all_fit` takes it, for each pair of NumPy's kinds."""
    common = [
        Range(max(r.lowest for r in own), min(r.highest for r in own), any(r.is_whole for r in own))
        for own in zip(*ranges, strict=True)
    ]
    return common, {
        "".join(kinds): np.array(
            [
                (r.lowest, r.highest, r.is_whole and kind == "f")
                for r, kind in zip(common, kinds, strict=True)
            ],
            np.float64,
        )
        for kinds in product("fiub", repeat=2)
    }
