"""Decoded pictures, kept within a budget, and found and added without Python.

Nothing is evicted. An epoch uses each picture once, so a new picture is worth no more than a
kept one, and replacing by recency would lose every picture just before its next use.
"""

import ctypes
import hashlib
import weakref
from collections.abc import Hashable

import numpy as np

from dalliance.kernels.batch import Array, DType
from dalliance.kernels.cpu.atomics import acquire, atomic_add
from dalliance.kernels.cpu.pointers import View, call, memmove, span, view
from dalliance.kernels.cpu.translate import Translated
from dalliance.kernels.expr import I64
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.sample import LASTING, Sample

_OVERHEAD = 640  # bytes that are counted for each picture's bookkeeping
_ADDRESS, _HEIGHT, _WIDTH, _CHANNELS, _CLAIMS, _FIELDS = range(6)  # of an entry
# This allocator needs no GIL, and every Python has it.
_MALLOC = ctypes.cast(ctypes.pythonapi.PyMem_RawMalloc, ctypes.c_void_p).value
_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


@Translated
def _find(row: View) -> None:
    """Copy an entry. Its address is 0 until its picture is whole."""
    entry, found = view(row[0], _FIELDS, np.int64), view(row[2], row[3], np.int64)
    found[_ADDRESS] = acquire(span(entry, _ADDRESS, 1))
    for field in range(_HEIGHT, _CLAIMS):
        found[field] = entry[field]


@Translated
def _keep(row: View) -> None:
    """Copy a picture to memory of its own, unless there is no room or another thread does so."""
    entry, room, malloc, pixels, nbytes = (
        view(row[0], _FIELDS, np.int64),
        row[2],
        row[4],
        row[5],
        row[6],
    )
    if atomic_add(span(entry, _CLAIMS, 1), 1):
        return
    cost = nbytes + _OVERHEAD
    address = call(malloc, nbytes) if atomic_add(room, -cost) >= cost else 0
    if not address:
        atomic_add(room, cost)
        return
    memmove(address, pixels, nbytes)
    entry[_HEIGHT], entry[_WIDTH], entry[_CHANNELS] = row[7], row[8], row[9]
    atomic_add(span(entry, _ADDRESS, 1), address)


def _free_pictures(tables: dict[Hashable, Array]) -> None:
    for table in tables.values():
        addresses = table[..., _ADDRESS].ravel()
        for address in addresses[addresses != 0].tolist():
            _free(address)


class PictureCache:
    def __init__(self, budget: int):
        self._room = np.array(budget, np.int64)
        self._most_digests = budget // _OVERHEAD
        self._tables: dict[Hashable, Array] = {}
        """The entries of a reader's files by its key, and the entry of other files by digest."""
        self._unfilled = np.array([0, 0, 0, 0, 1], np.int64)
        weakref.finalize(self, _free_pictures, self._tables).atexit = False

    def indexed_entry(self, ctx: Context) -> Sample | None:
        """Return the entry of the step's file, if a reader names that by its index."""
        items = ctx.items()
        if items is None:
            return None
        table = self._tables.setdefault(items.key, np.zeros((items.size, _FIELDS), np.int64))
        return ctx.row(table, ctx.index)

    def entry(self, ctx: Context, file: Sample) -> Sample:
        """Return a file's entry: by its content if users' code gives it, which is free to vary."""
        entry: Sample = self.indexed_entry(ctx) or ctx.python(self._entry_by_content, file)
        return entry

    def _entry_by_content(self, data: Array) -> Array:
        digest = hashlib.sha256(data.data).digest()
        if len(self._tables) < self._most_digests and self._room > data.size:
            self._tables.setdefault(digest, np.zeros(_FIELDS, np.int64))
        return self._tables.get(digest, self._unfilled)

    @staticmethod
    def picture(ctx: Context, entry: Sample, dtype: DType) -> Sample:
        """Return an entry's picture, whose address is 0 if it has none."""
        found = ctx.empty((_CLAIMS,), I64, on_host=True)
        ctx.call(_find, entry, found)
        address, *shape = ctx.values(found)
        return Sample(address, tuple(shape), dtype, "HWC", home=LASTING)

    def has_room(self, ctx: Context, entry: Sample, nbytes: Number) -> Number:
        is_free = ctx.load(entry, _CLAIMS) == 0
        return is_free & (ctx.load(ctx.constant(self._room)) >= nbytes + _OVERHEAD)

    def keep(self, ctx: Context, entry: Sample, picture: Sample) -> None:
        pixels = picture.address, picture.size * picture.dtype.itemsize
        ctx.call(_keep, entry, ctx.constant(self._room), _MALLOC, *pixels, *picture.shape)
