"""torchmetrics: any accumulator as a `torchmetrics.Metric`, for `self.log` and collections."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..accumulator import Accumulator, blank_copy, from_bytes
from ..composition.averaged import Averaged
from ..errors import InputError, needing_extra, warn
from ..inputs.arguments import ARGUMENTS
from ..intake.tracing import untraced
from ..kernels.arrays import ArrayLike
from ..metrics.base import Metric

with needing_extra("torchmetrics"):
    import torch
    import torch.distributed as dist
    import torchmetrics

from .torch import sync

__all__ = ["as_metric"]

# One batch may serve a whole collection, of which only some members read these.
_READ_BY_SOME = ("groups", "step", "units", "per", "scale")


def as_metric(metric: Accumulator) -> torchmetrics.Metric:
    """Return an empty `torchmetrics.Metric` with the settings of a metric, set or wrapper.

    It takes `(preds, target)`, in that order, and any keywords of `update`. A number or an array
    comes back as a tensor, and the value of a set or a wrapper as a flat dict of tensors.
    `compute()` merges all ranks, so call it on all. `.accumulator` has this rank's rows.
    """
    return StreamingMetric(metric)


class StreamingMetric(torchmetrics.Metric):
    """A `torchmetrics.Metric` that hands each batch to an accumulator.

    It declares no state with `add_state`, so a collection never takes two of them for equal.
    """

    is_differentiable = False

    def __init__(self, metric: Accumulator) -> None:
        super().__init__()
        self.accumulator = blank_copy(metric)
        self._unsynced: Accumulator | None = None  # This rank's rows, from `sync` to `unsync`.
        self._is_persistent = False
        # The base class refuses to set this on an instance.
        vars(self)["higher_is_better"] = getattr(metric._plain(), "higher_is_better", None)

    def update(self, preds: ArrayLike, target: ArrayLike = None, **keywords: ArrayLike) -> None:
        """Add a batch. A metric of one input, such as `Mean`, takes it as `preds`."""
        self._refuse_if_synced()
        self.accumulator.update(**_arguments(preds, target, keywords))

    @untraced
    def forward(self, preds: ArrayLike, target: ArrayLike = None, **keywords: ArrayLike) -> Any:
        """Add a batch, and return the value of that batch alone, on this rank."""
        self._refuse_if_synced()
        batch = self.accumulator._intake.update_apart(_arguments(preds, target, keywords))
        self._update_count += 1
        self._forward_cache = self._value_of(self.accumulator._plain()._holding(batch))
        return self._forward_cache

    @untraced
    def compute(self) -> Any:
        """Return the value of all rows of all ranks."""
        if self.sync_on_compute and not self._is_synced and self.distributed_available_fn():
            return self._value_of(sync(self.accumulator, self.process_group))
        return self._value_of(self.accumulator)

    def reset(self) -> None:
        """Forget all rows."""
        self.unsync(self._is_synced)
        super().reset()
        self.accumulator.reset()

    def merge_state(self, incoming_state: Any) -> None:
        """Add the rows of another metric from `as_metric`, with the same settings."""
        self.accumulator.merge(getattr(incoming_state, "accumulator", incoming_state))

    def unsync(self, should_unsync: bool = True) -> None:
        """Go back to this rank's own rows, after `sync`."""
        super().unsync(should_unsync)
        if should_unsync and self._unsynced is not None:
            self.accumulator, self._unsynced = self._unsynced, None

    def persistent(self, mode: bool = False) -> None:
        """Say whether `state_dict` has the rows. At first it does not, as in torchmetrics."""
        self._is_persistent = mode

    def __repr__(self) -> str:
        return f"as_metric({self.accumulator!r})"

    def _wrap_compute(self, compute: Callable[..., Any]) -> Callable[..., Any]:
        """Leave out the cache: a rank without new rows would answer from it, and others wait."""
        return compute

    def _sync_dist(self, dist_sync_fn: Any = None, process_group: Any = None) -> None:
        total: Accumulator = sync(self.accumulator, process_group or self.process_group)
        self._unsynced, self.accumulator = self.accumulator, total

    def _refuse_if_synced(self) -> None:
        if self._is_synced:
            raise InputError("The metric is synced, so this batch would be lost. Call unsync().")

    def _filter_kwargs(self, **keywords: Any) -> dict[str, Any]:
        """Return those of a collection's keywords that are meant for this member."""
        unread = {name for name in _READ_BY_SOME if not self.accumulator._empty.uses(name)}
        names = {"preds", "target", *ARGUMENTS} - unread
        return {name: value for name, value in keywords.items() if name in names}

    def _value_of(self, accumulator: Accumulator) -> Any:
        """Return a tensor, a curve of tensors, or a flat dict of tensors."""
        if isinstance(accumulator._plain(), Metric | Averaged):
            value = accumulator.compute()
            if isinstance(value, float | int | np.ndarray):
                return self._tensor(value)
            if isinstance(value, tuple) and any(isinstance(part, np.ndarray) for part in value):
                return value._make(map(self._tensor, value))  # type: ignore[attr-defined]
        return {key: self._tensor(number) for key, number in accumulator.compute_flat().items()}

    def _tensor(self, value: Any) -> Any:
        """Return numbers as a tensor on our device, and anything else, such as labels, as it is."""
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            return value
        if array.dtype == np.float64 and self.device.type == "mps":  # It has no float64.
            array = array.astype(np.float32)
        return torch.from_numpy(array.copy()).to(self.device)

    def _rank_and_size(self) -> tuple[int, int]:
        if not self.distributed_available_fn():
            return 0, 1
        return dist.get_rank(self.process_group), dist.get_world_size(self.process_group)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        """Save the rows at hand, and whose they are. Syncing would hang if only one rank saves."""
        if self._is_persistent:
            data = bytearray(self.accumulator.to_bytes())
            destination[prefix + "state"] = torch.frombuffer(data, dtype=torch.uint8)
            owner = (0, 1) if self._is_synced else self._rank_and_size()
            destination[prefix + "rank_and_size"] = torch.tensor(owner)

    def _load_from_state_dict(
        self, state_dict: Any, prefix: str, *others: Any, **keywords: Any
    ) -> None:
        """Load the rows on the rank that saved them only, so that they count once."""
        if prefix + "state" in state_dict:
            saved = from_bytes(state_dict.pop(prefix + "state").cpu().numpy().tobytes())
            saved_rank, saved_size = state_dict.pop(prefix + "rank_and_size").tolist()
            rank, size = self._rank_and_size()
            if saved_size > 1 and saved.n_samples and (saved_rank, saved_size) != (rank, size):
                warn(
                    f"{prefix}state has the rows of rank {saved_rank} of {saved_size} only, so "
                    "the next value lacks the others'. Save inside `with metric.sync_context():`, "
                    "on all ranks."
                )
            self.unsync(self._is_synced)
            kept = saved if rank == saved_rank % size else blank_copy(saved)
            self.accumulator.load_state_dict(kept.state_dict())
        super()._load_from_state_dict(state_dict, prefix, *others, **keywords)


def _arguments(
    preds: ArrayLike, target: ArrayLike, keywords: dict[str, ArrayLike]
) -> dict[str, ArrayLike]:
    """Return a batch under the names that an accumulator has for it."""
    inputs = {"y_true": preds} if target is None else {"y_true": target, "y_pred": preds}
    if unknown := [name for name in keywords if name in inputs or name not in ARGUMENTS]:
        known = [name for name in ARGUMENTS if name not in ("y_true", "y_pred")]
        raise InputError(f"Got {unknown[0]}=. Pass (preds, target), and any of {known}.")
    given = {name: value for name, value in (inputs | keywords).items() if value is not None}
    return {"y_true": None} | given
