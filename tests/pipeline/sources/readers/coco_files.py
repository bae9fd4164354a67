"""Writes small COCO files for tests, and reads them."""

import json

from PIL import Image

from dalliance import fn
from tests.running import run


def rectangle(x, y, width, height):
    return [x, y, x + width, y, x + width, y + height, x, y + height]


def read(path, **arguments):
    return run(lambda: fn.readers.coco(annotations_file=path, **arguments), batch_size=9)


def listed(samples):
    return [each.tolist() for each in samples]


BOX = [10, 5, 20, 10]
PICTURE = {"id": 1, "file_name": "a.jpg", "width": 50, "height": 20}
OBJECT = {"id": 17, "image_id": 1, "category_id": 4, "bbox": BOX, "segmentation": [rectangle(*BOX)]}


def export(folder, annotation=(), picture=(), **sections):
    """Write a picture with one object, with some fields changed. `...` leaves a field out."""

    def changed(entry, changes):
        return {key: value for key, value in (entry | dict(changes)).items() if value is not ...}

    document = {
        "images": [changed(PICTURE, picture)],
        "annotations": [changed(OBJECT, annotation)],
        "categories": [{"id": 4, "name": "cat"}],
    }
    Image.new("RGB", (50, 20)).save(folder / "a.jpg")
    path = folder / "export.json"
    path.write_text(json.dumps(changed(document, sections)))
    return path
