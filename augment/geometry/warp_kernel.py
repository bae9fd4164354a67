"""The kernel that samples a picture through a map of coordinates."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from dalliance.augment.geometry import interpolation
from dalliance.augment.geometry.affine import Affine
from dalliance.augment.geometry.interpolation import ELEMENTS, PLANES, BorderMode, Site
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F32, F64, I32, Expr, cast, fma, loop
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType as Interp
from dalliance.pipeline.operators.sample import Sample

MAX_SIDE = 1 << 22
"""Pixels. Coordinates may be float32, which up to here still tells half pixels apart."""

_BELOW_HALF = 0.5 - 2.0**-25


class Cell(NamedTuple):
    """The output pixel whose place in the source a kernel asks for."""

    kernel: Kernel
    row: Expr
    column: Expr
    shift: float
    """To be added to both coordinates, by which a picture spans 0 to its size."""
    real: DType
    """The coordinates' type."""


Locator: TypeAlias = Callable[[Cell], Sequence[Expr]]
"""Gives the x and y in the source of a cell's centre."""


class Sampling(NamedTuple):
    """How a warp reads its source."""

    filter: int
    border: BorderMode
    fill: Sample | None
    """For a constant border, a float64 for each channel."""


def linear_form(cell: Cell, names: Sequence[str], shift: float) -> Expr:
    """Apply a matrix's row to a cell's centre. What a row of cells shares is done in float64."""
    across, down, offset = (cell.kernel.scalar(name, F64) for name in names)
    start = fma(down, cast(cell.row, F64) + 0.5, fma(across, 0.5, offset + shift))
    return fma(cast(across, cell.real), cast(cell.column, cell.real), cast(start, cell.real))


def locate_affine(cell: Cell) -> list[Expr]:
    """Takes the fields of an `Affine`."""
    return [linear_form(cell, Affine._fields[k : k + 3], cell.shift) for k in (0, 3)]


def _blended(
    site: Site, x: Expr, y: Expr, filter: int, border: BorderMode, fill: list[Expr] | None,
    pairs: bool,
) -> list[Expr]:  # fmt: skip
    def read(x: Expr) -> list[Expr]:
        if filter == Interp.INTERP_CUBIC:
            return interpolation.cubic(site, x, y, border, fill)
        return interpolation.linear(site, x, y, border, fill, pairs)

    if fill is None:
        return read(x)
    reach = 2 if filter == Interp.INTERP_CUBIC else 1
    right, bottom = (cast(side + (reach - 1), x.dtype) for side in (site.width, site.height))
    is_near = (x > -reach) & (x < right) & (y > -reach) & (y < bottom)
    # A loop of at most one round is the language's branch: it reads nothing where the border is all
    # that shows. Its counter is 0, and is added so that the reads stay inside it.
    border_pixel = [value.astype(site.real) for value in fill]
    return loop(1, border_pixel, lambda zero, _: read(x + zero), until=lambda _: ~is_near)


@functools.cache
def _kernel(
    locate: Locator, types: tuple[DType, DType], form: int, filter: int, border: BorderMode,
    pairs: bool,
) -> Kernel:  # fmt: skip
    """Coordinates are clamped before they become indices, so no map reads out of bounds.

    With `pairs`, two neighbouring pixels are fetched at once. That gives the same result for
    integer pictures, which must be at least two pixels wide.
    """
    kernel, (source_type, output_type) = Kernel("warp"), types
    site = Site(kernel, kernel.buffer("source", source_type), form)
    kernel.scattered.append(site.source)
    blends = filter != Interp.INTERP_NN
    # Finer levels than 8 bits would show the rounding of float32 coordinates.
    real = F64 if blends and source_type.itemsize > 1 else F32
    x, y = locate(Cell(kernel, site.row, site.column, -0.5 if blends else 0.0, real))
    fill = None
    if border == "constant":
        given = kernel.buffer("fill", F64).load(site.channel, site.count)
        fill = [value.astype(output_type) for value in given]
    if not blends:
        pixel = interpolation.nearest(site, x, y, border, fill)
    else:
        pixel = _blended(site, x, y, filter, border, fill, pairs)
    is_plain = output_type == source_type and source_type.kind == "u" and site.real == F32
    if is_plain and filter == Interp.INTERP_LINEAR:
        # A blend of such values is in range, so rounding needs no clamp.
        pixel = [cast(cast(value + _BELOW_HALF, I32), output_type) for value in pixel]
    place = kernel.row * kernel.columns * site.count + kernel.column * site.count
    kernel.buffer("output", output_type).store(place, pixel)
    return kernel


def launch_warp(
    ctx: Context,
    picture: Picture,
    output: Sample,
    size: tuple[Number, Number],
    sampling: Sampling,
    locate: Locator,
    values: dict[str, Any],
) -> None:
    """Fill an output of this height and width. `values` are the locator's scalars and buffers."""
    source, channels, (filter, border, fill) = picture.sample, picture.channels, sampling
    if (source.size == 0) | (n.maximum(picture.height, picture.width) > MAX_SIDE):
        raise ValueError(f"a picture must not be empty, nor have a side above {MAX_SIDE:,}")
    form, (rows, columns) = channels, size
    if picture.planar and channels > 1:
        form, rows = PLANES, rows * channels
    elif channels > MAX_LANES:
        form, columns = ELEMENTS, columns * channels
    adjacent = form != ELEMENTS and border != "wrap" and source.dtype.kind != "f"
    pairs = filter == Interp.INTERP_LINEAR and adjacent and bool(picture.width > 1)
    kernel = _kernel(locate, (source.dtype, output.dtype), form, filter, border, pairs)
    sides = {"height": picture.height, "width": picture.width, "channels": channels}
    ctx.launch(kernel, rows, columns, source=source, output=output, fill=fill, **sides, **values)


def check_filter(value: Any) -> None:
    """Refuse an `interp_type` that warps do not have."""
    if value > Interp.INTERP_CUBIC:
        raise ValueError(
            "interp_type must be INTERP_NN, INTERP_LINEAR or INTERP_CUBIC, not "
            + Interp(int(n.current(value))).name
        )


def chosen_filter(ctx: Context, picture: Picture) -> int:
    """Return the filter for one picture. Each filter that occurs has a kernel of its own."""
    chosen = ctx.arg("interp_type")
    check_filter(chosen)
    return Interp.INTERP_NN if picture.is_mask else n.fixed(n.to_int(chosen))
