"""The queue, and kernels that check as they add, change no result and let nothing bad through."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import f1_score
from support import data, routes
from support.compare import assert_same, value

import skigen_stream as ss
from skigen_stream.kernels.key_table import KeyTable

pytestmark = pytest.mark.usefixtures("backend")


def scored(rng, n):
    rows = data.binary(rng, n)
    return {"y_true": rows["y_true"], "y_pred": rows["y_score"]}


def labelled(rng, n):
    return {"y_true": rng.integers(0, 4, n), "y_pred": rng.integers(0, 4, n)}


JOBS = [
    (ss.regression_metrics(), data.regression, [np.nan, np.inf, 1e200]),
    (ss.MeanAbsoluteError(ignore_index=1), labelled, [np.nan]),
    (ss.MeanSquaredLogError(), data.regression, [-1]),
    (ss.multiclass_metrics(labels=range(4)), labelled, [4, -1, 0.5]),
    (ss.ConfusionMatrix(labels=range(4), ignore_index=2), labelled, [4, -1, 0.5]),
    (ss.F1Score(average="macro", labels=range(4)), labelled, [4, -1, 0.5]),
    (ss.binary_metrics(threshold=0.5), scored, [np.nan, 1.5]),
    (ss.RocAuc(), scored, [np.inf]),
    (ss.AveragePrecision(pos_label=0), scored, [np.nan]),
]


@pytest.mark.parametrize(("template", "draw", "bad_values"), JOBS)
@pytest.mark.parametrize("size", [300, 5000])
def test_it_equals_the_long_way(template, draw, bad_values, size, monkeypatch):
    seen, batches = routes.watch(monkeypatch), []
    rng, short, long = np.random.default_rng(0), template.copy(), template.copy()
    for batch in range(70):
        truth, pred = (
            own.astype(np.float32) if batch // 9 % 3 == 2 else own
            for own in draw(rng, size).values()
        )
        batches.append(np.array([truth, pred], float))
        short.update(truth, pred)
        for bad in bad_values if batch % 9 == 1 else ():
            with pytest.raises(ss.InputError, match=f"row {size - 1}"):
                short.update(np.append(truth[1:], truth.dtype.type(0)), np.append(pred[1:], bad))
        truth[:] = pred[:] = 0
    assert seen["queued"] > 40 or size > 4096
    long.update(*np.hstack(batches), mask=np.ones(70 * size, bool))
    assert short.n_samples == long.n_samples
    assert_same(value(short), value(long))


def test_queued_rows_are_seen_by_every_verb():
    ones = np.ones(3)

    def queued():
        metrics = ss.MetricSet([ss.MeanAbsoluteError()]).update(ones, ones).update(ones, ones)
        assert len(metrics.update(ones, ones + 3)._intake._queue.ends) == 2
        return metrics

    for seen in (
        queued().copy(),
        ss.from_bytes(queued().to_bytes()),
        queued().reset().merge(queued()),
    ):
        assert seen.compute() == {"mean_absolute_error": 1}
    assert queued()["mean_absolute_error"].compute() == 1
    assert queued().reset().update(np.ones((2, 2)), np.ones((2, 2))).n_samples == 2
    with pytest.raises(ss.InputError, match="read-only"):
        queued()["mean_absolute_error"].update(ones, ones)


@pytest.mark.parametrize("size", [5000, 2**17 + 1024])
@pytest.mark.parametrize("last", [(np.nan, 0), (1e141, 1e141), (np.inf, np.inf), (0, -2e140)])
def test_summing_errors_is_as_strict_as_checking(size, last, monkeypatch):
    seen = routes.watch(monkeypatch)
    metric = ss.regression_metrics().update(np.arange(3.0), np.ones(3))
    before, (truth, pred) = metric.compute(), np.zeros((2, size))
    truth[-1], pred[-1] = last
    with pytest.raises(ss.InputError, match=f"row {size - 1}"):
        metric.update(truth, pred)
    assert metric.compute() == before
    for truth[-1] in (1e140, 4.0):
        metric = ss.MeanAbsoluteError().update(np.zeros(3), np.zeros(3))
        assert metric.update(truth, np.zeros(size)).compute() == truth[-1] / (size + 3)
    assert seen["fused"] == 1


@pytest.mark.parametrize("n_classes", [1, 2, 10, 200])
def test_counting_labels_is_as_strict_as_checking(n_classes, monkeypatch):
    routed = routes.watch(monkeypatch)
    rng, size, metric = np.random.default_rng(0), 5000, ss.F1Score(average=None)
    batches = [np.tile(np.arange(n_classes), (2, 1)), rng.integers(0, n_classes, (2, size))]
    for row, stranger in enumerate([n_classes, -1]):
        batches.append(rng.integers(0, n_classes, (2, size)))
        batches[-1][row, -1] = stranger
    for seen, batch in enumerate(batches, 1):
        expected = f1_score(*np.hstack(batches[:seen]), average=None)
        np.testing.assert_allclose(metric.update(*batch).compute(), expected, rtol=1e-14)
    assert routed["fused"] == (n_classes < 200)


def test_it_stays_shut_where_rows_need_units_or_groups():
    ones, metric = np.ones(3), ss.MeanAbsoluteError()
    for wrapper, argument in ((ss.ConfidenceInterval, "units"), (ss.Grouped, "groups")):
        filled = wrapper(metric)
        for _ in range(3):
            filled.update(ones, ones, **{argument: [1, 2, 3]})
        with pytest.raises(ss.InputError, match=argument):
            filled.update(ones, ones)
    bare = ss.ConfidenceInterval(metric).update(ones, ones).update(ones, ones)
    with pytest.raises(ss.InputError, match="units"):
        bare.update(ones, ones, units=[1, 2, 3])


def test_queued_text_of_any_width_is_neither_cut_nor_let_through():
    rng, words = np.random.default_rng(0), ["a", "bb", "bbbb", "bbbbb", "bbbbbb"]
    metric, seen = ss.F1Score(average=None, labels=words), []
    for n_words in [3, 3, 3, 3, 1, 5, 3, 5, 5, 5, 2]:
        seen.append(np.array(words[:n_words])[rng.integers(0, n_words, (2, 40))])
        metric.update(*seen[-1])
    assert metric._intake._queue.joined().arguments["y_true"].strings.dtype.kind == "U"
    with pytest.raises(ss.InputError, match="bbb"):
        metric.update(np.array(["bbb"]), np.array(["a"]))
    assert_same(metric.compute(), f1_score(*np.hstack(seen), average=None))


TEXT = {
    "list": list,
    "pandas": lambda own: pd.Series(own, dtype="string[pyarrow]"),
    "pandas without Arrow": lambda own: pd.array(own, "string[python]"),
    "category": lambda own: pd.Series(own, dtype="string").astype("category"),
    "Arrow": pa.array,
    "Arrow in chunks": lambda own: pa.chunked_array([own[:3], own[3:]], pa.large_string()),
    "Polars": pl.Series,
    "Polars' categories": lambda own: pl.Series(own, dtype=pl.Categorical),
}


@pytest.mark.parametrize("container", TEXT.values(), ids=TEXT)
def test_short_columns_of_text_are_queued_without_being_numbered(container, monkeypatch):
    words = ["a", "größer", "猫"]
    batches = np.array(words)[np.random.default_rng(0).integers(0, 3, (6, 2, 40))].tolist()
    metric = ss.F1Score(average=None, labels=words)
    for number, batch in enumerate(batches):
        with monkeypatch.context() as patch:
            if number > 2:
                patch.delattr("skigen_stream.inputs.convert.read_container")
                patch.delattr("skigen_stream.inputs.text.to_column")
            metric.update(*map(container, batch))
    for stranger, problem in ((None, "missing values .* at row 39"), ("b", "'b'")):
        with pytest.raises(ss.InputError, match=problem):
            metric.update(container(batch[0]), container([*batch[1][:-1], stranger]))
    assert_same(metric.compute(), f1_score(*np.hstack(batches), average=None))


def test_queued_ids_of_text_do_not_pile_up():
    ones, ids = np.ones(2000), np.arange(10**6, 10**6 + 400_000).astype("U8").reshape(-1, 2000)
    metric, held = ss.ConfidenceInterval(ss.MeanAbsoluteError()), []
    tracemalloc.start()
    for batch in ids:
        metric.update(ones, ones, units=batch)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[50:]) < max(held[:50]) + 10**6


def test_the_look_up_of_classes_is_not_built_anew_for_each_batch_with_new_ones(monkeypatch):
    n_keys_added, add = [], KeyTable.add

    def counting_add(table, keys):
        n_keys_added.append(len(keys))
        add(table, keys)

    monkeypatch.setattr(KeyTable, "add", counting_add)
    metric, n_classes = ss.F1Score(average="micro"), 20_000
    for labels in np.arange(n_classes).reshape(-1, 2, 50) * 3:
        metric.update(*labels)  # The predictions bring classes that the truth did not.
    assert metric.compute() == 0
    assert sum(n_keys_added) < 10 * n_classes
