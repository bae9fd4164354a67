"""Reads the formats that need little beyond Pillow: JPEG, BMP, WebP, AVIF and JPEG 2000."""

import re
import struct
from collections.abc import Iterator

import numpy as np
from PIL import ImagePalette

from dalliance.augment.decoding.formats.plugins import (
    load,
    open_header,
    plain_strips,
    raster_of,
    strips_of,
    wanted_mode,
)
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
    checked_samples,
    color_channels,
    exif_orientation,
    import_extra,
)
from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.enums import DALIImageType

_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_APP1, _JPEG_SCAN = 0xE1, 0xDA
_CODESTREAM = re.compile(rb"(?:\A|jp2c(?:.{8})?)\xff\x4f\xff\x51", re.DOTALL)
_AV1_CONFIGURATION = re.compile(rb"av1C\x81.(.)", re.DOTALL)


def _by_imagecodecs(
    codec: str, kind_of_file: str, data: memoryview, shape: tuple[int, int, int]
) -> Iterator[Array]:
    decode = getattr(import_extra("imagecodecs", kind_of_file), f"{codec}_decode")
    yield checked_samples(decode(data), *shape)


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
        yield from _by_imagecodecs("jpeg8", f"a {bits}-bit JPEG", data, (height, width, channels))

    orientation = exif_orientation(bytes(segments.get(_JPEG_APP1, b"")))
    return Raster(height, width, channels, channels, strips(), 2**bits - 1, orientation)


def read_jpeg(data: memoryview, request: Request) -> Raster:
    try:
        image = open_header("JPEG", data)
    except SyntaxError:
        if raster := _deep_jpeg(data):
            return raster
        raise
    full_size, least = image.size, request.reduce_to
    # As in the JPEG loops, grey is the stored luma.
    mode = wanted_mode(image, request)
    if least or mode != image.mode:
        image.draft(mode, (least, least) if least else None)
    return raster_of(image, data, request)._replace(full_size=full_size)


def read_bmp(data: memoryview, request: Request) -> Raster:
    image = open_header("BMP", data)
    raster = raster_of(image, data, request)
    name, _, _, arguments = image.tile[0]
    assert isinstance(arguments, tuple)
    (bits,) = struct.unpack_from("<H", data, 24 if data[14] == 12 else 28)
    # Pillow drops a palette of greys, and then takes the depth from the number of its entries.
    if image.mode in ("1", "L") and bits != (1 if image.mode == "1" else 8):
        greys = (0, 255) if image.mode == "1" else range(256)
        image.palette = ImagePalette.raw("RGB", bytes(grey for grey in greys for _ in "RGB"))
        image._mode = "P"
        raw_mode = "P" if bits == 8 else f"P;{bits}"
        image.tile = [image.tile[0]._replace(args=(raw_mode, *arguments[1:]))]
        request = request if request.labels else Request(DALIImageType.GRAY)

    def strips() -> Iterator[Array]:
        if name == "raw":
            yield from plain_strips(image, data, request, arguments[1])
        else:  # run lengths
            yield from strips_of(load(image, data), request)

    return raster._replace(strips=strips())


def read_webp(data: memoryview, request: Request) -> Raster:
    raster = raster_of(open_header("WEBP", data), data, request)

    def labels() -> Iterator[Array]:
        for strip in raster.strips:
            if (strip[..., 1:3] != strip[..., :1]).any():
                raise Undecodable("a mask must be a palette or integer grey picture, not RGB")
            yield strip

    # WebP has no grey pictures, so a mask is stored in three equal channels.
    return raster._replace(color_channels=1, strips=labels()) if request.labels else raster


def read_avif(data: memoryview, request: Request) -> Raster:
    raster = raster_of(open_header("AVIF", data), data, request)
    found = _AV1_CONFIGURATION.search(data)
    flags = found[1][0] if found else 0
    bits, is_grey = 12 if flags & 0x20 else 10 if flags & 0x40 else 8, flags & 0x10

    def strips() -> Iterator[Array]:
        imagecodecs = import_extra("imagecodecs", f"a {bits}-bit AVIF")
        samples = np.atleast_3d(imagecodecs.avif_decode(data, index=0))
        if samples.shape[2] < 3 <= raster.channels:  # Pillow may give grey as RGB
            samples = samples[..., [0, 0, 0, 1][: raster.channels]]
        yield checked_samples(samples, raster.height, raster.width, raster.channels)

    if is_grey and request.labels:
        raster = raster._replace(color_channels=1)
    if bits > 8 and request.deep:
        return raster._replace(strips=strips(), white=2**bits - 1)
    return raster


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
    strips = complete(_by_imagecodecs("jpeg2k", kind, data, shape))
    white = 2 ** min(bits - is_signed, 16) - 1
    return Raster(*shape, color_channels(channels), strips, white)
