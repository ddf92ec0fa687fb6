"""The parts for a metric of your own. docs/reference/custom-metrics.md shows how."""

from .composition.laws import check_laws
from .metrics.labels.base import ClassRatio
from .metrics.regression.base import RegressionMetric
from .metrics.row_metric import RowMetric
from .saving.settings import setting, with_settings
from .statistics.counts import Outcomes
from .statistics.moments import Moments
from .statistics.own import OwnStatistic
from .statistics.sums import Errors, MeanOf

__all__ = [
    "ClassRatio",
    "Errors",
    "MeanOf",
    "Moments",
    "Outcomes",
    "OwnStatistic",
    "RegressionMetric",
    "RowMetric",
    "check_laws",
    "setting",
    "with_settings",
]
