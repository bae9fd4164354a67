"""Copies a window of each picture: flipped, padded, normalised and laid out anew as asked."""

import functools
from typing import Any, NamedTuple

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.separable import MAX_LANES
from dalliance.kernels.batch import Batch, DType, Extent
from dalliance.kernels.expr import F32, Expr, clamp, fma, minimum, where
from dalliance.kernels.kernel import Buffer, Kernel
from dalliance.pipeline.operators.context import Context


class Window(NamedTuple):
    """A chunk's plan. The flags are None, or nonzero for the samples that are flipped."""

    height: Extent
    width: Extent
    top: Extent = 0
    left: Extent = 0
    mirror: Any = None
    upend: Any = None
    overhangs: bool = False


class Levels(NamedTuple):
    """What becomes of the values. Each batch has one number for each of the output's channels."""

    fill: Batch | None = None
    """In the output's type, for pixels outside the input and for added channels."""
    normalize: Batch | None = None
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

    y = kernel.scalar("top") + where(kernel.scalar("upend"), height - 1 - row, row)
    left, mirror = kernel.scalar("left"), kernel.scalar("mirror")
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
            values = [_pick(mirror, *pair) for pair in pairs]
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
            values = [_pick(inside, *pair) for pair in zip(values, fill, strict=False)]
        values += fill[lanes:]
    for k, (start, count) in enumerate(target.places(row, kernel.column, channel, out_lanes)):
        target.buffer.store(start, values[k : k + count])
    return kernel


def _pick(condition: Expr, chosen: Expr, otherwise: Expr) -> Expr:
    """As `where`, without widening float16."""
    return Expr("select", chosen.dtype, [condition != 0, chosen, otherwise])


def transfer(
    ctx: Context,
    picture: Picture,
    window: Window,
    target: Picture,
    levels: Levels = Levels(),  # noqa: B008
) -> None:
    """Queue the copy. Unless the window overhangs, it must lie inside the picture."""
    given = window._asdict() | levels._asdict()
    given.update(source=picture.batch, target=target.batch)
    given.update(source_height=picture.height, source_width=picture.width)
    given.update(depth=picture.channels, channels=target.channels)
    for name in ("mirror", "upend"):
        given[name] = 0 if given[name] is None else given[name]
    channels, planar = (picture.channels, target.channels), (picture.planar, target.planar)
    if not picture.channels:
        return
    if levels == (None, None) and window.mirror is None and not any(planar):
        # Rows are copied whole, so their channels are of no account.
        for name in ("width", "left", "source_width"):
            given[name] = given[name] * picture.channels
        channels = 1, 1
    unrolled = max(channels) <= MAX_LANES
    form = _Form(
        picture.batch.dtype,
        target.batch.dtype,
        channels if unrolled else (0, 0),
        planar,
        window.mirror is not None and not window.overhangs,
        window.overhangs,
        levels.fill is not None,
        levels.normalize is not None,
    )
    rows = window.height if unrolled else window.height * target.channels
    ctx.launch(_kernel(form), rows, given["width"], **given)
