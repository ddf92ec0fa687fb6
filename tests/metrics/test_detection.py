"""Detection mAP: against pycocotools, in bounded state, under wrappers, and on bad input."""

import copy
import io
import math

import numpy as np
import pytest
from support.compare import assert_same, quietly, value
from support.scenes import by_pycocotools, scenes

import skigen_stream as ss

Map = ss.DetectionAveragePrecision
BOX = [0, 0, 10, 10]
NOTHING = {"boxes": [], "labels": [], "scores": []}


def drawn(seed, n=40, **settings):
    return [list(side) for side in scenes(np.random.default_rng(seed), n, **settings).values()]


def target(*boxes):
    return {"boxes": list(boxes), "labels": ["cat"] * len(boxes)}


def detected(*scored):
    return target(*(box for box, _ in scored)) | {"scores": [score for _, score in scored]}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("drawing", "settings"),
    [
        ({}, {}),
        ({"n": 4, "n_classes": 1, "max_objects": 40, "max_false": 400}, {}),
        ({"max_objects": 9}, {"iou_thresholds": [0.25, 0.5, 1.0], "max_detections": [2, 3]}),
    ],
)
def test_it_equals_pycocotools(backend, seed, drawing, settings):
    targets, detections = drawn(seed, **drawing)
    metric = Map(by_class=True, **settings)
    for start in range(0, len(targets), 7):
        metric.update(targets[start : start + 7], detections[start : start + 7])
    wanted = by_pycocotools(targets, detections, by_class=True, **settings)
    assert_same(metric.compute(), wanted, 1e-12)
    assert metric.bounds()["map"] == pytest.approx((wanted["map"],) * 2, abs=1e-12)


def test_an_image_without_boxes_makes_its_detection_false():
    metric = Map().update([target(BOX), target()], [detected((BOX, 0.8)), detected((BOX, 0.9))])
    assert metric.compute_flat()["detection_average_precision/map"] == 0.5
    assert math.isnan(metric.compute()["map_large"])


def test_images_with_nothing_in_them_count_and_save(backend):
    metric = ss.from_bytes(Map(by_class=True).update([target()], [NOTHING]).to_bytes())
    with pytest.warns(ss.UndefinedMetricWarning, match="no true boxes"):
        assert metric.compute()["map_per_class"] == {}
    assert metric.update([target(BOX)], [NOTHING]).compute()["map_per_class"] == {"cat": 0.0}
    assert metric.n_samples == 2


def test_tied_scores_are_one_threshold_and_the_bounds_hold_every_order(backend):
    for targets in ([target(BOX), target()], [target(), target(BOX)]):
        metric = Map().update(targets, [detected((BOX, 0.5))] * 2)
        assert metric.compute()["map"] == 0.5
        assert metric.bounds()["map"] == pytest.approx((0.5, 1.0))


def test_ties_within_an_image_are_matched_in_the_order_given(backend):
    hit, miss = (BOX, 0.5), ([50, 50, 60, 60], 0.5)
    assert Map().update([target(BOX)], [detected(hit, miss)]).compute()["mar_1"] == 1
    assert Map().update([target(BOX)], [detected(miss, hit)]).compute()["mar_1"] == 0


def test_equal_boxes_match_at_a_threshold_of_one_despite_rounding(backend):
    box = [5.6, 5.6, 0.8, 0.8]  # Its overlap with itself comes out just under 1.
    metric = Map("xywh", iou_thresholds=[1.0]).update([target(box)], [detected((box, 0.5))])
    assert metric.compute()["map"] == 1


def test_a_score_of_minus_zero_ties_with_zero(backend):
    metric = Map().update([target(BOX), target()], [detected((BOX, 0.0)), detected((BOX, -0.0))])
    assert metric.compute()["map"] == 0.5


def test_an_image_without_a_target_is_refused_or_omitted():
    images = [None, target(BOX)], [detected((BOX, 0.9)), detected((BOX, 0.5))]
    with pytest.raises(ss.InputError, match=r"y_true has missing.*row 0"):
        Map().update(*images)
    metric = Map(nan_policy="omit").update(*images)
    assert (metric.compute()["map"], metric.n_samples) == (1, 1)


