"""The base of warps, and the affine ones."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from dalliance.augment.geometry.affine import Affine, cos_sin, rotation_about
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
from dalliance.augment.volumes.volume import Volume
from dalliance.augment.volumes.warp import VolumeWarp, centred, inverted, warp_volume
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F64
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType
from dalliance.pipeline.operators.sample import Sample, Shape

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

    def sampling(self, ctx: Context, picture: Picture) -> Sampling:
        border = self.border_mode or ("replicate" if self.fill_value is None else "constant")
        given = np.zeros(1, object) if self.fill_value is None else ctx.arg("fill_value")
        fill = ctx.tensor(picture.fill(given), F64) if border == "constant" else None
        return Sampling(chosen_filter(ctx, picture), border, fill)

    def move(self, ctx: Context, picture: Picture, plan: PlanT) -> Sample:
        sampling, size = self.sampling(ctx, picture), (plan.height, plan.width)
        output = picture.output(ctx, *size, None if picture.is_mask else self.dtype)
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
            _check_size(self.size.shape, self.takes_volumes and self.size.size == 3)

    def canvas(self, ctx: Context, picture: Picture) -> Shape:
        """Return the extents that `size` asks for, or else the picture's."""
        size = ctx.arg("size")
        if size is None:
            return _sides(picture)
        _check_size(size.shape, isinstance(picture, Volume))
        sides = tuple(n.to_int(extent + 0.5) for extent in size.flat)
        return sides * 2 if len(sides) == 1 else sides


def _sides(picture: Picture) -> Shape:
    depth = (picture.layers,) if isinstance(picture, Volume) else ()
    return *depth, picture.height, picture.width


@dataclass(frozen=True)
class Warp:
    height: Number
    width: Number
    matrix: Affine
    """From the output to the source."""


class _AffineWarping(Resizing[Any]):
    """Its plan is a `Warp`, or a `VolumeWarp`."""

    takes_volumes = True

    def move(self, ctx: Context, picture: Picture, plan: Any) -> Sample:
        if not isinstance(picture, Volume):
            return super().move(ctx, picture, plan)
        if not picture.has_depth or picture.axes.frames is not None:
            raise ValueError(f"a clip's frames must be its first axis, not as in {picture.layout}")
        dtype = None if picture.is_mask else self.dtype
        return warp_volume(ctx, picture, plan, self.sampling(ctx, picture), dtype)

    def locator(self, ctx: Context, plan: Warp) -> tuple[Locator, dict[str, Any]]:
        return locate_affine, plan.matrix._asdict()

    def backwards(self, ctx: Context, picture: Picture, plan: Warp) -> Affine:
        return plan.matrix

    def mapping(self, ctx: Context, picture: Picture, plan: Warp) -> list[Affine]:
        return [plan.matrix.inverted("to move boxes")]


def _check_size(shape: tuple[int, ...], is_volume: bool) -> None:
    if is_volume and shape != (3,):
        raise ValueError(f"size must be a volume's depth, height and width, not of shape {shape}")
    if not is_volume and shape not in ((), (1,), (2,)):
        raise ValueError(f"size must be (height, width) or one number, not of shape {shape}")


def _check_matrix(shape: tuple[int, ...], is_volume: bool) -> None:
    if is_volume and shape not in ((12,), (3, 4)):
        raise ValueError(f"for a volume, matrix must have 3 rows of 4 numbers, not shape {shape}")
    if not is_volume and shape not in ((6,), (2, 3)):
        raise ValueError(f"matrix must have 2 rows of 3 numbers, or be those 6, not {shape}")


class WarpAffine(_AffineWarping, kind="warp_affine"):
    __doc__ = f"""Move a picture's pixels by an affine map, such as one from `fn.transforms`.

    Coordinates are (x, y) in pixels. Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        matrix: Two rows of three numbers. The output at (x, y) is the input at
            `matrix @ (x, y, 1)`. It may be the second positional argument. A volume takes three
            rows of four, for (x, y, z, 1).
        inverse_map: False if the matrix takes the input's points to the output's instead.
        size: The output's (height, width), one number for both, or (depth, height, width). By
            default it is the input's.
{ORIGIN_ARG}{WARP_ARGS}"""

    matrix: Arg = arg()
    inverse_map: bool = True
    pixel_origin: PixelOrigin = "corner"

    positional = ("matrix",)

    def validate(self) -> None:
        super().validate()
        if isinstance(self.matrix, np.ndarray):
            is_volume = self.matrix.size == 12
            _check_matrix(self.matrix.shape, is_volume)
            (self._backwards_in_space if is_volume else self._backwards)(self.matrix)

    def _backwards_in_space(self, given: Array) -> Array:
        matrix = np.array(list(map(n.to_float, given.flat)), object).reshape(3, 4)
        if self.pixel_origin == "center":
            matrix[:, 3] += (1 - matrix[:, :3].sum(axis=1)) / 2
        return matrix if self.inverse_map else inverted(matrix)

    def _backwards(self, given: Array) -> Affine:
        matrix = Affine(*map(n.to_float, given.flat))
        if self.pixel_origin == "center":
            xx, xy, x0, yx, yy, y0 = matrix
            matrix = matrix._replace(x0=x0 + (1 - xx - xy) / 2, y0=y0 + (1 - yx - yy) / 2)
        return matrix if self.inverse_map else matrix.inverted("with inverse_map=False")

    def plan(self, ctx: Context, picture: Picture) -> Warp | VolumeWarp:
        given = ctx.arg("matrix")
        _check_matrix(given.shape, isinstance(picture, Volume))
        *depth, height, width = self.canvas(ctx, picture)
        if depth:
            return VolumeWarp(depth[0], height, width, self._backwards_in_space(given))
        return Warp(height, width, self._backwards(given))


