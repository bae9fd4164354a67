"""Reads PGM, PPM and PFM. Pillow would rescale their numbers, and keep only 8 bits of a colour."""

import re
from collections.abc import Iterator

import numpy as np

from dalliance.augment.decoding.formats.raster import Raster, Request, Undecodable
from dalliance.kernels.batch import Array

_GAP = rb"(?:\s|#[^\r\n]*+)++"
HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?P([2356fF])%b(\d{1,10})%b(\d{1,10})%b([-+.\de]{1,32})(?:#[^\r\n]*+)?\s"
    % (_GAP, _GAP, _GAP)
)
"""The kind, the width, the height, and the value of white or, in PFM, a signed scale."""


def _from_text(text: memoryview, count: int, white: int) -> Array:
    text_alone = re.sub(rb"#[^\r\n]*", b"", text).partition(b"P")[0]  # another picture may follow
    values = np.fromstring(text_alone.strip(), np.int32, sep=" ")[:count]
    if len(values) < count:
        raise Undecodable("it is truncated")
    if values.min() < 0 or values.max() > white:
        raise Undecodable(f"it is damaged: it holds values outside 0 to {white}")
    return values.astype(np.uint8 if white < 256 else np.uint16)


def read_pnm(data: memoryview, request: Request) -> Raster:
    header = HEADER.match(data)
    assert header is not None
    kind, width, height = header[1], int(header[2]), int(header[3])
    channels, is_float = 3 if kind in b"36F" else 1, kind in b"fF"
    white = 1 if is_float else int(header[4])
    if not (width and height and 0 < white < 65536 and float(header[4])):
        raise Undecodable("its header is damaged")

    def strips() -> Iterator[Array]:
        rest, count = data[header.end() :], height * width * channels
        if kind in b"23":
            yield _from_text(rest, count, white).reshape(height, width, channels)
            return
        floats = "<f4" if float(header[4]) < 0 else ">f4"
        dtype = np.dtype(floats if is_float else "u1" if white < 256 else ">u2")
        spare = len(rest) - count * dtype.itemsize
        if spare < 0:
            raise Undecodable("it is truncated")
        has_crlf = spare > 0 and bytes(data[header.end() - 1 :][:2]) == b"\r\n"
        samples = np.frombuffer(rest, dtype, count, has_crlf).reshape(height, width, channels)
        yield samples[::-1] if is_float else samples

    return Raster(height, width, channels, channels, strips(), white)
