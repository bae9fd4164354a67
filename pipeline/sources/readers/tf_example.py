"""Takes features out of a serialised TensorFlow `Example`, with no Python for each record.

Field 1 of an `Example` holds entries as its own field 1. An entry has a name as field 1 and a
`Feature` as field 2. That has one of three kinds of list, whose values are its field 1.
"""

import math
from collections.abc import Mapping

import numpy as np

from dalliance.kernels.cpu.pointers import View, libc, memmove, span, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64, U8
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.records import refuse
from dalliance.pipeline.sources.readers.tf_features import Feature, FeatureType
from dalliance.pipeline.sources.readers.wire import (
    DAMAGED,
    DELIMITED,
    FIXED32,
    VARINT,
    next_field,
    varint,
)

_memcmp = libc("memcmp", 32)
_FIRST, _SECOND = 8 + DELIMITED, 16 + DELIMITED
_ONE_INTEGER, _ONE_FLOAT = 8 + VARINT, 8 + FIXED32  # values that are not packed
_STRINGS, _FLOATS, _INTEGERS = 8 + DELIMITED, 16 + DELIMITED, 24 + DELIMITED
_LISTS = {FeatureType.string: _STRINGS, FeatureType.float32: _FLOATS, FeatureType.int64: _INTEGERS}
# What is found of each feature: where its lists lie, or else its first string.
_START, _END, _KIND, _COUNT, _WIDTH = range(5)


def _read_list(
    data: View, at: int, end: int, kind: int, count: int, target: View, room: int
) -> int:
    """Add a list's values to `count`, storing the numbers that `room` bytes have a place for."""
    while at < end:
        tag, value, at = next_field(data, at, end)
        if tag == DAMAGED:
            return DAMAGED
        if kind == _STRINGS:
            count += tag == _FIRST
        elif kind == _FLOATS and (tag == _FIRST) | (tag == _ONE_FLOAT):
            size = at - value
            if size & 3:
                return DAMAGED
            if 4 * count + size <= room:
                memmove(span(target, 4 * count, size), span(data, value, size), size)
            count += size >> 2
        elif kind == _INTEGERS and tag == _ONE_INTEGER:
            count = _store_integer(target, room, count, value)
        elif kind == _INTEGERS and tag == _FIRST:
            while value < at:
                number, value = varint(data, value, at)
                count = _store_integer(target, room, count, number)
            if value > at:
                return DAMAGED
    return count


def _store_integer(target: View, room: int, count: int, value: int) -> int:
    if 8 * count + 8 <= room:
        view(span(target, 8 * count, 8), 1, np.int64)[0] = value
    return count + 1


def _count_values(data: View, found: View) -> int:
    """Complete what is found of a feature. As in protobuf, lists of the last kind are joined."""
    at, end = found[_START], found[_END]
    while at < end:
        before = at
        tag, start, at = next_field(data, at, end)
        if tag == DAMAGED:
            return DAMAGED
        if tag != _STRINGS and tag != _FLOATS and tag != _INTEGERS:
            continue
        if tag != found[_KIND]:
            found[_START], found[_END], found[_KIND], found[_COUNT] = before, end, tag, 0
        count = _read_list(data, start, at, tag, found[_COUNT], data, 0)
        if count == DAMAGED:
            return DAMAGED
        while tag == _STRINGS and count and not found[_COUNT]:
            inner, found[_START], start = next_field(data, start, at)
            found[_END], found[_COUNT] = start, inner == _FIRST
        found[_COUNT] = count
    return 0


def _note_entry(data: View, at: int, end: int, names: View, ends: View, found: View) -> int:
    name, name_end, start, stop = 0, 0, 0, 0
    while at < end:
        tag, value, at = next_field(data, at, end)
        if tag == DAMAGED:
            return DAMAGED
        if tag == _FIRST:
            name, name_end = value, at
        elif tag == _SECOND:
            start, stop = value, at
    size = name_end - name
    for k in range(ends.count - 1):
        is_as_long = ends[k + 1] - ends[k] == size
        if is_as_long and not _memcmp(span(names, ends[k], size), span(data, name, size), size):
            found[_WIDTH * k + _START], found[_WIDTH * k + _END] = start, stop
    return 0


