"""Levels in the wrong units get one warning, and proper ones none."""

import numpy as np
import pytest

from dalliance import fn, types
from tests.running import pictures, warnings_of

BYTES, FLOATS = pictures(), pictures(np.float32)
NEED_WHITE = [
    lambda x: fn.color_jitter(x, 0.2),
    lambda x: fn.contrast(x, contrast=1.2),
    lambda x: fn.color_twist(x, contrast=1.2),
    lambda x: fn.brightness(x, brightness_shift=0.1),
    lambda x: fn.color_space_conversion(x, image_type=types.RGB, output_type=types.YCbCr),
    lambda x: fn.gamma(x, 2),
    lambda x: fn.posterize(x, 4),
    lambda x: fn.sharpness(x, 2),
    fn.autocontrast,
    fn.invert,
    fn.solarize,
]


@pytest.mark.parametrize("operator", NEED_WHITE)
def test_colour_operators_warn_of_floats_up_to_255(operator):
    (found,) = warnings_of(lambda x: operator(x * 1.1), BYTES)
    assert "by 255" in found
    assert not warnings_of(lambda x: operator(x * 1.5 - 0.2), FLOATS)


def test_a_normalised_picture_gets_the_warning():
    assert len(warnings_of(lambda x: fn.invert(fn.normalize(x)), FLOATS)) == 1


def test_operators_that_work_in_any_unit_do_not_warn():
    def graph(x):
        x = fn.grayscale(fn.hue(fn.brightness(x * 1.1, brightness=1.2), hue=9))
        return fn.contrast(x, contrast=1.2, contrast_center=128)

    assert not warnings_of(graph, BYTES)


@pytest.mark.parametrize(
    "operator",
    [
        lambda x, mean, std: fn.crop_mirror_normalize(x, mean=mean, std=std),
        lambda x, mean, std: fn.normalize(x, mean=[mean] * 3, stddev=std),
    ],
)
@pytest.mark.parametrize(
    ("samples", "mean", "std", "remedy"),
    [
        (BYTES, 0.485, 0.229, "multiply"),
        ([np.float32(x) for x in BYTES], 0.5, 0.5, "multiply"),
        (FLOATS, 123.7, 58.4, "divide"),
        (BYTES, 123.7, 58.4, None),
        (FLOATS, 0.485, 0.229, None),
        (BYTES, 0, 255, None),
        ([x // 128 for x in BYTES], 0.5, 0.5, None),
        ([x * 0 for x in FLOATS], 123.7, 58.4, None),
    ],
)
def test_a_mean_in_other_units(operator, samples, mean, std, remedy):
    found = warnings_of(lambda x: operator(x, mean, std), samples)
    assert [remedy in each for each in found] == [True] * bool(remedy)
