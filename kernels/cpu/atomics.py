"""Words that threads share, for translated loops. Each function takes a word's address."""

from typing import Any

from dalliance.kernels.cpu.pointers import Primitive
from dalliance.kernels.cpu.scalar import Code


def _atomic_add(code: Code, address: Any, amount: Any) -> str:
    return code.emit(f"atomicrmw add ptr {code.pointer(address)}, i64 {amount} acq_rel")


def _acquire(code: Code, address: Any) -> str:
    return code.emit(f"load atomic i64, ptr {code.pointer(address)} acquire, align 8")


atomic_add: Any = Primitive(_atomic_add)
"""Adds to a word, and gives its value before."""
acquire: Any = Primitive(_acquire)
"""Reads a word that another thread may have set, before anything that the word announces."""
