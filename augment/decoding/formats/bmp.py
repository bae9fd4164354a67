"""Reads BMP."""

import struct
from collections.abc import Iterator

from PIL import ImagePalette

from dalliance.augment.decoding.formats.plugins import (
    load,
    open_header,
    plain_strips,
    raster_of,
    strips_of,
)
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
)
from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.enums import DALIImageType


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
