"""Depths other than 8 bits, and masks, in the formats other than PNG and TIFF."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from dalliance import types
from dalliance.augment.decoding.pillow import Undecodable
from tests.augment.decoding.files import by_pillow, saved, scene
from tests.augment.decoding.writers import (
    assert_same,
    bmp,
    labels,
    noise,
    picture,
    pnm,
    remove_extra,
    scaled,
)
from tests.running import DATA, needs_data


def assert_levels(data, values, white):
    for dtype in np.uint8, np.uint16:
        assert_same(picture(data, dtype=dtype), scaled(values, white, dtype))
    assert_same(picture(data, dtype=np.float32), np.float32(values / white))
    if values.ndim == 2:
        assert_same(labels(data), np.int32(values))


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("white", [1, 3, 20, 100, 255, 256, 1023, 65535])
@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3)])
def test_pnm(shape, white, plain, monkeypatch):
    remove_extra(monkeypatch)
    values = noise(shape, white)
    data = pnm(values, white, plain)
    assert_levels(data, values, white)
    assert_levels(data + data, values, white)
    if white < 256:
        assert_same(picture(data, types.RGB), by_pillow(data))
        assert_same(picture(data, types.GRAY), by_pillow(data, "L"))


def test_pnm_as_windows_saves_it():
    values = noise((5, 7))
    text = pnm(values, 255, plain=True).replace(b"\n", b"\r\n")
    for data in text, b"\xef\xbb\xbf" + text, b"P5\r\n7 5\r\n255\r\n" + values.tobytes():
        assert_same(picture(data), values)
    assert picture(b"P5 2 1 255\r\n\7").ravel().tolist() == [10, 7]


def test_black_and_white_are_the_same_ycbcr_at_any_depth():
    for white in 1, 3, 1023:
        got = picture(pnm(np.array([[0, white]]), white), types.YCbCr)
        assert got.tolist() == [[[16, 128, 128], [235, 128, 128]]]


@pytest.mark.parametrize(("scale", "order"), [("-1.0", "<"), ("1.0", ">")])
@pytest.mark.parametrize(("kind", "channels"), [("f", 1), ("F", 3)])
def test_pfm(kind, channels, scale, order):
    values = np.random.default_rng(0).normal(0, 99, (5, 7, channels)).astype("f4")
    data = f"P{kind}\n7 5\n{scale}\n".encode() + values[::-1].astype(order + "f4").tobytes()
    assert_same(picture(data, dtype=np.float32), values)


@pytest.mark.parametrize("container", ["jp2", "j2k"])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 9, 12, 16])
@pytest.mark.parametrize("bands", [(), (2,), (3,), (4,), (5,)])
def test_jpeg2000(bands, bits, container):
    values = noise((33, 35, *bands), 2**bits - 1)
    data = imagecodecs.jpeg2k_encode(
        values, codecformat=container, bitspersample=bits, reversible=True
    )
    assert_levels(data, values, 2**bits - 1)


def test_signed_jpeg2000():
    values = np.int16(noise((33, 35), 4095)) - 2000
    data = imagecodecs.jpeg2k_encode(values, reversible=True)
    assert_same(picture(data, dtype=np.int16), values)
    assert_same(labels(data), np.int32(values))


@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("bands", [(), (3,), (4,)])
def test_avif(bands, bits):
    white = 2**bits - 1
    values = noise((16, 18, *bands), white)
    data = imagecodecs.avif_encode(values, 100, speed=10, bitspersample=bits, numthreads=1)
    colors = types.ANY_DATA if bands else types.GRAY
    assert_same(picture(data, colors, np.uint16), scaled(values, white, np.uint16))
    assert abs(picture(data, colors) - np.atleast_3d(values) / white * 255).max() <= 1
    if not bands:
        assert_same(labels(data), np.int32(values))


@pytest.mark.parametrize("bits", [4, 12, 16])
def test_lossless_jpeg(bits):
    values = noise((9, 11), 2**bits - 1)
    data = imagecodecs.jpeg8_encode(values, lossless=True, bitspersample=bits)
    assert_levels(data, values, 2**bits - 1)


@needs_data
def test_a_twelve_bit_jpeg_is_near_its_original():
    folder = DATA / "formats/libjpeg-turbo"
    got = picture((folder / "monkey12.jpg").read_bytes(), dtype=np.uint16)
    original = imagecodecs.png_decode((folder / "monkey16.png").read_bytes())
    assert abs(np.int32(got) - original).mean() < 0.02 * 65535
    assert len(np.unique(got)) > 2000


def test_without_the_extra_no_bit_is_lost_in_silence(monkeypatch):
    values = noise((33, 35, 3), 4095)
    files = [imagecodecs.jpeg2k_encode(values), imagecodecs.jpeg8_encode(values, bitspersample=12)]
    files.append(imagecodecs.avif_encode(values, speed=10, bitspersample=12, numthreads=1))
    remove_extra(monkeypatch)
    for data in files:
        with pytest.raises(Undecodable, match=r"1[26].bit.*dalliance\[formats\]"):
            picture(data, dtype=np.uint16)


@pytest.mark.parametrize("bits", [1, 4, 8])
@pytest.mark.parametrize(
    "greys", [(0, 255), (255, 0), (0, 1), range(4), range(16), range(0, 256, 17)]
)
def test_bmp_with_a_grey_palette(greys, bits):
    greys = greys[: 2**bits]
    indices = noise((5, 7), len(greys) - 1)
    data = bmp(indices, bits, greys)
    assert_same(labels(data), np.int32(indices))
    assert_same(picture(data, types.RGB), np.dstack([np.uint8(greys)[indices]] * 3))
    assert_same(picture(data)[..., :1], np.uint8(greys)[indices])


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "PPM", "GIF", "WEBP", "JPEG2000"])
def test_masks_that_pillow_saved(format):
    values = noise((9, 11), 3)
    images = [Image.fromarray(values)]
    if format in ("PNG", "BMP", "TIFF", "GIF"):
        images.append(Image.fromarray(values))
        images[-1].putpalette(noise((4, 3)).tobytes())
    for image in images:
        assert_same(labels(saved(image, format, lossless=True, optimize=False)), np.int32(values))
    if format in ("PNG", "BMP", "TIFF", "PPM"):
        assert_same(labels(saved(Image.fromarray(values > 1), format)), np.int32(values > 1))


def test_a_coloured_webp_is_no_mask():
    with pytest.raises(Undecodable, match="not RGB"):
        labels(saved(scene(9, 11), "WEBP"))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP"])
def test_pictures_of_several_strips(format):
    data = saved(scene(700, 401), format, orientation=6)
    assert_same(picture(data, types.RGB), by_pillow(data))
    assert_same(picture(data, types.BGR, np.uint16), by_pillow(data)[..., ::-1] * np.uint16(257))
