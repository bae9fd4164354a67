"""Reads a picture between its pixels and beyond its edges, inside a kernel."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import (
    F32,
    F64,
    I32,
    Expr,
    cast,
    clamp,
    const,
    floor,
    fma,
    maximum,
    minimum,
    polynomial,
    where,
)
from dalliance.kernels.kernel import Buffer, Kernel

BorderMode: TypeAlias = Literal["constant", "replicate", "reflect", "reflect_101", "wrap"]

PLANES, ELEMENTS = -1, 0
"""Forms of kernel for CHW and for HWC with many channels. Any other form is a channel count."""

_REPEATING = ("reflect", "reflect_101", "wrap")
_FAR = 2.0**24  # pixels; any index that is derived from a coordinate up to here fits int32


class Site:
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

    @property
    def real(self) -> DType:
        """The type in which values are blended."""
        dtype = self.source.dtype
        return F32 if dtype.itemsize < 4 or dtype == F32 else F64


def _folded(x: Expr, extent: Expr, border: BorderMode) -> Expr:
    """Move a coordinate to the place in the picture that a repeating border shows there.

    Pixel i is centred on i. The result has yet to be clamped.
    """
    if border not in _REPEATING:
        return x
    size = cast(extent, x.dtype)
    if border == "wrap":
        return fma(floor((x + 0.5) * (1 / size)), -size, x)
    mirror, period = (-0.5, 2 * size) if border == "reflect" else (0.0, maximum(2 * size - 2, 1.0))
    x = x - mirror
    return abs(fma(floor(fma(x, 1 / period, 0.5)), -period, x)) + mirror


def shown_pixel(x: Expr, extent: Expr, border: BorderMode) -> Expr:
    """Give the index of the pixel that is shown at a whole coordinate."""
    return cast(clamp(_folded(x, extent, border), 0.0, cast(extent, x.dtype) - 1), I32)


def nearest(
    site: Site, x: Expr, y: Expr, border: BorderMode, fill: list[Expr] | None
) -> list[Expr]:
    """Give the pixel that holds a point. Here pixel i spans i to i + 1."""
    whole_x, whole_y = (floor(x), floor(y)) if border in _REPEATING else (x, y)
    column, row = (
        shown_pixel(whole_x, site.width, border),
        shown_pixel(whole_y, site.height, border),
    )
    pixel = site.load(site.index(column, row))
    if fill is None:
        return pixel
    inside = (x >= 0) & (x < cast(site.width, F32)) & (y >= 0) & (y < cast(site.height, F32))
    return [where(inside, v.astype(f.dtype), f) for v, f in zip(pixel, fill, strict=True)]


def _blend(first: Expr, second: Expr, share: Expr) -> Expr:
    return fma(share, second - first, first)


def _blend_floats(first: Expr, second: Expr, share: Expr) -> Expr:
    """Keep an infinity or NaN, as depth maps have, out of the pixels where it has no weight."""
    mixed = fma(share, second, (1 - share) * first)
    return where(share == 0, first, where(share == 1, second, mixed))


class _Between(NamedTuple):
    """A coordinate between two pixels of one axis."""

    near: Expr
    """The coordinate, moved into the picture."""
    first: Expr
    share: Expr
    """The second pixel's weight."""
    step: Expr
    """The way from the first pixel to the second, in pixels."""


def _between(x: Expr, extent: Expr, border: BorderMode, pairs: bool) -> _Between:
    last, x = cast(extent, x.dtype) - 1, _folded(x, extent, border)
    if border == "wrap":
        near = clamp(where(x < 0, x + last + 1, x), 0.0, last + 1)
        first = cast(minimum(near, last), I32)
        return _Between(near, first, near - first, where(first < extent - 1, 1, 1 - extent))
    near = clamp(x, 0.0, last)
    first = minimum(cast(near, I32), extent - 2) if pairs else cast(near, I32)
    return _Between(near, first, near - first, where(first < extent - 1, 1, const(0, I32)))


