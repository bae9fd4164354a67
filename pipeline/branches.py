"""Sends each sample through one of several subgraphs, and joins their results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from dalliance.pipeline.node import Branch, DataNode, current_scope
from dalliance.pipeline.operator import Operator, as_node


class Merge(Operator, kind="merge"):
    """Gives each sample the input of the branch that it took. Evaluation does the joining."""

    branches: Any

    def run(self, ctx: Any, *inputs: Any) -> Any:
        return ctx.merged(self.branches, inputs)


def split(selector: DataNode, count: int) -> list[Branch]:
    """Return branches for the values 0 to `count - 1`, which are all that `selector` may give.

    Write each branch's operators inside `scope(branch=branch)`.
    """
    return [Branch(current_scope().branch, selector, value) for value in range(count)]


def merge(branches: Sequence[Branch], values: Sequence[Any]) -> DataNode:
    """Join one value from each of the branches that `split` gave."""
    node: DataNode = Merge(branches=tuple(branches))(*map(as_node, values))
    return node
