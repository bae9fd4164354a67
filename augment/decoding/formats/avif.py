"""Reads AVIF. Pillow gives only 8 of its 10 or 12 bits."""

import re
from collections.abc import Iterator

import numpy as np

from dalliance.augment.decoding.formats.plugins import (
    open_header,
    raster_of,
)
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    checked_samples,
    import_extra,
)
from dalliance.kernels.batch import Array

_AV1_CONFIGURATION = re.compile(rb"av1C\x81.(.)", re.DOTALL)
"""The byte of an av1C box that has the flags for depth and monochrome."""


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
