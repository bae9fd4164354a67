"""`color_jitter`: Pillow's brightness, contrast and saturation and a true hue, in random order."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from dalliance.augment.color.base import Filter, blend, grey, require_pixels
from dalliance.augment.color.hsv import from_hexagon, to_hexagon
from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import F32, F64, I32, Expr, cast, const, loop, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_NAMES = ("brightness", "contrast", "saturation", "hue")
_BRIGHTNESS, _CONTRAST, _SATURATION, _HUE = range(4)
_ORDERS = np.array(list(itertools.permutations(range(4))))
_PACKED = _ORDERS @ 4 ** np.arange(4)
_CONTRAST_PLACES = (_ORDERS == _CONTRAST).argmax(axis=1)
_SPELLED = np.array(["".join(_NAMES[stage][0] for stage in order) for order in _ORDERS])


def _turned(pixel: Sequence[Expr], turns: Expr) -> list[Expr]:
    """Add to the hue of the HSV hexagon, keeping the largest and the smallest channel's levels."""
    hue, chroma, top = to_hexagon(pixel)
    return from_hexagon(hue + 6 * turns, chroma, top)


@functools.cache
def _stages_kernel(dtype: DType, channels: int) -> Kernel:
    """Apply `count` stages, whose numbers are the digits of `order` in base 4."""
    kernel = Kernel("color_jitter")
    order, count = kernel.scalar("order"), kernel.scalar("count")
    brightness, contrast, saturation, hue = (kernel.scalar(name, F32) for name in _NAMES)
    mean = cast(kernel.buffer("mean", F64)[0], F32)

    def step(number: Expr, pixel: list[Expr]) -> list[Expr]:
        stage = order >> 2 * number & 3
        factor = where(stage == _BRIGHTNESS, brightness, 1.0)
        factor = where(
            stage == _CONTRAST, contrast, where(stage == _SATURATION, saturation, factor)
        )
        base = where(stage == _SATURATION, grey(pixel), where(stage == _CONTRAST, mean, 0.0))
        pixel = [blend(base, value, factor, dtype) for value in pixel]
        if channels == 1:
            return pixel
        # A loop of one step or none is a branch that all of a sample's pixels take together.
        turns = cast((stage == _HUE) & (hue != 0), I32)
        return loop(turns, pixel, lambda _, state: _turned(state, hue))

    pixel = kernel.buffer("source", dtype).load(kernel.column * channels, channels)
    result = loop(count, [cast(value, F32) for value in pixel[:3]], step)
    kernel.buffer("target", dtype).store(kernel.column * channels, result + pixel[3:])
    return kernel


@functools.cache
def _mean_kernel(dtype: DType, channels: int) -> Kernel:
    """Average the grey down each column, in an order that is the same on every device."""
    kernel = Kernel("mean_grey")
    source, steps = kernel.buffer("source", dtype), kernel.scalar("steps")

    def step(row: Expr, state: list[Expr]) -> list[Expr]:
        pixel = source.load((row * kernel.columns + kernel.column) * channels, channels)
        return [state[0] + grey([cast(value, F32) for value in pixel[:3]])]

    (total,) = loop(steps, [const(0, F64)], step)
    kernel.buffer("target", F64)[kernel.column] = total / steps
    return kernel


def _bounds(name: str, values: Array) -> tuple[Number, Number]:
    """Return the lowest and highest factor, from a strength or a pair."""
    if values.size == 1:
        strength = n.to_float(values.flat[0])
        low, high = (
            (-strength, strength) if name == "hue" else (n.maximum(1 - strength, 0), 1 + strength)
        )
    elif values.shape == (2,):
        low, high = map(n.to_float, values)
    else:
        raise ValueError(f"{name} must be one number, or a pair (low, high)")
    if low > high:
        raise ValueError(f"{name} must be at least 0, or a pair (low, high) with low <= high")
    return low, high


class ColorJitter(Filter, kind="color_jitter"):
    """Change brightness, contrast, saturation and hue by random amounts, in a random order.

    This is torchvision's `ColorJitter`, with a draw for each sample. Contrast is about the
    picture's mean grey, and the hue is HSV's. Each step limits the levels to the range from 0 to
    white, which is 1 for float32. A fourth channel is kept. Two equal numbers fix an amount.

    Args:
        brightness: A strength s, for a factor from max(0, 1 - s) to 1 + s; or a pair of factors.
        contrast: The same, for contrast.
        saturation: The same, for saturation.
        hue: A strength s up to 0.5, for a shift from -s to s turns; or a pair of shifts.
    """

    brightness: Arg = arg(0.0, min=0)
    contrast: Arg = arg(0.0, min=0)
    saturation: Arg = arg(0.0, min=0)
    hue: Arg = arg(0.0, min=-0.5, max=0.5)
    seed: int | None = None

    positional = _NAMES

    def validate(self) -> None:
        for name in _NAMES:
            if isinstance(getattr(self, name), np.ndarray):
                _bounds(name, getattr(self, name))

    def filter(self, ctx: Context, picture: Picture, output: Sample) -> None:
        dtype, channels = output.dtype, require_pixels(picture.sample)
        shuffle, *draws = uniform_draws(ctx, 5)
        amounts = {}
        for name, draw in zip(_NAMES, draws, strict=True):
            low, high = _bounds(name, ctx.arg(name))
            amounts[name] = low + (high - low) * draw
            ctx.report(name, amounts[name])
        pick = n.to_int(shuffle * len(_ORDERS))
        ctx.report("order", pick, _SPELLED.__getitem__)
        kernel, source, order = (
            _stages_kernel(dtype, channels),
            picture.sample,
            ctx.load(ctx.constant(_PACKED), pick),
        )
        # The mean is that of the picture as the stages before contrast leave it.
        before = ctx.load(ctx.constant(_CONTRAST_PLACES), pick)
        middle, means = ctx.empty(source.shape, dtype), ctx.empty((picture.width,), F64)
        values = amounts | {"mean": ctx.empty((), F64)}
        size = picture.area
        ctx.launch(
            kernel, 1, size, source=source, target=middle, order=order, count=before, **values
        )
        first, second = _mean_kernel(dtype, channels), _mean_kernel(F64, 1)
        ctx.launch(first, 1, picture.width, source=middle, target=means, steps=picture.height)
        ctx.launch(second, 1, 1, source=means, target=values["mean"], steps=picture.width)
        order, count = order >> 2 * before, len(_NAMES) - before
        ctx.launch(
            kernel, 1, size, source=middle, target=output, order=order, count=count, **values
        )
