"""Turns a data set's PIL pictures into arrays. Pillow's `convert` would clip deep ones."""

import numpy as np
from PIL import Image

from dalliance.kernels.batch import Array
from dalliance.pipeline.sources import forks as forks  # whoever has PIL pictures needs its handlers


def _check_range(values: Array, largest: int, picture: Image.Image, mode: str) -> None:
    low, high = (values.min(), values.max()) if values.size else (0, 0)
    is_fraction = values.dtype.kind == "f" and high <= 1 and (values % 1).any()
    if is_fraction or not 0 <= low <= high <= largest:
        raise ValueError(
            f"a picture of mode {picture.mode} holds values from {low} to {high}, which "
            f"mode={mode!r} would lose; leave out mode to keep them"
        )


def _holds_levels(picture: Image.Image, mode: str) -> bool:
    """Whether 65535 is white. Integers that are to be palette indices or grey may be labels."""
    if mode == "P" or picture.mode == "F":
        return False
    return picture.mode != "I" or picture.format == "PPM" or mode not in ("1", "L")


def _convert(picture: Image.Image, mode: str) -> Array:
    if picture.mode[0] not in "IF":
        return np.asarray(picture.convert(mode))
    values = np.asarray(picture)
    if mode == "F":
        return values.astype(np.float32)
    if mode == "I":
        return np.asarray(picture.convert(mode)) if picture.mode == "F" else values.astype(np.int32)
    if mode.startswith("I;16"):
        _check_range(values, 65535, picture, mode)
        return values.astype(np.uint16)
    if _holds_levels(picture, mode):
        _check_range(values, 65535, picture, mode)
        values = (values.astype(np.uint32) + 128) // 257
    else:
        _check_range(values, 255, picture, mode)
    return np.asarray(Image.fromarray(values.astype(np.uint8)).convert(mode))


def picture_as_array(picture: Image.Image, mode: str) -> Array:
    """Return a picture as HWC, converted to a PIL mode unless that is empty."""
    pixels = _convert(picture, mode) if mode and mode != picture.mode else np.asarray(picture)
    if pixels.dtype == bool:  # Pillow's bilevel pictures hold 255 for True
        pixels = pixels.view(np.uint8) != 0
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    return pixels if pixels.ndim == 3 else pixels[..., None]
