"""`fn.slice`: a window of a tensor, or of a picture with its masks and boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dalliance.augment.geometry.base import Geometric, Picture, axis_map
from dalliance.augment.tensors.axes import (
    at_most_one,
    first_failure,
    kept_role,
    named,
    numbered,
    vector_argument,
)
from dalliance.augment.tensors.borders import copy_with_border
from dalliance.augment.tensors.constants import converted
from dalliance.augment.tensors.strided import gathered, strides
from dalliance.kernels.batch import Array, Batch, Extent, as_extent
from dalliance.pipeline.operators.arguments import Arg, DTypeArg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.roles import Mask

_SYNONYMS = {"constant": "pad", "edge": "clamp", "reflect_1001": "reflect"}
_FARTHEST = 2**30 - 1  # twice a coordinate must fit in 32 bits


@dataclass
class _Window:
    starts: list[Extent]
    extents: list[Extent]
    overhangs: bool
    """Whether any sample's window passes an edge."""
    layout: str

    @property
    def height(self) -> Extent:
        return self.extents[self.layout.index("H")]

    @property
    def width(self) -> Extent:
        return self.extents[self.layout.index("W")]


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
    out_of_bounds_policy: Literal[
        "error", "trim_to_shape", "pad", "constant", "clamp", "edge",
        "reflect", "reflect_1001", "reflect_101", "wrap",
    ] = "error"  # fmt: skip
    fill_values: tuple[float, ...] = (0.0,)
    dtype: DTypeArg = None

    positional = ("anchor", "size")
    by_channels = False

    def validate(self) -> None:
        at_most_one(self, "anchor", "start", "rel_start")
        at_most_one(self, "size", "end", "rel_end", "shape", "rel_shape")
        at_most_one(self, "axes", "axis_names")
        if all(getattr(self, name) is None for name in self.per_sample() if name != "axes"):
            raise ValueError("give the window: start or rel_start, and an end or a shape")
        if not self.fill_values:
            raise ValueError("fill_values must not be empty")

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        vars(self)["by_channels"] = True
        return super().connect_group(identity, groups)

    def run(self, ctx: Context, *inputs: Batch) -> Batch | Sequence[Batch]:
        if len(inputs) > 1 and any(each.role is not None for each in inputs):
            return super().run(ctx, *inputs)
        return [
            self._cut(ctx, x, self._window(ctx, x, x.layout), index)
            for index, x in enumerate(inputs)
        ]

    def plan(self, ctx: Context, picture: Picture) -> _Window:
        return self._window(ctx, picture.batch, picture.layout)

    def move(self, ctx: Context, picture: Picture, plan: _Window) -> Batch:
        if picture.is_mask:  # it has channels of its own
            starts, extents = [0] * picture.batch.ndim, list(picture.batch.extents)
            for name in "HW":
                own, other = picture.layout.index(name), plan.layout.index(name)
                starts[own], extents[own] = plan.starts[other], plan.extents[other]
            plan = _Window(starts, extents, plan.overhangs, picture.layout)
        return self._cut(ctx, picture.batch, plan, picture.index)

    def mapping(self, ctx: Context, picture: Picture, plan: _Window) -> Array:
        return axis_map(1, 1, *(-plan.starts[plan.layout.index(name)] for name in "WH"))

    def _axes(self, ctx: Context, x: Batch, layout: str) -> Array:
        """Return a row for each sliced axis, with one column or one for each sample."""
        given: Array | None = vector_argument(ctx, "axes")
        if given is None and (self.axis_names is not None or layout):
            names = "WH" if self.axis_names is None else self.axis_names
            given = np.array(named(names, layout))[:, None]
        elif given is None:
            if x.ndim < 2:
                raise ValueError("the input has fewer than two axes, so give axes=[0]")
            given = np.array([[1], [0]])
        if len(given) == 0:
            return np.arange(x.ndim)[:, None]
        given = given.astype(np.int64)
        for column in given.T if given.shape[1] == 1 else np.unique(given, axis=1).T:
            numbered(column.tolist(), x.ndim)
        return given % x.ndim

    def _edge(self, ctx: Context, count: int, *names: str) -> tuple[Any, bool]:
        """Return the values of the one argument given among `names`, and if they are fractions."""
        for name in names:
            values = vector_argument(ctx, name)
            if values is None:
                continue
            if len(values) not in (1, count):
                raise ValueError(
                    f"{name} has {len(values)} values, but {count} axes are sliced; "
                    "choose the axes with axes or axis_names"
                )
            normalized = {"anchor": self.normalized_anchor, "size": self.normalized_shape}
            if name.startswith("rel_") or (values.dtype.kind == "f" and normalized.get(name)):
                return values.astype(np.float32).astype(np.float64), True  # ties fall as in DALI
            return values.astype(np.float64), False
        return None, False

    def _edges(self, ctx: Context, sizes: Array) -> tuple[Array, Array]:
        def part(fraction: Array) -> Array:
            # DALI multiplies named fractions in float32, which decides how half a pixel rounds.
            named = self.anchor is None and self.size is None
            return (fraction * sizes).astype(np.float32 if named else float).astype(float)

        start, relative = self._edge(ctx, len(sizes), "anchor", "start", "rel_start")
        low = np.zeros((1, 1)) if start is None else part(start) if relative else start
        end, end_relative = self._edge(ctx, len(sizes), "end", "rel_end")
        span, span_relative = self._edge(ctx, len(sizes), "size", "shape", "rel_shape")
        if span is None:
            high = sizes if end is None else part(end) if end_relative else end
        elif relative and span_relative:
            high = (start + span) * sizes
        else:
            high = low + (part(span) if span_relative else span)
        edges = np.empty((2, *sizes.shape))
        edges[0], edges[1] = low, high
        low, high = np.trunc(edges + np.copysign(0.5, edges))
        return low, high

    def _window(self, ctx: Context, x: Batch, layout: str) -> _Window:
        place = self._axes(ctx, x, layout), np.arange(ctx.count)
        extents = x.shapes.T
        sizes = extents[place]
        low, high = self._edges(ctx, sizes)
        outside = (low < 0) | (high > sizes)
        policy, refused = self.out_of_bounds_policy, high < low
        if policy == "error":
            refused |= outside
        elif policy != "trim_to_shape":
            refused |= np.maximum(np.maximum(-low, high), sizes) > _FARTHEST
        if (at := first_failure(refused.any(axis=0))) is not None:
            row = int(refused[:, at].argmax())
            start, end = low[row, at], high[row, at]
            reason = "passes an edge; see out_of_bounds_policy"
            if end < start or policy != "error":
                reason = "is backwards" if end < start else f"passes the limit of {_FARTHEST:,}"
            raise ValueError(
                f"the window from {start:.0f} to {end:.0f} on axis "
                f"{np.broadcast_to(place[0], sizes.shape)[row, at]} of a sample of shape "
                f"{x.shape(at)} {reason}"
            )
        if policy == "trim_to_shape":
            low, high = low.clip(0, sizes), high.clip(0, sizes)
        starts = np.zeros_like(extents)
        starts[place], extents[place] = low, high - low
        overhangs = policy != "trim_to_shape" and bool(outside.any())
        return _Window([*map(as_extent, starts)], [*map(as_extent, extents)], overhangs, layout)

    def _cut(self, ctx: Context, x: Batch, window: _Window, index: int) -> Batch:
        is_mask = isinstance(x.role, Mask)
        dtype = x.dtype if self.dtype is None or is_mask else self.dtype
        fill = (0.0,) if is_mask else self.fill_values
        if is_mask and window.overhangs:
            role = x.role if ctx.step.identity.listed else self.lone_role(x.role)
            fill = tuple(role.fill_for(dtype)[0])
        if len(fill) > 1 and (
            (x.layout and "C" not in x.layout)
            or np.any(window.extents[x.layout.find("C")] != len(fill))
        ):
            raise ValueError(
                f"fill_values must be one value, or one for each channel, not {len(fill)}"
            )
        if not window.overhangs:
            gaps = strides(x.extents)
            start = sum(first * gap for first, gap in zip(window.starts, gaps, strict=True))
            return gathered(ctx, x, start, window.extents, gaps, x.layout, dtype, index)
        output = ctx.output(window.extents, dtype, x.layout, index)
        output.role = kept_role(x, output.extents)
        policy = _SYNONYMS.get(self.out_of_bounds_policy, self.out_of_bounds_policy)
        copy_with_border(ctx, x, output, window.starts, policy, converted(np.array(fill), dtype))
        return output
