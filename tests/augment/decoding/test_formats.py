import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from dalliance import fn, types
from dalliance.pipeline.operators.errors import BadFileError
from tests.augment.decoding.files import (
    as_arrays,
    assert_windows_equal,
    by_pillow,
    decoded,
    saved,
    scene,
)
from tests.running import DATA, make, needs_data, run

FORMATS = ["JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000"]
SHARED = sorted(path for path in DATA.glob("formats/*/*") if path.parent.name != "licences")


def test_the_fast_transform_is_accepted_and_gives_the_exact_pixels():
    data = saved(scene(40, 56), "JPEG")
    np.testing.assert_array_equal(fn.decoders.image(data, use_fast_idct=True), by_pillow(data))


def read_and_decode(folder, files, **settings):
    for name, data in files.items():
        (folder / name).write_bytes(data)

    def graph():
        return fn.decoders.image(fn.readers.file(file_root=folder)[0])

    return make(graph, batch_size=len(files), **settings)


@needs_data
def test_every_shared_file_gives_its_value():
    assert len(SHARED) > 100
    for path in SHARED:
        data = path.read_bytes()
        if path.name == "monkey12.jpg":
            continue  # Pillow cannot read it; see test_depths.py
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I;16"):
            expected = np.dstack([np.rint(np.asarray(upright) / 257).astype(np.uint8)] * 3)
        else:
            expected = np.asarray(upright.convert("RGBA"))[..., :3]
        np.testing.assert_array_equal(decoded([data])[0], expected, path.name, strict=True)
        assert tuple(decoded([data], fn.peek_image_shape)[0]) == expected.shape, path.name
        assert_windows_equal(data, expected, 5)


def test_content_decides_the_format(tmp_path):
    files = {f"{at}.JPEG": saved(scene(21, 34), name) for at, name in enumerate(FORMATS)}
    (images,) = read_and_decode(tmp_path, files).run()
    for at, data in enumerate(files.values()):
        np.testing.assert_array_equal(images.at(at), by_pillow(data))
    assert images.layout() == "HWC"


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", [3, 5, 6])
def test_orientation_and_peeking(format, orientation):
    plain, data = saved(scene(12, 20), format), saved(scene(12, 20), format, orientation)
    for upright, expected in [(True, by_pillow(data)), (False, by_pillow(plain))]:
        np.testing.assert_array_equal(decoded([data], adjust_orientation=upright)[0], expected)
        (shape,) = decoded([data], fn.peek_image_shape, adjust_orientation=upright)
        np.testing.assert_array_equal(shape, np.int64(expected.shape), strict=True)


def test_png_with_exif_after_its_pixels():
    data = saved(scene(12, 20), "PNG", orientation=6)
    start = data.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(data[start : start + 4])
    moved = data[:start] + data[end:-12] + data[start:end] + data[-12:]
    np.testing.assert_array_equal(decoded([moved])[0], by_pillow(data))
    assert tuple(decoded([moved], fn.peek_image_shape)[0]) == (20, 12, 3)


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_only_exif_turns_a_picture(mode):
    data = saved(scene(12, 20, mode), xmp=b'<x tiff:Orientation="6"/>')
    assert decoded([data])[0].shape == (12, 20, 3)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_colours_and_types(format):
    data = saved(scene(20, 30), format)
    rgb = by_pillow(data)
    np.testing.assert_array_equal(decoded([data], output_type=types.BGR)[0], rgb[..., ::-1])
    for dtype, expected in [
        (types.FLOAT, np.float32(rgb / 255)),
        (np.uint16, rgb * np.uint16(257)),
    ]:
        np.testing.assert_array_equal(decoded([data], dtype=dtype)[0], expected, strict=True)
    (grey,) = decoded([data], output_type=types.GRAY)
    assert grey.shape == (20, 30, 1)
    assert np.median(abs(grey[..., 0] - rgb @ [0.299, 0.587, 0.114])) < 0.5


def test_ycbcr_is_bt601():
    colours = Image.fromarray(np.uint8([[[0, 0, 0], [255, 255, 255], [255, 0, 0], [0, 0, 255]]]))
    (got,) = decoded([saved(colours, "PNG")], output_type=types.YCbCr)
    assert got.tolist() == [[[16, 128, 128], [235, 128, 128], [81, 90, 240], [41, 240, 110]]]


