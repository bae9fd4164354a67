"""Volumes and clips, against real DALI."""

import numpy as np
import pytest

import dalliance
from tests.augment.volumes.arrays import volumes
from tests.running import make

pytestmark = pytest.mark.peers

PER_FRAME = np.float32([0.6, 1.3, 2.0])
MATRIX = [0.9, 0.2, 0.1, -1, -0.1, 1.1, 0.3, 0.5, 0.1, -0.2, 0.8, 1.2]
PADDED = {"out_of_bounds_policy": "pad", "fill_values": 7.0}
REGION = {"roi_start": [0.9, 0.1, 0.2], "roi_end": [0.2, 0.8, 0.9], "roi_relative": True}
BY_DEPTH = {"axis_names": "DW", "scales": [1.3, 1.7]}
CASES = [
    ("crop", "DHWC CDHW FHWC", {"crop": [2, 5, 7], "crop_pos_z": 0.7}),
    ("crop", "CDHW FCHW", {"crop_d": 12, "crop_h": 5, "crop_w": 20, **PADDED}),
    ("crop", "DHWC FHWC", {"crop": [5, 7]}),
    ("crop_mirror_normalize", "DHWC", {"crop": [4, 5, 7], "mirror": 1, "output_layout": "CDHW"}),
    ("crop_mirror_normalize", "FHWC", {"std": 2.0, "pad_output": True, "output_layout": "FCHW"}),
    ("flip", "DHWC CDHW FHWC FCHW FDHWC", {"depthwise": 1, "vertical": 1}),
    ("slice", "CDHW", {"start": [1, 2], "shape": [9, 4], "axis_names": "DW", **PADDED}),
    ("erase", "DHWC CDHW", {"anchor": [1, 2, 3], "shape": [4, 4, 4], "axis_names": "DHW"}),
    ("pad", "FDHWC", {"axis_names": "DW", "align": 8}),
    ("resize", "DHWC CDHW FDHWC", {"size": [13, 20, 41]}),
    ("resize", "FHWC FCHW CFHW", {"size": [20, 41]}),
    ("resize", "CDHW", {"resize_z": 14.0, "resize_x": 50.0}),
    ("resize", "CDHW", {"resize_shorter": 17.0, "max_size": 60}),
    ("resize", "CDHW", {"size": [20, 20, 40], "mode": "not_larger"}),
    ("resize", "CDHW", {"size": [12, 20, 41], **REGION}),
    ("resize", "CDHW", {"size": [5, 7, 23], "interp_type": "INTERP_NN"}),
    ("resize_crop_mirror", "DHWC", {"size": [13, 20, 41], "crop": [5, 6, 7], "mirror": 5}),
    ("tensor_resize", "CDHW DHWC", BY_DEPTH),
    ("tensor_resize", "CDHW", {"size_rounding": "ceil", "alignment": 0.0, **BY_DEPTH}),
    ("tensor_resize", "CDHW", {"size_rounding": "truncate", "subpixel_scale": False, **BY_DEPTH}),
    ("tensor_resize", "DHWC", {"axes": [0, 1, 2], "scales": [2.0, 2.2, 3.0], **REGION}),
    ("tensor_resize", "DHWC", {"axes": [1, 2], "sizes": [30, 0], "mode": "stretch"}),
    ("tensor_resize", "DHW", {"sizes": [20, 30, 40], "mode": "not_smaller"}),
    ("rotate", "DHWC FDHWC", {"angle": 33.0, "axis": [1.0, 2.0, -3.0], "fill_value": 9.0}),
    ("rotate", "FHWC", {"angle": PER_FRAME * 40, "fill_value": 9.0}),
    ("rotate", "FDHWC", {"angle": PER_FRAME * 40, "axis": [1.0, 2.0, 1.0], "fill_value": 9.0}),
    ("warp_affine", "DHWC", {"matrix": MATRIX, "fill_value": 9.0, "inverse_map": False}),
    ("gaussian_blur", "DHWC CDHW FDHWC", {"sigma": [2.0, 1.0, 0.5]}),
    ("gaussian_blur", "FHWC FCHW", {"sigma": PER_FRAME}),
    ("normalize", "CDHW FDHWC", {"axis_names": "DHW"}),
    ("brightness_contrast", "FHWC", {"brightness": PER_FRAME}),
    ("color_twist", "FHWC", {"hue": PER_FRAME * 30, "saturation": PER_FRAME}),
    ("hue", "DHWC", {"hue": 30.0}),
    ("sequence_rearrange", "FHWC", {"new_order": [2, 0, 2, 1]}),
    ("element_extract", "FDHWC", {"element_map": [1]}),
]


@pytest.mark.parametrize(
    ("name", "layout", "options"),
    [(name, layout, options) for name, layouts, options in CASES for layout in layouts.split()],
    ids=lambda each: each if isinstance(each, str) else " ".join(each),
)
def test_the_result_is_dalis(name, layout, options):
    from nvidia import dali

    def graph(library, x):
        def given(value):
            if isinstance(value, np.ndarray):
                return library.fn.per_frame(library.types.Constant(value))
            return getattr(library.types, value, value) if isinstance(value, str) else value

        return getattr(library.fn, name)(x, **{k: given(v) for k, v in options.items()})

    data = volumes(layout)

    @dali.pipeline_def(batch_size=len(data), num_threads=1, device_id=None, prefetch_queue_depth=1)
    def theirs():
        return graph(dali, dali.fn.external_source(lambda: data, layout=layout))

    (expected,), (found,) = (
        theirs().run(),
        make(lambda x: graph(dalliance, x), data, layout=layout).run(),
    )
    assert (found.layout(), found.shape()) == (expected.layout(), expected.shape())
    for index in range(len(data)):
        np.testing.assert_allclose(found.at(index), expected.at(index), atol=0.05, rtol=1e-4)
