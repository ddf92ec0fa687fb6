"""Drawn scenes of boxes, and what pycocotools makes of them."""

import contextlib
import io

import numpy as np

SIZES = "small", "medium", "large"


def scene(rng, n_classes=3, max_objects=4, max_false=4):
    """One image's target and detections. Corners are on a grid, so that overlaps often tie."""
    n, n_false = rng.integers(0, max_objects + 1), rng.integers(0, max_false + 1)

    def pick(options, shape):
        return np.array(options)[(rng.random(shape) * len(options)).astype(int)]

    def boxes(count):
        corners = rng.integers(0, 6, (count, 2)) * 8.0
        return np.hstack([corners, corners + pick([0, 16, 32, 32, 64, 96, 160], (count, 2))])

    true_boxes, labels = boxes(n), rng.integers(0, n_classes, n)
    copied = rng.integers(0, max(n, 1), rng.integers(0, 2 * n + 1))
    near = true_boxes[copied] + pick([0, 0, 4, 16], (len(copied), 4)) * [-1, -1, 1, 1]
    target = {"boxes": true_boxes, "labels": labels, "iscrowd": (rng.random(n) < 0.15) * 1}
    target["area"] = np.prod(true_boxes[:, 2:] - true_boxes[:, :2], axis=1)
    target["area"] *= pick([1, 1, 0.5], n)
    return target, {
        "boxes": np.vstack([near, boxes(n_false)]),
        "labels": np.append(labels[copied], rng.integers(0, n_classes + 1, n_false)),
        "scores": np.append(rng.beta(3, 2, len(copied)), rng.beta(2, 3, n_false)),
    }


def scenes(rng, n, **settings):
    pairs = [scene(rng, **settings) for _ in range(n)]
    targets, detections = (
        np.fromiter((pair[side] for pair in pairs), object, n) for side in (0, 1)
    )
    return {"y_true": targets, "y_pred": detections}


def as_coco(targets, detections):
    """The contents of COCO's two files."""

    def entries(images):
        for number, image in enumerate(images):
            for at, (x, y, right, bottom) in enumerate(np.asarray(image["boxes"]).tolist()):
                entry = {"image_id": number, "bbox": [x, y, right - x, bottom - y]}
                yield image, at, entry | {"category_id": int(image["labels"][at])}

    annotations = [
        entry | {"id": n, "iscrowd": int(image["iscrowd"][at]), "area": float(image["area"][at])}
        for n, (image, at, entry) in enumerate(entries(targets), start=1)
    ]
    results = [e | {"score": float(image["scores"][at])} for image, at, e in entries(detections)]
    labels = sorted({entry["category_id"] for entry in annotations + results})
    return {
        "info": {},
        "images": [{"id": number} for number in range(len(targets))],
        "categories": [{"id": label, "name": f"class {label}"} for label in labels],
        "annotations": annotations,
    }, results


def by_pycocotools(
    targets,
    detections,
    iou_thresholds=None,
    max_detections=(1, 10, 100),
    by_class=False,
    weights=None,
):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    if weights is not None:  # A score's repeats are all hits or all false, so their order is moot.
        targets, detections = (
            np.repeat(side, weights.astype(int)) for side in (targets, detections)
        )
    truth = COCO()
    truth.dataset, results = as_coco(targets, detections)
    with contextlib.redirect_stdout(io.StringIO()):
        truth.createIndex()
        run = COCOeval(truth, truth.loadRes(results), "bbox")
        run.params.maxDets = list(max_detections)
        if iou_thresholds:
            run.params.iouThrs = np.array(iou_thresholds)
        run.evaluate()
        run.accumulate()

    def mean(values):
        return float(values[values > -1].mean()) if (values > -1).any() else np.nan

    precision, recall = run.eval["precision"][..., -1], run.eval["recall"]
    result = {"map": mean(precision[..., 0])}
    result |= {f"map_{t}": mean(precision[run.params.iouThrs == t / 100, ..., 0]) for t in (50, 75)}
    result |= {f"map_{size}": mean(precision[..., at]) for at, size in enumerate(SIZES, 1)}
    result |= {f"mar_{n}": mean(recall[:, :, 0, at]) for at, n in enumerate(max_detections)}
    result |= {f"mar_{size}": mean(recall[:, :, at, -1]) for at, size in enumerate(SIZES, 1)}
    if by_class:
        labels = enumerate(map(int, run.params.catIds))
        result["map_per_class"] = {label: mean(precision[:, :, at, 0]) for at, label in labels}
    return result
