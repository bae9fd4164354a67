"""Reads PNG. Only the chunks that bear on the pixels are looked at, so no other can lose a file."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np
from PIL import Image

from dalliance.augment.decoding.formats.plugins import as_array, rows_of, run_decoder, strips_of
from dalliance.augment.decoding.formats.raster import (
    Raster,
    Request,
    Undecodable,
    color_channels,
    exif_orientation,
    strip_bounds,
)
from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.enums import DALIImageType

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHUNK_HEAD = struct.Struct(">I4s")
_GREY, _PALETTE = 0, 3
_MODES = {_GREY: "L", 2: "RGB", _PALETTE: "P", 4: "LA", 6: "RGBA"}
_DEPTHS = {_GREY: (1, 2, 4, 8, 16), _PALETTE: (1, 2, 4, 8)}
_ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]
"""Each interlaced pass's first row and column, and its steps between rows and between columns."""
_WHOLE_PIXELS = 1 << 21
"""Larger pictures are decoded in strips if Pillow's copy would be twice as large as the result."""
_PIECE = 1 << 16
_MARK = 0xA5


def _as_stream(rows: memoryview) -> bytes:
    """Return the start of a zlib stream that stores these bytes (RFC 1951, section 3.2.4)."""
    parts: list[bytes | memoryview] = [b"\x78\x01"]
    for at in range(0, len(rows), 0xFFFF):
        block = rows[at : at + 0xFFFF]
        parts += struct.pack("<xHH", len(block), len(block) ^ 0xFFFF), block
    return b"".join(parts)


