"""One-call forms of the metrics, under scikit-learn's names.

Each takes one batch, and its class's settings as keywords. Editors read their signatures from
functional.pyi, which tools/write_stubs.py keeps in step.
"""

import functools
import inspect
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from .composition.grouped import Grouped
from .description import UnstatedLabel
from .errors import InputError
from .inputs.batch import Batch
from .inputs.containers import shape_of
from .kernels.arrays import ArrayLike
from .metrics import clustering, curves, probabilities, retrieval
from .metrics.labels import agreement, matrices, rates, ratios
from .metrics.ranking import areas, multilabel
from .metrics.ranking.at_once import exact_roc_auc
from .metrics.regression import d2_scores, deviances, errors, forecasts, median, shares
from .metrics.report import ClassificationReport
from .saving.description import with_shared_settings
from .saving.help import with_settings_of

_DATA = """\
sample_weight: a weight for each row, or each element.
mask: True keeps a row or an element, and False drops it.
per: each row's query, where a row is not a whole list.
samplewise: give a matrix for each sample, and not for each label.
target_names: what to call the classes, in order.
output_dict: give a dict, and not text.
"""
_LABELS, _SCORES = ("y_true", "y_pred"), ("y_true", "y_score")
_PROBABILITIES, _CLUSTERS = ("y_true", "y_proba"), ("labels_true", "labels_pred")

# Checking settings takes longer than scoring a small batch.
_SIMPLE_TYPES = {type(None), bool, int, float, str, UnstatedLabel}
_remembered = functools.lru_cache(maxsize=128, typed=True)(operator.call)


def _template(kind: type, given: dict[str, Any]) -> Any:
    """One that others may share, so it is not to be updated."""
    settings = {own.alias: given[own.alias] for own in attrs.fields(kind) if own.alias in given}
    is_simple = {*map(type, settings.values())} <= _SIMPLE_TYPES
    return (_remembered if is_simple else operator.call)(kind, **settings)


def _at_once(kind: type, given: dict[str, Any]) -> Any:
    truth, pred = list(given.values())[:2]
    more = {name: given.get(name) for name in ("sample_weight", "mask", "per")}
    return _template(kind, given)._blank().update(truth, pred, **more).compute()


def _by_sorting(kind: type, given: dict[str, Any]) -> Any:
    data = {name: given[name] for name in ("y_true", "sample_weight", "mask")}
    area = exact_roc_auc(_template(kind, given), Batch(y_pred=given["y_score"], **data))
    return _at_once(kind, given) if area is None else area


def _one_call(
    name: str,
    kind: type,
    positional: Sequence[str] = _LABELS,
    run: Callable[[type, dict[str, Any]], Any] = _at_once,
    **own: tuple[Any, Any],
) -> Callable[..., Any]:
    """`own` has the type and the default of keywords that the class lacks, or has otherwise."""
    new = inspect.Parameter
    data = dict.fromkeys(
        ("sample_weight", "mask", *["per"] * issubclass(kind, retrieval.RetrievalMetric)),
        (ArrayLike, None),
    )
    settings = inspect.signature(kind).parameters
    keywords = data | {k: (p.annotation, p.default) for k, p in settings.items()} | own
    first = [
        new(
            key,
            new.POSITIONAL_OR_KEYWORD,
            annotation=(found := keywords.pop(key, (ArrayLike, new.empty)))[0],
            default=found[1],
        )
        for key in positional
    ]
    rest = [
        new(key, new.KEYWORD_ONLY, annotation=annotation, default=default)
        for key, (annotation, default) in keywords.items()
        if key not in ("name", "optional")
    ]
    signature = inspect.Signature([*first, *rest])
    defaults = {key: own.default for key, own in signature.parameters.items()}

    @functools.cache
    def check_call(n_arguments: int, *names: str) -> None:
        signature.bind(*range(n_arguments), **dict.fromkeys(names))

    def function(*arguments: Any, **keywords: Any) -> Any:
        check_call(len(arguments), *keywords)
        return run(kind, defaults | dict(zip(positional, arguments, strict=False)) | keywords)

    function.__name__ = function.__qualname__ = name
    summary = re.split(r"\n\n(?=Args:|Examples:)", kind.__doc__ or "")[0]
    function.__doc__ = f"`{kind.__name__}` of one batch.\n\n{summary}\n\n{_DATA}"
    vars(function).update(__signature__=signature, _kind=kind)
    return with_settings_of(kind)(function)


