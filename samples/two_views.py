"""Self-supervision: BYOL's two random views of each photo as a pipeline, with a preview.

python samples/two_views.py [FOLDER]
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from pictures import draw_pictures

from dalliance import DataNode, fn, pipeline_def, types

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


def view(image: DataNode, blur: float, solarize: float) -> Any:
    """Each call writes new operators, and so makes draws of its own."""
    x = fn.random_resized_crop(image, size=224, interp_type=types.INTERP_CUBIC)
    if fn.random.coin_flip(probability=0.8):
        x = fn.color_jitter(x, brightness=0.4, contrast=0.4, saturation=0.2, hue=0.1)
    if fn.random.coin_flip(probability=0.2):
        x = fn.grayscale(x)
    if fn.random.coin_flip(probability=blur):
        x = fn.gaussian_blur(x, window_size=23, sigma=fn.random.uniform(range=(0.1, 2.0)))
    if solarize and fn.random.coin_flip(probability=solarize):
        x = fn.solarize(x)
    return fn.crop_mirror_normalize(x, mean=MEAN, std=STD, mirror=fn.random.coin_flip())


@pipeline_def(batch_size=32, seed=7, enable_conditionals=True)
def two_views(root: Path) -> tuple[Any, Any]:
    jpegs, _ = fn.readers.file(file_root=root, random_shuffle=True)
    image = fn.decoders.image(jpegs)  # decoded once, for both views
    return view(image, blur=1.0, solarize=0.0), view(image, blur=0.1, solarize=0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--output", type=Path, default=Path("two_views.png"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            pipe = two_views(options.folder or draw_pictures(temporary))
            pipe.preview(options.output)
            pairs = sum(len(first) for first, _second in pipe)
        except (OSError, ValueError) as error:
            sys.exit(f"error: {error}")
        pipe.close()
    print(f"{pairs} pairs of views; wrote {options.output}")


if __name__ == "__main__":
    main()
