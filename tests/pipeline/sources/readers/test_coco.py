import copy
import json

import numpy as np
import pytest
from PIL import Image

from dalliance import fn
from tests.pipeline.sources.readers.coco_files import listed, read, rectangle
from tests.running import make, run

# DOCUMENT has such annotations. test_coco_exports.py tests the warnings.
pytestmark = pytest.mark.filterwarnings("ignore:.*an annotation.*(is left out|has no polygons)")


def entry(image, category, bbox, outline=None, **more):
    outline = outline or [rectangle(*bbox)]
    return {
        "image_id": image,
        "category_id": category,
        "bbox": bbox,
        "segmentation": outline,
    } | more


DOCUMENT = {
    "images": [
        {"id": number, "file_name": name, "width": 12, "height": 8}
        for number, name in [(9, "a.png"), (3, "b.png"), (5, "ç d.png")]
    ],
    "categories": [{"id": 90}, {"id": 7}, {"id": 30}],
    "annotations": [
        entry(9, 7, [3, 3, 5, 4], [rectangle(3, 3, 5, 4), rectangle(10, -1, 9, 3)]),
        entry(3, 7, [1, 1, 0.05, 4]),
        entry(9, 90, [1, 1, 5, 4]),
        entry(3, 30, [1, 1, 2, 3], {"size": [8, 12], "counts": [9, 3, 5, 3, 76]}, iscrowd=1),
        entry(77, 30, [1, 1, 2, 3]),
    ],
}


def write(folder, document=DOCUMENT, encoding="utf-8"):
    for image in DOCUMENT["images"]:
        Image.new("L", (12, 8), image["id"]).save(folder / image["file_name"])
    path = folder / "instances.json"
    path.write_text(json.dumps(document, ensure_ascii=False), encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_pictures_come_by_id_with_their_boxes_and_labels(tmp_path, encoding):
    files, boxes, labels, ids = read(write(tmp_path, encoding=encoding), image_ids=True)
    assert listed(ids) == [[3], [5], [9]]
    assert files[1].tobytes() == (tmp_path / "ç d.png").read_bytes()
    assert listed(boxes) == [[[1, 1, 2, 3]], [], [[3, 3, 5, 4], [1, 1, 5, 4]]]
    assert listed(labels) == [[3], [], [2, 1]]
    assert (boxes[1].shape, boxes[1].dtype, labels[1].dtype) == ((0, 4), np.float32, np.int32)


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ({"skip_empty": True}, [[3], [2, 1]]),
        ({"avoid_class_remapping": True}, [[30], [], [7, 90]]),
        ({"include_iscrowd": False, "skip_empty": True}, [[2, 1]]),
        ({"size_threshold": 0}, [[2, 3], [], [2, 1]]),
        ({"images": ["a.png", "b.png", "a.png"]}, [[2, 1], [3], [2, 1]]),
    ],
)
def test_choosing_objects_and_pictures(tmp_path, arguments, wanted):
    assert listed(read(write(tmp_path), **arguments)[2]) == wanted


def test_relative_corners_and_polygons(tmp_path):
    _, boxes, _, polygons, vertices = read(write(tmp_path), ratio=True, ltrb=True, polygon_masks=1)
    np.testing.assert_allclose(boxes[2] * (12, 8, 12, 8), [[3, 3, 8, 7], [1, 1, 6, 5]], rtol=1e-6)
    assert listed(polygons) == [[], [], [[0, 0, 4], [0, 4, 8], [1, 8, 12]]]
    np.testing.assert_allclose((vertices[2][8:] * (12, 8)).ravel(), rectangle(1, 1, 5, 4), 1e-6)


@pytest.mark.parametrize("counts", [[9, 3, 5, 3, 76], "9350W2"])
def test_masks_hold_the_highest_label(tmp_path, counts):
    document = copy.deepcopy(DOCUMENT)
    document["annotations"][3]["segmentation"]["counts"] = counts
    wanted = np.zeros((3, 8, 12, 1), np.int32)
    wanted[0, 1:4, 1:3] = 3
    wanted[2, 1:5, 1:6] = 1
    wanted[2, 3:7, 3:8] = wanted[2, :2, 10:] = 2
    found = read(write(tmp_path, document), pixelwise_masks=True, ratio=True)[3]
    np.testing.assert_array_equal(found, wanted, strict=True)


def test_the_outputs_are_marked_and_are_the_users_to_change(tmp_path):
    def graph():
        files, *marks = fn.readers.coco(annotations_file=write(tmp_path), pixelwise_masks=True)
        sample = fn.crop([fn.decoders.image(files), *marks], crop=(8, 6), crop_pos_x=1)
        return *fn.resize(sample, size=(16, 12))[1:], marks[0]

    pipe = make(graph, batch_size=3)
    for _ in range(2):
        boxes, labels, masks, unmoved = pipe.run()
        assert (boxes.at(2).tolist(), labels.at(2).tolist()) == ([[0, 6, 4, 8]], [2])
        assert np.unique(masks.at(2)).tolist() == [0, 2]
        unmoved.at(2)[:] = 0


