"""Affine maps of space, and the kernel that samples a volume through one."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dalliance.augment.geometry import interpolation
from dalliance.augment.geometry.interpolation import ELEMENTS, PLANES, BorderMode, Site
from dalliance.augment.geometry.warp_kernel import Sampling
from dalliance.augment.volumes.volume import Volume
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import F32, F64, Expr, cast, floor, fma, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType as Interp
from dalliance.pipeline.operators.sample import Sample, Shape

MAX_SIDE = 1 << 16
"""Voxels. Coordinates are float32, which up to here tells hundredths of a voxel apart."""


class VolumeWarp(NamedTuple):
    depth: Number
    height: Number
    width: Number
    matrix: Array
    """Three rows of four numbers, from the output's (x, y, z) to the source's."""


def inverted(matrix: Array) -> Array:
    """Invert a map of three rows and four columns, by its cofactors."""
    linear, after, before = matrix[:, :3], [1, 2, 0], [2, 0, 1]
    cofactors = (
        linear[after][:, after] * linear[before][:, before]
        - linear[after][:, before] * linear[before][:, after]
    )
    determinant = sum(linear[0] * cofactors[0])
    rows = [[n.divide(entry, determinant) for entry in row] for row in cofactors.T]
    inverse = np.array([[*row, -sum(row * matrix[:, 3])] for row in rows], object)
    if not all(map(n.is_finite, inverse.flat)):
        raise ValueError(
            f"the matrix {matrix.tolist()} has no inverse, which is needed with inverse_map=False"
        )
    return inverse


def centred(linear: Array, source: Shape, output: Shape) -> VolumeWarp:
    """Complete a linear map so that the centres meet. The extents are (depth, height, width)."""
    ends = np.array(output[::-1], object)
    rows = [
        [*row, (side - sum(row * ends)) / 2] for row, side in zip(linear, source[::-1], strict=True)
    ]
    return VolumeWarp(output[0], output[1], output[2], np.array(rows, object))


def _between_slices(
    site: Site, at: Sequence[Expr], depth: Expr, border: BorderMode, fill: list[Expr] | None,
    pairs: bool,
) -> list[Expr]:  # fmt: skip
    """Blend the 2x2x2 voxels around a point. Voxel i is centred on i."""
    (x, y, z), origin, slices = at, site.origin, []
    for place in (floor(z), floor(z) + 1):
        site.origin = origin + interpolation.shown_pixel(place, depth, border) * (
            site.height * site.pitch
        )
        values = interpolation.linear(site, x, y, border, fill, pairs)
        if fill is not None:
            inside = (place >= 0) & (place < cast(depth, F32))
            values = [
                where(inside, v, f.astype(v.dtype)) for v, f in zip(values, fill, strict=True)
            ]
        slices.append(values)
    share = cast(z - floor(z), site.real)
    # A NaN or an infinity must not spread from a slice that has no weight.
    return [
        where(share > 0, fma(share, far, (1 - share) * near), near)
        for near, far in zip(*slices, strict=True)
    ]


@functools.cache
def _kernel(
    dtypes: tuple[DType, DType], form: int, blends: bool, border: BorderMode, pairs: bool
) -> Kernel:
    """Coordinates are clamped before they become indices, so no map reads out of bounds."""
    kernel = Kernel("warp_volume")
    site = Site(kernel, kernel.buffer("source", dtypes[0]), form)
    kernel.scattered.append(site.source)
    depth, lines = kernel.scalar("depth"), kernel.scalar("lines")
    if form == PLANES:
        site.origin = site.origin * depth
    down, deep = (cast(each, F64) + 0.5 for each in (site.row % lines, site.row // lines))
    at = []
    for row in range(3):
        per_x, per_y, per_z, offset = (kernel.scalar(f"entry{4 * row + k}", F64) for k in range(4))
        start = fma(per_z, deep, fma(per_y, down, fma(per_x, 0.5, offset - 0.5 * blends)))
        at.append(fma(cast(per_x, F32), cast(site.column, F32), cast(start, F32)))
    fill = None
    if border == "constant":
        given = kernel.buffer("fill", F64).load(site.channel, site.count)
        fill = [value.astype(dtypes[1]) for value in given]
    if blends:
        voxel = _between_slices(site, at, depth, border, fill, pairs)
    else:
        x, y, z = at
        site.origin += interpolation.shown_pixel(floor(z), depth, border) * (
            site.height * site.pitch
        )
        voxel = interpolation.nearest(site, x, y, border, fill)
        if fill is not None:
            inside = (z >= 0) & (z < cast(depth, F32))
            voxel = [where(inside, *pair) for pair in zip(voxel, fill, strict=True)]
    place = kernel.row * kernel.columns * site.count + kernel.column * site.count
    kernel.buffer("output", dtypes[1]).store(place, voxel)
    return kernel


def warp_volume(
    ctx: Context, volume: Volume, plan: VolumeWarp, sampling: Sampling, dtype: DType | None
) -> Sample:
    """Return the warped volume, by default in its own type."""
    source, channels, (filter, border, fill) = volume.sample, volume.channels, sampling
    if filter == Interp.INTERP_CUBIC:
        raise ValueError("for a volume, interp_type must be INTERP_NN or INTERP_LINEAR")
    longest = n.maximum(n.maximum(volume.height, volume.width), volume.layers)
    if (source.size == 0) | (longest > MAX_SIDE):
        raise ValueError(f"a volume must not be empty, nor have a side above {MAX_SIDE:,}")
    shape = volume.by_axis(plan.height, plan.width, channels, plan.depth)
    output = ctx.output(
        shape, source.dtype if dtype is None else dtype, source.layout, volume.index
    )
    form, rows, columns = channels, plan.depth * plan.height, plan.width
    if volume.planar and channels > 1:
        form, rows = PLANES, rows * channels
    elif channels > MAX_LANES:
        form, columns = ELEMENTS, columns * channels
    blends = filter == Interp.INTERP_LINEAR
    adjacent = form != ELEMENTS and border != "wrap" and source.dtype.kind != "f"
    pairs = blends and adjacent and bool(volume.width > 1)
    values = {f"entry{place}": entry for place, entry in enumerate(plan.matrix.flat)}
    values |= {"depth": volume.layers, "height": volume.height, "width": volume.width}
    values |= {"channels": channels, "lines": plan.height, "source": source, "fill": fill}
    kernel = _kernel((source.dtype, output.dtype), form, blends, border, pairs)
    ctx.launch(kernel, rows, columns, output=output, **values)
    return output
