"""Random choices between subgraphs, which need no rewriting of source."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.draws import uniform_draws
from dalliance.kernels.batch import Array
from dalliance.kernels.expr import I32
from dalliance.kernels.plan import numbers as n
from dalliance.kernels.plan.numbers import Number
from dalliance.pipeline.graph.branches import split
from dalliance.pipeline.graph.merging import REWRITE, merge_nested
from dalliance.pipeline.operators.arguments import Arg, arg
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity, scope
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.sample import Sample


class _Pick(Operator, kind="choice"):
    """Draws a branch's number."""

    count: int
    weights: Arg = arg(None, min=0)
    probability: Arg = arg(None, min=0, max=1, scalar=True)
    seed: int | None = None

    host_only = True

    def validate(self) -> None:
        if isinstance(self.weights, np.ndarray):
            self._ends(self.weights)

    def _ends(self, weights: Array) -> list[Number]:
        if weights.shape != (self.count,):
            raise ValueError(f"weights must be {self.count} numbers, one for each of ops")
        ends = list(itertools.accumulate(map(n.to_float, weights)))
        if ends[-1] == 0:
            raise ValueError("weights must not all be 0")
        return ends

    def run(self, ctx: Context) -> Sample:
        (draw,) = uniform_draws(ctx, 1)
        if self.probability is not None:
            pick = draw < ctx.arg("probability")
        elif self.weights is None:
            pick = n.to_int(draw * self.count)
        else:
            ends = self._ends(ctx.arg("weights"))
            pick = sum(end <= draw * ends[-1] for end in ends)
        return ctx.tensor(pick, I32)


class _Choosing(Operator):
    seed: int | None = None

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)]

    def choose(self, x: Any) -> Any:
        raise NotImplementedError

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        return self.choose(inputs[0])

    def connect_group(self, identity: Identity, groups: list[list[DataNode]]) -> Any:
        return self.choose([group[0] for group in groups])


def _apply_one(x: Any, ops: Sequence[Any], selector: DataNode) -> Any:
    branches, results = split(selector, len(ops)), []
    for branch, op in zip(branches, ops, strict=True):
        with scope(branch=branch):
            own = list(x) if isinstance(x, list) else x
            results.append(own if op is None else REWRITE.get()(op)(own))
    return merge_nested(branches, results, "the result")


def _require_callable(name: str, op: Any) -> None:
    if not callable(op):
        raise TypeError(
            f"{name} must be a function, such as fn.flip or `lambda x: fn.rotate(x, angle=10)`, "
            f"not {op!r}"
        )


class RandomApply(_Choosing, kind="random_apply"):
    """Apply `op` to some samples, and pass the others on. Only those samples cost any work.

    A list such as `[image, mask, boxes, labels]` takes one draw, and is given to `op` whole.

    Args:
        op: A function from the input to a result of the same structure, dtype and layout, such as
            `fn.flip` or a lambda.
        probability: The chance that a sample goes through `op`.
    """

    op: Any
    probability: Arg = arg(0.5, min=0, max=1, scalar=True)

    positional = ("op", "probability")

    def validate(self) -> None:
        _require_callable("op", self.op)

    def choose(self, x: Any) -> Any:
        return _apply_one(x, [None, self.op], _Pick(count=2, probability=self.probability)())


class OneOf(_Choosing, kind="one_of"):
    """Send each sample through one of several functions. Only that one does any work for it.

    A list such as `[image, mask, boxes, labels]` takes one draw, and goes to the function whole.

    Args:
        ops: Functions whose results have one structure, dtype and layout. None passes the input on.
        weights: A relative weight for each function. By default all are equally likely.
    """

    ops: Any
    weights: Arg = arg(None, min=0)

    positional = ("ops", "weights")

    def validate(self) -> None:
        if not isinstance(self.ops, list | tuple) or not self.ops:
            raise TypeError(f"ops must be a list of one or more functions, not {self.ops!r}")
        for op in self.ops:
            if op is not None:
                _require_callable("each of ops", op)

    def choose(self, x: Any) -> Any:
        return _apply_one(x, self.ops, _Pick(count=len(self.ops), weights=self.weights)())
