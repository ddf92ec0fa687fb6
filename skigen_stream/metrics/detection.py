"""COCO's average precision and recall, for object detection."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..errors import InputError
from ..inputs.box_reader import BoxFormat, BoxReader
from ..inputs.reader import Reader
from ..inputs.vocabulary import Label
from ..kernels.arrays import Bools, Floats
from ..kernels.precisions import average_precisions
from ..results.evaluation import evaluate_all, warn_of
from ..results.summary import WHOLE, Summary
from ..results.values import DictKey, Note, Values, nested
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.base import Statistic
from ..statistics.box_matches import BoxMatches
from ..statistics.histogram import MaxBins
from .base import LOOSE_BOUND, Metric, any_in_slot, loose_note
from .ranking.base import check_max_bins, padded_bounds

_COCO_THRESHOLDS = tuple(np.linspace(0.5, 0.95, 10).tolist())
_SIZES = "small", "medium", "large"
_AUTO_BINS, _UNLIMITED = 8192, 2**62
_MAX_LISTED = 128  # Thresholds, or limits of detections. The state grows with their number.


class ClassResult(NamedTuple):
    """One class's average precision: over all thresholds, and at 0.5 and 0.75."""

    label: Label
    true_boxes: float  # Their weight.
    ap: float
    ap_50: float
    ap_75: float


def _thresholds(value: object) -> tuple[float, ...]:
    thresholds = [float(checks.number()(item)) for item in checks.items(value)]
    is_distinct = 0 < len(set(thresholds)) == len(thresholds) <= _MAX_LISTED
    wanted = f"a list of 1 to {_MAX_LISTED} distinct numbers above 0 and up to 1"
    checks.require(is_distinct and all(0 < item <= 1 for item in thresholds), wanted)
    return tuple(sorted(thresholds))


def _limits_of_detections(value: object) -> tuple[int, ...]:
    limits = [checks.whole_number(1, _UNLIMITED)(item) for item in checks.items(value)]
    is_distinct = 0 < len(set(limits)) == len(limits) <= _MAX_LISTED
    checks.require(is_distinct, f"a list of 1 to {_MAX_LISTED} distinct whole numbers")
    return tuple(sorted(limits))


