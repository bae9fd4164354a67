"""Seeds, and the keys that are derived from them."""

import hashlib
import itertools
import operator
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass
class _Sequence:
    """The fresh seeds that follow `manual_seed`."""

    seed: int
    taken: Iterator[int] = field(default_factory=itertools.count)
    process: str = ""
    """For each fork that led to this process, a slash and the number of forks before it."""
    forks: int = 0


_manual: _Sequence | None = None


def _count_fork() -> None:
    if _manual is not None:
        _manual.forks += 1


def _enter_child() -> None:
    if _manual is not None:
        _manual.process, _manual.forks = f"{_manual.process}/{_manual.forks}", 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_parent=_count_fork, after_in_child=_enter_child)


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
    _manual = None if value is None else _Sequence(value)


def fresh_seed(*, per_process: bool = False) -> int:
    """Return a seed of 53 bits, which survives any JSON reader.

    Forked ranks must agree on a pipeline's seed, but a loader's workers must not repeat each
    other's calls, so those ask for a seed `per_process`.
    """
    if _manual is None:
        return secrets.randbits(53)
    name = "manual_seed" + (_manual.process if per_process else "")
    return derive_key(_manual.seed, next(_manual.taken), name) >> 11


def is_manual() -> bool:
    """Whether fresh seeds come from `manual_seed`."""
    return _manual is not None
