"""mixup (Zhang et al., 2018) and CutMix (Yun et al., 2019), with a draw for each sample."""

from __future__ import annotations

import copy
import functools
from typing import Any

import numpy as np

from dalliance.augment.color.base import area, planes_and_lanes, require_type
from dalliance.augment.draws import uniform_draws
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.recipes.rectangle import launch_over, rectangle_element
from dalliance.kernels.batch import Array, Batch, DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.expr import F16, F32, F64, I16, U8, U16, fma
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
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
def _patch_kernel(dtype: DType, lanes: int) -> Kernel:
    kernel = Kernel("cutmix")
    index, _ = rectangle_element(kernel, lanes)
    kernel.buffer("target", dtype)[index] = kernel.buffer("source", dtype)[index]
    return kernel


def _blend(ctx: Context, batch: Batch, partners: Array, weights: Array, target: Batch) -> None:
    batch = ctx.place(batch)
    values = {"own": batch, "other": batch.take(partners), "weight": weights, "target": target}
    ctx.launch(_blend_kernel(batch.dtype, target.dtype), 1, batch.sizes, **values)


class _Mixing(Operator):
    alpha: Arg = arg(1.0, above=0, scalar=True)
    probability: Arg = arg(1.0, min=0, max=1, scalar=True)
    num_classes: int | None = arg(None, min=1)
    seed: int | None = None
    _weight: Arg = arg(None, scalar=True)
    _partner: Arg = arg(None, scalar=True)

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
        self, ctx: Context, images: Batch, partners: Array, weights: Array, draws: Array
    ) -> tuple[Batch, Array]:
        """Queue the mixed images, and return them with the share that each keeps of itself."""
        raise NotImplementedError

    def run(self, ctx: Context, images: Batch, labels: Batch) -> tuple[Batch, Batch]:
        for name, batch in ("images", images), ("labels", labels):
            if batch.role is not None:
                raise ValueError(f"{name} must not be masks, boxes or the labels of boxes")
            if not batch.is_uniform:
                raise ValueError(f"the {name} of a batch must have one shape; resize or pad them")
        labels = self._soft(ctx, labels)
        coin, *draws = uniform_draws(ctx, 3)
        taken = coin < ctx.arg("probability")
        partners = np.where(taken, ctx.arg("_partner"), np.arange(ctx.count))
        weights = np.where(taken, ctx.arg("_weight").astype(np.float64), 1.0)
        mixed, weights = self.mix(ctx, images, partners, weights, np.array(draws))
        ctx.report("partner", partners)
        ctx.report("weight", weights)
        dtype = labels.dtype if labels.dtype.kind == "f" else F32
        soft = ctx.output(labels.extents, dtype, labels.layout, index=1)
        _blend(ctx, labels, partners, weights, soft)
        return mixed, soft

    def _soft(self, ctx: Context, labels: Batch) -> Batch:
        are_indices = labels.sizes == 1 and labels.dtype.kind in "iu"
        if self.num_classes is None and are_indices:
            raise ValueError(
                "the labels are class numbers, so give num_classes, or fn.one_hot(labels, ...)"
            )
        if self.num_classes is None or (labels.extents == (self.num_classes,) and not are_indices):
            return labels
        if not are_indices:
            raise ValueError(
                f"with num_classes, a label must be one integer or {self.num_classes} shares, "
                f"not {labels.dtype} of shape {labels.extents}"
            )
        classes = ctx.read(labels).array().reshape(-1)
        if (wrong := (classes < 0) | (classes >= self.num_classes)).any():
            raise ValueError(
                f"a label is {classes[wrong][0]}, but num_classes={self.num_classes} allows "
                f"0 to {self.num_classes - 1}"
            )
        vectors = np.zeros((ctx.count, self.num_classes), F32)
        vectors[np.arange(ctx.count), classes] = 1
        return Batch.from_array(vectors)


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
        self, ctx: Context, images: Batch, partners: Array, weights: Array, draws: Array
    ) -> tuple[Batch, Array]:
        require_type(images, (U8, U16, I16, F16, F32, F64))
        target = ctx.output(images.extents, images.dtype, images.layout)
        _blend(ctx, images, partners, weights, target)
        return target, weights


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
        self, ctx: Context, images: Batch, partners: Array, weights: Array, draws: Array
    ) -> tuple[Batch, Array]:
        picture, images = Picture(images), ctx.place(images)
        sides = np.array([[picture.height], [picture.width]])
        centres, lengths = draws * sides, np.sqrt(1 - weights) * sides
        start, end = (
            np.clip(np.floor(centres + reach + 0.5), 0, sides).astype(np.int64)
            for reach in (-lengths / 2, lengths / 2)
        )
        window = (*start, *(end - start))
        ctx.report("window", np.array(window).T)
        target = picture.output(ctx, picture.height, picture.width)
        ctx.launch(copy_kernel(images.dtype), 1, images.sizes, source=images, target=target)
        kernel = _patch_kernel(images.dtype, planes_and_lanes(picture)[1])
        launch_over(ctx, kernel, picture, window, source=images.take(partners), target=target)
        return target, 1 - window[2] * window[3] / max(area(picture), 1)
