"""Other code in the process may have told Pillow to accept broken files."""

import imagecodecs
import numpy as np
import pytest
from PIL import ImageFile

from dalliance import types
from dalliance.augment.decoding.pillow import Undecodable
from tests.augment.decoding.files import saved, scene
from tests.augment.decoding.writers import assert_same, labels, noise, picture, png, pnm, tiff

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")
RGB, DEEP = scene(40, 48), noise((40, 48, 3), 4095)
FILES = {
    **{
        name: lambda name=name: saved(RGB, name)
        for name in ["JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000"]
    },
    "progressive JPEG": lambda: saved(RGB, progressive=True),
    "CMYK JPEG": lambda: saved(RGB.convert("CMYK")),
    "12-bit JPEG": lambda: imagecodecs.jpeg8_encode(DEEP, bitspersample=12),
    "interlaced PNG": lambda: png(DEEP, 16, 2, interlaced=True, piece=999),
    "palette BMP": lambda: saved(RGB.quantize(), "BMP"),
    "PBM": lambda: saved(RGB.convert("1"), "PPM"),
    "plain PBM": lambda: b"P1 9 9 " + b"1" * 81,
    "plain PPM": lambda: pnm(DEEP, 4095, plain=True),
    "16-bit PPM": lambda: pnm(DEEP, 4095),
    "lossless WebP": lambda: saved(RGB, "WEBP", lossless=True),
    "tiled JPEG 2000": lambda: saved(RGB, "JPEG2000", tile_size=(32, 32), no_jp2=True),
    "16-bit JPEG 2000": lambda: imagecodecs.jpeg2k_encode(DEEP),
    "fax TIFF": lambda: saved(RGB.convert("1"), "TIFF", compression="group4"),
    **{
        f"{bands}-band TIFF, {compression}": lambda bands=bands, compression=compression: tiff(
            noise((40, 48, bands)),
            "rgb" if bands == 3 else "minisblack",
            planar=bands == 5,
            compression=compression,
            tile=(16, 16),
        )
        for bands in (3, 5)
        for compression in (None, "lzw", "zlib", "jpeg")
    },
}


@pytest.fixture(autouse=True, params=[False, True])
def lenient(request, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", request.param)
    yield
    assert ImageFile.LOAD_TRUNCATED_IMAGES is request.param


@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_is_an_error_unless_all_its_pixels_are_there(name):
    data = bytes(FILES[name]())
    whole = picture(data, dtype=np.uint16)
    ends = {*range(0, len(data), len(data) // 60), *range(len(data) - 30, len(data))}
    ends |= {
        at + more for at in range(len(data)) if data[at : at + 2] == b"\xff\x90" for more in (0, 2)
    }
    if name == "plain PPM":  # a number that is cut short is still a number
        ends -= set(range(len(data) - 5, len(data)))
    for end in ends:
        try:
            got = picture(data[:end], dtype=np.uint16)
        except Undecodable:
            continue
        assert_same(got, whole, end)
    with pytest.raises(Undecodable):
        picture(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("format", ["PNG", "BMP", "GIF", "PPM", "TIFF", "JPEG"])
def test_a_cut_mask_is_an_error(format):
    data = saved(RGB.convert("L"), format)
    with pytest.raises(Undecodable, match="truncated"):
        labels(data[: len(data) * 2 // 3])


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_a_damaged_stream_is_an_error(format):
    data = saved(RGB, format)
    with pytest.raises(Undecodable, match="damaged"):
        picture(data[:-900] + b"\xff" * 99 + data[-801:], types.RGB)
