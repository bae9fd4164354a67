"""`fn.slice`: a window of a tensor, or of a picture with its masks and boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dalliance.augment.geometry.base import Affine, Geometric, Picture
from dalliance.augment.geometry.mistakes import View, check_regions
from dalliance.augment.tensors.axes import (
    at_most_one,
    named,
    numbered,
    vector_argument,
)
from dalliance.augment.tensors.borders import OutOfBounds, copy_with_border, main_name
from dalliance.augment.tensors.strided import gathered, strides
from dalliance.kernels.convert import converted
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames, implied_layout
from dalliance.pipeline.operators.roles import Mask
from dalliance.pipeline.operators.sample import Sample

_FARTHEST = 2**30 - 1  # twice a coordinate must fit in 32 bits


@dataclass
class _Window:
    starts: list[Number]
    shape: list[Number]
    overhangs: bool
    """Whether it passes an edge."""
    layout: str

    @property
    def height(self) -> Number:
        return self.shape[self.layout.index("H")]

    @property
    def width(self) -> Number:
        return self.shape[self.layout.index("W")]


def _view(x: Sample, window: _Window) -> View:
    """Return a window's place along the height and width, if the sample is a picture."""
    layout = implied_layout(x)
    axes = [layout.index(name) for name in "HW"] if "H" in layout and "W" in layout else []
    return [(window.starts[a], window.starts[a] + window.shape[a], x.shape[a]) for a in axes]


