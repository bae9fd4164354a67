"""DALI's way to choose how a source's function reaches spawned workers."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

__all__ = ["pickle_by_value"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def pickle_by_value(fun: _Function) -> _Function:
    """Send a function's code to spawned workers, so that they need not import its module.

    Lambdas, nested functions and those of the main script are always sent that way.
    """
    if not isinstance(fun, FunctionType):
        raise TypeError(f"only a function can be pickled by value, not {fun!r:.80}")
    # cloudpickle sends the code of any function that it cannot find under its qualified name.
    fun.__qualname__ = f"<by value>.{fun.__name__}"
    return fun
