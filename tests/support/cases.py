"""A case for every exported accumulator, found unasked, and more for its settings and tasks."""

import dataclasses
import inspect

import attrs
import numpy as np

import skigen_stream as ss
from skigen_stream.metrics.base import Metric
from skigen_stream.metrics.class_base import ClassMetric
from skigen_stream.metrics.clustering import ClusteringMetric
from skigen_stream.metrics.retrieval import RetrievalMetric
from skigen_stream.metrics.text.base import TextMetric
from support import custom_metrics, data
from support.scenes import scenes


def cubed_error(truth, pred):
    return abs(truth - pred) ** 3


REQUIRED = {
    "n_features": 2,
    "beta": 2.0,
    "data_range": 7.0,
    "min_precision": 0.7071,
    "min_recall": 0.7071,
    "fn": cubed_error,
    "size": 3,
    "kind": "2",
    "k": 3,
    "q": 0.75,
    "min_specificity": 0.7071,
    "min_sensitivity": 0.7071,
    "models": ["a", "b"],
    "metric": ss.F1Score(),
    "metrics": [ss.F1Score(), ss.Accuracy(), ss.RocAuc(), ss.AveragePrecision()],
}


@dataclasses.dataclass
class Case:
    kind: type
    task: object
    settings: dict

    def build(self):
        return self.kind(**self.settings)

    def rows(self, rng, weighted, n=200):
        rows, shown = self.task(rng, n), repr(self.build())
        if weighted:
            rows["sample_weight"] = rng.lognormal(size=n)
            if self.kind is ss.DetectionAveragePrecision:  # Its reference repeats the images.
                rows["sample_weight"] = np.ceil(rows["sample_weight"])
            if issubclass(self.kind, ClusteringMetric):
                rows["sample_weight"] = np.ceil(rows["sample_weight"])
        if "Grouped" in shown:
            rows["groups"] = {"shop": rng.choice(["a", "b", None], n), "day": rng.integers(0, 2, n)}
        if "Windowed" in shown:
            rows["step"] = rng.choice([-2, 0, 3, 4, 5], n)
        if "Comparison" in shown:
            for name in rows.keys() & {"y_pred", "y_score"}:
                is_same = (rng.random(n) < 0.7).reshape(-1, *[1] * (rows[name].ndim - 1))
                rows[name] = {"a": rows[name], "b": np.where(is_same, rows[name], rows[name][::-1])}
        if "ConfidenceInterval" in shown or "Comparison" in shown:
            rows["units"] = rows["per"] // 2 if "per" in rows else rng.integers(0, 90, n)
        return rows

    def __str__(self):
        return f"{self.build()!r:.110}-{self.task.__name__}".split(" at 0x")[0]


USUAL = [
    (ss.DetectionAveragePrecision, scenes),
    (ss.Mean | ss.PerplexityOfLosses, data.values),
    (ss.Min | ss.Max | ss.Sum | ss.Quantile, data.values),
    (ss.Histogram, data.measurements),
    (ss.ValueCounts, data.categories),
    (ss.PassAtK, data.attempts),
    (ss.PassRate, data.passes),
    (ss.SpanF1 | ss.SpanPrecision | ss.SpanRecall, data.tagged_sentences),
    (ss.IntervalCoverage, data.bands),
    (ss.MeanAbsoluteScaledError, data.scaled),
    (ss.CoverageError | ss.LabelRankingLoss | ss.LabelRankingAveragePrecision, data.multilabel),
    (ss.Averaged, data.users),
    (RetrievalMetric, data.lists),
    (ClusteringMetric, data.named),
    (TextMetric, data.sentences),
    (ClassMetric, data.binary),
    (Metric, data.regression),
    (object, data.binary),
]


def case(kind, task=None, /, **settings):
    if kind is ss.MultiTask:
        settings = {"metrics": {"label": ss.F1Score(), "rank": ss.RocAuc()}} | settings
    required = [f.alias for f in attrs.fields(kind) if f.default is attrs.NOTHING]
    usual = next(own for family, own in USUAL if issubclass(kind, family))
    return Case(kind, task or usual, {name: REQUIRED[name] for name in required} | settings)


EXPORTED = [
    kind
    for kind in (getattr(ss, name) for name in ss.__all__)
    if inspect.isclass(kind) and issubclass(kind, ss.Accumulator) and kind is not ss.Accumulator
]

