"""Which elements of a batch count, with what weight, and which row each came from."""

import math
from typing import Any, NoReturn

import numpy as np

from ..arrays import Array, Bools, Floats, Ints
from ..errors import BadValueError, InputError
from ..kernels.checks import all_within
from .batch import Batch
from .column import Column

# Squares and products of larger numbers would leave the range of float64.
MAX_MAGNITUDE = 1e140


class Selection:
    """The kept samples of a batch: a vector, or a matrix if the truth has several columns.

    A matrix keeps each row that has any kept element, and `keep` marks those elements.
    """

    def __init__(self, batch: Batch, shape: tuple[int, ...], has_columns: bool) -> None:
        self.batch, self.shape, self.has_columns = batch, shape, has_columns
        self.n_samples = shape[0] if has_columns else math.prod(shape)
        self.source: Ints | None = None
        self.keep: Bools | None = None
        self.weight: Floats | None = None

    def drop(self, dropped: list[Bools]) -> None:
        """Drop what is marked, masked or weightless. Only the weights of the rest are checked."""
        keep = None if self.batch.mask is None else self._read_mask()
        weights = None
        if self.batch.sample_weight is not None:
            weights = self.spread(self.batch.column("sample_weight"), "sample_weight")
            dropped = dropped if weights.masked is None else [*dropped, weights.masked]
        for marks in dropped:
            keep = ~marks.reshape(self.shape) if keep is None else keep & ~marks.reshape(self.shape)
        self._keep(keep)
        if weights is None or not self.n_samples:
            return
        self.weight = self.numbers(weights, "sample_weight")
        if self.weight.min() <= 0:
            remedy = "Weights must be 0 or more."
            self.refuse(self.weight < 0, "sample_weight", "negative values", self.weight, remedy)
            positive = weights.values > 0
            self._keep(positive if keep is None else keep & positive)
            self.weight = self.numbers(weights, "sample_weight")

    def _keep(self, keep: Bools | None) -> None:
        if keep is not None and not keep.all():
            self.source = np.flatnonzero(keep.any(axis=1) if self.has_columns else keep)
            self.keep = keep[self.source] if self.has_columns else None
            self.n_samples = len(self.source)

    def _read_mask(self) -> Bools:
        mask = self.spread(self.batch.column("mask"), "mask")
        if mask.values.dtype != bool or mask.null is not None:
            values = self.take(mask.filled() if mask.names is None else mask.objects())
            odd = (values != 0) & (values != 1)
            remedy = "Pass True to keep and False to drop; weights go in sample_weight."
            self.refuse(odd, "mask", "values other than True and False", values, remedy)
        keep = mask.values.astype(bool, copy=False)
        return keep if mask.masked is None else keep & ~mask.masked

    def spread(self, column: Column, argument: str) -> Column:
        """A column with one value a row, or one an element, in the shape of the truth."""
        if column.shape == self.shape:
            return column
        n_rows = self.shape[0]
        if column.shape in ((n_rows,), (n_rows, 1)):
            shape = (n_rows,) + (1,) * (len(self.shape) - 1)
        elif (*column.shape, 1) == self.shape or column.shape == (*self.shape, 1):
            shape = self.shape
        else:
            wanted = {(n_rows,): None, self.shape: None}
            raise InputError(
                f"{argument} has shape {column.shape}. Give it the shape "
                f"{' or '.join(map(str, wanted))}, to match y_true."
            )

        def stretched(array: Array | None) -> Any:
            return None if array is None else np.broadcast_to(array.reshape(shape), self.shape)

        return Column(
            stretched(column.values), column.names, stretched(column.null), stretched(column.masked)
        )

    def by_sample(self) -> "Selection":
        """This selection, for arrays with one value a sample even if the truth has columns."""
        if not self.has_columns:
            return self
        rows = Selection(self.batch, self.shape[:1], False)
        rows.source, rows.n_samples = self.source, self.n_samples
        return rows

    def take(self, values: Array) -> Array:
        """The kept samples of an array with the truth's elements. Dropped elements become 0."""
        values = values.reshape(self.shape if self.has_columns else -1)
        if self.source is not None:
            values = values.take(self.source, axis=0)
        return values if self.keep is None else np.where(self.keep, values, values.dtype.type(0))

    def numbers(self, column: Column, argument: str, limit: float = MAX_MAGNITUDE) -> Floats:
        """The kept samples as float64, none of them NaN or beyond `limit`."""
        if column.names is not None:
            is_text = np.array([not isinstance(name, int | float) for name in column.names])
            values = self.take(column.objects())
            remedy = "Pass numbers."
            self.refuse(self.take(is_text[column.values]), argument, "non-numbers", values, remedy)
        else:
            values = self.take(column.filled())
        floats = np.ascontiguousarray(values, np.float64)
        flat = floats.reshape(-1)
        if len(flat) and not all_within.run(flat, limit):
            self.refuse_missing(np.isnan(floats), argument)
            self.refuse(np.isinf(floats), argument, "infinite values", floats, _DROP_THEM)
            remedy = f"Rescale it: the limit is {limit:g}."
            self.refuse(np.abs(floats) > limit, argument, "values too large", floats, remedy)
        return floats

    def refuse_missing(self, missing: Bools, argument: str) -> None:
        if missing.any():
            remedy = _MISSING_REMEDIES.get(argument, _DROP_THEM)
            self.refuse(missing, argument, "missing values", np.full(missing.shape, np.nan), remedy)

    def refuse(self, bad: Bools, argument: str, problem: str, values: Array, remedy: str) -> None:
        """Raise for the first kept sample that is `bad`, if there is one."""
        bad = bad if self.keep is None else bad & self.keep
        if bad.any():
            self._raise(np.argwhere(bad)[0].tolist(), argument, problem, values, remedy)

    def _raise(
        self, place: list[int], argument: str, problem: str, values: Array, remedy: str
    ) -> NoReturn:
        sample = place[0] if self.source is None else int(self.source[place[0]])
        row = sample if self.has_columns else sample // math.prod(self.shape[1:])
        column = place[1] if len(place) > 1 else None
        value = values.item(*place)
        raise BadValueError(argument, problem, value, row + self.batch.first_row, column, remedy)


_DROP_THEM = "Mend those rows, or drop them with mask."
_DIVERGED = "A NaN prediction often means that the model diverged. " + _DROP_THEM
_MISSING_REMEDIES = {
    "y_true": 'To leave such rows out, pass nan_policy="omit".',
    "y_pred": _DIVERGED,
    "y_score": _DIVERGED,
}
