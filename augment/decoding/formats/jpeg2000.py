"""Reads JPEG 2000. Pillow shifts its values, and holds only 8 bits of a colour."""

import re
import struct
from collections.abc import Iterator

from dalliance.augment.decoding.formats.plugins import (
    load,
    open_header,
    raster_of,
    strips_of,
)
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
    by_imagecodecs,
    color_channels,
)
from dalliance.kernels.batch import Array

_CODESTREAM = re.compile(rb"(?:\A|jp2c(?:.{8})?)\xff\x4f\xff\x51", re.DOTALL)


def read_jpeg2000(data: memoryview, request: Request) -> Raster:
    if not (found := _CODESTREAM.search(data)):
        raise Undecodable("it is truncated or damaged: it has no codestream")
    # The SIZ segment, in ITU-T T.800, A.5.1.
    right, bottom, left, top, channels = struct.unpack_from(">4x4I16xH", data, found.end())
    depths = set(data[found.end() + 38 :][: 3 * channels : 3])
    if len(depths) != 1 or right <= left or bottom <= top:
        raise Undecodable("its header is damaged, or its channels differ in depth")
    is_signed, bits = max(depths) >> 7, (max(depths) & 0x7F) + 1

    def complete(strips: Iterator[Array]) -> Iterator[Array]:
        # OpenJPEG takes a file that ends between two tiles, and leaves the other tiles black.
        stream = data[found.end() :].tobytes()
        if stream.rfind(b"\xff\xd9") <= stream.rfind(b"\xff\x90\x00\x0a"):
            raise Undecodable("it is truncated")
        del stream
        yield from strips

    if channels <= 4 and not is_signed and bits <= (16 if channels == 1 else 8):
        image = open_header("JPEG2000", data)
        spare_bits = (16 if image.mode == "I;16" else 8) - bits  # Pillow shifts values to the top

        def shifted_back() -> Iterator[Array]:
            pixels = load(image, data)
            if pixels.mode == "P":
                indices = pixels.point(lambda index: index >> spare_bits)
                yield from strips_of(indices, request)
            else:
                yield from (strip >> spare_bits for strip in strips_of(pixels, request))

        if spare_bits >= 0:
            raster = raster_of(image, data, request)
            strips = complete(shifted_back() if spare_bits else raster.strips)
            return raster._replace(strips=strips, white=255 if image.mode == "P" else 2**bits - 1)
    shape = bottom - top, right - left, channels
    kind = f"a JPEG 2000 file of {channels} x {bits} {'signed ' * is_signed}bits"
    strips = complete(by_imagecodecs("jpeg2k", kind, data, shape))
    white = 2 ** min(bits - is_signed, 16) - 1
    return Raster(*shape, color_channels(channels), strips, white)
