"""Noise on images and tensors."""

from typing import Any

import numpy as np

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.expr import BOOL, F64, I8, Expr, cast, const, fma, maximum, where
from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.arguments import Arg, arg, lenient_arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Parameter
from dalliance.pipeline.operators.sample import Sample, Shape
from dalliance.rng.base import RNGBase
from dalliance.rng.discrete import MAX_MEAN, poisson
from dalliance.rng.stream import Stream, below
from dalliance.rng.uniform import between, float_bounds, require_range


class _Noise(RNGBase):
    """Noise with a draw for each element, or for each pixel. By default it is added."""

    per_channel: bool = True

    @property
    def prefers_pixels(self) -> bool:
        return not self.per_channel

    def output_shape(self, ctx: Context, *inputs: Sample) -> tuple[Shape, str]:
        x = inputs[0]
        if x.dtype == BOOL:
            raise TypeError("the input must be integers or floats, not booleans; use fn.cast")
        unnamed = not self.per_channel and not x.layout and x.ndim > 1
        if unnamed and self.is_drawing and x.shape[-1] > MAX_LANES:
            raise ValueError(
                "the samples have no layout and do not end in a few channels, so their pixels are "
                'unknown; give them a layout such as "HW" or "CHW", or give per_channel=True'
            )
        return super().output_shape(ctx, *inputs)

    def stream(self) -> Stream:
        rng, layout = super().stream(), self.site.layout
        has_channels = "C" in layout if layout else self.site.ndim > 1
        # Without a layout, `find` gives -1: the channels come last.
        return rng.shared([layout.find("C")]) if has_channels and not self.per_channel else rng

    def apply(self, x: Expr, noise: Expr) -> Expr:
        return x + noise


class GaussianNoise(_Noise, kind="noise.gaussian"):
    """Add normally distributed noise, in the input's own units. Integers round and saturate.

    Args:
        mean: The noise's centre; one value, or one for each channel.
        stddev: Its standard deviation, 0 or more; one value, or one for each channel.
        per_channel: Draw for each element. If false, a pixel's channels share one draw.
        noise: Noise to add in place of a drawn one. It broadcasts to the input.
        return_noise: Also return the noise, as floats, before rounding and saturation.
    """

    mean: Arg = 0.0
    stddev: Arg = lenient_arg(1.0, min=0)

    def generate(self, rng: Stream, x: Expr) -> Expr:
        return fma(self.stddev, rng.normal(x.dtype), self.mean)


class SpeckleNoise(GaussianNoise, kind="noise.speckle"):
    """Add noise in proportion to the signal: `x + x * noise`, where the noise is normal.

    Args:
        mean: The noise's centre, as a fraction of the signal; one value, or one for each channel.
        stddev: Its standard deviation, likewise. 0 or more.
        per_channel: Draw for each element. If false, a pixel's channels share one draw.
        noise: Fractions to use in place of drawn ones. They broadcast to the input.
        return_noise: Also return the fractions, as floats.
    """

    stddev: Arg = arg(0.1, min=0)

    def apply(self, x: Expr, noise: Expr) -> Expr:
        return x * (1 + noise)


class UniformNoise(_Noise, kind="noise.uniform"):
    """Add uniformly distributed noise, in the input's own units. Integers round and saturate.

    Args:
        range: (low, high), or one such pair for each channel. The noise is at least low, and below
            high unless the two are equal.
        per_channel: Draw for each element. If false, a pixel's channels share one draw.
        noise: Noise to add in place of a drawn one. It broadcasts to the input.
        return_noise: Also return the noise, as floats, before rounding and saturation.
    """

    range: Arg = (-1.0, 1.0)

    @classmethod
    def host_arguments(cls) -> frozenset[str]:
        return super().host_arguments() | {"range"}

    def validate(self) -> None:
        super().validate()
        if isinstance(self.range, np.ndarray):
            _bounds(self.range.astype(object), F64)

    def operands(self, ctx: Context, *inputs: Sample) -> dict[str, Any]:
        real = self.real_type(*inputs)
        bounds = _bounds(ctx.arg("range"), real)
        # The low bound goes by the argument's name, which an error about its shape then shows.
        return super().operands(ctx, *inputs) | {
            name: Parameter(values[0]) if len(values) == 1 else ctx.tensor(values, real)
            for name, values in zip(("range", "_width", "_top"), bounds, strict=True)
        }

    def generate(self, rng: Stream, x: Expr) -> Expr:
        return between(rng, self.range, vars(self)["_width"], vars(self)["_top"])


