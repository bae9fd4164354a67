"""What a format's reader is asked, and what it answers."""

import importlib
import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from PIL import Image

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.errors import BadSample

ORIENTATION_TAG = 0x0112
_STRIP_PIXELS = 1 << 18


class Undecodable(BadSample):
    """A file's content is at fault. The message says how."""


class Request(NamedTuple):
    """What is wanted of a file, so that its reader can leave out needless work."""

    colors: DALIImageType | None
    """None asks for labels: the numbers that the file stores, with no palette applied."""
    deep: bool = False
    """Whether the result can hold more than 8 bits."""
    reduce_to: int | None = None

    @property
    def labels(self) -> bool:
        return self.colors is None


class Raster(NamedTuple):
    """A file's first picture as it is stored. Nothing is decoded until `strips` is iterated."""

    height: int
    width: int
    channels: int
    color_channels: int
    """The first channel is grey (1), the first three are RGB (3), or they are only bands (0)."""
    strips: Iterator[Array]
    """HWC arrays of whole rows, from the top. They may already have the requested colours."""
    white: int = 255
    orientation: int = 1
    full_size: tuple[int, int] | None = None
    """The width and height that the file declares, where `reduce_to` has made it smaller."""


class _BytesInPlace(io.RawIOBase):
    """A file that reads from memory without a copy of it."""

    def __init__(self, data: memoryview):
        self._data, self._at = data, 0

    def close(self) -> None:
        self._data = memoryview(b"")  # a library may hold on to its file
        super().close()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, (0, self._at, len(self._data))[whence] + offset)
        return self._at

    def readinto(self, target: Any) -> int:
        part = self._data[self._at :][: len(target)]
        target[: len(part)] = part
        self._at += len(part)
        return len(part)


def as_file(data: memoryview) -> IO[bytes]:
    """Return a file of these bytes. Copying a small one is quicker than reading it in place."""
    return io.BytesIO(data) if len(data) < 1 << 20 else io.BufferedReader(_BytesInPlace(data))


def color_channels(channels: int) -> int:
    """Return how many channels are colours, in a format whose only other channel is alpha."""
    return 1 if channels < 3 else 3 if channels < 5 else 0


def strip_bounds(height: int, width: int, pixels: int = _STRIP_PIXELS) -> list[tuple[int, int]]:
    """Cut a picture into strips, and return each one's top and bottom."""
    step = max(1, pixels // width)
    return [(top, min(top + step, height)) for top in range(0, height, step)]


def exif_orientation(data: bytes | None) -> int:
    """Return the orientation, from 1 to 8. A damaged tag is no reason to lose a picture."""
    if data:
        with suppress(SyntaxError, ValueError, struct.error):
            exif = Image.Exif()
            exif.load(data)
            return valid_orientation(exif.get(ORIENTATION_TAG))
    return 1


def valid_orientation(value: Any) -> int:
    return int(value) if value in range(1, 9) else 1


def import_extra(name: str, kind_of_file: str) -> Any:
    """Return tifffile or imagecodecs, or say what to install."""
    try:
        importlib.import_module("imagecodecs")  # tifffile needs it for most compressions
        return importlib.import_module(name)
    except ImportError as error:
        raise Undecodable(
            f"it is {kind_of_file}, which needs tifffile and imagecodecs: "
            "pip install 'dalliance[formats]'"
        ) from error


def checked_samples(samples: Array, height: int, width: int, channels: int) -> Array:
    """Return a library's result as HWC, if it is what the file's header promised."""
    samples = samples[..., None] if samples.ndim == 2 else samples
    if samples.shape != (height, width, channels):
        raise Undecodable(
            f"its header gives the shape {(height, width, channels)}, and its data {samples.shape}"
        )
    return samples


def by_imagecodecs(
    codec: str, kind_of_file: str, data: memoryview, shape: tuple[int, int, int]
) -> Iterator[Array]:
    decode = getattr(import_extra("imagecodecs", kind_of_file), f"{codec}_decode")
    yield checked_samples(decode(data), *shape)
