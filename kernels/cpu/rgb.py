"""Moves RGB bytes to and from 32-bit lanes, in half the shuffles that LLVM finds by itself."""

from collections.abc import Sequence

from dalliance.kernels.cpu.ir import Function, Value
from dalliance.kernels.expr import F32, I16, I32, U8, Expr


def channels(code: Function, halves: Sequence[Value]) -> list[Value]:
    """Give each channel as int32, from the first and the last two thirds of the pixels' words."""
    half, lanes = halves[0].lanes, 2 * halves[0].lanes
    # Four pixels go to each 16 bytes, within which a shuffle of bytes is quick.
    first, second = (
        code.shuffle(words, None, [start + i // 4 * 3 + min(i % 4, 2) for i in range(half)])
        for words, start in zip(halves, (0, half // 4), strict=True)
    )
    spread = code.view(code.shuffle(first, second, range(lanes)), U8)
    zeros, values = Value("zeroinitializer", U8, 4 * lanes), []
    for k in range(3):
        picks = [4 * lanes] * (4 * lanes)
        picks[::4] = [i // 4 * 16 + i % 4 * 3 + k for i in range(lanes)]
        values.append(code.view(code.shuffle(spread, zeros, picks), I32))
    return values


def wrapped(code: Function, values: Sequence[Value]) -> Value:
    """Interleave the lowest bytes of three vectors of int32."""
    red, green, blue = (code.binary("and", value, 255) for value in values)
    words = code.binary("or", code.binary("shl", green, 8), code.binary("shl", blue, 16))
    pixels = code.view(code.binary("or", red, words), U8)
    return code.shuffle(pixels, None, [i for i in range(pixels.lanes) if i % 4 < 3])


def saturated(code: Function, values: Sequence[Value]) -> Value:
    """Interleave three vectors of int32 as bytes, limited to 0 to 255."""
    half = values[0].lanes // 2
    red, green, blue = (
        [code.shuffle(value, None, range(start, start + half)) for start in (0, half)]
        for value in values
    )
    first, second = (
        code.packed(code.packed(r, g, I16), code.packed(b, b, I16), U8)
        for r, g, b in zip(red, green, blue, strict=True)
    )
    # Each 16 bytes now hold four reds, four greens, and four blues twice.
    picks = [i // 4 * 16 + i % 4 + start for i in range(2 * half) for start in (0, 4, 8)]
    return code.shuffle(first, second, picks)


def before_clamp(node: Expr) -> Expr | None:
    """Return x if the node is `clamp(x, 0, 255)`."""
    for limit, place in (255, 1), (0, 0):
        if node.op != "select" or node.args[0].op != "lt":
            return None
        test, inner, bound = node.args
        matches = test.args[place] is bound and test.args[1 - place] is inner
        if not matches or bound.op != "const" or bound.detail != limit:
            return None
        node = inner
    return node


def before_rounding(node: Expr) -> tuple[Expr, Expr] | None:
    """Return x and the half if the node converts a float32 x to uint8, as `convert` does."""
    for dtype in U8, I32:
        if node.op != "cast" or node.dtype != dtype:
            return None
        (node,) = node.args
    if node.op != "add" or node.dtype != F32:
        return None
    inner, half = before_clamp(node.args[0]), node.args[1]
    is_half = half.op == "const" and 0 <= half.detail < 1
    return (inner, half) if inner is not None and is_half else None
