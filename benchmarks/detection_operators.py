"""The operators of detection and segmentation, on 224x224 pictures with eight objects each.

Where no library has an operator, its peer is the NumPy and OpenCV code that recipes use for it.
"""

from collections.abc import Callable
from typing import Any

import albumentations as A
import cv2
import numpy as np
import torch
from albumentations.core import bbox_utils
from torchvision import ops

from benchmarks.entrants import Start, ours, per_sample
from benchmarks.timing import OURS, Job
from dalliance import fn

SIDE, OBJECTS = 224, 8
COLORS = np.random.default_rng(0).integers(0, 256, (21, 3), np.uint8)  # as many as Pascal VOC has
_RANDOM = np.random.default_rng(1)


def _objects(count: int) -> tuple[Any, Any, Any]:
    """Return boxes, labels, and masks that are ellipses in the boxes."""
    rng = np.random.default_rng(0)
    radii = rng.integers(8, 50, (count, OBJECTS, 2))
    centres = rng.integers(radii, SIDE - radii)
    masks = np.zeros((count, OBJECTS, SIDE, SIDE), np.uint8)
    for at in np.ndindex(count, OBJECTS):
        cv2.ellipse(masks[at], centres[at].tolist(), radii[at].tolist(), 0, 0, 360, 1, -1)
    boxes = np.concatenate([centres - radii, centres + radii + 1], axis=2).astype(np.float32)
    return boxes, rng.integers(1, len(COLORS), (count, OBJECTS), np.int32), masks


def _letterbox(x: Any) -> Any:
    resized = cv2.resize(x, (320, 320))
    return cv2.copyMakeBorder(resized, 0, 0, 32, 32, cv2.BORDER_CONSTANT, value=(114,) * 3)


