"""Erasing given regions of a tensor."""

from __future__ import annotations

import numpy as np

from dalliance.augment.geometry.boxes import stacked
from dalliance.augment.geometry.picture import channel_values
from dalliance.augment.geometry.regions import copy_region, fill_region
from dalliance.augment.tensors.axes import named, numbered
from dalliance.kernels.batch import Array, Batch, Extent
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator

_FAR = 1e28  # outside any tensor, yet finite in float32 when multiplied by an extent


class Erase(Operator, kind="erase"):
    """Fill rectangular regions with a constant. What lies outside the input is ignored.

    Masks and boxes in a list with their image pass unchanged, as the object is only hidden.

    Args:
        anchor: Each region's first corner, one after another: (y0, x0, y1, x1, ...).
        shape: Each region's extents, in the same order. Both are rounded down to whole elements.
        fill_value: One value, or one for each channel.
        axis_names: The axes that the coordinates belong to, by default "HW". A region spans all
            of the other axes.
        axes: Instead of `axis_names`, the axes' numbers. Without a layout the default is (1, 0).
        normalized_anchor, normalized_shape: That argument is in shares of the extent, 0 to 1.
        normalized: Both are.
        centered_anchor: The anchor is the region's centre.
    """

    anchor: Arg = arg(())
    shape: Arg = arg((), min=0)
    fill_value: Arg = arg(0.0, finite=False)
    axis_names: str = ""
    axes: tuple[int, ...] = ()
    normalized_anchor: bool = False
    normalized_shape: bool = False
    normalized: bool = False
    centered_anchor: bool = False

    by_channels = True

    def run(self, ctx: Context, x: Batch) -> Batch:
        if x.role is not None and ctx.step.identity.listed:
            return x
        names = self.axis_names or ("HW" if x.layout and not self.axes else "")
        axes = named(names, x.layout) if names else numbered(self.axes or (1, 0), x.ndim)
        anchors, shapes = ctx.arg_batch("anchor"), ctx.arg_batch("shape")
        if np.any(anchors.sizes != shapes.sizes) or np.any(anchors.sizes % len(axes)):
            raise ValueError(
                f"anchor and shape must both have {len(axes)} values for each region, but their "
                f"shapes are {anchors.shape(0)} and {shapes.shape(0)}"
            )
        channel_axis = x.layout.find("C")
        fill = ctx.arg("fill_value")
        if fill[0].size > 1 and (channel_axis < 0 or channel_axis in axes):
            raise ValueError("a fill_value for each channel needs a C axis that regions span whole")
        fill = channel_values(fill, x.extents[channel_axis] if fill[0].size > 1 else 1)
        first, last = self._bounds(x.shapes[:, axes], _regions(anchors), _regions(shapes))
        output = ctx.output(x.extents, x.dtype, x.layout)
        output.role = x.role
        copy_region(ctx, output, [0] * x.ndim, x)
        for region in range(first.shape[1]):
            start: list[Extent] = [0] * x.ndim
            shape = list(x.extents)
            for place, axis in enumerate(axes):
                start[axis] = first[:, region, place]
                shape[axis] = last[:, region, place] - start[axis]
            fill_region(ctx, output, start, shape, fill, channel_axis)
        return output

    def _bounds(self, extents: Array, anchors: Array, shapes: Array) -> tuple[Array, Array]:
        """Return the (samples, regions, axes) starts and stops, in float32 as DALI has them."""
        count, ndim = extents.shape
        anchors, shapes = (a.reshape(count, a.shape[1] // ndim, ndim) for a in (anchors, shapes))
        scale = extents[:, None].astype(np.float32)
        if self.normalized or self.normalized_anchor:
            anchors = anchors * scale
        if self.normalized or self.normalized_shape:
            shapes = shapes * scale
        if self.centered_anchor:
            anchors = anchors - shapes / 2
        first, last = np.clip([anchors, anchors + shapes], 0, extents[:, None]).astype(np.int64)
        return first, last


def _regions(batch: Batch) -> Array:
    """Return a row of float32 for each sample, made up to one length with empty regions."""
    flat, counts = stacked(batch.reshape((batch.sizes,)))
    values = np.zeros((len(batch), counts.max()), np.float32)
    values[np.arange(values.shape[1]) < counts[:, None]] = np.clip(flat.astype(float), -_FAR, _FAR)
    return values
