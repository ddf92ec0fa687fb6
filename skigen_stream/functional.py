"""One-call forms of the metrics, under scikit-learn's names.

Each takes one batch, and its class's settings as keywords. Editors read their signatures from
functional.pyi, which tools/write_stubs.py keeps in step.
"""

import functools
import inspect
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import attrs
import numpy as np

from .composition.grouped import Grouped
from .description import UnstatedLabel
from .errors import InputError
from .inputs.containers import shape_of
from .kernels.arrays import ArrayLike
from .metrics import clustering, curves, probabilities, retrieval
from .metrics.base import Metric
from .metrics.labels import agreement, matrices, rates, ratios
from .metrics.ranking import areas, multilabel
from .metrics.ranking.at_once import exact_roc_auc
from .metrics.regression import d2_scores, deviances, errors, forecasts, median, shares
from .metrics.regression.rank_correlations import KendallTau, SpearmanCorrelation
from .metrics.report import ClassificationReport, Report, Row
from .saving.description import with_shared_settings
from .saving.help import with_settings_of

M = TypeVar("M", bound=Metric)

# Every argument of a call by name, in the order of the signature, with defaults filled in.
_Arguments: TypeAlias = dict[str, Any]

_ARGUMENT_HELP = """\
sample_weight: a weight for each row, or each element.
mask: True keeps a row or an element, and False drops it.
per: each row's query, where a row is not a whole list.
samplewise: give a matrix for each sample, and not for each label.
target_names: what to call the classes, in order.
output_dict: give a dict, and not text.
"""

# What scikit-learn calls the truth and the prediction.
_LABELS = "y_true", "y_pred"
_SCORES = "y_true", "y_score"
_PROBABILITIES = "y_true", "y_proba"
_CLUSTERS = "labels_true", "labels_pred"

# Checking settings takes longer than scoring a small batch, so metrics are cached by them.
_SIMPLE_TYPES = {type(None), bool, int, float, str, UnstatedLabel}
_cached_call = functools.lru_cache(maxsize=128, typed=True)(operator.call)


def _template(cls: type[M], arguments: _Arguments) -> M:
    """Return a metric with the call's settings. Other calls may share it, so never update it."""
    settings = {
        field.alias: arguments[field.alias]
        for field in attrs.fields(cls)
        if field.alias in arguments
    }
    if {*map(type, settings.values())} <= _SIMPLE_TYPES:
        return cast(M, _cached_call(cls, **settings))
    return cls(**settings)


def _at_once(cls: type[Metric], arguments: _Arguments) -> Any:
    """Return the metric's value on the call's one batch."""
    truth, pred = list(arguments.values())[:2]
    keywords = {name: arguments.get(name) for name in ("sample_weight", "mask", "per")}
    return _template(cls, arguments)._blank().update(truth, pred, **keywords).compute()


def _by_sorting(cls: type[areas.RocAuc], arguments: _Arguments) -> object:
    """Return the AUC by sorting the scores where that applies, and else from a histogram."""
    data = {name: arguments[name] for name in ("y_true", "sample_weight", "mask")}
    area = exact_roc_auc(_template(cls, arguments), data | {"y_pred": arguments["y_score"]})
    return _at_once(cls, arguments) if area is None else area


class _Keyword(NamedTuple):
    annotation: object
    default: object


class _Recipe(NamedTuple):
    """How a one-call function is made from a metric class."""

    cls: type[Metric]
    positional: Sequence[str] = _LABELS  # The parameters that may be given by position.
    run: Callable[..., object] = _at_once  # It takes the class and the `_Arguments`.
    extra_keywords: Mapping[str, _Keyword] = {}  # Those that only `run` reads.


def _signature(recipe: _Recipe) -> inspect.Signature:
    """Return the signature: the positional parameters, weights and masks, and the settings."""
    optional_array = _Keyword(ArrayLike, None)
    keywords = {"sample_weight": optional_array, "mask": optional_array}
    if issubclass(recipe.cls, retrieval.RetrievalMetric):
        keywords["per"] = optional_array
    for name, setting in inspect.signature(recipe.cls).parameters.items():
        if name not in ("name", "optional"):  # These only matter in a set.
            keywords[name] = _Keyword(setting.annotation, setting.default)
    keywords.update(recipe.extra_keywords)

    parameters = []
    for name in recipe.positional:
        annotation, default = keywords.pop(name, _Keyword(ArrayLike, Parameter.empty))
        parameters.append(
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation, default=default)
        )
    for name, (annotation, default) in keywords.items():
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        )
    return inspect.Signature(parameters)


