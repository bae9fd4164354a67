"""Memory for `Native` loops as C sees it, which compiles and runs faster than numba's arrays.

With NUMBA_BOUNDSCHECK=1 a view is an array after all, and every use of it is checked.
"""

from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from dalliance.kernels.cpu.native import BOUNDS_CHECKED, as_pointer, compiled

View: TypeAlias = Any
"""Elements that are indexed from 0, without slices or negative indices."""

_LONG, _INT = numba.types.int64, numba.types.int32
_WORD = ir.IntType(64)


def _pointer(_: Any, address: Any, count: Any, dtype: Any) -> Any:
    result = numba.types.CPointer(dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(result))

    return result(_LONG, _LONG, dtype), generate


def _array(address: int, count: int, dtype: type[np.generic]) -> View:
    return numba.carray(as_pointer(address), count, dtype)


def _span(_: Any, elements: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, index, length = args
        if isinstance(elements, numba.types.Array):
            array = context.make_array(elements)(context, builder, first)
            first = array.data
            if BOUNDS_CHECKED:
                beyond = builder.add(array.nitems, _WORD(1))
                for value in (index, length, builder.add(index, length)):
                    inside = builder.icmp_unsigned("<", value, beyond)
                    with cgutils.if_unlikely(builder, builder.not_(inside)):
                        context.call_conv.return_user_exc(builder, IndexError, ("span",))
        return builder.ptrtoint(builder.gep(first, [index]), _WORD)

    return _LONG(elements, _LONG, _LONG), generate


def _load_word(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bswap(builder.load(builder.inttoptr(args[0], _WORD.as_pointer()), align=1))

    return _LONG(_LONG), generate


def _store_word(_: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = builder.inttoptr(args[0], _WORD.as_pointer())
        builder.store(builder.bswap(args[1]), place, align=1)

    return numba.types.void(_LONG, _LONG), generate


def _shift_down(_: Any, value: Any, places: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.lshr(*args)

    return _LONG(_LONG, _LONG), generate


view: Any = compiled(_array) if BOUNDS_CHECKED else intrinsic(_pointer)
"""`view(address, count, dtype)` gives a `View`."""

span: Any = intrinsic(_span)
"""`span(view, start, count)` gives the address of some elements, for a function to use them."""

load_word: Any = intrinsic(_load_word)
"""`load_word(address)` reads 8 bytes, the most significant first."""

store_word: Any = intrinsic(_store_word)
"""`store_word(address, value)` writes 8 bytes, the most significant first."""

shift_down: Any = intrinsic(_shift_down)
"""`shift_down(value, places)` shifts zeros in from the top, by 0 to 63 places."""


def libc(name: str, signature: Any) -> Any:
    """Declare a function of the C library, with int64 in place of pointers."""
    return numba.types.ExternalFunction(name, signature)


memmove = libc("memmove", _LONG(_LONG, _LONG, _LONG))
memchr = libc("memchr", _LONG(_LONG, _INT, _LONG))
memccpy = libc("memccpy", _LONG(_LONG, _LONG, _INT, _LONG))
