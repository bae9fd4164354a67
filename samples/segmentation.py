"""Augment pictures together with their masks and boxes, and write a preview of every stage.

python samples/segmentation.py [FOLDER]

FOLDER holds the pictures and `annotations.json`, in COCO's format.
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from pictures import SHAPES, bounds, scene

from dalliance import fn, pipeline_def

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
IGNORE = 255  # the label of padding, which the loss leaves out


@pipeline_def(batch_size=8, seed=7)
def train(annotations: Path, root: Path) -> tuple[Any, ...]:
    jpegs, boxes, labels, mask = fn.readers.coco(
        annotations_file=annotations,
        file_root=root,
        ltrb=True,
        pixelwise_masks=True,
        random_shuffle=True,
    )
    sample = [fn.decoders.image(jpegs), fn.as_mask(mask, fill_value=IGNORE), boxes, labels]
    sample = fn.rotate(sample, angle=fn.random.uniform(range=(-25, 25)), fill_value=MEAN)
    sample = fn.random_resized_crop(sample, size=(256, 256), random_area=(0.3, 0.9))
    sample = fn.flip(sample, horizontal=fn.random.coin_flip())
    sample = fn.color_twist(sample, brightness=fn.random.uniform(range=(0.6, 1.3)))
    return tuple(fn.crop_mirror_normalize(sample, mean=MEAN, std=STD))


def draw_coco(folder: Path, count: int = 16) -> Path:
    """Write landscapes with a few shapes in each, and their annotations."""
    rng = random.Random(0)
    images, annotations = [], []
    for number in range(count):
        picture, objects = scene(rng)
        width, height = picture.size
        for label, points in objects:
            annotations.append({
                "image_id": number,
                "category_id": label + 1,
                "bbox": bounds(points),
                "segmentation": [[value for point in points for value in point]],
            })  # fmt: skip
        name = f"{number:03}.jpg"
        picture.save(folder / name, quality=90)
        images.append({"id": number, "file_name": name, "width": width, "height": height})
    categories = [{"id": number, "name": name} for number, name in enumerate(SHAPES, 1)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "annotations.json").write_text(json.dumps(document))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, pictures that it draws")
    parser.add_argument("--annotations", type=Path, help="by default, FOLDER/annotations.json")
    parser.add_argument("--output", type=Path, default=Path("segmentation.png"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            root = options.folder or draw_coco(Path(temporary))
            pipe = train(options.annotations or root / "annotations.json", root)
            pipe.preview(options.output, rows=4)
            images, masks, boxes, labels = pipe.run()
        except (OSError, RuntimeError, ValueError) as error:
            sys.exit(f"error: {error}")
        pipe.close()
    print(f"images {images.as_array().shape}, masks {masks.as_array().shape}")
    for at in range(len(images)):
        name, corners = Path(images.sources[at]).name, boxes.at(at).round().astype(int)
        print(f"{name}: labels {labels.at(at).tolist()}, boxes {corners.tolist()}")
    print(f"wrote {options.output}")


if __name__ == "__main__":
    main()
