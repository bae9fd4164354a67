"""The random window of Inception-style cropping: a share of the area, and an aspect ratio."""

import functools
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.expr import F64, I32, I64, Expr, cast, clamp, floor, minimum, sqrt, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.operator import Operator
from dalliance.rng.stream import Stream, kernel_stream, stream_values

_ASPECT_BITS = 16
_RANGES = {"random_area": np.inf, "random_aspect_ratio": np.inf}


def _check_range(name: str, pair: Array, most: float) -> None:
    if pair.shape != (2,):
        raise ValueError(f"{name} must be two numbers, the lowest and the highest")
    low, high = pair
    if not (low > 0) & (low <= high) & (high <= most):
        limit = f" <= {most:g}" if most < np.inf else ""
        raise ValueError(f"{name} must have 0 < low <= high{limit}, not ({low:.15g}, {high:.15g})")


def check_constant_ranges(operator: Operator, limits: dict[str, float]) -> None:
    """Check those of the named arguments that are constants, each against its upper limit."""
    for name, most in limits.items():
        if isinstance(getattr(operator, name), np.ndarray):
            _check_range(name, getattr(operator, name), most)


def checked_ranges(ctx: Context, limits: dict[str, float]) -> list[Array]:
    """Return the named arguments, each a pair (low, high) that is within its upper limit."""
    for name, most in limits.items():
        _check_range(name, ctx.arg(name), most)
    return [ctx.arg(name) for name in limits]


def _log_uniform(word: Expr, low: Expr, high: Expr) -> Expr:
    """Give `low * (high / low) ** u` from square roots, which every machine rounds alike."""
    root, result = high / low, low
    for bit in range(_ASPECT_BITS):
        root = sqrt(root)
        result = where(word & (1 << 31 - bit), result * root, result)
    return result


@functools.cache
def _window_kernel(attempts: int) -> Kernel:
    kernel = Kernel("random_window", vectorize=False)
    height, width, least, most, narrowest, widest = (
        kernel.scalar(name, F64)
        for name in ("height", "width", "least", "most", "narrowest", "widest")
    )
    area = height * width

    def attempt(rng: Stream) -> tuple[Expr, tuple[Expr, Expr]]:
        target = area * (least + (most - least) * cast(rng.uniform(), F64))
        aspect = _log_uniform(rng.bits(), narrowest, widest)
        rows, columns = (floor(sqrt(each) + 0.5) for each in (target / aspect, target * aspect))
        return (rows <= height) & (columns <= width), (rows, columns)

    # The fallback is the largest window of an allowed aspect ratio and area.
    tallest, broadest = minimum(height, width / narrowest), minimum(width, height * widest)
    shrink = sqrt(minimum(most * area / (tallest * broadest), 1.0))
    rng = kernel_stream(kernel)
    size = rng.retry(attempt, (tallest * shrink, broadest * shrink), limit=attempts)
    rows, columns = (
        cast(clamp(drawn, 1.0, whole), I32)
        for drawn, whole in zip(size, (height, width), strict=True)
    )
    top = rng.integer(cast(height, I32) - rows + 1)
    left = rng.integer(cast(width, I32) - columns + 1)
    kernel.buffer("window", I64).store(0, [top, left, rows, columns])
    return kernel


def random_window(
    ctx: Context, height: Number, width: Number, area: Any, aspect_ratio: Any, attempts: int
) -> Region:
    """Draw a window, whose share of the area and whose width / height lie in the given ranges.

    `attempts` is from 1 to 65535.
    """
    window = ctx.empty((4,), I64, on_host=True)
    values = stream_values(ctx) | {"height": height, "width": width, "window": window}
    values["least"], values["most"] = area
    values["narrowest"], values["widest"] = aspect_ratio
    ctx.launch_on_host(_window_kernel(attempts), 1, 1, **values)
    ctx.report("window", window)
    return Region(*ctx.values(window))


def _require_share(low: Number) -> None:
    """Only the upper end may exceed 1, as in DALI and torchvision. Such attempts then fail."""
    if low > 1:
        raise ValueError(f"random_area must have a low end of at most 1, not {low:.15g}")


class RandomWindow(Operator):
    """The arguments that draw a window."""

    random_area: Arg = (0.08, 1.0)
    random_aspect_ratio: Arg = (3 / 4, 4 / 3)
    num_attempts: int = arg(10, min=1, max=65535)
    seed: int | None = None

    def validate(self) -> None:
        check_constant_ranges(self, _RANGES)
        if isinstance(self.random_area, np.ndarray):
            _require_share(self.random_area[0])

    def draw_window(self, ctx: Context, height: Number, width: Number) -> Region:
        area, aspect_ratio = checked_ranges(ctx, _RANGES)
        _require_share(area[0])
        return random_window(ctx, height, width, area, aspect_ratio, self.num_attempts)
