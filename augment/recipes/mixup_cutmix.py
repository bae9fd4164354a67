"""timm's `Mixup`: a choice between mixup and CutMix, with label smoothing."""

from __future__ import annotations

import copy
from typing import Any, Literal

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
from dalliance.augment.recipes.mixing import PairMixing
from dalliance.kernels.batch import Array, Batch
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Mask, Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.basic import Beta


class MixupCutmix(PairMixing, kind="mixup_cutmix"):
    """Apply mixup or CutMix, and smooth the labels, as timm does. Returns (images, soft labels).

    Each sample's partner is the one at its place in the reversed batch; the middle one of an odd
    batch takes the first. The samples must have one shape. With `mixup_alpha=0` the labels may be
    marked masks, which get the same rectangle as their pictures.

    Args:
        mixup_alpha: The weight of mixup is drawn from Beta(alpha, alpha). 0 turns mixup off.
        cutmix_alpha: The same for the share of the area that CutMix keeps. 0 turns CutMix off.
        cutmix_minmax: The least and the most share of each side that the rectangle covers, which
            then lies inside the picture. It turns CutMix on, in place of `cutmix_alpha`.
        prob: The chance of mixing.
        switch_prob: The chance of CutMix, if both are on.
        mode: What shares one choice, weight and rectangle: the whole "batch", each "pair" of
            partners, or each sample, "elem".
        correct_lam: Weigh the labels by the area that remains once the rectangle is clipped.
        label_smoothing: The share of each label that is spread evenly over all classes.
        multi_label: Each class is a choice of its own, so smoothing moves its value towards 0.5.
        num_classes: Lets the labels be class numbers, which become float32 vectors of this
            length. Without it, they must be vectors already.
    """

    mixup_alpha: float = arg(1.0, min=0)
    cutmix_alpha: float = arg(0.0, min=0)
    cutmix_minmax: tuple[float, float] | None = arg(None, min=0, max=1)
    prob: Arg = arg(1.0, min=0, max=1, scalar=True)
    switch_prob: Arg = arg(0.5, min=0, max=1, scalar=True)
    mode: Literal["batch", "pair", "elem"] = "batch"
    correct_lam: bool = True
    label_smoothing: float = arg(0.1, min=0, max=1)
    multi_label: bool = False
    num_classes: int | None = arg(None, min=1)
    seed: int | None = None
    _mixup_weight: Arg = arg(None, scalar=True)
    _cutmix_weight: Arg = arg(None, scalar=True)

    role_rules = Rules(Rule.REFUSED, mask=Rule.MOVED)

    def validate(self) -> None:
        self._may_cut = bool(self.cutmix_alpha or self.cutmix_minmax)
        if not (self.mixup_alpha or self._may_cut):
            raise ValueError(
                "give mixup_alpha or cutmix_alpha above 0, or cutmix_minmax; "
                "to smooth the labels without mixing, give prob=0"
            )
        if self.cutmix_minmax and self.cutmix_minmax[0] > self.cutmix_minmax[1]:
            raise ValueError(f"cutmix_minmax must be (least, most), not {self.cutmix_minmax}")

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        drawn = copy.copy(self)
        drawn._mixup_weight, drawn._cutmix_weight = [
            Beta(alpha=alpha or 1, beta=alpha or 1)()
            for alpha in (self.mixup_alpha, self.cutmix_alpha)
        ]
        return Operator.connect(drawn, identity, *inputs)

    def run(self, ctx: Context, images: Sample, labels: Sample) -> tuple[Sample, Sample]:
        is_mask = isinstance(labels.role, Mask)
        if is_mask and self.mixup_alpha:
            raise ValueError("masks cannot be blended; give mixup_alpha=0, and cutmix_alpha")
        target = ctx.place(checked_targets(ctx, images, labels, self.num_classes))
        image = ctx.place(images)
        other, other_target, partner, shared = ctx.across(
            self._shared, image, target, *self._drawn(ctx, image), outputs=4
        )
        cuts, weight, *sides = ctx.values(shared)
        window = Region(*map(n.to_int, sides))
        ctx.report("partner", partner)
        ctx.report("weight", weight)
        ctx.report("window", list(window))
        if self._may_cut and cuts > 0:
            mixed = pasted(ctx, image, other, window)
        else:
            mixed = blended_image(ctx, image, other, weight)
        if is_mask:
            return mixed, pasted(ctx, target, other_target, window, index=1)
        if self.label_smoothing and not self.multi_label and (target.ndim != 1 or target.size < 2):
            raise ValueError(
                f"label_smoothing needs a share for each of several classes, but a label has the "
                f"shape {target.shape}; give label_smoothing=0, or mark masks with fn.as_mask"
            )
        even = 0.5 if self.multi_label else 1 / n.maximum(target.size, 1)
        return mixed, blended_label(ctx, target, other_target, weight, self.label_smoothing, even)

    def _drawn(self, ctx: Context, image: Sample) -> list[Number]:
        """Return whether the sample would cut, its weight, and its window, which may be empty.

        A sample that is not mixed cuts an empty window if it may, since that is an exact copy.
        """
        coin, switch, *draws = uniform_draws(ctx, 6)
        mixes = coin < ctx.arg("prob")
        weight = n.where(mixes, ctx.arg("_mixup_weight"), 1.0)
        if not self._may_cut:
            return [0, weight, 0, 0, 0, 0]
        picture, kept = Picture(image), ctx.arg("_cutmix_weight")
        top, height = self._span(picture.height, kept, draws[0], draws[2])
        left, width = self._span(picture.width, kept, draws[1], draws[3])
        if self.correct_lam or self.cutmix_minmax:
            kept = 1 - height * width / n.maximum(picture.area, 1)
        cuts = mixes & (switch < (ctx.arg("switch_prob") if self.mixup_alpha else 1))
        window = [n.where(cuts, each, 0) for each in (top, left, height, width)]
        return [n.where(mixes, cuts, True), n.where(cuts, kept, weight), *window]

    def _span(self, side: Number, kept: Number, place: Number, size: Number) -> list[Number]:
        """Return the rectangle's start and length along one side, given two uniform draws."""
        if self.cutmix_minmax:
            least, most = (n.to_int(side * share) for share in self.cutmix_minmax)
            length = least + n.to_int(size * (most - least))
            return [n.to_int(place * (side - length + 1)), length]
        length = n.to_int(side * n.sqrt(1 - kept))
        edge = n.to_int(place * side) - length // 2
        start = n.maximum(edge, 0)
        return [start, n.minimum(edge + length, side) - start]

    def _shared(self, images: Batch, targets: Batch, *drawn: Array) -> list[Batch]:
        """Return each sample's partner, and the draws of the first of its batch or pair."""
        own = np.arange(len(images))
        opposite = own[::-1]
        leaders = {"batch": 0 * own, "pair": np.minimum(own, opposite), "elem": own}[self.mode]
        rows = np.stack(drawn, axis=1).astype(np.float64)[leaders]
        places = np.where(opposite == own, 0, opposite)
        places = np.where((rows[:, 1] == 1) & (rows[:, 4] * rows[:, 5] == 0), own, places)
        return [*partners_at(images, targets, places), Batch.from_array(rows)]
