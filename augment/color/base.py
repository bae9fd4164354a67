"""What the colour operators share: checks of type and channels, and the ranges of types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.ranges import check_unit_range
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F16, F32, I16, I32, U8, U16, Expr, Operand, clamp, fma
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.pointwise import Pointwise
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample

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


def require_type(x: Sample, dtypes: Sequence[DType]) -> None:
    if x.dtype not in dtypes:
        names = " or ".join(map(str, dtypes))
        raise TypeError(f"the input must be {names}, not {x.dtype}; convert it with fn.cast")


def require_pixels(x: Sample, counts: Sequence[int] = (1, 3, 4)) -> int:
    """Return the number of channels, which must be on the last axis."""
    if x.layout and not x.layout.endswith("C"):
        raise ValueError(
            f"the channels must come last, as in HWC, not {x.layout}; "
            "use fn.transpose, or fn.expand_dims if there is no channel axis"
        )
    if x.ndim < 3 and not x.layout:
        raise ValueError(f"the input must be HWC pictures, not of shape {x.shape}")
    channels = n.fixed(x.shape[-1])
    if channels not in counts:
        names = " or ".join(map(str, counts))
        raise ValueError(f"the input must have {names} channels, not {channels}")
    return channels


class Tone(Pointwise):
    """A pointwise colour operator. Masks, boxes and labels pass through it unchanged."""

    role_rules = SPARES_ALL
    frames = Frames.ON_DEMAND
    input_types: ClassVar[tuple[DType, ...]] = PICTURE_TYPES

    @property
    def needs_white(self) -> bool:
        """Whether its result depends on which level is white."""
        return True

    def run(self, ctx: Context, *inputs: Any) -> Any:
        (x,) = inputs
        require_type(x, self.input_types)
        if self.needs_white:
            check_unit_range(ctx, x)
        return super().run(ctx, x)


class Filter(Operator):
    """A colour operator that looks beyond one pixel. Masks, boxes and labels pass through it."""

    role_rules = SPARES_ALL
    frames = Frames.EACH
    input_types: ClassVar[tuple[DType, ...]] = PICTURE_TYPES

    def filter(self, ctx: Context, picture: Picture, output: Sample) -> None:
        """Launch the kernels that fill `output`, which is shaped as the input."""
        raise NotImplementedError

    def run(self, ctx: Context, x: Sample) -> Sample:
        require_type(x, self.input_types)
        picture = Picture(x)
        if not 1 <= picture.lanes <= MAX_LANES:
            raise ValueError(
                f"HWC pictures must have 1 to {MAX_LANES} channels, not {picture.channels}"
            )
        check_unit_range(ctx, x)
        output = picture.output(ctx, picture.height, picture.width)
        self.filter(ctx, picture, output)
        return output
