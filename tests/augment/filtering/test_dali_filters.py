"""`laplacian`, `dilate`, `erode` and `debayer` against SciPy and plain NumPy."""

import numpy as np
import pytest
from scipy import ndimage

from dalliance import fn, types
from tests.running import pictures, run


def test_the_smallest_laplacian_of_a_volume_is_scipys():
    volume = np.random.default_rng(0).integers(0, 256, (5, 9, 20), np.uint8)
    (found,) = run(
        lambda x: fn.laplacian(x, smoothing_size=1, dtype=types.FLOAT), [volume], layout="DHW"
    )
    np.testing.assert_array_equal(found, ndimage.laplace(volume.astype(float), mode="mirror"))


@pytest.mark.parametrize(
    ("border", "mode"),
    [("constant", "constant"), ("reflect_101", "mirror"), ("wrap", "wrap")],
)
def test_morphology_is_scipys(border, mode):
    def graph(x):
        return (
            fn.experimental.dilate(x, mask_size=(8, 3), anchor=(1, 2), border_mode=border),
            fn.experimental.erode(fn.as_mask(x), iterations=2, border_mode=border),
        )

    for x, dilated, eroded in zip(pictures(), *run(graph, pictures()), strict=True):
        wanted = ndimage.maximum_filter(x, (3, 8, 1), mode=mode, origin=(1, -3, 0))
        np.testing.assert_array_equal(dilated, wanted)
        wanted = ndimage.minimum_filter(x, (5, 5, 1), mode=mode, cval=255)
        np.testing.assert_array_equal(eroded, wanted)


POSITIONS = [np.int32(each) for each in np.ndindex(2, 2)]


def sensed(picture):
    rows, columns = np.indices(picture.shape[:2])
    return [picture[rows, columns, (rows + y) % 2 + (columns + x) % 2] for y, x in POSITIONS]


def debayered(picture, algorithm):
    def graph(x, blue):
        return fn.debayer(x, blue_position=blue, algorithm=algorithm)

    return np.array(run(graph, sensed(picture), POSITIONS))


def test_bilinear_debayering_restores_ramps():
    rows, columns = np.indices((10, 40))
    ramps = np.dstack([4 * rows + 2 * columns, 200 - 4 * columns, 99 + 8 * rows]).astype(np.uint8)
    wanted = np.pad(ramps[1:-1, 1:-1], ((1, 1), (1, 1), (0, 0)), "edge")
    np.testing.assert_array_equal(debayered(ramps, "bilinear_ocv"), [wanted] * 4)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2)])
def test_npps_method_takes_green_along_an_edge(order):
    picture = np.full((12, 12, 3), (10, 20, 30), np.uint8)
    picture[:, 5:] = 200, 150, 100
    picture = picture.transpose(order)
    found = debayered(picture, "default_npp")
    np.testing.assert_array_equal(found[..., 1], [picture[..., 1]] * 4)
    np.testing.assert_array_equal(found[:, :4, :4], [picture[:4, :4]] * 4)


@pytest.mark.parametrize(
    ("call", "shape", "message"),
    [
        (lambda x: fn.debayer(x, blue_position=(0, 0)), (6, 7), "must be even"),
        (lambda x: fn.debayer(x, blue_position=(0, 0)), (6, 6, 3), "one channel"),
        (lambda x: fn.laplacian(x, window_size=4), (6, 6), "must be odd"),
        (lambda x: fn.laplacian(x, scale=(1, 2, 3)), (6, 6), "each of the 2 axes"),
        (lambda x: fn.experimental.erode(x, anchor=3), (6, 6, 3), "below mask_size"),
    ],
)
def test_bad_input_is_named(call, shape, message):
    with pytest.raises(ValueError, match=message):
        run(call, [np.zeros(shape, np.uint8)])
