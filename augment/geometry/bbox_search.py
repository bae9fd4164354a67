"""The search for a crop window that suits a sample's boxes, and its use of the random stream.

Attempt `n` takes its window from element `n`: a draw for each side, and then one for each start.
The next two draws of element `n // num_attempts` choose its threshold.
"""

from __future__ import annotations

import functools
import itertools
import operator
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

    ndim: int
    fixed_size: bool
    fixed_aspects: tuple[bool, ...]
    """For each pair of axes, whether its range of aspect ratios is a single value."""
    by_union: bool
    all_boxes: bool
    by_centre: bool


def _pairs(ndim: int) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(ndim), 2))


class _Drawer:
    def __init__(self, kernel: Kernel, criteria: Criteria):
        def scalars(name: str, count: int) -> list[Expr]:
            return [kernel.scalar(f"{name}{at}", F64) for at in range(count)]

        self.criteria, self.pairs = criteria, _pairs(criteria.ndim)
        self.least, self.most = scalars("scaling", 2)
        self.aspects = scalars("aspect", 2 * len(self.pairs))
        self.whole, self.crop = scalars("whole", criteria.ndim), scalars("crop", criteria.ndim)

    def window(self, rng: Stream) -> tuple[Expr, list[Expr]]:
        """Return whether the aspect ratios are allowed, and the relative starts and ends."""
        ndim = self.criteria.ndim
        u = [cast(rng.uniform(), F64) for _ in range(2 * ndim)]
        allowed = const(True, BOOL)
        if self.criteria.fixed_size:
            starts, ends = [], []
            for share, whole, crop in zip(u[ndim:], self.whole, self.crop, strict=True):
                start = floor(share * (abs(whole - crop) + 1)) + minimum(whole - crop, 0.0)
                starts.append(start / whole)
                ends.append((start + crop) / whole)
            return allowed, starts + ends
        sides = self._tied([self.least + (self.most - self.least) * share for share in u[:ndim]])
        for at, (first, second) in enumerate(self.pairs):
            if not self.criteria.fixed_aspects[at]:
                aspect = sides[first] * (self.whole[first] / self.whole[second]) / sides[second]
                allowed &= (aspect >= self.aspects[2 * at]) & (aspect <= self.aspects[2 * at + 1])
        starts = [share * (1 - side) for share, side in zip(u[ndim:], sides, strict=True)]
        ends = [start + side for start, side in zip(starts, sides, strict=True)]
        return allowed & (functools.reduce(operator.mul, sides) > 0), starts + ends

    def _tied(self, sides: list[Expr]) -> list[Expr]:
        """Give the sides those aspect ratios that are fixed. The longest keeps its length."""
        ratios = {
            (first, second): self.aspects[2 * at] / (self.whole[first] / self.whole[second])
            for at, (first, second) in enumerate(self.pairs)
            if self.criteria.fixed_aspects[at]
        }
        if not ratios:
            return sides
        longest = functools.reduce(maximum, sides)
        if len(sides) == 2:
            return [longest * minimum(ratios[0, 1], 1.0), longest / maximum(ratios[0, 1], 1.0)]
        tied, settled = list(sides), set(min(ratios))
        for at, ((first, second), ratio) in enumerate(ratios.items()):
            if at == 0 or second not in settled:
                tied[second] = tied[first] / ratio
            elif first not in settled:
                tied[first] = tied[second] * ratio
            settled |= {first, second}
        largest = functools.reduce(maximum, tied)
        return [longest * (side / largest) for side in tied]


def _area(box: list[Expr]) -> Expr:
    sides = (
        maximum(end - start, 0.0) for start, end in zip(box, box[len(box) // 2 :], strict=False)
    )
    return functools.reduce(operator.mul, sides)


def _judge(
    box: list[Expr], window: list[Expr], prune: Expr, criteria: Criteria
) -> tuple[Expr, Expr]:
    """Return how well the window covers a box, and whether the box stays."""
    ndim = criteria.ndim
    starts, ends = window[:ndim], window[ndim:]
    shared = _area([*map(maximum, box[:ndim], starts), *map(minimum, box[ndim:], ends)])
    whole = _area(box) + _area(window) - shared if criteria.by_union else _area(box)
    if criteria.by_centre:
        stays = const(True, BOOL)
        for axis in range(ndim):
            centre = (box[axis] + box[ndim + axis]) / 2
            stays &= (centre >= starts[axis]) & (centre < ends[axis])
    else:
        stays = (shared > 0) & (shared >= prune * _area(box))
    return where(shared > 0, shared / whole, 0.0), stays


@functools.cache
def search_kernel(criteria: Criteria) -> Kernel:
    """Give `result` the window, whether it met its threshold, and whether it is no crop at all."""
    kernel = Kernel("bbox_search", vectorize=False)
    boxes, thresholds = kernel.buffer("boxes", F64), kernel.buffer("thresholds", F64)
    width = 2 * criteria.ndim
    count, prune = boxes.size // width, kernel.scalar("prune", F64)
    per_threshold, drawer = kernel.scalar("attempts"), _Drawer(kernel, criteria)
    stream = kernel_stream(kernel)
    no, zero, one = const(False, BOOL), const(0, F64), const(1, F64)

    def attempt(number: Expr, state: list[Expr]) -> list[Expr]:
        allowed, window = drawer.window(stream.at(number))
        threshold = thresholds[
            cast(stream.at(number // per_threshold).integer(thresholds.size), I32)
        ]

        def include(index: Expr, so_far: list[Expr]) -> list[Expr]:
            cover, stays = _judge(boxes.load(index * width, width), window, prune, criteria)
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

    initial = [no, no, -one, *[zero] * criteria.ndim, *[one] * criteria.ndim]
    done, uncropped, _, *window = loop(kernel.scalar("limit"), initial, attempt, lambda s: s[0])
    window = [where(uncropped, a, b) for a, b in zip(initial[3:], window, strict=True)]
    kernel.buffer("result", F64).store(0, [*window, done, uncropped])
    return kernel


@functools.cache
def staying_kernel(criteria: Criteria) -> Kernel:
    """Flag the boxes that stay in the window that the search found."""
    kernel = Kernel("bbox_filter", vectorize=False)
    width = 2 * criteria.ndim
    box = kernel.buffer("boxes", F64).load(kernel.column * width, width)
    *window, _, uncropped = kernel.buffer("result", F64).load(0, width + 2)
    stays = _judge(box, window, kernel.scalar("prune", F64), criteria)[1]
    kernel.buffer("stays", BOOL)[kernel.column] = stays | (uncropped != 0)
    return kernel
