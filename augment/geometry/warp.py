"""The base of warps, and the affine ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from dalliance.augment.geometry.affine import Affine, cos_sin
from dalliance.augment.geometry.base import Geometric, Picture, PlanT
from dalliance.augment.geometry.interpolation import BorderMode
from dalliance.augment.geometry.warp_kernel import (
    MAX_SIDE,
    Locator,
    Sampling,
    check_filter,
    chosen_filter,
    launch_warp,
    locate_affine,
)
from dalliance.augment.resampling.filters import filter_arg
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType
from dalliance.pipeline.operators.sample import Sample

PixelOrigin: TypeAlias = Literal["corner", "center"]

WARP_ARGS = """\
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
"""
ORIGIN_ARG = """\
        pixel_origin: Where (0, 0) lies in the first pixel: at its "corner", or at its "center"
            as in OpenCV.
"""

_SLACK = 1e-2  # pixels by which DALI lets a rotated picture overhang its canvas


class Warping(Geometric[PlanT]):
    """Reads each output pixel from a place in the input, which a subclass's locator gives."""

    fill_value: Arg = arg(None, finite=False)
    border_mode: BorderMode | None = None
    interp_type: Arg = filter_arg(DALIInterpType.INTERP_LINEAR)
    dtype: DTypeArg = None

    def locator(self, ctx: Context, plan: PlanT) -> tuple[Locator, dict[str, Any]]:
        """Return the map from the output to the input, with its scalars and buffers by name."""
        raise NotImplementedError

    def validate(self) -> None:
        if isinstance(self.interp_type, np.ndarray):
            check_filter(self.interp_type.item())
        if self.fill_value is not None and self.border_mode not in (None, "constant"):
            raise ValueError(f"border_mode={self.border_mode!r} takes no fill_value")

    def move(self, ctx: Context, picture: Picture, plan: PlanT) -> Sample:
        border = self.border_mode or ("replicate" if self.fill_value is None else "constant")
        given = np.zeros(1, object) if self.fill_value is None else ctx.arg("fill_value")
        fill = ctx.tensor(picture.fill(given), F64) if border == "constant" else None
        size = plan.height, plan.width
        output = picture.output(ctx, *size, None if picture.is_mask else self.dtype)
        sampling = Sampling(chosen_filter(ctx, picture), border, fill)
        launch_warp(ctx, picture, output, size, sampling, *self.locator(ctx, plan))
        return output

    @property
    def changes_values(self) -> bool:
        return not isinstance(self.interp_type, np.ndarray) or bool(self.interp_type.any())


class Resizing(Warping[PlanT]):
    """A warp whose output may have another size."""

    size: Arg = arg(None, min=0.5, max=MAX_SIDE)

    def validate(self) -> None:
        super().validate()
        if isinstance(self.size, np.ndarray):
            _check_size(self.size.shape)

    def canvas(self, ctx: Context, picture: Picture) -> tuple[Number, Number]:
        """Return the height and width that `size` asks for, or else the picture's."""
        size = ctx.arg("size")
        if size is None:
            return picture.height, picture.width
        _check_size(size.shape)
        sides = [n.to_int(side + 0.5) for side in size.flat]
        return sides[0], sides[-1]


@dataclass(frozen=True)
class Warp:
    height: Number
    width: Number
    matrix: Affine
    """From the output to the source."""


class _AffineWarping(Resizing[Warp]):
    def locator(self, ctx: Context, plan: Warp) -> tuple[Locator, dict[str, Any]]:
        return locate_affine, plan.matrix._asdict()

    def backwards(self, ctx: Context, picture: Picture, plan: Warp) -> Affine:
        return plan.matrix

    def mapping(self, ctx: Context, picture: Picture, plan: Warp) -> list[Affine]:
        return [plan.matrix.inverted("to move boxes")]


def _check_size(shape: tuple[int, ...]) -> None:
    if shape not in ((), (1,), (2,)):
        raise ValueError(f"size must be (height, width) or one number, not of shape {shape}")


def _check_matrix(shape: tuple[int, ...]) -> None:
    if shape not in ((6,), (2, 3)):
        raise ValueError(f"matrix must have 2 rows of 3 numbers, or be those 6, not {shape}")


class WarpAffine(_AffineWarping, kind="warp_affine"):
    __doc__ = f"""Move a picture's pixels by an affine map, such as one from `fn.transforms`.

    Coordinates are (x, y) in pixels. Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        matrix: Two rows of three numbers. The output at (x, y) is the input at
            `matrix @ (x, y, 1)`. It may be the second positional argument.
        inverse_map: False if the matrix takes the input's points to the output's instead.
        size: The output's (height, width), or one number for both. By default it is the input's.
{ORIGIN_ARG}{WARP_ARGS}"""

    matrix: Arg = arg()
    inverse_map: bool = True
    pixel_origin: PixelOrigin = "corner"

    positional = ("matrix",)

    def validate(self) -> None:
        super().validate()
        if isinstance(self.matrix, np.ndarray):
            _check_matrix(self.matrix.shape)
            self._backwards(self.matrix)

    def _backwards(self, given: Array) -> Affine:
        matrix = Affine(*map(n.to_float, given.flat))
        if self.pixel_origin == "center":
            xx, xy, x0, yx, yy, y0 = matrix
            matrix = matrix._replace(x0=x0 + (1 - xx - xy) / 2, y0=y0 + (1 - yx - yy) / 2)
        return matrix if self.inverse_map else matrix.inverted("with inverse_map=False")

    def plan(self, ctx: Context, picture: Picture) -> Warp:
        given = ctx.arg("matrix")
        _check_matrix(given.shape)
        return Warp(*self.canvas(ctx, picture), self._backwards(given))


class Rotate(_AffineWarping, kind="rotate"):
    __doc__ = f"""Rotate a picture about its centre. The canvas grows to hold all of it.

    Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        angle: Degrees, counter-clockwise.
        keep_size: Keep the input's size, and so cut off the corners.
        size: The output's (height, width), or one number for both.
{WARP_ARGS}"""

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
