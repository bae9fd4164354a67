"""The base of operators that move pixels, and with them masks, keypoints, boxes and labels.

A subclass writes three methods:

    @dataclass
    class Window:  # any object with `height` and `width`, the output's size
        height: Number
        width: Number
        top: Number
        left: Number

    class Crop(Geometric[Window], kind="crop"):
        def plan(self, ctx, picture):  # read arguments, draw, validate
            return Window(...)

        def move(self, ctx, picture, plan):  # launch kernels; heed picture.is_mask
            output = picture.output(ctx, plan.height, plan.width)
            ...
            return output

        def mapping(self, ctx, picture, plan):  # called only if there are boxes or keypoints
            return [Affine(x0=-plan.left, y0=-plan.top)]

An operator whose map is not affine writes `box_maps` and `point_maps` instead of `mapping`.
Further inputs, such as a window or a matrix, are `Arg` fields named in `positional`.
"""

from __future__ import annotations

import copy
import functools
import inspect
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from dalliance.augment.geometry import mistakes
from dalliance.augment.geometry.affine import Affine
from dalliance.augment.geometry.boxes import BoxMap, follow_picture
from dalliance.augment.geometry.keypoints import PointMap, moved_keypoints
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.volumes.volume import Volume, check_follower, depth_of, picture_or_volume
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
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

__all__ = ["Affine", "BoxMap", "Geometric", "Picture", "Plan", "PointMap"]


class Plan(Protocol):
    """What an operator decided for a sample. The base needs only the output's size."""

    @property
    def height(self) -> Number: ...
    @property
    def width(self) -> Number: ...


PlanT = TypeVar("PlanT", bound=Plan)


