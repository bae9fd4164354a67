"""A sample seen as a picture: the layout checks that image operators share."""

from __future__ import annotations

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.plan.numbers import Number, fixed
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Axes, extent, implied_layout
from dalliance.pipeline.operators.roles import Instances, Mask
from dalliance.pipeline.operators.sample import Sample, Shape
from dalliance.pipeline.operators.switches import like_dali


class Picture:
    """A checked image or mask: HWC, CHW, or HW, which counts as one channel."""

    LAYOUTS: tuple[str, ...] = ("HWC", "CHW", "HW")

    def __init__(self, sample: Sample, index: int = 0):
        self.sample = sample
        self.index = index
        """The step's output that it becomes."""
        self.is_mask = isinstance(sample.role, Mask)
        self.is_stack = isinstance(sample.role, Instances)
        self.layout = "CHW" if self.is_stack else implied_layout(sample, is_mask=self.is_mask)
        if not self.layout and sample.ndim == 3 and like_dali():
            self.layout = "HWC"  # however many channels that makes
        if self.layout not in self.LAYOUTS:
            raise _no_picture(sample)
        self.axes = axes = Axes.of(self.layout)
        self.height = extent(sample.shape, axes.height)
        self.width = extent(sample.shape, axes.width)
        self.channels = fixed(extent(sample.shape, axes.channels))
        self.planar = axes.channels == 0
        self.planes, self.lanes = (self.channels, 1) if self.planar else (1, self.channels)
        """The number of planes, and of the channels that are interleaved in each."""

    @property
    def area(self) -> Number:
        return self.height * self.width

    def by_axis(self, y: Number, x: Number, channel: Number) -> Shape:
        """Put a number for each of the height, the width and the channels in the axes' order."""
        values = {self.axes.height: y, self.axes.width: x, self.axes.channels: channel}
        return tuple(values[axis] for axis in range(len(self.layout)))

    def fill(self, given: Array, name: str = "fill_value") -> list[Number]:
        """Return the value of new pixels in each channel. A mask has its own."""
        if self.is_mask:
            return [self.sample.role.fill_for(self.sample.dtype)] * self.channels
        return channel_values(given, self.channels, name)

    def output(
        self, ctx: Context, height: Number, width: Number, dtype: DType | None = None
    ) -> Sample:
        """Allocate its result, of the same layout and, unless one is given, the same type."""
        dtype = self.sample.dtype if dtype is None else dtype
        shape = self.by_axis(height, width, self.channels)
        return ctx.output(shape, dtype, self.sample.layout, self.index)


def channel_values(given: Array, channels: int, name: str = "fill_value") -> list[Number]:
    """Spread an argument to a number for each channel."""
    if given.size not in (1, channels):
        raise ValueError(
            f"{name} must be one value, or one for each of the {channels} channels, "
            f"not {given.size}"
        )
    return [given.flat[0]] * channels if given.size == 1 else list(given.flat)


def _no_picture(x: Sample) -> ValueError:
    if x.layout:
        turned = "; to turn a picture, give transpose_layout=False" * ("WH" in x.layout)
        return ValueError(
            f"the input must be pictures with the layout HWC, CHW or HW, not {x.layout}{turned}"
        )
    return ValueError(
        f"the samples, of shape {x.shape}, have no layout and are not plainly HWC; give "
        'layout="HWC", "CHW", "HW", "FHWC" or "DHWC" to their source, or to fn.reshape. '
        "Mark masks with "
        "fn.as_mask, a stack of them with instances=True, and boxes and their labels with "
        "fn.as_boxes" + ". DALLIANCE_LIKE_DALI=1 reads them as HWC, as DALI does" * (x.ndim == 3)
    )
