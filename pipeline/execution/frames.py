"""Runs an operator on each frame of a clip, with the clip's draws and the frame's arguments.

The frames are traced one after another, so each length of clip is a variant of the step.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.execution.emitting import Emitter
from dalliance.pipeline.execution.step_context import StepContext
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames, has_frames
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.operators.role_rules import is_spared, run_with_roles
from dalliance.pipeline.operators.sample import Sample

MAX_FRAMES = 1024


def _frame(clip: Sample, number: Number) -> Sample:
    shape, layout = clip.shape[1:], clip.layout[1:]
    return clip.view(number * n.size_of(shape), shape, layout if layout.strip("*") else "")


class _FrameContext(StepContext):
    def __init__(self, emitter: Emitter, step: Step, number: int, varying: Sequence[str]):
        super().__init__(emitter, step)
        self.is_fused = False
        self.number, self._varying = number, varying
        self.siblings: Sequence[Context] = [self]
        self.shared: dict[Hashable, Any] = {}
        self.places: dict[int, Sample] = {}
        """This frame's part of each output, once the first frame has shown their shapes."""

    def for_clip(self, key: Hashable, function: Callable[[Sequence[Context]], Any]) -> Any:
        if key not in self.shared:
            self.shared[key] = function(self.siblings)
        return self.shared[key]

    def given(self, name: str) -> Sample:
        x = super().given(name)
        return _frame(x, n.minimum(self.number, x.shape[0] - 1)) if name in self._varying else x

    def output(
        self, shape: Sequence[Number], dtype: DType, layout: str = "", index: int = 0
    ) -> Sample:
        place = self.places.pop(index, None)
        if place is None or place.dtype != dtype or place.shape != tuple(shape):
            return self.empty(shape, dtype, layout)
        return place.reshape(shape, layout)

    def report(self, name: str, value: Any, shown: Callable[[Array], Any] | None = None) -> None:
        if self.number == 0:
            super().report(name, value, shown)


def run_step(emitter: Emitter, step: Step, ctx: Context, inputs: Sequence[Any]) -> list[Sample]:
    """Run a step's operator: frame by frame, if it and its operands call for that."""
    operator, whole = step.operator, step.operator.frames is Frames.WHOLE
    clips = {at: x for at, x in enumerate(inputs) if x is not None and has_frames(x)}
    if (whole and not clips) or is_spared(operator, ctx, inputs):
        return run_with_roles(operator, ctx, inputs)
    given = {name: emitter.fetch(node) for name, node in step.arguments.items()}
    varying = {name: x for name, x in given.items() if has_frames(x) and "H" not in x.layout}
    if whole:
        rank = min(x.ndim for x in clips.values())
        if names := ", ".join(name for name, x in varying.items() if x.ndim < rank):
            raise ValueError(f"{names} is the same for a whole clip, so it cannot be per_frame")
    if whole or not (varying or (clips and operator.frames is Frames.EACH)):
        return run_with_roles(operator, ctx, inputs)
    if operator.frames is Frames.PLANES and inputs[0].layout.startswith("CF"):
        return [_run_planes(emitter, step, ctx, inputs[0], varying)]
    spreads = operator.host_only or (operator.frames is Frames.SPREADS and not inputs[0].role)
    if varying and len(clips) < len(inputs) and not spreads:
        raise ValueError(
            f"{', '.join(varying)} is per_frame, so each input must be a clip, with a layout such "
            "as FHWC; boxes and single pictures cannot follow"
        )
    count = _frame_count(list(clips.values()), varying)
    contexts = [_FrameContext(emitter, step, number, list(varying)) for number in range(count)]
    for each in contexts if varying else ():
        each.siblings, each.shared = contexts, contexts[0].shared
    return _run_frames(step, ctx, contexts, inputs, {at: ctx.place(x) for at, x in clips.items()})


def _run_planes(
    emitter: Emitter, step: Step, ctx: Context, x: Sample, varying: dict[str, Sample]
) -> Sample:
    """Run a clip whose channels come first, as one clip of all the channels' frames."""
    channels, frames, *rest = x.shape
    planes = x.reshape((channels * frames, *rest), x.layout[1:])
    count = _frame_count([_frame(x, 0)], varying)
    contexts = [
        _FrameContext(emitter, step, number % count, list(varying))
        for number in range(_frame_count([planes], {}))
    ]
    (output,) = _run_frames(step, ctx, contexts, [planes], {0: ctx.place(planes)})
    return output.reshape(x.shape, x.layout)


def _frame_count(clips: Sequence[Sample], varying: dict[str, Sample]) -> int:
    counts = [n.fixed(x.shape[0]) for x in clips or varying.values()]
    count = max(counts)
    if clips and min(counts) != count:
        raise ValueError(f"the clips must have one number of frames, not {counts}")
    if not 1 <= count <= MAX_FRAMES:
        raise ValueError(f"a clip must have 1 to {MAX_FRAMES:,} frames here, not {count:,}")
    for name, x in varying.items():
        if (x.shape[0] != count) & (x.shape[0] != 1):
            raise ValueError(f"{name} has values for {x.shape[0]} frames, but there are {count}")
    return count


def _run_frames(
    step: Step,
    ctx: Context,
    contexts: Sequence[_FrameContext],
    inputs: Sequence[Any],
    clips: dict[int, Sample],
) -> list[Sample]:
    outputs: list[Sample] = []
    joined: dict[int, Sample] = {}
    for number, each in enumerate(contexts):
        frames = [_frame(clips[at], number) if at in clips else x for at, x in enumerate(inputs)]
        each.places = {at: _frame(clip, number) for at, clip in joined.items()}
        results = run_with_roles(step.operator, each, frames)
        if number == 0:
            outputs = list(results)
            for at, x in enumerate(results):
                # Boxes or a single picture in a list with a clip are the same for all frames.
                if at in clips or len(results) == 1:
                    shape, layout = (len(contexts), *x.shape), "F" + (x.layout or "*" * x.ndim)
                    outputs[at] = joined[at] = ctx.output(shape, x.dtype, layout, at).marked(x.role)
        for at, clip in joined.items():
            x, place = results[at], _frame(clip, number)
            if x.shape != place.shape:
                raise ValueError(
                    f"a clip's frames must stay of one shape, not {place.shape} and {x.shape}"
                )
            if x.address != place.address:
                ctx.launch(copy_kernel(x.dtype), 1, x.size, source=x, target=place)
    return outputs
