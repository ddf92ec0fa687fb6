"""The family of regression metrics: a value for each output, then `multioutput`."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from ...errors import InputError
from ...inputs.number_readers import NumberReader
from ...inputs.reader import Reader
from ...inputs.rows import Schema
from ...inputs.vocabulary import Label
from ...kernels.arrays import Array, Floats
from ...results.summary import Summary
from ...results.values import Values
from ...saving import settings as checks
from ...saving.settings import setting, with_settings
from ...statistics.moments import Moments
from ...statistics.sums import MeanOf
from ..base import Metric, Scale, averaged

# Sums of squared deviations below this have lost digits to underflow.
SMALLEST_SPREAD = 1e-290


def _output_weights(value: object) -> tuple[float, ...]:
    """Check that `multioutput` is a list of weights, and return it as a tuple."""
    checks.require(not isinstance(value, str), "a list of weights")
    weights = tuple(map(checks.non_negative, checks.items(value)))
    checks.require(any(weights), "a list of weights that are not all 0")
    return weights


Multioutput: TypeAlias = Literal["uniform_average", "raw_values"] | Sequence[float]

check_multioutput = checks.allowing(_output_weights, "uniform_average", "raw_values")


@with_settings
class RegressionMetric(Metric):
    """A regression metric: declare `needs`, and a `formula` that gives a value a (slot, output).

    multioutput: "uniform_average", "raw_values", or a weight for each output.
    """

    _result: ClassVar[float | Floats]

    multioutput: Multioutput = setting(default="uniform_average", check=check_multioutput)

    @property
    def higher_is_better(self) -> bool | None:
        return False

    # This signature lets each subclass name and type the statistics that it needs.
    def formula(self, *statistics: Any, **_: Any) -> Floats:
        """Return an array of (slot, output), from the statistics in the order of `needs`."""
        raise NotImplementedError

    def _reader(self) -> Reader:
        return self._reader_of(NumberReader)

    def _check_schema(self, schema: Schema) -> None:
        if not isinstance(self.multioutput, str) and len(self.multioutput) != schema.width:
            raise InputError(
                f"multioutput has {len(self.multioutput)} weights, but there are {schema.width} "
                "outputs. Give one weight an output."
            )

    def _evaluate(self, summary: Summary) -> Values:
        data = self._over_outputs(self.formula(*summary.statistics), summary)
        return self._noting_undefined(Values(data, self._value_names(summary.schema)))

    def _value_names(self, schema: Schema) -> list[Label] | None:
        return list(range(schema.width)) if self.multioutput == "raw_values" else None

    def _over_outputs(self, by_output: Floats, summary: Summary) -> Floats:
        """Combine the values along the last axis, as `multioutput` says."""
        if self.multioutput == "raw_values":
            return np.array(by_output, np.float64)
        if summary.schema.width == 1:
            return np.array(by_output[..., 0], np.float64)
        weights = np.broadcast_to(self._weights(summary), by_output.shape)
        return averaged(by_output, weights, np.ones(by_output.shape, bool))

    def _weights(self, summary: Summary) -> Array:
        """Return the weight of each output, in a shape that broadcasts to (slot, output)."""
        return np.array(1.0 if isinstance(self.multioutput, str) else self.multioutput)


class ErrorMetric(RegressionMetric):
    """A regression metric that is never negative."""

    _limits = (0.0, math.inf)
    _scale: ClassVar[Scale] = "log"
    _has_heavy_tails = True
    _undefined_when = "an output has no rows, or the numbers pass the range of float64"


@with_settings
class ExplainedShare(RegressionMetric):
    """One minus a share of the truth's variance. The truth's `Moments` come first in `needs`.

    multioutput: "uniform_average", "raw_values", "variance_weighted", or a weight an output.
    force_finite: for a constant truth, give 1 if the predictions are perfect and else 0.
    """

    multioutput: Multioutput | Literal["variance_weighted"] = setting(
        default="uniform_average",
        check=checks.allowing(check_multioutput, "variance_weighted"),
    )  # type: ignore[assignment]
    force_finite: bool = setting(default=True, check=checks.flag)

    _limits = (-math.inf, 1.0)

    @property
    def higher_is_better(self) -> bool | None:
        return True

    def _explained(self, unexplained: Floats, truth: Moments) -> Floats:
        """Return one minus the unexplained sum of squares over that of the truth."""
        share = np.where(truth.spread < SMALLEST_SPREAD, np.nan, 1.0 - unexplained / truth.spread)
        perfect, imperfect = (1.0, 0.0) if self.force_finite else (np.nan, -np.inf)
        return np.where(truth.constant, np.where(unexplained == 0, perfect, imperfect), share)

    def _weights(self, summary: Summary) -> Array:
        if self.multioutput != "variance_weighted":
            return super()._weights(summary)
        return summary.statistic(Moments).spread


class MeanOfTerm(ErrorMetric):
    """The mean of what `MeanOf`, its only need, sums."""

    def formula(self, terms: MeanOf) -> Floats:
        return terms.mean
