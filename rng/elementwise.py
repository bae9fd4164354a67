"""`Elementwise`: a user's operator that draws nothing, written as a random one is."""

from __future__ import annotations

import inspect
from typing import ClassVar

from dalliance.kernels.expr import Expr, cast
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.pointwise import Pointwise
from dalliance.pipeline.operators.roles import SPARES_MASKS
from dalliance.rng.base import require_free_names, traced


class Elementwise(Pointwise):
    """Declare arguments as fields, and define `apply(self, x)`, which runs once, on traced values.

    The operator changes its input, and keeps its dtype and layout.
    """

    role_rules = SPARES_MASKS
    keeps_type: ClassVar[bool] = False
    """`apply` sees `x` in its own dtype. Otherwise it is a float, as the arguments are."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        require_free_names(cls, Elementwise)
        super().__init_subclass__(kind)

    def apply(self, x: Expr) -> Expr:
        """Return an element's new value, which is converted to the input's dtype."""
        raise NotImplementedError(f"{type(self).__name__} must define apply")

    @classmethod
    def input_parameters(cls) -> list[inspect.Parameter]:
        return [inspect.Parameter("x", inspect.Parameter.POSITIONAL_ONLY)]

    def compute(self, site: Site, x: Expr) -> Expr:
        self.site = site  # this is a copy, made for tracing
        return traced(self.apply(x if self.keeps_type else cast(x, site.real))).astype(x.dtype)
