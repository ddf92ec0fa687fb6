"""The GPU's code, run on CPU tensors, and on a GPU where there is one."""

import numpy as np
import pytest
from support.compare import assert_same, value

import skigen_stream as ss
from skigen_stream.inputs.batch import Batch

torch = pytest.importorskip("torch")
transfer = pytest.importorskip("skigen_stream.intake.device.transfer")
Deferred = pytest.importorskip("skigen_stream.integrations.torch").Deferred

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
rng = np.random.default_rng(0)


def of_scores(**settings):
    kinds = ss.Accuracy, ss.TopKAccuracy, ss.Perplexity, ss.BrierScore, ss.ExpectedCalibrationError
    return ss.MetricSet([kind(**settings) for kind in kinds])


def of_labels(**settings):
    return ss.MetricSet(
        [ss.ConfusionMatrix(**settings), ss.Accuracy(**settings), ss.CohenKappa(**settings)]
    )


def padded(labels, padding=-100):
    return np.where(rng.random(labels.shape) < 0.2, padding, labels).astype(labels.dtype)


def logits(*shape):
    return rng.normal(size=shape).round(1).astype(np.float32)


# (metric, batch, what comes to the host)
JOBS = {
    "tokens": (
        of_scores(from_logits=True, ignore_index=-100),
        {"y_true": padded(rng.integers(0, 50, (4, 9))), "y_pred": logits(4, 9, 50)},
        "fields",
    ),
    "named columns": (
        of_scores(labels=[7, 2, 5]),
        {"y_true": rng.choice([2, 5, 7], 30), "y_score": rng.dirichlet([1] * 3, 30)},
        "fields",
    ),
    "segmentation": (
        of_labels(class_axis=1, ignore_index=255),
        {
            "y_true": padded(rng.integers(0, 5, (3, 20, 20), np.uint8), 255),
            "y_pred": logits(3, 5, 20, 20),
        },
        "summary",
    ),
    "classes in the middle": (
        of_labels(class_axis=-2),
        {
            "y_true": rng.integers(0, 2, (3, 20, 20)),
            "y_pred": logits(3, 20, 2, 20),
            "sample_weight": rng.random(3),
        },
        "summary",
    ),
    "classes third": (
        of_labels(class_axis=2),
        {"y_true": rng.integers(0, 3, (3, 20, 20)), "y_pred": logits(3, 20, 3, 20)},
        "summary",
    ),
    "labels": (
        of_labels(),
        {
            "y_true": rng.integers(0, 9, 2000),
            "y_pred": rng.integers(3, 12, 2000),
            "mask": rng.random(2000) < 0.5,
        },
        "summary",
    ),
    "threshold": (
        of_labels(threshold=0.7, from_logits=True, flatten=True),
        {"y_true": rng.random((40, 40)) < 0.5, "y_pred": logits(40, 40)},
        "summary",
    ),
    "regression": (
        ss.MetricSet(
            [
                *ss.regression_metrics(nan_policy="omit")._members.values(),
                ss.PearsonCorrelation(nan_policy="omit"),
            ]
        ),
        {
            "y_true": padded(1e9 + rng.normal(size=2000), np.nan),
            "y_pred": 1e9 + rng.normal(size=2000),
            "sample_weight": rng.random(2000),
        },
        "summary",
    ),
    "labels beyond the square": (
        of_labels(),
        {"y_true": rng.integers(-1, 300, 2000), "y_pred": rng.integers(0, 300, 2000)},
        "summary",
    ),
    "grouped": (
        ss.Grouped(ss.Accuracy()),
        {
            "y_true": rng.integers(0, 4, 2000),
            "y_pred": logits(2000, 4),
            "groups": rng.integers(0, 3, 2000),
        },
        "fields",
    ),
    "ranking": (
        ss.multiclass_metrics(from_logits=True),
        {"y_true": rng.integers(0, 4, 2000), "y_pred": logits(2000, 4)},
        "rows",
    ),
}
every_job = pytest.mark.parametrize(("metric", "rows", "sent"), JOBS.values(), ids=JOBS)


