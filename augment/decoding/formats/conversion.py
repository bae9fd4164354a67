"""Turns a raster into the requested colours, type and orientation, a few rows at a time."""

import functools
from collections.abc import Callable

import numpy as np

from dalliance.augment.decoding.baseline.color import BT601
from dalliance.augment.decoding.formats.raster import Raster, Undecodable, strip_bounds
from dalliance.kernels.batch import Array, DType
from dalliance.pipeline.operators.enums import DALIImageType

_BT601 = np.array(BT601)
_BT601_OFFSETS = np.array([16_000, 128_000, 128_000])
_LUMA = np.array([19595, 38470, 7471])
"""The weights of red, green and blue in grey, in 65536ths, as Pillow has them."""
_PIECE_SAMPLES = 1 << 16  # keeps 64-bit intermediate results small


def output_channels(raster: Raster, colors: DALIImageType) -> int:
    if colors is DALIImageType.ANY_DATA:
        return raster.channels
    if not raster.color_channels:
        raise Undecodable(
            f"it has {raster.channels} bands that are not marked as grey or RGB; "
            "give output_type=types.ANY_DATA to read them all"
        )
    return 1 if colors is DALIImageType.GRAY else 3


def _as_stored(upright: Array, orientation: int) -> Array:
    """Return the view of an upright picture that has the rows and columns of the file."""
    view = upright.swapaxes(0, 1) if orientation > 4 else upright
    view = view[::-1] if orientation in (3, 4, 6, 7) else view
    return view[:, ::-1] if orientation in (2, 3, 7, 8) else view


def _copy(source: Array, target: Array) -> None:
    """Copy HWC samples. NumPy is slow where its innermost loop is over a few channels."""
    channels = target.shape[2]
    is_row_wise = source.flags.c_contiguous and target.flags.c_contiguous
    if channels > 4 or (is_row_wise and source.shape == target.shape):
        target[...] = source
    else:
        for channel in range(channels):
            target[..., channel] = source[..., channel % source.shape[2]]


def _assemble(
    raster: Raster,
    channels: int,
    dtype: DType,
    convert: Callable[[Array], Array],
    is_final: Callable[[Array], bool],
) -> Array:
    """Fill the result from the strips. It is made late, when a decoder has freed its own memory."""
    shape, top = (raster.height, raster.width, channels), 0
    for strip in raster.strips:
        final = strip.dtype == dtype and strip.shape[2] == channels and is_final(strip)
        if not top:
            # A view of the file's own bytes cannot be kept, nor can one with other strides.
            is_own = strip.flags.c_contiguous and not isinstance(_owner(strip), memoryview)
            if final and strip.shape == shape and raster.orientation == 1 and is_own:
                for _ in raster.strips:  # a reader may have checks left
                    pass
                return strip
            turned = (raster.width, raster.height, channels)
            result = np.empty(turned if raster.orientation > 4 else shape, dtype)
            target = _as_stored(result, raster.orientation)
        rows = target[top : top + len(strip)]
        if final:
            _copy(strip, rows)
        else:
            for start, end in strip_bounds(len(strip), strip[0].size, _PIECE_SAMPLES):
                _copy(convert(strip[start:end]), rows[start:end])
        top += len(strip)
    if top != raster.height:
        raise Undecodable(f"it is truncated: it has {top:,} of its {raster.height:,} rows")
    return result


def _owner(array: object) -> object:
    while isinstance(array, np.ndarray):
        array = array.base
    return array


@functools.lru_cache(maxsize=16)
def _scale_table(white: int, dtype: DType) -> Array:
    """Map 0 to `white` to the range of `dtype`, which for floats is 0 to 1."""
    levels = np.arange(white + 1) / white
    table = levels if dtype.kind == "f" else np.rint(levels * np.iinfo(dtype).max)
    result: Array = table.astype(dtype)
    return result


def _scaled(levels: Array, white: int, dtype: DType) -> Array:
    result: Array = _scale_table(white, dtype).take(levels.astype(np.intp, copy=False), mode="clip")
    return result


