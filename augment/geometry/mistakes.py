"""Finds lists whose members are likely not meant as a geometric operator treats them.

A correct program can look the same in most of these cases, so most are warnings.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from dalliance.augment.geometry.marking import AsImage
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Step
from dalliance.pipeline.operators.roles import Boxes, Labels, Mask
from dalliance.pipeline.operators.sample import Sample

View: TypeAlias = Sequence[tuple[Number, Number, Number]]
"""For each axis of an input: where the output starts and ends on it, and its extent."""


@dataclass(frozen=True)
class History:
    """What the graph tells of a list's members, by their places."""

    images: frozenset[int] = frozenset()
    """Those that came through `as_image`."""
    unfollowed: dict[tuple[int, int], Step] = field(default_factory=dict)
    """For a picture and another member, a decoder that changed the geometry of the first alone."""

    @classmethod
    def of(cls, nodes: Sequence[DataNode]) -> History:
        images = set()
        unfollowed: dict[tuple[int, int], Step] = {}
        for place, node in enumerate(nodes):
            for step in _earlier_forms(node):
                if isinstance(step.operator, AsImage):
                    images.add(place)
                if step.operator.geometry_change and place not in images:
                    unfollowed |= {
                        (place, at): step
                        for at, other in enumerate(nodes)
                        if not _may_follow(other, step)
                    }
        return cls(frozenset(images), unfollowed)


def _earlier_forms(node: DataNode) -> Iterator[Step]:
    """Yield the steps that a node's data came through, from the last to the first."""
    while inputs := node.step.inputs:
        yield node.step
        node = inputs[min(node.index, len(inputs) - 1)]


def _may_follow(node: DataNode, decoder: Step) -> bool:
    """Whether a node was computed from a decoder's window or picture, or from its file's header."""
    window = {step for each in decoder.arguments.values() for step in _earlier_forms(each)}
    # Of a source's outputs only the window's own count: the boxes may just share its reader.
    keys = {each.key for each in (*decoder.inputs, *decoder.arguments.values())}
    waiting, seen = [node], set()
    while waiting:
        node = waiting.pop()
        if (step := node.step) in window or node.key in keys:
            return True
        if step not in seen:
            seen.add(step)
            waiting += *step.inputs, *step.arguments.values()
    return False


def check_boxes(
    ctx: Context,
    picture: Picture,
    given: dict[int, Sample],
    moved: dict[int, Sample],
    history: History,
) -> None:
    """Check a picture's followers, of which some are boxes. `moved` has those that remain."""
    for index, x in given.items():
        if isinstance(x.role, Labels) and x.ndim == 3:
            if (x.shape[1] == picture.height) & (x.shape[2] == picture.width):
                raise ValueError(
                    f"labels of shape {x.shape} are a mask for each box, and would not move with "
                    "their picture; give fn.as_mask(masks) to fn.as_boxes"
                )
        elif isinstance(x.role, Boxes):
            check_decoder(ctx, x, history.unfollowed.get((picture.index, index)))
            for mask in given.values():
                _check_plain_stack(ctx, mask, x.shape[0], moved[index].shape[0])


def check_decoder(ctx: Context, x: Sample, decoder: Step | None) -> None:
    """Refuse boxes or keypoints whose picture a decoder has cropped or scaled without them."""
    change, name = decoder and decoder.operator.geometry_change, x.role.kind
    if decoder and (change == "window" or not x.role.relative):
        members = "boxes, labels" if isinstance(x.role, Boxes) else name
        remedy = f"decode with fn.decoders.image, and crop [image, {members}] together"
        if change == "scale":
            remedy = f"leave out reduce_to, or use relative {name}"
        raise ValueError(
            f"{decoder.identity.kind} ({decoder.identity.location}) may have changed the "
            f"picture's {change}, and the {name} have not followed; {remedy}. If they "
            "do fit the result, give the picture to fn.as_image"
        )


def _check_plain_stack(ctx: Context, mask: Sample, before: Number, after: Number) -> None:
    if type(mask.role) is not Mask or mask.ndim != 3:
        return
    if (Picture(mask).channels == before) & (before > 1) & (after < before):
        ctx.warn(
            "a box dropped out, but a mask with a channel for each box kept all its channels; "
            "mark a stack of shape (count, height, width) with fn.as_mask(x, instances=True)"
        )


def check_unmarked_masks(ctx: Context, pictures: Sequence[Picture], history: History) -> None:
    """Warn of one channel of integers beside a picture that has colours or floats."""
    suspects = [p for p in pictures if p.channels == 1 and p.sample.dtype.kind != "f"]
    for picture in suspects if len(suspects) < len(pictures) else ():
        if not picture.is_mask and picture.index not in history.images:
            ctx.warn(
                f"item {picture.index} of the list has one channel of integers, and its values "
                "are changed as a picture's are; mark it with fn.as_mask if it holds labels, or "
                "else with fn.as_image"
            )
            return


def check_regions(ctx: Context, first: View, second: View) -> None:
    """Warn if two pictures' outputs show parts that differ by half a pixel of the larger."""
    differs: Number = False
    for (*ends, extent), (*other_ends, other_extent) in zip(first, second, strict=True):
        for end, other in zip(ends, other_ends, strict=True):
            gap = abs(end * other_extent - other * extent)
            differs = differs | (2 * gap > n.minimum(extent, other_extent))
    if differs:
        ctx.warn(
            "the pictures of the list differ in size, so their results show different regions; "
            "resize them to one size first, or give each a call of its own"
        )
