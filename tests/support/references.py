"""Independent values for each metric, from scikit-learn where it has the metric.

A reference takes the truth, the predicted values or labels, the scores, the weights, and then
the metric's settings under their own names.
"""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import scipy.stats
from sklearn import calibration, metrics, preprocessing

from support import scenes, text_references


def of_predictions(function):
    return lambda y, p, s, w, **settings: function(y, p, sample_weight=w, **settings)


def of_scores(function):
    return lambda y, p, s, w, **settings: function(y, s, sample_weight=w, **settings)


def adjusted_r2(y, p, s, w, n_features, **settings):
    r2 = metrics.r2_score(y, p, sample_weight=w, **settings)
    return 1 - (1 - r2) * (len(y) - 1) / (len(y) - n_features - 1)


def pearson(y, p, s, w):
    if w is None:
        return scipy.stats.pearsonr(y, p).statistic
    (yy, yp), (_, pp) = np.cov(y, p, aweights=w)
    return yp / np.sqrt(yy * pp)


def of_ranks(of_scipy, of_signs):
    """SciPy takes no weights. With them, the reference is the definition, over every two rows."""

    def reference(y, p, s, w, multioutput="uniform_average"):
        if y.ndim == 2:
            each = np.array([reference(*own, s, w) for own in zip(y.T, p.T, strict=True)])
            return each if multioutput == "raw_values" else each.mean()
        if w is None:
            return of_scipy(y, p).statistic
        a, b = (np.sign(values[:, None] - values) for values in (y, p))
        return of_signs(a, b, w) / np.sqrt(of_signs(a, a, w) * of_signs(b, b, w))

    return reference


def specificity(y, p, s, w, average="binary"):
    by_sample = average == "samples"
    counts = metrics.multilabel_confusion_matrix(
        y, p, samplewise=by_sample, sample_weight=None if by_sample else w
    )
    tn, fp, fn, tp = counts.reshape(-1, 4).T
    each = np.divide(tn, tn + fp, out=np.zeros(len(tn)), where=tn + fp > 0)
    if average in ("binary", None):
        return each[1] if average else each
    if average == "micro":
        return tn.sum() / (tn + fp).sum()
    return np.average(each, weights={"macro": None, "weighted": tp + fn, "samples": w}[average])


def confusion(y, p, s, w, **settings):
    function = metrics.multilabel_confusion_matrix if y.ndim == 2 else metrics.confusion_matrix
    return function(y, p, sample_weight=w, **settings)


def report(y, p, s, w):
    columns = metrics.precision_recall_fscore_support(y, p, sample_weight=w)
    table = zip(*columns, specificity(y, p, s, w, None), strict=True)
    names = "precision", "recall", "f1_score", "support", "specificity"
    classes = range(y.shape[1]) if y.ndim == 2 else np.union1d(y, p).tolist()
    return {c: dict(zip(names, row, strict=True)) for c, row in zip(classes, table, strict=True)}


def roc_auc(y, p, s, w, multi_class="raise", average="macro", **settings):
    if multi_class != "ovo" or w is None:
        return metrics.roc_auc_score(
            y, s, sample_weight=w, multi_class=multi_class, average=average, **settings
        )
    pairs = [(a, b, np.isin(y, [a, b])) for a in range(4) for b in range(4) if a != b]
    areas = [metrics.roc_auc_score(y[at] == a, s[at, a], sample_weight=w[at]) for a, _, at in pairs]
    return np.average(
        areas, weights=None if average == "macro" else [w[at].sum() for *_, at in pairs]
    )


def curves(function):
    def reference(y, p, s, w, **settings):
        if s.ndim == 1:
            return function(y, s, sample_weight=w, **settings)
        truth = y if y.ndim == 2 else np.eye(s.shape[1])[y]
        return {k: function(truth[:, k], s[:, k], sample_weight=w) for k in range(s.shape[1])}

    return reference


def calibration_bins(y, s, w, n_bins):
    if s.ndim == 2:
        y, s = y == s.argmax(axis=1), s.max(axis=1)
    w, edges = np.ones(len(y)) if w is None else w, np.linspace(0, 1, n_bins + 1)
    bins = [(edges[i] < s) & (s <= edges[i + 1]) for i in range(n_bins)]
    return np.array(
        [
            (np.average(y[b], weights=w[b]), np.average(s[b], weights=w[b]), w[b].sum())
            for b in bins
            if b.any()
        ]
    ).T


