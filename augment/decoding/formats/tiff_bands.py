"""Reads with tifffile the TIFFs whose bands, depth or storage Pillow cannot hold."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL.ExifTags import Base as Tag

from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
    as_file,
    checked_samples,
    import_extra,
    strip_bounds,
)
from dalliance.augment.decoding.formats.tiff_page import (
    PREMULTIPLIED,
    UNSPECIFIED,
    Page,
    Photometric,
    check_extents,
)
from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.enums import DALIImageType

_JPEGS = 6, 7, 33007, 34892
"""The compressions whose YCbCr tifffile turns into RGB."""
_IMAGE_DEPTH_TAG = 32997
_UNNAMED_AXES = re.compile(r'\{"shape": \[(\d+), (\d+), (\d+)\](?!.*"axes")')
"""How tifffile describes a 3-D array that it has saved as a page for each first index."""
_CHANNEL_AXIS = re.compile(r'"axes": "\w*C\w*YX"|^channels=(?!1$)|\bSizeC="(?!1")', re.MULTILINE)
"""How tifffile, ImageJ and OME describe a file that has a page for each channel."""
_MISSING_BANDS = "it is truncated, or some of its bands are in other files"


@contextmanager
def _open(data: memoryview, kind_of_file: str) -> Iterator[Any]:
    tifffile = import_extra("tifffile", kind_of_file)
    # An OME file may name other files, which must not be opened.
    with as_file(data) as stream, tifffile.TiffFile(stream, _multifile=False) as file:
        yield file


def read_paged_bands(data: memoryview, page: Page, request: Request) -> Raster | None:
    """Describe a picture that was saved with a page for each band or each row, if this is one."""
    text = page.tags.get(Tag.ImageDescription)
    if page.samples != 1 or not isinstance(text, str):
        return None
    unnamed = _UNNAMED_AXES.match(text)
    shape = tuple(map(int, unnamed.groups())) if unnamed else ()
    is_array = shape[1:] == (page.height, page.width) and shape[0] > 1
    by_rows = is_array and shape[2] < min(shape[:2])
    wants_bands = request.colors is DALIImageType.ANY_DATA
    if not (by_rows or (wants_bands and (is_array or _CHANNEL_AXIS.search(text)))):
        return None
    kind_of_file = "a TIFF whose bands lie on several pages"
    with _open(data, kind_of_file) as file:
        series = file.series[0]
    axis = 0 if is_array else series.axes.find("C")
    if series.kind == "generic" or (is_array and series.shape != shape):
        raise Undecodable(_MISSING_BANDS)
    if axis < 0:
        return None
    count, step = series.shape[axis], math.prod(series.shape[axis + 1 : -2])

    def strips() -> Iterator[Array]:
        with _open(data, kind_of_file) as file:
            series = file.series[0]
            if len(series) <= step * (count - 1):
                raise Undecodable(_MISSING_BANDS)
            pages = []
            for at in range(count):
                each = series[at * step]
                if each is None or each.size != page.height * page.width:
                    raise Undecodable(_MISSING_BANDS)
                check_extents(each.dataoffsets, each.databytecounts, len(data))
                pages.append(each)
            planes = (_as_numbers(each.asarray(maxworkers=1)) for each in pages)
            if by_rows:
                yield from (checked_samples(row[None], 1, *shape[1:]) for row in planes)
                return
            for band, plane in enumerate(planes):
                if not band:
                    samples = np.empty((page.height, page.width, count), plane.dtype)
                samples[..., band : band + 1] = checked_samples(plane, page.height, page.width, 1)
        yield samples

    height, width, bands = shape if by_rows else (page.height, page.width, count)
    orientation = 1 if by_rows else page.orientation()
    return Raster(height, width, bands, int(bands == 1), strips(), page.white(), orientation)


def _as_numbers(samples: Array) -> Array:
    return samples.view(np.uint8) if samples.dtype == bool else samples


def _as_grey_or_rgb(samples: Array, page: Page, colors: int) -> Array:
    """Apply a page's photometric interpretation, as Pillow does for 8 bits. Other bands follow."""
    white = page.white()
    if page.photometric == Photometric.PALETTE:
        others = np.rint(samples[..., 1:] * (255 / white)).astype(np.uint8)
        return np.dstack([page.colormap()[samples[..., 0]], others])
    if page.photometric == Photometric.WHITE_IS_ZERO and page.kind == "u":
        return np.dstack([white - samples[..., :1], samples[..., 1:]])
    if page.photometric == Photometric.INKS:
        color = (white - samples[..., :3]) * ((white - samples[..., 3:4]) / white)
        others = samples[..., 4:]
    elif page.extras[:1] == (PREMULTIPLIED,):
        others = samples[..., colors:]
        color = samples[..., :colors] * (white / np.where(others[..., :1], others[..., :1], white))
    else:
        return samples
    color = color if page.kind == "f" else np.rint(np.minimum(color, white))
    return np.dstack([color.astype(samples.dtype), others])


def _color_channels(page: Page) -> int:
    if page.photometric in (Photometric.WHITE_IS_ZERO, Photometric.GREY, Photometric.TRANSPARENCY):
        has_alpha = page.samples == 2 and page.extras not in ((), (UNSPECIFIED,))
        return int(page.samples == 1 or has_alpha)
    is_rgb = page.photometric == Photometric.RGB or (
        page.photometric == Photometric.YCBCR and page.compression in _JPEGS and not page.is_planar
    )
    is_cmyk = (
        page.photometric == Photometric.INKS and page.samples > 3 and page.first(Tag.InkSet, 1) == 1
    )
    return (
        3
        if (is_rgb and page.samples > 2) or is_cmyk or page.photometric == Photometric.PALETTE
        else 0
    )


def read_first_page(data: memoryview, page: Page, request: Request) -> Raster:
    if page.kind == "c" or not page.has_one_depth or page.first(_IMAGE_DEPTH_TAG, 1) > 1:
        raise Undecodable(f"it is {page.describe()} with complex, unequal or 3-D samples")
    is_palette = page.photometric == Photometric.PALETTE
    colors, channels, white = _color_channels(page), page.samples, page.white()
    if is_palette:
        colors, channels, white = (1, channels, white) if request.labels else (3, channels + 2, 255)
    elif page.photometric == Photometric.INKS and colors:
        channels -= 1
    # Such files give the same 8 bits whichever library reads them.
    keeps_top_byte = (
        colors == 3 and white == 65535 and page.kind == "u" and page.bits == 16 and not request.deep
    )

    def strips() -> Iterator[Array]:
        page.check_segments(len(data), by_pillow=False)
        with _open(data, page.describe()) as file:
            planes = file.pages.first.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = planes[..., 0].transpose(1, 2, 0) if len(planes) > 1 else planes[0]
        samples = checked_samples(_as_numbers(samples), page.height, page.width, page.samples)
        for top, bottom in strip_bounds(page.height, page.width, 1 << 16):
            strip = samples[top:bottom]
            if colors and not request.labels:
                strip = _as_grey_or_rgb(strip, page, colors)
            yield (strip >> 8).astype(np.uint8) if keeps_top_byte else strip

    shape = page.height, page.width, channels
    return Raster(*shape, colors, strips(), 255 if keeps_top_byte else white, page.orientation())
