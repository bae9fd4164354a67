"""Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011) as a traced expression."""

from collections.abc import Sequence

from dalliance.kernels.expr import U64, Expr, cast
from dalliance.kernels.kernel import PhiloxBlock

_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_ROUNDS = 10
_LOW = 0xFFFFFFFF


def philox(counter: Sequence[Expr], key: Sequence[Expr]) -> list[Expr]:
    """Map four uint32 counter words and two key words to four random uint32 words."""
    # Words are held in 64 bits with junk above bit 31, which vector multiplies ignore: that
    # saves packing and unpacking them in every round.
    a, b, c, d = (cast(word, U64) for word in counter)
    first, second = key
    keys = []
    for _ in range(_ROUNDS):
        keys += [first, second]
        p, q = (a & _LOW) * _MULTIPLIERS[0], (c & _LOW) * _MULTIPLIERS[1]
        a, b, c, d = q >> 32 ^ (b ^ cast(first, U64)), q, p >> 32 ^ (d ^ cast(second, U64)), p
        first, second = first + _KEY_STEPS[0], second + _KEY_STEPS[1]
    return PhiloxBlock(counter, keys, _MULTIPLIERS).narrowed([a, b, c, d])
