"""Compares the size that a COCO file states with the picture's own size and EXIF orientation."""

import io
import logging
import struct
import warnings
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import loggable
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.file_access import Paths

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
_ORIENTATION, _TIFF_WIDTH, _TIFF_HEIGHT = 0x0112, 0x0100, 0x0101
_MAGIC_SIZE, _EXIF_SIZE = 16, 1 << 16


class Header(NamedTuple):
    stored_size: tuple[int, int]
    """Width and height."""
    orientation: int

    @property
    def upright_size(self) -> tuple[int, int]:
        return self.stored_size[::-1] if self.orientation > 4 else self.stored_size


class Mismatch(NamedTuple):
    kind: str
    message: str
    """Follows the picture's name."""


class SizeCheck:
    """Compares each picture once, the first time that it is read."""

    def __init__(self, annotations_file: str, paths: Paths, stated_sizes: Array):
        self._annotations_file, self._paths, self._sizes = annotations_file, paths, stated_sizes
        self._compared = np.zeros(len(paths), np.uint8)
        self._first_of_kind: dict[str, int] = {}
        Image.init()  # here, so that no worker imports Pillow's plugins

    def run(self, ctx: Context, file: Sample) -> None:
        if ctx.load(ctx.row(self._compared, ctx.index)) == 0:
            ctx.python(self._compare, file, ctx.index, ctx.is_decoded_upright(0), outputs=0)

    def _compare(self, data: Array, index: int, upright: bool) -> None:
        width, height = self._sizes[index].tolist()
        mismatch = find_mismatch(data.tobytes(), (width, height), upright=upright)
        self._compared[index] = 1
        if mismatch is None:
            return
        message = f"{self._annotations_file}: {self._paths[index]} {mismatch.message}"
        logging.getLogger("dalliance").info(loggable(message))
        if self._first_of_kind.setdefault(mismatch.kind, index) == index:
            warnings.warn(f"{message}. Others like it are only logged, at INFO", stacklevel=1)


def read_header(stream: BinaryIO) -> Header | None:
    """Return None for what is no picture, or is damaged. The decoder says why."""
    magic = stream.read(_MAGIC_SIZE)
    stream.seek(0)
    Image.init()
    for name in _FORMATS:
        # Image.open would apply Pillow's own limit on pixels, though none are decoded here.
        factory, accepts = Image.OPEN[name]
        if accepts is not None and accepts(magic):
            with suppress(Exception):  # Pillow's plugins raise a dozen types on damaged files
                return _header(factory(stream, ""), stream)
    return None


def _header(image: Image.Image, stream: BinaryIO) -> Header:
    size, data = image.size, image.info.get("exif", b"")
    if image.format == "PNG" and not data:  # it may come after the pixels
        stream.seek(max(stream.seek(0, io.SEEK_END) - _EXIF_SIZE, 0))
        _, found, rest = stream.read().rpartition(b"eXIf")
        data = rest if found else b""
    exif, orientation = Image.Exif(), 1
    with suppress(SyntaxError, ValueError, struct.error):
        if image.format == "TIFF":  # Pillow gives its upright size
            exif = image.getexif()
            size = exif[_TIFF_WIDTH], exif[_TIFF_HEIGHT]
        else:
            exif.load(data)
        orientation = exif.get(_ORIENTATION, 1)
    return Header(size, int(orientation) if orientation in range(1, 9) else 1)


def find_mismatch(data: bytes, stated: tuple[int, int], *, upright: bool) -> Mismatch | None:
    """Say why annotations that were drawn on `stated` pixels may miss the decoded picture.

    `stated` is the width and height, or zeros if they are unknown. `upright` is the decoder's
    `adjust_orientation`.
    """
    header = read_header(io.BytesIO(data))
    if header is None:
        return None
    stored, turned = header.stored_size, header.upright_size
    exif = f"has the EXIF orientation {header.orientation}"
    if any(stated) and stated not in (stored, turned):
        return Mismatch(
            "size",
            f"has {_shown(turned if upright else stored)} pixels, but its annotations are for "
            f"{_shown(stated)}, so they will miss their objects; give the picture that was "
            "annotated, or mend its width, height and coordinates",
        )
    if upright and stated == stored != turned:
        return Mismatch(
            "stored",
            f"{exif} and is decoded as {_shown(turned)} pixels, but its annotations are for the "
            f"stored {_shown(stored)}; give the decoder adjust_orientation=False, or if they were "
            "drawn on the upright picture, as in Label Studio, swap its width and height",
        )
    if not upright and stated == turned != stored:
        return Mismatch(
            "upright",
            f"{exif}, and its annotations are for the upright {_shown(turned)} pixels, so they "
            "will miss their objects; leave out the decoder's adjust_orientation=False",
        )
    if upright and header.orientation != 1 and (stored == turned or not any(stated)):
        return Mismatch(
            "unknown",
            f"{exif} and is decoded upright, but its width and height do not show that it was "
            "annotated so; if your tool ignores EXIF, give the decoder adjust_orientation=False",
        )
    return None


def _shown(size: tuple[int, int]) -> str:
    return f"{size[0]}x{size[1]}"
