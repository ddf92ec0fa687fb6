"""What the text metrics share."""

from typing import ClassVar

import attrs
import numpy as np

from ...errors import InputError
from ...inputs.formula import SampleFormula
from ...inputs.reader import Reader
from ...inputs.rows import Rows
from ...inputs.text_reader import TextReader
from ...kernels.arrays import Array, Floats
from ...results.summary import Summary
from ...results.values import Values
from ...statistics.sums import MeanOf
from ..base import Metric
from .passages import Passages, passages_of


@attrs.frozen
class TextFormula(SampleFormula):
    """Turns each row's texts into `width` numbers. No text goes further than this."""

    is_thread_safe = False  # Tokenising holds the GIL, so threads would gain nothing.
    takes_several: ClassVar[bool] = True  # References in a row.

    @property
    def width(self) -> int:
        return 1

    def of_rows(self, passages: Passages) -> Array:
        """Return a number, or `width` numbers, for each row."""
        raise NotImplementedError

    def apply(self, rows: Rows) -> Rows:
        numbers = np.concatenate([self.of_rows(part) for part in passages_of(rows)], dtype=float)
        return rows.with_outputs(numbers.reshape(-1, self.width), rows.schema)


class TextMetric(Metric):
    """A metric of `update(references, hypotheses)` that follows from sums over the rows."""

    _result: ClassVar[float]
    _limits = (0.0, 1.0)

    needs = (MeanOf(),)

    def _sample_formula(self) -> TextFormula:
        raise NotImplementedError

    def _of_sums(self, sums: MeanOf) -> Floats:
        """Return its value for each slot. By default, that is the mean of the rows' scores."""
        return sums.mean[:, 0]

    def _check_settings(self) -> None:
        if self.flatten:
            raise InputError(f"{type(self).__name__} scores whole rows. Leave out flatten.")

    def _reader(self) -> Reader:
        formula = self._sample_formula()
        return TextReader(
            ignore_index=self.ignore_index,
            nan_policy=self.nan_policy,
            takes_several=formula.takes_several,
            width=formula.width,
        )

    def _evaluate(self, summary: Summary) -> Values:
        return self._noting_undefined(Values(self._of_sums(summary.statistic(MeanOf))))
