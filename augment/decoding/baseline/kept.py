"""Keeps files' indexes in memory, within a budget, so that later epochs skip the search.

An index is found by a hash of all its file's bytes, under a key that each store draws at
random. The hash is UMAC's NH over each 4 KB, and a polynomial modulo a
prime over the results, both done twice. Two different files, however they were chosen, get the
same hash with a probability of about 2**-64.

Threads add entries without a lock. Nothing is evicted, for the reason that `cache.py` gives.
"""

import mmap
import os
from typing import Any

import numpy as np

from dalliance.augment.decoding.baseline.linking import Module, fill, part, primitive, routine
from dalliance.augment.decoding.baseline.vectors import Code
from dalliance.augment.resampling.simd import WIDEST, Int, Span
from dalliance.kernels.cpu.atomics import acquire
from dalliance.kernels.cpu.ir import Value
from dalliance.kernels.cpu.pointers import Memory, View, memmove, shift_down, span
from dalliance.kernels.expr import I64, U32, U64
from dalliance.kernels.memory import address_of

_PIECE = 4096
_PRIME = (1 << 61) - 1
_KEY_WORDS = (_PIECE + WIDEST) // 8

# The store is int64: the key, two points for the polynomials, the words in use, the number of
# chains, each chain's first entry, and the entries.
_POINTS = _KEY_WORDS
USED, _CHAINS, _HEADS = range(_POINTS + 2, _POINTS + 5)
_NEXT, _HASH, _INDEX = 0, 1, 3
_WORDS_PER_CHAIN = 512


class Store:
    """The system gives it memory only as it fills. Forked processes share it."""

    def __init__(self, nbytes: int):
        self._nbytes, chains = nbytes, nbytes // 8 // _WORDS_PER_CHAIN + 1
        try:
            memory = mmap.mmap(-1, 8 * max(nbytes // 8, _HEADS + chains))
        except OSError as error:
            raise MemoryError(f"index_size is more than the system grants ({error})") from error
        words = self.words = np.frombuffer(memory, np.int64)
        words[:USED] = np.frombuffer(os.urandom(8 * USED), np.int64)
        words[_POINTS:USED] &= _PRIME
        words[USED], words[_CHAINS] = _HEADS + chains, chains
        self.arguments = address_of(words), len(words)
        """What a loop's row takes."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty."""
        return Store, (self._nbytes,)


@routine
def _hash_piece(code: Code, data: Span, size: Int, key: Span) -> Int:
    total = code.variable(code.repeat_number(0, U64))
    with code.each(size, code.width) as at:
        pairs = (code.load(data + at, U32) + code.load(key + at, U32)).view(U64)
        total.set(total.get() + (pairs & 0xFFFFFFFF) * (pairs >> 32))
    sums = total.get()
    return Int(
        code,
        Value(code.invoke(f"vector.reduce.add.v{sums.lanes}i64", I64, 1, sums).value.name, I64),
    )


@primitive
def _horner(module: Module, total: Any, point: Any, term: Any) -> str:
    """Give a number of at most 62 bits that equals `total * point + term` modulo the prime."""
    a, b, c = (module.emit(f"zext i64 {each} to i128") for each in (total, point, term))
    result = module.emit(f"add i128 {module.emit(f'mul i128 {a}, {b}')}, {c}")
    for _ in range(2):
        low = module.emit(f"and i128 {result}, {_PRIME}")
        high = module.emit(f"lshr i128 {result}, 61")
        result = module.emit(f"add i128 {low}, {high}")
    return module.emit(f"trunc i128 {result} to i64")


@primitive
def _replace(module: Module, store: Memory, at: Any, old: Any, new: Any) -> str:
    """Set a word if it still has its old value, in one step. Give whether it had."""
    pair = module.emit(
        f"cmpxchg ptr {store.locate(module, at)}, i64 {old}, i64 {new} acq_rel acquire"
    )
    return module.emit(f"zext i1 {module.emit(f'extractvalue {{i64, i1}} {pair}, 1')} to i64")


def _absorb(store: View, which: int, total: int, piece: View, size: int) -> int:
    value = _hash_piece(piece, size, part(store, which * (WIDEST // 8), _PIECE // 8))
    total = _horner(total, store[_POINTS + which], shift_down(value, 32))
    result: int = _horner(total, store[_POINTS + which], value & 0xFFFFFFFF)
    return result


def hash_file(store: View, data: View, spare: View) -> tuple[int, int]:
    size, whole = data.count, data.count & -WIDEST
    fill(spare, 0, WIDEST, 0)
    memmove(span(spare, 0, size - whole), span(data, whole, size - whole), size - whole)
    first, second = _absorb(store, 0, size, spare, WIDEST), _absorb(store, 1, size, spare, WIDEST)
    for at in range(0, whole, _PIECE):
        count = min(whole - at, _PIECE)
        first = _absorb(store, 0, first, part(data, at, count), count)
        second = _absorb(store, 1, second, part(data, at, count), count)
    return first, second


def _head(store: View, first: int) -> int:
    place: int = _HEADS + first - first // store[_CHAINS] * store[_CHAINS]
    return place


def find(store: View, first: int, second: int, count: int) -> int:
    """Return the address of the index of `count` uint16 that has a hash, or 0."""
    entry = acquire(span(store, _head(store, first), 1))
    while entry:
        if store[entry + _HASH] == first and store[entry + _HASH + 1] == second:
            address: int = span(store, entry + _INDEX, count + 3 >> 2)
            return address
        entry = store[entry + _NEXT]
    return 0


def has_room(store: View, count: int) -> bool:
    fits: bool = acquire(span(store, USED, 1)) + _INDEX + (count + 3 >> 2) <= store.count
    return fits


def keep(store: View, first: int, second: int, index: View, count: int) -> None:
    """Add an index to a store, if there is still room."""
    size = _INDEX + (count + 3 >> 2)
    while True:
        entry = acquire(span(store, USED, 1))
        if entry + size > store.count:
            return
        if _replace(store, USED, entry, entry + size):
            break
    store[entry + _HASH], store[entry + _HASH + 1] = first, second
    memmove(span(store, entry + _INDEX, size - _INDEX), span(index, 0, count), 2 * count)
    while True:
        store[entry + _NEXT] = acquire(span(store, _head(store, first), 1))
        if _replace(store, _head(store, first), store[entry + _NEXT], entry):
            return