class _Png:
    def __init__(self, data: memoryview, request: Request):
        self.data, self.request = data, request
        self.chunks: dict[bytes, tuple[int, int]] = {}
        self.pixel_chunks: list[tuple[int, int]] = []
        """The start and end of each IDAT chunk's content."""
        self._find_chunks()
        header = self.content(b"IHDR")
        if header is None or len(header) < 13 or not self.pixel_chunks:
            raise Undecodable("it is truncated or damaged: its header or its pixels are missing")
        fields = struct.unpack_from(">IIBBBBB", header)
        self.width, self.height, self.depth, self.color_type, _, filter, self.interlaced = fields
        if self.color_type not in _MODES or self.depth not in _DEPTHS.get(self.color_type, (8, 16)):
            raise Undecodable(f"PNG has no colour type {self.color_type} of {self.depth} bits")
        if filter or not self.width or not self.height:
            raise Undecodable("its header is damaged")
        self.mode = _MODES[self.color_type]
        self.keeps_low_bytes = self.depth == 16 and (request.deep or len(self.mode) == 1)

    def _find_chunks(self) -> None:
        data, at, last = self.data, len(SIGNATURE), len(self.data) - _CHUNK_HEAD.size
        while at <= last:
            size, name = _CHUNK_HEAD.unpack_from(data, at)
            span = at + 8, at + 8 + size
            if name == b"IDAT":
                self.pixel_chunks.append(span)
            elif name == b"IEND" or not name.isalnum():
                break
            elif name == b"CgBI":
                raise Undecodable("it is Apple's CgBI variant of PNG; save it as a standard PNG")
            else:
                self.chunks.setdefault(name, span)
            at += size + 12

    def _is_intact(self, start: int, end: int) -> bool:
        return zlib.crc32(self.data[start - 4 : end]) == int.from_bytes(self.data[end : end + 4])

    def content(self, name: bytes, checked: bool = True) -> bytes | None:
        if name not in self.chunks:
            return None
        start, end = self.chunks[name]
        if checked and not self._is_intact(start, end):
            raise Undecodable(f"it is truncated or damaged: bad checksum in {name.decode()}")
        return bytes(self.data[start:end])

    def _row_size(self, width: int) -> int:
        """Return the bytes in a row, with the one that names its filter."""
        return int(1 + (width * len(self.mode) * self.depth + 7) // 8)

    def _inflated(self) -> Iterator[bytes]:
        """Give the filtered rows in pieces, and check their number and their checksum."""
        left = 0
        for top, first, down, across in _ADAM7 if self.interlaced else [(0, 0, 1, 1)]:
            if columns := len(range(first, self.width, across)):
                left += len(range(top, self.height, down)) * self._row_size(columns)
        inflater = zlib.decompressobj()
        for start, end in self.pixel_chunks:
            for at in range(start, end, _PIECE):
                rest: bytes | memoryview = self.data[at : min(at + _PIECE, end)]
                while not inflater.eof and (piece := inflater.decompress(rest, 4 * _PIECE)):
                    rest, left = inflater.unconsumed_tail, left - len(piece)
                    if left < -4 * _PIECE:  # some writers add a little; do not inflate without end
                        if not self._pixels_are_intact():
                            raise Undecodable("it is damaged: bad checksum in IDAT")
                        yield piece
                        return
                    yield piece
        if left > 0 or not (inflater.eof or self._pixels_are_intact()):
            raise Undecodable("it is truncated or damaged")

    def _pixels_are_intact(self) -> bool:
        return all(self._is_intact(start, end) for start, end in self.pixel_chunks)

    def _layouts(self) -> list[tuple[str, str]]:
        """Return Pillow's mode and raw mode for each time that the rows must be decoded."""
        mode = self.mode
        if self.depth < 8:
            mode = "P" if self.request.labels else mode
            return [
                ("1", "1") if (mode, self.depth) == ("L", 1) else (mode, f"{mode};{self.depth}")
            ]
        if self.depth == 8:
            return [(mode, mode)]
        if len(mode) < 3:  # grey and alpha pass as four channels of high and low bytes
            return [("I;16B", "I;16B") if mode == "L" else ("RGBA", "RGBA")]
        # Pillow keeps the high byte of each colour. Told the wrong byte order, it keeps the low.
        return [(mode, f"{mode};16{order}") for order in "BL"[: 1 + self.keeps_low_bytes]]

    def _decode(self, stream: bytes | memoryview, rows: int) -> tuple[list[Image.Image], bool]:
        """Return an image for each layout, and whether the last row is known to be filled."""
        images = []
        # Pillow stops in silence where the stream ends, so the last pixel gets a mark to overwrite.
        last = self.width - 1, (rows - 2) | 1 if self.interlaced and rows > 1 else rows - 1
        for mode, raw_mode in self._layouts():
            image = Image.new(mode, (self.width, rows), None)
            image.im.putpixel(last, _MARK)
            mark = image.im.getpixel(last)
            arguments = raw_mode, bool(self.interlaced)
            run_decoder(image, "zip", (0, 0, *image.size), arguments, stream)
            images.append(image)
        return images, rows > 1 and image.im.getpixel(last) != mark

    def _samples(self, images: list[Image.Image], top: int, bottom: int) -> Array:
        """Return some rows with all the bytes that the file has for them, in its order."""
        parts = [as_array(rows_of(image, top, bottom)) for image in images]
        if self.depth == 8 or self.mode == "L":
            return parts[0]
        pairs = parts[0] if self.mode == "LA" else np.stack([parts[0], parts[-1]], -1)
        return pairs.reshape(bottom - top, self.width, -1).view(">u2")

    def _strips(self, images: list[Image.Image]) -> Iterator[Array]:
        image = images[0]
        if self.depth == 16 and (self.keeps_low_bytes or self.mode == "LA"):
            for top, bottom in strip_bounds(image.height, self.width):
                samples = self._samples(images, top, bottom)
                yield samples if self.keeps_low_bytes else (samples >> 8).astype(np.uint8)
            return
        if self.color_type == _PALETTE and not self.request.labels:
            if not (palette := self.content(b"PLTE")):
                raise Undecodable("it is damaged: its palette is missing")
            image.putpalette(palette)
            if self.request.colors is DALIImageType.ANY_DATA and b"tRNS" in self.chunks:
                image.info["transparency"] = self.content(b"tRNS")
        yield from strips_of(image, self.request)

    def whole(self) -> Iterator[Array]:
        parts = [self.data[start:end] for start, end in self.pixel_chunks]
        images, is_full = self._decode(b"".join(parts) if parts[1:] else parts[0], self.height)
        if not (is_full and self._pixels_are_intact()):
            for _ in self._inflated():  # raises unless the pixels are right after all
                pass
        yield from self._strips(images)

    def streamed(self) -> Iterator[Array]:
        """Decode each strip as a picture of its own, below the row that its filters refer to."""
        size, pieces, waiting = self._row_size(self.width), self._inflated(), bytearray()
        above = bytes(size - 1)
        for top, bottom in strip_bounds(self.height, self.width):
            waiting[:0] = b"\0" + above
            rows = bottom - top + 1
            while len(waiting) < rows * size:
                waiting += next(pieces)
            images, _ = self._decode(_as_stream(memoryview(waiting)[: rows * size]), rows)
            del waiting[: rows * size]
            above = self._samples(images, rows - 1, rows).tobytes()
            yield from self._strips([rows_of(image, 1, rows) for image in images])
        for _ in pieces:  # reaches the checksum
            pass

    def is_streamed(self) -> bool:
        if self.interlaced or self.width * self.height <= _WHOLE_PIXELS:
            return False
        is_narrowed = self.request.colors is DALIImageType.GRAY or self.mode == "LA"
        return bool(self.depth == 16 or (len(self.mode) > 1 and is_narrowed))


def read_png(data: memoryview, request: Request) -> Raster:
    png = _Png(data, request)
    channels = len(png.mode)
    if png.color_type == _PALETTE and not request.labels:
        channels = 3 + (b"tRNS" in png.chunks)
    strips = png.streamed() if png.is_streamed() else png.whole()
    white = 65535 if png.keeps_low_bytes else 255
    orientation = exif_orientation(png.content(b"eXIf", checked=False))
    shape = png.height, png.width, channels
    return Raster(*shape, color_channels(channels), strips, white, orientation)
