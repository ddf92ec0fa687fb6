"""Independent values for each metric, from scikit-learn where it has the metric.

A reference takes the truth, the predicted values or labels, the scores, the weights, and then
the metric's settings under their own names.
"""

import numpy as np
import scipy.stats
from sklearn import calibration, metrics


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


REFERENCES = {
    "MeanSquaredError": of_predictions(metrics.mean_squared_error),
    "RootMeanSquaredError": of_predictions(metrics.root_mean_squared_error),
    "MeanAbsoluteError": of_predictions(metrics.mean_absolute_error),
    "R2Score": of_predictions(metrics.r2_score),
    "AdjustedR2Score": adjusted_r2,
    "ExplainedVariance": of_predictions(metrics.explained_variance_score),
    "MeanAbsolutePercentageError": of_predictions(metrics.mean_absolute_percentage_error),
    "MeanSquaredLogError": of_predictions(metrics.mean_squared_log_error),
    "RootMeanSquaredLogError": of_predictions(metrics.root_mean_squared_log_error),
    "MaxError": lambda y, p, s, w: metrics.max_error(y, p),
    "MeanPinballLoss": of_predictions(metrics.mean_pinball_loss),
    "MeanTweedieDeviance": of_predictions(metrics.mean_tweedie_deviance),
    "MedianAbsoluteError": of_predictions(metrics.median_absolute_error),
    "PearsonCorrelation": pearson,
    "Mean": lambda y, p, s, w: np.average(y, weights=w),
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
    "LogLoss": of_scores(metrics.log_loss),
    "Perplexity": lambda y, p, s, w: np.exp(metrics.log_loss(y, s, sample_weight=w)),
    "BrierScore": of_scores(metrics.brier_score_loss),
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
    columns = (rows.get(key) for key in ("y_true", "y_pred", "y_score", "sample_weight"))
    return REFERENCES[name](*columns, **settings)
