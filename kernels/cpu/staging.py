"""Computes a tile's random items with AVX2, in a row of short loops that pass arrays on.

One loop for all of it needs more than the 16 registers, and its chains of dependent steps are too
long for a core to overlap.
"""

from collections.abc import Callable, Mapping, Sequence

from dalliance.kernels.batch import DType
from dalliance.kernels.cpu import philox
from dalliance.kernels.cpu.access import Index, Region
from dalliance.kernels.cpu.avx2 import LANES
from dalliance.kernels.cpu.ir import Function, Value, literal, type_name, vector
from dalliance.kernels.cpu.philox import GROUPS, ORDER
from dalliance.kernels.expr import U32, Expr, in_order
from dalliance.kernels.kernel import PhiloxWord, Quad

TILE = 768
"""Columns that are drawn together: a whole number of steps of each loop."""
_PIECE, _PIECE_LANES = 28, 4 * LANES  # the most operations in one loop, and its blocks at once

Evaluate = Callable[[Sequence[Expr], Mapping[int, Value]], list[Value]]
"""Renders expressions, given the values of some of their nodes by id."""


def philox_words(quad: Quad) -> list[Expr]:
    """Return the words of the one block that a quad of 32-bit items comes from, or nothing."""
    words = [node for node in in_order(quad.lanes) if isinstance(node.detail, PhiloxWord)]
    others = in_order(quad.lanes, set(map(id, words)))
    if quad.lanes[0].dtype.itemsize != 4 or any(node is quad.counter for node in others):
        return []
    blocks = {word.detail.block for word in words}
    keys_vary = any(id(quad.counter) in key.free for block in blocks for key in block.keys)
    return words if len(blocks) == 1 and not keys_vary else []


class Stage:
    """The loops of one quad. It is made where the key is known, before the first tile."""

    def __init__(self, code: Function, quad: Quad, evaluate: Evaluate, checked: bool):
        self._code, self._quad, self._evaluate, self._checked = code, quad, evaluate, checked
        self._words = philox_words(quad)
        self._block = self._words[0].detail.block
        self._rounds = philox.Rounds(code, evaluate(self._block.keys, {}), self._block.multipliers)

    def _array(self, dtype: DType, size: int) -> Region:
        pointer = self._code.stack(f"[{size} x {type_name(dtype)}]")
        return Region(self._code, pointer, dtype, literal(size), self._checked)

    def fill(self, target: Region, first: Value, count: Value) -> None:
        """Write the items of at least `count` blocks, from block `first` on."""
        code, quad = self._code, self._quad
        size = TILE * quad.count // 4
        held = {id(word): self._array(U32, size) for word in self._words}
        steps = [node for node in in_order(quad.lanes, held) if id(quad.counter) in node.free]
        with code.count(literal(0), count, GROUPS * LANES) as start:
            places = [code.binary("add", start, group * LANES) for group in range(GROUPS)]
            counters = [self._counter(code.binary("add", first, place)) for place in places]
            for place, block in zip(places, self._rounds.blocks(counters), strict=True):
                words = {id(word): block[word.detail.place] for word in self._words}
                if steps:
                    for name, word in words.items():
                        held[name].store(Index.spaced(code, place, 1, LANES), [word])
                else:
                    self._store_items(target, place, self._evaluate(quad.lanes, words))
        while steps:
            piece, steps = steps[:_PIECE], steps[_PIECE:]
            needed = {id(arg) for node in steps for arg in node.args} | set(map(id, quad.lanes))
            kept = [node for node in piece if id(node) in needed]
            with code.count(literal(0), count, _PIECE_LANES) as start:
                index = Index.spaced(code, start, 1, _PIECE_LANES)
                given = {name: array.load(index, 1)[0] for name, array in held.items()}
                if steps:
                    for node, value in zip(kept, self._evaluate(kept, given), strict=True):
                        held[id(node)] = self._array(node.dtype, size)
                        held[id(node)].store(index, [value])
                else:
                    self._store_items(target, start, self._evaluate(quad.lanes, given))

    def _counter(self, first: Value) -> list[Value]:
        numbers = Value(self._code.binary("add", first, vector(ORDER)).name, U32, LANES)
        return self._evaluate(self._block.counter, {id(self._quad.counter): numbers})

    def _store_items(self, target: Region, block: Value, values: Sequence[Value]) -> None:
        code = self._code
        values = code.align(*values)
        for group in range(0, values[0].lanes, LANES):
            parts = [code.shuffle(value, None, range(group, group + LANES)) for value in values]
            for k, items in enumerate(philox.items(code, parts)):
                place = code.binary("add", code.binary("shl", block, 2), 4 * group + k * LANES)
                target.store(Index.spaced(code, place, 1, LANES), [items])
