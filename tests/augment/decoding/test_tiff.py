import itertools

import numpy as np
import pytest
from PIL import Image

from dalliance import fn, types
from dalliance.augment.decoding.pillow import Undecodable
from dalliance.pipeline.operators.errors import BadFileError
from tests.augment.decoding.files import by_pillow, decoded, saved, scene
from tests.augment.decoding.writers import (
    assert_same,
    labels,
    noise,
    packed,
    picture,
    remove_extra,
    scaled,
    tiff,
)

SIZE = 21, 19
STORAGE = [
    {"planar": planar, "byteorder": order, "compression": compression, **segments}
    for planar, order, compression, segments in itertools.product(
        (False, True), "<>", (None, "lzw"), ({"rowsperstrip": 8}, {"tile": (16, 16)})
    )
] + [
    {"compression": "zlib", "predictor": True},
    {"compression": "zstd", "bigtiff": True},
    {"compression": "packbits", "bigtiff": True, "byteorder": ">"},
]
BANDS = [
    ("minisblack", 1, []),
    ("minisblack", 2, ["unassalpha"]),
    *[("minisblack", count, ["unspecified"] * (count - 1)) for count in (2, 3, 4, 5, 13)],
    ("rgb", 3, []),
    ("rgb", 4, ["unassalpha"]),
    ("rgb", 4, ["unspecified"]),
    ("rgb", 5, ["unassalpha", "unspecified"]),
    ("rgb", 5, ["unspecified"] * 2),
]


def values_of(dtype, bands):
    values = np.random.default_rng(0).normal(0, 999, (*SIZE, bands))
    if np.dtype(dtype).kind != "f":
        limits = np.iinfo(dtype)
        values = np.random.default_rng(0).integers(limits.min, limits.max, values.shape)
    return values.astype(dtype)[..., 0 if bands == 1 else slice(None)]


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_every_band_and_bit_or_an_error_that_names_the_extra(dtype, monkeypatch):
    files = []
    for (photometric, bands, extras), storage in itertools.product(BANDS, STORAGE):
        values, case = values_of(dtype, bands), (photometric, extras, storage)
        data = tiff(values, photometric, extrasamples=extras, **storage)
        assert_same(picture(data, dtype=dtype), values, case)
        if photometric == "rgb":
            assert_same(picture(data, types.BGR, dtype), values[..., 2::-1], case)
        files.append((data, values, case))
    remove_extra(monkeypatch)
    for data, values, case in files:
        try:
            assert_same(picture(data, dtype=dtype), values, case)
        except Undecodable as error:
            assert "dalliance[formats]" in str(error), case


def test_sixteen_bit_colour_gives_the_same_eight_bits_however_it_is_stored():
    values = values_of("u2", 3)
    for storage in STORAGE:
        assert_same(
            picture(tiff(values, "rgb", **storage), types.RGB), np.uint8(values >> 8), storage
        )


def test_usual_files_need_no_extra(monkeypatch):
    remove_extra(monkeypatch)
    for mode in "1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "LAB":
        image = scene(*SIZE, "RGBA" if "A" in mode[-1] else "RGB").convert(mode)
        others = {"1": ["group3", "group4"], "RGB": ["jpeg"], "YCbCr": ["jpeg"]}.get(mode, [])
        for compression in None, "tiff_lzw", "tiff_adobe_deflate", "packbits", *others:
            data = saved(image, "TIFF", compression=compression)
            assert_same(picture(data, types.RGB), by_pillow(data), (mode, compression))
            grey = Image.fromarray(by_pillow(data)).convert("L")
            assert abs(np.int32(picture(data, types.GRAY)[..., 0]) - grey).mean() < 0.5
    values = values_of("f4", 1)
    assert_same(picture(saved(Image.fromarray(values), "TIFF"), dtype="f4"), values)


@pytest.mark.parametrize("compression", ["webp", "jpeg2000", "jpegxl", "lerc", "png", "lzma"])
def test_other_compressions(compression):
    values = noise((*SIZE, 3))
    lossless = {"lossless": True} if compression in ("webp", "jpegxl") else {}
    data = tiff(values, "rgb", compression=compression, compressionargs=lossless)
    assert_same(picture(data), values)


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("bits", [1, 2, 3, 4, 6, 8, 10, 12, 14, 16])
def test_grey_of_any_depth_is_scaled_in_a_picture_and_never_in_a_mask(bits, photometric):
    white = 2**bits - 1
    values = noise(SIZE, white)
    shown = white - values if photometric == "miniswhite" else values
    for order in "<>":
        stored = values.astype(bool) if bits == 1 else values
        data = tiff(stored, photometric, bitspersample=bits, byteorder=order)
        if bits % 8:  # tifffile packs big-endian samples wrongly
            rows = b"".join(packed(row, bits) for row in values)
            data = data[: -len(rows)] + rows
        assert_same(labels(data), np.int32(values))
        for dtype in np.uint8, np.uint16:
            assert_same(picture(data, dtype=dtype), scaled(shown, white, dtype))


@pytest.mark.parametrize("factor", [257, 256, 1])
@pytest.mark.parametrize("bits", [8, 16])
def test_palettes(bits, factor):
    indices, colors = noise(SIZE, 2**bits - 1), noise((2**bits, 3))
    data = tiff(indices, "palette", colormap=colors.T * np.uint16(factor))
    assert_same(picture(data), colors[indices])
    assert_same(labels(data), np.int32(indices))


