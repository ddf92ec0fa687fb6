"""PyTorch: merging across ranks, sharding without padding, and updates that never wait."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any, Self, TypeAlias, TypeVar, cast

import attrs

from ..accumulator import Accumulator, blank_copy, from_bytes
from ..errors import led_by, needing_extra
from ..inputs.arguments import named_arguments
from ..intake.deferring import DeferringIntake
from ..intake.tracing import untraced
from ..kernels.arrays import ArrayLike
from ..results.evaluation import Result
from ..results.summary import Scope
from ..saving.settings import checked, whole_number
from ..state.state import State

with needing_extra("torch"):
    import torch
    import torch.distributed as dist
    from torch.utils.data import DistributedSampler, Sampler

__all__ = ["Deferred", "padded_batches", "sync", "unpadded_sampler"]

A = TypeVar("A", bound=Accumulator)
Pair: TypeAlias = tuple[torch.Tensor, torch.Tensor]
Group: TypeAlias = "dist.ProcessGroup | None"


def sync(metric: "A | Deferred", group: Group = None) -> A:
    """Return a new accumulator with the rows of every rank. `metric` is unchanged.

    Call it on all ranks. With NCCL, each rank must have called `torch.cuda.set_device`.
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


def unpadded_sampler(dataset: Sized, group: Group = None) -> Sampler[int]:
    """Return this rank's share of the rows. Unlike `DistributedSampler`, it never repeats one.

    Ranks may get unequal numbers of batches. For a model with collectives, use `padded_batches`.
    """
    return _Rows(dataset, group)


def padded_batches(dataset: Sized, batch_size: int, group: Group = None) -> Iterable[Pair]:
    """Return this rank's `(indices, mask)` pairs: as many on every rank, and all of `batch_size`.

    `mask` is False where an index is padding. Pass it to `update`.
    """
    size = checked("batch_size", batch_size, whole_number(1))
    return _PaddedBatches(_Rows(dataset, group), size)


def _is_distributed() -> bool:
    return dist.is_available() and dist.is_initialized()


class _Rows(DistributedSampler[int]):
    """Yields every n-th row. It finds its rank on use, as the process group may start later.

    Lightning leaves samplers of this base class alone, and still shards its other loaders.
    """

    shuffle = drop_last = False
    seed = epoch = 0

    def __init__(self, dataset: Any, group: Group) -> None:
        self.dataset, self._group = dataset, group

    @property
    def rank(self) -> int:  # type: ignore[override]
        return dist.get_rank(self._group) if _is_distributed() else 0

    @property
    def num_replicas(self) -> int:  # type: ignore[override]
        return dist.get_world_size(self._group) if _is_distributed() else 1

    def rows(self, rank: int) -> range:
        return range(rank, len(cast(Sized, self.dataset)), self.num_replicas)

    def __iter__(self) -> Iterator[int]:
        return iter(self.rows(self.rank))

    def __len__(self) -> int:
        return len(self.rows(self.rank))


@attrs.frozen
class _PaddedBatches:
    _sampler: _Rows
    _size: int

    def __len__(self) -> int:
        return -(-len(self._sampler.rows(0)) // self._size)

    def __iter__(self) -> Iterator[Pair]:
        rows = self._sampler.rows(self._sampler.rank)
        for start in range(0, len(self) * self._size, self._size):
            real = rows[start : start + self._size]
            indices = torch.tensor([*real, *[0] * (self._size - len(real))])
            yield indices, torch.arange(self._size) < len(real)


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
        self._set_private(_metric=plain._with_intake(None), _empty=plain._empty, _intake=intake)

    @untraced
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
        per: ArrayLike = None,
        scale: ArrayLike = None,
    ) -> Self:
        """Queue a batch, and take in those that have arrived meanwhile."""
        self._intake.defer(
            named_arguments(
                y_true, y_pred, y_score, sample_weight, mask, groups, step, units, per, scale
            )
        )
        return self

    def settled(self) -> Any:
        """Wait for every batch, and return the accumulator that holds them."""
        if (refusal := self._intake.take_refusal()) is not None:
            raise refusal
        return self._plain()

    def __getattr__(self, name: str) -> Any:
        """Look up what only the accumulator inside has, such as `bounds`."""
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
    ) -> list[object]:
        return self._metric._arrange(results, scope, flat, named)
