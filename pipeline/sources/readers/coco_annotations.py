"""Turns COCO's annotations into a few flat arrays, which hold no Python object per box."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, product
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import LASTING, Sample
from dalliance.pipeline.sources.readers.coco_file import FAR, CocoFile
from dalliance.pipeline.sources.readers.coco_json import NO_BOX, places_of, whole_number
from dalliance.pipeline.sources.readers.coco_outlines import (
    coordinates,
    corners_of_runs,
    inside_runs,
    parts_of,
    run_lengths,
)

LEAST_SIDE = 0.1  # pixels; DALI's default for size_threshold


class Ragged:
    """Some rows for each image, back to back."""

    def __init__(self, rows: Array, counts: Array):
        self.rows, self.counts = rows, counts
        self._stride = self.rows.itemsize * product(self.rows.shape[1:])
        self._offsets = (self.counts.cumsum() - self.counts) * self._stride

    def sample(self, ctx: Context, role: Any = None) -> Sample:
        """View the rows of the image at `ctx.index`."""
        offset, count = (
            ctx.load(ctx.constant(each), ctx.index) for each in (self._offsets, self.counts)
        )
        shape = count, *self.rows.shape[1:]
        return Sample(
            address_of(self.rows) + offset, shape, self.rows.dtype, home=LASTING, role=role
        )


@dataclass(frozen=True)
class Objects:
    """The objects of the samples, those of each sample in turn."""

    pictures: Array
    """Each sample's picture in the file."""
    counts: Array
    """The number of each sample's objects."""
    samples: Array
    annotations: Array
    boxes: Array
    """Left, top, width and height in float64 pixels."""


def read_objects(
    file: CocoFile, pictures: Array, *, least_side: float, crowds: bool, skip_empty: bool
) -> Objects:
    annotations, samples = file.annotations_of(pictures)
    if not crowds:
        single = ~are_crowds(file, annotations)
        annotations, samples = annotations[single], samples[single]
    boxes = _mended_boxes(file, annotations)
    missing = np.isnan(boxes[:, 0])
    if len(boxes) == len(file.annotations) > 0 and missing.all():
        raise file.fault(
            annotations[0],
            "it has neither a bbox nor a segmentation, nor has any other; give a file of "
            "instances, not of captions or panoptic segments",
        )
    file.warn(annotations[missing], "is left out: it has no bbox or segmentation; give it either")
    small = boxes[:, 2:].min(axis=1) < least_side
    if least_side == LEAST_SIDE:  # the user has not asked for it
        file.warn(
            annotations[small],
            f"is left out: a side of its bbox is below {LEAST_SIDE} pixels; give size_threshold=0 "
            "to keep it",
        )
    kept = ~(missing | small)
    annotations, samples, boxes = annotations[kept], samples[kept], boxes[kept]
    _warn_of_misplaced_boxes(file, annotations, boxes)
    counts = np.bincount(samples, minlength=len(pictures))
    if skip_empty:
        pictures, counts = pictures[counts > 0], counts[counts > 0]
    return Objects(pictures, counts, np.arange(len(counts)).repeat(counts), annotations, boxes)


def read_labels(file: CocoFile, annotations: Array, *, remap: bool) -> Array:
    file.warn_of_merged_categories()
    given = file.annotations.category_ids
    listed = [each.id for each in file.categories]
    ids = list(dict.fromkeys(listed if listed or remap else given.values))
    places = places_of(given.values, ids)[given.places[annotations]]
    for annotation in annotations[places < 0][:1]:
        remedy = "list it there" if listed else "list them, or give avoid_class_remapping=True"
        raise file.fault(
            annotation,
            f"its category_id {given.value_of(annotation)!r} is not among the categories; {remedy}",
        )
    if remap:
        return (places + 1).astype(np.int32)
    numbers = [whole_number(each) for each in ids]
    table = np.array(
        [np.inf if each is None else min(max(each, -(FAR**2)), FAR**2) for each in numbers]
    )
    labels = table[places]
    for annotation in annotations[np.abs(labels) >= 2**31][:1]:
        raise file.fault(
            annotation,
            f"its category_id {given.value_of(annotation)!r} is no 32-bit integer, which "
            "avoid_class_remapping needs",
        )
    if (background := labels <= 0).any():
        file.warn(
            annotations[background],
            f"has the category_id {labels[background][0]:.0f}, which is background in a mask and "
            "to most detectors; without avoid_class_remapping, labels start at 1",
        )
    return labels.astype(np.int32)


def read_areas(file: CocoFile, objects: Objects) -> Array:
    areas = np.fromiter(map(_area, file.annotations.values(objects.annotations, "area")), float)
    missing = ~((areas >= 0) & (areas < FAR**2))
    file.warn(objects.annotations[missing], "has no area, so it gets its bbox's; give it a number")
    return np.where(missing, objects.boxes[:, 2:].prod(axis=1), areas).astype(np.float32)


