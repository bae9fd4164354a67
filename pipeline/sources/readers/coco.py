"""The reader of detection and segmentation data sets in COCO's format."""

import hashlib
import os
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.expr import I32
from dalliance.pipeline.operators.arguments import PathArg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.roles import LABELS, MASK, Boxes
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Reader
from dalliance.pipeline.sources.readers.coco_annotations import (
    LEAST_SIDE,
    Ragged,
    read_labels,
    read_objects,
)
from dalliance.pipeline.sources.readers.coco_file import CocoFile
from dalliance.pipeline.sources.readers.coco_json import whole_number
from dalliance.pipeline.sources.readers.coco_pictures import SizeCheck
from dalliance.pipeline.sources.readers.coco_shapes import read_shapes
from dalliance.pipeline.sources.readers.file_access import Paths, read_file


class CocoReader(Reader, kind="readers.coco"):
    """Read pictures with their annotations in COCO's format, in the order of their ids.

    The outputs are each file's bytes, its float32 boxes of shape (count, 4) and their int32 labels;
    then the polygons and vertices, or the mask, and the image's id, if they are asked for. Boxes,
    labels and the mask are marked, so that geometric operators move them with the image. An
    annotation that is left out, mended or doubtful gets a warning, as does a picture whose size is
    not the one that was annotated.

    Args:
        annotations_file: The JSON file.
        file_root: What the file names are relative to; by default the JSON file's folder.
        ltrb: Boxes are left, top, right, bottom, and not left, top, width, height.
        ratio: Boxes and vertices are relative, from 0 to 1, and not in pixels.
        pixelwise_masks: Give an int32 mask of shape (height, width, 1), of labels on 0. Where
            objects overlap, the highest label wins.
        polygon_masks: Give int32 rows of (box, first vertex, past-the-last vertex), and float32
            rows of (x, y). Objects that are stored as run lengths have no polygons.
        image_ids: Give the image's id, as an int32 of shape (1,).
        avoid_class_remapping: Labels are the category ids. By default the categories are numbered
            from 1 as the file lists them.
        size_threshold: Leave out objects whose width or height is below this many pixels.
        include_iscrowd: Keep the objects that are marked as crowds.
        skip_empty: Leave out pictures that have no objects.
        images: Read these file names alone, in this order.
        random_shuffle: Take the pictures in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    annotations_file: PathArg
    file_root: PathArg = None
    ltrb: bool = False
    ratio: bool = False
    pixelwise_masks: bool = False
    polygon_masks: bool = False
    image_ids: bool = False
    avoid_class_remapping: bool = False
    size_threshold: float = LEAST_SIDE
    include_iscrowd: bool = True
    skip_empty: bool = False
    images: tuple[str, ...] | None = None

    free_arguments = frozenset(["images"])

    def validate(self) -> None:
        super().validate()
        if self.pixelwise_masks and self.polygon_masks:
            raise ValueError("give pixelwise_masks or polygon_masks, not both")
        root = os.path.dirname(self.annotations_file) if self.file_root is None else self.file_root
        if root and not os.path.isdir(root):
            raise FileNotFoundError(f"there is no folder at {root}")
        file = CocoFile(self.annotations_file, root)
        chosen = file.chosen(self.images)
        objects = read_objects(
            file,
            chosen,
            least_side=self.size_threshold,
            crowds=self.include_iscrowd,
            skip_empty=self.skip_empty,
        )
        pictures = objects.pictures.tolist()
        if not pictures:
            raise ValueError(f"{file.path} lists no pictures" + " with objects" * bool(len(chosen)))
        self.paths = Paths((file.names[picture] for picture in pictures), root)
        self._size_check = SizeCheck(file.path, self.paths, file.sizes[pictures])
        if self.ratio or self.pixelwise_masks:
            self._sizes = file.sizes[pictures]
            for at in np.flatnonzero(self._sizes[:, 0] == 0):
                self._sizes[at] = file.size(pictures[at])
        if self.image_ids:
            self._ids = _checked_ids([file.pictures[picture].id for picture in pictures])
        labels = read_labels(file, objects.annotations, remap=not self.avoid_class_remapping)
        self._labels = Ragged(labels, objects.counts)
        self._boxes = Ragged(objects.boxes.astype(np.float32), objects.counts)
        if self.pixelwise_masks or self.polygon_masks:
            shapes = read_shapes(file, objects, painted=self.pixelwise_masks)
            self._polygons, self._vertices, self._runs = shapes
        if self.ltrb:
            self._boxes.rows[:, 2:] += self._boxes.rows[:, :2]
        if self.ratio:
            self._boxes.rows /= np.repeat(np.tile(self._sizes, 2), self._boxes.counts, axis=0)
        if self.ratio and self.polygon_masks:
            self._vertices.rows /= np.repeat(self._sizes.astype("f"), self._vertices.counts, axis=0)

    @property
    def output_count(self) -> int:
        return 3 + 2 * self.polygon_masks + self.pixelwise_masks + self.image_ids

    @property
    def size(self) -> int:
        return len(self.paths)

    def describe(self, index: int) -> str:
        return self.paths[index]

    def item_path(self, index: int) -> str:
        return self.paths[index]

    def fingerprint(self) -> str:
        labels = self._labels.rows.tobytes() + self._labels.counts.tobytes()
        return hashlib.sha256(self.paths.fingerprint().encode() + labels).hexdigest()

    def run(self, ctx: Context) -> list[Sample]:
        role = Boxes("ltrb" if self.ltrb else "xywh", self.ratio, labelled=True)
        file = read_file(ctx, self.paths, ctx.index)
        self._size_check.run(ctx, file)
        outputs = [file, self._boxes.sample(ctx, role), self._labels.sample(ctx, LABELS)]
        if self.polygon_masks:
            outputs += self._polygons.sample(ctx), self._vertices.sample(ctx)
        if self.pixelwise_masks:
            outputs.append(self._mask(ctx))
        if self.image_ids:
            outputs.append(ctx.row(self._ids, ctx.index))
        return outputs

    def _mask(self, ctx: Context) -> Sample:
        width, height = ctx.values(ctx.row(self._sizes, ctx.index))
        mask = ctx.output((height, width, 1), I32, "HWC", index=3)
        parts = self._labels, self._polygons, self._vertices, self._runs
        ctx.python(_paint, mask, *(each.sample(ctx) for each in parts), outputs=0)
        return mask.marked(MASK)


def _paint(mask: Array, *tables: Array) -> None:
    from dalliance.pipeline.sources.readers.coco_masks import paint_mask  # numba is slow to import

    mask.fill(0)
    paint_mask(mask.ravel(), len(mask), *(each.ravel() for each in tables))


def _checked_ids(ids: list[Any]) -> Array:
    numbers = [whole_number(each) for each in ids]
    for each, number in zip(ids, numbers, strict=True):
        if number is None or abs(number) >= 2**31:
            raise ValueError(f"image_ids needs ids that are 32-bit integers, not {each!r}")
    return np.array(numbers, np.int32)[:, None]