def _mosaic(x: Any, boxes: Any, labels: Any) -> Any:
    canvas, moved = np.full((2 * SIDE, 2 * SIDE, 3), 114, np.uint8), []
    row, column = _RANDOM.integers(SIDE // 2, 3 * SIDE // 2, 2).tolist()
    for top in row - SIDE, row:
        for left in column - SIDE, column:
            target = canvas[max(top, 0) : top + SIDE, max(left, 0) : left + SIDE]
            target[:] = x[max(-top, 0) :, max(-left, 0) :][: len(target), : target.shape[1]]
            moved.append(boxes + np.float32([left, top, left, top]))
    boxes = np.concatenate(moved).clip(0, 2 * SIDE)
    kept = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
    return (canvas, boxes[kept], np.concatenate([labels] * 4)[kept])[0]


def _varied_crop(x: Any, mask: Any) -> Any:
    for _ in range(11):
        top, left = _RANDOM.integers(0, SIDE - 160 + 1, 2).tolist()
        window = np.s_[top : top + 160, left : left + 160]
        counts = cv2.calcHist([mask[window]], [0], None, [255], [0, 255])
        if counts.max() < 0.75 * counts.sum():
            break
    return (x[window].copy(), mask[window].copy())[0]


def _paired_crop(low: Any, high: Any) -> Any:
    top, left = _RANDOM.integers(0, SIDE // 4 - 48 + 1, 2).tolist()
    part = high[4 * top : 4 * top + 192, 4 * left : 4 * left + 192].copy()
    return (low[top : top + 48, left : left + 48].copy(), part)[1]


def _copy_paste(x: Any, masks: Any, donor: Any, donor_masks: Any) -> Any:
    pasted = donor_masks[_RANDOM.random(OBJECTS) < 0.5]
    cover = pasted.max(axis=0, initial=0)
    rest = masks & (1 - cover)
    kept = np.array([cv2.boundingRect(mask) for mask in rest])[:, 2] > 0
    return (cv2.copyTo(donor, cover, x.copy()), np.concatenate([rest[kept], pasted]))[0]


def detection_jobs(images: Any, threads: int) -> list[Job]:
    boxes, labels, masks = _objects(len(images))
    classes = (masks * labels[..., None, None].astype(np.uint8)).max(axis=1)
    low, grey = images[:, ::4, ::4].copy(), images[..., 0].copy()
    donors = images[::-1].copy(), masks[::-1].copy()
    painted, table = COLORS[classes], np.zeros(1 << 24, np.uint8)
    table[COLORS @ [1, 1 << 8, 1 << 16]] = range(len(COLORS))

    def graph(function: Callable[..., Any], *batches: Any) -> Start:
        def source(batch: Any) -> Any:
            layout = {(SIDE, SIDE): "HW"}.get(batch.shape[1:])
            return fn.external_source(lambda: batch, layout=layout, no_copy=True)

        return ours(lambda: function(*map(source, batches)), threads, depth=1)

    def each(function: Callable[..., Any], *batches: Any) -> Start:
        return per_sample(function, threads, *batches)

    def marked(x: Any, *objects: Any, **options: Any) -> list[Any]:
        rows = objects[1], *map(fn.as_mask, objects[2:])
        return [x, *fn.as_boxes(objects[0], *rows, format="ltrb", relative=False, **options)]

    def turned(batch: Any) -> dict[str, Start]:
        rotate = cv2.ROTATE_90_COUNTERCLOCKWISE
        return {
            OURS: graph(fn.rot90, batch),
            "OpenCV": each(lambda x, out: cv2.rotate(x, rotate, out), batch, batch.copy()),
        }

    def looked_up(x: Any) -> Any:
        return table.take(cv2.cvtColor(x, cv2.COLOR_RGB2RGBA).view(np.uint32)[..., 0] & 0xFFFFFF)

    def filtered(x: Any, *objects: Any) -> Any:
        return fn.filter_boxes(marked(x, *objects, clip=False), min_area=9, min_visibility=0.1)[1:]

    def their_filter(x: Any) -> Any:
        kept = bbox_utils.filter_bboxes(x, {"height": SIDE, "width": SIDE}, 9, 0.1)
        return np.float32(kept * SIDE)

    crop = A.RandomCrop(160, 160)
    exact = {
        "rot90": turned(images),
        "rot90, one channel": turned(grey),
        "letterbox to 320x384": {
            OURS: graph(lambda x: fn.letterbox(x, size=(320, 384)), images),
            "OpenCV": each(_letterbox, images),
        },
        "colours to labels": {
            OURS: graph(lambda x: fn.colors_to_labels(x, colors=COLORS), painted),
            "OpenCV": each(looked_up, painted),
        },
        "boxes from masks": {
            OURS: graph(lambda x: fn.boxes_from_masks(x, format="xywh"), masks),
            "OpenCV": each(lambda x: np.float32(list(map(cv2.boundingRect, x))), masks),
        },
        "convert boxes": {
            OURS: graph(
                lambda x: fn.convert_boxes(
                    fn.as_boxes(x, format="ltrb", relative=False), format="cxcywh"
                ),
                boxes,
            ),
            "torchvision": each(
                lambda x: ops.box_convert(x, "xyxy", "cxcywh"), torch.tensor(boxes)
            ),
        },
        "filter boxes": {
            OURS: graph(filtered, images, boxes, labels),
            "Albumentations": each(their_filter, boxes / SIDE),
        },
    }
    drawn = {
        "random crop to 160": {
            OURS: graph(lambda x: fn.random_crop(x, size=160), images),
            "Albumentations": each(lambda x: crop(image=x)["image"].copy(), images),
        },
        "random crop, class share": {
            OURS: graph(
                lambda x, mask: fn.random_crop(
                    [x, fn.as_mask(mask)], size=160, max_class_share=0.75
                ),
                images,
                classes,
            ),
            "OpenCV": each(_varied_crop, images, classes),
        },
        "paired crop, 4x": {
            OURS: graph(lambda *pair: fn.paired_random_crop(pair, size=48)[::-1], low, images),
            "NumPy": each(_paired_crop, low, images),
        },
        "mosaic, with boxes": {
            OURS: graph(
                lambda *inputs: fn.mosaic(*[marked(*inputs)] * 4, size=2 * SIDE),
                images,
                boxes,
                labels,
            ),
            "NumPy": each(_mosaic, images, boxes, labels),
        },
        "copy and paste": {
            OURS: graph(
                lambda *inputs: fn.copy_paste(marked(*inputs[:4]), marked(*inputs[4:])),
                *(images, boxes, labels, masks),
                *(donors[0], boxes[::-1].copy(), labels[::-1].copy(), donors[1]),
            ),
            "OpenCV": each(_copy_paste, images, masks, *donors),
        },
    }
    return [Job(name, entrants, exact=name in exact) for name, entrants in (exact | drawn).items()]