def test_own_channels_and_sixteen_bits():
    files = [saved(scene(9, 8, mode), "PNG") for mode in ("L", "LA", "RGB", "RGBA")]
    files += [saved(scene(9, 8, mode)) for mode in ("L", "RGB", "CMYK")]
    modes = ["L", "LA", "RGB", "RGBA", "L", "RGB", "RGB"]
    pictures = decoded(files, output_type=types.ANY_DATA)
    shapes = decoded(files, fn.peek_image_shape, image_type=types.ANY_DATA)
    for data, mode, picture, shape in zip(files, modes, pictures, shapes, strict=True):
        np.testing.assert_array_equal(picture, by_pillow(data, mode), strict=True)
        assert tuple(shape) == picture.shape
    deep = [saved(Image.fromarray(np.uint16([[0, 1000, 65535]])), "PNG")]
    assert decoded(deep)[0][0, :, 1].tolist() == [0, 4, 255]
    assert decoded(deep, dtype=types.UINT16)[0][0, :, 1].tolist() == [0, 1000, 65535]


@pytest.mark.parametrize("value", [np.float32(0.5), np.int32(65536), np.int32(-1)])
def test_measurements_are_refused_rather_than_clipped(value):
    with pytest.raises(BadFileError, match=f"from {value} to.*dtype=np.{value.dtype}"):
        decoded([saved(Image.fromarray(np.full((2, 3), value)), "TIFF")])


def test_outside_a_pipeline_it_takes_bytes_and_not_a_path(tmp_path):
    data = saved(scene(9, 8))
    np.testing.assert_array_equal(fn.decoders.image(bytearray(data)), by_pillow(data))
    for path in tmp_path / "a.jpg", "a.jpg":
        with pytest.raises(TypeError, match="read_bytes"):
            fn.decoders.image(path)