class Geometric(Generic[PlanT], Operator):
    """Makes `op([image, mask, boxes, labels])` one step that moves them together.

    Each image of a list gets a plan of its own, from the same draws. Masks, keypoints and boxes
    follow the image before them, or else the first one, and labels the boxes before them.
    """

    role_rules = Rules(Rule.MOVED)
    frames = Frames.EACH
    takes_volumes: ClassVar[bool] = False
    """Whether `plan` and `move` also take a `Volume`. It may be a clip if `frames` is `WHOLE`."""
    history = mistakes.History()

    def plan(self, ctx: Context, picture: Picture) -> PlanT:
        """Decide from a picture's size, not its channels or type, where its pixels go."""
        raise NotImplementedError

    def move(self, ctx: Context, picture: Picture, plan: PlanT) -> Sample:
        """Launch the work on one picture, which has the size that was planned for.

        A mask must keep its type and values: nearest sampling, no normalising, and no image's
        fill colour.
        """
        raise NotImplementedError

    def mapping(self, ctx: Context, picture: Picture, plan: PlanT) -> list[Affine]:
        """Return the maps that take the input's points to the output's, one after another.

        Coordinates are continuous: a picture spans 0 to its width, and pixel 0 is centred on 0.5.
        After each map, boxes are clipped to the output.
        """
        raise NotImplementedError

    def box_maps(self, ctx: Context, picture: Picture, plan: PlanT) -> Sequence[Affine] | BoxMap:
        """Return the maps that boxes take."""
        return self.mapping(ctx, picture, plan)

    def point_maps(
        self, ctx: Context, picture: Picture, plan: PlanT
    ) -> Sequence[Affine | PointMap]:
        """Return the maps that keypoints take. A point is hidden if any puts it out of view."""
        return self.mapping(ctx, picture, plan)

    @property
    def drops_boxes(self) -> bool:
        """False if the whole input stays in view, so that boxes need not bring their labels."""
        return True

    @property
    def changes_values(self) -> bool:
        """Whether a picture's output may hold values that its input does not."""
        return False

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)]

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        nodes, operator = [group[0] for group in groups], copy.copy(self)
        operator.history = mistakes.History.of(nodes)
        step = Operator.connect(operator, identity, *nodes).step
        return [DataNode(step, index) for index in range(len(groups))]

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return inputs[index]

    def run(self, ctx: Context, *inputs: Sample) -> Sample | Sequence[Sample]:
        if len(inputs) == 1 and isinstance(inputs[0].role, Mask):
            inputs = (inputs[0].marked(self.lone_role(inputs[0].role)),)
        outputs: dict[int, Sample] = {}
        planned = []
        for leader, places in followers(inputs).items():
            picture = self._seen(inputs[leader], leader)
            planned.append((picture, plan := self.plan(ctx, picture)))
            outputs |= self._moved(ctx, picture, plan, {at: inputs[at] for at in places})
        if len(outputs) < len(inputs):
            raise ValueError("labels must come right after their boxes: [image, boxes, labels]")
        if len(planned) > 1:
            self._compare(ctx, planned)
        return [outputs[index] for index in range(len(inputs))]

    def _seen(self, x: Sample, index: int) -> Picture:
        return picture_or_volume(x, index) if self.takes_volumes else Picture(x, index)

    def _moved(
        self, ctx: Context, picture: Picture, plan: PlanT, members: dict[int, Sample]
    ) -> dict[int, Sample]:
        """Move a picture and all that follows it."""
        outputs = {}
        sizes = picture.width, picture.height, plan.width, plan.height
        if depth_of(picture) is not None:
            for x in members.values():
                if x.role is not None and type(x.role) is not Mask:
                    raise ValueError(
                        f"only masks can follow a volume, not {x.role.kind} in a plane"
                    )
        if any(isinstance(x.role, Boxes) for x in members.values()):
            maps = self.box_maps(ctx, picture, plan)
            corner_maps = functools.partial(self._corner_maps, ctx, picture, plan)
            outputs = follow_picture(
                ctx, members, maps, sizes, crops=self.drops_boxes, corner_maps=corner_maps
            )
            mistakes.check_boxes(ctx, picture, members, outputs, self.history)
        for index, x in members.items():
            x = outputs.get(index, x)
            if isinstance(x.role, Keypoints):
                mistakes.check_decoder(ctx, x, self.history.unfollowed.get((picture.index, index)))
                outputs[index] = moved_keypoints(ctx, x, self.point_maps(ctx, picture, plan), sizes)
            elif not isinstance(x.role, Boxes | Labels):
                if isinstance(x.role, Instances) and x.shape[0] == 0:
                    outputs[index] = Picture(x, index).output(ctx, plan.height, plan.width)
                else:
                    outputs[index] = self.move(ctx, _follower(picture, self._seen(x, index)), plan)
        return outputs

    def _corner_maps(self, ctx: Context, picture: Picture, plan: PlanT) -> list[Any]:
        maps = self.point_maps(ctx, picture, plan)
        return [each.apply if isinstance(each, PointMap) else each for each in maps]

    def _compare(self, ctx: Context, planned: list[tuple[Picture, PlanT]]) -> None:
        """Warn where the pictures of one list seem not to be meant as they are treated."""
        pictures = [picture for picture, _ in planned]
        if self.changes_values:
            mistakes.check_unmarked_masks(ctx, pictures, self.history)
        first = pictures[0]
        for picture, plan in planned[1:] if self.drops_boxes else ():
            is_flat = depth_of(first) is None and depth_of(picture) is None
            if is_flat and (picture.height != first.height) | (picture.width != first.width):
                views = [self.view(ctx, *each) for each in (planned[0], (picture, plan))]
                mistakes.check_regions(ctx, *views)

    def view(self, ctx: Context, picture: Picture, plan: PlanT) -> mistakes.View:
        """Return the part of a picture that the output shows."""
        xx, xy, x0, yx, yy, y0 = self.backwards(ctx, picture, plan)
        right, bottom = xx * plan.width + xy * plan.height, yx * plan.width + yy * plan.height
        return [(x0, x0 + right, picture.width), (y0, y0 + bottom, picture.height)]

    def backwards(self, ctx: Context, picture: Picture, plan: PlanT) -> Affine:
        """Return the map from the output's points to the input's, or to the last step's input."""
        return self.mapping(ctx, picture, plan)[-1].inverted("to compare pictures")

    def lone_role(self, role: Mask) -> Mask:
        """With no image in the call, a fill other than the default 0 can only mean the mask."""
        fill: Any = getattr(self, "fill_value", getattr(self, "fill_values", None))
        if isinstance(fill, DataNode) or np.size(fill) != 1:
            raise ValueError("a mask's fill value must be one constant")
        value = np.ravel(fill)[0]
        return type(role)(float(value)) if value else role


def followers(inputs: Sequence[Sample]) -> dict[int, list[int]]:
    """Return, for each picture that gets a plan, the places of all that follows that plan."""
    leaders = [index for index, x in enumerate(inputs) if x.role is None]
    leaders = leaders or [i for i, x in enumerate(inputs) if type(x.role) is Mask]
    leaders = leaders or [i for i, x in enumerate(inputs) if type(x.role) is Instances][:1]
    if not leaders:
        if isinstance(inputs[0].role, Keypoints):
            raise ValueError("keypoints move with their picture, so give a list: [image, points]")
        raise ValueError("boxes move with their picture, so give a list: [image, boxes, labels]")
    starts, ends = [0, *leaders[1:]], [*leaders[1:], len(inputs)]
    return {at: list(range(*span)) for at, *span in zip(leaders, starts, ends, strict=True)}


def _follower(leader: Picture, picture: Picture) -> Picture:
    x = picture.sample
    if x is leader.sample and picture.index == leader.index:
        return leader
    if isinstance(leader, Volume) or isinstance(picture, Volume):
        check_follower(leader, picture)
    if (picture.height != leader.height) | (picture.width != leader.width):
        raise ValueError(
            f"a mask of shape {x.shape} does not fit its image of shape "
            f"{leader.sample.shape}; they must have one height and width"
        )
    return picture
