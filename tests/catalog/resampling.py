import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.running import pictures

FILTERED = (np.uint8, np.uint16, np.float32)


def _uniform(low, high):
    return fn.random.uniform(range=(low, high))


def _planar(dtype):
    return [[each.transpose(2, 0, 1).copy() for each in pictures(dtype)]]


def _with_mask(image, mask):
    both = fn.random_resized_crop([image, fn.as_mask(mask)], size=(24, 35))
    return fn.flip(both, horizontal=fn.random.coin_flip(), vertical=fn.random.coin_flip())


CASES = [
    Case(
        "resize",
        lambda x: fn.resize(
            x,
            resize_shorter=_uniform(3, 60),
            interp_type=fn.random.uniform(range=(0, 6), dtype=types.INT32),
        ),
        lambda dtype: [pictures(dtype)],
        dtypes=FILTERED,
    ),
    Case(
        "resize_crop_mirror",
        lambda x: fn.resize_crop_mirror(
            x, size=(9, 40), crop=(7, 33), mirror=fn.random.coin_flip(), antialias=False
        ),
        _planar,
        layout="CHW",
        dtypes=FILTERED,
    ),
    Case("random_resized_crop", _with_mask, lambda: [pictures(), pictures(channels=1)]),
    Case(
        "crop",
        lambda x: fn.crop(
            x, crop=(25, 34), crop_pos_x=_uniform(0, 1), out_of_bounds_policy="pad", fill_values=7
        ),
        lambda dtype: [pictures(dtype, channels=5)],
        dtypes=FILTERED,
    ),
    Case(
        "crop_mirror_normalize",
        lambda x: fn.crop_mirror_normalize(
            x,
            crop_h=16,
            crop_pos_y=_uniform(0, 1),
            mirror=fn.random.coin_flip(),
            mean=(120, 110, 100),
            std=_uniform(50, 60),
            dtype=types.FLOAT16,
            pad_output=True,
        ),
        lambda dtype: [pictures(dtype)],
        dtypes=FILTERED,
    ),
    Case(
        "gaussian_blur",
        lambda x: fn.gaussian_blur(x, sigma=_uniform(0.1, 3)),
        lambda dtype: [pictures(dtype)],
        dtypes=FILTERED,
    ),
]
