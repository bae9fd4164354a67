"""RandAugment (Cubuk et al., 2019) and TrivialAugment (Müller and Hutter, 2021)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from dalliance.augment.color.base import require_pixels, require_type
from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.affine import inverted
from dalliance.augment.geometry.base import Geometric, Picture
from dalliance.augment.recipes import operations as ops
from dalliance.kernels.batch import Array, Batch, Extent
from dalliance.kernels.expr import U8
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType

_NAMES = np.array(ops.NAMES)
ENHANCEMENTS = ("brightness", "color", "contrast", "sharpness")


@dataclass(frozen=True)
class Span:
    """An operation's amount: `centre + sign * (first + (last - first) * strength)`."""

    first: float = 0.0
    last: float = 0.0
    signed: bool = False
    centre: float = 0.0


@dataclass(frozen=True)
class Suite:
    spans: dict[str, Span]
    relative: bool
    """Whether translations are shares of the picture's side, not pixels."""
    as_dali: bool = False
    """Translate by fractions of a pixel, and equalise by OpenCV's formula."""

    def changed(self, **spans: Span) -> Suite:
        return replace(self, spans=self.spans | spans)


def _suite(shear: float, shift: float, angle: float, enhancement: float, bits: int) -> Suite:
    largest = zip(ops.NAMES, (shear, shear, shift, shift, angle), strict=False)
    spans = dict.fromkeys(ops.NAMES, Span())
    spans |= {name: Span(0, last, signed=True) for name, last in largest}
    spans |= dict.fromkeys(ENHANCEMENTS, Span(0, enhancement, signed=True, centre=1))
    spans |= {"identity": Span(centre=1), "posterize": Span(8, bits), "solarize": Span(255, 0)}
    return Suite(spans, relative=shift < 1)


@dataclass(frozen=True)
class _Plan:
    height: Extent
    width: Extent
    rounds: list[ops.Round]


class _Policy(Geometric[_Plan]):
    num_magnitude_bins: int = arg(31, min=2)
    interp_type: DALIInterpType = DALIInterpType.INTERP_NN
    fill_value: Arg = 0.0
    excluded: tuple[str, ...] | None = None
    seed: int | None = None
    _suite: Any = None

    default_suite: ClassVar[Suite]

    def _checked(self, field: Any, value: Any) -> Any:
        return (
            None if field.name == "fill_value" and value is None else super()._checked(field, value)
        )

    def validate(self) -> None:
        if self.interp_type > DALIInterpType.INTERP_LINEAR:
            raise ValueError("interp_type must be INTERP_NN or INTERP_LINEAR")
        excluded = set(self.excluded or ())
        if unknown := excluded - set(ops.NAMES):
            raise ValueError(
                f"excluded names {min(unknown)!r}, but the operations are {', '.join(ops.NAMES)}"
            )
        self._offered = np.flatnonzero([name not in excluded for name in ops.NAMES])
        if not len(self._offered):
            raise ValueError("excluded must leave at least one operation")
        self._suite = self._suite or self.default_suite
        spans = [self._suite.spans[name] for name in ops.NAMES]
        self._spans = np.array([(s.first, s.last, s.signed, s.centre) for s in spans]).T

    def draw(self, ctx: Context) -> tuple[Array, Array, Array]:
        """Return uniform draws for the operations and the signs, and the magnitude bins.

        The draws have a row for each round.
        """
        raise NotImplementedError

    def plan(self, ctx: Context, picture: Picture) -> _Plan:
        picks, signs, bins = self.draw(ctx)
        operations = self._offered[(picks * len(self._offered)).astype(np.intp)]
        first, last, signed, centre = self._spans[:, operations]
        sizes = first + (last - first) * bins / (self.num_magnitude_bins - 1)
        amounts = centre + np.where(signs < 0.5 * signed, -sizes, sizes)
        for number, side in (ops.TRANSLATE_X, picture.width), (ops.TRANSLATE_Y, picture.height):
            shifts = amounts * side if self._suite.relative else amounts
            shifts = shifts if self._suite.as_dali else np.trunc(shifts)
            amounts = np.where(operations == number, shifts, amounts)
        amounts = np.where(operations == ops.POSTERIZE, np.maximum(amounts.round(), 1), amounts)
        if picture.index == 0:
            ctx.report("operations", _NAMES[operations.T])
            ctx.report("amounts", amounts.T)
        matrices = ops.matrices_of(operations, amounts, picture)
        rounds = list(map(ops.Round, operations, amounts, matrices))
        return _Plan(picture.height, picture.width, rounds)

    def move(self, ctx: Context, picture: Picture, plan: _Plan) -> Batch:
        batch = picture.batch
        if not picture.is_mask:
            require_type(batch, [U8])
            require_pixels(batch, (1, 3))
        elif picture.planar or picture.channels > 4:
            raise ValueError("a mask must be HW, or HWC with at most 4 channels")
        if not plan.rounds:
            return batch
        given = ctx.arg("fill_value")
        fill = None if given is None else ctx.constant(picture.fill(given))
        linear = self.interp_type == DALIInterpType.INTERP_LINEAR and not picture.is_mask
        for round in plan.rounds:
            if round is plan.rounds[-1]:
                target = picture.output(ctx, plan.height, plan.width)
            else:
                target = ctx.scratch(batch.extents, batch.dtype)
                target.layout, target.role = picture.layout, batch.role
            source = Picture(batch)
            ops.warp(ctx, source, target, round, fill, linear)
            if not picture.is_mask:
                ops.recolor(
                    ctx, source, target, round, "opencv" if self._suite.as_dali else "pillow"
                )
            batch = target
        return batch

    def mapping(self, ctx: Context, picture: Picture, plan: _Plan) -> Array:
        steps = [inverted(round.matrices, "to move boxes") for round in plan.rounds]
        return np.array(steps) if steps else np.eye(3)[None, :2]


