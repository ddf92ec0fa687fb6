"""mAP by time of day, with an interval, and a test of two detectors, on scenes drawn here."""

import numpy as np

import skigen_stream as ss

rng = np.random.default_rng(0)


def draw_scene():
    n_boxes = rng.integers(1, 6)
    corners, sizes = rng.uniform(0, 400, (n_boxes, 2)), rng.uniform(20, 150, (n_boxes, 2))
    labels = rng.choice(["car", "bike", "person"], n_boxes)
    return {"boxes": np.hstack([corners, corners + sizes]), "labels": labels}


def detect(scene, blur):
    """Stand in for a model, which finds each box a little out of place."""
    shifts = rng.normal(0, blur, (len(scene["boxes"]), 2))
    scores = 1 / (1 + np.abs(shifts).sum(axis=1) / 10)
    return scene | {"boxes": scene["boxes"] + np.tile(shifts, 2), "scores": scores}


by_light = ss.Grouped(ss.ConfidenceInterval(ss.DetectionAveragePrecision()))
comparison = ss.Comparison(ss.DetectionAveragePrecision(), ["old", "new"])
for _ in range(30):
    scenes, is_night = [draw_scene() for _ in range(16)], rng.random(16) < 0.4
    blurs = np.where(is_night, 6.0, 3.0)
    old, new = list(map(detect, scenes, blurs)), list(map(detect, scenes, 0.8 * blurs))
    by_light.update(scenes, new, groups=np.where(is_night, "night", "day"))
    comparison.update(scenes, {"old": old, "new": new})

for light, result in by_light.compute().items():
    print(f"mAP by {light}: {result['map']:.3f}")
print(f"new less old: {comparison.compute()['new']['map']:.3f}")
