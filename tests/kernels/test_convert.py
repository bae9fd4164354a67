import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.kernels.launching import elementwise

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]


def rounded(value, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    if not math.isfinite(value):
        return 0 if math.isnan(value) else high if value > 0 else low
    nearest = math.floor(abs(Fraction(value)) + Fraction(1, 2))
    return min(max(-nearest if value < 0 else nearest, low), high)


@pytest.mark.parametrize("source", ["f4", "f8", "i2", "u4", "i8", "u8"])
def test_integers_round_half_away_from_zero_and_saturate(source):
    edges = [
        sign * 2**bits for bits in (0, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64) for sign in (1, -1)
    ]
    if source[0] == "f":
        near = [edge + shift for edge in (0, *edges) for shift in (-1.5, -0.5, 0, 0.5, 1, 1.5)]
        values = np.array([*near, np.nan, np.inf, -np.inf], source)
        values = np.concatenate([values, np.nextafter(values, 0), np.nextafter(values, 1e30)])
    else:
        values = np.array([rounded(e + shift, source) for e in edges for shift in (-1, 0)], source)
    found = elementwise(lambda x: [x.astype(dtype) for dtype in INTEGERS], values)
    for dtype, result in zip(INTEGERS, found, strict=True):
        assert result.tolist() == [rounded(value, dtype) for value in values.tolist()], dtype


def test_every_float16_widens_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    assert_array_equal(elementwise(lambda x: [x.astype("f4")], halves)[0], halves.astype("f4"))


@pytest.mark.parametrize("source", ["f4", "f8"])
def test_float16_rounds_to_nearest_even(source):
    steps = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(source)
    ties = np.append((steps[1:] + steps[:-1]) / 2, [65520, 1e30, np.inf, np.nan]).astype(source)
    values = np.concatenate([steps, ties, np.nextafter(ties, 0), -np.nextafter(ties, 1e9)])
    with np.errstate(over="ignore"):
        assert_array_equal(elementwise(lambda x: [x.astype("f2")], values)[0], values.astype("f2"))
