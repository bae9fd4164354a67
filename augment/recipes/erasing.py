"""Random erasing (Zhong et al., 2017)."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from dalliance.augment.color.base import area, planes_and_lanes
from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.geometry.window import check_constant_ranges, checked_ranges, random_window
from dalliance.augment.recipes.rectangle import launch_over, rectangle_element
from dalliance.kernels.batch import Batch, DType, smallest
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.expr import F64, cast
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.rng.stream import kernel_stream, stream_values

# The window is drawn at element 0. These elements lie in other Philox blocks.
_COIN, _NOISE = 4, 8
_RANGES = {"scale": 1, "ratio": np.inf}
_ATTEMPTS = 10


@functools.cache
def _fill_kernel(dtype: DType, lanes: int, noisy: bool) -> Kernel:
    kernel = Kernel("random_erasing")
    index, channel = rectangle_element(kernel, lanes)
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
    value: Arg = 0.0
    seed: int | None = None

    by_channels = True

    def _checked(self, field: Any, value: Any) -> Any:
        if field.name == "value" and isinstance(value, str):
            if value != "random":
                raise ValueError(f'value must be numbers or "random", not {value!r}')
            return None
        return super()._checked(field, value)

    def validate(self) -> None:
        check_constant_ranges(self, _RANGES)

    def run(self, ctx: Context, x: Batch) -> Batch:
        if x.role is not None:
            return x
        picture, noisy = Picture(x), self.value is None
        if x.dtype.kind == "b" or (noisy and x.dtype.kind != "f" and x.dtype.itemsize > 4):
            raise TypeError(f"the input must not be {x.dtype}; convert it with fn.cast")
        if smallest(area(picture)) == 0:
            raise ValueError("a picture must not be empty")
        scale, ratio = checked_ranges(ctx, _RANGES)
        fill = None if noisy else ctx.constant(picture.fill(ctx.arg("value"), "value"))
        taken = uniform_draws(ctx, _COIN + 1)[_COIN] < ctx.arg("probability")
        ctx.report("erased", taken)
        top, left, rows, columns = random_window(
            ctx, picture.height, picture.width, scale, 1 / ratio[:, ::-1], _ATTEMPTS
        )
        # The other pictures are passed on where they lie.
        target = ctx.empty(x.extents, x.dtype, x.layout)
        ctx.launch(copy_kernel(x.dtype), taken * 1, x.sizes, source=x, target=target)
        kernel = _fill_kernel(x.dtype, planes_and_lanes(picture)[1], noisy)
        window = top, left, rows * taken, columns
        launch_over(ctx, kernel, picture, window, target=target, fill=fill, **stream_values(ctx))
        x = ctx.place(x)
        addresses = np.where(taken, target.addresses, x.addresses)
        return replace(target, addresses=addresses, owners=target.owners + x.owners)
