"""Joins what the branches of a choice gave: nodes, numbers, and lists, tuples and dicts of them."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from dalliance.pipeline.graph.branches import merge
from dalliance.pipeline.operators.node import Branch, DataNode

REWRITE: ContextVar[Callable[[Any], Any]] = ContextVar("rewrite", default=lambda function: function)
"""Prepares a user's function to be called, so that with conditionals its `if` may test a node."""


def merge_nested(branches: Sequence[Branch], values: Sequence[Any], name: str) -> Any:
    """Join one value from each branch. What is the same in all of them stays as it is."""
    first = values[0]
    if all(value is first for value in values):
        return first
    if all(isinstance(v, dict) and v.keys() == first.keys() for v in values):
        return {
            key: merge_nested(branches, [value[key] for value in values], f"{name}[{key!r}]")
            for key in first
        }
    if all(isinstance(v, list | tuple) and len(v) == len(first) for v in values):
        items = [
            merge_nested(branches, column, f"{name}[{index}]")
            for index, column in enumerate(zip(*values, strict=True))
        ]
        return getattr(first, "_make", type(first))(items)
    if all(isinstance(v, numbers.Real | str) and v == first for v in values):
        return first
    if all(type(value) in (bool, int, float) for value in values):
        values = np.array(values).tolist()  # 0 and 0.5 must become one type
    if not all(isinstance(v, DataNode | numbers.Real | np.ndarray | np.generic) for v in values):
        raise TypeError(
            f"{name} is {' in one branch and '.join(map(_describe, values))} in another; the "
            "branches must give nodes or numbers, or lists, tuples or dicts of one structure"
        )
    return merge(branches, values, name)


def _describe(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)}"
    if isinstance(value, dict):
        return f"a dict with the keys {list(value)}"
    return "a node" if isinstance(value, DataNode) else repr(value)
