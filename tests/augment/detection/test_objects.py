"""Filters and conversions of boxes, and labels from masks and colours."""

import numpy as np
import pytest

from dalliance import Transform, fn
from tests.augment.detection.scenes import assert_same, bounds, on_scenes, scene


@pytest.mark.parametrize("relative", [False, True])
def test_unclipped_boxes_reach_beyond_the_picture_until_they_are_out_of_view(relative):
    boxes = np.float32([[0, 0, 40, 20], [0, 0, 10, 20], [16, 6, 22, 10]])

    def graph(image, boxes, labels):
        marks = fn.as_boxes(boxes, labels, format="ltrb", relative=relative, clip=False)
        return fn.rot90(fn.crop([image, *marks], crop=(4, 8)))[1:]

    given = boxes / ((40, 20) * 2 if relative else 1)
    found, labels = Transform(graph)(np.zeros((20, 40, 3), np.uint8), given, np.arange(3))
    wanted = np.float32([[-8, -16, 12, 24], [-2, 2, 2, 8]]) / ((4, 8) * 2 if relative else 1)
    np.testing.assert_allclose(found, wanted, atol=1e-5)
    assert labels.tolist() == [0, 2]


def test_unclipped_boxes_hold_their_corners_under_perspective():
    matrix = np.float32([[1.5, 0.2, -9], [0.1, 1.4, -6], [0.004, 0.002, 1]])

    def graph(image, boxes):
        marked = fn.as_boxes(boxes, format="ltrb", relative=False, clip=False)
        return fn.perspective([image, marked], matrix, inverse_map=False)[1]

    found = Transform(graph)(np.zeros((20, 40, 3), np.uint8), np.float32([[1, 2, 38, 19]]))
    x, y, depth = matrix @ [[1, 38, 1, 38], [2, 2, 19, 19], [1, 1, 1, 1]]
    wanted = [end(values / depth) for end in (min, max) for values in (x, y)]
    np.testing.assert_allclose(found, [wanted], atol=1e-3)


def test_random_bbox_crop_heeds_clip():
    def graph(boxes):
        marked = fn.as_boxes(boxes, format="ltrb", relative=True, clip=False)
        return fn.random_bbox_crop(marked, scaling=(0.6, 0.7), allow_no_crop=False)

    anchor, shape, boxes = Transform(graph, seed=1)(np.float32([[0, 0, 1, 1]]))
    np.testing.assert_allclose(boxes, [[*-anchor / shape, *(1 - anchor) / shape]], atol=1e-5)


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize(
    "limits", [{"min_area": 60}, {"min_size": 6}, {"min_visibility": 0.5}, {"max_aspect_ratio": 2}]
)
def test_each_limit_drops_boxes_with_all_their_rows(limits, relative):
    given, unit = scene(4, 40, 64, 40), (64, 40) * 2 if relative else 1
    _, boxes, labels, masks, points = on_scenes(
        lambda s: fn.filter_boxes(fn.crop(s, crop=(20, 32)), **limits),
        clip=False,
        relative=relative,
    )([given[0], given[1] / unit, *given[2:]])
    parts = given[3][:, 10:30, 16:48]
    area, sides = parts.sum(axis=(1, 2)), np.diff(bounds(parts).reshape(-1, 2, 2), axis=1)[:, 0]
    kept = (area > 0) & {
        "min_area": area >= 60,
        "min_size": sides.min(axis=1) >= 6,
        "min_visibility": 2 * area >= given[3].sum(axis=(1, 2)),
        "max_aspect_ratio": sides.max(axis=1) <= 2 * sides.min(axis=1),
    }[next(iter(limits))]
    assert 0 < kept.sum() < (area > 0).sum()
    assert_same([labels, masks, len(points)], [given[2][kept], parts[kept], kept.sum()])
    np.testing.assert_allclose(boxes * unit / (2 if relative else 1), bounds(masks), atol=1e-4)


