"""An ImageNet-style training recipe and its validation, each with a preview.

python samples/imagenet.py [FOLDER]
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from pictures import draw_pictures

from dalliance import fn, math, pipeline_def

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
SIZE = 224


@pipeline_def(batch_size=32, seed=7, last_batch="drop")
def train(root: Path, classes: int) -> Any:
    jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True)
    x = fn.resize(fn.decoders.image_random_crop(jpegs), size=(SIZE, SIZE))
    x = fn.flip(x, horizontal=fn.random.coin_flip())
    magnitude = math.min(9 + fn.epoch(), 15)  # grows over the first epochs
    x = fn.rand_augment(x, n=2, m=magnitude, fill_value=MEAN)
    x = fn.crop_mirror_normalize(x, mean=MEAN, std=STD)
    x = fn.random_erasing(x, probability=0.25, value="random")
    mixers = [
        lambda pair: fn.mixup(*pair, alpha=0.8, num_classes=classes),
        lambda pair: fn.cutmix(*pair, alpha=1.0, num_classes=classes),
    ]
    return fn.one_of([x, labels], mixers)


@pipeline_def(batch_size=32)
def validation(root: Path) -> Any:
    jpegs, labels = fn.readers.file(file_root=root)
    x = fn.resize(fn.decoders.image(jpegs), resize_shorter=256)
    return fn.crop_mirror_normalize(x, crop=(SIZE, SIZE), mean=MEAN, std=STD), labels


def run(root: Path, output: Path) -> None:
    classes = sum(folder.is_dir() for folder in root.iterdir()) or 1
    for name, pipe in ("train", train(root, classes)), ("validation", validation(root)):
        path = output / f"imagenet_{name}.png"
        pipe.preview(path)
        count = 0
        for images, _labels in pipe:  # one epoch; a model's step goes here
            count += len(images)
        print(f"{name}: {count} images in {len(pipe)} batches; wrote {path}")
        pipe.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--output", type=Path, default=Path(), help="the folder for the previews")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            run(options.folder or draw_pictures(temporary), options.output)
        except (OSError, ValueError) as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