def calibration_curve(y, p, s, w, n_bins=5):
    if w is None and s.ndim == 1:
        return calibration.calibration_curve(y, s, n_bins=n_bins)
    return tuple(calibration_bins(y, s, w, n_bins)[:2])


def calibration_error(y, p, s, w, n_bins=15, norm="l1"):
    observed, expected, weight = calibration_bins(y, s, w, n_bins)
    gap = abs(observed - expected)
    return {
        "l1": np.average(gap, weights=weight),
        "l2": np.average(gap**2, weights=weight) ** 0.5,
        "max": gap.max(),
    }[norm]


def best_cut(objective):
    """Try every threshold, from the highest down."""

    def reference(y, p, s, w, **settings):
        w, best = np.ones(len(y)) if w is None else w, (-np.inf, None)
        for cut in [np.inf, *np.unique(s)[::-1]]:
            tn, fp, fn, tp = np.bincount(2 * y + (s >= cut), w, 4)
            if (own := objective(tp, fp, fn, tn, **settings)) > best[0] + 1e-13:
                best = own, cut
        return abs(best[0]), best[1]

    return reference


def recall_at_precision(tp, fp, fn, tn, min_precision):
    return tp / (tp + fn) if tp + fp == 0 or tp / (tp + fp) >= min_precision else -np.inf


def precision_at_recall(tp, fp, fn, tn, min_recall):
    return tp / (tp + fp) if tp / (tp + fn) >= min_recall else -np.inf


def criterion(tp, fp, fn, tn, criterion="f_beta", beta=1, false_negative_cost=1):
    return {
        "f_beta": (1 + beta**2) * tp / ((1 + beta**2) * tp + beta**2 * fn + fp),
        "youden": tp / (tp + fn) - fp / (fp + tn),
        "cost": -(fp + false_negative_cost * fn) / (tp + fp + fn + tn),
    }[criterion]


def share_of_counts(formula):
    return lambda y, p, s, w: formula(*np.bincount(2 * y + p, w, 4))


def of_clusters(function):
    def reference(y, p, s, w, **settings):
        repeats = 1 if w is None else w.astype(int)
        return function(y.repeat(repeats), p.repeat(repeats), **settings)

    return reference


def mean_of(term):
    return lambda y, p, s, w, **settings: np.average(term(y, p, **settings), weights=w)


def ks_statistic(y, p, s, w):
    if w is None:
        return scipy.stats.ks_2samp(s[y == 1], s[y == 0]).statistic
    fpr, tpr, _ = metrics.roc_curve(y, s, sample_weight=w)
    return abs(tpr - fpr).max()


def pinball(y, p, s, w, alpha=0.5, **settings):
    if np.ndim(alpha):
        return np.array([pinball(y, p[:, at], s, w, own) for at, own in enumerate(alpha)])
    return metrics.mean_pinball_loss(y, p, sample_weight=w, alpha=alpha, **settings)


def or_soft(function, of_soft):
    def reference(y, p, s, w, soft_labels=False, **settings):
        if not soft_labels:
            return function(y, s, sample_weight=w, **settings)
        y, s = (own if own.ndim == 2 else np.column_stack([own, 1 - own]) for own in (y, s))
        return np.average(of_soft(y, s).sum(axis=1), weights=w)

    return reference


def pass_at(y, p, s, w, k, per=None):
    if per is not None:
        problems = [per == own for own in np.unique(per)]
        y, w = [y[at] for at in problems], w if w is None else [w[at].mean() for at in problems]
    values = [1 - math.comb(len(own) - int(sum(own)), k) / math.comb(len(own), k) for own in y]
    return np.average(values, weights=w)


def of_spans(name):
    """seqeval finds the spans. It has no weights, so scikit-learn scores a row for each span."""

    def reference(y, p, s, w, average="micro"):
        seqeval = pytest.importorskip("seqeval.metrics.sequence_labeling")
        truth, pred, weights = [], [], []
        for row, both in enumerate(zip(y, p, strict=True)):
            true, found = (set(seqeval.get_entities(list(own))) for own in both)
            for span in true | found:
                truth.append(span[0] if span in true else "")
                pred.append(span[0] if span in found else "")
                weights.append(1 if w is None else w[row])
        types = sorted({*truth, *pred} - {""})
        score = getattr(metrics, name)
        return score(truth, pred, labels=types, average=average, sample_weight=weights)

    return reference


