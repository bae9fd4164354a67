"""Gathers the polygons and runs of a COCO file's objects into flat arrays."""

import functools
import operator
import struct
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources.readers.coco_annotations import Objects, Ragged
from dalliance.pipeline.sources.readers.coco_file import FAR, CocoFile
from dalliance.pipeline.sources.readers.coco_json import BLOCK
from dalliance.pipeline.sources.readers.coco_outlines import (
    NOT_COORDINATES,
    Polygon,
    inside_runs,
    parts_of,
    run_lengths,
)

FINE = 5
"""The COCO API rounds vertices to a grid that is this many times as fine as the pixels."""

_NO_OUTLINE = (
    "has no segmentation of three or more points, so its box stands for its shape; draw its "
    "outline or remove it"
)
_TWO_CORNERS = (
    "has a segmentation of two points, which is read as the rectangle between them; if it is a "
    "line or a circle, export it as a polygon"
)
_NO_PIXELS = (
    "has a segmentation that covers next to none of its picture's pixels; give it in pixels, or "
    "remove the annotation"
)
_SHORT_RUNS = (
    "has run lengths that end before its picture does; if they are cut off, export it again"
)
_NO_POLYGONS = (
    "is stored as run lengths, so it has no polygons; give pixelwise_masks in place of "
    "polygon_masks, or include_iscrowd=False if it is a crowd"
)


class Shapes(NamedTuple):
    polygons: Ragged
    """Each polygon's box, and its first and past-the-last vertex."""
    vertices: Ragged
    """float32 pixels, or for painting int32 steps of the fine grid, which float32 would blur."""
    runs: Ragged
    """Each run's box, start and length, counting the pixels column by column."""


def read_shapes(file: CocoFile, objects: Objects, *, painted: bool) -> Shapes:
    gathered = _Gathering(file, objects, painted)
    for start in range(0, len(objects.annotations), BLOCK):
        gathered.add_block(start)
    for problem, annotations in gathered.problems.items():
        file.warn(annotations, problem)
    return gathered.shapes()