RATIOS = ss.Precision, ss.Recall, ss.F1Score, ss.Specificity, ss.FBetaScore, ss.JaccardScore
OF_OUTPUTS = (
    ss.MeanSquaredError,
    ss.RootMeanSquaredError,
    ss.MeanAbsoluteError,
    ss.R2Score,
    ss.AdjustedR2Score,
    ss.ExplainedVariance,
    ss.MeanAbsolutePercentageError,
    ss.RootMeanSquaredLogError,
    ss.MedianAbsoluteError,
)
AVERAGES = "micro", "macro", "weighted", None
MASKS = {"multilabel": True, "class_axis": 1}

CASES = [
    *map(case, EXPORTED),
    *(case(kind, data.outputs) for kind in OF_OUTPUTS),
    *(
        case(ss.R2Score, data.outputs, multioutput=m)
        for m in ("raw_values", "variance_weighted", [1, 0, 3])
    ),
    case(ss.MedianAbsoluteError, data.outputs, multioutput="raw_values"),
    case(ss.SpearmanCorrelation, data.outputs, multioutput="raw_values"),
    case(ss.KendallTau, data.outputs),
    case(ss.MeanPinballLoss, alpha=0.9),
    *(case(ss.Quantile, q=q) for q in (0, 0.07, 1)),
    case(ss.ValueCounts, data.passes),
    *(case(ss.MeanTweedieDeviance, power=power) for power in (-1, 1, 1.5, 2, 3)),
    *(case(kind, data.named, average=a) for kind in (ss.F1Score, ss.Specificity) for a in AVERAGES),
    *(
        case(kind, data.multilabel, average=a)
        for kind in (ss.Precision, ss.Specificity)
        for a in AVERAGES
    ),
    *(case(kind, data.multilabel, average="samples") for kind in RATIOS),
    *(case(kind, data.multiclass, average="macro") for kind in RATIOS),
    *(
        case(kind, task)
        for kind in (ss.Accuracy, ss.HammingLoss, ss.ConfusionMatrix, ss.ClassificationReport)
        for task in (data.named, data.multilabel)
    ),
    *(case(kind, data.named) for kind in (ss.BalancedAccuracy, ss.MatthewsCorrcoef, ss.CohenKappa)),
    case(ss.Accuracy, normalize=False),
    *(case(ss.SpanF1, average=a) for a in ("macro", "weighted", None)),
    *(
        case(ss.F1Score, data.tags, tags=True, average=a, zero_division=0)
        for a in ("samples", None)
    ),
    case(ss.Specificity, data.tags, tags=True, average="macro"),
    *(
        case(kind, data.tags, tags=True)
        for kind in (ss.Accuracy, ss.HammingLoss, ss.ConfusionMatrix)
    ),
    *(case(ss.DiceScore, data.masks, average=a, **MASKS) for a in ("micro", None)),
    *(
        case(kind, data.masks, **MASKS)
        for kind in (ss.Accuracy, ss.ConfusionMatrix, ss.RocAuc, ss.LabelRankingLoss, ss.LogLoss)
    ),
    case(ss.PassAtK, data.ragged_attempts),
    case(ss.PassAtK, data.long_attempts, k=1),
    case(ss.BalancedAccuracy, data.multiclass, adjusted=True),
    *(case(ss.CohenKappa, data.named, weights=weights) for weights in ("linear", "quadratic")),
    *(case(ss.ConfusionMatrix, data.named, normalize=n) for n in ("true", "pred", "all")),
    case(ss.ConfusionMatrix, data.named, labels=["yak", "emu", "ant", "newt", "cat"]),
    *(
        case(kind, data.multiclass)
        for kind in (ss.TopKAccuracy, ss.LogLoss, ss.Perplexity, ss.BrierScore)
    ),
    *(
        case(kind, data.multiclass)
        for kind in (ss.CalibrationCurve, ss.RocCurve, ss.AveragePrecision)
    ),
    *(case(ss.ExpectedCalibrationError, data.multiclass, norm=n) for n in ("l1", "l2", "max")),
    case(ss.TopKAccuracy, k=1),
    case(ss.LogLoss, normalize=False),
    case(ss.BrierScore, scale_by_half=False),
    case(ss.RocAuc, max_fpr=0.3),
    case(ss.RocAuc, data.multilabel, max_fpr=0.3),
    *(case(ss.RocAuc, data.multiclass, multi_class="ovr", average=a) for a in AVERAGES),
    *(
        case(ss.RocAuc, data.multiclass, multi_class="ovo", average=a)
        for a in ("macro", "weighted")
    ),
    *(
        case(kind, data.multilabel, average=a)
        for kind in (ss.RocAuc, ss.AveragePrecision)
        for a in AVERAGES
    ),
    case(ss.AveragePrecision, data.multilabel, average="samples"),
    case(ss.RocCurve, drop_intermediate=False),
    case(ss.PrecisionRecallCurve, data.multilabel),
    case(ss.PrecisionRecallCurve, drop_intermediate=True),
    *(
        case(kind, task, k=k)
        for kind in (ss.Ndcg, ss.MeanAveragePrecision, ss.MeanReciprocalRank)
        for task, k in ((data.lists, 3), (data.long_rows, 2), (data.long_rows, None))
    ),
    case(ss.Ndcg, data.long_rows, gain="exponential", empty="skip"),
    *(case(k, data.ranked_ids, ids=True) for k in EXPORTED if issubclass(k, RetrievalMetric)),
    case(ss.Ndcg, data.ranked_ids, ids=True, k=2, gain="exponential", empty="skip"),
    case(ss.MeanReciprocalRank, data.held_out_ids, ids=True, k=4),
    *(case(ss.D2Tweedie, power=power) for power in (-1, 1, 1.5, 2, 3)),
    case(ss.D2Pinball, data.outputs, alpha=0.9, multioutput="raw_values"),
    case(ss.MeanPinballLoss, data.bands, alpha=[0.1, 0.8], multioutput="raw_values"),
    *(case(kind, data.multiclass) for kind in (ss.D2Brier, ss.D2LogLoss, ss.HingeLoss)),
    *(
        case(kind, task, soft_labels=True)
        for kind in (ss.LogLoss, ss.BrierScore)
        for task in (data.soft, data.distributions)
    ),
    case(ss.DetCurve, drop_intermediate=True),
    case(ss.MultilabelConfusionMatrix, data.named),
    case(ss.PrecisionRecallFscoreSupport, data.multilabel, average="samples", beta=2),
    case(ss.AdjustedMutualInfo, average_method="max"),
    case(ss.Bleu, data.several_references, smooth="add-k", max_order=3),
    case(ss.ChrF, data.several_references, word_order=2),
    case(ss.Rouge, data.several_references, kind="Lsum", use_stemmer=True),
    case(ss.BestThreshold, beta=0.5),
    case(ss.BestThreshold, criterion="youden"),
    case(ss.BestThreshold, criterion="cost", false_negative_cost=3),
]

