"""The frames of MXNet's RecordIO files: finding them, and joining one record's parts.

A part is a magic number, a word of 3 flag bits and 29 bits of length, and its contents, padded to
a multiple of 4 bytes. A writer splits a record wherever it holds the magic number at such a place.
"""

import struct
from array import array
from collections.abc import Sequence

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.cpu.pointers import View, memmove, span, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.records import read_index, refuse
from dalliance.pipeline.sources.readers.wire import uint32_at
from dalliance.pipeline.sources.storage.files import ReadAt, file_size, for_each, random_access

MAGIC, HEADER = 0xCED7230A, 8
LENGTH_BITS = 29
_LENGTH = (1 << LENGTH_BITS) - 1
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)
_SEARCHED = 1 << 18  # bytes at a time
_CUT, _DAMAGED = -1, -2  # in place of a size


def _part(read: ReadAt, offset: int) -> tuple[int, int] | None:
    """Return a part's flag and the place after it, or None if no part starts here."""
    header = read(HEADER, offset)
    magic, word = struct.unpack("<II", header) if len(header) == HEADER else (0, 0)
    after = offset + HEADER + ((word & _LENGTH) + 3 & ~3)
    return (word >> LENGTH_BITS, after) if magic == MAGIC else None


def _next_magic(read: ReadAt, start: int, size: int) -> int:
    for at in range(start, size, _SEARCHED):
        data = read(_SEARCHED, at)
        if len(found := np.flatnonzero(np.frombuffer(data, "<u4", len(data) // 4) == MAGIC)):
            return at + 4 * int(found[0])
    return size


def records_in_file(path: str) -> Array:
    """Return each record's offset and size. Damage is one record, up to the next magic number."""
    size, offsets, offset, is_open = file_size(path), array("q"), 0, False
    with random_access(path) as read:
        part = _part(read, 0)
        if part is None and _next_magic(read, 0, size) == size > 0:
            raise ValueError(f"{path} is no RecordIO file: it has no record")
        while offset < size:
            flag, after = part or (_WHOLE, size)
            if not (is_open and flag in (_MIDDLE, _LAST)):
                offsets.append(offset)
            is_open, part = flag in (_FIRST, _MIDDLE), _part(read, after)
            if part is None:  # the file ends, or this length is wrong, or the next part is damaged
                after = min(after, _next_magic(read, offset + 4, size))
                part = _part(read, after)
            offset = after
    return _up_to_next(np.array(offsets, np.int64), size)


def _up_to_next(offsets: Array, size: int) -> Array:
    return np.column_stack([offsets, np.diff(np.minimum(offsets, size), append=size)])


def records_in_index(index: str, paths: Sequence[str]) -> list[Array]:
    """Return each file's records. As in DALI, the offsets run on from one file to the next."""
    offsets = np.unique(read_index(index, "a record's key and offset")[:, 1])
    sizes = list(for_each(file_size, paths))
    starts = np.cumsum([0, *sizes[:-1]])
    parts = np.split(offsets, offsets.searchsorted(starts[1:]))
    return [
        _up_to_next(part - at, size) for part, at, size in zip(parts, starts, sizes, strict=True)
    ]


@Translated
def _join_parts(row: View) -> None:
    """Gather a record's contents behind its first header, and give their size."""
    data, size, result = view(row[0], row[1], np.uint8), row[1], view(row[2], 1, np.int64)
    at, end, flag = 0, HEADER, _FIRST
    while _FIRST <= flag <= _MIDDLE:
        result[0] = _CUT
        if at + HEADER > size:
            return
        word = uint32_at(data, at + 4)
        flag, length = word >> LENGTH_BITS, word & _LENGTH
        if uint32_at(data, at) != MAGIC or flag >> 1 != (at > 0):
            result[0] = _DAMAGED
            return
        if at + HEADER + length > size:
            return
        if at:
            view(span(data, end, 4), 1, np.uint32)[0] = MAGIC
            memmove(span(data, end + 4, length), span(data, at + HEADER, length), length)
            end += 4
        end += length
        at += HEADER + (length + 3 & ~3)
    # There is no checksum, but a wrong length seldom leads to another record.
    result[0] = end - HEADER if at + 4 > size or uint32_at(data, at) == MAGIC else _DAMAGED


def joined_contents(ctx: Context, record: Sample, offset: Number) -> Sample:
    """Return the contents of the first record in some bytes, which are overwritten."""
    result = ctx.empty((), I64)
    ctx.call(_join_parts, record, result)
    size = ctx.load(result)
    if size >= 0:
        return record.view(HEADER, (size,))
    if size == _CUT:
        refuse(offset, f"is cut off after {record.size:,} bytes")
    refuse(
        offset, f"has a damaged header or a wrong index, so {record.size:,} bytes cannot be read"
    )