def test_a_test_set_has_no_annotations(tmp_path):
    assert listed(read(write(tmp_path, {"images": DOCUMENT["images"]}))[1]) == [[], [], []]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [1, 2, 3]}, "four numbers"),
        ({"bbox": [1, 2, 3, float("nan")]}, "must be numbers"),
        ({"category_id": 8}, "8 is not among the categories"),
        ({"segmentation": [[1, 2, 3]]}, "x, y pairs"),
        ({"segmentation": [[1, 2, 3, 1e30, 5, 6]]}, "must be numbers"),
        ({"segmentation": {"size": [8, 12], "counts": [90, 7]}}, "do not fit"),
        ({"segmentation": {"size": [8, 12], "counts": [9, -3]}}, "do not fit"),
        ({"segmentation": {"size": [12, 8], "counts": [9, 3]}}, "do not fit"),
        ({"segmentation": {"size": [8, 12], "counts": "9 3"}}, "damaged"),
        ({"segmentation": {"counts": [9]}}, "'size' is missing"),
    ],
)
def test_a_faulty_annotation_is_named_with_its_picture(tmp_path, change, message):
    document = DOCUMENT | {"annotations": [entry(9, 7, [1, 1, 2, 2]) | change]}
    with pytest.raises(ValueError, match=rf"instances.json: an annotation of a.png.*{message}"):
        read(write(tmp_path, document), pixelwise_masks=True)


@pytest.mark.parametrize(
    ("document", "arguments", "message"),
    [
        ([], {}, "not in COCO's format"),
        ({"images": []}, {}, "lists no pictures"),
        ({"images": [{"id": 1, "file_name": "z.png"}]}, {"ratio": True}, "width and height"),
        ({"images": [{"id": "x", "file_name": "a.png"}]}, {"image_ids": True}, "32-bit"),
        (DOCUMENT | {"annotations": [entry("a", 7, [1, 1, 2, 2])]}, {}, "has the id 'a'"),
        (DOCUMENT, {"images": ["z.png"]}, "z.png"),
        (DOCUMENT, {"pixelwise_masks": True, "polygon_masks": True}, "not both"),
    ],
)
def test_other_mistakes_are_named(tmp_path, document, arguments, message):
    with pytest.raises(ValueError, match=message):
        read(write(tmp_path, document), **arguments)


def test_a_cut_off_file_is_named(tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps(DOCUMENT)[:99])
    with pytest.raises(ValueError, match=r"cut\.json is not valid JSON"):
        read(tmp_path / "cut.json")


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore:.*an annotation of")
@pytest.mark.parametrize(
    "arguments",
    [
        {"pixelwise_masks": True, "image_ids": True, "ltrb": True},
        {"pixelwise_masks": True, "avoid_class_remapping": True, "include_iscrowd": False},
        {"polygon_masks": True, "ratio": True, "ltrb": True},
    ],
)
def test_dali_reads_the_same_and_paints_the_same_pixels(tmp_path, arguments):
    from nvidia import dali

    rng = np.random.default_rng(0)
    images, annotations = [], []
    for number in range(60):
        width, height = rng.integers(20, 150, 2).tolist()
        (tmp_path / f"{number}").write_text(f"file {number}")
        images.append({"id": number, "file_name": f"{number}", "width": width, "height": height})
        # Where two categories reach the last pixel, DALI gives its final run the wrong one.
        categories = [90, 7, 30] if max(width, height) > 96 else [7]
        for category in rng.choice(categories, rng.integers(4)).tolist():
            points = rng.uniform(-8, 95, 2 * rng.integers(3, 9)).round(rng.integers(3))
            points = points.astype(np.float32)  # as DALI rounds them, unlike pycocotools
            annotations.append(
                entry(number, category, abs(points[:4]).tolist(), [points.tolist()], iscrowd=0)
            )
    images.append(DOCUMENT["images"][0] | {"id": 60})
    annotations.append(
        entry(60, 7, [1, 1, 2, 3], {"size": [8, 12], "counts": "5a09B3U1N"}, iscrowd=1)
    )
    path = write(tmp_path, DOCUMENT | {"images": images, "annotations": annotations})
    given = {"annotations_file": str(path), "file_root": str(tmp_path)} | arguments
    with dali.Pipeline(len(images), 1, None) as pipe:
        pipe.set_outputs(*dali.fn.readers.coco(**given))
    found = run(lambda: fn.readers.coco(**given), batch_size=len(images))
    for samples, batch in zip(found, pipe.run(), strict=True):
        for at, sample in enumerate(samples):
            np.testing.assert_allclose(sample, batch.at(at), atol=1e-6, strict=True)
