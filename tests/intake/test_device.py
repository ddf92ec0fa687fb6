"""The GPU's code, run on CPU tensors, and on a GPU where there is one."""

import numpy as np
import pytest
from support.compare import assert_same, value

import skigen_stream as ss
from skigen_stream.inputs.arguments import leaves_of
from skigen_stream.inputs.batch import Batch

torch = pytest.importorskip("torch")
transfer = pytest.importorskip("skigen_stream.intake.device.transfer")
Deferred = pytest.importorskip("skigen_stream.integrations.torch").Deferred
TorchDispatchMode = pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
rng = np.random.default_rng(0)


def of_scores(**settings):
    kinds = ss.Accuracy, ss.TopKAccuracy, ss.Perplexity, ss.BrierScore, ss.ExpectedCalibrationError
    return ss.MetricSet([kind(**settings) for kind in kinds])


def of_labels(**settings):
    return ss.MetricSet(
        [ss.ConfusionMatrix(**settings), ss.Accuracy(**settings), ss.CohenKappa(**settings)]
    )


def of_masks(**settings):
    settings["multilabel"] = True
    dice = ss.DiceScore(average=None, **settings)
    return ss.MetricSet([ss.ConfusionMatrix(**settings), ss.Accuracy(**settings), dice])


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
    "logits for one member only": (
        ss.MetricSet([ss.Accuracy(), ss.Perplexity(from_logits=True), ss.TopKAccuracy()]),
        {"y_true": rng.integers(0, 50, (3, 30)), "y_pred": logits(3, 30, 50)},
        "fields",
    ),
    "one-hot": (
        of_scores(from_logits=True, one_hot=True, labels=["c", "a", "b"]),
        {"y_true": np.eye(3, dtype=bool)[rng.integers(0, 3, 500)], "y_pred": logits(500, 3)},
        "fields",
    ),
    "one-hot masks": (
        of_labels(one_hot=True, class_axis=1),
        {
            "y_true": np.eye(5)[rng.integers(0, 5, (3, 20, 20))].transpose(0, 3, 1, 2),
            "y_pred": logits(3, 5, 20, 20),
        },
        "fields",
    ),
    "overlapping masks": (
        of_masks(class_axis=1, threshold=0.7, from_logits=True, ignore_index=255),
        {
            "y_true": padded(rng.integers(0, 2, (3, 2, 20, 20), np.uint8), 255),
            "y_pred": logits(3, 2, 20, 20),
            "mask": rng.random((3, 20, 20)) < 0.8,
        },
        "summary",
    ),
    "weighted masks, channels last": (
        of_masks(),
        {
            "y_true": rng.random((3, 20, 20, 3)) < 0.5,
            "y_pred": rng.random((3, 20, 20, 3)) < 0.5,
            "sample_weight": padded(rng.random((3, 20, 20, 3)), 0),
        },
        "summary",
    ),
    "one mask": (
        of_masks(class_axis=1, threshold=0),
        {
            "y_true": rng.random((3, 1, 20, 20)) < 0.5,
            "y_pred": logits(3, 1, 20, 20),
            "sample_weight": rng.random(3),
        },
        "summary",
    ),
    "masks by image": (
        ss.Averaged(ss.DiceScore(multilabel=True, class_axis=1, average=None, threshold=0)),
        {"y_true": rng.random((3, 2, 20, 20)) < 0.5, "y_pred": logits(3, 2, 20, 20)},
        "rows",
    ),
    "images": (
        ss.PeakSignalNoiseRatio(1),
        {"y_true": rng.random((3, 20, 20)), "y_pred": rng.random((3, 20, 20))},
        "summary",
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
    if isinstance(rows, dict):
        return {name: tensors(column, device) for name, column in rows.items()}
    return torch.tensor(rows, device=device)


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


@pytest.mark.parametrize(
    "job", ["segmentation", "labels", "threshold", "regression", "overlapping masks"]
)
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


class Allocations(TorchDispatchMode):
    """Notes the number of elements in each new float64 tensor."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if isinstance(result, torch.Tensor) and result.dtype == torch.float64:
            self.sizes.append(result.numel())
        return result


def reduced_columns(metric, columns):
    """Each column on the device, and whether the host gets only a few numbers a sample of it."""
    batch = Batch(metric._empty.plan.converter.convert(columns))
    fields, _ = transfer.reduce_on_device(metric._empty, batch)
    return {name: [leaf in fields for leaf in leaves_of(columns[name])] for name in columns}


@pytest.mark.parametrize("shape", [(1, 8192), (8192, 1), (2, 2, 2048)])
def test_long_sequences_are_widened_a_block_at_a_time(shape, monkeypatch):
    monkeypatch.setattr("skigen_stream.intake.device.scores._BLOCK", 2**24)
    truth = torch.empty(shape, dtype=torch.int64, device="meta")
    scores = torch.empty((*shape, 128_256), dtype=torch.bfloat16, device="meta")
    with Allocations() as allocations:
        reduced = reduced_columns(of_scores(from_logits=True), {"y_true": truth, "y_pred": scores})
    assert reduced["y_pred"] == [True]
    assert max(allocations.sizes) <= 2**24


LABELS, PERPLEXITY = rng.integers(0, 7, (4, 30)), ss.Perplexity(from_logits=True)
BY_NAME = {"a": logits(4, 30, 7), "b": logits(4, 30, 7)}
NESTED_JOBS = {
    "heads": (
        ss.MultiTask({"a": PERPLEXITY, "b": ss.Accuracy()}),
        {"y_true": {"a": LABELS, "b": LABELS[::-1].copy()}, "y_pred": BY_NAME},
    ),
    "models": (
        ss.Comparison(ss.MetricSet([PERPLEXITY, ss.Accuracy()]), ["a", "b"]),
        {"y_true": LABELS, "y_pred": BY_NAME, "units": np.arange(4)},
    ),
}


@pytest.mark.parametrize(("metric", "rows"), NESTED_JOBS.values(), ids=NESTED_JOBS)
def test_the_scores_of_each_head_and_model_are_reduced(metric, rows):
    assert reduced_columns(metric, tensors(rows, "meta"))["y_pred"] == [True, True]
    got = Deferred(metric).update(**tensors(rows))
    assert_same(value(got), value(metric.copy().update(**rows)))


def test_scores_that_two_heads_read_against_different_truths_go_whole():
    heads = ss.MultiTask({"a": PERPLEXITY, "b": PERPLEXITY})
    rows = {"y_true": {"a": LABELS, "b": LABELS[::-1].copy()}, "y_pred": BY_NAME["a"]}
    assert_same(value(heads.copy().update(**tensors(rows))), value(heads.copy().update(**rows)))


def test_a_one_hot_truth_is_reduced_too_and_is_refused_as_on_the_host():
    metric, rows, _ = JOBS["one-hot masks"]
    assert reduced_columns(metric, tensors(rows, "meta")) == {"y_true": [True], "y_pred": [True]}
    for bad in (np.nan, 0.5, -1):
        truth, messages = rows["y_true"].copy(), set()
        truth[1, 2, 3, 4] = bad
        for given in (rows | {"y_true": truth}, tensors(rows | {"y_true": truth})):
            with pytest.raises(ss.InputError, match="row 1") as caught:
                metric.update(**given)
            messages.add(str(caught.value))
        assert len(messages) == 1


@pytest.mark.parametrize("job", ["tokens", "named columns", "one-hot", "text"])
def test_labels_on_the_host_beside_scores_on_the_device(job):
    text = of_scores(labels=["c", "a", "b"]), JOBS["named columns"][1] | {"y_true": ["a", "c"] * 15}
    metric, rows, *_ = JOBS.get(job, text)

    def mixed(device):
        return tensors(rows | {"y_true": 0}, device) | {"y_true": rows["y_true"]}

    batch = Batch(metric._empty.plan.converter.convert(mixed("meta")))
    assert len(transfer.reduce_on_device(metric._empty, batch).fields) == 1
    got = Deferred(metric).update(**mixed(DEVICE))
    assert_same(value(got), value(metric.copy().update(**rows)))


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
