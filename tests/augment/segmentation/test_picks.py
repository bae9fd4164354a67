"""Objects, pixels and polygons that are picked from masks."""

import numpy as np
import pytest
from scipy import ndimage

from dalliance import fn
from tests.running import run

segmentation = fn.segmentation


@pytest.mark.parametrize("shape", [(40,), (9, 11), (4, 5, 6), (7, 9, 1)])
def test_the_boxes_are_those_of_scipys_components(shape):
    mask = np.random.default_rng(0).integers(0, 3, shape, np.uint8)
    wanted = {
        (label, *(axis.start for axis in box), *(axis.stop for axis in box))
        for label in (1, 2)
        for box in ndimage.find_objects(ndimage.label(mask == label)[0])
    }
    boxes, labels = segmentation.random_object_bbox(
        np.stack([mask] * 600), format="box", output_class=True, seed=1
    )
    assert set(map(tuple, np.column_stack([labels, boxes]).tolist())) == wanted


def test_the_largest_object_that_meets_the_threshold_or_else_the_whole_mask():
    masks = np.zeros((2, 8, 20), np.uint8)
    masks[:, 0], masks[0, 2:5, 3:7], masks[0, 6:, 10:12] = 1, 2, 2
    anchors, shapes = segmentation.random_object_bbox(masks, threshold=2, k_largest=1, seed=1)
    assert anchors.tolist() == [[2, 3], [0, 0]]
    assert shapes.tolist() == [[3, 4], [8, 20]]


def test_every_foreground_pixel_is_drawn_and_no_other():
    mask = np.random.default_rng(0).integers(0, 4, (5, 7), np.uint8)
    pixels = segmentation.random_mask_pixel(
        np.stack([mask] * 300), foreground=1, threshold=1, seed=1
    )
    np.testing.assert_array_equal(np.unique(pixels, axis=0), np.argwhere(mask > 1))


POLYGONS = [np.int32([[0, 0, 3], [1, 3, 7], [0, 7, 10]])]
VERTICES = [np.arange(20, dtype=np.float32).reshape(10, 2)]


def test_a_mask_keeps_all_of_its_polygons():
    (polygons,), (vertices,) = run(
        segmentation.select_masks, [np.int32([1, 0])], POLYGONS, VERTICES
    )
    assert polygons.tolist() == [[1, 0, 4], [0, 4, 7], [0, 7, 10]]
    np.testing.assert_array_equal(vertices, VERTICES[0][[3, 4, 5, 6, 0, 1, 2, 7, 8, 9]])


@pytest.mark.parametrize(
    ("ids", "count", "message"),
    [([5], 10, "mask id 5"), ([1, 1], 10, "not repeat"), ([0], 9, "number of vertices")],
)
def test_bad_polygons_are_named(ids, count, message):
    with pytest.raises(ValueError, match=message):
        run(segmentation.select_masks, [np.int32(ids)], POLYGONS, [VERTICES[0][:count]])


def test_the_background_wraps_around_to_the_highest_label_that_is_no_class():
    classes = [-(2**31), 2**31 - 1, 0, 2**31 - 2]
    outputs = segmentation.random_object_bbox(
        np.int32([[0, 1, 2]]), classes=classes, foreground_prob=0, format="box", output_class=True
    )
    assert isinstance(outputs, list) and outputs[1].tolist() == [2**31 - 3]
