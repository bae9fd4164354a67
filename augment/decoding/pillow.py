"""Decodes one file with Pillow, which takes whatever the JPEG loops do not."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from PIL import Image

from dalliance.augment.decoding.jpeg import FLIPS_COLUMNS, FLIPS_ROWS
from dalliance.kernels.batch import Array, DType
from dalliance.pipeline.operators.enums import DALIImageType
from dalliance.pipeline.operators.errors import BadSample

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
"""Pillow knows more, but some of those run other programs on the file."""
_ORIENTATION = 0x0112
_MAGIC_SIZE, _EXIF_SIZE = 16, 1 << 16
_BT601 = np.array([[65481, 128553, 24966], [-37797, -74203, 112000], [112000, -93786, -18214]])
"""Studio-range YCbCr from RGB in 0 to 1, in thousandths of an 8-bit level."""


class Undecodable(BadSample):
    """A file's content is at fault. The message says how."""


def _check_size(image: Image.Image, max_pixels: int) -> None:
    if image.width * image.height > max_pixels:
        raise Undecodable(
            f"it declares {image.width:,} x {image.height:,} pixels, and the limit is "
            f"{max_pixels:,} in all (the decoder's max_pixels)"
        )


def _open(data: Array) -> Image.Image:
    # Image.open would apply Pillow's own limit on pixels, which is global to the process.
    if not len(data):
        raise Undecodable("it is empty")
    magic = data[:_MAGIC_SIZE].tobytes()
    Image.preinit()
    for name in _FORMATS:
        if name not in Image.OPEN:
            Image.init()
        factory, accepts = Image.OPEN[name]
        verdict = accepts is not None and accepts(magic)
        if isinstance(verdict, str):
            raise Undecodable(verdict)
        if verdict:
            image = factory(io.BytesIO(data.data), "")
            # Some programs put a PNG's EXIF after its pixels, where Pillow looks only on decoding.
            if name == "PNG" and b"eXIf" in (tail := data[-_EXIF_SIZE:].tobytes()):
                image.info.setdefault("exif", tail.rpartition(b"eXIf")[2])
            return image
    raise Undecodable(f"it is not a picture ({', '.join(_FORMATS)}); it starts with {magic!r}")


@contextmanager
def _opened(data: Array) -> Iterator[Image.Image]:
    try:
        with _open(data) as image:
            yield image
    except (Undecodable, MemoryError):
        raise
    except Image.DecompressionBombError as error:  # its TIFF and GIF readers check for themselves
        raise Undecodable("it has too many pixels for PIL.Image.MAX_IMAGE_PIXELS") from error
    except (IndexError, struct.error, EOFError, SyntaxError) as error:
        raise Undecodable(f"it is truncated, damaged or unsupported ({error})") from error
    except Exception as error:  # Pillow's plugins raise a dozen types on damaged files
        raise Undecodable(f"it cannot be decoded: {error}") from error


def _orientation(image: Image.Image) -> int:
    """Return the EXIF orientation, from 1 to 8. A damaged tag is no reason to lose a picture."""
    exif = Image.Exif()
    # `getexif` would decode a PNG, and would fall back on XMP, which viewers ignore.
    with suppress(SyntaxError, ValueError, struct.error):
        exif.load(image.info.get("exif", b""))
        value = (image.getexif() if image.format == "TIFF" else exif).get(_ORIENTATION)
        if value is not None and value in range(1, 9):
            return int(value)
    return 1


def _pending_turn(image: Image.Image, upright: bool) -> int:
    """Return the orientation that is left to apply to what Pillow gives."""
    if image.format != "TIFF":
        return _orientation(image) if upright else 1
    turned = 1 if upright else _orientation(image)  # Pillow turns TIFFs itself, so undo that
    return {6: 8, 8: 6}.get(turned, turned)


def _turn(pixels: Array, orientation: int) -> Array:
    pixels = pixels.reshape(*pixels.shape[:2], -1)
    pixels = pixels[::-1] if FLIPS_ROWS[orientation] else pixels
    pixels = pixels[:, ::-1] if FLIPS_COLUMNS[orientation] else pixels
    return np.ascontiguousarray(pixels.swapaxes(0, 1) if orientation > 4 else pixels)