def _one_call(name: str, recipe: _Recipe) -> Callable[..., object]:
    """Return the function of this name, with its signature and its docstring."""
    cls, positional, run = recipe.cls, recipe.positional, recipe.run
    signature = _signature(recipe)
    defaults = {parameter.name: parameter.default for parameter in signature.parameters.values()}

    @functools.cache  # Binding is slow, so each form of call is checked only once.
    def check_call(n_positional: int, *keyword_names: str) -> None:
        signature.bind(*range(n_positional), **dict.fromkeys(keyword_names))

    def function(*args: object, **kwargs: object) -> object:
        check_call(len(args), *kwargs)
        return run(cls, defaults | dict(zip(positional, args, strict=False)) | kwargs)

    function.__name__ = function.__qualname__ = name
    summary = re.split(r"\n\n(?=Args:|Examples:)", cls.__doc__ or "")[0]
    function.__doc__ = f"`{cls.__name__}` of one batch.\n\n{summary}\n\n{_ARGUMENT_HELP}"
    function.__signature__ = signature  # type: ignore[attr-defined]
    function._kind = cls  # type: ignore[attr-defined]
    return with_settings_of(cls)(function)


def _by_label_or_sample(cls: type[Metric], arguments: _Arguments) -> object:
    """Return a 2 x 2 matrix for each label; or with `samplewise`, for each sample."""
    if not arguments["samplewise"]:
        return _at_once(cls, arguments)
    if arguments["tags"]:
        raise InputError("samplewise is for indicator matrices. Pass those, and leave out tags.")
    shape = shape_of(arguments["y_true"], "y_true")
    if (
        len(shape) != 2
        or shape[1] < 2
        or (arguments["multilabel"] and arguments["class_axis"] in (0, -2))
    ):
        raise InputError("samplewise is for multilabel data. Give y_true a column for each label.")
    # Each sample becomes a group, whose rows are its labels.
    settings = arguments | {
        "flatten": True,
        "multilabel": False,
        "class_axis": None,
        "labels": [0, 1],
    }
    metric = with_shared_settings(matrices.ConfusionMatrix, settings)
    samples = np.arange(shape[0])
    grouped = Grouped(metric, max_groups=max(len(samples), 1))
    grouped.update(
        arguments["y_true"],
        arguments["y_pred"],
        groups=samples,
        sample_weight=arguments["sample_weight"],
        mask=arguments["mask"],
    )
    by_sample = grouped.compute()
    return np.array([by_sample.get(sample, np.zeros((2, 2), np.int64)) for sample in samples])


def _report(cls: type[Metric], arguments: _Arguments) -> str | dict[str, Row | float]:
    """Return the classification report as text, or with `output_dict` as a dict."""
    report: Report = _at_once(cls, arguments)
    names = arguments["target_names"]
    if names is not None:
        if len(names) != len(report):
            raise InputError(
                f"There are {len(report)} classes and {len(names)} target_names. Name each."
            )
        renamed = dict(zip(names, report.values(), strict=True))
        report = Report(renamed, report.averages, arguments["digits"])
    return _report_as_dict(report, arguments) if arguments["output_dict"] else repr(report)


def _report_as_dict(report: Report, arguments: _Arguments) -> dict[str, Row | float]:
    """Return the report with the rows and the column names that scikit-learn gives it."""
    rows = {str(name): dict(row) for name, row in report.to_dict().items()}
    is_multilabel = (
        arguments["tags"]
        or arguments["multilabel"]
        or (
            not (arguments["flatten"] or arguments["one_hot"])
            and np.prod(shape_of(arguments["y_true"], "y_true")[1:]) > 1
        )
    )
    if is_multilabel:
        means = _at_once(rates.PrecisionRecallFscoreSupport, arguments | {"average": "samples"})
        rows["samples avg"] = {
            "precision": means.precision,
            "recall": means.recall,
            "f1_score": means.fscore,
            "support": rows["micro avg"]["support"],
        }
    for row in rows.values():
        row["f1-score"] = row.pop("f1_score")
        row.pop("specificity", None)
    if is_multilabel:
        return {**rows}
    accuracy = rows.pop("micro avg")["recall"]
    return {"accuracy": accuracy, **rows}


