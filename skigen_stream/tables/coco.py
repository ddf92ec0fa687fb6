"""Reads COCO's two JSON files, the annotations and a model's results, as a dict for each image."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from ..errors import InputError, warn
from ..inputs.vocabulary import Label
from ..saving.files import reading

Json: TypeAlias = dict[str, Any]  # An object of the user's file.

_ANNOTATIONS = (
    'COCO\'s annotations, with "images", "categories" and "annotations". Name those with '
    "--truth-file, and the model's results as the file"
)
_RESULTS = 'COCO\'s results: a list, each with "image_id", "category_id", "bbox" and "score"'


class CocoTruth(NamedTuple):
    """The annotations. Boxes are "xywh"."""

    images: dict[object, Json]  # The file's entry for each image, by its id.
    labels: dict[object, Label]  # By the category's id: its name, if all have their own.
    targets: list[Json]  # In the order of `images`.


def read_annotations(path: str) -> CocoTruth:
    """Return the true boxes of each image in the file."""
    with _contents(path, _ANNOTATIONS) as contents:
        images = {image["id"]: image for image in contents["images"]}
        labels = {category["id"]: category.get("name") for category in contents["categories"]}
        names = {name for name in labels.values() if isinstance(name, str)}
        if len(names) < len(labels):
            labels = {category: category for category in labels}
        targets = _empty_images(images, "boxes", "labels", "iscrowd", "area")
        for entry in contents["annotations"]:
            target, box = _image_of(entry, targets, path), entry["bbox"]
            if entry["category_id"] not in labels:
                raise InputError(
                    f"{path} has a box of category {entry['category_id']!r:.80}, which its "
                    '"categories" lack. Add it there.'
                )
            _, _, width, height = box
            target["boxes"].append(box)
            target["labels"].append(labels[entry["category_id"]])
            target["iscrowd"].append(entry.get("iscrowd", 0))
            target["area"].append(entry.get("area", float(width) * float(height)))
    return CocoTruth(images, labels, list(targets.values()))


def read_results(paths: Sequence[str], truth: CocoTruth) -> list[Json]:
    """Return the detections in these files, for each image of the truth."""
    detections = _empty_images(truth.images, "boxes", "labels", "scores")
    for path in paths:
        unknown = set()
        with _contents(path, _RESULTS) as contents:
            for entry in contents["annotations"] if isinstance(contents, dict) else contents:
                image = _image_of(entry, detections, path)
                if entry["category_id"] not in truth.labels:
                    unknown.add(repr(entry["category_id"]))
                    continue
                image["boxes"].append(entry["bbox"])
                image["labels"].append(truth.labels[entry["category_id"]])
                image["scores"].append(entry["score"])
        if unknown:
            warn(
                f"{path} has categories that the truth lacks, which are left out: "
                f"{', '.join(sorted(unknown)):.200}. Does the model number them as the truth does?"
            )
    return list(detections.values())


def image_field(truth: CocoTruth, name: str) -> list[object]:
    """Return what each image's entry has under this name, or None where it has nothing."""
    if not any(name in image for image in truth.images.values()):
        known = sorted({key for image in truth.images.values() for key in image})
        raise InputError(f"The truth's images have no {name!r}. They have {known!r:.200}.")
    return [image.get(name) for image in truth.images.values()]


def _empty_images(images: dict[object, Json], *keys: str) -> dict[object, Json]:
    return {image: {key: [] for key in keys} for image in images}


def _image_of(entry: Json, images: dict[object, Json], path: str) -> Json:
    if entry["image_id"] not in images:
        raise InputError(
            f'{path} has a box in image {entry["image_id"]!r:.80}, which the truth\'s "images" '
            "lack. Use files of the same images."
        )
    return images[entry["image_id"]]


@contextmanager
def _contents(path: str, wanted: str) -> Iterator[Any]:
    """Give the file's JSON, and refuse it if whoever reads that finds it in another form."""
    with reading(path) as file:
        data = file.read()
    try:
        yield json.loads(data)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} cannot be read: {reason:.200}. It must be {wanted}.") from None