@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_named(format, tmp_path):
    data = saved(scene(64, 64), format)
    pipe = read_and_decode(tmp_path, {"a.jpg": data, "b.jpg": data[: len(data) * 2 // 3]})
    with pytest.raises(BadFileError, match=r"b\.jpg: "):
        pipe.run()


@pytest.mark.parametrize(("data", "reason"), [(b"", "is empty"), (b"<html>", "is not a picture")])
def test_what_is_no_picture_is_named(data, reason, tmp_path):
    with pytest.raises(BadFileError, match=rf"a\.jpg: it {reason}"):
        read_and_decode(tmp_path, {"a.jpg": data}).run()


def test_bad_files_are_skipped(tmp_path):
    good = saved(scene(64, 64))
    files = {"a.jpg": good[:-99], "b.jpg": good, "c.jpg": b"", "d.jpg": good, "e.jpg": good}
    pipe = read_and_decode(tmp_path, files, on_error="skip")
    np.testing.assert_array_equal(pipe.run()[0].as_array(), [by_pillow(good)] * 3)
    assert sorted(error.path[-5:] for error in pipe.errors) == ["a.jpg", "c.jpg"]


def declaring(format, side):
    data = saved(scene(8, 8), format)
    if format == "JPEG":
        at = data.index(b"\xff\xc0") + 5
        return data[:at] + struct.pack(">HH", side, side) + data[at + 4 :]
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_too_many_pixels_are_refused_before_memory_is_taken(format):
    small = [saved(scene(8, 8), format)]
    assert decoded(small, max_pixels=64)[0].shape == (8, 8, 3)
    with pytest.raises(BadFileError, match="max_pixels"):
        decoded(small, max_pixels=63)
    tracemalloc.start()
    try:
        with pytest.raises(BadFileError, match=r"14,000 x 14,000 pixels.*180,000,000"):
            decoded([declaring(format, 14_000)])
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert tuple(decoded([declaring(format, 14_000)], fn.peek_image_shape)[0]) == (14000, 14000, 3)


def test_pillows_own_limit_applies_to_tiff_but_not_png(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert decoded([saved(scene(30, 30), "PNG")])[0].shape == (30, 30, 3)
    with pytest.raises(BadFileError, match="MAX_IMAGE_PIXELS"):
        decoded([saved(scene(30, 30), "TIFF")])


def palette_mask(labels, **options):
    image = Image.fromarray(labels)
    image.putpalette(np.random.default_rng(0).integers(0, 256, 768, np.uint8).tobytes())
    return saved(image, "PNG", **options)


def test_masks_keep_their_labels():
    labels = np.random.default_rng(0).choice(np.uint8([0, 1, 7, 255]), (10, 14))
    files = [palette_mask(labels), palette_mask(labels, transparency=0)]
    files += [saved(Image.fromarray(labels), "PNG"), saved(Image.fromarray(labels > 0), "PNG")]
    for mask, expected in zip(
        decoded(files, fn.decoders.mask), [labels] * 3 + [labels > 0], strict=True
    ):
        np.testing.assert_array_equal(mask, np.uint8(expected)[..., None], strict=True)


def test_masks_are_never_blended_and_are_padded_with_their_fill():
    labels = np.random.default_rng(0).choice(np.uint8([0, 20, 200]), (10, 14))

    def graph(x):
        mask = fn.resize(fn.decoders.mask(x, fill_value=255), size=(23, 31))
        return fn.crop(mask, crop=(25, 31), out_of_bounds_policy="pad")

    assert set(run(graph, as_arrays([palette_mask(labels)]))[0].flat) == {0, 20, 200, 255}


def test_masks_that_would_lose_labels_are_refused():
    deep = [saved(Image.fromarray(np.uint16([[3, 1000]])), "PNG")]
    assert decoded(deep, fn.decoders.mask, dtype=types.INT32)[0].ravel().tolist() == [3, 1000]
    with pytest.raises(BadFileError, match="label 1000 does not fit in uint8"):
        decoded(deep, fn.decoders.mask)
    with pytest.raises(BadFileError, match="palette or integer grey picture, not RGB"):
        decoded([saved(scene(4, 4), "PNG")], fn.decoders.mask)


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (fn.decoders.image, {"dtype": types.BOOL}, "dtype must be"),
        (fn.decoders.image, {"cache_size": -1}, "cache_size"),
        (fn.decoders.mask, {"dtype": types.FLOAT}, "integer type"),
        (fn.decoders.image_random_crop, {"random_area": (1.5, 2)}, "random_area"),
        (fn.decoders.image_random_crop, {"random_aspect_ratio": 1}, "two numbers"),
        (fn.decoders.image_crop, {"crop": (9, 4)}, "9x4 does not fit"),
        (fn.decoders.image_slice, {"start": (0, 0), "shape": (9, 4)}, "passes an edge"),
        (fn.decoders.image_slice, {"shape": (0, 4)}, "at least one pixel"),
        (fn.decoders.image_slice, {"end": 2, "axis_names": "C"}, "only the height and width"),
        (fn.peek_image_shape, {"dtype": types.UINT8}, "32 bits"),
    ],
)
def test_bad_arguments(operator, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        decoded([saved(scene(8, 8))], operator, **arguments)


def test_decoded_input_is_refused():
    with pytest.raises(TypeError, match="bytes of image files"):
        run(fn.decoders.image, [np.zeros((4, 4, 3), np.uint8)])


def test_crop_and_slice_equal_decoding_first():
    files = as_arrays([saved(scene(40 + at, 61 - at), FORMATS[at % 2]) for at in range(6)])

    def graph(x):
        whole, place = fn.decoders.image(x), fn.random.uniform(range=(0, 1))
        crop = {"crop": (17, 30), "crop_pos_x": place}
        anchor, size = fn.random.uniform(range=(0, 0.5), shape=2), np.float32([0.4, 0.3])
        trimmed = {"start": (20, 9), "shape": (99, 5), "out_of_bounds_policy": "trim_to_shape"}
        return [
            *(fn.decoders.image_crop(x, **crop), fn.crop(whole, **crop)),
            *(fn.decoders.image_slice(x, anchor, size), fn.slice(whole, anchor, size)),
            *(fn.decoders.image_slice([x, x], **trimmed)[1], fn.slice(whole, **trimmed)),
            *(fn.decoders.image_crop(x), whole),
        ]

    outputs = run(graph, files)
    for first, second in zip(outputs[::2], outputs[1::2], strict=True):
        for got, expected in zip(first, second, strict=True):
            np.testing.assert_array_equal(got, expected, strict=True)
