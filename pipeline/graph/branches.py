"""Sends each sample through one of several subgraphs, and joins their results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from dalliance.kernels.batch import DType
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import Branch, DataNode, current_scope
from dalliance.pipeline.operators.operator import Operator, as_node
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample

_REMEDIES = (
    "give them the same axes with fn.reshape",
    "convert one with fn.cast, or write a float as 0.0",
    "name the axes with fn.reshape(x, layout=...)",
    "mark both alike, with fn.as_mask or fn.as_boxes",
)


class Merge(Operator, kind="merge"):
    """Gives each sample the input of the branch that it took."""

    branches: Any
    subject: str

    role_rules = Rules(Rule.ASSIGNED)
    is_syntax = True

    def validate(self) -> None:
        self._kinds: dict[int, tuple[int, DType, str, Any]] = {}
        """What each branch gave when it was last traced."""

    @property
    def input_branches(self) -> Sequence[Branch]:
        branches: Sequence[Branch] = self.branches
        return branches

    def spelling(self, inputs: list[Any], plain: Callable[[Any], Any]) -> tuple[Any, bool]:
        arms = {branch.value: each for branch, each in zip(self.branches, inputs, strict=True)}
        return ["if", plain(self.branches[0].selector), arms], True

    def run(self, ctx: Context, *inputs: Sample | None) -> Sample:
        """The inputs of the branches that the sample did not take are None."""
        for place, x in enumerate(inputs):
            if x is not None:
                self._kinds[place] = x.ndim, x.dtype, x.layout, x.role
        if len(kinds := set(self._kinds.copy().values())) > 1:
            names = sorted(
                f"{ndim}-D {dtype} {layout}".strip() + (f" marked as {role}" if role else "")
                for ndim, dtype, layout, role in kinds
            )
            parts = zip(_REMEDIES, *kinds, strict=True)
            remedy = next(remedy for remedy, *values in parts if len(set(values)) > 1)
            raise ValueError(
                f"{self.subject} is {names[0]} in one branch and {names[1]} in another; {remedy}"
            )
        for x in inputs:
            if x is not None:
                return ctx.generalized(ctx.place(x))
        raise ValueError(f"the choice of branch must be from 0 to {len(inputs) - 1}")


def split(selector: DataNode, count: int) -> list[Branch]:
    """Return branches for the values 0 to `count - 1`, which are all that `selector` may give.

    Write each branch's operators inside `scope(branch=branch)`.
    """
    return [Branch(current_scope().branch, selector, value) for value in range(count)]


def merge(
    branches: Sequence[Branch], values: Sequence[Any], subject: str = "the result"
) -> DataNode:
    """Join one value from each of the branches that `split` gave. Errors call it `subject`."""
    node: DataNode = Merge(branches=tuple(branches), subject=subject)(*map(as_node, values))
    return node
