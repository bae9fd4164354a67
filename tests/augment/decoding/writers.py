"""Writes the files that Pillow cannot, and calls the one-file decoders directly."""

import io
import struct
import sys
import zlib

import numpy as np
import tifffile

from dalliance import types
from dalliance.augment.decoding import pillow

LIMIT = 180_000_000


def picture(data, colors=types.ANY_DATA, dtype=np.uint8, upright=True, max_pixels=LIMIT):
    """Decode a file, and check that peeking gives the same shape."""
    data = np.frombuffer(data, np.uint8)
    result = pillow.decode_picture(data, colors, None, np.dtype(dtype), upright, max_pixels)
    assert result.flags.c_contiguous and not np.shares_memory(result, data)
    assert pillow.peek_shape(data, colors, upright) == result.shape
    return result


def labels(data, dtype=np.int32):
    return pillow.decode_labels(np.frombuffer(data, np.uint8), np.dtype(dtype), True, LIMIT)


def assert_same(got, expected, note=""):
    np.testing.assert_array_equal(got, np.atleast_3d(expected), str(note), strict=True)


def noise(shape, white=255, dtype=None):
    """Return random levels, among which are 0 and `white`."""
    values = np.random.default_rng(white).integers(0, white + 1, shape)
    values[0, 0], values[-1, -1] = 0, white
    return values.astype(dtype or np.min_scalar_type(white))


def scaled(values, white, dtype):
    return np.rint(values / white * np.iinfo(dtype).max).astype(dtype)


def remove_extra(monkeypatch):
    for name in "tifffile", "imagecodecs":
        monkeypatch.setitem(sys.modules, name, None)


def packed(row, bits):
    digits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view(np.uint8), axis=1)
    return np.packbits(digits[:, -bits:]).tobytes()


def chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + zlib.crc32(name + content).to_bytes(4)


def png(values, bits, color_type, interlaced=False, before=b"", height=None, piece=1 << 30):
    passes = [values]
    if interlaced:
        passes = [values[::8, ::8], values[::8, 4::8], values[4::8, ::4], values[::4, 2::4]]
        passes += [values[2::4, ::2], values[::2, 1::2], values[1::2]]
    rows = [b"\0" + packed(row, bits) for each in passes if each.size for row in each]
    stream, size = zlib.compress(b"".join(rows)), (values.shape[1], height or len(values))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, bits, color_type, 0, 0, interlaced))
    pixels = [chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece)]
    return b"\x89PNG\r\n\x1a\n" + header + before + b"".join(pixels) + chunk(b"IEND", b"")


def pnm(values, white, plain=False):
    kind = (2 if values.ndim == 2 else 3) + 3 * (not plain)
    header = f"P{kind}\n# made by a test\n{values.shape[1]} {len(values)}\n{white}\n".encode()
    if plain:
        return header + "\n".join(" ".join(map(str, row.flat)) for row in values).encode() + b"\n"
    return header + values.astype("u1" if white < 256 else ">u2").tobytes()


def bmp(indices, bits, greys):
    rows = [packed(row, bits) for row in indices[::-1]]
    pixels = b"".join(row + bytes(-len(row) % 4) for row in rows)
    palette = b"".join(bytes([grey] * 3 + [0]) for grey in greys)
    size, start = indices.shape[::-1], 54 + len(palette)
    header = struct.pack("<IiiHHIIiiII", 40, *size, 1, bits, 0, len(pixels), 0, 0, len(greys), 0)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + header + palette + pixels


def tiff(values, photometric=None, planar=False, **options):
    """Save an HW or HWC array. Without `photometric`, tifffile chooses how."""
    if photometric and values.ndim == 3:
        options["planarconfig"] = "separate" if planar else "contig"
        values = np.moveaxis(values, -1, 0) if planar else values
    file = io.BytesIO()
    tifffile.imwrite(file, values, photometric=photometric, **options)
    return file.getvalue()
