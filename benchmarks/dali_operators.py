"""DALI's detection, segmentation, displacement and filtering operators, and the recipe of SSD."""

import itertools
import json
import math
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from nvidia import dali
from PIL import Image, ImageDraw

from benchmarks.entrants import Start, nvidia, ours, per_sample
from benchmarks.graphs import FIRST_EPOCH, MEAN, STD
from benchmarks.timing import BATCH_SIZE, OURS, Job
from dalliance import fn, types

SSD = "SSD: decode a crop that keeps boxes, resize, colour twist, flip, normalise, encode boxes"
_SIDE = 224
_OBJECTS = 7  # COCO's mean


def _anchors() -> list[float]:
    """Return the 8,732 default boxes of SSD300 (Liu et al., 2016), as relative corners."""
    sizes = np.array([21, 45, 99, 153, 207, 261, 315]) / 300
    boxes = []
    for level, cells in enumerate((38, 19, 10, 5, 3, 1)):
        size, between = sizes[level], math.sqrt(sizes[level] * sizes[level + 1])
        roots = np.sqrt([2, 1 / 2, 3, 1 / 3] if level in (1, 2, 3) else [2, 1 / 2])
        shapes = [(size, size), (between, between), *((size * r, size / r) for r in roots)]
        centres = (np.arange(cells) + 0.5) / cells
        for (width, height), y, x in itertools.product(shapes, centres, centres):
            boxes.append([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
    return list(np.clip(boxes, 0, 1).ravel().tolist())


def _boxes(count: int) -> Any:
    """Return relative corners, of the shape (count, objects, 4)."""
    rng = np.random.default_rng(0)
    sizes = rng.uniform(0.05, 0.6, (count, _OBJECTS, 2))
    starts = rng.random(sizes.shape) * (1 - sizes)
    return np.concatenate([starts, starts + sizes], axis=2).astype(np.float32)


def _label_maps(boxes: Any) -> Any:
    masks = []
    for own in boxes:
        masks.append(Image.new("L", (_SIDE, _SIDE)))
        for label, box in enumerate(own * _SIDE):
            ImageDraw.Draw(masks[-1]).ellipse(box.tolist(), 1 + label % 4)
    return np.stack(masks)


def _write_annotations(files: Sequence[Path], path: Path) -> None:
    images, annotations = [], []
    listed = list(files) * 20  # so that epochs' ends are as rare as in training
    for number, (file, boxes) in enumerate(zip(listed, _boxes(len(listed)), strict=True)):
        with Image.open(file) as picture:
            width, height = picture.size
        name = str(file.resolve().relative_to(path.resolve().anchor))
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for label, (x, y, right, bottom) in enumerate((boxes * ([width, height] * 2)).tolist()):
            entry = {"id": len(annotations), "image_id": number, "category_id": 1 + label}
            annotations.append(entry | {"bbox": [x, y, right - x, bottom - y]})
    categories = [{"id": 1 + label, "name": str(label)} for label in range(_OBJECTS)]
    content = {"images": images, "categories": categories, "annotations": annotations}
    path.write_text(json.dumps(content), "utf-8")


def _ssd(fn: Any, annotations: Path, **decoding: Any) -> Any:
    source = {"file_root": annotations.resolve().anchor, "annotations_file": str(annotations)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* has the ids ")  # the files repeat on purpose
        data, boxes, labels = fn.readers.coco(**source, ratio=True, ltrb=True, random_shuffle=True)
    anchor, shape, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        aspect_ratio=[0.5, 2.0],
        scaling=[0.3, 1.0],
        thresholds=[0.0, 0.1, 0.3, 0.5, 0.7, 0.9],
        num_attempts=50,
        bbox_layout="xyXY",
    )
    x = fn.resize(fn.decoders.image_slice(data, anchor, shape, **decoding), size=[300, 300])
    ranges = {"brightness": (0.875, 1.125), "contrast": (0.5, 1.5), "saturation": (0.5, 1.5)}
    drawn = {name: fn.random.uniform(range=each) for name, each in ranges.items()}
    x = fn.color_twist(x, hue=fn.random.uniform(range=(-18, 18)), **drawn)
    mirror = fn.random.coin_flip()
    x = fn.crop_mirror_normalize(x, mean=MEAN, std=STD, mirror=mirror)
    boxes = fn.bb_flip(boxes, ltrb=True, horizontal=mirror)
    return x, *fn.box_encoder(boxes, labels, anchors=_anchors())


def ssd_jobs(files: Sequence[Path], threads: int, scratch: Path) -> list[Job]:
    """The annotations, which are random boxes, are written to the folder `scratch`."""
    _write_annotations(files, path := scratch / "ssd.json")
    entrants = {
        OURS: ours(lambda: _ssd(fn, path, **FIRST_EPOCH), threads),
        "DALI": nvidia(lambda: _ssd(dali.fn, path), threads, prefetch=True),
    }
    return [Job(SSD, entrants, batches_checked=4)]


def dali_operator_jobs(files: Sequence[Path], threads: int) -> list[Job]:
    """Where DALI has an operator on the GPU alone, OpenCV stands in if it can."""

    def both(graph: Callable[..., Any], *batches: Any) -> dict[str, Start]:
        def defined(fn: Any) -> Callable[[], Any]:
            def source(batch: Any) -> Any:
                layout = "HWC" if batch.ndim == 4 else None
                return fn.external_source(lambda: batch, layout=layout, no_copy=True)

            def outputs() -> Any:
                result = graph(fn, *map(source, batches))
                return tuple(result) if isinstance(result, list) else result

            return outputs

        return {
            OURS: ours(defined(fn), threads, depth=1),
            "DALI": nvidia(defined(dali.fn), threads, prefetch=False),
        }

    def morphology(name: str, side: int) -> dict[str, Start]:
        own = both(lambda fn, x: getattr(fn.experimental, name)(x, mask_size=side), pixels)[OURS]
        element, function = np.ones((side, side), np.uint8), getattr(cv2, name)
        outputs = np.zeros_like(pixels)
        peer = per_sample(lambda x, out: function(x, element, out), threads, pixels, outputs)
        return {OURS: own, "OpenCV": peer}

    def debayer(algorithm: str) -> dict[str, Start]:
        return both(lambda fn, x: fn.debayer(x, blue_position=[0, 0], algorithm=algorithm), sensor)

    def linear(module: Any) -> Any:
        return (types if module is fn else dali.types).INTERP_LINEAR

    def each(value: Any) -> Any:
        return np.stack([value] * BATCH_SIZE)

    chosen = itertools.islice(itertools.cycle(files), BATCH_SIZE)
    pixels = np.stack([Image.open(path).convert("RGB").resize((_SIDE, _SIDE)) for path in chosen])
    rows, columns = np.indices((_SIDE, _SIDE))
    sensor = np.ascontiguousarray(pixels[:, rows, columns, rows % 2 + columns % 2])
    boxes, labels = _boxes(BATCH_SIZE), each(np.arange(1, 1 + _OBJECTS, dtype=np.int32))
    masks, shapes = _label_maps(boxes), each(np.array([480, 640, 3]))
    polygons = each(np.array([(k, 27 * k, 27 * k + 27) for k in range(_OBJECTS)], np.int32))
    vertices = each(np.ones((27 * _OBJECTS, 2), np.float32))
    quarters = np.array([(0, 0), (0, 100), (120, 0), (120, 100)], np.int32)
    mosaic = {"in_anchors": quarters, "out_anchors": quarters, "output_size": [_SIDE, _SIDE]}
    mosaic["shapes"] = np.array([(120, 100), (120, 124), (104, 100), (104, 124)], np.int32)
    ids = (np.arange(4 * BATCH_SIZE, dtype=np.int32) * 7 % BATCH_SIZE).reshape(-1, 4)
    region = {"roi_start": [50, 60], "roi_shape": [30, 200], "in_shape": [480, 640]}
    matrix = np.array([[1.1, 0.1, -9], [0.05, 1.2, -20], [0.0003, 0.0005, 1]], np.float32)
    exact = {
        "box_encoder, 8,732 anchors": both(
            lambda fn, *x: fn.box_encoder(*x, anchors=_anchors()), boxes, labels
        ),
        "bbox_rotate": both(
            lambda fn, *x: fn.bbox_rotate(*x, angle=20.0, input_shape=[480, 640]), boxes, labels
        ),
        "select_masks": both(
            lambda fn, *x: fn.segmentation.select_masks(*x),
            labels[:, :3].copy(),
            polygons,
            vertices,
        ),
        "multi_paste, four regions": both(
            lambda fn, x, ids: fn.multi_paste(x, in_ids=ids, **mosaic), pixels, ids
        ),
        "grid_mask": both(lambda fn, x: fn.grid_mask(x, tile=40, angle=0.3), pixels),
        "laplacian, 3x3": both(lambda fn, x: fn.laplacian(x), pixels),
        "laplacian, 11x11": both(
            lambda fn, x: fn.laplacian(x, window_size=11, normalized_kernel=True), pixels
        ),
        "water": both(lambda fn, x: fn.water(x), pixels),
        "water, linear": both(lambda fn, x: fn.water(x, interp_type=linear(fn)), pixels),
        "sphere": both(lambda fn, x: fn.sphere(x), pixels),
        "warp_perspective": both(
            lambda fn, x: fn.experimental.warp_perspective(x, matrix=matrix), pixels
        ),
        "debayer, bilinear": debayer("bilinear_ocv"),
        "debayer, edge-aware": debayer("edgeaware_ocv"),
        "debayer, to grey": debayer("gray_ocv"),
        "dilate, 3x3": morphology("dilate", 3),
        "erode, 11x11": morphology("erode", 11),
    }
    alike = {
        "debayer, variable gradients": debayer("vng_ocv"),
        "jitter": {OURS: both(lambda fn, x: fn.jitter(x), pixels)[OURS]},
        "roi_random_crop": both(
            lambda fn, _: fn.roi_random_crop(crop_shape=[128, 128], **region), shapes
        ),
        "random_crop_generator": both(lambda fn, x: fn.random_crop_generator(x), shapes),
        "random_object_bbox": both(lambda fn, x: fn.segmentation.random_object_bbox(x), masks),
        "random_mask_pixel": both(
            lambda fn, x: fn.segmentation.random_mask_pixel(x, foreground=1), masks
        ),
    }
    return [
        Job(name, entrants, name in exact, batches_checked=1 if name in exact else 16)
        for name, entrants in (exact | alike).items()
    ]
