"""COCO files as labelling tools and Windows write them. A warning that no test expects fails it."""

import json
import shutil

import numpy as np
import pytest

from dalliance import fn
from tests.pipeline.sources.readers.coco_files import (
    BOX,
    OBJECT,
    PICTURE,
    export,
    listed,
    read,
    rectangle,
)
from tests.running import make

pytestmark = pytest.mark.filterwarnings("error")

NAMED = r"export\.json: an annotation of a\.jpg \(id 17, annotations\[0\]\) "
FLAT = rectangle(*BOX)
POINTS = [[10, 5], [30, 5], [30, 15], [10, 15]]
COUNTS = [205, *[10, 10] * 19, 10, 405]
RUNS = {"size": [20, 50], "counts": COUNTS}
TEXT = "]6::" + "0" * 37 + "[<"
MASK = np.zeros((20, 50, 1), np.int32)
MASK[5:15, 10:30] = 1


def told(message, path, **arguments):
    """Read a file that must give this one warning, at the user's line."""
    with pytest.warns(UserWarning, match=message) as caught:
        outputs = read(path, **arguments)
    assert [each.filename.endswith("coco_files.py") for each in caught] == [True]
    return outputs


def assert_the_object(outputs):
    assert (listed(outputs[1]), listed(outputs[2])) == ([[BOX]], [[1]])
    np.testing.assert_array_equal(outputs[3], [MASK])


@pytest.mark.parametrize(
    "change",
    [
        {"bbox": [10, 5, "20.0000", "10.0000"]},
        {"bbox": [BOX]},
        {"image_id": "1"},
        {"image_id": 1.0, "category_id": " 4.0"},
        {"id": ..., "area": float("nan"), "iscrowd": None},
        *({"iscrowd": each} for each in ["0", "False", "", False, 0.0]),
        *({"attributes": each} for each in [{"rotation": 0.0}, {"rotation": "a"}, ["x"], "x"]),
        {"segmentation": FLAT},
        {"segmentation": [[str(number) for number in FLAT]]},
        {"segmentation": POINTS},
        {"segmentation": [POINTS]},
        {"segmentation": [[[point] for point in POINTS]]},
        {"segmentation": [{"x": x, "y": y} for x, y in POINTS]},
        {"segmentation": [BOX]},
        {"segmentation": BOX},
        {"segmentation": [[], [1, 1, 9, 9], None, FLAT]},
        {"segmentation": RUNS},
        {"segmentation": [RUNS]},
        {"segmentation": [RUNS, rectangle(10, 5, 4, 4)]},
        {"segmentation": {"size": ["20", 50.0], "counts": [float(each) for each in COUNTS]}},
        {"segmentation": RUNS | {"counts": TEXT}},
        {"segmentation": RUNS | {"counts": str(TEXT.encode())}},
    ],
    ids=lambda change: f"{change}"[:60],
)
def test_a_loose_annotation_is_read_as_it_is_meant(tmp_path, change):
    assert_the_object(read(export(tmp_path, change), pixelwise_masks=True, include_iscrowd=False))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [30, 15, -20, -10]}, "has a bbox of negative width or height"),
        ({"bbox": [10, 15, 20, -10]}, "has a bbox of negative width or height"),
        *(
            ({"bbox": blank}, "has an empty bbox")
            for blank in [[], None, ..., [[]], [0] * 4, [-1] * 4, [None] * 4, [float("nan")] * 4]
        ),
        ({"bbox": [], "segmentation": RUNS}, "has an empty bbox"),
        *(
            ({"segmentation": blank}, "has no segmentation")
            for blank in [[], [[]], None, ..., {}, "", [[12, 7]], [[20, 10, 25, 10]]]
        ),
        ({"segmentation": [[10, 5, 30, 15]]}, "has a segmentation of two points"),
        ({"segmentation": [[30, 5], [10, 15]]}, "has a segmentation of two points"),
        ({"segmentation": RUNS | {"counts": COUNTS[:-1]}}, "has run lengths that end before"),
        ({"attributes": {"occluded": False, "rotation": 30.0}}, "has a rotation"),
    ],
    ids=lambda each: f"{each}"[:50],
)
def test_a_doubtful_annotation_is_read_with_a_warning(tmp_path, change, message):
    assert_the_object(told(NAMED + message, export(tmp_path, change), pixelwise_masks=True))


