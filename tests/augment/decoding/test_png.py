import itertools
import zlib

import imagecodecs
import numpy as np
import pytest

from dalliance import types
from dalliance.augment.decoding.formats import png as reader
from dalliance.augment.decoding.pillow import Undecodable
from tests.augment.decoding.files import by_pillow, saved, scene
from tests.augment.decoding.writers import (
    assert_same,
    chunk,
    labels,
    noise,
    picture,
    png,
    remove_extra,
    scaled,
)
from tests.running import DATA, needs_data

CHANNELS = {0: 1, 2: 3, 4: 2, 6: 4}
KINDS = [(0, 1), (0, 2), (0, 4), *itertools.product(CHANNELS, (8, 16))]
SIZES = [(1, 1), (1, 9), (2, 1), (3, 3), (8, 5), (33, 35)]


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("color_type", "bits"), KINDS)
def test_every_kind_keeps_its_levels_without_the_extra(color_type, bits, interlaced, monkeypatch):
    remove_extra(monkeypatch)
    white, channels = 2**bits - 1, CHANNELS[color_type]
    for size in SIZES:
        values = noise((*size, channels), white)
        data = png(values, bits, color_type, interlaced, piece=7)
        assert_same(picture(data, dtype=np.uint16), scaled(values, white, np.uint16), size)
        assert_same(picture(data, dtype=np.float32), np.float32(values / white), size)
        narrow = (
            np.uint8(values >> 8) if bits == 16 and channels > 1 else scaled(values, white, "u1")
        )
        assert_same(picture(data), narrow, size)
        rgb = [0, 0, 0] if channels < 3 else [2, 1, 0]
        assert_same(picture(data, types.BGR), narrow[..., rgb], size)
        if channels < 3:
            assert_same(labels(data), np.int32(values[..., :1]), size)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_palettes(bits, interlaced):
    indices, colors = noise((9, 11), 2**bits - 1), noise((2**bits, 4))
    colors[-1, 3] = 255  # tRNS may be shorter than the palette
    palette = chunk(b"PLTE", colors[:, :3].tobytes()) + chunk(b"tRNS", colors[:-1, 3].tobytes())
    data = png(indices, bits, 3, interlaced, palette)
    assert_same(picture(data), colors[indices])
    assert_same(picture(data, types.RGB), colors[indices, :3])
    assert_same(labels(data), np.int32(indices))


@needs_data
def test_pngsuite_equals_libpng_at_full_depth():
    paths = sorted(DATA.glob("formats/pngsuite/*.png"))
    assert len(paths) >= 50
    for path in paths:
        expected = np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))
        expected = expected if expected.dtype == np.uint16 else expected * np.uint16(257)
        got = picture(path.read_bytes(), dtype=np.uint16, upright=False)
        # libpng turns a transparent colour into an alpha channel.
        has_key = path.name[:2] == "tb" and path.name[4] != "3"
        assert_same(got, expected[..., :-1] if has_key else expected, path.name)


def test_sixteen_bits_in_other_colours():
    data = png(np.uint16([[[200, 1000, 4095], [65535, 0, 0]]]), 16, 2)
    assert picture(data, types.RGB, np.uint16)[0, 0].tolist() == [200, 1000, 4095]
    assert picture(data, types.GRAY, np.uint16).ravel().tolist() == [1114, 19595]
    assert picture(data, types.YCbCr, np.uint16)[0, 1].tolist() == [20941, 23182, 61680]


UNNEEDED = {
    "a 2 MiB profile": chunk(b"iCCP", b"name\0\0" + zlib.compress(bytes(2 << 20))),
    "a profile that is not deflated": chunk(b"iCCP", b"name\0\7junk"),
    "a bad checksum": chunk(b"tEXt", b"key\0value")[:-1] + b"?",
    "a huge text": chunk(b"zTXt", b"key\0\0" + zlib.compress(bytes(3 << 20))),
    "a huge XMP packet": chunk(
        b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(bytes(3 << 20))
    ),
    "short chunks": b"".join(chunk(name, b"") for name in (b"pHYs", b"sRGB", b"gAMA", b"acTL")),
    "damaged EXIF": chunk(b"eXIf", b"MM\0*junk"[:5]),
    "a text that names EXIF": chunk(b"tEXt", b"eXIf\0eXIfMM"),
}


@pytest.mark.parametrize("name", UNNEEDED)
def test_chunks_that_do_not_bear_on_the_pixels_are_ignored(name):
    values = noise((5, 7, 3))
    plain = png(values, 8, 2)
    assert_same(picture(png(values, 8, 2, before=UNNEEDED[name])), values)
    assert_same(picture(plain[:-12] + UNNEEDED[name] + plain[-12:]), values)


def test_whole_pixels_are_read_whatever_follows_them():
    values = noise((5, 7, 3))
    data = png(values, 8, 2)
    for odd in data[:-12], data[:-16], data + b"junk" * 9, data[:-16] + b"crc?" + data[-12:]:
        assert_same(picture(odd), values)


def test_the_first_frame_of_an_animation():
    frames = [scene(9, 8, seed=seed) for seed in range(3)]
    data = saved(frames[0], "PNG", save_all=True, append_images=frames[1:])
    assert_same(picture(data), np.asarray(frames[0]))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("color_type", "bits"), KINDS)
def test_a_stream_with_too_few_rows_is_refused(color_type, bits, interlaced):
    values = noise((7, 9, CHANNELS[color_type]), 2**bits - 1)
    with pytest.raises(Undecodable, match="truncated"):
        picture(png(values, bits, color_type, interlaced, height=8))


def test_a_flipped_bit_never_gives_other_pixels():
    image = scene(12, 12).quantize(16)
    data, refused = saved(image, "PNG"), 0
    for at, bit in itertools.product(range(len(data)), (1, 32)):
        try:
            got = picture(data[:at] + bytes([data[at] ^ bit]) + data[at + 1 :])
        except Undecodable:
            refused += 1
        else:
            assert_same(got, np.asarray(image.convert("RGB")), at)
    assert refused > len(data)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_large_pictures_are_decoded_in_strips_to_the_same_pixels(mode, dtype, monkeypatch):
    values = np.atleast_3d(scene(700, 400, mode)).astype(dtype)
    values = values * 257 ^ values[::-1] if dtype is np.uint16 else values
    data = imagecodecs.png_encode(values, level=1, filter=imagecodecs.PNG.FILTER.PAETH)
    requests = [(types.GRAY, np.uint8), (types.GRAY, np.uint16), (types.ANY_DATA, dtype)]
    whole = [picture(data, *request) for request in requests]
    assert_same(whole[-1], values)
    if dtype is np.uint8:
        assert_same(whole[0], by_pillow(data, "L"))
    monkeypatch.setattr(reader._Png, "is_streamed", lambda self: True)
    monkeypatch.delattr(reader._Png, "whole")
    for request, expected in zip(requests, whole, strict=True):
        assert_same(picture(data, *request), expected)
    with pytest.raises(Undecodable, match="truncated"):
        picture(data[:-999], types.GRAY)
