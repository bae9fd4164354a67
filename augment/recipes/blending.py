"""What the operators that mix two samples share: soft labels, blends and pasted windows."""

from __future__ import annotations

import functools

from dalliance.augment.color.base import require_type
from dalliance.augment.geometry.picture import Picture
from dalliance.augment.resampling.separable import has_fast_path
from dalliance.augment.tensors.strided import copy_window
from dalliance.kernels.batch import Array, Batch, DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.cpu.pointers import View, memmove
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import F16, F32, F64, I16, U8, U16, fma
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context, Region
from dalliance.pipeline.operators.roles import Instances, Mask
from dalliance.pipeline.operators.sample import Sample


@functools.cache
def _blend_kernel(dtype: DType, output_type: DType, smooths: bool = False) -> Kernel:
    kernel = Kernel("mixup")
    real = F64 if output_type == F64 else F32
    own, other = (kernel.buffer(n, dtype)[kernel.column].astype(real) for n in ("own", "other"))
    weight = kernel.scalar("weight", real)
    value = fma(weight, own, (1 - weight) * other)
    if smooths:
        value = fma(value, kernel.scalar("kept", real), kernel.scalar("spread", real))
    kernel.buffer("target", output_type)[kernel.column] = value
    return kernel


@functools.cache
def _class_vector_kernel() -> Kernel:
    kernel = Kernel("class_vector")
    kernel.buffer("vector", F32)[kernel.column] = kernel.column == kernel.scalar("label")
    return kernel


def partners_at(images: Batch, labels: Batch, places: Array) -> list[Batch]:
    """Return each sample's partner: its image, its label and its place. It may be the sample."""
    for name, batch in ("images", images), ("labels", labels):
        if not batch.is_uniform:
            raise ValueError(f"the {name} of a batch must have one shape; resize or pad them")
    return [images.take(places), labels.take(places), Batch.from_array(places)]


def checked_targets(ctx: Context, image: Sample, labels: Sample, num_classes: int | None) -> Sample:
    """Return the image's mask, or else its label in a form that can be blended."""
    if image.role is not None:
        raise ValueError("the first input must be pictures; give their masks as the second")
    if isinstance(labels.role, Instances):
        raise ValueError("masks of instances cannot be mixed; give a mask of classes")
    if not isinstance(labels.role, Mask):
        return _soft(ctx, labels, num_classes)
    sides = [(each.height, each.width) for each in (Picture(image), Picture(labels))]
    if sides[0] != sides[1]:
        raise ValueError(f"a mask must have its picture's size, {sides[0]}, not {sides[1]}")
    return labels


def _soft(ctx: Context, labels: Sample, num_classes: int | None) -> Sample:
    are_indices = labels.dtype.kind in "iu" and bool(labels.size == 1)
    if num_classes is None and are_indices:
        raise ValueError(
            "the labels are class numbers, so give num_classes, or fn.one_hot(labels, ...)"
        )
    if num_classes is None or (labels.shape == (num_classes,) and not are_indices):
        return labels
    if not are_indices:
        raise ValueError(
            f"with num_classes, a label must be one integer or {num_classes} shares, "
            f"not {labels.dtype} of shape {labels.shape}"
        )
    label = ctx.load(labels)
    if (label < 0) | (label >= num_classes):
        raise ValueError(
            f"a label is {label}, but num_classes={num_classes} allows 0 to {num_classes - 1}"
        )
    vector = ctx.empty((num_classes,), F32)
    ctx.launch(_class_vector_kernel(), 1, num_classes, label=label, vector=vector)
    return vector


def blended_image(ctx: Context, own: Sample, other: Sample, weight: Number) -> Sample:
    """Return `weight * own + (1 - weight) * other` as the first output."""
    require_type(own, (U8, U16, I16, F16, F32, F64))
    target = ctx.output(own.shape, own.dtype, own.layout)
    values = {"own": own, "other": other, "weight": weight, "target": target}
    ctx.launch(_blend_kernel(own.dtype, own.dtype), 1, own.size, **values)
    return target


def blended_label(
    ctx: Context, own: Sample, other: Sample, weight: Number, smoothing: float = 0, even: Number = 0
) -> Sample:
    """Return a blend as the second output, moved the share `smoothing` of the way to `even`."""
    dtype = own.dtype if own.dtype.kind == "f" else F32
    target = ctx.output(own.shape, dtype, own.layout, index=1)
    values = {"own": own, "other": other, "weight": weight, "target": target}
    if smoothing:
        values |= {"kept": 1 - smoothing, "spread": smoothing * even}
    ctx.launch(_blend_kernel(own.dtype, dtype, bool(smoothing)), 1, own.size, **values)
    return target


@Translated
def _splice(row: View) -> None:
    """The CPU's own paste, which writes each byte once and in order. Widths are in bytes."""
    own, other, target, planes, height, pitch = row[0], row[1], row[2], row[3], row[4], row[5]
    top, rows, left, length, done = row[6], row[7], row[8], row[9], 0
    for plane in range(planes):
        for y in range(top, top + rows):
            start = (plane * height + y) * pitch + left
            memmove(target + done, own + done, start - done)
            memmove(target + start, other + start, length)
            done = start + length
    memmove(target + done, own + done, planes * height * pitch - done)


def pasted(ctx: Context, own: Sample, other: Sample, window: Region, index: int = 0) -> Sample:
    """Return a picture or a mask that has another's pixels in a window, as output `index`."""
    picture = Picture(own, index)
    target = picture.output(ctx, picture.height, picture.width)
    if has_fast_path(ctx):
        pixel = picture.lanes * own.dtype.itemsize
        sides = picture.planes, picture.height, picture.width * pixel
        rows, run = (window.top, window.height), (window.left * pixel, window.width * pixel)
        ctx.call(_splice, own.address, other.address, target.address, *sides, *rows, *run)
        return target
    ctx.launch(copy_kernel(own.dtype), 1, own.size, source=own, target=target)
    corner = picture.by_axis(window.top, window.left, 0)
    shape = picture.by_axis(window.height, window.width, picture.channels)
    copy_window(ctx, other.reshape(target.shape), target, shape, corner, corner)
    return target