@pytest.mark.parametrize("outline", [FLAT, POINTS, [BOX]])
def test_loose_outlines_are_polygons_too(tmp_path, outline):
    *_, polygons, vertices = read(export(tmp_path, {"segmentation": outline}), polygon_masks=True)
    assert (listed(polygons), listed(vertices)) == ([[[0, 0, 4]]], [POINTS])


def test_the_bounds_of_runs_that_span_columns(tmp_path):
    path = export(tmp_path, {"bbox": [], "segmentation": RUNS | {"counts": [38, 4, 958]}})
    assert listed(told("has an empty bbox", path)[1]) == [[[1, 0, 2, 20]]]


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"segmentation": [[0.2, 0.25, 0.6, 0.25, 0.6, 0.75]]}, {}, "next to none"),
        ({"segmentation": [rectangle(60, 5, 20, 10)]}, {}, "next to none"),
        ({"segmentation": [[10, 5, 20, 5, 30, 5]]}, {}, "next to none"),
        ({"segmentation": RUNS | {"counts": [1000]}}, {}, "next to none"),
        ({"segmentation": RUNS | {"counts": ""}}, {}, "next to none"),
        ({"segmentation": RUNS}, {"polygon_masks": True}, "has no polygons"),
        ({"bbox": [0.2, 0.25, 0.4, 0.5]}, {}, "within 0 to 1"),
        ({"bbox": [30, 5, 45, 15]}, {}, "would fit as left, top, right, bottom"),
        ({"bbox": [60, 5, 20, 10]}, {}, "lies outside its picture"),
        ({"bbox": [10, 5, 0, 10]}, {}, "is left out.*size_threshold=0"),
    ],
)
def test_what_cannot_be_mended_is_told(tmp_path, change, arguments, message):
    told(f"{NAMED}.*{message}", export(tmp_path, change), **arguments or {"pixelwise_masks": True})


def test_what_the_user_leaves_out_is_not_told(tmp_path):
    assert listed(read(export(tmp_path), size_threshold=11)[1]) == [[]]
    for crowd in 1, "1", True, "true":
        path = export(tmp_path, {"iscrowd": crowd, "bbox": "faulty"})
        assert listed(read(path, include_iscrowd=False)[1]) == [[]]


def test_a_box_may_reach_over_the_edge(tmp_path):
    assert listed(read(export(tmp_path, {"bbox": [40, -5, 20, 10]}))[1]) == [[[40, -5, 20, 10]]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [], "segmentation": []}, r"\(id 17, annotations\[0\]\) is left out: it has no"),
        ({"image_id": 2}, r"\(id 17, annotations\[0\]\) is left out, as no picture has the id 2"),
        ({"image_id": None}, "no picture has the id None"),
    ],
)
def test_annotations_that_are_left_out_are_counted_in_one_warning(tmp_path, change, message):
    path = export(tmp_path, annotations=[OBJECT | change] * 300 + [OBJECT])
    assert_the_object(told(rf"{message}.*\(299 more like it\)", path, pixelwise_masks=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [*BOX, 45]}, r"four numbers.*\[10, 5, 20, 10, 45\]"),
        ({"bbox": "1234"}, "four numbers"),
        ({"bbox": [[10, 5], [30, 15]]}, "four numbers"),
        ({"bbox": dict(zip("1234", BOX, strict=True))}, "four numbers"),
        ({"bbox": [10, 5, "20,5", 10]}, "must be numbers"),
        ({"bbox": [10, 5, None, 10]}, "must be numbers"),
        ({"bbox": [10, 5, 10**400, 10]}, "must be numbers"),
        ({"bbox": ..., "segmentation": ..., "caption": "a cat"}, "not of captions"),
        ({"category_id": ...}, "None is not among the categories"),
        ({"category_id": 4.5}, "4.5 is not among the categories"),
        ({"iscrowd": "maybe"}, "0 or 1, not 'maybe'"),
        ({"segmentation": "mask.png"}, "x, y pairs"),
        ({"segmentation": [FLAT, 7]}, "x, y pairs"),
        ({"segmentation": [[[1, 2, 3], [4, 5, 6]]]}, "x, y pairs"),
        ({"segmentation": [[*FLAT[:-1], None]]}, "must be numbers"),
        *(
            ({"segmentation": RUNS | {"counts": counts}}, "damaged")
            for counts in [TEXT[:-1], "é", "o" * 9 + "0", None, [1.5], [2**70]]
        ),
    ],
    ids=lambda each: f"{each}"[:50],
)
def test_a_faulty_annotation_is_named(tmp_path, change, message):
    with pytest.raises(ValueError, match=f"{NAMED}is faulty: .*{message}"):
        read(export(tmp_path, change), pixelwise_masks=True, include_iscrowd=False)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"annotations": [OBJECT] * 300 + [None]}, r"annotations\[300\] is not in COCO's format"),
        ({"annotations": [OBJECT | {"image_id": [1]}]}, r"annotations\[0\] .*image_id"),
        ({"images": [PICTURE, {"id": 2}]}, r"file_name.*images\[1\]"),
        ({"images": [PICTURE | {"id": None}]}, r"images\[0\]\.id"),
        ({"images": [PICTURE, PICTURE | {"file_name": "b.jpg"}]}, r"the id 1, a\.jpg.* b\.jpg"),
        ({"images": [PICTURE, PICTURE | {"id": 1.0, "width": 9}]}, "two pictures have the id"),
        ({"categories": ...}, "list them, or give avoid_class_remapping=True"),
    ],
)
def test_a_faulty_section_is_named(tmp_path, sections, message):
    with pytest.raises(ValueError, match=rf"export\.json.*{message}"):
        read(export(tmp_path, **sections))


