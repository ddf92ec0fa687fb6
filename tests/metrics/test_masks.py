"""Masks that overlap: `multilabel=True`."""

import numpy as np
import pytest
from support import routes
from support.cases import EXPORTED, case
from support.compare import assert_same, value

import skigen_stream as ss
from skigen_stream.metrics.class_base import ClassMetric

MASKS = {"multilabel": True, "class_axis": 1}
rng = np.random.default_rng(0)
TRUTH = (rng.random((12, 3, 4, 3)) < 0.4).astype(np.uint8)
LOGITS = rng.normal(size=TRUTH.shape) + TRUTH
SCORES, PRED = 1 / (1 + np.exp(-LOGITS)), LOGITS >= 0
CLASS_METRICS = [kind for kind in EXPORTED if issubclass(kind, ClassMetric)]
LOSSES = ss.LogLoss, ss.BrierScore, ss.Perplexity, ss.HingeLoss


def matrix(masks):
    return masks.transpose(0, 2, 3, 1).reshape(-1, masks.shape[1])


def dice(**settings):
    return ss.DiceScore(**MASKS | {"average": None} | settings)


@pytest.mark.parametrize("route", routes.SETTINGS)
@pytest.mark.parametrize("n_masks", [1, 3])
def test_dice_and_jaccard_equal_monais(backend, route, n_masks, monkeypatch):
    torch, monai = pytest.importorskip("torch"), pytest.importorskip("monai.metrics")
    truth, logits = TRUTH[:, :n_masks].copy(), LOGITS[:, :n_masks].copy()
    truth[:2, 0], logits[1, 0] = 0, -1  # An empty mask that is predicted, and one that is not.
    theirs = torch.tensor(logits >= 0).float(), torch.tensor(truth).float()
    settings = MASKS | {"average": None, "threshold": 0.5, "from_logits": True, "zero_division": 1}
    ours = ss.MetricSet(
        {
            "dice": ss.Averaged(ss.DiceScore(**settings)),
            "jaccard": ss.Averaged(ss.JaccardScore(**settings)),
        }
    )
    pooled = ss.DiceScore(**settings)
    routes.force(route, monkeypatch)
    seen = routes.watch(monkeypatch)
    given = torch.tensor if route == "device" else np.asarray
    size = 2 if route == "queued" else 6
    for start in range(0, 12, size):
        for metric in (ours, pooled):
            metric.update(given(truth[start : start + size]), given(logits[start : start + size]))
    assert route == "at once" or seen[route]
    for name, function in (("dice", monai.compute_dice), ("jaccard", monai.compute_iou)):
        wanted = function(*theirs, ignore_empty=False).mean(dim=0).numpy()
        assert ours.compute()[name] == pytest.approx(wanted, rel=1e-6)
    as_one_volume = (masks.transpose(0, 1)[None] for masks in theirs)
    assert pooled.compute() == pytest.approx(monai.compute_dice(*as_one_volume)[0].numpy(), 1e-6)


@pytest.mark.parametrize("kind", CLASS_METRICS, ids=lambda kind: kind.__name__)
def test_every_metric_gives_what_it_gives_for_the_matrix_or_refuses(kind):
    settings = case(kind).settings | ({"average": "macro"} if hasattr(kind, "average") else {})
    rows = {"y_true": TRUTH, "y_pred": PRED, "y_score": SCORES}
    as_matrix = {name: matrix(masks) for name, masks in rows.items()}
    try:
        wanted = kind(**settings, flatten=kind in LOSSES).update(**as_matrix)
    except ss.InputError:
        with pytest.raises(ss.InputError, match=r"multilabel|binary"):
            kind(**settings, **MASKS).update(**rows)
    else:
        assert_same(value(kind(**settings, **MASKS).update(**rows)), value(wanted))


@pytest.mark.parametrize(
    "kind",
    [kind for kind in CLASS_METRICS if hasattr(kind, "average")]
    + [ss.RocCurve, ss.ConfusionMatrix],
    ids=lambda kind: kind.__name__,
)
def test_a_single_mask_is_one_label_and_not_two_classes(kind):
    settings = case(kind).settings | MASKS | ({"average": None} if hasattr(kind, "average") else {})
    rows = {"y_true": TRUTH, "y_pred": PRED, "y_score": SCORES}
    of_all = kind(**settings).update(**rows).compute()
    alone = kind(**settings).update(**{name: masks[:, :1] for name, masks in rows.items()})
    if isinstance(of_all, tuple):
        wanted = type(of_all)(*(part[:1] for part in of_all))
    else:
        wanted = {0: of_all[0]} if isinstance(of_all, dict) else of_all[:1]
    assert type(alone.compute()) is type(wanted)
    assert_same(ss.from_bytes(alone.to_bytes()).compute(), wanted)