class Slice(Geometric[_Window], kind="slice"):
    """Cut a window out of a tensor of any shape, or out of `[image, mask, boxes, labels]`.

    Give its start and either its end or its shape, in elements or as fractions of the input. Each
    is one number for each sliced axis, by default **x then y**, or one number for all of them.
    Both edges are rounded to the nearest element. `x[a:b]` is shorter for plain cases.

    Args:
        anchor: The start, as the second input: fractions if it is float, else elements.
        size: The shape, as the third input, read in the same way.
        start: The first element. By default 0.
        rel_start: The start as a fraction of the input's extent.
        end: The element after the last. By default the input's end.
        rel_end: The end as a fraction.
        shape: The number of elements.
        rel_shape: The shape as a fraction.
        axes: The axes to slice, by number. By default (1, 0) if the input has no layout. An empty
            list means all axes.
        axis_names: The axes to slice, by name. By default "WH".
        normalized_anchor: If False, a float `anchor` counts elements too.
        normalized_shape: The same for `size`.
        out_of_bounds_policy: What lies past an edge. "error" refuses such a window, and
            "trim_to_shape" shortens it. "pad" (or "constant") gives `fill_values`, "clamp" (or
            "edge") repeats the edge, "reflect" (or "reflect_1001") mirrors with the edge repeated,
            "reflect_101" mirrors without, and "wrap" tiles. Boxes are never repeated.
        fill_values: One value, or one for each channel. A mask uses its own fill value.
        dtype: The output's type. A mask keeps its own.
    """

    anchor: Arg = None
    size: Arg = arg(None, min=0)
    start: Arg = arg(None, integer=True)
    rel_start: Arg = None
    end: Arg = arg(None, integer=True)
    rel_end: Arg = None
    shape: Arg = arg(None, min=0, integer=True)
    rel_shape: Arg = arg(None, min=0)
    axes: Arg = arg(None, integer=True)
    axis_names: str | None = None
    normalized_anchor: bool = True
    normalized_shape: bool = True
    out_of_bounds_policy: OutOfBounds = "error"
    fill_values: tuple[float, ...] = (0.0,)
    dtype: DTypeArg = None

    positional = ("anchor", "size")
    frames = Frames.WHOLE
    takes_volumes = True

    def validate(self) -> None:
        at_most_one(self, "anchor", "start", "rel_start")
        at_most_one(self, "size", "end", "rel_end", "shape", "rel_shape")
        at_most_one(self, "axes", "axis_names")
        if all(getattr(self, name) is None for name in self.per_sample() if name != "axes"):
            raise ValueError("give the window: start or rel_start, and an end or a shape")
        if not self.fill_values:
            raise ValueError("fill_values must not be empty")

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        x = inputs[index]  # alone, it is sliced as a tensor, which may leave no boxes
        return x if len(inputs) > 1 or x.role.fits(output) else None

    def run(self, ctx: Context, *inputs: Sample) -> Sample | Sequence[Sample]:
        if len(inputs) > 1 and any(each.role is not None for each in inputs):
            return super().run(ctx, *inputs)
        windows = [self._window(ctx, x, x.layout) for x in inputs]
        for x, window in zip(inputs[1:], windows[1:], strict=True):
            if (first := _view(inputs[0], windows[0])) and (other := _view(x, window)):
                check_regions(ctx, first, other)
        return [self._cut(ctx, x, windows[index], index) for index, x in enumerate(inputs)]

    def plan(self, ctx: Context, picture: Picture) -> _Window:
        return self._window(ctx, picture.sample, picture.layout)

    def move(self, ctx: Context, picture: Picture, plan: _Window) -> Sample:
        if picture.is_mask:  # it has channels of its own
            starts, extents = [0] * picture.sample.ndim, list(picture.sample.shape)
            for name in (name for name in picture.layout if name != "C" and name in plan.layout):
                own, other = picture.layout.index(name), plan.layout.index(name)
                starts[own], extents[own] = plan.starts[other], plan.shape[other]
            plan = _Window(starts, extents, plan.overhangs, picture.layout)
        return self._cut(ctx, picture.sample, plan, picture.index)

    def mapping(self, ctx: Context, picture: Picture, plan: _Window) -> list[Affine]:
        left, top = (plan.starts[plan.layout.index(name)] for name in "WH")
        return [Affine(x0=-left, y0=-top)]

    def details(self) -> Any:
        """Floats are fractions here, and integers are not."""
        constants = (each for each in (self.anchor, self.size) if isinstance(each, np.ndarray))
        return [each.dtype.kind == "f" for each in constants]

    def _axes(self, ctx: Context, x: Sample, layout: str) -> list[int]:
        given = vector_argument(ctx, "axes")
        if given is None and (self.axis_names is not None or layout):
            given = named("WH" if self.axis_names is None else self.axis_names, layout)
        elif given is None:
            if x.ndim < 2:
                raise ValueError("the input has fewer than two axes, so give axes=[0]")
            given = [1, 0]
        return numbered([n.fixed(n.to_int(axis)) for axis in given] or range(x.ndim), x.ndim)

    def _edge(self, ctx: Context, place: int, count: int, *names: str) -> tuple[Number, bool]:
        """Return one axis's value of the argument given among `names`, and if it is a fraction."""
        for name in names:
            values = vector_argument(ctx, name)
            if values is None:
                continue
            if len(values) not in (1, count):
                raise ValueError(
                    f"{name} has {len(values)} values, but {count} axes are sliced; "
                    "choose the axes with axes or axis_names"
                )
            value = values[place % len(values)]
            normalized = {"anchor": self.normalized_anchor, "size": self.normalized_shape}
            if name.startswith("rel_") or (n.is_float(value) and normalized.get(name)):
                return n.single(value), True  # ties fall as in DALI
            return n.to_float(value), False
        return None, False

    def _edges(self, ctx: Context, place: int, count: int, size: Number) -> tuple[Number, Number]:
        """Return the window's ends on one of the `count` sliced axes, as whole floats."""

        def part(fraction: Number) -> Number:
            # DALI multiplies named fractions in float32, which decides how half a pixel rounds.
            is_named = self.anchor is None and self.size is None
            return n.single(fraction * size) if is_named else fraction * size

        start, relative = self._edge(ctx, place, count, "anchor", "start", "rel_start")
        low = 0.0 if start is None else part(start) if relative else start
        end, end_relative = self._edge(ctx, place, count, "end", "rel_end")
        span, span_relative = self._edge(ctx, place, count, "size", "shape", "rel_shape")
        if span is None:
            high = size if end is None else part(end) if end_relative else end
        elif relative and span_relative:
            high = (start + span) * size
        else:
            high = low + (part(span) if span_relative else span)
        return n.rounded(low), n.rounded(high)

    def _window(self, ctx: Context, x: Sample, layout: str) -> _Window:
        axes, policy = self._axes(ctx, x, layout), self.out_of_bounds_policy
        starts, shape, overhangs = [0] * x.ndim, list(x.shape), False
        for place, axis in enumerate(axes):
            size, fault = x.shape[axis], None
            low, high = self._edges(ctx, place, len(axes), size)
            outside = (low < 0) | (high > size)
            if high < low:
                fault = "is backwards"
            elif policy == "trim_to_shape":
                low, high, outside = n.clamp(low, 0, size), n.clamp(high, 0, size), False
            elif policy == "error" and outside:
                fault = "passes an edge; see out_of_bounds_policy"
            elif policy != "error" and n.maximum(n.maximum(-low, high), size) > _FARTHEST:
                fault = f"passes the limit of {_FARTHEST:,}"
            if fault:
                raise ValueError(
                    f"the window from {low:.0f} to {high:.0f} on axis {axis} of a sample of shape "
                    f"{x.shape} {fault}"
                )
            starts[axis], shape[axis] = n.to_int(low), n.to_int(high - low)
            overhangs = overhangs | outside
        return _Window(starts, shape, policy != "error" and bool(overhangs), layout)

    def _cut(self, ctx: Context, x: Sample, window: _Window, index: int) -> Sample:
        is_mask = isinstance(x.role, Mask)
        dtype = x.dtype if self.dtype is None or is_mask else self.dtype
        fill = (0.0,) if is_mask else self.fill_values
        if is_mask and window.overhangs:
            role = x.role if ctx.in_list else self.lone_role(x.role)
            fill = (role.fill_for(dtype),)
        if len(fill) > 1 and (
            (x.layout and "C" not in x.layout) or window.shape[x.layout.find("C")] != len(fill)
        ):
            raise ValueError(
                f"fill_values must be one value, or one for each channel, not {len(fill)}"
            )
        if not window.overhangs:
            gaps = strides(x.shape)
            start = sum(first * gap for first, gap in zip(window.starts, gaps, strict=True))
            return gathered(ctx, x, start, window.shape, gaps, x.layout, dtype, index)
        output = ctx.output(window.shape, dtype, x.layout, index)
        policy = main_name(self.out_of_bounds_policy)
        copy_with_border(ctx, x, output, window.starts, policy, converted(np.array(fill), dtype))
        return output
