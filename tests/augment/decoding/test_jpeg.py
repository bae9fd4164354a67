import io
import itertools
import struct

import numpy as np
import pytest
from PIL import Image

from dalliance import fn, types
from dalliance.augment.decoding import jpeg, pillow
from dalliance.pipeline.operators.errors import BadFileError
from tests.augment.decoding.files import (
    as_arrays,
    assert_windows_equal,
    by_pillow,
    decoded,
    saved,
    scene,
    sliced,
    watch_decoding,
)
from tests.running import DATA, needs_data, run

CODINGS = {
    "standard": {},
    "optimised": {"optimize": True, "quality": 92},
    "finest": {"optimize": True, "quality": 100},
    "finest standard": {"quality": 100},
    "coarse": {"optimize": True, "quality": 5},
    "progressive": {"progressive": True},
    "restart rows": {"restart_marker_rows": 1},
    "restart blocks": {"restart_marker_blocks": 3, "optimize": True},
    "restart always": {"restart_marker_blocks": 1},
}


def resampled(data, luma):
    """Return a 4:2:2 or 4:2:0 file with its luma blocks rearranged, as Pillow cannot write."""
    at = data.index(b"\xff\xc0")
    height, width = struct.unpack_from(">HH", data, at + 5)
    across, down = divmod(data[at + 11], 16)
    size = struct.pack(">HH", height // down * (luma & 15), width // across * (luma >> 4))
    return data[: at + 5] + size + data[at + 9 : at + 11] + bytes([luma]) + data[at + 12 :]


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("sampling", ["4:4:4", "4:2:2", "4:2:0", "grey"])
def test_pictures_and_windows_equal_pillow(sampling, coding):
    for size in [(67, 98), (49, 33), (64, 80)]:
        if sampling == "grey":
            data = saved(scene(*size, "L"), **CODINGS[coding])
        else:
            data = saved(scene(*size), subsampling=sampling, **CODINGS[coding])
        np.testing.assert_array_equal(decoded([data])[0], by_pillow(data), strict=True)
        assert_windows_equal(data, by_pillow(data))


@pytest.mark.parametrize(("sampling", "luma"), [("4:2:2", 0x12), ("4:2:0", 0x41), ("4:2:0", 0x14)])
def test_rare_subsamplings(sampling, luma):
    data = resampled(saved(scene(64, 96), subsampling=sampling), luma)
    assert_windows_equal(data, by_pillow(data), 100)


def test_every_small_size():
    sizes = (
        list(itertools.product([1, 2, 7, 9, 17, 35], repeat=2)) + [(20, w) for w in range(40)][1:]
    )
    files = [saved(scene(*size), subsampling="4:2:0") for size in sizes]
    corners = sliced(files, [(height - 1, width - 1, 1, 1) for height, width in sizes])
    for data, whole, corner in zip(files, decoded(files), corners, strict=True):
        np.testing.assert_array_equal(whole, by_pillow(data))
        np.testing.assert_array_equal(corner, whole[-1:, -1:])


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_orientation(mode, orientation):
    data = saved(scene(53, 70, mode), orientation=orientation)
    np.testing.assert_array_equal(decoded([data])[0], by_pillow(data))
    assert_windows_equal(data, by_pillow(data), 12)
    assert_windows_equal(data, by_pillow(data, upright=False), 6, adjust_orientation=False)
    if mode == "L":
        assert_windows_equal(data, by_pillow(data, "L"), 12, output_type=types.ANY_DATA)


@pytest.mark.parametrize(("kind", "count", "height"), [(3, 1, 30), (4, 1, 30), (3, 0, 20)])
def test_little_endian_and_unusual_exif(kind, count, height):
    entry = struct.pack("<HHIHH", 0x0112, kind, count, 6, 0)
    data = saved(scene(20, 30), exif=b"Exif\0\0II*\0\x08\0\0\0\x01\0" + entry + bytes(4))
    assert decoded([data])[0].shape == by_pillow(data).shape == (height, 50 - height, 3)


def test_rgb_that_is_stored_as_rgb():
    data = saved(scene(50, 60), keep_rgb=True)
    assert_windows_equal(data, by_pillow(data))


@pytest.mark.parametrize("sampling", ["4:4:4", "4:2:2", "4:2:0"])
@pytest.mark.parametrize(("least", "factor"), [(66, 1), (65, 2), (32, 4), (3, 8)])
def test_reduced_size_equals_pillows_draft(sampling, least, factor):
    data = saved(scene(131, 197), subsampling=sampling, orientation=3)
    image = Image.open(io.BytesIO(data))
    image.draft("RGB", (least, least))
    expected = np.asarray(image)[::-1, ::-1]
    assert expected.shape[0] == -(-131 // factor)
    np.testing.assert_array_equal(decoded([data], reduce_to=least)[0], expected)
    assert_windows_equal(data, expected, reduce_to=least)


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("reduce_to", [None, 40])
def test_usual_files_never_reach_pillow(coding, reduce_to, monkeypatch):
    seen = watch_decoding(monkeypatch)
    monkeypatch.setattr(pillow, "decode_picture", None)
    data = saved(scene(96, 96), subsampling="4:4:4", **CODINGS[coding])
    sliced([data], [(21, 33, 20, 9)], reduce_to=reduce_to)
    assert seen[0] == [20, 9]


@pytest.mark.parametrize("colors", [types.RGB, types.BGR, types.GRAY, types.YCbCr, types.ANY_DATA])
@pytest.mark.parametrize("dtype", [types.UINT8, types.INT16, types.FLOAT16, types.FLOAT])
def test_the_loops_and_pillow_agree(colors, dtype, monkeypatch):
    files = [saved(scene(70, 90, mode), orientation=6) for mode in ("RGB", "L")]
    files.append(saved(scene(40, 50), keep_rgb=True))
    arguments = {"output_type": colors, "dtype": dtype, "reduce_to": 30}
    native = decoded(files, fn.decoders.image_random_crop, **arguments)
    monkeypatch.setattr(jpeg, "read_header", lambda *_: None)
    plain = decoded(files, fn.decoders.image_random_crop, **arguments)
    for first, second in zip(native, plain, strict=True):
        np.testing.assert_array_equal(first, second, strict=True)


@pytest.mark.parametrize("cache_size", [0, 1])
def test_a_file_that_proves_irregular_after_its_header_has_pillows_pixels(cache_size, monkeypatch):
    seen = watch_decoding(monkeypatch)
    data = saved(scene(60, 70), orientation=6, restart_marker_blocks=2)
    data = data.replace(b"\xff\xd3", b"\xff\xd4", 1)
    assert_windows_equal(data, by_pillow(data), 10, cache_size=cache_size)

    def crop(x):
        return fn.random_resized_crop(x, size=9)

    got = run(lambda x: crop(fn.decoders.image(x, cache_size=cache_size)), as_arrays([data] * 4))
    np.testing.assert_array_equal(got, run(crop, [by_pillow(data)] * 4))
    assert not seen


def test_stray_bytes_and_trailing_data():
    data = saved(scene(60, 60))
    table = data.index(b"\xff\xdb")
    for odd in [
        data[:table] + b"stray\xff\xff" + data[table:],
        data[:-2] + b"\0\1\2\xff\xff\xd9",
        data + b"a trailer \xff\xd8\xff",
        data + saved(scene(9, 9)),
        data[:-2] + bytes(20),  # padding, and no end marker
    ]:
        np.testing.assert_array_equal(decoded([odd])[0], by_pillow(data))
        assert_windows_equal(odd, by_pillow(data), 10)


@pytest.mark.parametrize("coding", ["standard", "progressive", "restart rows"])
def test_a_truncated_file_is_an_error_even_below_the_window(coding):
    data = saved(scene(96, 96), **CODINGS[coding])
    for size in (3, 30, 300, len(data) // 2, len(data) - 20):
        with pytest.raises(BadFileError, match=r"(?i)truncated"):
            sliced([data[:size]], [(0, 0, 4, 4)])


def test_too_many_scans_are_refused():
    data = saved(scene(16, 16), progressive=True)
    last = data[data.rindex(b"\xff\xda") : -2]
    with pytest.raises(BadFileError, match="more than 500 scans"):
        decoded([data[:-2] + last * 600 + data[-2:]])


def damaged(data, rng):
    data = bytearray(data)
    scan = data.index(b"\xff\xda")
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(2, scan + 14) if rng.random() < 0.4 else rng.integers(scan, len(data))
        match rng.integers(6):
            case 0:
                data[at] ^= 1 << rng.integers(8)
            case 1:
                data[at] = rng.choice([0, 1, 0x11, 0xFF])
            case 2:
                data[at : at + 2] = bytes([0xFF, rng.integers(0xBE, 0xE2)])
            case 3:
                del data[at : at + rng.integers(1, 30)]
            case 4:
                data[at:at] = rng.bytes(rng.integers(1, 30))
            case 5:
                data[at : at + 40] = bytes([rng.choice([0, 0x55, 0xFE])]) * 40
    return bytes(data)


def outcome(function, *args, **kwargs):
    try:
        return function(*args, max_pixels=1 << 18, **kwargs)[0]
    except BadFileError:
        return None


def check_damaged(data):
    """A window is that of the whole picture, which is Pillow's. Return whether it decodes."""
    whole = outcome(decoded, [data], adjust_orientation=False)
    if whole is None:
        assert outcome(sliced, [data], [(0, 0, 1, 1)]) is None
        return False
    assert_windows_equal(data, whole, 7, adjust_orientation=False)
    try:
        expected = by_pillow(data, upright=False)
    except OSError:
        return True  # Pillow is stricter about headers that do not bear on the pixels
    np.testing.assert_array_equal(whole, expected)
    return True


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("coding", ["standard", "finest", "progressive", "restart blocks"])
def test_damaged_files(coding):
    rng = np.random.default_rng(1)
    data = saved(scene(56, 72), subsampling="4:2:0", orientation=1, **CODINGS[coding])
    survivors = sum(check_damaged(damaged(data, rng)) for _ in range(100))
    assert 10 < survivors < 90


@needs_data
def test_photographs():
    for path in sorted(DATA.glob("photos/*/*"))[::8]:
        data = path.read_bytes()
        assert_windows_equal(data, by_pillow(data), 7)
