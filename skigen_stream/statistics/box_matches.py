"""What matching the boxes of images leaves behind: for each slot and class, counts by score."""

from typing import NamedTuple, Self

import attrs
import numpy as np

from ..errors import require_intact
from ..inputs.box_reader import Boxes, ImageRows
from ..inputs.rows import Schema
from ..kernels.arrays import Array, Bools, Floats, Ints
from ..kernels.matching import HIT, UNMATCHED, match_boxes
from ..kernels.precisions import add_rows, precisions_at_recalls
from ..kernels.runs import totals_by
from .base import Block, ReadArray, Statistic
from .match_arrays import read_tables, require_weights, tables_to_arrays
from .match_store import N_SIZES, MatchBins, MatchStore, MatchTables
from .undo import NO_UNDO, Undo

# COCO's sizes, by area. Both ends belong to a size. Saved state depends on them.
_SMALL, _LARGE = 32.0**2, 96.0**2
_MAX_THRESHOLD = 1 - 1e-10  # So that equal boxes match at a threshold of 1, despite rounding.


class _Matching(NamedTuple):
    """What `match_boxes` returns."""

    ranks: Ints  # Of each detection by score, among those of its image and class.
    candidates: Ints  # The detections that overlap a true box enough for the lowest threshold.
    outcomes: Array  # As (candidate, size, threshold).


