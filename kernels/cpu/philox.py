"""Philox for AVX2, with eight words in a register. The traced form holds four, and spills them.

One shuffle collects the high words of eight products, but it swaps the middle two of every four
lanes. They are left so: the next round swaps them back, and only there do they meet the low words.
"""

from collections.abc import Sequence

from dalliance.kernels.cpu.avx2 import LANES
from dalliance.kernels.cpu.ir import Function, Value, literal
from dalliance.kernels.expr import F32, U32, U64

ORDER = (0, 2, 4, 6, 1, 3, 5, 7)
"""The block that each lane computes. In this order, `items` moves nothing between halves."""
GROUPS = 3
"""Vectors of blocks that go through the rounds together. Their words fill 12 of 16 registers."""

_SWAPPED = (0, 2, 1, 3, 4, 6, 5, 7)
_EVEN = (0, 2, 8, 10, 4, 6, 12, 14)
_LOW = 0xFFFFFFFF
_UNROLLED_ROUNDS = 2  # in these, half of the words are still the same in all lanes


class Rounds:
    """The rounds under one key. Their keys stay in memory, which leaves the registers free."""

    def __init__(self, code: Function, keys: Sequence[Value], multipliers: Sequence[int]):
        self._code, self._keys = code, keys
        self._multipliers = [literal(multiplier, U32) for multiplier in multipliers]
        entries = [*keys, *self._multipliers]
        self._table = code.stack(f"[{len(entries)} x <{LANES} x i32>]")
        for place, entry in enumerate(entries):
            code.set(self._cell(literal(place)), entry)

    def _cell(self, place: Value) -> Value:
        pointer = self._code.assign(f"getelementptr <{LANES} x i32>, ptr {self._table}, {place}")
        return Value(pointer, U32, LANES)

    def _pair(self, place: Value) -> list[Value]:
        """Read two entries. The loads are volatile, so that LLVM neither shares nor hoists them."""
        code = self._code
        cells = [self._cell(code.binary("add nsw nuw", place, k)) for k in range(2)]
        return [code.emit(f"load volatile {c.type}, ptr {c.name}", U32, LANES) for c in cells]

    def blocks(self, counters: Sequence[Sequence[Value]]) -> list[list[Value]]:
        """Return the four words for each group's four words of the counter."""
        code, start, stop = self._code, 2 * _UNROLLED_ROUNDS, len(self._keys)
        groups = [_swap_odd_words(code, words) for words in counters]
        for place in range(0, start, 2):
            keys = self._keys[place : place + 2]
            groups = [_round(code, words, keys, self._multipliers) for words in groups]
        multipliers = self._pair(literal(stop))
        states = [[code.cell(code.widen(word, LANES)) for word in words] for words in groups]
        with code.count(literal(start), literal(stop), 2) as at:
            for cells in states:
                words = _round(code, [code.get(c) for c in cells], self._pair(at), multipliers)
                for cell, word in zip(cells, words, strict=True):
                    code.set(cell, word)
        return [_swap_odd_words(code, [code.get(cell) for cell in cells]) for cells in states]


def _swap_odd_words(code: Function, words: Sequence[Value]) -> list[Value]:
    """Swap the lanes of the second and the fourth word, which hold the low words of products."""
    return [
        code.shuffle(word, None, _SWAPPED) if place % 2 and word.lanes > 1 else word
        for place, word in enumerate(words)
    ]


def _round(
    code: Function, words: Sequence[Value], keys: Sequence[Value], multipliers: Sequence[Value]
) -> list[Value]:
    a, b, c, d = words
    result = []
    for factor, other, key, multiplier in zip((c, a), (b, d), keys, multipliers[::-1], strict=True):
        # The freeze keeps LLVM from moving the key's step behind the slow product.
        keyed = code.binary("xor", other, key)
        keyed = code.emit(f"freeze {keyed}", U32, keyed.lanes)
        high = _high_words(code, factor, multiplier)
        result += [code.binary("xor", high, keyed), code.binary("mul", factor, multiplier)]
    return result


def _high_words(code: Function, words: Value, multiplier: Value) -> Value:
    """Return the high words of the products, in swapped lanes."""
    if words.lanes == multiplier.lanes == 1:
        factors = (code.convert("zext", each, U64) for each in (words, multiplier))
        product = code.binary("mul", *factors)
        return code.convert("trunc", code.binary("lshr", product, 32), U32)
    pairs, factor = (code.view(each, U64) for each in code.align(words, multiplier))
    even, odd = (
        code.view(code.binary("mul", each, code.binary("and", factor, _LOW)), U32)
        for each in (code.binary("and", pairs, _LOW), code.binary("lshr", pairs, 32))
    )
    return code.shuffle(even, odd, [lane + 1 for lane in _EVEN])


def items(code: Function, values: Sequence[Value]) -> list[Value]:
    """Turn the four 32-bit values of each of eight blocks into four vectors of adjacent items."""
    a, b, c, d = (code.view(value, F32) for value in values)
    vectors = []
    for picks in (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15):
        first, second = code.shuffle(a, b, picks), code.shuffle(c, d, picks)
        vectors += [code.shuffle(first, second, [k + i for i in _EVEN]) for k in range(2)]
    return [code.view(vector, values[0].dtype) for vector in vectors]
