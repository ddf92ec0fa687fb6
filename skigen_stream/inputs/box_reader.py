"""Reads the true and the detected boxes of images."""

from collections.abc import Mapping
from typing import Literal, NoReturn, TypeAlias

import attrs
import numpy as np

from ..errors import InputError, warn
from ..kernels.arrays import Array, Bools, Floats, Ints
from ..kernels.runs import rows_of_runs
from .batch import Batch
from .column import Column, object_array
from .convert import ColumnType
from .form import Form
from .reader import Reader, require_layout
from .records import Records
from .rows import Layout, Rows, Schema
from .selection import Selection
from .vocabulary import Vocabulary

BoxFormat: TypeAlias = Literal["xyxy", "xywh", "cxcywh"]

_KEYS = {"y_true": ("boxes", "labels"), "y_pred": ("boxes", "labels", "scores")}
_MAX_COORDINATE = 1e150  # Areas, and their sums, stay finite.
_MAX_SHARE = 1.5  # Of an image's side, which a detection may overstep.
_MEND = "Mend it, or drop the image with mask."


@attrs.define(eq=False)
class Boxes:
    """The checked boxes of several images, image after image."""

    images: Ints  # The number of each box's image.
    xywh: Floats  # The left, top, width and height of each.
    classes: Ints  # Positions in the schema's vocabulary.
    areas: Floats
    scores: Floats  # Only detections have these,
    is_crowd: Bools  # and only true boxes these.

    def take(self, index: Bools | Ints) -> "Boxes":
        """Return some of the boxes."""
        arrays = attrs.astuple(self, recurse=False)
        return Boxes(*(array[index] if len(array) else array for array in arrays))


@attrs.define(eq=False)
class ImageRows(Rows):
    """Images. `truth` has each one's number, as its boxes have it, and `pred` its total score."""

    objects: Boxes = attrs.field(kw_only=True)
    detections: Boxes = attrs.field(kw_only=True)

    def take(self, samples: slice | Bools) -> "ImageRows":
        rows = Rows.take(self, samples)
        return ImageRows(
            **attrs.asdict(rows, recurse=False),
            objects=self.objects.take(np.isin(self.objects.images, rows.truth)),
            detections=self.detections.take(np.isin(self.detections.images, rows.truth)),
        )


@attrs.frozen(kw_only=True)
class BoxReader(Reader):
    """Gives `ImageRows`. `ignore_index` drops the boxes of a class, true and detected alike."""

    box_format: BoxFormat = "xyxy"

    prefers = ("y_pred",)

    def __attrs_post_init__(self) -> None:
        if self.by_item:
            raise InputError(
                "Detection metrics rank the boxes of all images together, so they cannot be "
                "Averaged. For a value for each video or camera, use Grouped."
            )

    @property
    def column_types(self) -> Mapping[str, ColumnType]:
        return dict.fromkeys(_KEYS, ColumnType.RECORDS)

    def form(self, batch: Batch) -> Form:
        targets, detections = _records(batch, "y_true"), _records(batch, "y_pred")
        if "scores" in targets.fields and "scores" not in detections.fields:
            image = batch.position.first_row + int(targets.fields["scores"].null.argmin())
            raise InputError(
                f"Image {image} of y_true has 'scores', and y_pred has none, so the two seem "
                "swapped. The order is update(targets, detections)."
            )
        if targets.shape != detections.shape:
            raise InputError(
                f"y_true has {targets.shape[0]} images and y_pred has {detections.shape[0]}. "
                "Give both a dict for every image, with empty lists where it has no boxes."
            )
        return Form("y_pred", targets.shape, False)

    def select(self, batch: Batch) -> Selection:
        form = self.form(batch)
        dropped = [_records(batch, "y_true").null] if self.nan_policy == "omit" else []
        return Selection(batch, form).drop(dropped)

    def rows(self, selection: Selection, schema: Schema | None) -> Rows:
        selection.batch.log.forbid_queueing()
        schema = schema or Schema(Layout.LABELS)
        truth, pred = _KeptImages(selection, "y_true"), _KeptImages(selection, "y_pred")
        true_labels, pred_labels = truth.labels(), pred.labels()
        objects, detections = truth.boxes(self.box_format), pred.boxes(self.box_format)

        vocabulary = self._with_labels(schema.vocabulary, true_labels, truth)
        vocabulary = self._with_labels(vocabulary, pred_labels, pred)
        if vocabulary is not schema.vocabulary:
            schema = schema.with_labels(vocabulary)
        objects = _with_classes(objects, true_labels, vocabulary)
        detections = _with_classes(detections, pred_labels, vocabulary)
        n_images = selection.n_samples
        return ImageRows(
            schema,
            np.arange(n_images),
            np.bincount(detections.images, detections.scores, n_images),
            selection,
            selection.weight,
            objects=objects,
            detections=detections,
        )

    def check_schema(self, schema: Schema) -> None:
        require_layout(schema, Layout.LABELS, 1)

    def warn_of_misreading(self, selection: Selection, schema: Schema) -> None:
        for argument in _KEYS:
            images = _KeptImages(selection, argument)
            boxes = _with_classes(images.boxes(self.box_format), images.labels(), schema.vocabulary)
            if (boxes.xywh % 1).any() and np.abs(boxes.xywh).max() <= _MAX_SHARE:
                warn(
                    f"The boxes of {argument} seem to be normalised, but are read as pixels: all "
                    "count as small, and none matches a box in pixels. Multiply them by the "
                    "image's width and height."
                )
                return
            if argument == "y_true" and _has_padding(boxes):
                warn(
                    "An image of y_true repeats a box of all 0 or all -1, which counts as missed. "
                    "If it is padding, leave it out, or pass its label as ignore_index."
                )

    def warn_of_column_order(self, selection: Selection, schema: Schema) -> None:
        """Do nothing, since a row is one dict."""

    def _with_labels(
        self, vocabulary: Vocabulary, labels: Column, images: "_KeptImages"
    ) -> Vocabulary:
        """Return a vocabulary that has these labels too, but for the ignored ones."""
        if not labels.size:
            return vocabulary
        codes, all_found = vocabulary.find(labels)
        if all_found:
            return vocabulary
        ignored = self.ignored_values
        unknown = dict.fromkeys(labels.take(codes < 0).objects().tolist())
        new = [label for label in unknown if label not in ignored]
        if not new:
            return vocabulary
        is_text = labels.names is not None
        if vocabulary.size and vocabulary.is_text != is_text:
            raise InputError(
                f"Image {images.image_of(0)} of {images.argument} has the label {new[0]!r:.40}, "
                f"beside {vocabulary.preview():.120}. Use numbers throughout, or text throughout."
            )
        return vocabulary.extended(object_array(list(map(str, new))) if is_text else np.array(new))


