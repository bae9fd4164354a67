"""mixup (Zhang et al., 2018) and CutMix (Yun et al., 2019), with a draw for each sample."""

from __future__ import annotations

import copy
import functools
from typing import Any

import numpy as np

from dalliance.augment.color.base import require_type
from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.tensors.strided import copy_window
from dalliance.kernels.batch import Array, Batch, DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.expr import F16, F32, F64, I16, U8, U16, fma
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.basic import Beta
from dalliance.rng.batches import BatchPermutation


@functools.cache
def _blend_kernel(dtype: DType, output_type: DType) -> Kernel:
    kernel = Kernel("mixup")
    real = F64 if output_type == F64 else F32
    own, other = (kernel.buffer(n, dtype)[kernel.column].astype(real) for n in ("own", "other"))
    weight = kernel.scalar("weight", real)
    kernel.buffer("target", output_type)[kernel.column] = fma(weight, own, (1 - weight) * other)
    return kernel


@functools.cache
def _class_vector_kernel() -> Kernel:
    kernel = Kernel("class_vector")
    kernel.buffer("vector", F32)[kernel.column] = kernel.column == kernel.scalar("label")
    return kernel


def _blend(ctx: Context, own: Sample, other: Sample, weight: Number, target: Sample) -> None:
    values = {"own": own, "other": other, "weight": weight, "target": target}
    ctx.launch(_blend_kernel(own.dtype, target.dtype), 1, own.size, **values)


def _partners(images: Batch, labels: Batch, drawn: Array, taken: Array) -> list[Batch]:
    """Return each sample's partner: its image, its label and its place. It may be the sample."""
    for name, batch in ("images", images), ("labels", labels):
        if not batch.is_uniform:
            raise ValueError(f"the {name} of a batch must have one shape; resize or pad them")
    places = np.where(taken, drawn, np.arange(len(drawn)))
    return [images.take(places), labels.take(places), Batch.from_array(places)]


class _Mixing(Operator):
    alpha: Arg = arg(1.0, above=0, scalar=True)
    probability: Arg = arg(1.0, min=0, max=1, scalar=True)
    num_classes: int | None = arg(None, min=1)
    seed: int | None = None
    _weight: Arg = arg(None, scalar=True)
    _partner: Arg = arg(None, scalar=True)

    role_rules = Rules(Rule.REFUSED)
    mixes_samples = True

    @property
    def output_count(self) -> int:
        return 2

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        drawn = copy.copy(self)
        drawn._weight = Beta(alpha=self.alpha, beta=self.alpha)()
        drawn._partner = BatchPermutation(no_fixed_points=True)()
        drawn.alpha = None
        return Operator.connect(drawn, identity, *inputs)

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        raise TypeError("give the images and the labels as two inputs, not as a list")

    def mix(
        self, ctx: Context, own: Sample, other: Sample, weight: Number, draws: list[Number]
    ) -> tuple[Sample, Number]:
        """Return the mixed image, and the share of it that is its own."""
        raise NotImplementedError

    def run(self, ctx: Context, images: Sample, labels: Sample) -> tuple[Sample, Sample]:
        image, label = ctx.place(images), ctx.place(self._soft(ctx, labels))
        coin, *draws = uniform_draws(ctx, 3)
        taken = coin < ctx.arg("probability")
        others = ctx.across(_partners, image, label, ctx.arg("_partner"), taken, outputs=3)
        mixed, weight = self.mix(
            ctx, image, others[0], n.where(taken, ctx.arg("_weight"), 1.0), draws
        )
        ctx.report("partner", others[2])
        ctx.report("weight", weight)
        dtype = label.dtype if label.dtype.kind == "f" else F32
        soft = ctx.output(label.shape, dtype, label.layout, index=1)
        _blend(ctx, label, others[1], weight, soft)
        return mixed, soft

    def _soft(self, ctx: Context, labels: Sample) -> Sample:
        are_indices = labels.dtype.kind in "iu" and bool(labels.size == 1)
        if self.num_classes is None and are_indices:
            raise ValueError(
                "the labels are class numbers, so give num_classes, or fn.one_hot(labels, ...)"
            )
        if self.num_classes is None or (labels.shape == (self.num_classes,) and not are_indices):
            return labels
        if not are_indices:
            raise ValueError(
                f"with num_classes, a label must be one integer or {self.num_classes} shares, "
                f"not {labels.dtype} of shape {labels.shape}"
            )
        label = ctx.load(labels)
        if (label < 0) | (label >= self.num_classes):
            raise ValueError(
                f"a label is {label}, but num_classes={self.num_classes} allows "
                f"0 to {self.num_classes - 1}"
            )
        vector = ctx.empty((self.num_classes,), F32)
        ctx.launch(_class_vector_kernel(), 1, self.num_classes, label=label, vector=vector)
        return vector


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
    ) -> tuple[Sample, Number]:
        require_type(own, (U8, U16, I16, F16, F32, F64))
        target = ctx.output(own.shape, own.dtype, own.layout)
        _blend(ctx, own, other, weight, target)
        return target, weight


class Cutmix(_Mixing, kind="cutmix"):
    """Paste into each picture a rectangle of another of its batch. Returns (images, soft labels).

    Each sample draws its own weight w and a centre. The rectangle has the picture's shape and
    the share 1 - w of its area, and is clipped; the labels are blended by the area that remains.
    The partners are a random permutation of the batch, whose pictures must have one shape.

    Args:
        alpha: The weight is drawn from Beta(alpha, alpha). 1 is uniform.
        probability: The chance that a sample is mixed.
        num_classes: Lets the labels be class numbers, which become float32 vectors of this
            length. Without it, they must be vectors or floats already.
    """

    def mix(
        self, ctx: Context, own: Sample, other: Sample, weight: Number, draws: list[Number]
    ) -> tuple[Sample, Number]:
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
        target = picture.output(ctx, picture.height, picture.width)
        ctx.launch(copy_kernel(own.dtype), 1, own.size, source=own, target=target)
        corner = picture.by_axis(starts[0], starts[1], 0)
        shape = picture.by_axis(sizes[0], sizes[1], picture.channels)
        copy_window(ctx, other.reshape(target.shape), target, shape, corner, corner)
        return target, 1 - sizes[0] * sizes[1] / n.maximum(picture.area, 1)
