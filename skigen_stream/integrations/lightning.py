"""Lightning: a callback that evaluates each epoch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from ..accumulator import Accumulator, blank_copy
from ..errors import InputError, needing_extra
from ..inputs.batch import ARGUMENTS

with needing_extra("lightning"):
    from lightning.pytorch import Callback, LightningModule, Trainer

    from .torch import sync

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
    a second data loader on as `val/1/accuracy`.
    """

    def __init__(
        self,
        metric: Accumulator,
        *,
        stages: Sequence[str] = ("val", "test"),
        extract: Callable[[Any, Any], Any] | None = None,
        sep: str = "/",
    ) -> None:
        self._stages = [stages] if isinstance(stages, str) else list(stages)
        if not self._stages or set(self._stages) - set(_STAGES):
            raise InputError(f"stages is {stages!r}. Pick from {_STAGES}.")
        self._template, self._extract, self._sep = blank_copy(metric), extract, sep
        self._epochs: dict[tuple[str, int], _Epoch] = {}

    @property
    def state_key(self) -> str:
        names = [own.metric.name for own in self._template._placements]
        return self._generate_state_key(metrics=names, stages=self._stages)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        self._update(trainer, ("train", 0), outputs, batch, batch_idx)

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._update(trainer, ("val", dataloader_idx), outputs, batch, batch_idx)

    def on_test_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        self._update(trainer, ("test", dataloader_idx), outputs, batch, batch_idx)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._log(trainer, pl_module, "train", 1)

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._log(trainer, pl_module, "val", len(trainer.num_val_batches))

    def on_test_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._log(trainer, pl_module, "test", len(trainer.num_test_batches))

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        """Every rank comes here but only the first writes, so the epoch so far is synced."""
        if "train" in self._stages:
            epoch = self._epoch(("train", 0))
            checkpoint[self.state_key] = {
                "next_batch": epoch.next_batch,
                **sync(epoch.metric).state_dict(),
            }

    def on_load_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self._epochs = {}
        if (saved := checkpoint.get(self.state_key)) is not None:
            epoch = self._epoch(("train", 0))
            epoch.next_batch = saved["next_batch"]
            if trainer.is_global_zero:
                epoch.metric.load_state_dict(saved)

    def _epoch(self, key: tuple[str, int]) -> _Epoch:
        if key not in self._epochs:
            self._epochs[key] = _Epoch(blank_copy(self._template))
        return self._epochs[key]

    def _update(
        self, trainer: Trainer, key: tuple[str, int], outputs: Any, batch: Any, index: int
    ) -> None:
        if trainer.sanity_checking or key[0] not in self._stages:
            return
        epoch = self._epoch(key)
        if index == 0:
            epoch.metric.reset()
        elif index < epoch.next_batch:  # Run again after a resume, and already counted.
            return
        epoch.next_batch = index + 1
        given = outputs if self._extract is None else self._extract(outputs, batch)
        if isinstance(given, Mapping) and "y_true" in given:
            epoch.metric.update(**{name: given[name] for name in ARGUMENTS if name in given})
        elif isinstance(given, tuple | list) and len(given) == 2:
            epoch.metric.update(*given)
        elif given is not None:
            raise InputError(
                f'The {key[0]} step returned a {type(given).__name__} without "y_true". Return '
                '{"y_true": ..., "y_pred": ...} from it, or give MetricsCallback an extract=.'
            )

    def _log(self, trainer: Trainer, module: LightningModule, stage: str, n_loaders: int) -> None:
        if trainer.sanity_checking or stage not in self._stages:
            return
        for loader in range(n_loaders):
            total = sync(self._epoch((stage, loader)).metric)
            del self._epochs[stage, loader]
            prefix = stage + self._sep + (f"{loader}{self._sep}" if loader else "")
            # The values are equal on all ranks already. This sync only stills a warning.
            module.log_dict(total.compute_flat(prefix, self._sep), sync_dist=True, reduce_fx="max")
