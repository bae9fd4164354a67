"""Reads TIFF: with Pillow where that gives every band and bit rightly, and else with tifffile."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import ImagePalette, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from dalliance.augment.decoding.formats.plugins import load, own_mode, strips_of
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
    checked_samples,
    import_extra,
    strip_bounds,
    valid_orientation,
)
from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.enums import DALIImageType

# The values of PhotometricInterpretation, SampleFormat, ExtraSamples and Compression.
_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _TRANSPARENCY, _INKS, _YCBCR = range(7)
_KINDS = {1: "u", 2: "i", 3: "f", 4: "u"}
_UNSPECIFIED, _PREMULTIPLIED = 0, 1
_UNCOMPRESSED, _OLD_JPEG, _JPEGS = 1, 6, (6, 7, 33007, 34892)

_IMAGE_DEPTH_TAG = 32997
_PAGED_ARRAY = re.compile(r'\A\{"shape": \[\d+, \d+, \d+|^channels=|\bSizeC="(?!1")', re.MULTILINE)
"""How tifffile, ImageJ and OME describe a file whose pages may be the parts of one picture."""
_XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([0-9])')


class _Directory:
    """The tags of a file's first page."""

    def __init__(self, data: memoryview):
        is_big = 43 in data[2:4]
        self.is_big_endian = data[0] == ord("M")
        # Pillow looks for BigTIFF's mark only where a little-endian file has it.
        head = bytes(data[:16]) if is_big else bytes(data[:8])
        if is_big and self.is_big_endian:
            tags = TiffImagePlugin.ImageFileDirectory_v2(b"II+\0" + head[4:], prefix=b"MM")
        else:
            tags = TiffImagePlugin.ImageFileDirectory_v2(head)
        if not 0 < tags.next < len(data):
            raise Undecodable("it is truncated or damaged: its tags are missing")
        with io.BytesIO(data) as file:
            file.seek(tags.next)
            tags.load(file)
        self.tags: Any = tags
        self.width, self.height = self.first(Tag.ImageWidth, 0), self.first(Tag.ImageLength, 0)
        self.compression = self.first(Tag.Compression, _UNCOMPRESSED)
        self.samples = self.first(Tag.SamplesPerPixel, 3 if self.compression == _OLD_JPEG else 1)
        depths = self.every(Tag.BitsPerSample)[: self.samples] or (1,)
        self.bits, self.has_one_depth = depths[0], len(set(depths)) == 1
        self.kind = _KINDS.get(self.first(Tag.SampleFormat, 1), "c")
        self.extras = self.every(Tag.ExtraSamples)
        self.is_planar = self.first(Tag.PlanarConfiguration, 1) == 2
        # The default is Pillow's, which inverts only pictures of up to 8 bits.
        usual = _RGB if self.samples == 3 else _WHITE_IS_ZERO if self.bits <= 8 else _GREY
        self.photometric = self.first(Tag.PhotometricInterpretation, usual)
        self.offsets = self.every(Tag.StripOffsets) or self.every(Tag.TileOffsets)
        self.sizes = self.every(Tag.StripByteCounts) or self.every(Tag.TileByteCounts)
        if min(self.width, self.height, self.samples) < 1:
            raise Undecodable("it is truncated or damaged: its size is missing")

    def every(self, tag: int) -> tuple[int, ...]:
        value = self.tags.get(tag, ())
        return tuple(value) if isinstance(value, tuple | bytes) else (value,)

    def first(self, tag: int, default: int) -> int:
        return int((*self.every(tag), default)[0])

    def orientation(self) -> int:
        xmp = self.tags.get(Tag.XMLPacket)
        found = _XMP_ORIENTATION.search(xmp) if isinstance(xmp, bytes) else None
        return valid_orientation(self.tags.get(Tag.Orientation, found and int(found[1])))

    def white(self) -> int:
        return 1 if self.kind == "f" else int(2 ** min(self.bits, 16) - 1)

    def colormap(self) -> Array:
        """Return the palette as 8-bit RGB. Some writers store 8 bits where TIFF asks for 16."""
        colors = np.array(self.tags[Tag.ColorMap]).reshape(3, -1).T
        return (colors >> 8 if colors.max() > 255 else colors).astype(np.uint8)

    def check_segments(self, size: int, by_pillow: bool) -> None:
        """Refuse a file that lacks strips or tiles, which both libraries may leave black."""
        if self.compression == _OLD_JPEG:
            return
        rows = self.first(Tag.TileLength, self.first(Tag.RowsPerStrip, 0)) or self.height
        columns = self.first(Tag.TileWidth, self.width)
        count = -(-self.height // rows) * -(-self.width // columns)
        # Some writers overstate the size of plain data. Pillow finds what is really missing there.
        is_measured = by_pillow and self.compression == _UNCOMPRESSED
        ends = () if is_measured else map(sum, zip(self.offsets, self.sizes, strict=False))
        if len(self.offsets) < count * (self.samples if self.is_planar else 1):
            raise Undecodable("it is truncated or damaged: some strips or tiles are missing")
        if max(ends, default=0) > size:
            raise Undecodable("it is truncated")
        if Tag.TileLength in self.tags and rows * columns > max(
            1 << 24, 4 * self.height * self.width
        ):
            raise Undecodable(f"its tiles of {columns:,} x {rows:,} pixels are larger than it is")

    def suits_pillow(self, request: Request) -> bool:
        """Whether Pillow, if it opens the file at all, gives all that is requested, and rightly."""
        is_plain = self.compression == _UNCOMPRESSED
        drops_bands = _UNSPECIFIED in self.extras and (
            request.colors is DALIImageType.ANY_DATA or self.photometric < _RGB
        )
        drops_bits = self.samples > 1 and self.bits > 8 and request.deep
        mixes_planes = self.is_planar and (
            (is_plain and (self.bits != 8 or self.photometric == _WHITE_IS_ZERO))
            or (self.samples > 1 and self.photometric not in (_RGB, _INKS) and is_plain)
            or (self.samples > 3 and self.photometric == _RGB and self.extras != (2,))
            or self.samples == 2
        )
        swaps_bytes = self.is_big_endian and not is_plain and self.bits > 8 and self.kind != "u"
        subsampling = self.every(Tag.YCbCrSubSampling) if self.photometric == _YCBCR else ()
        is_subsampled = is_plain and max(subsampling, default=1) > 1
        has_other_inks = self.photometric == _INKS and self.first(Tag.InkSet, 1) != 1
        is_sparse = 0 in self.offsets and self.compression != _OLD_JPEG
        faults = drops_bands, drops_bits, mixes_planes, swaps_bytes, is_subsampled, has_other_inks
        return self.samples <= 6 and not is_sparse and not any(faults)

    def may_span_pages(self, request: Request) -> bool:
        text = self.tags.get(Tag.ImageDescription)
        if not (self.tags.next and self.samples == 1 and isinstance(text, str)):
            return False
        is_narrow = self.width < self.height and text.startswith("{")
        wants_bands = request.colors is DALIImageType.ANY_DATA
        return (wants_bands or is_narrow) and _PAGED_ARRAY.search(text) is not None

    def describe(self) -> str:
        kind = {"u": "", "i": " signed", "f": " float", "c": " complex"}[self.kind]
        planes = " in separate planes" if self.is_planar else ""
        return (
            f"a TIFF of {self.samples} x {self.bits}{kind} bits{planes} (photometric "
            f"{self.photometric}, compression {self.compression})"
        )


def _by_pillow(data: memoryview, page: _Directory, request: Request) -> Raster | None:
    image = None
    with io.BytesIO(data) as file, suppress(SyntaxError, OSError, ValueError):
        image = TiffImagePlugin.TiffImageFile(file)
    if image is None or page.compression not in _PILLOW_COMPRESSIONS:
        return None
    is_palette, is_grey = page.photometric == _PALETTE, page.photometric < _RGB
    if is_palette:
        image.palette = ImagePalette.raw("RGB", page.colormap().tobytes())
    is_deep = image.mode[0] in "IF"

    def strips() -> Iterator[Array]:
        page.check_segments(len(data), by_pillow=True)
        image._size = page.width, page.height  # Pillow's is the upright size
        for strip in strips_of(load(image, data), request):
            if page.kind != "u" or page.bits == 32:  # Pillow ignores some signs
                strip = strip.astype(f"{page.kind}{page.bits // 8}")
            # Pillow stretches and inverts grey of up to 8 bits, and no deeper grey.
            if request.labels and is_grey and 1 < page.bits < 8:
                strip = strip // (255 // page.white())
            if (
                page.photometric == _WHITE_IS_ZERO
                and page.kind == "u"
                and request.labels != is_deep
            ):
                strip = page.white() - strip
            yield strip

    mode = "L" if request.labels and is_palette else own_mode(image)
    shape = page.height, page.width, len(mode)
    white = page.white() if is_deep else 255
    return Raster(*shape, len(mode.removesuffix("A")), strips(), white, page.orientation())


_PILLOW_COMPRESSIONS = {1, 2, 3, 4, 5, 6, 7, 8, 32771, 32773, 32809, 32946, 34925, 50000}
"""Those in the libtiff of Pillow's wheels, which lacks WebP, LERC and others."""


def _open(data: memoryview, kind_of_file: str) -> Any:
    # An OME file may name other files, which must not be opened.
    return import_extra("tifffile", kind_of_file).TiffFile(io.BytesIO(data), _multifile=False)


def _across_pages(data: memoryview, page: _Directory, request: Request) -> Raster | None:
    """Describe an array of bands that was saved with a page for each band, or for each row."""
    wants_bands = request.colors is DALIImageType.ANY_DATA
    shape = re.match(r'\{"shape": \[(\d+), (\d+), (\d+)\]\}', page.tags[Tag.ImageDescription])
    by_rows = shape is not None and int(shape[3]) < min(int(shape[1]), int(shape[2]))
    if not (by_rows or wants_bands):
        return None
    file = _open(data, "a TIFF whose bands lie on several pages")
    series = file.series[0]
    axes, counts = series.axes[:-2], series.shape[:-2]
    axis = axes.find("C") if axes != "Q" else 0  # Q is an axis without a name
    if (
        axis < 0
        and shape is None
        and not re.search("SizeC|channels=", file.pages.first.description)
    ):
        return None
    if axis < 0 or (shape and series.shape != tuple(map(int, shape.groups()))):
        if shape or series.shape == file.pages.first.shape:
            raise Undecodable("it is truncated, or some of its bands are in other files")
        return None
    step = int(np.prod(counts[axis + 1 :]))

    def strips() -> Iterator[Array]:
        pages = [series[at * step] for at in range(counts[axis])]
        for each in pages:
            if each is None or max(
                map(sum, zip(each.dataoffsets, each.databytecounts, strict=True))
            ) > len(data):
                raise Undecodable("it is truncated, or some of its bands are in other files")
        samples = file.asarray(key=range(0, step * len(pages), step), series=0, maxworkers=1)
        file.close()
        samples = samples.reshape(len(pages), page.height, page.width)
        samples = samples.view(np.uint8) if samples.dtype == bool else samples
        yield samples if by_rows else samples.transpose(1, 2, 0)

    sizes = counts[axis], page.height, page.width
    height, width, bands = sizes if by_rows else (*sizes[1:], sizes[0])
    return Raster(height, width, bands, int(bands == 1), strips(), page.white())


def _as_grey_or_rgb(samples: Array, page: _Directory, colors: int) -> Array:
    """Apply a page's photometric interpretation, as Pillow does for 8 bits. Other bands follow."""
    white = page.white()
    if page.photometric == _PALETTE:
        return np.dstack([page.colormap()[samples[..., 0]], samples[..., 1:].astype(np.uint8)])
    if page.photometric == _WHITE_IS_ZERO and page.kind == "u":
        return np.dstack([white - samples[..., :1], samples[..., 1:]])
    if page.photometric == _INKS:
        color = (white - samples[..., :3]) * ((white - samples[..., 3:4]) / white)
        others = samples[..., 4:]
    elif page.extras[:1] == (_PREMULTIPLIED,):
        others = samples[..., colors:]
        color = samples[..., :colors] * (white / np.where(others[..., :1], others[..., :1], white))
    else:
        return samples
    color = color if page.kind == "f" else np.rint(np.minimum(color, white))
    return np.dstack([color.astype(samples.dtype), others])


def _color_channels(page: _Directory) -> int:
    if page.photometric in (_WHITE_IS_ZERO, _GREY, _TRANSPARENCY):
        has_alpha = page.samples == 2 and page.extras not in ((), (_UNSPECIFIED,))
        return int(page.samples == 1 or has_alpha)
    is_rgb = page.photometric == _RGB or (
        page.photometric == _YCBCR and page.compression in _JPEGS and not page.is_planar
    )
    is_cmyk = page.photometric == _INKS and page.samples > 3 and page.first(Tag.InkSet, 1) == 1
    return 3 if (is_rgb and page.samples > 2) or is_cmyk or page.photometric == _PALETTE else 0


def _by_tifffile(data: memoryview, page: _Directory, request: Request) -> Raster:
    if page.kind == "c" or not page.has_one_depth or page.first(_IMAGE_DEPTH_TAG, 1) > 1:
        raise Undecodable(f"it is {page.describe()} with complex, unequal or 3-D samples")
    is_palette = page.photometric == _PALETTE
    colors, channels, white = _color_channels(page), page.samples, page.white()
    if is_palette:
        colors, channels, white = (1, channels, white) if request.labels else (3, channels + 2, 255)
    elif page.photometric == _INKS and colors:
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
        samples = checked_samples(samples, page.height, page.width, page.samples)
        samples = samples.view(np.uint8) if samples.dtype == bool else samples
        for top, bottom in strip_bounds(page.height, page.width, 1 << 16):
            strip = samples[top:bottom]
            if colors and not request.labels:
                strip = _as_grey_or_rgb(strip, page, colors)
            yield (strip >> 8).astype(np.uint8) if keeps_top_byte else strip

    shape = page.height, page.width, channels
    return Raster(*shape, colors, strips(), 255 if keeps_top_byte else white, page.orientation())


def read_tiff(data: memoryview, request: Request) -> Raster:
    page = _Directory(data)
    raster = _across_pages(data, page, request) if page.may_span_pages(request) else None
    if raster is None and page.suits_pillow(request):
        raster = _by_pillow(data, page, request)
    return raster or _by_tifffile(data, page, request)