def test_formats_containers_and_text_labels_agree():
    torch = pytest.importorskip("torch")
    sides = drawn(1)
    wanted = Map().update(*sides).compute()

    def changed(**changes):
        return [
            [{k: changes.get(k, changes.get("rest", np.copy))(v) for k, v in i.items()} for i in s]
            for s in sides
        ]

    def sized(boxes, shift):
        size = boxes[:, 2:] - boxes[:, :2]
        return np.hstack([boxes[:, :2] + shift * size, size])

    for box_format, images in [
        ("xywh", changed(boxes=lambda boxes: sized(boxes, 0))),
        ("cxcywh", changed(boxes=lambda boxes: sized(boxes, 0.5))),
        ("xyxy", changed(rest=np.ndarray.tolist, labels=lambda ls: [f"c{n}" for n in ls])),
        ("xyxy", changed(rest=torch.tensor, scores=lambda s: torch.tensor(s, requires_grad=True))),
    ]:
        assert_same(Map(box_format).update(*images).compute(), wanted)


def test_an_ignored_class_is_left_out():
    sides = drawn(2)
    wanted = Map(by_class=True).update(*sides).compute()["map_per_class"]
    got = Map(by_class=True, ignore_index=[0, 3]).update(*sides).compute()["map_per_class"]
    assert got == {1: wanted[1], 2: wanted[2]}


def test_a_whole_weight_repeats_the_image_and_scale_changes_nothing(backend):
    sides, weights = drawn(3), np.arange(40) % 3
    wanted = Map().update(*(np.repeat(side, weights) for side in sides)).compute()
    for scale in (1, 0.1):
        assert_same(Map().update(*sides, sample_weight=weights * scale).compute(), wanted)


def test_few_bins_bound_the_state_and_pycocotools(backend):
    targets, detections = drawn(4, 300, max_false=20)
    metric = Map(max_bins=256).update(targets, detections)
    bounds, got = metric.bounds(), value(metric)
    assert bounds["map"][1] - bounds["map"][0] > 1e-6
    for key, wanted in by_pycocotools(targets, detections).items():
        assert bounds[key][0] <= min(wanted, got[key]) <= max(wanted, got[key]) <= bounds[key][1]
        assert abs(got[key] - wanted) < 2e-3
    size = len(metric.to_bytes())
    assert len(metric.update(*drawn(5, 2700, max_false=20)).to_bytes()) < 1.3 * size


def test_groups_intervals_and_comparisons_are_of_images():
    targets, detections = drawn(6, 120)
    wanted = Map(by_class=True).update(targets[::2], detections[::2]).compute()
    grouped = ss.Grouped(Map(by_class=True)).update(targets, detections, groups=[0, 1] * 60)
    assert_same(grouped.compute()[0], wanted)

    whole = Map().update(targets, detections).compute()["map"]
    interval = ss.ConfidenceInterval(Map(by_class=True)).update(targets, detections).compute()
    assert interval["map"].low < interval["map"].estimate == whole < interval["map"].high
    assert isinstance(interval["map_per_class"][0], ss.Interval)

    worse = [image | {"boxes": image["boxes"] + 6} for image in detections]
    comparison = ss.Comparison(Map(by_class=True), ["old", "same", "worse"])
    result = value(
        comparison.update(targets, {"old": detections, "same": detections, "worse": worse})
    )
    assert result["same"]["map"].p_value == 1
    assert result["worse"]["map"].high < 0
    assert "detection_average_precision/map_per_class/0" in quietly(comparison.to_markdown).replace(
        "\\", ""
    )
    with pytest.raises(ss.InputError, match="use Grouped"):
        ss.Averaged(Map())


@pytest.mark.parametrize(
    ("side", "change", "message"),
    [
        (1, {"scores": [math.nan]}, "image 1 of y_pred, 'scores' has NaN"),
        (0, {"boxes": [[0, 0, math.inf, 1]]}, "image 1 of y_true, 'boxes' has .*inf"),
        (1, {"boxes": [[5, 5, 2, 9]]}, "image 1 of y_pred.*negative width.*box_format"),
        (1, {"boxes": BOX}, r"image 1 of y_pred, 'boxes' has shape \(4,\)"),
        (1, {"scores": None}, "Image 1 of y_pred has no 'scores'"),
        (1, {"scores": ["high"]}, "image 1 of y_pred, 'scores' has 'high'"),
        (0, {"labels": ["cat", "dog"]}, "Image 1 of y_true has 1 boxes, but 'labels' has length 2"),
        (0, {"labels": [3]}, "image 1 of y_true, 'labels' has 3"),
        (0, {"labels": [None]}, "image 1 of y_true, 'labels' has NaN"),
        (0, {"iscrowd": [2]}, "image 1 of y_true, 'iscrowd'"),
        (0, {"area": [-1]}, "image 1 of y_true, 'area'"),
    ],
)
def test_a_bad_image_is_named_and_nothing_is_lost(side, change, message):
    sides = [[target(BOX)] * 2, [detected((BOX, 0.5))] * 2]
    metric = Map().update(*sides)
    before, sides = metric.to_bytes(), copy.deepcopy(sides)
    sides[side][1] = sides[side][1] | change
    with pytest.raises(ss.InputError, match=message):
        metric.update(*sides)
    assert metric.to_bytes() == before


