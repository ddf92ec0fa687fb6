"""The usual metrics of each task, with their shared settings given once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from .composition.metric_set import MetricSet
from .inputs.reader import Ignored
from .inputs.vocabulary import Label
from .metrics.base import Metric
from .metrics.class_base import UNSTATED, ZeroDivision
from .metrics.items import MAX_ITEMS
from .metrics.labels.agreement import (
    Accuracy,
    BalancedAccuracy,
    CohenKappa,
    HammingLoss,
    MatthewsCorrcoef,
)
from .metrics.labels.base import Average
from .metrics.labels.ratios import F1Score, JaccardScore, Precision, Recall, Specificity
from .metrics.probabilities import BrierScore, LogLoss
from .metrics.ranking.areas import AveragePrecision, RocAuc
from .metrics.regression.base import Multioutput
from .metrics.regression.errors import MeanAbsoluteError, MeanSquaredError, RootMeanSquaredError
from .metrics.regression.shares import ExplainedVariance, R2Score
from .metrics.retrieval import (
    HitRate,
    MeanAveragePrecision,
    MeanReciprocalRank,
    Ndcg,
    PrecisionAtK,
    RecallAtK,
)
from .metrics.text.answers import ExactMatch
from .metrics.text.error_rates import WordErrorRate
from .metrics.text.rouge import Rouge
from .metrics.text.translation import Bleu, ChrF
from .saving import settings as checks
from .saving.description import with_shared_settings
from .saving.help import with_settings_of
from .statistics.histogram import MaxBins


def _metric_set(shared: Mapping[str, object], *classes: type[Metric]) -> MetricSet:
    """Return a set with a metric of each class, given those of the settings that it has.

    A preset gets its settings from `locals()`, so it must do that before it names anything else.
    """
    return MetricSet([with_shared_settings(cls, shared) for cls in classes])


@with_settings_of(MeanSquaredError)
def regression_metrics(
    *,
    multioutput: Multioutput = "uniform_average",
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> MetricSet:
    """MSE, RMSE, MAE, R2 and explained variance.

    >>> regression_metrics().update([1, 2, 3], [1, 2, 4]).compute()["r2_score"]
    0.5
    """
    shared = dict(locals())
    return _metric_set(
        shared,
        MeanSquaredError,
        RootMeanSquaredError,
        MeanAbsoluteError,
        R2Score,
        ExplainedVariance,
    )


@with_settings_of(F1Score, RocAuc)
def binary_metrics(
    *,
    threshold: float | None = None,
    pos_label: Label | None = UNSTATED,
    from_logits: bool = False,
    labels: Sequence[Label] | None = None,
    zero_division: ZeroDivision = "warn",
    max_bins: MaxBins = "auto",
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> MetricSet:
    """Accuracy, precision, recall, F1, specificity, balanced accuracy and MCC; with scores, also
    ROC AUC, average precision, log loss and the Brier score.

    Predicted labels: no setting, and `update(y_true, labels)`. The score metrics are left out.
    With scores: `threshold=0.5`, and `update(y_true, scores)`. For logits add `from_logits=True`.
    With both: no setting, and `update(y_true, labels, y_score=scores)`.

    >>> binary_metrics(threshold=0.5).update([0, 1, 1], [0.2, 0.4, 0.9]).compute()["roc_auc"]
    1.0
    """
    shared = {**locals(), "optional": threshold is None}
    of_labels = (
        Accuracy,
        Precision,
        Recall,
        F1Score,
        Specificity,
        BalancedAccuracy,
        MatthewsCorrcoef,
    )
    of_scores = RocAuc, AveragePrecision, LogLoss, BrierScore
    return _metric_set(shared, *of_labels, *of_scores)


@with_settings_of(F1Score, RocAuc)
def multiclass_metrics(
    *,
    average: Average = "macro",
    labels: Sequence[Label] | None = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
    max_bins: MaxBins = "auto",
    class_axis: int | None = None,
    one_hot: bool = False,
    flatten: bool = False,
    ignore_index: Ignored = None,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> MetricSet:
    """Accuracy, precision, recall, F1, balanced accuracy, MCC and kappa; with scores, also log
    loss and one-vs-rest ROC AUC.

    Predicted labels: no setting, and `update(y_true, labels)`. The score metrics are left out.
    Class scores: `update(y_true, scores)`, with `from_logits=True` unless they are probabilities,
    and `labels` unless column i is class i.
    With both: `update(y_true, labels, y_score=scores)`.

    The AUC keeps a histogram a class. For a vocabulary of many thousands, build your own set.

    >>> multiclass_metrics().update([0, 1, 2, 2], [0, 2, 2, 1]).compute()["f1_score"]
    0.5
    """
    shared = {**locals(), "optional": True, "multi_class": "ovr"}
    of_labels = Accuracy, Precision, Recall, F1Score, BalancedAccuracy, MatthewsCorrcoef, CohenKappa
    return _metric_set(shared, *of_labels, LogLoss, RocAuc)


@with_settings_of(F1Score, RocAuc)
def multilabel_metrics(
    *,
    tags: bool = False,
    threshold: float | None = None,
    average: Average = "macro",
    labels: Sequence[Label] | None = None,
    from_logits: bool = False,
    zero_division: ZeroDivision = "warn",
    max_bins: MaxBins = "auto",
    multilabel: bool = False,
    class_axis: int | None = None,
    ignore_index: Ignored = None,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> MetricSet:
    """Exact-match accuracy, Hamming loss, precision, recall, F1 and Jaccard; with scores, also ROC
    AUC and average precision. It takes labels, scores or both, as `binary_metrics` does.

    With `tags=True` it takes a list or set of labels a row, and has no score metrics.
    For masks of shape (N, C, H, W), pass `multilabel=True, class_axis=1`.

    >>> multilabel_metrics().update([[1, 0], [1, 1]], [[1, 1], [1, 1]]).compute()["hamming_loss"]
    0.25
    """
    shared = {**locals(), "optional": threshold is None}
    of_labels = Accuracy, HammingLoss, Precision, Recall, F1Score, JaccardScore
    of_scores = () if tags else (RocAuc, AveragePrecision)
    return _metric_set(shared, *of_labels, *of_scores)


@with_settings_of(Bleu)
def text_metrics(
    *, ignore_index: Ignored = None, nan_policy: Literal["raise", "omit"] = "raise"
) -> MetricSet:
    """BLEU, chrF, ROUGE 1, 2 and L, word error rate and exact match, of one reference a row.

    >>> text_metrics().update(["rain shut the pass"], ["snow shut the pass"]).compute()["rouge_1"]
    0.75
    """
    shared = dict(locals())
    rouges = [with_shared_settings(Rouge, shared | {"kind": kind}) for kind in ("1", "2", "L")]
    bleu, chrf, error_rate, exact_match = (
        with_shared_settings(cls, shared) for cls in (Bleu, ChrF, WordErrorRate, ExactMatch)
    )
    return MetricSet([bleu, chrf, *rouges, error_rate, exact_match])


@with_settings_of(Ndcg)
def retrieval_metrics(
    k: int | Sequence[int] = 10,
    *,
    ids: bool = False,
    gain: Literal["linear", "exponential"] = "linear",
    empty: Literal["zero", "skip", "raise"] = "zero",
    max_items: int = MAX_ITEMS,
    ignore_index: Ignored = None,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> MetricSet:
    """NDCG, mean average precision, reciprocal rank, precision, recall and hit rate, all at `k`.

    k: only this many of the best items count. A list gives every metric at each of its cuts.

    >>> retrieval_metrics(2).update([[0, 1, 1]], [[3, 2, 1]]).compute()["recall_at_2"]
    0.5
    """
    shared = dict(locals())
    classes = Ndcg, MeanAveragePrecision, MeanReciprocalRank, PrecisionAtK, RecallAtK, HitRate
    cuts = checks.checked("k", k, _cuts)
    return MetricSet(
        [with_shared_settings(cls, shared | {"k": cut}) for cut in cuts for cls in classes]
    )


def _cuts(k: object) -> list[object]:
    """Check `k` of `retrieval_metrics`, as a list. Each metric checks its own cut."""
    is_list = isinstance(k, Iterable) and not isinstance(k, str)
    cuts = checks.items(k) if is_list else [k]
    is_distinct = all(cuts.count(cut) == 1 for cut in cuts)
    checks.require(cuts and is_distinct, "a whole number from 1, or a list of distinct ones")
    return cuts
