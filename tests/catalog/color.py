import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.running import pictures

DEPTHS = (np.uint8, np.uint16, np.float32)


def factor():
    return fn.random.uniform(range=(0.5, 1.5))


def images(dtype=np.uint8):
    return [pictures(dtype)]


def linear(x):
    x = fn.contrast(fn.brightness(x, brightness=factor()), contrast=factor())
    x = fn.brightness_contrast(x, contrast=1.1, brightness_shift=0.05)
    x = fn.saturation(fn.hue(x, hue=40 * factor()), saturation=factor())
    return fn.hsv(fn.color_twist(x, hue=-15, contrast=factor()), value=0.9, dtype=None)


def curves(x):
    x = fn.color_space_conversion(x, image_type=types.YCbCr, output_type=types.RGB)
    return fn.posterize(fn.solarize(fn.invert(fn.gamma(fn.grayscale(x), factor()))), 6)


def choices(x):
    x = fn.random_apply(x, fn.invert, 0.5)
    return fn.one_of(x, [None, fn.invert, fn.copy], weights=[1, 2, factor()])


def mixing(x, labels):
    return fn.cutmix(*fn.mixup(x, labels, num_classes=5, probability=0.8), alpha=factor())


CASES = [
    Case("linear colour", linear, images, dtypes=DEPTHS),
    Case("tone curves", curves, images, dtypes=DEPTHS),
    Case("filters", lambda x: fn.sharpness(fn.autocontrast(x), factor()), images, dtypes=DEPTHS),
    Case("equalize", fn.equalize, lambda: [pictures()[:3] + pictures(channels=1)[:2]]),
    Case(
        "color_jitter", lambda x: fn.color_jitter(x, 0.4, 0.4, factor(), 0.1), images, dtypes=DEPTHS
    ),
    Case("choices", choices, images),
    Case("rand_augment", lambda x: fn.rand_augment(x, 6, 9 * factor()), images),
    Case("trivial_augment", lambda x: fn.trivial_augment(x, fill_value=128), images),
    Case(
        "random_erasing",
        lambda x: fn.random_erasing(fn.random_erasing(x, value=(1, 2, 3)), value="random"),
        images,
        dtypes=(np.float32, np.uint8, np.float16),
    ),
    Case(
        "mixing",
        mixing,
        lambda dtype: [pictures(dtype, sizes=[(17, 23)] * 5), list(np.arange(5, dtype=np.int32))],
        dtypes=(np.float32, np.uint8, np.float16),
        mixes=True,
    ),
]
