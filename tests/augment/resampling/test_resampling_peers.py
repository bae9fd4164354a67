"""Comparisons with real DALI and torchvision, on photographs."""

import functools

import numpy as np
import pytest
from PIL import Image

import dalliance
from dalliance import fn
from tests.augment.color.comparing import photographs
from tests.augment.geometry.test_geometry_peers import photos as converted
from tests.running import DATA, needs_data, run

pytestmark = [pytest.mark.peers, needs_data]

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@functools.cache
def photos():
    return photographs(7)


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
        {"size": [128, 128], "interp_type": "INTERP_NN"},
    ],
    ids=str,
)
def test_resize_is_dalis_inside_the_border(options):
    assert max(each[8:-8, 8:-8].max() for each in differences("resize", options, photos())) <= 1


@pytest.mark.parametrize("size", [[224, 224], [701, 601], [120, 700]], ids=str)
@pytest.mark.parametrize(
    ("name", "levels", "floats"),
    [("LINEAR", 1, 5e-5), ("CUBIC", 1, 1e-3), ("LANCZOS3", 1, 1e-3), ("GAUSSIAN", 5, 0.02)],
)
def test_filters_differ_from_dalis_by_no_more_than_the_manual_says(name, levels, floats, size):
    def worst(data):
        found = differences("resize", {"size": size, "interp_type": f"INTERP_{name}"}, data)
        return max(each[12:-12, 12:-12].max() for each in found)

    # At half the contrast no filter overshoots, so nothing is clipped between the passes.
    assert worst([each // 2 + 64 for each in photos()]) <= levels
    assert worst(converted(np.float32, 1)) <= floats


@pytest.mark.parametrize("name", ["LINEAR", "CUBIC", "LANCZOS3"])
def test_floats_differ_by_dalis_own_rounding(name):
    data, kind = converted(np.float32, 1), getattr(dalliance.types, f"INTERP_{name}")
    pillows = {"LINEAR": Image.BILINEAR, "CUBIC": Image.BICUBIC, "LANCZOS3": Image.LANCZOS}[name]
    found = run(lambda x: fn.resize(x, size=(701, 203), interp_type=kind), data)
    for ours, photo in zip(found, data, strict=True):
        exact = Image.fromarray(photo[..., 0]).resize((203, 701), pillows)
        assert np.abs(ours[..., 0] - exact).max() < 1e-6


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
        ("crop_mirror_normalize", {**NORMALIZE, "fill_values": 5.0, "pad_output": True}, 1e-5),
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


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(
    ("dtype", "factor", "tolerance"),
    [(np.uint8, 1, 1), (np.uint16, 257, 1), (np.int16, -128, 1), (np.float32, 1, 1e-5)],
)
def test_other_types_and_channels_match_dali(dtype, factor, tolerance, channels):
    data = [each[:255, :255] * dtype(factor) for each in converted(dtype, channels)]
    for name, options in (
        ("flip", {"vertical": 1}),
        ("crop", {"crop": [101, 77]}),
        ("crop_mirror_normalize", {"mean": 0.4, "std": 58.0 * factor, "mirror": 1}),
        ("resize_crop_mirror", {"resize_shorter": 85, "crop": [71, 71], "mirror": 2}),
        ("gaussian_blur", {"sigma": 1.0}),
    ):
        found = differences(name, options, [np.ascontiguousarray(each) for each in data])
        bound = 1e-5 if name == "crop_mirror_normalize" else tolerance
        assert max(each.max() for each in found) <= bound, name


@pytest.mark.parametrize("name", ["LINEAR", "CUBIC"])
def test_reproduces_torchvisions_evaluation_input(name):
    from torchvision import transforms

    def graph():
        jpegs, _ = fn.readers.file(files=paths)
        x = fn.decoders.image(jpegs, adjust_orientation=False)
        options = {"size_rounding": "truncate", "subpixel_scale": False, "interp_type": kind}
        x = fn.resize(x, resize_shorter=256, **options)
        return fn.crop_mirror_normalize(
            x, crop=224, rounding="half_even", mean=255 * MEAN, std=255 * STD
        )

    paths = sorted(map(str, (DATA / "photos").glob("*/*")))
    kind = getattr(dalliance.types, f"INTERP_{name}")
    resize = transforms.Resize(256, transforms.InterpolationMode[f"BI{name}"])
    steps = resize, transforms.CenterCrop(224), transforms.ToTensor()
    theirs = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    for ours, path in zip(run(graph, batch_size=len(paths)), paths, strict=True):
        wanted = theirs(Image.open(path).convert("RGB")).numpy()
        assert (np.abs(ours - wanted) * 255 * STD[:, None, None]).max() < 1.001
