"""Pose: the top-down recipe of Simple Baselines as a Transform inside a Dataset. It needs PyTorch.

python samples/pose.py [FOLDER]

FOLDER holds the pictures and `annotations.json`, with COCO's 17 keypoints for each person.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pictures import bounds, landscape
from PIL import ImageDraw
from torch.utils.data import DataLoader, Dataset

from dalliance import DataNode, Transform, fn, math

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
HEIGHT, WIDTH = 256, 192
STRIDE, SIGMA = 4, 2  # the pixels in a cell of a heat map, and the cells in a peak's deviation
FLIP_PAIRS = [(left, left + 1) for left in range(1, 17, 2)]  # all but the nose


def heat_maps(points: DataNode) -> Any:
    """Give a Gaussian peak at each visible point, in the shape (points, height, width)."""
    x, y, visibility = (points[:, column, None, None] for column in range(3))
    across = np.arange(0.5, WIDTH // STRIDE, dtype=np.float32) - x / STRIDE
    down = np.arange(0.5, HEIGHT // STRIDE, dtype=np.float32)[:, None] - y / STRIDE
    return math.exp((across * across + down * down) / (-2 * SIGMA**2)) * (visibility > 0)


@Transform
def augment(jpeg: DataNode, box: DataNode, points: DataNode) -> Any:
    """Show one person's box with a margin, scaled, turned and mirrored at random."""
    scale = math.clamp(fn.random.normal(mean=1, stddev=0.3), 0.7, 1.3)
    angle = math.clamp(fn.random.normal(stddev=40), -80, 80) * fn.random.coin_flip(probability=0.6)
    shown = 1.25 * scale * math.max(box[2] / WIDTH, box[3] / HEIGHT)
    matrix = fn.transforms.translation(offset=-(box[:2] + box[2:] / 2))
    matrix = fn.transforms.rotation(fn.transforms.scale(matrix, scale=1 / shown), angle=angle)
    matrix = fn.transforms.translation(matrix, offset=(WIDTH / 2, HEIGHT / 2))

    points = fn.as_keypoints(points, relative=False, flip_pairs=FLIP_PAIRS)
    sample = [fn.decoders.image(jpeg), points]
    sample = fn.warp_affine(sample, matrix, inverse_map=False, size=(HEIGHT, WIDTH), fill_value=0)
    mirror = fn.random.coin_flip()
    image, points = fn.crop_mirror_normalize(sample, mean=MEAN, std=STD, mirror=mirror)
    return image, {"keypoints": points, "heat_maps": heat_maps(points)}


class People(Dataset[Any]):
    def __init__(self, root: Path):
        document = json.loads((root / "annotations.json").read_bytes())
        self.paths = {image["id"]: root / image["file_name"] for image in document["images"]}
        self.people = [each for each in document["annotations"] if any(each["keypoints"])]

    def __len__(self) -> int:
        return len(self.people)

    def __getitem__(self, index: int) -> Any:
        person = self.people[index]
        box, points = np.float32(person["bbox"]), np.float32(person["keypoints"]).reshape(17, 3)
        return augment(self.paths[person["image_id"]].read_bytes(), box, points)


def draw_people(folder: Path, count: int = 16) -> Path:
    """Write landscapes with a figure of dots in each: its left side is red, and its right blue."""
    rng = random.Random(0)
    # How far out and down the eyes, ears, shoulders, elbows, wrists, hips, knees and ankles lie.
    joints = (7, -88), (18, -82), (24, -58), (38, -30), (44, 0), (15, 5), (19, 48), (21, 90)
    figure = [(0, -76), *((side * x, y) for x, y in joints for side in (1, -1))]
    images, annotations = [], []
    for number in range(count):
        picture = landscape(rng)
        left, top = picture.width * rng.uniform(0.2, 0.8), picture.height / 2
        points = [(left + x + rng.uniform(-1, 1), top + y) for x, y in figure]
        for (x, y), colour in zip(points, ["white", *["red", "blue"] * 8], strict=True):
            ImageDraw.Draw(picture).ellipse((x - 5, y - 5, x + 5, y + 5), colour)
        picture.save(folder / f"{number:03}.jpg", quality=90)
        images.append({"id": number, "file_name": f"{number:03}.jpg"})
        keypoints = [value for x, y in points for value in (x, y, 2)]
        annotations.append({"image_id": number, "bbox": bounds(points), "keypoints": keypoints})
    document = {"images": images, "annotations": annotations}
    (folder / "annotations.json").write_text(json.dumps(document))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            people = People(options.folder or draw_people(Path(temporary)))
            for images, targets in DataLoader(people, 8, shuffle=True, num_workers=options.workers):
                maps, visible = targets["heat_maps"], targets["keypoints"][..., 2] > 0
                shapes = f"images {tuple(images.shape)}, heat maps {tuple(maps.shape)}"
                print(f"{shapes}; {visible.sum()} of {visible.numel()} keypoints are in view")
        except (OSError, ValueError) as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
