"""RandAugment (Cubuk et al., 2019) and TrivialAugment (Müller and Hutter, 2021)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from dalliance.augment.color.base import require_pixels, require_type
from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.base import Affine, Geometric, Picture
from dalliance.augment.geometry.warp_kernel import check_filter, chosen_filter
from dalliance.augment.recipes import operations as ops
from dalliance.augment.resampling.filters import filter_arg
from dalliance.kernels.expr import F64, U8
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.enums import DALIInterpType
from dalliance.pipeline.operators.roles import Mask
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.operators.storable import storable

_NAMES = np.array(ops.ALL_NAMES)
ENHANCEMENTS = ("brightness", "color", "contrast", "sharpness")
FILTER_ARGS = """\
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`, for the geometric operations.
        fill_value: The level, or one for each channel, of what comes into view. None repeats the
            picture's edge.
"""


@storable("span")
@dataclass(frozen=True)
class Span:
    """An operation's amount: `centre + sign * (first + (last - first) * strength)`."""

    first: float = 0.0
    last: float = 0.0
    signed: bool = False
    centre: float = 0.0


@storable("suite")
@dataclass(frozen=True)
class Suite:
    spans: dict[str, Span]
    relative: bool
    """Whether translations are shares of the picture's side, not pixels."""
    as_dali: bool = False
    """Translate by fractions of a pixel, keep at least one bit, and equalise as OpenCV does."""

    def changed(self, **spans: Span) -> Suite:
        return replace(self, spans=self.spans | spans)


def _suite(shear: float, shift: float, angle: float, enhancement: float, bits: int) -> Suite:
    largest = zip(ops.NAMES, (shear, shear, shift, shift, angle), strict=False)
    spans = dict.fromkeys(ops.ALL_NAMES, Span())
    spans |= {name: Span(0, last, signed=True) for name, last in largest}
    spans |= dict.fromkeys(ENHANCEMENTS, Span(0, enhancement, signed=True, centre=1))
    spans |= {"identity": Span(centre=1), "posterize": Span(8, bits), "solarize": Span(255, 0)}
    spans |= {"solarize_add": Span(0, 110)}
    return Suite(spans, relative=shift < 1)


class Choice(NamedTuple):
    """What was drawn for one round."""

    operation: Number
    sign: Number
    """A uniform draw. Below a half, a signed amount is negative."""
    magnitude: Number


@dataclass(frozen=True)
class _Plan:
    height: Number
    width: Number
    rounds: list[ops.Round]


class Policy(Geometric[_Plan]):
    """The base of operators that take each picture through some rounds of drawn operations."""

    num_magnitude_bins: int = arg(31, min=2)
    interp_type: Arg = filter_arg(DALIInterpType.INTERP_NN)
    fill_value: Arg = 0.0
    excluded: tuple[str, ...] | None = None
    seed: int | None = None
    _suite: Any = None

    default_suite: ClassVar[Suite]
    operations: ClassVar[tuple[str, ...]] = ops.NAMES
    skips_rounds: ClassVar[bool] = False
    """Whether a round may be `identity` although that is not on offer."""

    def _checked(self, field: Any, value: Any) -> Any:
        return (
            None if field.name == "fill_value" and value is None else super()._checked(field, value)
        )

    def validate(self) -> None:
        if isinstance(self.interp_type, np.ndarray):
            check_filter(self.interp_type.item())
        excluded = set(self.excluded or ())
        if unknown := excluded - set(self.operations):
            names = ", ".join(self.operations)
            raise ValueError(f"excluded names {min(unknown)!r}, but the operations are {names}")
        self._offered = np.flatnonzero(np.isin(_NAMES, list(set(self.operations) - excluded)))
        if not len(self._offered):
            raise ValueError("excluded must leave at least one operation")
        self._suite = self._suite or self.default_suite
        spans = [self._suite.spans[name] for name in ops.ALL_NAMES]
        self._spans = np.array([(s.first, s.last, s.signed, s.centre) for s in spans], F64)

    def details(self) -> Any:
        return self.given["_suite"]

    def pick(self, ctx: Context, draw: Number) -> Number:
        """Turn a uniform draw into one of the operations that are not excluded."""
        return ctx.load(ctx.constant(self._offered), n.to_int(draw * len(self._offered)))

    def draw(self, ctx: Context) -> list[Choice]:
        """Choose what each round does."""
        raise NotImplementedError

    @property
    def changes_values(self) -> bool:
        return True

    def backwards(self, ctx: Context, picture: Picture, plan: _Plan) -> Affine:
        return Affine()  # it crops nothing, and its shifts follow each picture's size

    def plan(self, ctx: Context, picture: Picture) -> _Plan:
        rounds = [self._round(ctx, picture, each) for each in self.draw(ctx)]
        if picture.index == 0:
            ctx.report(
                "operations", [each.operation for each in rounds], lambda at: _NAMES[at.astype(int)]
            )
            ctx.report("amounts", [each.amount for each in rounds])
        return _Plan(picture.height, picture.width, rounds)

    def _round(self, ctx: Context, picture: Picture, choice: Choice) -> ops.Round:
        operation, sign, bins = choice
        first, last, signed, centre = ctx.values(ctx.row(self._spans, operation))
        size = first + (last - first) * bins / (self.num_magnitude_bins - 1)
        amount = centre + n.where(sign < 0.5 * signed, -size, size)
        for number, side in (ops.TRANSLATE_X, picture.width), (ops.TRANSLATE_Y, picture.height):
            shift = amount * side if self._suite.relative else amount
            amount = n.where(
                operation == number, shift if self._suite.as_dali else n.trunc(shift), amount
            )
        bits = n.maximum(n.rint(amount), int(self._suite.as_dali))
        amount = n.where(operation == ops.POSTERIZE, bits, amount)
        possible = [*self._offered.tolist(), *[ops.IDENTITY] * self.skips_rounds]
        return ops.Round(operation, amount, ops.matrix_of(operation, amount, picture), possible)

    def move(self, ctx: Context, picture: Picture, plan: _Plan) -> Sample:
        if not picture.is_stack or not plan.rounds:
            return self._apply(ctx, picture, plan)
        output, shape = picture.output(ctx, plan.height, plan.width), (plan.height, plan.width)
        for start in (plane * picture.area for plane in range(picture.channels)):
            mask = picture.sample.view(start, shape, "HW").marked(Mask(picture.sample.role.fill))
            self._apply(ctx, Picture(mask), plan, output.view(start, shape, "HW"))
        return output

    def _apply(
        self, ctx: Context, picture: Picture, plan: _Plan, output: Sample | None = None
    ) -> Sample:
        x = picture.sample
        if not picture.is_mask:
            require_type(x, [U8])
            require_pixels(x, (1, 3))
        elif (picture.planar and picture.channels > 1 and plan.rounds) or picture.lanes > 4:
            raise ValueError("a mask must be HW, or HWC with at most 4 channels")
        if not plan.rounds:
            return x
        given = ctx.arg("fill_value")
        fill = None if given is None else ctx.tensor(picture.fill(given), F64)
        for round in plan.rounds:
            if round is plan.rounds[-1]:
                target = output or picture.output(ctx, plan.height, plan.width)
            else:
                target = ctx.empty(x.shape, x.dtype, picture.layout).marked(x.role)
            source = Picture(x)
            ops.warp(ctx, source, target, round, fill, chosen_filter(ctx, picture))
            if not picture.is_mask:
                ops.recolor(
                    ctx, source, target, round, "opencv" if self._suite.as_dali else "pillow"
                )
            x = target
        return x

    def mapping(self, ctx: Context, picture: Picture, plan: _Plan) -> list[Affine]:
        return [round.matrix.inverted("to move boxes") for round in plan.rounds] or [Affine()]


class RandAugment(Policy, kind="rand_augment"):
    __doc__ = f"""Apply `n` operations to each uint8 picture, drawn from 14, at the magnitude `m`.

    The operations, their ranges and the defaults are those of torchvision's `RandAugment`. Given
    `[image, mask, boxes, labels]`, it moves them together.

    Args:
        n: The number of operations, up to 64.
        m: The magnitude, from 0 to `num_magnitude_bins - 1`. It may be a fraction, and as a node
            it can follow a schedule or vary by sample.
        num_magnitude_bins: The number of steps on the scale of magnitudes.
{FILTER_ARGS}\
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
            self._on_scale(self.m.item())

    def _on_scale(self, bins: Number) -> Number:
        if bins > self.num_magnitude_bins - 1:
            raise ValueError(
                f"m must be at most num_magnitude_bins - 1, which is "
                f"{self.num_magnitude_bins - 1}, not {bins}"
            )
        return bins

    def draw(self, ctx: Context) -> list[Choice]:
        draws, magnitude = uniform_draws(ctx, 2 * self.n), self._on_scale(ctx.arg("m"))
        pairs = zip(draws[::2], draws[1::2], strict=True)
        return [Choice(self.pick(ctx, pick), sign, magnitude) for pick, sign in pairs]


class TrivialAugment(Policy, kind="trivial_augment"):
    __doc__ = f"""Apply one operation to each uint8 picture, drawn from 14, at a random magnitude.

    The operations, their ranges and the defaults are those of torchvision's `TrivialAugmentWide`.
    Given `[image, mask, boxes, labels]`, it moves them together.

    Args:
        strength: A factor from 0 to 1 on the drawn magnitude. As a node it can follow a schedule.
        num_magnitude_bins: The number of equally likely magnitudes.
{FILTER_ARGS}\
        excluded: Operations to leave out, named as for `rand_augment`.
    """

    strength: Arg = arg(1.0, min=0, max=1, scalar=True)

    default_suite = _suite(shear=0.99, shift=32, angle=135, enhancement=0.99, bits=2)

    def draw(self, ctx: Context) -> list[Choice]:
        pick, sign, size = uniform_draws(ctx, 3)
        magnitude = n.floor(size * self.num_magnitude_bins) * ctx.arg("strength")
        return [Choice(self.pick(ctx, pick), sign, magnitude)]
