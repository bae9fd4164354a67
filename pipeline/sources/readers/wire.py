"""Reads little-endian numbers and the fields of protocol buffers, inside translated loops."""

from typing import Any

import numpy as np

from dalliance.kernels.cpu.pointers import View, span, view

VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5
"""The wire types. A tag is a field's number times eight, plus its wire type."""
DAMAGED = -1


def uint32_at(data: View, at: int) -> Any:
    return view(span(data, at, 4), 1, np.uint32)[0]


def int64_at(data: View, at: int) -> Any:
    return view(span(data, at, 8), 1, np.int64)[0]


def varint(data: View, at: int, end: int) -> tuple[int, int]:
    """Return a number and the place after it, which is beyond `end` if there is no number."""
    value = 0
    for place in range(min(10, end - at)):
        byte = data[at + place]
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, at + place + 1
    return 0, end + 1


def next_field(data: View, at: int, end: int) -> tuple[int, int, int]:
    """Return a field's tag or DAMAGED, its value, and the place after it, which is at most `end`.

    The value of a field that is no varint is the place where its bytes start.
    """
    tag, at = varint(data, at, end)
    kind, value, size = tag & 7, at, -1
    if kind == VARINT:
        value, at = varint(data, at, end)
        size = 0
    elif kind == DELIMITED:
        size, at = varint(data, at, end)
        value = at
    elif kind == FIXED32:
        size = 4
    elif kind == FIXED64:
        size = 8
    if tag < 8 or not 0 <= size <= end - at:
        return DAMAGED, 0, end
    return tag, value, at + size
