"""The reader of detection and segmentation data sets in COCO's format."""

import hashlib
import os
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.expr import I32, U8
from dalliance.pipeline.operators.arguments import PathArg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import LABELS, MASK, Boxes, Instances, Keypoints, Role
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.coco_annotations import (
    LEAST_SIDE,
    Objects,
    Ragged,
    are_crowds,
    read_areas,
    read_labels,
    read_objects,
)
from dalliance.pipeline.sources.readers.coco_file import CocoFile
from dalliance.pipeline.sources.readers.coco_json import whole_number
from dalliance.pipeline.sources.readers.coco_keypoints import read_flip_pairs, read_keypoints
from dalliance.pipeline.sources.readers.coco_pictures import SizeCheck
from dalliance.pipeline.sources.readers.coco_shapes import read_shapes
from dalliance.pipeline.sources.readers.file_access import Paths
from dalliance.pipeline.sources.readers.stored import WholeFileReader
from dalliance.pipeline.sources.storage.urls import Url, parent


class CocoReader(WholeFileReader, kind="readers.coco"):
    """Read pictures with their annotations in COCO's format, in the order of their ids.

    The outputs are each file's bytes, its float32 boxes of shape (count, 4) and their int32 labels.
    Those that are asked for follow in this order: instance masks, keypoints, areas, crowd flags,
    the polygons and vertices or the mask, and the image's id. All but the polygons, vertices and id
    are marked, so that geometric operators move them with the image. An annotation that is left
    out, mended or doubtful gets a warning, as does a picture whose size is not the one that was
    annotated.

    Args:
        annotations_file: The JSON file.
        file_root: What the file names are relative to; by default the JSON file's folder.
        ltrb: Boxes are left, top, right, bottom, and not left, top, width, height.
        ratio: Boxes, keypoints and vertices are relative, from 0 to 1, and not in pixels.
        instance_masks: Give a uint8 stack of shape (count, height, width), with 1 on each object.
        keypoints: Give float32 keypoints of shape (count, points, 3). A flip swaps those that the
            categories name left and right.
        areas: Give each object's annotated area in pixels, as float32. Operators never rescale it.
        crowd_flags: Give each object's `iscrowd`, as int32.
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
    instance_masks: bool = False
    keypoints: bool = False
    areas: bool = False
    crowd_flags: bool = False

    free_arguments = frozenset(["images"])
    result_form = ResultForm("tuple")

    def validate(self) -> None:
        super().validate()
        painted = self.pixelwise_masks or self.instance_masks
        if painted and self.polygon_masks:
            name = "pixelwise_masks" if self.pixelwise_masks else "instance_masks"
            raise ValueError(f"give {name} or polygon_masks, not both")
        root = parent(self.annotations_file) if self.file_root is None else self.file_root
        if root and not isinstance(root, Url) and not os.path.isdir(root):
            raise FileNotFoundError(f"there is no folder at {root}")
        file = CocoFile(self.annotations_file, root, self.storage_options)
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
        self.paths = Paths(
            (file.names[picture] for picture in pictures), root, self.storage_options
        )
        self._size_check = SizeCheck(file.path, self.paths, file.sizes[pictures])
        if self.ratio or painted:
            self._sizes = file.sizes[pictures]
            for at in np.flatnonzero(self._sizes[:, 0] == 0):
                self._sizes[at] = file.size(pictures[at])
        if self.image_ids:
            self._ids = _checked_ids([file.pictures[picture].id for picture in pictures])
        labels = read_labels(file, objects.annotations, remap=not self.avoid_class_remapping)
        self._labels = Ragged(labels, objects.counts)
        self._boxes = Ragged(objects.boxes.astype(np.float32), objects.counts)
        self._rows = self._further_rows(file, objects)
        if painted or self.polygon_masks:
            shapes = read_shapes(file, objects, painted=painted)
            self._polygons, self._vertices, self._runs = shapes
        if self.ltrb:
            self._boxes.rows[:, 2:] += self._boxes.rows[:, :2]
        if self.ratio:
            self._boxes.rows /= np.repeat(np.tile(self._sizes, 2), self._boxes.counts, axis=0)
        if self.ratio and self.polygon_masks:
            self._vertices.rows /= np.repeat(self._sizes.astype("f"), self._vertices.counts, axis=0)

    def _further_rows(self, file: CocoFile, objects: Objects) -> list[tuple[Ragged, Role]]:
        """Read those of the keypoints, areas and crowd flags that are asked for."""
        found: list[tuple[Array, Role]] = []
        if self.keypoints:
            points = read_keypoints(file, objects.annotations)
            if self.ratio:
                points[..., :2] /= self._sizes[objects.samples, None]
            found.append((points, Keypoints(self.ratio, read_flip_pairs(file), per_box=True)))
        if self.areas:
            found.append((read_areas(file, objects), LABELS))
        if self.crowd_flags:
            found.append((are_crowds(file, objects.annotations).astype(I32), LABELS))
        return [(Ragged(rows, objects.counts), role) for rows, role in found]

    @property
    def output_count(self) -> int:
        masks = self.instance_masks + 2 * self.polygon_masks + self.pixelwise_masks
        return 3 + len(self._rows) + masks + self.image_ids

    def fingerprint(self) -> str:
        labels = self._labels.rows.tobytes() + self._labels.counts.tobytes()
        return hashlib.sha256(self.paths.fingerprint().encode() + labels).hexdigest()

    def run(self, ctx: Context) -> list[Sample]:
        role = Boxes(
            "ltrb" if self.ltrb else "xywh",
            self.ratio,
            labelled=True,
            masked=self.instance_masks,
            has_keypoints=self.keypoints,
            further_labels=self.areas + self.crowd_flags,
        )
        file = self.read(ctx, ctx.index)
        self._size_check.run(ctx, file)
        outputs = [file, self._boxes.sample(ctx, role), self._labels.sample(ctx, LABELS)]
        if self.instance_masks:
            outputs.append(self._mask(ctx, len(outputs), is_stack=True))
        outputs += [rows.sample(ctx, each) for rows, each in self._rows]
        if self.polygon_masks:
            outputs += self._polygons.sample(ctx), self._vertices.sample(ctx)
        if self.pixelwise_masks:
            outputs.append(self._mask(ctx, len(outputs), is_stack=False))
        if self.image_ids:
            outputs.append(ctx.row(self._ids, ctx.index))
        return outputs

    def _mask(self, ctx: Context, index: int, *, is_stack: bool) -> Sample:
        width, height = ctx.values(ctx.row(self._sizes, ctx.index))
        parts = self._labels, self._polygons, self._vertices, self._runs
        tables = [each.sample(ctx) for each in parts]
        if is_stack:
            mask = ctx.output((tables[0].size, height, width), U8, "CHW", index).marked(Instances())
        else:
            mask = ctx.output((height, width, 1), I32, "HWC", index).marked(MASK)
        ctx.python(_paint, mask, is_stack, *tables, outputs=0)
        return mask


def _paint(mask: Array, is_stack: bool, labels: Array, *tables: Array) -> None:
    from dalliance.pipeline.sources.readers.coco_masks import paint_mask  # numba is slow to import

    mask.fill(0)
    height, width = mask.shape[1:] if is_stack else mask.shape[:2]
    step, labels = (height * width, np.ones_like(labels)) if is_stack else (0, labels.copy())
    paint_mask(mask.ravel(), height, width, step, labels, *(each.ravel() for each in tables))


def _checked_ids(ids: list[Any]) -> Array:
    numbers = [whole_number(each) for each in ids]
    for each, number in zip(ids, numbers, strict=True):
        if number is None or abs(number) >= 2**31:
            raise ValueError(f"image_ids needs ids that are 32-bit integers, not {each!r}")
    return np.array(numbers, np.int32)[:, None]
