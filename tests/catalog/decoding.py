import numpy as np

from dalliance import fn, types
from tests.augment.decoding.files import as_arrays, saved, scene
from tests.catalog import Case


def files():
    return as_arrays(
        [
            saved(scene(67, 93), subsampling="4:2:0"),
            saved(scene(64, 41), "PNG"),
            saved(scene(19, 19, "L"), restart_marker_blocks=2),
            saved(scene(45, 70), orientation=6, subsampling="4:4:4"),
            saved(scene(33, 18), progressive=True),
        ]
    )


def masks():
    return as_arrays([saved(scene(9 + at, 20 - at, "P"), "PNG") for at in range(5)])


def pictures(x):
    anchor = fn.random.uniform(range=(0, 0.5), shape=2)
    return [
        fn.peek_image_shape(x),
        fn.decoders.image(x),
        fn.random_resized_crop(fn.decoders.image(x), size=(9, 12)),
        fn.decoders.image_random_crop(x),
        fn.decoders.image_random_crop(x, cache_size=0.02, output_type=types.ANY_DATA),
        fn.decoders.image_crop(x, crop=(9, 12), crop_pos_x=fn.random.uniform(range=(0, 1))),
        fn.decoders.image_slice(x, anchor, np.float32([0.4, 0.3]), dtype=types.FLOAT),
    ]


CASES = [
    Case("decoders", pictures, lambda: [files()]),
    Case("decoders.mask", fn.decoders.mask, lambda: [masks()]),
]