def _by_label_or_sample(kind: type, given: dict[str, Any]) -> Any:
    if not given["samplewise"]:
        return _at_once(kind, given)
    shape = shape_of(given["y_true"], "y_true")
    if len(shape) != 2 or shape[1] < 2:
        raise InputError("samplewise is for multilabel data. Give y_true a column for each label.")
    metric = with_shared_settings(
        matrices.ConfusionMatrix, given | {"flatten": True, "labels": [0, 1]}
    )
    more = {name: given[name] for name in ("sample_weight", "mask")}
    rows, grouped = np.arange(shape[0]), Grouped(metric, max_groups=max(shape[0], 1))
    found = grouped.update(given["y_true"], given["y_pred"], groups=rows, **more).compute()
    return np.array([found.get(row, np.zeros((2, 2), np.int64)) for row in rows])


def _report(kind: type, given: dict[str, Any]) -> Any:
    report, names = _at_once(kind, given), given["target_names"]
    if names is not None:
        if len(names) != len(report):
            raise InputError(
                f"There are {len(report)} classes and {len(names)} target_names. Name each."
            )
        report = type(report)(
            dict(zip(names, report.values(), strict=True)), report.averages, given["digits"]
        )
    if not given["output_dict"]:
        return repr(report)
    rows = {str(name): dict(row) for name, row in report.to_dict().items()}
    is_multilabel = (
        not (given["flatten"] or given["one_hot"])
        and np.prod(shape_of(given["y_true"], "y_true")[1:]) > 1
    )
    if is_multilabel:
        by_sample = _at_once(rates.PrecisionRecallFscoreSupport, given | {"average": "samples"})
        rows["samples avg"] = dict(
            zip(("precision", "recall", "f1_score"), by_sample, strict=False)
        )
        rows["samples avg"]["support"] = rows["micro avg"]["support"]
    for row in rows.values():  # As scikit-learn has them.
        row["f1-score"] = row.pop("f1_score")
        row.pop("specificity", None)
    return rows if is_multilabel else {"accuracy": rows.pop("micro avg")["recall"], **rows}


