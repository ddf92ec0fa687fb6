"""Streaming, mergeable evaluation metrics: update with batches, merge across workers, compute.

The public API is this module's `__all__`, `skigen_stream.custom` and `skigen_stream.integrations`.
"""

from .accumulator import Accumulator, from_bytes, load, merge
from .composition.compare import compare
from .composition.comparison import Comparison
from .composition.confidence_interval import ConfidenceInterval
from .composition.grouped import Grouped
from .composition.metric_set import MetricSet
from .composition.multi_task import MultiTask
from .composition.windowed import Windowed
from .errors import ApproximationWarning, InputError, MergeError, StateError, UndefinedMetricWarning
from .functional import (
    accuracy_score,
    adjusted_r2_score,
    confusion_matrix,
    f1_score,
    mean_absolute_error,
    mean_squared_error,
    precision_score,
    r2_score,
    recall_score,
    roc_auc_score,
    roc_curve,
    root_mean_squared_error,
    specificity_score,
)
from .metrics.areas import AveragePrecision, RocAuc
from .metrics.calibration import CalibrationCurve, ExpectedCalibrationError
from .metrics.confusion import ConfusionMatrix
from .metrics.curves import PrecisionRecallCurve, RocCurve
from .metrics.labels import (
    Accuracy,
    BalancedAccuracy,
    CohenKappa,
    F1Score,
    FBetaScore,
    HammingLoss,
    JaccardScore,
    MatthewsCorrcoef,
    Precision,
    Recall,
    Specificity,
)
from .metrics.losses import Mean, MeanLoss
from .metrics.median import MedianAbsoluteError
from .metrics.operating_points import (
    BestThreshold,
    OperatingPoint,
    PrecisionAtRecall,
    RecallAtPrecision,
)
from .metrics.probabilities import BrierScore, LogLoss, Perplexity, TopKAccuracy
from .metrics.regression import (
    AdjustedR2Score,
    ExplainedVariance,
    MaxError,
    MeanAbsoluteError,
    MeanAbsolutePercentageError,
    MeanPinballLoss,
    MeanSquaredError,
    MeanSquaredLogError,
    MeanTweedieDeviance,
    PearsonCorrelation,
    R2Score,
    RootMeanSquaredError,
    RootMeanSquaredLogError,
)
from .metrics.report import ClassificationReport
from .plots import plot
from .presets import binary_metrics, multiclass_metrics, regression_metrics
from .tables import evaluate
from .values import Difference, Interval

__version__ = "0.1.0"

__all__ = [
    "Accumulator",
    "Accuracy",
    "AdjustedR2Score",
    "ApproximationWarning",
    "AveragePrecision",
    "BalancedAccuracy",
    "BestThreshold",
    "BrierScore",
    "CalibrationCurve",
    "ClassificationReport",
    "CohenKappa",
    "Comparison",
    "ConfidenceInterval",
    "ConfusionMatrix",
    "Difference",
    "ExpectedCalibrationError",
    "ExplainedVariance",
    "F1Score",
    "FBetaScore",
    "Grouped",
    "HammingLoss",
    "InputError",
    "Interval",
    "JaccardScore",
    "LogLoss",
    "MatthewsCorrcoef",
    "MaxError",
    "Mean",
    "MeanAbsoluteError",
    "MeanAbsolutePercentageError",
    "MeanLoss",
    "MeanPinballLoss",
    "MeanSquaredError",
    "MeanSquaredLogError",
    "MeanTweedieDeviance",
    "MedianAbsoluteError",
    "MergeError",
    "MetricSet",
    "MultiTask",
    "OperatingPoint",
    "PearsonCorrelation",
    "Perplexity",
    "Precision",
    "PrecisionAtRecall",
    "PrecisionRecallCurve",
    "R2Score",
    "Recall",
    "RecallAtPrecision",
    "RocAuc",
    "RocCurve",
    "RootMeanSquaredError",
    "RootMeanSquaredLogError",
    "Specificity",
    "StateError",
    "TopKAccuracy",
    "UndefinedMetricWarning",
    "Windowed",
    "accuracy_score",
    "adjusted_r2_score",
    "binary_metrics",
    "compare",
    "confusion_matrix",
    "evaluate",
    "f1_score",
    "from_bytes",
    "load",
    "mean_absolute_error",
    "mean_squared_error",
    "merge",
    "multiclass_metrics",
    "plot",
    "precision_score",
    "r2_score",
    "recall_score",
    "regression_metrics",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
    "specificity_score",
]
