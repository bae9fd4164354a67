"""Seeds, and the keys that are derived from them."""

import hashlib
import itertools
import operator
import secrets
from collections.abc import Iterator
from typing import Any

_manual: tuple[int, Iterator[int]] | None = None


def derive_key(seed: int, epoch: int, name: str) -> int:
    """Return the 64-bit key of one operator in one epoch. The order's name is the empty one."""
    text = f"{seed}:{epoch}:{name}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.sha256(text).digest()[:8], "little")


def checked_seed(seed: Any) -> int | None:
    """Return a user's seed, or None where it asks for a fresh one."""
    if seed is None:
        return None
    if isinstance(seed, bool) or not hasattr(seed, "__index__"):
        raise TypeError(f"seed must be an integer or None, not {seed!r}")
    value = operator.index(seed)
    if value < -1:
        raise ValueError(f"seed must be 0 or more, or None or -1 for a fresh one, not {value}")
    return None if value == -1 else value


def manual_seed(seed: int | None) -> None:
    """Make the pipelines and calls that have no seed of their own reproducible.

    They take their seeds, in the order they are made, from a sequence that starts at `seed`.
    None goes back to seeds from the operating system.
    """
    global _manual
    value = checked_seed(seed)
    _manual = None if value is None else (value, itertools.count())


def fresh_seed() -> int:
    """Return a seed of 53 bits, which survives any JSON reader."""
    if _manual is None:
        return secrets.randbits(53)
    return derive_key(_manual[0], next(_manual[1]), "manual_seed") >> 11


def is_manual() -> bool:
    """Whether fresh seeds come from `manual_seed`."""
    return _manual is not None
