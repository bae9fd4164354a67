import io
import os
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from dalliance import fn
from tests.running import make, run
from tests.systems import spelled

BOX, TRIANGLE = "3 0.5 0.25 0.2 0.1", "0 0.1 0.2 0.5 0.2 0.3 0.8"
BOXES = [[0.5, 0.25, 0.2, 0.1], [0.3, 0.5, 0.4, 0.6]]


def write(root, rows, images="images/train", labels="labels/train"):
    """Write a picture for each name, and its label file unless the text is None."""
    picture = io.BytesIO()
    Image.new("RGB", (20, 10)).save(picture, "PNG")
    for name, text in rows.items():
        files = {root / images / f"{name}.png": picture.getvalue()}
        if text is not None:
            files[root / labels / f"{name}.txt"] = text.encode() if isinstance(text, str) else text
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return root / images


def read(**arguments):
    return run(lambda: fn.readers.yolo(**arguments)[1:], batch_size=9)


def listed(samples):
    return [each.tolist() for each in samples]


def test_boxes_and_polygons_mix_and_pictures_may_have_no_objects(tmp_path):
    root = write(tmp_path, {"a": None, "b.v2": f"{BOX}\n{TRIANGLE}\n", "c": "", "d/e": TRIANGLE})
    boxes, labels, polygons, vertices = read(file_root=root, polygon_masks=True)
    assert listed(labels) == [[], [3, 0], [], [0]]
    assert (boxes[0].shape, boxes[0].dtype, labels[0].dtype) == ((0, 4), np.float32, np.int32)
    assert_allclose(boxes[1], BOXES)
    assert listed(polygons) == [[], [[1, 0, 3]], [], [[0, 0, 3]]]
    assert_allclose(vertices[3], [[0.1, 0.2], [0.5, 0.2], [0.3, 0.8]])

    (batch, _, labels) = make(lambda: fn.readers.yolo(file_root=root, skip_empty=True)).run()
    assert [os.path.basename(each) for each in batch.sources] == ["b.v2.png", "e.png"]
    assert listed(labels.at(at) for at in range(2)) == [[3, 0], [0]]


@pytest.mark.parametrize(
    ("box_format", "wanted"),
    [
        ("cxcywh", [0.7, 0.5, 0.4, 0.6]),
        ("ltrb", [0.5, 0.2, 0.9, 0.8]),
        ("xywh", [0.5, 0.2, 0.4, 0.6]),
    ],
)
def test_the_boxes_are_marked_so_they_follow_a_flip(tmp_path, box_format, wanted):
    root = write(tmp_path, {"a": TRIANGLE})

    def graph():
        file, *objects = fn.readers.yolo(file_root=root, format=box_format)
        return fn.flip([fn.decoders.image(file), *objects])

    assert_allclose(run(graph)[1], [[wanted]], atol=1e-6)


def test_label_files_are_found_in_each_usual_layout(tmp_path):
    base, rows = tmp_path / "images" / "sets", {"a": BOX, "b": None}
    write(base / "roboflow", rows, "train/images", "train/labels")
    write(base / "darknet", rows, "obj", "obj")
    write(base / "own", rows, "JPEGImages", "yolo")
    write(base / "listed", rows | {"unlisted": BOX})
    (base / "listed/train.txt").write_bytes(b"./images/train/a.png\r\nimages\\train\\b.png\r\n")
    (base / "listed/labels/train/a.txt").rename(base / "listed/labels/train/a.TXT")
    for arguments in [
        {"file_root": base / "roboflow/train"},
        {"file_root": base / "darknet/obj"},
        {"file_root": base / "own/JPEGImages", "label_root": base / "own/yolo"},
        {"file_list": base / "listed/train.txt"},
    ]:
        assert listed(read(**arguments)[1]) == [[3], []], arguments
    with pytest.raises(FileNotFoundError, match=r"none of the 2 pictures .* label_root"):
        read(file_root=base / "own/JPEGImages")


def test_a_file_as_windows_and_numpy_save_it_reads_alike(tmp_path):
    text = f"\ufeff\r\n3.000e+00\t.5  2.5e-1 0.2 0.1 \r\n\r\n{TRIANGLE}\x1a"
    boxes, labels = read(file_root=write(tmp_path, {"a": text}))
    assert listed(labels) == [[3, 0]]
    assert_allclose(boxes[0], BOXES)


@pytest.mark.parametrize(
    ("points", "columns", "wanted"),
    [
        ("0.5 0.25 2 0 0 0", 3, [[0.5, 0.25, 2], [0, 0, 0]]),
        ("0.5 0.25 -1 -1", 2, [[0.5, 0.25, 1], [-1, -1, 0]]),
    ],
)
def test_keypoints_follow_their_box(tmp_path, points, columns, wanted):
    root = write(tmp_path, {"a": f"{BOX} {points}", "b": ""})
    boxes, _, keypoints = read(file_root=root, kpt_shape=(2, columns))
    assert_allclose(boxes[0], BOXES[:1])
    assert keypoints[0].tolist() == [wanted]
    assert (keypoints[1].shape, keypoints[1].dtype) == ((0, 2, 3), np.float32)
    with pytest.raises(ValueError, match=r"a\.txt, line 1: with kpt_shape=\(3, 3\), expected"):
        read(file_root=root, kpt_shape=(3, 3))