@pytest.fixture(autouse=True)
def reducing_everywhere(monkeypatch):
    monkeypatch.setattr("skigen_stream.inputs.convert.REDUCING_DEVICES", {"cpu", "cuda", "meta"})
    monkeypatch.setattr("skigen_stream.intake.device.partials.BIG_BATCH", 1000)
    monkeypatch.setattr("skigen_stream.intake.device.scores._BLOCK", 900)


def tensors(rows, device=DEVICE):
    return {name: torch.tensor(column, device=device) for name, column in rows.items()}


@every_job
def test_the_device_gives_what_the_host_gives(metric, rows, sent, monkeypatch):
    wanted = metric.copy().update(**rows).update(**rows)
    monkeypatch.setattr("skigen_stream.intake.blocks.BLOCK_SAMPLES", 400)
    for got in (metric.copy(), Deferred(metric)):
        got.update(**tensors(rows)).update(**tensors(rows))
        assert got.n_samples == wanted.n_samples
        assert_same(value(got), value(wanted))


@every_job
def test_reducing_reads_no_value_so_it_cannot_wait(metric, rows, sent):
    """A tensor on the meta device has no values: whatever would synchronise raises."""
    columns = metric._empty.plan.converter.convert(tensors(rows, "meta"))
    fields, partials = transfer.reduce_on_device(metric._empty, Batch(columns))
    assert ("summary" if partials else "fields" if fields else "rows") == sent


@pytest.mark.parametrize("job", ["segmentation", "labels", "threshold", "regression"])
def test_a_sound_summary_is_all_that_the_host_reads(job, monkeypatch):
    metric, rows, _ = JOBS[job]
    wanted = metric.copy().update(**rows)
    monkeypatch.delattr(transfer.DeviceTransfer, "host_columns")
    got = metric.copy().update(**tensors(rows))
    assert got.n_samples == wanted.n_samples
    assert "regression" in job or got.compute()["confusion_matrix"].dtype == np.int64


@every_job
def test_a_bad_value_is_refused_as_on_the_host(metric, rows, sent):
    argument = "y_pred" if "y_pred" in rows else "y_score"
    rows = rows | {argument: rows[argument].astype(float)}
    rows[argument][2:] = np.nan
    messages = []
    for given in (rows, tensors(rows)):
        with pytest.raises(ss.InputError, match="at row") as caught:
            metric.update(**given)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]
    assert metric.n_samples == 0


def test_the_device_reads_the_argument_that_the_host_reads():
    truth = np.tile([1, 1, 0, 0], 500)
    rows = tensors({"y_true": truth, "y_pred": truth, "y_score": truth * 3.0 - 1})
    assert Deferred(ss.Accuracy(from_logits=True)).update(**rows).compute() == 1
    with pytest.raises(ss.InputError, match="threshold would cut y_pred"):
        Deferred(ss.Accuracy(from_logits=True, threshold=0.5)).update(**rows).compute()


def test_unsigned_labels_are_labels():
    labels = torch.tensor([0, 1, 2] * 500, dtype=torch.uint64, device=DEVICE)
    assert Deferred(ss.Accuracy(ignore_index=2)).update(labels, labels).n_samples == 1000


def test_deferred_is_an_accumulator():
    ours = Deferred(ss.MeanAbsoluteError()).update(**tensors({"y_true": [0], "y_pred": [1]}))
    plain = ss.MeanAbsoluteError().update([0], [4])
    assert isinstance(ours, ss.Accumulator)
    assert ss.merge([ours, plain]).compute() == plain.merge(ours).compute() == 2.5
    assert ours.update_and_compute([0], [3]) == 3
    assert ss.from_bytes(ours.to_bytes()).compute() == 2
    inside = ss.MetricSet([Deferred(ss.Accuracy())])
    assert inside.update([1], [1]).compute() == {"accuracy": 1}
