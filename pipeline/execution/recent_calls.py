"""Keeps the plans of recent calls on arrays, so that a call in a loop is traced only once."""

from __future__ import annotations

import enum
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from dalliance.kernels.batch import Batch
from dalliance.pipeline.execution.executor import Executor
from dalliance.pipeline.operators.errors import user_line
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.operators.operator import Operator

_MOST_CALLS = 64
_LARGEST_ARGUMENT = 4096  # bytes


class Prepared(NamedTuple):
    executor: Executor
    inputs: list[Step]
    results: Any
    """The nodes, as the operator returned them."""
    needs_seed: bool


class _MayChange(Exception):
    """A value, such as a function, may mean something else at the next call."""


def _frozen(value: Any) -> Any:
    if isinstance(value, Batch):
        return value.dtype, value.ndim, value.layout, value.device, value.role
    if isinstance(value, list | tuple):
        return type(value), *map(_frozen, value)
    if isinstance(value, float | np.generic | np.ndarray):
        array = np.asarray(value)
        if array.dtype != object and array.nbytes <= _LARGEST_ARGUMENT:
            return type(value), array.dtype, array.shape, array.tobytes()
    elif value is None or isinstance(value, int | str | enum.Enum | np.dtype | type):
        return type(value), value
    raise _MayChange


def call_key(operator: Operator, values: Sequence[Any]) -> Hashable | None:
    """Return all that a call's plan depends on, or None if that is not known."""
    if not type(operator).__module__.startswith("dalliance."):  # users' code may read anything
        return None
    fed = {"seed", *operator.batch_fields}
    arguments = [value for name, value in operator.given.items() if name not in fed]
    try:
        frozen = _frozen([arguments, values])
    except _MayChange:
        return None
    key: Any = type(operator), user_line(), operator.own_seed is None, frozen
    return cast(Hashable, key)


class RecentCalls:
    def __init__(self) -> None:
        self._calls: OrderedDict[Hashable, Prepared] = OrderedDict()

    def get(self, key: Hashable | None) -> Prepared | None:
        """Take a call out, so that one thread uses it at a time, and a failure forgets it."""
        return self._calls.pop(key, None)

    def keep(self, key: Hashable | None, prepared: Prepared) -> None:
        # A plan warns once, but each call must. The GPU may be another at the next call.
        plan = prepared.executor.plan
        if key is not None and not plan.warned and not plan.graph.uses_gpu:
            self._calls[key] = prepared
            if len(self._calls) > _MOST_CALLS:
                self._calls.popitem(last=False)
