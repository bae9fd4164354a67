"""AugMix (Hendrycks et al., 2020): a picture blended with several augmented copies of itself."""

from __future__ import annotations

import functools
from dataclasses import replace

import numpy as np

from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.mistakes import check_unmarked_masks
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.recipes import operations as ops
from dalliance.augment.recipes.policies import (
    ENHANCEMENTS,
    FILTER_ARGS,
    Choice,
    Policy,
    RandAugment,
    Span,
)
from dalliance.augment.resampling.filters import filter_arg
from dalliance.kernels.expr import F32, F64, U8, Expr, fma, loop
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.continuous import gamma
from dalliance.rng.stream import kernel_stream, stream_values

_DEEPEST_DRAWN = 3
_THIRD = Span(0, 1 / 3, signed=True)


@functools.cache
def _gamma_kernel() -> Kernel:
    kernel = Kernel("aug_mix_gammas", vectorize=False)
    variate = gamma(kernel_stream(kernel, kernel.column), kernel.scalar("alpha", F64), dtype=F64)
    kernel.buffer("variates", F64)[kernel.column] = variate
    return kernel


@functools.cache
def _mix_kernel() -> Kernel:
    kernel = Kernel("aug_mix")
    weights, chains = kernel.buffer("weights", F32), kernel.buffer("chains", U8)

    def add(chain: Expr, state: list[Expr]) -> list[Expr]:
        return [fma(weights[chain + 1], chains[chain * kernel.columns + kernel.column], state[0])]

    original = weights[0] * kernel.buffer("source", U8)[kernel.column]
    (kernel.buffer("target", U8)[kernel.column],) = loop(weights.size - 1, [original], add)
    return kernel


class AugMix(Policy, kind="aug_mix"):
    __doc__ = f"""Blend each uint8 picture with copies that went through chains of operations.

    The operations, their ranges and the defaults are those of torchvision's `AugMix`. The copies
    move in different ways, so no mask or box can follow. They are refused, unless `excluded` names
    shear_x, shear_y, translate_x, translate_y and rotate; then they stay as they are.

    Args:
        severity: From 1 to `num_magnitude_bins`. Each operation draws a magnitude below it.
        mixture_width: The number of chains, up to 16.
        chain_depth: The operations in a chain, up to 8. With -1, each chain draws 1, 2 or 3.
        alpha: From 0.01. The picture keeps a share from Beta(alpha, alpha), and the chains divide
            the rest by Dirichlet(alpha, ..., alpha).
        all_ops: False leaves out brightness, color, contrast and sharpness, as the paper does.
        num_magnitude_bins: The number of steps on the scale of magnitudes.
{FILTER_ARGS}\
        excluded: Operations to leave out, named as for `rand_augment`. There is no identity.
    """

    severity: Arg = arg(3, min=1, integer=True, scalar=True)
    mixture_width: int = arg(3, min=1, max=16)
    chain_depth: int = arg(-1, max=8)
    alpha: Arg = arg(1.0, min=0.01, max=1e6, scalar=True)
    all_ops: bool = True
    num_magnitude_bins: int = arg(10, min=2)
    interp_type: Arg = filter_arg(DALIInterpType.INTERP_LINEAR)

    positional = ("severity",)
    default_suite = RandAugment.default_suite.changed(
        translate_x=_THIRD, translate_y=_THIRD, posterize=Span(4, 0)
    )
    operations = tuple(name for name in ops.NAMES if name != "identity")
    skips_rounds = True

    def validate(self) -> None:
        if not self.all_ops:
            self.excluded = tuple(sorted({*(self.excluded or ()), *ENHANCEMENTS}))
        super().validate()
        if self.chain_depth < 1 and self.chain_depth != -1:
            raise ValueError(f"chain_depth must be -1 or at least 1, not {self.chain_depth}")
        self._depth = _DEEPEST_DRAWN if self.chain_depth == -1 else self.chain_depth
        if isinstance(self.severity, np.ndarray):
            self._on_scale(self.severity.item())

    def _on_scale(self, severity: Number) -> Number:
        if severity > self.num_magnitude_bins:
            raise ValueError(
                f"severity must be at most num_magnitude_bins, which is "
                f"{self.num_magnitude_bins}, not {severity}"
            )
        return severity

    def draw(self, ctx: Context) -> list[Choice]:
        severity = self._on_scale(ctx.arg("severity"))
        draws, choices = iter(uniform_draws(ctx, self.mixture_width * (1 + 3 * self._depth))), []
        for _ in range(self.mixture_width):
            drawn = 1 + n.to_int(next(draws) * _DEEPEST_DRAWN)
            depth = drawn if self.chain_depth == -1 else self.chain_depth
            for step in range(self._depth):
                operation = n.where(step < depth, self.pick(ctx, next(draws)), ops.IDENTITY)
                choices.append(Choice(operation, next(draws), n.floor(next(draws) * severity)))
        return choices

    def _weights(self, ctx: Context) -> list[Number]:
        """Return the picture's own share, and then each chain's."""
        variates = ctx.empty((2 + self.mixture_width,), F64, on_host=True)
        values = {"variates": variates, "alpha": ctx.arg("alpha"), **stream_values(ctx)}
        ctx.launch_on_host(_gamma_kernel(), 1, variates.size, **values)
        own, other, *chains = ctx.values(variates)
        share = own / (own + other)
        return [share, *(chain / sum(chains) * (1 - share) for chain in chains)]

    def run(self, ctx: Context, *inputs: Sample) -> list[Sample]:
        pictures = [Picture(x, index) for index, x in enumerate(inputs) if x.role is None]
        moving = [ops.NAMES[operation] for operation in self._offered if operation <= ops.ROTATE]
        if moving and len(pictures) < len(inputs):
            raise ValueError(
                "masks and boxes cannot follow a blend of copies that move in different ways; "
                f"give the image alone, or add {moving} to excluded"
            )
        if len(pictures) > 1:
            check_unmarked_masks(ctx, pictures, self.history)
        outputs, weights = list(inputs), self._weights(ctx)
        ctx.report("weights", weights)
        for picture in pictures:
            outputs[picture.index] = self._mixed(ctx, picture, ctx.tensor(weights, F32))
        return outputs

    def _mixed(self, ctx: Context, picture: Picture, weights: Sample) -> Sample:
        x, plan = picture.sample, self.plan(ctx, picture)
        chains = ctx.empty((self.mixture_width, x.size), U8)
        for chain in range(self.mixture_width):
            part = replace(plan, rounds=plan.rounds[chain * self._depth :][: self._depth])
            self._apply(ctx, picture, part, chains.view(chain * x.size, x.shape, picture.layout))
        output = picture.output(ctx, picture.height, picture.width)
        values = {"source": x, "chains": chains, "weights": weights, "target": output}
        ctx.launch(_mix_kernel(), 1, x.size, **values)
        return output
