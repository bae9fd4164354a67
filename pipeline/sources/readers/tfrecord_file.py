"""The frames of a TFRecord file: finding them, and checking one.

A record is its length in 8 bytes, a checksum of those, its contents, and a checksum of these.
"""

from array import array
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dalliance.kernels.batch import Array
from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.errors import warn_user
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.crc32c import checksum, checksums_of_words, tables
from dalliance.pipeline.sources.readers.records import read_index, refuse
from dalliance.pipeline.sources.readers.wire import int64_at, uint32_at
from dalliance.pipeline.sources.storage.files import ReadAt, file_size, random_access

_HEADER, _FRAME = 12, 16  # bytes before the contents, and around them
_MASK_DELTA = 0xA282EAD8
_SEARCHED = 1 << 18  # bytes at a time
_GZIP, _ZLIB = b"\x1f\x8b\x08", (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_CUT, _BAD_HEADER, _BAD_CONTENTS, _SHORTER = range(1, 5)


def _masked(crc: Any) -> Any:
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF


def _are_headers(headers: Array) -> Array:
    """Say which rows of 12 bytes are a length and its checksum."""
    stored = np.ascontiguousarray(headers[:, 8:]).view("<u4")[:, 0]
    result: Array = _masked(checksums_of_words(headers[:, :8])) == stored
    return result


def _follow_lengths(read: ReadAt, offset: int, size: int) -> tuple["array[int]", int]:
    """Return the offsets of some sound headers in a row, and the place after their records."""
    offsets, headers = array("q"), bytearray()
    while offset + _HEADER <= size and len(offsets) < 1024:
        offsets.append(offset)
        headers += (header := read(_HEADER, offset))
        offset += _FRAME + int.from_bytes(header[:8], "little")
    sound = _are_headers(np.frombuffer(headers, np.uint8).reshape(-1, _HEADER))
    if sound.all():
        return offsets, offset
    count = int(sound.argmin())
    return offsets[:count], offsets[count]


def _next_header(read: ReadAt, start: int, size: int) -> int:
    """Find the first sound header from `start` on, or else the file's end."""
    for at in range(start, size - _HEADER + 1, _SEARCHED):
        data = np.frombuffer(read(_SEARCHED + _HEADER - 1, at), np.uint8)
        windows = sliding_window_view(data, _HEADER)
        places = np.flatnonzero((windows[:, 4] | windows[:, 5] | windows[:, 6]) == 0)
        if len(found := places[_are_headers(windows[places])]):
            return at + int(found[0])
    return size


def records_in_file(path: str) -> Array:
    """Return each record's offset and size. Damage is one record, up to the next sound header."""
    size, offsets, offset, any_sound = file_size(path), array("q"), 0, False
    with random_access(path) as read:
        while offset < size:
            sound, after = _follow_lengths(read, offset, size)
            if sound:
                offsets += sound
                offset, any_sound = after, True
                continue
            start = b"" if offset else read(3, 0)
            if start.startswith(_GZIP):
                raise ValueError(f"{path} is compressed; unpack it with gunzip")
            offsets.append(offset)
            offset = _next_header(read, offset + 1, size)
            if offset == size >= _HEADER and not any_sound:
                remedy = "; if zlib compressed it, unpack it" if start.startswith(_ZLIB) else ""
                raise ValueError(f"{path} is no TFRecord file: it has no sound record{remedy}")
    starts = np.array(offsets, np.int64)
    return np.column_stack([starts, np.diff(starts, append=size)])


def records_in_index(index: str, path: str) -> Array:
    size, spans = file_size(path), read_index(index, "a record's offset and size")
    spans[:, 1] = np.minimum(spans[:, 1], np.maximum(size - spans[:, 0], 0))
    if (end := spans.sum(axis=1).max(initial=0)) < size:
        warn_user(
            f"{index} lists nothing of the last {size - end:,} bytes of {path}. They are not read; "
            "to read them, leave out index_path"
        )
    return spans


@Translated
def _check_record(row: View) -> None:
    data, size = view(row[0], row[1], np.uint8), row[1]
    table, problem = view(row[2], row[3], np.uint32), view(row[4], 1, np.int64)
    if size < _HEADER:
        problem[0] = _CUT
    elif _masked(checksum(table, data, 0, 8)) != uint32_at(data, 8):
        problem[0] = _BAD_HEADER
    elif not 0 <= int64_at(data, 0) <= size - _FRAME:
        problem[0] = _CUT
    elif int64_at(data, 0) < size - _FRAME:
        problem[0] = _SHORTER
    elif _masked(checksum(table, data, _HEADER, size - _FRAME)) != uint32_at(data, size - 4):
        problem[0] = _BAD_CONTENTS
    else:
        problem[0] = 0


def checked_contents(ctx: Context, record: Sample, offset: Number) -> Sample:
    result = ctx.empty((), I64)
    ctx.call(_check_record, record, ctx.constant(tables()), result)
    problem, size = ctx.load(result), record.size
    if problem == 0:
        return record.view(_HEADER, (size - _FRAME,))
    if problem == _CUT:
        refuse(offset, f"is cut off after {size:,} bytes")
    if problem == _BAD_HEADER:
        refuse(offset, f"has a damaged length or a wrong index, so {size:,} bytes cannot be read")
    if problem == _SHORTER:
        refuse(offset, f"is shorter than the {size:,} bytes that the index gives it")
    refuse(offset, "is damaged: its checksum is wrong")
