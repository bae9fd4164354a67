"""`enable_conditionals=True`: what `if`, `and`, `or` and `not` do when they test a graph node."""

from __future__ import annotations

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Sequence
from types import FunctionType, MethodType
from typing import Any

import numpy as np
from malt import operators
from malt.impl import api

from dalliance.pipeline.graph.branches import split
from dalliance.pipeline.graph.merging import REWRITE, merge_nested
from dalliance.pipeline.graph.rewriting import Rewriter
from dalliance.pipeline.graph.truth import Truth
from dalliance.pipeline.operators.errors import blame, user_line
from dalliance.pipeline.operators.node import DataNode, current_scope, scope

_Thunk = Callable[[], Any]
_UNSET = operators.Undefined, operators.UndefinedReturnValue


def _choose(condition: DataNode, arms: Sequence[_Thunk], names: Sequence[str]) -> list[Any]:
    """Write both arms, each of which gives a value for every name, and join those values."""
    branches = split(Truth()(condition), 2)[::-1]
    results = []
    for branch, arm in zip(branches, arms, strict=True):
        with scope(branch=branch):
            results.append(arm())
    try:
        return [
            merge_nested(branches, _defined(name, values), name)
            for name, *values in zip(names, *results, strict=True)
        ]
    except Exception as error:
        blame(error, f"if ({user_line()})")
        raise


def _defined(name: str, values: list[Any]) -> list[Any]:
    unset = [isinstance(value, _UNSET) for value in values]
    if any(unset) and not all(unset):
        raise ValueError(
            f"{name} is given in only one branch; give it in both, or set it before the `if`"
        )
    return [values[0]] * 2 if all(unset) else values


def _if_statement(
    condition: Any,
    body: _Thunk,
    otherwise: _Thunk,
    get_state: _Thunk,
    set_state: Callable[[Sequence[Any]], None],
    names: Sequence[str],
    outputs: int,
) -> None:
    """The state is the variables that the arms assign; the first `outputs` are used later."""
    if not isinstance(condition, DataNode):
        (body if condition else otherwise)()
        return
    before = get_state()

    def write(arm: _Thunk) -> Any:
        # `+=` changes these in place, which the other arm must not see.
        set_state([copy.copy(v) if isinstance(v, list | dict | np.ndarray) else v for v in before])
        arm()
        return get_state()[:outputs]

    arms = [functools.partial(write, arm) for arm in (body, otherwise)]
    shown = ["the return value" if name.startswith("retval_") else name for name in names]
    set_state([*_choose(condition, arms, shown[:outputs]), *before[outputs:]])


def _if_expression(condition: Any, chosen: _Thunk, otherwise: _Thunk, text: str = "") -> Any:
    if not isinstance(condition, DataNode):
        return chosen() if condition else otherwise()
    return _choose(condition, [lambda: [chosen()], lambda: [otherwise()]], ["the value"])[0]


def _truth(value: Any, negated: bool = False) -> Any:
    return Truth(negated=negated)(value) if isinstance(value, DataNode) else bool(value) != negated


def _and(left: _Thunk, right: _Thunk) -> Any:
    first = left()
    if not isinstance(first, DataNode):
        return first and right()
    return _if_expression(first, lambda: _truth(right()), lambda: False)


def _or(left: _Thunk, right: _Thunk) -> Any:
    first = left()
    if not isinstance(first, DataNode):
        return first or right()
    return _if_expression(first, lambda: True, lambda: _truth(right()))


def _loop_test(test: _Thunk) -> Any:
    value = test()
    if isinstance(value, DataNode):
        raise TypeError(
            f"{user_line()}: a loop runs while the graph is written, so a graph node cannot end "
            "it through `while`, `break` or `return`; put an `if` inside a loop of fixed length"
        )
    return value


def _while(test: _Thunk, body: _Thunk, *state: Any) -> None:
    while _loop_test(test):
        body()


def _for(items: Any, test: _Thunk | None, body: Callable[[Any], None], *state: Any) -> None:
    if test is None or _loop_test(test):
        for item in items:
            body(item)
            if test is not None and not _loop_test(test):
                break


def _call(function: Any, args: Sequence[Any], kwargs: Any, caller: Any = None) -> Any:
    if any(function is each for each in (eval, globals, locals, super)):  # they need their frame
        return api.converted_call(function, args, kwargs, caller)
    # A nested function, such as a source's callback, may also be called when the pipeline runs.
    building = current_scope().written is not None
    return (_rewritten(function) if building else function)(*args, **(kwargs or {}))


_rewrite = Rewriter({
    "if_stmt": _if_statement, "if_exp": _if_expression, "and_": _and, "or_": _or,
    "not_": functools.partial(_truth, negated=True), "while_stmt": _while, "for_stmt": _for,
    "converted_call": _call,
})  # fmt: skip


def _package(value: Any) -> str:
    is_named = inspect.isfunction(value) or inspect.isclass(value)
    name = value.__name__ if inspect.ismodule(value) else value.__module__ if is_named else ""
    return str(name).partition(".")[0]


def _may_test_nodes(function: FunctionType) -> bool:
    """Leave out this package, the standard library, and installed code that never names us."""
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    if api.is_autograph_artifact(function) or package in ("dalliance", *sys.stdlib_module_names):
        return False
    installed = "-packages" in function.__code__.co_filename
    return not installed or "dalliance" in map(_package, list(function.__globals__.values()))


def _rewritten(function: Any) -> Any:
    if isinstance(function, functools.partial):
        return functools.partial(_rewritten(function.func), *function.args, **function.keywords)
    if isinstance(function, MethodType):
        return MethodType(_rewritten(function.__func__), function.__self__)
    if not isinstance(function, FunctionType):
        method = inspect.getattr_static(type(function), "__call__", None)
        plain = isinstance(method, FunctionType)
        return MethodType(_rewritten(method), function) if plain else function
    if not _may_test_nodes(function):
        return function
    try:
        return _rewrite(function)
    except Exception as reason:  # most such functions, generators for one, never test a node
        return functools.partial(_unconverted, function, reason)


def _unconverted(function: Any, reason: Exception, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except TypeError as error:
        error.add_note(f"{function.__qualname__} could not be rewritten for conditionals: {reason}")
        raise


def with_conditionals(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a graph's definition in which it, and the functions that it calls, may test nodes."""

    def define(*args: Any, **kwargs: Any) -> Any:
        token = REWRITE.set(_rewritten)
        try:
            return _rewritten(function)(*args, **kwargs)
        finally:
            REWRITE.reset(token)

    return define