def _in_colors(samples: Array, own: int, colors: DALIImageType, white: int) -> Array:
    """Return the requested channels, or one channel that stands for three equal ones."""
    if colors is DALIImageType.ANY_DATA:
        return samples
    samples, is_float = samples[..., :own], samples.dtype.kind == "f"
    if colors is DALIImageType.YCbCr:
        rgb = np.broadcast_to(samples, (*samples.shape[:2], 3))
        sums: Array = rgb @ _BT601.T + _BT601_OFFSETS * white
        return sums / 255_000 if is_float else (sums + 127_500) // 255_000
    if colors is DALIImageType.GRAY and samples.shape[2] == 3:
        luma: Array = samples @ _LUMA[:, None]
        return luma / 65536 if is_float else (luma + 32768) >> 16
    return samples[..., ::-1] if colors is DALIImageType.BGR else samples


def _refuse_measurements(samples: Array, what: str) -> Undecodable:
    stored = samples.dtype.newbyteorder("=")
    remedy = f"give dtype=np.{stored} to read them unchanged"
    if stored.kind != "f" and stored.itemsize > 4:
        remedy = f"read them with fn.decoders.mask(dtype=np.{stored})"
    return Undecodable(
        f"it holds {stored} values from {samples.min()} to {samples.max()}, {what}; {remedy}"
    )


def as_picture(raster: Raster, colors: DALIImageType, dtype: DType) -> Array:
    """Return an upright HWC picture. Levels are scaled to `dtype`, and measurements are kept."""
    white = raster.white

    def is_unscaled(samples: Array) -> bool:
        stored = samples.dtype
        if stored.kind == "u" and stored.itemsize <= 2:
            return stored == dtype and white == 256**dtype.itemsize - 1
        if stored.kind == "f":
            return dtype.kind == "f"
        return stored.newbyteorder("=") == dtype and colors is not DALIImageType.YCbCr

    def convert(samples: Array) -> Array:
        stored = samples.dtype
        if is_unscaled(samples):
            samples = _in_colors(samples, raster.color_channels, colors, white)
            if stored.kind == "f" and stored.itemsize > dtype.itemsize:
                with np.errstate(over="ignore"):
                    if (np.isinf(samples.astype(dtype)) & np.isfinite(samples)).any():
                        raise _refuse_measurements(samples, f"which do not fit in {dtype}")
            return samples
        if stored.kind == "f":
            raise _refuse_measurements(samples, f"which have no white to scale to {dtype}")
        if (stored.kind == "i" or stored.itemsize > 2) and not (
            samples.min() >= 0 and samples.max() <= white
        ):
            raise _refuse_measurements(samples, f"not levels from 0 to {white}")
        is_luma = colors is DALIImageType.GRAY and raster.color_channels == 3
        if (is_luma or colors is DALIImageType.YCbCr) and white not in (255, 65535):
            # Few levels are too coarse to mix, so they are stretched to 8 or 16 bits first.
            wide = np.dtype(np.uint8 if white < 255 and dtype.itemsize == 1 else np.uint16)
            samples, top = _scaled(samples, white, wide), 256**wide.itemsize - 1
            return _scaled(_in_colors(samples, raster.color_channels, colors, top), top, dtype)
        return _scaled(_in_colors(samples, raster.color_channels, colors, white), white, dtype)

    def is_final(strip: Array) -> bool:
        return colors not in (DALIImageType.BGR, DALIImageType.YCbCr) and is_unscaled(strip)

    return _assemble(raster, output_channels(raster, colors), dtype, convert, is_final)


def as_labels(raster: Raster, dtype: DType) -> Array:
    """Return an upright HW1 array of the stored numbers."""
    if raster.color_channels != 1:
        found = "RGB" if raster.color_channels else f"{raster.channels} bands"
        raise Undecodable(f"a mask must be a palette or integer grey picture, not {found}")

    def convert(samples: Array) -> Array:
        values = samples[..., :1]
        with np.errstate(invalid="ignore"):
            labels = values.astype(dtype)
        if (lost := labels != values).any():
            label = values[lost][0]
            if not float(label).is_integer():
                raise Undecodable(f"a mask must hold whole numbers, but it holds {label}")
            raise Undecodable(f"its label {label} does not fit in {dtype}; give a wider dtype")
        return labels

    return _assemble(raster, 1, dtype, convert, lambda strip: True)
