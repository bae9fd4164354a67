"""mixup (Zhang et al., 2018) and CutMix (Yun et al., 2019), with a draw for each sample."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.recipes.blending import (
    blended_image,
    blended_label,
    checked_targets,
    partners_at,
    pasted,
)
from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.roles import Mask, Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.basic import Beta
from dalliance.rng.batches import BatchPermutation


class PairMixing(Operator):
    """Takes images and their labels, and mixes each sample with a partner from its batch."""

    role_rules = Rules(Rule.REFUSED)
    mixes_samples = True
    result_form = ResultForm(2)

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        raise TypeError("give the images and the labels as two inputs, not as a list")

    def role_source(self, index: int, output: Sample, inputs: Sequence[Sample]) -> Sample | None:
        return inputs[index]


def _partners(images: Batch, labels: Batch, drawn: Array, taken: Array) -> list[Batch]:
    return partners_at(images, labels, np.where(taken, drawn, np.arange(len(drawn))))


class _Mixing(PairMixing):
    alpha: Arg = arg(1.0, above=0, scalar=True)
    probability: Arg = arg(1.0, min=0, max=1, scalar=True)
    num_classes: int | None = arg(None, min=1)
    seed: int | None = None
    _weight: Arg = arg(None, scalar=True)
    _partner: Arg = arg(None, scalar=True)

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        drawn = copy.copy(self)
        drawn._weight = Beta(alpha=self.alpha, beta=self.alpha)()
        drawn._partner = BatchPermutation(no_fixed_points=True)()
        drawn.alpha = None
        return Operator.connect(drawn, identity, *inputs)

    def mix(
        self, ctx: Context, own: Sample, other: Sample, weight: Number, draws: list[Number]
    ) -> tuple[Sample, Number, Region | None]:
        """Return the mixed image, the share of it that is its own, and any window it pasted."""
        raise NotImplementedError

    def run(self, ctx: Context, images: Sample, labels: Sample) -> tuple[Sample, Sample]:
        image = ctx.place(images)
        label = ctx.place(checked_targets(ctx, images, labels, self.num_classes))
        coin, *draws = uniform_draws(ctx, 3)
        taken = coin < ctx.arg("probability")
        others = ctx.across(_partners, image, label, ctx.arg("_partner"), taken, outputs=3)
        mixed, weight, window = self.mix(
            ctx, image, others[0], n.where(taken, ctx.arg("_weight"), 1.0), draws
        )
        ctx.report("partner", others[2])
        ctx.report("weight", weight)
        if window is not None and isinstance(labels.role, Mask):
            return mixed, pasted(ctx, label, others[1], window, index=1)
        return mixed, blended_label(ctx, label, others[1], weight)


class Mixup(_Mixing, kind="mixup"):
    """Blend each sample and its label with another of its batch. Returns (images, soft labels).

    Each sample draws its own weight w, and becomes `w * own + (1 - w) * partner`. The partners
    are a random permutation of the batch, whose samples must have one shape.

    Args:
        alpha: The weight is drawn from Beta(alpha, alpha). 1 is uniform, and 0.2 is mild.
        probability: The chance that a sample is mixed.
        num_classes: Lets the labels be class numbers, which become float32 vectors of this
            length. Without it, they must be vectors or floats already.
    """

    def mix(
        self, ctx: Context, own: Sample, other: Sample, weight: Number, draws: list[Number]
    ) -> tuple[Sample, Number, Region | None]:
        return blended_image(ctx, own, other, weight), weight, None


class Cutmix(_Mixing, kind="cutmix"):
    """Paste into each picture a rectangle of another of its batch. Returns (images, soft labels).

    Each sample draws its own weight w and a centre. The rectangle has the picture's shape and
    the share 1 - w of its area, and is clipped; the labels are blended by the area that remains.
    The partners are a random permutation of the batch, whose pictures must have one shape. If the
    labels are marked masks, they get the same rectangle, and stay masks.

    Args:
        alpha: The weight is drawn from Beta(alpha, alpha). 1 is uniform.
        probability: The chance that a sample is mixed.
        num_classes: Lets the labels be class numbers, which become float32 vectors of this
            length. Without it, they must be vectors or floats already.
    """

    role_rules = Rules(Rule.REFUSED, mask=Rule.MOVED)

    def mix(
        self, ctx: Context, own: Sample, other: Sample, weight: Number, draws: list[Number]
    ) -> tuple[Sample, Number, Region | None]:
        picture, starts, sizes = Picture(own), [], []
        for draw, side in zip(draws, (picture.height, picture.width), strict=True):
            centre, length = draw * side, n.sqrt(1 - weight) * side
            start, end = (
                n.clamp(n.to_int(n.floor(centre + reach + 0.5)), 0, side)
                for reach in (-length / 2, length / 2)
            )
            starts.append(start)
            sizes.append(end - start)
        ctx.report("window", starts + sizes)
        window = Region(*starts, *sizes)
        share = 1 - window.height * window.width / n.maximum(picture.area, 1)
        return pasted(ctx, own, other, window), share, window
