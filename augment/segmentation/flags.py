"""Counts and finds the set flags among many, eight at a time."""

import numpy as np

from dalliance.kernels.cpu.pointers import View, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import BOOL, I64
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import Sample

_EACH_BYTE = 0x0101010101010101


def empty_flags(ctx: Context, count: Number) -> Sample:
    """Allocate flags in whole 64-bit words. `count_set` clears the rest of the last one."""
    return ctx.empty(((count + 7) // 8,), I64).view(0, (count,), dtype=BOOL)


def _words(row: View) -> int:
    words: int = (row[1] + 7) >> 3
    return words


def _set_in(word: int) -> int:
    return (word * _EACH_BYTE) >> 56


@Translated
def _count(row: View) -> None:
    words, flags = view(row[0], _words(row), np.int64), view(row[0], _words(row) * 8, np.uint8)
    for at in range(row[1], _words(row) * 8):
        flags[at] = 0
    total = 0
    for at in range(_words(row)):
        total += _set_in(words[at])
    view(row[2], 1, np.int64)[0] = total


@Translated
def _find(row: View) -> None:
    words, flags = view(row[0], _words(row), np.int64), view(row[0], row[1], np.uint8)
    rank, word = row[4], 0
    while _set_in(words[word]) <= rank:
        rank -= _set_in(words[word])
        word += 1
    at = word * 8
    while flags[at] <= rank:
        rank -= flags[at]
        at += 1
    view(row[2], 1, np.int64)[0] = at


@Translated
def list_set(row: View) -> None:
    """Write the places of counted flags, and then the number of all flags."""
    words, places = view(row[0], _words(row), np.int64), view(row[2], row[3], np.int32)
    found, end = 0, _words(row)
    for at in range(end):
        word, place = words[at], at * 8
        while word:
            places[found] = place
            found += word & 1
            word, place = word >> 8, place + 1
    places[found] = row[1]


def count_set(ctx: Context, flags: Sample) -> Number:
    total = ctx.empty((), I64)
    ctx.call(_count, flags, total)
    return ctx.load(total)


def find_set(ctx: Context, flags: Sample, rank: Number) -> Number:
    """Return the place of the set flag that has `rank` others before it. There must be one."""
    place = ctx.empty((), I64)
    ctx.call(_find, flags, place, rank)
    return ctx.load(place)
