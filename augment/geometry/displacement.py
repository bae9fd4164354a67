"""DALI's warps with a fixed formula: `water`, `sphere` and `jitter`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from dalliance.augment.geometry.base import Affine, BoxMap, Picture, PointMap
from dalliance.augment.geometry.distortion import Distorting, Distortion
from dalliance.augment.geometry.warp import WARP_ARGS
from dalliance.augment.geometry.warp_kernel import MAX_SIDE, Cell, Locator, locate_affine
from dalliance.augment.resampling.filters import filter_arg
from dalliance.kernels.elementary import cos, sin
from dalliance.kernels.expr import F32, I32, U64, Expr, cast, clamp, sqrt
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.stream import kernel_stream, stream_values

_ARGS = f"""\
        mask: 0 leaves this sample as it is.
{WARP_ARGS}"""


class _Displacing(Distorting):
    interp_type: Arg = filter_arg(DALIInterpType.INTERP_NN)
    mask: Arg = arg(1, scalar=True)

    def formula(self, ctx: Context, picture: Picture) -> tuple[Locator, dict[str, Any]]:
        """Return the locator, and its scalars by name."""
        raise NotImplementedError

    def moves_labels(self, plan: Distortion) -> bool:
        return plan.locate is not locate_affine

    def plan(self, ctx: Context, picture: Picture) -> Distortion:
        if ctx.arg("mask") == 0:
            return Distortion(picture.height, picture.width, locate_affine, Affine()._asdict())
        return Distortion(picture.height, picture.width, *self.formula(ctx, picture))

    def move(self, ctx: Context, picture: Picture, plan: Distortion) -> Sample:
        if plan.locate is locate_affine and self.dtype is None:
            return picture.sample
        return super().move(ctx, picture, plan)

    def box_maps(
        self, ctx: Context, picture: Picture, plan: Distortion
    ) -> Sequence[Affine] | BoxMap:
        return super().box_maps(ctx, picture, plan) if self.moves_labels(plan) else [Affine()]

    def point_maps(
        self, ctx: Context, picture: Picture, plan: Distortion
    ) -> Sequence[Affine | PointMap]:
        if self.moves_labels(plan):
            return [PointMap(self.inverse(ctx, plan).move_points)]
        return [Affine()]


def _locate_in_waves(cell: Cell) -> list[Expr]:
    """As in DALI, the waves start from a pixel's corner, and not from its centre."""
    x, y = cast(cell.column, F32), cast(cell.row, F32)
    places = []
    for axis, wave, own, other in ("x", sin, x, y), ("y", cos, y, x):
        amplitude, frequency, phase = (
            cell.kernel.scalar(f"{name}_{axis}", F32) for name in ("ampl", "freq", "phase")
        )
        place = own + amplitude * wave(frequency * other + phase)
        places.append(cast(place, cell.real) + cell.shift)
    return places


class Water(_Displacing, kind="water"):
    __doc__ = f"""Ripple a picture, as if it lay under water.

    The output at (x, y) is the input at `x + ampl_x * sin(freq_x * y + phase_x)` and
    `y + ampl_y * cos(freq_y * x + phase_y)`. Masks, boxes and keypoints in a list follow.

    Args:
        ampl_x, ampl_y: The waves' amplitudes, in pixels.
        freq_x, freq_y: Their frequencies, in radians per pixel.
        phase_x, phase_y: Their phases, in radians.
{_ARGS}"""

    ampl_x: Arg = arg(10.0, min=-MAX_SIDE, max=MAX_SIDE, scalar=True)
    ampl_y: Arg = arg(10.0, min=-MAX_SIDE, max=MAX_SIDE, scalar=True)
    freq_x: Arg = arg(math.tau / 128, scalar=True)
    freq_y: Arg = arg(math.tau / 128, scalar=True)
    phase_x: Arg = arg(0.0, scalar=True)
    phase_y: Arg = arg(0.0, scalar=True)

    def formula(self, ctx: Context, picture: Picture) -> tuple[Locator, dict[str, Any]]:
        names = (f"{name}_{axis}" for name in ("ampl", "freq", "phase") for axis in "xy")
        return _locate_in_waves, {name: ctx.arg(name) for name in names}


def _locate_on_sphere(cell: Cell) -> list[Expr]:
    middle_x, middle_y, radius = (
        cell.kernel.scalar(name, cell.real) for name in ("middle_x", "middle_y", "radius")
    )
    x, y = cast(cell.column, cell.real) + 0.5 - middle_x, cast(cell.row, cell.real) + 0.5 - middle_y
    scale = sqrt(x * x + y * y) / radius
    return [middle_x + scale * x + cell.shift, middle_y + scale * y + cell.shift]


class Sphere(_Displacing, kind="sphere"):
    __doc__ = f"""Bulge a picture's centre, as a fisheye lens does.

    The output at a distance r from the centre is the input at `r * r / R`, where R is half of the
    longer side. Masks, boxes and keypoints in a list follow.

    Args:
{_ARGS}"""

    def formula(self, ctx: Context, picture: Picture) -> tuple[Locator, dict[str, Any]]:
        radius = n.maximum(n.maximum(picture.height, picture.width) // 2, 1)
        middle = {"middle_x": picture.width / 2, "middle_y": picture.height / 2}
        return _locate_on_sphere, {"radius": radius, **middle}


def _locate_nearby(cell: Cell) -> list[Expr]:
    kernel = cell.kernel
    degree, width, height = map(kernel.scalar, ("degree", "grid_width", "grid_height"))
    rest, places = cast(kernel_stream(kernel, cell.row * width + cell.column).bits(), U64), []
    for pixel, extent in (cell.column, width), (cell.row, height):
        scaled = rest * cast(degree, U64)
        place = clamp(pixel + cast(scaled >> 32, I32) - (degree >> 1), 0, extent - 1)
        places.append(cast(place, cell.real) + (0.5 + cell.shift))
        rest = scaled & 0xFFFFFFFF
    return places


class Jitter(_Displacing, kind="jitter"):
    __doc__ = f"""Replace each pixel by a random one near it, inside the picture.

    Masks in a list take the same pixels. Boxes and keypoints stay where they are.

    Args:
        nDegree: The number of equally likely shifts along each axis, up to 1,024. The lowest is
            `-(nDegree // 2)`.
{_ARGS}"""

    nDegree: Arg = arg(2, min=1, max=1024, integer=True, scalar=True)
    seed: int | None = None

    @property
    def drops_boxes(self) -> bool:
        return False

    def moves_labels(self, plan: Distortion) -> bool:
        return False

    def formula(self, ctx: Context, picture: Picture) -> tuple[Locator, dict[str, Any]]:
        grid = {"grid_width": picture.width, "grid_height": picture.height}
        degree = n.to_int(ctx.arg("nDegree"))
        return _locate_nearby, {"degree": degree, **grid, **stream_values(ctx)}