def test_converted_boxes_are_marked_as_what_they_are():
    def graph(image, boxes):
        boxes = fn.as_boxes(boxes, format="xywh", relative=False)
        yolo = fn.convert_boxes(boxes, image, format="cxcywh", relative=True)
        _, flipped = fn.flip([image, yolo])
        return yolo, fn.convert_boxes(flipped, image, format="ltrb", relative=False)

    found = Transform(graph)(np.zeros((16, 64, 3), np.uint8), [[8, 2, 16, 4]])
    assert_same(found, [[[0.25, 0.25, 0.25, 0.25]], [[40, 2, 56, 6]]])


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.float32])
def test_boxes_from_masks_are_tight(dtype):
    rng, value = np.random.default_rng(0), {np.int32: 256, np.float32: 0.25}.get(dtype, 1)
    find = Transform(lambda masks: fn.boxes_from_masks(fn.as_mask(masks, instances=True)))
    for shape in (0, 4, 4), (30, 9, 5), (30, 7, 8), (30, 11, 43):
        masks = (value * (rng.random(shape) < 3 / shape[1] / shape[2])).astype(dtype)
        np.testing.assert_array_equal(find(masks), bounds(masks), strict=True)
    one = Transform(lambda mask: fn.boxes_from_masks(mask, format="xywh", relative=True))
    assert one(np.pad(np.ones((1, 4), dtype), [(2, 1), (1, 3)])).tolist() == [
        [0.125, 0.5, 0.5, 0.25]
    ]


@pytest.mark.parametrize(("count", "layout"), [(1, "HWC"), (21, "CHW"), (1024, "HWC")])
def test_colours_become_labels(count, layout):
    rng = np.random.default_rng(count)
    colors = rng.choice(1 << 24, count, replace=False).astype("<u4").view(np.uint8).reshape(-1, 4)
    labels = rng.integers(0, count, (30, 47)).astype(np.uint8 if count <= 256 else np.int32)
    painted = colors[labels].transpose((0, 1, 2) if layout == "HWC" else (2, 0, 1))
    found = fn.colors_to_labels(painted, colors=colors[:, :3], layout=layout)
    np.testing.assert_array_equal(found, labels, strict=True)


def test_other_colours_get_their_label_and_the_result_is_a_mask():
    def graph(x):
        options = {"labels": (7, 3), "unknown_label": 255, "fill_value": 9}
        mask = fn.colors_to_labels(x, colors=[(1, 2, 3), (3, 2, 1)], **options)
        return fn.letterbox([x, mask], size=(2, 7))[1]

    found = Transform(graph)(np.uint8([[(3, 2, 1), (0, 0, 0), (1, 2, 3)]]))
    assert found.tolist() == [[3, 3, 255, 255, 7, 7, 9]] * 2


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda s: fn.filter_boxes(s, min_visibility=0.1), "clip=False"),
        (lambda s: fn.filter_boxes(s[:3]), "their masks must come too"),
        (lambda s: fn.filter_boxes(s[1:3]), r"give a list: \[image, boxes"),
        (lambda s: fn.filter_boxes(s[:1]), "has no boxes"),
        (lambda s: fn.convert_boxes(s[1], relative=True), "needs the picture"),
        (lambda s: fn.convert_boxes(s[2], format="xywh"), "must be marked by fn.as_boxes"),
        (lambda s: fn.boxes_from_masks(s[0]), "not HWC"),
        (lambda s: fn.colors_to_labels(s[0], colors=[(0, 0, 0)]), "at row 0, column 0 is not"),
        (lambda s: fn.colors_to_labels(s[0], colors=[(1, 2, 3)] * 2), r"\(1, 2, 3\) more than"),
        (lambda s: fn.colors_to_labels(s[0], colors=[1, 2, 3]), "rows of"),
        (lambda s: fn.colors_to_labels(s[0], colors=[(1, 2, 3)], labels=(1, 2)), "one for each"),
    ],
)
def test_bad_input_is_named(graph, message):
    with pytest.raises(ValueError, match=message):
        on_scenes(graph)(scene(0, 9, 12, 2))