@pytest.mark.parametrize(
    "change",
    [
        {"id": "1", "width": "50", "height": "20.0"},
        {"id": 1.0, "width": 50.0},
        *({"width": unknown} for unknown in [..., None, 0, -1, "", float("nan")]),
    ],
)
def test_loose_ids_and_sizes_of_pictures(tmp_path, change):
    path = export(tmp_path, {"segmentation": RUNS}, change)
    _, boxes, _, masks, ids = read(path, ratio=True, pixelwise_masks=True, image_ids=True)
    np.testing.assert_allclose(boxes, [[[0.2, 0.25, 0.4, 0.5]]])
    np.testing.assert_array_equal(masks, [MASK])
    assert listed(ids) == [[1]]


@pytest.mark.parametrize(
    ("ids", "order"),
    [(["10", "9", "09"], [2, 0, 1]), (["10", 9, "x"], [1, 0, 2]), ([2**70, 2.5, -1], [2, 1, 0])],
)
def test_each_id_keeps_its_annotations(tmp_path, ids, order):
    images = [PICTURE | {"id": each, "file_name": f"{at}.jpg"} for at, each in enumerate(ids)]
    annotations = [
        OBJECT | {"image_id": each, "bbox": [at, 0, 9, 9]} for at, each in enumerate(ids)
    ]
    path = export(tmp_path, images=images, annotations=annotations)
    for image in images:
        shutil.copy(tmp_path / "a.jpg", tmp_path / image["file_name"])
    assert [each[0, 0] for each in read(path)[1]] == order


def test_a_picture_that_is_listed_twice_is_read_once(tmp_path):
    path = export(tmp_path, images=[PICTURE, PICTURE])
    assert listed(told(r"a\.jpg \(id 1\) is listed again", path)[1]) == [[BOX]]


@pytest.mark.parametrize("images", [None, ["a.jpg"]])
def test_a_picture_with_two_ids_is_read_for_each(tmp_path, images):
    path = export(tmp_path, images=[PICTURE, PICTURE | {"id": 2}])
    assert listed(told(r"a\.jpg has the ids 1 and 2", path, images=images)[1]) == [[BOX], []]


@pytest.mark.parametrize("images", [None, ["images\\a.jpg"]])
@pytest.mark.parametrize("on_disk", ["images/a.jpg", "images\\a.jpg"])
def test_windows_separators(tmp_path, on_disk, images):
    path = export(tmp_path, picture={"file_name": "images\\a.jpg"})
    (tmp_path / "images").mkdir()
    moved = (tmp_path / "a.jpg").rename(tmp_path / on_disk)
    assert read(path, images=images)[0][0].tobytes() == moved.read_bytes()


