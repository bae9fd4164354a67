"""Reductions and normalize against NumPy in float64."""

import numpy as np
import pytest

from dalliance import fn, types
from tests.running import make, pictures, run, tensors

SIZES = (37, 53), (2, 3), (130, 95), (1100, 2)
reductions = fn.reductions


@pytest.mark.parametrize("axes", [None, (), (0,), (1,), (-1,), (0, 1), (2, 0), (1, 2)])
def test_axes(axes):
    images = pictures(sizes=SIZES)

    def graph(x):
        mean = reductions.mean(x, axes=axes)
        simple = [f(x, axes=axes) for f in (reductions.sum, reductions.max)]
        return *simple, mean, reductions.std_dev(x, mean, axes=axes, keep_dims=True)

    for x, total, top, mean, deviation in zip(images, *run(graph, images), strict=True):
        np.testing.assert_array_equal(total, x.sum(axes), strict=True)
        np.testing.assert_array_equal(top, x.max(axes), strict=True)
        np.testing.assert_array_equal(mean, np.float32(x.mean(axes)), strict=True)
        expected = np.float32(x.std(axes, keepdims=True))
        np.testing.assert_allclose(deviation, expected, rtol=1e-6, strict=True)


def test_floats_and_empty_samples():
    samples = [*tensors(), np.float32(1e4) + np.arange(50_000, dtype=np.float32) % 3]

    def graph(x):
        plain = [f(x) for f in (reductions.min, reductions.mean_square, reductions.rms)]
        return *plain, reductions.variance(x, 1e4, ddof=1)

    for x, *actual in zip(samples, *run(graph, samples), strict=True):
        x = np.float64(x)
        square = (x**2).mean() if x.size else np.nan
        variance = ((x - 1e4) ** 2).sum() / (x.size - 1) if x.size > 1 else np.nan
        expected = x.min(initial=np.inf), square, np.sqrt(square), variance
        np.testing.assert_allclose(actual, expected, rtol=1e-7)


def test_types_and_layouts():
    def graph(x):
        return reductions.sum(x, axis_names="H"), reductions.mean(x, axes=2, dtype=types.INT8)

    total, mean = make(graph, [np.full((300, 2, 2), -200, np.int16)]).run()
    assert (total.layout(), mean.layout()) == ("WC", "HW")
    np.testing.assert_array_equal(total.at(0), np.full((2, 2), -60000, np.int64), strict=True)
    np.testing.assert_array_equal(mean.at(0), np.full((300, 2), -128, np.int8), strict=True)


MEAN = np.array([100.0, 120, 140])
HW = {"axis": (0, 1)}


@pytest.mark.parametrize(
    ("arguments", "reference"),
    [
        ({}, lambda x: (x - x.mean()) / x.std()),
        ({"axis_names": "HW", "ddof": 1}, lambda x: (x - x.mean(**HW)) / x.std(**HW, ddof=1)),
        ({"axes": [0], "epsilon": 50}, lambda x: (x - x.mean(0)) / np.sqrt(x.var(0) + 50)),
        ({"mean": 9}, lambda x: (x - 9) / np.sqrt(((x - 9) ** 2).mean())),
        ({"mean": MEAN}, lambda x: (x - MEAN) / np.sqrt(((x - MEAN) ** 2).mean(**HW))),
        ({"stddev": MEAN[None, None]}, lambda x: (x - x.mean(**HW)) / MEAN),
        ({"mean": MEAN, "stddev": 50, "scale": 2, "shift": 1}, lambda x: (x - MEAN) / 25 + 1),
    ],
)
def test_normalize(arguments, reference):
    images = pictures(sizes=SIZES)
    actual = run(lambda x: fn.normalize(x * 1.0, **arguments), images)
    for x, result in zip(images, actual, strict=True):
        expected = np.float32(reference(np.float64(x)))
        np.testing.assert_allclose(result, expected, atol=1e-5, strict=True)


def test_normalize_over_the_batch():
    images = [x // (k + 1) for k, x in enumerate(pictures(sizes=SIZES))]
    pixels = np.concatenate([x.reshape(-1, 3) for x in images])
    actual = run(lambda x: fn.normalize(x, axis_names="HW", batch=True), images, num_threads=2)
    for x, result in zip(images, actual, strict=True):
        np.testing.assert_allclose(result, (x - pixels.mean(0)) / pixels.std(0), atol=1e-5)


def test_a_listed_mask_is_not_normalised():
    (x,) = pictures(sizes=[(9, 7)])
    (image,), (mask,) = run(lambda x: fn.normalize([x, fn.as_mask(x)]), [x])
    np.testing.assert_allclose(image, (x - x.mean()) / x.std(), atol=1e-5)
    np.testing.assert_array_equal(mask, x, strict=True)


def test_flat_and_tiny_samples_give_the_shift():
    samples = [np.full(size, 0.1, np.float32) for size in (0, 1, 5000)]
    actual = run(lambda x: fn.normalize(x, shift=128, ddof=1, dtype=types.UINT8), samples)
    for x, result in zip(samples, actual, strict=True):
        np.testing.assert_array_equal(result, np.full(x.shape, 128, np.uint8), strict=True)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: reductions.sum(x, axes=3), "out of range"),
        (lambda x: reductions.sum(x, axes=0, axis_names="H"), "not both"),
        (lambda x: reductions.std_dev(x, reductions.mean(x, axes=0), axes=1), "the same axes"),
        (lambda x: fn.normalize(x, mean=[1, 2]), "does not fit"),
        (lambda x: fn.normalize(x, mean=np.ones((1, 1, 1, 3))), "does not fit"),
        (lambda x: fn.normalize(x, mean=[1, 2], stddev=1), "does not broadcast"),
        (lambda x: fn.normalize(x, stddev=-1), "at least 0"),
        (lambda x: fn.normalize(x, axes=0, batch=True), "must agree"),
    ],
)
def test_errors(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph, pictures())