_FUNCTIONS = {
    "accuracy_score": _Recipe(agreement.Accuracy),
    "balanced_accuracy_score": _Recipe(agreement.BalancedAccuracy),
    "cohen_kappa_score": _Recipe(agreement.CohenKappa, ("y1", "y2")),
    "hamming_loss": _Recipe(agreement.HammingLoss),
    "matthews_corrcoef": _Recipe(agreement.MatthewsCorrcoef),
    "zero_one_loss": _Recipe(agreement.ZeroOneLoss),
    "f1_score": _Recipe(ratios.F1Score),
    "fbeta_score": _Recipe(ratios.FBetaScore),
    "jaccard_score": _Recipe(ratios.JaccardScore),
    "precision_score": _Recipe(ratios.Precision),
    "recall_score": _Recipe(ratios.Recall),
    "specificity_score": _Recipe(ratios.Specificity),
    "class_likelihood_ratios": _Recipe(rates.ClassLikelihoodRatios),
    "precision_recall_fscore_support": _Recipe(rates.PrecisionRecallFscoreSupport),
    "confusion_matrix": _Recipe(matrices.ConfusionMatrix),
    "brier_score_loss": _Recipe(probabilities.BrierScore, _PROBABILITIES),
    "d2_brier_score": _Recipe(probabilities.D2Brier, _PROBABILITIES),
    "d2_log_loss_score": _Recipe(probabilities.D2LogLoss, _PROBABILITIES),
    "log_loss": _Recipe(probabilities.LogLoss, _PROBABILITIES),
    "hinge_loss": _Recipe(probabilities.HingeLoss, ("y_true", "pred_decision")),
    "top_k_accuracy_score": _Recipe(probabilities.TopKAccuracy, _SCORES),
    "average_precision_score": _Recipe(areas.AveragePrecision, _SCORES),
    "roc_auc_score": _Recipe(areas.RocAuc, _SCORES, _by_sorting),
    "confusion_matrix_at_thresholds": _Recipe(curves.ConfusionMatrixAtThresholds, _SCORES),
    "det_curve": _Recipe(
        curves.DetCurve, (*_SCORES, "pos_label", "sample_weight", "drop_intermediate")
    ),
    "precision_recall_curve": _Recipe(curves.PrecisionRecallCurve, _SCORES),
    "roc_curve": _Recipe(curves.RocCurve, _SCORES),
    "coverage_error": _Recipe(multilabel.CoverageError, _SCORES),
    "label_ranking_average_precision_score": _Recipe(
        multilabel.LabelRankingAveragePrecision, _SCORES
    ),
    "label_ranking_loss": _Recipe(multilabel.LabelRankingLoss, _SCORES),
    "dcg_score": _Recipe(retrieval.Dcg, _SCORES),
    "ndcg_score": _Recipe(retrieval.Ndcg, _SCORES),
    "max_error": _Recipe(errors.MaxError),
    "mean_absolute_error": _Recipe(errors.MeanAbsoluteError),
    "mean_absolute_percentage_error": _Recipe(errors.MeanAbsolutePercentageError),
    "mean_squared_error": _Recipe(errors.MeanSquaredError),
    "mean_squared_log_error": _Recipe(errors.MeanSquaredLogError),
    "root_mean_squared_error": _Recipe(errors.RootMeanSquaredError),
    "root_mean_squared_log_error": _Recipe(errors.RootMeanSquaredLogError),
    "median_absolute_error": _Recipe(median.MedianAbsoluteError),
    "mean_pinball_loss": _Recipe(forecasts.MeanPinballLoss),
    "mean_gamma_deviance": _Recipe(deviances.MeanGammaDeviance),
    "mean_poisson_deviance": _Recipe(deviances.MeanPoissonDeviance),
    "mean_tweedie_deviance": _Recipe(deviances.MeanTweedieDeviance),
    "adjusted_r2_score": _Recipe(shares.AdjustedR2Score, (*_LABELS, "n_features")),
    "explained_variance_score": _Recipe(shares.ExplainedVariance),
    "r2_score": _Recipe(shares.R2Score),
    "spearman_correlation": _Recipe(SpearmanCorrelation),
    "kendall_tau": _Recipe(KendallTau),
    "d2_absolute_error_score": _Recipe(d2_scores.D2AbsoluteError),
    "d2_pinball_score": _Recipe(d2_scores.D2Pinball),
    "d2_tweedie_score": _Recipe(d2_scores.D2Tweedie),
    "adjusted_mutual_info_score": _Recipe(clustering.AdjustedMutualInfo, _CLUSTERS),
    "adjusted_rand_score": _Recipe(clustering.AdjustedRand, _CLUSTERS),
    "completeness_score": _Recipe(clustering.Completeness, _CLUSTERS),
    "fowlkes_mallows_score": _Recipe(clustering.FowlkesMallows, _CLUSTERS),
    "homogeneity_completeness_v_measure": _Recipe(
        clustering.HomogeneityCompletenessVMeasure, _CLUSTERS
    ),
    "homogeneity_score": _Recipe(clustering.Homogeneity, _CLUSTERS),
    "mutual_info_score": _Recipe(clustering.MutualInfo, _CLUSTERS),
    "normalized_mutual_info_score": _Recipe(clustering.NormalizedMutualInfo, _CLUSTERS),
    "pair_confusion_matrix": _Recipe(clustering.PairConfusionMatrix, _CLUSTERS),
    "rand_score": _Recipe(clustering.Rand, _CLUSTERS),
    "v_measure_score": _Recipe(clustering.VMeasure, _CLUSTERS),
    "multilabel_confusion_matrix": _Recipe(
        matrices.MultilabelConfusionMatrix,
        _LABELS,
        _by_label_or_sample,
        {"samplewise": _Keyword(bool, False)},
    ),
    "classification_report": _Recipe(
        ClassificationReport,
        _LABELS,
        _report,
        {
            "target_names": _Keyword(Sequence[str] | None, None),
            "output_dict": _Keyword(bool, False),
        },
    ),
}

globals().update({name: _one_call(name, recipe) for name, recipe in _FUNCTIONS.items()})
