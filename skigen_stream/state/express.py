"""The lock of a state, and a short cut through it for the commonest small update."""

import threading
from typing import Any

import numpy as np

from ..arrays import Floats
from ..inputs.batch import Batch
from ..inputs.convert import host_view
from ..kernels.checks import all_fit
from .channel import Channel, add_to_all

MAX_EXPRESS_ROWS = 2048
_BUFFER_ROWS = 16384


class ExpressLock:
    """`with` locks the channels and brings them up to date. `take` queues rows without reading.

    Once a stream has a layout, each reader can state ranges within which it refuses nothing. Two
    plain vectors inside them are only copied, and are read later with many others.
    """

    def __init__(self, channels: list[Channel]) -> None:
        self._channels = channels
        self._lock = threading.RLock()
        self._limits: Floats | None = None  # For truth and prediction: lowest, highest, is whole.
        self._buffer: Floats = np.empty((2, 0))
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
        """Queue the batch if it is certain to be accepted, and say whether it was queued."""
        if self._limits is None:
            return False
        if not type(truth) is type(pred) is np.ndarray:
            truth, pred = host_view(truth), host_view(pred)
            if not type(truth) is type(pred) is np.ndarray:
                return False
        if truth.ndim != 1 or truth.shape != pred.shape or not 0 < len(truth) <= MAX_EXPRESS_ROWS:
            return False
        kinds = truth.dtype.kind + pred.dtype.kind
        if kinds.strip("fiub"):
            return False
        with self._lock:
            limits, buffer, start = self._limits, self._buffer, self._n_queued
            stop = start + len(truth)
            buffer[0, start:stop] = truth
            buffer[1, start:stop] = pred
            if limits is None or not all_fit.run(buffer, start, stop, limits):
                return False
            self._n_queued = stop
            if stop > _BUFFER_ROWS - MAX_EXPRESS_ROWS:
                self._read_queued()
        return True

    def open_after(self, batch: Batch) -> None:
        """Allow the short cut, if this batch suggests that the next could use it. Hold the lock."""
        truth, others = batch.y_true, (batch.y_score, batch.sample_weight, batch.mask)
        if type(truth) is not np.ndarray or truth.ndim != 1 or len(truth) > MAX_EXPRESS_ROWS:
            return
        if any(other is not None for other in others):
            return
        ranges = [channel.safe_ranges() for channel in self._channels]
        if None not in ranges:
            each = np.array(ranges, np.float64)
            self._buffer = self._buffer if self._buffer.size else np.empty((2, _BUFFER_ROWS))
            limits = each.max(axis=0)
            limits[:, 1] = each[:, :, 1].min(axis=0)
            self._limits = limits

    def _read_queued(self) -> None:
        if self._n_queued and self._limits is not None:
            truth, pred = (
                values[: self._n_queued].astype(np.int64 if is_whole else np.float64, copy=False)
                for values, is_whole in zip(self._buffer, self._limits[:, 2], strict=True)
            )
            self._n_queued = 0
            add_to_all(self._channels, Batch(truth, pred))