def _mode(image: Image.Image, colors: DALIImageType) -> str:
    """Return the mode to convert to. Even as its own channels, a palette or CMYK is made RGB."""
    if colors is not DALIImageType.ANY_DATA:
        return "L" if colors is DALIImageType.GRAY else "RGB"
    grey = Image.getmodebase(image.mode) == "L"
    alpha = image.mode[-1] in "Aa" or (image.mode == "P" and "transparency" in image.info)
    return ("L" if grey else "RGB") + "A" * alpha


def _sixteen_bits(values: Array) -> Array:
    """Refuse measurements, such as depths: they have no white, and Pillow would clip them."""
    if values.dtype.kind == "f" or values.min() < 0 or values.max() > 65535:
        raise Undecodable(
            f"it holds {values.dtype} values from {values.min()} to {values.max()}, not levels of "
            "up to 16 bits; load such data with fn.readers.dataset or fn.readers.numpy"
        )
    return values.astype(np.uint16)


def _rescaled(pixels: Array, dtype: DType) -> Array:
    """Map the range of unsigned integers to that of `dtype`, which for floats is 0 to 1."""
    if pixels.dtype == dtype:
        return pixels
    white = np.iinfo(pixels.dtype).max
    levels = np.arange(white + 1) / white
    table = levels if dtype.kind == "f" else np.floor(levels * np.iinfo(dtype).max + 0.5)
    result: Array = table.astype(dtype)[pixels]
    return result


def _ycbcr(rgb: Array) -> Array:
    white = np.iinfo(rgb.dtype).max
    offsets = np.array([16, 128, 128]) * 1000 * white
    result: Array = (rgb @ _BT601.T + offsets + 127_500) // 255_000
    return result.astype(rgb.dtype)


def decode_picture(
    data: Array,
    colors: DALIImageType,
    reduce_to: int | None,
    dtype: DType,
    upright: bool,
    max_pixels: int,
) -> Array:
    """Return the first frame as an HWC array."""
    with _opened(data) as image:
        _check_size(image, max_pixels)
        mode = _mode(image, colors)
        if image.format in ("JPEG", "MPO"):  # as in the JPEG loops, grey is the stored luma
            image.draft(mode, (reduce_to, reduce_to) if reduce_to else None)
        if not mode.endswith("A"):
            image.info.pop("transparency", None)
        orientation = _pending_turn(image, upright)
        if image.mode[0] in "IF":
            pixels = np.dstack([_sixteen_bits(np.asarray(image))] * len(mode))
        else:
            pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    if colors is DALIImageType.YCbCr:
        pixels = _ycbcr(pixels)
    pixels = pixels[..., ::-1] if colors is DALIImageType.BGR else pixels
    return _turn(_rescaled(pixels, dtype), orientation)


def decode_labels(data: Array, dtype: DType, upright: bool, max_pixels: int) -> Array:
    """Return a palette picture's indices, or a grey one's values, as an HW1 array."""
    with _opened(data) as image:
        _check_size(image, max_pixels)
        if image.mode not in ("1", "L", "LA", "P", "PA") and not image.mode.startswith("I"):
            raise Undecodable(f"a mask must be a palette or integer grey picture, not {image.mode}")
        orientation = _pending_turn(image, upright)
        values = np.asarray(image.getchannel(0) if image.mode.endswith("A") else image)
    labels = values.astype(dtype)
    if (labels != values).any():
        lost = values[labels != values][0]
        raise Undecodable(f"its label {lost} does not fit in {dtype}; give a wider dtype")
    return _turn(labels, orientation)


def peek_shape(data: Array, colors: DALIImageType, upright: bool) -> tuple[int, int, int]:
    """Return the height, width and number of channels."""
    with _opened(data) as image:
        width, height = image.size[::-1] if _pending_turn(image, upright) > 4 else image.size
        return height, width, len(_mode(image, colors))
