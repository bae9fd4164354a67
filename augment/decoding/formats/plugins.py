"""Runs Pillow's plug-ins so that damage is always an error, and takes their pixels in strips."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, ImageFile

from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
    as_file,
    exif_orientation,
    strip_bounds,
)
from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.enums import DALIImageType

_STRAIGHT_MODES = {"La": "LA", "LAB": "RGB"}
"""Pillow converts these modes to only one other."""


def open_header(format: str, data: memoryview) -> ImageFile.ImageFile:
    """Read a file's header. `Image.open` would apply a limit that is global to the process."""
    with as_file(data) as file:
        return Image.OPEN[format][0](file, "")


def run_decoder(
    image: Image.Image, name: str, box: Any, arguments: Any, data: bytes | memoryview
) -> None:
    """Fill a box of the image with one of Pillow's decoders.

    `ImageFile.load` does this too, but ignores every failure once any code in the process has set
    `LOAD_TRUNCATED_IMAGES`.
    """
    decoder = Image._getdecoder(image.mode, name, arguments, getattr(image, "decoderconfig", ()))
    try:
        decoder.setimage(image.im, box)
        if decoder.pulls_fd:
            decoder.setfd(as_file(memoryview(data)))
            consumed, status = -1, decoder.decode(b"")[1]
        else:
            consumed, status = decoder.decode(data)
    finally:
        decoder.cleanup()
    if status == -9:  # in ImageFile.ERRORS
        raise Undecodable("its decoder ran out of memory, or its header is damaged")
    if status < 0:
        raise Undecodable(f"it is truncated or damaged ({ImageFile.ERRORS.get(status, status)})")
    if consumed >= 0:
        raise Undecodable("it is truncated")


def load(image: ImageFile.ImageFile, data: memoryview) -> Image.Image:
    """Return the pixels of a file whose header is open. They are not turned upright."""
    if image.format in ("WEBP", "AVIF"):  # their libraries decode all or nothing
        image.load()
    else:
        if not image.tile:
            raise Undecodable("it has no pixels")
        image.load_prepare()
        for name, box, offset, arguments in image.tile:
            run_decoder(image, name, box, arguments, data[offset:])
        image.tile = []
        if image.format == "GIF":
            image.load_end()
        Image.Image.load(image)  # attaches the palette
    vars(image).pop("_decoder", None)  # those of WebP and AVIF hold further copies of the picture
    image.fp = None
    return image


def own_mode(image: Image.Image) -> str:
    """Return the mode that has a picture's own channels. A palette or CMYK counts as RGB."""
    grey = Image.getmodebase(image.mode) == "L"
    alpha = image.mode[-1] in "Aa" or (image.mode == "P" and "transparency" in image.info)
    return ("L" if grey else "RGB") + "A" * alpha


def wanted_mode(image: Image.Image, request: Request) -> str:
    if request.labels or image.mode[0] in "IF":
        return image.mode
    if request.colors is DALIImageType.ANY_DATA:
        return own_mode(image)
    return "L" if request.colors is DALIImageType.GRAY else "RGB"


def rows_of(image: Image.Image, top: int, bottom: int) -> Image.Image:
    if bottom - top == image.height:
        return image
    return image._new(image.im.crop((0, top, image.width, bottom)))  # `crop` has a global limit


def as_array(image: Image.Image) -> Array:
    if image.mode in ("L", "P", "RGB", "RGBA"):
        # `np.asarray` would gather these bytes in pieces, and then copy them again.
        encoder = Image._getencoder(image.mode, "raw", image.mode)
        encoder.setimage(image.im, (0, 0, *image.size))
        shape = image.height, image.width, len(image.mode)
        return np.ndarray(shape, np.uint8, encoder.encode(math.prod(shape))[2])
    pixels = np.asarray(image)
    if pixels.dtype == bool:  # Pillow's bilevel pictures hold 255 for True
        pixels = np.minimum(pixels.view(np.uint8), 1)
    return pixels if pixels.ndim == 3 else pixels[..., None]


def strips_of(image: Image.Image, request: Request) -> Iterator[Array]:
    """Give a decoded image in the requested colours, without a second copy of all of it."""
    mode = wanted_mode(image, request)
    if not mode.endswith("A"):
        image.info.pop("transparency", None)
    for top, bottom in strip_bounds(image.height, image.width):
        strip = rows_of(image, top, bottom)
        if strip.mode in _STRAIGHT_MODES:
            strip = strip.convert(_STRAIGHT_MODES[strip.mode])
        yield as_array(strip if strip.mode == mode else strip.convert(mode))


def plain_strips(
    image: ImageFile.ImageFile, data: memoryview, request: Request, stride: int
) -> Iterator[Array]:
    """Give the rows of an uncompressed file, `stride` bytes each, without holding them all."""
    for _, box, offset, arguments in image.tile:
        assert box is not None and isinstance(arguments, tuple)
        height, (raw_mode, _, direction) = box[3] - box[1], arguments
        for top, bottom in strip_bounds(height, image.width):
            rows = data[offset + stride * (top if direction > 0 else height - bottom) :]
            strip = Image.new(image.mode, (image.width, bottom - top), None)
            run_decoder(strip, "raw", (0, 0, *strip.size), (raw_mode, stride, direction), rows)
            if image.palette:
                strip.putpalette(image.palette)
            yield from strips_of(strip, request)


def raster_of(image: ImageFile.ImageFile, data: memoryview, request: Request) -> Raster:
    """Describe a file whose pixels Pillow gives rightly."""

    def strips() -> Iterator[Array]:
        yield from strips_of(load(image, data), request)

    mode = "L" if request.labels and image.mode in ("P", "PA") else own_mode(image)
    # `getexif` would fall back on XMP, which viewers ignore.
    orientation = exif_orientation(image.info.get("exif"))
    colors = len(mode.removesuffix("A"))
    width, height = image.size
    return Raster(height, width, len(mode), colors, strips(), 255, orientation)
