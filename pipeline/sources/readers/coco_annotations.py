"""Turns a COCO annotation file into a few flat arrays, which hold no Python object per box."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, product
from dalliance.kernels.memory import address_of
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import LASTING, Sample

_FAR = 1e8  # pixels; five times this still fits the integers that draw polygons


class Ragged:
    """Some rows for each image, back to back."""

    def __init__(self, parts: Sequence[Array]):
        self.rows = np.concatenate(parts)
        self.counts = np.array([len(part) for part in parts], np.int64)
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
    """One image's annotations, in pixels."""

    boxes: Array
    labels: Array
    polygons: Array
    """Each polygon's box, and its first and past-the-last vertex."""
    vertices: Array
    runs: Array
    """Each run's box, start and length, counting the pixels column by column."""


class Annotations:
    def __init__(self, path: str, *, outlines: bool, remap: bool):
        def lean(entry: dict[str, Any]) -> dict[str, Any]:
            entry.pop("segmentation", None)  # most of the file
            return entry

        self.path, self._outlines = path, outlines
        with open(path, "rb") as file:
            try:
                document = json.load(file, object_hook=None if outlines else lean)
            except ValueError as error:
                raise ValueError(f"{path} is not valid JSON: {error}") from None
        try:
            self.images: list[dict[str, Any]] = sorted(document["images"], key=lambda i: i["id"])
            self.names = [os.fspath(image["file_name"]) for image in self.images]
            ids = dict.fromkeys(category["id"] for category in document.get("categories", ()))
            self._labels = {each: n if remap else each for n, each in enumerate(ids, 1)}
            self._entries = defaultdict(list)
            for entry in document.get("annotations", ()):
                self._entries[entry["image_id"]].append(entry)
        except (KeyError, TypeError) as error:
            raise ValueError(f"{path} is not in COCO's format: {_reason(error)}") from None
        if self._entries and not any(image["id"] in self._entries for image in self.images):
            raise ValueError(
                f"{path} has annotations for none of its pictures: no picture has the id "
                f"{next(iter(self._entries))!r}"
            )

    def size(self, image: dict[str, Any]) -> tuple[int, int]:
        """Return the width and height."""
        size = image.get("width"), image.get("height")
        if not all(isinstance(side, int | float) and 1 <= side < _FAR for side in size):
            raise ValueError(f"{self.path}: {image['file_name']} needs a positive width and height")
        return int(image["width"]), int(image["height"])

    def objects(self, image: dict[str, Any], least_side: float, crowds: bool) -> Objects:
        try:
            entries = [
                entry
                for entry in self._entries.get(image["id"], ())
                if (crowds or not entry.get("iscrowd")) and not min(entry["bbox"][2:]) < least_side
            ]
            boxes = _coordinates([entry["bbox"] for entry in entries])
            if entries and boxes.shape[1:] != (4,):
                raise ValueError("a bbox must have four numbers")
            labels = np.array([self._label(entry["category_id"]) for entry in entries], np.int32)
            shapes = self._shapes(image, entries) if self._outlines else _NO_SHAPES
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(
                f"{self.path}: an annotation of {image['file_name']} is faulty: {_reason(error)}"
            ) from None
        return Objects(boxes.reshape(-1, 4), labels, *shapes)

    def _label(self, category: Any) -> Any:
        if category not in self._labels:
            raise ValueError(f"its category_id {category!r} is not among the categories")
        return self._labels[category]

    def _shapes(self, image: dict[str, Any], entries: list[Any]) -> tuple[Array, Array, Array]:
        numbers: list[float] = []
        polygons, runs = [], [_NO_SHAPES[2]]
        for box, entry in enumerate(entries):
            outline = entry.get("segmentation") or ()
            if isinstance(outline, dict):
                runs.append(_runs(box, outline, self.size(image)))
                continue
            for polygon in outline:
                if not isinstance(polygon, list) or len(polygon) % 2:
                    raise ValueError("a segmentation must be lists of x, y pairs, or run lengths")
                polygons.append((box, len(numbers) // 2, (len(numbers) + len(polygon)) // 2))
                numbers += polygon
        vertices = _coordinates(numbers).reshape(-1, 2)
        return np.array(polygons, np.int32).reshape(-1, 3), vertices, np.concatenate(runs)


_NO_SHAPES = np.empty((0, 3), np.int32), np.empty((0, 2), np.float32), np.empty((0, 3), np.int32)


def _reason(error: Exception) -> str:
    return f"the key {error} is missing" if isinstance(error, KeyError) else str(error)


def _coordinates(numbers: list[Any]) -> Array:
    values = np.array(numbers, np.float64)
    if not (np.abs(values) < _FAR).all():
        raise ValueError(f"coordinates must be numbers below {_FAR:g}")
    return values.astype(np.float32)


def _runs(box: int, outline: dict[str, Any], size: tuple[int, int]) -> Array:
    """Return the runs of an object from the lengths that alternate between outside and inside."""
    counts = outline["counts"]
    lengths = np.array(_decompressed(counts) if isinstance(counts, str) else counts, np.int64)
    pixels = size[0] * size[1]
    fits = ((lengths >= 0) & (lengths <= pixels)).all() and lengths.sum() <= pixels
    if tuple(outline["size"]) != size[::-1] or not fits:
        raise ValueError(f"its run lengths do not fit the picture's {size[0]}x{size[1]} pixels")
    starts = (lengths.cumsum() - lengths)[1::2]
    return np.stack([np.full_like(starts, box), starts, lengths[1::2]], axis=1).astype(np.int32)


def _decompressed(text: str) -> list[int]:
    """Read COCO's text form: signed numbers in groups of 5 bits, each a letter counted from "0".

    From the fourth on, a number is the difference from the length two places before it.
    """
    lengths: list[int] = []
    value = shift = 0
    for letter in text:
        more, bits = divmod(ord(letter) - ord("0"), 32)
        value, shift = value | bits << shift, shift + 5
        if more not in (0, 1) or shift > 64:
            raise ValueError("its run lengths are damaged")
        if not more:
            value -= (bits >> 4) << shift
            lengths.append(value + (lengths[-2] if len(lengths) > 2 else 0))
            value = shift = 0
    return lengths
