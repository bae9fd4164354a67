"""Operators that mark, pick and reorder the frames of a clip."""

from dalliance.augment.volumes.resampling import pick
from dalliance.kernels.batch import MAX_SAMPLE_SIZE
from dalliance.kernels.expr import I32
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, Limits, arg
from dalliance.pipeline.operators.bounds import any_breaks
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_KEEPS_MASKS = Rules(Rule.DROPPED, mask=Rule.SELECTED)


def _require_clip(x: Sample, any_layout: bool = False) -> None:
    if x.ndim == 0:
        raise ValueError("the input must have an axis of frames, but it is one number")
    if x.layout and x.layout[0] != "F" and not any_layout:
        raise ValueError(f"the input's layout must begin with F, or be empty, not {x.layout}")


class PerFrame(Operator, kind="per_frame"):
    """Mark the first axis as frames, so that as an argument it gives each frame its own value.

    Nothing is copied. The layout becomes "F", with a "*" for each further axis that has no name.

    Args:
        replace: Rename the first axis if it has another name, which is otherwise an error.
    """

    replace: bool = False

    def run(self, ctx: Context, x: Sample) -> Sample:
        _require_clip(x, self.replace)
        return x.reshape(x.shape, "F" + (x.layout or "*" * x.ndim)[1:])


class ElementExtract(Operator, kind="element_extract"):
    """Give single frames of a clip, as one output each. Nothing is copied.

    Args:
        element_map: The frames' numbers, counted from 0.
    """

    element_map: tuple[int, ...] = arg(min=0)

    role_rules = _KEEPS_MASKS

    def validate(self) -> None:
        if not self.element_map:
            raise ValueError("element_map must name at least one frame")

    @property
    def output_count(self) -> int:
        return len(self.element_map)

    def run(self, ctx: Context, x: Sample) -> list[Sample]:
        _require_clip(x)
        if (last := max(self.element_map)) >= x.shape[0]:
            raise ValueError(f"element_map holds {last}, but the clip has {x.shape[0]} frames")
        shape = x.shape[1:]
        return [x.view(at * n.size_of(shape), shape, x.layout[1:]) for at in self.element_map]


class SequenceRearrange(Operator, kind="sequence_rearrange"):
    """Reorder, repeat or drop the frames of a clip.

    Args:
        new_order: For each frame of the output, the input's frame, counted from 0.
    """

    new_order: Arg = arg(min=0, max=MAX_SAMPLE_SIZE, integer=True)

    role_rules = _KEEPS_MASKS

    def run(self, ctx: Context, x: Sample) -> Sample:
        _require_clip(x)
        order = ctx.converted(ctx.arg_sample("new_order"), I32)
        if order.ndim > 1 or order.size == 0:
            raise ValueError(
                f"new_order must list one or more frames, not be of shape {order.shape}"
            )
        if any_breaks(ctx, Limits(max=x.shape[0] - 1), order):
            last = ctx.peek(order).max()
            raise ValueError(f"new_order holds {last}, but the clip has {x.shape[0]} frames")
        output = ctx.output((order.size, *x.shape[1:]), x.dtype, x.layout)
        pick(ctx, x, {0: order}, output)
        return output