@pytest.mark.parametrize("axis", [0, 1, 2, -1, None])
@pytest.mark.parametrize("each", ["row", "sample", "sample with the axis", "element"])
def test_weights_masks_and_ignored_elements_follow_the_axis(axis, each):
    place = -1 if axis is None else axis
    shape = {"row": (12, 1, 1, 1), "element": TRUTH.shape}.get(each, (12, 1, 4, 3))
    weights, keep = rng.random(shape), rng.random(shape) < 0.8
    truth = np.where(rng.random(TRUTH.shape) < 0.1, 255, TRUTH)

    def given(values):
        if each in ("row", "sample"):
            return values.squeeze()
        return np.moveaxis(values, 1, place)

    got = dice(class_axis=axis, ignore_index=255).update(
        np.moveaxis(truth, 1, place),
        np.moveaxis(PRED, 1, place),
        sample_weight=given(weights),
        mask=given(keep),
    )
    counted = weights * keep * (truth != 255)
    wanted = (2 * counted * TRUTH * PRED).sum((0, 2, 3)) / (counted * (TRUTH + PRED)).sum((0, 2, 3))
    assert got.compute() == pytest.approx(wanted, rel=1e-12)


def test_groups_may_differ_by_pixel_and_items_may_come_in_slices():
    regions = rng.integers(0, 2, (12, 4, 3))
    grouped = ss.Grouped(dice()).update(TRUTH, PRED, groups=regions).compute()
    assert_same(grouped[1], dice().update(TRUTH, PRED, mask=regions == 1).compute())
    in_slices = ss.Averaged(dice()).update(TRUTH, PRED, per=np.arange(12) // 4)
    volumes = (masks.reshape(3, 4, 3, 4, 3).swapaxes(1, 2) for masks in (TRUTH, PRED))
    assert_same(in_slices.compute(), ss.Averaged(dice()).update(*volumes).compute())


def test_labels_name_the_masks():
    names = ["liver", "tumour", "vessel"]
    named = ss.MetricSet([dice(labels=names), ss.LogLoss(labels=names, **MASKS)])
    flat = named.update(TRUTH, PRED, y_score=SCORES).compute_flat()
    assert flat["dice_score/tumour"] == ss.f1_score(TRUTH[:, 1].ravel(), PRED[:, 1].ravel())
    assert flat["log_loss"] == pytest.approx(ss.log_loss(TRUTH.ravel(), SCORES.ravel()))


def test_the_preset_and_the_report_take_masks():
    got = ss.multilabel_metrics(threshold=0.5, **MASKS).update(TRUTH, SCORES)
    wanted = ss.multilabel_metrics(threshold=0.5).update(matrix(TRUTH), matrix(SCORES))
    assert_same(got.compute(), wanted.compute())
    assert_same(
        ss.classification_report(TRUTH, PRED, output_dict=True, zero_division=0, **MASKS),
        ss.classification_report(matrix(TRUTH), matrix(PRED), output_dict=True, zero_division=0),
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"y_true": TRUTH.argmax(1)}, "leave out multilabel"),
        ({"y_true": TRUTH * 255}, "255.*ignore_index"),
        ({"y_pred": SCORES}, "threshold"),
        ({"y_true": TRUTH[:, :2], "y_pred": PRED[:, :2]}, "3 columns"),
        ({"y_true": [0, 1], "y_pred": [0, 1]}, "along axis 1"),
        ({"mask": np.ones((12, 3), bool)}, r"\(12, 4, 3\) for one value a sample"),
    ],
)
def test_bad_input_is_refused_even_by_a_queue_and_loses_nothing(rows, message):
    metric = dice()
    for _ in range(4):
        metric.update(TRUTH, PRED)
    with pytest.raises(ss.InputError, match=message):
        metric.update(**{"y_true": TRUTH, "y_pred": PRED} | rows)
    assert metric.update([], []).n_samples == 4 * 12 * 4 * 3


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: dice(one_hot=True), "one_hot"),
        (lambda: ss.F1Score(multilabel=True, tags=True), "multilabel=False"),
        (lambda: dice(average="binary"), "macro"),
        (lambda: ss.Averaged(dice(class_axis=0)), "first axis"),
        (lambda: ss.F1Score(class_axis=1, average=None), "multilabel=True"),
        (lambda: ss.ExpectedCalibrationError(confidence=True, **MASKS), "multilabel"),
    ],
)
def test_settings_that_do_not_suit_masks_are_refused(build, message):
    with pytest.raises(ss.InputError, match=message):
        build().update(TRUTH, PRED, y_score=SCORES)


@pytest.mark.parametrize("route", routes.SETTINGS)
def test_a_class_axis_without_effect_warns(route, monkeypatch):
    routes.force(route, monkeypatch)
    given = pytest.importorskip("torch").tensor if route == "device" else np.asarray
    padded = np.where(SCORES > 0.9, 255, TRUTH)
    for metric, truth, pred in (
        (ss.DiceScore(class_axis=1), TRUTH, PRED),
        (ss.DiceScore(class_axis=1, threshold=0.5, ignore_index=255), padded, SCORES),
        (ss.RocAuc(class_axis=1, flatten=True), TRUTH, SCORES),
        (ss.Averaged(ss.F1Score(class_axis=1, average=None)), TRUTH[:, :, 0], PRED[:, :, 0]),
    ):
        with pytest.warns(UserWarning, match="multilabel=True"):
            metric.update(given(truth), given(pred))


@pytest.mark.filterwarnings("error")
def test_input_that_is_read_as_meant_gives_no_warning():
    ss.DiceScore().update(TRUTH, PRED)
    ss.DiceScore(class_axis=1).update(TRUTH[:, :1], PRED[:, :1])
    ss.DiceScore(class_axis=1, average=None).update(TRUTH.argmax(1), PRED.argmax(1))
    assert ss.F1Score(class_axis=1, average=None).update(matrix(TRUTH), matrix(PRED)).n_samples