def test_category_zero(tmp_path):
    categories = [{"id": 0, "name": "animals"}, {"id": 4, "name": "cat"}]
    unused = export(tmp_path, categories=categories)  # as Roboflow lists a project's name
    assert listed(read(unused, avoid_class_remapping=True)[2]) == [[4]]
    path = export(tmp_path, {"category_id": 0}, categories=categories)
    assert_the_object(read(path, pixelwise_masks=True))
    outputs = told(NAMED + "has the category_id 0", path, avoid_class_remapping=True)
    assert listed(outputs[2]) == [[0]]


@pytest.mark.parametrize("categories", [..., None, [{"id": "4"}], [{"id": "x"}, {"id": 4.0}]])
def test_category_ids_as_labels(tmp_path, categories):
    path = export(tmp_path, categories=categories)
    assert listed(read(path, avoid_class_remapping=True)[2]) == [[4]]


@pytest.mark.parametrize("category", ["cat", 4.5, 2**31, 10**400])
def test_category_ids_that_are_no_labels(tmp_path, category):
    path = export(tmp_path, {"category_id": category}, categories=[{"id": category}])
    assert listed(read(path)[2]) == [[1]]
    with pytest.raises(ValueError, match=f"{NAMED}.*is no 32-bit integer"):
        read(path, avoid_class_remapping=True)


def test_two_categories_with_one_id(tmp_path):
    path = export(tmp_path, categories=[{"id": 4, "name": "cat"}, {"id": 4, "name": "dog"}])
    told("the category id 4 stands for both 'cat' and 'dog'", path)


def resaved(folder, encoding):
    path = export(folder, picture={"file_name": "é.jpg"})
    (folder / "a.jpg").rename(folder / "é.jpg")
    text = json.dumps(json.loads(path.read_text()), indent="\t", ensure_ascii=False)
    path.write_text(text + "\n", encoding, newline="\r\n")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_as_windows_saves_it(tmp_path, encoding):
    assert_the_object(read(resaved(tmp_path, encoding), pixelwise_masks=True))


def test_a_code_page_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"export\.json is not UTF-8.*save it as UTF-8"):
        read(resaved(tmp_path, "cp1252"))


def test_a_usual_file_takes_the_fast_paths(tmp_path, monkeypatch):
    from dalliance.pipeline.sources.readers import coco_json

    path = export(tmp_path, annotations=[OBJECT, OBJECT | {"segmentation": RUNS}])
    path.write_text(path.read_text(), "utf-8-sig")
    monkeypatch.setattr(coco_json, "json", None)
    monkeypatch.setattr(coco_json.Annotations, "_parsed", None)
    np.testing.assert_array_equal(read(path, pixelwise_masks=True)[3], [MASK])


def test_vertices_are_not_rounded_to_float32(tmp_path):
    """On the grid of fifths, 10.4999999 lies before its pixel's middle, and 10.5 behind it."""
    path = export(tmp_path, {"segmentation": [rectangle(10.4999999, 5, 20, 10)]})
    assert_the_object(read(path, pixelwise_masks=True))


def resumable(folder, checkpoint=None):
    ids = ["10", "9", "c", "b"]
    images = [PICTURE | {"id": each, "file_name": f"{each}.jpg"} for each in ids]
    annotations = [OBJECT | {"image_id": ids[at % 3], "category_id": at % 2} for at in range(7)]
    categories = [{"id": 1}, {"id": 0}]
    path = export(folder, images=images, annotations=annotations, categories=categories)
    for image in images:
        shutil.copy(folder / "a.jpg", folder / image["file_name"])

    def graph():
        return fn.readers.coco(annotations_file=path, ltrb=True, pixelwise_masks=True)

    return make(graph, batch_size=2, checkpoint=checkpoint)


# Golden: as the first release wrote it after one batch.
CHECKPOINT = {
    "format": "dalliance-checkpoint",
    "version": 1,
    "epoch": 0,
    "position": 2,
    "seed": 1,
    "order_seed": None,
    "size": 4,
    "data": "20bd69ded033",
    "weights": None,
    "operators": {"readers.coco#0": "def6b02a547e", "the outputs": "87fe763d4586"},
}


def test_a_checkpoint_of_the_first_release_opens(tmp_path):
    labels = resumable(tmp_path, json.dumps(CHECKPOINT)).run()[2]
    assert listed([labels.at(0), labels.at(1)]) == [[], [2, 1]]
