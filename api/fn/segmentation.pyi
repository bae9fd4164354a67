# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that pick pixels, objects and polygons from segmentation masks."""

from typing import Any, Literal, TypedDict, Unpack
from dalliance._typing import BoolLike, Data, Device, IntLike, Nodes, PerSample

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any

def random_mask_pixel(mask: Data, /, *, foreground: PerSample | None = 0, threshold: PerSample | None = None,
    value: PerSample | None = None, seed: IntLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Data:
    """Draw one element of a mask with any number of axes, and return its int64 coordinates.

    Args:
        foreground: Unless it is 0, draw among the foreground, if the mask has any.
        threshold: The foreground is what lies above this, by default 0.
        value: Instead, the foreground is what equals this. The mask must have integers.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def random_object_bbox(mask: Data, /, *, foreground_prob: PerSample | None = 1.0,
    background: PerSample | None = None, classes: PerSample | None = None, class_weights: PerSample | None = None,
    ignore_class: BoolLike | None = False, threshold: PerSample | None = None, k_largest: IntLike | None = None,
    format: Literal['anchor_shape', 'start_end', 'box'] | None = 'anchor_shape',
    output_class: BoolLike | None = False, cache_objects: BoolLike | None = False, seed: IntLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Any:
    """Draw an object from a mask of integers, and return the int32 box around it.

    An object is a stretch of one label whose elements share faces, in any number of axes. First a
    class is drawn, among those with an object that meets `threshold`, and then one such object.
    If there is none, the box is the whole mask. Several outputs come in a list.

    Args:
        foreground_prob: The chance of looking for an object. Else the box is the whole mask.
        background: The label that makes no objects. By default it is 0, or if that is among the
            `classes`, one less than their lowest.
        classes: The labels to draw from. By default, all but the background.
        class_weights: The classes' relative chances. Without `classes`, they belong to the labels
            from 0 up, skipping the background.
        ignore_class: Draw evenly among the objects of all classes.
        threshold: The least extent of an object's box, along each axis.
        k_largest: Draw only among this many objects, whose boxes have the largest volumes.
        format: "anchor_shape" and "start_end" give two outputs. "box" gives the start and the end
            in one. The end lies just past the object.
        output_class: Also give the object's label, or the background's for the whole mask.
        cache_objects: Accepted from DALI scripts. Nothing is cached.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

def select_masks(mask_ids: Nodes, polygons: Any, vertices: Any, /, *, reindex_masks: BoolLike | None = False,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Nodes, Nodes]:
    """Keep the polygons of some masks. Returns (polygons, vertices), in the order of `mask_ids`.

    The polygons and vertices are those of `readers.coco(polygon_masks=True)`: rows of a mask's id,
    its first vertex and the one past its last, and a row of coordinates for each vertex.

    Args:
        reindex_masks: Replace each mask's id by its place in `mask_ids`.
    """
