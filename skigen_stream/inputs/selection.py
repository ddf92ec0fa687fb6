"""Which elements of a batch count, with what weight, and which row each came from."""

import math
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from ..errors import BadValueError, InputError, Remedy, Sentence
from ..kernels.arrays import Array, Bools, Floats, Ints
from ..kernels.checks import all_within
from .batch import Batch
from .class_scores import ClassScores
from .column import Column
from .ranges import WEIGHTS


class Form(NamedTuple):
    """How a reader reads a batch of these shapes."""

    argument: str  # Where the predictions are.
    shape: tuple[int, ...]  # Of the truth's elements.
    has_columns: bool  # A sample is a row of outputs or labels, and not an element.
    class_axis: int | None = None  # Of the predictions, if they have one more axis.
    n_classes: int = 0  # Unless that axis has two or more.
    truth_name: str = "y_true"

    def aligned(self, shape: tuple[int, ...]) -> tuple[int, ...] | None:
        """For one value a row, or one an element: its shape, ready to broadcast against ours."""
        n_rows = self.shape[0]
        if shape in (self.shape, (*self.shape, 1)) or (*shape, 1) == self.shape:
            return self.shape
        return (
            (n_rows,) + (1,) * (len(self.shape) - 1) if shape in ((n_rows,), (n_rows, 1)) else None
        )


class Selection:
    """The kept samples of a batch: a vector, or a matrix if the truth has several columns.

    A matrix keeps each row that has any kept element, and `keep` marks those elements.
    """

    source: Ints | None = None
    keep: Bools | None = None
    weight: Floats | None = None
    defers_range_check = False

    def __init__(self, batch: Batch, form: Form) -> None:
        self.batch, self.form = batch, form
        self.shape, self.has_columns = form.shape, form.has_columns
        self.n_samples = math.prod(form.shape[:-1] if form.has_columns else form.shape)

    def drop(self, dropped: list[Bools]) -> Self:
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
            return self
        self.weight = self.numbers("sample_weight", WEIGHTS.highest, weights)
        if self.weight.min() <= 0:
            negative, remedy = self.weight < WEIGHTS.lowest, "Weights must be 0 or more."
            self.refuse(negative, "sample_weight", "negative values", self.weight, remedy)
            positive = weights.values > 0
            self._keep(positive if keep is None else keep & positive)
            self.weight = self.numbers("sample_weight", None, weights)
        return self

    def _keep(self, keep: Bools | None) -> None:
        if keep is not None and not keep.all():
            keep = keep.reshape(-1, self.shape[-1]) if self.has_columns else keep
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
        is_like_truth = column.shape == self.batch.column("y_true").shape and (
            column.values.size == math.prod(self.shape)
        )
        if (shape := self.shape if is_like_truth else self.form.aligned(column.shape)) is None:
            wanted = dict.fromkeys(map(self.batch.shown, (self.shape[:1], self.shape)))
            raise InputError(
                f"{argument} has shape {self.batch.shown(column.shape)}. Give it the shape "
                f"{' or '.join(map(str, wanted))}: one value a row"
                f"{', or one an element' * (len(wanted) > 1)}."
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
        rows = Selection(self.batch, self.form._replace(shape=self.shape[:-1], has_columns=False))
        rows.source, rows.n_samples = self.source, self.n_samples
        return rows

    def take(self, values: Array) -> Array:
        """The kept samples of an array with the truth's elements. Dropped elements become 0."""
        if values.ndim > 1:
            values = values.reshape((-1, self.shape[-1]) if self.has_columns else -1)
        if self.source is not None:
            values = values.take(self.source, axis=0)
        return values if self.keep is None else np.where(self.keep, values, values.dtype.type(0))

    def class_scores(self) -> ClassScores:
        assert self.form.class_axis is not None
        scores = self.batch.class_scores(self.form.argument, self.form.class_axis)
        return scores if self.source is None else scores.take(self.source)

    def numbers(self, argument: str, limit: float | None, column: Column | None = None) -> Floats:
        """The kept samples as float64. With a `limit`, none of them is NaN or beyond it."""
        column = column or self.batch.column(argument)
        if column.names is not None:
            is_text = np.array([not isinstance(name, int | float) for name in column.names])
            values = self.take(column.objects())
            remedy = "Pass numbers."
            self.refuse(self.take(is_text[column.values]), argument, "non-numbers", values, remedy)
        else:
            values = self.take(column.filled())
        floats = np.ascontiguousarray(values, np.float64)
        if limit is not None:
            self.require_within(floats, argument, limit)
        return floats

    def require_within(self, floats: Floats, argument: str, limit: float) -> None:
        if floats.size and not all_within.run(floats.reshape(-1), limit):
            self.refuse_missing(np.isnan(floats), argument)
            self.refuse(np.isinf(floats), argument, "infinite values", floats, Remedy.MEND_OR_MASK)
            remedy = f"Rescale it: the limit is {limit:g}."
            self.refuse(np.abs(floats) > limit, argument, "values too large", floats, remedy)

    def refuse_missing(self, missing: Bools, argument: str) -> None:
        if np.count_nonzero(missing):
            remedy = _MISSING_REMEDIES.get(argument, (Remedy.MEND_OR_MASK,))
            self.refuse(
                missing, argument, "missing values", np.full(missing.shape, np.nan), *remedy
            )

    def refuse(
        self, bad: Bools, argument: str, problem: str, values: Array, *remedy: Sentence
    ) -> None:
        """Raise for the first kept sample that is `bad`, if there is one."""
        bad = bad if self.keep is None else bad & self.keep
        if np.count_nonzero(bad):
            self._raise(np.argwhere(bad)[0].tolist(), argument, problem, values, remedy)

    def _raise(
        self,
        place: list[int],
        argument: str,
        problem: str,
        values: Array,
        remedy: tuple[Sentence, ...],
    ) -> NoReturn:
        sample = place[0] if self.source is None else int(self.source[place[0]])
        row = sample // math.prod(self.shape[1 : len(self.shape) - self.has_columns])
        column = place[1] if len(place) > 1 else None
        value = values.item(*place)
        called = self.form.truth_name if argument == "y_true" else None
        row += self.batch.first_row
        raise BadValueError(argument, problem, value, row, column, *remedy, called=called)


_DIVERGED = "A NaN prediction often means that the model diverged.", Remedy.MEND_OR_MASK
_MISSING_REMEDIES = {"y_true": (Remedy.OMIT_MISSING,), "y_pred": _DIVERGED, "y_score": _DIVERGED}
