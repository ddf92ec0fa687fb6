"""PyTorch: merging across ranks, sharding without padding, and updates that never wait."""

import threading
from collections import deque
from collections.abc import Iterator, Sized
from typing import Any, Self, TypeVar

from ..accumulator import Accumulator, blank_copy, from_bytes
from ..arrays import ArrayLike
from ..errors import InputError
from ..extras import needing_extra
from ..inputs.batch import Batch

with needing_extra("torch"):
    import torch.distributed as dist
    from torch.utils.data import Sampler

    from ..device.shipment import Shipment

__all__ = ["Deferred", "sync", "unpadded_sampler"]

A = TypeVar("A", bound=Accumulator)


def sync(metric: "A | Deferred", group: Any = None) -> A:
    """A new accumulator with the rows of every rank. Call it on all ranks; `metric` is unchanged.

    With NCCL, each rank must have called `torch.cuda.set_device`.
    """
    refusal: InputError | None = None
    if isinstance(metric, Deferred):
        local, refusal = metric._drained(), metric._take_refusal()
    else:
        local = metric
    if not _is_distributed():
        gathered = [(local.to_bytes(), refusal)]
    else:
        gathered = [(b"", None)] * dist.get_world_size(group)
        # A refusal travels too: raising on one rank alone would leave the others waiting.
        dist.all_gather_object(gathered, (local.to_bytes(), refusal), group)
    total: A = blank_copy(local)
    for rank, (state, error) in enumerate(gathered):
        if error is not None:
            raise InputError(f"On rank {rank}: {error}" if _is_distributed() else str(error))
        total.merge(from_bytes(state))
    return total


def unpadded_sampler(dataset: Sized, group: Any = None) -> Sampler[int]:
    """This rank's share of the rows. Unlike `DistributedSampler`, it never repeats one.

    Ranks may so get unequal numbers of batches: use no collective inside the evaluation loop.
    """
    if not _is_distributed():
        return _Rows(range(len(dataset)))
    return _Rows(range(dist.get_rank(group), len(dataset), dist.get_world_size(group)))


def _is_distributed() -> bool:
    return dist.is_available() and dist.is_initialized()


class _Rows(Sampler[int]):
    def __init__(self, rows: range) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


class Deferred:
    """A copy of `metric` whose `update` never waits for the GPU.

    Everything else that an accumulator has waits first. A bad batch is left out whole, and raises
    `InputError` once, at the next such call.
    """

    def __init__(self, metric: Accumulator) -> None:
        self._metric: Any = blank_copy(metric).merge(metric)
        self._lock = threading.RLock()
        self._on_the_way: deque[tuple[int, Shipment]] = deque()
        self._n_batches = self._n_refused = 0
        self._first_refusal = ""

    def update(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike = None,
        *,
        y_score: ArrayLike = None,
        sample_weight: ArrayLike = None,
        mask: ArrayLike = None,
        groups: ArrayLike = None,
        step: ArrayLike = None,
        units: ArrayLike = None,
    ) -> Self:
        """Queue a batch, and take in those that have arrived meanwhile."""
        batch = Batch(y_true, y_pred, y_score, sample_weight, mask, groups, step, units)
        with self._lock:
            self._on_the_way.append((self._n_batches, Shipment(self._metric._state, batch, True)))
            self._n_batches += 1
            while self._on_the_way and self._on_the_way[0][1].has_arrived():
                self._deliver_next()
        return self

    def settled(self) -> Any:
        """Wait for every batch, and return the accumulator that holds them."""
        metric = self._drained()
        if (refusal := self._take_refusal()) is not None:
            raise refusal
        return metric

    def merge(self, other: "Accumulator | Deferred") -> Self:
        self.settled().merge(other.settled() if isinstance(other, Deferred) else other)
        return self

    def reset(self) -> Self:
        """Forget all rows, and count batches from 0 again."""
        with self._lock:
            self.settled().reset()
            self._n_batches = 0
        return self

    def copy(self) -> "Deferred":
        return Deferred(self.settled())

    def load_state_dict(self, state_dict: dict[str, Any]) -> Self:
        self.settled().load_state_dict(state_dict)
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not callable(getattr(type(self._metric), name, None)):
            return getattr(self.settled(), name)
        return lambda *args, **kwargs: getattr(self.settled(), name)(*args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self.settled()[key]

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred, (self.settled(),)

    def _drained(self) -> Any:
        with self._lock:
            while self._on_the_way:
                self._deliver_next()
        return self._metric

    def _deliver_next(self) -> None:
        number, shipment = self._on_the_way.popleft()
        try:
            shipment.deliver(self._metric._state)
        except InputError as error:
            self._n_refused += 1
            self._first_refusal = (
                self._first_refusal or f"Batch {number} (counting from 0) was left out: {error}"
            )

    def _take_refusal(self) -> InputError | None:
        with self._lock:
            message, others = self._first_refusal, self._n_refused - 1
            self._first_refusal, self._n_refused = "", 0
        return (
            InputError(message + f" So were {others} later ones." * (others > 0))
            if message
            else None
        )