def as_indicators(rows):
    binarizer = preprocessing.MultiLabelBinarizer().fit([*rows["y_true"], *rows["y_pred"]])
    return rows | {name: binarizer.transform(rows[name]) for name in ("y_true", "y_pred")}


def relevance_and_scores(relevant, ranked):
    """Lists of ids as a column for each rank, and then one for each id that was not retrieved."""
    n_ranks = ranked.shape[1]
    relevance = np.zeros((len(ranked), n_ranks + 12))
    for query, row in enumerate(relevant):
        ids = ranked[query].tolist()
        for key, grade in row.items() if isinstance(row, dict) else [(row, 1)]:
            id = int(key)
            relevance[query, ids.index(id) if id in ids else n_ranks + id] = grade
    scores = np.concatenate([-np.arange(n_ranks), np.full(12, -np.inf)])
    return relevance, np.broadcast_to(scores, relevance.shape)


def as_matrices(rows, class_axis, by_element):
    """A row for each pixel and a column for each mask; or with `by_element`, one long vector."""
    n_masks = rows["y_true"].shape[class_axis]
    shape = -1 if by_element else (-1, n_masks)
    matrices = {
        name: np.stack(
            [rows[name].take(at, class_axis).ravel() for at in range(n_masks)], 1
        ).reshape(shape)
        for name in ("y_true", "y_pred", "y_score")
    }
    if (weights := rows.get("sample_weight")) is not None:
        matrices["sample_weight"] = weights.repeat(len(matrices["y_true"]) // len(weights))
    return matrices


def of_orders(value):
    """Each query's mean over all the orders of its tied items."""

    def of_query(gains, scores, k):
        ties = [
            gains[scores == score].tolist() for score in np.unique(scores[scores > -np.inf])[::-1]
        ]
        ranked, room = [], k or len(gains)
        for tie in ties:
            ranked.append(Counter(itertools.permutations(tie, min(len(tie), max(room, 0)))))
            room -= len(tie)
        orders = list(itertools.product(*(own.items() for own in ranked)))
        values = [value(np.array([g for part, _ in own for g in part]), gains, k) for own in orders]
        return np.average(values, weights=[math.prod(n for _, n in own) for own in orders])

    def reference(y, p, s, w, k=None, per=None, gain="linear", empty="zero", ids=False):
        if ids:
            y, s = relevance_and_scores(y, p)
        w, gains = np.ones(len(y)) if w is None else w, y if gain == "linear" else 2**y - 1
        queries = range(len(y)) if per is None else [per == own for own in np.unique(per)]
        queries = [at for at in queries if y[at].any() or empty == "zero"]
        values = [of_query(gains[at], s[at], k) if y[at].any() else 0 for at in queries]
        return np.average(values, weights=[w[at].mean() for at in queries])

    return reference


def dcg(ranked, *_):
    return (ranked / np.log2(np.arange(len(ranked)) + 2)).sum()


def average_precision(ranked, gains, k):
    ranks = np.flatnonzero(ranked) + 1
    return ((np.arange(len(ranks)) + 1) / ranks).sum() / np.count_nonzero(gains)


def rates_with(condition):
    def objective(tp, fp, fn, tn, **floor):
        rates = tp / (tp + fn), tn / (tn + fp)
        return rates[1 - condition] if rates[condition] >= next(iter(floor.values())) else -np.inf

    return objective


# These classes bear the name of scikit-learn's function.
NAMESAKES = {
    of_predictions: "ZeroOneLoss MeanPoissonDeviance MeanGammaDeviance D2Tweedie D2Pinball "
    "D2AbsoluteError ClassLikelihoodRatios PrecisionRecallFscoreSupport MultilabelConfusionMatrix",
    of_scores: "D2Brier D2LogLoss HingeLoss DetCurve ConfusionMatrixAtThresholds CoverageError "
    "LabelRankingLoss LabelRankingAveragePrecision",
    of_clusters: "Rand AdjustedRand FowlkesMallows PairConfusionMatrix MutualInfo VMeasure "
    "NormalizedMutualInfo AdjustedMutualInfo Homogeneity Completeness "
    "HomogeneityCompletenessVMeasure",
}
BY_FOLDED_NAME = {n.removesuffix("_score").replace("_", ""): f for n, f in vars(metrics).items()}


def weights_by_value(y, w):
    values, codes = np.unique(y, return_inverse=True)
    return values, np.bincount(codes, w)


def quantile(y, p, s, w, q):
    if w is None:  # NumPy 1.26 returns the largest value for the integer q=0.
        return np.quantile(y, float(q), method="averaged_inverted_cdf")
    # Fractional weights never tie, so there is nothing to average.
    return np.sort(y)[min(np.searchsorted(w[y.argsort()].cumsum(), q * w.sum()), len(y) - 1)]


REFERENCES = {
    "DetectionAveragePrecision": lambda y, p, s, w: scenes.by_pycocotools(y, p, weights=w),
    **text_references.REFERENCES,
    **{
        n: how(BY_FOLDED_NAME[n.lower()]) for how, names in NAMESAKES.items() for n in names.split()
    },
    "DiceScore": of_predictions(metrics.f1_score),
    "NegativePredictiveValue": share_of_counts(lambda tn, fp, fn, tp: tn / (tn + fn)),
    "FalsePositiveRate": share_of_counts(lambda tn, fp, fn, tp: fp / (tn + fp)),
    "FalseNegativeRate": share_of_counts(lambda tn, fp, fn, tp: fn / (tp + fn)),
    "SelectionRate": mean_of(lambda y, p: p),
    "SensitivityAtSpecificity": best_cut(rates_with(1)),
    "SpecificityAtSensitivity": best_cut(rates_with(0)),
    "EqualErrorRate": best_cut(lambda tp, fp, fn, tn: -max(fp / (fp + tn), fn / (fn + tp))),
    "KsStatistic": ks_statistic,
    "NormalizedEntropy": lambda y, p, s, w: 1 - metrics.d2_log_loss_score(y, s, sample_weight=w),
    "CalibrationRatio": lambda y, p, s, w: np.average(s, weights=w) / np.average(y, weights=w),
    "MeanError": mean_of(lambda y, p: p - y),
    "WeightedAbsolutePercentageError": lambda y, p, s, w: (
        np.average(abs(y - p), weights=w) / np.average(abs(y), weights=w)
    ),
    "SymmetricMeanAbsolutePercentageError": mean_of(lambda y, p: abs(y - p) / ((y + p) / 2)),
    "MeanAbsoluteScaledError": mean_of(lambda y, p, scale: abs(y - p) / scale),
    "IntervalCoverage": mean_of(lambda y, p: (p[:, 0] <= y) & (y <= p[:, 1])),
    "PerplexityOfLosses": lambda y, p, s, w: np.exp(np.average(y, weights=w)),
    "PassRate": lambda y, p, s, w: np.average(y, weights=w),
    "PassAtK": pass_at,
    "SpanF1": of_spans("f1_score"),
    "SpanPrecision": of_spans("precision_score"),
    "SpanRecall": of_spans("recall_score"),
    "RatioOfSums": lambda y, p, s, w: np.average(y, weights=w) / np.average(p, weights=w),
    "Dcg": of_orders(dcg),
    "Ndcg": of_orders(lambda ranked, gains, k: dcg(ranked) / dcg(np.sort(gains)[::-1][:k])),
    "MeanAveragePrecision": of_orders(average_precision),
    "MeanReciprocalRank": of_orders(
        lambda ranked, *_: max(1 / (np.flatnonzero(ranked) + 1), default=0)
    ),
    "PrecisionAtK": of_orders(lambda ranked, gains, k: np.count_nonzero(ranked) / k),
    "RecallAtK": of_orders(
        lambda ranked, gains, k: np.count_nonzero(ranked) / np.count_nonzero(gains)
    ),
    "HitRate": of_orders(lambda ranked, *_: ranked.any()),
    "MeanSquaredError": of_predictions(metrics.mean_squared_error),
    "RootMeanSquaredError": of_predictions(metrics.root_mean_squared_error),
    "MeanAbsoluteError": of_predictions(metrics.mean_absolute_error),
    "R2Score": of_predictions(metrics.r2_score),
    "AdjustedR2Score": adjusted_r2,
    "ExplainedVariance": of_predictions(metrics.explained_variance_score),
    "MeanAbsolutePercentageError": of_predictions(metrics.mean_absolute_percentage_error),
    "MeanSquaredLogError": of_predictions(metrics.mean_squared_log_error),
    "RootMeanSquaredLogError": of_predictions(metrics.root_mean_squared_log_error),
    "PeakSignalNoiseRatio": lambda y, p, s, w, data_range: (
        10 * np.log10(data_range**2 / metrics.mean_squared_error(y, p, sample_weight=w))
    ),
    "MaxError": lambda y, p, s, w: metrics.max_error(y, p),
    "MeanPinballLoss": pinball,
    "MeanTweedieDeviance": of_predictions(metrics.mean_tweedie_deviance),
    "MedianAbsoluteError": of_predictions(metrics.median_absolute_error),
    "PearsonCorrelation": pearson,
    "SpearmanCorrelation": of_ranks(scipy.stats.spearmanr, lambda a, b, w: w @ (a @ w * (b @ w))),
    "KendallTau": of_ranks(scipy.stats.kendalltau, lambda a, b, w: w @ (a * b) @ w),
    "Mean": lambda y, p, s, w: np.average(y, weights=w),
    "Min": lambda y, p, s, w: y.min(),
    "Max": lambda y, p, s, w: y.max(),
    "Sum": lambda y, p, s, w: np.sum(y if w is None else y * w),
    "Quantile": quantile,
    "Histogram": lambda y, p, s, w: (np.unique(y), *weights_by_value(y, w)),
    "ValueCounts": lambda y, p, s, w: dict(zip(*weights_by_value(y, w), strict=True)),
    "MeanLoss": lambda y, p, s, w, fn: np.average(fn(y, p), weights=w),
    "Accuracy": of_predictions(metrics.accuracy_score),
    "Precision": of_predictions(metrics.precision_score),
    "Recall": of_predictions(metrics.recall_score),
    "F1Score": of_predictions(metrics.f1_score),
    "FBetaScore": of_predictions(metrics.fbeta_score),
    "JaccardScore": of_predictions(metrics.jaccard_score),
    "Specificity": specificity,
    "BalancedAccuracy": of_predictions(metrics.balanced_accuracy_score),
    "MatthewsCorrcoef": of_predictions(metrics.matthews_corrcoef),
    "CohenKappa": of_predictions(metrics.cohen_kappa_score),
    "HammingLoss": of_predictions(metrics.hamming_loss),
    "ConfusionMatrix": confusion,
    "ClassificationReport": report,
    "TopKAccuracy": of_scores(metrics.top_k_accuracy_score),
    "LogLoss": or_soft(metrics.log_loss, lambda y, s: -y * np.log(s)),
    "Perplexity": lambda y, p, s, w: np.exp(metrics.log_loss(y, s, sample_weight=w)),
    "BrierScore": or_soft(
        metrics.brier_score_loss, lambda y, s: (y - s) ** 2 / (1 + (y.shape[1] == 2))
    ),
    "RocAuc": roc_auc,
    "AveragePrecision": of_scores(metrics.average_precision_score),
    "RocCurve": curves(metrics.roc_curve),
    "PrecisionRecallCurve": curves(metrics.precision_recall_curve),
    "CalibrationCurve": calibration_curve,
    "ExpectedCalibrationError": calibration_error,
    "RecallAtPrecision": best_cut(recall_at_precision),
    "PrecisionAtRecall": best_cut(precision_at_recall),
    "BestThreshold": best_cut(criterion),
}


def reference(name, rows, **settings):
    if settings.pop("tags", False):
        rows = as_indicators(rows)
    if settings.pop("multilabel", False):
        rows = as_matrices(rows, settings.pop("class_axis"), by_element=name == "LogLoss")
    columns = (rows.get(key) for key in ("y_true", "y_pred", "y_score", "sample_weight"))
    more = {key: rows[key] for key in ("per", "scale") if key in rows}
    return REFERENCES[name](*columns, **more, **settings)