class RandAugment(_Policy, kind="rand_augment"):
    """Apply `n` operations to each uint8 picture, drawn from 14, all at the magnitude `m`.

    The operations, their ranges and the defaults are those of torchvision's `RandAugment`. Given
    `[image, mask, boxes, labels]`, it moves them together.

    Args:
        n: The number of operations, up to 64.
        m: The magnitude, from 0 to `num_magnitude_bins - 1`. It may be a fraction, and as a node
            it can follow a schedule or vary by sample.
        num_magnitude_bins: The number of steps on the scale of magnitudes.
        interp_type: `INTERP_NN` or `INTERP_LINEAR`, for shears, translations and rotations.
        fill_value: The level, or one for each channel, of what comes into view. None repeats the
            picture's edge.
        excluded: Operations to leave out, of shear_x, shear_y, translate_x, translate_y, rotate,
            identity, brightness, color, sharpness, posterize, solarize, contrast, auto_contrast
            and equalize.
    """

    n: int = arg(2, min=0, max=64)
    m: Arg = arg(9, min=0, scalar=True)

    positional = ("n", "m")
    default_suite = _suite(shear=0.3, shift=150 / 331, angle=30, enhancement=0.9, bits=4)

    def validate(self) -> None:
        super().validate()
        if isinstance(self.m, np.ndarray):
            self._on_scale(self.m)

    def _on_scale(self, bins: Array) -> Array:
        if bins.max() > self.num_magnitude_bins - 1:
            raise ValueError(
                f"m must be at most num_magnitude_bins - 1, which is "
                f"{self.num_magnitude_bins - 1}, not {bins.max()}"
            )
        return bins

    def draw(self, ctx: Context) -> tuple[Array, Array, Array]:
        draws = uniform_draws(ctx, 2 * self.n)
        return draws[::2], draws[1::2], self._on_scale(ctx.arg("m"))


class TrivialAugment(_Policy, kind="trivial_augment"):
    """Apply one operation to each uint8 picture, drawn from 14, at a random magnitude.

    The operations, their ranges and the defaults are those of torchvision's `TrivialAugmentWide`.
    Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        strength: A factor from 0 to 1 on the drawn magnitude. As a node it can follow a schedule.
        num_magnitude_bins: The number of equally likely magnitudes.
        interp_type: `INTERP_NN` or `INTERP_LINEAR`, for shears, translations and rotations.
        fill_value: The level, or one for each channel, of what comes into view. None repeats the
            picture's edge.
        excluded: Operations to leave out, named as for `rand_augment`.
    """

    strength: Arg = arg(1.0, min=0, max=1, scalar=True)

    default_suite = _suite(shear=0.99, shift=32, angle=135, enhancement=0.99, bits=2)

    def draw(self, ctx: Context) -> tuple[Array, Array, Array]:
        pick, sign, size = uniform_draws(ctx, 3)[:, None]
        return pick, sign, np.floor(size * self.num_magnitude_bins) * ctx.arg("strength")
