"""Simple Copy-Paste (Ghiasi et al., 2021): some objects of one sample are pasted on another."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Sequence

import numpy as np

from dalliance.augment.detection.mask_bounds import bounds_before_and_after
from dalliance.augment.detection.objects import (
    OnLists,
    is_rows,
    joined_rows,
    kept_objects,
    only_picture,
    require_alike,
    row_model,
    with_free_count,
    with_partners,
)
from dalliance.augment.geometry.boxes import (
    Selection,
    from_corners,
    kept_rows,
    require_row_for_each,
    require_rows,
    selected,
    to_corners,
)
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import DType
from dalliance.kernels.copy import copy_kernel
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import BOOL, F64, I32, U8, const, loop, select, where
from dalliance.kernels.kernel import Kernel
from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.roles import Boxes, Instances, Keypoints
from dalliance.pipeline.operators.sample import Sample
from dalliance.rng.stream import kernel_stream, stream_values


@functools.cache
def _coins_kernel() -> Kernel:
    kernel = Kernel("object_coins", vectorize=False)
    coin = kernel_stream(kernel, kernel.column).bernoulli(kernel.scalar("probability", F64))
    kernel.buffer("flags", BOOL)[kernel.column] = coin
    return kernel


@functools.cache
def _visible_kernel(dtype: DType) -> Kernel:
    """Give 255 where none of the pasted masks lies, and 0 elsewhere."""
    kernel = Kernel("outside_masks")
    masks = kernel.buffer("masks", dtype)
    (kernel.buffer("visible", U8)[kernel.column],) = loop(
        kernel.scalar("count"),
        [const(255, U8)],
        lambda at, state: [where(masks[at * kernel.columns + kernel.column], 0, state[0])],
    )
    return kernel


@functools.cache
def _erase_kernel(dtype: DType) -> Kernel:
    kernel = Kernel("erase_covered")
    start = kernel.buffer("places", I32)[kernel.row] * kernel.columns
    own = kernel.buffer("own", dtype)[start + kernel.column]
    value = select(kernel.buffer("visible", U8)[kernel.column], own, const(0, dtype))
    kernel.buffer("target", dtype)[kernel.row * kernel.columns + kernel.column] = value
    return kernel


@functools.cache
def _paste_kernel(dtype: DType, lanes: int) -> Kernel:
    """A row is a plane. A column is a pixel of `lanes` channels, or with no `lanes` one element."""
    kernel = Kernel("paste_objects")
    pixel, held = kernel.column if lanes else kernel.column // kernel.scalar("channels"), lanes or 1
    start = (kernel.row * kernel.columns + kernel.column) * held
    own, other = (kernel.buffer(name, dtype).load(start, held) for name in ("own", "other"))
    is_visible = kernel.buffer("visible", U8)[pixel]
    values = [select(is_visible, *pair) for pair in zip(own, other, strict=True)]
    kernel.buffer("target", dtype).store(start, values)
    return kernel


@Translated
def _clear_overlapping(row: View) -> None:
    """Clear the flag of each new box that would hide too large a share of an old one."""
    new, old = view(row[0], row[1], np.float64), view(row[2], row[3], np.float64)
    flags, limit = view(row[4], row[5], np.uint8), view(row[6], 1, np.float64)[0]
    for box in range(row[5]):
        for other in range(0, row[3], 4):
            shared, area = 1.0, 1.0
            for axis in range(2):
                low, high, at = old[other + axis], old[other + axis + 2], 4 * box + axis
                shared *= max(min(high, new[at + 2]) - max(low, new[at]), 0.0)
                area *= high - low
            flags[box] &= shared <= limit * area


@Translated
def _tighten(row: View) -> None:
    """Move in each side of a box whose mask has shrunk there. Flag the boxes that remain."""
    corners, is_kept = view(row[0], row[1], np.float64), view(row[2], row[3], np.uint8)
    before, after = view(row[4], row[5], np.float64), view(row[6], row[7], np.float64)
    units = view(row[8], 2, np.float64)
    for box in range(row[3]):
        is_kept[box] = after[4 * box + 2] > 0.0 or before[4 * box + 2] == 0.0
        for axis in range(2):
            at = 4 * box + axis
            low, high = after[at] / units[axis], after[at + 2] / units[axis]
            first = corners[at] if after[at] == before[at] else low
            second = corners[at + 2] if after[at + 2] == before[at + 2] else high
            fits = first < second  # unless the box did not hold all of its mask
            corners[at], corners[at + 2] = first if fits else low, second if fits else high


def _places(inputs: Sequence[Sample]) -> tuple[int, int]:
    """Return where a list has its boxes and its stack of masks."""
    boxes, stacks = (
        [at for at, x in enumerate(inputs) if isinstance(x.role, role)]
        for role in (Boxes, Instances)
    )
    if len(boxes) != 1 or len(stacks) != 1:
        raise ValueError(
            "a sample must have one set of boxes and one stack of masks, as in [image, boxes, "
            "labels, masks]; mark them with fn.as_boxes(boxes, labels, fn.as_mask(masks), ...)"
        )
    return boxes[0], stacks[0]


class _Pick(OnLists, kind="pick"):
    """Leaves the donor with the objects that are pasted."""

    probability: Arg = arg(min=0, max=1, scalar=True)
    max_overlap: Arg = arg(min=0, max=1, scalar=True)
    seed: int | None = None

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("samples", inspect.Parameter.VAR_POSITIONAL)]

    def run(self, ctx: Context, *inputs: Sample) -> Sequence[Sample]:
        donor, members = inputs[: len(inputs) // 2], dict(enumerate(inputs[: len(inputs) // 2]))
        (place, _), picture = _places(donor), only_picture(donor)
        own = inputs[len(donor) + place]
        require_alike(place, [own, donor[place]])
        flags = ctx.empty(donor[place].shape[:1], BOOL, on_host=True)
        given = {"flags": flags, "probability": ctx.arg("probability")}
        ctx.launch_on_host(_coins_kernel(), 1, flags.size, **given, **stream_values(ctx))
        corners = (to_corners(ctx, x, x.role) for x in (donor[place], own))
        ctx.call(_clear_overlapping, *corners, flags, ctx.tensor(ctx.arg("max_overlap"), F64))
        ctx.report("pasted", flags)
        members |= kept_objects(ctx, members, place, selected(ctx, flags))
        return [with_free_count(ctx, x, picture) for x in members.values()]


class _Loosen(OnLists, kind="own"):
    """Checks the sample that is pasted on, so that the two samples' guards do not multiply."""

    def run(self, ctx: Context, *inputs: Sample) -> Sequence[Sample]:
        _places(inputs)
        picture = only_picture(inputs)
        return [with_free_count(ctx, x, picture) for x in inputs]


