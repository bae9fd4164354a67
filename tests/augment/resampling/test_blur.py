import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from dalliance import fn, types
from tests.running import pictures, run

SIZES = ((37, 53), (64, 41), (1, 1), (1, 30), (25, 1), (2, 3))


def scipy_blur(picture, sigma, radius):
    return gaussian_filter(picture.astype(float), sigma, radius=radius, axes=(0, 1), mode="mirror")


@pytest.mark.parametrize(
    ("options", "sigma", "radius"),
    [
        ({"sigma": 0.3}, 0.3, 1),
        ({"sigma": (0.6, 2.1)}, (0.6, 2.1), (2, 7)),
        ({"window_size": 7}, 1.4, 3),
        ({"sigma": 2, "window_size": (1, 23)}, 2, (0, 11)),
        ({"sigma": (0, 40), "window_size": (3, 0)}, (0.8, 40), (1, 120)),
        ({"sigma": 1e-30}, 0, 0),
        ({"sigma": 1000, "window_size": 5}, 1000, 2),
    ],
)
def test_matches_scipy(options, sigma, radius):
    data = pictures(sizes=SIZES)
    results = run(lambda x: fn.gaussian_blur(x, **options), data)
    for result, each in zip(results, data, strict=True):
        assert result.dtype == np.uint8
        np.testing.assert_allclose(result, np.rint(scipy_blur(each, sigma, radius)), rtol=0, atol=1)


@pytest.mark.parametrize(
    ("source", "dtype", "channels", "tolerance"),
    [
        (np.uint8, np.uint8, 7, 1),
        (np.uint8, np.float32, 1, 1e-4),
        (np.uint16, np.uint16, 4, 0.52),
        (np.float32, np.float32, 3, 1e-6),
    ],
)
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_types_layouts_and_a_sigma_for_each_sample(source, dtype, channels, tolerance, layout):
    data, sigmas = pictures(source, channels, SIZES), list(np.float32([1, 2, 0.5, 3, 1.5, 4]))
    order = (0, 1, 2) if layout == "HWC" else (2, 0, 1)
    results = run(
        lambda x, sigma: fn.gaussian_blur(x, sigma=sigma, dtype=dtype),
        [each.transpose(order) for each in data],
        sigmas,
        layout=[layout, None],
    )
    for result, each, sigma in zip(results, data, sigmas, strict=True):
        expected = scipy_blur(each, float(sigma), int(np.ceil(3 * sigma))).transpose(order)
        assert result.dtype == dtype
        np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance)


def test_flat_pictures_stay_flat():
    sigmas = list(np.geomspace(0.1, 1365, 60))
    data = [np.full((3, 4, 3), 255, np.uint8)] * len(sigmas)
    assert (np.array(run(lambda x, s: fn.gaussian_blur(x, sigma=s), data, sigmas)) == 255).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a sigma or a window_size"),
        ({"window_size": (3, 4)}, "window_size must be odd, not 4"),
        ({"sigma": -1}, "sigma must be at least 0"),
        ({"sigma": (1, 1, 1)}, "sigma must be one number or two"),
        ({"sigma": 1, "dtype": types.INT32}, "dtype must be the input's"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(lambda x: fn.gaussian_blur(x, **options), pictures())


def test_int32_is_blurred_as_float32_and_rounded():
    def graph(x):
        wide = x * np.int32(1000)
        return [fn.gaussian_blur(each, sigma=1.5) for each in (wide, fn.cast(wide, dtype="f4"))]

    for whole, real in zip(*run(graph, pictures()), strict=True):
        assert whole.dtype == np.int32 and np.abs(whole - real).max() <= 0.5
