"""Memory for `Native` loops as C sees it, which compiles and runs faster than numba's arrays.

With NUMBA_BOUNDSCHECK=1 every use of a view is checked.
"""

import operator
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from dalliance.kernels.cpu.native import BOUNDS_CHECKED

View: TypeAlias = Any
"""Integers that are indexed from 0 and read as int64, so that no sum turns into a float."""

_LONG, _INT = numba.types.int64, numba.types.int32
_WORD = ir.IntType(64)


class _ViewType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any):
        self.dtype = dtype
        super().__init__(f"view({dtype})")


@register_model(_ViewType)
class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _ViewType):
        members = [("data", numba.types.CPointer(kind.dtype)), ("count", _LONG)]
        super().__init__(manager, kind, members)


def _view(_: Any, address: Any, count: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.make_helper(builder, signature.return_type)
        result.data, result.count = builder.inttoptr(args[0], result.data.type), args[1]
        return result._getvalue()

    return _ViewType(dtype.instance_type)(_LONG, _LONG, dtype), generate


def _locate(context: Any, builder: Any, elements: Any, start: Any, count: Any = None) -> Any:
    if BOUNDS_CHECKED:
        count = _WORD(1) if count is None else count
        for value in (start, count, builder.add(start, count)):
            outside = builder.icmp_unsigned(">", value, builder.extract_value(elements, 1))
            with builder.if_then(outside):
                context.call_conv.return_user_exc(builder, IndexError, ("outside a view",))
    return builder.gep(builder.extract_value(elements, 0), [start])


def _span(_: Any, elements: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(_locate(context, builder, *args), _WORD)

    return _LONG(elements, _LONG, _LONG), generate


def _takes(args: Any) -> bool:
    integers = all(isinstance(each, numba.types.Integer) for each in args[1:])
    return isinstance(args[0], _ViewType) and integers


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, _: Any) -> Any:
        return _LONG(args[0], _LONG) if _takes(args) else None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, _: Any) -> Any:
        return numba.types.none(args[0], _LONG, args[0].dtype) if _takes(args) else None


def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = builder.load(_locate(context, builder, *args))
    return context.cast(builder, value, signature.args[0].dtype, _LONG)


def _set(context: Any, builder: Any, signature: Any, args: Any) -> None:
    builder.store(args[2], _locate(context, builder, *args[:2]))


lower_builtin(operator.getitem, _ViewType, _LONG)(_get)
lower_builtin(operator.setitem, _ViewType, _LONG, numba.types.Integer)(_set)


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


view: Any = intrinsic(_view)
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