@with_settings
class DetectionAveragePrecision(Metric):
    """COCO's twelve numbers for detected boxes, in a dict: `map`, `map_50`, `mar_100` and so on.

    `update(targets, detections)` takes two lists with a dict for each image. Both have `boxes` and
    `labels`. Detections have `scores` too, and a target may have `iscrowd` and `area`.

    box_format: "xyxy" is two corners, "xywh" a corner and the size, "cxcywh" the centre and size.
    iou_thresholds: the overlaps that make a match. By default they are 0.5, 0.55, ..., 0.95.
    max_detections: limits for each image and class. Each gives `mar_{n}`; `map` uses the largest.
    by_class: adds `map_per_class`, a dict.
    max_bins: results are exact up to this many distinct scores a class: 8,192, or None for all.

    >>> targets = [{"boxes": [[0, 0, 10, 10]], "labels": ["cat"]}]
    >>> detections = [{"boxes": [[0, 0, 10, 7]], "labels": ["cat"], "scores": [0.9]}]
    >>> result = DetectionAveragePrecision().update(targets, detections).compute()
    >>> result["map"], result["map_50"], result["map_large"]
    (0.5, 1.0, nan)
    """

    _result: ClassVar[dict[str, Any]]

    box_format: BoxFormat = setting(
        default="xyxy", check=checks.one_of("xyxy", "xywh", "cxcywh"), kw_only=False
    )
    iou_thresholds: Sequence[float] | None = setting(
        default=None, check=checks.allowing(_thresholds, None), kw_only=False
    )
    max_detections: Sequence[int] = setting(
        default=(1, 10, 100), check=_limits_of_detections, kw_only=False
    )
    by_class: bool = setting(default=False, check=checks.flag, kw_only=False)
    max_bins: MaxBins = setting(default="auto", check=check_max_bins, kw_only=False)

    _limits = (0.0, 1.0)
    _has_heavy_tails = True

    def bounds(self) -> dict[str, Any]:
        """Return `(low, high)` under each key. They hold for any order of tied scores too."""
        result = self._intake.read(evaluate_all)[0]
        values = result.values
        if values is None or values.bounds is None:
            result.get(WHOLE, False)  # Which records why.
            warn_of([result])
            return dict.fromkeys(self._keys(), (math.nan, math.nan)) | self._no_classes()
        low, high = (np.asarray(values.pick(ends, 0)).tolist() for ends in values.bounds())
        return nested(values.names_in(0) or [], list(zip(low, high, strict=True)))

    @property
    def needs(self) -> tuple[Statistic, ...]:
        max_bins = _AUTO_BINS if self.max_bins == "auto" else self.max_bins or _UNLIMITED
        limits = tuple(self.max_detections)
        return (BoxMatches(self._thresholds, limits, min(max_bins, _UNLIMITED)),)

    @property
    def _thresholds(self) -> tuple[float, ...]:
        return tuple(self.iou_thresholds or _COCO_THRESHOLDS)

    def _check_settings(self) -> None:
        if self.flatten:
            raise InputError("flatten does not apply to boxes: the image is the row. Leave it out.")

    def _reader(self) -> Reader:
        return self._reader_of(BoxReader)

    def _keys(self) -> list[str]:
        return [
            *("map", "map_50", "map_75"),
            *(f"map_{size}" for size in _SIZES),
            *(f"mar_{limit}" for limit in self.max_detections),
            *(f"mar_{size}" for size in _SIZES),
        ]

    def _no_classes(self) -> dict[str, Any]:
        return {"map_per_class": {}} if self.by_class else {}

    def _without_rows(self) -> object:
        return dict.fromkeys(self._keys(), math.nan) | self._no_classes()

    def _evaluate(self, summary: Summary) -> Values:
        matches, classes = summary.statistic(BoxMatches), summary.schema.classes
        tables = matches.tables()
        by_slot = len(summary.counts), summary.schema.room
        # The first axis has the value, its lower bound and its upper bound.
        by_class = self._by_class(summary).reshape(3, *by_slot, len(self._keys()))
        is_defined = ~np.isnan(by_class)
        means = np.where(is_defined, by_class, 0.0).sum(axis=2) / is_defined.sum(axis=2)
        notes = _notes(means, is_coarse=any_in_slot((tables.levels > 0).reshape(by_slot)))

        names: list[Any] = [DictKey(key) for key in self._keys()]
        present = np.ones(means.shape[1:], bool)
        if self.by_class:
            is_seen = (matches.objects[:, 0] > 0) | (np.diff(tables.starts) > 0)
            names.append(DictKey("map_per_class", is_dict=True))
            names += [DictKey("map_per_class", label) for label in classes]
            no_value = np.full((3, len(present), 1), np.nan)
            means = np.concatenate([means, no_value, by_class[:, :, : len(classes), 0]], axis=2)
            is_listed = is_seen.reshape(by_slot)[:, : len(classes)]
            present = np.hstack([present, present[:, :1], is_listed])
        value, low, high = means
        return Values(value, names, present, notes, partial(padded_bounds, low, high))

    def _by_class(self, summary: Summary) -> Floats:
        """Return each cell's value under each key, and its bounds, as (3, cell, key)."""
        matches, thresholds = summary.statistic(BoxMatches), self._thresholds
        bins, starts, _ = matches.tables()
        objects = matches.objects
        precision = average_precisions.run(
            starts,
            bins.lowest < bins.highest,
            bins.unmatched,
            bins.matched_bins,
            matches.matched(),
            objects,
            (matches.weights / summary.counts).repeat(summary.schema.room),
        )
        by_size = precision.mean(axis=3)
        at_50_and_75 = np.full((3, len(objects), 2), np.nan)
        for column, wanted in enumerate((0.5, 0.75)):
            for position in np.flatnonzero(np.isclose(thresholds, wanted, 0, 1e-7)):
                at_50_and_75[:, :, column] = precision[:, :, 0, position]

        found = matches.found.reshape(len(objects), len(self.max_detections), len(thresholds))
        recall_by_limit = found.mean(axis=2) / objects[:, :1]
        recall_by_size = matches.hits()[:, 1:].mean(axis=2) / objects[:, 1:]
        recall = np.minimum(np.hstack([recall_by_limit, recall_by_size]), 1.0)
        parts = by_size[..., :1], at_50_and_75, by_size[..., 1:], np.stack([recall] * 3)
        return np.concatenate(parts, axis=2)

    def _classes_from_worst(self) -> list[ClassResult]:
        """Return the classes that have true boxes, from the lowest average precision up."""
        summary = self._summary()
        if summary is None:
            return []
        with np.errstate(all="ignore"):
            values = self._by_class(summary)[0, :, :3].tolist()
        weights = summary.statistic(BoxMatches).objects[:, 0].tolist()
        results = [
            ClassResult(label, weight, *precisions)
            for label, weight, precisions in zip(
                summary.schema.classes, weights, values, strict=True
            )
            if weight
        ]
        return sorted(results, key=lambda result: result.ap)


def _notes(means: Floats, is_coarse: Bools) -> list[Note]:
    """Return the warnings for values and bounds. `is_coarse` marks the slots that have binned."""
    value, low, high = means
    is_loose = np.maximum(value - low, high - value) > LOOSE_BOUND
    return [
        Note(np.isnan(value[:, 0]), "is not a finite number: there are no true boxes"),
        # Ties widen the bounds, but only bins of several scores make the value inexact.
        loose_note(is_loose & is_coarse[:, None]),
    ]
