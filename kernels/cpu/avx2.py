"""Moves bytes to and from 32-bit lanes with AVX2, whose quick shuffles stay within 16 bytes.

The instructions are named, because LLVM turns the portable forms into longer sequences.
"""

from collections.abc import Sequence

from dalliance.kernels.cpu.ir import Function, Value, literal, vector
from dalliance.kernels.expr import F32, I16, I32, U8

LANES = 8


def _registers(code: Function, value: Value) -> list[Value]:
    return [code.shuffle(value, None, range(k, k + LANES)) for k in range(0, value.lanes, LANES)]


def _joined(code: Function, parts: Sequence[Value]) -> Value:
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [code.shuffle(a, b, range(2 * a.lanes)) for a, b in pairs]
    return parts[0]


def _to_int16(code: Function, first: Value, second: Value) -> Value:
    return code.call("x86.avx2.packssdw", I16, 16, first, second)


def _to_uint8(code: Function, first: Value, second: Value) -> Value:
    return code.call("x86.avx2.packuswb", U8, 32, first, second)


def rounded_bytes(code: Function, value: Value, half: Value) -> Value:
    """Return `clamp(value, 0, 255) + half` of float32 as bytes. NaN gives 0."""
    # Packing saturates. Only what overflows int32 needs the limit, since it becomes negative.
    top = literal(255, F32)
    total = code.binary("fadd", code.select(code.binary("fcmp olt", top, value), top, value), half)
    words = [code.call("x86.avx.cvtt.ps2dq.256", I32, LANES, v) for v in _registers(code, total)]
    parts = []
    for first, second in zip(words[::2], words[1::2], strict=True):
        shorts = _to_int16(code, first, second)
        packed = code.view(_to_uint8(code, shorts, shorts), I32)
        parts.append(code.view(code.shuffle(packed, None, (0, 4, 1, 5)), U8))
    return _joined(code, parts)


def channels(code: Function, windows: Sequence[Value]) -> list[Value]:
    """Give each channel as int32, from the first and the last 16 bytes of every eight pixels."""
    zeros, values = Value("zeroinitializer", U8, 32), []
    registers = [_joined(code, windows[k : k + 2]) for k in range(0, len(windows), 2)]
    for k in range(3):
        picks = [32] * 32
        picks[::4] = [start + 3 * i + k for start in (0, 20) for i in range(4)]
        words = [code.view(code.shuffle(each, zeros, picks), I32) for each in registers]
        values.append(_joined(code, words))
    return values


def saturated(code: Function, values: Sequence[Value]) -> list[tuple[int, Value]]:
    """Interleave three vectors of int32 as bytes, limited to 0 to 255.

    Return offsets and the bytes to write there, in order: a later part mends an earlier one's end.
    """
    red, green, blue = (_registers(code, value) for value in values)
    parts = []
    for k in range(0, len(red), 2):
        blues, words = _to_int16(code, *blue[k : k + 2]), []
        for second in range(2):
            packed = _to_uint8(code, _to_int16(code, red[k + second], green[k + second]), blues)
            # Each 16 bytes hold four reds, four greens, and four blues of each register.
            picks = [i + start for i in range(4) for start in (0, 4, 8 + 4 * second)] + [0] * 4
            mask = vector(picks * 2, U8)
            words.append(code.view(code.call("x86.avx2.pshuf.b", U8, 32, packed, mask), I32))
        first = code.shuffle(words[0], None, (0, 1, 2, 4, 5, 6, 6, 6))
        # The last two parts overlap, so that nothing is written past the pixels.
        order = vector((0, 1, 2, 4, 2, 4, 5, 6), I32)
        last = code.call("x86.avx2.permd", I32, LANES, words[1], order)
        last = code.emit(f"freeze {last}", I32, LANES)
        low, high = (code.shuffle(last, None, range(start, start + 4)) for start in (0, 4))
        parts += [(24 * k, first), (24 * k + 24, low), (24 * k + 32, high)]
    return parts
