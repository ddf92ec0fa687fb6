"""What release 0.2.0 saved, pickled and computed, for every statistic, wrapper and type of result.

Saved state numbers its channels by reader, so each set here mixes metrics that share a channel
with metrics that do not. The release itself wrote the files, under NumPy 1.26, by running this
module as a script. They are never rewritten.
"""

import functools
import gzip
import importlib
import json
import pickle
import pkgutil
from pathlib import Path

import numpy as np
import pytest
from support.compare import assert_same, quietly
from support.custom_metrics import ErrorRange, FalseAlarmRate, costed_error

import skigen_stream as ss

FOLDER = Path(__file__).with_name("fixtures") / "0.2.0"

# Made by plain arithmetic, since a random generator may change.
N = np.arange(48)
SCORE, TRUTH = (N * 37 % 101 + 1) / 103, (N * 7 % 5 < 2) * 1
SHARES = np.column_stack([SCORE, N % 2 + 0.25, TRUTH + 0.5])
PROBABILITIES = SHARES / SHARES.sum(axis=1, keepdims=True)

WEIGHTED = {"sample_weight": N % 4 + 0.5}
BINARY = {"y_true": TRUTH, "y_pred": (SCORE > 0.4) * 1, "y_score": SCORE}
CLASSES = {"y_true": N % 3, "y_pred": PROBABILITIES.argmax(axis=1), "y_score": PROBABILITIES}
NAMES = {"y_true": np.array(["c", "a", "b"])[N % 3], "y_pred": np.array(["a", "d"])[TRUTH]}
MULTILABEL = {name: column.reshape(16, 3) for name, column in BINARY.items()}
NUMBERS = {"y_true": N % 7 + 1.0, "y_pred": N % 5 + SCORE}
BANDS = {"y_true": N % 7 + 1.0, "y_pred": np.column_stack([N % 3 + SCORE, N % 4 + 4.0])}
LISTS = {"y_true": (N * 5 % 7 // 3).reshape(8, 6), "y_score": (N * 11 % 13 / 4).reshape(8, 6)}
LONG_ROWS = {name: column.ravel() for name, column in LISTS.items()} | {"per": (N % 5).astype(str)}
TWO_MODELS = {"y_true": TRUTH, "y_pred": {"a": SCORE, "b": SCORE[::-1]}, "units": N // 2}


def numbered(*metrics):
    """Return a set whose keys, and so its channels, are in the order of the arguments."""
    return ss.MetricSet({f"{number:02}": metric for number, metric in enumerate(metrics)})


def probability_metrics():
    return numbered(
        ss.LogLoss(),
        ss.BrierScore(),
        ss.Perplexity(),
        ss.HingeLoss(),
        ss.TopKAccuracy(1),
        ss.D2Brier(),
        ss.ExpectedCalibrationError(),
        ss.TopKAccuracy(2),
        ss.D2LogLoss(),
        ss.CalibrationCurve(),
        ss.LogLoss(from_logits=True),
        ss.LogLoss(normalize=False),
        ss.BrierScore(scale_by_half=False),
        ss.Accuracy(),
    )


def soft_label_metrics():
    return numbered(
        ss.LogLoss(soft_labels=True),
        ss.BrierScore(soft_labels=True),
        ss.LogLoss(soft_labels=True, normalize=False),
        ss.BrierScore(soft_labels=True, from_logits=True),
    )


def retrieval_metrics():
    return numbered(
        ss.Ndcg(3),
        ss.MeanAveragePrecision(),
        ss.PrecisionAtK(3),
        ss.Dcg(2, "exponential"),
        ss.MeanReciprocalRank(3),
        ss.RecallAtK(2),
        ss.HitRate(3, empty="skip"),
    )


STREAMS = {
    "binary_probabilities": (probability_metrics, BINARY),
    "class_probabilities": (probability_metrics, CLASSES | WEIGHTED),
    "base_rates": (
        lambda: numbered(
            ss.NormalizedEntropy(),
            ss.CalibrationRatio(),
            ss.LogLoss(),
            ss.ExpectedCalibrationError(),
            ss.RocAuc(),
        ),
        BINARY | WEIGHTED,
    ),
    "soft_binary_labels": (soft_label_metrics, {"y_true": SCORE[::-1], "y_score": SCORE}),
    "soft_class_labels": (
        soft_label_metrics,
        {"y_true": PROBABILITIES[::-1], "y_score": PROBABILITIES} | WEIGHTED,
    ),
    "curves": (
        lambda: numbered(
            ss.RocCurve(),
            ss.PrecisionRecallCurve(),
            ss.RocAuc(max_bins=8),
            ss.DetCurve(),
            ss.ConfusionMatrixAtThresholds(),
            ss.BestThreshold(),
            ss.EqualErrorRate(),
            ss.ClassLikelihoodRatios(),
            ss.Recall(threshold=0.5),
            FalseAlarmRate(),
        ),
        BINARY,
    ),
    "class_curves": (lambda: numbered(ss.RocCurve(), ss.AveragePrecision(average=None)), CLASSES),
    "labels": (
        lambda: numbered(
            ss.ConfusionMatrix(),
            ss.Accuracy(),
            ss.AdjustedRand(),
            ss.PrecisionRecallFscoreSupport(),
            ss.ClassificationReport(),
            ss.F1Score(average="macro", labels=["d", "c", "b", "a"]),
            ss.HomogeneityCompletenessVMeasure(),
            ss.PairConfusionMatrix(),
        ),
        NAMES,
    ),
    "multilabel": (
        lambda: numbered(
            ss.F1Score(average="samples"),
            ss.CoverageError(),
            ss.MultilabelConfusionMatrix(),
            ss.LabelRankingLoss(),
            ss.RocAuc(average="samples"),
            ss.LabelRankingAveragePrecision(),
            ss.Accuracy(),
        ),
        MULTILABEL,
    ),
    "errors": (
        lambda: numbered(
            ss.MeanAbsoluteScaledError(),
            ss.MeanAbsoluteError(),
            ss.MedianAbsoluteError(),
            ss.R2Score(),
            ss.MeanPinballLoss(alpha=0.9),
            ss.D2Pinball(alpha=0.9),
            ss.MeanPoissonDeviance(),
            ss.MeanAbsoluteScaledError(multioutput="raw_values"),
            ss.RatioOfSums(),
            ss.PearsonCorrelation(),
        ),
        NUMBERS | WEIGHTED | {"scale": SCORE + 1},
    ),
    "quantiles": (
        lambda: numbered(
            ss.MeanPinballLoss(alpha=[0.1, 0.9]),
            ss.IntervalCoverage(),
            ss.MeanPinballLoss(alpha=[0.2, 0.8], multioutput="raw_values"),
            ss.MeanPinballLoss(alpha=[0.1, 0.9], multioutput="raw_values"),
            ss.IntervalCoverage(),
        ),
        BANDS | WEIGHTED,
    ),
    "attempts": (
        lambda: numbered(ss.PassAtK(1), ss.PassAtK(3), ss.Mean(), ss.PassAtK(1)),
        {"y_true": (SCORE > 0.7).reshape(8, 6)},
    ),
    "values": (
        lambda: numbered(
            ss.Mean(),
            ss.Mean(nonfinite="omit"),
            ss.PerplexityOfLosses(),
            ss.Mean(value_range=(0, 1)),
        ),
        {"y_true": SCORE} | WEIGHTED,
    ),
    "losses": (
        lambda: numbered(
            ss.MeanLoss(np.subtract),
            ss.MeanAbsoluteError(),
            ss.MeanLoss(functools.partial(costed_error, costs=[1.0, 3.0])),
            ss.MeanLoss(np.subtract),
        ),
        NUMBERS,
    ),
    "custom_statistic": (lambda: ErrorRange(unit=2), NUMBERS | WEIGHTED),
    "ranked_lists": (retrieval_metrics, LISTS),
    "ranked_long_rows": (retrieval_metrics, LONG_ROWS),
    "finished_items": (
        lambda: ss.Averaged(ss.DiceScore(average=None)),
        {"y_true": (N % 3).reshape(4, 3, 4), "y_pred": (N // 2 % 3).reshape(4, 3, 4)},
    ),
    "open_items": (
        lambda: ss.Averaged(numbered(ss.RocAuc(), ss.LogLoss(), ss.BrierScore(), ss.Perplexity())),
        BINARY | WEIGHTED | {"per": N % 3},
    ),
    "grouped": (
        lambda: ss.Grouped(numbered(ErrorRange(), ss.MeanAbsoluteError())),
        NUMBERS | {"groups": {"shop": NAMES["y_true"], "day": N % 2}},
    ),
    "windowed": (
        lambda: ss.Windowed(numbered(ss.LogLoss(), ss.BrierScore(), ss.Perplexity()), 2),
        BINARY | {"step": N // 16},
    ),
    "interval": (
        lambda: ss.ConfidenceInterval(numbered(ss.LogLoss(), ss.HingeLoss(), ss.Perplexity())),
        BINARY | {"units": N // 4},
    ),
    "comparison": (
        lambda: ss.Comparison(numbered(ss.LogLoss(), ss.BrierScore()), ["a", "b"]),
        TWO_MODELS,
    ),
    "heads": (
        lambda: ss.MultiTask({"click": ss.LogLoss(), "buy": ss.LogLoss(), "loss": ss.Mean()}),
        {
            "y_true": {"click": TRUTH, "buy": N % 2, "loss": SCORE},
            "y_pred": {"click": SCORE, "buy": SCORE[::-1]},
        },
    ),
}
every_stream = pytest.mark.parametrize("name", STREAMS)


def filled(name, n_times=1):
    build, rows = STREAMS[name]
    accumulator = build()
    for _ in range(n_times):
        quietly(accumulator.update, **rows)
    return accumulator


def results_of_other_methods():
    by_group = ss.Grouped(ss.MeanAbsoluteError()).update(**NUMBERS, groups=N % 3)
    auc = ss.RocAuc().update(**BINARY)
    return {"disparity": by_group.disparity(), "auc interval": auc.confidence_interval()}


def unpickled(name):
    return pickle.loads(gzip.decompress((FOLDER / f"{name}.pickle.gz").read_bytes()))


def assert_computes(accumulator, name, n_times):
    """Check the result against what the release computed from `n_times` the stream's rows."""
    assert_same(quietly(accumulator.compute), unpickled("results")[name][n_times], 1e-10)


@every_stream
def test_a_saved_state_opens_goes_on_and_merges(name):
    build, rows = STREAMS[name]
    loaded = ss.load(FOLDER / f"{name}.npz")
    assert_computes(loaded, name, 1)
    resumed = build().load_state_dict(loaded.state_dict())
    assert_computes(quietly(resumed.update, **rows), name, 2)
    assert_computes(filled(name).merge(loaded), name, 2)
    assert_computes(loaded.merge(filled(name)), name, 2)


@every_stream
def test_a_pickle_opens_goes_on_and_merges(name):
    old = unpickled("accumulators")[name]
    assert_computes(old, name, 1)
    assert_computes(filled(name).merge(old), name, 2)
    assert_computes(old.copy().merge(filled(name)), name, 2)
    assert_computes(quietly(old.update, **STREAMS[name][1]), name, 2)


def types_in(result):
    """Return the types of a result and of all that it holds, in order."""
    if isinstance(result, dict):
        parts = result.values()
    elif isinstance(result, tuple):
        parts = result
    else:
        return []
    return [type(result), *(found for part in parts for found in types_in(part))]


@every_stream
def test_a_pickled_result_is_what_is_computed_today(name):
    old, new = unpickled("results")[name][1], quietly(filled(name).compute)
    assert types_in(old) == types_in(new)
    assert_same(new, old, 1e-10)


def test_pickled_results_of_other_methods():
    old, new = unpickled("other_results"), results_of_other_methods()
    assert types_in(old) == types_in(new)
    assert_same(new, old, 1e-10)


def classes_in(*packages):
    """Return every class that the modules of these packages of ours define."""
    found = set()
    for package in packages:
        path = importlib.import_module(f"skigen_stream.{package}").__path__
        for entry in pkgutil.walk_packages(path, f"skigen_stream.{package}."):
            members = vars(importlib.import_module(entry.name)).values()
            found |= {c for c in members if isinstance(c, type) and c.__module__ == entry.name}
    return found


def test_every_statistic_and_wrapper_has_a_fixture():
    """One that is added later needs a fixture in the folder of its release, found here unasked."""
    kinds, settings = set(), ""
    for path in FOLDER.parent.glob("*/*.npz"):
        with np.load(path) as archive:
            text = archive["header"].tobytes().decode()
            if any(array.endswith(".n_relevant") for array in archive):
                kinds.add("rankings")  # It is only ever saved inside of open items.
        if '"ids": true' in text:
            kinds.add("ranked_ids")  # It lives for one batch, and leaves only sums behind.
        settings += text
        kinds.update(kind for saved in json.loads(text)["channels"] for kind in saved["statistics"])
    statistics = [cls for cls in classes_in("statistics") if hasattr(cls, "to_arrays")]
    assert {cls.kind for cls in statistics if hasattr(cls, "kind")} - kinds == set()
    wrappers = {
        cls.__name__ for cls in classes_in("composition") if issubclass(cls, ss.Accumulator)
    }
    wrappers &= set(ss.__all__)
    assert len(wrappers) >= 7
    assert {name for name in wrappers if f'"class": "{name}"' not in settings} == set()


def test_every_type_of_result_has_a_fixture():
    from skigen_stream import values

    defined = {cls for cls in vars(values).values() if hasattr(cls, "_fields")}
    defined |= {cls for cls in classes_in("metrics") if cls.__name__.endswith("Points")}
    later = [pickle.loads(path.read_bytes()) for path in FOLDER.parent.glob("v*/results.pickle")]
    pickled = types_in((unpickled("results"), unpickled("other_results"), *later))
    assert defined - set(pickled) == set()


def write_fixtures():
    FOLDER.mkdir()
    accumulators = {name: filled(name) for name in STREAMS}
    for name, accumulator in accumulators.items():
        accumulator.save(FOLDER / f"{name}.npz")
    results = {name: {n: quietly(filled(name, n).compute) for n in (1, 2)} for name in STREAMS}
    pickles = {
        "accumulators": accumulators,
        "results": results,
        "other_results": results_of_other_methods(),
    }
    for name, value in pickles.items():
        (FOLDER / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(value), mtime=0))


if __name__ == "__main__":
    write_fixtures()