@attrs.define(slots=False, unsafe_hash=True)
class BoxMatches(Statistic):
    """For each cell, which is a class in a slot: its true boxes, and its detections by score.

    `objects` is the weight of the true boxes as (cell, size), and `found` that of those which were
    hit as (cell, limit of detections and threshold). `weights` is that of each slot's images.
    """

    kind = "box_matches"
    has_class_axis = costly_to_merge = keeps_scores = True

    thresholds: tuple[float, ...]
    max_detections: tuple[int, ...]
    max_bins: int

    def tables(self) -> MatchTables:
        """Return the detections of every cell."""
        return self._store.tables()

    def matched(self) -> Floats:
        """Return the tables' matched weights, as (row, hit or false, size, threshold)."""
        return self.tables().bins.matched.reshape(-1, 2, N_SIZES, len(self.thresholds))

    def hits(self) -> Floats:
        """Return the weight of the true boxes that were hit, as (cell, size, threshold)."""
        bins, n_cells = self.tables().bins, len(self.objects)
        totals = np.zeros((n_cells, bins.matched.shape[1]))
        add_rows.run(totals, bins.cells[bins.matched_bins], bins.matched)
        return totals.reshape(n_cells, 2, N_SIZES, len(self.thresholds))[:, 0]

    def precisions(self, cell: int, unit: float) -> Floats:
        """Return a cell's precision for boxes of any size, as (recall, threshold)."""
        bins, starts, _ = self.tables()
        own = slice(*starts[cell : cell + 2])
        rows = slice(*bins.matched_bins.searchsorted(starts[cell : cell + 2]))
        return precisions_at_recalls(
            bins.lowest[own] < bins.highest[own],
            bins.unmatched[own],
            bins.matched_bins[rows] - starts[cell],
            self.matched()[rows],
            self.objects[cell],
            unit,
        )[0, :, 0]

    def allocate(self) -> None:
        n_cells, n_thresholds = self.n_slots * self.schema.room, len(self.thresholds)
        self.weights: Floats = np.zeros(self.n_slots)
        self.objects: Floats = np.zeros((n_cells, N_SIZES))
        self.found: Floats = np.zeros((n_cells, len(self.max_detections) * n_thresholds))
        self._store = MatchStore.empty(n_cells, n_thresholds, self.max_bins)

    def add(self, block: Block, undo: Undo) -> None:
        rows, room = block.rows, self.schema.room
        assert isinstance(rows, ImageRows)
        objects, detections = rows.objects, rows.detections
        # The slot and the weight of each image, by its number. Dropped ones have no weight.
        n_images = rows.truth[-1] + 1
        slots, weights = np.zeros(n_images, np.int64), np.zeros(n_images)
        slots[rows.truth] = 0 if block.slots is None else block.slots
        weights[rows.truth] = 1.0 if rows.weight is None else rows.weight
        _add_at(self.weights[:, None], slots, weights[:, None], undo)

        counts_in_size = _sizes_of(objects.areas) & ~objects.is_crowd[:, None]
        true_cells = slots[objects.images] * room + objects.classes
        _add_at(self.objects, true_cells, weights[objects.images, None] * counts_in_size, undo)

        matching = self._match(objects, detections, counts_in_size)
        cells = slots[detections.images] * room + detections.classes
        weight = weights[detections.images]
        self._add_found(matching, cells, weight, undo)
        bins = self._as_bins(detections, matching, cells, None if rows.weight is None else weight)
        self._store.add(bins, undo)

    def _match(self, objects: Boxes, detections: Boxes, counts_in_size: Bools) -> _Matching:
        """Match the boxes of each class within each image."""
        room = self.schema.room
        true_groups = objects.images * room + objects.classes
        by_group = true_groups.argsort(kind="stable")
        matching = match_boxes.run(
            detections.images * room + detections.classes,
            detections.xywh,
            detections.scores,
            true_groups[by_group],
            objects.xywh[by_group],
            objects.is_crowd[by_group],
            counts_in_size[by_group],
            np.minimum(self.thresholds, _MAX_THRESHOLD),
            self.max_detections[-1],
        )
        return _Matching(*matching)

    def _add_found(self, matching: _Matching, cells: Ints, weight: Floats, undo: Undo) -> None:
        """Count each hit under every limit of detections that its rank is within."""
        candidates = matching.candidates
        is_hit_in_any_size = matching.outcomes[:, 0] == HIT
        is_within_limit = matching.ranks[candidates, None] < self.max_detections
        is_found = is_within_limit[:, :, None] & is_hit_in_any_size[:, None]
        found = is_found.reshape(-1, self.found.shape[1]) * weight[candidates, None]
        _add_at(self.found, cells[candidates], found, undo)

    def _as_bins(
        self, detections: Boxes, matching: _Matching, cells: Ints, weight: Floats | None
    ) -> MatchBins:
        """Return a bin for each detection that is within the largest limit."""
        candidates, sizes = matching.candidates, _sizes_of(detections.areas)
        # A detection without a match is false in its own sizes, and ignored in the others.
        is_false = (matching.outcomes == UNMATCHED) & sizes[candidates, :, None]
        is_counted = np.concatenate([matching.outcomes == HIT, is_false], axis=1)
        matched: Array = is_counted.reshape(-1, 2 * N_SIZES * len(self.thresholds))
        unmatched: Array = sizes
        unmatched[candidates] = False
        if weight is not None:  # Otherwise they wait as bools, which take less memory.
            matched, unmatched = matched * weight[candidates, None], unmatched * weight[:, None]
        scores, is_kept = detections.scores, matching.ranks < self.max_detections[-1]
        if not is_kept.all():
            cells, scores, unmatched = cells[is_kept], scores[is_kept], unmatched[is_kept]
            candidates = (is_kept.cumsum() - 1)[candidates]
        return MatchBins(cells, scores, scores, unmatched, candidates.copy(), matched)

    def merge(self, other: Self, sources: Ints, targets: Ints, undo: Undo = NO_UNDO) -> None:
        _add_at(self.weights[:, None], targets, other.weights[sources, None], undo)
        classes = self.schema.positions_of(other.schema)
        theirs = (sources[:, None] * other.schema.room + np.arange(len(classes))).ravel()
        ours = (targets[:, None] * self.schema.room + classes).ravel()
        _add_at(self.objects, ours, other.objects[theirs], undo)
        _add_at(self.found, ours, other.found[theirs], undo)
        self._store.merge(other._store, theirs, ours, undo)

    def slot_weights(self) -> Floats:
        return self.weights

    def digest(self) -> Floats:
        bins, room = self.tables().bins, max(self.schema.room, 1)
        slots, places = bins.cells // room, np.cbrt(bins.lowest / 2 + bins.highest / 4)
        # Any uneven factors tell the columns apart.
        factors = 2 + np.sin(np.arange(bins.matched.shape[1]))
        unmatched, matched = bins.unmatched @ factors[:N_SIZES], bins.matched @ factors
        rows = bins.matched_bins
        sums = [
            totals_by(slots, unmatched * places, self.n_slots),
            totals_by(slots[rows], matched * places[rows], self.n_slots),
            totals_by(slots[rows], matched, self.n_slots),
            totals_by(np.arange(len(self.found)) // room, self.found.sum(axis=1), self.n_slots),
        ]
        return np.column_stack(sums)

    @property
    def slot_bytes(self) -> int:
        return 8 + 8 * self.schema.room * (2 + N_SIZES + int(self.found.shape[1]))

    def fold_bytes(self, schema: Schema) -> int:
        """Return more than the memory of an empty fold, since each takes long to leave out."""
        return 2**16

    def to_arrays(self, n_slots: int) -> dict[str, Array]:
        n_cells = n_slots * self.schema.room
        return {
            "weights": self.weights[:n_slots],
            "objects": self.objects[:n_cells],
            "found": self.found[:n_cells],
            **tables_to_arrays(self.tables(), n_cells, self.max_bins),
        }

    def load(self, read: ReadArray, n_slots: int) -> None:
        n_cells, n_thresholds = n_slots * self.schema.room, len(self.thresholds)
        self.weights = require_weights(read("weights", np.float64, (n_slots,)))
        objects = require_weights(read("objects", np.float64, (n_cells, N_SIZES)))
        found = require_weights(read("found", np.float64, (n_cells, self.found.shape[1])))
        self.objects, self.found = np.ascontiguousarray(objects), np.ascontiguousarray(found)
        tables = read_tables(read, n_cells, n_thresholds, self.max_bins)
        self._store = MatchStore(tables, self.max_bins)
        at_most, hits = objects * (1 + 1e-9), self.hits()
        require_intact(
            (hits <= at_most[:, :, None]).all()
            and (found <= at_most[:, :1]).all()
            and np.allclose(found[:, -n_thresholds:], hits[:, 0], rtol=1e-9, atol=0),
            "its hits do not fit its true boxes",
        )


def _sizes_of(areas: Floats) -> Bools:
    """Mark the sizes that each area has, as (box, size)."""
    sizes = np.ones((len(areas), N_SIZES), bool)
    sizes[:, 1], sizes[:, 3] = areas <= _SMALL, areas >= _LARGE
    sizes[:, 2] = (areas >= _SMALL) & (areas <= _LARGE)
    return sizes


def _add_at(totals: Floats, targets: Ints, rows: Floats, undo: Undo) -> None:
    undo.keep_entries(totals, targets)
    add_rows.run(totals, targets, rows)
