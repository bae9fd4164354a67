"""Copies a window of each picture: flipped, padded, normalised and laid out anew as asked."""

import functools
from typing import NamedTuple

from dalliance.augment.geometry.picture import Picture
from dalliance.augment.volumes.volume import Volume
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
    front: Number = 0
    """The first of a `Volume`'s layers."""
    layers: Number | None = None
    """Their number, unless it is all."""
    flip_depthwise: Number = False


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
    layered: bool


class _Grid(NamedTuple):
    """Finds elements in one side's pictures."""

    buffer: Buffer
    height: Expr
    width: Expr
    channels: Expr | int
    planar: bool
    plane: Expr
    """The rows from one plane of a channel to the next channel's."""
    first: Expr | None = None
    """In a volume, the row at which this picture starts."""

    def places(self, y: Expr, x: Expr, channel: Expr | int, lanes: int) -> list[tuple[Expr, int]]:
        """Return the start and length of each run of a pixel's `lanes` channels."""
        y = y if self.first is None else y + self.first
        if not self.planar:
            return [((y * self.width + x) * self.channels + channel, lanes)]
        return [(((channel + k) * self.plane + y) * self.width + x, 1) for k in range(lanes)]

    def load(self, y: Expr, x: Expr, channel: Expr | int, lanes: int) -> list[Expr]:
        runs = self.places(y, x, channel, lanes)
        return [value for run in runs for value in self.buffer.load(*run)]


def _in_volumes(
    kernel: Kernel, source: _Grid, target: _Grid, unrolled: bool
) -> tuple[_Grid, _Grid, Expr | int, Expr]:
    """Place a row, of (frames, channels unless unrolled, layers, height), in both volumes.

    Return the pictures that hold it, its channel, and whether the source has that layer.
    """
    layers, rest = kernel.scalar("layers"), kernel.row // target.height
    layer, frame = rest % layers, rest // layers
    channel: Expr | int = 0
    if not unrolled:
        channel, frame = frame % target.channels, frame // target.channels
    z = kernel.scalar("front") + where(kernel.scalar("flip_depthwise"), layers - 1 - layer, layer)
    near = clamp(z, 0, kernel.scalar("source_layers") - 1)

    def placed(grid: _Grid, side: str, z: Expr) -> _Grid:
        plane, per_layer, per_frame = (kernel.scalar(f"{side}_lines{k}") for k in range(3))
        return grid._replace(plane=plane, first=z * per_layer + frame * per_frame)

    return placed(source, "source", near), placed(target, "target", layer), channel, near == z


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
    source = _Grid(
        kernel.buffer("source", form.source), *sizes, counts[0], form.planar[0], sizes[0]
    )
    target = _Grid(
        kernel.buffer("target", form.target), height, width, counts[1], form.planar[1], height
    )
    has_layer: Expr | bool = True
    if form.layered:
        row = kernel.row % height
        source, target, channel, has_layer = _in_volumes(kernel, source, target, unrolled)

    y = kernel.scalar("top") + where(kernel.scalar("flip_vertical"), height - 1 - row, row)
    left, mirror = kernel.scalar("left"), kernel.scalar("flip_horizontal")
    forward, backward = left + kernel.column, left + (width - 1) - kernel.column
    held = channel if unrolled else minimum(channel, counts[0] - 1)
    inside: Expr | None = None
    if form.fills and isinstance(counts[0], Expr):
        inside = counts[0] > channel
    if form.overhangs:
        x = where(mirror, backward, forward)
        near_y, near_x = clamp(y, 0, source.height - 1), clamp(x, 0, source.width - 1)
        is_near: Expr = (near_y == y) & (near_x == x) & has_layer
        inside = is_near if inside is None else is_near & inside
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
    unrolled, layered = max(channels) <= MAX_LANES, isinstance(picture, Volume)
    rows = window.height
    if isinstance(picture, Volume) and isinstance(target, Volume):
        unrolled = unrolled and not all(planar)  # one plane at a time is read and written in order
        given.update(layers=target.layers, source_layers=picture.layers)
        for side, volume in (("source", picture), ("target", target)):
            axes = (
                volume.axes.channels if volume.planar else None,
                volume.layer_axis,
                volume.axes.frames,
            )
            given.update({f"{side}_lines{k}": volume.lines(axis) for k, axis in enumerate(axes)})
        rows = rows * target.layers * target.frames
    form = _Form(
        picture.sample.dtype,
        target.sample.dtype,
        channels if unrolled else (0, 0),
        planar,
        mirrors and not window.overhangs,
        window.overhangs,
        levels.fill is not None,
        levels.normalize is not None,
        layered,
    )
    rows = rows if unrolled else rows * target.channels
    ctx.launch(_kernel(form), rows, given["width"], **given)
