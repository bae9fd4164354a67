"""The kernel that samples a picture through an affine map."""

import functools
from collections.abc import Callable

from dalliance.augment.geometry.affine import Affine
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import (
    F32,
    F64,
    I32,
    Expr,
    cast,
    clamp,
    fma,
    maximum,
    minimum,
    where,
)
from dalliance.kernels.kernel import Buffer, Kernel

MAX_SIDE = 1 << 22
"""Pixels. Coordinates may be float32, which up to here still tells half pixels apart."""

PLANES, ELEMENTS = -1, 0
"""Forms of kernel for CHW and for HWC with many channels. Any other form is a channel count."""

_BELOW_HALF = 0.5 - 2.0**-25


class _Site:
    """The output cell being computed, and the way to the source's values for it."""

    def __init__(self, kernel: Kernel, source: Buffer, form: int):
        self.source, self.count = source, max(form, 1)
        self.height, self.width = kernel.scalar("height"), kernel.scalar("width")
        self.row, self.column = kernel.row, kernel.column
        self.channel: Expr | int = 0
        self.origin: Expr | int = 0
        self.step: Expr | int = self.count
        if form == PLANES:
            rows = kernel.rows // kernel.scalar("channels")
            self.channel, self.row = kernel.row // rows, kernel.row % rows
            self.origin = self.channel * self.height * self.width
        elif form == ELEMENTS:
            self.step = kernel.scalar("channels")
            self.column, self.channel = kernel.column // self.step, kernel.column % self.step
            self.origin = self.channel
        self.pitch = self.width * self.step

    def index(self, x: Expr, y: Expr) -> Expr:
        return y * self.pitch + x * self.step + self.origin

    def load(self, index: Expr, pixels: int = 1) -> list[Expr]:
        return self.source.load(index, self.count * pixels)


def _coordinate(
    kernel: Kernel, site: _Site, names: tuple[str, ...], shift: float, real: DType
) -> Expr:
    """Map the centre of the output's pixel. What a row shares is computed in float64."""
    across, down, offset = (kernel.scalar(name, F64) for name in names)
    start = fma(down, cast(site.row, F64) + 0.5, fma(across, 0.5, offset + shift))
    return fma(cast(across, real), cast(site.column, real), cast(start, real))


def _nearest(site: _Site, x: Expr, y: Expr, fill: list[Expr] | None) -> list[Expr]:
    width, height = cast(site.width, F32), cast(site.height, F32)
    column, row = cast(clamp(x, 0.0, width - 1), I32), cast(clamp(y, 0.0, height - 1), I32)
    pixel = site.load(site.index(column, row))
    if fill is None:
        return pixel
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return [where(inside, v.astype(f.dtype), f) for v, f in zip(pixel, fill, strict=True)]


def _blend(first: Expr, second: Expr, share: Expr) -> Expr:
    return fma(share, second - first, first)


def _blend_floats(first: Expr, second: Expr, share: Expr) -> Expr:
    """Keep an infinity or NaN, as depth maps have, out of the pixels where it has no weight."""
    mixed = fma(share, second, (1 - share) * first)
    return where(share == 0, first, where(share == 1, second, mixed))


def _linear(site: _Site, x: Expr, y: Expr, fill: list[Expr] | None, pairs: bool) -> list[Expr]:
    dtype = site.source.dtype
    real = F32 if dtype.itemsize < 4 or dtype == F32 else F64
    blend: Callable[..., Expr] = _blend_floats if dtype.kind == "f" else _blend
    width, height = cast(site.width, x.dtype), cast(site.height, y.dtype)
    near_x, near_y = clamp(x, 0.0, width - 1), clamp(y, 0.0, height - 1)
    left, top = cast(near_x, I32), cast(near_y, I32)
    if pairs:
        left = minimum(left, site.width - 2)
    across, down = cast(near_x - left, real), cast(near_y - top, real)
    upper = site.index(left, top)
    lines = []
    for index in (upper, upper + where(top < site.height - 1, site.pitch, 0)):
        if pairs:
            values = site.load(index, 2)
        else:
            beside = index + where(left < site.width - 1, site.step, cast(0, I32))
            values = site.load(index) + site.load(beside)
        values = [value.astype(real) for value in values]
        lines.append(
            [blend(a, b, across) for a, b in zip(values, values[site.count :], strict=False)]
        )
    pixel = [blend(a, b, down) for a, b in zip(*lines, strict=True)]
    if fill is None:
        return pixel
    # Taps outside the picture all hold the fill, so it takes the weight that they would have.
    cover = maximum(1 - abs(x - near_x), 0.0) * maximum(1 - abs(y - near_y), 0.0)
    return [blend(f.astype(real), v, cast(cover, real)) for v, f in zip(pixel, fill, strict=True)]


@functools.cache
def warp_kernel(
    source_type: DType, output_type: DType, form: int, linear: bool, fills: bool, pairs: bool
) -> Kernel:
    """Coordinates are clamped before they become indices, so no matrix reads out of bounds.

    With `pairs`, two neighbouring pixels are fetched at once. That gives the same result for
    integer pictures, which must be at least two pixels wide.
    """
    kernel = Kernel("warp")
    site = _Site(kernel, kernel.buffer("source", source_type), form)
    kernel.scattered.append(site.source)
    shift = -0.5 if linear else 0.0
    # Finer levels than 8 bits would show the rounding of float32 coordinates.
    real = F64 if linear and source_type.itemsize > 1 else F32
    x = _coordinate(kernel, site, Affine._fields[:3], shift, real)
    y = _coordinate(kernel, site, Affine._fields[3:], shift, real)
    fill = None
    if fills:
        given = kernel.buffer("fill", F64).load(site.channel, site.count)
        fill = [value.astype(output_type) for value in given]
    pixel = _linear(site, x, y, fill, pairs) if linear else _nearest(site, x, y, fill)
    if linear and output_type == source_type and source_type.kind == "u" and pixel[0].dtype == F32:
        # A blend of such values is in range, so rounding needs no clamp.
        pixel = [cast(cast(value + _BELOW_HALF, I32), output_type) for value in pixel]
    place = kernel.row * kernel.columns * site.count + kernel.column * site.count
    kernel.buffer("output", output_type).store(place, pixel)
    return kernel
