"""Copies a window of each picture: flipped, padded, normalised and laid out anew as asked."""

import functools
from typing import NamedTuple

from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.expr import F32, Expr, clamp, fma, minimum, select, where
from dalliance.kernels.kernel import Buffer, Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample


class Window(NamedTuple):
    """A rectangle of a picture, and whether it is flipped and passes the picture's edges."""

    height: Number
    width: Number
    top: Number = 0
    left: Number = 0
    flip_horizontal: Number = False
    flip_vertical: Number = False
    overhangs: bool = False


class Levels(NamedTuple):
    """What becomes of the values. Each sample has one number for each of the output's channels."""

    fill: Sample | None = None
    """In the output's type, for pixels outside the input and for added channels."""
    normalize: Sample | None = None
    """Float32 rows of (mean, factor, shift)."""


class _Form(NamedTuple):
    """All that decides the kernel's code."""

    source: DType
    target: DType
    channels: tuple[int, int]
    """The input's and the output's, or zeros if they are too many to unroll."""
    planar: tuple[bool, bool]
    mirrors: bool
    overhangs: bool
    fills: bool
    normalizes: bool


class _Grid(NamedTuple):
    """Finds elements in one side's pictures."""

    buffer: Buffer
    height: Expr
    width: Expr
    channels: Expr | int
    planar: bool

    def places(self, y: Expr, x: Expr, channel: Expr | int, lanes: int) -> list[tuple[Expr, int]]:
        """Return the start and length of each run of a pixel's `lanes` channels."""
        if not self.planar:
            return [((y * self.width + x) * self.channels + channel, lanes)]
        return [(((channel + k) * self.height + y) * self.width + x, 1) for k in range(lanes)]

    def load(self, y: Expr, x: Expr, channel: Expr | int, lanes: int) -> list[Expr]:
        runs = self.places(y, x, channel, lanes)
        return [value for run in runs for value in self.buffer.load(*run)]


@functools.cache
def _kernel(form: _Form) -> Kernel:
    kernel = Kernel("window")
    kernel.prefetches = True
    height, width = kernel.scalar("height"), kernel.columns
    unrolled = form.channels[0] > 0
    counts = form.channels if unrolled else (kernel.scalar("depth"), kernel.scalar("channels"))
    lanes, out_lanes = form.channels if unrolled else (1, 1)
    row, channel = (kernel.row, 0) if unrolled else (kernel.row % height, kernel.row // height)
    sizes = kernel.scalar("source_height"), kernel.scalar("source_width")
    source = _Grid(kernel.buffer("source", form.source), *sizes, counts[0], form.planar[0])
    target = _Grid(kernel.buffer("target", form.target), height, width, counts[1], form.planar[1])

    y = kernel.scalar("top") + where(kernel.scalar("flip_vertical"), height - 1 - row, row)
    left, mirror = kernel.scalar("left"), kernel.scalar("flip_horizontal")
    forward, backward = left + kernel.column, left + (width - 1) - kernel.column
    held = channel if unrolled else minimum(channel, counts[0] - 1)
    inside: Expr | None = None if unrolled or not form.fills else counts[0] > kernel.row // height
    if form.overhangs:
        x = where(mirror, backward, forward)
        near_y, near_x = clamp(y, 0, source.height - 1), clamp(x, 0, source.width - 1)
        inside = (near_y == y) & (near_x == x) & (True if inside is None else inside)
        values = source.load(near_y, near_x, held, lanes)
    else:
        values = source.load(y, forward, held, lanes)
        if form.mirrors:
            # Two loads of adjacent pixels are faster than one gather.
            pairs = zip(source.load(y, backward, held, lanes), values, strict=True)
            values = [select(mirror, *pair) for pair in pairs]
    if form.normalizes:
        table = kernel.buffer("normalize", F32)
        rows = [table.load((held + k) * 3, 3) for k in range(lanes)]
        values = [
            fma(value.astype(F32) - mean, factor, shift)
            for value, (mean, factor, shift) in zip(values, rows, strict=True)
        ]
    values = [value.astype(form.target) for value in values]
    if form.fills:
        fill = kernel.buffer("fill", form.target).load(channel, out_lanes)
        if inside is not None:
            values = [select(inside, *pair) for pair in zip(values, fill, strict=False)]
        values += fill[lanes:]
    for k, (start, count) in enumerate(target.places(row, kernel.column, channel, out_lanes)):
        target.buffer.store(start, values[k : k + count])
    return kernel


def transfer(
    ctx: Context,
    picture: Picture,
    window: Window,
    target: Picture,
    levels: Levels = Levels(),  # noqa: B008
) -> None:
    """Launch the copy. Unless the window overhangs, it must lie inside the picture."""
    given = window._asdict() | levels._asdict()
    given.update(source=picture.sample, target=target.sample)
    given.update(source_height=picture.height, source_width=picture.width)
    given.update(depth=picture.channels, channels=target.channels)
    channels, planar = (picture.channels, target.channels), (picture.planar, target.planar)
    if not picture.channels:
        return
    mirrors = n.varies(window.flip_horizontal) or bool(window.flip_horizontal)
    if levels == (None, None) and not mirrors and not any(planar):
        # Rows are copied whole, so their channels are of no account.
        for name in ("width", "left", "source_width"):
            given[name] = given[name] * picture.channels
        channels = 1, 1
    unrolled = max(channels) <= MAX_LANES
    form = _Form(
        picture.sample.dtype,
        target.sample.dtype,
        channels if unrolled else (0, 0),
        planar,
        mirrors and not window.overhangs,
        window.overhangs,
        levels.fill is not None,
        levels.normalize is not None,
    )
    rows = window.height if unrolled else window.height * target.channels
    ctx.launch(_kernel(form), rows, given["width"], **given)
