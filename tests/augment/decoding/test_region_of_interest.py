import numpy as np
import pytest

from dalliance import fn, types
from tests.augment.decoding.files import as_arrays, by_pillow, saved, scene, watch_decoding
from tests.running import run

FILES = [
    saved(
        scene(90 + at, 140 - at, "RGB" if at % 5 else "L", at), orientation=at, subsampling=at % 3
    )
    for at in range(10)
] * 3


@pytest.fixture
def windows(monkeypatch):
    return watch_decoding(monkeypatch)


def assert_as_on_decoded_pictures(graph, files=FILES):
    got = run(lambda x: graph(fn.decoders.image(x)), as_arrays(files))
    for first, second in zip(got, run(graph, list(map(by_pillow, files))), strict=True):
        np.testing.assert_array_equal(first, second, strict=True)


@pytest.mark.parametrize("size", [7, (150, 40)])
@pytest.mark.parametrize("filter", [types.INTERP_NN, types.INTERP_LINEAR, types.INTERP_LANCZOS3])
def test_only_what_random_resized_crop_uses_is_decoded(size, filter, windows):
    def graph(x):
        return fn.random_resized_crop(x, size=size, interp_type=filter, random_area=(0.02, 0.5))

    assert_as_on_decoded_pictures(graph)
    assert_as_on_decoded_pictures(graph, [*FILES, saved(scene(50, 50), "PNG")])
    assert len(windows) >= 2 * len(FILES)
    assert (
        np.mean([height * width for height, width in windows]) < 0.8 * 90 * 140
    )  # the smallest file


def two_views(x):
    return fn.cat(*(fn.random_resized_crop(x, size=9) for _ in range(2)))


def drawn_argument(x):
    return fn.random_resized_crop(x, size=9, random_area=(0.1, fn.random.uniform(range=(0.2, 1))))


def in_a_list(x):
    return fn.cat(*fn.random_resized_crop([x, x], size=9))


@pytest.mark.parametrize("graph", [two_views, drawn_argument, in_a_list])
def test_other_uses(graph, windows):
    assert_as_on_decoded_pictures(graph)


def test_a_picture_that_the_user_gets_is_whole(windows):
    def graph(x):
        pictures = fn.decoders.image(x)
        return pictures, fn.random_resized_crop(pictures, size=9)

    for picture, data in zip(run(graph, as_arrays(FILES))[0], FILES, strict=True):
        np.testing.assert_array_equal(picture, by_pillow(data))