@Translated
def _find_features(row: View) -> None:
    data, names = view(row[0], row[1], np.uint8), view(row[2], row[3], np.uint8)
    ends, found = view(row[4], row[5], np.int64), view(row[6], row[7], np.int64)
    is_sound = view(row[8], 1, np.int64)
    is_sound[0], at = 0, 0
    for k in range(found.count):
        found[k] = 0
    while at < data.count:
        tag, inner, at = next_field(data, at, data.count)
        if tag == DAMAGED:
            return
        while tag == _FIRST and inner < at:
            entry, start, inner = next_field(data, inner, at)
            if entry == _FIRST:
                entry = _note_entry(data, start, inner, names, ends, found)
            if entry == DAMAGED:
                return
    for k in range(0, found.count, _WIDTH):
        if _count_values(data, view(span(found, k, _WIDTH), _WIDTH, np.int64)) == DAMAGED:
            return
    is_sound[0] = 1


@Translated
def _copy_numbers(row: View) -> None:
    """Store the values of a feature, and after them the default's, up to the target's end."""
    data, at, end, kind = view(row[0], row[1], np.uint8), row[2], row[3], row[4]
    width, count = 4 if kind == _FLOATS else 8, 0
    target, default = view(row[5], row[6] * width, np.uint8), view(row[7], row[8] * width, np.uint8)
    while at < end:
        tag, start, at = next_field(data, at, end)
        if tag == kind:
            count = _read_list(data, start, at, kind, count, target, target.count)
    for k in range(count * width, target.count, width):
        memmove(span(target, k, width), span(default, k if row[8] > 1 else 0, width), width)


def parse_example(
    ctx: Context, data: Sample, offset: Number, features: Mapping[str, Feature]
) -> list[Sample]:
    """Return a sample for each feature. `offset` is the record's, for errors."""
    names = [name.encode() for name in features]
    text = ctx.constant(np.frombuffer(b"".join(names), np.uint8))
    ends = ctx.constant(np.cumsum([0, *map(len, names)], dtype=np.int64))
    found, is_sound = ctx.empty((len(names), _WIDTH), I64), ctx.empty((), I64)
    ctx.call(_find_features, data, text, ends, found, is_sound)
    if not ctx.load(is_sound):
        refuse(offset, "is not a TensorFlow Example")
    outputs = []
    for index, (name, feature) in enumerate(features.items()):
        start, end, kind, count = ctx.values(found.view(index * _WIDTH, (_WIDTH,)))
        _check(ctx, offset, name, feature, kind, count)
        default = ctx.constant(feature.defaults())
        if feature.dtype == FeatureType.string:
            address = n.where(count > 0, data.address + start, default.address)
            outputs.append(Sample(address, (n.where(count > 0, end - start, default.size),), U8))
            continue
        rows = () if feature.is_fixed else (count // math.prod(feature.shape),)
        outputs.append(ctx.output((*rows, *feature.shape), default.dtype, index=index))
        end = n.where(count > 0, end, start)
        ctx.call(_copy_numbers, data, start, end, _LISTS[feature.dtype], outputs[-1], default)
    return outputs


def _check(
    ctx: Context, offset: Number, name: str, feature: Feature, kind: Number, count: Number
) -> None:
    size, shape = math.prod(feature.shape), list(feature.shape)
    if (count > 0) & (kind != _LISTS[feature.dtype]):
        held = next(each.name for each, tag in _LISTS.items() if kind == tag)
        refuse(offset, f"holds {name!r} as {held}, not as {feature.dtype.name}")
    if not feature.is_fixed:
        if count % size:
            refuse(offset, f"has {count} values of {name!r}, which are no rows of shape {shape}")
    elif feature.default is None and count < size:
        refuse(offset, f"has {count} of the {size} values of {name!r}, which has no default")
    elif feature.dtype == FeatureType.string:
        if count > 1:
            ctx.warn(f"a record has several strings as {name!r}, and only the first is read")
    elif count > size:
        refuse(offset, f"has {count} values of {name!r}, too many for the shape {shape}")
    elif (count > 0) & (count < size):
        ctx.warn(f"a record has too few values of {name!r} for {shape}; its default fills them up")
