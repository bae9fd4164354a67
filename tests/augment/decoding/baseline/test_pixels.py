"""The native loops give Pillow's pixels, and take every usual file themselves."""

import itertools

import numpy as np
import pytest
from PIL import Image

from dalliance.augment.decoding.baseline import record as r
from tests.augment.decoding.baseline.loops import Decoder, by_pillow, cut
from tests.augment.decoding.files import SAMPLINGS, jpeg_of, saved, scene, segments, some_windows
from tests.running import DATA, needs_data

MODES = pytest.mark.parametrize("progressive", [False, True], ids=["sequential", "progressive"])
EVERY_SAMPLING = pytest.mark.parametrize("sampling", SAMPLINGS)


@pytest.fixture(scope="module")
def decode():
    return Decoder()


def check(decode, data, windows=0, **options):
    expected = by_pillow(data, **options)
    np.testing.assert_array_equal(decode(data, **options), expected, strict=True)
    rng = np.random.default_rng(len(data))
    for window in some_windows(*expected.shape[:2], windows, rng) if windows else ():
        got = decode(data, tuple(map(int, window)), **options)
        np.testing.assert_array_equal(got, cut(expected, window), str(window), strict=True)


@MODES
@EVERY_SAMPLING
def test_every_small_size(decode, sampling, progressive):
    for height, width in itertools.product([1, 2, 3, 8, 9, 16, 17], [*range(1, 19), 63, 64, 65]):
        check(decode, jpeg_of(height, width, sampling, progressive=progressive), windows=6)


@MODES
@EVERY_SAMPLING
def test_qualities_from_1_to_100(decode, sampling, progressive):
    for quality in [1, 2, *range(5, 100, 13), 99, 100]:
        options = {"quality": quality, "optimize": quality % 2, "progressive": progressive}
        check(decode, jpeg_of(131, 203, sampling, quality, **options), windows=12)


@MODES
@EVERY_SAMPLING
@pytest.mark.parametrize("interval", [1, 2, 7, 13, 100, 5000])
def test_restart_intervals(decode, sampling, progressive, interval):
    options = {"restart_marker_blocks": interval, "progressive": progressive, "quality": 95}
    check(decode, jpeg_of(230, 203, sampling, **options), windows=20)


@MODES
@EVERY_SAMPLING
def test_windows_of_several_bands_and_rounds_of_spans(decode, sampling, progressive):
    data = jpeg_of(1100, 1203, sampling, quality=97, progressive=progressive)
    assert len(data) > 500_000
    check(decode, data, windows=10)


@EVERY_SAMPLING
@pytest.mark.parametrize("shape", [(40_000, 9), (9, 40_000)])
def test_long_strips(decode, sampling, shape):
    for options in ({}, {"progressive": True}, {"restart_marker_blocks": 1}):
        check(decode, jpeg_of(*shape, sampling, **options), windows=6)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_periodic_bits_on_which_lanes_never_fall_in_step(decode, mode, optimize):
    stripes = Image.fromarray(np.tile(np.arange(8, dtype=np.uint8) * 30, (1500, 190)))
    for picture in (Image.new("L", (1500, 1500), 77), stripes):
        check(decode, saved(picture.convert(mode), optimize=optimize), windows=6)


@MODES
@EVERY_SAMPLING
@pytest.mark.parametrize("colors", ["RGB", "BGR", "GRAY", "YCbCr", "ANY_DATA"])
def test_colours_and_turns(decode, colors, sampling, progressive):
    for orientation in range(1, 9):
        data = jpeg_of(75, 93, sampling, orientation=orientation, progressive=progressive)
        check(decode, data, windows=8, colors=colors)


@MODES
@EVERY_SAMPLING
def test_reduced_pictures(decode, sampling, progressive):
    shapes = [(2, 2), (4, 7), (8, 8), (9, 17), (23, 16), (41, 33), (163, 301), (900, 1001)]
    for shape, turn in zip(shapes, [1, 6, 1, 1, 3, 8, 1, 1], strict=True):
        data = jpeg_of(*shape, sampling, orientation=turn, progressive=progressive)
        for factor in (1, 2, 4, 8):
            check(decode, data, windows=6, reduce_to=max(min(shape) // factor, 1))


def test_sixteen_bit_quantizers(decode):
    data = saved(scene(40, 50), qtables=[[300] * 64, list(range(250, 314))])
    assert b"\xff\xc1" in data
    check(decode, data)


def test_padding_that_real_writers_add(decode):
    data = jpeg_of(60, 70, "4:2:0", restart_marker_blocks=3)
    _, at, _ = segments(data)[1]
    check(decode, data[:at] + b"\0\0\xff" + data[at:])
    check(decode, data.replace(b"\xff\xd1", b"\xff\xff\xff\xd1")[:-2] + b"\0\xff\xff\xd9")
    check(decode, data + b"a video follows \xff\xd8\xff")


@pytest.mark.parametrize(
    "data",
    [
        saved(scene(16, 16, "CMYK")),
        saved(scene(16, 16), keep_rgb=True),
        saved(scene(16, 16), "PNG"),
        saved(scene(16, 16), subsampling="4:2:0").replace(b"\x01\x22\x00", b"\x01\x41\x00"),
        saved(scene(16, 16)).replace(b"\xff\xc0", b"\xff\xc9"),
        b"",
    ],
    ids=["CMYK", "RGB", "PNG", "4:1:1", "arithmetic", "empty"],
)
def test_the_header_leaves_other_files_to_pillow(decode, data):
    assert decode.header(data)[r.KIND] == r.FOR_PILLOW


@MODES
def test_a_file_cut_anywhere_is_left_to_pillow_whatever_the_window(decode, progressive):
    data = jpeg_of(40, 40, "4:2:0", progressive=progressive)
    for size in range(len(data)):
        assert decode(data[:size], (0, 0, 1, 1)) is None


def test_a_progressive_file_without_its_last_scan_is_left_to_pillow(decode):
    data = jpeg_of(40, 40, "4:2:0", progressive=True)
    assert decode(data[: data.rindex(b"\xff\xc4")] + b"\xff\xd9") is None


@pytest.mark.parametrize("window", [(0, 0, 0, 5), (0, 0, 5, 0), (-1, 0, 5, 5), (0, 36, 5, 5)])
def test_a_window_that_is_empty_or_outside_is_refused(decode, window):
    assert decode(jpeg_of(40, 40, "4:2:0"), window) is None


@needs_data
def test_photographs(decode):
    for path in sorted(DATA.glob("photos/*/*")):
        check(decode, path.read_bytes(), windows=6)