def linear(
    site: Site, x: Expr, y: Expr, border: BorderMode, fill: list[Expr] | None, pairs: bool
) -> list[Expr]:
    """Blend the 2x2 pixels around a point. Pixel i is centred on i."""
    real = site.real
    blend: Callable[..., Expr] = _blend_floats if site.source.dtype.kind == "f" else _blend
    across, down = _between(x, site.width, border, pairs), _between(y, site.height, border, False)
    upper = site.index(across.first, down.first)
    below = down.step * site.pitch if border == "wrap" else where(down.step, site.pitch, 0)
    lines = []
    for index in (upper, upper + below):
        if pairs:
            values = site.load(index, 2)
        else:
            values = site.load(index) + site.load(index + across.step * site.step)
        values = [value.astype(real) for value in values]
        sides = zip(values, values[site.count :], strict=False)
        lines.append([blend(a, b, cast(across.share, real)) for a, b in sides])
    pixel = [blend(a, b, cast(down.share, real)) for a, b in zip(*lines, strict=True)]
    if fill is None:
        return pixel
    # Taps outside the picture all hold the fill, so it takes the weight that they would have.
    cover = maximum(1 - abs(x - across.near), 0.0) * maximum(1 - abs(y - down.near), 0.0)
    return [blend(f.astype(real), v, cast(cover, real)) for v, f in zip(pixel, fill, strict=True)]


def _cubic_taps(
    x: Expr, extent: Expr, border: BorderMode, real: DType
) -> tuple[list[Expr], list[Expr], Expr]:
    """Give an axis's four pixels, their weights, and the weight that a constant border takes."""
    x = clamp(x, -_FAR, _FAR)
    whole = floor(x)
    share = cast(x - whole, real)
    # Keys' cubic with a = -3/4, as in the warps of OpenCV and PyTorch.
    before, first, after = (
        polynomial(share, each)
        for each in ((0, -0.75, 1.5, -0.75), (1, 0, -2.25, 1.25), (0, 0, -0.75, 0.75))
    )
    weights = [before, first, 1 - before - first - after, after]
    places = [whole + float(k) for k in range(-1, 3)]
    outside = const(0, real)
    if border == "constant":
        size = cast(extent, x.dtype)
        for k, place in enumerate(places):
            inside = (place >= 0) & (place < size)
            outside = where(inside, outside, outside + weights[k])
            weights[k] = where(inside, weights[k], 0.0)
    return [shown_pixel(place, extent, border) for place in places], weights, outside


def cubic(site: Site, x: Expr, y: Expr, border: BorderMode, fill: list[Expr] | None) -> list[Expr]:
    """Blend the 4x4 pixels around a point. Pixel i is centred on i."""
    real = site.real

    def added(totals: list[Expr], weight: Expr, values: list[Expr], is_float: bool) -> list[Expr]:
        sums = [fma(weight, v.astype(real), t) for v, t in zip(values, totals, strict=True)]
        # A NaN or an infinity must not spread through a tap that has no weight.
        pairs = zip(totals, sums, strict=True)
        return [where(weight == 0, *pair) for pair in pairs] if is_float else sums

    columns, across, beside = _cubic_taps(x, site.width, border, real)
    rows, down, beyond = _cubic_taps(y, site.height, border, real)
    offsets, is_float = [column * site.step for column in columns], site.source.dtype.kind == "f"
    pixel = zeros = [const(0, real)] * site.count
    for row, row_weight in zip(rows, down, strict=True):
        line, start = zeros, row * site.pitch + site.origin
        for offset, weight in zip(offsets, across, strict=True):
            line = added(line, weight, site.load(start + offset), is_float)
        pixel = added(pixel, row_weight, line, is_float)
    if fill is None:
        return pixel
    return added(pixel, 1 - (1 - beside) * (1 - beyond), fill, fill[0].dtype.kind == "f")
