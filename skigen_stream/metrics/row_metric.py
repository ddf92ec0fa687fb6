"""The family of metrics that are a function of each row's strings or lists."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from ..errors import InputError
from ..inputs.formula import SampleFormula, UserFormula
from ..inputs.reader import Reader
from ..inputs.row_reader import COLUMN_TYPES, RowReader, RowType
from ..inputs.rows import Layout, Rows, Schema
from ..kernels.arrays import Floats
from ..results.summary import Summary
from ..results.values import Values
from ..statistics.sums import MeanOf
from .base import Metric


@attrs.frozen(eq=False)
class _EachRow(UserFormula):
    """Calls a function for each row, and makes an output of each number that it returns."""

    of_row: Callable[[Any, Any], float | Sequence[float]]

    def apply(self, rows: Rows) -> Rows:
        results = list(map(self.of_row, rows.truth.tolist(), rows.pred.tolist()))
        numbers = _as_matrix(results)
        self.check_results(rows, numbers, "The result of of_row")
        schema, width = rows.schema, numbers.shape[1]
        if schema.width != width:
            schema = Schema(Layout.VALUES, width)
        return rows.with_outputs(numbers, schema)


def _as_matrix(results: Sequence[float | Sequence[float]]) -> Floats:
    try:
        numbers = np.array(results)
    except ValueError:  # Their lengths differ.
        numbers = np.empty(0)
    if numbers.dtype.kind not in "fiub" or numbers.ndim > 2 or not numbers.size:
        raise InputError(
            f"of_row returned {results[:3]!r:.200} for the first rows. It must return a number, or "
            "a tuple of as many numbers for every row."
        )
    return numbers.astype(np.float64).reshape(len(results), -1)


class RowMetric(Metric):
    """A metric of text or lists: `of_row` gives numbers, and `formula` takes their means.

    Set `row_types` to what a row of `y_true` and of `y_pred` holds: "text" or "list".
    """

    _result: ClassVar[float]

    row_types: ClassVar[tuple[RowType, RowType]] = ("text", "text")
    needs = (MeanOf(),)

    def of_row(self, y_true: Any, y_pred: Any) -> float | Sequence[float]:
        """Return a number, or a tuple of numbers, from one row's strings or lists."""
        raise NotImplementedError

    def formula(self, *means: Any, **_: Any) -> Floats:
        """Return the metric from the weighted mean of each of those numbers, an array by slot."""
        if len(means) > 1:
            raise InputError(
                f"of_row returns {len(means)} numbers, so {type(self).__name__} needs a formula "
                "that takes the mean of each."
            )
        return np.asarray(means[0])

    def _check_settings(self) -> None:
        row_types = self.row_types
        is_pair = isinstance(row_types, tuple) and len(row_types) == 2
        if not is_pair or not set(row_types).issubset(COLUMN_TYPES):
            raise InputError(f'row_types is {row_types!r:.80}. Give two of "text" and "list".')
        if self.flatten:
            raise InputError(f"{type(self).__name__} scores whole rows. Leave out flatten.")
        if self.ignore_index is not None and row_types[0] == "list":
            raise InputError(
                "ignore_index does not look into lists. Take those values out in of_row."
            )

    def _reader(self) -> Reader:
        return self._reader_of(RowReader)

    def _sample_formula(self) -> SampleFormula:
        return _EachRow(self.of_row)

    def _evaluate(self, summary: Summary) -> Values:
        means = summary.statistic(MeanOf).mean
        return self._noting_undefined(Values(np.array(self.formula(*means.T), np.float64)))
