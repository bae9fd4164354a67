"""Random erasing (Zhong et al., 2017)."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any, Literal

import numpy as np

from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.geometry.window import check_constant_ranges, checked_ranges, random_window
from dalliance.kernels.batch import DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.expr import F32, F64, cast
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.layout import Frames
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import SPARES_ALL
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.stream import kernel_stream, stream_values

# The window is drawn at element 0. These elements lie in other Philox blocks.
_COIN, _NOISE = 4, 8
_RANGES = {"scale": 1, "ratio": np.inf}
_ATTEMPTS = 10


@functools.cache
def _fill_kernel(dtype: DType, lanes: int, noisy: bool) -> Kernel:
    kernel = Kernel("random_erasing")
    top, left, rows, height, width = map(kernel.scalar, ("top", "left", "rows", "height", "width"))
    plane = kernel.row // rows
    index = ((plane * height + top + kernel.row % rows) * width + left) * lanes + kernel.column
    channel = plane if lanes == 1 else kernel.column % lanes
    if noisy:
        rng = kernel_stream(kernel, index + _NOISE)
        value = rng.normal() if dtype.kind == "f" else cast(rng.bits(), dtype)
    else:
        value = kernel.buffer("fill", F64)[channel]
    kernel.buffer("target", dtype)[index] = value
    return kernel


class RandomErasing(Operator, kind="random_erasing"):
    """Overwrite a random rectangle of some pictures, in the layout HWC, CHW or HW.

    It usually follows normalising, where 0 is the mean colour. Masks and boxes pass through.

    Args:
        probability: The chance that a picture is erased.
        scale: The lowest and highest share of the picture's area.
        ratio: The lowest and highest height / width, drawn log-uniformly.
        value: What is written: a number, one for each channel, or "random". That draws each
            element from the standard normal, or for integers of up to 32 bits from any value.
    """

    probability: Arg = arg(0.5, min=0, max=1, scalar=True)
    scale: Arg = (0.02, 0.33)
    ratio: Arg = (0.3, 3.3)
    value: Arg = dataclasses.field(default=0.0, metadata={"also_takes": Literal["random"]})
    seed: int | None = None

    role_rules = SPARES_ALL
    frames = Frames.EACH

    def _checked(self, field: Any, value: Any) -> Any:
        if field.name == "value" and isinstance(value, str):
            if value != "random":
                raise ValueError(f'value must be numbers or "random", not {value!r}')
            return None
        return super()._checked(field, value)

    def validate(self) -> None:
        check_constant_ranges(self, _RANGES)

    def run(self, ctx: Context, x: Sample) -> Sample:
        picture, noisy = Picture(x), self.value is None
        if x.dtype.kind == "b" or (noisy and x.dtype.kind != "f" and x.dtype.itemsize > 4):
            raise TypeError(f"the input must not be {x.dtype}; convert it with fn.cast")
        if picture.area == 0:
            raise ValueError("a picture must not be empty")
        scale, ratio = checked_ranges(ctx, _RANGES)
        fill = None if noisy else ctx.tensor(picture.fill(ctx.arg("value"), "value"), F64)
        taken = uniform_draws(ctx, _COIN + 1)[_COIN] < ctx.arg("probability")
        ctx.report("erased", taken)
        # The range's own type decides how its inverse rounds.
        exact = n.single if ctx.arg_sample("ratio").dtype == F32 else n.to_float
        inverse = exact(1 / ratio[1]), exact(1 / ratio[0])
        window = random_window(ctx, picture.height, picture.width, scale, inverse, _ATTEMPTS)
        if not taken:
            return ctx.place(x)
        target = ctx.output(x.shape, x.dtype, x.layout)
        ctx.launch(copy_kernel(x.dtype), 1, x.size, source=x, target=target)
        kernel = _fill_kernel(x.dtype, picture.lanes, noisy)
        values = stream_values(ctx) | {
            "top": window.top,
            "left": window.left,
            "rows": window.height,
        }
        values |= {"height": picture.height, "width": picture.width, "target": target, "fill": fill}
        ctx.launch(kernel, picture.planes * window.height, window.width * picture.lanes, **values)
        return target
