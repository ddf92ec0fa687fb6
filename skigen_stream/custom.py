"""The parts from which to write a metric of your own. docs/custom-metrics.md shows how."""

from .metrics.labels.base import ClassRatio
from .metrics.regression.base import RegressionMetric
from .statistics.counts import Outcomes
from .statistics.moments import Moments
from .statistics.sums import Errors, MeanOf

__all__ = ["ClassRatio", "Errors", "MeanOf", "Moments", "Outcomes", "RegressionMetric"]
