"""Reads WebP."""

from collections.abc import Iterator

from dalliance.augment.decoding.formats.plugins import (
    open_header,
    raster_of,
)
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
)
from dalliance.kernels.batch import Array


def read_webp(data: memoryview, request: Request) -> Raster:
    raster = raster_of(open_header("WEBP", data), data, request)

    def labels() -> Iterator[Array]:
        for strip in raster.strips:
            if (strip[..., 1:3] != strip[..., :1]).any():
                raise Undecodable("a mask must be a palette or integer grey picture, not RGB")
            yield strip

    # WebP has no grey pictures, so a mask is stored in three equal channels.
    return raster._replace(color_channels=1, strips=labels()) if request.labels else raster
