"""Classification: timm's DeiT recipe and its validation as pipelines, each with a preview.

python samples/imagenet.py [FOLDER]

The recipe is `--aa rand-m9-mstd0.5-inc1 --reprob 0.25 --mixup 0.8 --cutmix 1 --smoothing 0.1
--repeated-aug --train-interpolation bicubic`.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from pictures import draw_pictures

from dalliance import DataNode, classes_of, fn, math, pipeline_def, types

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
SIZE, CUBIC = 224, types.INTERP_CUBIC


def rand_augment_round(x: DataNode) -> Any:
    """timm skips half of its rounds, draws each magnitude, and has three operations of its own."""
    level = math.clamp(fn.random.normal(mean=9, stddev=0.5), 0, 10)
    options: dict[str, Any] = {"num_magnitude_bins": 11, "interp_type": CUBIC, "fill_value": MEAN}
    operations = [
        None,
        lambda x: fn.rand_augment(x, 1, level, excluded=["identity", "posterize"], **options),
        lambda x: fn.posterize(x, 4 - math.floor(0.4 * level)),
        lambda x: fn.cast(x + (x < 128) * math.floor(11 * level), types.UINT8),  # SolarizeAdd
        fn.invert,
    ]
    return fn.one_of(x, operations, weights=[15, 12, 1, 1, 1])


@pipeline_def(batch_size=32, seed=7, last_batch="drop", repeats=3)
def train(root: Path, classes: int) -> Any:
    jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True)
    x = fn.resize(fn.decoders.image_random_crop(jpegs), size=SIZE, interp_type=CUBIC)
    x = fn.flip(x, horizontal=fn.random.coin_flip())
    x = rand_augment_round(rand_augment_round(x))
    x = fn.crop_mirror_normalize(x, mean=MEAN, std=STD)
    x = fn.random_erasing(x, probability=0.25, scale=(0.02, 1 / 3), value="random")
    return fn.mixup_cutmix(
        x, labels, mixup_alpha=0.8, cutmix_alpha=1.0, label_smoothing=0.1, num_classes=classes
    )


@pipeline_def(batch_size=32)
def validation(root: Path) -> Any:
    jpegs, labels = fn.readers.file(file_root=root)
    x = fn.resize(fn.decoders.image(jpegs), resize_shorter=256, interp_type=CUBIC)
    return fn.crop_mirror_normalize(x, crop=SIZE, mean=MEAN, std=STD), labels


def run(root: Path, output: Path) -> None:
    classes = max(len(classes_of(validation(root)).names), 2)  # smoothing needs several
    for name, pipe in ("train", train(root, classes)), ("validation", validation(root)):
        path = output / f"imagenet_{name}.png"
        pipe.preview(path)
        count = 0
        for images, _labels in pipe:  # one epoch; a model's step goes here
            count += len(images)
        print(f"{name}: {count} images in {len(pipe)} batches; wrote {path}")
        pipe.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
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
