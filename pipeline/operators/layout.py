"""Finds the frames, depth, height, width and channels of a sample from its layout."""

from __future__ import annotations

import enum
import re
from typing import NamedTuple

from dalliance.kernels.plan.numbers import MAX_LANES, Number
from dalliance.pipeline.operators.sample import Sample, Shape


class Axes(NamedTuple):
    """The number of each axis, or None where the layout has no such axis."""

    frames: int | None
    depth: int | None
    height: int | None
    width: int | None
    channels: int | None

    @classmethod
    def of(cls, layout: str) -> Axes:
        return cls(*(layout.index(letter) if letter in layout else None for letter in "FDHWC"))


class Frames(enum.Enum):
    """How an operator's `run` meets a clip."""

    WHOLE = enum.auto()
    """It gets the clip, and refuses arguments from `fn.per_frame`."""
    ON_DEMAND = enum.auto()
    """It gets one frame at a time if an argument is from `fn.per_frame`, and else the clip."""
    PLANES = enum.auto()
    """As `ON_DEMAND`. It treats all channels alike, so they may also come before the frames."""
    SPREADS = enum.auto()
    """As `ON_DEMAND`. An input without frames serves for each frame of the arguments."""
    EACH = enum.auto()
    """It gets one frame at a time, with the same draws."""


def has_frames(x: Sample) -> bool:
    return x.layout.startswith("F")


def extent(shape: Shape, axis: int | None) -> Number:
    """Return the extent of an axis. One that the sample lacks counts as 1."""
    return 1 if axis is None else shape[axis]


def implied_layout(x: Sample, *, is_mask: bool = False) -> str:
    """Return a sample's layout, or else the only reading that makes sense, or else ""."""
    if x.layout:
        return x.layout
    # Two axes could be a single picture whose rows were taken for a batch, unless they are a mask.
    if x.ndim == 2 and is_mask:
        return "HW"
    return "HWC" if x.ndim == 3 and x.shape[2] <= MAX_LANES else ""


def spatial_axes(x: Sample) -> range:
    """Return the axes that a separable filter runs along: all but the frames and the channels."""
    layout = implied_layout(x) or "*" * x.ndim
    found = re.fullmatch(r"(FC|CF|[FC]?)([^FC]{1,3})(C?)", layout)
    if found is None:
        raise ValueError(
            "the input must have one to three axes of space, after any frames, and channels before "
            f"or after those; it has the shape {x.shape} and the layout {x.layout!r}"
        )
    return range(*found.span(2))


def sides(x: Sample) -> Shape | None:
    """Return the height and width of a sample that is or may be a picture or a mask."""
    axes = Axes.of(x.layout)
    if axes.height is not None and axes.width is not None:
        return x.shape[axes.height], x.shape[axes.width]
    return x.shape[:2] if not x.layout and x.ndim in (2, 3) else None
