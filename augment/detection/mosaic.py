"""The mosaic of YOLOv4 (Bochkovskiy et al., 2020), in the form that YOLOv5 and later give it."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from dataclasses import replace

from dalliance.augment.detection.objects import (
    OnLists,
    is_rows,
    joined_rows,
    only_picture,
    require_alike,
    row_model,
    with_free_count,
    with_partners,
)
from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.affine import Affine
from dalliance.augment.geometry.boxes import follow_picture
from dalliance.augment.geometry.framing import Planes, check_constant_size, put_in_frame, whole_pair
from dalliance.augment.geometry.keypoints import moved_keypoints
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import MAX_SAMPLE_SIZE
from dalliance.kernels.expr import I32
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Boxes, Instances, Keypoints
from dalliance.pipeline.operators.sample import Sample

_QUADRANTS = 4  # top left, top right, bottom left, bottom right


def _corner(ctx: Context, quadrant: int, height: Number, width: Number) -> tuple[Number, Number]:
    """Return the (top, left) of a picture that touches the centre."""
    y, x = whole_pair(ctx, "_center")
    return (y if quadrant & 2 else y - height), (x if quadrant & 1 else x - width)


def _frame(ctx: Context, quadrant: int) -> Region:
    (y, x), (height, width) = whole_pair(ctx, "_center"), whole_pair(ctx)
    top, rows = (y, height - y) if quadrant & 2 else (0, y)
    left, columns = (x, width - x) if quadrant & 1 else (0, x)
    return Region(top, left, rows, columns)


class _Center(Operator, kind="center"):
    size: Arg = arg(min=1, max=MAX_SAMPLE_SIZE, integer=True)
    low: float
    high: float
    seed: int | None = None

    host_only = True

    def run(self, ctx: Context) -> Sample:
        shares = (self.low + (self.high - self.low) * draw for draw in uniform_draws(ctx, 2))
        pairs = zip(shares, whole_pair(ctx), strict=True)
        return ctx.tensor([n.to_int(share * side) for share, side in pairs], I32)


class _Tile(OnLists, kind="tile"):
    """Moves one sample's boxes and keypoints to the canvas, and passes its pixels on.

    It is a step of its own so that the four samples' guards do not multiply into variants.
    """

    size: Arg
    _center: Arg
    quadrant: int

    def run(self, ctx: Context, *inputs: Sample) -> Sequence[Sample]:
        picture, (height, width) = only_picture(inputs), whole_pair(ctx)
        top, left = _corner(ctx, self.quadrant, picture.height, picture.width)
        members = {
            at: x.marked(replace(x.role, clip=True)) if isinstance(x.role, Boxes) else x
            for at, x in enumerate(inputs)
        }
        # What overhangs its own picture must not reach into a neighbour, so it is cut first.
        own = picture.width, picture.height
        for shift, size in (Affine(), own), (Affine(x0=left, y0=top), (width, height)):
            if any(isinstance(x.role, Boxes) for x in inputs):
                members |= follow_picture(ctx, members, [shift], (*own, *size), crops=True)
        for at, x in members.items():
            if isinstance(x.role, Keypoints):
                if x.role.flip_pairs and not x.role.per_box and x.size != 0:
                    raise ValueError(
                        "keypoints with flip_pairs must have the shape (objects, points, 2+), "
                        "since the four samples' objects are joined"
                    )
                members[at] = moved_keypoints(ctx, x, [shift], (*own, *size))
        return [with_free_count(ctx, x, picture) for x in members.values()]


class Mosaic(OnLists, kind="mosaic"):
    """Put four samples on one canvas, with their corners meeting at a random point, as YOLO does.

    `fn.mosaic(a, b, c, d, size=1280)` takes four lists such as `[image, boxes, labels]`, for the
    top left, top right, bottom left and bottom right, and returns one. In a pipeline,
    `fn.mosaic(a, size=1280)` takes the other three from the batch.

    Pictures keep their scale and are cut at the canvas's edges. Boxes, labels, keypoints and
    instance masks are joined in the samples' order. Boxes are always clipped here, and one that
    has no area left drops out with all that belongs to it.

    Args:
        size: The canvas's (height, width), or one number for both. YOLO resizes the pictures'
            longer side to its training size first, and takes twice that.
        center_range: The lowest and highest share of the height and the width at which the
            corners meet.
        fill_value: The value where no picture lies, or one for each channel.
    """

    size: Arg = arg(min=1, max=MAX_SAMPLE_SIZE, integer=True)
    center_range: tuple[float, float] = arg((0.25, 0.75), min=0, max=1)
    fill_value: Arg = arg(114.0, finite=False)
    seed: int | None = None
    _center: Arg = None

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("samples", inspect.Parameter.VAR_POSITIONAL)]

    def validate(self) -> None:
        check_constant_size(self.size)
        if self.center_range[0] > self.center_range[1]:
            raise ValueError(f"center_range must be (low, high), not {self.center_range}")

    def connect_lists(self, identity: Identity, lists: list[list[DataNode]]) -> list[DataNode]:
        if len(lists) not in (1, _QUADRANTS):
            raise TypeError(
                f"give four samples, or one to take the others from its batch, not {len(lists)}; "
                "a sample is a list such as [image, boxes, labels]"
            )
        lists = with_partners(lists[0], _QUADRANTS - 1) if len(lists) == 1 else lists
        placed, (low, high) = copy.copy(self), self.center_range
        placed._center = _Center(size=self.size, low=low, high=high)()
        tiles = [
            _Tile(size=self.size, _center=placed._center, quadrant=quadrant)(sample)
            for quadrant, sample in enumerate(lists)
        ]
        return OnLists.connect_lists(placed, identity, tiles)

    def run(self, ctx: Context, *inputs: Sample) -> Sequence[Sample]:
        outputs, count = [], len(inputs) // _QUADRANTS
        for place in range(count):
            parts = inputs[place::count]
            require_alike(place, parts)
            if is_rows(parts[0]):
                outputs.append(joined_rows(ctx, place, parts))
            elif isinstance(parts[0].role, Instances):
                outputs.append(self._stack(ctx, place, parts))
            else:
                outputs.append(self._canvas(ctx, place, parts))
        return outputs

    def _canvas(self, ctx: Context, place: int, parts: Sequence[Sample]) -> Sample:
        first, (height, width) = Picture(parts[0], place), whole_pair(ctx)
        fill, output = first.fill(ctx.arg("fill_value")), first.output(ctx, height, width)
        for quadrant, source in enumerate(map(Planes.of, parts) if first.channels else ()):
            target = source._replace(sample=output, height=height, width=width)
            corner = _corner(ctx, quadrant, source.height, source.width)
            put_in_frame(ctx, source, target, _frame(ctx, quadrant), corner, fill)
        return output

    def _stack(self, ctx: Context, place: int, parts: Sequence[Sample]) -> Sample:
        model, size, start = row_model(place, parts, axes=1), whole_pair(ctx), 0
        output = ctx.output((sum(x.shape[0] for x in parts), *size), model.dtype, "CHW", place)
        fill = [model.role.fill_for(model.dtype)]
        for quadrant, source in enumerate(map(Planes.of, parts)):
            if source.sample.dtype == model.dtype:  # any other is empty
                own = output.view(start, (source.planes, *size))
                corner = _corner(ctx, quadrant, source.height, source.width)
                target = Planes(own, source.planes, *size, 1)
                put_in_frame(ctx, source, target, Region(0, 0, *size), corner, fill)
                start = start + own.size
        return output
