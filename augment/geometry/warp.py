"""Affine warps and rotation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dalliance.augment.geometry.affine import Affine, cos_sin
from dalliance.augment.geometry.base import Geometric, Picture
from dalliance.augment.geometry.warp_kernel import (
    ELEMENTS,
    MAX_SIDE,
    PLANES,
    warp_kernel,
)
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType
from dalliance.pipeline.operators.sample import Sample

_SLACK = 1e-2  # pixels by which DALI lets a rotated picture overhang its canvas


@dataclass(frozen=True)
class Warp:
    height: Number
    width: Number
    matrix: Affine
    """From the output to the source."""


class _Warping(Geometric[Warp]):
    size: Arg = arg(None, min=0.5, max=MAX_SIDE)
    fill_value: Arg = arg(None, finite=False)
    interp_type: DALIInterpType = DALIInterpType.INTERP_LINEAR
    dtype: DTypeArg = None

    def validate(self) -> None:
        if self.interp_type > DALIInterpType.INTERP_LINEAR:
            raise ValueError(
                f"interp_type must be INTERP_NN or INTERP_LINEAR, not {self.interp_type.name}"
            )
        if isinstance(self.size, np.ndarray):
            _check_size(self.size.shape)

    def canvas(self, ctx: Context, picture: Picture) -> tuple[Number, Number]:
        """Return the height and width that `size` asks for, or else the picture's."""
        size = ctx.arg("size")
        if size is None:
            return picture.height, picture.width
        _check_size(size.shape)
        return n.to_int(size[0] + 0.5), n.to_int(size[1] + 0.5)

    def move(self, ctx: Context, picture: Picture, plan: Warp) -> Sample:
        source, channels = picture.sample, picture.channels
        if (source.size == 0) | (n.maximum(picture.height, picture.width) > MAX_SIDE):
            raise ValueError(f"a picture must not be empty, nor have a side above {MAX_SIDE:,}")
        fills = self.fill_value is not None
        fill = ctx.tensor(picture.fill(ctx.arg("fill_value")), F64) if fills else None
        dtype = source.dtype if picture.is_mask or self.dtype is None else self.dtype
        linear = self.interp_type == DALIInterpType.INTERP_LINEAR and not picture.is_mask
        form, rows, columns = channels, plan.height, plan.width
        if picture.planar and channels > 1:
            form, rows = PLANES, rows * channels
        elif channels > 4:
            form, columns = ELEMENTS, columns * channels
        pairs = linear and form != ELEMENTS and source.dtype.kind != "f" and bool(picture.width > 1)
        output = picture.output(ctx, plan.height, plan.width, dtype)
        ctx.launch(
            warp_kernel(source.dtype, dtype, form, linear, fills, pairs),
            rows,
            columns,
            source=source,
            output=output,
            fill=fill,
            height=picture.height,
            width=picture.width,
            channels=channels,
            **plan.matrix._asdict(),
        )
        return output

    @property
    def changes_values(self) -> bool:
        return self.interp_type != DALIInterpType.INTERP_NN

    def backwards(self, ctx: Context, picture: Picture, plan: Warp) -> Affine:
        return plan.matrix

    def mapping(self, ctx: Context, picture: Picture, plan: Warp) -> list[Affine]:
        return [plan.matrix.inverted("to move boxes")]


def _check_size(shape: tuple[int, ...]) -> None:
    if shape != (2,):
        raise ValueError(f"size must be two numbers, the height and width, not of shape {shape}")


def _check_matrix(shape: tuple[int, ...]) -> None:
    if shape not in ((6,), (2, 3)):
        raise ValueError(f"matrix must have 2 rows of 3 numbers, or be those 6, not {shape}")


class WarpAffine(_Warping, kind="warp_affine"):
    """Move a picture's pixels by an affine map, such as one from `fn.transforms`.

    Coordinates are (x, y) in pixels, and (0, 0) is the corner of the first pixel. Given
    `[image, mask, boxes, labels]`, it moves them together.

    Args:
        matrix: Two rows of three numbers. The output at (x, y) is the input at
            `matrix @ (x, y, 1)`. It may be the second positional argument.
        inverse_map: False if the matrix takes the input's points to the output's instead.
        size: The output's (height, width). By default it is the input's.
        fill_value: The value, or one for each channel, outside the input. By default the
            input's edge is repeated.
        interp_type: `INTERP_LINEAR` or `INTERP_NN`. Neither antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    matrix: Arg = arg()
    inverse_map: bool = True

    positional = ("matrix",)

    def validate(self) -> None:
        super().validate()
        if isinstance(self.matrix, np.ndarray):
            _check_matrix(self.matrix.shape)
            self._backwards(self.matrix)

    def _backwards(self, given: Array) -> Affine:
        matrix = Affine(*map(n.to_float, given.flat))
        return matrix if self.inverse_map else matrix.inverted("with inverse_map=False")

    def plan(self, ctx: Context, picture: Picture) -> Warp:
        given = ctx.arg("matrix")
        _check_matrix(given.shape)
        return Warp(*self.canvas(ctx, picture), self._backwards(given))


class Rotate(_Warping, kind="rotate"):
    """Rotate a picture about its centre. The canvas grows to hold all of it.

    Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        angle: Degrees, counter-clockwise.
        keep_size: Keep the input's size, and so cut off the corners.
        size: The output's (height, width).
        fill_value: The value, or one for each channel, outside the input. By default the
            input's edge is repeated.
        interp_type: `INTERP_LINEAR` or `INTERP_NN`.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

    angle: Arg = arg(scalar=True)
    keep_size: bool = False

    def validate(self) -> None:
        super().validate()
        if self.keep_size and self.size is not None:
            raise ValueError("give size or keep_size, not both")

    @property
    def drops_boxes(self) -> bool:
        return self.keep_size or self.size is not None

    def plan(self, ctx: Context, picture: Picture) -> Warp:
        angle = ctx.arg("angle")
        cos, sin = cos_sin(angle)
        if self.drops_boxes:
            height, width = self.canvas(ctx, picture)
        else:
            # On the diagonals, DALI's rounding of the angle to float32 radians decides.
            radians = n.single(n.single(n.fmod(angle, 360)) * n.single(np.pi / 180))
            upright = abs(n.sin(radians)) <= abs(n.cos(radians))
            height = _holding(cos, sin, upright, picture.height, picture.width)
            width = _holding(cos, sin, upright, picture.width, picture.height)
        x = (picture.width - cos * width + sin * height) / 2
        y = (picture.height - sin * width - cos * height) / 2
        return Warp(height, width, Affine(cos, -sin, x, sin, cos, y))


def _holding(cos: Number, sin: Number, upright: Number, side: Number, other: Number) -> Number:
    """Return the extent that holds a rotated picture.

    It is odd or even as the side most nearly along it is, so that the centre's pixels stay sharp.
    """
    extent = n.to_int(n.ceil(abs(cos) * side + abs(sin) * other - _SLACK))
    return extent + (extent + n.where(upright, side, other) & 1)