def test_a_flip_moves_the_keypoints_and_swaps_them_by_flip_idx(tmp_path):
    root = write(tmp_path, {"a": f"{BOX} 0.5 0.1 2 0.4 0.2 1 0.7 0.3 2"})

    def graph(flip_idx=(0, 2, 1)):
        file, *objects = fn.readers.yolo(file_root=root, kpt_shape=(3, 3), flip_idx=flip_idx)
        return fn.flip([fn.decoders.image(file), *objects])

    assert_allclose(run(graph)[3], [[[[0.5, 0.1, 2], [0.3, 0.3, 2], [0.6, 0.2, 1]]]], atol=1e-6)
    for wrong in (1, 2, 0), (0, 1), (0, 1, 3):
        with pytest.raises(ValueError, match="flip_idx must list each of the 3 keypoints"):
            graph(wrong)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("3 0.5 0.25 0.2", "found 3 numbers"),
        (f"{BOX} 0.93", "If the last is a confidence"),
        (f"{BOX} 0.5 0.5 1", "give kpt_shape"),
        ("3 320 240 50 40", "divide those that are in pixels"),
        ("3 0.5 0.5 -0.2 0.1", "must not be negative"),
        ("3 0.5 nan 0.2 0.1", "must be finite"),
        ("cat 0.5 0.5 0.2 0.1", "expected only numbers"),
        ("3 0,5 0,5 0,2 0,1", "decimal points"),
        ("0.5 0.5 0.2 0.1 1", "class must be a whole number from 0, not 0.5"),
        ("-1 0.5 0.5 0.2 0.1", "class must be a whole number from 0, not -1"),
        ("4 0.5 0.5 0.2 0.1", "num_classes=4 allows 0 to 3"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(tmp_path, row, message):
    root = write(tmp_path, {"a": BOX, "b": f"{BOX}\n\n{row}"})
    with pytest.raises(ValueError, match=spelled(r"labels/train/b\.txt, line 3: .*") + message):
        read(file_root=root, num_classes=4)


@pytest.mark.parametrize(
    ("row", "message"), [(BOX, "repeat an earlier row"), ("1 0.5 0.5 0 0.1", "no width or height")]
)
def test_repeated_and_empty_boxes_are_left_out_with_a_warning(tmp_path, row, message):
    root = write(tmp_path, {"a": f"{BOX}\n{row}\n{TRIANGLE}"})
    with pytest.warns(UserWarning, match=rf"{message} .*a\.txt, line 2"):
        _, labels, polygons, _ = read(file_root=root, polygon_masks=True)
    assert (listed(labels), listed(polygons)) == ([[3, 0]], [[[1, 0, 3]]])


def test_mistakes_in_the_layout_are_reported(tmp_path):
    root = write(tmp_path, {"a": BOX, "b": None})
    write(tmp_path, {"c": BOX}, "images/val", "labels/val")
    with pytest.warns(UserWarning, match="the training and the validation pictures"):
        read(file_root=tmp_path)
    (tmp_path / "labels/train/b.png.txt").write_text(BOX)
    with pytest.warns(UserWarning, match=r"belong to no picture \(1, such as .*b\.png\.txt"):
        read(file_root=root)
    label = tmp_path / "labels/train/b.txt"
    label.symlink_to("nowhere") if os.name == "posix" else label.mkdir()
    with pytest.raises(ValueError, match=r"b\.txt must be a label file"):
        read(file_root=root)
    with pytest.raises(ValueError, match="YAML file is not read"):
        read(file_root=tmp_path / "data.yaml")
    with pytest.raises(ValueError, match="has no pictures"):
        read(file_root=tmp_path / "labels")


def test_a_checkpoint_follows_a_moved_data_set_but_not_other_labels(tmp_path):
    def pipeline(name, **settings):
        return make(lambda: fn.readers.yolo(file_root=tmp_path / name), batch_size=1, **settings)

    write(tmp_path / "here", {"a": BOX, "b": TRIANGLE})
    write(tmp_path / "other", {"a": BOX, "b": BOX})
    shutil.copytree(tmp_path / "here", tmp_path / "moved")
    pipe = pipeline("here")
    pipe.run()
    assert pipeline("moved", checkpoint=pipe.checkpoint()).run()[2].at(0).tolist() == [0]
    with pytest.raises(ValueError, match="other items or labels"):
        pipeline("other", checkpoint=pipe.checkpoint()).run()
