"""Show what each image operator does to one picture.

python samples/gallery.py [PICTURE]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pictures import draw_pictures
from PIL import Image, ImageDraw, ImageOps

from dalliance import fn, pipeline_def, types

WIDTH, HEIGHT, CAPTION, MARGIN, COLUMNS = 160, 120, 18, 6, 6  # pixels, but for the last

EXHIBITS: dict[str, Callable[[Any], Any]] = {
    "(input)": lambda x: x,
    "noise.gaussian": lambda x: fn.noise.gaussian(x, stddev=30),
    "noise.salt_and_pepper": lambda x: fn.noise.salt_and_pepper(x, prob=0.1),
    "noise.shot": lambda x: fn.noise.shot(x, factor=12),
    "noise.speckle": lambda x: fn.noise.speckle(x, stddev=0.2, per_channel=False),
    "dropout": lambda x: fn.dropout(x, 0.2),
    "coarse_dropout": lambda x: fn.coarse_dropout(x, num_holes=(6, 8)),
    "random_erasing": lambda x: fn.random_erasing(x, probability=1, scale=(0.1, 0.2), value=128),
    "random_resized_crop": lambda x: fn.random_resized_crop(
        x, size=(HEIGHT, WIDTH), random_area=(0.3, 0.4)
    ),
    "crop": lambda x: fn.crop(x, crop=(80, 80)),
    "flip": lambda x: fn.flip(x, vertical=1),
    "resize, nearest": lambda x: fn.resize(
        fn.resize(x, resize_x=20), resize_x=WIDTH, interp_type=types.INTERP_NN
    ),
    "rotate": lambda x: fn.rotate(x, angle=20, keep_size=True, fill_value=0),
    "warp_affine": lambda x: fn.warp_affine(
        x, fn.transforms.shear(angles=(20, 0), center=(WIDTH / 2, HEIGHT / 2)), fill_value=0
    ),
    "paste": lambda x: fn.paste(x, ratio=1.6, paste_x=0.2, fill_value=128),
    "gaussian_blur": lambda x: fn.gaussian_blur(x, sigma=3),
    "sharpness": lambda x: fn.sharpness(x, factor=6),
    "brightness_contrast": lambda x: fn.brightness_contrast(x, brightness=1.2, contrast=1.6),
    "hsv": lambda x: fn.hsv(x, hue=120),
    "color_twist": lambda x: fn.color_twist(x, hue=-30, saturation=0.5),
    "color_jitter": lambda x: fn.color_jitter(x, brightness=0.4, saturation=0.6, hue=0.3),
    "grayscale": lambda x: fn.grayscale(x, num_output_channels=3),
    "gamma": lambda x: fn.gamma(x, gamma=2.2),
    "solarize": lambda x: fn.solarize(x, threshold=160),
    "posterize": lambda x: fn.posterize(x, bits=2),
    "invert": fn.invert,
    "equalize": fn.equalize,
    "autocontrast": fn.autocontrast,
    "rand_augment": lambda x: fn.rand_augment(x, n=3, m=20),
    "trivial_augment": fn.trivial_augment,
}


@pipeline_def(batch_size=1, seed=3)
def exhibits(picture: Path) -> list[Any]:
    x = fn.decoders.image(fn.readers.file(files=[picture])[0])
    x = fn.crop(fn.resize(x, size=(HEIGHT, WIDTH), mode="not_smaller"), crop=(HEIGHT, WIDTH))
    return [exhibit(x) for exhibit in EXHIBITS.values()]


def gallery(picture: Path) -> Image.Image:
    width, height = WIDTH + MARGIN, HEIGHT + CAPTION + MARGIN
    rows = -(-len(EXHIBITS) // COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * width + MARGIN, rows * height), "white")
    for place, (name, batch) in enumerate(zip(EXHIBITS, exhibits(picture).run(), strict=True)):
        left, top = MARGIN + place % COLUMNS * width, place // COLUMNS * height
        tile = ImageOps.pad(Image.fromarray(batch.at(0)), (WIDTH, HEIGHT), color="#eeeeee")
        sheet.paste(tile, (left, top + CAPTION))
        ImageDraw.Draw(sheet).text((left, top + 2), name, "black", font_size=12)
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("picture", nargs="?", type=Path, help="by default, one that it draws")
    parser.add_argument("--output", type=Path, default=Path("gallery.jpg"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        picture = options.picture or draw_pictures(temporary, 1) / "triangle" / "000.jpg"
        gallery(picture).save(options.output, quality=88)
    print(f"wrote {options.output}")


if __name__ == "__main__":
    main()