class CopyPaste(OnLists, kind="copy_paste"):
    """Paste some objects of a donor on a sample, each at the place that it has in the donor.

    `fn.copy_paste(sample, donor)` takes two lists such as `[image, boxes, labels, masks]`, whose
    pictures have one size, and returns one. In a pipeline, `fn.copy_paste(sample)` takes the donor
    from the batch. A mask of class labels in the list is pasted as the picture is.

    The pasted objects come last. The sample's own masks lose what is covered, their boxes shrink
    with them, and an object that is covered whole drops out. Keypoints keep their visibility.

    Args:
        probability: The chance that each of the donor's objects is pasted.
        max_overlap: Leave out an object whose box would hide more than this share of one of the
            sample's boxes. YOLO takes 0.3, with the sample's mirror image as the donor.
    """

    probability: Arg = arg(0.5, min=0, max=1, scalar=True)
    max_overlap: Arg = arg(1.0, min=0, max=1, scalar=True)
    seed: int | None = None

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        (sample,) = super().input_parameters()
        return [sample, sample.replace(name="donor", default=None)]

    def connect_lists(self, identity: Identity, lists: list[list[DataNode]]) -> list[DataNode]:
        sample, donor = with_partners(lists[0], 1) if len(lists) == 1 else lists
        sample = _Loosen()(sample)
        donor = _Pick(probability=self.probability, max_overlap=self.max_overlap)(donor, sample)
        return super().connect_lists(identity, [sample, donor])

    def run(self, ctx: Context, *inputs: Sample) -> Sequence[Sample]:
        own, donor = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
        for place, parts in enumerate(zip(own, donor, strict=True)):
            require_alike(place, parts)
        picture, other = only_picture(own), only_picture(donor)
        if (picture.height != other.height) | (picture.width != other.width):
            raise ValueError(
                f"the sample and the donor must have one size, not {picture.height}x"
                f"{picture.width} and {other.height}x{other.width}; crop or resize both first"
            )
        masks, visible = donor[_places(donor)[1]], ctx.empty((picture.area,), U8, on_host=True)
        given = {"masks": masks, "visible": visible, "count": masks.shape[0]}
        ctx.launch_on_host(_visible_kernel(masks.dtype), 1, picture.area, **given)
        boxes, selection = _uncovered(ctx, own, picture, visible)
        at_boxes, outputs = _places(own)[0], []
        for place, (x, pasted) in enumerate(zip(own, donor, strict=True)):
            if isinstance(x.role, Keypoints) and not x.role.per_box:
                outputs.append(x)
            elif is_rows(x):
                kept = kept_rows(ctx, boxes if place == at_boxes else x, selection)
                outputs.append(joined_rows(ctx, place, [kept, pasted]))
            elif isinstance(x.role, Instances):
                outputs.append(_joined_masks(ctx, place, x, pasted, selection, visible))
            else:
                outputs.append(_pasted(ctx, Picture(x, place), pasted, visible))
        return outputs


