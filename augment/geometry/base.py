"""The base of operators that move pixels, and with them masks, boxes and the boxes' labels.

A subclass writes three methods:

    @dataclass
    class Window:  # any object with `height` and `width`, the output's size
        height: Extent
        width: Extent
        top: Extent
        left: Extent

    class Crop(Geometric[Window], kind="crop"):
        def plan(self, ctx, picture):  # read arguments, draw, validate
            return Window(...)

        def move(self, ctx, picture, plan):  # launch kernels; heed picture.is_mask
            output = picture.output(ctx, plan.height, plan.width)
            ...
            return output

        def mapping(self, ctx, picture, plan):  # called only if there are boxes
            return axis_map(1, 1, -plan.left, -plan.top)

Further inputs, such as a window or a matrix, are `Arg` fields named in `positional`.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from dalliance.augment.geometry.boxes import label_rows, moved_boxes, unstacked
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import Array, Batch, Extent, same_extents
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Boxes, Labels, Mask

__all__ = ["Geometric", "Picture", "Plan", "axis_map"]


class Plan(Protocol):
    """What an operator decided for a chunk. The base needs only the output's size."""

    @property
    def height(self) -> Extent: ...
    @property
    def width(self) -> Extent: ...


PlanT = TypeVar("PlanT", bound=Plan)


def axis_map(scale_x: Any, scale_y: Any, shift_x: Any, shift_y: Any) -> Array:
    """Return the matrices of `x * scale_x + shift_x` and the same for y, from numbers or arrays."""
    matrices = np.zeros((np.broadcast(scale_x, scale_y, shift_x, shift_y).size, 2, 3))
    matrices[:, 0, 0], matrices[:, 1, 1] = scale_x, scale_y
    matrices[:, 0, 2], matrices[:, 1, 2] = shift_x, shift_y
    return matrices


class Geometric(Generic[PlanT], Operator):
    """Makes `op([image, mask, boxes, labels])` one step that moves them together.

    Each image of a list gets a plan of its own, from the same draws. Masks and boxes follow the
    image before them, or else the first one, and labels the boxes before them.
    """

    by_channels = True

    def plan(self, ctx: Context, picture: Picture) -> PlanT:
        """Decide from a picture's size, not its channels or type, where its pixels go."""
        raise NotImplementedError

    def move(self, ctx: Context, picture: Picture, plan: PlanT) -> Batch:
        """Queue the work on one picture, which has the size that was planned for.

        A mask must keep its type and values: nearest sampling, no normalising, and no image's
        fill colour. The base gives the result its role.
        """
        raise NotImplementedError

    def mapping(self, ctx: Context, picture: Picture, plan: PlanT) -> Array:
        """Return (samples or 1, 2, 3) matrices that take the input's (x, y, 1) to the output's.

        Coordinates are continuous: a picture spans 0 to its width, and pixel 0 is centred on 0.5.
        A further first axis lists steps, after each of which the boxes are clipped to the output.
        """
        raise NotImplementedError

    @property
    def drops_boxes(self) -> bool:
        """False if the whole input stays in view, so that boxes need not bring their labels."""
        return True

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)]

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        step = Operator.connect(self, identity, *(group[0] for group in groups)).step
        return [DataNode(step, index) for index in range(len(groups))]

    def run(self, ctx: Context, *inputs: Batch) -> Batch | Sequence[Batch]:
        if len(inputs) == 1 and inputs[0].role is None:
            picture = Picture(inputs[0])
            return self.move(ctx, picture, self.plan(ctx, picture))
        if len(inputs) == 1 and isinstance(inputs[0].role, Mask):
            picture = Picture(dataclasses.replace(inputs[0], role=self.lone_role(inputs[0].role)))
            output = self.move(ctx, picture, self.plan(ctx, picture))
            return dataclasses.replace(output, role=inputs[0].role)
        outputs: dict[int, Batch] = {}
        for leader, members in _parties(inputs).items():
            picture = Picture(inputs[leader], leader)
            plan = self.plan(ctx, picture)
            for index in members:
                if isinstance(inputs[index].role, Boxes):
                    outputs |= self._boxes(ctx, picture, plan, inputs, index)
                elif not isinstance(inputs[index].role, Labels):
                    follower = _follower(picture, inputs[index], index)
                    outputs[index] = self.move(ctx, follower, plan)
                    outputs[index].role = inputs[index].role
        if len(outputs) < len(inputs):
            raise ValueError("labels must come right after their boxes: [image, boxes, labels]")
        return [outputs[index] for index in range(len(inputs))]

    def lone_role(self, role: Mask) -> Mask:
        """With no image in the call, a fill other than the default 0 can only mean the mask."""
        fill: Any = getattr(self, "fill_value", getattr(self, "fill_values", None))
        if isinstance(fill, DataNode) or np.size(fill) != 1:
            raise ValueError("a mask's fill value must be one constant")
        value = np.ravel(fill)[0]
        return Mask(float(value)) if value else role

    def _boxes(
        self, ctx: Context, picture: Picture, plan: PlanT, inputs: Sequence[Batch], index: int
    ) -> dict[int, Batch]:
        """Move boxes and their labels. They stay on the host, so a GPU is never waited for."""
        end = index + 1
        while end < len(inputs) and isinstance(inputs[end].role, Labels):
            end += 1
        alone = inputs[index].role.labelled and end == index + 1
        if alone and self.drops_boxes:
            raise ValueError(
                "boxes may drop out here, so their labels must come too: [image, boxes, labels]"
            )
        boxes, kept, counts = moved_boxes(
            ctx.read(inputs[index]),
            self.mapping(ctx, picture, plan),
            (picture.width, picture.height),
            (plan.width, plan.height),
            drop=self.drops_boxes,
        )
        outputs = {index: boxes}
        for place in range(index + 1, end):
            rows = label_rows(ctx.read(inputs[place]), counts)[kept]
            left = np.full(len(counts), boxes.extents[0], np.int64)
            outputs[place] = unstacked(rows, left, inputs[place].role)
        return outputs


def _parties(inputs: Sequence[Batch]) -> dict[int, list[int]]:
    """Return, for each picture that gets a plan, the places of all that follows that plan."""
    leaders = [index for index, batch in enumerate(inputs) if batch.role is None]
    leaders = leaders or [i for i, batch in enumerate(inputs) if isinstance(batch.role, Mask)]
    if not leaders:
        raise ValueError("boxes move with their picture, so give a list: [image, boxes, labels]")
    starts, ends = [0, *leaders[1:]], [*leaders[1:], len(inputs)]
    return {at: list(range(*span)) for at, *span in zip(leaders, starts, ends, strict=True)}


def _follower(leader: Picture, batch: Batch, index: int) -> Picture:
    if index == leader.index:
        return leader
    picture = Picture(batch, index)
    if not same_extents((picture.height, picture.width), (leader.height, leader.width)):
        at = int(np.argmax((picture.height != leader.height) | (picture.width != leader.width)))
        raise ValueError(
            f"a mask of shape {batch.shape(at)} does not fit its image of shape "
            f"{leader.batch.shape(at)}; they must have one height and width"
        )
    return picture
