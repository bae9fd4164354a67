"""Comparisons with real DALI and torchvision, on photographs."""

import functools

import numpy as np
import pytest
from PIL import Image

import dalliance
from dalliance import fn
from tests.running import DATA, needs_data, pictures, run

pytestmark = [pytest.mark.peers, needs_data]

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@functools.cache
def photos(step=31):
    paths = sorted((DATA / "photos").glob("*/*"))[::step]
    return [np.array(Image.open(path).convert("RGB")) for path in paths]


def differences(name, options, data):
    """Return how far each of our outputs is from DALI's. A string may name one of its types."""
    from nvidia import dali

    def graph(library, x):
        given = {
            k: getattr(library.types, v, v) if isinstance(v, str) else v for k, v in options.items()
        }
        return getattr(library.fn, name)(x, **given)

    @dali.pipeline_def(batch_size=len(data), num_threads=1, device_id=None, prefetch_queue_depth=1)
    def theirs():
        return graph(dali, dali.fn.external_source(lambda: data, layout="HWC"))

    (batch,) = theirs().run()
    pairs = [(ours, batch.at(k)) for k, ours in enumerate(run(lambda x: graph(dalliance, x), data))]
    assert [(a.shape, a.dtype) for a, _ in pairs] == [(b.shape, b.dtype) for _, b in pairs]
    return [np.abs(a.astype(float) - b) for a, b in pairs]


@pytest.mark.parametrize(
    "options",
    [
        {"size": [224, 224]},
        {"size": [700, 600]},
        {"size": [101, 101], "antialias": False},
        {"resize_shorter": 256},
        {"resize_longer": 100, "subpixel_scale": False},
        {"resize_x": -99.5},
        {"size": [0, 100], "mode": "stretch"},
        {"size": [100, 120], "mode": "not_larger"},
        {"size": [100, 120], "mode": "not_smaller", "max_size": [140, 150]},
        {"size": [50, 60], "roi_start": [0.9, 0.1], "roi_end": [0.2, 0.7], "roi_relative": True},
        {"resize_x": 60, "roi_start": [-20, 10], "roi_end": [100, 70.5]},
        {"size": [101, 101], "interp_type": "INTERP_GAUSSIAN"},
        {"size": [128, 128], "interp_type": "INTERP_NN"},
        # uint8 would be clipped between the passes, as Pillow's is and DALI's is not.
        {"size": [101, 300], "interp_type": "INTERP_CUBIC", "dtype": "FLOAT"},
        {"size": [101, 300], "interp_type": "INTERP_LANCZOS3", "dtype": "FLOAT"},
    ],
    ids=str,
)
def test_resize_is_dalis_inside_the_border(options):
    assert max(each[8:-8, 8:-8].max() for each in differences("resize", options, photos())) <= 1


@pytest.mark.parametrize(
    "options",
    [
        {"resize_shorter": 7},
        {"resize_x": 21},
        {"resize_longer": 15},
        {"resize_shorter": 15, "max_size": 21},
    ],
    ids=str,
)
def test_sizes_round_as_dalis(options):
    data = [np.zeros((h, w, 1), np.uint8) for h in range(2, 50, 2) for w in range(1, 50)]
    assert not any(each.any() for each in differences("resize", options, data))


NORMALIZE = {"mean": list(255 * MEAN), "std": list(255 * STD), "mirror": 1}
PADDED = {"crop": [400, 451], "out_of_bounds_policy": "pad", "fill_values": [1, 2, 3]}


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("flip", {}, 0),
        ("flip", {"horizontal": 0, "vertical": 1}, 0),
        ("crop", {"crop": [51, 60], "crop_pos_x": 0.7, "crop_pos_y": 0.1}, 0),
        ("crop", {"crop": [400, 451], "out_of_bounds_policy": "trim_to_shape"}, 0),
        ("crop", {**PADDED, "rounding": "truncate", "dtype": "FLOAT"}, 0),
        ("crop_mirror_normalize", {**NORMALIZE, "crop": [51, 60]}, 1e-5),
        ("crop_mirror_normalize", {**NORMALIZE, **PADDED, "pad_output": True}, 1e-5),
        ("crop_mirror_normalize", {**NORMALIZE, "dtype": "FLOAT16", "output_layout": "HWC"}, 2**-9),
        ("crop_mirror_normalize", {**NORMALIZE, "dtype": "UINT8", "scale": 64, "shift": 128}, 1),
        ("resize_crop_mirror", {"resize_shorter": 256, "crop": [224, 224], "mirror": 1}, 1),
        ("gaussian_blur", {"sigma": [0.5, 4.0]}, 1),
        ("gaussian_blur", {"window_size": 9}, 1),
        ("gaussian_blur", {"sigma": 2.0, "window_size": 23, "dtype": "FLOAT"}, 255e-5),
    ],
    ids=str,
)
def test_matches_dali(name, options, tolerance):
    assert max(each.max() for each in differences(name, options, photos())) <= tolerance


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.uint16, 1), (np.int16, 1), (np.float32, 1e-5)]
)
def test_other_types_match_dali(dtype, tolerance):
    data = pictures(dtype, 4, [(32, 64), (128, 32)])
    for name, options in (("resize", {"size": [64, 16]}), ("gaussian_blur", {"sigma": 1.0})):
        assert max(each[1:-1, 1:-1].max() for each in differences(name, options, data)) <= tolerance


def test_reproduces_torchvisions_evaluation_input():
    from torchvision import transforms

    def graph(x):
        x = fn.resize(x, resize_shorter=256, size_rounding="truncate", subpixel_scale=False)
        return fn.crop_mirror_normalize(
            x, crop=224, rounding="half_even", mean=255 * MEAN, std=255 * STD
        )

    steps = transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()
    theirs = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    for ours, photo in zip(run(graph, photos(1)), photos(1), strict=True):
        levels = np.abs(ours - theirs(Image.fromarray(photo)).numpy()) * 255 * STD[:, None, None]
        assert levels.max() < 1.001
