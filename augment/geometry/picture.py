"""A batch seen as pictures: the layout checks that image operators share."""

from __future__ import annotations

import numpy as np

from dalliance.kernels.batch import Array, Batch, DType, Extent
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.roles import Mask


class Picture:
    """A checked batch of images or masks: HWC, CHW, or HW, which counts as one channel."""

    __slots__ = ("batch", "channels", "height", "index", "is_mask", "layout", "planar", "width")

    def __init__(self, batch: Batch, index: int = 0):
        self.batch = batch
        self.index = index
        """The step's output that it becomes."""
        self.is_mask = isinstance(batch.role, Mask)
        self.layout = batch.layout or _implied_layout(batch)
        self.planar = self.layout == "CHW"
        if self.layout == "HWC":
            self.height, self.width, channels = batch.extents
        elif self.planar:
            channels, self.height, self.width = batch.extents
        elif self.layout == "HW":
            (self.height, self.width), channels = batch.extents, 1
        else:
            turned = "; to turn a picture, give transpose_layout=False" * ("WH" in self.layout)
            raise ValueError(
                "the input must be pictures with the layout HWC, CHW or HW, not "
                f"{self.layout}{turned}"
            )
        if not isinstance(channels, int):
            raise ValueError(
                "only the first picture of a list may vary in its number of channels; store "
                "objects' masks as one plane of their numbers"
            )
        self.channels: int = channels

    def extents(self, height: Extent, width: Extent) -> tuple[Extent, ...]:
        """Return the shape of such pictures at another size."""
        if self.layout == "HWC":
            return height, width, self.channels
        return (self.channels, height, width) if self.planar else (height, width)

    def fill(self, given: Array, name: str = "fill_value") -> Array:
        """Return (samples or 1, channels) float64 values for new pixels. A mask has its own."""
        if self.is_mask:
            given = self.batch.role.fill_for(self.batch.dtype)
        return channel_values(given, self.channels, name)

    def output(
        self, ctx: Context, height: Extent, width: Extent, dtype: DType | None = None
    ) -> Batch:
        """Allocate its result, of the same layout and, unless one is given, the same type."""
        dtype = self.batch.dtype if dtype is None else dtype
        return ctx.output(self.extents(height, width), dtype, self.batch.layout, self.index)


def channel_values(given: Array, channels: int, name: str = "fill_value") -> Array:
    """Spread an argument to (samples or 1, channels) float64."""
    if given[0].size not in (1, channels):
        raise ValueError(
            f"{name} must be one value, or one for each of the {channels} channels, "
            f"not {given[0].size}"
        )
    values = np.empty((len(given), channels))
    values[:] = given.reshape(len(given), -1)
    return values


def _implied_layout(batch: Batch) -> str:
    """Read an unnamed layout where only one reading makes sense."""
    # Two axes could be a single picture whose rows were taken for a batch.
    if batch.ndim == 2 and isinstance(batch.role, Mask):
        return "HW"
    if batch.ndim == 3 and isinstance(batch.extents[2], int) and batch.extents[2] <= 4:
        return "HWC"
    raise ValueError(
        f"the samples, of shape {batch.shape(0)}, have no layout and are not plainly HWC; give "
        'layout="HWC", "CHW" or "HW" to their source, or to fn.reshape. Mark masks with '
        "fn.as_mask, and boxes and their labels with fn.as_boxes"
    )
