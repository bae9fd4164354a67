import numpy as np

from dalliance import fn, types
from tests.catalog import Case
from tests.running import pictures

SIZES = ((3, 9, 37), (2, 14, 8), (3, 5, 19), (2, 7, 7), (3, 6, 33))


def _uniform(low, high, **options):
    return fn.random.uniform(range=(low, high), **options)


def _planar(dtype):
    volumes = [np.moveaxis(each, -1, 0).copy() for each in pictures(dtype, 2, SIZES)]
    return [volumes, [each[..., 0].copy() for each in pictures(np.uint8, 1, SIZES)]]


def _segmentation(x, mask):
    both = [x, fn.as_mask(mask)]
    both = fn.crop(both, crop=(4, 6, 0), crop_pos_z=_uniform(0, 1), out_of_bounds_policy="pad")
    both = fn.resize(both, size=(5, 4, 33), interp_type=types.INTERP_CUBIC)
    x, mask = fn.rotate(both, angle=_uniform(-30, 30), axis=(1, 2, 3), fill_value=0)
    return fn.flip([fn.gaussian_blur(x, sigma=0.7), mask], depthwise=fn.random.coin_flip())


def _clip(x):
    x = fn.resize(fn.sequence_rearrange(x, new_order=(1, 0, 1)), size=(8, 33))
    x = fn.rotate(x, angle=fn.per_frame(_uniform(-30, 30, shape=3)))
    x = fn.hue(x, hue=fn.per_frame(_uniform(0, 90, shape=3)))
    frame = fn.element_extract(x, element_map=2)
    return fn.crop_mirror_normalize(x, mirror=fn.random.coin_flip()), frame


CASES = [
    Case("volume", _segmentation, _planar, ["CDHW", "DHW"], dtypes=(np.float32, np.uint8)),
    Case(
        "normalize by rows",
        lambda x: fn.normalize(x, axis_names="DHW", epsilon=_uniform(0, 9)),
        lambda dtype: _planar(dtype)[:1],
        "CDHW",
        dtypes=(np.float32, np.uint8),
    ),
    Case("per_frame", lambda x: fn.per_frame(x, replace=True), lambda: [pictures()]),
    Case("clip", _clip, lambda: [pictures(sizes=SIZES)], "FHWC"),
    Case(
        "tensor_resize",
        lambda x: fn.tensor_resize(x, scales=_uniform(0.3, 2, shape=2), axes=(0, 2)),
        lambda: [pictures(np.int16, sizes=SIZES)],
    ),
]
