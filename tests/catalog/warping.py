import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.catalog.geometry import PICTURE_TYPES, boxes_and_labels, uniform
from tests.running import pictures


def distorted(image, mask, boxes, labels):
    points = fn.as_keypoints(boxes[:, :2], relative=True)
    marked = fn.as_boxes(boxes, labels, format="ltrb", relative=True)
    sample = [image, fn.as_mask(mask, fill_value=255), points, *marked]
    sample = fn.perspective(sample, distortion_scale=uniform(0, 1), fill_value=(1, 2, 3))
    sample = fn.elastic(sample, alpha=uniform(0, 90), sigma=uniform(3, 9))
    return fn.grid_distortion(sample, num_steps=3, border_mode="reflect_101")


def remapped(x):
    maps = uniform(-30, 90, (9, 37)), uniform(-30, 90, (9, 37))
    return fn.remap(x, *maps, border_mode="wrap"), fn.remap(x, *maps, interp=types.INTERP_CUBIC)


def filtered(x):
    chosen = fn.random.choice(np.int32([types.INTERP_LINEAR, types.INTERP_CUBIC]))
    x = fn.rotate(x, angle=uniform(-90, 90), interp_type=chosen, border_mode="reflect")
    return fn.rand_augment(x, interp_type=chosen)


def by_area(x):
    even = fn.resize(x, size=(26, 70), interp_type=types.INTERP_AREA)
    return even, fn.resize(even, size=(13, 35), interp_type=types.INTERP_AREA)


def continued(x):
    x = fn.paste(x, ratio=uniform(1, 2), paste_x=uniform(0, 1), border_mode="reflect_101")
    x = fn.crop(x, crop=(50, 60), out_of_bounds_policy="wrap")
    return fn.pad(x, axis_names="HW", shape=1, align=32, border_mode="reflect")


CASES = [
    Case("borders", continued, lambda: [pictures()]),
    Case("distorted", distorted, lambda: [pictures(), pictures(channels=1), *boxes_and_labels()]),
    Case("remap", remapped, lambda dtype: [pictures(dtype)], dtypes=PICTURE_TYPES),
    Case("warp_filters", filtered, lambda: [pictures()]),
    Case("resize_area", by_area, lambda dtype: [pictures(dtype)], dtypes=(np.uint8, np.float32)),
]