def test_arguments_of_the_wrong_form_are_refused():
    targets, detections = drawn(7, 3)
    for arguments, message in [
        ((detections, targets), "swapped"),
        ((targets, detections[:2]), "3 images and y_pred has 2"),
        ((targets, [detected((BOX, 0.5))] * 3), "Image 0 of y_pred has the label 'cat', beside"),
        ((targets[0], detections[0]), "even for one image"),
        (([1, 0], [1, 0]), "not a list of dicts"),
    ]:
        with pytest.raises(ss.InputError, match=message):
            Map().update(*arguments)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("lowest", np.flip),
        ("highest", np.negative),
        ("levels", np.negative),
        ("sizes", np.zeros_like),
        ("objects", np.zeros_like),
        ("found", np.zeros_like),
        ("weights", np.negative),
        ("has_row", np.zeros_like),
        ("matched", np.ones_like),
        ("unmatched", lambda packed: packed[..., [0, 0, 0]]),
    ],
)
def test_damaged_state_is_refused(name, damage):
    arrays = dict(np.load(io.BytesIO(Map(max_bins=16).update(*drawn(8)).to_bytes())))

    def reloaded():
        file = io.BytesIO()
        np.savez(file, **{key: np.ascontiguousarray(array) for key, array in arrays.items()})
        return ss.from_bytes(file.getvalue())

    assert reloaded().n_samples == 40
    arrays[f"0.0.{name}"] = damage(arrays[f"0.0.{name}"])
    with pytest.raises(ss.StateError):
        reloaded()


def test_the_plot_has_a_curve_for_each_class_whose_area_is_its_value():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    metric = Map(by_class=True).update(*drawn(9))
    result, ax = metric.compute(), ss.plot(metric, figure.add_subplot())
    by_class = sorted(result["map_per_class"][label] for label in range(3))
    assert [line.get_ydata().mean() for line in ax.lines] == pytest.approx(
        [*by_class, result["map"]]
    )


def test_without_rows_the_wrappers_still_have_each_key():
    interval, comparison = ss.ConfidenceInterval(Map()), ss.Comparison(Map(), ["old", "new"])
    assert math.isnan(value(interval)["map"].low)
    assert math.isnan(quietly(interval.standard_error)["map"])
    assert math.isnan(value(comparison)["new"]["map"].p_value)


def test_classes_that_come_late_go_into_spare_room():
    metric = Map(by_class=True)
    for label in range(400, 0, -1):
        image = {"boxes": [BOX], "labels": [label]}
        metric.update(
            [image], [image | {"boxes": [[0, 0, 10, 10 + label % 2 * 90]], "scores": [1]}]
        )
    assert metric.compute()["map_per_class"] == {label: 1 - label % 2 for label in range(1, 401)}


@pytest.mark.parametrize(
    ("true_side", "detected_side", "argument"), [(1, 1, "y_true"), (640, 1, "y_pred")]
)
def test_normalised_boxes_are_warned_of(true_side, detected_side, argument):
    box = np.array([[0.1, 0.2, 0.7, 1.02]])
    with pytest.warns(UserWarning, match=f"boxes of {argument} seem to be normalised"):
        ss.DetectionAveragePrecision().update(
            [{"boxes": box * true_side, "labels": [1]}],
            [{"boxes": box * detected_side, "labels": [1], "scores": [0.9]}],
        )


@pytest.mark.parametrize("padding", [0, -1])
def test_true_boxes_that_are_padding_are_warned_of(padding):
    targets = [{"boxes": [[0, 0, 9, 9], *[[padding] * 4] * 2], "labels": [1, padding, padding]}]
    detections = [{"boxes": [[0, 0, 9, 9]], "labels": [1], "scores": [0.9]}]
    with pytest.warns(UserWarning, match="If it is padding"):
        ss.DetectionAveragePrecision().update(targets, detections)
    mended = ss.DetectionAveragePrecision(ignore_index=padding).update(targets, detections)
    assert mended.compute()["map"] == 1
