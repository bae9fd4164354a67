"""Augment a folder of photos, write a before-and-after sheet, and print the speed.

python samples/augment_images.py [FOLDER]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from pictures import draw_pictures
from PIL import Image, ImageDraw, ImageOps
from tqdm import tqdm

from dalliance import Pipeline, fn, pipeline_def

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
SIZE, MARGIN, CAPTION = 224, 8, 20  # pixels
MOST_SECONDS = 10  # a camera's photos take far longer than ImageNet's


@pipeline_def(batch_size=64, seed=7, on_error="skip")
def train(root: Path) -> tuple[Any, Any]:
    jpegs, labels = fn.readers.file(file_root=root, random_shuffle=True)
    x = fn.resize(fn.decoders.image_random_crop(jpegs), size=(SIZE, SIZE))
    x = fn.noise.gaussian(x, stddev=fn.random.uniform(range=(0, 20), name="stddev"))
    x = fn.dropout(x, dropout_prob=0.1)
    mirror = fn.random.coin_flip(name="mirror")
    return fn.crop_mirror_normalize(x, mean=MEAN, std=STD, mirror=mirror), labels


def contact_sheet(pipe: Pipeline, columns: int = 5) -> Image.Image:
    """Draw some samples of the next batch, each below its original."""
    images, labels = pipe.run()
    columns = min(columns, len(images))
    width, height = SIZE + MARGIN, SIZE + CAPTION + MARGIN
    sheet = Image.new("RGB", (columns * width + MARGIN, 2 * height), "white")
    draw = ImageDraw.Draw(sheet)
    for at in range(columns):
        source = Path(images.sources[at])
        drawn = pipe.replay(images.epoch, images.positions[at]).parameters
        before = fn.decoders.image(source.read_bytes())
        after = (images.at(at).transpose(1, 2, 0) * STD + MEAN).round().clip(0, 255)
        captions = [
            f"before: {source.name[:18]}, label {labels.at(at)[0]}",
            f"after: noise {drawn['stddev']:.1f}{', mirrored' if drawn['mirror'] else ''}",
        ]
        for row, (pixels, caption) in enumerate(zip([before, after], captions, strict=True)):
            tile = ImageOps.pad(Image.fromarray(np.uint8(pixels)), (SIZE, SIZE), color="#eeeeee")
            left, top = MARGIN + at * width, row * height
            sheet.paste(tile, (left, top + CAPTION))
            draw.text((left, top + 3), caption, "black", font_size=13)
    return sheet


def images_per_second(pipe: Pipeline, batches: int) -> float:
    for _ in range(3):  # these were computed ahead of time
        pipe.run()
    start, count = time.perf_counter(), 0
    for _ in tqdm(range(batches), "augmenting", unit="batch", leave=False, disable=None):
        count += len(pipe.run()[0])
        if time.perf_counter() - start > MOST_SECONDS:
            break
    return count / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--output", type=Path, default=Path("contact_sheet.jpg"))
    parser.add_argument("--batches", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            pipe = train(options.folder or draw_pictures(temporary))
            contact_sheet(pipe).save(options.output, quality=85)
            speed = images_per_second(pipe, options.batches)
        except (OSError, RuntimeError, ValueError) as error:
            sys.exit(f"error: {error}")
        pipe.close()
    print(f"{speed:,.0f} images per second on {pipe.num_threads} threads; wrote {options.output}")


if __name__ == "__main__":
    main()
