"""Detection mAP beside pycocotools and its compiled successors, and the size of its state."""

import contextlib
import io
import os
import time
from functools import partial
from typing import Any

import numpy as np

import skigen_stream as ss

from .measuring import best_times, on_backend, streaming, table

N_IMAGES, N_DETECTIONS, N_CLASSES, BATCH = 5000, 100, 80, 16


def scenes(seed: int = 0) -> dict[str, list[Any]]:
    """About 7 true boxes an image, as in COCO, and classes of very unequal frequency."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, N_CLASSES + 1)
    classes = partial(rng.choice, N_CLASSES, p=shares / shares.sum())

    def boxes(n: int) -> Any:
        return np.hstack([rng.uniform(0, 500, (n, 2)), rng.lognormal(4, 0.8, (n, 2))])

    targets, detections = [], []
    for n in rng.poisson(7, N_IMAGES):
        true_boxes, labels = boxes(n), classes(n)
        copied = rng.integers(0, max(n, 1), 2 * n)
        near, n_false = true_boxes[copied], N_DETECTIONS - len(copied)
        near = np.abs(near + rng.normal(0, 0.07, near.shape) * near[:, [2, 3, 2, 3]])
        targets.append({"boxes": true_boxes, "labels": labels, "iscrowd": rng.random(n) < 0.01})
        detections.append(
            {
                "boxes": np.vstack([near, boxes(n_false)]),
                "labels": np.append(labels[copied], classes(n_false)),
                "scores": np.append(rng.beta(4, 2, len(copied)), rng.beta(1, 6, n_false)),
            }
        )
    return {"y_true": targets, "y_pred": detections}


def as_coco(images: list[Any]) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    for number, image in enumerate(images, start=1):
        key, name = ("scores", "score") if "scores" in image else ("iscrowd", "iscrowd")
        columns = (np.asarray(image[own] * 1).tolist() for own in ("boxes", "labels", key))
        for box, label, last in zip(*columns, strict=True):
            entry = {"image_id": number, "category_id": label + 1, "bbox": box, name: last}
            entries.append(entry | {"id": len(entries) + 1, "area": box[2] * box[3]})
    return entries


def peer(library: Any, evaluator: Any, columns: dict[str, list[Any]]) -> Any:
    """A run that loads the results and evaluates them. The truth is indexed beforehand."""
    dataset = {
        "info": {},
        "images": [{"id": n + 1, "width": 2000, "height": 2000} for n in range(N_IMAGES)],
        "categories": [{"id": n + 1, "name": str(n)} for n in range(N_CLASSES)],
        "annotations": as_coco(columns["y_true"]),
    }
    results, truth = as_coco(columns["y_pred"]), library()
    truth.dataset = dataset
    truth.createIndex()

    def run() -> float:
        evaluation = evaluator(truth, truth.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        return float(evaluation.stats[0])

    return run


@contextlib.contextmanager
def silenced() -> Any:
    """The peers print their progress, some of them from compiled code."""
    kept = os.dup(1)
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(io.StringIO()):
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)
            os.close(kept)


def measure() -> str:
    import hotcoco
    import ultrafast_pycocotools as ultrafast
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    columns, metric = scenes(), ss.DetectionAveragePrecision("xywh")
    ours = streaming(metric, columns, BATCH)
    with silenced():
        reference = peer(COCO, COCOeval, columns)
        start = time.perf_counter()
        wanted = reference()
        slowest = time.perf_counter() - start
        del reference
        peers = {
            "hotcoco": peer(hotcoco.COCO, hotcoco.COCOeval, columns),
            "ultrafast-pycocotools": peer(ultrafast.COCO, ultrafast.COCOeval, columns),
        }
        assert all(abs(run() - wanted) < 1e-9 for run in peers.values())
        runs = {f"ours, {name}": on_backend(name.lower(), ours) for name in ("NumPy", "Numba")}
        seconds = {"pycocotools": slowest} | best_times(peers | runs, rounds=2)
    fastest_peer = min(seconds[name] for name in peers)
    rows = [
        [name, f"{own:.2f}", f"{slowest / own:.0f}x", f"{fastest_peer / own:.2f}x"]
        for name, own in seconds.items()
    ]

    metric.update(**columns)
    error, (low, high) = abs(metric.compute()["map"] - wanted), metric.bounds()["map"]
    assert low <= wanted <= high
    size = len(metric.to_bytes())
    for seed in range(1, 10):
        metric.update(**scenes(seed))
    return (
        f"{table(['', 'seconds', 'beside pycocotools', 'beside the faster successor'], rows)}\n\n"
        f"Our mAP is {error:.0e} from pycocotools', within bounds {high - low:.0e} apart. "
        f"The saved state takes {size / 1e6:.0f} MB, and {len(metric.to_bytes()) / 1e6:.0f} MB at "
        "ten times the images."
    )
