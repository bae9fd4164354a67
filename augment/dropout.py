"""Dropout, and its gradient."""

from typing import Any, Literal

from dalliance.kernels.batch import DType
from dalliance.kernels.expr import I64, U64, Expr, cast, const, where
from dalliance.pipeline.operators.arguments import Arg, arg, static_value
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.rng.base import RNGBase
from dalliance.rng.stream import Stream, axis_numbers


class Masking(RNGBase):
    """An operator whose noise is a mask: 0 for what is dropped, else the factor on what is kept."""

    is_training: bool = True
    mask: Any = None

    keeps_type = True
    noise_fields = ("mask", "return_mask")
    batch_fields = ("mask",)

    def validate(self) -> None:
        super().validate()
        given, wanted = self.noise_request()
        if not self.is_training and (wanted or given is not None):
            raise ValueError("there is no mask when is_training is false, since nothing is drawn")

    @property
    def is_drawing(self) -> bool:
        return self.is_training and super().is_drawing

    def compute(self, site: Site, x: Expr | None = None, noise: Expr | None = None) -> Expr:
        assert x is not None
        return super().compute(site, x, noise) if self.is_training else self.infer(site, x)

    def infer(self, site: Site, x: Expr) -> Expr:
        """Give an element when not training."""
        return x


def masked(x: Expr, mask: Expr, fill: Expr, real: DType, *, scaled: bool) -> Expr:
    """Apply a mask. Unless it is `scaled`, it is known to hold only 0 and 1."""
    # Selecting, unlike multiplying by 0, also drops NaN and infinity.
    kept = _times(x, cast(mask, real)) if scaled else x
    return where(mask != 0, kept, fill.astype(x.dtype))


def _times(x: Expr, factor: Expr) -> Expr:
    product = (x * factor).astype(x.dtype)
    # float64 cannot hold every 64-bit integer.
    return where(factor == 1, x, product) if x.dtype in (I64, U64) else product


class _ElementMasking(Masking):
    """What dropout and its gradient share: both multiply by the same mask."""

    dropout_prob: Arg = arg(0.5, min=0, max=1, precise=True)
    mode: Literal["upscale_in_train", "downscale_in_infer"] = "upscale_in_train"
    rescale: bool | None = None
    shared_axes: tuple[int, ...] | str = ()

    positional = ("dropout_prob", "is_training")

    def validate(self) -> None:
        super().validate()
        if not isinstance(self.shared_axes, str):
            self.shared_axes = static_value("shared_axes", self.shared_axes, tuple[int, ...])

    @property
    def prefers_pixels(self) -> bool:
        return self.is_drawing and bool(self.shared_axes)

    def _scales(self, x: Expr, mode: str) -> bool:
        return self.mode == mode and (x.dtype.kind == "f" if self.rescale is None else self.rescale)

    def infer(self, site: Site, x: Expr) -> Expr:
        if not self._scales(x, "downscale_in_infer"):
            return x
        return _times(x, cast(1 - self.dropout_prob, site.real))

    def generate(self, rng: Stream, x: Expr) -> Expr:
        kept = 1 - self.dropout_prob
        scale = 1 / kept if self._scales(x, "upscale_in_train") else 1
        axes = axis_numbers(self.site, "shared_axes", self.shared_axes)
        return where(rng.shared(sorted(axes)).bernoulli(kept), cast(scale, self.site.real), 0)

    def _masked(self, x: Expr, mask: Expr, fill: Expr) -> Expr:
        scaled = not self.is_drawing or self._scales(x, "upscale_in_train")
        return masked(x, mask, fill, self.site.real, scaled=scaled)


class Dropout(_ElementMasking, kind="dropout"):
    """Set random elements to zero. An element is kept when its draw is below 1 - dropout_prob.

    Args:
        dropout_prob: The chance of dropping, from 0 to 1.
        is_training: If false, nothing is drawn or dropped.
        mode: "upscale_in_train" multiplies what is kept by 1 / (1 - dropout_prob).
            "downscale_in_infer" multiplies by 1 - dropout_prob when not training instead.
        rescale: Whether to scale at all. By default floats are scaled and integers are not.
        shared_axes: The axes along which one draw is shared, as numbers or as letters of the
            layout: "C" drops whole pixels, and "HW" whole channels.
        mask: A mask to apply in place of a drawn one. It broadcasts to the input.
        fill_value: What dropped elements become; one value, or one for each channel.
        return_mask: Also return the mask, which holds 0 or the scale. Only in training.
    """

    fill_value: Arg = arg(0.0, finite=False)
    return_mask: bool = False

    def apply(self, x: Expr, noise: Expr) -> Expr:
        return self._masked(x, noise, self.fill_value)


class DropoutBackward(_ElementMasking, kind="dropout_backward"):
    """Turn the gradient of dropout's output into the gradient of its input.

    Give the `mask` that dropout returned, or else its `seed` and its other arguments, from which
    the mask is drawn again.

    Args:
        dropout_prob: As given to `dropout`.
        is_training: As given to `dropout`.
        mode: As given to `dropout`.
        rescale: As given to `dropout`.
        shared_axes: As given to `dropout`.
        mask: The saved mask. With it, the other arguments play no part.
    """

    def validate(self) -> None:
        super().validate()
        if self.is_training and self.mask is None and self.seed is None:
            raise ValueError("give the mask that dropout returned, or the seed that it was given")

    @property
    def stream_name(self) -> str:
        return Dropout.kind

    def apply(self, x: Expr, noise: Expr) -> Expr:
        return self._masked(x, noise, const(0, x.dtype))