def _area(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def are_crowds(file: CocoFile, annotations: Array) -> Array:
    given = file.annotations.crowds
    truths = np.array([_truth(each) for each in given.values], np.int8)[given.places[annotations]]
    for annotation in annotations[truths < 0][:1]:
        raise file.fault(
            annotation, f"its iscrowd must be 0 or 1, not {given.value_of(annotation)!r}"
        )
    return np.asarray(truths > 0)


def _truth(value: Any) -> int:
    """Return 0 or 1, or -1 for text that means neither."""
    if not isinstance(value, str):
        return bool(value)
    if (number := whole_number(value.strip() or 0)) is not None:
        return bool(number)
    return {"false": 0, "true": 1}.get(value.strip().lower(), -1)


def _mended_boxes(file: CocoFile, annotations: Array) -> Array:
    """Return boxes without negative sides. An annotation that gives no place at all gets NaN."""
    boxes = _stated_boxes(file, annotations)
    # What tools write in place of a box that they do not have.
    blank = np.flatnonzero((boxes == 0).all(axis=1) | (boxes == -1).all(axis=1))
    for at in blank:
        annotation = annotations[at]
        try:
            boxes[at] = _bounds(file, annotation)
        except ValueError as error:
            raise file.fault(annotation, error) from None
    file.warn(
        annotations[blank[~np.isnan(boxes[blank, 0])]],
        "has an empty bbox, so it gets the bounds of its segmentation; give it a bbox",
    )
    file.warn(
        annotations[(boxes[:, 2:] < 0).any(axis=1)],
        "has a bbox of negative width or height, which is read as drawn from its far corner; write "
        "it as left, top, width, height",
    )
    boxes[:, :2] += np.minimum(boxes[:, 2:], 0)
    boxes[:, 2:] = np.abs(boxes[:, 2:])
    return boxes


def _stated_boxes(file: CocoFile, annotations: Array) -> Array:
    boxes: Array = file.annotations.boxes[annotations]
    for at in np.flatnonzero(~((boxes > -FAR) & (boxes < FAR)).all(axis=1)):
        given = file.annotations.field(annotations[at], "bbox")
        try:
            boxes[at] = _box(given or NO_BOX)
        except ValueError as error:
            reason = f"{error}, but its bbox is {json.dumps(given):.80}"
            raise file.fault(annotations[at], reason) from None
    return boxes


def _box(value: Any) -> Sequence[float]:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, list) or len(value) not in (0, 4):
        raise ValueError("a bbox must have four numbers: left, top, width and height")
    return NO_BOX if all(each is None for each in value) else coordinates(value)


def _bounds(file: CocoFile, annotation: int) -> Array:
    """Return the box around an annotation's segmentation, or NaN if that is empty."""
    polygons, encodings = parts_of(file.annotations.field(annotation, "segmentation"))
    for encoding in encodings:
        size = file.size(file.owners[annotation])
        polygons.append(corners_of_runs(inside_runs(run_lengths(encoding, size)), size[1]))
    # Four numbers alone could be two points or a box.
    if not encodings and all(len(polygon) < 6 for polygon in polygons):
        return np.full(4, np.nan)
    points = np.concatenate(polygons).reshape(-1, 2)
    if not len(points):
        return np.full(4, np.nan)
    return np.concatenate([points.min(axis=0), np.ptp(points, axis=0)])


def _warn_of_misplaced_boxes(file: CocoFile, annotations: Array, boxes: Array) -> None:
    sizes = file.sizes[file.owners[annotations]]
    limits = np.where(sizes, sizes, np.inf)
    starts, sides = boxes[:, :2], boxes[:, 2:]
    if (boxes <= 1).all() and (boxes % 1).any() and (limits > 2).all():
        file.warn(annotations, "has a bbox within 0 to 1, as all have; COCO's boxes are in pixels")
    elif (starts < sides).all() and (sides <= limits).all():
        file.warn(
            annotations[(starts + sides > limits + 1).any(axis=1)],
            "has a bbox that leaves its picture, and all boxes would fit as left, top, right, "
            "bottom; COCO's are left, top, width, height",
        )
    file.warn(
        annotations[((starts >= limits) | (starts + sides < 0)).any(axis=1)],
        "has a bbox that lies outside its picture; mend it, or the picture's width and height",
    )
    rotations = file.annotations.rotations
    turned = np.array([degrees % 180 != 0 for degrees in rotations.values], bool)
    file.warn(
        annotations[turned[rotations.places[annotations]]],
        "has a rotation among its attributes, which is not applied to its bbox; export it as a "
        "polygon",
    )