# With few bins these are approximate, so only the laws of splitting and saving apply.
COARSE_CASES = [
    case(ss.DetectionAveragePrecision, by_class=True, max_bins=6),
    case(ss.RocCurve, max_bins=5),
    case(ss.RocAuc, data.multiclass, multi_class="ovo", max_bins=7),
    case(ss.AveragePrecision, data.multiclass, max_bins=2),
    case(ss.MedianAbsoluteError, max_bins=9),
    case(ss.D2AbsoluteError, max_bins=9),
    case(ss.SpearmanCorrelation, max_bins=64),
    case(ss.KendallTau, data.outputs, max_bins=9),
    case(ss.Quantile, max_bins=9),
    case(ss.Histogram, max_bins=9),
]

_OF_LABELS = ss.MetricSet([ss.F1Score(average=None), ss.Accuracy()])
_OF_RANKS = ss.MetricSet([ss.SpearmanCorrelation(max_bins=30), ss.KendallTau(max_bins=30)])
NESTED_CASES = [
    case(ss.Grouped, data.regression, metric=ss.Windowed(_OF_RANKS, 3)),
    case(ss.Comparison, data.regression, metric=ss.KendallTau(), max_folds=4),
    case(ss.ConfidenceInterval, data.series, metric=ss.Averaged(ss.SpearmanCorrelation())),
    case(ss.Windowed, scenes, metric=ss.Grouped(ss.DetectionAveragePrecision(by_class=True))),
    case(ss.Comparison, scenes, metric=ss.DetectionAveragePrecision(max_bins=9), max_folds=4),
    case(ss.Grouped, data.regression, metric=ss.regression_metrics()),
    case(ss.Grouped, data.named, metric=ss.ConfusionMatrix()),
    case(ss.Grouped, data.measurements, metric=ss.Windowed(ss.Histogram(), 3)),
    case(ss.Windowed, data.categories, metric=ss.Grouped(ss.ValueCounts())),
    case(ss.ConfidenceInterval, data.values, metric=ss.MetricSet([ss.Quantile(0.6), ss.Sum()])),
    case(ss.Comparison, data.tagged_sentences, metric=ss.Windowed(ss.SpanF1(average=None), 2)),
    case(ss.Grouped, data.tags, metric=ss.ConfidenceInterval(ss.multilabel_metrics(tags=True))),
    case(ss.Grouped, data.long_attempts, metric=ss.ConfidenceInterval(ss.PassAtK(1))),
    case(ss.Grouped, data.multiclass, metric=ss.multiclass_metrics(max_bins=8)),
    case(ss.Windowed, data.outputs, metric=ss.Grouped(ss.R2Score(multioutput="raw_values"))),
    case(ss.Grouped, data.named, metric=ss.Windowed(ss.ConfidenceInterval(_OF_LABELS), 2)),
    case(ss.ConfidenceInterval, data.regression, metric=ss.Grouped(ss.MedianAbsoluteError())),
    case(ss.Grouped, data.values, metric=ss.MultiTask({"loss": ss.Mean(higher_is_better=True)})),
    case(ss.ConfidenceInterval, metric=ss.RocAuc(), max_folds=20),
    case(
        ss.Comparison,
        data.regression,
        metric=ss.MetricSet([ss.MedianAbsoluteError(), ss.R2Score()]),
    ),
    case(ss.Grouped, data.named, metric=ss.Comparison(ss.Windowed(_OF_LABELS, 3), ["a", "b"])),
    case(ss.Averaged, data.images, metric=ss.DiceScore(average=None)),
    case(ss.Averaged, data.masks, metric=ss.DiceScore(average=None, **MASKS)),
    case(ss.Grouped, data.masks, metric=ss.ConfidenceInterval(ss.multilabel_metrics(**MASKS))),
    case(ss.Comparison, data.masks, metric=ss.Windowed(ss.BrierScore(**MASKS), 2)),
    case(ss.Averaged, data.outputs, metric=ss.PeakSignalNoiseRatio(7)),
    case(ss.Averaged, data.outputs, metric=ss.regression_metrics(), weight="rows"),
    case(
        ss.Grouped,
        data.images,
        metric=ss.ConfidenceInterval(ss.Averaged(ss.DiceScore(average="macro"))),
    ),
    case(ss.Windowed, data.long_rows, metric=ss.Grouped(ss.retrieval_metrics(2)), size=2),
    case(ss.Windowed, data.ranked_ids, metric=ss.Grouped(ss.retrieval_metrics([2, 4], ids=True))),
    case(ss.Comparison, data.held_out_ids, metric=ss.Grouped(ss.Ndcg(3, ids=True))),
    case(ss.Comparison, data.users, metric=ss.Averaged(ss.RocAuc())),
    case(ss.ConfidenceInterval, data.series, metric=ss.Averaged(ss.R2Score())),
    case(
        ss.ConfidenceInterval, data.named, metric=ss.MetricSet([ss.AdjustedRand(), ss.VMeasure()])
    ),
    case(ss.Grouped, data.named, metric=ss.NormalizedMutualInfo()),
    case(ss.Comparison, data.sentences, metric=ss.MetricSet([ss.Bleu(), ss.WordErrorRate()])),
    case(ss.Grouped, data.sentences, metric=ss.ConfidenceInterval(ss.Windowed(ss.ChrF(), 3))),
    case(ss.ConfidenceInterval, metric=ss.Windowed(ss.binary_metrics(), 3)),
    case(
        ss.MetricSet,
        metrics={
            "all": ss.RocAuc(),
            "by": ss.Grouped(ss.RocAuc()),
            "recent": ss.Windowed(ss.MetricSet([ss.Recall(), ss.RocCurve()]), 1),
        },
    ),
]

CUSTOM_CASES = [
    case(custom_metrics.ErrorRange),
    case(ss.Grouped, data.outputs, metric=custom_metrics.ErrorRange()),
]

ALL_CASES = CASES + COARSE_CASES + NESTED_CASES + CUSTOM_CASES
METRIC_CASES = [own for own in CASES if issubclass(own.kind, Metric)]


def rng_of(seed):
    return np.random.default_rng(seed)
