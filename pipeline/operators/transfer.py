"""The operator behind `node.gpu()`, `node.cpu()` and `fn.copy`."""

from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.sample import Sample


class Copy(Operator, kind="copy"):
    """Move a batch to `device`."""

    is_syntax = True

    def run(self, ctx: Context, x: Sample) -> Sample:
        return ctx.place(x)
