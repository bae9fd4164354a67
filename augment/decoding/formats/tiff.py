"""Reads TIFF: with Pillow where that gives every band and bit rightly, and else with tifffile."""

from collections.abc import Iterator
from contextlib import suppress

from PIL import Image, ImagePalette, TiffImagePlugin, __version__
from PIL.ExifTags import Base as Tag

from dalliance.augment.decoding.formats.plugins import load, own_mode, plain_strips, strips_of
from dalliance.augment.decoding.formats.raster import Raster, Request, as_file
from dalliance.augment.decoding.formats.tiff_bands import read_first_page, read_paged_bands
from dalliance.augment.decoding.formats.tiff_page import (
    ALPHA,
    OLD_JPEG,
    UNCOMPRESSED,
    UNSPECIFIED,
    Page,
    Photometric,
)
from dalliance.kernels.batch import Array
from dalliance.kernels.system import PILLOW_HAS_ZSTANDARD
from dalliance.pipeline.operators.enums import DALIImageType

_PILLOW_COMPRESSIONS = {1, 2, 3, 4, 5, 6, 7, 8, 32771, 32773, 32809, 32946, 34925}
"""Those in the libtiff of Pillow's wheels, which lacks WebP, LERC and others."""
if PILLOW_HAS_ZSTANDARD and int(__version__.partition(".")[0]) >= 12:
    _PILLOW_COMPRESSIONS.add(50000)
_PILLOW_SAMPLES = 6


def _pillow_loses(page: Page, request: Request) -> bool:
    """Whether Pillow would drop bands or bits that are requested."""
    wants_bands = request.colors is DALIImageType.ANY_DATA or page.photometric < Photometric.RGB
    drops_bands = page.samples > _PILLOW_SAMPLES or (wants_bands and UNSPECIFIED in page.extras)
    return drops_bands or (page.samples > 1 and page.bits > 8 and request.deep)


def _pillow_misreads(page: Page) -> bool:
    """Whether Pillow would give wrong values, or fail only once it decodes."""
    is_plain, photometric = page.compression == UNCOMPRESSED, page.photometric
    if page.is_planar:
        usual_planes = {1: (Photometric.GREY, Photometric.PALETTE), 3: (Photometric.RGB,)}
        usual_planes[4] = (Photometric.RGB,) if page.extras == (ALPHA,) else (Photometric.INKS,)
        is_usual = photometric in usual_planes.get(page.samples, ())
        if is_plain and not (is_usual and page.bits == 8):
            return True
        if not (is_usual or page.samples in (1, 3)):
            return True
    if page.is_big_endian and (page.is_big or (not is_plain and page.kind != "u")):
        return True
    if photometric == Photometric.YCBCR and is_plain:
        return max(page.every(Tag.YCbCrSubSampling), default=1) > 1
    if photometric == Photometric.INKS and page.first(Tag.InkSet, 1) != 1:
        return True
    is_sparse = 0 in page.offsets and page.compression != OLD_JPEG
    return is_sparse or page.compression not in _PILLOW_COMPRESSIONS


def _by_pillow(data: memoryview, page: Page, request: Request) -> Raster | None:
    image = None
    with as_file(data) as file, suppress(SyntaxError, OSError, ValueError):
        image = TiffImagePlugin.TiffImageFile(file)
    if image is None:
        return None
    is_palette, is_grey = (
        page.photometric == Photometric.PALETTE,
        page.photometric < Photometric.RGB,
    )
    if is_palette:
        image.palette = ImagePalette.raw("RGB", page.colormap().tobytes())
    is_deep = image.mode[0] in "IF"

    def strips() -> Iterator[Array]:
        page.check_segments(len(data), by_pillow=True)
        Image._decompression_bomb_check(image.size)  # as for the TIFFs that it holds whole
        image._size = page.width, page.height  # Pillow's is the upright size
        is_plain = page.compression == UNCOMPRESSED and not page.is_planar
        if (
            is_plain
            and Tag.TileWidth not in page.tags
            and len(page.offsets) == page.segment_count()
        ):
            stride = (page.width * page.samples * page.bits + 7) // 8
            decoded = plain_strips(image, data, request, stride)
        else:
            decoded = strips_of(load(image, data), request)
        for strip in decoded:
            if page.kind != "u" or page.bits == 32:  # Pillow ignores some signs
                strip = strip.astype(f"{page.kind}{page.bits // 8}")
            # Pillow stretches and inverts grey of up to 8 bits, and no deeper grey.
            if request.labels and is_grey and 1 < page.bits < 8:
                strip = strip // (255 // page.white())
            if (
                page.photometric == Photometric.WHITE_IS_ZERO
                and page.kind == "u"
                and request.labels != is_deep
            ):
                strip = page.white() - strip
            yield strip

    mode = "L" if request.labels and is_palette else own_mode(image)
    shape = page.height, page.width, len(mode)
    white = page.white() if is_deep else 255
    return Raster(*shape, len(mode.removesuffix("A")), strips(), white, page.orientation())


def read_tiff(data: memoryview, request: Request) -> Raster:
    page = Page(data)
    raster = read_paged_bands(data, page, request)
    if raster is None and not (_pillow_loses(page, request) or _pillow_misreads(page)):
        raster = _by_pillow(data, page, request)
    return raster or read_first_page(data, page, request)
