"""Detection: YOLOv5's training recipe and its validation as pipelines, each with a preview.

python samples/detection.py [FOLDER]

FOLDER holds pictures in YOLO's layout, such as coco8/images/train. The amounts are those of
hyp.scratch-low.yaml.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from pictures import bounds, scene

from dalliance import fn, pipeline_def

SIZE, GREY = 640, 114


def augmented(root: Path) -> Any:
    """Give uint8 CHW pictures, their relative boxes around a centre, and the boxes' classes."""
    jpegs, boxes, labels = fn.readers.yolo(file_root=root, random_shuffle=True)
    # Unclipped boxes keep their whole size, so that the filter can tell how much of each shows.
    objects = fn.as_boxes(boxes, labels, format="cxcywh", relative=True, clip=False)
    sample = fn.resize([fn.decoders.image(jpegs), *objects], resize_longer=SIZE, antialias=False)
    sample = fn.mosaic(sample, size=2 * SIZE, fill_value=GREY)

    matrix = fn.transforms.translation(offset=(-SIZE, -SIZE))
    matrix = fn.transforms.scale(matrix, scale=fn.random.uniform(range=(0.5, 1.5)))
    centre = fn.random.uniform(range=(0.4 * SIZE, 0.6 * SIZE), shape=2)
    matrix = fn.transforms.translation(matrix, offset=centre)
    sample = fn.warp_affine(sample, matrix, inverse_map=False, size=SIZE, fill_value=GREY)
    sample = fn.filter_boxes(sample, min_size=2, min_visibility=0.1, max_aspect_ratio=100)

    gains = 1 + fn.random.uniform(range=(-1, 1), shape=3) * [0.015, 0.7, 0.4]
    sample = fn.adjust_hsv(sample, hue_gain=gains[0], saturation=gains[1], value=gains[2])
    return tuple(fn.crop_mirror_normalize(sample, mirror=fn.random.coin_flip(), dtype="uint8"))


train = pipeline_def(augmented, batch_size=16, seed=7)


@pipeline_def(batch_size=16)
def validation(root: Path) -> Any:
    jpegs, boxes, labels = fn.readers.yolo(file_root=root)
    sample = fn.letterbox([fn.decoders.image(jpegs), boxes, labels], size=SIZE, fill_value=GREY)
    return tuple(fn.crop_mirror_normalize(sample, dtype="uint8"))


def draw_yolo(folder: Path, count: int = 32) -> Path:
    """Write landscapes with a few shapes in each, and their label files."""
    rng = random.Random(0)
    for name in "images", "labels":
        (folder / name).mkdir()
    for number in range(count):
        picture, objects = scene(rng)
        picture.save(folder / "images" / f"{number:03}.jpg", quality=90)
        with open(folder / "labels" / f"{number:03}.txt", "w") as file:
            for label, points in objects:
                x, y, w, h = bounds([(x / picture.width, y / picture.height) for x, y in points])
                print(label, x + w / 2, y + h / 2, w, h, file=file)
    return folder / "images"


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--output", type=Path, default=Path(), help="the folder for the previews")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            root = options.folder or draw_yolo(Path(temporary))
            for name, pipe in ("train", train(root)), ("validation", validation(root)):
                pipe.preview(path := options.output / f"detection_{name}.png")
                counts = [shape[0] for _, boxes, _ in pipe for shape in boxes.shape()]  # an epoch
                print(f"{name}: {len(counts)} images with {sum(counts)} boxes; wrote {path}")
                pipe.close()
        except (OSError, ValueError) as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
