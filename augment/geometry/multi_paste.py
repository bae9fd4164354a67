"""`multi_paste`: copies regions of several pictures to one canvas."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import MAX_SAMPLE_SIZE, Batch, DType
from dalliance.kernels.expr import F64
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample, Shape

_PLACES = "in_anchors", "shapes", "out_anchors"
_MOST_REGIONS = 256
_MOST_TILES = 9


@functools.cache
def _fill_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("clear_canvas")
    kernel.is_narrow = dtype.itemsize == 1
    kernel.buffer("target", dtype)[kernel.column] = kernel.scalar("fill", F64)
    return kernel


@functools.cache
def _paste_kernel(source_type: DType, target_type: DType) -> Kernel:
    """Unlike `copy_window` it needs no guard, whose outcomes would multiply over the regions."""
    kernel = Kernel("paste_region")
    kernel.prefetches = True
    kernel.is_narrow = source_type.itemsize == target_type.itemsize == 1
    source, target = (
        kernel.scalar(f"{side}_start") + kernel.row * kernel.scalar(f"{side}_pitch") + kernel.column
        for side in ("source", "target")
    )
    kernel.buffer("target", target_type)[target] = kernel.buffer("source", source_type)[source]
    return kernel


def _longest(ids: Batch) -> Batch:
    return Batch.from_array(np.full(len(ids), np.max(ids.sizes), np.int64))


def _picked(count: int, pictures: Batch, ids: Batch) -> Batch | list[Batch]:
    """Return the first picture that each sample names, then the second, and so on."""
    table = np.zeros((count, len(ids)), np.intp)
    if ids.is_dense:
        table[: ids.sizes] = ids.array().reshape(len(ids), ids.sizes).T
    else:
        for at, own in enumerate(map(ids.sample, range(len(ids)))):
            table[: own.size, at] = own.ravel()
    if table.max() >= len(ids):
        raise ValueError(f"in_ids must be below the batch's size, {len(ids)}, not {table.max()}")
    return [pictures.take(row) for row in table] if count > 1 else pictures.take(table[0])


def _sides(picture: Picture) -> Shape:
    return picture.height, picture.width


def _are_tiling(corners: Sequence[Shape], shapes: Sequence[Shape], canvas: Shape) -> Number:
    """Whether a few regions inside the canvas cover each pixel once, as those of a mosaic do."""
    if len(shapes) > _MOST_TILES:
        return False
    result = sum(map(n.size_of, shapes)) == n.size_of(canvas)
    for (a, size), (b, other) in itertools.combinations(zip(corners, shapes, strict=True), 2):
        above, beside = ((a[k] + size[k] <= b[k]) | (b[k] + other[k] <= a[k]) for k in range(2))
        result = result & (above | beside)
    return result


class MultiPaste(Operator, kind="multi_paste"):
    """Paste a region of each input on a canvas of zeros. Later regions cover earlier ones.

    The inputs are HWC pictures, or masks, whose canvas has their own fill value. Each argument for
    places has a row of (y, x) or (height, width) for each region, which must lie inside its picture
    and the canvas. `fn.mosaic` moves boxes too.

    Args:
        in_ids: With one input, the places in the batch of the pictures to paste, up to 256.
        output_size: The canvas's (height, width). By default it is that of the pictures, which must
            then all have one size.
        in_anchors: The regions' corners in their pictures, by default 0.
        shapes: Their sizes. By default they reach to their pictures' far edges.
        out_anchors: Their corners on the canvas, by default 0.
        in_anchors_rel, shapes_rel, out_anchors_rel: The same as shares of the picture or the
            canvas. Corners are rounded down, and sizes up.
        dtype: The output's type, by default the inputs'. Values are not rescaled.
    """

    in_ids: Arg = arg(None, min=0, max=MAX_SAMPLE_SIZE, integer=True)
    output_size: Arg = arg(None, min=0, max=MAX_SAMPLE_SIZE, integer=True)
    in_anchors: Arg = arg(None, min=0, max=MAX_SAMPLE_SIZE, integer=True)
    shapes: Arg = arg(None, min=0, max=MAX_SAMPLE_SIZE, integer=True)
    out_anchors: Arg = arg(None, min=0, max=MAX_SAMPLE_SIZE, integer=True)
    in_anchors_rel: Arg = arg(None, min=0, max=1)
    shapes_rel: Arg = arg(None, min=0, max=1)
    out_anchors_rel: Arg = arg(None, min=0, max=1)
    dtype: DTypeArg = None

    role_rules = Rules(Rule.REFUSED, mask=Rule.MOVED)
    frames = Frames.EACH

    def validate(self) -> None:
        if self.in_ids is not None:  # clips of different lengths could not wait for each other
            vars(self).update(mixes_samples=True, frames=Frames.WHOLE)
        for name in _PLACES:
            if getattr(self, name) is not None and getattr(self, f"{name}_rel") is not None:
                raise ValueError(f"give {name} or {name}_rel, not both")

    def _sources(self, ctx: Context, x: Sample, others: Sequence[Sample]) -> list[Sample]:
        if self.in_ids is None:
            return [x, *others]
        if others:
            raise ValueError(f"with in_ids, give one input, not {1 + len(others)}")
        ids = ctx.arg_sample("in_ids")
        # All samples must ask for as many pictures as the one that needs most.
        most = ctx.load(ctx.across(_longest, ids)) if ctx.is_node("in_ids") else ids.size
        if most > _MOST_REGIONS:
            raise ValueError(f"in_ids may name up to {_MOST_REGIONS} pictures, not {most:,}")
        count = max(n.fixed(most), 1)
        picked = ctx.across(functools.partial(_picked, count), x, ids, outputs=count)
        return list(picked if count > 1 else [picked])[: n.fixed(ids.size)]

    def _canvas(self, ctx: Context, own: Picture, pictures: Sequence[Picture]) -> Shape:
        if (size := ctx.arg("output_size")) is not None:
            if size.shape not in ((2,), (3,)):  # DALI ignores a number of channels here
                raise ValueError(f"output_size must be (height, width), not of shape {size.shape}")
            return n.to_int(size[0]), n.to_int(size[1])
        for each in pictures:
            if (each.height != own.height) | (each.width != own.width):
                raise ValueError(
                    f"the pictures differ in size, as {_sides(own)} and {_sides(each)} do, so give "
                    "output_size"
                )
        return _sides(own)

    def _places(self, ctx: Context, name: str, wholes: Sequence[Shape]) -> list[Shape] | None:
        """Return an argument's rows in pixels. `wholes` are the sizes that its shares are of."""
        is_relative = getattr(self, name) is None
        rounded = n.ceil if name == "shapes" else n.floor
        name += "_rel" * is_relative
        if (given := ctx.arg(name)) is None:
            return None
        if given.shape not in ((len(wholes), 2), (2 * len(wholes),)):
            raise ValueError(
                f"{name} must have a row of two numbers for each of the {len(wholes)} regions, "
                f"not the shape {given.shape}"
            )
        return [
            tuple(
                n.to_int(rounded(n.single(n.single(value) * side)) if is_relative else value)
                for value, side in zip(row, whole, strict=True)
            )
            for row, whole in zip(given.reshape(-1, 2), wholes, strict=True)
        ]

    def run(self, ctx: Context, x: Sample, *others: Sample) -> Sample:
        pictures = [Picture(each) for each in self._sources(ctx, x, others)]
        first = pictures[0] if pictures else Picture(x)
        for each in [first, *pictures]:
            if each.planar:
                raise ValueError("the pictures must have the layout HWC or HW, not CHW")
            if (each.sample.dtype, each.channels) != (x.dtype, first.channels):
                raise ValueError(
                    f"the pictures must have one type and number of channels, not {x.dtype} with "
                    f"{first.channels} and {each.sample.dtype} with {each.channels}"
                )
            if each.is_mask != first.is_mask:
                raise ValueError("the inputs must be all pictures or all masks")
        canvas, sizes = self._canvas(ctx, Picture(x), pictures), list(map(_sides, pictures))
        output = first.output(ctx, canvas[0], canvas[1], None if first.is_mask else self.dtype)
        corners: list[Shape] = [(0, 0)] * len(sizes)
        starts = self._places(ctx, "in_anchors", sizes) or corners
        ends = self._places(ctx, "out_anchors", [canvas] * len(sizes)) or corners
        shapes = self._places(ctx, "shapes", sizes) or [
            (height - top, width - left)
            for (height, width), (top, left) in zip(sizes, starts, strict=True)
        ]
        fill = x.role.fill_for(x.dtype) if first.is_mask else 0
        cleared = n.where(_are_tiling(ends, shapes, canvas), 0, output.size)
        ctx.launch(_fill_kernel(output.dtype), 1, cleared, target=output, fill=fill)
        for picture, start, end, shape in zip(pictures, starts, ends, shapes, strict=True):
            values = _window("source", start, shape, _sides(picture), first.lanes)
            values |= _window("target", end, shape, canvas, first.lanes)
            kernel, grid = _paste_kernel(x.dtype, output.dtype), (shape[0], shape[1] * first.lanes)
            ctx.launch(kernel, *grid, source=picture.sample, target=output, **values)
        return output


def _window(side: str, corner: Shape, shape: Shape, whole: Shape, lanes: int) -> dict[str, Number]:
    """Check a region, and return the kernel's scalars for this side of the copy."""
    (top, left), (rows, columns), (height, width) = corner, shape, whole
    if (n.minimum(rows, columns) < 0) | (top + rows > height) | (left + columns > width):
        raise ValueError(
            f"a region of size {shape} at {corner} must lie inside "
            f"{'its picture' if side == 'source' else 'the canvas'} of size {whole}"
        )
    return {f"{side}_start": (top * width + left) * lanes, f"{side}_pitch": width * lanes}
