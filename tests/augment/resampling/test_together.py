"""Masks and boxes stay on the pixels that they describe."""

import numpy as np
import pytest

from dalliance import fn, types
from tests.running import run

OPERATORS = {
    "resize": lambda x: fn.resize(x, resize_shorter=-75, interp_type=types.INTERP_CUBIC),
    "region": lambda x: fn.resize(x, size=(50, 70), roi_start=(5, 50), roi_end=(38, 15)),
    "random_resized_crop": lambda x: fn.random_resized_crop(x, size=64, random_area=(0.6, 1)),
    "resize_crop_mirror": lambda x: fn.resize_crop_mirror(x, size=80, crop=(60, 40), mirror=3),
    "flip": lambda x: fn.flip(x, horizontal=fn.random.coin_flip(), vertical=fn.random.coin_flip()),
    "crop": lambda x: fn.crop(x, crop=(50, 30), out_of_bounds_policy="pad"),
    "crop_mirror_normalize": lambda x: fn.crop_mirror_normalize(
        x, crop=(24, 50), crop_pos_x=0.9, mirror=fn.random.coin_flip(), output_layout="HWC", std=1.1
    ),
}


def scene():
    mask = np.zeros((40, 60), np.int32)
    mask[10:30, 12:37] = 1000
    return np.repeat(mask[..., None] // 4, 3, axis=2).astype(np.uint8), mask


@pytest.mark.parametrize("name", OPERATORS)
def test_image_mask_and_box_agree(name):
    def graph(image, mask, boxes):
        boxes = fn.as_boxes(boxes, format="ltrb", relative=False)
        return OPERATORS[name]([image, fn.as_mask(mask), boxes])

    inputs = [[each] * 6 for each in (*scene(), np.float32([[12, 10, 37, 30]]))]
    for image, mask, boxes in zip(*run(graph, *inputs), strict=True):
        assert mask.dtype == np.int32 and set(np.unique(mask)) == {0, 1000}
        assert ((image[..., 0] > 115) != (mask > 0)).mean() < 0.02
        y, x = np.nonzero(mask)
        np.testing.assert_allclose(boxes, [[x.min(), y.min(), x.max() + 1, y.max() + 1]], atol=0.51)


def test_a_mask_has_its_own_padding_and_is_never_normalised_or_blurred():
    def graph(image, mask):
        both = fn.gaussian_blur([image, fn.as_mask(mask, fill_value=255)], sigma=2)
        options = {
            "crop_h": 44,
            "out_of_bounds_policy": "pad",
            "fill_values": 3,
            "pad_output": True,
        }
        return fn.crop_mirror_normalize(both, mean=(1, 2, 3), **options)

    image, mask = scene()
    (image,), (moved,) = run(graph, [image], [mask[..., None]])
    assert image.shape == (4, 44, 60) and (image[:, :2] == 3).all()
    expected = np.pad(mask, ((2, 2), (0, 0)), constant_values=255)[None]
    np.testing.assert_array_equal(moved, expected, strict=True)
