"""`node.gpu()` and `node.cpu()`."""

from dalliance.kernels.batch import Batch
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import NODE_METHODS
from dalliance.pipeline.operators.operator import Operator


class Copy(Operator, kind="copy"):
    """Move a batch to `device`."""

    def run(self, ctx: Context, x: Batch) -> Batch:
        return ctx.place(x)


NODE_METHODS["gpu"] = lambda node: Copy(device="gpu")(node)
NODE_METHODS["cpu"] = lambda node: Copy(device="cpu")(node)
