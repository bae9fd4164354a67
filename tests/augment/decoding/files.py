"""Makes image files for the decoders' tests, and decodes them with Pillow alone."""

import io
from unittest import mock

import numpy as np
from PIL import Image, ImageFile, ImageOps

from dalliance import fn
from dalliance.augment.decoding import jpeg
from tests.running import run


def scene(height, width, mode="RGB", seed=0):
    """Return coloured patches, smooth or noisy, so that coded blocks vary in length."""
    rng = np.random.default_rng(seed)
    coarse = rng.integers(0, 256, (height // 5 + 2, width // 5 + 2, 4), np.uint8)
    patches = Image.frombytes("CMYK", coarse.shape[1::-1], coarse.tobytes())
    bands = np.array(patches.resize((width, height)), np.float64)
    roughness = np.kron(rng.random((height // 9 + 1, width // 9 + 1)) ** 3, np.ones((9, 9)))
    bands += rng.normal(0, 70, bands.shape) * roughness[:height, :width, None]
    pixels = bands.clip(0, 255).astype(np.uint8)[..., : len(mode)]
    return Image.frombytes(mode, (width, height), pixels.tobytes())


def saved(image, format="JPEG", orientation=None, **options):
    if orientation is not None:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    file = io.BytesIO()
    with mock.patch.object(ImageFile, "MAXBLOCK", 1 << 22):  # too small for a noisy optimized JPEG
        image.save(file, format, **options)
    return file.getvalue()


SAMPLINGS = ["grey", "4:4:4", "4:2:2", "4:2:0", "4:4:0"]


def segments(data):
    """Return the marker, start and end of each segment up to the first scan's header."""
    found, at = [], 2
    while not found or found[-1][0] != 0xDA:
        found.append((data[at + 1], at, at := at + 2 + int.from_bytes(data[at + 2 : at + 4])))
    return found


def jpeg_of(height, width, sampling, seed=0, **options):
    if sampling == "grey":
        return saved(scene(height, width, "L", seed), **options)
    if sampling != "4:4:0":
        return saved(scene(height, width, seed=seed), subsampling=sampling, **options)
    # Pillow cannot write this. With the axes exchanged in the header, 4:2:2 has as many blocks.
    data = bytearray(jpeg_of(width, height, "4:2:2", seed, **options))
    (at,) = (start for marker, start, _ in segments(data) if marker in b"\xc0\xc2")
    data[at + 5 : at + 9], data[at + 11] = height.to_bytes(2) + width.to_bytes(2), 0x12
    return bytes(data)


def by_pillow(data, mode="RGB", upright=True):
    with Image.open(io.BytesIO(data)) as image:
        image = ImageOps.exif_transpose(image) if upright else image
        pixels = np.asarray(image.convert(mode))
    return pixels.reshape(*pixels.shape[:2], -1)


def as_arrays(files):
    return [np.frombuffer(data, np.uint8) for data in files]


def decoded(files, operator=fn.decoders.image, **arguments):
    return run(lambda x: operator(x, **arguments), as_arrays(files))


def sliced(files, windows, **arguments):
    """Decode each file's (top, left, height, width)."""

    def graph(x, start, shape):
        return fn.decoders.image_slice(x, start=start, shape=shape, axis_names="HW", **arguments)

    windows = np.array(windows, np.int32)
    return run(graph, as_arrays(files), list(windows[:, :2]), list(windows[:, 2:]))


def some_windows(height, width, count, rng):
    """Return the four corner pixels and random windows, small ones above all."""
    windows = [(top, left, 1, 1) for top in (0, height - 1) for left in (0, width - 1)]
    while len(windows) < count:
        rows, columns = (int(extent * rng.random() ** 1.5) + 1 for extent in (height, width))
        top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
        windows.append((top, left, rows, columns))
    return windows


def assert_windows_equal(data, expected, count=40, **arguments):
    windows = some_windows(*expected.shape[:2], count, np.random.default_rng(len(data)))
    for window, got in zip(windows, sliced([data] * count, windows, **arguments), strict=True):
        top, left, rows, columns = window
        wanted = expected[top : top + rows, left : left + columns]
        np.testing.assert_array_equal(got, wanted, err_msg=str(window), strict=True)


def watch_decoding(monkeypatch):
    """Return a list that gets the height and width of each window that the JPEG loops decode.

    It works for pipelines that have yet to run. The loops' target is first filled with noise, so
    that a pixel which is left out shows.
    """
    seen, decode = [], jpeg.Jpeg.decode

    def spoil(target):
        target[:] = np.random.default_rng(0).integers(256, size=target.shape)

    def watched(self, ctx, target, placement):
        ctx.python(spoil, target, outputs=0)
        if decoded := decode(self, ctx, target, placement):
            ctx.python(seen.append, list(placement.window[2:]), outputs=0)
        return decoded

    monkeypatch.setattr(jpeg.Jpeg, "decode", watched)
    return seen
