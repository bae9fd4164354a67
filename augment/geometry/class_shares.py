"""Finds the first of some windows in which no class of a mask has too large a share."""

import numpy as np

from dalliance.augment.geometry.picture import Picture
from dalliance.kernels.cpu.pointers import View, shift_down, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context, Region

MOST_CLASSES = 1024
"""A window with more classes than this is taken without counting further."""

# The counts are a hash table, so that labels may be of any type and size.
_SLOT_BITS = 11
_SLOTS = 1 << _SLOT_BITS
_GOLDEN = 0x61C8864680B583EB  # 2**64 (1 - 1 / the golden ratio), for Fibonacci hashing
_UNIT = 10**9  # a share counts in these parts, so that decimal ones compare exactly


def _add(table: View, word: int, labels: int, bits: int, count: int) -> int:
    """Count each of the first labels of a word `count` times. Return how many classes are new."""
    new = 0
    for k in range(labels if count else 0):
        label = shift_down(word, k * bits) & shift_down(-1, 64 - bits)
        slot = shift_down(label * _GOLDEN, 64 - _SLOT_BITS)
        while table[2 * slot + 1] and table[2 * slot] != label:
            slot = slot + 1 & _SLOTS - 1
        new += table[2 * slot + 1] == 0
        table[2 * slot] = label
        table[2 * slot + 1] += count
    return new


def _count(table: View, start: int, stride: int, rows: int, length: int, size: int) -> int:
    """Count the labels of a window whose rows have `length` bytes, and return its classes.

    Masks have long runs, so eight bytes are compared at once and a run is counted when it ends.
    """
    for at in range(2 * _SLOTS):
        table[at] = 0
    classes, last, run, per_word, rest = 0, 0, 0, 8 // size, length & 7
    rest_labels = rest // size
    for y in range(rows):
        words = view(start + y * stride, length >> 3, np.int64)
        for at in range(length >> 3):
            if words[at] != last:
                classes += _add(table, last, per_word, 8 * size, run)
                last, run = words[at], 0
                if classes > MOST_CLASSES:
                    return classes
            run += 1
        end, word = view(start + y * stride + length - rest, rest, np.uint8), 0
        for at in range(rest):
            word |= end[at] << 8 * at
        classes += _add(table, word, rest_labels, 8 * size, 1)
        if classes > MOST_CLASSES:
            return classes
    return classes + _add(table, last, per_word, 8 * size, run)


@Translated
def _search(row: View) -> None:
    windows, table = view(row[0], row[1], np.int64), view(row[2], row[3], np.int64)
    ignored, chosen = view(row[4], row[5], np.int64), view(row[6], 1, np.int64)
    mask, width, size, limit = row[8], row[9], row[10], row[11]
    for attempt in range(row[1] >> 2):
        chosen[0], at = attempt, 4 * attempt
        if at + 4 == row[1]:
            break
        start = mask + (windows[at] * width + windows[at + 1]) * size
        classes = _count(table, start, width * size, windows[at + 2], windows[at + 3] * size, size)
        largest, total = 0, 0
        for slot in range(_SLOTS):
            if not (row[5] and table[2 * slot] == ignored[0]):
                largest, total = max(largest, table[2 * slot + 1]), total + table[2 * slot + 1]
        if classes > MOST_CLASSES or largest * _UNIT < limit * total:
            break


def first_varied(
    ctx: Context, mask: Picture, windows: list[Region], share: float, ignored: int | None
) -> Number:
    """Return the place of the first window whose largest class is below a share, or of the last.

    The windows lie inside the mask. Pixels with the `ignored` label are not counted.
    """
    dtype = mask.sample.dtype
    label = np.array([] if ignored is None else [ignored], I64)
    label = label[label.astype(dtype) == label].astype(dtype).view(f"u{dtype.itemsize}")
    table, chosen = (ctx.empty(shape, I64, on_host=True) for shape in ((_SLOTS, 2), ()))
    samples = ctx.tensor(windows, I64), table, ctx.constant(label.astype(I64)), chosen
    address = ctx.on_host(mask.sample).address
    ctx.call(_search, *samples, address, mask.width, dtype.itemsize, round(share * _UNIT))
    return ctx.load(chosen)