def _uncovered(
    ctx: Context, inputs: Sequence[Sample], picture: Picture, visible: Sample
) -> tuple[Sample, Selection]:
    """Return a sample's boxes as they have shrunk, and which of its objects remain."""
    boxes, masks = (inputs[at] for at in _places(inputs))
    require_rows(boxes.role, inputs)
    corners = to_corners(ctx, boxes, boxes.role)
    require_row_for_each(masks, corners.shape[0])
    flags = ctx.empty(corners.shape[:1], BOOL, on_host=True)
    units = ctx.tensor((picture.width, picture.height) if boxes.role.relative else (1, 1), F64)
    ctx.call(_tighten, corners, flags, *bounds_before_and_after(ctx, masks, visible), units)
    return from_corners(ctx, corners, boxes.role), selected(ctx, flags)


def _joined_masks(
    ctx: Context, place: int, own: Sample, pasted: Sample, kept: Selection, visible: Sample
) -> Sample:
    dtype, count = row_model(place, [own, pasted], axes=1).dtype, kept.places.size
    output = ctx.output((count + pasted.shape[0], *own.shape[1:]), dtype, "CHW", place)
    if own.dtype == dtype:  # a stack of another type is empty
        given = {"own": own, "places": kept.places, "visible": visible, "target": output}
        ctx.launch(_erase_kernel(dtype), count, visible.size, **given)
    if pasted.dtype == dtype:
        rest = output.view(count * visible.size, pasted.shape)
        ctx.launch(copy_kernel(dtype), 1, pasted.size, source=pasted, target=rest)
    return output


def _pasted(ctx: Context, picture: Picture, other: Sample, visible: Sample) -> Sample:
    output = picture.output(ctx, picture.height, picture.width)
    lanes = picture.lanes if picture.lanes <= MAX_LANES else 0
    given = {"own": picture.sample, "other": other, "visible": visible, "target": output}
    grid = picture.planes, picture.area * (1 if lanes else picture.lanes)
    ctx.launch(_paste_kernel(output.dtype, lanes), *grid, channels=picture.lanes, **given)
    return output
