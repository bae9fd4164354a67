"""Decodes one file of any format: whatever the JPEG loops do not take."""

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from dalliance.augment.decoding.formats import avif, bmp, jpeg, jpeg2000, png, pnm, webp
from dalliance.augment.decoding.formats.conversion import as_labels, as_picture, output_channels
from dalliance.augment.decoding.formats.plugins import open_header, raster_of
from dalliance.augment.decoding.formats.raster import Raster, Request
from dalliance.augment.decoding.formats.raster import Undecodable as Undecodable
from dalliance.kernels.batch import Array, DType
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.sources.forks import FORK_GUARD

_MAGIC_SIZE = 16
_CHANNELS_IN_A_PIXEL = 4
"""For `max_pixels`, a pixel with more bands than this counts as several."""


def _read_tiff(data: memoryview, request: Request) -> Raster:
    from dalliance.augment.decoding.formats.tiff import read_tiff  # Pillow's is slow to import

    return read_tiff(data, request)


_READERS: dict[str, Callable[[memoryview, Request], Raster] | None] = {
    "JPEG": jpeg.read_jpeg,
    "BMP": bmp.read_bmp,
    "GIF": None,
    "PPM": None,
    "TIFF": _read_tiff,
    "WEBP": webp.read_webp,
    "AVIF": avif.read_avif,
    "JPEG2000": jpeg2000.read_jpeg2000,
}
"""By Pillow's name. It knows more formats, but some of those run other programs on the file."""


def _read(data: memoryview, request: Request) -> Raster:
    if not data:
        raise Undecodable("it is empty")
    magic = bytes(data[:_MAGIC_SIZE])
    if magic.startswith(png.SIGNATURE):
        return png.read_png(data, request)
    if pnm.HEADER.match(data):
        return pnm.read_pnm(data, request)
    Image.preinit()
    for name, read in _READERS.items():
        if name not in Image.OPEN:
            Image.init()
        _, accepts = Image.OPEN[name]
        verdict = accepts is not None and accepts(magic)
        if isinstance(verdict, str):
            raise Undecodable(verdict)
        if verdict:
            return (
                read(data, request) if read else raster_of(open_header(name, data), data, request)
            )
    raise Undecodable(f"it is not a picture (PNG, {', '.join(_READERS)}); it starts with {magic!r}")


@contextmanager
def _opened(data: Array, request: Request, upright: bool) -> Iterator[Raster]:
    try:
        with FORK_GUARD:
            raster = _read(np.ascontiguousarray(data).data, request)
            yield raster if upright else raster._replace(orientation=1)
    except (Undecodable, MemoryError):
        raise
    except Image.DecompressionBombError as error:  # some of its readers check for themselves
        raise Undecodable("it has too many pixels for PIL.Image.MAX_IMAGE_PIXELS") from error
    except (IndexError, struct.error, zlib.error, EOFError, SyntaxError) as error:
        raise Undecodable(f"it is truncated, damaged or unsupported ({error})") from error
    except Exception as error:  # the libraries raise dozens of types on damaged files
        raise Undecodable(f"it cannot be decoded: {error}") from error


def _check_size(raster: Raster, max_pixels: int) -> None:
    width, height = raster.full_size or (raster.width, raster.height)
    if (
        width * height * max(raster.channels, _CHANNELS_IN_A_PIXEL)
        > _CHANNELS_IN_A_PIXEL * max_pixels
    ):
        has_many = raster.channels > _CHANNELS_IN_A_PIXEL
        bands = f" of {raster.channels} bands, where four bands count as a pixel" * has_many
        raise Undecodable(
            f"it declares {width:,} x {height:,} pixels{bands}, and the limit is "
            f"{max_pixels:,} in all (the decoder's max_pixels)"
        )


def decode_picture(
    data: Array,
    colors: DALIImageType,
    reduce_to: int | None,
    dtype: DType,
    upright: bool,
    max_pixels: int,
) -> Array:
    """Return the first frame as an HWC array."""
    with _opened(data, Request(colors, dtype.itemsize > 1, reduce_to), upright) as raster:
        _check_size(raster, max_pixels)
        return as_picture(raster, colors, dtype)


def decode_labels(data: Array, dtype: DType, upright: bool, max_pixels: int) -> Array:
    """Return a palette picture's indices, or a grey one's values, as an HW1 array."""
    with _opened(data, Request(None, deep=True), upright) as raster:
        _check_size(raster, max_pixels)
        return as_labels(raster, dtype)


def peek_shape(data: Array, colors: DALIImageType, upright: bool) -> tuple[int, int, int]:
    """Return the height, width and number of channels."""
    with _opened(data, Request(colors), upright) as raster:
        sides = raster.height, raster.width
        height, width = sides[::-1] if raster.orientation > 4 else sides
        return height, width, output_channels(raster, colors)
