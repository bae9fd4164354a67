"""The loops that pick one of a mask's objects. Each row starts with their labels and boxes.

A word is 32 random bits. A result is a pair of int64: whether there is one, and its value.
"""

import numpy as np

from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated

_PLACE_BITS = 31


def _sift(keys: View, parent: int, end: int) -> None:
    while 2 * parent + 1 < end:
        child = 2 * parent + 1
        child += child + 1 < end and keys[child + 1] > keys[child]
        if keys[parent] >= keys[child]:
            break
        keys[parent], keys[child] = keys[child], keys[parent]
        parent = child


def _heapsort(keys: View, count: int) -> None:
    for step in range(count >> 1):
        _sift(keys, (count >> 1) - 1 - step, count)
    for step in range(1, count):
        keys[0], keys[count - step] = keys[count - step], keys[0]
        _sift(keys, 0, count - step)


@Translated
def drop_small(row: View) -> None:
    """Move the objects that reach a size along each axis to the front, and count them."""
    labels, boxes = view(row[0], row[1], np.int64), view(row[2], row[3], np.int32)
    least, ndim, kept = view(row[4], row[5], np.int64), row[5], 0
    for number in range(row[1]):
        at, is_large = number * 2 * ndim, True
        for axis in range(ndim):
            is_large = is_large and boxes[at + ndim + axis] - boxes[at + axis] >= least[axis]
        labels[kept] = labels[number]
        for k in range(2 * ndim):
            boxes[kept * 2 * ndim + k] = boxes[at + k]
        kept += is_large
    view(row[6], 1, np.int64)[0] = kept


def _drop_repeats(source: View, target: View, count: int) -> int:
    kept = 0
    for at in range(count):
        if kept == 0 or source[at] != target[kept - 1]:
            target[kept], kept = source[at], kept + 1
    return kept


@Translated
def pick_any_class(row: View) -> None:
    """Pick evenly among the labels that occur. There must be an object."""
    labels, keys = view(row[0], row[1], np.int64), view(row[4], row[5], np.int64)
    result, count = view(row[6], 2, np.int64), _drop_repeats(labels, keys, row[1])
    _heapsort(keys, count)
    result[0], result[1] = True, keys[row[8] * _drop_repeats(keys, keys, count) >> 32]


def _occurs(labels: View, count: int, label: int) -> bool:
    at = 0
    while at < count and labels[at] != label:
        at += 1
    return at < count


@Translated
def pick_weighted_class(row: View) -> None:
    """Pick by weight among the listed classes that occur, given a uniform float."""
    labels, classes = view(row[0], row[1], np.int64), view(row[4], row[5], np.int64)
    weights, result = view(row[6], row[7], np.float64), view(row[10], 2, np.int64)
    total = 0.0
    for k in range(row[5]):
        total += weights[k] if _occurs(labels, row[1], classes[k]) else 0.0
    target, passed = total * view(row[8], 1, np.float64)[0], 0.0
    result[0], result[1] = False, 0
    for k in range(row[5]):
        if passed <= target and weights[k] > 0.0 and _occurs(labels, row[1], classes[k]):
            result[0], result[1] = True, classes[k]
            passed += weights[k]


@Translated
def pick_object(row: View) -> None:
    """Pick evenly among the objects of a class, or of all, or among the `largest` of those."""
    labels, boxes = view(row[0], row[1], np.int64), view(row[2], row[3], np.int32)
    keys, result = view(row[4], row[5], np.int64), view(row[6], 2, np.int64)
    word, ndim, any_class, label, largest = row[8], row[9], row[10], row[11], row[12]
    count = 0
    for number in range(row[1]):
        if any_class or labels[number] == label:
            volume = 1
            for at in range(number * 2 * ndim, number * 2 * ndim + ndim):
                volume *= boxes[at + ndim] - boxes[at]
            keys[count], count = (-volume << _PLACE_BITS) + number, count + 1
    if largest:
        _heapsort(keys, count)
        count = min(count, largest)
    result[0], result[1] = True, keys[word * count >> 32] & (1 << _PLACE_BITS) - 1
