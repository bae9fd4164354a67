"""What the classes of a data set and its attributes tell about how to copy it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

_NEUTRAL_MODULES = ("builtins", "abc", "collections.abc", "typing")


_Result = TypeVar("_Result")


def _by_class(function: Callable[[type], _Result]) -> Callable[[type], _Result]:
    return functools.lru_cache(1024)(function)


def is_library(kind: type) -> bool:
    package = kind.__module__.partition(".")[0]
    path = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return package in sys.stdlib_module_names or "-packages" in path or package == "dalliance"


def is_dataset(kind: type) -> bool:
    is_array = kind.__module__.startswith("h5py.")  # which also has a lock of its own
    return not is_array and any("Dataset" in base.__name__ for base in kind.__mro__)


@_by_class
def is_part(kind: type) -> bool:
    """Whether an attribute of this type belongs to the data set, and so is copied with it."""
    if is_dataset(kind) or kind.__name__ in ("TarFile", "SimpleNamespace"):
        return True
    # Of a library's base class we know nothing, as of an enumeration or a model.
    bases = [base for base in kind.__mro__ if base.__module__ not in _NEUTRAL_MODULES]
    return bool(bases) and not any(map(is_library, bases))


@_by_class
def without_finalizer(kind: type) -> type:
    """A copy's `__del__` would close or delete what the original still uses."""
    if not hasattr(kind, "__del__"):
        return kind
    members = {"__del__": lambda self: None, "__module__": kind.__module__, "__slots__": ()}
    return type(kind)(kind.__name__, (kind,), members)


@_by_class
def names_used(kind: type) -> frozenset[str]:
    """Return the names that a class's methods use, and the packages that those come from."""
    members = [each for base in kind.__mro__ for each in vars(base).values()]
    waiting = [getattr(each, "fget", getattr(each, "func", each)) for each in members]
    names: set[str] = set()
    seen: set[object] = set()
    while waiting:
        function = waiting.pop()
        function = getattr(function, "__wrapped__", function)
        if not isinstance(function, FunctionType) or function in seen:
            continue
        seen.add(function)
        for name in _code_names(function.__code__):
            value = function.__globals__.get(name)
            origin = value.__name__ if isinstance(value, ModuleType) else None
            names |= {name, origin or name}
            if isinstance(value, FunctionType) and "-packages" not in value.__code__.co_filename:
                waiting.append(value)
    return frozenset(names)


def _code_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_names(constant)


def lmdb_types(owner: Any) -> Iterator[str]:
    """Name the types of the LMDB objects among an object's attributes."""
    for value in getattr(owner, "__dict__", {}).copy().values():
        if type(value).__name__ in ("Environment", "Transaction", "Cursor"):
            yield type(value).__name__
