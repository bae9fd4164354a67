"""Calls the decoder's native loops directly, with a page that faults beside every buffer."""

import ctypes
import io
import warnings

import numpy as np
from PIL import Image

from dalliance.augment.decoding.baseline import progressive, sequential
from dalliance.augment.decoding.baseline import record as r
from dalliance.augment.decoding.baseline.header import read_header
from dalliance.augment.decoding.baseline.window import Variant
from tests.systems import fenced

_LOOP = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 3)
_BT601 = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]])
_TURNS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}  # Image.Transpose, by EXIF orientation


class Fenced:
    """Memory between two pages that cannot be touched."""

    def __init__(self, size):
        self.bytes = fenced(size)

    def take(self, size, at_end):
        assert size <= len(self.bytes)
        return self.bytes[len(self.bytes) - size :] if at_end else self.bytes[:size]


def call(loop, *arguments):
    row = []
    for each in arguments:
        row += [each.ctypes.data, each.size] if isinstance(each, np.ndarray) else [each]
    table = np.array([0, 1, len(row), *row], np.int64)
    assert _LOOP(loop.address)(table.ctypes.data, 0, 0), "an index was out of bounds"


class Decoder:
    """Its workspace is never cleared, so each file finds what the ones before it left."""

    def __init__(self, max_pixels=1 << 22):
        self.max_pixels, self.at_end = max_pixels, True
        self.file, self.work, self.target = (Fenced(size << 20) for size in (16, 96, 16))
        self.work.take(1 << 23, True)[:] = self.work.take(1 << 23, False)[:] = 0xA5

    def header(self, data, channels=3, reduce_to=0):
        self.at_end = not self.at_end
        self.data = self.file.take(len(data), self.at_end)
        self.data[:] = np.frombuffer(data, np.uint8)
        record = np.full(r.FIELDS, -1, np.int64)
        call(read_header, self.data, record, 1, reduce_to, self.max_pixels, channels)
        return record

    def __call__(self, data, window=None, colors="RGB", reduce_to=0, store=None):
        """Return the pixels, or None if the file is for Pillow. `window` may go by the shape."""
        record = self.header(data, {"GRAY": 1, "ANY_DATA": 0}.get(colors, 3), reduce_to)
        if record[r.KIND] == r.FOR_PILLOW:
            return None
        height, width, channels = record[r.HEIGHT : r.CHANNELS + 1].tolist()
        window = window(height, width) if callable(window) else window or (0, 0, height, width)
        self.window = _, _, rows, columns = window
        target = self.target.take(rows * columns * channels, self.at_end)
        target[:] = 0x5A
        work = self.work.take(record[r.WORKSPACE], self.at_end)
        variant = Variant(colors if colors in ("BGR", "YCbCr") else "RGB", reduce_to > 0)
        module = sequential if record[r.KIND] == r.SEQUENTIAL else progressive
        store = np.zeros(0, np.int64) if store is None else store
        buffers = self.data, record, work, store, target
        call(module.decoder(variant), *buffers, *window, 0, columns * channels, rows)
        return target.reshape(rows, columns, channels).copy() if record[r.DECODED] else None


def by_pillow(data, colors="RGB", reduce_to=0):
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
        mode = {"GRAY": "L", "ANY_DATA": image.mode}.get(colors, "RGB")
        image.draft(mode, (reduce_to, reduce_to) if reduce_to else None)
        turn = _TURNS.get(image.getexif().get(0x0112))
        image = image.convert(mode)
        pixels = np.atleast_3d(np.asarray(image if turn is None else image.transpose(turn)))
    if colors == "YCbCr":
        return np.floor(pixels @ _BT601.T / 255 + [16, 128, 128] + 0.5 + 1e-9).astype(np.uint8)
    return pixels[..., ::-1] if colors == "BGR" else pixels


def cut(pixels, window):
    top, left, rows, columns = window
    return pixels[top : top + rows, left : left + columns]
