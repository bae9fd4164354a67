"""What the operators on a sample's objects share: lists as inputs, and rows that drop or join."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

from dalliance.augment.geometry.base import followers
from dalliance.augment.geometry.boxes import Selection, companions, kept_rows, require_rows
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.expr import I64
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import (
    Boxes,
    Instances,
    Keypoints,
    Labels,
    Mask,
    Rule,
    Rules,
)
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.batches import BatchPermutation, PermuteBatch


class OnLists(Operator):
    """Is one step for one or more lists such as `[image, boxes, labels]`, and returns one list.

    `run` gets the members of all lists, one list after the other.
    """

    role_rules = Rules(Rule.MOVED)

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("sample", inspect.Parameter.POSITIONAL_ONLY)]

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        return self.connect_lists(identity, [[node] for node in inputs])[0]

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        return self.connect_lists(identity, [list(each) for each in zip(*groups, strict=True)])

    def connect_lists(self, identity: Identity, lists: list[list[DataNode]]) -> list[DataNode]:
        step = Operator.connect(self, identity, *(node for each in lists for node in each)).step
        return [DataNode(step, index) for index in range(len(lists[0]))]

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return inputs[index]


def with_partners(sample: list[DataNode], count: int) -> list[list[DataNode]]:
    """Return a sample, and then the `count` that follow it in a random cycle through its batch."""
    lists, indices = [sample], BatchPermutation(no_fixed_points=True)()
    for _ in range(count):
        lists.append(PermuteBatch(indices=indices)(lists[-1]))
    return lists


def is_rows(x: Sample) -> bool:
    return isinstance(x.role, Boxes | Labels | Keypoints)


def only_picture(inputs: Sequence[Sample]) -> Picture:
    """Return a list's first picture, having checked that its other pictures and masks fit it."""
    first = Picture(inputs[min(followers(inputs))])
    for x in inputs:
        if isinstance(x.role, Instances):
            height, width, counts = x.shape[1], x.shape[2], x.shape[0] > 0
        elif not is_rows(x):
            height, width, counts = Picture(x).height, Picture(x).width, True
        else:
            continue
        if ((height != first.height) | (width != first.width)) & counts:
            raise ValueError(
                f"{described(x)} of shape {x.shape} does not fit the sample's picture of shape "
                f"{first.sample.shape}; they must have one height and width"
            )
    return first


def described(x: Sample) -> str:
    if isinstance(x.role, Boxes):
        unit = "relative" if x.role.relative else "pixel"
        return f"{x.role.format} boxes in {unit} units"
    if isinstance(x.role, Keypoints):
        return f"keypoints in {'relative' if x.role.relative else 'pixel'} units"
    if isinstance(x.role, Mask):
        return "a stack of masks" if isinstance(x.role, Instances) else "a mask"
    return "labels" if x.role else "a picture"


def require_alike(place: int, parts: Sequence[Sample]) -> None:
    """Check that the members at one place of several lists can be joined."""
    first = parts[0]
    for x in parts[1:]:
        if described(x) != described(first):
            raise ValueError(
                f"item {place} is {described(first)} in one sample, but {described(x)} in another"
            )
        if not is_rows(x) and not isinstance(x.role, Instances):
            own, other = Picture(first), Picture(x)
            if (x.dtype, other.layout, other.channels) != (first.dtype, own.layout, own.channels):
                raise ValueError(
                    f"item {place} must have one type, layout and number of channels in all "
                    f"samples, not {first.dtype} {own.layout} {first.shape} and "
                    f"{x.dtype} {other.layout} {x.shape}"
                )


def kept_objects(
    ctx: Context, members: dict[int, Sample], place: int, selection: Selection
) -> dict[int, Sample]:
    """Return what remains of the boxes at a place, and of all that has a row for each of them."""
    others = companions(members)[place]
    require_rows(members[place].role, [members[at] for at in others])
    return {at: kept_rows(ctx, members[at], selection) for at in (place, *others)}


def with_free_count(ctx: Context, x: Sample, picture: Picture) -> Sample:
    """Return a member such that the next step is not traced again for each number of masks."""
    if not isinstance(x.role, Instances):
        return x
    count = ctx.load(ctx.tensor(x.shape[0], I64))
    return x.reshape((count, picture.height, picture.width), "CHW")


def row_model(place: int, parts: Sequence[Sample], axes: int | None = None) -> Sample:
    """Return the part whose type, and whose shape of a row, the joined parts have.

    An empty part may differ, as `[]` does. `axes` limits how much of the shape must agree.
    """

    def differs(x: Sample, other: Sample) -> bool:
        return (x.dtype, x.shape[1:axes]) != (other.dtype, other.shape[1:axes])

    if any(differs(x, parts[0]) for x in parts):
        parts = [x for x in parts if x.shape[0] > 0] or [max(parts, key=lambda x: x.ndim)]
        for x in parts:
            if differs(x, parts[0]):
                raise ValueError(
                    f"item {place} must have one type and shape of rows in all samples, not "
                    f"{parts[0].dtype} {parts[0].shape} and {x.dtype} {x.shape}"
                )
    return parts[0]


def joined_rows(ctx: Context, place: int, parts: Sequence[Sample]) -> Sample:
    """Concatenate boxes, labels or keypoints, on the host."""
    model, start = row_model(place, parts), 0
    shape = sum(x.shape[0] for x in parts), *model.shape[1:]
    joined = ctx.empty(shape, model.dtype, on_host=True)
    for x in parts:
        if x.dtype == model.dtype:  # any other is empty
            target = joined.view(start, (x.size,))
            ctx.launch_on_host(copy_kernel(x.dtype), 1, x.size, source=x, target=target)
            start = start + x.size
    return joined
