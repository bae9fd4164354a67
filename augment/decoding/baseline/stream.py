"""Takes the stuffing and the restart markers out of a scan, which leaves plain coded bits."""

from typing import Any

from dalliance.augment.decoding.baseline.linking import (
    Module,
    fill,
    hot,
    lowest_bit,
    move,
    primitive,
)
from dalliance.kernels.cpu.pointers import Memory, View

_CHUNK = 64
_RST0 = 0xD0
PADDING = 4096
"""Zeros that follow the bits: more bytes than a segment and a reader's look ahead can take."""


@primitive
def _find_escapes(module: Module, data: Memory, at: Any) -> str:
    """Give a bit for each byte of a chunk, which is set if the byte is FF."""
    chunk = module.read(data.locate(module, at, _CHUNK), f"<{_CHUNK} x i8>")
    found = module.emit(f"icmp eq <{_CHUNK} x i8> {chunk}, splat (i8 -1)")
    return module.emit(f"bitcast <{_CHUNK} x i1> {found} to i64")


def _copy_chunks(data: View, at: int, size: int, stream: View, length: int) -> tuple[int, int]:
    """Copy whole chunks, and stop before a marker or near the end. Return the two new offsets."""
    behind = at - length
    while at + 2 * _CHUNK + 1 <= size:
        escapes = _find_escapes(data, at)
        move(stream, at - behind, data, at, _CHUNK)
        following = at + _CHUNK
        while escapes:
            escape = at + lowest_bit(escapes)
            if data[escape + 1]:
                return escape, escape - behind
            behind += 1
            move(stream, escape + 2 - behind, data, escape + 2, _CHUNK)
            following = max(following, escape + 2)
            escapes &= escapes - 1
        at = following
    return at, at - behind


@hot
def unstuff(data: View, at: int, size: int, stream: View, bounds: View, intervals: int) -> int:
    """Copy a scan's bits, and note in `bounds` where each interval begins and the last one ends.

    Return the offset of the marker that follows the scan, or 0 if the scan is irregular.
    """
    length = restarts = bounds[0] = 0
    while at + 2 <= size:
        at, length = _copy_chunks(data, at, size, stream, length)
        if at + 2 > size:
            break
        if data[at] != 0xFF or data[at + 1] == 0:
            stream[length] = data[at]
            at, length = at + 1 + (data[at] == 0xFF), length + 1
            continue
        while at + 2 < size and data[at + 1] == 0xFF:
            at += 1  # a marker may follow fill bytes
        marker = data[at + 1]
        if restarts < intervals:
            bounds[restarts + 1] = 8 * length
        if marker != _RST0 + (restarts & 7):
            for offset in range(0, PADDING, _CHUNK):
                fill(stream, length + offset, _CHUNK, 0)
            return at * (restarts + 1 >= intervals)
        at, restarts = at + 2, restarts + 1
    return 0
