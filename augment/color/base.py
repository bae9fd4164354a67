"""What the colour operators share: checks of type and channels, and the ranges of types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import Batch, DType, Extent
from dalliance.kernels.expr import F16, F32, I16, I32, U8, U16, Expr, Operand, clamp, fma
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import MAX_LANES
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.pointwise import Pointwise

PICTURE_TYPES = (U8, U16, F32)
LINEAR_TYPES = (U8, U16, I16, I32, F16, F32)
LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601


def white(dtype: DType) -> float:
    """Return the level of full intensity."""
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def dot(weights: Sequence[Operand], values: Sequence[Expr], offset: Any = 0.0) -> Expr:
    total: Expr = offset
    for weight, value in zip(weights, values, strict=True):
        total = fma(weight, value, total)
    return total


def grey(pixel: Sequence[Expr]) -> Expr:
    """Give the luma of a grey or RGB pixel of floats."""
    return dot(LUMA, pixel) if len(pixel) == 3 else pixel[0]


def blend(base: Expr, x: Expr, factor: Expr, dtype: DType) -> Expr:
    """Scale the distance from `base`, within the type's range of levels."""
    return clamp(fma(factor, x - base, base), 0.0, white(dtype))


def require_type(batch: Batch, dtypes: Sequence[DType]) -> None:
    if batch.dtype not in dtypes:
        names = " or ".join(map(str, dtypes))
        raise TypeError(f"the input must be {names}, not {batch.dtype}; convert it with fn.cast")


def require_pixels(batch: Batch, counts: Sequence[int] = (1, 3, 4)) -> int:
    """Return the number of channels, which must be on the last axis."""
    if batch.layout and not batch.layout.endswith("C"):
        raise ValueError(
            f"the channels must come last, as in HWC, not {batch.layout}; "
            "use fn.transpose, or fn.expand_dims if there is no channel axis"
        )
    if batch.ndim < 3 and not batch.layout:
        raise ValueError(f"the input must be HWC pictures, not of shape {batch.shape(0)}")
    channels: int = batch.extents[-1]
    if channels not in counts:
        names = " or ".join(map(str, counts))
        raise ValueError(f"the input must have {names} channels, not {channels}")
    return channels


class Tone(Pointwise):
    """A pointwise colour operator. Masks, boxes and labels pass through it unchanged."""

    input_types: ClassVar[tuple[DType, ...]] = PICTURE_TYPES

    def run(self, ctx: Context, *inputs: Any) -> Any:
        (x,) = inputs
        if x.role is not None:
            return x.stored()
        require_type(x, self.input_types)
        return super().run(ctx, x)


class Filter(Operator):
    """A colour operator that looks beyond one pixel. Masks, boxes and labels pass through it."""

    by_channels = True
    input_types: ClassVar[tuple[DType, ...]] = PICTURE_TYPES

    def filter(self, ctx: Context, picture: Picture, output: Batch) -> None:
        """Queue the kernels that fill `output`, which is shaped as the input."""
        raise NotImplementedError

    def run(self, ctx: Context, x: Batch) -> Batch:
        if x.role is not None:
            return x
        require_type(x, self.input_types)
        picture = Picture(x)
        if not 1 <= planes_and_lanes(picture)[1] <= MAX_LANES:
            raise ValueError(
                f"HWC pictures must have 1 to {MAX_LANES} channels, not {picture.channels}"
            )
        output = picture.output(ctx, picture.height, picture.width)
        self.filter(ctx, picture, output)
        return output


def planes_and_lanes(picture: Picture) -> tuple[int, int]:
    """Return how many planes a picture has, and how many channels are interleaved in each."""
    return (picture.channels, 1) if picture.planar else (1, picture.channels)


def area(picture: Picture) -> Extent:
    return picture.height * picture.width
