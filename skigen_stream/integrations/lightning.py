"""Lightning: a callback that evaluates each epoch."""

from collections.abc import Callable, Mapping, Sequence, Set
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import attrs

from ..accumulator import Accumulator, blank_copy, from_bytes
from ..errors import InputError, needing_extra, warn
from ..inputs.arguments import ARGUMENTS

with needing_extra("lightning"):
    import torch

    # It comes under two names, and each Trainer takes only its own kind of callback.
    _PACKAGES = [name for name in ("lightning", "pytorch_lightning") if find_spec(name)]
    _BASES = tuple(import_module(name).Callback for name in _PACKAGES or ["lightning"])

if TYPE_CHECKING:
    from lightning.pytorch import Callback, LightningModule, Trainer
else:
    Callback, LightningModule, Trainer = type("Callback", _BASES, {}), Any, Any

__all__ = ["MetricsCallback"]

_STAGES = ("train", "val", "test")


@attrs.define
class _Epoch:
    """One data loader's progress through an epoch."""

    metric: Accumulator
    next_batch: int = 0


class MetricsCallback(Callback):
    """Updates `metric` after each step; at the end of an epoch, syncs it, logs it and resets it.

    A step returns a dict with the keywords of `update` among its keys, or `(y_true, y_pred)`;
    or `extract(outputs, batch)` makes one of those. Values are logged as `val/accuracy`, and from
    a second data loader on as `val/1/accuracy`. A `prefix` goes before that.
    """

    def __init__(
        self,
        metric: Accumulator,
        *,
        stages: Sequence[str] = ("val", "test"),
        extract: Callable[[Any, Any], Any] | None = None,
        sep: str = "/",
        prefix: str = "",
    ) -> None:
        self._stages = [stages] if isinstance(stages, str) else list(stages)
        if not self._stages or set(self._stages) - set(_STAGES):
            raise InputError(f"stages is {stages!r}. Pick from {_STAGES}.")
        self._template = blank_copy(metric)
        self._extract = extract
        self._sep = sep
        self._prefix = prefix + sep if prefix[-1:].isalnum() else prefix
        self._logged: set[str] = set()
        self._epochs: dict[tuple[str, int], _Epoch] = {}  # By stage and data loader.

    @property
    def state_key(self) -> str:
        names = [plan.metric.name for plan in self._template._plans]
        return self._prefix + self._generate_state_key(metrics=names, stages=self._stages)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        is_skipped = pl_module.automatic_optimization and not outputs  # The step returned None.
        self._update(trainer, "train", 0, outputs, batch, batch_idx, is_skipped)

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._update(trainer, "val", dataloader_idx, outputs, batch, batch_idx)

    def on_test_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._update(trainer, "test", dataloader_idx, outputs, batch, batch_idx)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._log(trainer, pl_module, "train", 1)

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._log(trainer, pl_module, "val", len(trainer.num_val_batches))

    def on_test_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._log(trainer, pl_module, "test", len(trainer.num_test_batches))

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        """Save the training epoch so far. It is synced, since only the first rank writes."""
        if "train" in self._stages:
            epoch = self._epoch("train", 0)
            total, _ = self._total(trainer, epoch)
            checkpoint[self.state_key] = {"next_batch": epoch.next_batch, **total.state_dict()}

    def on_load_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        """Resume the training epoch. Only the first rank takes its rows, so they count once."""
        self._epochs = {}
        saved = checkpoint.get(self.state_key)
        if saved is not None:
            epoch = self._epoch("train", 0)
            epoch.next_batch = saved["next_batch"]
            if trainer.is_global_zero:
                epoch.metric.load_state_dict(saved)

    def _epoch(self, stage: str, loader: int) -> _Epoch:
        """Return a data loader's epoch, and start one if there is none."""
        if (stage, loader) not in self._epochs:
            self._epochs[stage, loader] = _Epoch(blank_copy(self._template))
        return self._epochs[stage, loader]

    def _update(
        self,
        trainer: Trainer,
        stage: str,
        loader: int,
        outputs: Any,
        batch: Any,
        batch_index: int,
        is_skipped: bool = False,
    ) -> None:
        """Add what one step returned to its data loader's epoch."""
        if trainer.sanity_checking or stage not in self._stages:
            return
        epoch = self._epoch(stage, loader)
        if batch_index == 0:
            epoch.metric.reset()
        epoch.next_batch = batch_index + 1
        if is_skipped:
            return
        data = outputs if self._extract is None else self._extract(outputs, batch)
        if data is None or (isinstance(data, Mapping) and not data):
            return
        if isinstance(data, Mapping) and "y_true" in data:
            # One step may serve several callbacks, of which only some read these.
            unread = [name for name in ("per", "scale") if not self._template._empty.uses(name)]
            names = [name for name in ARGUMENTS if name in data and name not in unread]
            epoch.metric.update(**{name: data[name] for name in names})
        elif isinstance(data, tuple | list) and len(data) == 2:
            epoch.metric.update(*data)
        else:
            raise InputError(
                f'The {stage} step returned a {type(data).__name__} without "y_true". Return '
                '{"y_true": ..., "y_pred": ...} from it, or give MetricsCallback an extract=.'
            )

    def _log(self, trainer: Trainer, module: LightningModule, stage: str, n_loaders: int) -> None:
        """End each data loader's epoch, and log its values over all ranks."""
        if trainer.sanity_checking or stage not in self._stages:
            return
        for loader in range(n_loaders):
            total, has_run = self._total(trainer, self._epoch(stage, loader))
            del self._epochs[stage, loader]
            if has_run:  # A CombinedLoader counts as many, but may run as one.
                path = stage + self._sep + (f"{loader}{self._sep}" if loader else "")
                values = total.compute_flat(self._prefix + path, self._sep)
                self._warn_of_clashes(trainer, values.keys())
                # The values are equal on all ranks already. This sync only stills a warning.
                module.log_dict(values, sync_dist=True)

    def _total(self, trainer: Trainer, epoch: _Epoch) -> tuple[Accumulator, bool]:
        """Return an accumulator with the rows of all ranks, and whether any rank had a batch."""
        total = blank_copy(self._template)
        states = _gathered(trainer, epoch.metric.to_bytes() if epoch.next_batch else b"")
        for state in filter(None, states):
            total.merge(from_bytes(state))
        return total, any(states)

    def _warn_of_clashes(self, trainer: Any, keys: Set[str]) -> None:
        """Warn, once for each key, if another callback has logged under it."""
        new_keys = keys - self._logged
        clashes: set[str] = set()
        for callback in trainer.callbacks:
            if isinstance(callback, MetricsCallback):
                clashes |= callback._logged & new_keys
        if clashes:
            warn(
                f"Two MetricsCallbacks log {sorted(clashes)!r:.200}, so neither's value is the one "
                "shown. Give one of them a prefix=."
            )
        self._logged |= new_keys


def _gathered(trainer: Trainer, data: bytes) -> list[bytes]:
    """Return each rank's bytes, through the strategy, since not all use `torch.distributed`."""
    if trainer.world_size == 1:
        return [data]
    strategy = trainer.strategy
    sizes = strategy.all_gather(torch.tensor([len(data)], device=strategy.root_device))
    # All ranks must send as many 4-byte words as each other, and at least one.
    padded = bytearray(data.ljust(int(sizes.max()) // 4 * 4 + 4))
    words = torch.frombuffer(padded, dtype=torch.int32).to(strategy.root_device)
    by_rank = strategy.all_gather(words).cpu().reshape(trainer.world_size, -1).numpy()
    return [
        row.tobytes()[:size] for row, size in zip(by_rank, sizes.flatten().tolist(), strict=True)
    ]
