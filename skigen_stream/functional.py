"""One-call forms of the core metrics. Each class documents the settings."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from .inputs.reader import Ignored
from .inputs.vocabulary import Label
from .kernels.arrays import ArrayLike
from .metrics import binned
from .metrics.areas import RocAuc
from .metrics.class_base import UNSTATED
from .metrics.confusion import ConfusionMatrix
from .metrics.curves import RocCurve
from .metrics.label_base import Average, ZeroDivision
from .metrics.labels import Accuracy, F1Score, Precision, Recall, Specificity
from .metrics.regression import (
    AdjustedR2Score,
    MeanAbsoluteError,
    MeanSquaredError,
    R2Score,
    RootMeanSquaredError,
)
from .saving.description import with_shared_settings
from .statistics.histogram import MaxBins

NanPolicy: TypeAlias = Literal["raise", "omit"]


def _at_once(metric: type, given: dict[str, Any]) -> Any:
    data = {name: given.get(name) for name in ("y_pred", "y_score", "sample_weight", "mask")}
    return with_shared_settings(metric, given).update(given["y_true"], **data).compute()


def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    multioutput: str | Sequence[float] = "uniform_average",
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`MeanSquaredError` of one batch."""
    return _at_once(MeanSquaredError, locals())


def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    multioutput: str | Sequence[float] = "uniform_average",
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`RootMeanSquaredError` of one batch."""
    return _at_once(RootMeanSquaredError, locals())


def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    multioutput: str | Sequence[float] = "uniform_average",
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`MeanAbsoluteError` of one batch."""
    return _at_once(MeanAbsoluteError, locals())


def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    multioutput: str | Sequence[float] = "uniform_average",
    force_finite: bool = True,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`R2Score` of one batch."""
    return _at_once(R2Score, locals())


def adjusted_r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    n_features: int,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    multioutput: str | Sequence[float] = "uniform_average",
    force_finite: bool = True,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`AdjustedR2Score` of one batch."""
    return _at_once(AdjustedR2Score, locals())


def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    normalize: bool = True,
    threshold: float | None = None,
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`Accuracy` of one batch."""
    return _at_once(Accuracy, locals())


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    average: Average = "binary",
    average_over: Sequence[Label] | None = None,
    zero_division: ZeroDivision = "warn",
    threshold: float | None = None,
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`Precision` of one batch."""
    return _at_once(Precision, locals())


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    average: Average = "binary",
    average_over: Sequence[Label] | None = None,
    zero_division: ZeroDivision = "warn",
    threshold: float | None = None,
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`Recall` of one batch."""
    return _at_once(Recall, locals())


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    average: Average = "binary",
    average_over: Sequence[Label] | None = None,
    zero_division: ZeroDivision = "warn",
    threshold: float | None = None,
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`F1Score` of one batch."""
    return _at_once(F1Score, locals())


def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    average: Average = "binary",
    average_over: Sequence[Label] | None = None,
    zero_division: ZeroDivision = "warn",
    threshold: float | None = None,
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`Specificity` of one batch."""
    return _at_once(Specificity, locals())


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    normalize: Literal["true", "pred", "all"] | None = None,
    threshold: float | None = None,
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`ConfusionMatrix` of one batch."""
    return _at_once(ConfusionMatrix, locals())


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    drop_intermediate: bool = True,
    max_bins: MaxBins = "auto",
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`RocCurve` of one batch."""
    return _at_once(RocCurve, locals())


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    mask: ArrayLike = None,
    average: binned.Average = "macro",
    average_over: Sequence[Label] | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    max_fpr: float | None = None,
    zero_division: ZeroDivision = "warn",
    max_bins: MaxBins = "auto",
    labels: Sequence[Label] | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`RocAuc` of one batch."""
    return _at_once(RocAuc, locals())
