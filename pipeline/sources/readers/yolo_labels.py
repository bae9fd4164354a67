"""Reads YOLO's label files, which have a row of numbers for each object, into flat arrays."""

from __future__ import annotations

import math
import os
from array import array
from collections import defaultdict

import numpy as np

from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.operators.roles import BoxFormat
from dalliance.pipeline.sources.readers.coco_annotations import Ragged
from dalliance.pipeline.sources.readers.text import parse_label, text_lines

# Tools round, and objects pass the picture's edge. A number beyond these is not a share of it.
_LOWEST, _HIGHEST = -0.5, 1.5
_BOX = 4
_LEAST_POLYGON = 6


class YoloLabels:
    """The objects of some pictures, whose label files are read in turn."""

    def __init__(self, num_classes: int | None, kpt_shape: tuple[int, int] | None, outlined: bool):
        self._num_classes, self._kpt_shape, self._outlined = num_classes, kpt_shape, outlined
        self._labels, self._polygons = array("i"), array("i")
        self._boxes, self._vertices, self._keypoints = array("d"), array("f"), array("f")
        self._counts = array("q")
        """For each picture, the numbers of its objects, polygons and vertices."""
        self._left_out: dict[str, list[str]] = defaultdict(list)

    def read(self, path: str, content: bytes | None) -> bool:
        """Add the next picture's objects. Return whether it has a label file.

        `content` is that of a remote file, if there is one.
        """
        found = content is not None or os.path.lexists(path)
        if found and content is None and not os.path.isfile(path):
            raise ValueError(f"{path} must be a label file, but is a folder or a broken link")
        seen: set[tuple[float, ...]] = set()
        polygons = vertices = 0
        for number, line in text_lines(path, content=content) if found else ():
            try:
                label, values = self._parsed(line.split())
            except ValueError as error:
                raise ValueError(
                    f"{path}, line {number}: {error}. The row is {line[:120]!r}"
                ) from None
            is_polygon = len(values) > _BOX and not self._kpt_shape
            box = _box_around(values) if is_polygon else values[:_BOX]
            row = label, *values
            if row in seen or not box[2] * box[3]:
                reason = "repeat an earlier row" if row in seen else "have no width or height"
                self._left_out[reason].append(f"{path}, line {number}")
                continue
            if is_polygon and self._outlined:
                self._polygons.extend((len(seen), vertices, vertices + len(values) // 2))
                self._vertices.extend(values)
                polygons, vertices = polygons + 1, vertices + len(values) // 2
            if self._kpt_shape:
                self._keypoints.extend(values[_BOX:])
            seen.add(row)
            self._labels.append(label)
            self._boxes.extend(box)
        self._counts.extend((len(seen), polygons, vertices))
        return found

    def _parsed(self, fields: list[str]) -> tuple[int, list[float]]:
        """Return a row's class, and its other numbers."""
        try:
            _, *values = map(float, fields)
        except ValueError:
            raise ValueError(
                "expected only numbers, with decimal points, and spaces or tabs between them"
            ) from None
        self._check_count(len(values))
        if not math.isfinite(sum(values)):
            raise ValueError("the numbers must be finite")
        shares = values[:_BOX] if self._kpt_shape else values
        if min(shares) < _LOWEST or max(shares) > _HIGHEST:
            raise ValueError(
                "coordinates must be shares of the picture's width and height, from 0 to 1; "
                "divide those that are in pixels"
            )
        if len(shares) == _BOX and min(shares[2:]) < 0:
            raise ValueError("a box's width and height must not be negative")
        if self._kpt_shape:
            columns = self._kpt_shape[1]
            if max(values[_BOX::columns] + values[_BOX + 1 :: columns]) > _HIGHEST:
                raise ValueError(
                    "keypoints must be shares of the picture's width and height, from 0 to 1; "
                    "divide those that are in pixels, or check kpt_shape"
                )
        return self._label(fields[0]), values

    def _check_count(self, count: int) -> None:
        if self._kpt_shape:
            wanted = _BOX + math.prod(self._kpt_shape)
            if count != wanted:
                raise ValueError(
                    f"with kpt_shape={self._kpt_shape}, expected a class and {wanted} numbers, "
                    f"but found {count}"
                )
        elif count != _BOX and (count < _LEAST_POLYGON or count % 2):
            hint = ". If the last is a confidence, remove it" * (count == _BOX + 1)
            hint += ". For keypoints, give kpt_shape" * (count > _LEAST_POLYGON)
            raise ValueError(
                "expected a class and then a box's centre x, centre y, width and height, or x and "
                f"y of at least 3 corners, but found {count} numbers after the class{hint}"
            )

    def _label(self, text: str) -> int:
        try:
            label = parse_label(text)
        except ValueError:
            label = -1
        if label < 0:
            raise ValueError(f"the class must be a whole number from 0, not {text}")
        if self._num_classes is not None and label >= self._num_classes:
            raise ValueError(
                f"the class is {label}, but num_classes={self._num_classes} allows 0 to "
                f"{self._num_classes - 1}"
            )
        return label

    def warn(self) -> None:
        for reason, places in self._left_out.items():
            warn_user(f"rows that {reason} are left out ({len(places)}, such as {places[0]})")

    def tables(self, box_format: BoxFormat) -> list[Ragged]:
        """Return the boxes and labels, then the polygons and vertices or the keypoints, if any."""
        objects, polygons, vertices = np.array(self._counts, np.int64).reshape(-1, 3).T.copy()
        boxes = np.array(self._boxes).reshape(-1, _BOX)
        if box_format != "cxcywh":
            boxes[:, :2] -= boxes[:, 2:] / 2
        if box_format == "ltrb":
            boxes[:, 2:] += boxes[:, :2]
        tables = [Ragged(boxes.astype("f"), objects), Ragged(np.array(self._labels), objects)]
        if self._outlined:
            tables.append(Ragged(np.array(self._polygons).reshape(-1, 3), polygons))
            tables.append(Ragged(np.array(self._vertices).reshape(-1, 2), vertices))
        if self._kpt_shape:
            points = np.array(self._keypoints).reshape(-1, *self._kpt_shape)
            if self._kpt_shape[1] == 2:  # Ultralytics marks an absent point by a negative place
                points = np.concatenate([points, (points >= 0).all(2, keepdims=True)], axis=2)
            tables.append(Ragged(points, objects))
        return tables


def _box_around(corners: list[float]) -> list[float]:
    xs, ys = corners[::2], corners[1::2]
    left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
    return [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