@pytest.mark.parametrize("planar", [False, True])
def test_inks_and_premultiplied_alpha_give_pillows_colours_at_any_depth(planar):
    inks = noise((*SIZE, 4))
    premultiplied = np.dstack([inks[..., :3] // 2, inks[..., 3] | 128])
    for values, mode, photometric, extras in [
        (inks, "CMYK", "separated", []),
        (premultiplied, "RGBa", "rgb", ["assocalpha"]),
    ]:
        image = Image.frombytes(mode, SIZE[::-1], values.tobytes())
        expected = np.int32(image.convert("RGB" if mode == "CMYK" else "RGBA"))
        for stored, compression in itertools.product(
            (values, values * np.uint16(257)), (None, "lzw")
        ):
            data = tiff(stored, photometric, planar, extrasamples=extras, compression=compression)
            assert abs(picture(data) - expected).max() <= 1
            assert abs(picture(data, dtype=np.uint16) / 257 - expected).max() <= 1


def test_bands_without_colours_are_not_guessed_at():
    for data in [
        tiff(noise((*SIZE, 13)), "minisblack"),
        tiff(noise((*SIZE, 3)), "minisblack", planar=True),
        tiff(noise((*SIZE, 3), 65535), "cielab"),
        tiff(noise((*SIZE, 5))),
    ]:
        with pytest.raises(Undecodable, match=r"\d bands.*ANY_DATA"):
            picture(data, types.RGB, np.uint16)
        with pytest.raises(Undecodable, match=r"a mask must be.*\d bands"):
            labels(data)


@pytest.mark.parametrize("bands", [2, 5, 13])
@pytest.mark.filterwarnings("ignore:Truncated File Read")
def test_bands_that_lie_on_several_pages(bands):
    values = noise((*SIZE, bands), 65535)
    planes = np.moveaxis(values, -1, 0)
    stack = np.stack([planes, planes[::-1]])
    for data in [
        tiff(values),
        tiff(values, compression="zlib"),
        tiff(planes),
        tiff(planes, metadata={"axes": "CYX"}),
        tiff(stack, imagej=True, metadata={"axes": "ZCYX"}),
        tiff(stack.swapaxes(0, 1), ome=True, metadata={"axes": "CTYX"}),
    ]:
        assert_same(picture(data, dtype=np.uint16), values)
        with pytest.raises(Undecodable):
            picture(data[: len(data) // 3], dtype=np.uint16)
    assert_same(picture(tiff(planes), types.GRAY, np.uint16), planes[0])


def test_of_frames_the_first_is_taken():
    frames = noise((5, *SIZE))
    for options in {"metadata": None}, {"metadata": {"axes": "TYX"}}:
        assert_same(picture(tiff(frames, **options)), frames[0])
    assert_same(picture(tiff(frames, imagej=True, metadata={"axes": "ZYX"})), frames[0])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_the_same_with_either_library(orientation):
    values, tag = noise((*SIZE, 5)), [(274, "H", 1, orientation, True)]
    rgb = tiff(values[..., :3], "rgb", extratags=tag)
    bands = tiff(values, "minisblack", extratags=tag)
    assert_same(picture(rgb), by_pillow(rgb))
    assert_same(picture(bands)[..., :3], by_pillow(rgb))
    assert_same(picture(bands, upright=False), values)


def test_floats_keep_their_values():
    values = np.float32([[-1.5, 0.25, 7e4, np.nan]])
    data = tiff(values)
    assert_same(decoded([data], dtype=types.FLOAT)[0], np.dstack([values] * 3))
    assert_same(picture(data, dtype=np.float64), np.float64(values))
    with pytest.raises(Undecodable, match="do not fit in float16"):
        picture(data, dtype=np.float16)
    red = tiff(np.float32([[[1, 0, 0]]]), "rgb")
    np.testing.assert_allclose(picture(red, types.GRAY, "f4"), 0.299, 1e-4)
    np.testing.assert_allclose(
        picture(red, types.YCbCr, "f4")[0, 0] * 255, [81.481, 90.203, 240], 1e-6
    )


@pytest.mark.parametrize("dtype", ["i1", "i2", "u4", "i4", "i8", "f4", "f8"])
def test_masks_of_any_sample_format(dtype):
    low, high = (0, 2**32 - 1) if dtype == "u4" else (-1, 100)
    values = np.array([[low, 0, high]], dtype)
    assert_same(labels(tiff(values), np.int64), np.int64(values))
    with pytest.raises(Undecodable, match="does not fit in uint8"):
        labels(tiff(values), np.uint8)


def test_a_mask_with_fractions_is_refused():
    for value in 0.5, np.nan:
        with pytest.raises(Undecodable, match=f"whole numbers, but it holds {value}"):
            labels(tiff(np.float32([[1, value]])))


def test_many_bands_in_a_pipeline(monkeypatch):
    values = noise((*SIZE, 13), 65535)
    files, options = (
        [tiff(values, "minisblack")],
        {"output_type": types.ANY_DATA, "dtype": "uint16"},
    )
    assert_same(decoded(files, **options)[0], values)
    assert_same(
        decoded(files, fn.decoders.image_crop, crop=(5, 7), **options)[0], values[8:13, 6:13]
    )
    with pytest.raises(BadFileError, match=r"13 bands.*max_pixels"):
        decoded(files, max_pixels=values.size // 4, **options)
    remove_extra(monkeypatch)
    with pytest.raises(BadFileError, match=r"13 x 16 bits.*dalliance\[formats\]"):
        decoded(files, **options)
