import numpy as np

from dalliance import fn, types
from dalliance.auto_aug import auto_augment
from tests.catalog import Case
from tests.catalog.color import DEPTHS, factor, images
from tests.running import pictures

FILTERED = (np.uint8, np.int16, np.float32, np.float16)


def correlations(x):
    weights = fn.random.uniform(range=(-0.1, 0.3), shape=(3, 4))
    return (
        fn.filter(x, weights),
        fn.filter(x, weights, 9 * factor(), border="constant", anchor=(0, 3), dtype=types.FLOAT),
    )


def medians(x):
    return fn.median_blur(x, fn.random.choice([3, 11, 13]))


def motion(x):
    return fn.motion_blur(x, fn.random.choice([3, 7, 21]), 180 * factor(), direction=factor() - 1)


def clahe(x):
    tiles = {"tiles_x": fn.random.choice([1, 3, 8]), "tiles_y": 2, "clip_limit": 9 * factor()}
    return fn.clahe(x, **tiles), fn.clahe(x, luma_only=False, **tiles)


def jpeg(x):
    return fn.jpeg_compression_distortion(x, fn.random.choice([5, 50, 95]))


def hsv(x):
    return fn.adjust_hsv(x, hue=40 * factor(), saturation=factor(), value=factor(), hue_gain=1.01)


def colour_and_grey():
    return [pictures()[:3] + pictures(channels=1)[:2]]


CASES = [
    Case("filter", correlations, images, dtypes=FILTERED),
    Case(
        "large filter",
        lambda x: fn.filter(x, fn.random.uniform(range=(0, 0.005), shape=(21, 17))),
        images,
        dtypes=(np.uint8, np.float32),
    ),
    Case("median_blur", medians, images, dtypes=FILTERED),
    Case("motion_blur", motion, images, dtypes=FILTERED),
    Case("clahe", clahe, colour_and_grey),
    Case("jpeg_compression_distortion", jpeg, colour_and_grey),
    Case("adjust_hsv", hsv, images, dtypes=DEPTHS),
    Case("auto_augment", lambda x: (fn.auto_augment(x), auto_augment.auto_augment(x)), images),
    Case("aug_mix", lambda x: fn.aug_mix(x, fn.random.choice([3, 10]), alpha=factor()), images),
]