def _with_classes(boxes: Boxes, labels: Column, vocabulary: Vocabulary) -> Boxes:
    """Fill in the boxes' classes, and leave out those with an ignored label, which have none."""
    if not labels.size:
        return boxes
    boxes.classes, all_found = vocabulary.find(labels)
    return boxes if all_found else boxes.take(boxes.classes >= 0)


def _has_padding(boxes: Boxes) -> bool:
    """Return whether an image has several boxes whose corners are all 0, or all -1."""
    is_padding = (boxes.xywh == 0).all(axis=1) | (boxes.xywh == [-1, -1, 0, 0]).all(axis=1)
    return bool(np.bincount(boxes.images[is_padding]).max(initial=0) > 1)


def _records(batch: Batch, argument: str) -> Records:
    is_one_dict = isinstance(batch.arguments.get(argument), dict)
    column = None if is_one_dict else batch.typed(argument)
    if isinstance(column, Records):
        return column
    if column is not None and not column.shape[0]:
        return Records({}, np.zeros(0, bool))
    raise InputError(
        f"{argument} is not a list of dicts. Pass a list with a dict for each image, even for one "
        f"image, with the keys {', '.join(_KEYS[argument])}."
    )


class _KeptImages:
    """The kept images of the targets, or of the detections."""

    def __init__(self, selection: Selection, argument: str) -> None:
        self.argument, self._selection = argument, selection
        records = _records(selection.batch, argument)
        self._fields = records.fields
        selection.refuse_missing(selection.take(records.null), argument)
        for key in _KEYS[argument]:
            field = self._fields.get(key)
            if field is None or selection.take(field.null).any():
                sample = 0 if field is None else int(selection.take(field.null).argmax())
                raise InputError(
                    f"Image {self._row(sample)} of {argument} has no {key!r}. Give each the keys "
                    f"{', '.join(_KEYS[argument])}, with empty lists where it has no boxes."
                )
        self._lengths = selection.take(self._fields["boxes"].lengths)
        self._images = np.arange(len(self._lengths)).repeat(self._lengths)

    def image_of(self, box: int) -> int:
        """Return a box's image, as the caller counts them."""
        return self._row(int(self._images[box]))

    def labels(self) -> Column:
        """Return the labels as int64, or as positions among strings."""
        column, remedy = self._column("labels"), "Labels are all whole numbers, or all strings."
        if column.names is not None:
            is_text = np.array([isinstance(name, str) for name in column.names])[column.values]
            if is_text.all():
                return column
            self._refuse_first(~is_text, "labels", column.objects(), remedy)
        values = column.values
        if values.dtype.kind in "fu":
            is_whole = (values == np.floor(values)) & (np.abs(values * 1.0) < 2.0**63)
            if not is_whole.all():
                self._refuse_first(~is_whole, "labels", values, remedy)
        return Column(np.ascontiguousarray(values, np.int64))

    def boxes(self, box_format: BoxFormat) -> Boxes:
        """Return the checked boxes, whose classes are yet to be filled in."""
        given = self._numbers("boxes")
        xywh = given.copy()
        for axis in (0, 1):  # NumPy is slow on rows of two.
            if box_format == "xyxy":
                xywh[:, axis + 2] -= given[:, axis]
            elif box_format == "cxcywh":
                xywh[:, axis] -= given[:, axis + 2] / 2
        shorter_sides = np.minimum(xywh[:, 2], xywh[:, 3])
        if shorter_sides.min(initial=0) < 0:
            remedy = (
                f"As box_format={box_format!r}, that has a negative width or height. Set "
                'box_format to the one that your boxes have: "xyxy", "xywh" or "cxcywh".'
            )
            self._refuse_first(shorter_sides < 0, "boxes", given, remedy)
        areas, no_classes = xywh[:, 2] * xywh[:, 3], np.empty(0, np.int64)
        if self.argument == "y_pred":
            scores = self._numbers("scores") + 0.0  # That makes -0 into 0.
            return Boxes(self._images, xywh, no_classes, areas, scores, np.empty(0, bool))
        areas = self._optional("area", areas)
        crowds = self._optional("iscrowd", np.zeros(len(areas)))
        if (areas < 0).any():
            self._refuse_first(areas < 0, "area", areas, "An area cannot be negative.")
        if (is_other := (crowds != 0) & (crowds != 1)).any():
            self._refuse_first(is_other, "iscrowd", crowds, "Pass 1 for a crowd, and else 0.")
        return Boxes(self._images, xywh, no_classes, areas, np.empty(0), crowds == 1)

    def _optional(self, key: str, defaults: Floats) -> Floats:
        """Return the numbers under a key that some or all of the images may lack."""
        if key in self._fields:
            is_given = ~self._selection.take(self._fields[key].null)[self._images]
            defaults[is_given] = self._numbers(key, np.flatnonzero(is_given))
        return defaults

    def _numbers(self, key: str, boxes: Ints | None = None) -> Floats:
        """Return a key's finite numbers. `boxes` are those that have any, unless all have."""
        column = self._column(key, boxes)
        values = column.values
        if column.names is not None:
            values = column.objects()
            is_number = np.array([isinstance(name, int | float) for name in column.names])
            if not is_number[column.values].all():
                self._refuse_first(~is_number[column.values], key, values, "Pass numbers.", boxes)
        numbers = np.ascontiguousarray(values, np.float64)
        if not np.abs(numbers).max(initial=0) <= _MAX_COORDINATE:
            is_bad = ~(np.abs(numbers) <= _MAX_COORDINATE)
            self._refuse_first(is_bad, key, numbers, f"It must be finite. {_MEND}", boxes)
        return numbers

    def _column(self, key: str, boxes: Ints | None = None) -> Column:
        """Return what the kept images have under a key, which must be a value for each box."""
        field, selection = self._fields[key], self._selection
        lengths = selection.take(field.lengths)
        differs = (lengths != self._lengths) & ~selection.take(field.null)
        if differs.any():
            sample = int(differs.argmax())
            raise InputError(
                f"Image {self._row(sample)} of {self.argument} has {self._lengths[sample]} boxes, "
                f"but {key!r} has length {lengths[sample]}. Give it one value for each box."
            )
        column = field.values
        if selection.source is not None:
            column = column.take(rows_of_runs(field.offsets, selection.source)[0])
        for marks in (column.null, column.masked):
            if marks is not None and marks.any():
                self._refuse_first(marks, key, np.full(len(marks), np.nan), _MEND, boxes)
        return column

    def _refuse_first(
        self, is_bad: Bools, key: str, shown: Array, remedy: str, boxes: Ints | None = None
    ) -> NoReturn:
        first = int(np.argwhere(is_bad)[0, 0])
        box = first if boxes is None else int(boxes[first])
        within_image = box - int(self._images.searchsorted(self._images[box]))
        value = repr(shown[first : first + 1].tolist()[0]).replace("nan", "NaN")
        raise InputError(
            f"In image {self.image_of(box)} of {self.argument}, {key!r} has {value:.120} at box "
            f"{within_image}. {remedy}"
        )

    def _row(self, sample: int) -> int:
        selection = self._selection
        return selection.batch.position.first_row + int(selection.rows_of_samples()[sample])
