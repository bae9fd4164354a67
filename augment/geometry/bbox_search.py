"""The search for a crop window that suits a sample's boxes, and its use of the random stream.

Attempt `n` takes its window from element `n`: draws 0 and 1 give the width and height, and 2 and 3
the left and top. Draws 4 and 5 of element `n // num_attempts` choose its threshold.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

from dalliance.kernels.expr import (
    BOOL,
    F64,
    I32,
    Expr,
    cast,
    const,
    floor,
    loop,
    maximum,
    minimum,
    where,
)
from dalliance.kernels.kernel import Kernel
from dalliance.rng.stream import Stream, kernel_stream


@dataclass(frozen=True)
class Criteria:
    """The choices that change the search's code."""

    fixed_size: bool
    fixed_aspect: bool
    by_union: bool
    all_boxes: bool
    by_centre: bool


class _Drawer:
    def __init__(self, kernel: Kernel, criteria: Criteria):
        self.criteria = criteria
        self.least, self.most, self.narrowest, self.widest = (
            kernel.scalar(name, F64) for name in ("least", "most", "narrowest", "widest")
        )
        self.whole = [kernel.scalar(name, F64) for name in ("width", "height")]
        self.crop = [kernel.scalar(name, F64) for name in ("crop_width", "crop_height")]

    def window(self, rng: Stream) -> tuple[Expr, list[Expr]]:
        """Return whether the aspect ratio is allowed, and the relative left, top, right, bottom."""
        u = [cast(rng.uniform(), F64) for _ in range(4)]
        allowed = const(True, BOOL)
        if self.criteria.fixed_size:
            starts, ends = [], []
            for share, whole, crop in zip(u[2:], self.whole, self.crop, strict=True):
                start = floor(share * (abs(whole - crop) + 1)) + minimum(whole - crop, 0.0)
                starts.append(start / whole)
                ends.append((start + crop) / whole)
            return allowed, starts + ends
        width, height = (self.least + (self.most - self.least) * share for share in u[:2])
        stretch = self.whole[0] / self.whole[1]
        if self.criteria.fixed_aspect:
            longer, ratio = maximum(width, height), self.widest / stretch
            width, height = longer * minimum(ratio, 1.0), longer / maximum(ratio, 1.0)
        else:
            aspect = width * stretch / height
            allowed = (aspect >= self.narrowest) & (aspect <= self.widest)
        left, top = u[2] * (1 - width), u[3] * (1 - height)
        return allowed & (width * height > 0), [left, top, left + width, top + height]


def _area(box: list[Expr]) -> Expr:
    return maximum(box[2] - box[0], 0.0) * maximum(box[3] - box[1], 0.0)


def _judge(
    box: list[Expr], window: list[Expr], prune: Expr, criteria: Criteria
) -> tuple[Expr, Expr]:
    """Return how well the window covers a box, and whether the box stays."""
    shared = _area([*map(maximum, box[:2], window[:2]), *map(minimum, box[2:], window[2:])])
    whole = _area(box) + _area(window) - shared if criteria.by_union else _area(box)
    if criteria.by_centre:
        x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        stays = (x >= window[0]) & (x < window[2]) & (y >= window[1]) & (y < window[3])
    else:
        stays = (shared > 0) & (shared >= prune * _area(box))
    return where(shared > 0, shared / whole, 0.0), stays


@functools.cache
def search_kernel(criteria: Criteria) -> Kernel:
    """Give `result` the window, whether it met its threshold, and whether it is no crop at all."""
    kernel = Kernel("bbox_search", vectorize=False)
    boxes, thresholds = kernel.buffer("boxes", F64), kernel.buffer("thresholds", F64)
    count, prune = boxes.size // 4, kernel.scalar("prune", F64)
    per_threshold, drawer = kernel.scalar("attempts"), _Drawer(kernel, criteria)
    stream = kernel_stream(kernel)
    no, zero, one = const(False, BOOL), const(0, F64), const(1, F64)

    def attempt(number: Expr, state: list[Expr]) -> list[Expr]:
        allowed, window = drawer.window(stream.at(number))
        threshold = thresholds[
            cast(stream.at(number // per_threshold).integer(thresholds.size), I32)
        ]

        def include(index: Expr, so_far: list[Expr]) -> list[Expr]:
            cover, stays = _judge(boxes.load(index * 4, 4), window, prune, criteria)
            return [
                (minimum if criteria.all_boxes else maximum)(so_far[0], cover),
                so_far[1] | stays,
            ]

        cover, any_stays = loop(count, [one if criteria.all_boxes else zero, no], include)
        uncropped = threshold < 0
        met = allowed & ((count == 0) | any_stays & (cover >= threshold))
        # Should no attempt succeed, a window that keeps a box beats any that keeps none.
        score = where(allowed, cover + cast(any_stays, F64), -1.0)
        better = met | (score > state[2])
        best = [
            where(better, new, old) for new, old in zip([score, *window], state[2:], strict=True)
        ]
        return [met | uncropped, uncropped, *best]

    initial = [no, no, -one, zero, zero, one, one]
    done, uncropped, _, *window = loop(kernel.scalar("limit"), initial, attempt, lambda s: s[0])
    window = [where(uncropped, a, b) for a, b in zip(initial[3:], window, strict=True)]
    kernel.buffer("result", F64).store(0, [*window, done, uncropped])
    return kernel


@functools.cache
def staying_kernel(criteria: Criteria) -> Kernel:
    """Flag the boxes that stay in the window that the search found."""
    kernel = Kernel("bbox_filter", vectorize=False)
    box = kernel.buffer("boxes", F64).load(kernel.column * 4, 4)
    *window, _, uncropped = kernel.buffer("result", F64).load(0, 6)
    stays = _judge(box, window, kernel.scalar("prune", F64), criteria)[1]
    kernel.buffer("stays", BOOL)[kernel.column] = stays | (uncropped != 0)
    return kernel
