"""The CRC-32C checksum (Castagnoli), for translated loops and for NumPy."""

import functools
from typing import Any

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.cpu.jit import has_feature
from dalliance.kernels.cpu.pointers import Primitive, View, span, view
from dalliance.kernels.cpu.scalar import Code
from dalliance.kernels.cpu.translate import inline

_POLYNOMIAL = 0x82F63B78  # with its bits reversed; RFC 3720, appendix B.4
_ONES = 0xFFFFFFFF
_RUN = 128  # words in each of the three runs that are summed side by side
_SKIP_TABLES = 8 * 256


@functools.cache
def tables() -> Array:
    """Return 12 rows of 256 remainders.

    Row k of the first eight is for a byte that k more bytes follow. The last four rows move each
    byte of a remainder past one run.
    """
    first = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        first = first >> 1 ^ (first & 1) * np.uint32(_POLYNOMIAL)
    rows = [first]
    for _ in range(8 * _RUN - 1):
        rows.append(rows[-1] >> 8 ^ first[rows[-1] & 255])
    return np.stack(rows[:8] + rows[:-5:-1])


def checksums_of_words(words: Array) -> Array:
    """Return the checksum of each row of eight bytes."""
    inverted = words ^ np.array([255] * 4 + [0] * 4, np.uint8)
    remainders = tables()[np.arange(7, -1, -1), inverted]
    result: Array = ~np.bitwise_xor.reduce(remainders, axis=1)
    return result


def _word_by_tables(table: View, remainder: int, word: int) -> int:
    word ^= remainder
    remainder = table[1792 + (word & 255)] ^ table[1536 + (word >> 8 & 255)]
    remainder ^= table[1280 + (word >> 16 & 255)] ^ table[1024 + (word >> 24 & 255)]
    remainder ^= table[768 + (word >> 32 & 255)] ^ table[512 + (word >> 40 & 255)]
    result: int = remainder ^ table[256 + (word >> 48 & 255)] ^ table[word >> 56 & 255]
    return result


def _emit_word(code: Code, table: View, remainder: Any, word: Any) -> Any:
    if has_feature("crc32"):
        return code.call("@llvm.x86.sse42.crc32.64.64", "i64", [remainder, word])
    return inline(code, _word_by_tables, [table, remainder, word])


_add_word: Any = Primitive(_emit_word)


def _past_run(table: View, remainder: int) -> int:
    moved = 0
    for place in range(4):
        moved ^= table[_SKIP_TABLES + 256 * place + (remainder >> 8 * place & 255)]
    return moved


def checksum(table: View, data: View, start: int, size: int) -> int:
    """In a translated loop, sum some bytes of `data`. `table` views `tables()`."""
    count = size >> 3
    words, remainder, done = view(span(data, start, size), count, np.int64), _ONES, 0
    # One sum would wait for each of its own steps, and three keep the processor busy.
    while done + 3 * _RUN <= count:
        second, third = 0, 0
        for at in range(done, done + _RUN):
            remainder = _add_word(table, remainder, words[at])
            second = _add_word(table, second, words[at + _RUN])
            third = _add_word(table, third, words[at + 2 * _RUN])
        remainder = _past_run(table, _past_run(table, remainder) ^ second) ^ third
        done += 3 * _RUN
    for at in range(done, count):
        remainder = _add_word(table, remainder, words[at])
    for at in range(start + 8 * count, start + size):
        remainder = remainder >> 8 ^ table[(remainder ^ data[at]) & 255]
    return remainder ^ _ONES
