"""Turns a mask that is painted in colours into labels."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

from dalliance.augment.detection.mask_bounds import mask_bounds
from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.batch import Array, DType
from dalliance.kernels.cached import cached_property
from dalliance.kernels.expr import I32, U8, U32, cast, where
from dalliance.kernels.kernel import Kernel
from dalliance.pipeline.operators.arguments import Limits, arg, numeric_constant
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Mask, Rule, Rules
from dalliance.pipeline.operators.sample import Sample

MOST_COLORS = 1024
_LABELS = Limits(min=-(2**31), max=2**31 - 1, integer=True)
_GOLDEN = 0x9E3779B1  # about 2**32 over the golden ratio
_TRIES = 64  # multipliers for each size of table


def _packed(red: Any, green: Any, blue: Any) -> Any:
    return red | green << 8 | blue << 16


def _perfect_hash(keys: Array) -> tuple[int, int, Array]:
    """Return a multiplier and a shift that give each key a slot of its own, and the slots."""
    for attempt in itertools.count(_TRIES * len(keys).bit_length()):
        multiplier, shift = pow(_GOLDEN, attempt, 2**32), 32 - attempt // _TRIES
        slots = keys * np.uint32(multiplier) >> shift
        if len(np.unique(slots)) == len(keys):
            break
    return multiplier, shift, slots


@functools.cache
def _kernel(lanes: int, dtype: DType, checks: bool) -> Kernel:
    """A slot's entry is its colour, above a byte that is its label if labels are bytes."""
    kernel = Kernel("colors_to_labels")
    source = kernel.buffer("source", U8)
    if lanes == 1:
        channels = [source[plane * kernel.columns + kernel.column] for plane in range(3)]
    else:
        channels = source.load(kernel.column * lanes, lanes)[:3]
    key = _packed(*(cast(each, U32) for each in channels))
    slot = key * kernel.scalar("multiplier", U32) >> kernel.scalar("shift", U32)
    entry = kernel.buffer("entries", U32)[slot]
    label = cast(entry, U8) if dtype == U8 else kernel.buffer("labels", dtype)[slot]
    is_known = entry >> 8 == key
    if checks:
        kernel.buffer("missed", U8)[kernel.column] = ~is_known
    else:
        label = where(is_known, label, kernel.scalar("unknown", dtype))
    kernel.buffer("target", dtype)[kernel.column] = label
    return kernel


class ColorsToLabels(Operator, kind="colors_to_labels"):
    __doc__ = f"""Turn a uint8 RGB picture whose colours stand for classes into a mask (HW).

    The result is marked as a mask. It is uint8 if all its labels are from 0 to 255, else int32.
    Convert before any resizing, which would blend the colours. An alpha channel is ignored.

    Args:
        colors: Up to {MOST_COLORS:,} different rows of (red, green, blue).
        labels: Each colour's label. By default it is the colour's place, from 0.
        unknown_label: The label of any other colour. Without it, such a pixel is an error.
        fill_value: The label of new pixels where the mask is padded later, as in `fn.as_mask`.
    """

    colors: Any
    labels: Any = None
    unknown_label: int | None = arg(None, min=_LABELS.min, max=_LABELS.max)
    fill_value: int = arg(0, min=_LABELS.min, max=_LABELS.max)

    role_rules = Rules(Rule.REFUSED, mask=Rule.ASSIGNED)

    def validate(self) -> None:
        colors = numeric_constant("colors", self.colors, Limits(min=0, max=255, integer=True))
        if colors.ndim != 2 or colors.shape[1] != 3 or not 0 < len(colors) <= MOST_COLORS:
            raise ValueError(
                f"colors must be 1 to {MOST_COLORS:,} rows of (red, green, blue), not of shape "
                f"{colors.shape}"
            )
        rows, counts = np.unique(colors, axis=0, return_counts=True)
        if counts.max() > 1:
            raise ValueError(f"colors has {tuple(rows[counts.argmax()].tolist())} more than once")
        given = range(len(colors)) if self.labels is None else self.labels
        labels = numeric_constant("labels", given, _LABELS)
        if labels.shape != (len(colors),):
            raise ValueError(
                f"labels must be one for each of the {len(colors)} colours, not of shape "
                f"{labels.shape}"
            )
        self.colors, self.labels = colors.astype(U8), labels.astype(I32)

    @cached_property
    def _table(self) -> tuple[int, int, Array, Array]:
        """The hash's multiplier and shift, and each slot's entry and label."""
        keys = _packed(*self.colors.astype(U32).T)
        multiplier, shift, slots = _perfect_hash(keys)
        # A free slot holds the first colour, which is never looked up there.
        places = np.zeros(1 << 32 - shift, np.intp)
        places[slots] = np.arange(len(keys))
        return multiplier, shift, (keys << 8 | self.labels.astype(U8))[places], self.labels[places]

    def run(self, ctx: Context, x: Sample) -> Sample:
        picture = Picture(x)
        if x.dtype != U8 or picture.channels not in (3, 4):
            raise ValueError(
                f"the input must be uint8 with 3 or 4 channels, not {x.dtype} of shape {x.shape}"
            )
        used = np.array([*self.labels, self.unknown_label or 0, self.fill_value])
        dtype, checks = U8 if (used == used.astype(U8)).all() else I32, self.unknown_label is None
        multiplier, shift, entries, labels = self._table
        size = picture.height, picture.width
        output, missed = ctx.output(size, dtype, "HW"), ctx.empty((int(checks), *size), U8)
        given = {"source": x, "target": output, "missed": missed, "unknown": self.unknown_label}
        given |= {"entries": ctx.constant(entries), "labels": ctx.constant(labels)}
        kernel = _kernel(picture.lanes, dtype, checks)
        ctx.launch(kernel, 1, picture.area, multiplier=multiplier, shift=shift, **given)
        if checks and ctx.load(mask_bounds(ctx, missed), 2):
            raise _unknown_color(ctx.peek(x), ctx.peek(missed)[0], picture.planar)
        return output.marked(Mask(self.fill_value))


def _unknown_color(pixels: Array, missed: Array, planar: bool) -> ValueError:
    y, x = np.argwhere(missed)[0]
    color = (pixels[:3, y, x] if planar else pixels[y, x, :3]).tolist()
    return ValueError(
        f"the colour {tuple(color)} at row {y}, column {x} is not among colors; add it, or give "
        "unknown_label. JPEG files and resizing blend the colours of a mask"
    )
