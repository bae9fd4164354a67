"""A sample seen as pictures along depth, frames or both."""

from __future__ import annotations

from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.layout import extent
from dalliance.pipeline.operators.sample import Sample, Shape


class Volume(Picture):
    """A checked volume, clip or clip of volumes. Its planes are all the pictures in it."""

    LAYOUTS = (
        "DHWC", "CDHW", "DHW", "FHWC", "FCHW", "CFHW", "FHW", "FDHWC", "FCDHW", "CFDHW", "FDHW",
    )  # fmt: skip

    def __init__(self, sample: Sample, index: int = 0):
        super().__init__(sample, index)
        axes = self.axes
        self.has_depth = axes.depth is not None
        self.layer_axis = axes.depth if self.has_depth else axes.frames
        """The axis that `crop_d` cuts: the depth, or else the frames."""
        self.layers = extent(sample.shape, self.layer_axis)
        self.frames = extent(sample.shape, axes.frames) if self.has_depth else 1
        """The extent of the frames, unless they are the layers."""
        self.planar = "C" in self.layout[:-1]
        self.planes = n.size_of(sample.shape[: axes.height])
        self.lanes = 1 if self.planar else self.channels

    def by_axis(self, y: Number, x: Number, channel: Number, layers: Number = None) -> Shape:
        """Return its shape, with these numbers in place of the extents."""
        axes = self.axes
        values = {axes.height: y, axes.width: x, axes.channels: channel}
        values[self.layer_axis] = self.layers if layers is None else layers
        return tuple(values.get(axis, own) for axis, own in enumerate(self.sample.shape))

    def corner(self, y: Number, x: Number, layer: Number) -> Shape:
        """Return a place's coordinates, which are 0 on the other axes."""
        values = {self.axes.height: y, self.axes.width: x, self.layer_axis: layer}
        return tuple(values.get(axis, 0) for axis in range(self.sample.ndim))

    def lines(self, axis: int | None) -> Number:
        """Return how many of the pictures' rows lie between two steps along an outer axis."""
        return (
            0 if axis is None else n.size_of(self.sample.shape[axis + 1 : self.layout.index("W")])
        )


def picture_or_volume(x: Sample, index: int = 0) -> Picture:
    return Volume(x, index) if x.layout in Volume.LAYOUTS else Picture(x, index)


def depth_of(picture: Picture) -> Number | None:
    """Return a volume's depth, or None for a picture or a clip of pictures."""
    return picture.layers if isinstance(picture, Volume) and picture.has_depth else None


def check_follower(leader: Picture, mask: Picture) -> None:
    """Refuse a mask whose depth or frames are not its image's. One mask may serve all frames."""
    own, other = (dict(zip(p.layout, p.sample.shape, strict=True)) for p in (mask, leader))
    if ("D" in own) != ("D" in other) or any(
        own[name] != other[name] for name in "FD" if name in own and name in other
    ):
        raise ValueError(
            f"a {mask.layout} mask of shape {mask.sample.shape} does not fit its {leader.layout} "
            f"image of shape {leader.sample.shape}; they must have the same frames and depth"
        )