class Rotate(_AffineWarping, kind="rotate"):
    __doc__ = f"""Rotate a picture about its centre. The canvas grows to hold all of it.

    Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        angle: Degrees, counter-clockwise. In a volume they turn x towards y, if `axis` is z.
        axis: The (x, y, z) direction about which a volume turns.
        keep_size: Keep the input's size, and so cut off the corners.
        size: The output's (height, width), one number for both, or (depth, height, width).
{WARP_ARGS}"""

    angle: Arg = arg(scalar=True)
    axis: Arg = None
    keep_size: bool = False

    def validate(self) -> None:
        super().validate()
        if self.keep_size and self.size is not None:
            raise ValueError("give size or keep_size, not both")

    @property
    def drops_boxes(self) -> bool:
        return self.keep_size or self.size is not None

    def plan(self, ctx: Context, picture: Picture) -> Warp | VolumeWarp:
        sides = _sides(picture)
        if self.drops_boxes:
            size = self.canvas(ctx, picture)
        else:
            size = ctx.for_clip(picture.index, lambda frames: _holding(frames, sides))
        if isinstance(picture, Volume):
            return centred(_turn(ctx).T, sides, size)
        (cos, sin), (height, width) = cos_sin(ctx.arg("angle")), size
        x = (picture.width - cos * width + sin * height) / 2
        y = (picture.height - sin * width - cos * height) / 2
        return Warp(height, width, Affine(cos, -sin, x, sin, cos, y))


def _turn(ctx: Context) -> Array:
    """Return the matrix that takes a volume's (x, y, z) to the output's."""
    axis = ctx.arg("axis")
    if axis is None or axis.size != 3:
        raise ValueError("to rotate a volume, give axis: the (x, y, z) direction to turn about")
    direction = np.array(list(map(n.to_float, axis.flat)), object)
    return rotation_about(direction, *cos_sin(ctx.arg("angle")))


def _spans(ctx: Context, sides: Shape) -> list[tuple[Number, Number]]:
    """Return for each axis the rotated input's length, and the side most nearly along it."""
    if len(sides) == 3:
        spans = []
        for axis, shares in enumerate(abs(_turn(ctx))[::-1, ::-1]):
            best, nearest = shares[axis], sides[axis]
            for share, side in zip(shares[::-1], sides[::-1], strict=True):
                nearest, best = n.where(share > best, side, nearest), n.maximum(share, best)
            spans.append((sum(shares * np.array(sides, object)), nearest))
        return spans
    angle = ctx.arg("angle")
    cos, sin = map(abs, cos_sin(angle))
    # On the diagonals, DALI's rounding of the angle to float32 radians decides.
    radians = n.single(n.single(n.fmod(angle, 360)) * n.single(np.pi / 180))
    upright = abs(n.sin(radians)) <= abs(n.cos(radians))
    pairs = sides, sides[::-1]
    return [(cos * side + sin * other, n.where(upright, side, other)) for side, other in pairs]


def _holding(frames: Sequence[Context], sides: Shape) -> Shape:
    """Return the extents that hold each rotated frame.

    Each is odd or even as the side most nearly along it is, in most frames, so that the centre's
    pixels stay sharp.
    """
    extents = []
    for spans in zip(*(_spans(ctx, sides) for ctx in frames), strict=True):
        longest = functools.reduce(n.maximum, (length for length, _ in spans))
        extent = n.to_int(n.ceil(longest - _SLACK))
        is_odd = sum(side & 1 for _, side in spans) > len(spans) // 2
        extents.append(extent + (extent + is_odd & 1))
    return tuple(extents)