def _bounds(values: Array, dtype: DType) -> list[Shape]:
    """Return the lows, the widths and the tops of one range, or of one for each channel."""
    if values.ndim not in (1, 2) or not values.size or values.shape[-1] != 2:
        raise ValueError(
            "range must be (low, high), or one such pair for each channel, not of shape "
            f"{values.shape}"
        )
    pairs = values.reshape(-1, 2)
    for pair in pairs:
        require_range(pair[0] <= pair[1], pair, "must not have low above high")
    return list(zip(*(float_bounds(pair, dtype) for pair in pairs), strict=True))


class ShotNoise(_Noise, kind="noise.shot"):
    """Count photons: give `poisson(x / factor) * factor`. Negative values become 0.

    Args:
        factor: What one photon adds, in the input's own units, so more is noisier. 0 changes
            nothing. One value, or one for each channel.
        per_channel: Draw for each element. If false, a pixel's channels share their draws.
        noise: Noise to add in place of a drawn one. It broadcasts to the input.
        return_noise: Also return what was added, as floats, before rounding and saturation.
    """

    factor: Arg = arg(12.0, min=0, precise=True)

    def generate(self, rng: Stream, x: Expr) -> Expr:
        signal = cast(x, F64)
        mean = signal * (1 / self.factor)
        # What cannot be counted stays: NaN, infinity, and a signal that the noise would not change.
        counted = (mean <= MAX_MEAN) & (self.factor > 0)
        photons = poisson(rng, where(counted, maximum(mean, 0), 0))
        return cast(where(counted & (x > -np.inf), photons * self.factor - signal, 0), x.dtype)


class SaltAndPepper(_Noise, kind="noise.salt_and_pepper"):
    """Set random pixels to a high value, the salt, or a low one, the pepper.

    Each number may be one value, or one for each channel.

    Args:
        prob: The chance that a pixel is replaced, from 0 to 1.
        salt_vs_pepper: The chance that a replaced pixel is salt, from 0 to 1.
        salt_val: By default an integer type's highest value, or 1 for floats.
        pepper_val: By default an integer type's lowest value, or -1 for floats.
        per_channel: Draw for each element, not for each pixel.
        noise: Signs to use in place of drawn ones. They broadcast to the input.
        return_noise: Also return the signs, as int8: 1 for salt, -1 for pepper, else 0.
    """

    prob: Arg = arg(0.05, min=0, max=1, precise=True)
    salt_vs_pepper: Arg = arg(0.5, min=0, max=1, precise=True)
    salt_val: Arg = None
    pepper_val: Arg = None
    per_channel: bool = False

    keeps_type = True

    def generate(self, rng: Stream, x: Expr) -> Expr:
        word = rng.bits()
        pepper = where(below(word, self.prob), const(-1, I8), 0)
        return where(below(word, self.prob * self.salt_vs_pepper), 1, pepper)

    def apply(self, x: Expr, noise: Expr) -> Expr:
        pepper, salt = (
            const(default, x.dtype) if given is None else given.astype(x.dtype)
            for given, default in zip((self.pepper_val, self.salt_val), _ends(x.dtype), strict=True)
        )
        return where(noise > 0, salt, where(noise < 0, pepper, x))


def _ends(dtype: DType) -> tuple[int, int]:
    return (-1, 1) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
