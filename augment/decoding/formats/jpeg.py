"""Reads the JPEGs that the native loops do not take."""

import re
import struct
from collections.abc import Iterator

from dalliance.augment.decoding.formats.plugins import (
    open_header,
    raster_of,
    wanted_mode,
)
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
    by_imagecodecs,
    exif_orientation,
)
from dalliance.kernels.batch import Array

_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_APP1, _JPEG_SCAN = 0xE1, 0xDA
_SEGMENT_OR_END = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_MAX_SCANS = 500
"""Each scan is a pass over the picture, so a small file of many could take hours."""


def _check_scans(data: memoryview) -> None:
    at = scans = 0
    while (found := _SEGMENT_OR_END.search(data, at)) and found[0] != b"\xff\xd9":
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        scans += found[0][1] == _JPEG_SCAN
        if scans > _MAX_SCANS:
            raise Undecodable(f"it has more than {_MAX_SCANS} scans")


def _deep_jpeg(data: memoryview) -> Raster | None:
    """Describe a JPEG of other than 8 bits, whose header Pillow refuses."""
    at, segments = 2, dict[int, memoryview]()
    while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] != _JPEG_SCAN:
        marker, size = struct.unpack_from(">xBH", data, at)
        segments.setdefault(marker, data[at + 4 : at + 2 + size])
        at += 2 + size
    frames = [segments[marker] for marker in _JPEG_FRAMES & segments.keys()]
    if len(frames) != 1:
        return None
    bits, height, width, channels = struct.unpack_from(">BHHB", frames[0])
    if bits == 8 or not 2 <= bits <= 16 or channels not in (1, 3) or not height * width:
        return None

    def strips() -> Iterator[Array]:
        if not re.search(rb"\xff\xd9", data[at:]):  # libjpeg would make up the rest
            raise Undecodable("it is truncated")
        yield from by_imagecodecs("jpeg8", f"a {bits}-bit JPEG", data, (height, width, channels))

    orientation = exif_orientation(bytes(segments.get(_JPEG_APP1, b"")))
    return Raster(height, width, channels, channels, strips(), 2**bits - 1, orientation)


def read_jpeg(data: memoryview, request: Request) -> Raster:
    try:
        image = open_header("JPEG", data)
    except SyntaxError:
        if raster := _deep_jpeg(data):
            return raster
        raise
    _check_scans(data)
    full_size, least = image.size, request.reduce_to
    # As in the JPEG loops, grey is the stored luma.
    mode = wanted_mode(image, request)
    if least or mode != image.mode:
        image.draft(mode, (least, least) if least else None)
    return raster_of(image, data, request)._replace(full_size=full_size)
