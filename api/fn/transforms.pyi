# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that build affine matrices for `warp_affine` and `coord_transform`."""

from typing import Any, TypedDict, Unpack, overload
from dalliance._typing import BoolLike, Device, IntLike, Nodes, PerSample
from dalliance.pipeline.operators.node import DataNode

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any

def combine(first: Nodes, second: Any, /, *others: Any, reverse_order: BoolLike | None = False,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Combine transforms into one that applies them to a point in the order given.

    Args:
        reverse_order: Apply the last one first.
    """

@overload
def crop(transform: DataNode | None = None, /, *, from_start: PerSample | None = 0.0,
    from_end: PerSample | None = 1.0, to_start: PerSample | None = 0.0, to_end: PerSample | None = 1.0,
    absolute: BoolLike | None = False, reverse_order: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Make the matrix that takes one box onto another, after the input transform if there is one.

    Each corner has a value for each axis, x first, or one for all.

    Args:
        from_start, from_end: The corners of the box before.
        to_start, to_end: Its corners afterwards.
        absolute: Swap a start that lies beyond its end, so that nothing is mirrored.
        reverse_order: Apply it before the input transform.
    """
@overload
def crop(transform: Any = None, /, *, from_start: PerSample | None = 0.0, from_end: PerSample | None = 1.0,
    to_start: PerSample | None = 0.0, to_end: PerSample | None = 1.0, absolute: BoolLike | None = False,
    reverse_order: BoolLike | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

@overload
def rotation(transform: DataNode | None = None, /, *, angle: PerSample, center: PerSample | None = None,
    axis: PerSample | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Make the matrix of a rotation, applied after the input transform if there is one.

    Args:
        angle: Degrees from the x axis towards the y axis. In a picture, y points down.
        center: The point that stays in place; by default the origin.
        axis: The (x, y, z) direction to rotate about, which makes the transform 3-D.
        reverse_order: Apply it before the input transform.
    """
@overload
def rotation(transform: Any = None, /, *, angle: PerSample, center: PerSample | None = None,
    axis: PerSample | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

@overload
def scale(transform: DataNode | None = None, /, *, scale: PerSample, center: PerSample | None = None,
    ndim: IntLike | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Make the matrix of a scaling, applied after the input transform if there is one.

    Args:
        scale: The factor for each axis, x first, or one for all.
        center: The point that stays in place; by default the origin.
        ndim: The number of axes, where `scale` is one number and there is no input.
        reverse_order: Apply it before the input transform.
    """
@overload
def scale(transform: Any = None, /, *, scale: PerSample, center: PerSample | None = None,
    ndim: IntLike | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

@overload
def shear(transform: DataNode | None = None, /, *, shear: PerSample | None = None, angles: PerSample | None = None,
    center: PerSample | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Make the matrix of a shear, applied after the input transform if there is one.

    Args:
        shear: How far x moves for each unit of y, and y for each unit of x. In 3-D there are six:
            xy, xz, yx, yz, zx and zy.
        angles: Instead of `shear`, the angles whose tangents those are, between -90 and 90 degrees.
        center: The point that stays in place; by default the origin.
        reverse_order: Apply it before the input transform.
    """
@overload
def shear(transform: Any = None, /, *, shear: PerSample | None = None, angles: PerSample | None = None,
    center: PerSample | None = None, reverse_order: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

@overload
def translation(transform: DataNode | None = None, /, *, offset: PerSample, reverse_order: BoolLike | None = False,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Make the matrix of a shift, applied after the input transform if there is one.

    Args:
        offset: The shift along each axis, x first.
        reverse_order: Apply it before the input transform.
    """
@overload
def translation(transform: Any = None, /, *, offset: PerSample, reverse_order: BoolLike | None = False,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...
