"""State saved by a release opens, whole, in every later one. These files are never rewritten.

For a new format version, `python -m saving.test_released_formats` in tests/ writes its folder.
"""

import datetime as dt
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from support.compare import assert_same, quietly

import skigen_stream as ss
from skigen_stream.saving.archive import FORMAT_VERSION

FIXTURES = Path(__file__).with_name("fixtures")

# Made by plain arithmetic: a random generator may change, and so may the last bit of exp.
N = np.arange(90)
SCORE, TRUTH = (N * 37 % 101 + 1) / 103, (N * 7 % 5 < 2) * 1
VALUES = {
    "y_true": np.column_stack([N, N % 7]) + 1.0,
    "y_pred": np.column_stack([N + SCORE, SCORE]),
}
BINARY = {"y_true": TRUTH, "y_pred": SCORE}
WEIGHTED = {"sample_weight": N % 4 + 0.5}
CLASSES = {
    "y_true": np.array(["c", "a", "b"])[N % 3],
    "y_pred": np.column_stack([SCORE, N % 2, TRUTH]) / (SCORE + N % 2 + TRUTH)[:, None],
}
MULTILABEL = {"y_true": TRUTH.reshape(30, 3), "y_pred": SCORE.reshape(30, 3)}
KEYS = [
    None,
    "a",
    7,
    0.5,
    dt.date(2024, 2, 29),
    dt.datetime(2024, 2, 29, 1, tzinfo=dt.UTC),
    ("a", 1),
    2**70,
    True,
] * 10
NAMED = {"labels": ["c", "a", "b"]}
WORDS = np.array(["the", "boats", "sailed", "north", "at", "dawn", "Again,"])
TEXTS = {
    "y_true": [" ".join(WORDS[(row + N[:9]) * 3 % 7]) for row in range(12)],
    "y_pred": [" ".join(WORDS[(row + N[:8] + N[:8] // 5) * 3 % 7]) for row in range(12)],
}
TAGS = np.array(["O", "B-PER", "I-PER", "B-LOC"])
SENTENCES = {"y_true": TAGS[N % 4].reshape(15, 6), "y_pred": TAGS[(N + N // 40) % 4].reshape(15, 6)}
SCENES = {
    "y_true": [
        {"boxes": [[0, 0, 20 + 30 * image, 40], [50, 50, 70, 70]], "labels": ["cat", "dog"]}
        for image in range(6)
    ],
    "y_pred": [
        {
            "boxes": [[image, 0, 20 + 30 * image, 40], [50, 50 + 2 * image, 70, 70], [0, 0, 9, 9]],
            "labels": ["cat", "dog", "cat"],
            "scores": SCORE[3 * image : 3 * image + 3],
        }
        for image in range(6)
    ],
}

STREAMS = {
    "errors and moments": (
        lambda: ss.MetricSet([ss.R2Score(), ss.MaxError(), ss.PearsonCorrelation()]),
        VALUES | WEIGHTED,
    ),
    "means and median": (
        lambda: ss.MetricSet([ss.MeanPinballLoss(alpha=0.9), ss.MedianAbsoluteError(max_bins=16)]),
        VALUES,
    ),
    "rank correlations": (
        lambda: ss.MetricSet([ss.SpearmanCorrelation(), ss.KendallTau(max_bins=36)]),
        VALUES | WEIGHTED,
    ),
    "mean": (ss.Mean, {"y_true": SCORE}),
    "loss": (lambda: ss.MeanLoss(np.subtract), BINARY),
    "binary": (lambda: ss.binary_metrics(threshold=0.5, max_bins=16), BINARY),
    "labels alone": (ss.multiclass_metrics, {"y_true": N % 3 - 1, "y_pred": TRUTH} | WEIGHTED),
    "class scores": (
        lambda: ss.MetricSet(
            [
                ss.RocAuc(multi_class="ovo", **NAMED),
                ss.AveragePrecision(average="micro", **NAMED),
                ss.CohenKappa(weights="linear", **NAMED),
                ss.ExpectedCalibrationError(from_logits=True, **NAMED),
                ss.TopKAccuracy(**NAMED),
            ]
        ),
        CLASSES | WEIGHTED,
    ),
    "multilabel": (
        lambda: ss.MetricSet(
            [
                ss.F1Score(average="samples", threshold=0.5),
                ss.HammingLoss(threshold=0.5),
                ss.RocAuc(average=None),
            ]
        ),
        MULTILABEL,
    ),
    "grouped": (lambda: ss.Grouped(ss.RocAuc()), BINARY | {"groups": KEYS}),
    "windowed": (lambda: ss.Windowed(ss.Recall(threshold=0.5), 3), BINARY),
    "interval": (
        lambda: ss.ConfidenceInterval(ss.MeanAbsoluteError(), seed=3),
        BINARY | {"units": N.astype(str)},
    ),
    "comparison": (
        lambda: ss.Comparison(ss.MetricSet([ss.RocAuc(), ss.Accuracy(threshold=0.5)]), ["a", "b"]),
        {"y_true": TRUTH, "y_pred": {"a": SCORE, "b": SCORE[::-1]}, "units": N // 2},
    ),
    "heads": (
        lambda: ss.MultiTask({"loss": ss.Mean(nonfinite="omit"), "hits": ss.Accuracy()}),
        {"y_true": {"loss": [1, np.inf], "hits": TRUTH}, "y_pred": {"hits": N % 2}},
    ),
    "queries": (lambda: ss.retrieval_metrics(3), BINARY | WEIGHTED | {"per": N % 7}),
    "images": (
        lambda: ss.ConfidenceInterval(ss.Averaged(ss.DiceScore(average=None, threshold=0.5))),
        MULTILABEL,
    ),
    "users": (lambda: ss.Averaged(ss.RocAuc()), BINARY | {"per": N % 7}),
    "clusters and base rates": (
        lambda: ss.MetricSet([ss.AdjustedRand(), ss.D2LogLoss(), ss.D2AbsoluteError()]),
        {"y_true": TRUTH, "y_pred": N % 3, "y_score": SCORE},
    ),
    "nested": (
        lambda: ss.Grouped(ss.Windowed(ss.ConfidenceInterval(ss.Accuracy(threshold=0.5)), 2)),
        BINARY | {"groups": {"a": TRUTH > 0, "b": N * 0}, "step": N // 30, "units": N},
    ),
    "text": (
        lambda: ss.MetricSet(
            {
                "preset": ss.text_metrics(),
                "characters": ss.CharacterErrorRate(),
                "summary": ss.Rouge("Lsum"),
                "answers": ss.TokenF1(),
            }
        ),
        TEXTS,
    ),
    "spans and tags": (
        lambda: ss.MetricSet([ss.SpanF1(average=None), ss.F1Score(tags=True, average="macro")]),
        SENTENCES,
    ),
    "ids": (
        lambda: ss.retrieval_metrics([2, 3], ids=True),
        {"y_true": (N % 7).reshape(45, 2), "y_pred": (N.repeat(2) * 5 % 9).reshape(45, 4)},
    ),
    "long attempts": (lambda: ss.PassAtK(2), {"y_true": TRUTH, "per": N % 7}),
    "boxes": (lambda: ss.DetectionAveragePrecision(by_class=True), SCENES),
    "binned boxes": (lambda: ss.DetectionAveragePrecision(max_bins=4), SCENES),
    "masks": (
        lambda: ss.MetricSet(
            [
                ss.DiceScore(average=None, multilabel=True, class_axis=1, threshold=0.5),
                ss.PeakSignalNoiseRatio(1.0),
            ]
        ),
        {name: column.reshape(5, 2, 3, 3) for name, column in BINARY.items()},
    ),
    "window of time": (
        lambda: ss.Windowed(ss.MeanAbsoluteError(), "7d", every="1d"),
        # The rows from the 70th on are late.
        BINARY | {"step": [f"2026-03-{1 + n % 70 // 3:02}T09:30+01:00" for n in N]},
    ),
    "summaries": (
        lambda: ss.MetricSet([ss.Min(), ss.Max(), ss.Sum(), ss.Quantile(0.9, max_bins=16)]),
        {"y_true": SCORE - 0.5} | WEIGHTED,
    ),
    "distributions": (
        lambda: ss.MultiTask({"score": ss.Histogram(max_bins=16), "word": ss.ValueCounts()}),
        {
            "y_true": {
                "score": np.where(N % 9, SCORE, np.nan),
                "word": np.where(N % 8, WORDS[N % 7], None),
            }
        },
    ),
    "sequential groups": (
        lambda: ss.Grouped(
            ss.ConfidenceInterval(
                ss.MetricSet([ss.PassRate(), ss.Mean(higher_is_better=False)]), sequential=500
            )
        ),
        {"y_true": TRUTH, "groups": N % 2, "units": N},
    ),
}
WITH_RESULT_TYPES = {
    "interval": ss.ConfidenceInterval(ss.Accuracy(threshold=0.5)),
    "roc": ss.RocCurve(),
    "precision and recall": ss.PrecisionRecallCurve(),
    "calibration": ss.CalibrationCurve(),
    "operating point": ss.BestThreshold(),
    "report": ss.ClassificationReport(threshold=0.5),
}
every_version = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def unpickled(version, name):
    return pickle.loads((FIXTURES / f"v{version}" / f"{name}.pickle").read_bytes())


def results():
    """Pickle these under the oldest NumPy that we declare, which cannot read later arrays."""
    old, new = ss.Histogram().update(SCORE), ss.Histogram().update(SCORE / 2)
    of_values = {"histogram": old.compute(), "drift": ss.drift(old, new)}
    return ss.MetricSet(WITH_RESULT_TYPES).update(**BINARY, units=N).compute() | of_values


every_stream = pytest.mark.parametrize(
    ("version", "name"),
    [
        (version, name)
        for version in range(1, FORMAT_VERSION + 1)
        for name in json.loads((FIXTURES / f"v{version}" / "values.json").read_text())
    ]
    if __name__ != "__main__"
    else [],
)


def comparable(flat, version):
    """The ends of intervals may improve from one release to the next. Estimates never change."""
    is_current = version == FORMAT_VERSION
    return {k: v for k, v in flat.items() if is_current or not k.endswith(("/low", "/high"))}


@every_stream
def test_it_opens_merges_and_goes_on(version, name):
    folder, (build, rows) = FIXTURES / f"v{version}", STREAMS[name]
    loaded = ss.load(folder / f"{name.replace(' ', '_')}.npz")
    saved = json.loads((folder / "values.json").read_text())[name]
    values = quietly(loaded.compute_flat)
    if name == "binary":  # From bins, the estimate of average precision may improve.
        exact = average_precision_score(TRUTH, SCORE)
        old, new = saved.pop("average_precision"), values.pop("average_precision")
        assert abs(new - exact) <= abs(old - exact)
    assert_same(comparable(values, version), comparable(saved, version))
    resumed = build().load_state_dict(loaded.state_dict()).update(**rows)
    twice = build().update(**rows).update(**rows)
    assert_same(*(comparable(quietly(own.compute_flat), version) for own in (resumed, twice)))
    assert build().merge(loaded).n_samples == loaded.n_samples


@every_version
def test_pickles_and_state_dicts(version):
    metric, state = unpickled(version, "mean")
    assert metric.compute() == ss.Mean().load_state_dict(state).compute() == 2


@every_stream
def test_a_pickle_goes_on_updating_and_merges_with_new_ones(version, name):
    (build, rows), old = STREAMS[name], unpickled(version, "streams")[name]
    new = build().update(**rows).update(**rows)
    total = ss.merge([new, old.update(**rows)])
    assert_same(
        *(comparable(quietly(own.compute_flat), version) for own in (total, new.merge(new)))
    )


@every_version
def test_pickled_results_keep_their_types(version):
    old = unpickled(version, "results")
    new = {key: result for key, result in results().items() if key in old}  # Others came later.
    assert {key: type(own) for key, own in old.items()} == {k: type(v) for k, v in new.items()}
    assert old.pop("interval").estimate == new.pop("interval").estimate
    assert_same(old, new)
    assert repr(old["report"]) == repr(new["report"])


@every_version
def test_pickles_of_a_lost_function_a_default_label_and_an_error(version):
    loss, label, error = unpickled(version, "oddments")
    assert ss.MeanLoss(np.subtract).merge(loss).update([5], [1]).compute() == 3
    assert label == 1
    assert (error.argument, error.row) == ("y_pred", 1)
    assert str(error).startswith("y_pred has missing values")


@every_version
def test_a_pickled_deferred_goes_on(version):
    pytest.importorskip("torch")
    assert unpickled(version, "deferred").update([5]).compute() == 3


def to_pickle(filled):
    from skigen_stream.integrations.torch import Deferred

    mean, loss = ss.Mean().update([1, 3]), ss.MeanLoss(np.subtract).update([3], [1])
    with pytest.raises(ss.InputError) as refusal:
        loss.update([1, 1], [1, np.nan])
    return {
        "mean": (mean, mean.state_dict()),
        "streams": filled,
        "results": results(),
        "oddments": (ss.from_bytes(loss.to_bytes()), ss.Recall().pos_label, refusal.value),
        "deferred": Deferred(mean),
    }


if __name__ == "__main__":
    (folder := FIXTURES / f"v{FORMAT_VERSION}").mkdir(parents=True)
    filled = {name: build().update(**rows) for name, (build, rows) in STREAMS.items()}
    for name, metric in filled.items():
        metric.save(folder / f"{name.replace(' ', '_')}.npz")
    (folder / "values.json").write_text(
        json.dumps({k: quietly(m.compute_flat) for k, m in filled.items()}, indent=1)
    )
    for name, value in to_pickle(filled).items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))
