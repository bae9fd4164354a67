"""What translated loops have besides integers: views of memory, and C functions.

With NUMBA_BOUNDSCHECK=1 every use of a view is checked.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from dalliance.kernels.batch import DType
from dalliance.kernels.cpu.scalar import Code, Real

View: TypeAlias = Any
"""Integers or floats in memory, indexed from 0. A name that holds a view is assigned once."""


@dataclass(frozen=True)
class Memory:
    """A view, while its loop is translated."""

    pointer: str
    count: Any
    dtype: DType

    @property
    def _kind(self) -> str:
        return f"i{8 * self.dtype.itemsize}"

    def locate(self, code: Code, start: Any, count: Any = 1) -> str:
        if code.checked:
            for value in (start, count, code.compute("add", start, count)):
                code.begin(code.fork(code.compare("ule", value, self.count), "outside")[0])
        return code.emit(f"getelementptr {self._kind}, ptr {self.pointer}, i64 {start}")

    def load(self, code: Code, index: Any) -> str:
        value = code.read(self.locate(code, index), self._kind)
        if self.dtype.kind == "f":
            return Real(value)
        widen = "sext" if self.dtype.kind == "i" else "zext"
        return value if self._kind == "i64" else code.emit(f"{widen} {self._kind} {value} to i64")

    def store(self, code: Code, index: Any, value: Any) -> None:
        if isinstance(value, Real) != (self.dtype.kind == "f"):
            raise TypeError(f"a view of {self.dtype} cannot take this kind of number")
        value = value if self._kind == "i64" else code.emit(f"trunc i64 {value} to {self._kind}")
        code.write(self.locate(code, index), value, self._kind)


@dataclass(frozen=True)
class Primitive:
    emit: Callable[..., Any]


def _primitive(emit: Callable[..., Any]) -> Any:
    """Declare a function for loops, which call it without the first argument."""
    return Primitive(emit)


@_primitive
def view(code: Code, address: Any, count: Any, dtype: type[np.integer[Any] | np.float64]) -> Memory:
    return Memory(code.pointer(address), count, np.dtype(dtype))


@_primitive
def span(code: Code, elements: Memory, start: Any, count: Any) -> str:
    """Give the address of some elements, for a C function to use them."""
    return code.emit(f"ptrtoint ptr {elements.locate(code, start, count)} to i64")


@_primitive
def load_word(code: Code, data: Memory, at: Any) -> str:
    """Read 8 bytes, the most significant first."""
    return code.call("@llvm.bswap.i64", "i64", [code.read(data.locate(code, at, 8))])


@_primitive
def shift_down(code: Code, value: Any, places: Any) -> str:
    """Shift zeros in from the top."""
    return code.compute("lshr", value, places)


@_primitive
def quotient(code: Code, dividend: Any, divisor: Any) -> str:
    """Divide towards zero, by anything but 0 and -1."""
    return code.compute("sdiv", dividend, divisor)


@_primitive
def call(code: Code, address: Any, *arguments: Any) -> str:
    """Call a C function of integers and pointers. Only a 64-bit result has a meaning."""
    return code.call(code.pointer(address), "i64", arguments)


def libc(name: str, result_bits: int = 64) -> Any:
    """Declare a function of the C library, of integers and pointers."""
    return Primitive(lambda code, *arguments: code.call(f"@{name}", f"i{result_bits}", arguments))


memmove = libc("memmove")