class _Gathering:
    def __init__(self, file: CocoFile, objects: Objects, painted: bool):
        self._file, self._objects, self._painted = file, objects, painted
        self._first_objects = objects.counts.cumsum() - objects.counts
        # These grow in place, where joining a list of arrays would need their memory twice.
        self._polygon_lengths, self._vertices, self._runs = bytearray(), bytearray(), bytearray()
        self._polygon_counts = np.zeros_like(objects.samples)
        self._run_counts = np.zeros_like(objects.counts)
        self.problems: dict[str, list[int]] = {}

    def add_block(self, start: int) -> None:
        polygons, counts = self._polygons(start)
        if not polygons:
            return
        numbers: Polygon = functools.reduce(operator.iadd, polygons, [])
        points = np.frombuffer(struct.Struct(f"{len(numbers)}d").pack(*numbers)).reshape(-1, 2)
        lengths = _lengths(polygons) // 2
        outlined = np.flatnonzero(counts)
        starts = (lengths.cumsum() - lengths)[(counts.cumsum() - counts)[outlined]]
        self._check_extents(start + outlined, points, starts)
        stored = (points * FINE + 0.5).astype(np.int32) if self._painted else points.astype("f")
        self._vertices += stored.tobytes()
        self._polygon_lengths += lengths.tobytes()
        self._polygon_counts[start : start + BLOCK] = counts

    def _polygons(self, start: int) -> tuple[list[Polygon], Array]:
        """Return the polygons of a block of objects, and how many each object has."""
        block = self._objects.annotations[start : start + BLOCK].tolist()
        given, typed = self._file.annotations.segmentations(block)
        outlines = [each if typed and isinstance(each, list) else [] for each in given]
        counts, lengths = _lengths(outlines), _lengths(list(chain.from_iterable(outlines)))
        unusual = counts == 0
        unusual[np.arange(len(block)).repeat(counts)[(lengths < 6) | (lengths % 2 == 1)]] = True
        for at in np.flatnonzero(unusual).tolist():
            outlines[at] = self._unusual(start + at, given[at])
            counts[at] = len(outlines[at])
        return list(chain.from_iterable(outlines)), counts

    def _check_extents(self, places: Array, points: Array, starts: Array) -> None:
        """Notice outlines that are relative, flat or outside their picture."""
        low, high = (
            np.stack([bound.reduceat(axis, starts) for axis in points.T], axis=1)
            for bound in (np.minimum, np.maximum)
        )
        annotations = self._objects.annotations[places]
        if (far := np.maximum(-low, high).max(axis=1) >= FAR).any():
            raise self._file.fault(annotations[far][0], NOT_COORDINATES)
        sizes = self._file.sizes[self._file.owners[annotations]]
        extents = np.minimum(high, np.where(sizes, sizes, FAR)) - np.maximum(low, 0)
        lost = ((extents <= 1) & (self._objects.boxes[places, 2:] > 2)).any(axis=1)
        for at in places[lost]:
            self._note(at, _NO_PIXELS)

    def _unusual(self, at: int, segmentation: Any) -> list[Polygon]:
        """Return an object's polygons, and keep its runs."""
        try:
            polygons, encodings = parts_of(segmentation)
            for encoding in encodings:
                self._add_runs(at, encoding)
        except ValueError as error:
            raise self._file.fault(self._objects.annotations[at], error) from None
        if encodings or any(len(polygon) >= 6 for polygon in polygons):
            return polygons
        box = self._objects.boxes[at]
        pairs = [polygon for polygon in polygons if len(polygon) == 4]
        if len(pairs) == 1 and np.allclose(pairs[0], box, atol=1):
            return [_rectangle(*pairs[0][:2], *np.add(pairs[0][:2], pairs[0][2:]))]
        corners = np.concatenate([box[:2], box[:2] + box[2:]])
        points = np.reshape(pairs, (-1, 2))
        # labelme's rectangles, whose bbox counts the pixels at both ends
        if pairs and np.allclose([*points.min(axis=0), *points.max(axis=0)], corners, atol=2):
            self._note(at, _TWO_CORNERS)
            return [_rectangle(*pair) for pair in pairs]
        self._note(at, _NO_OUTLINE)
        return [_rectangle(*corners)]

    def _add_runs(self, at: int, encoding: dict[str, Any]) -> None:
        sample = self._objects.samples[at]
        width, height = self._file.size(self._objects.pictures[sample])
        lengths = run_lengths(encoding, (width, height))
        if not self._painted:
            self._note(at, _NO_POLYGONS)
            return
        runs = inside_runs(lengths)
        if not len(runs):
            self._note(at, _NO_PIXELS)
        elif lengths.sum() < width * height:
            self._note(at, _SHORT_RUNS)
        rows = np.empty((len(runs), 3), np.int32)
        rows[:, 0], rows[:, 1:] = at - self._first_objects[sample], runs
        self._runs += rows.tobytes()
        self._run_counts[sample] += len(rows)

    def _note(self, at: int, problem: str) -> None:
        self.problems.setdefault(problem, []).append(self._objects.annotations[at])

    def shapes(self) -> Shapes:
        owners = np.arange(len(self._polygon_counts)).repeat(self._polygon_counts)
        lengths = np.frombuffer(self._polygon_lengths, np.int64)
        samples, count = self._objects.samples[owners], len(self._objects.counts)
        vertex_counts = np.bincount(samples, lengths, count).astype(np.int64)
        ends = lengths.cumsum() - (vertex_counts.cumsum() - vertex_counts)[samples]
        polygons = np.stack([owners - self._first_objects[samples], ends - lengths, ends], axis=1)
        vertices = np.frombuffer(self._vertices, np.int32 if self._painted else np.float32)
        return Shapes(
            Ragged(polygons.astype(np.int32), np.bincount(samples, minlength=count)),
            Ragged(vertices.reshape(-1, 2), vertex_counts),
            Ragged(np.frombuffer(self._runs, np.int32).reshape(-1, 3), self._run_counts),
        )


def _lengths(lists: list[Any]) -> Array:
    return np.fromiter(map(len, lists), np.int64)


def _rectangle(left: float, top: float, right: float, bottom: float) -> Polygon:
    return [left, top, right, top, right, bottom, left, bottom]
