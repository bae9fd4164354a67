"""Reads the tags of a TIFF's first page, which decide how the file is decoded."""

import enum
import operator
import re
from typing import Any

import numpy as np
from PIL import TiffImagePlugin
from PIL.ExifTags import Base as Tag

from dalliance.augment.decoding.formats.raster import Undecodable, as_file, valid_orientation
from dalliance.kernels.batch import Array

UNSPECIFIED, PREMULTIPLIED, ALPHA = range(3)
"""The values of ExtraSamples."""
UNCOMPRESSED, OLD_JPEG = 1, 6
_KINDS = {1: "u", 2: "i", 3: "f", 4: "u"}
"""NumPy's kind for each SampleFormat. The others are complex."""
_XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([0-9])')


class Photometric(enum.IntEnum):
    WHITE_IS_ZERO, GREY, RGB, PALETTE, TRANSPARENCY, INKS, YCBCR = range(7)


def check_extents(offsets: tuple[int, ...], sizes: tuple[int, ...], file_size: int) -> None:
    if (
        0 < len(sizes) < len(offsets)
        or max(map(operator.add, offsets, sizes), default=0) > file_size
    ):
        raise Undecodable("it is truncated")


class Page:
    def __init__(self, data: memoryview):
        self.is_big = is_big = 43 in data[2:4]
        self.is_big_endian = data[0] == ord("M")
        # Pillow looks for BigTIFF's mark only where a little-endian file has it.
        head = bytes(data[:16]) if is_big else bytes(data[:8])
        if is_big and self.is_big_endian:
            tags = TiffImagePlugin.ImageFileDirectory_v2(b"II+\0" + head[4:], prefix=b"MM")
        else:
            tags = TiffImagePlugin.ImageFileDirectory_v2(head)
        if not 0 < tags.next < len(data):
            raise Undecodable("it is truncated or damaged: its tags are missing")
        with as_file(data) as file:
            file.seek(tags.next)
            tags.load(file)
        self.tags: Any = tags
        self.width, self.height = self.first(Tag.ImageWidth, 0), self.first(Tag.ImageLength, 0)
        self.compression = self.first(Tag.Compression, UNCOMPRESSED)
        self.samples = self.first(Tag.SamplesPerPixel, 3 if self.compression == OLD_JPEG else 1)
        depths = self.every(Tag.BitsPerSample)[: self.samples] or (1,)
        self.bits, self.has_one_depth = depths[0], len(set(depths)) == 1
        self.kind = _KINDS.get(self.first(Tag.SampleFormat, 1), "c")
        self.extras = self.every(Tag.ExtraSamples)
        self.is_planar = self.first(Tag.PlanarConfiguration, 1) == 2
        # The default is Pillow's, which inverts only pictures of up to 8 bits.
        usual = (
            Photometric.RGB
            if self.samples == 3
            else Photometric.WHITE_IS_ZERO
            if self.bits <= 8
            else Photometric.GREY
        )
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

    def _segment_shape(self) -> tuple[int, int]:
        rows = self.first(Tag.TileLength, min(self.first(Tag.RowsPerStrip, 0), self.height))
        return rows or self.height, self.first(Tag.TileWidth, self.width)

    def segment_count(self) -> int:
        """Return the number of strips or tiles that the picture needs."""
        rows, columns = self._segment_shape()
        planes = self.samples if self.is_planar else 1
        return planes * -(-self.height // rows) * -(-self.width // columns)

    def check_segments(self, size: int, by_pillow: bool) -> None:
        """Refuse a file that lacks strips or tiles, which both libraries may leave black."""
        if self.compression == OLD_JPEG:
            return
        if len(self.offsets) < self.segment_count():
            raise Undecodable("it is truncated or damaged: some strips or tiles are missing")
        # Some writers overstate the size of plain data. Pillow finds what is really missing there.
        if not (by_pillow and self.compression == UNCOMPRESSED):
            check_extents(self.offsets, self.sizes, size)
        rows, columns = self._segment_shape()
        if rows * columns > max(1 << 24, 4 * self.height * self.width):
            raise Undecodable(f"its tiles of {columns:,} x {rows:,} pixels are larger than it is")

    def describe(self) -> str:
        kind = {"u": "", "i": " signed", "f": " float", "c": " complex"}[self.kind]
        planes = " in separate planes" if self.is_planar else ""
        return (
            f"a TIFF of {self.samples} x {self.bits}{kind} bits{planes} (photometric "
            f"{self.photometric}, compression {self.compression})"
        )
