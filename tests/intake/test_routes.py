"""Every route, backend and container gives what each metric gives alone on all the rows."""

import numpy as np
import pytest
from support import data, routes
from support.compare import assert_same, value
from support.containers import CONTAINERS

import skigen_stream as ss
from skigen_stream.saving.description import with_shared_settings

N_BATCHES, N_ROWS = 6, 40


def drawn(rng, **choices):
    return {name: own[rng.integers(len(own))] for name, own in choices.items()}


def ignoring(rng, truth, label):
    return truth if label is None else np.where(rng.random(truth.shape) < 0.2, label, truth)


def whole_numbers(rng, n):
    """As labels for some metrics, and as values for others."""
    settings = drawn(rng, ignore_index=[None, -100, 1], flatten=[False, True], average=["macro"])
    truth, pred = rng.integers(0, 3, (2, n, 2) if settings["flatten"] else (2, n))
    rows = {"y_true": ignoring(rng, truth, settings["ignore_index"]), "y_pred": pred}
    return [ss.Accuracy, ss.MeanAbsoluteError, ss.F1Score, ss.R2Score], settings, rows


def binary_scores(rng, n):
    settings = drawn(
        rng,
        ignore_index=[None, 255],
        flatten=[False, True],
        from_logits=[False, True],
        threshold=[None, 0.25],
    )
    shape = (n, 2, 2) if settings["flatten"] else (n,)
    truth, pred = rng.integers(0, 2, (2, *shape))
    scores = rng.integers(1, 16, shape) / 16 - settings["from_logits"]
    rows = {"y_true": ignoring(rng, truth, settings["ignore_index"])}
    kinds = [ss.F1Score, ss.Accuracy, ss.RocAuc, ss.LogLoss, ss.ExpectedCalibrationError]
    if settings["threshold"] is None:
        return [*kinds, ss.MeanSquaredError], settings, rows | {"y_pred": pred, "y_score": scores}
    return kinds, settings, rows | {str(rng.choice(["y_pred", "y_score"])): scores}


def class_scores(rng, n):
    settings = drawn(
        rng,
        ignore_index=[None, -100],
        from_logits=[False, True],
        class_axis=[None, 1],
        average=["macro"],
    )
    shape = (n,) if settings["class_axis"] is None else (n, 2)
    scores = (1 + rng.multinomial(12, [0.25] * 4, shape)) / 16
    rows = {"y_true": ignoring(rng, rng.integers(0, 4, shape), settings["ignore_index"])}
    rows[str(rng.choice(["y_pred", "y_score"]))] = np.moveaxis(scores, -1, 1)
    if "y_score" in rows and len(shape) == 1:
        rows["y_pred"] = rng.integers(0, 4, shape)
    return [ss.F1Score, ss.Accuracy, ss.TopKAccuracy, ss.LogLoss, ss.BrierScore], settings, rows


@pytest.mark.sweep
@pytest.mark.parametrize("task", [whole_numbers, binary_scores, class_scores])
@pytest.mark.parametrize(
    ("route", "container"),
    [(r, c) for r in routes.SETTINGS for c in CONTAINERS if r != "device" or c == "torch"],
)
def test_every_route_gives_the_same_value(backend, route, container, task, monkeypatch):
    for seed in range(3 if route == "threads" else 10):
        rng = np.random.default_rng([seed, len(container)])
        kinds, settings, rows = task(rng, N_BATCHES * N_ROWS)
        n = len(rows["y_true"])
        extras = {"mask": rng.random(n) < 0.8, "sample_weight": rng.integers(0, 9, n) / 4}
        rows |= {name: own for name, own in extras.items() if rng.random() < 0.4}
        ours = ss.MetricSet([with_shared_settings(kind, settings) for kind in kinds])
        wanted = {key: value(ours[key].copy().update(**rows)) for key in ours}
        with monkeypatch.context() as patch:
            routes.force(route, patch)
            seen = routes.watch(patch)
            for start in range(0, n, N_ROWS):
                batch = data.take(rows, slice(start, start + N_ROWS))
                ours.update(**{name: CONTAINERS[container](own) for name, own in batch.items()})
        assert_same(value(ours), wanted)
        if route == "at once":
            assert not any(seen[other] for other in routes.SETTINGS)
        else:
            assert seen[route] >= N_BATCHES - 2


def test_labels_and_values_share_small_batches(backend):
    truth, pred = np.array([0, 1, 2, 1]), np.array([0, 1, 1, 2])
    metrics = ss.MetricSet([ss.Accuracy(), ss.MeanAbsoluteError()])
    metrics.update(truth, pred).update(truth, pred).update(truth, truth)
    assert metrics.compute() == {"accuracy": 2 / 3, "mean_absolute_error": 1 / 3}


@pytest.mark.parametrize("steps", [None, "one", "each"])
def test_groups_steps_and_units_wait_in_the_queue_too(steps, monkeypatch):
    def streamed():
        rng = np.random.default_rng(0)
        metric = ss.Grouped(ss.Windowed(ss.ConfidenceInterval(ss.F1Score(average="macro")), 7))
        for at in range(20):
            step = {None: None, "one": at // 2, "each": at + rng.integers(-9, 2, 30)}[steps]
            keys = {"shop": rng.choice(["a", "b"], 30).tolist(), "day": rng.integers(0, 2, 30)}
            rows = {name: own.tolist() for name, own in data.named(rng, 30).items()}
            metric.update(**rows, groups=keys, step=step, units=rng.integers(0, 40, 30))
        return value(metric)

    seen = routes.watch(monkeypatch)
    queued = streamed()
    assert seen["queued"] > 15
    routes.force("at once", monkeypatch)
    assert_same(queued, streamed())


def test_a_batch_that_passes_max_groups_is_refused_at_its_own_update():
    metric, ones = ss.Grouped(ss.Mean(), max_groups=9), np.ones(2)
    for start in range(0, 8, 2):
        metric.update(ones, groups=np.arange(start, start + 2))
    with pytest.raises(ss.InputError, match="10 groups"):
        metric.update(ones, groups=np.arange(8, 10))
    assert metric.keys() == list(range(8))
