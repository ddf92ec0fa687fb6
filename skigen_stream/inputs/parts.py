"""Arguments that are dicts: which part of a batch belongs to one head, or to one model."""

from collections.abc import Sequence
from typing import ClassVar

import attrs

from ..errors import InputError, warn
from .arguments import SCORED, Columns, SplitTable
from .batch import Batch


@attrs.frozen
class Source:
    """One of several heads or models that share a batch."""

    key: str  # Its own name.
    keys: frozenset[str]  # The names of all of them.

    splits: ClassVar[tuple[str, ...]]  # The arguments that may be dicts with those keys.

    def part_of(self, batch: Batch) -> Batch | None:
        """Return the batch with just this source's entries, or None if it has no part in it."""
        if self not in batch.parts:
            entries = self._entries_in(batch)
            batch.parts[self] = None if entries is None else batch.with_arguments(entries)
        return batch.parts[self]

    def _entries_in(self, batch: Batch) -> Columns | None:
        """Return its entry of each argument that is split, or None if it has no part."""
        raise NotImplementedError


class Head(Source):
    """One output of a model with several. It is skipped in a batch that has nothing for it."""

    splits = (*SCORED, "sample_weight", "mask", "per", "scale")

    def _entries_in(self, batch: Batch) -> Columns | None:
        entries: Columns = {}
        for argument in self.splits:
            by_head = batch.arguments.get(argument)
            if isinstance(by_head, dict):
                self._refuse_unknown_heads(argument, by_head)
                entries[argument] = by_head.get(self.key)
        _refuse_unnamed_columns(batch)
        if self.key == min(self.keys) and not batch.position.first_row:
            self._warn_of_misnamed_columns(batch)
        if "y_true" in entries:
            return None if entries["y_true"] is None else entries
        # A truth that all heads share says nothing of which are present, so the predictions do.
        predictions = [entries[name] for name in ("y_pred", "y_score") if name in entries]
        is_absent = bool(predictions) and all(entry is None for entry in predictions)
        return None if is_absent else entries

    def _refuse_unknown_heads(self, argument: str, by_head: Columns) -> None:
        if unknown := by_head.keys() - self.keys:
            raise InputError(
                f"{argument} has {sorted(map(str, unknown))!r:.80}, but the heads are "
                f"{sorted(self.keys)!r:.200}. Pass only those."
            )

    def _warn_of_misnamed_columns(self, batch: Batch) -> None:
        """Warn if `y_true` is a table that was not split, though it names some of the heads."""
        headers = getattr(batch.arguments["y_true"], "headers", None) or ()
        names = {str(header).strip().casefold() for header in headers}
        if len(names) > 1 and any(key.casefold() in names for key in self.keys):
            warn(
                f"y_true has the columns {list(headers)!r:.200}, which are not the heads "
                f"{sorted(self.keys)!r:.200}, so each head reads them all. Name each column as its "
                "head, or pass a dict by head."
            )

    def __str__(self) -> str:
        return f"Head {self.key!r:.80}:"


def _refuse_unnamed_columns(batch: Batch) -> None:
    """Refuse a matrix beside a truth with a column a head, as each head would read it all."""
    truth = batch.arguments["y_true"]
    if not isinstance(truth, SplitTable) or len(truth) < 2:
        return
    for argument in ("y_pred", "y_score"):
        if getattr(batch.arguments.get(argument), "shape", ())[1:] == (len(truth),):
            raise InputError(
                f"y_true has a column for each head, but the columns of {argument} are not named "
                f"for them. Name its columns {list(truth)!r:.200}, or pass a dict by head."
            )


class Model(Source):
    """One of the models that are compared. Every batch must have a part for each."""

    splits = SCORED

    def _entries_in(self, batch: Batch) -> Columns:
        entries: Columns = {}
        for argument in self.arguments_by_model(batch):
            by_model = batch.arguments.get(argument)
            if not isinstance(by_model, dict) or by_model.keys() != self.keys:
                found = sorted(map(str, by_model)) if isinstance(by_model, dict) else "no models"
                raise InputError(
                    f"{argument} has {found!s:.200}. Pass the predictions as a dict with just the "
                    f"keys {sorted(self.keys)!r:.200}."
                )
            entries[argument] = by_model[self.key]
        return entries

    def arguments_by_model(self, batch: Batch) -> list[str]:
        """Return the arguments that must be dicts by model."""
        truth = batch.arguments["y_true"]
        predictions = [name for name in ("y_pred", "y_score") if batch.has(name)]
        if not predictions:  # A metric such as `Mean`, whose one argument is each model's values.
            return ["y_true"]
        if isinstance(truth, dict) and truth.keys() == self.keys:
            # Each model has a truth of its own, as for `RatioOfSums`. They may share the rest.
            return [name for name in SCORED if isinstance(batch.arguments.get(name), dict)]
        return predictions

    def __str__(self) -> str:
        return f"Model {self.key!r:.80}:"


def part_of(batch: Batch, sources: Sequence[Source]) -> Batch | None:
    """Return the part of the batch that lies within all the sources, from the outermost in."""
    for source in sources:
        part = source.part_of(batch)
        if part is None:
            return None
        batch = part
    return batch


def warn_of_shared_predictions(batch: Batch, sources: Sequence[Source]) -> None:
    """Warn, for just one of the models, if they differ in the truth alone."""
    for depth, source in enumerate(sources):
        if isinstance(source, Model) and source.key == min(source.keys):
            whole = part_of(batch, sources[:depth])
            assert whole is not None
            has_predictions = whole.has("y_pred") or whole.has("y_score")
            if has_predictions and source.arguments_by_model(whole) == ["y_true"]:
                warn(
                    "y_true has an entry for each model, and all share the predictions. The order "
                    "is (y_true, y_pred). If it is the truth that differs, pass the predictions as "
                    "a dict by model too."
                )
