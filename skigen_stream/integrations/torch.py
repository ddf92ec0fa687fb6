"""PyTorch: merging across ranks, sharding without padding, and updates that never wait."""

from collections.abc import Iterator, Sized
from typing import Any, Self, TypeVar

from ..accumulator import Accumulator, blank_copy, from_bytes
from ..errors import led_by, needing_extra
from ..intake.deferring import DeferringIntake
from ..kernels.arrays import ArrayLike
from ..results.evaluation import Result
from ..results.summary import Scope
from ..state.state import State

with needing_extra("torch"):
    import torch.distributed as dist
    from torch.utils.data import Sampler

__all__ = ["Deferred", "sync", "unpadded_sampler"]

A = TypeVar("A", bound=Accumulator)


def sync(metric: "A | Deferred", group: Any = None) -> A:
    """A new accumulator with the rows of every rank. Call it on all ranks; `metric` is unchanged.

    With NCCL, each rank must have called `torch.cuda.set_device`.
    """
    refusal = metric._intake.take_refusal() if isinstance(metric, Deferred) else None
    local: Any = metric._plain()
    if not _is_distributed():
        gathered = [(local.to_bytes(), refusal)]
    else:
        gathered = [(b"", None)] * dist.get_world_size(group)
        # A refusal travels too: raising on one rank alone would leave the others waiting.
        dist.all_gather_object(gathered, (local.to_bytes(), refusal), group)
    total: A = blank_copy(local)
    for rank, (state, error) in enumerate(gathered):
        if error is not None:
            raise led_by(f"On rank {rank}:", error) if _is_distributed() else error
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


class Deferred(Accumulator):
    """A copy of `metric` whose `update` never waits for the GPU.

    Everything else that an accumulator has waits first. A bad batch is left out whole, and raises
    `InputError` once, at the next such call.
    """

    _intake: DeferringIntake

    def __init__(self, metric: Accumulator) -> None:
        self._metric: Accumulator
        plain = blank_copy(metric)._plain()
        intake = self._new_intake(metric._intake.read(State.copy))
        vars(self).update(_metric=plain._with_intake(None), _empty=plain._empty, _intake=intake)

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
        self._intake.defer((y_true, y_pred, y_score, sample_weight, mask, groups, step, units))
        return self

    def settled(self) -> Any:
        """Wait for every batch, and return the accumulator that holds them."""
        if (refusal := self._intake.take_refusal()) is not None:
            raise refusal
        return self._plain()

    def __getattr__(self, name: str) -> Any:
        """What only the accumulator inside has, such as `bounds`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._plain(), name)

    def __getitem__(self, key: Any) -> Any:
        return self.settled()[key]

    def __iter__(self) -> Iterator[Any]:
        yield from self.settled()

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred, (self.settled(),)

    def __repr__(self) -> str:
        return f"Deferred({self._metric!r})"

    @property
    def _key(self) -> str | None:
        return self._metric._key

    def _plain(self) -> Accumulator:
        return self._metric._with_intake(self._intake)

    def _new_intake(self, state: State) -> DeferringIntake:
        return DeferringIntake(state)

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[Any]:
        return self._metric._arrange(results, scope, flat, named)
