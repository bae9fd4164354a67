"""The operator behind a condition: whether a sample's value is true."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dalliance.kernels.expr import Expr
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.pointwise import Pointwise
from dalliance.pipeline.operators.roles import Rule, Rules


class Truth(Pointwise, kind="condition"):
    negated: bool = False

    role_rules = Rules(Rule.DROPPED)
    is_syntax = True

    def run(self, ctx: Context, *inputs: Any) -> Any:
        (x,) = inputs  # a reader's label has the shape (1,), but must join a draw's ()
        if x.size != 1:
            raise ValueError("a condition must be one value for each sample")
        return super().run(ctx, x.stored().reshape(()) if x.ndim else x)

    def spelling(self, inputs: list[Any], plain: Callable[[Any], Any]) -> tuple[Any, bool]:
        return ["not", inputs[0]] if self.negated else inputs[0], False

    def compute(self, site: Site, x: Expr) -> Expr:
        return x == 0 if self.negated else x != 0
