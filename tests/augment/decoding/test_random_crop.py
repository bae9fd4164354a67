import numpy as np
import pytest
from PIL import Image
from scipy import stats

from dalliance import fn
from tests.augment.decoding.files import as_arrays, saved
from tests.running import run


def windows(height, width, count, **arguments):
    """Return the (top, left, height, width) that were cut from a picture of its coordinates."""
    pixels = np.dstack([*np.mgrid[:height, :width], np.zeros((height, width))]).astype(np.uint8)
    files = as_arrays([saved(Image.fromarray(pixels), "BMP")] * count)
    crops = run(lambda x: fn.decoders.image_random_crop(x, cache_size=1, **arguments), files)
    return np.array([(*crop[0, 0, :2], *crop.shape[:2]) for crop in crops]).T


def test_area_aspect_and_place_have_their_distributions():
    ranges = {"random_area": (0.1, 0.3), "random_aspect_ratio": (0.4, 2.5)}
    top, left, height, width = windows(250, 250, 1500, **ranges)
    shares = [
        (height * width / 250**2 - 0.1) / 0.2,
        np.log(width / height / 0.4) / np.log(2.5 / 0.4),
        (top + 0.5) / (251 - height),
        (left + 0.5) / (251 - width),
    ]
    for share in shares:
        assert stats.kstest(share, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(shares) - np.eye(4)).max() < 0.1


def test_every_place_is_reached():
    ranges = {"random_area": (0.25, 0.25), "random_aspect_ratio": (1, 1)}
    top, left, height, width = windows(4, 4, 200, **ranges)
    assert {*height, *width} == {2}
    assert set(zip(top, left, strict=True)) == set(np.ndindex(3, 3))


def test_where_no_attempt_fits_the_largest_allowed_window_is_placed_at_random():
    _, left, height, width = windows(10, 250, 50, random_area=(0.5, 1))
    assert ({*height}, {*width}) == ({10}, {13})
    assert len({*left}) > 30


@pytest.mark.parametrize("size", [(1, 1), (1, 200), (200, 1)])
def test_thin_pictures(size):
    _, _, height, width = windows(*size, 20)
    assert {*height, *width} == {1}


def test_a_range_for_each_sample():
    def graph(x, area):
        return fn.decoders.image_random_crop(x, random_area=area, random_aspect_ratio=(1, 1))

    files = as_arrays([saved(Image.new("RGB", (40, 40)))] * 2)
    crops = run(graph, files, [np.float32([0.25, 0.25]), np.float32([1, 1])])
    assert [crop.shape[0] for crop in crops] == [20, 40]
    with pytest.raises(ValueError, match="random_area must have"):
        run(graph, files, [np.float32([0.25, 0.25]), np.float32([1, 0.5])])


def test_an_area_above_one_is_drawn_again():
    _, _, height, width = windows(50, 50, 300, random_area=(0.5, 1.25), random_aspect_ratio=(1, 1))
    assert abs((height * width).mean() / 2500 - 0.75) < 0.04
