"""Compares boxes and masks with pycocotools', on random files."""

import json

import numpy as np
import pytest

from dalliance import fn
from tests.pipeline.sources.readers.coco_files import export, read
from tests.running import run

# Random polygons may be flat or lie outside their picture.
pytestmark = [pytest.mark.peers, pytest.mark.filterwarnings("ignore:.*an annotation of")]


def polygons(rng, width, height):
    """Return outlines that cross themselves and the edges, with vertices at and near ties."""
    parts = []
    for _ in range(rng.integers(1, 4)):
        points = rng.uniform(-0.3, 1.3, (rng.integers(3, 9), 2)) * (width, height)
        points = points.round(rng.choice([0, 1, 1, 2, 12])) + rng.choice([0, 0, 1e-9, -1e-9])
        parts.append(points.ravel().tolist())
    return parts


def compressed(rng, width, height):
    from pycocotools import mask

    pixels = (rng.random(width * height) < 10 ** rng.uniform(-3, 0)).cumsum() % 2
    encoding = mask.encode(pixels.astype(np.uint8).reshape(width, height).T)
    return encoding | {"counts": encoding["counts"].decode()}


def uncompressed(rng, width, height):
    ends = np.sort(rng.integers(0, width * height + 1, rng.integers(30)))
    return {"size": [height, width], "counts": np.diff([0, *ends, width * height]).tolist()}


@pytest.mark.parametrize("shapes", [[polygons], [compressed], [polygons, compressed, uncompressed]])
def test_boxes_labels_and_pixels_are_the_same(tmp_path, shapes):
    from pycocotools.coco import COCO

    rng = np.random.default_rng(0)
    images, annotations = [], []
    for number in rng.permutation(300).tolist():
        width, height = rng.integers(1, 200, 2).tolist()
        (tmp_path / f"{number}").write_text("no picture")
        images.append({"id": number, "file_name": f"{number}", "width": width, "height": height})
        for _ in range(rng.integers(4)):
            annotations.append({
                "id": len(annotations),
                "image_id": number,
                "category_id": int(rng.integers(1, 5)),
                "bbox": rng.uniform(1, 50, 4).tolist(),
                "segmentation": rng.choice(shapes)(rng, width, height),
                "keypoints": rng.integers(0, 3, 12).tolist(),
                "area": rng.uniform(0, 999),
                "iscrowd": int(rng.integers(2)),
            })  # fmt: skip
    rng.shuffle(annotations)
    categories = [{"id": number} for number in range(1, 5)]
    path = tmp_path / "instances.json"
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    asked = dict.fromkeys(
        ["pixelwise_masks", "instance_masks", "keypoints", "areas", "crowd_flags"], True
    )
    found = run(lambda: fn.readers.coco(annotations_file=path, **asked), batch_size=300)
    coco = COCO(path)
    assert len(found[0]) == len(coco.imgs)
    for number, (_, boxes, labels, stack, points, areas, crowds, mask) in enumerate(
        zip(*found, strict=True)
    ):
        entries, image = coco.imgToAnns[number], coco.imgs[number]
        assert labels.tolist() == [each["category_id"] for each in entries]
        assert boxes.tolist() == np.float32([each["bbox"] for each in entries]).tolist()
        assert points.reshape(-1, 12).tolist() == [each["keypoints"] for each in entries]
        assert areas.tolist() == np.float32([each["area"] for each in entries]).tolist()
        assert crowds.tolist() == [each["iscrowd"] for each in entries]
        assert stack.shape == (len(entries), image["height"], image["width"])
        for plane, each in zip(stack, entries, strict=True):
            np.testing.assert_array_equal(plane, coco.annToMask(each), strict=True)
        wanted = np.zeros((image["height"], image["width"]), np.int32)
        for each in entries:
            wanted = np.maximum(wanted, coco.annToMask(each) * each["category_id"])
        np.testing.assert_array_equal(mask[..., 0], wanted, strict=True)


def test_a_box_as_a_segmentation_and_the_box_of_a_segmentation(tmp_path):
    from pycocotools import mask

    rng = np.random.default_rng(0)
    for _ in range(20):
        box = rng.uniform(2, 20, 4).round(1).tolist()
        found = read(export(tmp_path, {"bbox": box, "segmentation": [box]}), pixelwise_masks=True)
        np.testing.assert_array_equal(
            found[3][0], mask.decode(mask.frPyObjects(np.array([box]), 20, 50))
        )
        runs = compressed(rng, 50, 20)
        if mask.area(runs):
            found = read(export(tmp_path, {"bbox": [], "segmentation": runs}))
            assert found[1][0].tolist() == [mask.toBbox(runs).tolist()]
