"""Tone curves, which map each level of each channel to another."""

from __future__ import annotations

from typing import Any

from dalliance.augment.color.base import Tone, white
from dalliance.kernels.elementary import exp, log
from dalliance.kernels.expr import F32, I32, Expr, cast, clamp, const, floor, maximum, where
from dalliance.pipeline.operators.arguments import Arg, Limits, arg
from dalliance.pipeline.operators.bounds import any_breaks
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.sample import Sample


def inverted(x: Expr) -> Expr:
    return const(white(x.dtype), x.dtype) - x


def solarized(x: Expr, threshold: Expr) -> Expr:
    return where(x < threshold, x, inverted(x))


def posterized(x: Expr, bits: Expr) -> Expr:
    bits = cast(bits, I32)
    if x.dtype.kind == "f":
        levels = cast(const(1, I32) << bits, x.dtype)
        return clamp(floor(x * levels), 0.0, levels - 1) / levels
    return x & cast(const(-1, I32) << 8 * x.dtype.itemsize - bits, x.dtype)


class Invert(Tone, kind="invert"):
    """Subtract every channel from white: 255 for uint8, 65535 for uint16, and 1 for float32."""

    def compute(self, site: Site, x: Expr) -> Expr:
        return inverted(x)


class Solarize(Tone, kind="solarize"):
    """Invert the levels from a threshold upwards.

    Args:
        threshold: The lowest level that is inverted, in the input's units. By default it is half
            of white, so 128 for uint8 and 0.5 for float32.
    """

    threshold: Arg = None

    positional = ("threshold",)

    def compute(self, site: Site, x: Expr) -> Expr:
        half = const(white(x.dtype) / 2, F32)
        return solarized(x, half if self.threshold is None else self.threshold)


class Posterize(Tone, kind="posterize"):
    """Keep only the highest bits of every level. Floats from 0 to 1 take `2**bits` levels.

    Args:
        bits: How many bits stay: 0 to 8 for uint8, and 0 to 16 for other types.
    """

    bits: Arg = arg(min=0, max=16, integer=True)

    positional = ("bits",)

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        if inputs[0].dtype.itemsize == 1 and any_breaks(
            ctx, Limits(max=8), bits := ctx.arg_sample("bits")
        ):
            raise ValueError(f"bits must be at most 8 for uint8, not {ctx.peek(bits).max()}")
        return super().operands(ctx, *inputs)

    def compute(self, site: Site, x: Expr) -> Expr:
        return posterized(x, self.bits)


class Gamma(Tone, kind="gamma"):
    """Compute `white * gain * (x / white) ** gamma`, limited to the range from 0 to white.

    Args:
        gamma: The exponent. Above 1 darkens the shadows, and below 1 lightens them.
        gain: A factor.
    """

    gamma: Arg = arg(above=0)
    gain: Arg = arg(1.0, min=0)

    positional = ("gamma",)

    def compute(self, site: Site, x: Expr) -> Expr:
        top = white(x.dtype)
        share = maximum(cast(x, site.real) * (1 / top), 0.0)
        return clamp(exp(self.gamma * log(share)) * (self.gain * top), 0.0, top).astype(x.dtype)