_FUNCTIONS: dict[str, Any] = {
    "accuracy_score": (agreement.Accuracy,),
    "balanced_accuracy_score": (agreement.BalancedAccuracy,),
    "cohen_kappa_score": (agreement.CohenKappa, ("y1", "y2")),
    "hamming_loss": (agreement.HammingLoss,),
    "matthews_corrcoef": (agreement.MatthewsCorrcoef,),
    "zero_one_loss": (agreement.ZeroOneLoss,),
    "f1_score": (ratios.F1Score,),
    "fbeta_score": (ratios.FBetaScore,),
    "jaccard_score": (ratios.JaccardScore,),
    "precision_score": (ratios.Precision,),
    "recall_score": (ratios.Recall,),
    "specificity_score": (ratios.Specificity,),
    "class_likelihood_ratios": (rates.ClassLikelihoodRatios,),
    "precision_recall_fscore_support": (rates.PrecisionRecallFscoreSupport,),
    "confusion_matrix": (matrices.ConfusionMatrix,),
    "brier_score_loss": (probabilities.BrierScore, _PROBABILITIES),
    "d2_brier_score": (probabilities.D2Brier, _PROBABILITIES),
    "d2_log_loss_score": (probabilities.D2LogLoss, _PROBABILITIES),
    "log_loss": (probabilities.LogLoss, _PROBABILITIES),
    "hinge_loss": (probabilities.HingeLoss, ("y_true", "pred_decision")),
    "top_k_accuracy_score": (probabilities.TopKAccuracy, _SCORES),
    "average_precision_score": (areas.AveragePrecision, _SCORES),
    "roc_auc_score": (areas.RocAuc, _SCORES, _by_sorting),
    "confusion_matrix_at_thresholds": (curves.ConfusionMatrixAtThresholds, _SCORES),
    "det_curve": (curves.DetCurve, (*_SCORES, "pos_label", "sample_weight", "drop_intermediate")),
    "precision_recall_curve": (curves.PrecisionRecallCurve, _SCORES),
    "roc_curve": (curves.RocCurve, _SCORES),
    "coverage_error": (multilabel.CoverageError, _SCORES),
    "label_ranking_average_precision_score": (multilabel.LabelRankingAveragePrecision, _SCORES),
    "label_ranking_loss": (multilabel.LabelRankingLoss, _SCORES),
    "dcg_score": (retrieval.Dcg, _SCORES),
    "ndcg_score": (retrieval.Ndcg, _SCORES),
    "max_error": (errors.MaxError,),
    "mean_absolute_error": (errors.MeanAbsoluteError,),
    "mean_absolute_percentage_error": (errors.MeanAbsolutePercentageError,),
    "mean_squared_error": (errors.MeanSquaredError,),
    "mean_squared_log_error": (errors.MeanSquaredLogError,),
    "root_mean_squared_error": (errors.RootMeanSquaredError,),
    "root_mean_squared_log_error": (errors.RootMeanSquaredLogError,),
    "median_absolute_error": (median.MedianAbsoluteError,),
    "mean_pinball_loss": (forecasts.MeanPinballLoss,),
    "mean_gamma_deviance": (deviances.MeanGammaDeviance,),
    "mean_poisson_deviance": (deviances.MeanPoissonDeviance,),
    "mean_tweedie_deviance": (deviances.MeanTweedieDeviance,),
    "adjusted_r2_score": (shares.AdjustedR2Score, (*_LABELS, "n_features")),
    "explained_variance_score": (shares.ExplainedVariance,),
    "r2_score": (shares.R2Score,),
    "d2_absolute_error_score": (d2_scores.D2AbsoluteError,),
    "d2_pinball_score": (d2_scores.D2Pinball,),
    "d2_tweedie_score": (d2_scores.D2Tweedie,),
    "adjusted_mutual_info_score": (clustering.AdjustedMutualInfo, _CLUSTERS),
    "adjusted_rand_score": (clustering.AdjustedRand, _CLUSTERS),
    "completeness_score": (clustering.Completeness, _CLUSTERS),
    "fowlkes_mallows_score": (clustering.FowlkesMallows, _CLUSTERS),
    "homogeneity_completeness_v_measure": (clustering.HomogeneityCompletenessVMeasure, _CLUSTERS),
    "homogeneity_score": (clustering.Homogeneity, _CLUSTERS),
    "mutual_info_score": (clustering.MutualInfo, _CLUSTERS),
    "normalized_mutual_info_score": (clustering.NormalizedMutualInfo, _CLUSTERS),
    "pair_confusion_matrix": (clustering.PairConfusionMatrix, _CLUSTERS),
    "rand_score": (clustering.Rand, _CLUSTERS),
    "v_measure_score": (clustering.VMeasure, _CLUSTERS),
    "multilabel_confusion_matrix": (
        matrices.MultilabelConfusionMatrix,
        _LABELS,
        _by_label_or_sample,
    ),
    "classification_report": (ClassificationReport, _LABELS, _report),
}
_OWN_KEYWORDS: dict[str, dict[str, tuple[Any, Any]]] = {
    "multilabel_confusion_matrix": {"samplewise": (bool, False)},
    "classification_report": {
        "target_names": (Sequence[str] | None, None),
        "output_dict": (bool, False),
    },
}

globals().update(
    {
        name: _one_call(name, *recipe, **_OWN_KEYWORDS.get(name, {}))
        for name, recipe in _FUNCTIONS.items()
    }
)
