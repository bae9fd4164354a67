"""The samples' detection and segmentation recipes, from files, against OpenCV and Albumentations.

The pictures get made-up boxes and masks.
"""

import collections
import importlib
import random
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import albumentations as A
import cv2
import numpy as np
import simplejpeg
import torch
from PIL import Image, ImageDraw

from benchmarks.entrants import data_loader, ours
from benchmarks.timing import OURS, Job
from dalliance import fn

_OBJECTS = 7  # COCO's mean for a picture
_GREY = (114, 114, 114)


def _sample(name: str) -> Any:
    """Import a sample script, which imports its neighbours by their bare names."""
    with mock.patch.object(sys, "path", [str(Path(__file__).parents[1] / "samples"), *sys.path]):
        return importlib.import_module(name)


def _annotate(files: Sequence[Path], root: Path) -> list[tuple[Path, Path, Any]]:
    """Write a YOLO folder with masks, and return each picture, its mask and its label rows."""
    rng, items = np.random.default_rng(0), []
    for name in "images", "labels", "masks":
        (root / name).mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(files):
        picture, png = root / "images" / f"{number:05}.jpg", root / "masks" / f"{number:05}.png"
        picture.write_bytes(file.read_bytes())
        sizes = rng.uniform(0.1, 0.7, (_OBJECTS, 2))
        centres = rng.uniform(sizes / 2, 1 - sizes / 2)
        rows = np.column_stack([rng.integers(1, 80, _OBJECTS), centres, sizes])
        np.savetxt(root / "labels" / f"{number:05}.txt", rows, "%g")
        with Image.open(file) as opened:
            mask = Image.new("L", opened.size)
        for label, centre, size in zip(rows[:, 0], centres, sizes, strict=True):
            corners = np.array([centre - size / 2, centre + size / 2]) * mask.size
            ImageDraw.Draw(mask).ellipse(corners.ravel().tolist(), int(label))
        mask.save(png)
        items.append((picture, png, rows))
    return items


def _opencv_yolo(size: int) -> Callable[[Any], Any]:
    """As in Ultralytics, a mosaic decodes one picture, and takes three recent ones from memory."""
    recent: collections.deque[Any] = collections.deque(maxlen=64)
    levels = np.arange(256)

    def mosaic() -> tuple[Any, Any]:
        canvas, rows = np.full((2 * size, 2 * size, 3), _GREY[0], np.uint8), []
        x, y = np.random.randint(size // 2, 3 * size // 2, 2)
        for quadrant, (image, labels) in enumerate([recent[-1], *random.choices(recent, k=3)]):
            height, width = image.shape[:2]
            left, top = x - width * (quadrant % 2 == 0), y - height * (quadrant < 2)
            part = image[max(-top, 0) : 2 * size - top, max(-left, 0) : 2 * size - left]
            canvas[max(top, 0) : top + height, max(left, 0) : left + width] = part
            centres, halves = labels[:, 1:3], labels[:, 3:] / 2
            corners = np.stack([centres - halves, centres + halves], 1) * (width, height)
            rows.append((corners + np.array([left, top])).clip(0, 2 * size))
        return canvas, np.concatenate(rows)

    def load(item: Any) -> Any:
        image = simplejpeg.decode_jpeg(item[0].read_bytes())
        factor = size / max(image.shape[:2])
        recent.append((cv2.resize(image, None, fx=factor, fy=factor), item[2]))
        canvas, corners = mosaic()
        scale = random.uniform(0.5, 1.5)
        shift = size * (np.random.uniform(0.4, 0.6, 2) - scale)
        matrix = np.column_stack([np.eye(2) * scale, shift])
        image = cv2.warpAffine(canvas, matrix, (size, size), borderValue=_GREY)
        whole = corners * scale + shift
        boxes = whole.clip(0, size)
        sides, areas = boxes[:, 1] - boxes[:, 0], (whole[:, 1] - whole[:, 0]).prod(1)
        shortest, longest = sides.min(1), sides.max(1)
        boxes = boxes[(shortest > 2) & (sides.prod(1) > 0.1 * areas) & (longest < 100 * shortest)]
        table = levels[:, None] * (1 + np.random.uniform(-1, 1, 3) * (0.015, 0.7, 0.4))
        table[:, 0] %= 180
        hsv = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)
        hsv = cv2.LUT(hsv, table.clip(0, 255).astype(np.uint8)[None])
        image = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
        if random.random() < 0.5:
            image, boxes[..., 0] = cv2.flip(image, 1), size - boxes[:, ::-1, 0]
        planes = np.empty((3, size, size), np.uint8)
        cv2.split(image, list(planes))
        return torch.from_numpy(planes)

    return load


def _albumentations_mmseg(size: int) -> Callable[[Any], Any]:
    """Albumentations cannot limit a class's share of a crop, so OpenCV counts the classes."""
    resize = A.Compose([A.SmallestMaxSize(list(range(size // 2, 2 * size)))])
    rest = A.Compose([
        A.HorizontalFlip(),
        A.RandomBrightnessContrast(32 / 255, 0.5, p=0.75),
        A.HueSaturationValue(18, 30, 0, p=0.75),
        A.Normalize(),
        A.PadIfNeeded(size, size, position="top_left", fill_mask=255),
        A.ToTensorV2(),
    ])  # fmt: skip

    def load(item: Any) -> Any:
        image = simplejpeg.decode_jpeg(item[0].read_bytes())
        both = resize(image=image, mask=cv2.imread(str(item[1]), cv2.IMREAD_GRAYSCALE))
        for _ in range(11):
            top, left = (random.randint(0, max(side - size, 0)) for side in both["mask"].shape)
            window = {name: x[top : top + size, left : left + size] for name, x in both.items()}
            counts = cv2.calcHist([window["mask"]], [0], None, [255], [0, 255])
            if counts.max() < 0.75 * counts.sum():
                break
        return rest(**window)["image"]

    return load


def task_jobs(files: Sequence[Path], threads: int, scratch: Path) -> list[Job]:
    detection, segmentation = _sample("detection"), _sample("semantic_segmentation")
    items = _annotate(files, scratch)

    def segmented() -> Any:
        # The list is repeated, so that epochs' ends are as rare as in training.
        jpegs, pngs = (fn.readers.file(files=[x[at] for x in items] * 20)[0] for at in (0, 1))
        return segmentation.augment(jpegs, pngs)

    entrants = {
        "detection: YOLOv5's mosaic, warp, HSV gains and flip": {
            OURS: ours(lambda: detection.augmented(scratch / "images"), threads),
            "OpenCV": data_loader(_opencv_yolo(detection.SIZE), items, threads),
        },
        "segmentation: mmseg's resize, crop, flip, colours and normalise": {
            OURS: ours(segmented, threads),
            "Albumentations": data_loader(_albumentations_mmseg(segmentation.SIZE), items, threads),
        },
    }
    return [Job(name, each, batches_checked=2) for name, each in entrants.items()]
