"""Segmentation: mmsegmentation's recipe as a Transform inside a Dataset. It needs PyTorch.

python samples/semantic_segmentation.py [FOLDER]

FOLDER holds images/NAME.jpg and annotations/NAME.png. The amounts are those for ADE20K.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from pictures import scene
from PIL import Image, ImageDraw
from torch.utils.data import DataLoader, Dataset

from dalliance import DataNode, Transform, fn, math

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
SIZE = 512
IGNORE = 255  # the label of padding, which the loss leaves out


def sometimes(low: float, high: float, otherwise: float) -> Any:
    """Give an amount from a range for half of the samples."""
    return math.where(fn.random.coin_flip(), fn.random.uniform(range=(low, high)), otherwise)


def photometric_distortion(x: DataNode) -> Any:
    """The contrast changes either before the saturation and the hue, or after them."""
    contrast, is_early = sometimes(0.5, 1.5, 1), fn.random.coin_flip()
    x = fn.brightness(x, brightness_shift=sometimes(-32, 32, 0) / 255)
    x = fn.brightness(x, brightness=math.where(is_early, contrast, 1))
    x = fn.adjust_hsv(x, saturation=sometimes(0.5, 1.5, 1), hue=sometimes(-36, 36, 0))
    return fn.brightness(x, brightness=math.where(is_early, 1, contrast))


@Transform
def augment(jpeg: DataNode, png: DataNode) -> Any:
    sample = [fn.decoders.image(jpeg), fn.decoders.mask(png, fill_value=IGNORE)]
    side = fn.random.uniform(range=(0.5 * SIZE, 2 * SIZE))
    sample = fn.resize(sample, resize_shorter=side, max_size=4 * side, antialias=False)
    # A small picture is padded last, so that the colours of its padding do not change.
    window = math.min(sample[0].shape()[:2], SIZE)
    sample = fn.random_crop(sample, size=window, max_class_share=0.75, ignore_index=IGNORE)
    image, mask = fn.flip(sample, horizontal=fn.random.coin_flip())
    image = fn.crop_mirror_normalize(photometric_distortion(image), mean=MEAN, std=STD)
    image, mask = fn.pad([image, mask], shape=SIZE, axis_names="HW")
    return image, mask[:, :, 0]


class Scenes(Dataset[Any]):
    def __init__(self, root: Path):
        self.root, self.pictures = root, sorted((root / "images").glob("*.jpg"))
        if not self.pictures:
            raise FileNotFoundError(f"{root / 'images'} has no .jpg files")

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, index: int) -> Any:
        picture = self.pictures[index]
        mask = self.root / "annotations" / f"{picture.stem}.png"
        return augment(picture.read_bytes(), mask.read_bytes())


def draw_scenes(folder: Path, count: int = 16) -> Path:
    """Write landscapes with a few shapes in each, and masks in which the landscape is class 0."""
    rng = random.Random(0)
    for name in "images", "annotations":
        (folder / name).mkdir()
    for number in range(count):
        picture, objects = scene(rng)
        mask = Image.new("L", picture.size)
        for label, points in objects:
            ImageDraw.Draw(mask).polygon(points, label + 1)
        picture.save(folder / "images" / f"{number:03}.jpg", quality=90)
        mask.save(folder / "annotations" / f"{number:03}.png")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            scenes = Scenes(options.folder or draw_scenes(Path(temporary)))
            for images, masks in DataLoader(scenes, 8, shuffle=True, num_workers=options.workers):
                shapes = f"images {tuple(images.shape)}, masks {tuple(masks.shape)}"
                print(f"{shapes} with the labels {masks.unique().tolist()}")
        except (OSError, ValueError) as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
