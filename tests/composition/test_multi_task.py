import numpy as np
import pandas as pd
import pytest
from support import routes
from support.compare import assert_same, value

import skigen_stream as ss


def heads():
    return ss.MultiTask(
        {"kind": ss.multiclass_metrics(from_logits=True), "age": ss.R2Score(), "loss": ss.Mean()}
    )


@pytest.mark.parametrize("route", routes.SETTINGS)
def test_each_head_gives_what_it_gives_alone(route, monkeypatch):
    convert = pytest.importorskip("torch").tensor if route == "device" else np.asarray
    rng, ours = np.random.default_rng(0), ss.Grouped(heads())
    alone = {head: ss.Grouped(heads()[head].copy()) for head in heads()}
    routes.force(route, monkeypatch)
    seen = routes.watch(monkeypatch)
    for batch in range(8):
        truth = {"kind": rng.integers(0, 3, 30), "age": rng.random(30), "loss": rng.random(30)}
        pred = {"kind": rng.normal(size=(30, 3)), "age": rng.random(30)}
        shared = {"groups": rng.integers(0, 2, 30), "mask": rng.random(30) < 0.9}
        weight = {"age": rng.random(30)}
        if batch in (0, 6):
            del truth["kind"]
        ours.update(
            *({head: convert(array) for head, array in own.items()} for own in (truth, pred)),
            sample_weight=weight,
            **shared,
        )
        for head, own in truth.items():
            alone[head].update(own, pred.get(head), sample_weight=weight.get(head), **shared)
    assert route == "at once" or seen[route]
    wanted = {group: {head: value(own)[group] for head, own in alone.items()} for group in (0, 1)}
    assert_same(value(ours), wanted)


def test_one_truth_serves_all_and_a_head_without_predictions_sits_out():
    tasks = ss.MultiTask({"a": ss.Accuracy(), "b": ss.Accuracy()})
    tasks.update([1, 0], {"a": [1, 0], "b": [1, 1]}).update([1, 1], {"a": [0, 0]})
    assert tasks.compute_flat() == {"a": 0.5, "b": 0.5}
    assert (tasks["a"].n_samples, tasks["b"].n_samples) == (4, 2)


def test_heads_of_unequal_lengths_may_be_huge():
    tasks = ss.MultiTask({"pixels": ss.Mean(), "images": ss.Mean()})
    values = tasks.update({"pixels": np.ones(10**6), "images": [1, 3]}).compute()
    assert values == {"pixels": 1, "images": 2}


def test_the_window_of_an_absent_head_moves_on():
    tasks = ss.Windowed(ss.MultiTask({"a": ss.Mean(), "b": ss.Mean()}), 2)
    tasks.update({"a": [9], "b": [9]}).update({"a": [1]}).update({"a": [3], "b": [5]})
    assert tasks.compute() == {"a": 2, "b": 5}


def test_one_heads_fault_refuses_the_batch_and_names_the_head():
    tasks = ss.MultiTask({"a": ss.Accuracy(), "b": ss.Accuracy()})
    with pytest.raises(ss.InputError, match="Head 'b': y_pred has fractional"):
        tasks.update([1], {"a": [1], "b": [0.5]})
    with pytest.raises(ss.InputError, match=r"y_pred has \['B'\], but the heads"):
        tasks.update([1], {"a": [1], "B": [1]})
    with pytest.raises(ss.InputError, match="use MultiTask"):
        ss.Accuracy().update({"a": [1]}, {"a": [1]})
    assert tasks.n_samples == 0


@pytest.mark.parametrize("columns", [["age", "incme"], ["Age", "Income"]])
def test_a_table_whose_columns_are_nearly_the_heads_is_warned_of(columns):
    heads = ss.MultiTask({"age": ss.Max(), "income": ss.Max()})
    with pytest.warns(UserWarning, match="each head reads them all"):
        heads.update(pd.DataFrame([[30, 5000]], columns=columns))
