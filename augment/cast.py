"""Conversion between element types."""

from dalliance.kernels.expr import Expr
from dalliance.pipeline.operators.arguments import DTypeArg
from dalliance.pipeline.operators.fused_kernel import Site
from dalliance.pipeline.operators.pointwise import Pointwise


class Cast(Pointwise, kind="cast"):
    """Convert to another type, without rescaling.

    Floats become integers by rounding to nearest, ties away from zero. Integers saturate, and NaN
    gives 0.

    Args:
        dtype: The output's type.
    """

    dtype: DTypeArg

    positional = ("dtype",)

    def validate(self) -> None:
        if self.dtype is None:
            raise TypeError("dtype must be a type such as types.FLOAT, not None")

    def compute(self, site: Site, x: Expr) -> Expr:
        return x.astype(self.dtype)
