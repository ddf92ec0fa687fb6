"""Which elements of a batch count, with what weight, and the checks of their values."""

import math
from collections.abc import Sequence
from typing import NoReturn, Self

import numpy as np

from ..errors import BadValueError, InputError, Remedy, Sentence
from ..kernels.arrays import Array, Bools, Floats, Ints
from ..kernels.checks import all_within
from .batch import Batch
from .class_scores import ClassScores
from .column import Column, TypedColumn
from .constraints import WEIGHTS, Check, Constraint, Constraints, common_range
from .form import Form, LabelAxis

_MASK = Constraint(
    "values other than True and False",
    ("Pass True to keep and False to drop; weights go in sample_weight.",),
    lowest=0,
    highest=1,
    whole=True,
)

_DIVERGED = "A NaN prediction often means that the model diverged.", Remedy.MEND_OR_MASK
_IF_MISSING: dict[str, tuple[Sentence, ...]] = {
    "y_true": (Remedy.OMIT_MISSING,),
    "y_pred": _DIVERGED,
    "y_score": _DIVERGED,
}


class Selection:
    """The kept samples of a batch: a vector, or a matrix if the truth has several columns.

    Every refusal of a value comes from here, so that it names the value's row, and so that the
    batch's log learns of the rule.
    """

    source: Ints | None = None  # The position of each kept sample among all, unless all are kept.
    keep: Bools | None = None  # In a matrix, the kept elements of the rows that have any.
    weight: Floats | None = None
    defers_range_check = False  # Whether the reader may leave a check to `Rows.unchecked_limit`.
    ignored_truth: int | float | str | None = None  # A value that drops its element, unchecked.
    # Whether `y_true` is now worked out from values that have been checked, and so cannot fail.
    truth_is_derived = False

    def __init__(self, batch: Batch, form: Form) -> None:
        self.batch, self.form = batch, form
        self.shape, self.has_columns = form.shape, form.has_columns
        self.n_samples = math.prod(form.shape[:-1] if form.has_columns else form.shape)

    # Dropping

    def drop(self, dropped: Sequence[Bools]) -> Self:
        """Drop the elements that any of these marks, that `mask` drops, or whose weight is 0."""
        keep = self._read_mask() if self.batch.has("mask") else None
        weights = None
        if self.batch.has("sample_weight"):
            weights = self.spread(self.batch.typed("sample_weight"), "sample_weight")
            if weights.masked is not None:
                dropped = [*dropped, weights.masked]
        for marks in dropped:
            unmarked = ~marks.reshape(self.shape)
            keep = unmarked if keep is None else keep & unmarked
        self._keep_only(keep)
        if weights is not None and self.n_samples:
            self.weight = self.numbers("sample_weight", WEIGHTS, weights)
            if self.weight.min() == 0:
                has_weight = weights.values > 0
                self._keep_only(has_weight if keep is None else keep & has_weight)
                self.weight = self.numbers("sample_weight", (), weights)
        return self

    def _keep_only(self, keep: Bools | None) -> None:
        if keep is None or keep.all():
            return
        if self.has_columns:
            keep = keep.reshape(-1, self.shape[-1])
            self.source = np.flatnonzero(keep.any(axis=1))
            self.keep = keep[self.source]
        else:
            self.source = np.flatnonzero(keep)
        self.n_samples = len(self.source)

    def without(self, is_dropped: Bools) -> "Selection":
        """Return a selection for checking just some of the kept samples, which are a vector."""
        fewer = Selection(self.batch, self.form)
        positions = np.flatnonzero(~is_dropped)
        fewer.source = positions if self.source is None else self.source[positions]
        fewer.n_samples, fewer.ignored_truth = len(positions), self.ignored_truth
        return fewer

    def _read_mask(self) -> Bools:
        mask = self.spread(self.batch.typed("mask"), "mask")
        if mask.values.dtype != bool or mask.null is not None:
            values = self.take(mask.filled() if mask.names is None else mask.objects())
            self.require_all_to_pass("mask", _MASK, (values == 0) | (values == 1), values)
        keep = mask.values.astype(bool, copy=False)
        return keep if mask.masked is None else keep & ~mask.masked

    # Taking the kept samples

    def spread(self, column: TypedColumn, argument: str) -> Column:
        """Bring a column with one value a row, or one an element, into the shape of the truth."""
        if self.form.lists is not None:
            return self.form.lists.lay_out(column, argument)
        dense = column.dense(argument)
        if self.form.label_axis is not None:
            return self._spread_over_labels(dense, argument, self.form.label_axis)
        if dense.shape == self.shape:
            return dense
        # The truth may have had an axis of length 1 that our shape lacks.
        if dense.size == math.prod(self.shape) and dense.shape == self.batch.peek("y_true").shape:
            return dense.reshape(self.shape)
        shape = self.form.broadcastable(dense.shape)
        if shape is None:
            raise self._wrong_shape(dense, argument)
        return dense.reshape(shape).broadcast_to(self.shape)

    def _spread_over_labels(self, column: Column, argument: str, labels: LabelAxis) -> Column:
        is_by_sample = self.shape == labels.sample_shape
        shape = labels.broadcastable(column.shape)
        if shape is None or (is_by_sample and shape[labels.axis] > 1):
            shapes = {"a row": labels.sample_shape[:1], "a sample": labels.sample_shape}
            if not is_by_sample:
                shapes["an element"] = labels.shape
            wanted = (f"{self.batch.shown(own)} for one value {of}" for of, own in shapes.items())
            raise InputError(
                f"{argument} has shape {self.batch.shown(column.shape)}. "
                f"Give it the shape {', or '.join(wanted)}."
            )
        moved = column.reshape(shape).with_axis_last(labels.axis)
        if is_by_sample:
            moved = moved.reshape(moved.shape[:-1])
        return moved.broadcast_to(self.shape)

    def _wrong_shape(self, column: Column, argument: str) -> InputError:
        by_row, by_element = self.batch.shown(self.shape[:1]), self.batch.shown(self.shape)
        wanted = f"{by_row}: one value a row"
        if by_element != by_row:
            wanted = f"{by_row} or {by_element}: one value a row, or one an element"
        shown = self.batch.shown(column.shape)
        return InputError(f"{argument} has shape {shown}. Give it the shape {wanted}.")

    def by_sample(self) -> "Selection":
        """Return this selection for arrays with one value a sample, even if it has columns."""
        if not self.has_columns:
            return self
        samples = Selection(
            self.batch, self.form._replace(shape=self.shape[:-1], has_columns=False)
        )
        samples.source, samples.n_samples = self.source, self.n_samples
        return samples

    def rows_of_samples(self) -> Ints:
        """Return the row of the batch that each kept sample comes from."""
        if self.form.lists is not None:
            return self.take(self.form.lists.rows)
        sample_axes = self.shape[:-1] if self.has_columns else self.shape
        samples_a_row = math.prod(sample_axes[1:])
        if self.source is None:
            return np.arange(self.shape[0]).repeat(samples_a_row)
        return self.source // samples_a_row

    def take(self, values: Array) -> Array:
        """Return the kept samples of an array with the truth's elements. Dropped ones become 0."""
        if values.ndim > 1:
            values = values.reshape((-1, self.shape[-1]) if self.has_columns else -1)
        if self.source is not None:
            values = values.take(self.source, axis=0)
        return values if self.keep is None else np.where(self.keep, values, values.dtype.type(0))

    def class_scores(self) -> ClassScores:
        """Return the kept samples' predictions, where those have a class axis."""
        assert self.form.class_axis is not None
        scores = self.batch.class_scores(self.form.argument, self.form.class_axis)
        return scores if self.source is None else scores.take(self.source)

    def numbers(
        self, argument: str, constraints: Constraints, column: Column | None = None
    ) -> Floats:
        """Return the kept samples as checked float64: those of `column`, if it is given."""
        column = column or self.batch.column(argument)
        if column.names is None:
            values = self.take(column.filled())
        else:
            name_is_text = np.array([not isinstance(name, int | float) for name in column.names])
            is_text = self.take(name_is_text[column.values])
            values = self.take(column.objects())
            self.refuse(is_text, argument, "non-numbers", values, "Pass numbers.")
        floats = np.ascontiguousarray(values, np.float64)
        if constraints:
            self.require(argument, floats, constraints)
        return floats

    # Checking values

    def require(self, argument: str, values: Floats, constraints: Constraints) -> None:
        """Refuse the batch unless these kept samples are in the range of every constraint."""
        self.note_checked(argument, constraints)
        lowest, highest = common_range(constraints)
        is_inside = not values.size or all_within.run(values.ravel(), float(lowest), float(highest))
        if not is_inside:
            self.refuse_missing(np.isnan(values), argument)
        for constraint in constraints:
            if not is_inside or constraint.whole:
                self._raise_if_any(~constraint.is_in_range(values), argument, constraint, values)

    def require_all_to_pass(
        self, argument: str, constraint: Constraint, passes: Bools, shown: Array
    ) -> None:
        """Refuse the batch unless each kept sample `passes` the constraint, as the caller found."""
        self.note_checked(argument, (constraint,))
        self._raise_if_any(~passes, argument, constraint, shown)

    def note_checked(self, argument: str, constraints: Constraints) -> None:
        """Tell the batch's log of constraints that the argument is checked against."""
        if argument == "y_true" and self.truth_is_derived:
            return
        ignored = self.ignored_truth if argument == "y_true" else None
        self.batch.log.checks.append(Check(self.batch.arguments[argument], constraints, ignored))

    def refuse(
        self, is_bad: Bools, argument: str, problem: str, shown: Array, *remedy: Sentence
    ) -> None:
        """Refuse the batch if any kept sample is bad, by a rule that no `Constraint` can state.

        Batches of this form are then never queued.
        """
        self.batch.log.forbid_queueing()
        self._raise_if_any(is_bad, argument, Constraint(problem, remedy), shown)

    def refuse_missing(self, is_missing: Bools, argument: str) -> None:
        """Refuse the batch if any kept sample is marked as null or NaN."""
        if np.count_nonzero(is_missing):
            remedy = _IF_MISSING.get(argument, (Remedy.MEND_OR_MASK,))
            shown = np.full(is_missing.shape, np.nan)
            self.refuse(is_missing, argument, "missing values", shown, *remedy)

    def _raise_if_any(
        self, is_bad: Bools, argument: str, constraint: Constraint, shown: Array
    ) -> None:
        if self.keep is not None:
            is_bad = is_bad & self.keep
        if np.count_nonzero(is_bad):
            self._raise_at(np.argwhere(is_bad)[0].tolist(), argument, constraint, shown)

    def _raise_at(
        self, index: list[int], argument: str, constraint: Constraint, shown: Array
    ) -> NoReturn:
        row = self.batch.position.first_row + int(self.rows_of_samples()[index[0]])
        column = index[1] if len(index) > 1 else None
        raise BadValueError(
            argument,
            constraint.problem,
            shown.item(*index),
            row,
            column,
            *constraint.remedy,
            called=self.form.truth_name if argument == "y_true" else None,
        )
